//! Operations that pass over a matrix once, in any storage.
//!
//! The matrix is turned so that its columns are the short steps through memory, and each column is
//! then one run of stored elements. Time is linear in those, and no implied zero meets a number.

mod panel;
mod product;
mod solve;
mod update;

use std::ops::Range;

use ferroblas_kernels::Layout;
pub(super) use product::{MatVec, multiply};
pub(super) use solve::solve;
pub(super) use update::{Outer, Update, update};

use super::threads::{Cost, Team, Threads};

/// A bound on the number of stored elements.
#[inline]
fn stored_count(layout: &Layout) -> usize {
    let height = layout.below.saturating_add(layout.above).saturating_add(1).min(layout.rows.len);
    let is_triangle = layout.below.min(layout.above) == 0 && height == layout.rows.len;
    height.saturating_mul(layout.cols.len) >> usize::from(is_triangle)
}

/// The columns of one thread: groups are dealt in turn, which also shares a triangle evenly.
#[derive(Clone, Copy)]
struct Hand {
    share: usize,
    shares: usize,
}

impl Hand {
    const GROUP: usize = 32;

    const ALL: Self = Self { share: 0, shares: 1 };

    /// That of one pass over a matrix.
    #[inline(always)]
    fn cost<T>(layout: &Layout) -> Cost {
        Cost::streaming::<T>(stored_count(layout))
    }

    /// At most `limit` threads for one pass over a matrix.
    #[inline(always)]
    fn team<T>(layout: &Layout, threads: Threads, limit: impl FnOnce() -> usize) -> Team {
        let cost = Self::cost::<T>(layout);
        threads.team(
            cost,
            if cost.is_small() { 1 } else { limit().min(layout.cols.len / Self::GROUP) },
        )
    }

    /// Calls `work` with the hand of each thread.
    #[inline(always)]
    fn deal(team: Team, work: impl Fn(Self) + Sync) {
        team.reduce(move |share| work(Self { share, shares: team.size }), |(), ()| ());
    }

    #[inline(always)]
    fn groups(self, cols: usize) -> impl Iterator<Item = Range<usize>> {
        let size = if self.shares == 1 { cols } else { Self::GROUP };
        let mut start = self.share * size;
        std::iter::from_fn(move || {
            let group = start..cols.min(start + size);
            start += self.shares * size;
            (!group.is_empty()).then_some(group)
        })
    }
}
