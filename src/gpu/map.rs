//! Copies and the other operations on one element at a time.

use ferroblas_kernels::map::{
    Combine, Convert, Duplicate, Multiply, Rotate, Rule, Runs, Scale, Stream, Swap, Sweep,
    Transpose,
};
use ferroblas_kernels::{Axis, Coefficient, Layout, Mat, Structure};

use super::{Call, cublas};
use crate::{Element, Result, Scalar};

impl Call<'_> {
    /// Sets each stored element of `to` to that element of `from`, stored or implied.
    pub(super) fn copy<E: Element>(&self, from: Mat<E>, to: Mat<E>) -> Result<()> {
        if to.layout.is_empty() {
            Ok(())
        } else if [from, to].iter().all(|mat| mat.is_dense()) {
            self.map_matrices(Duplicate::default(), [from, from, to])
        } else {
            self.launch(&Convert::new(from, to))
        }
    }

    /// `C ← α·A + β·B`, as [`op::Combine`](crate::op::Combine) has it.
    pub(super) fn combine<T: Scalar>(
        &self,
        alpha: Coefficient<T>,
        a: Option<Mat<T>>,
        beta: Coefficient<T>,
        b: Option<Mat<T>>,
        c: Mat<T>,
    ) -> Result<()> {
        match (alpha.known(), a, beta.known()) {
            // This covers packed storage, which is never scaled.
            (_, None, Some(beta)) if beta == T::ONE => {}
            (Some(alpha), Some(a), Some(beta))
                if self.plan().combines_in_cublas(alpha, [a, b.unwrap_or(c), c]) =>
            {
                cublas::map::combine(self, alpha, a, beta, b, c)?;
            }
            _ => self.map_matrices(Combine { alpha, beta }, [a.unwrap_or(c), b.unwrap_or(c), c])?,
        }
        // The β of a Hermitian C is real, so the imaginary parts have not reached the real ones.
        if c.layout.structure == Structure::Hermitian {
            self.clear_imaginary_diagonal(c)
        } else {
            Ok(())
        }
    }

    /// Writes the diagonal of a Hermitian C as it reads: real.
    pub(super) fn clear_imaginary_diagonal<T: Scalar>(&self, c: Mat<T>) -> Result<()> {
        self.copy(c.band(0, 0), c.band(0, 0))
    }

    /// `C ← β·C`, which for β = 0 does not read C.
    pub(super) fn rescale<T: Scalar>(&self, beta: Coefficient<T>, c: Mat<T>) -> Result<()> {
        self.combine(Coefficient::new(T::ZERO), None, beta, None, c)
    }

    pub(super) fn scale<T: Scalar>(&self, alpha: Coefficient<T>, x: Mat<T>) -> Result<()> {
        match alpha.known() {
            Some(alpha) if self.plan().cublas_only => cublas::map::scale(self, alpha, x),
            _ => self.map_vectors(Scale { alpha }, [x; 3]),
        }
    }

    pub(super) fn scale_rows<T: Scalar>(&self, x: Mat<T>, a: Mat<T>, c: Mat<T>) -> Result<()> {
        if self.plan().scales_rows_in_cublas([x, a, c]) {
            return cublas::map::scale_rows(self, x, a, c);
        }
        let in_every_column =
            Mat::new(x.origin, Layout { cols: Axis::new(c.cols(), 0), ..x.layout });
        self.map_matrices(Multiply::default(), [in_every_column, a, c])
    }

    pub(super) fn swap<T: Scalar>(&self, x: Mat<T>, y: Mat<T>) -> Result<()> {
        if self.plan().cublas_only {
            cublas::map::swap(self, x, y)
        } else {
            self.map_vectors(Swap::default(), [x, y, x])
        }
    }

    pub(super) fn rotate<T: Scalar>(
        &self,
        h: [Coefficient<T>; 4],
        x: Mat<T>,
        y: Mat<T>,
    ) -> Result<()> {
        if self.plan().cublas_only && h.iter().all(|entry| entry.known().is_some()) {
            cublas::map::rotate(self, h.map(|entry| entry.factor), x, y)
        } else {
            self.map_vectors(Rotate { h }, [x, y, x])
        }
    }

    fn map_matrices<R: Rule>(&self, rule: R, operands: [Mat<R::Element>; 3]) -> Result<()> {
        let operands =
            if operands[2].layout.is_row_major() { operands.map(Mat::t) } else { operands };
        if let Some(runs) = Runs::new(&operands) {
            self.map_runs(rule, runs)
        } else if let Some(transpose) = Transpose::new(rule, operands) {
            self.launch(&transpose)
        } else {
            self.launch(&Sweep::new(rule, operands))
        }
    }

    /// For outputs alone, which are never conjugated.
    fn map_vectors<R: Rule>(&self, rule: R, vectors: [Mat<R::Element>; 3]) -> Result<()> {
        self.map_runs(rule, Runs::new(&vectors).expect("a vector is a run"))
    }

    fn map_runs<R: Rule>(&self, rule: R, runs: Runs<R::Element>) -> Result<()> {
        if runs.are_wide() {
            self.launch(&Stream::<R, true> { rule, runs })
        } else {
            self.launch(&Stream::<R, false> { rule, runs })
        }
    }
}
