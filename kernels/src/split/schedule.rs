//! Which block computes which tile of C.
//!
//! There is one block for each multiprocessor, and the tiles are dealt out in rounds. Those left
//! over for the last round are cut along the inner dimension into even parts, one to a block. Blocks that
//! are still spare then take a short tail off several tiles each. So most blocks are at the same steps at
//! the same time, and find them in the cache.
//!
//! In a large dense product the blocks work in teams of two, on tiles one above the other, and each
//! fetches half of their columns for both. That takes a seventh off the time at order 8192, where the
//! H100 is short of power. "Block" and "tile" then mean two of each in the dealing.

use core::ops::Range;

use super::{Job, STEP, Shape, Single, TILE, guard};
use crate::{Layout, Limits, Thread};

/// Tiles are numbered down bands of this many rows, so that a round reads few distinct lines.
const BAND: u32 = 8;
/// With fewer rounds teams gain nothing, and they take longer to start.
const LEAST_ROUNDS_IN_TEAMS: u32 = 3;
/// What it costs a block to hand over a part, or to take one in, counted in steps.
const HANDOVER: u32 = 3;
/// What the length of a tail is a fraction of.
const WHOLE: u32 = 1024;

/// The tiles of C, as a rectangle. A triangle of them is folded into one.
///
/// Items are numbered from the tiles that are not cut, through the even parts of the others, to their tails.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Schedule {
    down: u32,
    across: u32,
    shape: Shape,
    /// The rows of tiles in C.
    order: u32,
    first_part: u32,
    first_tail: u32,
    items: u32,
    /// The rounds in which every block has a whole tile.
    full_rounds: u32,
    pub rounds: u32,
    /// The even parts of a tile that is cut.
    parts: u32,
    /// The share of its steps that is in its tail, out of [`WHOLE`].
    tail: u32,
    pub blocks: u32,
    /// The blocks in a team: 1 or 2.
    pub team: u32,
}

/// Some steps of one tile.
#[repr(C)]
pub struct Item {
    pub row: u32,
    pub col: u32,
    /// The first of them, and the one after the last.
    steps: [u32; 2],
    pub part: Part,
}

/// One of the `count` parts of a tile, its tail included. A tile that is not cut has one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Part {
    /// If the tile is cut, the number of its first part among those of all such tiles.
    pub first: u32,
    pub index: u32,
    pub count: u32,
}

impl Item {
    /// Its share of a line, in pieces of `len` real numbers.
    #[inline(always)]
    pub fn span(&self, len: u32) -> Range<u32> {
        self.steps[0] * (STEP / len)..self.steps[1] * (STEP / len)
    }
}

impl Schedule {
    pub(super) fn new<T: Single>(c: &Layout, factor: Shape, steps: u32, device: &Limits) -> Self {
        let (shape, rows) = (Shape::of(c), (c.rows.len as u32).div_ceil(TILE));
        let cols = (c.cols.len as u32 * T::PARTS).div_ceil(TILE);
        let has_teams = [shape, factor] == [Shape::Dense; 2]
            && rows.is_multiple_of(2)
            && device.multiprocessors > 1
            && rows.saturating_mul(cols) >= LEAST_ROUNDS_IN_TEAMS * device.multiprocessors;
        let team = 1 + u32::from(has_teams);
        let (down, across) = match shape {
            Shape::Dense => (rows / team, cols),
            _ => (rows | 1, rows.div_ceil(2) * T::PARTS),
        };
        let (tiles, blocks) = (down * across, device.multiprocessors / team);
        let (full_rounds, left_over) = (tiles / blocks, tiles % blocks);
        // Adding up a part costs about as much as a step.
        let parts = blocks.checked_div(left_over).unwrap_or(1).min(steps.isqrt());
        let (turns, tail) = tails(steps, left_over, parts, blocks).unwrap_or((1, 0));
        let cut = if parts > 1 || tail > 0 { left_over } else { 0 };
        let first_tail = tiles - cut + cut * parts;
        let items = first_tail + if tail > 0 { cut } else { 0 };
        Self {
            down,
            across,
            shape,
            order: rows,
            first_part: tiles - cut,
            first_tail,
            items,
            full_rounds,
            rounds: full_rounds + turns,
            parts,
            tail,
            blocks: blocks.min(items) * team,
            team,
        }
    }

