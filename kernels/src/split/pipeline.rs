//! The [fast](super::fast) tiles' way through the tensor cores.

use core::array;

use super::hopper::{self, Ring, Stage};
use super::schedule::Item;
use super::{Job, MULTIPLIERS, SLICE, STEP, Single, Sums, WARPGROUP};
use crate::Thread;

/// One thread's end of the ring.
pub struct Pipeline(Ring);

impl Pipeline {
    /// # Safety
    /// The whole cluster, of `team` blocks, calls this. Then one thread of each block supplies, and
    /// all that multiply go through, the same items. Those of a team differ only in their rows.
    #[inline(always)]
    pub unsafe fn new(thread: impl Thread, team: u32) -> Self {
        // SAFETY: the caller's.
        Self(unsafe { Ring::new(thread, MULTIPLIERS, team) })
    }

    /// # Safety
    /// As for [`Pipeline::new`], and the operands have been packed.
    #[inline(always)]
    pub unsafe fn supply<T: Single>(&mut self, thread: impl Thread, job: &Job<T>, item: &Item) {
        for slice in item.span(SLICE) {
            let slices = [job.left.slice(item.row, slice), job.right.slice(item.col, slice)];
            // SAFETY: the caller's.
            unsafe { self.0.push(thread, slices.map(|it| it.cast_const().cast())) };
        }
    }

    /// # Safety
    /// The thread that supplies calls this last.
    #[inline(always)]
    pub unsafe fn drain(self) {
        // SAFETY: the caller's.
        unsafe { self.0.drain() }
    }

    /// This thread's sums of `high·high` and of `low·high + high·low`.
    ///
    /// The tensor cores always have a batch queued behind the one that is waited for.
    ///
    /// # Safety
    /// As for [`Pipeline::new`].
    #[inline(always)]
    pub unsafe fn multiply<T: Single>(
        &mut self,
        thread: impl Thread,
        _: &Job<T>,
        warp: u32,
        item: &Item,
    ) -> [Sums; 2] {
        let (ring, warpgroup, steps) = (&mut self.0, warp / WARPGROUP, item.span(STEP));
        let [mut total, mut leading, mut correction]: [Sums; 3] = [[0.0; _]; 3];
        let correct = |correction: &mut Sums, stage: Stage| {
            let [[a_high, a_low], [b_high, b_low]] = stage.panels(warpgroup);
            // SAFETY: as below.
            unsafe {
                hopper::multiply::<true>(correction, a_low, b_high);
                hopper::multiply::<true>(correction, a_high, b_low);
            }
        };
        // SAFETY: no sums are touched, and no stage is released, before a wait for its last batch.
        unsafe {
            hopper::pin(&mut correction);
            for step in steps.clone() {
                let first = ring.take();
                let [[a_high, _], [b_high, _]] = first.panels(warpgroup);
                hopper::pin(&mut leading);
                hopper::begin();
                hopper::multiply::<false>(&mut leading, a_high, b_high);
                correct(&mut correction, first);
                hopper::commit();
                hopper::wait_for_all_but::<1>();
                if step > steps.start {
                    ring.release(thread, 1);
                }

                let second = ring.take();
                let [[a_high, _], [b_high, _]] = second.panels(warpgroup);
                hopper::begin();
                hopper::multiply::<true>(&mut leading, a_high, b_high);
                hopper::commit();
                hopper::begin();
                correct(&mut correction, second);
                hopper::commit();
                hopper::wait_for_all_but::<1>();
                ring.release(thread, 1);
                hopper::pin(&mut leading);
                total = array::from_fn(|at| total[at] + leading[at]);
            }
            hopper::wait_for_all_but::<0>();
            hopper::pin(&mut correction);
            if !steps.is_empty() {
                ring.release(thread, 0);
            }
        }
        [total, correction]
    }
}
