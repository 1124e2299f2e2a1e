//! The element types and their arithmetic.

use core::fmt::{Debug, Display};
use core::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::Pod;
use num_complex::{Complex32, Complex64};

mod sealed {
    pub trait Sealed {}
}

/// An element type as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    F32,
    F64,
    C32,
    C64,
    F16,
    Bf16,
    U32,
    U64,
}

impl Kind {
    /// Whether the type has an imaginary part.
    #[inline(always)]
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }
}

/// A type that can be stored and copied: every [`Scalar`], `u32`, `u64`, and `f16` and `bf16`
/// with the `half` feature.
pub trait Element: sealed::Sealed + Pod + Debug + PartialEq + Send + Sync {
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    #[doc(hidden)]
    const KIND: Kind;

    /// The complex conjugate; a real number is its own.
    #[inline(always)]
    fn conj(self) -> Self {
        self
    }

    /// The conjugate if `wanted`.
    #[inline(always)]
    fn conj_if(self, wanted: bool) -> Self {
        if Self::KIND.is_complex() && wanted { self.conj() } else { self }
    }

    /// The value with its imaginary part set to zero.
    #[inline(always)]
    fn without_im(self) -> Self {
        self
    }
}

/// A type that the routines compute with: `f32`, `f64`, `Complex32` or `Complex64`.
pub trait Scalar:
    Element
    + Display
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// The type of the real and imaginary parts.
    type Real: Real;
    /// The type of the same kind whose parts are `f64`.
    #[doc(hidden)]
    type Double: Scalar<Real = f64>;
    /// Whether the type has an imaginary part.
    const IS_COMPLEX: bool = Self::KIND.is_complex();

    /// `re + i·im`; a real type drops `im`.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;
    /// The real part.
    fn re(self) -> Self::Real;
    /// The imaginary part.
    fn im(self) -> Self::Real;
    /// `self·factor + addend`, in fused operations.
    fn fma(self, factor: Self, addend: Self) -> Self;

    /// `re + 0i`.
    #[inline(always)]
    fn from_real(re: Self::Real) -> Self {
        Self::from_parts(re, Self::Real::ZERO)
    }

    /// `|re| + |im|`, the magnitude that the BLAS sums and compares.
    #[inline(always)]
    fn abs1(self) -> Self::Real {
        if Self::IS_COMPLEX { self.re().abs() + self.im().abs() } else { self.re().abs() }
    }

    /// Both parts times a real number.
    #[inline(always)]
    fn mul_real(self, factor: Self::Real) -> Self {
        Self::from_parts(self.re() * factor, self.im() * factor)
    }

    /// `coefficient·self`. A real coefficient scales each part alone, so 1 changes nothing, not
    /// even an infinity.
    #[inline(always)]
    fn scaled(self, coefficient: Self) -> Self {
        if coefficient.im() == Self::Real::ZERO {
            self.mul_real(coefficient.re())
        } else {
            coefficient * self
        }
    }

    /// `coefficient·self + addend`, fused, and otherwise as [`scaled`](Self::scaled).
    #[inline(always)]
    fn scaled_add(self, coefficient: Self, addend: Self) -> Self {
        if coefficient.im() == Self::Real::ZERO {
            let factor = coefficient.re();
            Self::from_parts(self.re().fma(factor, addend.re()), self.im().fma(factor, addend.im()))
        } else {
            self.fma(coefficient, addend)
        }
    }

    /// `self / divisor`, with no overflow or underflow on the way to a representable result.
    #[inline(always)]
    fn divide(self, divisor: Self) -> Self {
        if divisor.im() == Self::Real::ZERO {
            return Self::from_parts(self.re() / divisor.re(), self.im() / divisor.re());
        }
        let (a_scale, b_scale) = (self.abs1().centering_scale(), divisor.abs1().centering_scale());
        let (a, b) = (self.mul_real(a_scale), divisor.mul_real(b_scale));
        let (product, square) = (a * b.conj(), (b * b.conj()).re());
        let quotient = Self::from_parts(product.re() / square, product.im() / square);
        // Unequal scales push the same way, so the first product overflows only if the last does.
        if a_scale == b_scale {
            quotient
        } else {
            quotient.mul_real(Self::Real::ONE / a_scale).mul_real(b_scale)
        }
    }
}

