//! Workspace that lives for one call.

use std::mem::MaybeUninit;

use ferroblas_kernels::{Axis, Layout, Mat};

use super::simd::{Line, PACK_BYTES, padded};
use crate::storage::zeroed_vec;
use crate::{Element, Result};

/// Up to this much is on the stack, so that small calls do not allocate.
const INLINE_BYTES: usize = 4096;

/// Room for one piece of workspace, which stays valid until this is moved or dropped.
#[repr(C, align(64))]
pub(super) struct Scratch<T> {
    inline: MaybeUninit<[u8; INLINE_BYTES]>,
    heap: Vec<T>,
}

impl<T: Element> Scratch<T> {
    #[inline(always)]
    pub const fn new() -> Self {
        Self { inline: MaybeUninit::uninit(), heap: Vec::new() }
    }

    /// `len` zeros and then more up to a whole pack, aligned for packs where the allocator allows.
    #[inline]
    pub fn zeros(&mut self, len: usize) -> Result<*mut T> {
        if len <= INLINE_BYTES / size_of::<T>() {
            let start = self.inline.as_mut_ptr().cast::<T>();
            // SAFETY: the inline space is whole packs, so the padded length fits too.
            unsafe { start.write_bytes(0, padded::<T>(len)) };
            return Ok(start);
        }
        self.heap = zeroed_vec(len.saturating_add(2 * padded::<T>(1)))?;
        let start = self.heap.as_mut_ptr();
        Ok(start.wrapping_add(start.addr().wrapping_neg() % PACK_BYTES / size_of::<T>()))
    }

    /// A matrix of zeros, each of whose columns is padded to whole packs.
    #[inline]
    pub fn matrix(&mut self, rows: usize, cols: usize) -> Result<Mat<T>> {
        let stride = padded::<T>(rows);
        let layout =
            Layout::dense(Axis::new(rows, 1), Axis::new(cols, stride as isize), Axis::SINGLE);
        Ok(Mat::new(self.zeros(stride.saturating_mul(cols))?, layout))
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
    /// They are readable.
    #[inline]
    pub unsafe fn copy_of_line(&mut self, line: Line<T>, len: usize) -> Result<Line<T>> {
        let copy = Line::contiguous(self.zeros(len)?);
        // SAFETY: the copy is new memory of the same length.
        unsafe { super::copy::line(line, copy, 0..len) };
        Ok(copy)
    }

    /// `line` if it is contiguous and not conjugated, else a copy that is.
    ///
    /// # Safety
    /// As for [`Self::copy_of_line`].
    #[inline]
    pub unsafe fn plain(&mut self, line: Line<T>, len: usize) -> Result<Line<T>> {
        if line.stride == 1 && !line.conj {
            return Ok(line);
        }
        // SAFETY: the caller vouches for the elements.
        unsafe { self.copy_of_line(line, len) }
    }
}
