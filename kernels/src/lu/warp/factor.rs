//! The factorisation: for each strip, elimination within it, then an update of rank four.

use core::array;

use bytemuck::Pod;

use super::search::{Bid, Tag, guess_winner};
use super::shape::{MAX_DEPTH, STRIP, Shaped};
use super::team::{Part, Rows, Strip, Team};
use crate::block::merge_in_lanes;
use crate::lu::Record;
use crate::lu::divisor::Divisor;
use crate::{Scalar, Thread, WARP};

/// A pivot row, and the multiples of it that a thread's rows would lose.
struct Choice<T> {
    tag: Tag,
    pivot_row: Strip<T>,
    multipliers: Rows<T>,
}

impl<T: Scalar, H: Thread, S: Shaped> Team<T, H, S> {
    /// The rows that a thread starts with.
    #[inline(always)]
    pub fn own_rows(self) -> Rows<Tag> {
        let tag = |i| Tag::new(self.row(i) as i32, self.slot(i));
        array::from_fn(|i| if self.row(i) < self.order { tag(i) } else { Tag::PADDING })
    }

    /// Takes the steps from `strip` on, which is where `x` starts. It leaves the factors in the tile,
    /// each row in its slot, and the steps that say where the rows end. It ends with a barrier.
    ///
    /// # Safety
    /// The whole team calls this, and nothing is reading those parts of its shared memory.
    #[inline(always)]
    pub unsafe fn factorize(self, x: &mut Part<T>, held: &mut Rows<Tag>, mut strip: u32) {
        // SAFETY: a strip of the tile is read after the barrier that follows its elimination.
        unsafe {
            loop {
                self.finish_strip(&mut x[0], held, strip);
                self.thread.warp_barrier();
                if strip + 1 == self.strips() {
                    return;
                }
                self.update(x, held, strip);
                strip += 1;
            }
        }
    }

    /// Eliminates the columns of `strip` and stores it.
    #[inline(always)]
    unsafe fn finish_strip(self, x: &mut Rows<Strip<T>>, held: &mut Rows<Tag>, strip: u32) {
        let (first, mut tags) = (strip * STRIP as u32, [Tag(0); STRIP]);
        for s in 0..STRIP {
            tags[s] = if s == 0 || first + (s as u32) < self.order {
                self.eliminate(x, held, s, first as i32 + s as i32)
            } else {
                tags[0]
            };
        }
        // SAFETY: each place has one writer, and any other thread read it before the last barrier.
        unsafe {
            if self.row(0) == 0 {
                self.thread.store_shared(self.steps_at(strip), tags);
            }
            for i in 0..Self::DEPTH {
                if held[i].is_from(first as i32) {
                    self.write_strip(held[i].slot(), strip, &x[i]);
                }
            }
        }
    }

    /// Takes `step`, in column `s` of the strip `x`, and returns the pivot row as it was before.
    #[inline(always)]
    fn eliminate(self, x: &mut Rows<Strip<T>>, held: &mut Rows<Tag>, s: usize, step: i32) -> Tag {
        let thread = self.thread;
        // The guess is followed while the warp votes on it, which shortens the chain of steps.
        let (guess, is_in_doubt) =
            guess_winner(thread, Self::SHAPE, self.lane, |i| (x[i][s], held[i].is_from(step)));
        let mut choice = self.choose(x, held, s, guess, |it| Divisor::moderate(thread, it));
        if thread.any(is_in_doubt) {
            let bid = |i: usize| {
                Bid::new(
                    x[i][s],
                    Tag::new(held[i].position(), self.holder(i)),
                    held[i].is_from(step),
                )
            };
            let best = (1..Self::DEPTH).fold(bid(0), |best, i| best.merge::<T>(bid(i)));
            let holder = best.winner::<T>(thread, Self::LANES).slot();
            choice = self.choose(x, held, s, holder, |it| Divisor::pivot(thread, it));
        }
        let Choice { tag, pivot_row, multipliers } = choice;
        for i in 0..Self::DEPTH {
            held[i] = held[i].exchanged(step, tag);
        }
        for i in 0..Self::DEPTH {
            if held[i].is_from(step + 1) {
                x[i][s] = multipliers[i];
                for c in s + 1..STRIP {
                    x[i][c] = (-multipliers[i]).fma(pivot_row[c], x[i][c]);
                }
            }
        }
        tag
    }

    /// What follows from taking the row of `holder` as the pivot row in column `s` of the strip `x`.
    #[inline(always)]
    fn choose<D: Fn(T) -> T>(
        self,
        x: &Rows<Strip<T>>,
        held: &Rows<Tag>,
        s: usize,
        holder: u32,
        divider: impl Fn(T) -> D,
    ) -> Choice<T> {
        let (mut pivot_row, mut multipliers) = ([T::ZERO; STRIP], [T::ZERO; MAX_DEPTH]);
        (s..STRIP).for_each(|c| pivot_row[c] = self.of_row(holder, |i| x[i][c]));
        let tag = Tag(self.of_row(holder, |i| held[i].0));
        let divide = divider(pivot_row[s]);
        (0..Self::DEPTH).for_each(|i| multipliers[i] = divide(x[i][s]));
        Choice { tag, pivot_row, multipliers }
    }

