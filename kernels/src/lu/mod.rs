//! LU factorisation with partial pivoting, and the solve and the inverse that can follow it.
//!
//! Three kernels do a whole [`Job`] with one read and one write of each matrix. They differ in how
//! many threads share it: [`PerThread`], [`PerWarp`] and [`PerBlock`]. The last also factorises the
//! panels of larger matrices, and [`Tall`] those that have too many rows even for that. [`Overhang`]
//! extends a warp's factorisation to orders just past those that its lanes share evenly.
//!
//! All find an inverse as LAPACK does, which bounds the residual of X·A: they solve Y·U = I and
//! then Z·L = Y, where each row is a system of its own, and order Z's columns as they store it.

#![expect(clippy::needless_range_loop, reason = "an index is a row or a column of a matrix too")]

mod block;
mod divisor;
mod tall;
mod thread;
mod warp;

pub use block::PerBlock;
pub use tall::{FindZeroPivot, Tall};
pub use thread::PerThread;
pub use warp::{ORDERS, Overhang, PerWarp, Shape};

use crate::block::merge_in_warp;
use crate::catalog::Visitor;
use crate::{Mat, Scalar, Thread, WARP};

/// Shows each instance for `T` to `visitor`.
pub(crate) fn for_each<T: Scalar>(visitor: &mut impl Visitor) {
    visitor.visit::<PerThread<T, 1>>();
    visitor.visit::<PerThread<T, 2>>();
    visitor.visit::<PerThread<T, 3>>();
    visitor.visit::<PerThread<T, 4>>();
    visitor.visit::<PerThread<T, 5>>();
    visitor.visit::<PerThread<T, 6>>();
    visitor.visit::<PerWarp<T, 8>>();
    visitor.visit::<PerWarp<T, 12>>();
    visitor.visit::<PerWarp<T, 16>>();
    visitor.visit::<PerWarp<T, 20>>();
    visitor.visit::<PerWarp<T, 24>>();
    visitor.visit::<PerWarp<T, 32>>();
    visitor.visit::<Overhang<T, 16>>();
    visitor.visit::<Overhang<T, 32>>();
    visitor.visit::<PerBlock<T>>();
    visitor.visit::<Tall<T>>();
    visitor.visit::<FindZeroPivot<T>>();
}

/// The position of a row that only pads the matrix: it has always been eliminated.
const PADDING: i32 = -1;

/// Where the row exchanges and the zero pivots of a batch are recorded.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// For each matrix and step, the row that was exchanged, counted from 1.
    pub pivots: *mut u32,
    /// For each matrix, its first zero pivot counted from 1, or 0.
    pub status: *mut u32,
    /// The order of the matrices.
    pub order: u32,
    /// The row and column at which the panel in hand starts; the steps before it are recorded.
    pub first: u32,
}

impl Record {
    /// The entry for a step of the panel.
    #[inline(always)]
    fn pivot(&self, matrix: usize, step: u32) -> *mut u32 {
        self.pivots.wrapping_add(matrix * self.order as usize + (self.first + step) as usize)
    }

    /// Records that `step` of the panel exchanged its `row`, counted from 0.
    ///
    /// # Safety
    /// One thread calls this for each matrix and step.
    #[inline(always)]
    unsafe fn exchange(&self, thread: impl Thread, matrix: usize, step: u32, row: u32) {
        // SAFETY: the caller's.
        unsafe { thread.store(self.pivot(matrix, step), self.first + row + 1) };
    }

    /// [Reports](Self::report) on the `steps` pivots of a panel.
    ///
    /// # Safety
    /// One whole warp calls this for each matrix.
    #[inline(always)]
    unsafe fn report_diagonal<T: Scalar>(
        &self,
        thread: impl Thread,
        matrix: usize,
        steps: u32,
        pivot: impl Fn(u32) -> T,
    ) {
        let lane = thread.index() % WARP;
        let zero = (lane..steps).step_by(WARP as usize).find(|&step| pivot(step) == T::ZERO);
        let zero = merge_in_warp(thread, zero.unwrap_or(u32::MAX), u32::min);
        if lane == 0 {
            // SAFETY: the caller's.
            unsafe { self.report(thread, matrix, (zero != u32::MAX).then_some(zero)) };
        }
    }

    /// Records the first step of the panel whose pivot was zero.
    ///
    /// # Safety
    /// One thread calls this for each matrix.
    #[inline(always)]
    unsafe fn report(&self, thread: impl Thread, matrix: usize, zero: Option<u32>) {
        // SAFETY: the caller's; the first panel has written the status that a later one reads.
        unsafe {
            let status = self.status.add(matrix);
            if self.first == 0 || thread.load(status) == 0 {
                thread.store(status, zero.map_or(0, |step| self.first + step + 1));
            }
        }
    }
}

/// What a [`Job`] makes of its input.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// The factors and their pivots, and the solutions for any right-hand sides.
    Factorize,
    /// The inverse; the pivots are not recorded.
    Invert,
    /// The inverse of the matrix that the input and the recorded pivots are the factors of.
    InvertFactors,
}

/// The operands of a kernel, and what to do with them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Job<T> {
    /// What to compute.
    pub task: Task,
    /// Square matrices or, to be factorised only, taller ones.
    pub input: Mat<T>,
    /// The result, which may be the input itself.
    pub output: Mat<T>,
    /// Right-hand sides, to be overwritten with solutions; usually no columns.
    pub b: Mat<T>,
    /// The pivots and the status.
    pub record: Record,
}

impl<T: Scalar> Job<T> {
    /// A job with no right-hand sides.
    pub fn new(task: Task, input: Mat<T>, output: Mat<T>, record: Record) -> Self {
        Self { task, input, output, b: input.block(0..input.rows(), 0..0), record }
    }
}

/// The block's position, counted from the end of the grid. Whatever made the matrices has most
/// likely left the last ones in the cache, and whatever reads the results starts with the first.
#[inline(always)]
fn block_from_end(thread: impl Thread) -> usize {
    (thread.blocks() - 1 - thread.block()) as usize
}

/// Where `row` is after rows `one` and `other` were exchanged.
#[inline(always)]
pub(crate) fn exchanged<I: Copy + Eq>(row: I, one: I, other: I) -> I {
    let moved = if row == other { one } else { row };
    if row == one { other } else { moved }
}
