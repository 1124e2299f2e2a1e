//! The inverse from the factors in the tile. Lanes exchange nothing, and read the factors by
//! broadcast.

use core::array;

use super::search::Tag;
use super::shape::{MAX_DEPTH, STRIP, Shaped};
use super::team::{Part, Rows, Strip, Team};
use crate::lu::divisor::{Divisor, Scale};
use crate::lu::{Record, exchanged};
use crate::{Scalar, Thread, WARP};

impl<T: Scalar, H: Thread, S: Shaped> Team<T, H, S> {
    /// The recorded pivots of this thread's turns, if they are `wanted`. Any other step
    /// exchanges nothing.
    ///
    /// # Safety
    /// If they are wanted, `record` has the batch's pivots.
    #[inline(always)]
    pub unsafe fn load_pivots(self, record: &Record, wanted: bool) -> Rows<u32> {
        let mut pivots = [0; MAX_DEPTH];
        for turn in 0..Self::DEPTH {
            let (member, step) = self.pivot_in_turn(turn);
            pivots[turn] = step + 1;
            if wanted && member < self.count && step < self.order {
                let at = record.pivot(self.first + member as usize, step);
                // SAFETY: the caller's.
                pivots[turn] = unsafe { self.thread.load(at) };
            }
        }
        pivots
    }

    /// Leaves the factors `x` in shared memory as [`Self::factorize`] would have.
    ///
    /// # Safety
    /// The whole team calls this, its shared memory is free, and the pivots are in range.
    #[inline(always)]
    pub unsafe fn adopt_factors(self, pivots: &Rows<u32>, x: &Part<T>) {
        let thread = self.thread;
        // SAFETY: barriers part the phases, in each of which a place has one writer.
        unsafe {
            for turn in 0..Self::DEPTH {
                thread.store_shared(self.note_at(0, self.holder(turn)), pivots[turn] - 1);
            }
            thread.warp_barrier();
            for turn in 0..Self::DEPTH {
                let (member, position) = self.pivot_in_turn(turn);
                let row = self.row_ending_at(member, position.min(self.order - 1));
                let slot = row / Self::LANES * WARP + member * Self::LANES + row % Self::LANES;
                thread.store_shared(self.step_at(member, position), Tag::new(0, slot));
            }
            thread.warp_barrier();
            for i in 0..Self::DEPTH {
                if self.row(i) < self.order {
                    let slot = self.slot_ending_at(self.row(i));
                    for p in 0..Self::STRIPS {
                        self.write_strip(slot, p as u32, &x[p][i]);
                    }
                }
            }
            thread.warp_barrier();
        }
    }

    /// Follows `position` back through the exchanges in the notes.
    #[inline(always)]
    unsafe fn row_ending_at(self, member: u32, position: u32) -> u32 {
        let mut row = position;
        for strip in (0..self.strips()).rev() {
            // SAFETY: the notes were written before the last barrier.
            let others: Strip<u32> =
                unsafe { self.thread.load_shared(self.note_at(member, 0) / 4 + strip) };
            for s in (0..STRIP).rev() {
                row = exchanged(row, strip * STRIP as u32 + s as u32, others[s]);
            }
        }
        row
    }

    /// Makes `x` the Z of the factors.
    ///
    /// # Safety
    /// The whole team calls this, and the tile holds the factors.
    #[inline(always)]
    pub unsafe fn invert(self, x: &mut Part<T>) {
        for p in 0..Self::STRIPS {
            for i in 0..Self::DEPTH {
                let diagonal = self.row(i).wrapping_sub((p * STRIP) as u32);
                x[p][i] = array::from_fn(|c| if diagonal == c as u32 { T::ONE } else { T::ZERO });
            }
        }
        // SAFETY: the caller's.
        unsafe {
            self.invert_diagonal();
            for strip in 0..self.strips() {
                self.sweep::<true>(x, strip);
            }
            for strip in (0..self.strips()).rev() {
                self.sweep::<false>(x, strip);
            }
        }
    }

    /// Replaces each pivot with the reciprocal of its scaled value, and notes the scale.
    #[inline(always)]
    unsafe fn invert_diagonal(self) {
        let thread = self.thread;
        thread.warp_barrier();
        for i in 0..Self::DEPTH {
            let step = self.row(i);
            if step < self.order {
                // SAFETY: each pivot has one thread.
                unsafe {
                    let at = self.element_at(self.slot_ending_at(step), step);
                    let (scale, inverse) =
                        Divisor::<T>::new(thread, thread.load_shared(at)).inverse();
                    thread.store_shared(at, inverse);
                    thread.store_shared(self.note_at(self.member(), step), scale);
                }
            }
        }
        thread.warp_barrier();
    }

    /// Solves for the columns of `strip`, with U if `UPPER` and else with L, and takes them out of
    /// the columns that are still to come.
    #[inline(always)]
    unsafe fn sweep<const UPPER: bool>(self, x: &mut Part<T>, strip: u32) {
        // Seeing through `strip`, the compiler copies the sweep for each one. With more than four
        // the instruction cache overflows, which takes up to three times as long.
        let is_hidden = Self::STRIPS > 4;
        let strip = if is_hidden { self.thread.shuffle(strip, 0) } else { strip };
        let mut solved = [[T::ZERO; STRIP]; MAX_DEPTH];
        // SAFETY: the tile is only read.
        unsafe {
            let slots = self.pivot_slots(strip);
            for p in 0..Self::STRIPS {
                if p as u32 == strip {
                    self.solve_within::<UPPER>(&mut x[p], &slots, strip);
                    solved = x[p];
                }
            }
            for p in 0..Self::STRIPS {
                let later = p as u32;
                if if UPPER { (later > strip) & (later < self.strips()) } else { later < strip } {
                    self.subtract_product(&mut x[p], &solved, &slots, later);
                }
            }
        }
    }

    /// Solves with the triangle on the diagonal of `strip`. Columns past the last become zero.
    #[inline(always)]
    unsafe fn solve_within<const UPPER: bool>(
        self,
        x: &mut Rows<Strip<T>>,
        slots: &Strip<u32>,
        strip: u32,
    ) {
        // SAFETY: the factors and the notes were written before the last barrier.
        let scales: Strip<Scale> = unsafe { self.thread.peek_shared(self.notes_at(strip)) };
        for turn in 0..STRIP {
            let s = if UPPER { turn } else { STRIP - 1 - turn };
            // SAFETY: as above.
            let factors = unsafe { self.read_strip(slots[s], strip) };
            for i in 0..Self::DEPTH {
                if UPPER {
                    let quotient = scales[s].apply(x[i][s]) * factors[s];
                    let exists = s == 0 || strip * (STRIP as u32) + (s as u32) < self.order;
                    x[i][s] = if exists { quotient } else { T::ZERO };
                }
                for c in if UPPER { s + 1..STRIP } else { 0..s } {
                    x[i][c] = (-x[i][s]).fma(factors[c], x[i][c]);
                }
            }
        }
    }
}
