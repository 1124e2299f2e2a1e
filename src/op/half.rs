//! The product of 16-bit matrices.

use super::product::check_sizes;
use super::{Operand, Operation, Role, Visitor};
use crate::{Element, Result};

/// `C ← α·A·B + β·C` on dense matrices, summed in `f32` and rounded to `O` once.
#[derive(Clone, Copy)]
pub(crate) struct HalfProduct<'a, H, O> {
    pub alpha: f32,
    pub a: Operand<'a, H>,
    pub b: Operand<'a, H>,
    pub beta: f32,
    pub c: Operand<'a, O>,
}

impl<'a, H: Element, O: Element> HalfProduct<'a, H, O> {
    pub fn new(
        alpha: f32,
        a: Operand<'a, H>,
        b: Operand<'a, H>,
        beta: f32,
        c: Operand<'a, O>,
    ) -> Result<Self> {
        check_sizes(&a, &b, &c)?;
        Ok(Self { alpha, a, b, beta, c })
    }
}

impl<'a, H: Element, O: Element> Operation<'a> for HalfProduct<'a, H, O> {
    fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.a, Role::Read)?;
        visitor.operand(&mut self.b, Role::Read)?;
        visitor.operand(&mut self.c, Role::scaled_by(Some(self.beta)))
    }

    /// Either way of leaving out the product becomes both: α = 0 and no inner dimension.
    fn simplify(&mut self) -> bool {
        if self.alpha == 0.0 || self.a.cols() == 0 {
            (self.alpha, self.a.mat.layout.cols.len, self.b.mat.layout.rows.len) = (0.0, 0, 0);
        }
        !self.c.mat.layout.is_empty()
    }
}
