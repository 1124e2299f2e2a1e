//! The factorisation: for each strip, elimination within it, then an update of rank four.

use core::array;

use bytemuck::Pod;

use super::divisor::Divisor;
use super::search::{Bid, Tag, clear_winner};
use super::shape::{MAX_DEPTH, STRIP};
use super::team::{Part, Rows, Strip, Team};
use super::{Record, exchanged};
use crate::{Scalar, Thread, WARP};

/// The position of a row that only pads the matrix: it has always been eliminated.
const PADDING: i32 = -1;

impl<T: Scalar, H: Thread, const N: usize> Team<T, H, N> {
    /// Leaves the factors of `x` in the tile, each row in the slot it was loaded into, and the
    /// steps that say where the rows end. It ends with a barrier.
    ///
    /// # Safety
    /// The whole team calls this, and its shared memory is free.
    #[inline(always)]
    pub unsafe fn factorize(self, x: &mut Part<T>) {
        let mut positions: Rows<i32> =
            array::from_fn(|i| if self.row(i) < self.rows { self.row(i) as i32 } else { PADDING });
        // A warp's strips move up as it finishes them, so that `x[0]` is always strip `next`.
        let (mut strip, mut next) = (0, self.warp);
        // SAFETY: a warp writes only its own strips of the tile; others read one after the barrier
        // that follows its elimination, and it is not written again.
        unsafe {
            if Self::WARPS > 1 && self.owns(0) {
                for i in 0..Self::DEPTH {
                    self.thread.store_shared(self.note_at(0, self.slot(i)), positions[i]);
                }
            }
            loop {
                if self.owns(strip) {
                    self.finish_strip(&mut x[0], &mut positions, strip);
                }
                self.barrier();
                if strip + 1 == self.strips() {
                    return;
                }
                if self.owns(strip) {
                    for p in 1..Self::STRIPS * usize::from(Self::WARPS > 1) {
                        x[p - 1] = x[p];
                    }
                    next += Self::WARPS;
                }
                if Self::WARPS == 1 || Self::STRIPS > 1 || next < self.strips() {
                    self.update(x, strip, next);
                }
                strip += 1;
            }
        }
    }

    /// Eliminates the columns of `strip` and stores it. `positions` pass from warp to warp in the notes.
    #[inline(always)]
    unsafe fn finish_strip(self, x: &mut Rows<Strip<T>>, positions: &mut Rows<i32>, strip: u32) {
        let (thread, first) = (self.thread, strip * STRIP as u32);
        let note = |i| self.note_at(0, self.slot(i));
        // SAFETY: the notes were written by this thread or before the last barrier.
        unsafe {
            if Self::WARPS > 1 {
                for i in 0..Self::DEPTH {
                    positions[i] = thread.load_shared(note(i));
                }
            }
            let mut tags = [Tag(0); STRIP];
            for s in 0..STRIP {
                tags[s] = if s == 0 || first + (s as u32) < self.cols {
                    self.eliminate(x, positions, s, first as i32 + s as i32)
                } else {
                    tags[0]
                };
            }
            if self.row(0) == 0 {
                thread.store_shared(self.steps_at(strip), tags);
            }
            for i in 0..Self::DEPTH {
                if positions[i] >= first as i32 {
                    self.write_strip(self.strip_at(self.slot(i), strip), 1, &x[i]);
                }
                if Self::WARPS > 1 {
                    thread.store_shared(note(i), positions[i]);
                }
            }
            // The rows of a tall panel that are never pivots.
            if strip + 1 == self.strips() && self.rows > self.cols {
                for i in 0..Self::DEPTH {
                    if positions[i] >= self.cols as i32 {
                        let at = self.step_at(self.member(), positions[i] as u32);
                        thread.store_shared(at, Tag::new(positions[i], self.slot(i)));
                    }
                }
            }
        }
    }

