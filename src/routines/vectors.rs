//! Level 1 routines that write vectors.

use super::{read, write};
use crate::coefficient::{factor, real};
use crate::error::require;
use crate::form::Form;
use crate::op::{Combine, Factor, Scale, Swap, Transfer};
use crate::{
    Blas, Coefficient, Element, IntoVec, IntoVecMut, IntoView, IntoViewMut, Result, Scalar,
};

/// # Level 1: vectors
impl Blas {
    /// `y ← α·x + y`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut y = [1.0, 1.0];
    /// blas.axpy(2.0, &[1.0, 2.0], &mut y)?;
    /// assert_eq!(y, [3.0, 5.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn axpy<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run(
            "axpy",
            #[inline(always)]
            || Combine::new(factor(alpha), read("x", x), Factor::ONE, None, write("y", y)),
        )
    }

    /// `y ← α·x + β·y`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut y = [1.0, 1.0];
    /// blas.axpby(2.0, &[1.0, 2.0], -1.0, &mut y)?;
    /// assert_eq!(y, [1.0, 3.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn axpby<T: Scalar>(
        &self,
        alpha: impl Coefficient<T>,
        x: impl IntoVec<T>,
        beta: impl Coefficient<T>,
        y: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run(
            "axpby",
            #[inline(always)]
            || Combine::new(factor(alpha), read("x", x), factor(beta), None, write("y", y)),
        )
    }

    /// `x ← α·x`. This always multiplies: with α = 0, a NaN or an infinity gives NaN.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut x = [1.0, 2.0];
    /// blas.scal(3.0, &mut x)?;
    /// assert_eq!(x, [3.0, 6.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn scal<T: Scalar>(&self, alpha: impl Coefficient<T>, x: impl IntoVecMut<T>) -> Result<()> {
        self.run(
            "scal",
            #[inline(always)]
            || Ok(Scale { alpha: factor(alpha), x: write("x", x) }),
        )
    }

    /// [`scal`](Self::scal) by a real α, for code that is generic over `T`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut x = [z(1.0, 2.0)];
    /// blas.scal_real(3.0, &mut x)?;
    /// assert_eq!(x, [z(3.0, 6.0)]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn scal_real<T: Scalar>(
        &self,
        alpha: impl Coefficient<T::Real>,
        x: impl IntoVecMut<T>,
    ) -> Result<()> {
        self.run(
            "scal_real",
            #[inline(always)]
            || Ok(Scale { alpha: real(alpha), x: write("x", x) }),
        )
    }

    /// `x ↔ y`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let (mut x, mut y) = ([1.0, 2.0], [3.0, 4.0]);
    /// blas.swap(&mut x, &mut y)?;
    /// assert_eq!((x, y), ([3.0, 4.0], [1.0, 2.0]));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn swap<T: Scalar>(&self, x: impl IntoVecMut<T>, y: impl IntoVecMut<T>) -> Result<()> {
        self.run(
            "swap",
            #[inline(always)]
            || Swap::new(write("x", x), write("y", y)),
        )
    }

    /// `y ← x`, for vectors, matrices, batches, triangles and bands alike.
    ///
    /// Either side may be on the host or on the device, with any strides, so this is also the transfer
    /// between them. With [`Pinned`](crate::Pinned) host memory it does not wait.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.zeros((2, 2))?;
    /// blas.copy(&[1.0, 2.0], a.row_mut(1))?;
    /// assert_eq!(a.to_vec()?, [0.0, 1.0, 0.0, 2.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn copy<T: Element, F: Form>(
        &self,
        x: impl IntoView<T, F>,
        y: impl IntoViewMut<T, F>,
    ) -> Result<()> {
        let (x, y) = (read("x", x), write("y", y));
        self.transfer(
            "copy",
            #[inline(always)]
            || {
                let (transfer, from, to) = (Transfer::new(x, y)?, &x.mat.layout, &y.mat.layout);
                require!(
                    from.below <= to.below && from.above <= to.above,
                    "x has diagonals that y lacks"
                );
                Ok(transfer)
            },
        )
    }
}
