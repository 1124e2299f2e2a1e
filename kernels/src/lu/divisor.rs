//! Division by a pivot with no branch, and no overflow or underflow on the way.
//!
//! Both numbers are multiplied by the power of two that brings the pivot near 1, where its
//! reciprocal is a normal number. One correction by the residual then makes a real quotient exact
//! if it can be, so that equal rows cancel.

use crate::block::{gather, scatter};
use crate::{Element, Real, Scalar, Thread};

/// The words of `value` that hold its sign and exponent, and the rest if there is more.
#[inline(always)]
pub fn words<R: Real>(value: R) -> (u32, u32) {
    let (mut high, mut low) = (0, 0);
    scatter(&value, |_, word| (high, low) = (word, high));
    (high, low)
}

/// The first word of `|re| + |im|`. These are ordered as the magnitudes are, with NaN last.
#[inline(always)]
pub fn leading_bits<T: Scalar>(value: T) -> i32 {
    words(if T::IS_COMPLEX { value.abs1() } else { value.re() }).0 as i32 & i32::MAX
}

/// Whether a number with these [`leading_bits`] suits [`Divisor::moderate`].
#[inline(always)]
pub fn is_moderate<T: Scalar>(bits: i32) -> bool {
    (leading_bits(T::Real::ONE / T::Real::LARGE)..leading_bits(T::Real::LARGE)).contains(&bits)
}

/// A power of two, as the word that holds its exponent.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Scale(pub u32);

impl Scale {
    /// What brings the larger part of `value` below 4 and, unless it is subnormal, to at least ½.
    #[inline(always)]
    fn normalizing<T: Scalar>(value: T) -> Self {
        let mask = words(T::Real::from_f64(f64::INFINITY)).0;
        let unit = 1 << mask.trailing_zeros();
        let exponent = (words(value.re()).0 & mask).max(words(value.im()).0 & mask);
        Self(mask - 2 * unit - exponent.min(mask - 3 * unit))
    }

    #[inline(always)]
    pub fn apply<T: Scalar>(self, value: T) -> T {
        let last = size_of::<T::Real>() as u32 / 4 - 1;
        value.mul_real(gather(|position| if position == last { self.0 } else { 0 }))
    }
}

/// `1 / value` to a few ulps, if its parts' squares are in range. Infinity gives NaN.
#[inline(always)]
fn reciprocal<T: Scalar>(thread: impl Thread, value: T) -> T {
    let (re, im) = (value.re(), value.im());
    let real = if T::IS_COMPLEX { re.fma(re, im * im) } else { re };
    let rough = thread.rough_reciprocal(real);
    let error = (-real).fma(rough, T::Real::ONE);
    let step = if size_of::<T::Real>() == 4 { error } else { error.fma(error, error) };
    let inverse = rough.fma(step, rough);
    if T::IS_COMPLEX { value.conj().mul_real(inverse) } else { T::from_real(inverse) }
}

/// A number made ready to divide by. Zero gives NaN.
#[derive(Clone, Copy)]
pub struct Divisor<T> {
    scale: Scale,
    scaled: T,
    /// Of `scaled`.
    reciprocal: T,
}

impl<T: Scalar> Divisor<T> {
    #[inline(always)]
    pub fn new(thread: impl Thread, value: T) -> Self {
        let scale = Scale::normalizing(value);
        let scaled = scale.apply(value);
        if scaled.abs1() > T::Real::LARGE {
            // It is infinite, and quotients are zero.
            return Self { scale, scaled: T::ZERO, reciprocal: T::ZERO };
        }
        Self { scale, scaled, reciprocal: reciprocal(thread, scaled) }
    }

    /// What divides a column by any pivot. Zero leaves it as it is, and a moderate one gives the
    /// bits of [`Self::moderate`], so that no matrix depends on the path that its neighbours force.
    #[inline(always)]
    pub fn pivot(thread: impl Thread, pivot: T) -> impl Fn(T) -> T {
        let divisor = Self::new(thread, if pivot == T::ZERO { T::ONE } else { pivot });
        let is_plain = T::IS_COMPLEX && is_moderate::<T>(leading_bits(pivot));
        move |it| {
            let (plain, corrected) =
                (divisor.scale.apply(it) * divisor.reciprocal, divisor.divide(it));
            if is_plain { plain } else { corrected }
        }
    }

    /// What divides by `value`, whose magnitude is between `1 / LARGE` and `LARGE`, a number that
    /// is no larger. That needs no scaling, and a complex quotient gains nothing from correction.
    #[inline(always)]
    pub fn moderate(thread: impl Thread, value: T) -> impl Fn(T) -> T {
        let divisor =
            Self { scale: Scale(0), scaled: value, reciprocal: reciprocal(thread, value) };
        move |it| if T::IS_COMPLEX { it * divisor.reciprocal } else { divisor.divide_by_scaled(it) }
    }

    #[inline(always)]
    pub fn divide(self, value: T) -> T {
        self.divide_by_scaled(self.scale.apply(value))
    }

    /// The divisor's inverse, as two factors that are both in range.
    #[inline(always)]
    pub fn inverse(self) -> (Scale, T) {
        (self.scale, self.divide_by_scaled(T::ONE))
    }

    /// `value / (scale·divisor)`.
    #[inline(always)]
    fn divide_by_scaled(self, value: T) -> T {
        let quotient = value * self.reciprocal;
        (-quotient).fma(self.scaled, value).fma(self.reciprocal, quotient)
    }
}
