//! The choice of path for LU factorisations and inverses. The times are an H100's, for batches of
//! 2²⁵ elements.

use ferroblas_kernels::lu::{Job, ORDERS, Overhang, PerBlock, PerThread, Shape, Tall, Task};
use ferroblas_kernels::{Kernel, Kind, Limits, WARP};

use super::{Planner, RESERVED_BYTES, logged};
use crate::Scalar;

/// The most right-hand sides that the factorisation solves for itself, one after the other.
const FUSED_COLUMNS: usize = 4;
/// The largest order for [`PerThread`]: in `Complex64` the next would not fit in registers.
const THREAD_ORDER: usize = 6;
/// Matrices for each multiprocessor up to which only the time for one of them matters.
const FEW_MATRICES: usize = 8;
/// A thread is slow on a matrix of this size: 4000 of order 6 in `Complex64` take 12.5 µs, and 9.7
/// in warps. It makes up for that from `LONG_THREAD_QUEUE` matrices for each multiprocessor.
const LONG_THREAD_BYTES: usize = 256;
const LONG_THREAD_QUEUE: usize = 48;
/// The order up to which the launches of a blocked path cost more than they can save.
const UNBLOCKED_ORDER: usize = 64;

/// A kernel that does a whole [`Job`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LuKernel {
    Thread { order: usize },
    Warp { order: usize },
    Overhang { over: usize },
    Block { is_thrifty: bool },
}

#[derive(Debug, PartialEq)]
pub enum FactorPath {
    Whole(LuKernel),
    /// The kernel for a few columns of any height.
    Tall,
    /// The columns before `at`, an update of the others, and then those.
    Halve {
        at: usize,
    },
}

impl Planner {
    /// For a job with no right-hand sides, on a matrix or on a panel that is no wider than high.
    pub fn factorization<T: Scalar>(&self, job: &Job<T>) -> FactorPath {
        let (cols, narrowest) = (job.input.cols(), Tall::<T>::WIDTH);
        let path = match self.lu_kernel(job) {
            Some(kernel) => FactorPath::Whole(kernel),
            None if cols <= narrowest => FactorPath::Tall,
            None => FactorPath::Halve { at: (cols / 2).next_multiple_of(narrowest) },
        };
        logged("factorisation", &job.input, path)
    }

    /// The kernel that does all of a job on square matrices in one launch.
    pub fn fused_lu<T: Scalar>(&self, job: &Job<T>) -> Option<LuKernel> {
        let is_wanted = job.b.cols() <= FUSED_COLUMNS && !self.cublas_only;
        logged("fused factorisation", &job.input, is_wanted.then(|| self.lu_kernel(job)).flatten())
    }

    fn lu_kernel<T: Scalar>(&self, job: &Job<T>) -> Option<LuKernel> {
        let (order, is_square) = (job.input.rows(), job.input.rows() == job.input.cols());
        let (queued, limits) = (self.queued(job), &self.limits);
        let is_long =
            || order * order * size_of::<T>() >= LONG_THREAD_BYTES && queued < LONG_THREAD_QUEUE;
        if is_square && order <= THREAD_ORDER && !is_long() && self.runs::<PerThread<T, 1>>() {
            return Some(LuKernel::Thread { order });
        }
        if is_square && Overhang::<T, 16>::suits(job, limits) {
            return Some(LuKernel::Overhang { over: 16 });
        }
        if is_square && Overhang::<T, 32>::suits(job, limits) {
            return Some(LuKernel::Overhang { over: 32 });
        }
        // At order 32 a block inverts factors in 237 µs in `f64`, and a warp in 259. One matrix of
        // order 22 takes them 6.7 and 9.0.
        let warp_order = match (job.task, T::KIND) {
            (Task::InvertFactors, Kind::C64) => 20,
            (Task::InvertFactors, _) if queued <= FEW_MATRICES && self.runs::<PerBlock<T>>() => 16,
            (Task::InvertFactors, _) => 28,
            _ => usize::MAX,
        };
        let suits = |&most: &usize| Shape::of::<T>(most).suits(job, limits);
        let instance = ORDERS.into_iter().find(|&most| order <= most).filter(suits);
        match instance.filter(|_| is_square && order <= warp_order) {
            Some(order) => Some(LuKernel::Warp { order }),
            None => self.lu_block(job),
        }
    }

    fn lu_block<T: Scalar>(&self, job: &Job<T>) -> Option<LuKernel> {
        let (Limits { multiprocessors, shared_bytes, .. }, a) = (self.limits, &job.input);
        let bytes = PerBlock::<T>::shared_bytes([a.rows(), a.cols()], job.b.cols())?;
        let room = (shared_bytes + RESERVED_BYTES) / (bytes + RESERVED_BYTES);
        let queued = self.queued(job);
        let prefers_parts = match job.task {
            // One or two blocks leave most of a multiprocessor idle. In `f64` at order 128, halves
            // take 760 µs against 1000, and at order 100, 725 against 769.
            Task::Factorize => room <= 2 && queued > room as usize,
            // Solves on the tensor cores invert order 128 in 780 µs against 980. They also spread
            // a matrix over the GPU: one of order 68 takes 15 µs against 25.
            Task::InvertFactors => {
                room == 1 && (T::KIND != Kind::C32 || a.cols() > 128)
                    || a.count() * a.cols() <= 16 * multiprocessors as usize
            }
            Task::Invert => false,
        };
        let is_parted = a.cols() > UNBLOCKED_ORDER && prefers_parts;
        // One warp is better than two if registers limit the blocks, or if it is complex arithmetic
        // that has to be spread over the four schedulers: 593 µs against 742 at order 49.
        let enough = if T::IS_COMPLEX { 4 } else { PerBlock::<T>::MAX_THREADS / (2 * WARP) + 1 };
        let is_thrifty = queued.min(room as usize) >= enough as usize;
        (room > 0 && !is_parted && self.runs::<PerBlock<T>>())
            .then_some(LuKernel::Block { is_thrifty })
    }

