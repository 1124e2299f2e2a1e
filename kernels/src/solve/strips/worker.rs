//! Moving strips and pieces of A between memory and a warp's registers.

use core::{array, mem};

use super::strip::{DEPTH, PARTS, Pair, ROWS, Square, Strip, rows_of_lane, tile_width, widen};
use crate::solve::system::{System, Triangle, reciprocal};
use crate::{Element, Real, Scalar, Thread, WARP};

/// Numbers in shared memory for a part of a tile: the first of each lane's pair, then the second,
/// then a gap that puts a column's 16 rows in different banks. Wider accesses would need a pair in
/// neighbouring registers, where the tensor cores do not leave it.
pub const PITCH: u32 = 2 * WARP + DEPTH;

/// Elements in shared memory for a diagonal block, less its upper quarter.
pub const DIAGONAL: u32 = ROWS * ROWS * 3 / 4;

/// One thread, with the operands of its block.
///
/// Shared memory holds two milestones for each strip, and then the panel's unknowns, negated, as
/// the lanes hold them: a [`Pair`] for each strip, tile, part and lane.
#[derive(Clone, Copy)]
pub struct Worker<'a, H, T, const TILES: usize> {
    pub thread: H,
    system: &'a System<T>,
    a: *const T,
    b: *mut T,
    pub order: u32,
    cols: u32,
    pub lane: u32,
    /// Where the warp's diagonal block is in shared memory.
    diagonal: u32,
}

impl<'a, H: Thread, T: Scalar, const TILES: usize> Worker<'a, H, T, TILES> {
    /// Whether there are registers for two squares of A.
    const READS_AHEAD: bool = matches!((size_of::<T>(), TILES), (4, 1) | (8, _));

    /// For up to `width` columns of one matrix.
    #[inline(always)]
    pub unsafe fn new(
        thread: H,
        system: &'a System<T>,
        matrix: usize,
        first_col: usize,
        width: u32,
        diagonal: u32,
    ) -> Self {
        // SAFETY: the caller's.
        let (a, b) = unsafe { (system.a.fetch(thread, matrix), system.b.fetch(thread, matrix)) };
        Self {
            thread,
            system,
            a: a.origin,
            b: b.origin.wrapping_offset(first_col as isize * b.layout.cols.stride),
            order: b.rows() as u32,
            cols: (b.cols() - first_col).min(width as usize) as u32,
            diagonal,
            lane: thread.index() % WARP,
        }
    }

    /// Hides from the compiler that the lane is what it was. It would otherwise work out every
    /// address once, ahead of all loops, and run out of registers to keep them in.
    #[inline(always)]
    pub fn forget_addresses(&mut self) {
        self.lane = self.thread.shuffle_word(self.lane, self.lane) % WARP;
    }

    #[inline(always)]
    fn a_at(&self, row: u32, col: u32) -> *const T {
        let layout = &self.system.a.layout;
        self.a
            .wrapping_offset(row as isize * layout.rows.stride + col as isize * layout.cols.stride)
    }

    #[inline(always)]
    fn b_at(&self, row: u32, col: u32) -> *mut T {
        let layout = &self.system.b.layout;
        self.b
            .wrapping_offset(row as isize * layout.rows.stride + col as isize * layout.cols.stride)
    }

    /// The pair in shared memory for a row of a strip, and the columns of `g` in a tile.
    #[inline(always)]
    fn slot(&self, strip: u32, row: u32, tile: u32, g: u32) -> u32 {
        let part = (strip * TILES as u32 + tile) * PARTS as u32 + row / DEPTH;
        2 * self.order.div_ceil(ROWS) + part * PITCH + g * DEPTH + row % DEPTH
    }

    #[inline(always)]
    unsafe fn read(&self, slot: u32) -> Pair {
        // SAFETY: the caller's.
        [0, WARP].map(|plane| unsafe { self.thread.load_shared(slot + plane) })
    }

    #[inline(always)]
    fn own_slot(&self, strip: u32, part: usize, tile: usize) -> u32 {
        self.slot(strip, part as u32 * DEPTH, tile as u32, 0) + self.lane
    }

    /// The lane's rows for a strip. The last row stands in for those past the end, on which nothing
    /// depends.
    #[inline(always)]
    fn rows_of_a(&self, strip: u32) -> [*const T; 2] {
        self.row_numbers(strip).map(|row| self.a_at(row, self.lane % DEPTH))
    }

    #[inline(always)]
    fn row_numbers(&self, strip: u32) -> [u32; 2] {
        rows_of_lane(self.lane / DEPTH).map(|row| (strip * ROWS + row).min(self.order - 1))
    }

    /// The addresses of the next [`Square`] along `rows`, which move past it.
    #[inline(always)]
    fn next_square(&self, rows: &mut [*const T; 2]) -> Square<*const T> {
        let across = DEPTH as isize * self.system.a.layout.cols.stride;
        array::from_fn(|_| mem::replace(rows, rows.map(|at| at.wrapping_offset(across))))
    }

