//! Where the elements of an operand are, and what the missing ones mean.
//!
//! One formula addresses every BLAS storage scheme: element (i, j) of matrix b lies at
//! `rows.offset(i) + cols.offset(j) + batch.offset(b)`.
//!
//! - Dense storage has constant strides.
//! - Band storage keeps (i, j) at `above + i − j + j·ld`, which is a dense matrix with column
//!   stride `ld − 1` of which only some diagonals may be touched.
//! - In packed storage each column is one longer or shorter than the last, so the stride grows.

use core::ops::Range;

/// One dimension of an operand, counted in elements.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The number of indices.
    pub len: usize,
    /// The step from index `i − 1` to `i` is `stride + i·growth`.
    pub stride: isize,
    /// Zero except in packed storage.
    pub growth: isize,
}

impl Axis {
    /// An axis with the single index 0.
    pub const SINGLE: Self = Self::new(1, 0);

    /// An axis with a constant stride.
    #[inline(always)]
    pub const fn new(len: usize, stride: isize) -> Self {
        Self { len, stride, growth: 0 }
    }

    /// The distance from index 0 to `index`.
    #[inline(always)]
    pub fn offset(self, index: usize) -> isize {
        let triangular = index.wrapping_mul(index + 1) / 2;
        let linear = self.stride.wrapping_mul(index as isize);
        linear.wrapping_add(self.growth.wrapping_mul(triangular as isize))
    }

    /// The part `range`, renumbered from 0.
    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        let stride = self.stride + self.growth * range.start as isize;
        Self { len: range.end - range.start, stride, growth: self.growth }
    }

    /// Whether neighbouring indices are always `stride` apart.
    #[inline(always)]
    pub fn steps_by(self, stride: isize) -> bool {
        self.len <= 1 || (self.stride == stride && self.growth == 0)
    }
}

/// What the stored elements say about the others.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    /// The others are zero.
    Plain,
    /// The diagonal is not stored and is one; the others are zero.
    UnitDiagonal,
    /// The other triangle mirrors the stored one.
    Symmetric,
    /// The other triangle is the conjugate mirror, and the diagonal is real.
    Hermitian,
}

/// The BLAS storage scheme that a [`Layout`] amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Every element.
    Dense,
    /// One triangle of a dense matrix.
    Triangle,
    /// Some diagonals.
    Banded,
    /// One triangle with no gaps.
    Packed,
}

/// The shape, strides and structure of a batch of matrices. A vector is one column.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The row index.
    pub rows: Axis,
    /// The column index.
    pub cols: Axis,
    /// The index of a matrix in the batch.
    pub batch: Axis,
    /// How many diagonals under the main one are stored, or [`Layout::ALL`].
    pub below: usize,
    /// How many diagonals over the main one are stored, or [`Layout::ALL`].
    pub above: usize,
    /// What the elements that are not stored are.
    pub structure: Structure,
    /// Whether memory holds the conjugates of the elements. Never set on an output or a real type.
    pub conj: bool,
}

impl Layout {
    /// A bandwidth that takes in the whole triangle.
    pub const ALL: usize = isize::MAX as usize;

    /// Dense matrices with the given axes.
    #[inline(always)]
    pub const fn dense(rows: Axis, cols: Axis, batch: Axis) -> Self {
        let (below, above) = (Self::ALL, Self::ALL);
        Self { rows, cols, batch, below, above, structure: Structure::Plain, conj: false }
    }

    /// Dense column-major matrices with no gaps.
    #[inline(always)]
    pub const fn column_major(rows: usize, cols: usize, count: usize) -> Self {
        Self::dense(
            Axis::new(rows, 1),
            Axis::new(cols, rows as isize),
            Axis::new(count, rows.wrapping_mul(cols) as isize),
        )
    }

    /// A triangle whose columns follow each other in a vector with the given stride.
    #[inline(always)]
    pub const fn packed(order: usize, lower: bool, stride: isize) -> Self {
        let (cols, below, above) = if lower {
            (Axis { len: order, stride: order as isize * stride, growth: -stride }, Self::ALL, 0)
        } else {
            (Axis { len: order, stride: 0, growth: stride }, 0, Self::ALL)
        };
        Self { below, above, ..Self::dense(Axis::new(order, stride), cols, Axis::SINGLE) }
    }

    /// Rows and columns.
    #[inline(always)]
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len, self.cols.len)
    }

    /// Whether there is no element.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.rows.len == 0 || self.cols.len == 0 || self.batch.len == 0
    }

    /// The storage scheme.
    #[inline(always)]
    pub fn storage(&self) -> Storage {
        match (self.below, self.above) {
            _ if self.rows.growth != 0 || self.cols.growth != 0 => Storage::Packed,
            (Self::ALL, Self::ALL) => Storage::Dense,
            (Self::ALL, 0) | (0, Self::ALL) => Storage::Triangle,
            _ => Storage::Banded,
        }
    }

    /// Whether nothing above the diagonal is stored.
    #[inline(always)]
    pub fn is_lower(&self) -> bool {
        self.above == 0
    }

    /// Whether the stored triangle stands for the other one too.
    #[inline(always)]
    pub fn is_mirrored(&self) -> bool {
        matches!(self.structure, Structure::Symmetric | Structure::Hermitian)
    }

    /// Whether this is one triangle of dense storage, and the other is zero.
    #[inline(always)]
    pub fn is_triangular(&self) -> bool {
        self.storage() == Storage::Triangle && !self.is_mirrored()
    }

    /// Whether the matrices are dense and column-major with no gaps.
    #[inline(always)]
    pub fn is_contiguous(&self) -> bool {
        self.storage() == Storage::Dense
            && self.rows.steps_by(1)
            && self.cols.steps_by(self.rows.len as isize)
            && self.batch.steps_by((self.rows.len * self.cols.len) as isize)
    }

    /// Whether walking along a row takes shorter steps than walking down a column.
    #[inline(always)]
    pub fn is_row_major(&self) -> bool {
        let step = |axis: Axis| match axis.stride.unsigned_abs() {
            stride if axis.len > 1 && axis.growth == 0 && stride > 0 => stride,
            _ => usize::MAX,
        };
        step(self.cols) < step(self.rows)
    }

    /// The transpose.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, below: self.above, above: self.below, ..self }
    }

    /// Whether element (`row`, `col`) is in range and in memory.
    #[inline(always)]
    pub fn stores(&self, row: usize, col: usize) -> bool {
        let is_implied = row == col && self.structure == Structure::UnitDiagonal;
        (row < self.rows.len)
            & (col < self.cols.len)
            & (row <= col + self.below)
            & (col <= row + self.above)
            & !is_implied
    }

    /// The rows of column `col` that are in memory.
    #[inline(always)]
    pub fn stored_rows(&self, col: usize) -> Range<usize> {
        let unit = usize::from(self.structure == Structure::UnitDiagonal);
        let (start, end) = (col.saturating_sub(self.above), col + self.below + 1);
        let (start, end) = if self.is_lower() { (start + unit, end) } else { (start, end - unit) };
        start.min(self.rows.len)..end.min(self.rows.len)
    }

    /// The columns of row `row` that are not zero by structure.
    #[inline(always)]
    pub fn nonzero_cols(&self, row: usize) -> Range<usize> {
        let width = self.below.max(self.above);
        let (left, right) =
            if self.is_mirrored() { (width, width) } else { (self.below, self.above) };
        row.saturating_sub(left).min(self.cols.len)..(row + right + 1).min(self.cols.len)
    }
}
