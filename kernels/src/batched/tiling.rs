//! How a batched product is divided among blocks and threads.

use crate::{Limits, Packet, Product, Scalar, Target, WARP};

/// The rows and columns of C that one thread holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Micro {
    M1N1,
    M1N4,
    M2N2,
    M4N1,
    M4N2,
    M4N4,
    M8N4,
}

impl Micro {
    /// Rows and columns.
    pub const fn shape(self) -> [u32; 2] {
        match self {
            Self::M1N1 => [1, 1],
            Self::M1N4 => [1, 4],
            Self::M2N2 => [2, 2],
            Self::M4N1 => [4, 1],
            Self::M4N2 => [4, 2],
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
    pub(super) const MAX_THREADS: u32 = 256;
    pub(super) const TARGET: Target = Target::Sm80;

    /// The fastest division of a product of dense matrices, or `None` if cuBLAS is as fast.
    pub fn choose<T: Scalar>(product: &Product<T>, device: &Limits) -> Option<Self> {
        let (m, n, k) = (product.c.rows(), product.c.cols(), product.a.cols());
        if !Self::TARGET.runs_on(device.capability) || m.max(n) > 64 {
            return None;
        }
        let micro = if n == 1 { Micro::M1N1 } else { Micro::M4N4 };
        let _ = Packet::<T>::LEN;
        let mut tiling = Self {
            transposed: false,
            micro,
            tile: [m as u32, n as u32, k.min(16) as u32],
            abreast: 1,
            turns: 1,
        };
        tiling.abreast = (64 / tiling.threads_per_tile()).max(1);
        if k <= 8 {
            tiling.turns = 2;
        }
        Some(tiling)
    }

    fn threads_per_tile(&self) -> u32 {
        let [m, n] = self.micro.shape();
        self.tile[0].div_ceil(m) * self.tile[1].div_ceil(n)
    }

    /// Enough threads for the sums, and for the longest line of a tile.
    pub fn threads(&self) -> u32 {
        self.tile
            .into_iter()
            .fold(self.abreast * self.threads_per_tile(), u32::max)
            .next_multiple_of(WARP)
    }
}
