//! Operations that pass over a matrix once, in any storage.
//!
//! The matrix is turned so that its columns are the short steps through memory, and each column is
//! then one run of stored elements. Time is linear in those, and no implied zero meets a number.

mod panel;
mod product;
mod solve;
mod update;

use std::ops::Range;

use ferroblas_kernels::{Layout, Mat};
pub(super) use product::multiply;
pub(super) use solve::solve;
pub(super) use update::update;

use super::threads::{Cost, Team, Threads};
use crate::Element;

/// `a` or its transpose, whichever has the better columns, and whether it is the transpose.
#[inline]
fn by_columns<T: Element>(a: &Mat<T>) -> (Mat<T>, bool) {
    if a.layout.is_row_major() { (a.t(), true) } else { (*a, false) }
}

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

    /// At most `limit` threads for one pass over a matrix.
    #[inline]
    fn team<T>(layout: &Layout, threads: Threads, limit: usize) -> Team {
        threads.team(
            Cost::streaming::<T>(stored_count(layout)),
            limit.min(layout.cols.len / Self::GROUP),
        )
    }

    #[inline(always)]
    fn groups(self, cols: usize) -> impl Iterator<Item = Range<usize>> {
        let mut start = self.share * Self::GROUP;
        std::iter::from_fn(move || {
            let group = start..cols.min(start + Self::GROUP);
            start += self.shares * Self::GROUP;
            (!group.is_empty()).then_some(group)
        })
    }
}
