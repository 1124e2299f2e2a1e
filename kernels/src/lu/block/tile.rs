//! A block's shared memory: the matrix, by columns, and what goes with it.
//!
//! The matrix is padded to whole strips. The padding holds any bits and reaches no result.

use core::array;
use core::marker::PhantomData;

use crate::block::MERGE_BYTES;
use crate::lu::divisor::Scale;
use crate::run::read_run;
use crate::{Scalar, Thread, WARP};

/// The rows or columns that are taken together.
pub const STRIP: usize = 8;
pub const WIDTH: u32 = STRIP as u32;
/// Bytes that a lane reads at a time. Shared memory broadcasts no more than that in a cycle.
pub const WORD: usize = 8;

/// The part of a line that lies in a strip.
pub type Strip<T> = [T; STRIP];

/// The sizes of a tile, and where its parts start. Before them lie [`MERGE_BYTES`] of words, and
/// the strips that warps offer each other as pivot rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Places {
    pub rows: u32,
    pub cols: u32,
    /// The column at which any right-hand sides start, and the one after their padding.
    pub sides: u32,
    pub end: u32,
    pub warps: u32,
    /// Bytes from one column to the next: an odd number of words, so that both rows and columns
    /// are spread over all the banks.
    pitch: u32,
    /// In four-byte words: for each step, the row that it exchanges, and the scale of its pivot.
    pivots: u32,
    scales: u32,
    /// In bytes.
    matrix: u32,
    pub bytes: u32,
}

impl Places {
    pub fn new<T>(shape: [usize; 2], sides: usize, warps: u32) -> Self {
        let ([rows, cols], size) = (shape.map(|len| len as u32), size_of::<T>() as u32);
        let padded = cols.next_multiple_of(WIDTH);
        let end = padded + (sides as u32).next_multiple_of(WIDTH);
        let pitch = rows.next_multiple_of(WIDTH) * size + size.max(WORD as u32);
        let pivots = (MERGE_BYTES + 2 * rows.div_ceil(WARP) * WIDTH * size) / 4;
        let (scales, matrix) = (pivots + padded, (pivots + 2 * padded) * 4);
        let bytes = matrix + pitch * end;
        Self { rows, cols, sides: padded, end, warps, pitch, pivots, scales, matrix, bytes }
    }
}

/// One thread's view of the tile. Its accesses are safe where no other thread's conflict with them
/// since the last barrier.
#[derive(Clone, Copy)]
pub struct Tile<'a, T, H> {
    pub thread: H,
    pub places: &'a Places,
    pub lane: u32,
    pub warp: u32,
    /// `32·warp + lane`.
    pub index: u32,
    element: PhantomData<T>,
}

impl<'a, T: Scalar, H: Thread> Tile<'a, T, H> {
    /// The whole warp calls this.
    ///
    /// The first warps have the most work, so blocks number them differently to spread it over the
    /// schedulers. The shuffle shows the assembler that branches on the number do not diverge.
    #[inline(always)]
    pub fn new(thread: H, places: &'a Places) -> Self {
        let warp = thread.shuffle((thread.index() / WARP + thread.block()) % places.warps, 0);
        let lane = thread.index() % WARP;
        Self { thread, places, lane, warp, index: warp * WARP + lane, element: PhantomData }
    }

    /// The same, but a shuffle hides the lane, so that nothing derived from it is kept in a register
    /// from earlier on. The whole warp calls this.
    #[inline(always)]
    pub fn afresh(self) -> Self {
        let lane = self.thread.shuffle(self.lane, self.lane) % WARP;
        Self { lane, index: self.warp * WARP + lane, ..self }
    }

    #[inline(always)]
    pub fn threads(self) -> u32 {
        self.places.warps * WARP
    }

    /// Calls `action` with this thread's share of the numbers below `count`.
    #[inline(always)]
    pub fn for_each(self, count: u32, action: impl Fn(u32)) {
        let mut index = self.index;
        while index < count {
            action(index);
            index += self.threads();
        }
    }

    #[inline(always)]
    pub fn at(self, row: u32, col: u32) -> Cell<T, H> {
        let &Places { matrix, pitch, .. } = self.places;
        Cell { thread: self.thread, offset: matrix, pitch, element: PhantomData }
            .down(row)
            .across(col)
    }

