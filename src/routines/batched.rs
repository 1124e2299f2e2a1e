//! Products and triangular solves on every matrix of a batch.

use super::{read, write};
use crate::coefficient::factor;
use crate::error::require;
use crate::op::{Product, Triangular, TriangularKind::Solve};
use crate::{Blas, Coefficient, IntoBatch, IntoBatchMut, IntoTriangleBatch, Result, Scalar};

/// # Batches
///
/// A batch is strided or a [`MatList`](crate::MatList), and one call may mix both.
impl Blas {
    /// `Cᵢ ← α·Aᵢ·Bᵢ + β·Cᵢ`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.batch(1, 2, 2, &[1.0, 2.0, 3.0, 4.0])?;
    /// let b = blas.matrix(2, 1, &[1.0, 1.0])?;
    /// let mut c = blas.zeros((1, 1, 2))?;
    /// blas.gemm_batched(1.0, &a, b.broadcast(2), 0.0, &mut c)?;
    /// assert_eq!(c.to_vec()?, [3.0, 7.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn gemm_batched<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoBatch<T>,
        b: impl IntoBatch<T>,
        beta: impl Coefficient<T>,
        c: impl IntoBatchMut<T>,
    ) -> Result<()> {
        self.run("gemm_batched", || {
            Product::new(factor(alpha), read("A", a), read("B", b), factor(beta), write("C", c))
        })
    }

    /// `yᵢ ← α·Aᵢ·xᵢ + β·yᵢ`, where x and y are batches of single columns.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.batch(1, 2, 2, &[1.0, 2.0, 3.0, 4.0])?;
    /// let x = blas.matrix(2, 2, &[1.0, 1.0, 1.0, -1.0])?;
    /// let mut y = blas.zeros((1, 2))?;
    /// blas.gemv_batched(1.0, &a, x.columns(), 0.0, y.columns_mut())?;
    /// assert_eq!(y.to_vec()?, [3.0, -1.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn gemv_batched<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoBatch<T>,
        x: impl IntoBatch<T>,
        beta: impl Coefficient<T>,
        y: impl IntoBatchMut<T>,
    ) -> Result<()> {
        self.run("gemv_batched", || {
            let x = read("x", x);
            require!(x.cols() == 1 || x.count() == 0, "{x} but must have one column");
            Product::new(factor(alpha), read("A", a), x, factor(beta), write("y", y))
        })
    }

    /// `Bᵢ ← α·Aᵢ⁻¹·Bᵢ` for triangular Aᵢ.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.batch(1, 1, 2, &[2.0, 4.0])?;
    /// let mut b = blas.batch(1, 1, 2, &[8.0, 8.0])?;
    /// blas.trsm_batched(1.0, a.lower(), &mut b)?;
    /// assert_eq!(b.to_vec()?, [4.0, 2.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn trsm_batched<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangleBatch<T>,
        b: impl IntoBatchMut<T>,
    ) -> Result<()> {
        self.run("trsm_batched", || {
            Triangular::left(Solve, factor(alpha), read("A", a), write("B", b))
        })
    }

    /// `Bᵢ ← α·Bᵢ·Aᵢ⁻¹` for triangular Aᵢ.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.batch(1, 1, 2, &[2.0, 4.0])?;
    /// let mut b = blas.batch(1, 1, 2, &[8.0, 8.0])?;
    /// blas.trsm_right_batched(1.0, &mut b, a.upper())?;
    /// assert_eq!(b.to_vec()?, [4.0, 2.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn trsm_right_batched<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        b: impl IntoBatchMut<T>,
        a: impl IntoTriangleBatch<T>,
    ) -> Result<()> {
        self.run("trsm_right_batched", || {
            Triangular::right(Solve, factor(alpha), write("B", b), read("A", a))
        })
    }
}
