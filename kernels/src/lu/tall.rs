//! The kernels for matrices too large for shared memory.

use core::array;

use super::Record;
use super::divisor::Divisor;
use crate::accumulate::{Candidate, Extreme};
use crate::block::{MERGE_BYTES, merge_in_block};
use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Thread, WARP};

/// Overwrites each panel of a batch, of any height and a few columns, with its factors.
///
/// A block takes a panel and works in the first-level cache.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tall<T> {
    /// The panels, with at least as many rows as columns and at most [`Tall::WIDTH`] of those.
    pub a: Mat<T>,
    /// The pivots and the status.
    pub record: Record,
}

const WIDTH: usize = 16;
/// The elements of a row whose loads are in flight together.
const LOADS: usize = 4;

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
        let (matrix, shape) = (thread.block() as usize, [self.a.rows(), self.a.cols()]);
        // SAFETY: the panel and its record are this block's.
        unsafe {
            let origin = self.a.fetch(thread, matrix).origin;
            let (down, across) = (self.a.layout.rows.stride, self.a.layout.cols.stride);
            let at =
                |row: u32, col: u32| origin.offset(row as isize * down + col as isize * across);
            let zero = eliminate_in_place(
                thread,
                shape.map(|len| len as u32),
                |row, col| thread.load(at(row, col)),
                |row, col, value| thread.store(at(row, col), value),
                |step, row| self.record.exchange(thread, matrix, step, row),
            );
            if thread.index() == 0 {
                self.record.report(thread, matrix, zero);
            }
        }
    }
}

/// Factorises the panel that `get` reads and `set` writes, whatever its values. One thread gives
/// `note` each step and the row that it exchanged. Returns the first step whose pivot was zero.
///
/// A thread has whole rows, so one pass eliminates a column and looks for the next pivot.
///
/// # Safety
/// The whole block calls this. Until its next barrier it leaves alone the panel, and the first
/// [`MERGE_BYTES`] of shared memory and one row after them.
#[inline(always)]
pub(super) unsafe fn eliminate_in_place<T: Scalar>(
    thread: impl Thread,
    [rows, cols]: [u32; 2],
    get: impl Fn(u32, u32) -> T,
    set: impl Fn(u32, u32, T),
    note: impl Fn(u32, u32),
) -> Option<u32> {
    let (index, pivot_row, mut zero) = (thread.index(), MERGE_BYTES / size_of::<T>() as u32, None);
    let bid = |value, row: u32| Candidate::new::<T>(Extreme::Largest, value, row as usize);
    let own_rows = |from: u32| (from + index..rows).step_by(thread.threads() as usize);
    let first_column = own_rows(0).map(|row| bid(get(row, 0), row));
    let mut best = first_column.fold(Candidate::NONE, Candidate::merge);
    for step in 0..cols {
        // SAFETY: a barrier separates the phases of a step, within which no thread reads what
        // another writes.
        unsafe {
            // A block of one warp meets no barrier in the merge.
            thread.warp_barrier();
            let winner =
                merge_in_block(thread, best, Candidate::NONE, Candidate::merge).index as u32;
            if index < cols {
                let (upper, lower) = (get(step, index), get(winner, index));
                set(winner, index, upper);
                set(step, index, lower);
                thread.store_shared(pivot_row + index, lower);
            }
            if index == 0 {
                note(step, winner);
            }
            thread.barrier();

            let pivot: T = thread.load_shared(pivot_row + step);
            zero = zero.or((pivot == T::ZERO).then_some(step));
            let divide = Divisor::pivot(thread, pivot);
            best = Candidate::NONE;
            for row in own_rows(step + 1) {
                let multiplier = divide(get(row, step));
                set(row, step, multiplier);
                for first in (step + 1..cols).step_by(LOADS) {
                    let col = |offset: usize| (first + offset as u32).min(cols - 1);
                    let new: [T; LOADS] = array::from_fn(|offset| {
                        let above = thread.load_shared(pivot_row + col(offset));
                        (-multiplier).fma(above, get(row, col(offset)))
                    });
                    (0..LOADS).for_each(|offset| set(row, col(offset), new[offset]));
                    if first == step + 1 {
                        best = best.merge(bid(new[0], row));
                    }
                }
            }
        }
    }
    zero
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
        let matrix = thread.index_in_grid() / WARP as usize;
        if matrix >= self.lu.count() {
            return;
        }
        // SAFETY: the diagonal is stored, and each status belongs to one thread.
        unsafe {
            let lu = self.lu.fetch(thread, matrix);
            let pivot = |step| thread.load(lu.at(step as usize, step as usize));
            self.record.report_diagonal(thread, matrix, lu.rows() as u32, pivot);
        }
    }
}
