//! An operand as engines see it.

use std::fmt;
use std::ops::Range;

use ferroblas_kernels::{self as kernels, Axis, Layout, Mat, Structure};

use super::{Home, Place};
use crate::error::require;
use crate::{Element, Result, Scalar};

/// A borrowed batch of matrices, and what the routine's documentation calls it.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a, T> {
    pub mat: Mat<T>,
    pub place: Place<'a>,
    pub name: &'static str,
    /// 1, 2 or 3, for describing it as a vector, a matrix or a batch.
    pub rank: u8,
}

impl<'a, T: Element> Operand<'a, T> {
    pub fn rows(&self) -> usize {
        self.mat.rows()
    }

    pub fn cols(&self) -> usize {
        self.mat.cols()
    }

    pub fn count(&self) -> usize {
        self.mat.count()
    }

    pub fn t(self) -> Self {
        Self { mat: self.mat.t(), place: self.place.transposed(), ..self }
    }

    pub fn conj(self) -> Self {
        Self { mat: self.mat.conj(), ..self }
    }

    pub fn adjoint(self) -> Self {
        self.t().conj()
    }

    /// The matrices in `range`.
    pub fn members(mut self, range: Range<usize>) -> Self {
        let batch = &mut self.mat.layout.batch;
        batch.len = range.len();
        match &mut self.place {
            Place::One(_) => {
                self.mat.origin = self.mat.origin.wrapping_offset(batch.offset(range.start))
            }
            Place::List { first, .. } => {
                *first += range.start;
                self.mat.list = self.mat.list.wrapping_add(range.start);
            }
        }
        self
    }

    /// Matrix `index`, with no list behind it.
    pub fn member(self, index: usize) -> Self {
        let mut one = self.members(index..index + 1);
        one.mat.layout.batch = Axis::SINGLE;
        if let Place::List { members, first, transposed } = one.place {
            let home;
            (one.mat, home) = members.get(first, one.mat.layout, transposed);
            one.place = Place::One(home);
        }
        one
    }

    pub fn square(self) -> Result<Self> {
        require!(self.rows() == self.cols(), "{self} but must be square");
        Ok(self)
    }

    /// A square triangle whose diagonal is stored.
    pub fn triangle(self) -> Result<Self> {
        require!(
            self.mat.layout.structure == Structure::Plain,
            "{} cannot have a unit diagonal",
            self.name
        );
        self.square()
    }

    /// The symmetric matrix that this triangle stands for.
    pub fn symmetric(self) -> Result<Self> {
        Ok(Self { mat: self.triangle()?.mat.with_structure(Structure::Symmetric), ..self })
    }

    /// The Hermitian matrix that this triangle stands for; a real one is symmetric.
    pub fn hermitian(self) -> Result<Self> {
        let structure =
            if T::KIND.is_complex() { Structure::Hermitian } else { Structure::Symmetric };
        Ok(Self { mat: self.triangle()?.mat.with_structure(structure), ..self })
    }

    /// Fails, describing both operands, unless their sizes `agree` and so do their counts.
    #[inline]
    pub fn fits<U: Element>(&self, other: &Operand<'_, U>, agree: bool) -> Result<()> {
        // An empty list has no shape to disagree with.
        require!(
            (agree || self.count() == 0) && self.count() == other.count(),
            "{self} but {other}"
        );
        Ok(())
    }

    #[inline]
    pub fn same_shape<U: Element>(&self, other: &Operand<'_, U>) -> Result<()> {
        self.fits(other, self.mat.layout.shape() == other.mat.layout.shape())
    }
}

impl<T: Element> fmt::Display for Operand<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, Layout { rows, cols, batch, .. }) = (self.name, self.mat.layout);
        match self.rank {
            1 => write!(f, "{name} has length {}", rows.len * cols.len),
            2 => write!(f, "{name} is {}×{}", rows.len, cols.len),
            _ => write!(f, "{name} is {} of {}×{}", batch.len, rows.len, cols.len),
        }
    }
}

/// A coefficient, and where the device scalars in it live.
#[derive(Clone, Copy)]
pub(crate) struct Factor<'a, T> {
    pub value: kernels::Coefficient<T>,
    pub homes: [Home<'a>; 2],
}

impl<T: Scalar> Factor<'_, T> {
    pub const ZERO: Self = Self::known(T::ZERO);
    pub const ONE: Self = Self::known(T::ONE);

    pub const fn known(value: T) -> Self {
        Self { value: kernels::Coefficient::new(value), homes: [Home::Host; 2] }
    }

    pub fn is_zero(&self) -> bool {
        self.value.known() == Some(T::ZERO)
    }

    pub fn is_one(&self) -> bool {
        self.value.known() == Some(T::ONE)
    }

    pub fn negated(mut self) -> Self {
        self.value.factor = -self.value.factor;
        self
    }
}
