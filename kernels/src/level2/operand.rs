//! Matrices and vectors in the form that takes the fewest instructions to walk.
//!
//! A thread of these kernels touches only a few elements, so finding them would otherwise cost more
//! than fetching them.

use core::ops::Range;

use crate::{Axis, Element, Layout, Mat, Structure, Thread, Window};

/// An [`Axis`] as the polynomial `index·(linear + index·quadratic)`, in bytes.
#[repr(C)]
#[derive(Clone, Copy)]
struct Offsets {
    linear: isize,
    quadratic: isize,
}

impl Offsets {
    fn new<T>(axis: Axis) -> Self {
        let size = size_of::<T>() as isize;
        let quadratic = axis.growth.wrapping_mul(size / 2);
        Self { linear: axis.stride.wrapping_mul(size).wrapping_add(quadratic), quadratic }
    }

    /// `times·(linear + index·quadratic)`.
    #[inline(always)]
    fn slope(self, index: usize, times: usize) -> isize {
        let slope = self.quadratic.wrapping_mul(index as isize).wrapping_add(self.linear);
        slope.wrapping_mul(times as isize)
    }
}

/// The stored elements of one matrix.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Matrix<T> {
    origin: *mut T,
    offsets: [Offsets; 2],
    pub rows: usize,
    pub cols: usize,
    /// The range of `col − row` in which elements are stored.
    diagonals: [isize; 2],
    pub conj: bool,
}

impl<T: Element> Matrix<T> {
    pub fn new(mat: Mat<T>) -> Self {
        let Layout { rows, cols, below, above, structure, conj, .. } = mat.layout;
        let (first, end) = (-(below.min(rows.len) as isize), above.min(cols.len) as isize + 1);
        let diagonals = match structure {
            Structure::UnitDiagonal if mat.layout.is_lower() => [first, 0],
            Structure::UnitDiagonal => [1, end],
            _ => [first, end],
        };
        let offsets = [rows, cols].map(Offsets::new::<T>);
        Self { origin: mat.origin, offsets, rows: rows.len, cols: cols.len, diagonals, conj }
    }

    /// The same, `bytes` further on.
    #[inline(always)]
    pub fn shifted(&self, bytes: isize) -> Self {
        Self { origin: self.origin.wrapping_byte_offset(bytes), ..*self }
    }

    /// How many diagonals under the main one are stored, or more if all are.
    #[inline(always)]
    pub fn below(&self) -> usize {
        self.diagonals[0].wrapping_neg() as usize
    }

    #[inline(always)]
    pub fn at(&self, row: usize, col: usize) -> *mut T {
        let [down, across] = [self.offsets[0].slope(row, row), self.offsets[1].slope(col, col)];
        self.origin.wrapping_byte_offset(down.wrapping_add(across))
    }

    /// The element `rows` under the one at `address`, in a matrix that is stored by columns.
    #[inline(always)]
    pub fn under(&self, address: *mut T, rows: u32) -> *mut T {
        address.wrapping_byte_offset(self.offsets[0].linear.wrapping_mul(rows as isize))
    }

    /// Starts at (`row`, `col`) and goes `by` columns at a time.
    #[inline(always)]
    pub fn cursor(&self, row: usize, col: usize, by: u32) -> Cursor<T> {
        let cols = self.offsets[1];
        Cursor {
            address: self.at(row, col),
            step: cols.slope(2 * col + by as usize, by as usize),
            growth: cols.quadratic.wrapping_mul((2 * by * by) as isize),
        }
    }

    /// The stored columns of `row`; none if there is no such row.
    #[inline(always)]
    pub fn stored(&self, row: usize) -> Range<isize> {
        let [start, end] = self.diagonals.map(|diagonal| row as isize + diagonal);
        start.max(0)..if row < self.rows { end.min(self.cols as isize) } else { 0 }
    }

    /// The stored columns of `row` from `left` on, if neither side is over [`SHORT`](super::SHORT).
    #[inline(always)]
    pub fn short_window(&self, row: u32, left: u32) -> Window {
        let [start, end] = self.diagonals.map(|diagonal| row as i32 + diagonal as i32);
        let len = (end.min(self.cols as i32) - start).max(0) as u32;
        Window { start: start - left as i32, len: if row < self.rows as u32 { len } else { 0 } }
    }
}

/// The elements of one vector.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Vector<T> {
    origin: *mut T,
    /// In bytes.
    stride: isize,
    pub conj: bool,
}

impl<T: Element> Vector<T> {
    pub fn new(column: Mat<T>) -> Self {
        let stride = Offsets::new::<T>(column.layout.rows).linear;
        Self { origin: column.origin, stride, conj: column.layout.conj }
    }

    /// The same, `bytes` further on.
    #[inline(always)]
    pub fn shifted(&self, bytes: isize) -> Self {
        Self { origin: self.origin.wrapping_byte_offset(bytes), ..*self }
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> *mut T {
        self.origin.wrapping_byte_offset(self.stride.wrapping_mul(index as isize))
    }

    /// Starts at `index` and goes `by` elements at a time.
    #[inline(always)]
    pub fn cursor(&self, index: usize, by: u32) -> Cursor<T> {
        Cursor { address: self.at(index), step: self.stride.wrapping_mul(by as isize), growth: 0 }
    }
}

/// How far each member of a batch is from the origin of its [`Matrix`] or [`Vector`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Members {
    /// Unless null, the distances themselves.
    list: *const isize,
    stride: isize,
}

impl Members {
    pub fn new<T>(mat: Mat<T>) -> Self {
        Self { list: mat.list.cast(), stride: Offsets::new::<T>(mat.layout.batch).linear }
    }

    /// In bytes.
    ///
    /// # Safety
    /// As for [`Mat::fetch`].
    #[inline(always)]
    pub unsafe fn distance(&self, thread: impl Thread, index: u32) -> isize {
        if self.list.is_null() {
            return self.stride.wrapping_mul(index as isize);
        }
        // SAFETY: the caller's.
        unsafe { thread.load(self.list.add(index as usize)) }
    }
}

/// Evenly spaced addresses along a line in any storage, at two additions each.
pub struct Cursor<T> {
    address: *mut T,
    step: isize,
    growth: isize,
}

impl<T> Cursor<T> {
    /// The present address; then moves on.
    #[inline(always)]
    pub fn advance(&mut self) -> *mut T {
        let address = self.address;
        self.address = address.wrapping_byte_offset(self.step);
        self.step = self.step.wrapping_add(self.growth);
        address
    }
}
