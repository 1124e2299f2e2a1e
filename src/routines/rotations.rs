//! Plane rotations. Making one is a few scalar operations, done on the host by every handle.

use approx::{AbsDiffEq, RelativeEq};
use num_complex::Complex64;

use super::write;
use crate::coefficient::{factor, real};
use crate::op::{Factor, Rotate};
use crate::{Blas, Coefficient, Element, IntoVecMut, Real, Result, Scalar};

/// The rotation `[c, s; −conj(s), c]` that takes `(a, b)` to `(r, 0)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Givens<T: Scalar> {
    /// The cosine.
    pub c: T::Real,
    /// The sine.
    pub s: T,
    /// What becomes of `a`.
    pub r: T,
}

/// The transformation H that takes `(x₁, y₁)`, weighted by `(√d₁, √d₂)`, to a multiple of `(1, 0)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModifiedGivens<R> {
    /// H, row by row.
    pub h: [[R; 2]; 2],
    /// The new d₁ and d₂.
    pub d: [R; 2],
    /// The new x₁.
    pub x1: R,
}

/// # Level 1: rotations
impl Blas {
    /// `(x, y) ← (c·x + s·y, c·y − conj(s)·x)`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let (mut x, mut y) = ([1.0], [2.0]);
    /// blas.rot(0.0, 1.0, &mut x, &mut y)?;
    /// assert_eq!((x, y), ([2.0], [-1.0]));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn rot<T: Scalar>(
        &self,
        c: impl Coefficient<T::Real>,
        s: impl Coefficient<T>,
        x: impl IntoVecMut<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        let (c, s) = (real(c), factor(s));
        self.run(
            "rot",
            #[inline(always)]
            || Rotate::new([c, s, s.negated(), c], write("x", x), write("y", y)),
        )
    }

    /// The rotation that zeroes `b`, with no overflow or underflow on the way.
    ///
    /// A real r has the sign of the larger of `a` and `b` (of `b` in a tie); a complex r has the
    /// phase of `a`, or is real if `a` is zero.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let expected = ferroblas::Givens { c: 0.6, s: 0.8, r: 5.0 };
    /// approx::assert_relative_eq!(blas.rotg(3.0, 4.0), expected);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn rotg<T: Scalar>(&self, a: T, b: T) -> Givens<T> {
        if b == T::ZERO {
            return Givens { c: T::Real::ONE, s: T::ZERO, r: a };
        }
        let widen = |value: T| Complex64::new(value.re().to_f64(), value.im().to_f64());
        let narrow =
            |value: Complex64| T::from_parts(Real::from_f64(value.re), Real::from_f64(value.im));
        let (a, b) = (widen(a), widen(b));

        // Each is brought near 1 by a power of two, and its weight in the norm makes up for that.
        // The fourth power of an `f32` is in range as it is.
        let needs_scale = size_of::<T::Real>() == size_of::<f64>();
        let exponent = |value: Complex64| if needs_scale { exponent(value.abs1()) } else { 0 };
        let top = exponent(a).max(exponent(b));
        let split = |value| {
            let own = exponent(value);
            (value * power_of_two(-own), power_of_two(own) * power_of_two(-top))
        };
        let (a_near_1, a_weight) =
            if a == Complex64::ZERO { (Complex64::ONE, 0.0) } else { split(a) };
        let (b_near_1, b_weight) = split(b);
        let sum = (a_near_1 * a_weight).norm_sqr() + (b_near_1 * b_weight).norm_sqr();

        let (c, s, r) = if T::IS_COMPLEX {
            // One root serves for the norm and for the phase of a.
            let inverse = 1.0 / (a_near_1.norm_sqr() * sum).sqrt();
            let direction = a_near_1 * inverse;
            (a_near_1.norm_sqr() * inverse, direction * b_near_1.conj(), direction * sum)
        } else {
            let r = sum.sqrt().copysign(if a.abs1() > b.abs1() { a.re } else { b.re });
            (a_near_1.re / r, b_near_1 / r, r.into())
        };
        let c = c * a_weight;
        Givens {
            c: Real::from_f64(if c > 1.0 { 1.0 } else { c }),
            s: narrow(s * b_weight),
            r: narrow(r * power_of_two(top)),
        }
    }

    /// `(x, y) ← (h₁₁·x + h₁₂·y, h₂₁·x + h₂₂·y)`, with `h` given row by row. The identity reads nothing.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let (mut x, mut y) = ([1.0], [2.0]);
    /// blas.rotm([[1.0, 3.0], [-2.0, 1.0]], &mut x, &mut y)?;
    /// assert_eq!((x, y), ([7.0], [0.0]));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn rotm<R: Real>(
        &self,
        h: [[R; 2]; 2],
        x: impl IntoVecMut<R>,
        y: impl IntoVecMut<R>,
    ) -> Result<()> {
        let [[h11, h12], [h21, h22]] = h;
        let h = [Factor::known(h11), Factor::known(h12), Factor::known(h21), Factor::known(h22)];
        self.run(
            "rotm",
            #[inline(always)]
            || Ok(Rotate::new(h, write("x", x), write("y", y))?.skipping_identity()),
        )
    }

    /// The modified rotation that zeroes `y1`, given the squared weights `d`.
    ///
    /// As in the reference BLAS, everything is zero where no real solution exists, which includes
    /// a negative d₁.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let rotation = blas.rotmg([1.0, 1.0], 2.0, 1.0);
    /// assert_eq!((rotation.h, rotation.x1), ([[1.0, 0.5], [-0.5, 1.0]], 2.5));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn rotmg<R: Real>(&self, d: [R; 2], x1: R, y1: R) -> ModifiedGivens<R> {
        let (zero, one) = (R::ZERO, R::ONE);
        let impossible = ModifiedGivens { h: [[zero; 2]; 2], d: [zero; 2], x1: zero };
        let (p1, p2) = (d[0] * x1, d[1] * y1);
        let (q1, q2) = (p1 * x1, p2 * y1);
        let rotation = if d[0] < zero {
            return impossible;
        } else if p2 == zero {
            return ModifiedGivens { h: [[one, zero], [zero, one]], d, x1 };
        } else if q1.abs() > q2.abs() {
            let (h12, h21) = (p2 / p1, -y1 / x1);
            let u = one - h12 * h21;
            if u <= zero {
                return impossible;
            }
            ModifiedGivens { h: [[one, h12], [h21, one]], d: [d[0] / u, d[1] / u], x1: x1 * u }
        } else if q2 < zero {
            return impossible;
        } else {
            let (h11, h22) = (p1 / p2, x1 / y1);
            let u = one + h11 * h22;
            ModifiedGivens { h: [[h11, one], [-one, h22]], d: [d[1] / u, d[0] / u], x1: y1 * u }
        };
        rotation.rebalanced(0).rebalanced(1)
    }
}

