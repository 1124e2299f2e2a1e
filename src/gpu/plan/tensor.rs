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

use super::{WORKSPACE_BYTES, batched, bytes};

/// The only GPUs on which the choices were measured. Some newer ones are slow in double precision.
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

/// The path for `product`, unless another kernel is as fast. If A is triangular, B is C.
pub fn choose<T: Scalar>(product: &Product<T>, device: &Limits) -> Option<TensorPath> {
    choose_if(product, device, pays)
}

/// The path for a batch that the kernels for batches have declined, unless cuBLAS is as fast.
/// From 1.2 to 3.
pub fn choose_over_cublas<T: Scalar>(product: &Product<T>, device: &Limits) -> Option<TensorPath> {
    choose_if(product, device, |Product { a, c, .. }| {
        let shape @ [m, n, k] = [c.rows(), c.cols(), a.cols()];
        is_small::<T>(shape, c.count())
            || (k >= 32 && m.min(n) <= 20 && m.max(n) <= 64 && (T::KIND != F32 || m * n >= 32))
    })
}

fn choose_if<T: Scalar>(
    product: &Product<T>,
    device: &Limits,
    pays: impl Fn(&Product<T>) -> bool,
) -> Option<TensorPath> {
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
    is_narrow
        && [a, b, c].into_iter().all(is_dense)
        && m.min(n) > 1
        && (2..=if T::IS_COMPLEX { 40 } else { 24 }).contains(&k)
}

fn is_dense<T>(mat: &Mat<T>) -> bool {
    mat.layout.storage() == Storage::Dense
}

