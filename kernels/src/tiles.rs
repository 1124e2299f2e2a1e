//! Numbering the tiles of a rectangle or a triangle, so that no block is idle.

/// The tiles of a rectangle, or those on and to one side of the diagonal of a square.
///
/// In a triangle, column `j` and the `j`-th from the end have `rows + 1` tiles between them, so
/// such pairs are numbered as the columns of a rectangle are.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Tiles {
    /// `u64::MAX / period`, which divides by a multiplication.
    reciprocal: u64,
    /// The tiles in a column, or in a pair of them.
    period: u32,
    pub rows: u32,
    pub count: usize,
    pub is_lower: bool,
}

impl Tiles {
    pub fn rectangle(rows: usize, cols: usize) -> Self {
        let (reciprocal, count) = (u64::MAX / rows as u64, rows * cols);
        Self { reciprocal, period: rows as u32, rows: rows as u32, count, is_lower: false }
    }

    pub fn triangle(side: usize, is_lower: bool) -> Self {
        let pairs = Self::rectangle(side + 1, side);
        Self { rows: side as u32, count: pairs.count / 2, is_lower, ..pairs }
    }

    /// The row and the column of tile `index`. Consecutive tiles are neighbours in a column.
    #[inline(always)]
    pub fn position(self, index: u32) -> [u32; 2] {
        let major = ((u128::from(index + 1) * u128::from(self.reciprocal)) >> 64) as u32;
        let (minor, last) = (index - major * self.period, self.rows - 1);
        if self.period == self.rows {
            return [minor, major];
        }
        let [row, col] =
            if major + minor <= last { [major + minor, major] } else { [minor - 1, last - major] };
        if self.is_lower { [row, col] } else { [last - row, last - col] }
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    #[test]
    fn every_tile_of_a_triangle_comes_once() {
        for (side, is_lower) in (1..8).flat_map(|side| [(side, true), (side, false)]) {
            let tiles = Tiles::triangle(side as usize, is_lower);
            let mut found = Vec::from_iter((0..tiles.count as u32).map(|it| tiles.position(it)));
            found.sort_unstable();
            let square = (0..side).flat_map(|row| (0..side).map(move |col| [row, col]));
            let wanted = square.filter(|&[row, col]| row == col || (row > col) == is_lower);
            assert_eq!(found, Vec::from_iter(wanted));
        }
    }

    #[test]
    fn the_division_is_exact_in_the_largest_grid() {
        for rows in [1, 2, 3, 641, 65_536, (1 << 29) - 1] {
            for index in [0, rows - 1, rows, i32::MAX as u32 / rows * rows - 1, i32::MAX as u32] {
                let tiles = Tiles::rectangle(rows as usize, 1);
                assert_eq!(tiles.position(index), [index % rows, index / rows]);
            }
        }
    }
}
