//! Level 2 and 3 products and solves with a triangle.

use super::{read, write};
use crate::coefficient::factor;
use crate::op::TriangularKind::{Multiply, Solve};
use crate::op::{Factor, Product, Triangular};
use crate::{
    Blas, Coefficient, IntoBandedTriangle, IntoMat, IntoMatMut, IntoPacked, IntoTriangle,
    IntoVecMut, Result, Scalar,
};

/// # Levels 2 and 3: triangles
///
/// A solve does not test for singularity: a zero on the diagonal gives infinities or NaN.
impl Blas {
    /// `x ← A·x` for a triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut x = [1.0, 1.0];
    /// blas.trmv(a.lower(), &mut x)?;
    /// assert_eq!(x, [1.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trmv<T: Scalar>(&self, a: impl IntoTriangle<T>, x: impl IntoVecMut<T>) -> Result<()> {
        self.run("trmv", || Triangular::left(Multiply, Factor::ONE, read("A", a), write("x", x)))
    }

    /// `x ← A·x` for a banded triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let a = blas.to_banded(a.band(1, 0))?;
    /// let mut x = [1.0, 1.0];
    /// blas.tbmv(a.lower(), &mut x)?;
    /// assert_eq!(x, [1.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn tbmv<T: Scalar>(
        &self,
        a: impl IntoBandedTriangle<T>,
        x: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("tbmv", || Triangular::left(Multiply, Factor::ONE, read("A", a), write("x", x)))
    }

    /// `x ← A·x` for a packed triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let a = blas.to_packed(a.lower())?;
    /// let mut x = [1.0, 1.0];
    /// blas.tpmv(&a, &mut x)?;
    /// assert_eq!(x, [1.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn tpmv<T: Scalar>(&self, a: impl IntoPacked<T>, x: impl IntoVecMut<T>) -> Result<()> {
        self.run("tpmv", || Triangular::left(Multiply, Factor::ONE, read("A", a), write("x", x)))
    }

    /// `x ← A⁻¹·x` for a triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut x = [1.0, 5.0];
    /// blas.trsv(a.lower(), &mut x)?;
    /// assert_eq!(x, [1.0, 1.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trsv<T: Scalar>(&self, a: impl IntoTriangle<T>, x: impl IntoVecMut<T>) -> Result<()> {
        self.run("trsv", || Triangular::left(Solve, Factor::ONE, read("A", a), write("x", x)))
    }

    /// `x ← A⁻¹·x` for a banded triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let a = blas.to_banded(a.band(1, 0))?;
    /// let mut x = [1.0, 5.0];
    /// blas.tbsv(a.lower(), &mut x)?;
    /// assert_eq!(x, [1.0, 1.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn tbsv<T: Scalar>(
        &self,
        a: impl IntoBandedTriangle<T>,
        x: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run("tbsv", || Triangular::left(Solve, Factor::ONE, read("A", a), write("x", x)))
    }

    /// `x ← A⁻¹·x` for a packed triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let a = blas.to_packed(a.lower())?;
    /// let mut x = [1.0, 5.0];
    /// blas.tpsv(&a, &mut x)?;
    /// assert_eq!(x, [1.0, 1.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn tpsv<T: Scalar>(&self, a: impl IntoPacked<T>, x: impl IntoVecMut<T>) -> Result<()> {
        self.run("tpsv", || Triangular::left(Solve, Factor::ONE, read("A", a), write("x", x)))
    }

    /// `B ← α·A·B` for a triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut b = [[1.0], [1.0]];
    /// blas.trmm(1.0, a.lower(), &mut b)?;
    /// assert_eq!(b, [[1.0], [5.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trmm<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangle<T>,
        b: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("trmm", || Triangular::left(Multiply, factor(alpha), read("A", a), write("B", b)))
    }

    /// `B ← α·B·A` for a triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut b = [[1.0, 1.0]];
    /// blas.trmm_right(1.0, &mut b, a.lower())?;
    /// assert_eq!(b, [[3.0, 3.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trmm_right<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        b: impl IntoMatMut<T>,
        a: impl IntoTriangle<T>,
    ) -> Result<()> {
        self.run("trmm_right", || {
            Triangular::right(Multiply, factor(alpha), write("B", b), read("A", a))
        })
    }

    /// `C ← α·A·B` for a triangular A, which on a GPU can spare [`trmm`](Self::trmm)'s copy of B.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut c = [[0.0], [0.0]];
    /// blas.trmm_into(1.0, a.lower(), &[[1.0], [1.0]], &mut c)?;
    /// assert_eq!(c, [[1.0], [5.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trmm_into<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangle<T>,
        b: impl IntoMat<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("trmm_into", || {
            Product::new(
                factor(alpha),
                read("A", a).square()?,
                read("B", b),
                Factor::ZERO,
                write("C", c),
            )
        })
    }

    /// `C ← α·B·A` for a triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut c = [[0.0, 0.0]];
    /// blas.trmm_right_into(1.0, &[[1.0, 1.0]], a.lower(), &mut c)?;
    /// assert_eq!(c, [[3.0, 3.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trmm_right_into<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        b: impl IntoMat<T>,
        a: impl IntoTriangle<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("trmm_right_into", || {
            Product::new(
                factor(alpha),
                read("B", b),
                read("A", a).square()?,
                Factor::ZERO,
                write("C", c),
            )
            .map(Product::transposed)
        })
    }

    /// `B ← α·A⁻¹·B` for a triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut b = [[1.0], [5.0]];
    /// blas.trsm(1.0, a.lower(), &mut b)?;
    /// assert_eq!(b, [[1.0], [1.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trsm<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoTriangle<T>,
        b: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("trsm", || Triangular::left(Solve, factor(alpha), read("A", a), write("B", b)))
    }

    /// `B ← α·B·A⁻¹` for a triangular A.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 0.0], [2.0, 3.0]])?;
    /// let mut b = [[3.0, 3.0]];
    /// blas.trsm_right(1.0, &mut b, a.lower())?;
    /// assert_eq!(b, [[1.0, 1.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn trsm_right<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        b: impl IntoMatMut<T>,
        a: impl IntoTriangle<T>,
    ) -> Result<()> {
        self.run("trsm_right", || {
            Triangular::right(Solve, factor(alpha), write("B", b), read("A", a))
        })
    }
}
