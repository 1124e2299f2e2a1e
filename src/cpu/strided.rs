//! Operands as loops see them: small enough to stay in registers, and cheap to step through.

use std::ops::Range;

use ferroblas_kernels::{Axis, Layout, Mat};

use crate::Element;

/// Evenly spaced elements: a vector, or a column of a matrix in any storage.
#[derive(Clone, Copy)]
pub(super) struct Line<T> {
    /// Where element 0 is, or would be if it were stored.
    pub origin: *mut T,
    pub stride: isize,
    /// Whether memory holds the conjugates of the elements.
    pub conj: bool,
}

// SAFETY: only an address; whoever dereferences it answers for that.
unsafe impl<T> Send for Line<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Line<T> {}

impl<T: Element> Line<T> {
    /// A column of a matrix whose row stride is constant.
    #[inline(always)]
    pub fn column(mat: &Mat<T>, col: usize) -> Self {
        let stride = if mat.rows() > 1 { mat.layout.rows.stride } else { 1 };
        Self { origin: mat.at(0, col), stride, conj: mat.layout.conj }
    }

    #[inline(always)]
    pub fn contiguous(origin: *mut T) -> Self {
        Self { origin, stride: 1, conj: false }
    }

    /// The rest of the line, from element `index` on.
    #[inline(always)]
    pub fn starting_at(self, index: usize) -> Self {
        Self { origin: self.at(index), ..self }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> *mut T {
        self.origin.wrapping_offset(self.stride.wrapping_mul(index as isize))
    }

    /// # Safety
    /// Element `index` is readable.
    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.at(index) }.conj_if(self.conj)
    }
}

/// The columns of a matrix in any storage, one after the other.
#[derive(Clone, Copy)]
pub(super) struct Columns<T> {
    next: Line<T>,
    step: isize,
    growth: isize,
}

impl<T: Element> Columns<T> {
    /// From column `first` on, of a matrix whose row stride is constant.
    #[inline(always)]
    pub fn new(mat: &Mat<T>, first: usize) -> Self {
        let Axis { stride, growth, .. } = mat.layout.cols;
        Self { next: Line::column(mat, first), step: stride + growth * first as isize, growth }
    }

    /// The same, for a matrix that is not packed.
    #[inline(always)]
    pub fn evenly_spaced(self) -> Self {
        Self { growth: 0, ..self }
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Line<T> {
        let column = self.next;
        self.step += self.growth;
        self.next.origin = column.origin.wrapping_offset(self.step);
        column
    }
}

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

    /// Columns like `first`, `col_stride` apart.
    #[inline(always)]
    pub fn with_stride(first: Line<T>, col_stride: isize) -> Self {
        Self { first, col_stride }
    }

    #[inline(always)]
    pub fn row_stride(self) -> isize {
        self.first.stride
    }

    #[inline(always)]
    pub fn is_conj(self) -> bool {
        self.first.conj
    }

    #[inline(always)]
    pub fn t(self) -> Self {
        Self {
            first: Line { stride: self.col_stride, ..self.first },
            col_stride: self.first.stride,
        }
    }

    /// Renumbered so that element (`row`, `col`) is the first.
    #[inline(always)]
    pub fn starting_at(self, row: isize, col: usize) -> Self {
        let origin = self.column(col).origin.wrapping_offset(self.first.stride.wrapping_mul(row));
        Self { first: Line { origin, ..self.first }, ..self }
    }

    #[inline(always)]
    pub fn at(self, row: usize, col: usize) -> *mut T {
        self.column(col).at(row)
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

/// The diagonals that a matrix stores.
#[derive(Clone, Copy)]
pub(super) struct Diagonals {
    /// Column j has the rows from `j + start` up to `j + end`, as far as the matrix has them.
    pub start: isize,
    pub end: isize,
}

impl Diagonals {
    /// Those of `layout`, without the main one of a triangle unless `with_main` is set.
    #[inline(always)]
    pub fn of(layout: &Layout, with_main: bool) -> Self {
        let (above, below) = (layout.above.min(layout.cols.len), layout.below.min(layout.rows.len));
        let (start, end) = (-(above as isize), below as isize + 1);
        match () {
            () if with_main => Self { start, end },
            () if layout.is_lower() => Self { start: 1, end },
            () => Self { start, end: 0 },
        }
    }

    /// Those of `rows` that column `col` has.
    #[inline(always)]
    pub fn rows(self, col: usize, rows: &Range<usize>) -> Range<usize> {
        let row =
            |offset: isize| (col as isize + offset).max(rows.start as isize).min(rows.end as isize);
        row(self.start) as usize..row(self.end) as usize
    }
}
