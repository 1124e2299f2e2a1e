//! LU factorisation with partial pivoting, and the solve and the inverse that can follow it.
//!
//! [`Lu`] reads a matrix once, holds it in registers, and writes one result. A few lanes share the
//! rows, so that a warp takes several small matrices at once, and the warps of a team share the
//! columns, which are dealt out in strips of four. Rows never move: an exchange only renumbers
//! them. What is final goes to a tile in shared memory, from where everyone who needs it reads it
//! by broadcast. The loop over strips is not unrolled, so an instance is small and does only the
//! work of the order at hand.
//!
//! [`Tall`] factorises the panels that have too many rows for that.

#![expect(
    clippy::needless_range_loop,
    reason = "loops cover the part of an array that a shape uses"
)]

mod divisor;
mod factor;
mod invert;
mod search;
mod shape;
mod substitute;
mod tall;
mod team;
mod transfer;

pub use shape::{ORDERS, Shape};
pub use tall::{FindZeroPivot, Tall};
use team::Team;

use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Target, Thread, WARP};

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

/// What [`Lu`] makes of its input.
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

/// The operands of [`Lu`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Job<T> {
    /// What to compute.
    pub task: Task,
    /// Square matrices or, to be factorised only, taller ones whose columns are whole strips.
    pub input: Mat<T>,
    /// The result, which may be the input itself.
    pub output: Mat<T>,
    /// Right-hand sides, to be overwritten with solutions; usually no columns.
    pub b: Mat<T>,
    /// The pivots and the status.
    pub record: Record,
}

impl<T: Scalar> Job<T> {
    /// Whether the kernel, which steps in 32 bits, can take `mat` as its input or output.
    pub fn reaches(mat: &Mat<T>) -> bool {
        let limit = i32::MAX as usize / size_of::<T>();
        [mat.layout.rows, mat.layout.cols].iter().all(|axis| axis.stride.unsigned_abs() <= limit)
    }

    /// A job with no right-hand sides.
    pub fn new(task: Task, input: Mat<T>, output: Mat<T>, record: Record) -> Self {
        Self { task, input, output, b: input.block(0..input.rows(), 0..0), record }
    }
}

/// A [`Job`] whose matrices fit the [`Shape`] for order `N`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Lu<T, const N: usize>(pub Job<T>);

impl<T: Scalar, const N: usize> Lu<T, N> {
    const SHAPE: Shape = Shape::of::<T>(N);
}

impl<T: Scalar, const N: usize> Kernel for Lu<T, N> {
    const NAME: Name = Name { family: "lu", element: T::KIND, variant: &[N] };
    const MAX_THREADS: u32 = Self::SHAPE.teams() * Self::SHAPE.warps * WARP;
    const MIN_BLOCKS: Option<u32> = Some(Self::SHAPE.resident_warps * WARP / Self::MAX_THREADS);
    const TARGET: Target = Self::SHAPE.target();

    fn geometry(&self, _: &Limits) -> Geometry {
        let per_block = Self::SHAPE.teams() * Self::SHAPE.matrices();
        let blocks = self.0.input.count().div_ceil(per_block as usize);
        let shared_bytes = Self::SHAPE.shared_bytes();
        Geometry { shared_bytes, ..Geometry::new(blocks, Self::MAX_THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let Job { task, input, output, b, record } = &self.0;
        let task = if Self::SHAPE.is_square() { *task } else { Task::Factorize };
        // Each phase derives its addresses anew, which leaves the registers to the matrix.
        let next_phase = || Team::<T, _, N>::new(thread, input);
        let team = next_phase();
        if team.count == 0 {
            return;
        }
        let mut x = team.zeros();
        // SAFETY: the whole team takes each phase, in an order that meets their conditions.
        unsafe {
            let pivots = team.load_pivots(record, task == Task::InvertFactors);
            team.load(input, &mut x);
            let team = next_phase();
            if task == Task::InvertFactors {
                team.adopt_factors(&pivots, &x);
            } else {
                team.factorize(&mut x);
            }
            let team = next_phase();
            team.report(record);
            if task == Task::Factorize {
                team.store_pivots(record);
                if Self::SHAPE.is_square() {
                    team.substitute(b);
                }
                team.collect_factors(&mut x);
            } else {
                team.invert(&mut x);
            }
            next_phase().store(&mut x, task != Task::Factorize, output);
        }
    }
}

/// Where `row` is after rows `one` and `other` were exchanged.
#[inline(always)]
fn exchanged(row: i32, one: i32, other: i32) -> i32 {
    let moved = if row == other { one } else { row };
    if row == one { other } else { moved }
}
