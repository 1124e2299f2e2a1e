//! Level 2 products of a matrix and a vector.

use super::{read, write};
use crate::coefficient::factor;
use crate::op::Product;
use crate::{
    Blas, Coefficient, IntoBanded, IntoBandedTriangle, IntoMat, IntoPacked, IntoTriangle, IntoVec,
    IntoVecMut, Result, Scalar,
};

/// # Level 2: products
impl Blas {
    /// `y ← α·A·x + β·y`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut y = [0.0; 2];
    /// blas.gemv(1.0, &[[1.0, 2.0], [3.0, 4.0]], &[1.0, 1.0], 0.0, &mut y)?;
    /// assert_eq!(y, [3.0, 7.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn gemv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("gemv", || {
            Product::new(factor(alpha), read("A", a), read("x", x), factor(beta), write("y", y))
        })
    }

    /// `y ← α·A·x + β·y` for a banded A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let a = blas.to_banded(a.band(1, 0))?;
    /// let mut y = [0.0; 2];
    /// blas.gbmv(1.0, &a, &[1.0, 1.0], 0.0, &mut y)?;
    /// assert_eq!(y, [1.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn gbmv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoBanded<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("gbmv", || {
            Product::new(factor(alpha), read("A", a), read("x", x), factor(beta), write("y", y))
        })
    }

    /// `y ← α·A·x + β·y` for a symmetric A, given by one triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut y = [0.0; 2];
    /// blas.symv(1.0, a.lower(), &[1.0, 1.0], 0.0, &mut y)?;
    /// assert_eq!(y, [3.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn symv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangle<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("symv", || {
            Product::new(
                factor(alpha),
                read("A", a).symmetric()?,
                read("x", x),
                factor(beta),
                write("y", y),
            )
        })
    }

    /// `y ← α·A·x + β·y` for a symmetric A, given by one triangle of its band.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let a = blas.to_banded(a.band(1, 0))?;
    /// let mut y = [0.0; 2];
    /// blas.sbmv(1.0, a.lower(), &[1.0, 1.0], 0.0, &mut y)?;
    /// assert_eq!(y, [3.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn sbmv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoBandedTriangle<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("sbmv", || {
            Product::new(
                factor(alpha),
                read("A", a).symmetric()?,
                read("x", x),
                factor(beta),
                write("y", y),
            )
        })
    }

    /// `y ← α·A·x + β·y` for a symmetric A, given by a packed triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let a = blas.to_packed(a.lower())?;
    /// let mut y = [0.0; 2];
    /// blas.spmv(1.0, &a, &[1.0, 1.0], 0.0, &mut y)?;
    /// assert_eq!(y, [3.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn spmv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoPacked<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("spmv", || {
            Product::new(
                factor(alpha),
                read("A", a).symmetric()?,
                read("x", x),
                factor(beta),
                write("y", y),
            )
        })
    }

    /// `y ← α·A·x + β·y` for a Hermitian A, given by one triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let a = blas.upload(&[[z(1.0, 0.0), z(0.0, 0.0)], [z(0.0, 2.0), z(3.0, 0.0)]])?;
    /// let mut y = [z(0.0, 0.0); 2];
    /// blas.hemv(1.0, a.lower(), &[z(1.0, 0.0); 2], 0.0, &mut y)?;
    /// assert_eq!(y, [z(1.0, -2.0), z(3.0, 2.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn hemv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangle<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("hemv", || {
            Product::new(
                factor(alpha),
                read("A", a).hermitian()?,
                read("x", x),
                factor(beta),
                write("y", y),
            )
        })
    }

    /// `y ← α·A·x + β·y` for a Hermitian A, given by one triangle of its band.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let a = blas.upload(&[[z(1.0, 0.0), z(0.0, 0.0)], [z(0.0, 2.0), z(3.0, 0.0)]])?;
    /// let a = blas.to_banded(a.band(1, 0))?;
    /// let mut y = [z(0.0, 0.0); 2];
    /// blas.hbmv(1.0, a.lower(), &[z(1.0, 0.0); 2], 0.0, &mut y)?;
    /// assert_eq!(y, [z(1.0, -2.0), z(3.0, 2.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn hbmv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoBandedTriangle<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("hbmv", || {
            Product::new(
                factor(alpha),
                read("A", a).hermitian()?,
                read("x", x),
                factor(beta),
                write("y", y),
            )
        })
    }

    /// `y ← α·A·x + β·y` for a Hermitian A, given by a packed triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let a = blas.upload(&[[z(1.0, 0.0), z(0.0, 0.0)], [z(0.0, 2.0), z(3.0, 0.0)]])?;
    /// let a = blas.to_packed(a.lower())?;
    /// let mut y = [z(0.0, 0.0); 2];
    /// blas.hpmv(1.0, &a, &[z(1.0, 0.0); 2], 0.0, &mut y)?;
    /// assert_eq!(y, [z(1.0, -2.0), z(3.0, 2.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn hpmv<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoPacked<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("hpmv", || {
            Product::new(
                factor(alpha),
                read("A", a).hermitian()?,
                read("x", x),
                factor(beta),
                write("y", y),
            )
        })
    }
}
