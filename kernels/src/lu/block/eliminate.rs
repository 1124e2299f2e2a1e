//! The steps within a strip of columns: the chain that every matrix has to wait for.
//!
//! Rows are held in registers, and renumbered but not moved. Up to 64 are one warp's, which passes
//! a pivot row round by shuffles. With more, a thread has one, each warp offers its best in shared
//! memory, and a step takes one barrier.
//!
//! A key is the leading bits of a magnitude followed by the row or the warp that has it, so that a
//! search is a plain maximum and a step has no branch. If a pivot turns out to be in doubt, the
//! strip is eliminated again with every care.

use core::array;

use super::tile::{STRIP, Strip, Tile, WIDTH};
use crate::block::MERGE_BYTES;
use crate::lu::divisor::{Divisor, is_moderate, leading_bits};
use crate::lu::tall::eliminate_in_place;
use crate::lu::{PADDING, exchanged};
use crate::run::{read_run, write_run};
use crate::{Scalar, Thread, WARP};

/// The most rows that one warp takes alone.
pub const ALONE: u32 = 2 * WARP;
/// The bits of a key that say whose it is.
const OWNER: i32 = ALONE as i32 - 1;
/// In words, after the bids: whether each warp doubts a pivot, and whether any does.
const DOUBTS: u32 = 4 * WARP;
const VERDICT: u32 = DOUBTS + WARP;

/// A row of the strip as a step needs it, and the key that it won with.
struct Pivot<T> {
    x: Strip<T>,
    position: i32,
    key: i32,
}

/// A thread's rows of the strip that starts at step `first`.
struct Rows<T, const DEPTH: usize> {
    first: i32,
    x: [Strip<T>; DEPTH],
    positions: [i32; DEPTH],
    /// For a pivot row, its position just before it became that.
    origins: [i32; DEPTH],
    /// Zero unless some pivot was perhaps the wrong one, or too extreme for a plain reciprocal.
    doubts: u32,
}

impl<T: Scalar, const DEPTH: usize> Rows<T, DEPTH> {
    /// The warp's best row for step `s`, in the lane that the key ends with.
    #[inline(always)]
    fn search(&self, thread: impl Thread, lane: u32, s: usize) -> Pivot<T> {
        let key = |i: usize| {
            let takes_part = self.positions[i] >= self.first + s as i32;
            let bits = if takes_part { leading_bits(self.x[i][s]) } else { -1 };
            bits & !OWNER | (lane + WARP * i as u32) as i32
        };
        let is_second = DEPTH > 1 && key(DEPTH - 1) > key(0);
        let x = array::from_fn(|c| if is_second { self.x[DEPTH - 1][c] } else { self.x[0][c] });
        let position = if is_second { self.positions[DEPTH - 1] } else { self.positions[0] };
        Pivot { x, position, key: thread.warp_max(key(0).max(key(DEPTH - 1))) }
    }

    #[inline(always)]
    fn eliminate(&mut self, thread: impl Thread, s: usize, pivot: Pivot<T>) {
        let (step, divide) = (self.first + s as i32, Divisor::moderate(thread, pivot.x[s]));
        let mut is_clear = is_moderate::<T>(pivot.key);
        for i in 0..DEPTH {
            let (x, position) = (&mut self.x[i], &mut self.positions[i]);
            self.origins[i] = if *position == pivot.position { *position } else { self.origins[i] };
            *position = exchanged(*position, step, pivot.position);
            is_clear &= (*position <= step) | (x[s].abs1() < pivot.x[s].abs1());
            let multiplier = divide(x[s]);
            if *position > step {
                x[s] = multiplier;
                (s + 1..STRIP).for_each(|c| x[c] = (-multiplier).fma(pivot.x[c], x[c]));
            }
        }
        self.doubts = if is_clear { self.doubts } else { step as u32 + 1 };
    }
}

