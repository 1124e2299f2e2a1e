//! Substitution with one right-hand side and a triangle in any storage, in one launch.
//!
//! Blocks take strips of rows by ticket, so each waits only for blocks that have started. A block
//! goes through the tiles left of its diagonal: it loads one into registers, waits for the unknowns
//! that it multiplies, and takes them out. Then one warp solves the [`Diagonal`] tile and posts the
//! result. The time is that of the chain from each unknown to the next, so unknowns travel as words
//! that carry their own flag, in one trip through memory and with no fence.

use core::array;

use super::diagonal::{Diagonal, ROWS, SIDE};
use super::operand::{Matrix, Vector};
use crate::block::scatter;
use crate::{
    Geometry, Kernel, Limits, Mat, Name, Scalar, Structure, Thread, WARP, Window, load_if,
};

/// A thread's elements of a tile; half as many, in twice the threads, are within 5%.
const TURNS: usize = 16;
/// Threads for each row.
const SLICES: u32 = SIDE / TURNS as u32;
const THREADS: u32 = SIDE * SLICES;
/// Marks a slot whose low half holds a word of an unknown.
const POSTED: u64 = 1 << 32;
/// The slots begin on the line after the ticket counter's.
const FIRST_SLOT: usize = 16;

/// `b ← α·A⁻¹·b` for one column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Wavefront<T> {
    /// The ticket counter, then a slot for each word of each unknown.
    scratch: *mut u64,
    /// Lower triangular.
    a: Matrix<T>,
    b: Vector<T>,
    alpha: T,
    by_rows: bool,
    is_unit: bool,
}

impl<T: Scalar> Wavefront<T> {
    const WORDS: u32 = size_of::<T>() as u32 / 4;

    // Shared memory holds the diagonal tile, two strips of unknowns, and each thread's sum.
    const UNKNOWNS: u32 = Diagonal::<T>::SHARED;
    const SUMS: u32 = Self::UNKNOWNS + 2 * SIDE;

    /// The zeroed words of scratch that a matrix of this order needs.
    pub fn needs(order: usize) -> usize {
        FIRST_SLOT + order * Self::WORDS as usize
    }

    /// The kernel for a nonzero `alpha`. It leaves the scratch zero.
    pub fn new(alpha: T, a: Mat<T>, b: Mat<T>, scratch: *mut u64) -> Self {
        let (a, b) = if a.layout.is_lower() { (a, b) } else { (a.reversed(), b.reversed()) };
        Self {
            scratch,
            a: Matrix::new(a),
            b: Vector::new(b),
            alpha,
            by_rows: a.layout.is_row_major(),
            is_unit: a.layout.structure == Structure::UnitDiagonal,
        }
    }

    #[inline(always)]
    fn strips(&self) -> u32 {
        self.a.rows.div_ceil(SIDE as usize) as u32
    }

    /// The first strip whose unknowns `strip` depends on, or else itself.
    #[inline(always)]
    fn first_needed(&self, strip: u32) -> u32 {
        ((strip as usize * SIDE as usize).saturating_sub(self.a.below()) / SIDE as usize) as u32
    }

    /// A strip's slots hold the first word of each lane of the solving warp, then the second.
    #[inline(always)]
    fn slot(&self, strip: u32, index: u32) -> *mut u64 {
        let before = strip as usize * (SIDE * Self::WORDS) as usize;
        self.scratch.wrapping_add(FIRST_SLOT + before + index as usize)
    }

    /// This thread's elements of `row` in the columns of strip `tile`, and which of them are
    /// stored.
    #[inline(always)]
    unsafe fn load(
        &self,
        thread: impl Thread,
        row: usize,
        tile: u32,
        slice: u32,
    ) -> ([T; TURNS], Window) {
        let first = tile as usize * SIDE as usize + slice as usize;
        let window = Window::new(&self.a.stored(row), first);
        let mut cursor = self.a.cursor(row, first, SLICES);
        let is_stored = |turn: usize| window.contains(turn as u32 * SLICES);
        // SAFETY: the element is stored.
        (
            array::from_fn(|turn| unsafe { load_if(thread, is_stored(turn), cursor.advance()) }),
            window,
        )
    }

    /// Waits for the unknowns of strip `tile`, and says where in shared memory they are.
    #[inline(always)]
    unsafe fn receive(&self, thread: impl Thread, tile: u32) -> u32 {
        const { assert!(SIDE * Self::WORDS <= THREADS) };
        let (index, buffer) = (thread.index(), Self::UNKNOWNS + tile % 2 * SIDE);
        // SAFETY: a lower ticket posts the slots. This buffer's last readers have passed a barrier.
        unsafe {
            if index < SIDE * Self::WORDS {
                let word = loop {
                    match thread.poll(self.slot(tile, index)) {
                        word if word >= POSTED => break word as u32,
                        _ => thread.keep_waiting(),
                    }
                };
                let lane = buffer + index % WARP * ROWS as u32;
                thread.store_shared(lane * Self::WORDS + index / WARP, word);
            }
        }
        thread.barrier();
        buffer
    }

