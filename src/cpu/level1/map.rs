//! Walks operands of one shape together, in the order that suits the output.

use std::ops::Range;

use ferroblas_kernels::{Mat, Storage};

use crate::Scalar;
use crate::cpu::overlap;
use crate::cpu::simd::{Kernel, Lanes, dispatch, padded};
use crate::cpu::strided::Line;
use crate::cpu::threads::{Cost, Threads, pieces};

/// The side of the blocks in which an input that lies the other way stays in the nearest cache.
const BLOCK: usize = 32;

/// What happens at each position of `N` operands, the first of which is an output.
pub(in crate::cpu) trait Formula<T: Scalar, const N: usize>: Copy + Sync {
    /// Whether the formula can take packs from `lines`.
    #[inline(always)]
    fn suits_packs(lines: &[Line<T>; N]) -> bool {
        lines.iter().all(|line| line.stride == 1)
    }

    /// # Safety
    /// The elements in `range` are valid, and the lines suit packs unless `L::LEN` is 1.
    unsafe fn apply<L: Lanes<T>>(&self, lanes: L, lines: [Line<T>; N], range: Range<usize>);
}

/// Applies `formula` to the stored elements of `mats[0]`; the others are dense.
///
/// # Safety
/// The operands are valid for what the formula does with them.
#[inline]
pub(in crate::cpu) unsafe fn matrices<T: Scalar, const N: usize>(
    formula: impl Formula<T, N>,
    mats: [&Mat<T>; N],
    threads: Threads,
) {
    let (rows, cols) = mats[0].layout.shape();
    // SAFETY: the caller vouches for the operands, and each case has the same elements.
    unsafe {
        if cols == 1 {
            Map::new(formula, mats.map(|mat| Line::column(mat, 0)), rows).apply(threads);
        } else if mats.iter().all(|mat| mat.layout.is_contiguous()) {
            let whole = |mat| Line { stride: 1, ..Line::column(mat, 0) };
            Map::new(formula, mats.map(whole), rows * cols).apply(threads);
        } else if mats[0].layout.is_row_major() {
            columns(formula, mats.map(|mat| mat.t()).each_ref(), threads);
        } else {
            columns(formula, mats, threads);
        }
    }
}

unsafe fn columns<T: Scalar, const N: usize>(
    formula: impl Formula<T, N>,
    mats: [&Mat<T>; N],
    threads: Threads,
) {
    let output = &mats[0].layout;
    let (rows, cols) = output.shape();
    let is_crosswise = |mat: &&Mat<T>| mat.layout.is_row_major() && mat.layout.rows.stride != 0;
    let height = if output.storage() == Storage::Dense && mats.iter().any(is_crosswise) {
        BLOCK
    } else {
        rows
    };
    let team = threads.team(Cost::streaming::<T>(rows * cols), cols);
    let work = |share| {
        for cols in pieces(team.share(share, cols, 1), BLOCK) {
            for rows in pieces(0..rows, height) {
                for col in cols.clone() {
                    let rows = overlap(rows.clone(), output.stored_rows(col));
                    let lines = mats.map(|mat| Line::column(mat, col));
                    // SAFETY: these rows are stored, and no other share has this column.
                    unsafe { Map { formula, lines, range: rows }.alone() };
                }
            }
        }
    };
    team.for_each(work);
}

/// A formula over some elements of lines.
pub(in crate::cpu) struct Map<F, T, const N: usize> {
    formula: F,
    lines: [Line<T>; N],
    range: Range<usize>,
}

impl<T: Scalar, F: Formula<T, N>, const N: usize> Map<F, T, N> {
    /// Over the first `len` elements.
    #[inline(always)]
    pub fn new(formula: F, lines: [Line<T>; N], len: usize) -> Self {
        Self { formula, lines, range: 0..len }
    }

    /// # Safety
    /// As for [`matrices`].
    #[inline]
    pub unsafe fn apply(&self, threads: Threads) {
        // SAFETY: the requirements are the same.
        unsafe { if self.cost().is_small() { self.alone() } else { self.shared(threads) } }
    }

    #[inline(always)]
    fn cost(&self) -> Cost {
        Cost::streaming::<T>(self.range.end)
    }

    #[inline(never)]
    unsafe fn shared(&self, threads: Threads) {
        let team = threads.team(self.cost(), usize::MAX);
        let part =
            |share| Self { range: team.share(share, self.range.end, padded::<T>(1)), ..*self };
        // SAFETY: the shares are disjoint parts of the caller's elements.
        team.for_each(|share| unsafe { part(share).alone() });
    }

    #[inline(always)]
    unsafe fn alone(&self) {
        // SAFETY: the formula says whether these lines suit packs.
        unsafe { dispatch(F::suits_packs(&self.lines), self) }
    }
}

impl<T: Scalar, F: Formula<T, N>, const N: usize> Kernel<T> for Map<F, T, N> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        // SAFETY: the requirements are the same.
        unsafe { self.formula.apply(lanes, self.lines, self.range.clone()) }
    }
}