impl<T: Scalar, H: Thread> Tile<'_, T, H> {
    /// Factorises the strip of columns from `first` on, and notes its pivots. It ends with a barrier.
    ///
    /// # Safety
    /// The whole block calls this after a barrier.
    #[inline(always)]
    pub unsafe fn eliminate(self, first: u32) {
        let (thread, rows) = (self.thread, self.places.rows - first);
        let steps = (self.places.cols - first).min(WIDTH);
        // SAFETY: the caller's; barriers part the writes of the verdict and the strip from reads.
        unsafe {
            if rows > ALONE {
                self.eliminate_together(first, steps);
            } else if self.warp == 0 && rows > WARP {
                self.eliminate_alone::<2>(first, steps);
            } else if self.warp == 0 {
                self.eliminate_alone::<1>(first, steps);
            }
            thread.barrier();
            if thread.any(thread.load_shared::<u32>(VERDICT) != 0) {
                let corner = self.at(first, first);
                thread.barrier();
                eliminate_in_place(
                    thread,
                    [rows, steps],
                    |row, col| corner.down(row).across(col).get(),
                    |row, col, value| corner.down(row).across(col).set(value),
                    |step, row| self.set_pivot(first + step, first + row),
                );
                thread.barrier();
            }
        }
    }

    #[inline(always)]
    unsafe fn eliminate_alone<const DEPTH: usize>(self, first: u32, steps: u32) {
        // SAFETY: the strip is this warp's.
        let (thread, mut rows) = (self.thread, unsafe { self.take_rows::<DEPTH>(first) });
        for s in 0..STRIP {
            if s > 0 && s as u32 == steps {
                break;
            }
            let Pivot { mut x, position, key } = rows.search(thread, self.lane, s);
            (s..STRIP).for_each(|c| x[c] = thread.shuffle(x[c], key as u32));
            let position = thread.shuffle(position, key as u32);
            rows.eliminate(thread, s, Pivot { x, position, key });
        }
        thread.warp_barrier();
        // SAFETY: as above.
        unsafe { self.conclude(&rows, thread.any(rows.doubts != 0)) };
    }

    #[inline(always)]
    unsafe fn eliminate_together(self, first: u32, steps: u32) {
        let (thread, last_warp) = (self.thread, (self.places.rows - first - 1) / WARP);
        // Each lane looks at the offer of one warp.
        let (has_rows, rival) = (self.warp <= last_warp, self.lane.min(last_warp));
        // SAFETY: a row is one thread's. Two places for offers take turns, with a barrier for each.
        unsafe {
            let mut rows = self.take_rows::<1>(first);
            if has_rows {
                self.offer(0, rows.search(thread, self.lane, 0));
            }
            for s in 0..STRIP {
                if s > 0 && s as u32 == steps {
                    break;
                }
                thread.barrier();
                if has_rows {
                    rows.eliminate(thread, s, self.best_offer(s, rival));
                    if s + 1 < STRIP {
                        self.offer(s + 1, rows.search(thread, self.lane, s + 1));
                    }
                }
            }
            let doubts = thread.any(rows.doubts != 0);
            if self.lane == 0 {
                thread.store_shared(DOUBTS + self.warp, u32::from(doubts));
            }
            thread.barrier();
            self.conclude(&rows, thread.any(thread.load_shared::<u32>(DOUBTS + rival) != 0));
        }
    }

    #[inline(always)]
    unsafe fn take_rows<const DEPTH: usize>(self, first: u32) -> Rows<T, DEPTH> {
        let row = |i: usize| first + self.index + WARP * i as u32;
        let position = |i| if row(i) < self.places.rows { row(i) as i32 } else { PADDING };
        // SAFETY: the caller's.
        let x = array::from_fn(|i| unsafe { self.row(row(i), first) });
        let positions = array::from_fn(position);
        Rows { first: first as i32, x, positions, origins: [PADDING; DEPTH], doubts: 0 }
    }

    /// Gives the verdict and, unless it is doubt, puts the rows in their new places.
    #[inline(always)]
    unsafe fn conclude<const DEPTH: usize>(self, rows: &Rows<T, DEPTH>, is_in_doubt: bool) {
        // SAFETY: the caller's; no two rows have one position.
        unsafe {
            if self.index == 0 {
                self.thread.store_shared(VERDICT, u32::from(is_in_doubt));
            }
            if is_in_doubt {
                return;
            }
            for i in 0..DEPTH {
                self.set_row(rows.positions[i] as u32, rows.first as u32, &rows.x[i]);
                if rows.origins[i] != PADDING {
                    self.set_pivot(rows.positions[i] as u32, rows.origins[i] as u32);
                }
            }
        }
    }

    /// Where a warp's offer for step `s` is: its key and position, in pairs of words, and its row,
    /// in bytes.
    #[inline(always)]
    fn offer_at(warp: u32, s: usize) -> (u32, u32) {
        let turn = s as u32 % 2;
        (turn * WARP + warp, MERGE_BYTES + (2 * warp + turn) * size_of::<Strip<T>>() as u32)
    }

    #[inline(always)]
    unsafe fn offer(self, s: usize, Pivot { x, position, key }: Pivot<T>) {
        if key as u32 % WARP == self.lane {
            let (head, strip) = Self::offer_at(self.warp, s);
            // SAFETY: the caller's; the place is this warp's.
            unsafe {
                self.thread.store_shared(head, [key & !OWNER | self.warp as i32, position]);
                write_run(self.thread, strip, &x, s);
            }
        }
    }

    #[inline(always)]
    unsafe fn best_offer(self, s: usize, rival: u32) -> Pivot<T> {
        let thread = self.thread;
        // SAFETY: the caller's.
        unsafe {
            let key = thread.warp_max(thread.load_shared(2 * Self::offer_at(rival, s).0));
            let (head, strip) = Self::offer_at(key as u32 % WARP, s);
            let position = thread.load_shared(2 * head + 1);
            Pivot { x: read_run::<T, STRIP, 16>(thread, strip), position, key }
        }
    }
}
