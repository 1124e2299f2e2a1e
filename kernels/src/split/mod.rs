//! Single-precision products on the half-precision tensor cores of Hopper.
//!
//! A *line* is a row of A or a column of B. Scaled by a power of two, each number in it is
//! `high + low / 2¹¹` for two `f16`, to 23 bits, and three half-precision products make up the
//! single-precision one (Ootomo and Yokota). A complex product is a real one of twice the depth, in
//! which a column of B becomes one line for the real part of the result and one for the imaginary.
//!
//! A product is two launches, with no wait between them:
//!
//! 1. [`Pack`] splits both operands into tiles, and takes a census of each line.
//! 2. [`Multiply`] computes from those the tiles of C for which the censuses prove the split accurate.
//!    Then it computes the others, usually none, from the operands themselves in `f64`.
//!
//! A triangular A is packed without its diagonal, which often dwarfs the rest and would fail the
//! census. The diagonal's terms are added as C is written.

mod agenda;
mod fallback;
mod fast;
mod guard;
#[cfg(target_arch = "nvptx64")]
mod hopper;
mod join;
mod lines;
#[cfg(not(target_arch = "nvptx64"))]
mod model;
mod multiply;
mod output;
mod pack;
#[cfg(target_arch = "nvptx64")]
mod pipeline;
mod schedule;

use core::ops::Range;
use core::ptr;

pub use multiply::Multiply;
pub use pack::Pack;

use self::join::Exchange;
use self::lines::Lines;
use self::output::Output;
use self::pack::Packed;
use self::schedule::Schedule;
use crate::catalog::Visitor;
use crate::{Layout, Limits, Product, Scalar, Storage, WARP};

/// The lines of each operand in a tile of C.
const TILE: u32 = 128;
/// The real numbers of each line that come into shared memory together: 128 bytes once split.
const SLICE: u32 = 32;
/// The real numbers of each line that the tensor cores add up by themselves.
const STEP: u32 = 2 * SLICE;
/// The warps that issue a tensor-core product together.
const WARPGROUP: u32 = 4;
/// The warps that share a tile of C.
const MULTIPLIERS: u32 = 2 * WARPGROUP;
/// The threads of a block of [`Multiply`]: those, and a warpgroup that feeds them.
const THREADS: u32 = (MULTIPLIERS + WARPGROUP) * WARP;
/// What the low halves are multiplied by, which gives them the range of the high ones.
const LOW_SCALE: f32 = 2048.0;

/// A thread's share of a tile, as in a [`Patch`](output::Patch).
type Sums<R = f32> = [R; (TILE * TILE / (MULTIPLIERS * WARP)) as usize];

/// `f32` or `Complex32`.
pub trait Single: Scalar<Real = f32> {
    /// The real numbers in an element.
    const PARTS: u32 = 1 + Self::IS_COMPLEX as u32;
}

impl<T: Scalar<Real = f32>> Single for T {}

pub(crate) fn for_each<T: Single>(visitor: &mut impl Visitor) {
    visitor.visit::<Pack<T>>();
    visitor.visit::<Multiply<T>>();
}

/// Which elements of a matrix are stored.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Dense,
    Lower,
    Upper,
}

impl Shape {
    fn of(layout: &Layout) -> Self {
        match layout.storage() {
            Storage::Dense => Self::Dense,
            _ if layout.is_lower() => Self::Lower,
            _ => Self::Upper,
        }
    }
}

/// A product and its workspace: the parameter of both kernels.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Job<T> {
    /// The shape of A.
    factor: Shape,
    /// Whether one packed operand serves for both, as in `A·Aᵀ`.
    is_packed_once: bool,
    /// The steps along a whole line.
    steps: u32,
    rows: Lines<T>,
    cols: Lines<T>,
    output: Output<T>,
    left: Packed,
    right: Packed,
    schedule: Schedule,
    exchange: Exchange,
    bytes: usize,
}

impl<T: Single> Job<T> {
    /// Lays out a product of single matrices, each dense or a triangle, without its mirror image.
    /// Of the factors only A may be triangular, and β is then zero. No dimension is over 2²⁴.
    pub fn new(product: Product<T>, conjugates_alpha: bool, device: &Limits) -> Self {
        let Product { a, b, .. } = product;
        let factor = if a.layout.is_triangular() { Shape::of(&a.layout) } else { Shape::Dense };
        let steps = (a.cols() as u32 * T::PARTS).div_ceil(STEP);
        let schedule = Schedule::new::<T>(&product.c.layout, factor, steps, device);
        let (rows, cols) = (Lines::new(a.t()), Lines::new(b));
        let is_packed_once = !T::IS_COMPLEX && rows == cols;

        let mut space = Space(0);
        let left = Packed::new(&mut space, a.rows(), 1, steps);
        let right =
            if is_packed_once { left } else { Packed::new(&mut space, b.cols(), T::PARTS, steps) };
        let exchange = Exchange::new(&mut space, &schedule);
        Self {
            factor,
            is_packed_once,
            steps,
            rows,
            cols,
            output: Output::new(&product, conjugates_alpha),
            left,
            right,
            schedule,
            exchange,
            bytes: space.0,
        }
    }

    /// The size of the workspace.
    pub fn workspace_bytes(&self) -> usize {
        self.bytes
    }

    /// Whether C has few enough tiles for one launch: 3 GiB of them on an H100.
    pub fn can_be_launched(&self) -> bool {
        self.schedule.rounds <= agenda::MOST_ROUNDS
    }

    /// The job with its workspace, which is aligned to 16 bytes and need not be initialised.
    pub fn within(self, workspace: *mut u8) -> Self {
        Self {
            left: self.left.within(workspace),
            right: self.right.within(workspace),
            exchange: self.exchange.within(workspace),
            ..self
        }
    }

    /// The steps in which the rows of A in tile `row` are not all zero by structure.
    #[inline(always)]
    fn steps_of(&self, row: u32) -> Range<u32> {
        let per_tile = TILE * T::PARTS / STEP;
        match self.factor {
            Shape::Dense => 0..self.steps,
            Shape::Lower => 0..self.steps.min((row + 1) * per_tile),
            Shape::Upper => row * per_tile..self.steps,
        }
    }

    /// The elements in the shortest of those rows.
    #[inline(always)]
    fn terms_of(&self, row: u32) -> u32 {
        let depth = self.rows.extents.len;
        match self.factor {
            Shape::Dense => depth,
            Shape::Lower => row * TILE,
            Shape::Upper => depth.saturating_sub((row + 1) * TILE),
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
