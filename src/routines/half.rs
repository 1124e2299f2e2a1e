//! The product of 16-bit matrices.

use half::{bf16, f16};

use super::{read, write};
use crate::op::HalfProduct;
use crate::{Blas, Element, IntoMat, IntoMatMut, Result};

/// A 16-bit float: `half::f16` or `half::bf16`.
pub trait Half: HalfOutput<Self> + Into<f32> {}

/// What a product of `H` can be stored as: `H` or `f32`.
pub trait HalfOutput<H>: Element + Into<f32> {
    /// The nearest value to `sum`.
    fn round(sum: f32) -> Self;
}

impl Half for f16 {}
impl Half for bf16 {}

impl<H: Half> HalfOutput<H> for f32 {
    fn round(sum: f32) -> Self {
        sum
    }
}

impl HalfOutput<Self> for f16 {
    fn round(sum: f32) -> Self {
        Self::from_f32(sum)
    }
}

impl HalfOutput<Self> for bf16 {
    fn round(sum: f32) -> Self {
        Self::from_f32(sum)
    }
}

/// # Half precision
impl Blas {
    /// `C ← α·A·B + β·C` for `f16` or `bf16` inputs, summed in `f32`. C has their type or is `f32`.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let h = half::f16::from_f32;
    /// let mut c = [[0.0_f32]];
    /// blas.gemm_half(1.0, &[[h(2048.0), h(1.0)]], &[[h(1.0)], [h(1.0)]], 0.0, &mut c)?;
    /// assert_eq!(c, [[2049.0]]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn gemm_half<H: Half, O: HalfOutput<H>>(
        &self,
        alpha: f32,
        a: impl IntoMat<H>,
        b: impl IntoMat<H>,
        beta: f32,
        c: impl IntoMatMut<O>,
    ) -> Result<()> {
        HalfProduct::new(alpha, read("A", a), read("B", b), beta, write("C", c))
            .and_then(|mut op| self.execute(&mut op))
            .map_err(|error| error.during("gemm_half"))
    }
}
