//! The operations that turn vectors into one value.

use std::marker::PhantomData;

use ferroblas_kernels::Mat;
use ferroblas_kernels::accumulate::Extreme;
use ferroblas_kernels::reduce::{AbsoluteSum, Dot, EuclideanNorm, Reduce, Reduction, Search};

use super::{Call, cublas};
use crate::op::NormKind;
use crate::{Result, Scalar};

impl Call<'_> {
    pub(super) fn dot<T: Scalar>(&self, x: Mat<T>, y: Mat<T>, result: *mut T) -> Result<()> {
        if self.plan().reduces_in_cublas(x.rows()) {
            return cublas::reduce::dot(self, x, y, result);
        }
        self.reduce(Dot::new(x.layout.conj, y.layout.conj), [x, y], result)
    }

    pub(super) fn norm<T: Scalar>(
        &self,
        kind: NormKind,
        x: Mat<T>,
        result: *mut T::Real,
    ) -> Result<()> {
        match kind {
            _ if self.plan().reduces_in_cublas(x.rows()) => {
                cublas::reduce::norm(self, kind, x, result)
            }
            NormKind::AbsoluteSum => self.reduce(AbsoluteSum(PhantomData), [x, x], result),
            NormKind::Euclidean => self.reduce(EuclideanNorm(PhantomData), [x, x], result),
        }
    }

    pub(super) fn search<T: Scalar>(
        &self,
        wanted: Extreme,
        x: Mat<T>,
        result: *mut u64,
    ) -> Result<()> {
        if self.plan().reduces_in_cublas(x.rows()) {
            return cublas::reduce::search(self, wanted, x, result);
        }
        self.reduce(Search(wanted, PhantomData), [x, x], result)
    }

    fn reduce<R: Reduction>(
        &self,
        reduction: R,
        vectors: [Mat<R::Element>; 2],
        result: *mut R::Output,
    ) -> Result<()> {
        self.launch(&Reduce::new(reduction, vectors, self.partials(), result))
    }
}
