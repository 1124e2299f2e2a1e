//! How many threads some work repays, and the share of each.
//!
//! The shares depend only on the sizes and the number of threads, and results are merged in order,
//! so scheduling never changes a bit.

use std::ops::Range;
use std::sync::OnceLock;

use crossbeam_utils::CachePadded;

use super::{crew, pool};
use crate::{Result, Scalar};

/// Roughly how many cycles some work takes on one core.
#[derive(Clone, Copy)]
pub(super) struct Cost(usize);

impl Cost {
    /// The least that repays a thread that is awake. On 16 cores of a Xeon, half of it is no faster.
    const WORTH_A_THREAD: usize = 8_000;
    /// The least that repays waking one.
    const WORTH_WAKING: usize = 64_000;

    /// One pass over `count` elements that are not in the nearest cache.
    #[inline]
    pub fn streaming<T>(count: usize) -> Self {
        Self(count.saturating_mul(size_of::<T>()) / 16)
    }

    /// An m×k by k×n product.
    #[inline]
    pub fn product<T: Scalar>(m: usize, n: usize, k: usize) -> Self {
        let bytes = size_of::<T>() * if T::IS_COMPLEX { 2 } else { 1 };
        let arithmetic = m.saturating_mul(n).saturating_mul(k).saturating_mul(bytes) / 128;
        let operands = m.saturating_mul(k).max(k.saturating_mul(n)).max(m.saturating_mul(n));
        Self(arithmetic.max(Self::streaming::<T>(operands).0))
    }

    /// Whether no second thread could be repaid.
    #[inline]
    pub fn is_small(self) -> bool {
        self.0 < 2 * Self::WORTH_A_THREAD
    }

    /// The same for each matrix of a batch, with the fixed cost of starting on one.
    pub fn times(self, count: usize) -> Self {
        Self(self.0.saturating_add(100).saturating_mul(count))
    }
}

/// How many threads some work may use.
#[derive(Clone, Copy)]
pub(super) struct Threads(usize);

impl Threads {
    /// All of the current pool.
    pub const POOL: Self = Self(usize::MAX);
    pub const ONE: Self = Self(1);

    /// As many as `cost` repays, up to `limit`. Small work never starts rayon's pool.
    #[inline]
    pub fn team(self, cost: Cost, limit: usize) -> Team {
        if cost.is_small() || self.0 == 1 {
            return Team::ALONE;
        }
        let available = self.0.min(cost.0 / Cost::WORTH_A_THREAD).min(pool::cpu_threads());
        let size = available.min(limit).max(1);
        Team { size, each: Self(available / size), is_short: cost.0 < Cost::WORTH_WAKING }
    }
}

/// Threads that each take one share of some work.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub size: usize,
    /// What a share may use in turn.
    pub each: Threads,
    is_short: bool,
}

impl Team {
    const ALONE: Self = Self { size: 1, each: Threads::ONE, is_short: true };

    /// The first `size` of them.
    pub fn first(self, size: usize) -> Self {
        Self { size: size.min(self.size), ..self }
    }

    /// Calls `work` with the number of each share.
    #[inline]
    pub fn for_each(self, work: impl Fn(usize) + Sync) {
        if self.size == 1 { work(0) } else { crew::share_out(self.size, self.is_short, &work) }
    }

    /// Calls `work` with the number of each share, and merges the results in that order.
    #[inline]
    pub fn reduce<R: Send + Sync>(
        self,
        work: impl Fn(usize) -> R + Sync,
        merge: impl Fn(R, R) -> R,
    ) -> R {
        if self.size == 1 {
            return work(0);
        }
        self.reduce_many(work, merge)
    }

    #[inline(never)]
    fn reduce_many<R: Send + Sync>(
        self,
        work: impl Fn(usize) -> R + Sync,
        merge: impl Fn(R, R) -> R,
    ) -> R {
        let results = Vec::from_iter((0..self.size).map(|_| CachePadded::new(OnceLock::new())));
        self.for_each(|share| _ = results[share].set(work(share)));
        let results = results.into_iter().filter_map(|result| result.into_inner().into_inner());
        results.reduce(merge).expect("every share ran")
    }

    /// Calls `work` on each of the [`Self::share`]s of `0..len` that is not empty.
    #[inline]
    pub fn split(
        self,
        len: usize,
        granule: usize,
        work: impl Fn(Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let work = |share| match self.share(share, len, granule) {
            range if range.is_empty() => Ok(()),
            range => work(range),
        };
        self.reduce(work, Result::and)
    }

    /// One of the nearly equal parts of `0..len` that start at multiples of `granule`.
    #[inline]
    pub fn share(self, share: usize, len: usize, granule: usize) -> Range<usize> {
        if self.size == 1 {
            return 0..len;
        }
        part(share, self.size, len, granule)
    }
}

/// One of `count` nearly equal parts of `0..len` that start at multiples of `granule`.
#[inline]
pub(super) fn part(index: usize, count: usize, len: usize, granule: usize) -> Range<usize> {
    let granules = len.div_ceil(granule);
    let (each, extra) = (granules / count, granules % count);
    let start = |index: usize| ((index * each + index.min(extra)) * granule).min(len);
    start(index)..start(index + 1)
}

/// `range` in pieces of `size`, the last of which may be shorter.
#[inline(always)]
pub(super) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let piece = start..range.end.min(start.saturating_add(size));
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}