/// Whether the inner dimension dwarfs the result.
fn is_sum([m, n, k]: [usize; 3]) -> bool {
    k >= 4096.max(8 * m.max(n))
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
    let is_aligned = || lies_in_packets(a) && lies_in_packets(b);
    if batched::is_brief(product) {
        false
    } else if c.count() > 1 {
        let is_listed = [a, b, c].iter().any(|mat| !mat.list.is_null());
        pays_in_batch::<T>(shape, c.count(), is_listed)
    } else if a.layout.is_mirrored() {
        pays_with_mirrored::<T>(m, n, c.layout.is_row_major())
    } else if !is_dense(a) {
        m * n * size_of::<T>() <= WORKSPACE_BYTES && pays_with_triangular::<T>(m, n, is_aligned)
    } else if product.plus_mirror {
        pays_in_rank_2k::<T>(n, k, is_aligned)
    } else if !is_dense(c) {
        pays_in_rank_k::<T>(n, k)
    } else if is_narrow_stream(product) {
        false
    } else if is_small::<T>(shape, 1) || is_tall::<T>(shape) {
        true
    } else if k <= 64 {
        pays_when_short::<T>(shape, is_aligned)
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
    let is_large = bytes::<T>(shape).saturating_mul(count)
        >= if T::KIND == C64 { 192 << 20 } else { 64 << 20 };
    // Nothing else splits the inner dimension of a batch.
    (suits && k >= 16 && is_large)
        || (is_small::<T>(shape, count) && k > if T::KIND == C64 { 23 } else { 32 })
        || (is_sum(shape) && long <= 64 && count <= 64)
}

/// Whether the products are over before cuBLAS has chosen a kernel, which takes the host 7 to 11 µs.
/// Up to 2.5.
fn is_small<T: Scalar>([m, n, k]: [usize; 3], count: usize) -> bool {
    let (most_bytes, most_terms) = match T::KIND {
        F32 => (20 << 20, 200 << 20),
        F64 => (16 << 20, 96 << 20),
        C32 => (20 << 20, 32 << 20),
        _ => (10 << 20, 16 << 20),
    };
    // Few rows leave most of each instruction empty.
    bytes::<T>([m.max(16), n, k]).saturating_mul(count) <= most_bytes
        && m * n * k * count <= most_terms
}

/// Whether A is a tall stream against a few short columns. Up to 2.9.
fn is_tall<T: Scalar>([m, n, k]: [usize; 3]) -> bool {
    m > 16 && n <= 16 && k <= if T::KIND == C64 { 16 } else { 128 }
}

/// Up to 2.2.
fn pays_when_short<T: Scalar>([m, n, k]: [usize; 3], is_aligned: impl Fn() -> bool) -> bool {
    let thin = m.min(n);
    let suits = match T::KIND {
        F32 => false,
        C32 => m <= 16 && k >= 32,
        C64 if k <= 12 => true,
        F64 if is_aligned() && k >= 32 => n < 28,
        F64 => thin <= 64,
        _ => thin <= 64 && bytes::<T>([m, n, k]) >= 16 << 20,
    };
    suits && (T::IS_COMPLEX || m > 32)
}

/// Up to 6 where a long inner dimension has a small result.
fn pays_when_long<T: Scalar>(shape @ [m, n, k]: [usize; 3], is_aligned: impl Fn() -> bool) -> bool {
    let (thin, long) = (m.min(n), m.max(n));
    let is_sum = is_sum(shape);
    match T::KIND {
        F32 | C32 if is_sum => thin <= 64 || (long <= 256 && k >= 64 * long),
        F32 => thin <= 48 && k >= 1024 && long * k >= thin.max(8) << 18,
        C32 => thin <= 16 || (thin <= 48 && k >= 128),
        F64 if is_sum => {
            (thin <= if is_aligned() { 15 } else { 32 } && long <= 256) || (thin < 24 && long <= 48)
        }
        F64 => thin <= 12 && !is_aligned() && long * k >= 1 << 24,
        _ => is_sum && ((thin <= 8 && long <= 64) || (long <= 16 && k <= 1 << 15)),
    }
}

/// In single precision up to 7; in double, up to 6 at small orders and 1.4 with few columns.
fn pays_with_mirrored<T: Scalar>(order: usize, cols: usize, is_on_right: bool) -> bool {
    match T::KIND {
        _ if order <= 240 => order > 32 || !is_on_right,
        F32 | C32 => true,
        F64 => order <= 448 || (order >= 1024 && cols <= order / 12),
        _ => order >= 1024 && cols <= 8,
    }
}

/// In single precision up to 9; in double, about 3 at small orders and with few columns.
fn pays_with_triangular<T: Scalar>(
    order: usize,
    cols: usize,
    is_aligned: impl Fn() -> bool,
) -> bool {
    match T::KIND {
        _ if order <= 480 && cols > 8192 => order > 32 && order <= 64,
        C64 if order <= 400 => order > 32 && cols <= if order <= 64 { 8192 } else { 1024 },
        _ if order <= 280 => order > 32,
        F32 | C32 => order.min(cols) <= 1536,
        F64 if order <= 400 => cols <= 1024,
        F64 => cols <= 64 && (!is_aligned() || order >= 8000),
        _ => cols <= 32,
    }
}

/// Up to 4, and hundreds for a long inner dimension, which cuBLAS does not split.
fn pays_in_rank_k<T: Scalar>(order: usize, k: usize) -> bool {
    match T::KIND {
        _ if order <= 1024 && k >= 256.max(8 * order) => true,
        _ if order < 1024 && k <= 32 => false,
        _ if k < 64 || (k == 64 && T::KIND != F64) => true,
        F32 | C32 => order <= 1536 || k < 128,
        F64 => order <= 448 || (order <= 1024 && k < 512),
        _ => order <= 400,
    }
}

/// From 2 to 37 in `f32` below order 1000; else up to 2.
fn pays_in_rank_2k<T: Scalar>(order: usize, k: usize, is_aligned: impl Fn() -> bool) -> bool {
    match T::KIND {
        _ if is_small::<T>([order, order, k], 1) && order.min(k) < 400 => true,
        F32 => order <= 2000 || (is_aligned() && order >= 4096 && (16..128).contains(&k)),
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
        assert!(path([2000, 30, 100]).is_some() && path([2000, 30, 10]).is_none());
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
