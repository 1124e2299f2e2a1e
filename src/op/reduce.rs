//! Operations that turn vectors into one value. Each `result` is a single element.

use ferroblas_kernels::accumulate::Extreme;

use super::{Operand, Role, Visitor};
use crate::{Result, Scalar};

/// `Σ xᵢ·yᵢ`; conjugation is in the operands.
#[derive(Clone, Copy)]
pub(crate) struct Dot<'a, T> {
    pub x: Operand<'a, T>,
    pub y: Operand<'a, T>,
    pub result: Operand<'a, T>,
}

impl<'a, T: Scalar> Dot<'a, T> {
    #[inline(always)]
    pub fn new(x: Operand<'a, T>, y: Operand<'a, T>, result: Operand<'a, T>) -> Result<Self> {
        x.same_shape(&y)?;
        Ok(Self { x, y, result })
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.x, Role::Read)?;
        visitor.operand(&mut self.y, Role::Read)?;
        visitor.operand(&mut self.result, Role::Answer)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NormKind {
    /// `Σ |re xᵢ| + |im xᵢ|`.
    AbsoluteSum,
    /// `√Σ |xᵢ|²`.
    Euclidean,
}

#[derive(Clone, Copy)]
pub(crate) struct Norm<'a, T: Scalar> {
    pub kind: NormKind,
    pub x: Operand<'a, T>,
    pub result: Operand<'a, T::Real>,
}

impl<'a, T: Scalar> Norm<'a, T> {
    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.x, Role::Read)?;
        visitor.operand(&mut self.result, Role::Answer)
    }
}

/// The position of the winning `Candidate`, counted from 1 as cuBLAS does, or 0 for an empty vector.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a, T> {
    pub wanted: Extreme,
    pub x: Operand<'a, T>,
    pub result: Operand<'a, u64>,
}

impl<'a, T: Scalar> Search<'a, T> {
    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.x, Role::Read)?;
        visitor.operand(&mut self.result, Role::Answer)
    }
}