    #[inline(always)]
    fn diagonal_slot(&self, part: usize, half: usize) -> u32 {
        self.diagonal + (half * PARTS / 2 + part) as u32 * WARP + self.lane
    }

    /// Starts copying the lane's share of a diagonal block, with zeros from the diagonal up.
    #[inline(always)]
    unsafe fn fetch_diagonal(&self, strip: u32) {
        let (thread, rows) = (self.thread, self.row_numbers(strip));
        let first = strip * ROWS + self.lane % DEPTH;
        let lengths = rows.map(|row| row as i32 - first as i32);
        let square = self.next_square(&mut rows.map(|row| self.a_at(row, first)));
        for (part, places) in square.iter().enumerate() {
            for half in part / 2..2 {
                let slot = self.diagonal_slot(part, half);
                // SAFETY: what lies under the diagonal is stored, and the slot is this lane's.
                unsafe {
                    if part as i32 * (DEPTH as i32) < lengths[half] {
                        thread.copy_async(slot, places[half]);
                    } else {
                        thread.store_shared(slot, T::ZERO);
                    }
                }
            }
        }
        thread.commit_copies();
    }

    /// What [`Self::fetch_diagonal`] has brought for a part.
    #[inline(always)]
    pub unsafe fn diagonal(&self, part: usize) -> [T; 2] {
        // SAFETY: the caller has waited for the copies.
        let read = |half| unsafe { self.thread.load_shared(self.diagonal_slot(part, half)) };
        array::from_fn(|half| if half < part / 2 { T::ZERO } else { read(half) })
    }

    /// The diagonal element of `row`; past the end, one.
    #[inline(always)]
    unsafe fn divisor(&self, row: u32) -> T::Double {
        let is_stored = self.system.lower == Triangle::Whole && row < self.order;
        // SAFETY: the element is stored.
        widen(if is_stored { unsafe { self.thread.load(self.a_at(row, row)) } } else { T::ONE })
    }

    /// Reads a strip of B, and the factor that [`Strip::substitute`] wants. Starts fetching the
    /// diagonal block.
    #[inline(always)]
    pub unsafe fn load(&self, strip: u32) -> (Strip<TILES>, T::Double) {
        let (thread, (g, t), layout) =
            (self.thread, (self.lane / DEPTH, self.lane % DEPTH), &self.system.b.layout);
        let (rows, cols) =
            (self.order as i32 - (strip * ROWS + t) as i32, self.cols as i32 - g as i32);
        let mut start = self.b_at(strip * ROWS + t, g);
        // SAFETY: only elements of the operands are read.
        unsafe {
            self.fetch_diagonal(strip);
            let values: [[[T; 2]; TILES]; PARTS] = array::from_fn(|part| {
                let (mut at, mut col) = (start, 0);
                start = start.wrapping_offset(DEPTH as isize * layout.rows.stride);
                let mut next = || {
                    let exists = (part as i32 * (DEPTH as i32) < rows) & (col < cols);
                    let value = if exists { thread.load(at) } else { T::ZERO };
                    (at, col) = (at.wrapping_offset(8 * layout.cols.stride), col + 8);
                    value
                };
                array::from_fn(|_| [next(), if T::IS_COMPLEX { T::ZERO } else { next() }])
            });
            let factor = -reciprocal(self.divisor(strip * ROWS + self.lane % ROWS));
            let alpha = widen(self.system.alpha);
            let pair = |values: [T; 2]| {
                let [x, y] =
                    values.map(|b| widen(b).scaled(alpha).conj_if(self.system.a.layout.conj));
                [x.re(), if T::IS_COMPLEX { x.im() } else { y.re() }]
            };
            (Strip(values.map(|tiles| tiles.map(pair))), factor)
        }
    }

    /// The lane's share of a part of a strip that is solved.
    #[inline(always)]
    unsafe fn unknowns(&self, strip: u32, part: usize) -> [Pair; TILES] {
        // SAFETY: the caller has waited for them.
        array::from_fn(|tile| unsafe { self.read(self.own_slot(strip, part, tile)) })
    }

    /// Takes the unknowns of every earlier strip out of `values`, as their milestones, numbered
    /// from `first`, are reached.
    #[inline(always)]
    pub unsafe fn eliminate(&self, strip: u32, values: &mut Strip<TILES>, first: u32) {
        let (thread, mut rows) = (self.thread, self.rows_of_a(strip));
        // SAFETY: the squares are under the diagonal, and a milestone follows a strip's unknowns.
        unsafe {
            let mut read = || self.next_square(&mut rows).map(|at| at.map(|at| thread.load(at)));
            let mut take_out = |step: u32, square: Square<T>| {
                thread.await_milestone(first + step);
                for (part, &entries) in square.iter().enumerate() {
                    values.add_product(thread, entries, self.unknowns(step, part), 0);
                }
            };
            if !Self::READS_AHEAD {
                return (0..strip).for_each(|step| take_out(step, read()));
            }
            // Two sets of registers take turns, so that one is on its way while the other is used.
            let (mut step, mut squares) = (0, [[[T::ZERO; 2]; PARTS]; 2]);
            for (ahead, square) in (0..).zip(&mut squares) {
                if ahead < strip {
                    *square = read();
                }
            }
            while step < strip {
                for square in &mut squares {
                    if step < strip {
                        take_out(step, *square);
                    }
                    if step + 2 < strip {
                        *square = read();
                    }
                    step += 1;
                }
            }
        }
    }

