//! Products with a separate output.

use std::any::Any;

use ferroblas_kernels::batched::{Direct, Gemm, Micro};
use ferroblas_kernels::shallow::{Narrow, Wide};
use ferroblas_kernels::{Coefficient, Layout, Product, Structure};

use super::plan::{BatchedPath, ProductPath, ShallowPath};
use super::{Call, cublas};
use crate::op::Compact;
use crate::{Result, Scalar};

impl Call<'_> {
    #[inline]
    pub(super) fn multiply<T: Scalar>(&self, product: Product<T>) -> Result<()> {
        match self.plan().product(&product) {
            ProductPath::Split => self.multiply_split(product),
            ProductPath::Batched(path) => self.multiply_batch(product, path),
            ProductPath::Shallow(path) => self.multiply_shallow(product, path),
            ProductPath::Tensor(path) => self.multiply_on_tensor_cores(product, path),
            ProductPath::Padded => self.multiply_padded(product),
            ProductPath::Vector(path) => self.multiply_vector(product, path),
            ProductPath::Outer(split) => self.add_outer_product(product, split),
            ProductPath::Cublas => self.multiply_in_cublas(&product),
        }
    }

    pub(super) fn multiply_shallow<T: Scalar>(
        &self,
        product: Product<T>,
        path: ShallowPath,
    ) -> Result<()> {
        match path {
            ShallowPath::Narrow => self.launch(&Narrow::new(product)),
            ShallowPath::Wide => self.launch(&Wide::new(product)),
        }
    }

    fn multiply_batch<T: Scalar>(&self, product: Product<T>, path: BatchedPath) -> Result<()> {
        match path {
            BatchedPath::Direct { transposed, long } => {
                let product = if transposed { product.transposed() } else { product };
                if long {
                    self.launch(&Direct::<T, 8>::new(product))
                } else {
                    self.launch(&Direct::<T, 4>::new(product))
                }
            }
            BatchedPath::Staged(tiling) => {
                match (tiling.micro, (&product as &dyn Any).downcast_ref()) {
                    (Micro::M1N1, _) => self.launch(&Gemm::<T, 1, 1>::new(product, tiling)),
                    (Micro::M2N2, _) => self.launch(&Gemm::<T, 2, 2>::new(product, tiling)),
                    (Micro::M4N4, _) => self.launch(&Gemm::<T, 4, 4>::new(product, tiling)),
                    (Micro::M8N4, Some(&product)) => {
                        self.launch(&Gemm::<f32, 8, 4>::new(product, tiling))
                    }
                    (Micro::M8N4, None) => unreachable!("only f32 has the registers for this"),
                }
            }
        }
    }

    /// cuBLAS promises nothing about what it reads when a coefficient on the device turns out to be
    /// zero, so those are applied by a kernel of ours.
    #[inline]
    pub(super) fn multiply_in_cublas<T: Scalar>(&self, product: &Product<T>) -> Result<()> {
        match (product.alpha.known(), product.beta.known()) {
            (Some(_), Some(_)) => cublas::product::multiply(self, product),
            _ => self.multiply_with_device_coefficients(*product),
        }
    }

    fn multiply_with_device_coefficients<T: Scalar>(&self, product: Product<T>) -> Result<()> {
        let Product { alpha, beta, c, .. } = product;
        let [zero, one] = [T::ZERO, T::ONE].map(Coefficient::new);
        if alpha.known().is_some() {
            self.rescale(beta, c)?;
            return cublas::product::multiply(self, &Product { beta: one, ..product });
        }
        if product.plus_mirror {
            // The mirror image may take conj(α), so α·A·B is formed whole and then added twice.
            let dense =
                self.temporary(Compact::like(Layout::column_major(c.rows(), c.cols(), 1)))?;
            self.multiply(Product { plus_mirror: false, beta: zero, c: *dense, ..product })?;
            self.combine(one, Some(*dense), beta, None, c)?;
            return self.combine(one, Some(dense.mirrored_as(c.layout.structure)), one, None, c);
        }
        // A complex α turns the diagonal's imaginary parts into real ones, so they are kept till then.
        let unscaled = self.temporary(Compact::like(c.with_structure(Structure::Plain).layout))?;
        cublas::product::multiply(
            self,
            &Product { alpha: one, beta: zero, c: *unscaled, ..product },
        )?;
        self.combine(alpha, Some(*unscaled), beta, None, c)
    }
}
