//! Copies between any two layouts, bit for bit and on the calling thread.

use std::ops::Range;
use std::{array, ptr};

use ferroblas_kernels::{Mat, Structure};

use super::strided::{Grid, Line};
use super::threads::pieces;
use super::{member, overlap};
use crate::Element;

/// The side of the blocks of a transposition, each of which stays in the nearest cache.
const BLOCK: usize = 32;
/// The side of the tiles that are transposed in registers.
const TILE: usize = 4;

/// Sets each stored element of `to` to that element of `from`, on the calling thread.
///
/// # Safety
/// Both are host memory of one shape, and they do not overlap.
pub(crate) unsafe fn copy<E: Element>(from: Mat<E>, to: Mat<E>) {
    if to.layout.is_empty() {
        return;
    }
    let is_gapless = |mat: &Mat<E>| mat.list.is_null() && mat.layout.is_contiguous();
    // SAFETY: the caller vouches for both, and gapless batches are lines of the same length.
    unsafe {
        if is_gapless(&from) && is_gapless(&to) {
            let source = Line { conj: from.layout.conj, ..Line::contiguous(from.origin) };
            line(source, Line::contiguous(to.origin), 0..to.rows() * to.cols() * to.count());
        } else {
            (0..to.count()).for_each(|index| matrix(&member(&from, index), &member(&to, index)));
        }
    }
}

/// As [`copy`], for one matrix.
pub(super) unsafe fn matrix<E: Element>(from: &Mat<E>, to: &Mat<E>) {
    let (from, to) = if to.layout.is_row_major() { (&from.t(), &to.t()) } else { (from, to) };
    // SAFETY: each step reads and writes only stored elements.
    unsafe {
        if from.is_dense() && to.is_dense() {
            return rectangle(from, to, 0..to.rows(), 0..to.cols());
        }
        if from.layout.is_mirrored() {
            stored(&from.mirrored_as(from.layout.structure), to);
        }
        stored(from, to);
        implied(from, to);
    }
}

/// Copies the elements that both store.
unsafe fn stored<E: Element>(from: &Mat<E>, to: &Mat<E>) {
    let rows = |col| overlap(from.layout.stored_rows(col), to.layout.stored_rows(col));
    for cols in pieces(0..to.cols(), if from.layout.is_row_major() { 2 * TILE } else { 1 }) {
        // Both ends of the stored rows only grow from column to column.
        let common = overlap(rows(cols.start), rows(cols.end - 1));
        // SAFETY: `common` and the ragged ends are all among the rows that both store.
        unsafe {
            rectangle(from, to, common.clone(), cols.clone());
            for col in cols {
                let rows = rows(col);
                for end in [rows.start..common.start, common.end..rows.end] {
                    for row in overlap(end, rows.clone()) {
                        *to.at(row, col) = from.decode(*from.at(row, col));
                    }
                }
            }
        }
    }
}

/// Writes the zeros and the diagonal that the structure of `from` stands for.
unsafe fn implied<E: Element>(from: &Mat<E>, to: &Mat<E>) {
    let transposed = from.layout.transposed();
    for col in 0..to.cols() {
        let (wanted, nonzero) = (to.layout.stored_rows(col), transposed.nonzero_cols(col));
        // SAFETY: only rows in `wanted` are written, and `element` reads only what is stored.
        unsafe {
            for zeros in [0..nonzero.start, nonzero.end..to.rows()] {
                overlap(zeros, wanted.clone()).for_each(|row| *to.at(row, col) = E::ZERO);
            }
            if from.layout.structure != Structure::Plain && wanted.contains(&col) {
                *to.at(col, col) = from.element(col, col, |stored| *stored);
            }
        }
    }
}

/// Copies a block that both store.
#[inline]
unsafe fn rectangle<E: Element>(
    from: &Mat<E>,
    to: &Mat<E>,
    rows: Range<usize>,
    cols: Range<usize>,
) {
    let (source, target) = (&from.layout, &to.layout);
    let is_even =
        [source.rows, source.cols, target.rows, target.cols].iter().all(|axis| axis.growth == 0);
    // SAFETY: every path stays within `rows` and `cols`.
    unsafe {
        if source.rows.growth == 0
            && target.rows.growth == 0
            && (!source.is_row_major() || cols.len() == 1)
        {
            return cols.for_each(|col| {
                line(Line::column(from, col), Line::column(to, col), rows.clone())
            });
        }
        for cols in pieces(cols, BLOCK) {
            for rows in pieces(rows.clone(), BLOCK) {
                if is_even {
                    let block = |mat| Grid::new(mat).starting_at(rows.start as isize, cols.start);
                    let shape = (rows.len(), cols.len());
                    if E::KIND.is_complex() && source.conj {
                        grid(block(from), block(to), shape, E::conj);
                    } else {
                        grid(block(from), block(to), shape, |stored| stored);
                    }
                } else {
                    for col in cols.clone() {
                        rows.clone()
                            .for_each(|row| *to.at(row, col) = from.decode(*from.at(row, col)));
                    }
                }
            }
        }
    }
}

