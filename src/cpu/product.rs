//! Chooses how a product is computed.

use std::ops::Range;

use ferroblas_kernels::{Mat, Storage, Structure};

use super::simd::Line;
use super::threads::{Cost, Threads};
use super::{level2, level3};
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
        let Self { alpha, ref a, ref b, beta, ref c } = *self;
        // SAFETY: the caller vouches for the operands.
        unsafe {
            if a.layout.is_triangular() {
                super::copy(*b, *c);
                level3::Triangular { kind: TriangularKind::Multiply, alpha, a: *a, b: *c }
                    .run(threads)
            } else if a.layout.storage() != Storage::Dense && c.cols() > 1 {
                level3::mirrored(self, threads)
            } else if c.cols() == 1 && !level3::suits_tiles_as_vector(self) {
                level2::multiply(alpha, a, Line::column(b, 0), beta, Line::column(c, 0), threads)
            } else if a.cols() == 1 {
                level2::update([self], threads)
            } else if c.rows() == 1 && c.cols() > 1 {
                self.transposed().run(threads)
            } else {
                level3::general(self, threads)
            }
        }
    }

    /// As [`Self::run`], adding the mirror image of `α·A·B` too.
    pub unsafe fn run_with_mirror(&self, threads: Threads) -> Result<()> {
        let mut mirror = Self { beta: T::ONE, c: self.c, ..self.transposed() };
        if self.c.layout.structure == Structure::Hermitian {
            (mirror.alpha, mirror.a, mirror.b) =
                (mirror.alpha.conj(), mirror.a.conj(), mirror.b.conj());
        }
        // SAFETY: the mirror image has the same operands.
        unsafe {
            if self.a.cols() == 1 {
                level2::update([self, &mirror], threads)
            } else {
                self.run(threads)?;
                mirror.run(threads)
            }
        }
    }
}
