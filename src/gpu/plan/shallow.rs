//! The kernels for products with short sums.

use ferroblas_kernels::shallow::{MAX_DEPTH, Narrow, Wide};
use ferroblas_kernels::{Geometry, Kernel, Limits, Product, Scalar};

use super::Timed;
use super::estimate::{Work, profiles};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShallowPath {
    Narrow,
    Wide,
}

/// The faster of the two, if the sums are short enough.
pub fn choose<T: Scalar>(
    product: &Product<T>,
    work: &Work,
    device: &Limits,
) -> Option<Timed<ShallowPath>> {
    let (Product { a, c, plus_mirror, .. }, depth) = (product, work.shape[2]);
    if depth > MAX_DEPTH {
        return None;
    }
    let ([narrow, wide], is_irregular) = match a.is_dense() {
        true => ([&profiles::NARROW, &profiles::WIDE], work.factors[0].is_row_major()),
        false => ([&profiles::NARROW_TRIANGLE, &profiles::WIDE_TRIANGLE], work.transposed),
    };
    // A thread counts as one sum, however many of its elements there are.
    let by_threads = |Geometry { blocks, threads, .. }| {
        let busy = (blocks as usize * threads as usize) >> u32::from(!c.is_dense());
        work.as_sums(busy, depth << u32::from(*plus_mirror))
    };
    let [narrow, wide] = [
        (narrow, Narrow::new(*product).geometry(device)),
        (wide, Wide::new(*product).geometry(device)),
    ]
    .map(|(profile, geometry)| profile.time::<T>(&by_threads(geometry), is_irregular));
    let path = if narrow <= wide { ShallowPath::Narrow } else { ShallowPath::Wide };
    Some(Timed { time: narrow.min(wide), path })
}
