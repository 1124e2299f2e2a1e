//! The inverse, in place of the factors. A thread has one row, and finds a strip of it at a time.

use core::array;

use super::product::Lines;
use super::tile::{STRIP, Strip, Tile, WIDTH};
use crate::lu::divisor::Divisor;
use crate::lu::exchanged;
use crate::{Scalar, Thread, WARP};

impl<T: Scalar, H: Thread> Tile<'_, T, H> {
    /// Overwrites the factors with Z, and each pivot with the column of Z that is the inverse's
    /// column there. It ends with a barrier.
    ///
    /// # Safety
    /// The whole block calls this after a barrier, and the factors are square.
    #[inline(always)]
    pub unsafe fn invert(self) {
        let strips = self.places.sides / WIDTH;
        // SAFETY: the caller's.
        unsafe {
            self.prepare();
            (0..strips).for_each(|strip| self.solve_with_u(strip * WIDTH));
            self.thread.barrier();
            (0..strips).rev().for_each(|strip| self.solve_with_l(strip * WIDTH));
        }
        self.thread.barrier();
    }

    /// Inverts the diagonal, turns the exchanges into a permutation, and clears the rows that pad
    /// L, which will be terms of products.
    #[inline(always)]
    unsafe fn prepare(self) {
        let (order, padded, own) = (self.places.cols, self.places.sides, self.index);
        // SAFETY: a column is one thread's, and a barrier parts the pivots' reads from their writes.
        unsafe {
            if own < order {
                let (scale, inverse) = Divisor::new(self.thread, self.at(own, own).get()).inverse();
                self.at(own, own).set(inverse);
                self.set_scale(own, scale);
            }
            if own < padded {
                (order..padded).for_each(|row| self.at(row, own).set(T::ZERO));
            }
            let mut position = own;
            for strip in 0..padded / WIDTH {
                let (first, pivots) = (strip * WIDTH, self.pivots(strip * WIDTH));
                for s in 0..STRIP {
                    position = exchanged(position, first + s as u32, pivots[s]);
                }
            }
            self.thread.barrier();
            if own < padded {
                self.set_pivot(own, position);
            }
        }
    }

    /// Overwrites the strip of U from column `first` on with that of Y, which is zero in the padding.
    #[inline(always)]
    unsafe fn solve_with_u(self, first: u32) {
        let (row, top, col) = (self.index, self.warp * WARP, |s: usize| first + s as u32);
        let mut y: Strip<T> = array::from_fn(|s| if row == col(s) { T::ONE } else { T::ZERO });
        // SAFETY: a barrier parts the strip's reads from its writes, which only their warp reads.
        unsafe {
            if top <= first {
                // Past its own rows a warp needs no mask, which costs much beside real arithmetic.
                let dense = if T::IS_COMPLEX { first } else { first.min(top + WARP) };
                self.subtract_product(&mut y, (Lines::UpperRows, row), first, top..dense);
                self.subtract_product(&mut y, (Lines::Rows, row), first, dense..first);
                let (corner, scales) = (self.at(first, first), self.scales(first));
                for s in 0..STRIP {
                    let u: Strip<T> = corner.across(s as u32).column();
                    (0..s).for_each(|k| y[s] = (-y[k]).fma(u[k], y[s]));
                    y[s] = scales[s].apply(y[s]) * u[s];
                }
            }
            self.thread.barrier();
            let (own, last) = (self.at(row, first), self.places.cols - 1);
            for s in 0..STRIP {
                if row <= col(s).min(last) {
                    own.across(s as u32).set(if col(s) <= last { y[s] } else { T::ZERO });
                }
            }
            self.thread.warp_barrier();
        }
    }

    /// Overwrites the strip of Y and L from column `first` on with that of Z.
    #[inline(always)]
    unsafe fn solve_with_l(self, first: u32) {
        let (row, later) = (self.index, first + WIDTH..self.places.sides);
        // SAFETY: a barrier parts the strip's reads from its writes, which only their warp reads.
        unsafe {
            let (corner, both) = (self.at(first, first), self.row(row, first));
            let mut z = array::from_fn(|s| if row <= first + s as u32 { both[s] } else { T::ZERO });
            self.subtract_product(&mut z, (Lines::Rows, row), first, later);
            for s in (0..STRIP).rev() {
                let l: Strip<T> = corner.across(s as u32).column();
                (s + 1..STRIP).rev().for_each(|k| z[s] = (-z[k]).fma(l[k], z[s]));
            }
            self.thread.barrier();
            self.set_row(row, first, &z);
            self.thread.warp_barrier();
        }
    }
}
