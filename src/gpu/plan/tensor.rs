//! Which products go to the double-precision tensor cores.
//!
//! The kernel stays near the memory floor on thin operands and near 48 TFLOP/s on others, whatever
//! their structure. cuBLAS reaches 60 with its best kernels but has them only for some types and
//! sizes. The bounds are where the two crossed on an H100, and the figures beside them are cuBLAS's
//! time over ours.

mod division;

use ferroblas_kernels::Kind::{C32, C64, F32, F64};
use ferroblas_kernels::tensor::{Tiling, lies_in_packets};
use ferroblas_kernels::{Limits, Mat, Product, Scalar, Storage, Structure};

use super::WORKSPACE_BYTES;

/// The only GPUs on which the choices were measured. Some newer ones are slow in double precision.
pub const CAPABILITY: (u32, u32) = (9, 0);
/// The size from which tiles of a narrow product beat cuBLAS.
const NARROW_BYTES: usize = 8 << 20;
/// From this inner dimension on, how C is written does not matter.
const DEEP: usize = 256;

/// A product as the kernel takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorPath {
    /// Whether it computes `Cᵀ = Bᵀ·Aᵀ`.
    pub transposed: bool,
    pub tiling: Tiling,
}

/// The path for `product`, unless another kernel is as fast. If A is triangular, B is C.
pub fn choose<T: Scalar>(product: &Product<T>, device: &Limits) -> Option<TensorPath> {
    if device.capability != CAPABILITY || !is_supported(product) {
        return None;
    }
    let Product { a, c, .. } = product;
    let (m, n, k) = (c.rows(), c.cols(), a.cols());
    let transposed = match is_dense(a) {
        true if k >= DEEP && m != n => n > m,
        true => c.layout.is_row_major(),
        false => false,
    };
    let product = if transposed { &product.transposed() } else { product };
    pays(product).then(|| TensorPath { transposed, tiling: division::fastest(product, device) })
}

/// Whether one product is best taken as a batch of small tiles: it is short, and has too few rows
/// or terms to fill the instructions of the tensor cores. From 1.0 to 7.
pub fn is_narrow_stream<T: Scalar>(product: &Product<T>) -> bool {
    let Product { a, b, c, .. } = product;
    let (rows, cols, k) = (c.rows(), c.cols(), a.cols());
    let (m, n) = if c.layout.is_row_major() { (cols, rows) } else { (rows, cols) };
    let is_narrow = m <= 16 || (n <= 16 && k <= 5) || (n == 2 && T::KIND == C32);
    [a, b, c].into_iter().all(is_dense)
        && is_narrow
        && m.min(n) > 1
        && (2..=if T::IS_COMPLEX { 40 } else { 24 }).contains(&k)
        && bytes::<T>([m, n, k]) >= NARROW_BYTES
}

fn is_dense<T>(mat: &Mat<T>) -> bool {
    mat.layout.storage() == Storage::Dense
}

/// Whether the inner dimension dwarfs the result.
fn is_sum([m, n, k]: [usize; 3]) -> bool {
    k >= 4096.max(8 * m.max(n))
}

/// Below this size a short product is bound by latency, of which cuBLAS has less.
fn stream_bytes<T: Scalar>() -> usize {
    if T::KIND == C64 { 96 << 20 } else { 32 << 20 }
}

/// The size of three dense operands.
fn bytes<T>([m, n, k]: [usize; 3]) -> usize {
    (m * n).saturating_add((m + n).saturating_mul(k)).saturating_mul(size_of::<T>())
}

fn is_supported<T: Scalar>(product: &Product<T>) -> bool {
    let Product { alpha, a, b, c, plus_mirror, .. } = product;
    // The host has to know whether the mirror image takes another α.
    let hides_alpha =
        *plus_mirror && c.layout.structure == Structure::Hermitian && alpha.known().is_none();
    let suits = |mat: &Mat<T>| {
        matches!(mat.layout.storage(), Storage::Dense | Storage::Triangle)
            && [mat.rows(), mat.cols()].iter().all(|len| (2..=Tiling::MAX_LEN).contains(len))
    };
    suits(a) && suits(c) && is_dense(b) && !hides_alpha
}

