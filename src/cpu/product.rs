//! Chooses how a product is computed.

use std::ops::Range;

use ferroblas_kernels::{Mat, Storage, Structure};

use super::level2::{self, MatVec, Outer, Update};
use super::level3;
use super::strided::Line;
use super::threads::{Cost, Threads};
use crate::op::TriangularKind;
use crate::{Result, Scalar};

/// `C ← α·A·B + β·C` on single matrices, none of them empty. The operands are those that
/// [`op::Product`](crate::op::Product) allows.
#[derive(Clone, Copy)]
pub(super) struct Product<T> {
    pub alpha: T,
    pub a: Mat<T>,
    pub b: Mat<T>,
    pub beta: T,
    pub c: Mat<T>,
}

impl<T: Scalar> Product<T> {
    /// `Cᵀ ← α·Bᵀ·Aᵀ + β·Cᵀ`.
    #[inline(always)]
    pub fn transposed(&self) -> Self {
        Self { a: self.b.t(), b: self.a.t(), c: self.c.t(), ..*self }
    }

    /// What makes one fully stored block of C from dense factors.
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let depth = 0..self.a.cols();
        let (a, b) = (self.a.block(rows.clone(), depth.clone()), self.b.block(depth, cols.clone()));
        Self { a, b, c: self.c.block(rows, cols), ..*self }
    }

    pub fn cost(&self) -> Cost {
        Cost::product::<T>(self.c.rows(), self.c.cols(), self.a.cols())
    }

    /// Leaves the imaginary parts of a Hermitian diagonal with no meaning.
    ///
    /// # Safety
    /// A and B are readable, and C is writable and overlaps neither.
    pub unsafe fn run(&self, threads: Threads) -> Result<()> {
        let Self { a, b, c, .. } = self;
        let is_thin = c.rows() == 1 || c.cols() == 1 || a.cols() == 1;
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match a.layout.storage() {
                _ if a.layout.is_triangular() => {
                    super::copy(*b, *c);
                    let (kind, alpha) = (TriangularKind::Multiply, self.alpha);
                    level3::Triangular { kind, alpha, a: *a, b: *c }.run(threads)
                }
                _ if is_thin => self.run_thin(threads),
                Storage::Dense => level3::general(self, threads),
                _ => level3::mirrored(self, threads),
            }
        }
    }

    /// As [`Self::run`], when one of the three sizes is 1.
    #[inline(never)]
    unsafe fn run_thin(&self, threads: Threads) -> Result<()> {
        let Self { alpha, ref a, ref b, beta, ref c } = *self;
        // SAFETY: the caller vouches for the operands.
        unsafe {
            if c.cols() == 1 {
                let (x, y) = (Line::column(b, 0), Line::column(c, 0));
                level2::multiply(&MatVec { alpha, a, x, beta, y }, threads)
            } else if !a.is_dense() {
                level3::mirrored(self, threads)
            } else if c.rows() == 1 {
                self.transposed().run_thin(threads)
            } else if beta == T::ONE {
                level2::update(&Update { outer: [self.outer()], c }, threads)
            } else {
                level3::general(self, threads)
            }
        }
    }

    /// `α·A·B`, for an A of one column.
    fn outer(&self) -> Outer<T> {
        Outer {
            alpha: self.alpha,
            column: Line::column(&self.a, 0),
            row: Line::column(&self.b.t(), 0),
        }
    }

    /// As [`Self::run`], adding the mirror image of `α·A·B` too.
    pub unsafe fn run_with_mirror(&self, threads: Threads) -> Result<()> {
        // SAFETY: the mirror image has the same operands.
        unsafe {
            if self.a.cols() == 1 && self.beta == T::ONE {
                return level2::update(&Update::with_mirror(self.outer(), &self.c), threads);
            }
            self.run(threads)?;
            let structure = self.c.layout.structure;
            let (a, b) = (self.b.mirrored_as(structure), self.a.mirrored_as(structure));
            let alpha = self.alpha.conj_if(structure == Structure::Hermitian);
            Self { alpha, a, b, beta: T::ONE, c: self.c }.run(threads)
        }
    }
}
