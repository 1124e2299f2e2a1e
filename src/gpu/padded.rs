//! Products of copies that are aligned and padded with zeros.

use ferroblas_kernels::{Coefficient, Layout, Mat, Product};

use super::Call;
use super::call::Held;
use super::plan::{PADDING, is_padded};
use crate::op::Compact;
use crate::{Result, Scalar};

impl Call<'_> {
    pub(super) fn multiply_padded<T: Scalar>(&self, product: Product<T>) -> Result<()> {
        let Product { alpha, beta, c, .. } = product;
        let (a, b) = (self.padded(&product.a)?, self.padded(&product.b)?);
        if is_padded(&c) {
            return self.multiply_in_cublas(&Product { a: *a, b: *b, ..product });
        }
        let [zero, one] = [T::ZERO, T::ONE].map(Coefficient::new);
        let unscaled = self.padded_room(&c)?;
        self.multiply_in_cublas(&Product::new(one, *a, *b, zero, *unscaled))?;
        self.combine(alpha, Some(unscaled.block(0..c.rows(), 0..c.cols())), beta, None, c)
    }

    fn padded<'m, T: Scalar>(&self, mat: &'m Mat<T>) -> Result<Held<'m, T>> {
        if is_padded(mat) {
            return Ok(Held::Borrowed(mat));
        }
        let copy = self.padded_room(mat)?;
        let ((rows, cols), (all_rows, all_cols)) = (mat.layout.shape(), copy.layout.shape());
        self.copy(*mat, copy.block(0..rows, 0..cols))?;
        for margin in [copy.block(rows..all_rows, 0..cols), copy.block(0..all_rows, cols..all_cols)]
        {
            if !margin.layout.is_empty() {
                self.rescale(Coefficient::new(T::ZERO), margin)?;
            }
        }
        Ok(copy)
    }

    /// An uninitialised matrix with padded dimensions.
    fn padded_room<T: Scalar>(&self, mat: &Mat<T>) -> Result<Held<'static, T>> {
        let [rows, cols] = [mat.rows(), mat.cols()].map(|len| len.next_multiple_of(PADDING));
        self.temporary(Compact::oriented_as(&mat.layout, Layout::column_major(rows, cols, 1)))
    }
}
