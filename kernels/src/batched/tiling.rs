//! How a batched product is divided among blocks and threads.

use crate::{Target, WARP};

/// The rows and columns of C that one thread holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Micro {
    M1N1,
    M2N2,
    M4N4,
    /// Only for `f32`.
    M8N4,
}

impl Micro {
    /// Rows and columns.
    pub const fn shape(self) -> [u32; 2] {
        match self {
            Self::M1N1 => [1, 1],
            Self::M2N2 => [2, 2],
            Self::M4N4 => [4, 4],
            Self::M8N4 => [8, 4],
        }
    }
}

/// The division of one product for [`Gemm`](super::Gemm).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// Whether the kernel computes `Cᵀ = Bᵀ·Aᵀ`.
    pub transposed: bool,
    /// A thread's part of a tile.
    pub micro: Micro,
    /// The rows, columns and inner indices that a block holds at a time.
    pub tile: [u32; 3],
    /// Matrices that a block's threads cover at once.
    pub abreast: u32,
    /// How many times over a block does so, which spreads its set-up over more tiny matrices.
    pub turns: u32,
}

impl Tiling {
    /// The most threads that a tiling may take.
    pub const MAX_THREADS: u32 = 256;
    /// What the kernel is compiled for.
    pub const TARGET: Target = Target::Sm80;

    /// The threads that hold the sums of one tile.
    pub fn threads_per_tile(&self) -> u32 {
        let [m, n] = self.micro.shape();
        self.tile[0].div_ceil(m) * self.tile[1].div_ceil(n)
    }

    /// The blocks for `count` outputs of this shape, as the kernel sees them.
    pub fn blocks(&self, [rows, cols]: [usize; 2], count: usize) -> usize {
        let tiles = rows.div_ceil(self.tile[0] as usize) * cols.div_ceil(self.tile[1] as usize);
        tiles * count.div_ceil((self.abreast * self.turns) as usize)
    }

    /// Enough threads for the sums, and for the longest line of a tile.
    pub fn threads(&self) -> u32 {
        self.tile
            .into_iter()
            .fold(self.abreast * self.threads_per_tile(), u32::max)
            .next_multiple_of(WARP)
    }
}
