//! The choice between cuBLAS and the crate's own kernels.
//!
//! Every choice is a pure function of the operation, its layouts, its type and the device. A
//! product takes the path with the least estimated time; other choices are thresholds.

mod batched;
mod estimate;
mod level2;
mod lu;
mod map;
mod padded;
mod recall;
mod shallow;
mod solve;
pub mod split;
mod tensor;

use std::fmt::Debug;

pub use batched::BatchedPath;
use estimate::Work;
use ferroblas_kernels::level2::Split;
use ferroblas_kernels::{Coefficient, Limits, Mat, Product, Storage, Structure};
pub use level2::VectorPath;
pub use lu::{FactorPath, LuKernel};
pub use padded::{PADDING, is_padded};
pub use shallow::ShallowPath;
pub use solve::{SolvePath, Whole};
pub use tensor::TensorPath;

use crate::Scalar;
use crate::op::TriangularKind;

/// The order up to which cuBLAS's trmm is too short to gain from a copy.
const TRMM_IN_PLACE_ORDER: usize = 64;
/// Up to this size of an output that is touched once, our shorter launch counts for more than
/// cuBLAS's faster kernels: at 8 MiB we are 1.04 to 1.26 times as fast on an H100, and at 16 MiB even.
const SHORT_CALL_BYTES: usize = 12 << 20;
/// The unit in which memory is read and written.
const SECTOR_BYTES: usize = 32;
/// A multiprocessor's share of the most data that stays in the second-level cache.
const CACHED_BYTES: usize = 256 << 10;
/// The shared memory that the driver keeps for each block.
const RESERVED_BYTES: u32 = 1 << 10;
/// The most memory that a product takes for copies.
const WORKSPACE_BYTES: usize = 1 << 30;

/// What the choices depend on besides the operation.
pub(super) struct Planner {
    pub limits: Limits,
    pub cublas_only: bool,
    /// Whether single-precision products may go to the half-precision tensor cores.
    pub splits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ProductPath {
    Cublas,
    /// The kernels for the half-precision tensor cores.
    Split,
    /// A kernel for batches of small matrices.
    Batched(BatchedPath),
    /// The kernel for short sums.
    Shallow(ShallowPath),
    /// The kernel for the double-precision tensor cores.
    Tensor(TensorPath),
    /// cuBLAS, on copies that suit its fastest kernel.
    Padded,
    /// A kernel for matrices in any storage times vectors.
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
    /// A product with a small triangle.
    Shallow(ShallowPath),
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
        let is_compact =
            |mat: &Mat<T>| matches!(mat.layout.storage(), Storage::Banded | Storage::Packed);
        let cublas_lacks = |mat: &Mat<T>| {
            let is_complex_symmetric =
                T::IS_COMPLEX && mat.layout.structure == Structure::Symmetric;
            is_compact(mat) && (is_complex_symmetric || alpha.known().is_none())
        };
        let own = !self.cublas_only || cublas_lacks(a) || cublas_lacks(c);

        let is_single = [a, b, c].into_iter().all(Mat::is_single);

        let path = if !own {
            ProductPath::Cublas
        } else if is_single && a.cols() == 1 && a.is_dense() {
            let is_ger = alpha.known().is_some() && product.beta.known() == Some(T::ONE);
            level2::outer(&c.layout, size_of::<T>(), is_ger, &self.limits)
                .map_or(ProductPath::Cublas, ProductPath::Outer)
        } else if c.cols() == 1 && !a.is_dense() {
            ProductPath::Vector(level2::structured(&a.layout, size_of::<T>(), &self.limits))
        } else if self.splits && split::pays([a, b, c], &self.limits) {
            ProductPath::Split
        } else if padded::pays(product, &self.limits) {
            ProductPath::Padded
        } else {
            self.fastest(product)
        };
        logged("product", c, path)
    }

    /// The path with the least estimated time, for operands that are dense or triangles.
    #[inline]
    fn fastest<T: Scalar>(&self, product: &Product<T>) -> ProductPath {
        recall::or_else(product, &self.limits, || self.compare(product))
    }

