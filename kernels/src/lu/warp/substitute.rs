//! Solving for a few right-hand sides while the factors are in the tile.
//!
//! The lanes share the elements of one column at a time, as they do the rows.

use super::shape::{MAX_DEPTH, Shaped};
use super::team::Team;
use crate::lu::divisor::Divisor;
use crate::{Mat, Scalar, Thread};

impl<T: Scalar, H: Thread, S: Shaped> Team<T, H, S> {
    /// `B ← A⁻¹·B`.
    ///
    /// # Safety
    /// The whole team calls this. Unless B has no columns, it has a matrix for each of the batch
    /// and the tile holds the factors.
    #[inline(always)]
    pub unsafe fn substitute(self, b: &Mat<T>) {
        let thread = self.thread;
        for col in 0..b.cols() {
            let (down, across) = (b.layout.rows.stride, b.layout.cols.stride);
            let exists = |i: usize| self.member() < self.count && self.row(i) < self.order;
            let (mut slots, mut x) = ([0; MAX_DEPTH], [T::ZERO; MAX_DEPTH]);
            // SAFETY: the column is this warp's, and a barrier parts its reads from its writes.
            unsafe {
                let column = self.origin(b).wrapping_offset(col as isize * across);
                for i in 0..Self::DEPTH {
                    slots[i] = self.slot_ending_at(self.row(i).min(self.order - 1));
                    if exists(i) {
                        x[i] = thread.load(column.offset(Self::row_in(slots[i]) as isize * down));
                    }
                }
                thread.warp_barrier();
                let factor =
                    |i: usize, step| thread.load_shared::<T>(self.element_at(slots[i], step));
                let steps =
                    |i: usize| Self::LANES * i as u32..self.order.min(Self::LANES * (i as u32 + 1));
                let holder = |step: u32| self.member() * Self::LANES + step % Self::LANES;

                for level in 0..Self::DEPTH {
                    for step in steps(level) {
                        let solved = thread.shuffle(x[level], holder(step));
                        for i in level..Self::DEPTH {
                            let updated = (-factor(i, step)).fma(solved, x[i]);
                            x[i] = if self.row(i) > step { updated } else { x[i] };
                        }
                    }
                }
                for level in (0..Self::DEPTH).rev() {
                    let pivot = factor(level, self.row(level).min(self.order - 1));
                    let divisor = Divisor::new(thread, pivot);
                    for step in steps(level).rev() {
                        let solved = thread.shuffle(divisor.divide(x[level]), holder(step));
                        for i in 0..level + 1 {
                            let updated = (-factor(i, step)).fma(solved, x[i]);
                            x[i] = if self.row(i) < step { updated } else { x[i] };
                        }
                    }
                    if exists(level) {
                        let at = column.offset(self.row(level) as isize * down);
                        thread.store(at, divisor.divide(x[level]));
                    }
                }
            }
        }
    }
}
