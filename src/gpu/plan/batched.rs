//! The kernels for batches of small dense products, and how a batch is divided for them.
//!
//! The figures beside the constants are times over the memory floor on an H100.

use ferroblas_kernels::batched::{Micro, Tiling};
use ferroblas_kernels::{Kind, Layout, Limits, Mat, Product, Scalar, WARP};

use super::Timed;
use super::estimate::{Work, profiles};

/// The most elements of C that a block of the direct kernel covers.
const DIRECT_ELEMENTS: usize = 256;
/// What a block should move, for its set-up not to matter: within 2% from 8 to 16 KiB.
const BLOCK_BYTES: u32 = 12 << 10;
/// Inputs larger than this are taken in chunks: at order 48 in f64, 1.15 whole and 1.22 in two.
const WHOLE_BYTES: u32 = 36 << 10;
/// A chunk's lines fill whole cache lines.
const LINE_BYTES: u32 = 128;
/// About how many rows and columns are added to a tile in shared memory.
const PADDING: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BatchedPath {
    /// Straight from global memory, with many terms in flight if `long`.
    Direct {
        transposed: bool,
        long: bool,
    },
    Staged(Tiling),
}

/// The path straight from global memory, if a block covers a whole C. It counts terms in 32 bits.
pub fn direct<T: Scalar>(work: &Work) -> Option<Timed<BatchedPath>> {
    let &Work { shape: [m, n, k], transposed, factors: [a, _], .. } = work;
    (m * n <= DIRECT_ELEMENTS && k <= i32::MAX as usize).then(|| Timed {
        time: profiles::DIRECT.time::<T>(work, a.is_row_major()),
        path: BatchedPath::Direct { transposed, long: k > 4 },
    })
}

/// The path through shared memory, if the device has it.
pub fn staged<T: Scalar>(
    product: &Product<T>,
    work: &Work,
    device: &Limits,
) -> Option<Timed<BatchedPath>> {
    let &Work { shape: [m, n, k], count, transposed, factors, .. } = work;
    let is_regular = !factors.iter().any(Layout::is_row_major)
        && [&product.a, &product.b, &product.c].into_iter().all(Mat::lies_in_packets);
    // The kernel copies B in packets along the inner dimension, and a transposed A lies that way.
    let flips = n == 1 && factors[0].is_row_major();
    let [rows, cols] = if flips { [n, m] } else { [m, n] };
    let tiling = tiling::<T>([rows, cols, k], count, transposed != flips, device);
    // A thread counts for all of its sums, also where a thin tile leaves it only copies to make.
    let [down, across] = tiling.micro.shape();
    let in_block = tiling.threads() * tiling.turns * down * across;
    let work = work.as_sums(tiling.blocks([rows, cols], count) * in_block as usize, k);
    let time = match n {
        1 => profiles::STAGED_VECTORS.time::<T>(&work, flips),
        _ => profiles::STAGED.time::<T>(&work, !is_regular),
    };
    let path = BatchedPath::Staged(tiling);
    Tiling::TARGET.runs_on(device.capability).then_some(Timed { time, path })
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
    use ferroblas_kernels::Kernel;
    use ferroblas_kernels::batched::Gemm;
    use num_complex::{Complex32, Complex64};

    use super::*;
    use crate::gpu::plan::tests::dense;

    /// The least that a GPU with asynchronous copies offers.
    const AMPERE: Limits =
        Limits { capability: (8, 6), multiprocessors: 84, shared_bytes: 99 << 10 };

    fn product<T: Scalar>([m, n, k]: [usize; 3], count: usize, transposed_a: bool) -> Product<T> {
        let a =
            if transposed_a { dense([k, n, m], count).a.t() } else { dense([m, n, k], count).a };
        Product { a, ..dense([m, n, k], count) }
    }

    fn every_tiling_fits<T: Scalar>() {
        let sizes = [1, 2, 3, 4, 7, 8, 9, 12, 16, 17, 24, 33, 40, 47, 64, 65, 127, 128, 129, 1000];
        for shape in
            sizes.iter().flat_map(|&m| sizes.iter().flat_map(move |&n| sizes.map(|k| [m, n, k])))
        {
            let kinds = [(1, false), (3, true), (1 << 20, false), (1 << 20, true)];
            for product in kinds.map(|(count, transposed)| product::<T>(shape, count, transposed)) {
                let timed = staged(&product, &Work::of(&product, &AMPERE), &AMPERE).unwrap();
                let BatchedPath::Staged(tiling) = timed.path else { panic!("it is not staged") };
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
