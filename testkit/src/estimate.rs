//! Arithmetic that carries its own error analysis.

use num_complex::{Complex, Complex64};
use twofloat::TwoFloat;

use crate::{Expected, Format};

/// A complex double-double.
pub(crate) type Wide = Complex<TwoFloat>;

/// The operations that a division counts as. That covers multiplying by a reciprocal, and the
/// usual methods of complex division.
pub(crate) const DIVISION: usize = 4;

/// What one underflow counts as, so that amplifying it by the largest `f64` cannot overflow.
const UNDERFLOW: f64 = f64::from_bits((1023 - 200) << 52);

/// The value of a sum of products, and how far from it floating-point arithmetic may land.
///
/// The bound is the standard one, γₙ·Σ|terms| for n operations ([`Format::gamma`]), plus what
/// gradual underflow can lose. It holds for any order of the additions and of each term's factors,
/// fused or not. It is zero if every term is an integer and all partial sums are representable,
/// which exposes one missing term in a sum of any length.
///
/// ```
/// use ferroblas_testkit::{Estimate, Number};
///
/// let (alpha, x, y) = (0.1_f32, 0.7_f32, -0.07_f32);
/// let axpy = Estimate::from(x.widen()).times(alpha.widen()).plus(y.widen().into());
/// assert!(axpy.expected(f32::FORMAT).allows(alpha.mul_add(x, y).widen()));
/// assert!(!axpy.expected(f32::FORMAT).allows(1e-7.into()));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    value: Wide,
    /// The sum of the terms' magnitudes.
    size: f64,
    /// The most operations that a term goes through.
    operations: usize,
    /// The absolute error from underflow, in which an unamplified one counts as [`UNDERFLOW`].
    underflow: f64,
    /// A bound on every intermediate result.
    peak: f64,
    is_integral: bool,
    has_non_finite_input: bool,
}

impl From<Complex64> for Estimate {
    /// An input, which has no error.
    fn from(value: Complex64) -> Self {
        Self {
            value: wide(value),
            size: magnitude(value),
            operations: 0,
            underflow: 0.0,
            peak: magnitude(value),
            is_integral: is_integral(value),
            has_non_finite_input: !value.is_finite(),
        }
    }
}

impl Estimate {
    /// `Σ xᵢ·yᵢ`.
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn dot(x: &[Complex64], y: &[Complex64]) -> Self {
        assert_eq!(x.len(), y.len(), "the lengths differ");
        let (mut sum, mut largest) = (Self::from(Complex64::ZERO), 0.0_f64);
        for (&x, &y) in x.iter().zip(y) {
            sum.value.re += TwoFloat::new_mul(x.re, y.re);
            if x.im != 0.0 || y.im != 0.0 {
                sum.value.re -= TwoFloat::new_mul(x.im, y.im);
                sum.value.im += TwoFloat::new_mul(x.re, y.im) + TwoFloat::new_mul(x.im, y.re);
            }
            sum.size += magnitude(x) * magnitude(y);
            largest = largest.max(magnitude(x)).max(magnitude(y));
            sum.is_integral = sum.is_integral && is_integral(x) && is_integral(y);
            sum.has_non_finite_input |= !(x.is_finite() && y.is_finite());
        }
        // A later coefficient may go onto one factor first; the other amplifies that underflow.
        let underflow = UNDERFLOW * x.len() as f64 * (1.0 + largest);
        Self { operations: x.len(), underflow, peak: sum.size.max(largest), ..sum }
    }

    /// `self·factor`, which multiplies even by zero.
    pub fn times(self, factor: Complex64) -> Self {
        let growth = magnitude(factor).max(1.0);
        Self {
            value: multiply(self.value, factor),
            size: self.size * magnitude(factor),
            operations: self.operations + 1,
            underflow: self.underflow * growth + UNDERFLOW,
            peak: self.peak * growth,
            is_integral: self.is_integral && is_integral(factor),
            has_non_finite_input: self.has_non_finite_input || !factor.is_finite(),
        }
    }

    /// `self·coefficient` as the BLAS means it: zero does not read `self`.
    pub fn scaled(self, coefficient: Complex64) -> Self {
        if coefficient == Complex64::ZERO { coefficient.into() } else { self.times(coefficient) }
    }

