//! The BLAS's reductions.

use core::marker::PhantomData;

use super::Reduction;
use crate::accumulate::{Candidate, Extreme, SumOfSquares};
use crate::{Element, Real, Scalar};

/// `Σ xᵢ·yᵢ`, with either conjugated.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Dot<T> {
    conj_x: bool,
    conj_sum: bool,
    element: PhantomData<T>,
}

impl<T> Dot<T> {
    /// `x·conj(y)` is `conj(conj(x)·y)`, so only x and the sum are ever conjugated.
    pub fn new(conj_x: bool, conj_y: bool) -> Self {
        Self { conj_x: conj_x != conj_y, conj_sum: conj_y, element: PhantomData }
    }
}

impl<T: Scalar> Reduction for Dot<T> {
    type Element = T;
    type Partial = T;
    type Output = T;
    const NAME: &'static str = "dot";
    const READS_Y: bool = true;
    const EMPTY: T = T::ZERO;

    #[inline(always)]
    fn fold(&self, sum: T, _: usize, x: T, y: T) -> T {
        x.conj_if(self.conj_x).fma(y, sum)
    }

    #[inline(always)]
    fn merge(a: T, b: T) -> T {
        a + b
    }

    #[inline(always)]
    fn finish(&self, sum: T) -> T {
        sum.conj_if(self.conj_sum)
    }
}

/// `Σ |re xᵢ| + |im xᵢ|`.
#[derive(Clone, Copy, Debug)]
pub struct AbsoluteSum<T>(pub PhantomData<T>);

impl<T: Scalar> Reduction for AbsoluteSum<T> {
    type Element = T;
    type Partial = T::Real;
    type Output = T::Real;
    const NAME: &'static str = "absolute_sum";
    const EMPTY: T::Real = T::Real::ZERO;

    #[inline(always)]
    fn fold(&self, sum: T::Real, _: usize, x: T, _: T) -> T::Real {
        sum + x.abs1()
    }

    #[inline(always)]
    fn merge(a: T::Real, b: T::Real) -> T::Real {
        a + b
    }

    #[inline(always)]
    fn finish(&self, sum: T::Real) -> T::Real {
        sum
    }
}

/// `√Σ |xᵢ|²`.
#[derive(Clone, Copy, Debug)]
pub struct EuclideanNorm<T>(pub PhantomData<T>);

impl<T: Scalar> Reduction for EuclideanNorm<T> {
    type Element = T;
    type Partial = SumOfSquares;
    type Output = T::Real;
    const NAME: &'static str = "euclidean_norm";
    const EMPTY: SumOfSquares = SumOfSquares::ZERO;

    #[inline(always)]
    fn fold(&self, sum: SumOfSquares, _: usize, x: T, _: T) -> SumOfSquares {
        sum.with(x)
    }

    #[inline(always)]
    fn merge(a: SumOfSquares, b: SumOfSquares) -> SumOfSquares {
        a.merge(b)
    }

    #[inline(always)]
    fn finish(&self, sum: SumOfSquares) -> T::Real {
        Real::from_f64(sum.root())
    }
}

/// The [position](Candidate::position) of an extreme element.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Search<T>(pub Extreme, pub PhantomData<T>);

impl<T: Scalar> Reduction for Search<T> {
    type Element = T;
    type Partial = Candidate;
    type Output = u64;
    const NAME: &'static str = "search";
    const EMPTY: Candidate = Candidate::NONE;

    #[inline(always)]
    fn fold(&self, best: Candidate, index: usize, x: T, _: T) -> Candidate {
        best.merge(Candidate::new(self.0, x, index))
    }

    #[inline(always)]
    fn merge(a: Candidate, b: Candidate) -> Candidate {
        a.merge(b)
    }

    #[inline(always)]
    fn finish(&self, best: Candidate) -> u64 {
        best.position()
    }
}