    /// The `value` of the row of `holder`, from the thread that has it. The whole warp calls this.
    #[inline(always)]
    fn of_row<V: Pod>(self, holder: u32, value: impl Fn(usize) -> V) -> V {
        let mut chosen = value(0);
        for i in 1..Self::DEPTH {
            let other = value(i);
            chosen = if holder >= WARP * i as u32 { other } else { chosen };
        }
        self.thread.shuffle(chosen, holder)
    }

    /// Applies the steps of `strip`, which is `x[0]`, to the later strips. Those move up by one,
    /// which costs nothing as part of the product. A pivot row is final once it is in the tile, so
    /// its registers may then hold anything.
    #[inline(always)]
    unsafe fn update(self, x: &mut Part<T>, held: &Rows<Tag>, strip: u32) {
        let exists = |p: usize| p == 1 || strip + (p as u32) < self.strips();
        // SAFETY: barriers part the three phases.
        unsafe {
            let slots = self.pivot_slots(strip);
            for i in 0..Self::DEPTH {
                let is = |s: usize| slots[s] == held[i].slot();
                if is(0) | is(1) | is(2) | is(3) {
                    for p in 1..Self::STRIPS {
                        if exists(p) {
                            self.write_strip(held[i].slot(), strip + p as u32, &x[p][i]);
                        }
                    }
                }
            }
            self.thread.warp_barrier();
            self.finish_pivot_rows(&slots, strip, strip + 1);
            self.thread.warp_barrier();

            let multipliers = x[0];
            for p in 1..Self::STRIPS {
                if !exists(p) {
                    break;
                }
                x[p - 1] = x[p];
                self.subtract_product(&mut x[p - 1], &multipliers, &slots, strip + p as u32);
            }
        }
    }

    /// Eliminates the pivot rows of `strip` from each other in the strips `from` a later one on. A
    /// lane takes a column at a time.
    ///
    /// # Safety
    /// The rows were written before the last barrier, or in the same columns by this thread.
    #[inline(always)]
    pub unsafe fn finish_pivot_rows(self, slots: &Strip<u32>, strip: u32, from: u32) {
        let thread = self.thread;
        // SAFETY: the caller's, and a column is one lane's.
        unsafe {
            let l: Strip<Strip<T>> = array::from_fn(|s| self.read_strip(slots[s], strip));
            let mut col = from * STRIP as u32 + self.row(0);
            while col < self.order {
                let at = |s: usize| self.element_at(slots[s], col);
                let mut u: Strip<T> = array::from_fn(|s| thread.load_shared(at(s)));
                for s in 1..STRIP {
                    for earlier in 0..s {
                        u[s] = (-u[earlier]).fma(l[s][earlier], u[s]);
                    }
                    thread.store_shared(at(s), u[s]);
                }
                col += Self::LANES;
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
                let slot = self.slot_ending_at(self.row(i).min(self.order - 1));
                for p in 0..Self::STRIPS {
                    x[p][i] = self.read_strip(slot, p as u32);
                }
            }
        }
    }

    /// The matrix and the step that this thread takes on its `turn`, when the team goes through
    /// the pivots in the order of memory.
    #[inline(always)]
    pub fn pivot_in_turn(self, turn: usize) -> (u32, u32) {
        (self.holder(turn) / Self::ROWS, self.holder(turn) % Self::ROWS)
    }

    /// Records the row exchanges.
    ///
    /// # Safety
    /// The tile holds the factors, and `record` is the batch's.
    #[inline(always)]
    pub unsafe fn store_pivots(self, record: &Record) {
        for turn in 0..Self::DEPTH {
            let (member, step) = self.pivot_in_turn(turn);
            if member < self.count && step < self.order {
                // SAFETY: the caller's; each pivot has one thread.
                unsafe {
                    let tag: Tag = self.thread.load_shared(self.step_at(member, step));
                    let matrix = self.first + member as usize;
                    record.exchange(self.thread, matrix, step, tag.position() as u32);
                }
            }
        }
    }

    /// Records the first zero on each diagonal.
    ///
    /// # Safety
    /// The tile holds the factors, and `record` is the batch's.
    #[inline(always)]
    pub unsafe fn report(self, record: &Record) {
        let (thread, mut zero) = (self.thread, u32::MAX);
        // SAFETY: the caller's; each matrix has one thread with its row 0.
        unsafe {
            for i in (0..Self::DEPTH).rev() {
                let step = self.row(i).min(self.order - 1);
                let pivot: T = thread.load_shared(self.element_at(self.slot_ending_at(step), step));
                zero = if pivot == T::ZERO { step } else { zero };
            }
            let zero = merge_in_lanes(thread, zero, Self::LANES, u32::min);
            if self.row(0) == 0 && self.member() < self.count {
                let matrix = self.first + self.member() as usize;
                record.report(thread, matrix, (zero != u32::MAX).then_some(zero));
            }
        }
    }
}
