//! A block's items, each with the guard's verdict, as a table in shared memory.
//!
//! All threads fill it at once, so the latency of judging is paid once, and nothing of the schedule takes
//! up registers afterwards.

use core::mem::transmute;

use super::schedule::Item;
use super::{Job, Single, THREADS, fast};
use crate::Thread;

/// A thread judges one round.
pub const MOST_ROUNDS: u32 = THREADS;
/// Where the table starts, in packets.
const START: u32 = fast::SHARED_BYTES.div_ceil(size_of::<Packet>() as u32);

type Packet = [u32; 4];

/// How an item is computed.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Skipped,
    Split,
    Fallback,
}

#[repr(C)]
struct Entry {
    item: Item,
    way: Way,
}

/// The items of one block, one for each round.
#[derive(Clone, Copy)]
pub struct Agenda {
    rounds: u32,
}

impl Agenda {
    /// The shared memory of a block, up to the end of the table.
    pub fn shared_bytes<T>(job: &Job<T>) -> u32 {
        START * size_of::<Packet>() as u32 + job.schedule.rounds * size_of::<Entry>() as u32
    }

    /// # Safety
    /// The whole block calls this, after the operands have been packed.
    #[inline(always)]
    pub unsafe fn new<T: Single>(thread: impl Thread, job: &Job<T>) -> Self {
        let (rounds, round) = (job.schedule.rounds, thread.index());
        if round < rounds {
            let (item, exists) = job.item(thread.block(), round);
            // SAFETY: the caller's. An entry has no padding, and each thread stores its own.
            unsafe {
                let way = match job.admits(thread, item.row, item.col) {
                    _ if !exists => Way::Skipped,
                    true => Way::Split,
                    false => Way::Fallback,
                };
                let packets = transmute::<Entry, [Packet; 2]>(Entry { item, way });
                for half in 0..2 {
                    thread.store_shared(START + 2 * round + half, packets[half as usize]);
                }
            }
        }
        thread.barrier();
        Self { rounds }
    }

    /// Calls `work` with the rounds whose items go this `way`, and says whether any falls back.
    #[inline(always)]
    pub fn for_each(self, thread: impl Thread, way: Way, mut work: impl FnMut(Round)) -> bool {
        let mut falls_back = false;
        for round in (0..self.rounds).map(Round) {
            let its_way = round.entry(thread).way;
            falls_back |= its_way == Way::Fallback;
            if its_way == way {
                work(round);
            }
        }
        falls_back
    }
}

/// A row of the table.
#[derive(Clone, Copy)]
pub struct Round(u32);

impl Round {
    /// Reading the item again is cheaper than holding it in registers through a product.
    #[inline(always)]
    pub fn item(self, thread: impl Thread) -> Item {
        self.entry(thread).item
    }

    #[inline(always)]
    fn entry(self, thread: impl Thread) -> Entry {
        // SAFETY: a round comes from an agenda, which stored an entry there before a barrier.
        unsafe {
            let packets = [0, 1].map(|half| thread.load_shared(START + 2 * self.0 + half));
            transmute::<[Packet; 2], Entry>(packets)
        }
    }
}