    /// Takes `step`, in column `s` of the strip `x`, and returns the pivot row as it was before.
    #[inline(always)]
    fn eliminate(
        self,
        x: &mut Rows<Strip<T>>,
        positions: &mut Rows<i32>,
        s: usize,
        step: i32,
    ) -> Tag {
        let thread = self.thread;
        let clear =
            clear_winner(thread, Self::SHAPE, self.lane, |i| (x[i][s], positions[i] >= step));
        let slot = clear.unwrap_or_else(|| {
            let bid = |i: usize| {
                Bid::new(x[i][s], Tag::new(positions[i], self.slot(i)), positions[i] >= step)
            };
            let best = (1..Self::DEPTH).fold(bid(0), |best, i| best.merge::<T>(bid(i)));
            best.winner::<T>(thread, Self::LANES).slot()
        });
        let mut pivot_row = x[0];
        for c in s..STRIP {
            pivot_row[c] = self.of_row(slot, |i| x[i][c]);
        }
        let position = self.of_row(slot, |i| positions[i]);
        for i in 0..Self::DEPTH {
            positions[i] = exchanged(positions[i], step, position);
        }

        let mut multipliers = [T::ZERO; MAX_DEPTH];
        if clear.is_some() {
            let divide = Divisor::moderate(thread, pivot_row[s]);
            (0..Self::DEPTH).for_each(|i| multipliers[i] = divide(x[i][s]));
        } else {
            let pivot = if pivot_row[s] == T::ZERO { T::ONE } else { pivot_row[s] };
            let divisor = Divisor::new(thread, pivot);
            (0..Self::DEPTH).for_each(|i| multipliers[i] = divisor.divide(x[i][s]));
        }
        for i in 0..Self::DEPTH {
            if positions[i] > step {
                x[i][s] = multipliers[i];
                for c in s + 1..STRIP {
                    x[i][c] = (-multipliers[i]).fma(pivot_row[c], x[i][c]);
                }
            }
        }
        Tag::new(position, slot)
    }

    /// The `value` of the row in `slot`, from the thread that has it. The whole warp calls this.
    #[inline(always)]
    fn of_row<V: Pod>(self, slot: u32, value: impl Fn(usize) -> V) -> V {
        let mut chosen = value(0);
        for i in 1..Self::DEPTH {
            let other = value(i);
            chosen = if slot >= WARP * i as u32 { other } else { chosen };
        }
        if Self::LANES == 1 { chosen } else { self.thread.shuffle(chosen, slot) }
    }

    /// Applies the steps of `strip` to this warp's later strips, of which `next` is the first.
    /// A pivot row is final once it is in the tile, so its registers may then hold anything.
    #[inline(always)]
    unsafe fn update(self, x: &mut Part<T>, strip: u32, next: u32) {
        let own = |p: usize| next + Self::WARPS * p as u32;
        // A single warp's strips move up every time, which costs nothing as part of the product.
        let shift = usize::from(Self::WARPS == 1);
        let most = Self::STRIPS - shift;
        // A single warp has a strip left, and one with a single strip comes here only if it has.
        let exists = |p: usize| (p == 0 && (shift == 1 || most == 1)) || own(p) < self.strips();
        // SAFETY: only this warp uses its later strips, and its barriers part the three phases.
        unsafe {
            let slots = self.pivot_slots(strip);
            for i in 0..Self::DEPTH {
                let is = |s: usize| slots[s] == self.slot(i);
                if is(0) | is(1) | is(2) | is(3) {
                    for p in 0..most {
                        if exists(p) {
                            self.write_strip(
                                self.strip_at(self.slot(i), own(p)),
                                1,
                                &x[p + shift][i],
                            );
                        }
                    }
                }
            }
            self.thread.warp_barrier();
            self.finish_pivot_rows(&slots, strip, next);
            self.thread.warp_barrier();

            let mut multipliers = [[T::ZERO; STRIP]; MAX_DEPTH];
            for i in 0..Self::DEPTH {
                multipliers[i] = self.read_strip(self.strip_at(self.slot(i), strip), 1);
            }
            for p in 0..most {
                if exists(p) {
                    x[p] = x[p + shift];
                    self.subtract_product(&mut x[p], &multipliers, &slots, own(p));
                }
            }
        }
    }

