//! Which block computes which tile of C.
//!
//! There is one block for each multiprocessor, and the tiles are dealt out in rounds. Those left
//! over for the last round are cut along the inner dimension, to give the idle blocks a part.
//!
//! In a dense product the blocks work in teams of two, on tiles one above the other, and each
//! fetches half of their columns for both. That takes a seventh off the time at order 8192, where the
//! H100 is short of power. "Block" and "tile" then mean two of each in the dealing.

use core::ops::Range;

use super::output::MOST_STRIPS;
use super::{Job, Single, TILE, guard};
use crate::block::merge_in_warp;
use crate::{Limits, Product, Storage, Thread, WARP};

/// Tiles are numbered down bands of this many rows, so that a round reads few distinct lines.
const BAND: u32 = 8;

/// The tiles of C, as a rectangle. A triangle of them is folded into one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Schedule {
    down: u32,
    across: u32,
    /// The rows of tiles in C if it is a triangle, or else 0.
    order: u32,
    /// The tiles that are not cut.
    whole: u32,
    /// The parts of each of the others.
    parts: u32,
    items: u32,
    pub blocks: u32,
    /// The blocks in a team: 1 or 2.
    pub team: u32,
}

/// Some steps of one tile.
pub struct Item {
    pub row: u32,
    pub col: u32,
    pub steps: Range<u32>,
    /// Its number among the parts of all tiles that are cut, if it is one.
    pub part: Option<u32>,
}

impl Schedule {
    pub fn new<T: Single>(product: &Product<T>, steps: u32, device: &Limits) -> Self {
        let (a, c) = (&product.a.layout, &product.c.layout);
        let rows = (c.rows.len as u32).div_ceil(TILE);
        let is_rectangular = c.storage() == Storage::Dense && !a.is_triangular();
        let team =
            1 + u32::from(is_rectangular && rows.is_multiple_of(2) && device.multiprocessors > 1);
        let (down, across, order) = match c.storage() {
            Storage::Dense => (rows / team, (c.cols.len as u32 * T::PARTS).div_ceil(TILE), 0),
            _ => (rows | 1, rows.div_ceil(2) * T::PARTS, rows),
        };
        let (tiles, blocks) = (down * across, device.multiprocessors / team);
        let left_over = tiles % blocks;
        // Adding up a part costs about as much as a step.
        let parts = blocks.checked_div(left_over).unwrap_or(1).min(steps.isqrt());
        let whole = if parts > 1 { tiles - left_over } else { tiles };
        let items = whole + (tiles - whole) * parts;
        Self { down, across, order, whole, parts, items, blocks: blocks.min(items) * team, team }
    }

    /// The number of the tile that item `number` belongs to.
    #[inline(always)]
    fn tile_of(&self, number: u32) -> u32 {
        number.checked_sub(self.whole).map_or(number, |part| self.whole + part / self.parts)
    }

    /// The parts of a tile that is cut.
    #[inline(always)]
    pub fn parts(&self) -> u32 {
        self.parts
    }

    /// The parts of all tiles that are cut.
    #[inline(always)]
    pub fn partials(&self) -> u32 {
        (self.items - self.whole) * self.team
    }

    /// The strips of all tiles that are cut.
    #[inline(always)]
    pub fn counters(&self) -> u32 {
        self.partials() / self.parts * MOST_STRIPS
    }
}

impl<T: Single> Job<T> {
    /// Calls `work` with this block's items that the guard admits, or with those that it does not.
    ///
    /// # Safety
    /// Whole warps call this, after the operands have been packed.
    #[inline(always)]
    pub(super) unsafe fn for_each_item(
        &self,
        thread: impl Thread,
        admitted: bool,
        mut work: impl FnMut(Item),
    ) {
        let Schedule { items, team, .. } = self.schedule;
        let (blocks, block) = (self.schedule.blocks >> (team - 1), thread.block() >> (team - 1));
        // Dealing back and forth evens out the lengths of a triangle's rows.
        let dealt = |round: u32| {
            round * blocks + if round.is_multiple_of(2) { block } else { blocks - 1 - block }
        };
        let (mut first, lane) = (0, thread.index() % WARP);
        while first * blocks < items {
            // Each lane judges one round, so that the latency is paid once for all of them.
            let number = dealt(first + lane);
            let (row, col) = self.tile(self.schedule.tile_of(number.min(items - 1)));
            // SAFETY: the caller's.
            let (left, right) = unsafe {
                let [upper, lower] =
                    [0, team - 1].map(|member| self.left.doubt(thread, row * team + member, TILE));
                (upper.merge(lower), self.right.doubt(thread, col, TILE / T::PARTS))
            };
            let is_admitted =
                guard::admits(self.terms_of(row), self.product.a.cols() as u32, left, right);
            let is_wanted = number < items && is_admitted == admitted;
            let mut rounds = merge_in_warp(thread, u32::from(is_wanted) << lane, |a, b| a | b);
            while rounds != 0 {
                let round = rounds.trailing_zeros();
                let number = dealt(first + round);
                // Asking the judge is faster, but takes registers that the fallback cannot spare.
                let (row, col) = match admitted {
                    true => thread.shuffle([row, col], round).into(),
                    false => self.tile(self.schedule.tile_of(number)),
                };
                work(self.item(number, thread.block() & (team - 1), row, col));
                rounds &= rounds - 1;
            }
            first += WARP;
        }
    }

    #[inline(always)]
    fn item(&self, number: u32, member: u32, row: u32, col: u32) -> Item {
        let Schedule { whole, parts, items, team, .. } = self.schedule;
        let row = row * team + member;
        let part = number.checked_sub(whole).map(|part| member * (items - whole) + part);
        let all = self.steps_of(row);
        let steps = part.map_or(all.clone(), |part| {
            let cut = |index: u32| all.start + (all.end - all.start) * index / parts;
            cut(part % parts)..cut(part % parts + 1)
        });
        Item { row, col, steps, part }
    }

    /// The row and column of tile `number`. Long rows of a triangular A come first.
    #[inline(always)]
    fn tile(&self, number: u32) -> (u32, u32) {
        let Schedule { down, across, order, .. } = self.schedule;
        let (top, within) = (number / (BAND * across) * BAND, number % (BAND * across));
        let height = BAND.min(down - top);
        let (row, col) = (top + within % height, within / height);
        if order == 0 {
            let is_reversed = self.is_triangular && self.product.a.layout.is_lower();
            return (if is_reversed { down - 1 - row } else { row }, col);
        }
        // The right half of a lower triangle, turned around, fills the corner over the left half.
        let (square, shift) = (col / T::PARTS, down - order);
        let (i, j) = match row >= square + shift {
            true => (row - shift, square),
            false => (order - 1 - row, order - shift - square),
        };
        let (i, j) = if self.product.c.layout.is_lower() { (i, j) } else { (j, i) };
        (i, j * T::PARTS + col % T::PARTS)
    }
}
