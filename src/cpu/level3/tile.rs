//! A block of a product that stays in registers: `R` packs of rows by `N` columns.

use std::ops::Range;

use bytemuck::Zeroable;
use ferroblas_kernels::Mat;

use crate::cpu::simd::{Arithmetic, Lanes, Line, Span};
use crate::{Element, Scalar};

/// The columns of a full tile. With two packs of rows, eight sums keep two multipliers busy.
pub(super) const COLS: usize = 4;

/// A matrix with constant strides, whose addresses are cheap to step through.
#[derive(Clone, Copy)]
pub(super) struct Grid<T> {
    first: Line<T>,
    col_stride: isize,
}

impl<T: Element> Grid<T> {
    #[inline(always)]
    pub fn new(mat: &Mat<T>) -> Self {
        Self { first: Line::column(mat, 0), col_stride: mat.layout.cols.stride }
    }

    #[inline(always)]
    pub fn column(self, col: usize) -> Line<T> {
        let origin = self.first.origin.wrapping_offset(self.col_stride.wrapping_mul(col as isize));
        Line { origin, ..self.first }
    }

    /// The first `len` rows, last to first.
    #[inline(always)]
    pub fn reverse_rows(self, len: usize) -> Self {
        let first = Line {
            origin: self.first.at(len - 1),
            stride: self.first.stride.wrapping_neg(),
            ..self.first
        };
        Self { first, ..self }
    }

    /// The first `len` columns, last to first.
    #[inline(always)]
    pub fn reverse_cols(self, len: usize) -> Self {
        Self { first: self.column(len - 1), col_stride: self.col_stride.wrapping_neg() }
    }
}

/// `A[rows, depth]·B[depth, col..col + N]`, by columns.
///
/// # Safety
/// Those elements are readable, and the columns of A are contiguous unless `L::LEN` is 1.
#[inline(always)]
pub(super) unsafe fn product<T: Scalar, L: Lanes<T>, const R: usize, const N: usize>(
    lanes: L,
    (a, rows): (Grid<T>, [Span<L::Mask>; R]),
    (b, col): (Grid<T>, usize),
    depth: Range<usize>,
) -> [[L::Pack; R]; N] {
    // a·b = a·re b + (i·a)·im b, so B is only broadcast, and both conjugations are signs on A.
    let i = T::from_parts(T::Real::ZERO, T::Real::ONE);
    let signs = lanes.multiplier(T::ONE, a.first.conj).direct;
    let i_signs = lanes.multiplier(if b.first.conj { -i } else { i }, a.first.conj).crossed;
    let mut sums = [[L::Pack::zeroed(); R]; N];
    for k in depth {
        let (mut packs, mut turned) = ([L::Pack::zeroed(); R], [L::Pack::zeroed(); R]);
        for r in 0..R {
            // SAFETY: the caller vouches for these rows and this depth.
            let stored = unsafe { lanes.load(a.column(k), rows[r]) };
            packs[r] = if T::IS_COMPLEX { lanes.flip(stored, signs) } else { stored };
            turned[r] = lanes.flip(lanes.swap_parts(stored), i_signs);
        }
        for (j, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the caller vouches for these columns and this depth.
            let stored = unsafe { *b.column(col + j).at(k) };
            for r in 0..R {
                sums[r] = lanes.mul_add(packs[r], lanes.splat_part(stored.re()), sums[r]);
                if T::IS_COMPLEX {
                    sums[r] = lanes.mul_add(turned[r], lanes.splat_part(stored.im()), sums[r]);
                }
            }
        }
    }
    sums
}