    /// Eliminates the pivot rows of `strip` from each other in this warp's strips from `next` on.
    /// A lane takes a column at a time.
    #[inline(always)]
    unsafe fn finish_pivot_rows(self, slots: &Strip<u32>, strip: u32, next: u32) {
        let (thread, width) = (self.thread, STRIP as u32);
        let column = |index: u32| (next + index / width * Self::WARPS) * width + index % width;
        // SAFETY: the rows were written before the last barrier, and a column is one lane's.
        unsafe {
            let l: Strip<Strip<T>> =
                array::from_fn(|s| self.read_strip(self.strip_at(slots[s], strip), 1));
            let mut index = self.row(0);
            while column(index) < self.strips() * width {
                let at = |s: usize| self.element_at(slots[s], column(index));
                let mut u: Strip<T> = array::from_fn(|s| thread.load_shared(at(s)));
                for s in 1..STRIP {
                    for earlier in 0..s {
                        u[s] = (-l[s][earlier]).fma(u[earlier], u[s]);
                    }
                    thread.store_shared(at(s), u[s]);
                }
                index += Self::LANES;
            }
        }
    }

    /// Reads the factors from the tile, with their rows in order.
    ///
    /// # Safety
    /// The tile holds the factors.
    #[inline(always)]
    pub unsafe fn collect_factors(self, x: &mut Part<T>) {
        for i in 0..Self::DEPTH {
            // SAFETY: the caller's.
            unsafe {
                let slot = self.slot_ending_at(self.row(i).min(self.rows - 1));
                for p in 0..Self::STRIPS {
                    x[p][i] = self.read_strip(self.strip_at(slot, self.strip(p)), 1);
                }
            }
        }
    }

    /// The matrix and the step that this thread takes on its `turn`, when the team goes through
    /// the pivots in the order of memory.
    #[inline(always)]
    pub fn pivot_in_turn(self, turn: usize) -> (u32, u32) {
        (self.slot(turn) / Self::ROWS, self.slot(turn) % Self::ROWS)
    }

    /// Records the row exchanges.
    ///
    /// # Safety
    /// The tile holds the factors, and `record` is the batch's.
    #[inline(always)]
    pub unsafe fn store_pivots(self, record: &Record) {
        for turn in 0..Self::DEPTH {
            let (member, step) = self.pivot_in_turn(turn);
            if self.owns(turn as u32) && member < self.count && step < self.cols {
                // SAFETY: the caller's; each pivot has one thread.
                unsafe {
                    let tag: Tag = self.thread.load_shared(self.step_at(member, step));
                    let row = record.first + tag.position() as u32 + 1;
                    self.thread.store(record.pivot(self.first + member as usize, step), row);
                }
            }
        }
    }

    /// Records the first zero on each diagonal. Only the first warp reads the tile for this.
    ///
    /// # Safety
    /// The tile holds the factors, and `record` is the batch's.
    #[inline(always)]
    pub unsafe fn report(self, record: &Record) {
        if self.warp != 0 {
            return;
        }
        let (thread, mut zero) = (self.thread, u32::MAX);
        // SAFETY: the caller's; each matrix has one thread with its row 0.
        unsafe {
            for i in (0..Self::DEPTH).rev() {
                let step = self.row(i).min(self.cols - 1);
                let pivot: T = thread.load_shared(self.element_at(self.slot_ending_at(step), step));
                zero = if pivot == T::ZERO { step } else { zero };
            }
            for level in 0..Self::LANES.ilog2() {
                zero = zero.min(thread.shuffle(zero, self.lane ^ (1 << level)));
            }
            if self.row(0) == 0 && self.member() < self.count {
                let matrix = self.first + self.member() as usize;
                record.report(thread, matrix, (zero != u32::MAX).then_some(zero));
            }
        }
    }
}
