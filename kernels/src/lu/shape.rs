//! How the matrices of each range of orders are spread over threads and shared memory.

use crate::{Limits, Scalar, Target, WARP};

/// The largest order of each instance of [`Lu`](super::Lu).
pub const ORDERS: [usize; 11] = [4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256];

/// Columns in a strip, which are eliminated between two barriers.
pub(super) const STRIP: usize = 4;
/// The most rows, and strips of each, that a thread holds.
pub(super) const MAX_DEPTH: usize = 8;
pub(super) const MAX_STRIPS: usize = 8;
/// Bytes in the widest access.
pub(super) const PACKET: u32 = 16;

/// The division of a matrix among the threads of a team.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Lanes of a warp that share the rows of a matrix.
    pub(super) lanes: u32,
    /// Rows for each lane.
    pub(super) depth: usize,
    /// Warps that share the strips.
    pub(super) warps: u32,
    /// Strips for each warp.
    pub(super) strips: usize,
    /// Warps on a multiprocessor that registers are rationed for.
    pub(super) resident_warps: u32,
    /// The largest order that the instance is for.
    order: usize,
    /// Bytes in an element.
    size: u32,
}

impl Shape {
    /// That of the instance for `order`, one of [`ORDERS`].
    pub const fn of<T: Scalar>(order: usize) -> Self {
        let size = size_of::<T>() as u32;
        // From timings of up to three shapes an order on an H100, then eased until none spills.
        let (lanes, depth, warps, strips, resident_warps) = match (size, order) {
            (4, 4) => (1, 4, 1, 1, 32),
            (4, 8) => (4, 2, 1, 2, 32),
            (4, 12) => (4, 3, 1, 3, 16),
            (4, 16) => (8, 2, 1, 4, 20),
            (4, 24) => (8, 3, 2, 3, 20),
            (4, 32) => (32, 1, 1, 8, 24),
            (4, 48) => (16, 3, 3, 4, 15),
            (4, 64) => (32, 2, 4, 4, 24),
            (4, 96) => (32, 3, 4, 6, 12),
            (4, 128) => (32, 4, 8, 4, 16),
            (4, 256) => (32, 8, 8, 2, 8),
            (8, 4) => (1, 4, 1, 1, 20),
            (8, 8) => (4, 2, 1, 2, 16),
            (8, 12) => (4, 3, 1, 3, 12),
            (8, 16) => (8, 2, 1, 4, 12),
            (8, 24) => (8, 3, 2, 3, 12),
            (8, 32) => (32, 1, 1, 8, 16),
            (8, 48) => (16, 3, 4, 3, 12),
            (8, 64) => (32, 2, 4, 4, 16),
            (8, 96) => (32, 3, 8, 3, 8),
            (8, 128) => (32, 4, 8, 4, 8),
            (8, 256) => (32, 8, 8, 1, 8),
            (16, 4) => (2, 2, 1, 1, 16),
            (16, 8) => (4, 2, 1, 2, 12),
            (16, 12) => (16, 1, 1, 3, 16),
            (16, 16) => (16, 1, 1, 4, 12),
            (16, 24) => (32, 1, 2, 3, 16),
            (16, 32) => (32, 1, 2, 4, 12),
            (16, 48) => (32, 2, 4, 3, 8),
            (16, 64) => (32, 2, 4, 4, 8),
            (16, 96) => (32, 3, 8, 2, 8),
            (16, 128) => (32, 4, 8, 2, 8),
            (16, 256) => (32, 8, 4, 1, 8),
            _ => panic!("there is no instance for this order"),
        };
        Self { lanes, depth, warps, strips, resident_warps, order, size }
    }

    /// The most rows that a matrix may have.
    #[inline(always)]
    pub const fn rows(self) -> u32 {
        self.lanes * self.depth as u32
    }

    /// The most columns: fewer than the rows where registers hold no square.
    #[inline(always)]
    pub const fn cols(self) -> u32 {
        self.warps * (self.strips * STRIP) as u32
    }

    /// Whether the instance holds whole matrices. One for panels only factorises.
    #[inline(always)]
    pub const fn is_square(self) -> bool {
        self.cols() as usize >= self.order
    }

    /// Whether the device runs the instance.
    pub fn suits(self, device: &Limits) -> bool {
        self.target().runs_on(device.capability) && self.shared_bytes() <= device.shared_bytes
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

    /// Teams in a block. One of several warps needs the block's barrier to itself.
    #[inline(always)]
    pub(super) const fn teams(self) -> u32 {
        if self.warps == 1 { 2 } else { 1 }
    }

    /// Rows in all of a team's matrices. Row `i` of a lane has slot `32·i + lane`.
    #[inline(always)]
    pub(super) const fn slots(self) -> u32 {
        WARP * self.depth as u32
    }

    /// Packets in a strip of one row.
    #[inline(always)]
    pub(super) const fn packets(self) -> u32 {
        STRIP as u32 * self.size / PACKET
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
        let relay = notes + self.slots() * 4 / PACKET;
        let end = relay
            + if self.warps > 1 && self.is_square() {
                2 * self.slots() * self.packets()
            } else {
                0
            };
        Regions { steps, notes, relay, end }
    }

    pub(super) const fn shared_bytes(self) -> u32 {
        self.teams() * self.regions().end * PACKET
    }
}

/// The parts of a team's shared memory after the tile.
#[derive(Clone, Copy)]
pub(super) struct Regions {
    /// A [`Tag`](super::search::Tag) for each matrix and position: the row that ends there.
    pub steps: u32,
    /// A word for each row, which each phase uses in its own way.
    pub notes: u32,
    /// Two strips, through which a warp hands one to the others.
    pub relay: u32,
    pub end: u32,
}

#[cfg(test)]
mod tests {
    use num_complex::Complex64;

    use super::*;

    #[test]
    fn every_shape_has_the_rows_of_its_order_and_suits_hopper() {
        let hopper = Limits { capability: (9, 0), multiprocessors: 132, shared_bytes: 227 << 10 };
        for of in [Shape::of::<f32>, Shape::of::<f64>, Shape::of::<Complex64>] {
            for (order, shape) in ORDERS.map(|order| (order, of(order))) {
                assert!(shape.rows() as usize >= order && shape.suits(&hopper), "{shape:?}");
                assert!(shape.depth <= MAX_DEPTH && shape.strips <= MAX_STRIPS, "{shape:?}");
            }
        }
    }
}
