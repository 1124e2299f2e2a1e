//! Which tile of C each block computes.

use crate::{Layout, Storage};

/// Rows of tiles that are walked together, so that blocks running at once share their operands in
/// the second-level cache.
const BAND: u32 = 16;

/// Up to this many tiles are in progress at about the same time, a few on each multiprocessor.
const AT_ONCE: u32 = 512;

/// Numbers the tiles that hold stored elements of C.
///
/// A triangle is covered by squares, each one or more tiles wide, and folded into a rectangle: its
/// short columns fill the room above its long ones.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Order {
    /// The rectangle, in tiles.
    rows: u32,
    cols: u32,
    /// Tiles across a square of a triangle, or 0 for a dense matrix.
    abreast: u32,
    is_lower: bool,
    /// Whether the last rows come first, because they have the most terms.
    upwards: bool,
    /// Whether tiles with many terms are followed by those with the fewest, which then share their
    /// multiprocessors.
    evens_out: bool,
}

impl Order {
    /// For a product of `a` into `c`. If `c` is a triangle, the rows of a `tile` are a multiple of
    /// its columns.
    #[inline]
    pub fn new(a: &Layout, c: &Layout, tile: [u32; 2]) -> Self {
        let rows = (c.rows.len as u32).div_ceil(tile[0]);
        let (is_lower, upwards) = (c.is_lower(), a.is_lower());
        if c.storage() == Storage::Dense {
            let cols = (c.cols.len as u32).div_ceil(tile[1]);
            let evens_out = a.is_triangular() && rows.saturating_mul(cols) <= AT_ONCE;
            return Self { rows, cols, abreast: 0, is_lower, upwards, evens_out };
        }
        assert!(tile[0].is_multiple_of(tile[1]), "squares are made of whole tiles");
        let abreast = tile[0] / tile[1];
        Self {
            rows: rows | 1,
            cols: rows.div_ceil(2) * abreast,
            abreast,
            is_lower,
            upwards,
            evens_out: false,
        }
    }

    /// The number of tiles.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.rows as usize * self.cols as usize
    }

    /// The row and column of tile `index`.
    #[inline(always)]
    pub fn tile(&self, index: u32) -> [u32; 2] {
        let (row, col) = if self.evens_out {
            let (len, half) = (self.rows * self.cols, self.rows * self.cols / 2);
            let index = if index < half { index } else { len - 1 - (index - half) };
            (index / self.cols, index % self.cols)
        } else {
            let first = index / self.cols / BAND * BAND;
            let (index, height) = (index - first * self.cols, BAND.min(self.rows - first));
            (first + index % height, index / height)
        };
        if self.abreast == 0 {
            return [if self.upwards { self.rows - 1 - row } else { row }, col];
        }
        let (col, within) = (col / self.abreast, col % self.abreast);
        let [far, near] = fold(self.rows, self.cols / self.abreast, row, col);
        let [row, col] = if self.is_lower { [far, near] } else { [near, far] };
        [row, col * self.abreast + within]
    }
}

/// The place in a lower triangle of (`row`, `col`) in the `rows`×`cols` rectangle it folds into.
#[inline(always)]
fn fold(rows: u32, cols: u32, row: u32, col: u32) -> [u32; 2] {
    // A triangle of even order has a row more in its rectangle; one of odd order has not.
    let extra = u32::from(rows > 2 * cols);
    let order = rows - extra;
    if row >= col + extra { [row - extra, col] } else { [order - 1 - row, order - extra - col] }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    #[test]
    fn every_tile_of_a_triangle_or_a_rectangle_comes_once() {
        for (squares, abreast) in (1..40).flat_map(|squares| [(squares, 1), (squares, 2)]) {
            let dense = Layout::column_major(8 * squares as usize, 8 * squares as usize, 1);
            let [lower, upper] = [Layout { above: 0, ..dense }, Layout { below: 0, ..dense }];
            for [a, layout] in
                [[dense, dense], [lower, dense], [upper, dense], [dense, lower], [dense, upper]]
            {
                let order = Order::new(&a, &layout, [8, 8 / abreast]);
                let mut tiles = Vec::from_iter((0..order.len() as u32).map(|i| order.tile(i)));
                tiles.sort_unstable();
                let all = (0..squares).flat_map(|i| (0..squares * abreast).map(move |j| [i, j]));
                let stored = |&[i, j]: &[u32; 2]| layout.stores(i as usize, (j / abreast) as usize);
                assert_eq!(tiles, Vec::from_iter(all.filter(stored)));
            }
        }
    }
}
