//! Single-precision products on the half-precision tensor cores of Hopper.
//!
//! A *line* is a row of A or a column of B. Scaled by a power of two, each number in it is
//! `high + low / 2¹¹` for two `f16`, to 23 bits, and three half-precision products make up the
//! single-precision one (Ootomo and Yokota). A complex product is a real one of twice the depth, in
//! which a column of B becomes one line for the real part of the result and one for the imaginary.
//!
//! A product is three launches, with no wait between them:
//!
//! 1. [`Pack`] splits both operands into tiles, and takes a census of each line.
//! 2. [`Fast`] computes the tiles of C for which the censuses prove the split accurate.
//! 3. [`Fallback`] computes the others, usually none, from the operands themselves in `f64`.
//!
//! A triangular A is packed without its diagonal, which often dwarfs the rest and would fail the
//! census. The diagonal multiplies the old C instead, so C must then hold the same values as B.

mod fallback;
mod fast;
mod guard;
#[cfg(target_arch = "nvptx64")]
mod hopper;
mod lines;
#[cfg(not(target_arch = "nvptx64"))]
mod model;
mod output;
mod pack;
#[cfg(target_arch = "nvptx64")]
mod pipeline;
mod schedule;

use core::ops::Range;
use core::ptr;

pub use fallback::Fallback;
pub use fast::Fast;
pub use pack::Pack;

use self::lines::Lines;
use self::pack::Packed;
use self::schedule::Schedule;
use crate::catalog::Visitor;
use crate::{Limits, Product, Scalar, WARP};

/// The lines of each operand in a tile of C.
const TILE: u32 = 128;
/// The real numbers of each line that are multiplied in one step: 128 bytes of `f16`.
const STEP: u32 = 64;
/// The threads that share a tile of C in [`Fast`]. Each warp has 16 whole rows of it.
const THREADS: u32 = 256;
/// What the low halves are multiplied by, which gives them the range of the high ones.
const LOW_SCALE: f32 = 2048.0;

/// A thread's share of a tile: the sums of its warp's [`Strip`](output::Strip), end to end.
type Sums = [f32; (TILE * TILE / THREADS) as usize];

/// `f32` or `Complex32`.
pub trait Single: Scalar<Real = f32> {
    /// The real numbers in an element.
    const PARTS: u32 = 1 + Self::IS_COMPLEX as u32;
}

impl<T: Scalar<Real = f32>> Single for T {}

pub(crate) fn for_each<T: Single>(visitor: &mut impl Visitor) {
    visitor.visit::<Pack<T>>();
    visitor.visit::<Fast<T>>();
    visitor.visit::<Fallback<T>>();
}

/// A product and its workspace: the parameter of all three kernels.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Job<T> {
    product: Product<T>,
    conjugates_alpha: bool,
    is_triangular: bool,
    /// Whether one packed operand serves for both, as in `A·Aᵀ`.
    is_square: bool,
    /// The steps along a whole line.
    steps: u32,
    rows: Lines<T>,
    cols: Lines<T>,
    left: Packed,
    right: Packed,
    schedule: Schedule,
    /// For each strip of each tile that several blocks share, how many are done.
    counters: *mut u32,
    /// Their sums.
    partials: *mut [f32; 4],
    bytes: usize,
}

impl<T: Single> Job<T> {
    /// Lays out a product of single matrices, each dense or a triangle, without its mirror image.
    /// Of the factors only A may be triangular. No dimension is over 2²⁴.
    pub fn new(product: Product<T>, conjugates_alpha: bool, device: &Limits) -> Self {
        let Product { a, b, .. } = product;
        let is_triangular = a.layout.is_triangular();
        let steps = (a.cols() as u32 * T::PARTS).div_ceil(STEP);
        let schedule = Schedule::new(&product, steps, device);
        let (rows, cols) = (Lines::new(a.t()), Lines::new(b));
        let is_square = !T::IS_COMPLEX && rows == cols;

        let mut space = Space(0);
        let left = Packed::new(&mut space, a.rows(), 1, steps);
        let right =
            if is_square { left } else { Packed::new(&mut space, b.cols(), T::PARTS, steps) };
        let counters = space.take(schedule.counters() as usize);
        let partials = space.take(schedule.partials() as usize * (TILE * TILE / 4) as usize);
        Self {
            product,
            conjugates_alpha,
            is_triangular,
            is_square,
            steps,
            rows,
            cols,
            left,
            right,
            schedule,
            counters,
            partials,
            bytes: space.0,
        }
    }

    /// The size of the workspace.
    pub fn workspace_bytes(&self) -> usize {
        self.bytes
    }

    /// The job with its workspace, which is aligned to 16 bytes and need not be initialised.
    pub fn within(self, workspace: *mut u8) -> Self {
        Self {
            left: self.left.within(workspace),
            right: self.right.within(workspace),
            counters: relocate(self.counters, workspace),
            partials: relocate(self.partials, workspace),
            ..self
        }
    }

    /// The steps in which the rows of A in tile `row` are not all zero by structure.
    #[inline(always)]
    fn steps_of(&self, row: u32) -> Range<u32> {
        let per_tile = TILE * T::PARTS / STEP;
        match (self.is_triangular, self.product.a.layout.is_lower()) {
            (false, _) => 0..self.steps,
            (true, true) => 0..self.steps.min((row + 1) * per_tile),
            (true, false) => row * per_tile..self.steps,
        }
    }

    /// The elements in the shortest of those rows.
    #[inline(always)]
    fn terms_of(&self, row: u32) -> u32 {
        let depth = self.product.a.cols() as u32;
        match (self.is_triangular, self.product.a.layout.is_lower()) {
            (false, _) => depth,
            (true, true) => row * TILE,
            (true, false) => depth.saturating_sub((row + 1) * TILE),
        }
    }
}

/// The row of a tile where the [`Sums`] of thread `index` start, and their first pair of columns.
#[inline(always)]
fn first_of_sums(index: u32) -> (u32, u32) {
    (index / WARP * 16 + index % WARP / 4, index % 4)
}

/// Hands out the parts of a workspace that starts at address 0.
struct Space(usize);

impl Space {
    fn take<V>(&mut self, len: usize) -> *mut V {
        let start = self.0;
        self.0 += (len * size_of::<V>()).next_multiple_of(256);
        ptr::without_provenance_mut(start)
    }
}

fn relocate<V>(part: *mut V, workspace: *mut u8) -> *mut V {
    workspace.wrapping_add(part.addr()).cast()
}
