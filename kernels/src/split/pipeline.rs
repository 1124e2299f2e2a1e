//! The body of [`Fast`] on the GPU.

use core::array;

use super::fast::WARPGROUP;
use super::hopper::{self, Ring};
use super::schedule::Item;
use super::{Fast, Job, Single, Sums, THREADS};
use crate::{Thread, WARP};

/// # Safety
/// As for the kernel.
#[inline(always)]
pub unsafe fn run<T: Single>(kernel: &Fast<T>, thread: impl Thread) {
    let job = &kernel.0;
    let warp = thread.warp();
    // SAFETY: both sides of the ring go through the same steps of the same items.
    unsafe {
        let mut ring = Ring::new(thread, THREADS / WARP, job.schedule.team);
        if warp >= THREADS / WARP {
            thread.shrink_registers::<56>();
            if warp == THREADS / WARP {
                job.for_each_item(thread, true, |item| supply(job, thread, &mut ring, item));
                if thread.index().is_multiple_of(WARP) {
                    ring.drain();
                }
            }
        } else {
            thread.grow_registers::<224>();
            job.for_each_item(
                thread,
                true,
                #[inline(always)]
                |item| {
                    let sums = multiply(thread, &mut ring, warp / (WARPGROUP / WARP), &item);
                    kernel.deliver(thread, &item, sums);
                },
            );
        }
    }
}

#[inline(always)]
unsafe fn supply<T: Single>(job: &Job<T>, thread: impl Thread, ring: &mut Ring, item: Item) {
    if thread.index().is_multiple_of(WARP) {
        for step in item.steps {
            let left = job.left.step(item.row, step, job.steps);
            let right = job.right.step(item.col, step, job.steps);
            // SAFETY: the caller's.
            unsafe { ring.push(thread, [left.cast(), right.cast()]) };
        }
    }
    thread.warp_barrier();
}

#[inline(always)]
unsafe fn multiply(thread: impl Thread, ring: &mut Ring, warpgroup: u32, item: &Item) -> [Sums; 2] {
    let [mut total, mut leading, mut correction]: [Sums; 3] = [[0.0; _]; 3];
    for _ in item.steps.clone() {
        // SAFETY: the sums are left alone from `begin` to `end`, and the step stays until then.
        unsafe {
            let [[a_high, a_low], [b_high, b_low]] = ring.front();
            let [a_high, a_low] = [a_high, a_low].map(|panel| panel.rows_of(warpgroup));
            hopper::begin([&mut leading, &mut correction]);
            hopper::multiply::<false>(&mut leading, a_high, b_high);
            hopper::multiply::<true>(&mut correction, a_low, b_high);
            hopper::multiply::<true>(&mut correction, a_high, b_low);
            hopper::end([&mut leading, &mut correction]);
            ring.pop(thread);
        }
        total = array::from_fn(|at| total[at] + leading[at]);
    }
    [total, correction]
}
