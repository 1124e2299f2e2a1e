//! The tiles that can be split.
//!
//! One thread copies slices of the packed operands into a ring in shared memory, running ahead from
//! tile to tile. Two warpgroups multiply 64 rows each. Tensor cores truncate as they add, so the
//! product of the high halves leaves them after every step and is added up with rounding, while they
//! go on with the low halves.

use core::array;

#[cfg(not(target_arch = "nvptx64"))]
pub use super::model::Pipeline;
use super::output::Patch;
use super::pack::Packed;
#[cfg(target_arch = "nvptx64")]
pub use super::pipeline::Pipeline;
use super::schedule::Item;
use super::{Job, LOW_SCALE, Single, Sums, TILE, first_of_sums};
use crate::{Scalar, Thread};

/// The slices in the ring: five are as fast as seven.
pub const STAGES: u32 = 6;
/// A slice of each operand.
pub const STAGE_BYTES: u32 = 2 * Packed::SLICE_BYTES;
/// The tensor cores want the ring aligned to this.
pub const ALIGNMENT: u32 = 1024;
/// The ring, and after it two barriers for each stage.
pub const SHARED_BYTES: u32 = ALIGNMENT + STAGES * (STAGE_BYTES + 16);

/// Delivers an item, given its sums of `high·high` and of `low·high + high·low`.
///
/// # Safety
/// Each warp that multiplies calls this once for each item, after the operands have been packed.
#[inline(always)]
pub unsafe fn deliver<T: Single>(
    thread: impl Thread,
    job: &Job<T>,
    item: &Item,
    [leading, correction]: [Sums; 2],
) {
    let (row, pair) = first_of_sums(thread.index());
    // SAFETY: the caller's; the padded operands have a scale for every line of every tile.
    unsafe {
        let left = job.left.scales.add((item.row * TILE + row) as usize);
        let right = job.right.scales.add(((item.col * TILE + 2 * pair) / T::PARTS) as usize);
        let mut sums: Sums = array::from_fn(|at| {
            let sum = correction[at].fma(1.0 / LOW_SCALE, leading[at]);
            let col = (at / 4 * 8 + at % 2) / T::PARTS as usize;
            // The product of the two scales may be out of range.
            sum * thread.load(left.add(at / 2 % 2 * 8)) * thread.load(right.add(col))
        });
        if job.exchange.join(thread, item.part, &mut sums) {
            let patch = Patch::<{ TILE as usize / 8 }> { row: row / 16 * 16, col: 0, sums };
            job.output.update(thread, item, &patch);
        }
    }
}
