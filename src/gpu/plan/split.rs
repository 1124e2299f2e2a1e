//! When single-precision products go to the half-precision tensor cores, and in what pieces.

use ferroblas_kernels::split::{Job, Single};
use ferroblas_kernels::{Limits, Mat, Product, Storage, Target};

use super::{WORKSPACE_BYTES, is_single_precision};
use crate::Scalar;
use crate::op::halves;

/// The kernels count in 32 bits.
const LARGEST_DIMENSION: usize = 1 << 24;
/// The shortest real sum at which the error was measured to be below cuBLAS's on positive data.
const LEAST_DEPTH: usize = 128;
/// With fewer rows or columns in C, packing the other operand eats the gain (1.3x is left here).
const LEAST_WIDTH: usize = 192;
/// With fewer real numbers in C, cuBLAS cuts the sums short and so has the smaller error on positive
/// data (5.9u against 6.5u at 512 × 512 × 4096).
const LEAST_AREA: usize = 3 << 18;
/// Below this many real multiplications the launches, 22 µs, take longer than the product saves.
const LEAST_WORK: usize = 3 << 28;

/// Whether to split `A·B` into C.
pub fn pays<T: Scalar>([a, b, c]: [&Mat<T>; 3], device: &Limits) -> bool {
    let is_supported = |mat: &Mat<T>| {
        mat.is_single() && matches!(mat.layout.storage(), Storage::Dense | Storage::Triangle)
    };
    let ((m, n), k, parts) = (c.layout.shape(), a.cols(), 1 + usize::from(T::IS_COMPLEX));
    let is_halved = a.layout.is_triangular() || c.layout.storage() == Storage::Triangle;
    let work = || (m * n * parts).saturating_mul(k * parts) >> u32::from(is_halved);
    is_single_precision::<T>()
        && m.min(n) >= LEAST_WIDTH
        && m.max(n).max(k) <= LARGEST_DIMENSION
        && k * parts >= LEAST_DEPTH
        && m * n * parts >= LEAST_AREA
        && work() >= LEAST_WORK
        && [a, b, c].into_iter().all(is_supported)
        && !b.layout.is_triangular()
        && Target::Sm90a.runs_on(device.capability)
}

/// If `product` is too large, in its workspace or its tiles, smaller ones that do the same when run in order.
/// A triangular A multiplies C in place, from a copy.
pub fn pieces<T: Single>(product: &Product<T>, device: &Limits) -> Option<Vec<Product<T>>> {
    let Product { a, b, .. } = product;
    let copy = if a.layout.is_triangular() { b.rows() * b.cols() * size_of::<T>() } else { 0 };
    let job = Job::new(*product, false, device);
    (job.workspace_bytes() + copy > WORKSPACE_BYTES || !job.can_be_launched())
        .then(|| halves::halves(*product))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Complex32;
    use crate::gpu::plan::tests::H100;
    use crate::op::halves::tests::{dense, structures};

    #[test]
    fn only_large_single_precision_products_on_hopper_are_split() {
        fn is_split<T: Scalar>([m, n, k]: [usize; 3], device: Limits) -> bool {
            pays::<T>([&dense(m, k), &dense(k, n), &dense(m, n)], &device)
        }
        assert!(is_split::<f32>([1024; 3], H100) && is_split::<Complex32>([4000, 4000, 64], H100));
        assert!(!is_split::<f64>([1024; 3], H100));
        for capability in [(8, 0), (10, 0)] {
            assert!(!is_split::<f32>([1024; 3], Limits { capability, ..H100 }));
        }
        for dims in [[256; 3], [8000, 8000, 32], [8000, 32, 8000], [256, 256, 1 << 20]] {
            assert!(!is_split::<f32>(dims, H100), "{dims:?}");
        }
    }

    #[test]
    fn every_product_comes_down_to_pieces_that_fit_and_are_worth_splitting() {
        fn descend(product: Product<Complex32>) {
            assert!(pays([&product.a, &product.b, &product.c], &H100), "{product:?}");
            pieces(&product, &H100).into_iter().flatten().for_each(descend);
        }
        for dims in [[60_000, 60_000], [60_000, 200], [700, 10_000_000]] {
            for product in structures(dims, |_, rows, cols| dense(rows, cols)) {
                assert!(dims[1] == 200 || pieces(&product, &H100).is_some());
                descend(product);
            }
        }
    }
}