    /// Solves the diagonal tile in the first warp, from the block's sums.
    #[inline(always)]
    unsafe fn solve(&self, thread: impl Thread, strip: u32, diagonal: &Diagonal<T>) {
        let (lane, top) = (thread.index(), strip as usize * SIDE as usize);
        let local_row = |row: usize| lane * ROWS as u32 + row as u32;
        // SAFETY: the sums are written, and this strip of b and its slots are this warp's.
        unsafe {
            let rest = array::from_fn(|row| {
                let part = |slice| thread.load_shared(Self::SUMS + slice * SIDE + local_row(row));
                (1..SLICES).fold(part(0), |sum: T, slice| sum + part(slice))
            });
            let [len, reach] =
                [self.a.rows - top, self.a.below()].map(|it| it.min(SIDE as usize) as u32);
            let x = diagonal.solve(thread, rest, len, reach);
            if strip + 1 < self.strips() && reach > 0 {
                for (row, x) in x.iter().enumerate() {
                    let slot =
                        |word| self.slot(strip, (row as u32 * Self::WORDS + word) * WARP + lane);
                    scatter(x, |word, bits| thread.post(slot(word), POSTED | u64::from(bits)));
                }
            }
            for (row, &x) in x.iter().enumerate() {
                if local_row(row) < len {
                    thread.store(self.b.at(top + local_row(row) as usize), x);
                }
            }
        }
    }

    /// Clears, in the other warps, the slots that this block was the last to need. Earlier blocks
    /// are done with them: each posted only after it had received everything.
    #[inline(always)]
    unsafe fn clear(&self, thread: impl Thread, strip: u32) {
        let is_last = strip + 1 == self.strips();
        let end = if is_last { strip } else { self.first_needed(strip + 1).min(strip) };
        let mut slot = self.slot(self.first_needed(strip), thread.index() - WARP);
        while slot < self.slot(end, 0) {
            // SAFETY: the slot is one of an earlier strip.
            unsafe { thread.post(slot, 0) };
            slot = slot.wrapping_add((THREADS - WARP) as usize);
        }
    }
}

impl<T: Scalar> Kernel for Wavefront<T> {
    const NAME: Name = Name { family: "wavefront", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(2);

    fn geometry(&self, _: &Limits) -> Geometry {
        let shared_bytes = (Self::SUMS + THREADS) * size_of::<T>() as u32;
        Geometry { shared_bytes, ..Geometry::new(self.strips() as usize, THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (index, order, conj) = (thread.index(), self.a.rows, self.a.conj);
        // Neighbouring threads read neighbouring elements.
        let (local_row, slice) = if self.by_rows {
            (index / SLICES, index % SLICES)
        } else {
            (index % SIDE, index / SIDE)
        };
        let col = |turn: usize| slice + turn as u32 * SLICES;
        // SAFETY: a strip of b is one block's, and a barrier lies between each shared write and its
        // reads.
        unsafe {
            if index == 0 {
                let ticket = thread.take_ticket(self.scratch.cast(), self.strips());
                thread.store_shared(Self::SUMS * Self::WORDS, ticket);
            }
            thread.barrier();
            let strip: u32 = thread.load_shared(Self::SUMS * Self::WORDS);
            let row = strip as usize * SIDE as usize + local_row as usize;

            let (elements, _) = self.load(thread, row, strip, slice);
            let b: T = load_if(thread, slice == 0 && row < order, self.b.at(row));
            for (turn, &element) in elements.iter().enumerate() {
                let is_one = col(turn) == local_row && (self.is_unit || row >= order);
                let element = if is_one { T::ONE } else { element.conj_if(conj) };
                Diagonal::store(thread, local_row, col(turn), element);
            }
            thread.barrier();
            let diagonal = Diagonal::new(thread);

            let mut sum = if slice == 0 && row < order { b.scaled(self.alpha) } else { T::ZERO };
            for tile in self.first_needed(strip)..strip {
                let (elements, window) = self.load(thread, row, tile, slice);
                let unknowns = self.receive(thread, tile);
                let mut sums = [sum, T::ZERO];
                for (turn, &element) in elements.iter().enumerate() {
                    let is_stored = window.contains(turn as u32 * SLICES);
                    let x =
                        if is_stored { thread.load_shared(unknowns + col(turn)) } else { T::ZERO };
                    sums[turn % 2] = (-element.conj_if(conj)).fma(x, sums[turn % 2]);
                }
                sum = sums[0] + sums[1];
            }
            thread.store_shared(Self::SUMS + slice * SIDE + local_row, sum);
            thread.barrier();
            if index < WARP {
                self.solve(thread, strip, &diagonal)
            } else {
                self.clear(thread, strip)
            }
        }
    }
}
