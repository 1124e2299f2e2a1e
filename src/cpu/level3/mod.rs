//! Operations that use each element many times.
//!
//! Large dense products go to faer. Small ones, and the diagonal blocks that recursion leaves of a
//! triangle, are computed in [`tile`]s of registers.

mod blocks;
mod faer;
mod general;
mod mirrored;
mod small;
mod strips;
mod tile;
mod triangular;

use std::ops::Range;

pub(super) use general::general;
pub(super) use mirrored::mirrored;
pub(super) use small::Tiles;
pub(super) use triangular::Triangular;

use crate::Scalar;

/// Whether a product of these sizes is sure not to repay a second thread, by a quicker test than its cost.
#[inline(always)]
fn are_small<T: Scalar>([m, n, k]: [usize; 3]) -> bool {
    (m | n | k) < if T::IS_COMPLEX { 32 } else { 64 }
}

/// Two halves of `0..len`, parted at a multiple of a pack where `len` allows it.
pub(super) fn halves(len: usize) -> (Range<usize>, Range<usize>) {
    let middle = (len / 2).next_multiple_of(if len > 32 { 16 } else { 1 });
    (0..middle, middle..len)
}
