//! Operations on one element at a time.

use ferroblas_kernels::Structure;

use super::{Factor, Operand, Operation, Role, Visitor};
use crate::{Element, Result, Scalar};

/// Sets each stored element of `to` to that element of `from`, stored or implied, bit for bit.
#[derive(Clone, Copy)]
pub(crate) struct Transfer<'a, E> {
    pub from: Operand<'a, E>,
    pub to: Operand<'a, E>,
}

impl<'a, E: Element> Transfer<'a, E> {
    #[inline(always)]
    pub fn new(from: Operand<'a, E>, to: Operand<'a, E>) -> Result<Self> {
        from.same_shape(&to)?;
        Ok(Self { from, to })
    }
}

impl<'a, E: Element> Operation<'a> for Transfer<'a, E> {
    fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.from, Role::Read)?;
        visitor.operand(&mut self.to, Role::Overwrite)
    }

    fn simplify(&mut self) -> bool {
        !self.to.mat.layout.is_empty()
    }
}

/// `C ← α·A + β·B` on the stored elements of C, which may be a triangle. A term whose coefficient
/// is zero is not read.
#[derive(Clone, Copy)]
pub(crate) struct Combine<'a, T> {
    pub alpha: Factor<'a, T>,
    /// Dense, and there unless α is known to be zero.
    pub a: Option<Operand<'a, T>>,
    pub beta: Factor<'a, T>,
    /// Dense; `None` stands for C itself.
    pub b: Option<Operand<'a, T>>,
    pub c: Operand<'a, T>,
}

impl<'a, T: Scalar> Combine<'a, T> {
    #[inline(always)]
    pub fn new(
        alpha: Factor<'a, T>,
        a: Operand<'a, T>,
        beta: Factor<'a, T>,
        b: Option<Operand<'a, T>>,
        c: Operand<'a, T>,
    ) -> Result<Self> {
        a.same_shape(&c)?;
        if let Some(b) = &b {
            b.same_shape(&c)?;
        }
        Ok(Self { alpha, a: Some(a), beta, b, c })
    }

    /// `C ← β·C`.
    pub fn scaling(beta: Factor<'a, T>, c: Operand<'a, T>) -> Self {
        Self { alpha: Factor::ZERO, a: None, beta, b: None, c }
    }

    pub(super) fn changes_nothing(&self) -> bool {
        let clears_diagonal = self.c.mat.layout.structure == Structure::Hermitian;
        self.alpha.is_zero() && self.beta.is_one() && self.b.is_none() && !clears_diagonal
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        let role = if self.b.is_some() {
            Role::Overwrite
        } else {
            Role::scaled_by(self.beta.value.known())
        };
        for (factor, term) in [(&self.alpha, &mut self.a), (&self.beta, &mut self.b)] {
            visitor.coefficient(factor.homes)?;
            term.as_mut().map_or(Ok(()), |term| visitor.operand(term, Role::Read))?;
        }
        visitor.operand(&mut self.c, role)
    }
}

/// `x ← α·x`, which multiplies even by zero.
#[derive(Clone, Copy)]
pub(crate) struct Scale<'a, T> {
    pub alpha: Factor<'a, T>,
    pub x: Operand<'a, T>,
}

impl<'a, T: Scalar> Scale<'a, T> {
    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.coefficient(self.alpha.homes)?;
        visitor.operand(&mut self.x, Role::Update)
    }
}

/// `C ← diag(x)·A`: row i of A times element i of x.
#[derive(Clone, Copy)]
pub(crate) struct ScaleRows<'a, T> {
    pub x: Operand<'a, T>,
    pub a: Operand<'a, T>,
    pub c: Operand<'a, T>,
}

impl<'a, T: Scalar> ScaleRows<'a, T> {
    pub fn new(x: Operand<'a, T>, a: Operand<'a, T>, c: Operand<'a, T>) -> Result<Self> {
        x.fits(&a, x.rows() == a.rows())?;
        a.same_shape(&c)?;
        Ok(Self { x, a, c })
    }

    /// `C ← A·diag(x)`.
    pub fn transposed(a: Operand<'a, T>, x: Operand<'a, T>, c: Operand<'a, T>) -> Result<Self> {
        a.fits(&x, a.cols() == x.rows())?;
        a.same_shape(&c)?;
        Ok(Self { x, a: a.t(), c: c.t() })
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.x, Role::Read)?;
        visitor.operand(&mut self.a, Role::Read)?;
        visitor.operand(&mut self.c, Role::Overwrite)
    }
}

/// Exchanges two vectors, bit for bit.
#[derive(Clone, Copy)]
pub(crate) struct Swap<'a, T> {
    pub x: Operand<'a, T>,
    pub y: Operand<'a, T>,
}

impl<'a, T: Scalar> Swap<'a, T> {
    #[inline(always)]
    pub fn new(x: Operand<'a, T>, y: Operand<'a, T>) -> Result<Self> {
        x.same_shape(&y)?;
        Ok(Self { x, y })
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        visitor.operand(&mut self.x, Role::Update)?;
        visitor.operand(&mut self.y, Role::Update)
    }
}

/// `(x, y) ← (h₁₁·x + h₁₂·y, conj(h₂₁)·x + h₂₂·y)`, which multiplies even by zero.
#[derive(Clone, Copy)]
pub(crate) struct Rotate<'a, T> {
    /// h₁₁, h₁₂, h₂₁, h₂₂.
    pub h: [Factor<'a, T>; 4],
    pub x: Operand<'a, T>,
    pub y: Operand<'a, T>,
}

impl<'a, T: Scalar> Rotate<'a, T> {
    #[inline(always)]
    pub fn new(h: [Factor<'a, T>; 4], x: Operand<'a, T>, y: Operand<'a, T>) -> Result<Self> {
        x.same_shape(&y)?;
        Ok(Self { h, x, y })
    }

    /// Leaves the vectors alone, infinities and all, if H is the identity.
    #[inline(always)]
    pub fn skipping_identity(mut self) -> Self {
        let [h11, h12, h21, h22] = &self.h;
        if h11.is_one() && h12.is_zero() && h21.is_zero() && h22.is_one() {
            std::hint::cold_path();
            (self.x.mat.layout.rows.len, self.y.mat.layout.rows.len) = (0, 0);
        }
        self
    }

    pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        self.h.iter().try_for_each(|factor| visitor.coefficient(factor.homes))?;
        visitor.operand(&mut self.x, Role::Update)?;
        visitor.operand(&mut self.y, Role::Update)
    }
}