    #[inline(never)]
    fn compare<T: Scalar>(&self, product: &Product<T>) -> ProductPath {
        let (work, limits) = (Work::of(product, &self.limits), &self.limits);
        let time = estimate::in_cublas(product, &work);
        let mut best = Timed { time, path: ProductPath::Cublas };
        best.consider(shallow::choose(product, &work, limits), ProductPath::Shallow);
        if [&product.a, &product.c].into_iter().all(Mat::is_dense) {
            best.consider(batched::direct::<T>(&work), ProductPath::Batched);
            best.consider(level2::dense::<T>(&work, limits), ProductPath::Vector);
            best.consider(batched::staged(product, &work, limits), ProductPath::Batched);
        }
        best.consider(tensor::choose(product, limits, best.time), ProductPath::Tensor);
        best.path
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
                TriangularPath::Vector(level2::in_place::<T>(&a.layout, &self.limits))
            }
            TriangularKind::Solve if is_one_vector => TriangularPath::Wavefront,
            TriangularKind::Multiply if self.splits && split::pays([a, b, b], &self.limits) => {
                TriangularPath::Split
            }
            TriangularKind::Multiply => {
                let [zero, one] = [T::ZERO, T::ONE].map(Coefficient::new);
                let product = Product::new(one, *a, *b, zero, *b);
                match self.fastest(&product) {
                    ProductPath::Shallow(path) => TriangularPath::Shallow(path),
                    // This kernel reads a copy of B.
                    ProductPath::Tensor(path) if estimate::bytes(b) <= WORKSPACE_BYTES as f32 => {
                        TriangularPath::Tensor(path)
                    }
                    _ => TriangularPath::Cublas,
                }
            }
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

/// A path, and the microseconds that it should take.
struct Timed<P> {
    time: f32,
    path: P,
}

impl Timed<ProductPath> {
    /// Becomes `rival`, if there is one and it is faster.
    fn consider<P>(&mut self, rival: Option<Timed<P>>, wrap: fn(P) -> ProductPath) {
        if let Some(Timed { time, path }) = rival.filter(|rival| rival.time < self.time) {
            *self = Self { time, path: wrap(path) };
        }
    }
}

fn is_single_precision<T: Scalar>() -> bool {
    size_of::<T::Real>() == size_of::<f32>()
}

fn logged<T: Scalar, P: Debug>(operation: &str, output: &Mat<T>, path: P) -> P {
    let (count, m, n) = (output.count(), output.rows(), output.cols());
    log::debug!("{operation} into {count} of {m}×{n} {:?}: {path:?}", T::KIND);
    path
}

#[cfg(test)]
mod tests {
    use std::{assert_matches, ptr};

    use ferroblas_kernels::Layout;

    use super::ProductPath::{Batched, Cublas, Shallow, Tensor, Vector};
    use super::*;

    pub const H100: Limits =
        Limits { capability: (9, 0), multiprocessors: 132, shared_bytes: 227 << 10 };
    pub const PLANNER: Planner = Planner { limits: H100, cublas_only: false, splits: true };

    /// `count` products of column-major matrices.
    pub fn dense<T: Scalar>([m, n, k]: [usize; 3], count: usize) -> Product<T> {
        let mat = |rows, cols, address| {
            Mat::new(ptr::without_provenance_mut(address), Layout::column_major(rows, cols, count))
        };
        let one = Coefficient::new(T::ONE);
        Product::new(one, mat(m, k, 256), mat(k, n, 512), one, mat(m, n, 768))
    }

    #[test]
    fn each_kind_of_shape_gets_its_kernel() {
        let path = |shape, count| PLANNER.product(&dense::<f64>(shape, count));
        assert_matches!(path([3; 3], 100_000), Batched(BatchedPath::Direct { .. }));
        assert_matches!(path([12; 3], 100_000), Batched(BatchedPath::Staged(_)));
        assert_matches!(path([900, 1, 1100], 1), Vector(_));
        assert_matches!(path([1, 900, 1100], 1), Vector(_));
        assert_matches!(path([6, 1, 2000], 100), Vector(_));
        assert_eq!(path([20, 30, 5], 1), Shallow(ShallowPath::Narrow));
        assert_eq!(path([5_000_000, 1, 2], 1), Shallow(ShallowPath::Wide));
        assert_matches!(path([200; 3], 1), Tensor(path) if path.tiling.slices == 1);
        assert_matches!(path([10, 12, 3_000_000], 1), Tensor(path) if path.tiling.slices > 100);
        assert_eq!([path([3000; 3], 1), path([256; 3], 1000)], [Cublas, Cublas]);
    }

    #[test]
    fn a_large_matrix_stays_with_cublas_unless_it_would_have_to_be_copied() {
        let plain = dense::<crate::Complex64>([9000, 1, 9000], 1);
        assert_eq!(PLANNER.product(&plain), Cublas);
        assert_ne!(PLANNER.product(&Product { a: plain.a.conj(), ..plain }), Cublas);
    }

    #[test]
    fn a_row_times_an_adjoint_is_ours_as_gemv_would_need_a_copy() {
        let plain = dense::<crate::Complex64>([1, 9000, 9000], 1);
        assert_eq!(PLANNER.product(&plain), Cublas);
        assert_ne!(PLANNER.product(&Product { b: plain.b.t().conj(), ..plain }), Cublas);
    }

    #[test]
    fn cublas_gets_no_batch_of_a_few_long_sums() {
        assert_matches!(PLANNER.product(&dense::<f64>([1, 1, 4_000_000], 2)), Tensor(_));
    }

    #[test]
    fn no_kernel_gets_more_than_it_can_count() {
        let long_sums = PLANNER.product(&dense::<f32>([2, 2, 1 << 31], 1000));
        assert!(!matches!(long_sums, Batched(BatchedPath::Direct { .. }) | Tensor(_)));
        assert!(!matches!(PLANNER.product(&dense::<f64>([1, 1, 128], 1 << 31)), Vector(_)));
    }

    #[test]
    fn a_gpu_gets_only_kernels_that_it_runs() {
        for capability in [(7, 5), (8, 0), (8, 9), (12, 0)] {
            let planner = Planner { limits: Limits { capability, ..H100 }, ..PLANNER };
            for (order, count) in (1..200).flat_map(|order| [(order, 1), (order, 10_000)]) {
                match planner.product(&dense::<f32>([order; 3], count)) {
                    Tensor(_) => panic!("{capability:?} has no such tensor cores"),
                    Batched(BatchedPath::Staged(_)) => assert!(capability >= (8, 0)),
                    _ => {}
                }
            }
        }
    }
}