fn pays<T: Scalar>(product: &Product<T>) -> bool {
    let Product { a, b, c, .. } = product;
    let shape @ [m, n, k] = [c.rows(), c.cols(), a.cols()];
    let is_aligned = lies_in_packets(a) && lies_in_packets(b);
    if c.count() > 1 {
        let is_listed = [a, b, c].iter().any(|mat| !mat.list.is_null());
        pays_in_batch::<T>(shape, c.count(), is_listed)
    } else if a.layout.is_mirrored() {
        pays_with_mirrored::<T>(m, n)
    } else if !is_dense(a) {
        m * n * size_of::<T>() <= WORKSPACE_BYTES && pays_with_triangular::<T>(m, n, is_aligned)
    } else if product.plus_mirror {
        pays_in_rank_2k::<T>(n, k, is_aligned)
    } else if !is_dense(c) {
        pays_in_rank_k::<T>(n, k)
    } else if is_small::<T>(shape) {
        true
    } else if k <= 64 {
        pays_when_short::<T>(shape, is_aligned) && !is_narrow_stream(product)
    } else {
        pays_when_long::<T>(shape, is_aligned)
    }
}

/// Smaller matrices do not fill a warp's part, and fused multiply-adds keep up with memory there.
fn pays_in_batch<T: Scalar>(shape @ [m, n, k]: [usize; 3], count: usize, is_listed: bool) -> bool {
    let (short, long) = (m.min(n), m.max(n));
    let suits = match T::KIND {
        F32 => short >= if is_listed { 33 } else { 28 } && long <= 144,
        C32 => short >= 18 && long <= 96,
        F64 if is_listed => short >= 22 && (long <= 96 || (short >= 120 && long <= 128)),
        // On evenly spaced matrices cuBLAS is at the floor unless its tiles of 32 are mostly empty.
        F64 => short >= 22 && long <= 96 && (long < 28 || (1..8).contains(&(long % 32))),
        _ => short >= 17 && long <= 100,
    };
    let is_large = bytes::<T>(shape).saturating_mul(count) >= 2 * stream_bytes::<T>();
    // Nothing else splits the inner dimension of a batch.
    (suits && k >= 16 && is_large) || (is_sum(shape) && long <= 64 && count <= 64)
}

/// Whether the product is over before cuBLAS has chosen a kernel, which takes the host 10 µs.
fn is_small<T: Scalar>([m, n, k]: [usize; 3]) -> bool {
    let order = match T::KIND {
        F32 => 320,
        F64 | C32 => 272,
        _ => 176,
    };
    m.max(n) <= order && k <= order + order / 4
}

/// Up to 2.9 on tall matrices.
fn pays_when_short<T: Scalar>(shape @ [m, n, k]: [usize; 3], is_aligned: bool) -> bool {
    let thin = m.min(n);
    let suits = match T::KIND {
        F32 | C32 => n <= 16 || (n <= 40 && k >= 16),
        F64 if is_aligned && k >= 32 => n < 28,
        _ => thin <= 64,
    };
    let fills_part = if T::IS_COMPLEX { m > 8 } else { m > 16 && (n >= 4 || k <= 16) };
    suits && fills_part && bytes::<T>(shape) >= stream_bytes::<T>()
}

/// Up to 6 where a long inner dimension has a small result.
fn pays_when_long<T: Scalar>(shape @ [m, n, k]: [usize; 3], is_aligned: bool) -> bool {
    let (thin, long) = (m.min(n), m.max(n));
    let is_sum = is_sum(shape);
    match T::KIND {
        F32 | C32 if is_sum => thin <= 64 || (long <= 256 && k >= 64 * long),
        F32 => thin <= 48 && k >= 1024 && long * k >= thin.max(8) << 18,
        C32 => thin <= 48 && k >= 128,
        F64 if is_sum => thin <= if is_aligned { 15 } else { 32 } && long <= 256,
        F64 => thin <= 12 && !is_aligned && long * k >= 1 << 24,
        _ => is_sum && ((thin <= 8 && long <= 64) || (long <= 16 && k <= 1 << 15)),
    }
}

/// In single precision up to 7; in double, up to 6 at small orders and 1.4 with few columns.
fn pays_with_mirrored<T: Scalar>(order: usize, cols: usize) -> bool {
    match T::KIND {
        _ if order <= 240 => order > 64,
        F32 | C32 => true,
        F64 => order >= 2048 && cols <= 64,
        _ => order >= 1024 && cols <= 8,
    }
}

