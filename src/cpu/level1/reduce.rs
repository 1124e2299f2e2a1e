//! Vectors to one value.
//!
//! A vector is taken in chunks. That keeps the rounding error of a long sum small, and lets a fast
//! pass that meets something unusual go over one chunk again while it is in cache.

use std::ops::Range;

use bytemuck::Zeroable;
use ferroblas_kernels::accumulate::{Candidate, Extreme, SumOfSquares};

use crate::cpu::simd::{Arithmetic, Kernel, Lanes, Products, Span, dispatch};
use crate::cpu::strided::Line;
use crate::cpu::threads::{Cost, Threads, pieces};
use crate::{Element, Real, Scalar};

const CHUNK: usize = 4096;

/// Merges what `chunk` makes of each chunk of `0..len`, in order.
#[inline(never)]
fn over_chunks<T, R: Copy + Send + Sync>(
    len: usize,
    empty: R,
    chunk: impl Fn(Range<usize>) -> R + Sync,
    merge: impl Fn(R, R) -> R + Sync,
) -> R {
    let team = Threads::POOL.team(Cost::streaming::<T>(len), usize::MAX);
    let work = |share| pieces(team.share(share, len, CHUNK), CHUNK).map(&chunk).fold(empty, &merge);
    team.reduce(work, &merge)
}

/// `Σ xᵢ·yᵢ` over a range.
pub(in crate::cpu) struct Dot<T> {
    pub x: Line<T>,
    pub y: Line<T>,
    pub range: Range<usize>,
}

/// # Safety
/// The range starts at 0, and its elements are readable.
pub(in crate::cpu) unsafe fn dot<T: Scalar>(all: &Dot<T>) -> T {
    // SAFETY: the chunks lie within the vectors.
    let one = |dot: &Dot<T>| unsafe { dispatch(dot.x.stride == 1 && dot.y.stride == 1, dot) };
    match all.range.end {
        ..=CHUNK => one(all),
        len => over_chunks::<T, _>(
            len,
            T::ZERO,
            move |range| one(&Dot { range, ..*all }),
            |a, b| a + b,
        ),
    }
}

impl<T: Scalar> Kernel<T> for Dot<T> {
    type Output = T;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> T {
        let Self { x, y, .. } = *self;
        let sums = lanes.fold(
            x,
            self.range.clone(),
            Products::zeroed(),
            // SAFETY: the spans cover the range.
            #[inline(always)]
            |sums, span| unsafe {
                lanes.accumulate(sums, lanes.load(x, span), lanes.load(y, span))
            },
            #[inline(always)]
            |a, b| lanes.merge(a, b),
        );
        lanes.total(sums, x.conj != y.conj).conj_if(y.conj)
    }
}

/// The sum of the squares or the absolute values of all parts in a range.
pub(in crate::cpu) struct SumOfParts<T, const SQUARED: bool> {
    pub x: Line<T>,
    pub range: Range<usize>,
}

impl<T: Scalar, const SQUARED: bool> SumOfParts<T, SQUARED> {
    #[inline(always)]
    unsafe fn plain(&self) -> T::Real {
        // SAFETY: the caller vouches for the range.
        unsafe { dispatch(self.x.stride == 1, self) }
    }
}

/// `Σ |re xᵢ| + |im xᵢ|`.
///
/// # Safety
/// As for [`dot`].
pub(in crate::cpu) unsafe fn absolute_sum<T: Scalar>(all: &SumOfParts<T, false>) -> T::Real {
    // SAFETY: the chunks lie within the vector.
    unsafe {
        let chunk = move |range| SumOfParts::<T, false> { range, x: all.x }.plain().to_f64();
        match all.range.end {
            ..=CHUNK => all.plain(),
            len => Real::from_f64(over_chunks::<T, _>(len, 0.0, chunk, |a, b| a + b)),
        }
    }
}

/// `√Σ |xᵢ|²`.
///
/// # Safety
/// As for [`dot`].
pub(in crate::cpu) unsafe fn norm<T: Scalar>(all: &SumOfParts<T, true>) -> T::Real {
    // SAFETY: the requirements are the same.
    unsafe {
        match (all.range.end <= CHUNK).then(|| all.plain()) {
            Some(plain) if is_trustworthy(plain) => plain.sqrt(),
            _ => careful_norm(all.x, all.range.end),
        }
    }
}

/// Whether a plain sum of squares has not overflowed, and what underflowed in it is negligible.
#[inline(always)]
fn is_trustworthy<R: Real>(sum: R) -> bool {
    let limit = R::LARGE * R::LARGE;
    (R::ONE / limit..limit).contains(&sum)
}

