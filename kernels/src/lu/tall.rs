//! The kernels for matrices too large for registers.

use core::array;

use super::Record;
use super::divisor::Divisor;
use super::shape::STRIP;
use crate::accumulate::{Candidate, Extreme};
use crate::block::{MERGE_BYTES, merge_in_block, merge_in_warp};
use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Thread, WARP};

/// Overwrites each panel of a batch, of any height and a few columns, with its factors.
///
/// A block takes a panel and works in the first-level cache. A thread has whole rows, so one pass
/// makes the exchange, eliminates the column and looks for the next pivot.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tall<T> {
    /// The panels, with at least as many rows as columns and at most [`Tall::WIDTH`] of those.
    pub a: Mat<T>,
    /// The pivots and the status.
    pub record: Record,
}

const WIDTH: usize = 16;

impl<T> Tall<T> {
    /// The most columns in a panel.
    pub const WIDTH: usize = WIDTH;
}

impl<T: Scalar> Kernel for Tall<T> {
    const NAME: Name = Name { family: "tall_lu", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = 512;
    const MIN_BLOCKS: Option<u32> = Some(if size_of::<T>() <= 8 { 2 } else { 1 });

    fn geometry(&self, _: &Limits) -> Geometry {
        let threads = self.a.rows().min(Self::MAX_THREADS as usize) as u32;
        let shared_bytes = MERGE_BYTES + (WIDTH * size_of::<T>()) as u32;
        Geometry { shared_bytes, ..Geometry::new(self.a.count(), threads.next_multiple_of(WARP)) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (rows, cols) = (self.a.rows() as u32, self.a.cols() as u32);
        let (matrix, index, mut zero) = (thread.block() as usize, thread.index(), None);
        let pivot_row = MERGE_BYTES / size_of::<T>() as u32;
        // SAFETY: indices are within the panel, and a barrier separates the phases of a step,
        // within which no thread reads what another writes.
        unsafe {
            let origin = self.a.fetch(thread, matrix).origin;
            let (down, across) = (self.a.layout.rows.stride, self.a.layout.cols.stride);
            let at =
                |row: u32, col: u32| origin.offset(row as isize * down + col as isize * across);
            let bid = |value, row: u32| Candidate::new::<T>(Extreme::Largest, value, row as usize);
            let own_rows = |from: u32| (from + index..rows).step_by(thread.threads() as usize);

            let first_column = own_rows(0).map(|row| bid(thread.load(at(row, 0)), row));
            let mut best = first_column.fold(Candidate::NONE, Candidate::merge);
            for step in 0..cols {
                // A block of one warp meets no barrier in the merge.
                thread.warp_barrier();
                let winner =
                    merge_in_block(thread, best, Candidate::NONE, Candidate::merge).index as u32;
                if index < cols {
                    let (upper, lower) =
                        (thread.load(at(step, index)), thread.load(at(winner, index)));
                    thread.store(at(winner, index), upper);
                    thread.store(at(step, index), lower);
                    thread.store_shared(pivot_row + index, lower);
                }
                if index == 0 {
                    thread.store(self.record.pivot(matrix, step), self.record.first + winner + 1);
                }
                thread.barrier();

                let pivot: T = thread.load_shared(pivot_row + step);
                zero = zero.or((pivot == T::ZERO).then_some(step));
                let divisor = Divisor::new(thread, if pivot == T::ZERO { T::ONE } else { pivot });
                best = Candidate::NONE;
                for row in own_rows(step + 1) {
                    let multiplier = divisor.divide(thread.load(at(row, step)));
                    thread.store(at(row, step), multiplier);
                    for first in (step + 1..cols).step_by(STRIP) {
                        let col = |offset: usize| (first + offset as u32).min(cols - 1);
                        let new: [T; STRIP] = array::from_fn(|offset| {
                            let above = thread.load_shared(pivot_row + col(offset));
                            (-multiplier).fma(above, thread.load(at(row, col(offset))))
                        });
                        (0..STRIP)
                            .for_each(|offset| thread.store(at(row, col(offset)), new[offset]));
                        if first == step + 1 {
                            best = best.merge(bid(new[0], row));
                        }
                    }
                }
            }
            if index == 0 {
                self.record.report(thread, matrix, zero);
            }
        }
    }
}

/// Finds the first zero on each matrix's diagonal, with a warp for each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindZeroPivot<T> {
    /// The factors.
    pub lu: Mat<T>,
    /// Where the status goes.
    pub record: Record,
}

impl<T: Scalar> Kernel for FindZeroPivot<T> {
    const NAME: Name = Name { family: "find_zero_pivot", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = 128;

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry::for_threads(self.lu.count() * WARP as usize, Self::MAX_THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (matrix, lane) = (thread.index_in_grid() / WARP as usize, thread.index() % WARP);
        if matrix >= self.lu.count() {
            return;
        }
        // SAFETY: the diagonal is stored, and each status belongs to one thread.
        unsafe {
            let lu = self.lu.fetch(thread, matrix);
            let mut steps = (lane..lu.rows() as u32).step_by(WARP as usize);
            let zero = steps.find(|&k| thread.load(lu.at(k as usize, k as usize)) == T::ZERO);
            let zero = merge_in_warp(thread, zero.unwrap_or(u32::MAX), u32::min);
            if lane == 0 {
                self.record.report(thread, matrix, (zero != u32::MAX).then_some(zero));
            }
        }
    }
}