/// A real [`Scalar`]: `f32` or `f64`.
pub trait Real: Scalar<Real = Self> + PartialOrd {
    /// The distance from 1 to the next larger number.
    const EPSILON: Self;
    /// A power of two whose square and inverse square are normal numbers with room to spare.
    #[doc(hidden)]
    const LARGE: Self;

    /// The absolute value.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// Whether this is a NaN.
    fn is_nan(self) -> bool;
    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;
    /// The same value as an `f64`.
    fn to_f64(self) -> f64;

    /// The power of two that brings this magnitude between `1 / LARGE` and `LARGE`.
    #[doc(hidden)]
    #[inline(always)]
    fn centering_scale(self) -> Self {
        if self > Self::LARGE {
            Self::ONE / (Self::LARGE * Self::LARGE)
        } else if self < Self::ONE / Self::LARGE {
            Self::LARGE * Self::LARGE
        } else {
            Self::ONE
        }
    }
}

macro_rules! element {
    ($type:ty, $kind:ident, $zero:expr, $one:expr $(, $method:item)*) => {
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const KIND: Kind = Kind::$kind;
            $(#[inline(always)] $method)*
        }
    };
}

element!(u32, U32, 0, 1);
element!(u64, U64, 0, 1);
#[cfg(feature = "half")]
element!(half::f16, F16, Self::ZERO, Self::ONE);
#[cfg(feature = "half")]
element!(half::bf16, Bf16, Self::ZERO, Self::ONE);

/// Calls a float function that `core` has only on the GPU's toolchain.
macro_rules! float_math {
    ($real:ident::$function:ident($($argument:expr),*)) => {{
        #[cfg(target_arch = "nvptx64")]
        let result = core::$real::math::$function($($argument),*);
        #[cfg(not(target_arch = "nvptx64"))]
        let result = $real::$function($($argument),*);
        result
    }};
}

macro_rules! precision {
    ($real:ident: $real_kind:ident, $complex:ident: $complex_kind:ident, large = $large:expr) => {
        element!($real, $real_kind, 0.0, 1.0);
        element!(
            $complex,
            $complex_kind,
            Self::new(0.0, 0.0),
            Self::new(1.0, 0.0),
            fn conj(self) -> Self {
                Self::new(self.re, -self.im)
            },
            fn without_im(self) -> Self {
                Self::new(self.re, 0.0)
            }
        );

        impl Scalar for $real {
            type Real = Self;
            type Double = f64;
            #[inline(always)]
            fn from_parts(re: Self, _: Self) -> Self {
                re
            }
            #[inline(always)]
            fn re(self) -> Self {
                self
            }
            #[inline(always)]
            fn im(self) -> Self {
                0.0
            }
            #[inline(always)]
            fn fma(self, factor: Self, addend: Self) -> Self {
                float_math!($real::mul_add(self, factor, addend))
            }
        }

        impl Scalar for $complex {
            type Real = $real;
            type Double = Complex64;
            #[inline(always)]
            fn from_parts(re: $real, im: $real) -> Self {
                Self::new(re, im)
            }
            #[inline(always)]
            fn re(self) -> $real {
                self.re
            }
            #[inline(always)]
            fn im(self) -> $real {
                self.im
            }
            #[inline(always)]
            fn fma(self, factor: Self, addend: Self) -> Self {
                Self::new(
                    (-self.im).fma(factor.im, self.re.fma(factor.re, addend.re)),
                    self.im.fma(factor.re, self.re.fma(factor.im, addend.im)),
                )
            }
        }

        impl Real for $real {
            const EPSILON: Self = $real::EPSILON;
            const LARGE: Self = $large;
            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                float_math!($real::sqrt(self))
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                self.is_nan()
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    };
}

precision!(f32: F32, Complex32: C32, large = f32::from_bits((127 + 50) << 23));
precision!(f64: F64, Complex64: C64, large = f64::from_bits((1023 + 400) << 52));
