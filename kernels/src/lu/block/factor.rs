//! The factorisation, in Crout's order: a strip of L's columns, then a strip of U's rows.

use core::ops::Range;

use super::product::Lines;
use super::tile::{STRIP, Strip, Tile, WIDTH};
use crate::{Scalar, Thread, WARP};

/// After this many steps the whole rest of the matrix is updated. One strip's product has work for
/// only some of the warps, so its terms are kept few.
const SPAN: u32 = 32;

impl<T: Scalar, H: Thread> Tile<'_, T, H> {
    /// Overwrites the matrix with its factors, and any right-hand sides with `L⁻¹·P` times them.
    /// It ends with a barrier.
    ///
    /// # Safety
    /// The whole block calls this after a barrier.
    #[inline(always)]
    pub unsafe fn factorize(self) {
        // The steps before `settled` have been applied to everything.
        let (mut first, mut settled) = (0, 0);
        while first < self.places.cols {
            let (tile, settles) = (self.afresh(), first - settled == SPAN);
            // SAFETY: each phase ends with a barrier.
            unsafe {
                if first > 0 {
                    let end = if settles { self.places.end } else { first + WIDTH };
                    tile.update_columns(settled..first, end);
                }
                settled = if settles { first } else { settled };
                tile.eliminate(first);
                tile.exchange_rows(first);
                tile.finish_rows(settled..first);
            }
            first += WIDTH;
        }
    }

    /// Applies `steps` to the rows after them, in the columns from there to `end`. The warps take
    /// pieces of 32 rows and a strip in turn.
    #[inline(always)]
    unsafe fn update_columns(self, steps: Range<u32>, end: u32) {
        let (mut top, mut col) = (steps.end, steps.end + self.warp * WIDTH);
        while top < self.places.rows {
            if col < end {
                let row = top + self.lane;
                // SAFETY: each piece has one warp, and the factors lie outside all of them.
                unsafe {
                    let mut x = self.row(row, col);
                    self.subtract_product(&mut x, (Lines::Rows, row), col, steps.clone());
                    self.set_row(row, col, &x);
                }
                col += self.places.warps * WIDTH;
            } else {
                (top, col) = (top + WARP, col - (end - steps.end));
            }
        }
        self.thread.barrier();
    }

    /// Makes the exchanges of the strip from `first` on in all the other columns.
    #[inline(always)]
    unsafe fn exchange_rows(self, first: u32) {
        self.for_each(self.places.end - WIDTH, |index| {
            let top = self.at(0, if index < first { index } else { index + WIDTH });
            // SAFETY: a column is one thread's. No step exchanges with an earlier one's row.
            unsafe {
                let (own, pivots, mut x) = (top.down(first), self.pivots(first), [T::ZERO; STRIP]);
                for s in 0..STRIP {
                    let other = top.down(pivots[s]);
                    x[s] = other.get();
                    other.set(own.down(s as u32).get());
                }
                own.set_column(&x);
            }
        });
        self.thread.barrier();
    }

    /// Applies `steps` to the strip of rows after them, and then the strip's own.
    #[inline(always)]
    unsafe fn finish_rows(self, steps: Range<u32>) {
        let (first, end) = (steps.end, self.places.end);
        let (corner, mut left) = (self.at(first, first), first + WIDTH + self.warp * WARP);
        while left < end {
            let col = left + self.lane;
            let own = self.at(first, col);
            // SAFETY: a column is one thread's, and the factors lie above or to the left.
            unsafe {
                let mut x = if col < end { own.column() } else { [T::ZERO; STRIP] };
                self.subtract_product(&mut x, (Lines::Columns, col), first, steps.clone());
                for s in 0..STRIP {
                    let l: Strip<T> = corner.across(s as u32).column();
                    (s + 1..STRIP).for_each(|r| x[r] = (-x[s]).fma(l[r], x[r]));
                }
                if col < end {
                    own.set_column(&x);
                }
            }
            left += self.threads();
        }
        self.thread.barrier();
    }
}