    /// The parts of all tiles that are cut.
    #[inline(always)]
    pub fn parts_in_all(&self) -> u32 {
        (self.items - self.first_part) * self.team
    }

    /// The number of the item that `block` has in `round`, which is past the end if it has none.
    #[inline(always)]
    fn dealt(&self, block: u32, round: u32) -> u32 {
        let (blocks, block) = (self.blocks >> (self.team - 1), block >> (self.team - 1));
        let (round, turn) = (round.min(self.full_rounds), round.saturating_sub(self.full_rounds));
        // Dealing back and forth evens out the lengths of a triangle's rows.
        let number =
            round * blocks + if round.is_multiple_of(2) { block } else { blocks - 1 - block };
        match number >= self.first_tail {
            true => number + turn * ((round + 1) * blocks - self.first_tail),
            false if turn == 0 => number,
            false => self.items,
        }
    }

    /// The number of the tile that item `number` belongs to, and which part of it that is.
    #[inline(always)]
    fn locate(&self, number: u32) -> (u32, u32) {
        match (number.checked_sub(self.first_part), number.checked_sub(self.first_tail)) {
            (None, _) => (number, 0),
            (Some(part), None) => (self.first_part + part / self.parts, part % self.parts),
            (_, Some(tail)) => (self.first_part + tail, self.parts),
        }
    }
}

/// If `tiles` in even `parts` leave enough of the `blocks` spare, how many tails each of those takes, and
/// the share of the `steps` in a tail with which they end no later than the others.
fn tails(steps: u32, tiles: u32, parts: u32, blocks: u32) -> Option<(u32, u32)> {
    let spare = Some(blocks - tiles * parts).filter(|spare| (1..tiles).contains(spare))?;
    let turns = tiles.div_ceil(spare);
    let tail = steps.checked_sub(parts * turns * HANDOVER)? / (parts * turns + 1);
    (tail >= parts * HANDOVER).then(|| (turns, (tail * WHOLE).div_ceil(steps)))
}

impl<T: Single> Job<T> {
    /// The item of `block` in `round`, and whether it has one. If not, it is some other item.
    #[inline(always)]
    pub(super) fn item(&self, block: u32, round: u32) -> (Item, bool) {
        let Schedule { first_part, items, parts, tail, team, .. } = self.schedule;
        let (number, member) = (self.schedule.dealt(block, round), block & (team - 1));
        let (tile, index) = self.schedule.locate(number.min(items - 1));
        let (row, col) = self.tile(tile);
        let row = row * team + member;
        let Range { start, end } = self.steps_of(row);
        let (steps, part) = match tile.checked_sub(first_part) {
            None => ([start, end], Part { first: 0, index: 0, count: 1 }),
            Some(cut) => {
                let even = (end - start) - (end - start) * tail / WHOLE;
                let bound =
                    |index: u32| if index > parts { end } else { start + even * index / parts };
                let count = parts + u32::from(tail > 0);
                (
                    [bound(index), bound(index + 1)],
                    Part { first: (cut * team + member) * count, index, count },
                )
            }
        };
        (Item { row, col, steps, part }, number < items)
    }

    /// Whether the tile in this row and column is split. A team's tiles are judged together.
    ///
    /// # Safety
    /// The operands have been packed, and C has that tile.
    #[inline(always)]
    pub unsafe fn admits(&self, thread: impl Thread, row: u32, col: u32) -> bool {
        // SAFETY: the caller's.
        let (left, right) = unsafe {
            let [own, mate] =
                [row, row ^ (self.schedule.team - 1)].map(|row| self.left.doubt(thread, row, TILE));
            (own.merge(mate), self.right.doubt(thread, col, TILE / T::PARTS))
        };
        guard::admits(self.terms_of(row), self.rows.extents.len, left, right)
    }

