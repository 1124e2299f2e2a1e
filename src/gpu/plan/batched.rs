//! Which kernel multiplies a batch, and how it is divided.
//!
//! The figures beside the constants are times over the memory floor on an H100.

use ferroblas_kernels::batched::{Micro, Tiling};
use ferroblas_kernels::{Kind, Limits, Mat, Product, Scalar, Storage, WARP};

use super::bytes;

/// The most data in products that are [brief](is_brief).
const BRIEF_BYTES: usize = 8 << 20;
/// The order up to which staging costs more than it saves: at 3 in f64, 1.07 against 1.23.
const DIRECT_ORDER: usize = 5;
/// The longest row that a thread reads alone: at 64 bytes 1.01, at 256 bytes 1.5.
const DIRECT_ROW_BYTES: usize = 64;
/// The most rows that the direct kernel covers.
const DIRECT_ROWS: usize = 256;
/// The order from which cuBLAS's gemv is at the floor: at 128 in f32, 1.03 against 1.11.
const CUBLAS_GEMV_ORDER: usize = 96;
/// The same for the length of contiguous rows, with elements of 4, 8 and 16 bytes: at 34 in
/// `Complex64`, 1.1 against 1.35.
const CUBLAS_GEMV_ROW: [usize; 3] = [96, 64, 32];
/// What a block should move, for its set-up not to matter: within 2% from 8 to 16 KiB.
const BLOCK_BYTES: u32 = 12 << 10;
/// Inputs larger than this are taken in chunks: at order 48 in f64, 1.15 whole and 1.22 in two.
const WHOLE_BYTES: u32 = 36 << 10;
/// A chunk's lines fill whole cache lines.
const LINE_BYTES: u32 = 128;
/// About how many rows and columns are added to a tile in shared memory.
const PADDING: u32 = 8;

#[derive(Debug, PartialEq)]
pub enum BatchedPath {
    /// Straight from global memory, with many terms in flight if `long`.
    Direct {
        transposed: bool,
        long: bool,
    },
    Staged(Tiling),
}

/// Whether dense products have so few terms, and so little data, that these kernels are done before
/// any other has started: in 3.5 to 6 µs, against 7 to 11 in cuBLAS.
pub fn is_brief<T: Scalar>(Product { a, b, c, .. }: &Product<T>) -> bool {
    let shape @ [m, n, k] = [c.rows(), c.cols(), a.cols()];
    let has_few_terms =
        if m.min(n) == 1 { c.count() > 1 && k <= 64 } else { (2..=16).contains(&k) };
    has_few_terms
        && bytes::<T>(shape).saturating_mul(c.count()) <= BRIEF_BYTES
        && [a, b, c].into_iter().all(|mat| mat.layout.storage() == Storage::Dense)
}

/// The crate's best kernel for a batch of dense products, or `None` where cuBLAS is as fast.
pub fn choose<T: Scalar>(product: &Product<T>, device: &Limits) -> Option<BatchedPath> {
    let transposed = product.c.layout.is_row_major();
    let Product { a, b, c, .. } = if transposed { product.transposed() } else { *product };
    let (m, n, k, size) = (c.rows(), c.cols(), a.cols(), size_of::<T>());

    // Neither kernel splits the inner dimension, so a long one needs a batch that fills the device.
    let results_per_multiprocessor = if n == 1 { 1024 } else { 4096 };
    let is_scarce =
        m * n * c.count() < device.multiprocessors as usize * results_per_multiprocessor;
    let has_long_rows = a.layout.is_row_major() && k > CUBLAS_GEMV_ROW[size / 8];
    let suits_gemv = n == 1 && (m.min(k) >= CUBLAS_GEMV_ORDER || has_long_rows);
    let is_brief = is_brief(product);
    if suits_gemv || (is_scarce && k > 32 && !is_brief) {
        return None;
    }
    let staged = Tiling::TARGET.runs_on(device.capability);
    let direct = if n == 1 {
        m <= DIRECT_ROWS
            && (k * size <= DIRECT_ROW_BYTES || !(a.layout.is_row_major() || m * size < 32))
    } else {
        // Packets, and lists' addresses read once for a whole block, tip the balance at order 4.
        let listed = ![a, b, c].iter().all(|mat: &Mat<T>| mat.list.is_null());
        let stages_well = m * n * size > 256 || (m % 4 == 0 && k % 4 == 0 && (listed || size == 4));
        m.max(n).max(k) <= if staged { DIRECT_ORDER } else { 2 * DIRECT_ORDER }
            && !(staged && stages_well)
    };
    if direct {
        return Some(BatchedPath::Direct { transposed, long: n == 1 && k > 4 });
    }
    let scatters = n > 1 && (a.layout.is_row_major() || b.layout.is_row_major());
    if !staged || !(is_brief || is_limited_by_memory::<T>([m, n, k], scatters)) {
        return None;
    }
    // The kernel copies B in packets along the inner dimension, and a transposed A lies that way.
    let flips = n == 1 && a.layout.is_row_major();
    let shape = if flips { [n, m, k] } else { [m, n, k] };
    Some(BatchedPath::Staged(tiling::<T>(shape, c.count(), transposed != flips, device)))
}

