//! LU factorisation, and solves and inverses from the factors.

use ferroblas_kernels::solve::{Factorize, FindZeroPivot, Permute};
use ferroblas_kernels::{Coefficient, Layout, Mat, Structure};

use super::{Call, cublas};
use crate::op::TriangularKind::Solve;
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

    /// With P·A = L·U, A⁻¹ is U⁻¹·L⁻¹·P, and its transpose is Pᵀ·L⁻ᵀ·U⁻ᵀ.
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
        let (l, u) = (
            lu.band(Layout::ALL, 0).with_structure(Structure::UnitDiagonal),
            lu.band(0, Layout::ALL),
        );
        let solve = |triangle| self.triangular(Solve, Coefficient::new(T::ONE), triangle, b);
        let permute = || self.launch(&Permute { pivots, backwards: transposed, b });
        if transposed {
            solve(u.t())?;
            solve(l.t())?;
            permute()
        } else {
            permute()?;
            solve(l)?;
            solve(u)
        }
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
