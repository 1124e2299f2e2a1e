//! Applying the row exchanges of a factorisation without making them one after another.
//!
//! A warp holds 32 exchanges, one to a lane. Each lane follows a row through them in registers to
//! learn where its element comes from, and then all elements move at once.

use core::array;

use crate::lu::exchanged;
use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Thread, WARP};

/// Exchanges whose shuffles are in flight together.
const UNROLL: u32 = 8;
const THREADS: u32 = 128;
/// Columns for each warp of [`Permute`].
const COLS: usize = 8;

/// Up to 32 consecutive exchanges, spread over a warp.
#[derive(Clone, Copy)]
struct Exchanges {
    first: u32,
    len: u32,
    /// The row that this lane's row is exchanged with; past the end, that row itself.
    partner: u32,
}

impl Exchanges {
    /// Those from step `first` on, and before step `order`.
    #[inline(always)]
    unsafe fn load(thread: impl Thread, pivots: *const u32, order: u32, first: u32) -> Self {
        let row = first + thread.index() % WARP;
        // SAFETY: the caller has a pivot for each row.
        let pivot = || unsafe { thread.load(pivots.add(row as usize)) };
        let partner = if row < order { pivot() - 1 } else { row };
        Self { first, len: (order - first).min(WARP), partner }
    }

    /// Where the element that ends in `row` was before the exchanges were made, or `undone`.
    #[inline(always)]
    fn source(self, thread: impl Thread, mut row: u32, undone: bool) -> u32 {
        let (len, mut done) = (self.len.next_multiple_of(UNROLL), 0);
        while done < len {
            for turn in 0..UNROLL {
                let step = if undone { done + turn } else { len - 1 - done - turn };
                row = exchanged(row, self.first + step, thread.shuffle(self.partner, step));
            }
            done += UNROLL;
        }
        row
    }
}

/// The row whose element all the exchanges bring to `row`.
///
/// # Safety
/// The whole warp calls this with the same `order` pivots.
#[inline(always)]
pub(super) unsafe fn source_row(
    thread: impl Thread,
    pivots: *const u32,
    order: u32,
    mut row: u32,
) -> u32 {
    for group in (0..order.div_ceil(WARP)).rev() {
        // SAFETY: the caller's.
        let exchanges = unsafe { Exchanges::load(thread, pivots, order, group * WARP) };
        row = exchanges.source(thread, row, false);
    }
    row
}

/// Exchanges the rows of each B as its factorisation did.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Permute<T> {
    /// For each matrix and step, a row counted from 1.
    pub pivots: *const u32,
    /// The first step to take, and the one after the last.
    pub steps: [u32; 2],
    /// Whether to undo the exchanges instead.
    pub backwards: bool,
    /// The matrices.
    pub b: Mat<T>,
}

impl<T: Scalar> Kernel for Permute<T> {
    const NAME: Name = Name { family: "permute", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(4);

    fn geometry(&self, _: &Limits) -> Geometry {
        let warps = self.b.cols().div_ceil(COLS) * self.b.count();
        Geometry::for_threads(warps * WARP as usize, THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (warp, panels) = (thread.index_in_grid() / WARP as usize, self.b.cols().div_ceil(COLS));
        let (matrix, first_col) = (warp / panels, warp % panels * COLS);
        if matrix >= self.b.count() {
            return;
        }
        let (order, cols) = (self.b.rows() as u32, (self.b.cols() - first_col).min(COLS));
        let (down, across) = (self.b.layout.rows.stride, self.b.layout.cols.stride);
        let [start, end] = self.steps;
        let groups = (end - start).div_ceil(WARP);
        // SAFETY: pivots are in range, the columns are this warp's, and barriers part its reads
        // from its writes. Lanes that share a partner write the same value to it.
        unsafe {
            let origin = self.b.fetch(thread, matrix).origin.offset(first_col as isize * across);
            let at =
                |row: u32, col: usize| origin.offset(row as isize * down + col as isize * across);
            for turn in 0..groups {
                let first = start + WARP * if self.backwards { groups - 1 - turn } else { turn };
                let pivots = self.pivots.add(matrix * order as usize);
                let exchanges = Exchanges::load(thread, pivots, end, first);
                let rows = [first + thread.index() % WARP, exchanges.partner];
                let sources = rows.map(|row| exchanges.source(thread, row, self.backwards));
                let moves = |which: usize, col: usize| sources[which] != rows[which] && col < cols;
                let values: [[T; COLS]; 2] = array::from_fn(|which| {
                    array::from_fn(|col| {
                        if moves(which, col) {
                            thread.load(at(sources[which], col))
                        } else {
                            T::ZERO
                        }
                    })
                });
                thread.warp_barrier();
                for (which, values) in values.iter().enumerate() {
                    for (col, &value) in values.iter().enumerate() {
                        if moves(which, col) {
                            thread.store(at(rows[which], col), value);
                        }
                    }
                }
                thread.warp_barrier();
            }
        }
    }
}

/// Sets each square B to the identity with its rows exchanged as its factorisation did.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Permutation<T> {
    /// For each matrix and step, a row counted from 1.
    pub pivots: *const u32,
    /// The matrices.
    pub b: Mat<T>,
}

impl<T: Scalar> Kernel for Permutation<T> {
    const NAME: Name = Name { family: "permutation", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;

    fn geometry(&self, _: &Limits) -> Geometry {
        let blocks = self.b.rows().div_ceil(WARP as usize) * self.b.count();
        Geometry::new(blocks, THREADS)
    }

    /// A block takes 32 rows, and its warps share the columns.
    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let order = self.b.rows() as u32;
        let (block, strips) = (thread.block(), order.div_ceil(WARP));
        let (matrix, row) =
            ((block / strips) as usize, block % strips * WARP + thread.index() % WARP);
        // SAFETY: pivots are in range, and each element has one thread.
        unsafe {
            let one = source_row(thread, self.pivots.add(matrix * order as usize), order, row);
            let at = self.b.fetch(thread, matrix).walk([row as usize, 0], [0, 1]);
            let mut col = if row < order { thread.index() / WARP } else { order };
            while col < order {
                thread.store(at(col as usize), if col == one { T::ONE } else { T::ZERO });
                col += THREADS / WARP;
            }
        }
    }
}
