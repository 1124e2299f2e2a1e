//! Applying and inspecting the pivots of a factorisation. One thread takes each short, serial job.

use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Thread};

const THREADS: u32 = 128;

/// Exchanges the rows of each B as its factorisation did.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Permute<T> {
    /// For each matrix and step, a row counted from 1.
    pub pivots: *const u32,
    /// Whether to undo the exchanges instead.
    pub backwards: bool,
    /// The matrices.
    pub b: Mat<T>,
}

impl<T: Scalar> Kernel for Permute<T> {
    const NAME: Name = Name { family: "permute", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry::for_threads(self.b.cols() * self.b.count(), THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (order, column) = (self.b.rows(), thread.index_in_grid());
        let (matrix, col) = (column / self.b.cols(), column % self.b.cols());
        if matrix >= self.b.count() {
            return;
        }
        // SAFETY: pivots are in range, and each column belongs to one thread.
        unsafe {
            let b = self.b.fetch(thread, matrix);
            for step in 0..order {
                let row = if self.backwards { order - 1 - step } else { step };
                let other = thread.load(self.pivots.add(matrix * order + row)) as usize - 1;
                let (x, y) = (thread.load(b.at(row, col)), thread.load(b.at(other, col)));
                thread.store(b.at(row, col), y);
                thread.store(b.at(other, col), x);
            }
        }
    }
}

/// Finds the first zero on each matrix's diagonal.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindZeroPivot<T> {
    /// The factors.
    pub lu: Mat<T>,
    /// For each matrix, the position counted from 1, or 0.
    pub status: *mut u32,
}

impl<T: Scalar> Kernel for FindZeroPivot<T> {
    const NAME: Name = Name { family: "find_zero_pivot", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry::for_threads(self.lu.count(), THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let matrix = thread.index_in_grid();
        if matrix < self.lu.count() {
            // SAFETY: the diagonal is stored, and each status belongs to one thread.
            unsafe {
                let lu = self.lu.fetch(thread, matrix);
                let zero = (0..lu.rows()).position(|k| thread.load(lu.at(k, k)) == T::ZERO);
                thread.store(self.status.add(matrix), zero.map_or(0, |k| k as u32 + 1));
            }
        }
    }
}
