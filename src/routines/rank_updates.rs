//! Level 2 updates of a matrix by products of vectors.

use super::{read, write};
use crate::coefficient::{factor, real};
use crate::op::{Factor, Product};
use crate::{
    Blas, Coefficient, IntoMatMut, IntoPackedMut, IntoTriangleMut, IntoVec, Result, Scalar,
};

/// # Level 2: rank updates
impl Blas {
    /// `A ← α·x·yᵀ + A`, with no conjugation.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = [[0.0; 2]; 2];
    /// blas.ger(1.0, &[1.0, 2.0], &[3.0, 4.0], &mut a)?;
    /// assert_eq!(a, [[3.0, 4.0], [6.0, 8.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn ger<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        a: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("ger", || {
            Product::new(factor(alpha), read("x", x), read("y", y).t(), Factor::ONE, write("A", a))
        })
    }

    /// `A ← α·x·yᴴ + A`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut a = [[z(0.0, 0.0)]];
    /// blas.gerc(1.0, &[z(2.0, 0.0)], &[z(0.0, 3.0)], &mut a)?;
    /// assert_eq!(a, [[z(0.0, -6.0)]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn gerc<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        a: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("gerc", || {
            Product::new(
                factor(alpha),
                read("x", x),
                read("y", y).adjoint(),
                Factor::ONE,
                write("A", a),
            )
        })
    }

    /// `A ← α·x·xᵀ + A` on one triangle of a symmetric A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.zeros((2, 2))?;
    /// blas.syr(1.0, &[1.0, 2.0], a.lower_mut())?;
    /// assert_eq!(a.to_vec()?, [1.0, 2.0, 0.0, 4.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn syr<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        a: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        let x = read("x", x);
        self.run("syr", || {
            Product::rank_update(factor(alpha), x, x, Factor::ONE, write("A", a).symmetric()?)
        })
    }

    /// `A ← α·x·xᵀ + A` on a packed triangle of a symmetric A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.zeros(3)?;
    /// blas.spr(1.0, &[1.0, 2.0], a.view_mut().as_packed_lower())?;
    /// assert_eq!(a.to_vec()?, [1.0, 2.0, 4.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn spr<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        a: impl IntoPackedMut<T>,
    ) -> Result<()> {
        let x = read("x", x);
        self.run("spr", || {
            Product::rank_update(factor(alpha), x, x, Factor::ONE, write("A", a).symmetric()?)
        })
    }

    /// `A ← α·x·xᴴ + A` on one triangle of a Hermitian A, with a real α.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut a = blas.zeros((2, 2))?;
    /// blas.her(1.0, &[z(1.0, 0.0), z(0.0, 2.0)], a.lower_mut())?;
    /// assert_eq!(a.to_vec()?, [z(1.0, 0.0), z(0.0, 2.0), z(0.0, 0.0), z(4.0, 0.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn her<T: Scalar>(
        &self,
        alpha: impl Coefficient<T::Real>,
        x: impl IntoVec<T>,
        a: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        let x = read("x", x);
        self.run("her", || {
            Product::rank_update(real(alpha), x, x, Factor::ONE, write("A", a).hermitian()?)
        })
    }

    /// `A ← α·x·xᴴ + A` on a packed triangle of a Hermitian A, with a real α.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut a = blas.zeros(3)?;
    /// blas.hpr(1.0, &[z(1.0, 0.0), z(0.0, 2.0)], a.view_mut().as_packed_lower())?;
    /// assert_eq!(a.to_vec()?, [z(1.0, 0.0), z(0.0, 2.0), z(4.0, 0.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn hpr<T: Scalar>(
        &self,
        alpha: impl Coefficient<T::Real>,
        x: impl IntoVec<T>,
        a: impl IntoPackedMut<T>,
    ) -> Result<()> {
        let x = read("x", x);
        self.run("hpr", || {
            Product::rank_update(real(alpha), x, x, Factor::ONE, write("A", a).hermitian()?)
        })
    }

    /// `A ← α·x·yᵀ + α·y·xᵀ + A` on one triangle of a symmetric A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.zeros((2, 2))?;
    /// blas.syr2(1.0, &[1.0, 2.0], &[1.0, 1.0], a.lower_mut())?;
    /// assert_eq!(a.to_vec()?, [2.0, 3.0, 0.0, 4.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn syr2<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        a: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        self.run("syr2", || {
            Ok(Product::rank_update(
                factor(alpha),
                read("x", x),
                read("y", y),
                Factor::ONE,
                write("A", a).symmetric()?,
            )?
            .plus_mirror())
        })
    }

    /// `A ← α·x·yᵀ + α·y·xᵀ + A` on a packed triangle of a symmetric A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.zeros(3)?;
    /// blas.spr2(1.0, &[1.0, 2.0], &[1.0, 1.0], a.view_mut().as_packed_lower())?;
    /// assert_eq!(a.to_vec()?, [2.0, 3.0, 4.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn spr2<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        a: impl IntoPackedMut<T>,
    ) -> Result<()> {
        self.run("spr2", || {
            Ok(Product::rank_update(
                factor(alpha),
                read("x", x),
                read("y", y),
                Factor::ONE,
                write("A", a).symmetric()?,
            )?
            .plus_mirror())
        })
    }

    /// `A ← α·x·yᴴ + conj(α)·y·xᴴ + A` on one triangle of a Hermitian A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut a = blas.zeros((2, 2))?;
    /// blas.her2(1.0, &[z(1.0, 0.0), z(0.0, 2.0)], &[z(1.0, 0.0); 2], a.lower_mut())?;
    /// assert_eq!(a.to_vec()?, [z(2.0, 0.0), z(1.0, 2.0), z(0.0, 0.0), z(0.0, 0.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn her2<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        a: impl IntoTriangleMut<T>,
    ) -> Result<()> {
        self.run("her2", || {
            Ok(Product::rank_update(
                factor(alpha),
                read("x", x),
                read("y", y),
                Factor::ONE,
                write("A", a).hermitian()?,
            )?
            .plus_mirror())
        })
    }

    /// `A ← α·x·yᴴ + conj(α)·y·xᴴ + A` on a packed triangle of a Hermitian A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut a = blas.zeros(3)?;
    /// blas.hpr2(1.0, &[z(1.0, 0.0), z(0.0, 2.0)], &[z(1.0, 0.0); 2], a.view_mut().as_packed_lower())?;
    /// assert_eq!(a.to_vec()?, [z(2.0, 0.0), z(1.0, 2.0), z(0.0, 0.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn hpr2<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        a: impl IntoPackedMut<T>,
    ) -> Result<()> {
        self.run("hpr2", || {
            Ok(Product::rank_update(
                factor(alpha),
                read("x", x),
                read("y", y),
                Factor::ONE,
                write("A", a).hermitian()?,
            )?
            .plus_mirror())
        })
    }
}
