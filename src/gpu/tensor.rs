//! Products on the double-precision tensor cores.

use ferroblas_kernels::tensor::{Gemm, Part, SumSlices, Tiling};
use ferroblas_kernels::{Axis, Coefficient, Element, Layout, Product, Structure};

use super::Call;
use super::plan::TensorPath;
use crate::op::Compact;
use crate::{Result, Scalar};

impl Call<'_> {
    pub(super) fn multiply_on_tensor_cores<T: Scalar>(
        &self,
        product: Product<T>,
        TensorPath { transposed, tiling }: TensorPath,
    ) -> Result<()> {
        let product = if transposed { product.transposed() } else { product };
        let Product { alpha, c, plus_mirror, .. } = product;
        let structure = c.layout.structure;
        if plus_mirror && structure == Structure::Hermitian && alpha.factor.im() != Element::ZERO {
            // The mirror image takes conj(α), so the two cannot share their sums.
            let alpha = Coefficient::new(alpha.factor.conj());
            self.multiply_in_slices(Product { plus_mirror: false, ..product }, tiling)?;
            return self.multiply_in_slices(Product { alpha, ..product.mirror_image() }, tiling);
        }
        self.multiply_in_slices(product, tiling)
    }

    /// For a product whose B is its C.
    pub(super) fn multiply_in_place_on_tensor_cores<T: Scalar>(
        &self,
        product: Product<T>,
        path: TensorPath,
    ) -> Result<()> {
        if path.tiling.slices > 1 {
            // B is written only by the launch that follows the product.
            return self.multiply_on_tensor_cores(product, path);
        }
        let compact = Compact::oriented_as(&product.b.layout, product.b.layout);
        let memory = self.workspace::<T>(compact.len)?;
        let copy = compact.at(memory.address());
        self.copy(product.b, copy)?;
        self.multiply_on_tensor_cores(Product { b: copy, ..product }, path)
    }

    fn multiply_in_slices<T: Scalar>(&self, product: Product<T>, tiling: Tiling) -> Result<()> {
        if tiling.slices == 1 {
            return self.launch_tensor_gemm(product, tiling);
        }
        let Product { c, plus_mirror, .. } = product;
        let [zero, one] = [T::ZERO, T::ONE].map(Coefficient::new);
        let batch = Axis::new(c.count() * tiling.slices as usize, 0);
        // A complex α needs the imaginary part of the diagonal.
        let structure = if plus_mirror { c.layout.structure } else { Structure::Plain };
        let compact = Compact::oriented_as(&c.layout, Layout { batch, structure, ..c.layout });
        let memory = self.workspace::<T>(compact.len)?;
        let partials = compact.at(memory.address());
        let sliced = Product { alpha: one, beta: zero, c: partials, ..product };
        self.launch_tensor_gemm(sliced, tiling)?;
        let by_columns = if c.layout.is_row_major() { product.transposed() } else { product };
        self.launch(&SumSlices::new(&by_columns, partials.origin, tiling))
    }

    fn launch_tensor_gemm<T: Scalar>(&self, product: Product<T>, tiling: Tiling) -> Result<()> {
        match tiling.part {
            Part::M1N1 => self.launch(&Gemm::<T, 1, 1>::new(product, tiling)),
            Part::M1N4 => self.launch(&Gemm::<T, 1, 4>::new(product, tiling)),
            Part::M2N2 => self.launch(&Gemm::<T, 2, 2>::new(product, tiling)),
            Part::M3N3 => self.launch(&Gemm::<T, 3, 3>::new(product, tiling)),
            Part::M4N1 => self.launch(&Gemm::<T, 4, 1>::new(product, tiling)),
            Part::M4N2 => self.launch(&Gemm::<T, 4, 2>::new(product, tiling)),
            Part::M4N4 => self.launch(&Gemm::<T, 4, 4>::new(product, tiling)),
        }
    }
}
