//! LU factorisation with partial pivoting, and what is done with the factors.
//!
//! `pivots` is a contiguous batch of columns that count from 1, as LAPACK's do: step i exchanged
//! rows i and `pivots[i] − 1`, which is in range. `status` is a contiguous batch of single elements:
//! the position, from 1, of a matrix's first zero pivot, or 0. An engine writes all of both.

use super::{Operand, Role, Visitor};
use crate::{Result, Scalar};

/// Overwrites the square A with L and U. The pivot is the winning `Candidate` of its column, and
/// a column whose pivot is zero is left undivided. If there is a B, then `B ← A⁻¹·B`.
#[derive(Clone, Copy)]
pub(crate) struct Factorize<'a, T> {
    pub a: Operand<'a, T>,
    pub pivots: Operand<'a, u32>,
    pub status: Operand<'a, u32>,
    pub b: Option<Operand<'a, T>>,
}

impl<'a, T: Scalar> Factorize<'a, T> {
    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.a, Role::Update)?;
        visitor.operand(&mut self.pivots, Role::Overwrite)?;
        visitor.operand(&mut self.status, Role::Overwrite)?;
        self.b.iter_mut().try_for_each(|b| visitor.operand(b, Role::Update))
    }
}

/// `B ← A⁻¹·B`, or `B ← A⁻ᵀ·B` if `transposed`, where `lu` and `pivots` factorise A.
#[derive(Clone, Copy)]
pub(crate) struct SolveFactored<'a, T> {
    pub lu: Operand<'a, T>,
    pub pivots: Operand<'a, u32>,
    pub transposed: bool,
    pub b: Operand<'a, T>,
}

impl<'a, T: Scalar> SolveFactored<'a, T> {
    pub fn new(
        lu: Operand<'a, T>,
        pivots: Operand<'a, u32>,
        transposed: bool,
        b: Operand<'a, T>,
    ) -> Result<Self> {
        check_factors(&lu, &pivots)?;
        lu.fits(&b, lu.cols() == b.rows())?;
        Ok(Self { lu, pivots, transposed, b })
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.lu, Role::Read)?;
        visitor.operand(&mut self.pivots, Role::Read)?;
        visitor.operand(&mut self.b, Role::Update)
    }
}

/// `inverse ← A⁻¹` or, if there are pivots, the inverse of what they and `a` are the factors of.
/// That of a singular matrix is written but means nothing.
#[derive(Clone, Copy)]
pub(crate) struct Invert<'a, T> {
    pub a: Operand<'a, T>,
    pub pivots: Option<Operand<'a, u32>>,
    pub inverse: Operand<'a, T>,
    pub status: Operand<'a, u32>,
}

impl<'a, T: Scalar> Invert<'a, T> {
    pub fn new(
        a: Operand<'a, T>,
        pivots: Option<Operand<'a, u32>>,
        inverse: Operand<'a, T>,
        status: Operand<'a, u32>,
    ) -> Result<Self> {
        pivots.iter().try_for_each(|pivots| check_factors(&a, pivots))?;
        a.square()?.same_shape(&inverse)?;
        Ok(Self { a, pivots, inverse, status })
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.a, Role::Read)?;
        self.pivots.iter_mut().try_for_each(|pivots| visitor.operand(pivots, Role::Read))?;
        visitor.operand(&mut self.inverse, Role::Overwrite)?;
        visitor.operand(&mut self.status, Role::Overwrite)
    }
}

fn check_factors<T: Scalar>(lu: &Operand<'_, T>, pivots: &Operand<'_, u32>) -> Result<()> {
    lu.square()?.fits(pivots, lu.rows() == pivots.rows())
}
