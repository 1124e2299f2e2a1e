//! The choice between cuBLAS and the crate's own kernels.
//!
//! Every choice is a pure function of the operation, its layouts, its type and the device.

mod batched;
mod level2;
mod lu;
mod map;
mod padded;
mod solve;
pub mod split;
mod tensor;

use std::fmt::Debug;

pub use batched::BatchedPath;
use ferroblas_kernels::level2::Split;
use ferroblas_kernels::{Coefficient, Limits, Mat, Product, Storage, Structure};
pub use level2::VectorPath;
pub use lu::{FactorPath, LuKernel};
pub use padded::{PADDING, is_aligned_to};
pub use tensor::TensorPath;

use crate::Scalar;
use crate::op::TriangularKind;
pub(super) use solve::{SolvePath, Whole};

/// The order up to which cuBLAS's trmm is too short to gain from a copy.
const TRMM_IN_PLACE_ORDER: usize = 64;
/// Up to this size of an output that is touched once, our shorter launch counts for more than
/// cuBLAS's faster kernels: at 8 MiB we are 1.04 to 1.26 times as fast on an H100, and at 16 MiB even.
const SHORT_CALL_BYTES: usize = 12 << 20;
/// The most memory that a product takes for copies.
const WORKSPACE_BYTES: usize = 1 << 30;

/// What the choices depend on besides the operation.
pub(super) struct Planner {
    pub limits: Limits,
    pub cublas_only: bool,
    /// Whether single-precision products may go to the half-precision tensor cores.
    pub splits: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum ProductPath {
    Cublas,
    /// The kernels for the half-precision tensor cores.
    Split,
    /// A kernel for batches of small matrices.
    Batched(BatchedPath),
    /// The kernel for the double-precision tensor cores.
    Tensor(TensorPath),
    /// cuBLAS, on copies that suit its fastest kernel.
    Padded,
    /// A kernel for a matrix in any storage times a vector.
    Vector(VectorPath),
    /// The kernel for a column times a row.
    Outer(Split),
}

#[derive(Debug, PartialEq)]
pub(super) enum TriangularPath {
    Cublas,
    /// A product with one vector.
    Vector(VectorPath),
    /// A solve with one vector.
    Wavefront,
    /// A product on the half-precision tensor cores.
    Split,
    /// A product on the double-precision tensor cores.
    Tensor(TensorPath),
    /// As [`Planner::solve`] chooses.
    Dense,
}

impl Planner {
    pub fn product<T: Scalar>(&self, product: &Product<T>) -> ProductPath {
        let Product { a, b, c, alpha, .. } = product;
        let is_dense = |mat: &Mat<T>| mat.layout.storage() == Storage::Dense;
        let is_compact =
            |mat: &Mat<T>| matches!(mat.layout.storage(), Storage::Banded | Storage::Packed);
        let cublas_lacks = |mat: &Mat<T>| {
            let is_complex_symmetric =
                T::IS_COMPLEX && mat.layout.structure == Structure::Symmetric;
            is_compact(mat) && (is_complex_symmetric || alpha.known().is_none())
        };
        let own = !self.cublas_only || cublas_lacks(a) || cublas_lacks(c);

        let path = if !own {
            ProductPath::Cublas
        } else if self.splits && split::pays([a, b, c], &self.limits) {
            ProductPath::Split
        } else if let Some(path) = tensor::choose(product, &self.limits) {
            ProductPath::Tensor(path)
        } else if padded::pays(product, &self.limits) {
            ProductPath::Padded
        } else if ![a, b, c].into_iter().all(Mat::is_single)
            || tensor::is_narrow_stream(product)
            || batched::is_brief(product)
        {
            batched::choose(product, &self.limits)
                .map(ProductPath::Batched)
                .or_else(|| {
                    tensor::choose_over_cublas(product, &self.limits).map(ProductPath::Tensor)
                })
                .unwrap_or(ProductPath::Cublas)
        } else if a.cols() == 1 && is_dense(a) {
            let is_ger = alpha.known().is_some() && product.beta.known() == Some(T::ONE);
            level2::outer(&c.layout, size_of::<T>(), is_ger, &self.limits)
                .map_or(ProductPath::Cublas, ProductPath::Outer)
        } else if c.cols() == 1 && !is_dense(a) {
            ProductPath::Vector(level2::structured(&a.layout, size_of::<T>(), &self.limits))
        } else if c.cols() == 1 && is_dense(c) {
            level2::dense(&a.layout, size_of::<T>(), &self.limits)
                .map_or(ProductPath::Cublas, ProductPath::Vector)
        } else {
            ProductPath::Cublas
        };
        logged("product", c, path)
    }

    pub fn triangular<T: Scalar>(
        &self,
        kind: TriangularKind,
        a: &Mat<T>,
        b: &Mat<T>,
    ) -> TriangularPath {
        let is_one_vector = a.is_single() && b.is_single() && b.cols() == 1;
        let path = match kind {
            _ if self.cublas_only => TriangularPath::Cublas,
            TriangularKind::Multiply if is_one_vector => {
                TriangularPath::Vector(level2::structured(&a.layout, size_of::<T>(), &self.limits))
            }
            TriangularKind::Solve if is_one_vector => TriangularPath::Wavefront,
            TriangularKind::Multiply if self.splits && split::pays([a, b, b], &self.limits) => {
                TriangularPath::Split
            }
            TriangularKind::Multiply => {
                let [zero, one] = [T::ZERO, T::ONE].map(Coefficient::new);
                tensor::choose(&Product::new(one, *a, *b, zero, *b), &self.limits)
                    .map_or(TriangularPath::Cublas, TriangularPath::Tensor)
            }
            // cuBLAS's solves overflow on a subnormal diagonal.
            TriangularKind::Solve => TriangularPath::Dense,
        };
        logged("triangle", b, path)
    }

    /// Whether cuBLAS's trmm gets a copy of B. In place it is slower: 132 µs against 20 at order
    /// 512 in `Complex64` on an H100.
    pub fn copies_for_trmm<T: Scalar>(&self, order: usize, b: &Mat<T>) -> bool {
        let bytes = b.rows() * b.cols() * size_of::<T>();
        !self.cublas_only && order > TRMM_IN_PLACE_ORDER && bytes <= WORKSPACE_BYTES
    }

    /// Given an empty vector, cuBLAS need not write a result.
    pub fn reduces_in_cublas(&self, len: usize) -> bool {
        self.cublas_only && len > 0
    }
}

/// The size of the three dense operands of a product.
fn bytes<T>([m, n, k]: [usize; 3]) -> usize {
    (m * n).saturating_add((m + n).saturating_mul(k)).saturating_mul(size_of::<T>())
}

fn logged<T: Scalar, P: Debug>(operation: &str, output: &Mat<T>, path: P) -> P {
    let (count, m, n) = (output.count(), output.rows(), output.cols());
    log::debug!("{operation} into {count} of {m}×{n} {:?}: {path:?}", T::KIND);
    path
}
