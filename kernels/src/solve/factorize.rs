//! LU factorisation with partial pivoting.
//!
//! A block takes one matrix and eliminates a column at a time, working in the first-level cache.

use crate::accumulate::{Candidate, Extreme};
use crate::block::{MERGE_BYTES, merge_in_block};
use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Thread, WARP};

/// Overwrites each square matrix of a batch with L and U.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Factorize<T> {
    /// The matrices.
    pub a: Mat<T>,
    /// For each matrix and step, the row that was exchanged, counted from 1.
    pub pivots: *mut u32,
    /// For each matrix, its first zero pivot counted from 1, or 0.
    pub status: *mut u32,
}

impl<T: Scalar> Kernel for Factorize<T> {
    const NAME: Name = Name { family: "factorize", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = 512;
    const MIN_BLOCKS: Option<u32> = Some(1);

    fn geometry(&self, _: &Limits) -> Geometry {
        let warps = (self.a.rows() / 16).pow(2).clamp(1, (Self::MAX_THREADS / WARP) as usize);
        Geometry { shared_bytes: MERGE_BYTES, ..Geometry::new(self.a.count(), warps as u32 * WARP) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (order, matrix) = (self.a.rows(), thread.block() as usize);
        let (index, threads, warp) =
            (thread.index() as usize, thread.threads() as usize, WARP as usize);
        let mut status = 0;
        // SAFETY: indices are below the order, and a barrier separates the phases of a step, within
        // which no thread reads what another writes.
        unsafe {
            let a = self.a.fetch(thread, matrix);
            let at = |i: usize, j: usize| {
                a.origin
                    .offset(i as isize * a.layout.rows.stride + j as isize * a.layout.cols.stride)
            };
            for k in 0..order {
                let candidates = (k + index..order)
                    .step_by(threads)
                    .map(|i| Candidate::new(Extreme::Largest, thread.load(at(i, k)), i));
                let best = candidates.fold(Candidate::NONE, Candidate::merge);
                let row =
                    merge_in_block(thread, best, Candidate::NONE, Candidate::merge).index as usize;
                let pivot = thread.load(at(row, k));
                if index == 0 {
                    thread.store(self.pivots.add(matrix * order + k), row as u32 + 1);
                }
                if pivot == T::ZERO && status == 0 {
                    status = k as u32 + 1;
                }
                thread.barrier();

                for j in (index..order).step_by(threads) {
                    let (upper, lower) = (thread.load(at(k, j)), thread.load(at(row, j)));
                    thread.store(at(k, j), lower);
                    thread.store(at(row, j), upper);
                }
                thread.barrier();

                if pivot != T::ZERO {
                    for i in (k + 1 + index..order).step_by(threads) {
                        thread.store(at(i, k), thread.load(at(i, k)).divide(pivot));
                    }
                }
                thread.barrier();

                for j in (k + 1 + index / warp..order).step_by(threads / warp) {
                    let u = -thread.load(at(k, j));
                    for i in (k + 1 + index % warp..order).step_by(warp) {
                        thread.store(at(i, j), thread.load(at(i, k)).fma(u, thread.load(at(i, j))));
                    }
                }
                thread.barrier();
            }
            if index == 0 {
                thread.store(self.status.add(matrix), status);
            }
        }
    }
}
