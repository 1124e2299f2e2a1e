//! Level 1 routines that give one value.

use ferroblas_kernels::accumulate::Extreme;

use super::{read, write};
use crate::op::{Dot, Norm, NormKind, Search};
use crate::{Blas, DeviceIndex, DeviceScalar, Element, IntoVec, Result, Scalar};

/// # Level 1: reductions
impl Blas {
    /// `Σ xᵢ·yᵢ`, with no conjugation.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// assert_eq!(blas.dot(&[1.0, 2.0], &[3.0, 4.0])?, 11.0);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn dot<T: Scalar>(&self, x: impl IntoVec<T>, y: impl IntoVec<T>) -> Result<T> {
        let mut result = [T::ZERO];
        self.run(
            "dot",
            #[inline(always)]
            || Dot::new(read("x", x), read("y", y), write("the result", &mut result)),
        )?;
        Ok(result[0])
    }

    /// [`dot`](Self::dot) that leaves its result on the device and does not wait.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut result = blas.scalar(0.0)?;
    /// blas.dot_into(&[1.0, 2.0], &[3.0, 4.0], &mut result)?;
    /// assert_eq!(result.get()?, 11.0);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn dot_into<T: Scalar>(
        &self,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        result: &mut DeviceScalar<T>,
    ) -> Result<()> {
        self.run("dot_into", || {
            Dot::new(read("x", x), read("y", y), write("the result", result.view_mut()))
        })
    }

    /// `Σ conj(xᵢ)·yᵢ`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// assert_eq!(blas.dotc(&[z(0.0, 2.0)], &[z(0.0, 3.0)])?, z(6.0, 0.0));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn dotc<T: Scalar>(&self, x: impl IntoVec<T>, y: impl IntoVec<T>) -> Result<T> {
        let mut result = [T::ZERO];
        self.run(
            "dotc",
            #[inline(always)]
            || Dot::new(read("x", x).conj(), read("y", y), write("the result", &mut result)),
        )?;
        Ok(result[0])
    }

    /// [`dotc`](Self::dotc) that leaves its result on the device and does not wait.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let z = ferroblas::Complex64::new;
    /// let mut result = blas.scalar(z(0.0, 0.0))?;
    /// blas.dotc_into(&[z(0.0, 2.0)], &[z(0.0, 3.0)], &mut result)?;
    /// assert_eq!(result.get()?, z(6.0, 0.0));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn dotc_into<T: Scalar>(
        &self,
        x: impl IntoVec<T>,
        y: impl IntoVec<T>,
        result: &mut DeviceScalar<T>,
    ) -> Result<()> {
        self.run("dotc_into", || {
            Dot::new(read("x", x).conj(), read("y", y), write("the result", result.view_mut()))
        })
    }

    /// `Σ |re xᵢ| + |im xᵢ|`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// assert_eq!(blas.asum(&[3.0_f64, -4.0])?, 7.0);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn asum<T: Scalar>(&self, x: impl IntoVec<T>) -> Result<T::Real> {
        let mut result = [T::Real::ZERO];
        self.run(
            "asum",
            #[inline(always)]
            || {
                Ok(Norm {
                    kind: NormKind::AbsoluteSum,
                    x: read("x", x),
                    result: write("the result", &mut result),
                })
            },
        )?;
        Ok(result[0])
    }

    /// [`asum`](Self::asum) that leaves its result on the device and does not wait.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut result = blas.scalar(0.0)?;
    /// blas.asum_into(&[3.0_f64, -4.0], &mut result)?;
    /// assert_eq!(result.get()?, 7.0);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn asum_into<T: Scalar>(
        &self,
        x: impl IntoVec<T>,
        result: &mut DeviceScalar<T::Real>,
    ) -> Result<()> {
        self.run("asum_into", || {
            Ok(Norm {
                kind: NormKind::AbsoluteSum,
                x: read("x", x),
                result: write("the result", result.view_mut()),
            })
        })
    }

    /// `√Σ |xᵢ|²`, which overflows or underflows only if the result does.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// assert_eq!(blas.nrm2(&[3.0_f64, -4.0])?, 5.0);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn nrm2<T: Scalar>(&self, x: impl IntoVec<T>) -> Result<T::Real> {
        let mut result = [T::Real::ZERO];
        self.run(
            "nrm2",
            #[inline(always)]
            || {
                Ok(Norm {
                    kind: NormKind::Euclidean,
                    x: read("x", x),
                    result: write("the result", &mut result),
                })
            },
        )?;
        Ok(result[0])
    }

    /// [`nrm2`](Self::nrm2) that leaves its result on the device and does not wait.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut result = blas.scalar(0.0)?;
    /// blas.nrm2_into(&[3.0_f64, -4.0], &mut result)?;
    /// assert_eq!(result.get()?, 5.0);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn nrm2_into<T: Scalar>(
        &self,
        x: impl IntoVec<T>,
        result: &mut DeviceScalar<T::Real>,
    ) -> Result<()> {
        self.run("nrm2_into", || {
            Ok(Norm {
                kind: NormKind::Euclidean,
                x: read("x", x),
                result: write("the result", result.view_mut()),
            })
        })
    }

    /// The position, from 0, of the largest `|re xᵢ| + |im xᵢ|`: the first NaN if there is one, else
    /// the first of equals, and `None` for an empty vector.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// assert_eq!(blas.amax(&[3.0, -4.0, 4.0])?, Some(1));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn amax<T: Scalar>(&self, x: impl IntoVec<T>) -> Result<Option<usize>> {
        let mut result = [0];
        self.run(
            "amax",
            #[inline(always)]
            || {
                Ok(Search {
                    wanted: Extreme::Largest,
                    x: read("x", x),
                    result: write("the result", &mut result),
                })
            },
        )?;
        Ok(DeviceIndex::decode(result[0]))
    }

    /// [`amax`](Self::amax) that leaves its result on the device and does not wait.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut result = blas.index()?;
    /// blas.amax_into(&[3.0, -4.0, 4.0], &mut result)?;
    /// assert_eq!(result.get()?, Some(1));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn amax_into<T: Scalar>(&self, x: impl IntoVec<T>, result: &mut DeviceIndex) -> Result<()> {
        self.run("amax_into", || {
            Ok(Search {
                wanted: Extreme::Largest,
                x: read("x", x),
                result: write("the result", result.0.view_mut()),
            })
        })
    }

    /// The position, from 0, of the smallest `|re xᵢ| + |im xᵢ|`: the first NaN if there is one, else
    /// the first of equals, and `None` for an empty vector.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// assert_eq!(blas.amin(&[3.0, -4.0, 4.0])?, Some(0));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline(always)]
    pub fn amin<T: Scalar>(&self, x: impl IntoVec<T>) -> Result<Option<usize>> {
        let mut result = [0];
        self.run(
            "amin",
            #[inline(always)]
            || {
                Ok(Search {
                    wanted: Extreme::Smallest,
                    x: read("x", x),
                    result: write("the result", &mut result),
                })
            },
        )?;
        Ok(DeviceIndex::decode(result[0]))
    }

    /// [`amin`](Self::amin) that leaves its result on the device and does not wait.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut result = blas.index()?;
    /// blas.amin_into(&[3.0, -4.0, 4.0], &mut result)?;
    /// assert_eq!(result.get()?, Some(0));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    #[inline]
    pub fn amin_into<T: Scalar>(&self, x: impl IntoVec<T>, result: &mut DeviceIndex) -> Result<()> {
        self.run("amin_into", || {
            Ok(Search {
                wanted: Extreme::Smallest,
                x: read("x", x),
                result: write("the result", result.0.view_mut()),
            })
        })
    }
}
