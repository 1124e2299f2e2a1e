//! Running results of the reductions whose meaning is more than a sum.

use bytemuck::{Pod, Zeroable};

use crate::{Real, Scalar};

/// A sum of squares that neither overflows nor underflows.
///
/// This is Blue's method: values are summed in three classes by size, each scaled by its own
/// power of two. The sums are `f64`, whose middle class holds every `f32`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct SumOfSquares {
    small: f64,
    middle: f64,
    large: f64,
}

impl SumOfSquares {
    /// The sum of nothing.
    pub const ZERO: Self = Self { small: 0.0, middle: 0.0, large: 0.0 };
    const SCALE: f64 = f64::LARGE * f64::LARGE;

    /// Adds `|value|²`.
    #[inline(always)]
    pub fn with<T: Scalar>(self, value: T) -> Self {
        let sum = self.with_part(value.re());
        if T::IS_COMPLEX { sum.with_part(value.im()) } else { sum }
    }

    #[inline(always)]
    fn with_part<R: Real>(mut self, part: R) -> Self {
        let (x, may_be_extreme) = (part.to_f64().abs(), size_of::<R>() == size_of::<f64>());
        if may_be_extreme && x > f64::LARGE {
            self.large += (x / Self::SCALE) * (x / Self::SCALE);
        } else if may_be_extreme && x < 1.0 / f64::LARGE {
            self.small += (x * Self::SCALE) * (x * Self::SCALE);
        } else {
            self.middle += x * x;
        }
        self
    }

    /// The sum of both.
    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        Self {
            small: self.small + other.small,
            middle: self.middle + other.middle,
            large: self.large + other.large,
        }
    }

    /// The square root of the sum.
    #[inline(always)]
    pub fn root(self) -> f64 {
        // The class below the largest one in use still counts; two classes down is negligible.
        let demote = |sum: f64| sum / Self::SCALE / Self::SCALE;
        if self.large != 0.0 {
            Real::sqrt(self.large + demote(self.middle)) * Self::SCALE
        } else if self.middle != 0.0 {
            Real::sqrt(self.middle + demote(self.small))
        } else {
            Real::sqrt(self.small) / Self::SCALE
        }
    }
}

/// Which end of the magnitudes a search wants.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    /// The largest `|re| + |im|`.
    Largest,
    /// The smallest `|re| + |im|`.
    Smallest,
}

/// The best element so far in a search for an [`Extreme`]: the first NaN, else the first of ties.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Candidate {
    /// Larger is better.
    rank: u64,
    /// The element's position, or `u64::MAX` before there is one.
    pub index: u64,
}

impl Candidate {
    /// The candidate that any element beats.
    pub const NONE: Self = Self { rank: 0, index: u64::MAX };

    /// The element `value` at `index`.
    #[inline(always)]
    pub fn new<T: Scalar>(wanted: Extreme, value: T, index: usize) -> Self {
        let magnitude = value.abs1();
        // The bits of non-negative floats are ordered as the floats are.
        let bits = magnitude.to_f64().to_bits();
        let rank = match wanted {
            _ if magnitude.is_nan() => u64::MAX,
            Extreme::Largest => bits,
            Extreme::Smallest => f64::INFINITY.to_bits() - bits,
        };
        Self { rank, index: index as u64 }
    }

    /// The index counted from 1, or 0 if there is none.
    #[inline(always)]
    pub fn position(self) -> u64 {
        self.index.wrapping_add(1)
    }

    /// The better of the two, in whichever order they come.
    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        let wins =
            (other.rank > self.rank) | ((other.rank == self.rank) & (other.index < self.index));
        if wins { other } else { self }
    }
}
