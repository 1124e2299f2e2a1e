//! Products and solves with a triangle, in place.

use ferroblas_kernels::Mat;

use super::{are_small, halves, strips};
use crate::cpu::level1::formulas::scale;
use crate::cpu::level2::{self, MatVec};
use crate::cpu::product::Product;
use crate::cpu::simd::padded;
use crate::cpu::strided::Line;
use crate::cpu::threads::{Cost, Threads};
use crate::op::TriangularKind::{self, Multiply, Solve};
use crate::{Result, Scalar};

/// The largest diagonal block that is not halved.
const BLOCK: usize = 128;
/// The fewest columns that repay a thread's own pass over A.
const COLS_PER_THREAD: usize = 16;
/// Up to this order threads take columns however few; with 128, 16 cores of a Xeon took 1.2 times as long.
const SHARED_BLOCK: usize = 512;

/// [`op::Triangular`](crate::op::Triangular) on single matrices that are not empty.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Triangular<T> {
    pub kind: TriangularKind,
    pub alpha: T,
    pub a: Mat<T>,
    pub b: Mat<T>,
}

impl<T: Scalar> Triangular<T> {
    pub fn cost(&self) -> Cost {
        Cost::product::<T>(self.b.rows(), self.b.cols(), self.b.rows().div_ceil(2))
    }

    /// # Safety
    /// A is readable, and B is writable and does not overlap it.
    pub unsafe fn run(&self, threads: Threads) -> Result<()> {
        let Self { kind, alpha, ref a, ref b } = *self;
        let x = Line::column(b, 0);
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match kind {
                Multiply if b.cols() == 1 => {
                    level2::multiply(&MatVec { alpha, a, x, beta: T::ZERO, y: x }, threads)
                }
                Solve if b.cols() == 1 => {
                    scale(alpha, b);
                    level2::solve(a, x)
                }
                _ if are_small::<T>([b.rows(), b.cols(), b.rows()]) => strips::apply(self),
                _ => self.recurse(threads),
            }
        }
    }

    /// Halves the triangle, which leaves nearly all the work to products of dense blocks.
    unsafe fn recurse(&self, threads: Threads) -> Result<()> {
        let Self { kind, alpha, a, b } = *self;
        let team = threads.team(self.cost(), usize::MAX);
        if team.size > 1 && (a.rows() <= SHARED_BLOCK || b.cols() >= team.size * COLS_PER_THREAD) {
            let (team, pack) = (team.first(b.cols().div_ceil(padded::<T>(1))), padded::<T>(1));
            // SAFETY: the shares have different columns.
            return team.split(b.cols(), pack, |cols| unsafe {
                Self { b: b.block(0..b.rows(), cols), ..*self }.recurse(Threads::ONE)
            });
        }
        if a.rows() <= BLOCK {
            // SAFETY: the requirements are the same.
            return unsafe { strips::apply(self) };
        }
        // The rows of `second` depend on those of `first`.
        let (mut first, mut second) = halves(a.rows());
        if !a.layout.is_lower() {
            (first, second) = (second, first);
        }
        let beside = a.block(second.clone(), first.clone());
        let [first, second] = [first, second].map(|rows| Self {
            a: a.diagonal_block(rows.clone()),
            b: b.block(rows, 0..b.cols()),
            ..*self
        });
        let couple = |alpha, beta| Product { alpha, a: beside, b: first.b, beta, c: second.b };
        // SAFETY: these are blocks of the operands, and the two halves of B are disjoint.
        unsafe {
            match kind {
                Multiply => {
                    second.recurse(threads)?;
                    couple(alpha, T::ONE).run(threads)?;
                    first.recurse(threads)
                }
                Solve => {
                    first.recurse(threads)?;
                    couple(-T::ONE, alpha).run(threads)?;
                    Self { alpha: T::ONE, ..second }.recurse(threads)
                }
            }
        }
    }
}