/// The binary exponent of `size`, which is not negative, kept to where its negation is one too.
#[inline]
fn exponent(size: f64) -> i32 {
    ((size.to_bits() >> 52) as i32 - 1023).clamp(-1022, 1022)
}

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl<R: Real> ModifiedGivens<R> {
    /// Moves powers of 4096 between weight `row` and that row of H, so that repeated rotations do
    /// not drive the weight out of range.
    #[inline]
    fn rebalanced(mut self, row: usize) -> Self {
        let step = R::from_f64(4096.0);
        loop {
            let weight = self.d[row].abs();
            let factor = match weight.to_f64() {
                0.0 | f64::INFINITY => return self,
                _ if weight >= step * step => step,
                _ if weight <= R::ONE / (step * step) => R::ONE / step,
                _ => return self,
            };
            self.d[row] = self.d[row] / (factor * factor);
            self.h[row] = self.h[row].map(|entry| entry * factor);
            self.x1 *= if row == 0 { factor } else { R::ONE };
        }
    }
}

/// Implements approx's comparisons through the real numbers that make up a value.
macro_rules! approximate {
    ($type:ident<T: $bound:ident>, |$value:ident| $parts:expr) => {
        impl<T: $bound<Real: RelativeEq<Epsilon = T::Real>>> AbsDiffEq for $type<T> {
            type Epsilon = T::Real;

            fn default_epsilon() -> T::Real {
                T::Real::default_epsilon()
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: T::Real) -> bool {
                let [a, b] = [self, other].map(|$value| $parts);
                a[..].abs_diff_eq(&b[..], epsilon)
            }
        }

        impl<T: $bound<Real: RelativeEq<Epsilon = T::Real>>> RelativeEq for $type<T> {
            fn default_relative_epsilon() -> T::Real {
                T::Real::default_relative_epsilon()
            }

            fn default_max_relative() -> T::Real {
                T::Real::default_max_relative()
            }

            fn relative_eq(&self, other: &Self, epsilon: T::Real, max_relative: T::Real) -> bool {
                let [a, b] = [self, other].map(|$value| $parts);
                a[..].relative_eq(&b[..], epsilon, max_relative)
            }
        }
    };
}

approximate!(Givens<T: Scalar>, |g| [g.c, g.s.re(), g.s.im(), g.r.re(), g.r.im()]);
approximate!(ModifiedGivens<T: Scalar>, |g| {
    [g.h[0][0], g.h[0][1], g.h[1][0], g.h[1][1], g.d[0], g.d[1], g.x1].map(Scalar::re)
});
