//! Single-precision products on the half-precision tensor cores.

use std::any::Any;

use ferroblas_kernels::split::{Job, Multiply, Pack, Single};
use ferroblas_kernels::{Layout, Product, Structure};

use super::Call;
use super::plan::split::pieces;
use crate::op::Compact;
use crate::{Complex32, Result, Scalar};

impl Call<'_> {
    /// A product in `f32` or `Complex32`. If A is triangular then β is zero, and B may be C.
    pub(super) fn multiply_split<T: Scalar>(&self, product: Product<T>) -> Result<()> {
        let product: &dyn Any = &product;
        match product.downcast_ref() {
            Some(&real) => self.split_terms::<f32>(real),
            None => self.split_terms::<Complex32>(*product.downcast_ref().expect("it was planned")),
        }
    }

    /// The mirror image is a product of its own, because A and B may differ in scale.
    fn split_terms<T: Single>(&self, product: Product<T>) -> Result<()> {
        self.split(Product { plus_mirror: false, ..product }, false)?;
        if !product.plus_mirror {
            return Ok(());
        }
        self.split(product.mirror_image(), product.c.layout.structure == Structure::Hermitian)
    }

    fn split<T: Single>(&self, product: Product<T>, conjugates_alpha: bool) -> Result<()> {
        let (limits, is_triangular) = (&self.plan().limits, product.a.layout.is_triangular());
        // The kernels write down columns.
        let is_turned = product.c.layout.is_row_major() && !is_triangular;
        let mut product = if is_turned { product.transposed() } else { product };
        if let Some(pieces) = pieces(&product, limits) {
            return pieces.into_iter().try_for_each(|piece| self.split(piece, conjugates_alpha));
        }

        // The kernels read B itself, after tiles of C have been written.
        let _copy;
        if is_triangular && product.b.origin == product.c.origin {
            let layout = Layout { conj: false, ..product.b.layout };
            let copy = self.temporary(Compact::oriented_as(&layout, layout))?;
            self.copy(product.b, *copy)?;
            (product.b, _copy) = (*copy, copy);
        }
        let job = Job::new(product, conjugates_alpha, limits);
        let workspace = self.allocate::<u8>(job.workspace_bytes())?;
        let job = job.within(workspace.address());
        self.launch(&Pack(job))?;
        self.launch(&Multiply(job))
    }
}