    /// Where the real part of one element of a strip is in shared memory.
    #[inline(always)]
    fn element_slot(&self, strip: u32, row: u32, col: u32) -> u32 {
        let width = tile_width::<T>();
        self.slot(strip, row, col / width, col % 8) + col % width / 8 * WARP
    }

    /// One element of a strip in shared memory.
    #[inline(always)]
    pub unsafe fn element(&self, strip: u32, row: u32, col: u32) -> T::Double {
        let slot = self.element_slot(strip, row, col);
        // SAFETY: the caller's.
        let read = |slot| unsafe { self.thread.load_shared(slot) };
        T::Double::from_parts(read(slot), if T::IS_COMPLEX { read(slot + WARP) } else { 0.0 })
    }

    /// The reverse of [`Self::unknowns`].
    #[inline(always)]
    pub unsafe fn keep(&self, strip: u32, part: usize, pairs: [Pair; TILES]) {
        for (tile, pair) in pairs.iter().enumerate() {
            let slot = self.own_slot(strip, part, tile);
            // SAFETY: the slot is this lane's.
            unsafe {
                self.thread.store_shared(slot, pair[0]);
                self.thread.store_shared(slot + WARP, pair[1]);
            }
        }
    }

    /// Solves a strip in shared memory, a lane to a column and with true divisions. This is for
    /// diagonals with no safe reciprocal, and for infinities and NaNs.
    #[inline(always)]
    pub unsafe fn solve_with_care(&self, strip: u32, values: Strip<TILES>) {
        let (thread, first) = (self.thread, strip * ROWS);
        for (part, &pairs) in values.0.iter().enumerate() {
            // SAFETY: the caller's.
            unsafe { self.keep(strip, part, pairs) };
        }
        thread.warp_barrier();
        let mut col = self.lane;
        while col < self.cols {
            let slot = |row: u32| self.element_slot(strip, row, col);
            // SAFETY: only the triangle is read, and the column is this lane's.
            unsafe {
                let read = |row: u32| self.element(strip, row, col);
                for row in 0..ROWS.min(self.order - first) {
                    let entry = |k: u32| widen(thread.load(self.a_at(first + row, first + k)));
                    let sum = (0..row).fold(read(row), |sum, k| entry(k).fma(read(k), sum));
                    let unknown = -sum.divide(self.divisor(first + row));
                    thread.store_shared(slot(row), unknown.re());
                    if T::IS_COMPLEX {
                        thread.store_shared(slot(row) + WARP, unknown.im());
                    }
                }
            }
            col += WARP;
        }
    }

    /// Copies a strip's unknowns to B, with neighbouring lanes on neighbouring elements.
    #[inline(always)]
    pub unsafe fn store(&self, strip: u32) {
        let (thread, lane, layout) = (self.thread, self.lane, &self.system.b.layout);
        let (row, g, down, across) = match layout.rows.stride.abs() < layout.cols.stride.abs() {
            true => (lane % ROWS, lane / ROWS, 0, 2),
            false => (lane % DEPTH, lane / DEPTH, DEPTH, 0),
        };
        let step = down as isize * layout.rows.stride + across as isize * layout.cols.stride;
        // A loop that is not unrolled keeps no addresses in registers while the strip is solved.
        for tile in 0..self.cols.div_ceil(tile_width::<T>()) {
            let first_col = tile * tile_width::<T>();
            let mut at = self.b_at(strip * ROWS + row, first_col + g);
            let rows = self.order as i32 - (strip * ROWS + row) as i32;
            let cols = self.cols as i32 - (first_col + g) as i32;
            // SAFETY: the strip is solved, and is this warp's.
            unsafe {
                let (slot, stride) =
                    (self.slot(strip, row, tile, g), down / DEPTH * PITCH + across * DEPTH);
                let pairs: [Pair; 4] =
                    array::from_fn(|turn| self.read(slot + turn as u32 * stride));
                for (turn, pair) in (0..).zip(&pairs) {
                    let [x, y] = pair.map(|value| T::Real::from_f64(0.0 - value));
                    let exists = |col: u32| {
                        (((turn * down) as i32) < rows) & (((turn * across + col) as i32) < cols)
                    };
                    if exists(0) {
                        thread.store(at, self.system.as_stored(T::from_parts(x, y)));
                    }
                    if !T::IS_COMPLEX && exists(8) {
                        thread.store(at.offset(8 * layout.cols.stride), T::from_real(y));
                    }
                    at = at.wrapping_offset(step);
                }
            }
        }
    }
}
