//! The parameters that the product kernels share.

use crate::{Coefficient, Mat, Scalar};

/// `C ← α·A·B + β·C` on the stored elements of C.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Product<T> {
    pub alpha: Coefficient<T>,
    pub a: Mat<T>,
    pub b: Mat<T>,
    pub beta: Coefficient<T>,
    pub c: Mat<T>,
    /// Whether `α·A·B`, [mirrored as](Mat::mirrored_as) C is, is added too.
    pub plus_mirror: bool,
}

impl<T: Scalar> Product<T> {
    /// The product with no mirror image.
    pub fn new(
        alpha: Coefficient<T>,
        a: Mat<T>,
        b: Mat<T>,
        beta: Coefficient<T>,
        c: Mat<T>,
    ) -> Self {
        Self { alpha, a, b, beta, c, plus_mirror: false }
    }

    /// The same product as `Cᵀ ← α·Bᵀ·Aᵀ + β·Cᵀ`.
    pub fn transposed(self) -> Self {
        Self { a: self.b.t(), b: self.a.t(), c: self.c.t(), ..self }
    }

    /// The product that adds the mirror image of `A·B`, times α, to C. A Hermitian C wants conj(α).
    pub fn mirror_image(self) -> Self {
        let [a, b] = [self.b, self.a].map(|factor| factor.mirrored_as(self.c.layout.structure));
        Self::new(self.alpha, a, b, Coefficient::new(T::ONE), self.c)
    }
}

/// `α·x + β·y`, in which a term with a zero coefficient is left out whatever it holds.
#[inline(always)]
pub fn linear_combination<T: Scalar>(alpha: T, x: T, beta: T, y: T) -> T {
    if beta == T::ZERO {
        return if alpha == T::ZERO { T::ZERO } else { x.scaled(alpha) };
    }
    let rest = y.scaled(beta);
    if alpha == T::ZERO { rest } else { x.scaled_add(alpha, rest) }
}