    /// The matrices for each multiprocessor.
    fn queued<T: Scalar>(&self, job: &Job<T>) -> usize {
        job.input.count().div_ceil(self.limits.multiprocessors as usize)
    }

    fn runs<K: Kernel>(&self) -> bool {
        K::TARGET.runs_on(self.limits.capability)
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use std::ptr;

    use ferroblas_kernels::lu::Record;
    use ferroblas_kernels::{Layout, Mat};
    use num_complex::Complex64;

    use super::FactorPath::{Halve, Tall, Whole};
    use super::LuKernel::{Block, Overhang, Thread, Warp};
    use super::*;

    const HOPPER: Planner = planner((9, 0), 227);
    const TURING: Planner = planner((7, 5), 64);
    const WIDE: LuKernel = Block { is_thrifty: false };

    const fn planner(capability: (u32, u32), kibibytes: u32) -> Planner {
        let limits = Limits { capability, multiprocessors: 64, shared_bytes: kibibytes << 10 };
        Planner { limits, cublas_only: false, splits: true }
    }

    fn job<T: Scalar>(task: Task, [rows, cols, count]: [usize; 3]) -> Job<T> {
        let a = Mat::new(ptr::null_mut(), Layout::column_major(rows, cols, count));
        let (pivots, status) = (ptr::null_mut(), ptr::null_mut());
        Job::new(task, a, a, Record { pivots, status, order: rows as u32, first: 0 })
    }

    fn many(rows: usize, cols: usize) -> Job<f64> {
        job(Task::Factorize, [rows, cols, 10_000])
    }

    #[test]
    fn an_order_takes_the_fewest_threads_that_hold_it() {
        for (order, kernel) in [
            (1, Thread { order: 1 }),
            (5, Thread { order: 5 }),
            (16, Warp { order: 16 }),
            (17, Overhang { over: 16 }),
            (25, Warp { order: 32 }),
            (33, Overhang { over: 32 }),
            (48, Overhang { over: 32 }),
            (96, WIDE),
        ] {
            assert_eq!(HOPPER.factorization(&many(order, order)), Whole(kernel));
            assert_eq!(HOPPER.fused_lu(&many(order, order)), Some(kernel));
        }
    }

    #[test]
    fn a_few_matrices_get_more_threads() {
        let few = |task, order| HOPPER.fused_lu(&job::<f64>(task, [order, order, 3]));
        assert_eq!(few(Task::Factorize, 6), Some(Warp { order: 8 }));
        assert_eq!(few(Task::InvertFactors, 20), Some(WIDE));
        assert_eq!(few(Task::InvertFactors, 70), None);
    }

    #[test]
    fn row_major_matrices_do_not_overhang() {
        let by_rows = |order| {
            let Job { task, input, record, .. } = many(order, order);
            HOPPER.fused_lu(&Job::new(task, input.t(), input.t(), record))
        };
        assert_eq!(by_rows(17), Some(Warp { order: 20 }));
        assert_eq!(by_rows(33), Some(Block { is_thrifty: true }));
    }

    #[test]
    fn hopper_runs_every_instance_for_warps() {
        fn check<T: Scalar>(order: usize) {
            let job = job::<T>(Task::Invert, [order, order, 1]);
            assert_eq!(HOPPER.fused_lu(&job), Some(Warp { order }));
        }
        for check in [check::<f32>, check::<f64>, check::<Complex64>] {
            ORDERS.into_iter().for_each(check);
        }
    }

    #[test]
    fn what_shared_memory_cannot_hold_is_halved_into_panels() {
        assert_eq!(HOPPER.factorization(&many(300, 300)), Halve { at: 160 });
        assert_eq!(HOPPER.factorization(&many(300, 64)), Whole(WIDE));
        assert_eq!(HOPPER.factorization(&many(3000, 16)), Tall);
        assert_eq!(HOPPER.fused_lu(&job::<Complex64>(Task::Invert, [128, 128, 1])), None);
    }

    #[test]
    fn a_matrix_that_fills_a_multiprocessor_is_halved_if_others_wait() {
        assert_eq!(HOPPER.factorization(&many(100, 100)), Halve { at: 64 });
        assert_eq!(HOPPER.factorization(&many(128, 128)), Halve { at: 64 });
        assert_eq!(HOPPER.fused_lu(&job::<f64>(Task::Factorize, [128, 128, 64])), Some(WIDE));
        assert_eq!(HOPPER.fused_lu(&job::<f64>(Task::Invert, [128, 128, 10_000])), Some(WIDE));
    }

    #[test]
    fn a_device_gets_only_kernels_that_it_runs() {
        assert_eq!(TURING.factorization(&many(3, 3)), Whole(Warp { order: 8 }));
        assert_eq!(TURING.factorization(&many(64, 64)), Halve { at: 32 });
        assert_eq!(TURING.factorization(&many(64, 16)), Tall);
        assert_eq!(planner((8, 6), 99).fused_lu(&job::<f64>(Task::Invert, [128, 128, 1])), None);
    }

    #[test]
    fn a_stride_beyond_32_bits_is_not_for_a_warp() {
        let mut job = many(8, 8);
        job.output.layout.cols.stride = 1 << 28;
        assert_matches!(HOPPER.fused_lu(&job), Some(Block { .. }));
    }

    #[test]
    fn many_right_hand_sides_are_solved_for_separately() {
        assert_eq!(HOPPER.fused_lu(&Job { b: many(8, 20).input, ..many(8, 8) }), None);
    }
}
