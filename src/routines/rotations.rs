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
        // The least scaling that keeps a norm of values up to `size` normal and finite.
        let scale_for =
            |size: f64| if size > f64::MAX / 4.0 { 0.25 } else { size.centering_scale().max(1.0) };
        // `hypot` is slow, and only needed where a square could overflow or underflow.
        let hypot = |x: f64, y: f64| match (x.abs() + y.abs()).centering_scale() {
            1.0 => (x * x + y * y).sqrt(),
            _ => x.hypot(y),
        };
        let modulus = |value: Complex64| {
            if T::IS_COMPLEX { hypot(value.re, value.im) } else { value.re.abs() }
        };
        let phase = |value: Complex64| {
            let value = value * scale_for(value.abs1());
            if value == Complex64::ZERO { Complex64::ONE } else { value / modulus(value) }
        };

        let (a, b) = (widen(a), widen(b));
        let (a_square, sum) = (a.norm_sqr(), a.norm_sqr() + b.norm_sqr());
        let leader = if T::IS_COMPLEX || a.abs1() > b.abs1() { a } else { b };
        // Where no square can leave the range, one root serves for all three.
        if a_square > 1e-100 && sum < 1e100 {
            let (c, s, r) = if T::IS_COMPLEX {
                let inverse = 1.0 / (a_square * sum).sqrt();
                ((a_square * inverse).min(1.0), a * inverse * b.conj(), a * (sum * inverse))
            } else {
                let r = sum.sqrt().copysign(leader.re);
                (a.re / r, b / r, r.into())
            };
            return Givens { c: Real::from_f64(c), s: narrow(s), r: narrow(r) };
        }
        let r_phase = phase(leader);
        let scale = scale_for(a.abs1().max(b.abs1()));
        // A subnormal modulus would be rounded, so a has a scale of its own for c.
        let own_scale = scale_for(a.abs1());
        let signed_modulus =
            if T::IS_COMPLEX { modulus(a * own_scale) } else { a.re * own_scale * r_phase.re };
        let (a, b) = (a * scale, b * scale);
        let norm = hypot(modulus(a), modulus(b));
        let c = signed_modulus / norm * (scale / own_scale);
        Givens {
            c: Real::from_f64(c),
            s: narrow(r_phase * (b.conj() / norm)),
            r: narrow(r_phase * norm / scale),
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
