//! Products and solves with one vector, and updates by one.

use ferroblas_kernels::level2::{MatVec, Outer, Split, TriangleMatVec, Wavefront};
use ferroblas_kernels::{Layout, Mat, Product};

use super::Call;
use super::plan::VectorPath;
use crate::{Result, Scalar};

impl Call<'_> {
    pub(super) fn multiply_vector<T: Scalar>(
        &self,
        product: Product<T>,
        path: VectorPath,
    ) -> Result<()> {
        let product = if product.c.cols() > 1 { product.transposed() } else { product };
        match path {
            VectorPath::ShortRows(split) => self.launch(&MatVec::<T, 4>::new(product, split)),
            VectorPath::LongRows(split) => self.launch(&MatVec::<T, 8>::new(product, split)),
            VectorPath::SmallTiles => self.multiply_triangle::<T, 2>(product),
            VectorPath::LargeTiles => self.multiply_triangle::<T, 4>(product),
        }
    }

    /// For a product whose B is its C.
    pub(super) fn multiply_vector_in_place<T: Scalar>(
        &self,
        product: Product<T>,
        path: VectorPath,
    ) -> Result<()> {
        let x = product.b;
        if path.works_in_place(x.rows()) {
            return self.multiply_vector(product, path);
        }
        let memory = self.workspace::<T>(x.rows())?;
        let copy = Mat::new(memory.address(), Layout::column_major(x.rows(), 1, 1));
        self.copy(x, copy)?;
        self.multiply_vector(Product { b: copy, ..product }, path)
    }

    fn multiply_triangle<T: Scalar, const ROWS: usize>(&self, product: Product<T>) -> Result<()> {
        let (sums, counters) = TriangleMatVec::<T, ROWS>::needs(product.a.rows());
        let (sums, counters) = (self.workspace::<T>(sums)?, self.zeros::<u32>(counters)?);
        self.launch(&TriangleMatVec::<T, ROWS>::new(product, sums.address(), counters.address()))
    }

    /// For a product whose A is a column.
    pub(super) fn add_outer_product<T: Scalar>(
        &self,
        product: Product<T>,
        split: Split,
    ) -> Result<()> {
        if product.plus_mirror {
            self.launch(&Outer::<T, 2>::new(product, split))
        } else {
            self.launch(&Outer::<T, 1>::new(product, split))
        }
    }

    /// `x ← α·A⁻¹·x`.
    pub(super) fn solve_vector<T: Scalar>(&self, alpha: T, a: Mat<T>, x: Mat<T>) -> Result<()> {
        let scratch = self.zeros::<u64>(Wavefront::<T>::needs(a.rows()))?;
        self.launch(&Wavefront::<T>::new(alpha, a, x, scratch.address()))
    }
}
