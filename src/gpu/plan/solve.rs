//! The choice among the kernels for dense solves. The times are an H100's.
//!
//! None goes to cuBLAS, whose solves overflow on a subnormal diagonal.

use ferroblas_kernels::solve::{Columns, Lanes, Strips};
use ferroblas_kernels::{Kernel, Kind, Limits, Mat};

use super::{Planner, is_single_precision, logged};
use crate::Scalar;

/// Columns for each multiprocessor up to which only latency matters.
const FEW_COLUMNS: usize = 8;
/// The same for orders up to 16: 200 triangles of order 12 in `Complex64` take 4.6 µs, not 7.7.
const SOME_COLUMNS: usize = 25;
/// The order up to which [`Lanes`] is quick even with few warps.
const SHORT_CHAIN: usize = 64;
/// The same beside one launch of [`Strips`], which takes 3.5 µs at 48×6 in `f64`, against 5.9.
const SHORTER_THAN_STRIPS: usize = 24;
/// The largest order for [`Strips`]: 8192×64 in `f64` takes 870 µs, and 1120 with 1024.
const STRIPS_ORDER: usize = 512;
/// The same once its blocks fill the GPU: 512×8192 in `Complex64` takes 325 µs, and a half 94. But
/// 314×23,640 in `f64` takes 108 µs, and 141 in two parts.
const BUSY_STRIPS_ORDER: usize = 368;
/// What the parts of a larger triangle are then multiples of.
const BUSY_PART: usize = 256;
/// From here the check on inverses has room for rounding. At order 512 they save 22% in `f32`.
const INVERSES_ORDER: usize = 128;

/// A kernel that takes a whole system, with both triangles and the pivots if it has them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whole {
    Columns,
    Lanes,
}

#[derive(Debug, PartialEq)]
pub enum SolvePath {
    Whole(Whole),
    /// The tensor cores, with panels of two tiles if `wide`.
    Strips {
        wide: bool,
        warps: u32,
        tries_inverses: bool,
    },
    /// Two smaller solves, and a product between them.
    Halve {
        at: usize,
    },
}

impl Planner {
    /// For the right-hand sides `b` of one triangle, or of both if `factored`.
    pub fn solve<T: Scalar>(&self, b: &Mat<T>, factored: bool) -> SolvePath {
        let shape = [b.rows(), b.cols(), b.count()];
        logged("solve", b, choose::<T>(shape, factored, &self.limits))
    }
}

fn choose<T: Scalar>(shape: [usize; 3], factored: bool, device: &Limits) -> SolvePath {
    let [order, cols, count] = shape;
    // Later GPUs have the instructions, but most of them run `f64` at a small fraction of `f32`.
    let has_strips = matches!(device.capability, (9 | 10, 0));
    // With both triangles it takes three launches.
    let is_rivalled = has_strips && !factored;
    let has_columns = Columns::<T>::TARGET.runs_on(device.capability);
    let is_few = cols * count <= FEW_COLUMNS * device.multiprocessors as usize;
    let is_some = order <= 16 && cols * count <= SOME_COLUMNS * device.multiprocessors as usize;
    let is_short = match is_rivalled {
        true => is_few && order <= SHORTER_THAN_STRIPS,
        false => is_few && order <= SHORT_CHAIN || is_some,
    };
    // A thread to a column needs enough columns in each block's shared memory. With one for each
    // matrix it ties with `Lanes` at about 2600 bytes of A.
    let has_threads = order * order * size_of::<T>() < 2600 * cols || order <= 16;
    let columns_pay = order <= Columns::<T>::MAX_ORDER
        && (!is_rivalled || columns_beat_strips::<T>(shape, device));
    // `Lanes` reads A once for each column.
    let is_thin = cols
        <= if factored {
            3
        } else if order <= 48 {
            2
        } else {
            1
        };

    if is_short {
        SolvePath::Whole(Whole::Lanes)
    } else if has_columns && has_threads && columns_pay {
        SolvePath::Whole(Whole::Columns)
    } else if is_thin && !(is_few && has_strips) && order <= Lanes::<T>::MAX_ORDER {
        SolvePath::Whole(Whole::Lanes)
    } else if has_strips {
        strips::<T>(shape, device)
    } else if order <= Columns::<T>::MAX_ORDER {
        SolvePath::Whole(Whole::Lanes)
    } else {
        halve(order, 32)
    }
}

/// A thread's chain grows as the square of the order, so it takes a long queue of tiles to hide it:
/// 45×1784 in `f32` takes 11.4 µs against 3.6, but 17×574 in `Complex64`, 131 times, 21 against 30.
fn columns_beat_strips<T: Scalar>(shape: [usize; 3], device: &Limits) -> bool {
    let order = shape[0];
    // The tensor cores are no faster than the ordinary units are in single precision.
    let is_small = is_single_precision::<T>() || order <= 24;
    let enough = if T::IS_COMPLEX { order * 5 / 8 } else { order * 3 / 2 };
    is_small && queued_tiles::<T>(shape, device) > enough
}

/// The tiles of right-hand sides that [`Strips`] would have for each multiprocessor.
fn queued_tiles<T: Scalar>([_, cols, count]: [usize; 3], device: &Limits) -> usize {
    (cols.div_ceil(Strips::<T, 1>::WIDTH) * count).div_ceil(device.multiprocessors as usize)
}

fn halve(order: usize, unit: usize) -> SolvePath {
    SolvePath::Halve { at: (order / 2).next_multiple_of(unit) }
}

