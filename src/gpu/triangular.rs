//! Products and solves with a triangle, in place.

use ferroblas_kernels::{Coefficient, Mat, Product};

use super::plan::TriangularPath;
use super::{Call, cublas};
use crate::op::TriangularKind;
use crate::{Result, Scalar};

impl Call<'_> {
    pub(super) fn triangular<T: Scalar>(
        &self,
        kind: TriangularKind,
        alpha: Coefficient<T>,
        a: Mat<T>,
        b: Mat<T>,
    ) -> Result<()> {
        let one = Coefficient::new(T::ONE);
        let Some(known) = alpha.known() else {
            // Applied last, a zero wipes out whatever A and B held.
            self.triangular(kind, one, a, b)?;
            return self.rescale(alpha, b);
        };
        let in_place = || Product::new(alpha, a, b, Coefficient::new(T::ZERO), b);
        match self.plan().triangular(kind, &a, &b) {
            TriangularPath::Cublas => cublas::triangular::apply(self, kind, known, a, b),
            TriangularPath::Vector(path) => self.multiply_vector_in_place(in_place(), path),
            TriangularPath::Wavefront => self.solve_vector(known, a, b),
            TriangularPath::Shallow(path) => self.multiply_shallow(in_place(), path),
            TriangularPath::Split => self.multiply_split(in_place()),
            TriangularPath::Tensor(path) => {
                self.multiply_in_place_on_tensor_cores(in_place(), path)
            }
            TriangularPath::Dense => self.solve(known, a, b),
        }
    }
}
