//! LU factorisation, and solves and inverses from the factors.

use std::ops::Range;

use ferroblas_kernels::lu::{FindZeroPivot, Job, Lu, Record, Tall, Task};
use ferroblas_kernels::solve::Permute;
use ferroblas_kernels::{Coefficient, Layout, Mat, Product, Structure};

use super::plan::FactorPath;
use super::{Call, cublas};
use crate::op::Compact;
use crate::op::TriangularKind::Solve;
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
        let b = b.unwrap_or(job.b);
        if let Some(order) = self.plan().fused_lu(&a, b.cols()) {
            return self.launch_lu(order, Job { b, ..job });
        }
        if self.plan().cublas_only {
            cublas::lu::factorize(self, a, pivots, status)?;
        } else {
            self.factorize_columns(a, 0..a.cols(), record)?;
        }
        if b.cols() == 0 { Ok(()) } else { self.solve_factored(a, pivots, false, b) }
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
        let middle = match self.plan().factorization(&panel) {
            FactorPath::Registers { order } => {
                return self.launch_lu(order, Job::new(Task::Factorize, panel, panel, record));
            }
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
        self.triangular(Solve, one, unit_lower(a.diagonal_block(left.clone())), u)?;
        self.multiply(Product::new(minus_one, l, u, one, rest))?;
        self.factorize_columns(a, right.clone(), record)?;
        exchange(&right, &left)
    }

    fn launch_lu<T: Scalar>(&self, order: usize, job: Job<T>) -> Result<()> {
        match order {
            4 => self.launch(&Lu::<T, 4>(job)),
            8 => self.launch(&Lu::<T, 8>(job)),
            12 => self.launch(&Lu::<T, 12>(job)),
            16 => self.launch(&Lu::<T, 16>(job)),
            24 => self.launch(&Lu::<T, 24>(job)),
            32 => self.launch(&Lu::<T, 32>(job)),
            48 => self.launch(&Lu::<T, 48>(job)),
            64 => self.launch(&Lu::<T, 64>(job)),
            96 => self.launch(&Lu::<T, 96>(job)),
            128 => self.launch(&Lu::<T, 128>(job)),
            256 => self.launch(&Lu::<T, 256>(job)),
            _ => unreachable!("the planner chooses among `ORDERS`"),
        }
    }

    pub(super) fn solve_factored<T: Scalar>(
        &self,
        lu: Mat<T>,
        pivots: *const u32,
        transposed: bool,
        b: Mat<T>,
    ) -> Result<()> {
        if self.plan().cublas_only {
            return cublas::lu::solve(self, lu, pivots, transposed, b);
        }
        self.solve_with_factors(lu, pivots, transposed, b)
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
        if let Some(order) = self.plan().fused_lu(&inverse, 0).and(self.plan().fused_lu(&a, 0)) {
            let task = if pivots.is_some() { Task::InvertFactors } else { Task::Invert };
            return self.launch_lu(order, Job::new(task, a, inverse, record));
        }
        let Some(pivots) = pivots else {
            let lu = self.scratch(Compact::like(Layout::column_major(order, order, count)))?;
            let pivots = self.allocate::<u32>(order * count)?;
            self.copy(a, *lu)?;
            self.factorize(*lu, pivots.address(), status, None)?;
            return self.invert(*lu, Some(pivots.address()), inverse, status);
        };
        // This also defines the inverses of singular matrices, which cuBLAS leaves unwritten.
        let identity = inverse.band(0, 0).with_structure(Structure::UnitDiagonal);
        self.copy(identity, inverse)?;
        if self.plan().cublas_only {
            cublas::lu::invert(self, a, pivots, inverse, status)?;
        } else {
            self.solve_factored(a, pivots, false, inverse)?;
        }
        // Of several zero pivots, cuBLAS may not have reported the first.
        self.launch(&FindZeroPivot { lu: a, record })
    }
}

fn unit_lower<T: Scalar>(lu: Mat<T>) -> Mat<T> {
    lu.band(Layout::ALL, 0).with_structure(Structure::UnitDiagonal)
}