/// Copies what `decode` makes of the stored values of a block, in tiles if that turns contiguous
/// rows into contiguous columns.
///
/// # Safety
/// The block is valid in both, and they do not overlap.
#[inline(always)]
pub(super) unsafe fn grid<E: Element>(
    from: Grid<E>,
    to: Grid<E>,
    (rows, cols): (usize, usize),
    decode: impl Fn(E) -> E,
) {
    let is_transposition = from.t().row_stride() == 1 && to.row_stride() == 1;
    // SAFETY: the tiles lie within the block; the last of each side overlaps the one before.
    unsafe {
        if !is_transposition || rows < TILE || cols < TILE {
            for col in 0..cols {
                (0..rows).for_each(|row| *to.at(row, col) = decode(*from.at(row, col)));
            }
            return;
        }
        let copy_tile = {
            #[inline(always)]
            |row: usize, col: usize| {
                let (row, col) = ((row * TILE).min(rows - TILE), (col * TILE).min(cols - TILE));
                let source = |i| from.at(row + i, 0).wrapping_add(col).cast::<[E; TILE]>();
                let tile = transposed([*source(0), *source(1), *source(2), *source(3)]);
                for j in 0..TILE {
                    let [a, b, c, d] = tile[j];
                    *to.at(0, col + j).wrapping_add(row).cast() =
                        [decode(a), decode(b), decode(c), decode(d)];
                }
            }
        };
        // Lines that are far apart may evict each other, so those are finished a few at a time.
        let (down, across) = (rows.div_ceil(TILE), cols.div_ceil(TILE));
        if from.row_stride().unsigned_abs() >= to.t().row_stride().unsigned_abs() {
            for row in 0..down {
                for col in 0..across {
                    copy_tile(row, col);
                }
            }
        } else {
            for col in 0..across {
                for row in 0..down {
                    copy_tile(row, col);
                }
            }
        }
    }
}

#[inline(always)]
fn transposed<E: Element>(tile: [[E; TILE]; TILE]) -> [[E; TILE]; TILE] {
    // The optimiser would move these one element at a time.
    #[cfg(target_arch = "x86_64")]
    if const { matches!(size_of::<E>(), 4 | 8) } {
        use std::arch::x86_64::{__m128, _MM_TRANSPOSE4_PS, _mm_movehl_ps, _mm_movelh_ps};
        let mut result = tile;
        let (from, to) = (tile.as_ptr().cast::<__m128>(), result.as_mut_ptr().cast::<__m128>());
        // SAFETY: every x86-64 has SSE, and a tile is four or eight of its registers.
        unsafe {
            if const { size_of::<E>() == 4 } {
                let [mut a, mut b, mut c, mut d] = from.cast::<[__m128; 4]>().read_unaligned();
                _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
                to.cast::<[__m128; 4]>().write_unaligned([a, b, c, d]);
            } else {
                for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    let (a, b) = (
                        from.add(4 * i + j).read_unaligned(),
                        from.add(4 * i + j + 2).read_unaligned(),
                    );
                    to.add(4 * j + i).write_unaligned(_mm_movelh_ps(a, b));
                    to.add(4 * j + i + 2).write_unaligned(_mm_movehl_ps(b, a));
                }
            }
        }
        return result;
    }
    array::from_fn(|j| array::from_fn(|i| tile[i][j]))
}

/// Copies the elements in `range`.
///
/// # Safety
/// They are valid in both, and do not overlap.
#[inline(always)]
pub(super) unsafe fn line<E: Element>(from: Line<E>, to: Line<E>, range: Range<usize>) {
    // SAFETY: the caller vouches for the elements.
    unsafe {
        if from.stride == 1 && to.stride == 1 && !from.conj {
            ptr::copy_nonoverlapping(from.at(range.start), to.at(range.start), range.len());
        } else {
            range.for_each(|index| *to.at(index) = from.get(index));
        }
    }
}
