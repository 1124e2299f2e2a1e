//! Inspecting the pivots of a factorisation. One thread takes each short, serial job.

use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Thread};

const THREADS: u32 = 128;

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
