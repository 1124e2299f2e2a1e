//! A block to each matrix, which it holds in shared memory.
//!
//! The matrix takes only the room that its order needs, so a multiprocessor has as many at hand as
//! can hide each other's chains of pivots, and one instance serves every order. It is worked through
//! in strips of eight rows or columns. A thread takes one line across the strip, subtracts from it a
//! product of what is already final, and finishes it in registers. So an element is
//! written only a few times, and the traffic in shared memory, which bounds the speed, is mostly
//! that of the products.

mod eliminate;
mod factor;
mod invert;
mod product;
mod substitute;
mod tile;
mod transfer;

use eliminate::ALONE;
use tile::{Places, Tile};

use super::{Job, Task};
use crate::{Geometry, Kernel, Limits, Name, Scalar, Target, Thread, WARP};

/// A [`Job`] whose [shared memory](Self::shared_bytes) the device has.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PerBlock<T> {
    job: Job<T>,
    places: Places,
}

impl<T: Scalar> PerBlock<T> {
    /// The kernel for `job`. A block has a thread for each row or, if it `is_thrifty` and the job
    /// allows, a single warp.
    pub fn new(job: Job<T>, is_thrifty: bool) -> Self {
        let (shape, sides) = ([job.input.rows(), job.input.cols()], job.b.cols());
        let is_alone = job.task == Task::Factorize && sides == 0 && shape[0] <= ALONE as usize;
        let warps = if is_alone && is_thrifty { 1 } else { (shape[0] as u32).div_ceil(WARP) };
        Self { job, places: Places::new::<T>(shape, sides, warps) }
    }

    /// The shared memory for matrices of `shape` with `sides` right-hand sides, unless they have
    /// too many rows.
    pub fn shared_bytes(shape: [usize; 2], sides: usize) -> Option<u32> {
        (shape[0] <= Self::MAX_THREADS as usize).then(|| Places::new::<T>(shape, sides, 1).bytes)
    }
}

impl<T: Scalar> Kernel for PerBlock<T> {
    const NAME: Name = Name { family: "lu_block", element: T::KIND, variant: &[] };
    const TARGET: Target = Target::Sm80;
    /// It is the number of threads on a multiprocessor that this rations registers for.
    const MAX_THREADS: u32 = match size_of::<T>() {
        4 => 896,
        8 => 640,
        _ => 512,
    };
    const MIN_BLOCKS: Option<u32> = Some(1);

    fn geometry(&self, _: &Limits) -> Geometry {
        let threads = self.places.warps * WARP;
        let shared_bytes = self.places.bytes;
        Geometry { shared_bytes, ..Geometry::new(self.job.input.count(), threads) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let &Job { task, ref input, ref output, ref b, ref record } = &self.job;
        let (tile, matrix) = (Tile::<T, _>::new(thread, &self.places), thread.block() as usize);
        let (steps, has_sides) = (self.places.cols, b.cols() > 0);
        // SAFETY: the whole block takes each phase, and a barrier ends it.
        unsafe {
            tile.fetch(input);
            if has_sides {
                tile.fetch_sides(b);
            }
            thread.commit_copies();
            tile.for_each(self.places.sides, |step| {
                let is_given = task == Task::InvertFactors && step < steps;
                let row = if is_given { thread.load(record.pivot(matrix, step)) - 1 } else { step };
                tile.set_pivot(step, row);
            });
            thread.wait_copies::<0>();
            thread.barrier();

            if task != Task::InvertFactors {
                tile.factorize();
            }
            let tile = tile.afresh();
            if tile.warp == 0 {
                record.report_diagonal(thread, matrix, steps, |k| tile.at(k, k).get());
            }
            if task == Task::Factorize {
                tile.for_each(steps, |step| {
                    record.exchange(thread, matrix, step, tile.pivot(step))
                });
                tile.store(output, |row, col| tile.at(row, col).get());
                if has_sides {
                    tile.substitute(b);
                }
            } else {
                thread.barrier();
                tile.invert();
                // The inverse of the conjugate is the conjugate of the inverse.
                tile.store(output, |row, col| input.decode(tile.at(row, tile.pivot(col)).get()));
            }
        }
    }
}
