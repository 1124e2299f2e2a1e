//! Solving with U for the right-hand sides in the tile. The factorisation has solved with L.

use super::tile::{Cell, STRIP, Strip, Tile, WIDTH};
use crate::lu::divisor::Divisor;
use crate::{Mat, Scalar, Thread};

impl<T: Scalar, H: Thread> Tile<'_, T, H> {
    /// Starts copying the block's matrix of `b` to the columns after the matrix.
    ///
    /// # Safety
    /// The tile has room for them, and a thread for each row.
    #[inline(always)]
    pub unsafe fn fetch_sides(self, b: &Mat<T>) {
        // SAFETY: the caller's.
        unsafe { self.for_own_sides(b, |at, cell| cell.fetch(at)) };
    }

    /// Writes `U⁻¹` times the right-hand sides to the block's matrix of `b`.
    ///
    /// A thread has one row. Each warp finds a strip's unknowns for itself, which takes no longer
    /// than one would.
    ///
    /// # Safety
    /// The whole block calls this, and the tile holds square factors.
    #[inline(always)]
    pub unsafe fn substitute(self, b: &Mat<T>) {
        let (order, row, count) = (self.places.cols, self.index, b.cols() as u32);
        for strip in (0..self.places.sides / WIDTH).rev() {
            let first = strip * WIDTH;
            // SAFETY: barriers part the reads of the strip's rows from the writes to them.
            unsafe {
                let u = self.row(row, first);
                let own = (first + self.lane % WIDTH).min(order - 1);
                let (scale, inverse) = Divisor::new(self.thread, self.at(own, own).get()).inverse();
                for col in self.places.sides..self.places.sides + count {
                    let mut x: Strip<T> = self.at(first, col).column();
                    let mut value = if row < order { self.at(row, col).get() } else { T::ZERO };
                    for s in (0..STRIP).rev() {
                        let step = first + s as u32;
                        if step < order {
                            let known = self.thread.shuffle(scale.apply(x[s]) * inverse, s as u32);
                            let above: Strip<T> = self.at(first, step).column();
                            (0..s).for_each(|k| x[k] = (-known).fma(above[k], x[k]));
                            value = if row == step { known } else { value };
                            value = if row < step { (-known).fma(u[s], value) } else { value };
                        }
                    }
                    self.thread.barrier();
                    if row < order.min(first + WIDTH) {
                        self.at(row, col).set(value);
                    }
                }
                self.thread.barrier();
            }
        }
        // SAFETY: the row is this thread's.
        unsafe { self.for_own_sides(b, |at, cell| self.thread.store(at, cell.get())) };
    }

    /// Gives `visit` both places of each right-hand side's element in this thread's row.
    #[inline(always)]
    unsafe fn for_own_sides(self, b: &Mat<T>, visit: impl Fn(*mut T, Cell<T, H>)) {
        // SAFETY: there is a block for each matrix.
        let b = unsafe { b.fetch(self.thread, self.thread.block() as usize) };
        let at = b.walk([self.index as usize, 0], [0, 1]);
        if self.index < self.places.rows {
            (0..b.cols()).for_each(|col| {
                visit(at(col), self.at(self.index, self.places.sides + col as u32))
            });
        }
    }
}
