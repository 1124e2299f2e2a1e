//! The tiles that can be split.
//!
//! One warp copies steps of the packed operands into a ring in shared memory, running ahead from
//! tile to tile. Two warpgroups multiply 64 rows each. Tensor cores truncate as they add, so the
//! product of the high halves leaves them after every step and is added up with rounding; one
//! warpgroup does that while the other has the tensor cores.

use core::array;

#[cfg(not(target_arch = "nvptx64"))]
use super::model::run;
use super::output::{GROUPS, Strip};
use super::pack::Packed;
#[cfg(target_arch = "nvptx64")]
use super::pipeline::run;
use super::schedule::Item;
use super::{Job, LOW_SCALE, Single, Sums, THREADS, TILE, first_of_sums};
use crate::{Geometry, Kernel, Limits, Name, Scalar, Target, Thread, WARP};

/// The steps in the ring: as many as fit.
pub(super) const STAGES: u32 = 3;
/// The threads that issue a tensor-core product together.
pub(super) const WARPGROUP: u32 = 128;
/// The tensor cores want the ring aligned to this.
pub(super) const ALIGNMENT: u32 = 1024;

/// The second kernel of a [`Job`].
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Fast<T>(pub Job<T>);

impl<T: Single> Kernel for Fast<T> {
    const NAME: Name = Name { family: "split_fast", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS + WARPGROUP;
    const MIN_BLOCKS: Option<u32> = Some(1);
    const TARGET: Target = Target::Sm90a;

    fn geometry(&self, _: &Limits) -> Geometry {
        // The ring's barriers follow it.
        let shared_bytes = ALIGNMENT + STAGES * (2 * Packed::STEP_BYTES + 16);
        Geometry { blocks: self.0.schedule.blocks, threads: Self::MAX_THREADS, shared_bytes }
    }

    fn cluster(&self) -> u32 {
        self.0.schedule.team
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        // SAFETY: the caller's, who has launched the packing first.
        unsafe { run(self, thread) }
    }
}

impl<T: Single> Fast<T> {
    /// Delivers an item, given its sums of `high·high` and of `low·high + high·low`.
    ///
    /// # Safety
    /// As for [`Job::finish`].
    #[inline(always)]
    pub(super) unsafe fn deliver(
        &self,
        thread: impl Thread,
        item: &Item,
        [leading, correction]: [Sums; 2],
    ) {
        let (job, (row, pair)) = (&self.0, first_of_sums(thread.index()));
        // SAFETY: the caller's; the padded operands have a scale for every line of every tile.
        unsafe {
            let left = job.left.scales.add((item.row * TILE + row) as usize);
            let right = job.right.scales.add(((item.col * TILE + 2 * pair) / T::PARTS) as usize);
            let sum = |at: usize| {
                let sum = correction[at].fma(1.0 / LOW_SCALE, leading[at]);
                let col = (at / 4 * 8 + at % 2) / T::PARTS as usize;
                // The product of the two scales may be out of range.
                sum * thread.load(left.add(at / 2 % 2 * 8)) * thread.load(right.add(col))
            };
            let sums: [_; GROUPS as usize] =
                array::from_fn(|group| array::from_fn(|at| sum(4 * group + at)));
            job.finish(thread, item, Strip { index: thread.index() / WARP, first_group: 0, sums });
        }
    }
}
