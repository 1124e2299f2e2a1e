//! Vectors to one value.
//!
//! A vector is taken in chunks. That keeps the rounding error of a long sum small, and lets a fast
//! pass that meets something unusual go over one chunk again while it is in cache.

use std::ops::Range;

use bytemuck::Zeroable;
use ferroblas_kernels::accumulate::{Candidate, Extreme, SumOfSquares};

use crate::cpu::simd::{Arithmetic, Kernel, Lanes, Line, Products, Span, dispatch};
use crate::cpu::threads::{Cost, Threads, pieces};
use crate::{Element, Real, Scalar};

const CHUNK: usize = 4096;

/// Merges what `chunk` makes of each chunk of `0..len`, in order.
#[inline]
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

/// `Σ xᵢ·yᵢ`.
///
/// # Safety
/// Both have `len` readable elements.
pub(in crate::cpu) unsafe fn dot<T: Scalar>(x: Line<T>, y: Line<T>, len: usize) -> T {
    // SAFETY: the chunks lie within the vectors.
    let chunk = |range| unsafe { dispatch(x.stride == 1 && y.stride == 1, &Dot { x, y, range }) };
    over_chunks::<T, _>(len, T::ZERO, chunk, |a, b| a + b)
}

struct Dot<T> {
    x: Line<T>,
    y: Line<T>,
    range: Range<usize>,
}

impl<T: Scalar> Kernel<T> for Dot<T> {
    type Output = T;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> T {
        let Self { x, y, .. } = *self;
        let sums = lanes.fold(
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

/// `Σ |re xᵢ| + |im xᵢ|`.
///
/// # Safety
/// `x` has `len` readable elements.
pub(in crate::cpu) unsafe fn absolute_sum<T: Scalar>(x: Line<T>, len: usize) -> T::Real {
    // SAFETY: the chunks lie within the vector.
    let chunk = |range| unsafe { sum_of_parts::<T, false>(x, range) }.to_f64();
    Real::from_f64(over_chunks::<T, _>(len, 0.0, chunk, |a, b| a + b))
}

/// `√Σ |xᵢ|²`.
///
/// # Safety
/// `x` has `len` readable elements.
pub(in crate::cpu) unsafe fn norm<T: Scalar>(x: Line<T>, len: usize) -> T::Real {
    // A plain sum in this range has not overflowed, and what underflowed in it is negligible.
    let limit = T::Real::LARGE * T::Real::LARGE;
    // SAFETY: the chunks lie within the vector.
    let chunk = |range: Range<usize>| unsafe {
        let plain = sum_of_parts::<T, true>(x, range.clone());
        if (T::Real::ONE / limit..limit).contains(&plain)
            || sum_of_parts::<T, false>(x, range.clone()) == T::Real::ZERO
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

#[inline]
unsafe fn sum_of_parts<T: Scalar, const SQUARED: bool>(x: Line<T>, range: Range<usize>) -> T::Real {
    // SAFETY: the caller vouches for the range.
    unsafe { dispatch(x.stride == 1, &SumOfParts::<T, SQUARED> { x, range }) }
}

/// The sum of the squares or the absolute values of all parts.
struct SumOfParts<T, const SQUARED: bool> {
    x: Line<T>,
    range: Range<usize>,
}

impl<T: Scalar, const SQUARED: bool> Kernel<T> for SumOfParts<T, SQUARED> {
    type Output = T::Real;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> T::Real {
        let sums = lanes.fold(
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

/// The winner among the first `len` elements.
///
/// # Safety
/// They are readable.
pub(in crate::cpu) unsafe fn search<T: Scalar>(
    wanted: Extreme,
    x: Line<T>,
    len: usize,
) -> Candidate {
    // SAFETY: the chunks lie within the vector.
    let chunk = |range| unsafe { dispatch(x.stride == 1, &Search { wanted, x, range }) };
    over_chunks::<T, _>(len, Candidate::NONE, chunk, Candidate::merge)
}

/// Finds the extreme magnitude of a range that is not empty, and then where it first occurs.
pub(in crate::cpu) struct Search<T> {
    pub wanted: Extreme,
    pub x: Line<T>,
    pub range: Range<usize>,
}

impl<T: Scalar> Kernel<T> for Search<T> {
    type Output = Candidate;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> Candidate {
        let Self { wanted, x, ref range } = *self;
        let one = T::Real::ONE;
        // With this sign the wanted magnitude is the greatest.
        let sign = lanes.splat_part(if wanted == Extreme::Largest { one } else { -one });
        let worst = lanes.splat_part(Real::from_f64(f64::NEG_INFINITY));
        // SAFETY: the spans and the indices are within the range.
        unsafe {
            // A sum of magnitudes is a NaN only if one of them is.
            let (best, sum) = lanes.fold(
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
            let (extreme, mut start) = (lanes.greatest(best).abs(), range.start);
            let has_nan = lanes.sum(sum).re().is_nan();
            while !has_nan
                && start + L::LEN < range.end
                && !lanes.any_equal(
                    lanes.abs1(lanes.load(x, Span::whole(start))),
                    lanes.splat_part(extreme),
                )
            {
                start += L::LEN;
            }
            let wins = |&index: &usize| match x.get(index).abs1() {
                size if has_nan => size.is_nan(),
                size => size == extreme,
            };
            let index = (start..range.end).find(wins).expect("the extreme is one of the elements");
            Candidate::new(wanted, x.get(index), index)
        }
    }
}
