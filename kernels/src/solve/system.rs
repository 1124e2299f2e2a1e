//! What the dense solves have in common: their operands, and how they divide.

use core::ptr;

use crate::{Element, Mat, Real, Scalar, Structure};

/// What one triangle of a [`System`]'s matrix is to the solve.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// No part of it.
    Unused,
    /// A factor with ones on its diagonal.
    Unit,
    /// A factor that takes in the diagonal.
    Whole,
}

/// `B ← α·U⁻¹·L⁻¹·B` for a batch, with the rows exchanged before or after. L and U are the
/// triangles of one dense matrix.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct System<T> {
    /// Not zero, and one if both triangles are used.
    pub(super) alpha: T,
    /// The triangles.
    pub a: Mat<T>,
    /// The right-hand sides, and then the solutions.
    pub b: Mat<T>,
    pub(super) lower: Triangle,
    pub(super) upper: Triangle,
    /// Unless null: for each matrix and step, a row counted from 1.
    pub(super) pivots: *const u32,
}

impl<T: Scalar> System<T> {
    /// `B ← α·A⁻¹·B` for a triangular A.
    pub fn triangular(alpha: T, a: Mat<T>, b: Mat<T>) -> Self {
        let is_unit = a.layout.structure == Structure::UnitDiagonal;
        let used = if is_unit { Triangle::Unit } else { Triangle::Whole };
        let (lower, upper) =
            if a.layout.is_lower() { (used, Triangle::Unused) } else { (Triangle::Unused, used) };
        Self { alpha, a, b, lower, upper, pivots: ptr::null() }
    }

    /// `B ← A⁻¹·B`, or `B ← A⁻ᵀ·B` if `transposed`, from the factors and pivots of A.
    pub fn factored(lu: Mat<T>, pivots: *const u32, transposed: bool, b: Mat<T>) -> Self {
        let (a, lower, upper) = if transposed {
            (lu.t(), Triangle::Whole, Triangle::Unit)
        } else {
            (lu, Triangle::Unit, Triangle::Whole)
        };
        Self { alpha: T::ONE, a, b, lower, upper, pivots }
    }

    /// Whether the pivots' exchanges are made before the solves.
    #[inline(always)]
    pub(super) fn exchanges_first(&self) -> bool {
        !self.pivots.is_null() && self.lower == Triangle::Unit
    }

    /// Whether the pivots' exchanges are undone after the solves.
    #[inline(always)]
    pub(super) fn exchanges_last(&self) -> bool {
        !self.pivots.is_null() && self.upper == Triangle::Unit
    }

    /// Takes a value between B and the system that is solved in its place. Kernels use A as it is
    /// stored, because `conj(A)·x = b` is `A·conj(x) = conj(b)`.
    #[inline(always)]
    pub(super) fn as_stored(&self, value: T) -> T {
        self.a.decode(value)
    }
}

/// `1 / divisor` where that is far from overflow and underflow, else NaN.
///
/// A kernel multiplies by it, and [divides](Scalar::divide) after all if the outcome is not
/// [finite](is_finite). So the common case has no branch and no division in its dependency chain.
#[inline(always)]
pub(super) fn reciprocal<T: Scalar>(divisor: T) -> T {
    let (one, size) = (T::Real::ONE, divisor.abs1());
    let is_moderate = size <= T::Real::LARGE && size >= one / T::Real::LARGE;
    let invert = |x| if is_moderate { invert(x) } else { T::Real::from_f64(f64::NAN) };
    if T::IS_COMPLEX {
        divisor.conj().mul_real(invert((divisor * divisor.conj()).re()))
    } else {
        T::from_real(invert(divisor.re()))
    }
}

/// `1 / x` for an `x` far from the ends of the range. A division of `f64` would bring a subroutine
/// for those ends, and the registers that it reserves.
#[inline(always)]
fn invert<R: Real>(x: R) -> R {
    /// Subtracting a number's bits from these gives its reciprocal to within 5.1%.
    const GUESS: u64 = 0x7FDE_6238_22FC_16E6;
    if size_of::<R>() < size_of::<f64>() {
        return R::ONE / x;
    }
    let guess = R::from_f64(f64::from_bits(GUESS.wrapping_sub(x.to_f64().to_bits())));
    // Each step cubes the relative error.
    (0..3).fold(guess, |guess, _| {
        let error = (-x).fma(guess, R::ONE);
        guess.fma(error.fma(error, error), guess)
    })
}

/// `x·y`, fused.
#[inline(always)]
pub(super) fn times<T: Scalar>(x: T, y: T) -> T {
    if T::IS_COMPLEX {
        let re = (-x.im()).fma(y.im(), x.re() * y.re());
        T::from_parts(re, x.im().fma(y.re(), x.re() * y.im()))
    } else {
        x * y
    }
}

/// Whether the value's magnitude is a number.
#[inline(always)]
pub(super) fn is_finite<T: Scalar>(value: T) -> bool {
    value.abs1() < T::Real::from_f64(f64::INFINITY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_is_rounded_as_a_quotient_or_is_nan() {
        for step in 0..1000 {
            for scale in [1.0, -1e-100, 1e100] {
                let x = (1.0 + f64::from(step) / 1000.0) * scale;
                assert_eq!(reciprocal(x), 1.0 / x);
            }
        }
        assert!([0.0, 1e-310, -1e300, f64::INFINITY].iter().all(|&x| reciprocal(x).is_nan()));
    }
}
