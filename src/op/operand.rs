//! An operand as engines see it.

use std::fmt;
use std::ops::Range;

use ferroblas_kernels::{self as kernels, Axis, Mat, Structure};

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
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.mat.rows()
    }

    #[inline(always)]
    pub fn cols(&self) -> usize {
        self.mat.cols()
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.mat.count()
    }

    #[inline(always)]
    pub fn t(self) -> Self {
        Self { mat: self.mat.t(), place: self.place.transposed(), ..self }
    }

    #[inline(always)]
    pub fn conj(self) -> Self {
        Self { mat: self.mat.conj(), ..self }
    }

    #[inline(always)]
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

    #[inline(always)]
    pub fn square(self) -> Result<Self> {
        let outline = self.outline();
        require!(self.rows() == self.cols(), "{outline} but must be square");
        Ok(self)
    }

    /// A square triangle whose diagonal is stored.
    #[inline(always)]
    pub fn triangle(self) -> Result<Self> {
        let name = self.name;
        require!(
            self.mat.layout.structure == Structure::Plain,
            "{name} cannot have a unit diagonal"
        );
        self.square()
    }

    /// The symmetric matrix that this triangle stands for.
    #[inline(always)]
    pub fn symmetric(self) -> Result<Self> {
        Ok(Self { mat: self.triangle()?.mat.with_structure(Structure::Symmetric), ..self })
    }

    /// The Hermitian matrix that this triangle stands for; a real one is symmetric.
    #[inline(always)]
    pub fn hermitian(self) -> Result<Self> {
        let structure =
            if T::KIND.is_complex() { Structure::Hermitian } else { Structure::Symmetric };
        Ok(Self { mat: self.triangle()?.mat.with_structure(structure), ..self })
    }

    /// Fails, describing both operands, unless their sizes `agree` and so do their counts.
    #[inline(always)]
    pub fn fits<U: Element>(&self, other: &Operand<'_, U>, agree: bool) -> Result<()> {
        let (first, second) = (self.outline(), other.outline());
        // An empty list has no shape to disagree with.
        require!(
            (agree || self.count() == 0) && self.count() == other.count(),
            "{first} but {second}"
        );
        Ok(())
    }

    #[inline(always)]
    pub fn same_shape<U: Element>(&self, other: &Operand<'_, U>) -> Result<()> {
        self.fits(other, self.mat.layout.shape() == other.mat.layout.shape())
    }

    #[inline(always)]
    fn outline(&self) -> Outline {
        Outline { name: self.name, rank: self.rank, lens: [self.rows(), self.cols(), self.count()] }
    }
}

impl<T: Element> fmt::Display for Operand<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outline().fmt(f)
    }
}

/// What an error says about an operand.
struct Outline {
    name: &'static str,
    rank: u8,
    lens: [usize; 3],
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, rank, lens: [rows, cols, count] } = *self;
        match rank {
            1 => write!(f, "{name} has length {}", rows * cols),
            2 => write!(f, "{name} is {rows}×{cols}"),
            _ => write!(f, "{name} is {count} of {rows}×{cols}"),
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

    #[inline(always)]
    pub const fn known(value: T) -> Self {
        Self { value: kernels::Coefficient::new(value), homes: [Home::Host; 2] }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.value.known() == Some(T::ZERO)
    }

    #[inline(always)]
    pub fn is_one(&self) -> bool {
        self.value.known() == Some(T::ONE)
    }

    #[inline(always)]
    pub fn negated(mut self) -> Self {
        self.value.factor = -self.value.factor;
        self
    }
}
