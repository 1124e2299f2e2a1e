//! How a product on the tensor cores is divided among blocks and warps.

use super::order::Order;
use super::panel::Panel;
use crate::{Product, Scalar, Target, WARP};

/// The inner indices that one instruction sums.
#[inline]
pub(super) const fn step<T: Scalar>() -> u32 {
    if T::IS_COMPLEX { 4 } else { 8 }
}

/// The rows and columns of a part that has these instructions.
#[inline]
pub(super) const fn part_shape<T: Scalar>([down, across]: [u32; 2]) -> [u32; 2] {
    [down * if T::IS_COMPLEX { 8 } else { 16 }, across * 8]
}

/// The warps that a multiprocessor has registers for, if their parts have these instructions.
#[inline]
pub(super) const fn resident_warps([down, across]: [u32; 2]) -> u32 {
    match down * across {
        ..=2 => 20,
        3..=4 => 16,
        5..=9 => 12,
        _ => 8,
    }
}

/// The sums that a warp holds, as instructions down and across. One covers 16×8 real elements or
/// 8×8 complex ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Part {
    M1N1,
    M1N4,
    M2N2,
    M3N3,
    M4N1,
    M4N2,
    M4N4,
}

impl Part {
    /// Instructions down and across.
    #[inline]
    pub const fn counts(self) -> [u32; 2] {
        match self {
            Self::M1N1 => [1, 1],
            Self::M1N4 => [1, 4],
            Self::M2N2 => [2, 2],
            Self::M3N3 => [3, 3],
            Self::M4N1 => [4, 1],
            Self::M4N2 => [4, 2],
            Self::M4N4 => [4, 4],
        }
    }

    /// The warps that a multiprocessor has registers for, and so the most in a block.
    #[inline]
    pub const fn resident_warps(self) -> u32 {
        resident_warps(self.counts())
    }

    /// Rows and columns.
    #[inline]
    pub const fn shape<T: Scalar>(self) -> [u32; 2] {
        part_shape::<T>(self.counts())
    }
}

/// The division of one product for [`Gemm`](super::Gemm).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// A warp's part of a tile.
    pub part: Part,
    /// Warps down a tile, across it, and sharing the inner indices of one part.
    pub warps: [u32; 3],
    /// Inner indices in a chunk, which is what a block fetches at a time: a multiple of 8,
    /// up to 256.
    pub depth: u32,
    /// Chunks in shared memory: 2 or 3.
    pub stages: u32,
    /// Blocks that share the inner indices of one tile, each with a result of its own.
    pub slices: u32,
    /// Whether the next kernel may start once every block has asked for its last chunk.
    pub admits_next: bool,
}

impl Tiling {
    /// What the kernel needs of a device.
    pub const TARGET: Target = Target::Sm90;
    /// The most rows, columns or inner indices, which leaves room to count them in 32 bits.
    pub const MAX_LEN: usize = (1 << 31) - (1 << 16);

    /// The rows and columns of C that a block computes, each at most 256. For a triangle the rows
    /// are a multiple of the columns.
    #[inline]
    pub fn tile<T: Scalar>(&self) -> [u32; 2] {
        let [rows, cols] = self.part.shape::<T>();
        [rows * self.warps[0], cols * self.warps[1]]
    }

    /// Warps in a block.
    #[inline]
    pub fn warp_count(&self) -> u32 {
        self.warps[0] * self.warps[1] * self.warps[2]
    }

    /// Threads in a block.
    #[inline]
    pub fn threads(&self) -> u32 {
        self.warp_count() * WARP
    }

    /// The blocks for one slice of `product`.
    #[inline]
    pub fn blocks<T: Scalar>(&self, product: &Product<T>) -> usize {
        let Product { a, c, .. } = product;
        Order::new(&a.layout, &c.layout, self.tile::<T>()).len() * c.count()
    }

    /// The chunks in all slices of a tile.
    #[inline]
    pub fn chunks<T: Scalar>(&self, product: &Product<T>) -> u32 {
        (product.a.cols() as u32).div_ceil(self.depth) << u32::from(product.plus_mirror)
    }

    /// The inner indices from one of a warp's instructions to its next on the same sums.
    #[inline]
    pub fn stride<T: Scalar>(&self) -> u32 {
        self.warps[2] * step::<T>()
    }

    /// Elements of shared memory for a chunk of A, and for one of B, in either orientation.
    #[inline]
    pub(super) fn chunk_sizes<T: Scalar>(&self) -> [u32; 2] {
        let [rows, cols] = self.tile::<T>();
        [Panel::<T>::room([rows, self.depth]), Panel::<T>::room([cols, self.depth])]
    }

    /// The shared memory that a block needs for `product`.
    #[inline]
    pub fn shared_bytes<T: Scalar>(&self, product: &Product<T>) -> u32 {
        let ([a, b], [rows, cols]) = (self.chunk_sizes::<T>(), self.tile::<T>());
        let stages = self.chunks(product).min(self.stages);
        let sum_bytes = if T::IS_COMPLEX { 16 } else { 8 };
        (stages * (a + b) * size_of::<T>() as u32)
            .max((self.warps[2] - 1) * rows * cols * sum_bytes)
    }
}
