//! Moving matrices between global memory and registers.
//!
//! Neighbouring lanes always touch neighbouring memory, and all of a thread's loads are in flight
//! at once. For column-major matrices that leaves each element with the thread that wants it.
//! Row-major ones, and those too small for their lanes to fill a sector, are reordered in the
//! memory of the tile.

use core::array;

use super::shape::{STRIP, Shaped};
use super::team::{Part, Strip, Team};
use crate::{Axis, Mat, Scalar, Thread};

/// The warps from one that prefetches to the one that it does so for.
const AHEAD: usize = 1024;

/// How the elements of an operand are gone through: along lines, which are columns or rows.
#[derive(Clone, Copy)]
struct Walk {
    /// Whether elements pass through shared memory.
    is_staged: bool,
    /// From one element of a line to the next, and from one line to the next: in bytes of global
    /// memory, and in elements of shared memory.
    global: [i32; 2],
    shared: [u32; 2],
}

/// An element on a [`Walk`].
#[derive(Clone, Copy)]
struct Stop {
    member: u32,
    line: u32,
    place: u32,
}

impl<T: Scalar, H: Thread, S: Shaped> Team<T, H, S> {
    const IS_NARROW: bool = Self::SHAPE.is_narrow();
    const STAGING: (u32, u32) = Self::SHAPE.staging_pitches();

    /// Where this thread's matrix is, or else the team's last.
    ///
    /// # Safety
    /// `batch` has the team's matrices.
    #[inline(always)]
    pub unsafe fn origin(self, batch: &Mat<T>) -> *mut T {
        let matrix = self.first + self.member().min(self.count - 1) as usize;
        // SAFETY: the caller's.
        unsafe { batch.fetch(self.thread, matrix).origin }
    }

    /// Fetches the entries of a list that a later warp starts by waiting for.
    #[inline(always)]
    pub fn prefetch_list(self, batch: &Mat<T>) {
        let ahead = AHEAD * Self::SHAPE.matrices() as usize;
        if !batch.list.is_null() && ahead <= self.first {
            self.thread.prefetch(batch.list.wrapping_add(self.first - ahead));
        }
    }

    /// Reads the team's matrices into `x`. The last matrix, row and column are repeated to fill it,
    /// so that no load needs a condition.
    ///
    /// # Safety
    /// The whole team calls this, its shared memory is free, and `batch` has its matrices.
    #[inline(always)]
    pub unsafe fn load(self, batch: &Mat<T>, x: &mut Part<T>) {
        let (thread, walk) = (self.thread, self.walk(batch));
        // SAFETY: the caller's. Each element has one thread, and barriers part writes from reads.
        unsafe {
            let origin = self.origin(batch);
            Self::for_each(|p, i, c| {
                let Stop { member, line, place } = self.stop(p, i, c);
                let stop = Stop {
                    member,
                    line: line.min(self.order - 1),
                    place: place.min(self.order - 1),
                };
                x[p][i][c] = batch.decode(thread.load(self.address(origin, walk, stop)));
            });
            self.prefetch_list(batch);
            if walk.is_staged {
                Self::for_each(|p, i, c| {
                    thread.store_shared(self.staged(walk.shared, self.stop(p, i, c)), x[p][i][c]);
                });
                thread.warp_barrier();
                Self::for_each(|p, i, c| {
                    x[p][i][c] = thread.load_shared(self.staged(Self::UPRIGHT, self.own(p, i, c)));
                });
                thread.warp_barrier();
            }
        }
    }

