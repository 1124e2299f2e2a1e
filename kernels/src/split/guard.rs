//! Where the split is as accurate as single precision.
//!
//! Take a row `a` and a column `b` of `k` elements, scaled to below 2¹⁶, and let `S = Σ|aₗ·bₗ|` and
//! `u = 2⁻²⁴`. The split loses in three ways.
//!
//! - **Range.** Below 2⁻¹³ the halves are subnormal, and a term is off by up to `2⁻³⁵·2¹⁶`. Call an
//!   element *small* if it is below [`LARGE`] = 2³. If the two lines have at most `3k/4` small
//!   elements between them, the other `k/4` terms make `S ≥ 2⁶·k/4`, and the loss is below `1.5u·S`.
//! - **Precision.** Two halves hold 23 bits and `low·low` is left out, so a term is off by up to
//!   `8u`, where a plain product is off by `u`. In a long sum those errors cancel, and vanish beside
//!   the roundings of the additions. So the sum must have [`FEWEST_TERMS`], and neither a line nor the
//!   sum may consist mostly of its few largest elements.
//! - **Cancellation.** Where neighbouring terms cancel, plain additions have hardly any roundings for
//!   those errors to vanish beside. A sample of the sums shows that; see [`cancellation`].
//!
//! An identity, a permutation or a one-hot matrix fails the second test, and so stays exact.

use core::ops::RangeInclusive;

use super::Single;
use super::lines::CHUNK;

/// The scaled magnitude from which an element counts towards the terms of a sum.
const LARGE: f32 = 8.0;
/// With fewer, the standard bound `k·u·S` would not cover what the tensor cores truncate.
const FEWEST_TERMS: u32 = 64;
/// The largest share that an element may have in the sum of its line's magnitudes.
const LARGEST_SHARE: f32 = 1.0 / 8.0;
/// How large the product of two lines' largest elements may be, beside a sum of average terms.
const LARGEST_TERM: f32 = 0.5;
/// Neighbouring terms cancel if the square of their sum is under this share of the sum of their
/// squares. With random signs the share averages 1.
const CANCELLING_SHARE: f32 = 0.4;
/// The most [`cancellation`] in a block's sample. Random signs exceed it under once in a million.
const MOST_CANCELLATION: f32 = 5.0;
/// Where the scaled largest element of a line has to be. The end is the largest `f16`.
const WINDOW: RangeInclusive<f32> = 4096.0..=65504.0;
/// The biased exponents of the largest element for which undoing one line's scale on a sum can
/// neither overflow nor underflow: 2⁻¹⁰⁰ to 2⁸⁰.
const EXPONENTS: (u32, u32) = (27, 207);

/// What speaks against splitting some lines.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Doubt {
    /// The most small elements in any of them.
    small: u32,
    /// The largest share that an element has in the sum of its line's magnitudes.
    share: f32,
}

impl Doubt {
    pub const NONE: Self = Self { small: 0, share: 0.0 };
    const REJECTED: Self = Self { small: u32::MAX / 2, share: 1.0 };

    /// The doubt about lines whose sample has this much [`cancellation`].
    #[inline(always)]
    pub fn of_cancellation(cancellation: f32) -> Self {
        if cancellation > MOST_CANCELLATION { Self::REJECTED } else { Self::NONE }
    }

    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        Self { small: self.small.max(other.small), share: self.share.max(other.share) }
    }
}

/// Whether sums over an inner dimension of `depth` can be split, if each has at least `terms` terms.
#[inline(always)]
pub fn admits(terms: u32, depth: u32, left: Doubt, right: Doubt) -> bool {
    terms >= FEWEST_TERMS
        && left.small + right.small <= terms - (terms / 4).max(FEWEST_TERMS / 2)
        && left.share * right.share * depth as f32 <= LARGEST_TERM
}

/// How far the terms that two chunks make cancel: positive if they do, and 0 if there are none.
#[inline(always)]
pub fn cancellation<T: Single>(chunks: [[f32; CHUNK]; 2]) -> f32 {
    let scales = chunks.map(|reals| Peak::of(&reals).likely_scale());
    let (parts, square) = (T::PARTS as usize, |x: T| x.re() * x.re() + x.im() * x.im());
    let (mut sum, mut squares) = (T::ZERO, 0.0);
    for element in 0..CHUNK / parts {
        let [a, b] = [0, 1].map(|side| {
            let part = |part: usize| chunks[side][element * parts + part] * scales[side];
            T::from_parts(part(0), part(parts - 1))
        });
        sum = a.fma(b, sum);
        squares += square(a * b);
    }
    if squares > 0.0 { CANCELLING_SHARE - square(sum) / squares } else { 0.0 }
}

/// The bits of the largest magnitude among some numbers. In this order NaN is the largest of all.
#[repr(transparent)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Peak(u32);

impl Peak {
    pub const ZERO: Self = Self(0);

    #[inline(always)]
    pub fn of(reals: &[f32]) -> Self {
        reals.iter().fold(Self::ZERO, |peak, real| peak.merge(Self(real.abs().to_bits())))
    }

    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// The scale for a line, given the peak of a sample. It leaves room for elements 8 times larger.
    #[inline(always)]
    pub fn likely_scale(self) -> f32 {
        self.scale_to(12)
    }

    /// The scale for a line, given the peak of all of it.
    #[inline(always)]
    pub fn best_scale(self) -> f32 {
        self.scale_to(14)
    }

    #[inline(always)]
    fn scale_to(self, exponent: u32) -> f32 {
        f32::from_bits((254 + exponent - (self.0 >> 23).clamp(EXPONENTS.0, EXPONENTS.1)) << 23)
    }

    #[inline(always)]
    fn times(self, scale: f32) -> f32 {
        f32::from_bits(self.0) * scale
    }

    /// Whether `scale` brings the line into the range of `f16`.
    #[inline(always)]
    pub fn suits(self, scale: f32) -> bool {
        self.0 == 0 || WINDOW.contains(&self.times(scale))
    }
}

/// A summary of some elements of a line.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Census {
    pub peak: Peak,
    /// The sum of the scaled magnitudes.
    sum: f32,
    /// How many are not small.
    large: u32,
    /// The sum of [`cancellation`] over a sample.
    pub cancellation: f32,
}

impl Census {
    pub const EMPTY: Self = Self { peak: Peak::ZERO, sum: 0.0, large: 0, cancellation: 0.0 };

    /// Counts a chunk. The magnitude of a complex number is that of its larger part.
    #[inline(always)]
    pub fn count<T: Single>(&mut self, reals: &[f32; CHUNK], scale: f32) {
        for element in reals.chunks_exact(T::PARTS as usize) {
            let magnitude = Peak::of(element);
            self.peak = self.peak.merge(magnitude);
            self.sum += magnitude.times(scale);
            self.large += u32::from(magnitude.times(scale) >= LARGE);
        }
    }

    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        Self {
            peak: self.peak.merge(other.peak),
            sum: self.sum + other.sum,
            large: self.large + other.large,
            cancellation: self.cancellation + other.cancellation,
        }
    }

    /// The doubt about a whole line of `len` elements, counted with `scale`.
    #[inline(always)]
    pub fn doubt(&self, len: u32, scale: f32) -> Doubt {
        let share = self.peak.times(scale) / self.sum;
        match self.peak {
            Peak(0) => Doubt::NONE,
            peak if peak.suits(scale) && share <= LARGEST_SHARE => {
                Doubt { small: len - self.large, share }
            }
            _ => Doubt::REJECTED,
        }
    }
}
