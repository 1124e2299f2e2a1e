//! An operand as kernels see it: an address and a [`Layout`].

use core::ops::Range;
use core::ptr;

use crate::{Axis, Element, Layout, Packet, Storage, Structure, Thread};

/// A batch of matrices in any storage. It owns nothing and checks nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Mat<T> {
    /// Where element (0, 0) of the first matrix is, or would be if it were stored.
    pub origin: *mut T,
    /// Unless null, a table of each matrix's address, which replaces the batch stride. `origin` is
    /// then an offset from those.
    pub list: *const *mut T,
    /// A power of two that divides every address in the list.
    pub list_alignment: usize,
    /// Shape, strides and structure.
    pub layout: Layout,
}

// SAFETY: a `Mat` is only addresses; whoever dereferences them answers for that.
unsafe impl<T> Send for Mat<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Mat<T> {}

impl<T: Element> Mat<T> {
    /// Evenly spaced matrices, the first at `origin`.
    #[inline(always)]
    pub const fn new(origin: *mut T, layout: Layout) -> Self {
        Self { origin, list: ptr::null(), list_alignment: 0, layout }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.layout.rows.len
    }

    /// The number of columns.
    #[inline(always)]
    pub fn cols(&self) -> usize {
        self.layout.cols.len
    }

    /// The number of matrices.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.layout.batch.len
    }

    /// Whether this is one matrix at `origin`.
    #[inline(always)]
    pub fn is_single(&self) -> bool {
        self.count() == 1 && self.list.is_null()
    }

    /// Whether every element is stored.
    #[inline(always)]
    pub fn is_dense(&self) -> bool {
        self.layout.storage() == Storage::Dense
    }

    /// Whether every line is contiguous and begins where a 16-byte packet can.
    pub fn lies_in_packets(&self) -> bool {
        let Layout { rows, cols, batch, .. } = self.layout;
        let [along, across] = if self.layout.is_row_major() { [cols, rows] } else { [rows, cols] };
        along.stride == 1
            && Packet::fits(self.origin)
            && self.list_alignment.is_multiple_of(size_of::<Packet<T>>())
            && [across, batch].iter().all(|axis| axis.stride % Packet::<T>::LEN as isize == 0)
    }

    /// A batch that repeats one matrix as just that matrix; any other as it is.
    #[inline(always)]
    pub fn without_repeats(mut self) -> Self {
        if self.list.is_null() && self.layout.batch.stride == 0 {
            self.layout.batch.len = self.count().min(1);
        }
        self
    }

    /// The conjugate transpose for a Hermitian `structure`, else the transpose.
    #[inline(always)]
    pub fn mirrored_as(self, structure: Structure) -> Self {
        if structure == Structure::Hermitian { self.t().conj() } else { self.t() }
    }

    /// The transpose.
    #[inline(always)]
    pub fn t(self) -> Self {
        Self { layout: self.layout.transposed(), ..self }
    }

    /// The rows and the columns in reverse order. A matrix that is not dense has to be square.
    pub fn reversed(self) -> Self {
        let Layout { rows, cols, below, above, .. } = self.layout;
        let [rows, cols] = [rows, cols]
            .map(|axis| Axis { stride: -(axis.stride + axis.growth * axis.len as isize), ..axis });
        let origin = self.at(rows.len.saturating_sub(1), cols.len.saturating_sub(1));
        let layout = Layout { rows, cols, below: above, above: below, ..self.layout };
        Self { origin, layout, ..self }
    }

    /// The conjugate.
    #[inline(always)]
    pub fn conj(mut self) -> Self {
        self.layout.conj ^= T::KIND.is_complex();
        self
    }

    /// The same memory with another meaning for what is not stored.
    #[inline(always)]
    pub fn with_structure(mut self, structure: Structure) -> Self {
        self.layout.structure = structure;
        self
    }

    /// The diagonals from `below` under the main one to `above` over it.
    #[inline(always)]
    pub fn band(mut self, below: usize, above: usize) -> Self {
        self.layout.below = self.layout.below.min(below);
        self.layout.above = self.layout.above.min(above);
        self
    }

    /// The square block on the diagonal, with the same structure.
    #[inline(always)]
    pub fn diagonal_block(self, range: Range<usize>) -> Self {
        let Layout { rows, cols, .. } = self.block(range.clone(), range.clone()).layout;
        let layout = Layout { rows, cols, ..self.layout };
        Self { origin: self.at(range.start, range.start), layout, ..self }
    }

    /// A block all of whose elements are stored.
    #[inline(always)]
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let Layout { batch, conj, .. } = self.layout;
        let origin = self.at(rows.start, cols.start);
        let dense =
            Layout::dense(self.layout.rows.slice(rows), self.layout.cols.slice(cols), batch);
        Self { origin, layout: Layout { conj, ..dense }, ..self }
    }

    /// Matrix `index` of the batch, where `read` fetches an entry of the list.
    #[inline(always)]
    pub fn member(&self, index: usize, read: impl FnOnce(*const *mut T) -> *mut T) -> Self {
        let origin = if self.list.is_null() {
            self.origin.wrapping_offset(self.layout.batch.stride * index as isize)
        } else {
            read(self.list.wrapping_add(index)).wrapping_byte_add(self.origin.addr())
        };
        Self::new(origin, Layout { batch: Axis::SINGLE, ..self.layout })
    }

    /// [`member`](Self::member) on the GPU.
    ///
    /// # Safety
    /// `index` is in range, and a list is in device memory.
    #[inline(always)]
    pub unsafe fn fetch(&self, thread: impl Thread, index: usize) -> Self {
        // SAFETY: the caller's.
        self.member(index, |entry| unsafe { thread.load(entry) })
    }

    /// The address of element (`row`, `col`) of the first matrix.
    #[inline(always)]
    pub fn at(&self, row: usize, col: usize) -> *mut T {
        let offset = self.layout.rows.offset(row).wrapping_add(self.layout.cols.offset(col));
        self.origin.wrapping_offset(offset)
    }

    /// The addresses of dense elements from `[row, col]` on, `step` rows and columns apart.
    #[inline(always)]
    pub fn walk(self, [row, col]: [usize; 2], step: [usize; 2]) -> impl Fn(usize) -> *mut T {
        let distance = |i: usize, j: usize| {
            let down = self.layout.rows.stride.wrapping_mul(i as isize);
            down.wrapping_add(self.layout.cols.stride.wrapping_mul(j as isize))
        };
        let (first, step) =
            (self.origin.wrapping_offset(distance(row, col)), distance(step[0], step[1]));
        move |turn| first.wrapping_offset(step.wrapping_mul(turn as isize))
    }

    /// The value that `stored`, read from this operand's memory, stands for.
    #[inline(always)]
    pub fn decode(&self, stored: T) -> T {
        stored.conj_if(self.layout.conj)
    }

    /// `value` as element (`row`, `col`) can hold it: a Hermitian diagonal is real.
    #[inline(always)]
    pub fn constrain(&self, row: usize, col: usize, value: T) -> T {
        let real = row == col && self.layout.structure == Structure::Hermitian;
        if real { value.without_im() } else { value }
    }

    /// Element (`row`, `col`) of the first matrix, stored or implied; `read` fetches a stored one.
    #[inline(always)]
    pub fn element(&self, row: usize, col: usize, read: impl FnOnce(*const T) -> T) -> T {
        let Layout { below, above, structure, .. } = self.layout;
        let mirror = self.layout.is_mirrored() && (row < col) == self.layout.is_lower();
        let (i, j) = if mirror { (col, row) } else { (row, col) };
        if i > j + below || j > i + above {
            return T::ZERO;
        }
        if i == j && structure == Structure::UnitDiagonal {
            return T::ONE;
        }
        let value = self.decode(read(self.at(i, j)));
        self.constrain(
            i,
            j,
            if mirror && structure == Structure::Hermitian { value.conj() } else { value },
        )
    }
}