fn strips<T: Scalar>(shape: [usize; 3], device: &Limits) -> SolvePath {
    let ([order, cols, count], queued) = (shape, queued_tiles::<T>(shape, device));
    let (longest, part) =
        if queued > 2 { (BUSY_STRIPS_ORDER, BUSY_PART) } else { (STRIPS_ORDER, STRIPS_ORDER) };
    if order > longest {
        return halve(order, part);
    }
    let (multiprocessors, tiles) =
        (device.multiprocessors as usize, cols.div_ceil(Strips::<T, 1>::WIDTH));
    // Wide panels read A half as often, but lengthen each step and may have a tile to spare. In
    // single precision, past order 256 they leave too few blocks room: 39 µs against 29 at 312.
    let wide = queued > if T::KIND == Kind::F64 { 3 } else { 6 }
        && !matches!(tiles, 1 | 3)
        && (!is_single_precision::<T>() || order <= BUSY_PART);
    let (blocks, most_warps, bytes): (_, _, fn(usize, u32) -> u32) = if wide {
        (tiles.div_ceil(2) * count, Strips::<T, 2>::MAX_WARPS, Strips::<T, 2>::shared_bytes)
    } else {
        (tiles * count, Strips::<T, 1>::MAX_WARPS, Strips::<T, 1>::shared_bytes)
    };
    // The warps that registers allow are shared among as many blocks as there is room for, since
    // those of one block wait for each other.
    let room = device.shared_bytes / bytes(order, 2);
    let resident = blocks.div_ceil(multiprocessors).min(room as usize) as u32;
    let warps = (most_warps / resident).max(most_warps.div_ceil(room));
    let tries_inverses = !wide && blocks <= multiprocessors && order >= INVERSES_ORDER;
    SolvePath::Strips { wide, warps, tries_inverses }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use std::ptr;

    use ferroblas_kernels::Layout;
    use ferroblas_kernels::solve::System;

    use super::*;
    use crate::gpu::plan::tests::H100;
    use crate::{Complex32, Complex64};

    const TURING: Limits =
        Limits { capability: (7, 5), multiprocessors: 40, shared_bytes: 64 << 10 };
    const AMPERE: Limits = Limits { capability: (8, 6), shared_bytes: 99 << 10, ..TURING };

    #[test]
    fn each_shape_gets_its_kind_of_kernel() {
        let path = |shape| choose::<f64>(shape, false, &H100);
        assert_eq!(path([5, 5, 100_000]), SolvePath::Whole(Whole::Columns));
        assert_eq!(path([5, 5, 1]), SolvePath::Whole(Whole::Lanes));
        assert_matches!(path([20, 2000, 1]), SolvePath::Strips { wide: false, .. });
        assert_eq!(choose::<f64>([20, 2000, 1], true, &H100), SolvePath::Whole(Whole::Columns));
        assert_eq!(path([100, 1, 5000]), SolvePath::Whole(Whole::Lanes));
        assert_matches!(path([100, 100, 5000]), SolvePath::Strips { wide: true, .. });
        assert_matches!(path([500, 500, 1]), SolvePath::Strips { wide: false, warps: 16, .. });
        assert_eq!(path([4000, 64, 1]), SolvePath::Halve { at: 2048 });
    }

    fn every_choice_fits<T: Scalar>(device: &Limits, shape: [usize; 3], factored: bool) {
        fn fits<K: Kernel>(kernel: K, device: &Limits) -> bool {
            let geometry = kernel.geometry(device);
            K::TARGET.runs_on(device.capability)
                && geometry.threads <= K::MAX_THREADS
                && geometry.shared_bytes <= device.shared_bytes
        }
        let [order, cols, count] = shape;
        let mat = |cols| Mat::new(ptr::null_mut(), Layout::column_major(order, cols, count));
        let (a, b) = (mat(order).t().band(Layout::ALL, 0), mat(cols));
        let system = System::factored(mat(order), ptr::dangling(), true, b);
        let path = choose::<T>(shape, factored, device);
        let is_fit = match path {
            SolvePath::Whole(Whole::Columns) => fits(Columns::new(system, device), device),
            SolvePath::Whole(Whole::Lanes) => fits(Lanes(system), device),
            SolvePath::Strips { wide: false, warps, .. } => {
                fits(Strips::<T, 1>::new(T::ONE, a, b, warps), device)
            }
            SolvePath::Strips { warps, .. } => {
                fits(Strips::<T, 2>::new(T::ONE, a, b, warps), device)
            }
            SolvePath::Halve { at } => 0 < at && at < order,
        };
        assert!(is_fit, "{:?} {shape:?} on {device:?}: {path:?}", T::KIND);
    }

    #[test]
    fn every_choice_fits_its_device() {
        let sizes = [(1, 1), (1, 100_000), (3, 500), (40, 1), (40, 500), (5000, 1)];
        for device in [H100, TURING, AMPERE] {
            for (order, factored) in (1..1100).flat_map(|order| [(order, false), (order, true)]) {
                for shape in sizes.map(|(cols, count)| [order, cols, count]) {
                    every_choice_fits::<f32>(&device, shape, factored);
                    every_choice_fits::<f64>(&device, shape, factored);
                    every_choice_fits::<Complex32>(&device, shape, factored);
                    every_choice_fits::<Complex64>(&device, shape, factored);
                }
            }
        }
    }
}