/// Whether fused multiply-adds keep up with memory, or at least with cuBLAS.
fn is_limited_by_memory<T: Scalar>([m, n, k]: [usize; 3], scatters: bool) -> bool {
    // The order of the square product that has as many operations for each byte.
    // A transposed factor is scattered into shared memory, which costs as much as half as many again.
    let order =
        if scatters { 4.5 } else { 3.0 } / (1.0 / m as f64 + 1.0 / n as f64 + 1.0 / k as f64);
    // cuBLAS works in tiles of 32: at order 33 in f64 it takes 2.1 and we 1.6, at 32 both take 1.0.
    let wastes_tiles = 4 * m.next_multiple_of(32) * n.next_multiple_of(32) > 9 * m * n;
    match T::KIND {
        Kind::F32 => order <= 56.0,
        Kind::C32 if wastes_tiles => order <= 52.0,
        _ => order <= if wastes_tiles { 42.0 } else { 28.0 },
    }
}

fn tiling<T: Scalar>(
    [m, n, k]: [usize; 3],
    count: usize,
    transposed: bool,
    device: &Limits,
) -> Tiling {
    let size = size_of::<T>() as u32;
    let micro = match (m.min(n), m.max(n)) {
        (1, _) => Micro::M1N1,
        (2, _) | (_, ..=8) => Micro::M2N2,
        (_, ..=12) if size == 16 => Micro::M2N2,
        _ if T::KIND == Kind::F32 && m > 16 => Micro::M8N4,
        _ => Micro::M4N4,
    };
    let side = if m.min(n) <= 16 {
        128
    } else if size == 16 {
        40
    } else {
        64
    };
    let [rows, cols] = [m, n].map(|len| even_part(len, side));
    let mut tiling = Tiling { transposed, micro, tile: [rows, cols, 1], abreast: 1, turns: 1 };

    // The smallest block, of two warps or more, whose lanes are nearly all busy.
    let per_tile = tiling.threads_per_tile();
    let idle_eighths = |abreast: &u32| {
        let threads = (abreast * per_tile).next_multiple_of(WARP).max(2 * WARP);
        8 * (threads - abreast * per_tile) / threads
    };
    let least_bytes = (rows + cols + PADDING) * (k.min(128) as u32 * size).clamp(16, LINE_BYTES)
        + rows * cols * size / 2;
    let candidates =
        [64, 128, 256].map(|threads| (threads / per_tile).min(WHOLE_BYTES / least_bytes).max(1));
    // A product with a vector has no arithmetic to waste, and small blocks can hold whole rows.
    let considered = if micro == Micro::M1N1 { 1 } else { candidates.len() };
    tiling.abreast = candidates.into_iter().take(considered).min_by_key(idle_eighths).unwrap_or(1);

    let bytes_per_term = tiling.abreast * (rows + cols) * size;
    // Double-precision complex sums take so long that overlapping them with the loads pays early.
    let whole_bytes = if size == 16 && rows.min(cols) > 20 { 0 } else { WHOLE_BYTES };
    if k <= (whole_bytes / bytes_per_term).min(128) as usize {
        tiling.tile[2] = k as u32;
        let bytes = bytes_per_term * k as u32 + tiling.abreast * rows * cols * size;
        let spare_blocks = count / (8 * device.multiprocessors * tiling.abreast) as usize;
        tiling.turns = (BLOCK_BYTES / bytes).min(spare_blocks.min(4) as u32).max(1);
    } else {
        let most = (BLOCK_BYTES / bytes_per_term).clamp(LINE_BYTES / size, 128);
        tiling.tile[2] = even_part(k, most as usize / 8 * 8);
    }
    tiling
}

