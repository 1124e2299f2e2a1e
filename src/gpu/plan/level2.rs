//! The choice of kernel for a matrix times a vector, and for a column times a row.
//!
//! The times that chose the constants are an H100's.

use ferroblas_kernels::level2::{MatVec, SHORT, Split};
use ferroblas_kernels::{Kernel, Layout, Limits, Scalar, Storage, WARP};

use super::estimate::{Work, profiles};
use super::{CACHED_BYTES, SECTOR_BYTES, SHORT_CALL_BYTES, Timed};
use crate::Complex64;
use crate::gpu::cublas::is_addressable;

/// Threads that keep a multiprocessor busy; at order 1024, twice or half as many take 10% longer.
const BUSY_THREADS: usize = 512;
/// The threads of a block, unless its rows need more; 256 take 1% longer and 512 up to 8%.
const THREADS: usize = 128;
/// The largest block that every instance has registers for.
const MOST_THREADS: usize = MatVec::<Complex64, 8>::MAX_THREADS as usize;
/// The elements of a column that a block should read; with half, dgemv of order 2048 takes 13%
/// longer.
const RUN: usize = 16;
/// A multiprocessor's share of the largest mirrored triangle that is quicker read twice than in
/// tiles, in elements; the two meet near order 2048.
const READ_TWICE: usize = 16 << 10;
/// Up to this order tiles take longer than rows: in rows, ztrmv of order 8 is 1.19 times as fast
/// as cuBLAS, and in tiles slower than it.
const SMALL_ORDER: usize = 64;
/// The most elements for a thread if one block takes a whole band, rather than many a copy of x.
const LONGEST_SHARE: usize = 48;
/// What a block pays for of each column, however few rows it takes from that.
const FETCHED_BYTES: usize = 64;
/// Up to this many rows or columns, cuBLAS's ger is slow.
const THIN: usize = 64;
/// Large tiles for each multiprocessor from which they are faster than small ones.
const LARGE_TILES: usize = 2;
/// Small blocks share the device evenly; with twice the threads, dsyr of order 1024 takes 6%
/// longer.
const UPDATE_IN_CACHE: Split = Split { height: 32, slices: 4 };
/// Short runs are up to 3% faster on columns that all start alike within a sector.
const UPDATE_ALIGNED: Split = Split { height: 32, slices: 8 };
/// Long runs waste least on the others; with short ones, sspr of order 12,000 takes 12% longer.
const UPDATE_UNALIGNED: Split = Split { height: 128, slices: 2 };

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VectorPath {
    /// Each row is summed in one block, with four elements in flight in each thread.
    ShortRows(Split),
    /// The same with eight.
    LongRows(Split),
    /// A triangle in tiles of 64 a side.
    SmallTiles,
    /// A triangle in tiles of 128 a side.
    LargeTiles,
}

impl VectorPath {
    /// Whether a result of `len` elements may overwrite the vector.
    pub fn works_in_place(self, len: usize) -> bool {
        match self {
            Self::ShortRows(split) | Self::LongRows(split) => len <= split.height as usize,
            Self::SmallTiles | Self::LargeTiles => true,
        }
    }
}

/// For a matrix that is not dense, whose elements have `size` bytes.
pub fn structured(a: &Layout, size: usize, limits: &Limits) -> VectorPath {
    let (order, multiprocessors) = (a.rows.len, limits.multiprocessors as usize);
    let stored = order.saturating_mul(order) / 2;
    let is_read_twice = a.is_mirrored() && stored <= multiprocessors * READ_TWICE;
    if a.storage() == Storage::Banded || is_read_twice || order <= SMALL_ORDER {
        in_rows(a, split(a, size, limits))
    } else if stored / (128 * 128) >= multiprocessors * LARGE_TILES {
        VectorPath::LargeTiles
    } else {
        VectorPath::SmallTiles
    }
}

/// For `x ← A·x` with a triangular A. A small one gets one block, which needs no copy of x.
pub fn in_place<T: Scalar>(a: &Layout, limits: &Limits) -> VectorPath {
    let height = a.rows.len.next_power_of_two();
    let slices =
        (MOST_THREADS / height).min(width(a).next_power_of_two().max(WARP as usize / height));
    let split = |slices| Split { height: height as u32, slices };
    if a.storage() == Storage::Banded || a.rows.len <= SMALL_ORDER {
        if width(a) <= slices * LONGEST_SHARE {
            return in_rows(a, split(slices as u32));
        }
        // With few elements in flight, there may be registers for more threads.
        if height <= MatVec::<T, 4>::MAX_THREADS as usize && width(a) <= LONGEST_SHARE / 2 {
            return VectorPath::ShortRows(split(1));
        }
    }
    structured(a, size_of::<T>(), limits)
}

/// For dense matrices, if they multiply vectors.
pub fn dense<T: Scalar>(work: &Work, limits: &Limits) -> Option<Timed<VectorPath>> {
    let &Work { shape: [rows, cols, len], factors: [a, _], .. } = work;
    if cols != 1 {
        return None;
    }
    let split @ Split { height, slices } = split(&a, size_of::<T>(), limits);
    let blocks = rows.div_ceil(height as usize) * work.count;
    // Each thread has a sum of its own.
    let work = work.as_sums(blocks * (height * slices) as usize, len.div_ceil(slices as usize));
    let time = if a.is_row_major() {
        profiles::MATVEC_BY_ROWS.time::<T>(&work, false)
    } else {
        let step = a.cols.stride.unsigned_abs().saturating_mul(size_of::<T>());
        let waste = step.min(FETCHED_BYTES) as f32 / (height as usize * size_of::<T>()) as f32;
        let bytes = work.bytes * waste.max(1.0);
        profiles::MATVEC_BY_COLUMNS.time::<T>(&Work { bytes, ..work }, waste > 1.0)
    };
    (blocks <= i32::MAX as usize).then(|| Timed { time, path: in_rows(&a, split) })
}

