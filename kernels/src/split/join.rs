//! Adds up the parts of a tile that several blocks share. Each warp does so for its own share.
//!
//! A warp takes a ticket when it has its sums. The last to do so keeps them and adds the others',
//! which are then in memory or on their way. The order of the additions does not depend on who is last.

use core::array;

use super::schedule::{Part, Schedule};
use super::{MULTIPLIERS, Space, Sums, TILE, relocate};
use crate::{Packet, Real, Thread, WARP};

/// The room for a warp's sums, in packets.
const ROOM: u32 = TILE * TILE / MULTIPLIERS / Packet::<f64>::LEN as u32;

/// The part of the workspace in which blocks hand over their sums.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Exchange {
    /// For each warp of each part, whether its sums are there; and for the first part of a tile, also
    /// the tickets taken.
    signals: *mut Signals,
    sums: *mut [u32; 4],
    warps: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Signals {
    is_stored: u32,
    tickets: u32,
}

impl Exchange {
    pub(super) fn new(space: &mut Space, schedule: &Schedule) -> Self {
        let warps = schedule.parts_in_all() * MULTIPLIERS;
        Self {
            signals: space.take(warps as usize),
            sums: space.take((warps * ROOM) as usize),
            warps,
        }
    }

    pub(super) fn within(self, workspace: *mut u8) -> Self {
        Self {
            signals: relocate(self.signals, workspace),
            sums: relocate(self.sums, workspace),
            ..self
        }
    }

    /// Makes it ready for the next launch.
    ///
    /// # Safety
    /// The whole grid calls this, and nothing else uses the exchange.
    #[inline(always)]
    pub unsafe fn clear(&self, thread: impl Thread) {
        let mut warp = thread.index_in_grid();
        while warp < self.warps as usize {
            // SAFETY: the caller's.
            unsafe { thread.store(self.signals.add(warp), Signals { is_stored: 0, tickets: 0 }) };
            warp += (thread.blocks() * thread.threads()) as usize;
        }
    }

    /// Hands in this thread's `sums` for `part`, and says whether they have become those of the whole tile.
    ///
    /// # Safety
    /// The exchange has been cleared. Each warp that multiplies calls this once for each part, and in all
    /// parts of a tile a thread has the same elements.
    #[inline(always)]
    pub unsafe fn join<R: Real>(
        &self,
        thread: impl Thread,
        part: Part,
        sums: &mut Sums<R>,
    ) -> bool {
        if part.count == 1 {
            return true;
        }
        let (lane, len) = (thread.index() % WARP, Packet::<R>::LEN);
        let slot = |index: u32| (part.first + index) * MULTIPLIERS + thread.index() / WARP;
        let place = |index: u32, packet: usize| {
            let own =
                self.sums.cast::<Packet<R>>().wrapping_add((slot(index) * ROOM + lane) as usize);
            own.wrapping_add(packet * WARP as usize)
        };
        // SAFETY: each thread of each part has its own places, and the flags order their use. A warp waits
        // only for those with earlier tickets, which wait for nothing.
        unsafe {
            let signals = |index: u32| self.signals.add(slot(index) as usize);
            let tickets = &raw mut (*signals(0)).tickets;
            let ticket = if lane == 0 { thread.take_ticket(tickets, part.count) } else { 0 };
            let is_last = thread.shuffle(ticket, 0) == part.count - 1;
            // Only the first two parts can change places without changing the sum.
            let stays = is_last && part.index < 2;
            if !stays {
                for packet in 0..sums.len() / len {
                    let values = Packet::from_fn(|at| sums[packet * len + at]);
                    thread.store(place(part.index, packet), values);
                }
                // Adding to +0 would lose the sign of a sum that has underflowed.
                *sums = [-R::ZERO; _];
            }
            if !is_last {
                thread.warp_barrier();
                if lane == 0 {
                    thread.release(&raw mut (*signals(part.index)).is_stored, 1);
                }
                return false;
            }
            let is_missing = |other: u32| {
                // A branch here would make the assembler doubt that the warp stays together.
                let other = other.min(part.count - 1);
                (thread.acquire(&raw const (*signals(other)).is_stored) == 0)
                    & (other != part.index)
            };
            for first in (0..part.count).step_by(WARP as usize) {
                while thread.any(is_missing(first + lane)) {
                    thread.keep_waiting();
                }
            }
            thread.warp_barrier();
            for other in (0..part.count).filter(|&other| !stays || other != part.index) {
                let term = |at: usize| thread.load(place(other, at / len)).get(at % len);
                *sums = array::from_fn(
                    #[inline(always)]
                    |at| sums[at] + term(at),
                );
            }
        }
        true
    }
}
