//! Workspace that lives for one call.

use std::mem::MaybeUninit;

use ferroblas_kernels::{Axis, Layout, Mat};

use super::simd::{PACK_BYTES, padded};
use super::strided::Line;
use crate::{Element, ErrorKind, Result};

/// Up to this much is on the stack, so that small calls do not allocate.
const INLINE_BYTES: usize = 4096;

/// Room for one piece of workspace, which stays valid until this is moved or dropped.
#[repr(C, align(64))]
pub(super) struct Scratch<T> {
    inline: MaybeUninit<[u8; INLINE_BYTES]>,
    /// Not an empty `Vec`, whose zeros the optimiser would extend over the inline space.
    heap: Option<Vec<T>>,
}

impl<T: Element> Scratch<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { inline: MaybeUninit::uninit(), heap: None }
    }

    /// Room for `len` elements and then more up to a whole pack, aligned for packs where the
    /// allocator allows. It holds no values yet.
    #[inline(always)]
    pub fn room(&mut self, len: usize) -> Result<*mut T> {
        // The inline space is whole packs, so the padded length fits too.
        if len <= INLINE_BYTES / size_of::<T>() {
            return Ok(self.inline.as_mut_ptr().cast());
        }
        self.allocate(len.saturating_add(2 * padded::<T>(1)))
    }

    #[inline(never)]
    fn allocate(&mut self, len: usize) -> Result<*mut T> {
        let bytes = len.saturating_mul(size_of::<T>());
        let heap = self.heap.insert(Vec::new());
        heap.try_reserve_exact(len).map_err(|_| ErrorKind::OutOfMemory { bytes })?;
        let start = heap.as_mut_ptr();
        Ok(start.wrapping_add(start.addr().wrapping_neg() % PACK_BYTES / size_of::<T>()))
    }

    /// Room for a matrix, each of whose columns is padded to whole packs.
    #[inline(always)]
    pub fn matrix(&mut self, rows: usize, cols: usize) -> Result<Mat<T>> {
        let stride = padded::<T>(rows);
        let layout =
            Layout::dense(Axis::new(rows, 1), Axis::new(cols, stride as isize), Axis::SINGLE);
        Ok(Mat::new(self.room(stride.saturating_mul(cols))?, layout))
    }

    /// As [`Self::matrix`], with zeros in it and in its padding.
    #[inline(always)]
    pub fn zeros(&mut self, rows: usize, cols: usize) -> Result<Mat<T>> {
        let zeros = self.matrix(rows, cols)?;
        // SAFETY: that is the room for the matrix.
        unsafe { zeros.origin.write_bytes(0, padded::<T>(rows) * cols) };
        Ok(zeros)
    }

    /// A dense, column-major copy of `mat`.
    ///
    /// # Safety
    /// `mat` is readable.
    #[inline]
    pub unsafe fn copy_of(&mut self, mat: &Mat<T>) -> Result<Mat<T>> {
        let copy = self.matrix(mat.rows(), mat.cols())?;
        // SAFETY: the copy is new memory of the same shape.
        unsafe { super::copy::matrix(mat, &copy) };
        Ok(copy)
    }

    /// The first `len` elements of `line`, copied and padded.
    ///
    /// # Safety
    /// They are readable, and `len` is not zero.
    #[inline(always)]
    pub unsafe fn copy_of_line(&mut self, line: Line<T>, len: usize) -> Result<Line<T>> {
        let (copy, pack) = (Line::contiguous(self.room(len)?), padded::<T>(1));
        // SAFETY: the copy is new memory of the same length, in whole packs.
        unsafe {
            copy.at(padded::<T>(len) - pack).write_bytes(0, pack);
            super::copy::line(line, copy, 0..len);
        }
        Ok(copy)
    }

    /// `line` if it is contiguous and not conjugated, else a copy that is.
    ///
    /// # Safety
    /// As for [`Self::copy_of_line`].
    #[inline(always)]
    pub unsafe fn plain(&mut self, line: Line<T>, len: usize) -> Result<Line<T>> {
        if line.stride == 1 && !line.conj {
            return Ok(Line::contiguous(line.origin));
        }
        // SAFETY: the caller vouches for the elements.
        unsafe { self.copy_of_line(line, len) }
    }
}
