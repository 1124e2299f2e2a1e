//! Which products the double-precision tensor cores take, and which way round.
//!
//! The kernel stays near the memory floor on thin operands and near 48 TFLOP/s on others, whatever
//! their structure. cuBLAS reaches 60 with its best kernels but has them only for some types and
//! sizes.

mod division;

use ferroblas_kernels::tensor::Tiling;
use ferroblas_kernels::{Limits, Mat, Product, Scalar, Storage, Structure};

use super::Timed;

/// The only GPUs on which the kernel was measured. Some newer ones are slow in double precision.
pub const CAPABILITY: (u32, u32) = (9, 0);
/// From this inner dimension on, how C is written does not matter.
const DEEP: usize = 256;

/// A product as the kernel takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorPath {
    /// Whether it computes `Cᵀ = Bᵀ·Aᵀ`.
    pub transposed: bool,
    pub tiling: Tiling,
}

/// The best path for `product`, unless there is none or none could take less than `time_to_beat`.
pub fn choose<T: Scalar>(
    product: &Product<T>,
    device: &Limits,
    time_to_beat: f32,
) -> Option<Timed<TensorPath>> {
    if time_to_beat <= division::LEAST_TIME
        || device.capability != CAPABILITY
        || !is_supported(product)
    {
        return None;
    }
    let Product { a, c, .. } = product;
    let (m, n, k) = (c.rows(), c.cols(), a.cols());
    let transposed = match a.is_dense() {
        true if k >= DEEP && m != n => n > m,
        true => c.layout.is_row_major(),
        false => false,
    };
    let product = if transposed { &product.transposed() } else { product };
    let (time, tiling) = division::fastest(product, device);
    Some(Timed { time, path: TensorPath { transposed, tiling } })
}

fn is_supported<T: Scalar>(product: &Product<T>) -> bool {
    let Product { alpha, a, c, plus_mirror, .. } = product;
    // The host has to know whether the mirror image takes another α.
    let hides_alpha =
        *plus_mirror && c.layout.structure == Structure::Hermitian && alpha.known().is_none();
    let suits = |mat: &Mat<T>| {
        matches!(mat.layout.storage(), Storage::Dense | Storage::Triangle)
            && mat.rows().max(mat.cols()) <= Tiling::MAX_LEN
    };
    suits(a) && suits(c) && !hides_alpha
}

#[cfg(test)]
mod tests {
    use ferroblas_kernels::Layout;
    use num_complex::{Complex32, Complex64};

    use super::*;
    use crate::gpu::plan::tests::{H100, dense};

    fn every_division_fits<T: Scalar>() {
        let sizes = [1, 2, 7, 16, 33, 64, 129, 600, 5000, 70_001, 3_000_000];
        let shapes =
            sizes.iter().flat_map(|&m| sizes.iter().flat_map(move |&n| sizes.map(|k| [m, n, k])));
        for shape @ [m, n, k] in shapes {
            let mut product = dense::<T>(shape, 1);
            if m == n {
                (product.c, product.plus_mirror) = (product.c.band(Layout::ALL, 0), k % 2 == 0);
            } else if m == k {
                product.a = product.a.band(Layout::ALL, 0);
            }
            let (_, tiling) = division::fastest(&product, &H100);
            let partials = if tiling.slices > 1 { m * n * tiling.slices as usize } else { 0 };
            let fits = tiling.shared_bytes(&product) <= H100.shared_bytes
                && tiling.warp_count() <= tiling.part.resident_warps()
                && partials * size_of::<T>() <= 256 << 20;
            assert!(fits, "{:?} {shape:?}: {tiling:?}", T::KIND);
        }
    }

    #[test]
    fn every_division_fits_the_device_and_bounds_its_memory() {
        every_division_fits::<f32>();
        every_division_fits::<f64>();
        every_division_fits::<Complex32>();
        every_division_fits::<Complex64>();
    }
}
