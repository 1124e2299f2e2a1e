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

use super::threads::{Cost, Team, Threads, pieces};

/// A bound on the number of stored elements.
#[inline]
fn stored_count(layout: &Layout) -> usize {
    let height = layout.below.saturating_add(layout.above).saturating_add(1).min(layout.rows.len);
    let is_triangle = layout.below.min(layout.above) == 0 && height == layout.rows.len;
    height.saturating_mul(layout.cols.len) >> usize::from(is_triangle)
}

/// The columns that a thread takes at a time.
const GROUP: usize = 32;

/// That of one pass over a matrix.
#[inline(always)]
fn cost<T>(layout: &Layout) -> Cost {
    Cost::streaming::<T>(stored_count(layout))
}

/// At most `limit` threads for one pass over a matrix.
#[inline(always)]
fn team<T>(layout: &Layout, threads: Threads, limit: impl FnOnce() -> usize) -> Team {
    let cost = cost::<T>(layout);
    threads.team(cost, if cost.is_small() { 1 } else { limit().min(layout.cols.len / GROUP) })
}

/// Calls `work` with the number of a share and some of its columns, until all `cols` are done.
/// Groups are dealt in turn, which also shares a triangle evenly.
#[inline(always)]
fn deal(team: Team, cols: usize, work: impl Fn(usize, Range<usize>) + Sync) {
    if team.size == 1 {
        return work(0, 0..cols);
    }
    let hand = move |share| {
        pieces(0..cols, GROUP).skip(share).step_by(team.size).for_each(|group| work(share, group))
    };
    team.reduce(hand, |(), ()| ());
}
