//! Sums and scalings of matrices.

use super::{read, write};
use crate::coefficient::factor;
use crate::op::{Combine, ScaleRows};
use crate::{Blas, Coefficient, IntoMat, IntoMatMut, IntoVec, Result, Scalar};

/// # Extensions
impl Blas {
    /// `C ← α·A + β·B`. A matrix whose coefficient is zero is not read.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 2.0], [3.0, 4.0]])?;
    /// let mut c = blas.zeros((2, 2))?;
    /// blas.geam(1.0, &a, -1.0, a.t(), &mut c)?;
    /// assert_eq!(c.to_vec()?, [0.0, 1.0, -1.0, 0.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn geam<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        b: impl IntoMat<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("geam", || {
            Combine::new(
                factor(alpha),
                read("A", a),
                factor(beta),
                Some(read("B", b)),
                write("C", c),
            )
        })
    }

    /// `C ← α·A + β·C`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut c = [[1.0, 1.0]];
    /// blas.geam_in_place(2.0, &[[1.0, 2.0]], 3.0, &mut c)?;
    /// assert_eq!(c, [[5.0, 7.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn geam_in_place<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        a: impl IntoMat<T>,
        beta: impl Coefficient<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("geam_in_place", || {
            Combine::new(factor(alpha), read("A", a), factor(beta), None, write("C", c))
        })
    }

    /// `C ← diag(x)·A`, which scales the rows.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut c = [[0.0; 2]; 2];
    /// blas.dgmm(&[2.0, 3.0], &[[1.0; 2]; 2], &mut c)?;
    /// assert_eq!(c, [[2.0, 2.0], [3.0, 3.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn dgmm<T: Scalar>(
        &self,
        x: impl IntoVec<T>,
        a: impl IntoMat<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("dgmm", || ScaleRows::new(read("x", x), read("A", a), write("C", c)))
    }

    /// `C ← A·diag(x)`, which scales the columns.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut c = [[0.0; 2]; 2];
    /// blas.dgmm_right(&[[1.0; 2]; 2], &[2.0, 3.0], &mut c)?;
    /// assert_eq!(c, [[2.0, 3.0], [2.0, 3.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn dgmm_right<T: Scalar>(
        &self,
        a: impl IntoMat<T>,
        x: impl IntoVec<T>,
        c: impl IntoMatMut<T>,
    ) -> Result<()> {
        self.run("dgmm_right", || ScaleRows::transposed(read("A", a), read("x", x), write("C", c)))
    }
}
