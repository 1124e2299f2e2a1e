//! How the matrices of each range of orders are spread over threads and shared memory.

use super::TEAMS;
use crate::lu::Job;
use crate::{Axis, Geometry, Limits, Scalar, Target, WARP};

/// The largest order of each instance of [`PerWarp`](super::PerWarp).
pub const ORDERS: [usize; 6] = [8, 12, 16, 20, 24, 32];

/// Columns in a strip, which are eliminated together.
pub(super) const STRIP: usize = 4;
/// The most rows, and strips of each, that a thread holds.
pub(super) const MAX_DEPTH: usize = 3;
pub(super) const MAX_STRIPS: usize = 8;
/// Bytes in the widest access.
pub(super) const PACKET: u32 = 16;

/// A type that stands for a [`Shape`].
pub trait Shaped: Copy {
    const SHAPE: Shape;
}

/// The division of a matrix among the lanes of a warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Lanes of a warp that share the rows of a matrix.
    pub(super) lanes: u32,
    /// Rows for each lane.
    pub(super) depth: usize,
    /// Strips in a row.
    pub(super) strips: usize,
    /// Warps on a multiprocessor that registers are rationed for.
    pub(super) resident_warps: u32,
    /// Whether the lanes' last rows are few, and so take slots row by row, not matrix by matrix.
    pub(super) overhangs: bool,
    /// Bytes in an element.
    pub(super) size: u32,
}

impl Shape {
    /// That of the instance for `order`, one of [`ORDERS`].
    pub const fn of<T: Scalar>(order: usize) -> Self {
        let size = size_of::<T>() as u32;
        // From timings of up to three shapes an order on an H100, then eased until none spills.
        let (lanes, resident_warps) = match (size, order) {
            (4, 8) => (4, 32),
            (4, 12) => (4, 20),
            (4, 16) => (8, 24),
            (4, 20) => (8, 16),
            (4, 24) => (8, 16),
            (4, 32) => (32, 24),
            (8, 8) => (4, 20),
            (8, 12) => (4, 12),
            (8, 16) => (8, 16),
            (8, 20) => (8, 8),
            (8, 24) => (16, 12),
            (8, 32) => (32, 16),
            (16, 8) => (4, 12),
            (16, 12) => (16, 12),
            (16, 16) => (16, 12),
            (16, 20) => (32, 12),
            (16, 24) => (32, 8),
            (16, 32) => (32, 8),
            _ => panic!("there is no instance for this order"),
        };
        let depth = order.div_ceil(lanes as usize);
        Self { lanes, depth, strips: order / STRIP, resident_warps, overhangs: false, size }
    }

    /// The most rows that a matrix may have.
    #[inline(always)]
    pub(super) const fn rows(self) -> u32 {
        self.lanes * self.depth as u32
    }

    /// The most columns.
    #[inline(always)]
    pub(super) const fn cols(self) -> u32 {
        (self.strips * STRIP) as u32
    }

    /// Whether the device runs the instance, and its steps of 32 bits reach all of the job's matrices.
    pub fn suits<T>(self, job: &Job<T>, device: &Limits) -> bool {
        let reaches = |axis: Axis| axis.stride.unsigned_abs() <= i32::MAX as usize / size_of::<T>();
        [&job.input, &job.output]
            .iter()
            .all(|mat| reaches(mat.layout.rows) && reaches(mat.layout.cols))
            && self.target().runs_on(device.capability)
            && self.regions().shared_bytes() <= device.shared_bytes
    }

    /// A whole warp finds a pivot with [`warp_max`](crate::Thread::warp_max).
    pub(super) const fn target(self) -> Target {
        if self.lanes == WARP { Target::Sm80 } else { Target::Sm75 }
    }

    /// The launch for `count` matrices.
    pub(super) fn geometry(self, count: usize, regions: Regions) -> Geometry {
        let blocks = count.div_ceil((TEAMS * self.matrices()) as usize);
        Geometry { shared_bytes: regions.shared_bytes(), ..Geometry::new(blocks, TEAMS * WARP) }
    }

    /// Matrices for each team.
    #[inline(always)]
    pub(super) const fn matrices(self) -> u32 {
        WARP / self.lanes
    }

    /// Rows in all of a team's matrices.
    #[inline(always)]
    pub(super) const fn slots(self) -> u32 {
        WARP * self.depth as u32
    }

    /// Whether the lanes of a matrix cover too little of a column to fill a 32-byte sector.
    #[inline(always)]
    pub(super) const fn is_narrow(self) -> bool {
        self.lanes * self.size < 32 && (self.rows() * self.cols()).is_power_of_two()
    }

    /// Elements from one row to the next, and from one matrix to the next, while the tile's memory
    /// serves to reorder them. Lanes that hold the same column use different banks.
    #[inline(always)]
    pub(super) const fn staging_pitches(self) -> (u32, u32) {
        let (row, banks) = (self.cols() + 1, 128 / self.size);
        let unpadded = self.rows() * row;
        (row, unpadded + (self.lanes * row).wrapping_sub(unpadded) % banks)
    }

    /// The shared memory of a team that may reorder its matrices there.
    #[inline(always)]
    pub(super) const fn regions(self) -> Regions {
        let staging = (self.matrices() * self.staging_pitches().1 * self.size).div_ceil(PACKET);
        Regions::new(self, [self.slots(), self.cols()], staging)
    }
}

/// The parts of a team's shared memory, in packets. The tile is first.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Regions {
    /// From one slot of the tile to the next: odd, so that lanes use different banks.
    pub pitch: u32,
    /// A [`Tag`](super::search::Tag) for each matrix and position: the row that ends there.
    pub steps: u32,
    /// A word for each row, which each phase uses in its own way.
    pub notes: u32,
    /// The tags, and the notes, of each matrix.
    pub rows: u32,
    pub end: u32,
}

impl Regions {
    /// For a tile of `slots` and `cols` that takes at `least` so many packets.
    #[inline(always)]
    pub const fn new(shape: Shape, [slots, cols]: [u32; 2], least: u32) -> Self {
        let (pitch, words) = ((cols * shape.size / PACKET) | 1, shape.slots() * 4 / PACKET);
        let steps = if slots * pitch > least { slots * pitch } else { least };
        Self { pitch, steps, notes: steps + words, rows: shape.rows(), end: steps + 2 * words }
    }

    /// What a block takes.
    pub const fn shared_bytes(self) -> u32 {
        TEAMS * self.end * PACKET
    }
}
