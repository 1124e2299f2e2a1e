//! Copies between any two layouts, bit for bit and on the calling thread.

use std::ops::Range;
use std::{array, ptr};

use ferroblas_kernels::{Mat, Storage, Structure};

use super::simd::Line;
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
        if from.layout.storage() == Storage::Dense && to.layout.storage() == Storage::Dense {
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
    let is_even = source.rows.growth == 0 && target.rows.growth == 0;
    // SAFETY: every path stays within `rows` and `cols`.
    unsafe {
        if is_even && (!source.is_row_major() || cols.len() == 1) {
            return cols.for_each(|col| {
                line(Line::column(from, col), Line::column(to, col), rows.clone())
            });
        }
        let is_transposition = is_even
            && source.cols.steps_by(1)
            && target.rows.steps_by(1)
            && target.cols.growth == 0;
        for cols in pieces(cols, BLOCK) {
            for rows in pieces(rows.clone(), BLOCK) {
                if is_transposition {
                    let (start, end) =
                        (from.at(rows.start, cols.start), to.at(rows.start, cols.start));
                    let (source, target) = ((start, source.rows.stride), (end, target.cols.stride));
                    if E::KIND.is_complex() && from.layout.conj {
                        transpose(source, target, (rows.len(), cols.len()), E::conj);
                    } else {
                        transpose(source, target, (rows.len(), cols.len()), |stored| stored);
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

/// Copies contiguous rows to contiguous columns; each side is a start and the step between them.
#[inline(always)]
unsafe fn transpose<E: Element>(
    (from, row_stride): (*mut E, isize),
    (to, col_stride): (*mut E, isize),
    (rows, cols): (usize, usize),
    decode: impl Fn(E) -> E,
) {
    let source =
        |row: usize, col| from.wrapping_offset(row as isize * row_stride).wrapping_add(col);
    let target = |row, col: usize| to.wrapping_offset(col as isize * col_stride).wrapping_add(row);
    let (tiled_rows, tiled_cols) = (rows - rows % TILE, cols - cols % TILE);
    // SAFETY: the tiles and the edges lie within the block.
    unsafe {
        for col in (0..tiled_cols).step_by(TILE) {
            for row in (0..tiled_rows).step_by(TILE) {
                let tile: [[E; TILE]; TILE] = array::from_fn(|i| *source(row + i, col).cast());
                for (j, _) in tile.iter().enumerate() {
                    *target(row, col + j).cast() = tile.map(|row| decode(row[j]));
                }
            }
        }
        for row in 0..rows {
            for col in if row < tiled_rows { tiled_cols } else { 0 }..cols {
                *target(row, col) = decode(*source(row, col));
            }
        }
    }
}

/// Copies the elements in `range`.
///
/// # Safety
/// They are valid in both, and do not overlap.
#[inline]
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