/// The length of the fewest near-equal parts of at most `most`; several are multiples of 8, as it is.
fn even_part(len: usize, most: usize) -> u32 {
    if len <= most {
        len as u32
    } else {
        len.div_ceil(len.div_ceil(most)).next_multiple_of(8) as u32
    }
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use ferroblas_kernels::batched::Gemm;
    use ferroblas_kernels::{Coefficient, Kernel, Layout};
    use num_complex::{Complex32, Complex64};

    use super::*;

    /// The least that a GPU with asynchronous copies offers.
    const AMPERE: Limits =
        Limits { capability: (8, 6), multiprocessors: 84, shared_bytes: 99 << 10 };

    fn product<T: Scalar>([m, n, k]: [usize; 3], count: usize, transposed_a: bool) -> Product<T> {
        let mat = |rows, cols| Mat::new(ptr::null_mut(), Layout::column_major(rows, cols, count));
        let a = if transposed_a { mat(k, m).t() } else { mat(m, k) };
        Product::new(Coefficient::new(T::ONE), a, mat(k, n), Coefficient::new(T::ONE), mat(m, n))
    }

    #[test]
    fn each_size_gets_its_kind_of_kernel() {
        let path = |shape, count| choose(&product::<f64>(shape, count, false), &AMPERE);
        assert!(matches!(path([3, 3, 3], 100_000), Some(BatchedPath::Direct { long: false, .. })));
        assert!(matches!(path([40, 1, 40], 100_000), Some(BatchedPath::Direct { long: true, .. })));
        assert!(matches!(path([17, 9, 30], 100_000), Some(BatchedPath::Staged(_))));
        assert_eq!(path([200, 200, 200], 1000), None);
        assert_eq!(path([8, 8, 100_000], 4), None);
        assert!(path([500, 400, 16], 1).is_some() && path([5000, 4000, 16], 1).is_none());
    }

    #[test]
    fn turing_never_gets_asynchronous_copies() {
        let turing = Limits { capability: (7, 5), ..AMPERE };
        for order in 1..70 {
            let path = choose(&product::<f32>([order; 3], 100_000, false), &turing);
            assert!(!matches!(path, Some(BatchedPath::Staged(_))), "order {order}");
        }
    }

    fn every_tiling_fits<T: Scalar>() {
        let sizes = [1, 2, 3, 4, 7, 8, 9, 12, 16, 17, 24, 33, 40, 47, 64, 65, 127, 128, 129, 1000];
        for shape in
            sizes.iter().flat_map(|&m| sizes.iter().flat_map(move |&n| sizes.map(|k| [m, n, k])))
        {
            let kinds = [(1, false), (3, true), (1 << 20, false), (1 << 20, true)];
            for product in kinds.map(|(count, transposed)| product::<T>(shape, count, transposed)) {
                let Some(BatchedPath::Staged(tiling)) = choose(&product, &AMPERE) else { continue };
                let geometry = match tiling.micro {
                    Micro::M1N1 => Gemm::<T, 1, 1>::new(product, tiling).geometry(&AMPERE),
                    Micro::M2N2 => Gemm::<T, 2, 2>::new(product, tiling).geometry(&AMPERE),
                    Micro::M4N4 => Gemm::<T, 4, 4>::new(product, tiling).geometry(&AMPERE),
                    Micro::M8N4 => Gemm::<T, 8, 4>::new(product, tiling).geometry(&AMPERE),
                };
                let fits = geometry.threads <= Tiling::MAX_THREADS
                    && geometry.shared_bytes <= AMPERE.shared_bytes;
                assert!(fits, "{:?} {shape:?}: {tiling:?} needs {geometry:?}", T::KIND);
            }
        }
    }

    #[test]
    fn every_tiling_fits_the_smallest_device() {
        every_tiling_fits::<f32>();
        every_tiling_fits::<f64>();
        every_tiling_fits::<Complex32>();
        every_tiling_fits::<Complex64>();
    }
}
