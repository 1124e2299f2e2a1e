//! LU factorisation, and solves and inverses from the factors.

use ferroblas_kernels::solve::{Factorize, FindZeroPivot};
use ferroblas_kernels::{Mat, Structure};

use super::{Call, cublas};
use crate::{Result, Scalar};

impl Call<'_> {
    pub(super) fn factorize<T: Scalar>(
        &self,
        a: Mat<T>,
        pivots: *mut u32,
        status: *mut u32,
    ) -> Result<()> {
        if self.plan().cublas_only {
            return cublas::lu::factorize(self, a, pivots, status);
        }
        self.launch(&Factorize { a, pivots, status })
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

    pub(super) fn invert<T: Scalar>(
        &self,
        lu: Mat<T>,
        pivots: *const u32,
        inverse: Mat<T>,
        status: *mut u32,
    ) -> Result<()> {
        // This also defines the inverses of singular matrices, which cuBLAS leaves unwritten.
        let identity = inverse.band(0, 0).with_structure(Structure::UnitDiagonal);
        self.copy(identity, inverse)?;
        if self.plan().cublas_only {
            return cublas::lu::invert(self, lu, pivots, inverse, status);
        }
        self.launch(&FindZeroPivot { lu, status })?;
        self.solve_factored(lu, pivots, false, inverse)
    }
}
