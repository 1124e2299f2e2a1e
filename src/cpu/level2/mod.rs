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
use panel::WIDTH;
pub(super) use product::{MatVec, multiply};
pub(super) use solve::solve;
pub(super) use update::{Outer, Update, update};

use super::threads::{Cost, Team, Threads, part};

/// A bound on the number of stored elements.
#[inline]
fn stored_count(layout: &Layout) -> usize {
    let height = layout.below.saturating_add(layout.above).saturating_add(1).min(layout.rows.len);
    let is_triangle = layout.below.min(layout.above) == 0 && height == layout.rows.len;
    height.saturating_mul(layout.cols.len) >> usize::from(is_triangle)
}

/// That of one pass over a matrix.
#[inline(always)]
fn cost<T>(layout: &Layout) -> Cost {
    Cost::streaming::<T>(stored_count(layout))
}

/// At most `limit` threads for one pass over a matrix, and so few that no part of a [`deal`] is empty.
#[inline(always)]
fn team<T>(layout: &Layout, threads: Threads, limit: impl FnOnce() -> usize) -> Team {
    let cost = cost::<T>(layout);
    threads.team(cost, if cost.is_small() { 1 } else { limit().min(layout.cols.len / (2 * WIDTH)) })
}

/// Calls `work` with the number of a share, some of its columns and whether they are its first, until all
/// `cols` are done. Each share has a part from either end, which divides a triangle evenly too.
#[inline(always)]
fn deal(team: Team, cols: usize, work: impl Fn(usize, Range<usize>, bool) + Sync) {
    if team.size == 1 {
        return work(0, 0..cols, true);
    }
    let parts = 2 * team.size;
    team.for_each(move |share| {
        work(share, part(share, parts, cols, WIDTH), true);
        work(share, part(parts - 1 - share, parts, cols, WIDTH), false);
    });
}