    /// A strip of a row from `col` on, or zeros if the matrix has no such row.
    #[inline(always)]
    pub unsafe fn row(self, row: u32, col: u32) -> Strip<T> {
        if row >= self.places.rows {
            return [T::ZERO; STRIP];
        }
        let start = self.at(row, col);
        // SAFETY: the caller's.
        array::from_fn(|s| unsafe { start.across(s as u32).get() })
    }

    /// The reverse of [`Self::row`].
    #[inline(always)]
    pub unsafe fn set_row(self, row: u32, col: u32, values: &Strip<T>) {
        if row < self.places.rows {
            let start = self.at(row, col);
            // SAFETY: the caller's.
            (0..STRIP).for_each(|s| unsafe { start.across(s as u32).set(values[s]) });
        }
    }

    /// The row that `step` exchanges.
    #[inline(always)]
    pub unsafe fn pivot(self, step: u32) -> u32 {
        // SAFETY: the caller's.
        unsafe { self.thread.peek_shared(self.places.pivots + step) }
    }

    /// The rows that the steps from `first` on exchange. Those past the last exchange nothing.
    #[inline(always)]
    pub unsafe fn pivots(self, first: u32) -> Strip<u32> {
        // SAFETY: the caller's.
        unsafe { self.words(self.places.pivots + first) }
    }

    #[inline(always)]
    pub unsafe fn set_pivot(self, step: u32, row: u32) {
        // SAFETY: the caller's.
        unsafe { self.thread.store_shared(self.places.pivots + step, row) }
    }

    /// The scales of the pivots from step `first` on.
    #[inline(always)]
    pub unsafe fn scales(self, first: u32) -> Strip<Scale> {
        // SAFETY: the caller's.
        unsafe { self.words(self.places.scales + first) }.map(Scale)
    }

    #[inline(always)]
    pub unsafe fn set_scale(self, step: u32, scale: Scale) {
        // SAFETY: the caller's.
        unsafe { self.thread.store_shared(self.places.scales + step, scale) }
    }

    #[inline(always)]
    unsafe fn words(self, start: u32) -> Strip<u32> {
        // SAFETY: the caller's.
        let four = |s: usize| unsafe { self.thread.peek_shared::<[u32; 4]>(start / 4 + s as u32) };
        let fours = [four(0), four(1)];
        array::from_fn(|s| fours[s / 4][s % 4])
    }
}

/// An element's place in the tile. A step from one costs less than finding another afresh.
#[derive(Clone, Copy)]
pub struct Cell<T, H> {
    thread: H,
    offset: u32,
    pitch: u32,
    element: PhantomData<T>,
}

impl<T: Scalar, H: Thread> Cell<T, H> {
    #[inline(always)]
    pub fn down(self, rows: u32) -> Self {
        Self { offset: self.offset + rows * size_of::<T>() as u32, ..self }
    }

    #[inline(always)]
    pub fn across(self, cols: u32) -> Self {
        Self { offset: self.offset + cols * self.pitch, ..self }
    }

    #[inline(always)]
    pub unsafe fn get(self) -> T {
        // SAFETY: the caller's.
        unsafe { self.thread.peek_shared_at(self.offset) }
    }

    #[inline(always)]
    pub unsafe fn set(self, value: T) {
        // SAFETY: the caller's.
        unsafe { self.thread.store_shared_at(self.offset, value) }
    }

    /// Starts copying the element at `address` here.
    #[inline(always)]
    pub unsafe fn fetch(self, address: *const T) {
        // SAFETY: the caller's.
        unsafe { self.thread.copy_async(self.offset / size_of::<T>() as u32, address) }
    }

    /// `N` elements from here down. The row is even.
    #[inline(always)]
    pub unsafe fn column<const N: usize>(self) -> [T; N] {
        // SAFETY: the caller's.
        unsafe { read_run::<T, N, WORD>(self.thread, self.offset) }
    }

    /// Writes a strip from here down.
    #[inline(always)]
    pub unsafe fn set_column(self, values: &Strip<T>) {
        // SAFETY: the caller's.
        (0..STRIP).for_each(|s| unsafe { self.down(s as u32).set(values[s]) });
    }
}
