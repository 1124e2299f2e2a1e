//! Norms and searches. For a dot product see [`Estimate::dot`].

use num_complex::Complex64;
use twofloat::TwoFloat;

use crate::estimate::{Wide, normalizer};
use crate::{Estimate, Expected, Format};

/// `Σ |re xᵢ| + |im xᵢ|`.
pub fn asum(format: Format, x: &[Complex64]) -> Expected {
    // The real part of (|re|, |im|)·(1, −1).
    let parts: Vec<_> = x.iter().map(|x| Complex64::new(x.re.abs(), x.im.abs())).collect();
    let ones = vec![format.round(Complex64::new(1.0, -1.0)); x.len()];
    Estimate::dot(&parts, &ones).re().expected(format)
}

/// `√Σ |xᵢ|²`, which may overflow or underflow only if the result does.
pub fn nrm2(format: Format, x: &[Complex64]) -> Expected {
    if x.iter().any(|x| !x.is_finite()) {
        return Expected::NON_FINITE;
    }
    let parts = || x.iter().flat_map(|x| [x.re.abs(), x.im.abs()]);
    let scale = normalizer(parts().fold(0.0, f64::max));
    let squares = parts().map(|part| TwoFloat::new_mul(part * scale, part * scale));
    let norm = squares.fold(TwoFloat::from(0.0), |sum, square| sum + square).sqrt() * scale.recip();
    // Scaling, squaring, the root and scaling back come on top of the sum.
    let bound = format.gamma(x.len() + 4) * norm.hi() + format.min_subnormal();
    let within = Expected::wide(Wide::new(norm, 0.0.into()), bound);
    if norm.hi() + bound <= format.max { within } else { within.or_non_finite() }
}

/// The position of the first NaN, or else of the first largest `|re| + |im|` as `format` rounds it.
pub fn amax(format: Format, x: &[Complex64]) -> Option<usize> {
    first_best(format, x, |size, best| size > best)
}

/// As [`amax`], for the smallest.
pub fn amin(format: Format, x: &[Complex64]) -> Option<usize> {
    first_best(format, x, |size, best| size < best)
}

fn first_best(format: Format, x: &[Complex64], beats: fn(f64, f64) -> bool) -> Option<usize> {
    let sizes = x.iter().map(|x| format.round(x.l1_norm().into()).re).enumerate();
    let best = || sizes.reduce(|best, next| if beats(next.1, best.1) { next } else { best });
    x.iter().position(|x| x.is_nan()).or_else(|| best().map(|(index, _)| index))
}
