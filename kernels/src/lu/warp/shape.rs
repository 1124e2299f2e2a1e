//! How the matrices of each range of orders are spread over threads and shared memory.

use super::TEAMS;
use crate::lu::Job;
use crate::{Axis, Limits, Scalar, Target, WARP};

/// The largest order of each instance of [`PerWarp`](super::PerWarp).
pub const ORDERS: [usize; 6] = [8, 12, 16, 20, 24, 32];

/// Columns in a strip, which are eliminated together.
pub(super) const STRIP: usize = 4;
/// The most rows, and strips of each, that a thread holds.
pub(super) const MAX_DEPTH: usize = 3;
pub(super) const MAX_STRIPS: usize = 8;
/// Bytes in the widest access.
pub(super) const PACKET: u32 = 16;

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
    /// Bytes in an element.
    size: u32,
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
        Self { lanes, depth, strips: order / STRIP, resident_warps, size }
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
            && self.shared_bytes() <= device.shared_bytes
    }

    /// A whole warp finds a pivot with [`warp_max`](crate::Thread::warp_max).
    pub(super) const fn target(self) -> Target {
        if self.lanes == WARP { Target::Sm80 } else { Target::Sm75 }
    }

    /// Matrices for each team.
    #[inline(always)]
    pub(super) const fn matrices(self) -> u32 {
        WARP / self.lanes
    }

    /// Rows in all of a team's matrices. Row `i` of a lane has slot `32·i + lane`.
    #[inline(always)]
    pub(super) const fn slots(self) -> u32 {
        WARP * self.depth as u32
    }

    /// Packets from one slot of the tile to the next: odd, so that lanes use different banks.
    #[inline(always)]
    pub(super) const fn pitch(self) -> u32 {
        (self.cols() * self.size / PACKET) | 1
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

    /// Where the parts of a team's shared memory start, in packets; the tile is first.
    #[inline(always)]
    pub(super) const fn regions(self) -> Regions {
        let tile = self.slots() * self.pitch();
        let staging = (self.matrices() * self.staging_pitches().1 * self.size).div_ceil(PACKET);
        let steps = if tile > staging { tile } else { staging };
        let notes = steps + self.slots() * 4 / PACKET;
        Regions { steps, notes, end: notes + self.slots() * 4 / PACKET }
    }

    pub(super) const fn shared_bytes(self) -> u32 {
        TEAMS * self.regions().end * PACKET
    }
}

/// The parts of a team's shared memory after the tile.
#[derive(Clone, Copy)]
pub(super) struct Regions {
    /// A [`Tag`](super::search::Tag) for each matrix and position: the row that ends there.
    pub steps: u32,
    /// A word for each row, which each phase uses in its own way.
    pub notes: u32,
    pub end: u32,
}