/// In single precision up to 9; in double, about 3 at small orders and with few columns.
fn pays_with_triangular<T: Scalar>(order: usize, cols: usize, is_aligned: bool) -> bool {
    match T::KIND {
        _ if order <= 280 => order > 64 && cols > 32,
        F32 | C32 => order.min(cols) <= 1536,
        _ if order <= 400 => cols <= 1024,
        F64 => cols <= 64 && (!is_aligned || order >= 8000),
        _ => cols <= 32,
    }
}

/// Up to 4, and hundreds for a long inner dimension, which cuBLAS does not split.
fn pays_in_rank_k<T: Scalar>(order: usize, k: usize) -> bool {
    match T::KIND {
        _ if order <= 1024 && k >= 256.max(8 * order) => true,
        _ if order < 1024 && (order < 48 || k < 96) => false,
        _ if k < 64 => true,
        F32 | C32 => order <= 1536 || k < 128,
        F64 => order <= 448 || (order <= 1024 && k < 512),
        _ => order <= 400 || (order >= 4096 && k <= 64),
    }
}

/// From 2 to 37 in `f32` below order 1000; else up to 2.
fn pays_in_rank_2k<T: Scalar>(order: usize, k: usize, is_aligned: bool) -> bool {
    match T::KIND {
        F32 => order <= 2000 || (is_aligned && order >= 4096 && (16..128).contains(&k)),
        C32 => k >= 64 || order >= 2000,
        F64 => (order <= 1024 && k >= 512.max(3 * order)) || (order >= 3000 && k <= 20),
        _ if order >= 1024 => k <= 128,
        _ => k >= 64 && (order <= 150 || (order <= 600 && k >= 3 * order)),
    }
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use ferroblas_kernels::{Coefficient, Layout};
    use num_complex::{Complex32, Complex64};

    use super::*;

    const H100: Limits =
        Limits { capability: (9, 0), multiprocessors: 132, shared_bytes: 227 << 10 };

    fn dense<T: Scalar>([m, n, k]: [usize; 3], count: usize) -> Product<T> {
        let mat = |rows, cols, address| {
            Mat::new(ptr::without_provenance_mut(address), Layout::column_major(rows, cols, count))
        };
        let one = Coefficient::new(T::ONE);
        Product::new(one, mat(m, k, 256), mat(k, n, 512), one, mat(m, n, 768))
    }

    fn lower<T: Scalar>(mat: Mat<T>) -> Mat<T> {
        mat.band(Layout::ALL, 0)
    }

    #[test]
    fn thin_products_come_here_and_large_ones_stay_with_cublas() {
        let path = |shape| choose(&dense::<f64>(shape, 1), &H100);
        assert_eq!(path([3_000_000, 10, 12]).map(|path| path.tiling.slices), Some(1));
        assert!(path([10, 12, 3_000_000]).is_some_and(|path| path.tiling.slices > 100));
        assert_eq!(path([3000; 3]), None);
        assert_eq!(path([10, 3_000_000, 12]), None);
        assert!(is_narrow_stream(&dense::<f64>([10, 3_000_000, 12], 1)));
    }

    #[test]
    fn other_gpus_never_come_here() {
        for capability in [(7, 5), (8, 0), (8, 9), (12, 0)] {
            let device = Limits { capability, ..H100 };
            assert_eq!(choose(&dense::<f32>([8, 8, 1 << 20], 1), &device), None);
        }
    }

    fn every_division_fits<T: Scalar>() {
        let sizes = [2, 7, 16, 33, 64, 129, 600, 5000, 70_001, 3_000_000];
        let shapes =
            sizes.iter().flat_map(|&m| sizes.iter().flat_map(move |&n| sizes.map(|k| [m, n, k])));
        for shape @ [m, n, k] in shapes {
            let mut product = dense::<T>(shape, 1);
            if m == n {
                (product.c, product.plus_mirror) = (lower(product.c), k % 2 == 0);
            } else if m == k {
                product.a = lower(product.a);
            }
            let tiling = division::fastest(&product, &H100);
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