    /// The row and column of tile `number`. Long rows of a triangular A come first.
    #[inline(always)]
    fn tile(&self, number: u32) -> (u32, u32) {
        let Schedule { down, across, shape, order, .. } = self.schedule;
        let (top, within) = (number / (BAND * across) * BAND, number % (BAND * across));
        let height = BAND.min(down - top);
        let (row, col) = (top + within % height, within / height);
        if shape == Shape::Dense {
            return (if self.factor == Shape::Lower { down - 1 - row } else { row }, col);
        }
        // The right half of a lower triangle, turned around, fills the corner over the left half.
        let (square, shift) = (col / T::PARTS, down - order);
        let (i, j) = match row >= square + shift {
            true => (row - shift, square),
            false => (order - 1 - row, order - shift - square),
        };
        let (i, j) = if shape == Shape::Lower { (i, j) } else { (j, i) };
        (i, j * T::PARTS + col % T::PARTS)
    }
}

#[cfg(test)]
mod tests {
    use core::ptr;
    use std::collections::{BTreeMap, BTreeSet};
    use std::vec::Vec;

    use super::*;
    use crate::{Coefficient, Mat, Product};

    /// Checks that the items take in every step of `tiles` tiles once, and share no place in the exchange.
    fn check([a, c]: [Layout; 2], tiles: usize, multiprocessors: u32) {
        let b = Layout::column_major(a.cols.len, c.cols.len, 1);
        let [a, b, c] = [a, b, c].map(|layout| Mat::<f32>::new(ptr::null_mut(), layout));
        let product = Product::new(Coefficient::new(1.0), a, b, Coefficient::new(0.0), c);
        let device = Limits { capability: (9, 0), multiprocessors, shared_bytes: 227 << 10 };
        let job = Job::new(product, false, &device);
        let Schedule { blocks, rounds, .. } = job.schedule;
        assert!(blocks <= multiprocessors);

        let (mut items, mut places) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        for (block, round) in (0..blocks).flat_map(|block| (0..rounds).map(move |it| (block, it))) {
            if let (item, true) = job.item(block, round) {
                items.entry((item.row, item.col)).or_default().push(item);
            }
        }
        assert_eq!(items.len(), tiles);
        for ((row, _), mut items) in items {
            items.sort_by_key(|item| item.part.index);
            let (mut steps, count) = (job.steps_of(row), items.len() as u32);
            for (index, Item { steps: [start, end], part, .. }) in (0..).zip(items) {
                assert!(
                    (start, part.index, part.count) == (steps.start, index, count) && start <= end
                );
                let place = part.first + index;
                assert!(
                    count == 1 || (place < job.schedule.parts_in_all() && places.insert(place))
                );
                steps.start = end;
            }
            assert_eq!(steps.start, steps.end);
        }
    }

    #[test]
    fn every_step_of_every_tile_is_dealt_once() {
        let dense = |rows, cols| Layout::column_major(rows, cols, 1);
        for (multiprocessors, rows) in
            [1, 5, 114, 132].into_iter().flat_map(|it| (1..24).map(move |rows| (it, rows)))
        {
            let order = 128 * rows - 3;
            let triangles = [
                Layout { above: 0, ..dense(order, order) },
                Layout { below: 0, ..dense(order, order) },
            ];
            for (cols, depth) in [(1, 9000), (3, 64), (7, 1100), (20, 4096)] {
                check(
                    [dense(order, depth), dense(order, 128 * cols)],
                    rows * cols,
                    multiprocessors,
                );
                for triangle in triangles {
                    check([triangle, dense(order, 128 * cols)], rows * cols, multiprocessors);
                    check([dense(order, depth), triangle], rows * (rows + 1) / 2, multiprocessors);
                }
            }
        }
    }
}
