//! Every product with a separate output.

use ferroblas_kernels::{self as kernels, Layout, Structure};

use super::{Factor, Operand, Role, Visitor};
use crate::{Result, Scalar};

/// `C ← α·A·B + β·C` on the stored elements of C.
///
/// At most one of the three is not dense:
///
/// | operand | is | as in |
/// |---|---|---|
/// | A | banded, or mirrored in any storage | gbmv, symv, hbmv, spmv, symm |
/// | A | a triangle, with β = 0 | trmm_into |
/// | C | a triangle or packed, plain or mirrored | syr, hpr, syrk, herk, gemmt |
///
/// A band or packed A has a B of one column, and a packed C has an A of one column. Only dense
/// operands come in batches. After `simplify`, A has columns and α is not known to be zero.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a, T> {
    pub alpha: Factor<'a, T>,
    pub a: Operand<'a, T>,
    pub b: Operand<'a, T>,
    /// Whether the mirror image of `α·A·B` is added too: its transpose for a symmetric C, its
    /// conjugate transpose for a Hermitian one.
    pub plus_mirror: bool,
    pub beta: Factor<'a, T>,
    pub c: Operand<'a, T>,
}

impl<'a, T: Scalar> Product<'a, T> {
    #[inline(always)]
    pub fn new(
        alpha: Factor<'a, T>,
        a: Operand<'a, T>,
        b: Operand<'a, T>,
        beta: Factor<'a, T>,
        c: Operand<'a, T>,
    ) -> Result<Self> {
        check_sizes(&a, &b, &c)?;
        Ok(Self { alpha, a, b, plus_mirror: false, beta, c })
    }

    /// `C ← α·A·B′ + β·C`, where B′ is B mirrored as C is, and B has the shape of A.
    #[inline(always)]
    pub fn rank_update(
        alpha: Factor<'a, T>,
        a: Operand<'a, T>,
        b: Operand<'a, T>,
        beta: Factor<'a, T>,
        c: Operand<'a, T>,
    ) -> Result<Self> {
        a.same_shape(&b)?;
        let hermitian = c.mat.layout.structure == Structure::Hermitian;
        Self::new(alpha, a, if hermitian { b.adjoint() } else { b.t() }, beta, c)
    }

    #[inline(always)]
    pub fn plus_mirror(self) -> Self {
        Self { plus_mirror: true, ..self }
    }

    /// The same product as `Cᵀ ← α·Bᵀ·Aᵀ + β·Cᵀ`.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { a: self.b.t(), b: self.a.t(), c: self.c.t(), ..self }
    }

    /// The product without its borrows.
    pub fn parameters(&self) -> kernels::Product<T> {
        let Self { alpha, a, b, plus_mirror, beta, c } = *self;
        kernels::Product {
            plus_mirror,
            ..kernels::Product::new(alpha.value, a.mat, b.mat, beta.value, c.mat)
        }
    }

    pub(super) fn visit<V: Visitor<'a>>(&mut self, visitor: &mut V) -> Result<()> {
        visitor.coefficient(self.alpha.homes)?;
        visitor.coefficient(self.beta.homes)?;
        // A B that is A's transpose stays so, which saves a copy and lets engines recognise a square.
        let (a, b) = (self.a.mat, self.b.mat);
        let is_transpose = V::MOVES
            && a.origin == b.origin
            && !self.a.place.is_list()
            && Layout { conj: b.layout.conj, ..a.layout.transposed() } == b.layout;
        visitor.operand(&mut self.a, Role::Read)?;
        if is_transpose {
            (self.b.mat, self.b.place) = (self.a.mat.t(), self.a.place);
            self.b.mat.layout.conj = b.layout.conj;
        } else {
            visitor.operand(&mut self.b, Role::Read)?;
        }
        visitor.operand(&mut self.c, Role::scaled_by(self.beta.value.known()))
    }
}

/// Fails unless `C = A·B` makes sense.
#[inline(always)]
pub(super) fn check_sizes<I: crate::Element, O: crate::Element>(
    a: &Operand<'_, I>,
    b: &Operand<'_, I>,
    c: &Operand<'_, O>,
) -> Result<()> {
    a.fits(b, a.cols() == b.rows())?;
    a.fits(c, a.rows() == c.rows())?;
    b.fits(c, b.cols() == c.cols())
}