#[inline(never)]
unsafe fn careful_norm<T: Scalar>(x: Line<T>, len: usize) -> T::Real {
    // SAFETY: the chunks lie within the vector.
    let chunk = |range: Range<usize>| unsafe {
        let plain = SumOfParts::<T, true> { x, range: range.clone() }.plain();
        if is_trustworthy(plain)
            || (SumOfParts::<T, false> { x, range: range.clone() }).plain() == T::Real::ZERO
        {
            (plain.to_f64(), None)
        } else {
            (0.0, Some(range.fold(SumOfSquares::default(), |sum, index| sum.with(x.get(index)))))
        }
    };
    let merge = |a: (f64, Option<SumOfSquares>), b: (f64, Option<SumOfSquares>)| {
        (a.0 + b.0, a.1.into_iter().chain(b.1).reduce(SumOfSquares::merge))
    };
    let (plain, scaled) = over_chunks::<T, _>(len, (0.0, None), chunk, merge);
    Real::from_f64(scaled.map_or(plain.sqrt(), |scaled| scaled.with(plain.sqrt()).root()))
}

impl<T: Scalar, const SQUARED: bool> Kernel<T> for SumOfParts<T, SQUARED> {
    type Output = T::Real;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> T::Real {
        let sums = lanes.fold(
            self.x,
            self.range.clone(),
            L::Pack::zeroed(),
            #[inline(always)]
            |sums, span| {
                // SAFETY: the spans cover the range.
                let pack = unsafe { lanes.load(self.x, span) };
                if SQUARED {
                    lanes.mul_add(pack, pack, sums)
                } else {
                    lanes.add(lanes.abs(pack), sums)
                }
            },
            #[inline(always)]
            |a, b| lanes.add(a, b),
        );
        lanes.sum(sums).abs1()
    }
}

/// The position of the winner from 1, or 0 if there are no elements.
///
/// # Safety
/// As for [`dot`].
pub(in crate::cpu) unsafe fn search<T: Scalar>(all: &Search<T>) -> u64 {
    // SAFETY: the chunks lie within the vector, and so do their winners.
    unsafe {
        let one = |search: &Search<T>| dispatch(search.x.stride == 1, search);
        let chunk = move |range| {
            let index = one(&Search { range, ..*all });
            Candidate::new(all.wanted, all.x.get(index), index)
        };
        match all.range.end {
            1..=CHUNK => one(all) as u64 + 1,
            len => over_chunks::<T, _>(len, Candidate::NONE, chunk, Candidate::merge).position(),
        }
    }
}

/// Finds the extreme magnitude of a range that is not empty, and then where it first occurs.
pub(in crate::cpu) struct Search<T> {
    pub wanted: Extreme,
    pub x: Line<T>,
    pub range: Range<usize>,
}

impl<T: Scalar> Kernel<T> for Search<T> {
    type Output = usize;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> usize {
        let Self { wanted, x, ref range } = *self;
        let one = T::Real::ONE;
        // With this sign the wanted magnitude is the greatest.
        let sign = lanes.splat_part(if wanted == Extreme::Largest { one } else { -one });
        let worst = lanes.splat_part(Real::from_f64(f64::NEG_INFINITY));
        // SAFETY: the spans and the indices are within the range.
        unsafe {
            // A sum of magnitudes is a NaN only if one of them is.
            let (best, sum) = lanes.fold(
                x,
                range.clone(),
                (worst, L::Pack::zeroed()),
                #[inline(always)]
                |(best, sum), span| {
                    let size = lanes.abs1(lanes.load(x, span));
                    (
                        lanes.max(best, lanes.select(span, lanes.flip(size, sign), worst)),
                        lanes.add(sum, size),
                    )
                },
                #[inline(always)]
                |a, b| (lanes.max(a.0, b.0), lanes.add(a.1, b.1)),
            );
            if lanes.any_nan(sum) {
                return range
                    .clone()
                    .find(|&index| x.get(index).abs1().is_nan())
                    .unwrap_or(range.start);
            }
            let (extreme, mut start) = (lanes.splat_part(lanes.greatest(best).abs()), range.start);
            // Unused lanes come last, so a zero in one never comes before the winner.
            loop {
                let is_last = start + L::LEN >= range.end;
                let pack = if is_last {
                    lanes.load(x, lanes.span(start, range.end))
                } else {
                    lanes.load(x, Span::whole(start))
                };
                let lane = lanes.first_equal(lanes.abs1(pack), extreme);
                if is_last || lane < L::LEN {
                    return start + lane;
                }
                start += L::LEN;
            }
        }
    }
}
