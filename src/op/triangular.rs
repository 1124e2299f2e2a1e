//! Products and solves with a triangle, in place.

use super::{Factor, Operand, Role, Visitor};
use crate::{Result, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TriangularKind {
    /// `B ← α·A·B`.
    Multiply,
    /// `B ← α·A⁻¹·B`.
    Solve,
}

/// A triangular A, in any storage, applied from the left to a dense B.
///
/// A band or packed A has a B of one column and α = 1. Only dense solves come in batches. After
/// `simplify`, α is not known to be zero.
#[derive(Clone, Copy)]
pub(crate) struct Triangular<'a, T> {
    pub kind: TriangularKind,
    pub alpha: Factor<'a, T>,
    pub a: Operand<'a, T>,
    pub b: Operand<'a, T>,
}

impl<'a, T: Scalar> Triangular<'a, T> {
    #[inline(always)]
    pub fn left(
        kind: TriangularKind,
        alpha: Factor<'a, T>,
        a: Operand<'a, T>,
        b: Operand<'a, T>,
    ) -> Result<Self> {
        a.square()?.fits(&b, a.cols() == b.rows())?;
        Ok(Self { kind, alpha, a, b })
    }

    /// A applied from the right, which is Aᵀ applied to Bᵀ.
    #[inline(always)]
    pub fn right(
        kind: TriangularKind,
        alpha: Factor<'a, T>,
        b: Operand<'a, T>,
        a: Operand<'a, T>,
    ) -> Result<Self> {
        b.fits(&a.square()?, b.cols() == a.rows())?;
        Ok(Self { kind, alpha, a: a.t(), b: b.t() })
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.coefficient(self.alpha.homes)?;
        visitor.operand(&mut self.a, Role::Read)?;
        visitor.operand(&mut self.b, Role::Update)
    }
}
