//! A rule over dense operands, some of which are stored by rows while the output is by columns.
//!
//! A block reads a tile of such an input along its rows and turns it in shared memory, so both the
//! reads and the writes are whole cache lines. Tiles are as square as the matrix allows.

use core::array;

use super::Rule;
use crate::{Element, Geometry, Kernel, Limits, Mat, Name, Storage, Thread};

const THREADS: u32 = 256;
/// The length of arrays with an entry for each turn.
const MOST_TURNS: usize = 16;

/// Applies `R`, which does not write y, to whole matrices.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Transpose<R: Rule> {
    rule: R,
    operands: [Mat<R::Element>; 3],
    /// Whether x and y are stored by rows.
    turned: [bool; 2],
    /// log₂ of a tile's rows and columns.
    shifts: [u32; 2],
    /// Tiles down and across a matrix.
    tiles: [usize; 2],
}

impl<T: Element, R: Rule<Element = T>> Transpose<R> {
    /// Elements for each thread: enough to have 64 bytes of an input in flight.
    const TURNS: u32 = if size_of::<T>() > 4 { 64 / size_of::<T>() } else { MOST_TURNS } as u32;

    /// The kernel for `[x, y, z]`, if an input needs turning and there is a tile's worth of it.
    pub fn new(rule: R, operands: [Mat<T>; 3]) -> Option<Self> {
        const { assert!(!R::WRITES_Y) };
        let [x, y, z] = operands.map(|mat| mat.layout);
        let ((m, n), area) = (z.shape(), (THREADS * Self::TURNS).ilog2());
        // A broadcast input is read from the cache in any order.
        let turned = [x, y].map(|input| input.is_row_major() && input.rows.stride != 0);
        if !turned.contains(&true)
            || z.storage() != Storage::Dense
            || m.min(n) < Self::TURNS as usize
            || m * n < 1 << (area - 1)
        {
            return None;
        }
        let log = |len: usize| len.next_power_of_two().ilog2();
        let down =
            area.div_ceil(2).min(log(m)).max(area.saturating_sub(log(n))).min(THREADS.ilog2());
        let tiles = [m.div_ceil(1 << down), n.div_ceil(1 << (area - down))];
        Some(Self { rule, operands, turned, shifts: [down, area - down], tiles })
    }

    /// Elements from one column of a tile to the next in shared memory, an odd number.
    #[inline(always)]
    fn pitch(&self) -> u32 {
        (1 << self.shifts[0]) + 1
    }
}

impl<T: Element, R: Rule<Element = T>> Kernel for Transpose<R> {
    const NAME: Name = Name { family: R::NAME, element: T::KIND, variant: &[2] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(3);

    fn geometry(&self, _: &Limits) -> Geometry {
        let inputs = if self.turned[1] { 2 } else { 1 };
        let shared_bytes = inputs * (self.pitch() << self.shifts[1]) * size_of::<T>() as u32;
        Geometry {
            shared_bytes,
            ..Geometry::new(self.tiles[0] * self.tiles[1] * self.operands[2].count(), THREADS)
        }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let ([x, y, z], [down, across], index) = (&self.operands, self.shifts, thread.index());
        let (tiles_down, tiles_across) = (self.tiles[0] as u32, self.tiles[1] as u32);
        let (rest, top) =
            (thread.block() / tiles_down, ((thread.block() % tiles_down) as usize) << down);
        let (matrix, left) =
            ((rest / tiles_across) as usize, ((rest % tiles_across) as usize) << across);
        let (height, width) =
            ((z.rows() - top).min(1 << down) as u32, (z.cols() - left).min(1 << across) as u32);
        // A thread's first place in the tile and its step, when it follows the rows or the columns.
        let by_rows = [index >> across, index & ((1 << across) - 1), THREADS >> across, 0];
        let by_cols = [index & ((1 << down) - 1), index >> down, 0, THREADS >> down];
        let place =
            |[i, j, di, dj]: [u32; 4], turn: usize| (i + turn as u32 * di, j + turn as u32 * dj);
        let is_mine = |path, turn: usize| {
            (turn as u32) < Self::TURNS
                && place(path, turn).0 < height
                && place(path, turn).1 < width
        };
        let slot = |input: u32, (i, j): (u32, u32)| ((input << across) + j) * self.pitch() + i;

        // SAFETY: only places within the matrix are touched; each slot and each element of z is
        // written by one thread, and the barrier precedes the reads of the slots.
        unsafe {
            let walk = |mat: &Mat<T>, [i, j, di, dj]: [u32; 4]| {
                mat.fetch(thread, matrix)
                    .walk([top + i as usize, left + j as usize], [di as usize, dj as usize])
            };
            let values = self.rule.resolve(thread);
            let reads = R::reads(values);
            let fetch = |mat: &Mat<T>, path| -> [T; MOST_TURNS] {
                let at = walk(mat, path);
                array::from_fn(
                    |turn| if is_mine(path, turn) { thread.load(at(turn)) } else { T::ZERO },
                )
            };
            let is_staged = |input: usize| reads[input] && self.turned[input];
            let rows = |input, mat| {
                if is_staged(input) { fetch(mat, by_rows) } else { [T::ZERO; MOST_TURNS] }
            };
            for (input, elements) in [rows(0, x), rows(1, y)].iter().enumerate() {
                if is_staged(input) {
                    for (turn, &element) in elements[..Self::TURNS as usize].iter().enumerate() {
                        thread.store_shared(slot(input as u32, place(by_rows, turn)), element);
                    }
                }
            }
            thread.barrier();

            let take = |input: usize, mat: &Mat<T>| match (reads[input], self.turned[input]) {
                (false, _) => [T::ZERO; MOST_TURNS],
                (true, false) => fetch(mat, by_cols),
                (true, true) => array::from_fn(|turn| match turn as u32 {
                    used if used < Self::TURNS => {
                        thread.load_shared(slot(input as u32, place(by_cols, turn)))
                    }
                    _ => T::ZERO,
                }),
            };
            let (xs, ys) = (take(0, x), take(1, y));
            let z_at = walk(z, by_cols);
            for turn in 0..Self::TURNS as usize {
                let [result, _] = R::apply(values, x.decode(xs[turn]), y.decode(ys[turn]));
                if is_mine(by_cols, turn) {
                    thread.store(z_at(turn), result);
                }
            }
        }
    }
}