    /// Writes `x`. If it is `permuted`, column k goes to the row that ended at position k.
    ///
    /// # Safety
    /// The whole team calls this, the steps are those of the factors, and `batch` has its matrices.
    #[inline(always)]
    pub unsafe fn store(self, x: &mut Part<T>, permuted: bool, batch: &Mat<T>) {
        let (thread, walk) = (self.thread, self.walk(batch));
        // SAFETY: the caller's. Each element has one thread, and barriers part writes from reads.
        unsafe {
            let origin = self.origin(batch);
            if walk.is_staged {
                thread.warp_barrier();
                for p in 0..Self::STRIPS {
                    let cols = self.destinations(p, permuted);
                    for c in 0..STRIP {
                        for i in 0..Self::DEPTH {
                            let own = self.own(p, i, c);
                            if own.line < self.order {
                                let at = self.staged(Self::UPRIGHT, Stop { line: cols[c], ..own });
                                thread.store_shared(at, x[p][i][c]);
                            }
                        }
                    }
                }
                thread.warp_barrier();
                Self::for_each(|p, i, c| {
                    x[p][i][c] = thread.peek_shared(self.staged(walk.shared, self.stop(p, i, c)));
                });
            }
            for p in 0..Self::STRIPS {
                let cols = self.destinations(p, permuted && !walk.is_staged);
                for c in 0..STRIP {
                    for i in 0..Self::DEPTH {
                        let stop = self.stop(p, i, c);
                        let line = if Self::IS_NARROW { stop.line } else { cols[c] };
                        let at = self.address(origin, walk, Stop { line, ..stop });
                        if self.exists(stop) {
                            thread.store(at, x[p][i][c]);
                        }
                    }
                }
            }
        }
    }

    /// The steps in shared memory of a walk along columns.
    const UPRIGHT: [u32; 2] = [Self::STAGING.0, 1];

    #[inline(always)]
    fn walk(self, batch: &Mat<T>) -> Walk {
        let bytes = |axis: Axis| (axis.stride as i32).wrapping_mul(size_of::<T>() as i32);
        let (down, across) = (bytes(batch.layout.rows), bytes(batch.layout.cols));
        let by_rows =
            Self::ROWS == Self::SHAPE.cols() && across.unsigned_abs() < down.unsigned_abs();
        Walk {
            is_staged: by_rows || Self::IS_NARROW,
            global: if by_rows { [across, down] } else { [down, across] },
            // A constant wherever only a walk along rows is staged.
            shared: if by_rows || !Self::IS_NARROW { [1, Self::STAGING.0] } else { Self::UPRIGHT },
        }
    }

    /// Calls `action` with the strip, the row and the column of each element of a [`Part`].
    #[inline(always)]
    fn for_each(mut action: impl FnMut(usize, usize, usize)) {
        for p in 0..Self::STRIPS {
            for c in 0..STRIP {
                for i in 0..Self::DEPTH {
                    action(p, i, c);
                }
            }
        }
    }

    /// The element that this thread computes with, on a walk along columns.
    #[inline(always)]
    fn own(self, p: usize, i: usize, c: usize) -> Stop {
        let line = (p * STRIP + c) as u32;
        Stop { member: self.member(), line, place: self.row(i) }
    }

    /// The element that this thread moves.
    #[inline(always)]
    fn stop(self, p: usize, i: usize, c: usize) -> Stop {
        if !Self::IS_NARROW {
            return self.own(p, i, c);
        }
        let index = self.holder((p * STRIP + c) * Self::DEPTH + i);
        let (line, cols) = (index / Self::ROWS, Self::SHAPE.cols());
        Stop { member: line / cols, line: line % cols, place: index % Self::ROWS }
    }

    #[inline(always)]
    fn exists(self, stop: Stop) -> bool {
        (stop.member < self.count) & (stop.place < self.order) & (stop.line < self.order)
    }

    /// Where an element is, given each thread's [`Self::origin`]. The whole warp calls this.
    #[inline(always)]
    fn address(self, mut origin: *mut T, walk: Walk, stop: Stop) -> *mut T {
        if Self::IS_NARROW {
            origin = self.thread.shuffle(origin as u64, stop.member * Self::LANES) as *mut T;
        }
        let [along, between] = walk.global;
        let offset = |index: u32, step: i32| index as i32 as isize * step as isize;
        origin
            .wrapping_byte_offset(offset(stop.place, along))
            .wrapping_byte_offset(offset(stop.line, between))
    }

    #[inline(always)]
    fn staged(self, [along, between]: [u32; 2], stop: Stop) -> u32 {
        self.tile() + stop.member * Self::STAGING.1 + stop.place * along + stop.line * between
    }

    /// The columns that those of strip `p` are stored in.
    #[inline(always)]
    unsafe fn destinations(self, p: usize, permuted: bool) -> Strip<u32> {
        if permuted && (p as u32) < self.strips() {
            // SAFETY: the steps were written before the last barrier.
            let slots = unsafe { self.pivot_slots(p as u32) };
            array::from_fn(|c| Self::row_in(slots[c]))
        } else {
            array::from_fn(|c| self.own(p, 0, c).line)
        }
    }
}
