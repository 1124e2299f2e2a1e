//! Floating-point types as values.

use num_complex::{Complex32, Complex64};

/// The precision and range of a real or complex floating-point type.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// Whether there is an imaginary part.
    pub is_complex: bool,
    /// The distance from 1 to the next larger number.
    pub epsilon: f64,
    /// The smallest positive normal number.
    pub min_normal: f64,
    /// The largest finite number.
    pub max: f64,
    round_part: fn(f64) -> f64,
}

impl Format {
    /// The nearest number to `value`; a real format drops the imaginary part.
    pub fn round(self, value: Complex64) -> Complex64 {
        let im = if self.is_complex { (self.round_part)(value.im) } else { 0.0 };
        Complex64::new((self.round_part)(value.re), im)
    }

    /// The smallest positive subnormal number.
    pub fn min_subnormal(self) -> f64 {
        self.min_normal * self.epsilon
    }

    /// A bound on the relative error that a chain of `operations` builds up.
    ///
    /// It is γₙ = (1 + u)ⁿ − 1 for the unit roundoff u, which is n·u to first order. Each part of
    /// a complex sum of n products is a real sum of 2n, so with magnitudes measured as
    /// `|re| + |im|` the complex constant is γ₂ₙ.
    pub fn gamma(self, operations: usize) -> f64 {
        let real_operations = operations as f64 * if self.is_complex { 2.0 } else { 1.0 };
        (real_operations * (self.epsilon / 2.0).ln_1p()).exp_m1()
    }

    /// Whether arithmetic on integers up to `size` is exact.
    pub(crate) fn holds_integers_to(self, size: f64) -> bool {
        size * self.epsilon <= 2.0
    }
}

/// A floating-point type, all of whose values a [`Complex64`] can hold.
pub trait Number: Copy {
    /// Its precision and range.
    const FORMAT: Format;

    /// The same value.
    fn widen(self) -> Complex64;
    /// The nearest value, as [`Format::round`] gives it.
    fn narrow(value: Complex64) -> Self;
}

macro_rules! real {
    ($type:ty, $widen:expr, $narrow:expr) => {
        impl Number for $type {
            const FORMAT: Format = Format {
                is_complex: false,
                epsilon: $widen(<$type>::EPSILON),
                min_normal: $widen(<$type>::MIN_POSITIVE),
                max: $widen(<$type>::MAX),
                round_part: |part| $widen($narrow(part)),
            };

            #[inline]
            fn widen(self) -> Complex64 {
                $widen(self).into()
            }

            #[inline]
            fn narrow(value: Complex64) -> Self {
                $narrow(value.re)
            }
        }
    };
}

const fn widen_f32(value: f32) -> f64 {
    value as f64
}

const fn narrow_f32(value: f64) -> f32 {
    value as f32
}

real!(f32, widen_f32, narrow_f32);
real!(f64, std::convert::identity, std::convert::identity);
#[cfg(feature = "half")]
real!(half::f16, half::f16::to_f64_const, half::f16::from_f64);
#[cfg(feature = "half")]
real!(half::bf16, half::bf16::to_f64_const, half::bf16::from_f64);

macro_rules! complex {
    ($type:ty, $real:ty) => {
        impl Number for $type {
            const FORMAT: Format = Format { is_complex: true, ..<$real>::FORMAT };

            #[inline]
            fn widen(self) -> Complex64 {
                Complex64::new(self.re.into(), self.im.into())
            }

            #[inline]
            fn narrow(value: Complex64) -> Self {
                Self::new(value.re as $real, value.im as $real)
            }
        }
    };
}

complex!(Complex32, f32);
complex!(Complex64, f64);
