//! Level 3 products.

use super::{read, write};
use crate::coefficient::{factor, real};
use crate::op::Product;
use crate::{
    Blas, Coefficient, IntoMat, IntoMatMut, IntoTriangle, IntoTriangleMut, Result, Scalar,
};

/// # Level 3: products
impl Blas {
    /// `C ← α·A·B + β·C`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 2.0], [3.0, 4.0]])?;
    /// let mut c = blas.zeros((2, 2))?;
    /// blas.gemm(1.0, &a, a.t(), 0.0, &mut c)?;
    /// assert_eq!(c.to_vec()?, [5.0, 11.0, 11.0, 25.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn gemm<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("gemm", || {
            Product::new(factor(alpha), read("A", a), read("B", b), factor(beta), write("C", c))
        })
    }

    /// `C ← α·A·B + β·C` on one triangle of a square C.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut c = blas.zeros((2, 2))?;
    /// blas.gemmt(1.0, &[[1.0], [2.0]], &[[3.0, 4.0]], 0.0, c.lower_mut())?;
    /// assert_eq!(c.to_vec()?, [3.0, 6.0, 0.0, 8.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn gemmt<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        self.run("gemmt", || {
            Product::new(
                factor(alpha),
                read("A", a),
                read("B", b),
                factor(beta),
                write("C", c).triangle()?,
            )
        })
    }

    /// `C ← α·A·B + β·C` for a symmetric A, given by one triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut c = [[0.0]; 2];
    /// blas.symm(1.0, a.lower(), &[[1.0]; 2], 0.0, &mut c)?;
    /// assert_eq!(c, [[3.0], [5.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn symm<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangle<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("symm", || {
            Product::new(
                factor(alpha),
                read("A", a).symmetric()?,
                read("B", b),
                factor(beta),
                write("C", c),
            )
        })
    }

    /// `C ← α·B·A + β·C` for a symmetric A, given by one triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut c = [[0.0; 2]];
    /// blas.symm_right(1.0, &[[1.0; 2]], a.lower(), 0.0, &mut c)?;
    /// assert_eq!(c, [[3.0, 5.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn symm_right<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        b: impl IntoMat<T>,
        a: impl IntoTriangle<T>,
        beta: impl Coefficient<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("symm_right", || {
            Product::new(
                factor(alpha),
                read("B", b),
                read("A", a).symmetric()?,
                factor(beta),
                write("C", c),
            )
            .map(Product::transposed)
        })
    }

    /// `C ← α·A·B + β·C` for a Hermitian A, given by one triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let a = blas.upload(&[[z(1.0, 0.0), z(0.0, 0.0)], [z(0.0, 2.0), z(3.0, 0.0)]])?;
    /// let mut c = [[z(0.0, 0.0)]; 2];
    /// blas.hemm(1.0, a.lower(), &[[z(1.0, 0.0)]; 2], 0.0, &mut c)?;
    /// assert_eq!(c, [[z(1.0, -2.0)], [z(3.0, 2.0)]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn hemm<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangle<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("hemm", || {
            Product::new(
                factor(alpha),
                read("A", a).hermitian()?,
                read("B", b),
                factor(beta),
                write("C", c),
            )
        })
    }

    /// `C ← α·B·A + β·C` for a Hermitian A, given by one triangle.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let a = blas.upload(&[[z(1.0, 0.0), z(0.0, 0.0)], [z(0.0, 2.0), z(3.0, 0.0)]])?;
    /// let mut c = [[z(0.0, 0.0); 2]];
    /// blas.hemm_right(1.0, &[[z(1.0, 0.0); 2]], a.lower(), 0.0, &mut c)?;
    /// assert_eq!(c, [[z(1.0, 2.0), z(3.0, -2.0)]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn hemm_right<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        b: impl IntoMat<T>,
        a: impl IntoTriangle<T>,
        beta: impl Coefficient<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("hemm_right", || {
            Product::new(
                factor(alpha),
                read("B", b),
                read("A", a).hermitian()?,
                factor(beta),
                write("C", c),
            )
            .map(Product::transposed)
        })
    }

    /// `C ← α·A·Aᵀ + β·C` on one triangle of a symmetric C.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut c = blas.zeros((1, 1))?;
    /// blas.syrk(1.0, &[[1.0, 2.0]], 0.0, c.lower_mut())?;
    /// assert_eq!(c.to_vec()?, [5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn syrk<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        let a = read("A", a);
        self.run("syrk", || {
            Product::rank_update(factor(alpha), a, a, factor(beta), write("C", c).symmetric()?)
        })
    }

    /// `C ← α·A·Bᵀ + α·B·Aᵀ + β·C` on one triangle of a symmetric C.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut c = blas.zeros((1, 1))?;
    /// blas.syr2k(1.0, &[[1.0, 2.0]], &[[3.0, 4.0]], 0.0, c.lower_mut())?;
    /// assert_eq!(c.to_vec()?, [22.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn syr2k<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        self.run("syr2k", || {
            Ok(Product::rank_update(
                factor(alpha),
                read("A", a),
                read("B", b),
                factor(beta),
                write("C", c).symmetric()?,
            )?
            .plus_mirror())
        })
    }

    /// `C ← α·A·Bᵀ + β·C` on one triangle of a symmetric C.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut c = blas.zeros((1, 1))?;
    /// blas.syrkx(1.0, &[[1.0, 2.0]], &[[3.0, 4.0]], 0.0, c.lower_mut())?;
    /// assert_eq!(c.to_vec()?, [11.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn syrkx<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        self.run("syrkx", || {
            Product::rank_update(
                factor(alpha),
                read("A", a),
                read("B", b),
                factor(beta),
                write("C", c).symmetric()?,
            )
        })
    }

    /// `C ← α·A·Aᴴ + β·C` on one triangle of a Hermitian C, with real α and β.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut c = blas.zeros((1, 1))?;
    /// blas.herk(1.0, &[[z(1.0, 0.0), z(0.0, 2.0)]], 0.0, c.lower_mut())?;
    /// assert_eq!(c.to_vec()?, [z(5.0, 0.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn herk<T: Scalar>(
        &self,
        alpha: impl Coefficient<T::Real>,
        a: impl IntoMat<T>,
        beta: impl Coefficient<T::Real>,
        c: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        let a = read("A", a);
        self.run("herk", || {
            Product::rank_update(real(alpha), a, a, real(beta), write("C", c).hermitian()?)
        })
    }

    /// `C ← α·A·Bᴴ + conj(α)·B·Aᴴ + β·C` on one triangle of a Hermitian C, with a real β.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut c = blas.zeros((1, 1))?;
    /// blas.her2k(1.0, &[[z(1.0, 0.0), z(0.0, 2.0)]], &[[z(3.0, 0.0), z(0.0, 4.0)]], 0.0, c.lower_mut())?;
    /// assert_eq!(c.to_vec()?, [z(22.0, 0.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn her2k<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T::Real>,
        c: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        self.run("her2k", || {
            Ok(Product::rank_update(
                factor(alpha),
                read("A", a),
                read("B", b),
                real(beta),
                write("C", c).hermitian()?,
            )?
            .plus_mirror())
        })
    }

    /// `C ← α·A·Bᴴ + β·C` on one triangle of a Hermitian C, with a real β.
    /// The diagonal's imaginary part is dropped.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut c = blas.zeros((1, 1))?;
    /// blas.herkx(1.0, &[[z(1.0, 0.0), z(0.0, 2.0)]], &[[z(3.0, 0.0), z(0.0, 4.0)]], 0.0, c.lower_mut())?;
    /// assert_eq!(c.to_vec()?, [z(11.0, 0.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn herkx<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        b: impl IntoMat<T>,
        beta: impl Coefficient<T::Real>,
        c: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        self.run("herkx", || {
            Product::rank_update(
                factor(alpha),
                read("A", a),
                read("B", b),
                real(beta),
                write("C", c).hermitian()?,
            )
        })
    }
}
