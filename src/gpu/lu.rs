//! LU factorisation, and solves and inverses from the factors.

use std::ops::Range;

use ferroblas_kernels::lu::{
    FindZeroPivot, Job, Overhang, PerBlock, PerThread, PerWarp, Record, Tall, Task,
};
use ferroblas_kernels::solve::{Permutation, Permute};
use ferroblas_kernels::{Coefficient, Layout, Mat, Product};

use super::plan::{FactorPath, LuKernel};
use super::solve::factors;
use super::{Call, cublas};
use crate::op::Compact;
use crate::{Result, Scalar};

impl Call<'_> {
    /// Factorises A and, if there is a B, solves for it.
    pub(super) fn factorize<T: Scalar>(
        &self,
        a: Mat<T>,
        pivots: *mut u32,
        status: *mut u32,
        b: Option<Mat<T>>,
    ) -> Result<()> {
        let record = Record { pivots, status, order: a.rows() as u32, first: 0 };
        let job = Job::new(Task::Factorize, a, a, record);
        let job = Job { b: b.unwrap_or(job.b), ..job };
        if let Some(kernel) = self.plan().fused_lu(&job) {
            return self.launch_lu(kernel, job);
        }
        if self.plan().cublas_only {
            cublas::lu::factorize(self, a, pivots, status)?;
        } else {
            self.factorize_columns(a, 0..a.cols(), record)?;
        }
        if job.b.cols() == 0 { Ok(()) } else { self.solve_factored(a, pivots, false, job.b) }
    }

    /// Takes the steps `cols`, in those columns only, once the earlier steps have reached them.
    fn factorize_columns<T: Scalar>(
        &self,
        a: Mat<T>,
        cols: Range<usize>,
        record: Record,
    ) -> Result<()> {
        let (panel, order) = (a.block(cols.start..a.rows(), cols.clone()), a.rows());
        let record = Record { first: cols.start as u32, ..record };
        let job = Job::new(Task::Factorize, panel, panel, record);
        let middle = match self.plan().factorization(&job) {
            FactorPath::Whole(kernel) => return self.launch_lu(kernel, job),
            FactorPath::Tall => return self.launch(&Tall { a: panel, record }),
            FactorPath::Halve { at } => cols.start + at,
        };
        let (left, right) = (cols.start..middle, middle..cols.end);
        let exchange = |steps: &Range<usize>, cols: &Range<usize>| {
            let (steps, b) =
                ([steps.start as u32, steps.end as u32], a.block(0..order, cols.clone()));
            self.launch(&Permute { pivots: record.pivots, steps, backwards: false, b })
        };
        let [one, minus_one] = [T::ONE, -T::ONE].map(Coefficient::new);
        let [l, rest] = [&left, &right].map(|cols| a.block(middle..order, cols.clone()));
        let u = a.block(left.clone(), right.clone());

        self.factorize_columns(a, left.clone(), record)?;
        exchange(&left, &right)?;
        let [corner, _] = factors(a.diagonal_block(left.clone()));
        self.solve_in_turn(&[corner], u)?;
        self.multiply(Product::new(minus_one, l, u, one, rest))?;
        self.factorize_columns(a, right.clone(), record)?;
        exchange(&right, &left)
    }

    fn launch_lu<T: Scalar>(&self, kernel: LuKernel, job: Job<T>) -> Result<()> {
        match kernel {
            LuKernel::Thread { order: 1 } => self.launch(&PerThread::<T, 1>(job)),
            LuKernel::Thread { order: 2 } => self.launch(&PerThread::<T, 2>(job)),
            LuKernel::Thread { order: 3 } => self.launch(&PerThread::<T, 3>(job)),
            LuKernel::Thread { order: 4 } => self.launch(&PerThread::<T, 4>(job)),
            LuKernel::Thread { order: 5 } => self.launch(&PerThread::<T, 5>(job)),
            LuKernel::Thread { order: 6 } => self.launch(&PerThread::<T, 6>(job)),
            LuKernel::Warp { order: 8 } => self.launch(&PerWarp::<T, 8>(job)),
            LuKernel::Warp { order: 12 } => self.launch(&PerWarp::<T, 12>(job)),
            LuKernel::Warp { order: 16 } => self.launch(&PerWarp::<T, 16>(job)),
            LuKernel::Warp { order: 20 } => self.launch(&PerWarp::<T, 20>(job)),
            LuKernel::Warp { order: 24 } => self.launch(&PerWarp::<T, 24>(job)),
            LuKernel::Warp { order: 32 } => self.launch(&PerWarp::<T, 32>(job)),
            LuKernel::Overhang { over: 16 } => self.launch(&Overhang::<T, 16>::new(job)),
            LuKernel::Overhang { over: 32 } => self.launch(&Overhang::<T, 32>::new(job)),
            LuKernel::Block { is_thrifty } => self.launch(&PerBlock::new(job, is_thrifty)),
            _ => unreachable!("the planner chooses among the instances"),
        }
    }

    /// Inverts A or, if there are pivots, the matrices whose factors it holds.
    pub(super) fn invert<T: Scalar>(
        &self,
        a: Mat<T>,
        pivots: Option<*mut u32>,
        inverse: Mat<T>,
        status: *mut u32,
    ) -> Result<()> {
        let (order, count) = (a.rows(), a.count());
        let record =
            Record { pivots: pivots.unwrap_or_default(), status, order: order as u32, first: 0 };
        let task = if pivots.is_some() { Task::InvertFactors } else { Task::Invert };
        let job = Job::new(task, a, inverse, record);
        if let Some(kernel) = self.plan().fused_lu(&job) {
            return self.launch_lu(kernel, job);
        }
        let Some(pivots) = pivots else {
            let lu = self.temporary(Compact::like(Layout::column_major(order, order, count)))?;
            let pivots = self.allocate::<u32>(order * count)?;
            self.copy(a, *lu)?;
            self.factorize(*lu, pivots.address(), status, None)?;
            return self.invert(*lu, Some(pivots.address()), inverse, status);
        };
        // This also defines the inverses of singular matrices, which cuBLAS leaves unwritten.
        self.launch(&Permutation { pivots, b: inverse })?;
        if self.plan().cublas_only {
            cublas::lu::invert(self, a, pivots, inverse, status)?;
        } else {
            self.solve_in_turn(&factors(a), inverse)?;
        }
        // Of several zero pivots, cuBLAS may not have reported the first.
        self.launch(&FindZeroPivot { lu: a, record })
    }
}
