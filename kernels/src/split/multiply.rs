//! The product of the packed operands, and of the others where those will not do.
//!
//! In each block two warpgroups multiply and a third feeds them. They go through the block's tiles
//! twice: first those that are [split](super::fast), and then any that [fall back](super::fallback).

use super::agenda::{Agenda, Way};
use super::fast::{self, Pipeline};
use super::{Job, MULTIPLIERS, Single, THREADS, fallback};
use crate::{Geometry, Kernel, Limits, Name, Target, Thread, WARP};

/// The second kernel of a [`Job`].
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Multiply<T>(pub Job<T>);

impl<T: Single> Kernel for Multiply<T> {
    const NAME: Name = Name { family: "split_multiply", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(1);
    const TARGET: Target = Target::Sm90a;

    fn geometry(&self, _: &Limits) -> Geometry {
        // The fallback's buffers take the place of the stages, and leave their barriers alone.
        const { assert!(fallback::SHARED_BYTES <= fast::STAGES * fast::STAGE_BYTES) };
        let (blocks, shared_bytes) = (self.0.schedule.blocks, Agenda::shared_bytes(&self.0));
        Geometry { blocks, threads: Self::MAX_THREADS, shared_bytes }
    }

    fn cluster(&self) -> u32 {
        self.0.schedule.team
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (job, warp) = (&self.0, thread.warp());
        // SAFETY: the caller's, who has launched the packing first. Every warp goes through the same
        // items. The barrier follows the last use of the pipeline's memory, and parts each warpgroup's
        // two changes of registers, which always add up to what the block started with.
        unsafe {
            let mut pipeline = Pipeline::new(thread, job.schedule.team);
            let agenda = Agenda::new(thread, job);
            if warp >= MULTIPLIERS {
                thread.shrink_registers::<56>();
                let supplies = thread.index() == MULTIPLIERS * WARP;
                let falls_back = agenda.for_each(
                    thread,
                    Way::Split,
                    #[inline(always)]
                    |round| {
                        if supplies {
                            pipeline.supply(thread, job, &round.item(thread));
                        }
                        thread.warp_barrier();
                    },
                );
                if supplies {
                    pipeline.drain();
                }
                thread.warp_barrier();
                if falls_back {
                    thread.barrier_between_roles();
                    thread.grow_registers::<120>();
                    agenda.for_each(
                        thread,
                        Way::Fallback,
                        #[inline(always)]
                        |round| {
                            fallback::load(thread, job, warp - MULTIPLIERS, &round.item(thread))
                        },
                    );
                }
            } else {
                thread.grow_registers::<224>();
                let falls_back = agenda.for_each(
                    thread,
                    Way::Split,
                    #[inline(always)]
                    |round| {
                        let sums = pipeline.multiply(thread, job, warp, &round.item(thread));
                        fast::deliver(thread, job, &round.item(thread), sums);
                    },
                );
                if falls_back {
                    thread.barrier_between_roles();
                    thread.shrink_registers::<192>();
                    agenda.for_each(
                        thread,
                        Way::Fallback,
                        #[inline(always)]
                        |round| fallback::multiply(thread, job, warp, round),
                    );
                }
            }
        }
    }
}
