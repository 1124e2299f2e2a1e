//! Moving a matrix between global memory and the tile.
//!
//! The lanes of a warp lie along whichever axis is nearer to contiguous in global memory, and the
//! warps take strips of the other in turn.

use core::array;

use super::tile::{STRIP, Tile, WIDTH};
use crate::{Axis, Layout, Mat, Scalar, Thread, WARP};

impl<T: Scalar, H: Thread> Tile<'_, T, H> {
    /// Starts copying the block's matrix of `batch` to the tile.
    ///
    /// # Safety
    /// The tile is free.
    #[inline(always)]
    pub unsafe fn fetch(self, batch: &Mat<T>) {
        // SAFETY: the caller's; each element has one thread.
        unsafe { self.walk(batch, |row, col| self.at(row, col), |at, to| to.fetch(at)) };
    }

    /// Writes the block's matrix of `batch`, whose elements `get` gives.
    ///
    /// # Safety
    /// The matrix is this block's.
    #[inline(always)]
    pub unsafe fn store(self, batch: &Mat<T>, get: impl Fn(u32, u32) -> T) {
        // SAFETY: the caller's; each element has one thread.
        unsafe { self.walk(batch, get, |at, value| self.thread.store(at, value)) };
    }

    /// Gives `visit` the address of each of this thread's elements, and what `prepare` made of its
    /// row and column.
    #[inline(always)]
    unsafe fn walk<V: Copy>(
        self,
        batch: &Mat<T>,
        prepare: impl Fn(u32, u32) -> V,
        visit: impl Fn(*mut T, V),
    ) {
        // SAFETY: there is a block for each matrix.
        let origin = unsafe { batch.fetch(self.thread, self.thread.block() as usize).origin };
        let go = |[along, between]: [Axis; 2], prepare: &dyn Fn(u32, u32) -> V| {
            let (lines, mut place) = (between.len as u32, self.lane);
            while place < along.len as u32 {
                let (start, mut line) =
                    (origin.wrapping_offset(place as isize * along.stride), self.warp * WIDTH);
                let mut at = start.wrapping_offset(line as isize * between.stride);
                while line + WIDTH <= lines {
                    let (prepared, mut next): ([V; STRIP], _) =
                        (array::from_fn(|s| prepare(place, line + s as u32)), at);
                    for s in 0..STRIP {
                        visit(next, prepared[s]);
                        next = next.wrapping_offset(between.stride);
                    }
                    let turn = self.places.warps * WIDTH;
                    (line, at) = (line + turn, at.wrapping_offset(turn as isize * between.stride));
                }
                while line < lines {
                    visit(at, prepare(place, line));
                    (line, at) = (line + 1, at.wrapping_offset(between.stride));
                }
                place += WARP;
            }
        };
        let Layout { rows, cols, .. } = batch.layout;
        if batch.layout.is_row_major() {
            go([cols, rows], &|col, row| prepare(row, col));
        } else {
            go([rows, cols], &prepare);
        }
    }
}