/// For a column times a row added to `c`, unless cuBLAS is faster. `is_ger` says whether the
/// coefficients are ones that its rank update takes.
pub fn outer(c: &Layout, size: usize, is_ger: bool, limits: &Limits) -> Option<Split> {
    let ((rows, cols), cached) = (c.shape(), limits.multiprocessors as usize * CACHED_BYTES);
    let bytes = rows.saturating_mul(cols).saturating_mul(size);
    // Within the cache cuBLAS's ger is up to 15% faster, unless the launch hides that.
    let is_cublas_faster = is_ger
        && c.storage() == Storage::Dense
        && is_addressable(c)
        && rows.min(cols) > THIN
        && (SHORT_CALL_BYTES..=cached).contains(&bytes);
    let lines = if c.is_row_major() { c.rows } else { c.cols };
    let split = if bytes <= cached {
        UPDATE_IN_CACHE
    } else if lines.growth == 0 && lines.stride.unsigned_abs().is_multiple_of(SECTOR_BYTES / size) {
        UPDATE_ALIGNED
    } else {
        UPDATE_UNALIGNED
    };
    (rows.max(cols) <= SHORT && !is_cublas_faster).then_some(split)
}

fn in_rows(a: &Layout, split: Split) -> VectorPath {
    if width(a) <= 4 * split.slices as usize {
        VectorPath::ShortRows(split)
    } else {
        VectorPath::LongRows(split)
    }
}

/// The most elements that a row stores.
fn width(a: &Layout) -> usize {
    a.cols.len.min(a.below.saturating_add(a.above).saturating_add(1))
}

fn split(a: &Layout, size: usize, limits: &Limits) -> Split {
    let (width, multiprocessors) = (width(a), limits.multiprocessors as usize);
    let (rows, most_height) = (a.rows.len * a.batch.len, a.rows.len.next_power_of_two());
    let floor = |count: usize| count.max(1).isolate_highest_one();
    let by_rows = a.is_row_major() && !a.is_mirrored();
    let to_fill_device = (multiprocessors * BUSY_THREADS / rows).min(width.div_ceil(4));
    // So that a warp's loads touch few lines, and a band's rows stay in the nearest cache.
    let to_coalesce = match a.storage() {
        _ if by_rows => (width / 32).clamp((width / 8).min(4), MOST_THREADS / 2),
        Storage::Banded => (width / if a.is_mirrored() { 32 } else { 64 }).min(WARP as usize / 2),
        _ => 1,
    };
    // The largest elements take so many registers that small blocks share the device better.
    let run = if size == 16 { RUN / 4 } else { RUN };
    let least_height = if by_rows { 1 } else { floor(run.min(rows.div_ceil(multiprocessors))) };
    let slices =
        floor(to_fill_device.max(to_coalesce)).min(MOST_THREADS / least_height.min(most_height));
    let height = least_height.max(THREADS / slices).min(most_height);
    Split { height: height as u32, slices: slices.max(WARP as usize / height) as u32 }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use ferroblas_kernels::Structure;

    use super::*;
    use crate::gpu::plan::tests::H100;

    fn matrix(rows: usize, cols: usize) -> Layout {
        Layout::column_major(rows, cols, 1)
    }

    #[test]
    fn a_small_band_multiplies_in_place() {
        let needs_no_copy = |order, below| {
            in_place::<f64>(&Layout { below, above: 0, ..matrix(order, order) }, &H100)
                .works_in_place(order)
        };
        assert!(needs_no_copy(1, 0) && needs_no_copy(100, 90) && needs_no_copy(512, 3));
        assert!(needs_no_copy(1024, 3) && needs_no_copy(64, Layout::ALL));
        assert!(!needs_no_copy(1025, 3) && !needs_no_copy(512, 300));
    }

    #[test]
    fn a_triangle_is_read_twice_only_from_the_cache() {
        let path = |order, structure| {
            structured(&Layout { structure, ..Layout::packed(order, true, 1) }, 8, &H100)
        };
        assert_matches!(path(1500, Structure::Symmetric), VectorPath::LongRows(_));
        assert_eq!(path(1500, Structure::Plain), VectorPath::SmallTiles);
        assert_eq!(path(9000, Structure::Symmetric), VectorPath::LargeTiles);
    }

    #[test]
    fn an_update_is_ours_unless_it_is_too_long_or_cublas_is_faster() {
        let is_ours = |c, is_ger| outer(&c, 8, is_ger, &H100).is_some();
        assert!(is_ours(matrix(9000, 9000), true) && is_ours(matrix(1500, 1700), false));
        assert!(is_ours(Layout::packed(1000, true, 1), true));
        assert!(is_ours(matrix(900, 1100), true) && !is_ours(matrix(1500, 1700), true));
        assert!(!is_ours(matrix(SHORT + 1, 2), true));
    }

    #[test]
    fn every_split_is_a_block() {
        let lengths = [1, 2, 3, 31, 100, 1000, 70_000, 1 << 33];
        for (rows, cols) in lengths.into_iter().flat_map(|rows| lengths.map(|cols| (rows, cols))) {
            let band = Layout { below: cols / 2, above: 1, ..matrix(rows, rows) };
            for a in [matrix(rows, cols), matrix(rows, cols).transposed(), band, band.transposed()]
            {
                for Split { height, slices } in [4, 8, 16].map(|size| split(&a, size, &H100)) {
                    assert!(height.is_power_of_two() && slices.is_power_of_two());
                    assert!((WARP..=MOST_THREADS as u32).contains(&(height * slices)), "{a:?}");
                }
            }
        }
    }
}