    /// `self + other`, with their terms added in any order.
    pub fn plus(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            size: self.size + other.size,
            operations: self.operations + other.operations + 1,
            underflow: self.underflow + other.underflow,
            peak: self.peak + other.peak,
            is_integral: self.is_integral && other.is_integral,
            has_non_finite_input: self.has_non_finite_input || other.has_non_finite_input,
        }
    }

    /// `self / divisor` for a finite divisor, where the division itself may neither overflow nor
    /// underflow on the way.
    pub fn over(self, divisor: Complex64) -> Self {
        let (top, bottom) = (normalizer(self.size), normalizer(divisor.l1_norm()));
        let centred = divisor * bottom;
        let square = multiply(wide(centred), centred.conj()).re;
        let product = multiply(multiply(self.value, top.into()), centred.conj());
        // twofloat keeps its full precision only for a divisor that is an `f64`.
        let divide = |part: TwoFloat| (part - part * (square.lo() / square.hi())) / square.hi();
        let quotient = Wide::new(divide(product.re), divide(product.im));
        // Two equal steps undo the scaling, because their product may be out of range.
        let step = Complex64::from(bottom.sqrt() / top.sqrt());
        let modulus = divisor.norm() * (centred.norm() / centred.l1_norm());
        Self {
            value: multiply(multiply(quotient, step), step),
            size: self.size / modulus,
            operations: self.operations + DIVISION,
            underflow: self.underflow / modulus + UNDERFLOW,
            peak: self.peak.max(self.size / modulus),
            is_integral: false,
            has_non_finite_input: self.has_non_finite_input || divisor == Complex64::ZERO,
        }
    }

    /// The real part.
    pub fn re(self) -> Self {
        Self { value: Wide::new(self.value.re, 0.0.into()), ..self }
    }

    /// What arithmetic in `format` may give.
    pub fn expected(self, format: Format) -> Expected {
        if self.has_non_finite_input {
            return Expected::NON_FINITE;
        }
        // An underflow loses half of the smallest subnormal. A complex product has four, and the
        // reference may suffer as many.
        let underflow = self.underflow * (4.0 * format.min_subnormal() / UNDERFLOW);
        let is_exact = self.is_integral && format.holds_integers_to(self.peak);
        // A size that overflowed, and was then multiplied by zero, bounds nothing.
        let size = if self.size.is_nan() { f64::INFINITY } else { self.size };
        let rounding = format.gamma(self.operations) * size;
        let within = Expected::wide(self.value, if is_exact { 0.0 } else { rounding + underflow });
        if self.peak < format.max / 2.0 { within } else { within.or_non_finite() }
    }

    /// The same value from an algorithm whose own analysis gives γ of `operations`.
    pub(crate) fn after(self, operations: usize) -> Self {
        Self { operations, is_integral: false, ..self }
    }

    /// Allows for an algorithm that works on values divided by `scale`, and multiplies at the end.
    pub(crate) fn in_units_of(self, scale: Complex64) -> Self {
        let underflow = self.underflow * scale.l1_norm().max(1.0);
        Self { underflow, peak: self.peak * scale.inv().l1_norm().max(1.0), ..self }
    }

    pub(crate) fn has_non_finite_input(self) -> bool {
        self.has_non_finite_input
    }
}

/// `|re| + |im|`, kept finite so that its product with zero is zero.
fn magnitude(value: Complex64) -> f64 {
    value.l1_norm().min(f64::MAX)
}

pub(crate) fn wide(value: Complex64) -> Wide {
    Wide::new(value.re.into(), value.im.into())
}

pub(crate) fn multiply(x: Wide, y: Complex64) -> Wide {
    if y.im == 0.0 {
        Wide::new(x.re * y.re, x.im * y.re)
    } else {
        Wide::new(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re)
    }
}

pub(crate) fn is_integral(value: Complex64) -> bool {
    let is_integer = |part: f64| f64::from(part as i32) == part;
    is_integer(value.re) && is_integer(value.im)
}

/// A power of four that brings `size` near enough to 1 for its square to be far from both ends of
/// the range.
pub(crate) fn normalizer(size: f64) -> f64 {
    4.0_f64.powi(-(size.log2() / 2.0).clamp(-500.0, 500.0) as i32)
}
