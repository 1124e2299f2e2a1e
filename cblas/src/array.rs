//! A pointer with its increment or leading dimension, as a view.
//!
//! Row-major storage and transposition only swap strides, so no routine has cases for them.
//!
//! Every `unsafe` method here has one requirement, which is the promise that a caller of the BLAS
//! makes: the array holds the elements asked for, and until the call returns nothing else writes
//! them, nor reads them if the array is an [`Output`].

use std::ffi::c_int;
use std::marker::PhantomData;

use ferroblas::form::{self, HasTriangles, Triangular};
use ferroblas::{Access, Exclusive, MatRef, Scalar, Shared, View};

use crate::argument::{Checked, Diag, Illegal, Layout, Op, Uplo};
use crate::offload::CPU;

/// An array argument.
pub struct Array<T, A> {
    lowest: *mut T,
    /// The increment or leading dimension.
    pub stride: isize,
    /// Where the stride is among the arguments.
    position: c_int,
    access: PhantomData<A>,
}

/// An array that a routine reads.
pub type Input<T> = Array<T, Shared>;
/// An array that a routine writes.
pub type Output<T> = Array<T, Exclusive>;

impl<T: Scalar, A: Access> Array<T, A> {
    /// Elements with no gaps.
    #[inline(always)]
    pub fn at(lowest: *mut T) -> Self {
        Self { lowest, stride: 1, position: 0, access: PhantomData }
    }

    /// With the stride that is argument number `position`.
    #[inline(always)]
    pub fn with_stride(self, stride: c_int, position: c_int) -> Self {
        Self { stride: stride as isize, position, ..self }
    }

    /// The address of element `index` of `len`. A negative increment starts from the far end.
    #[inline(always)]
    pub fn element(&self, index: usize, len: usize) -> *mut T {
        let first = if self.stride < 0 { 1 - len as isize } else { 0 };
        self.lowest.wrapping_offset((first + index as isize) * self.stride)
    }

    /// A vector as Level 1 takes it, with any increment.
    #[inline(always)]
    pub unsafe fn sequence<'a>(&self, len: usize) -> Checked<View<'a, T, form::Vector, A>> {
        // SAFETY: the caller's.
        unsafe { View::from_raw_parts(&CPU, self.element(0, len), len, self.stride) }
            .map_err(|_| Illegal(self.position))
    }

    /// A vector as Level 2 takes it, with an increment that is not zero.
    #[inline(always)]
    pub unsafe fn vector<'a>(&self, len: usize) -> Checked<View<'a, T, form::Vector, A>> {
        self.require(self.stride != 0)?;
        // SAFETY: the caller's.
        unsafe { self.sequence(len) }
    }

    /// A dense matrix.
    #[inline(always)]
    pub unsafe fn matrix<'a>(
        &self,
        layout: Layout,
        (rows, cols): (usize, usize),
    ) -> Checked<View<'a, T, form::Matrix, A>> {
        let (line, strides) = match layout {
            Layout::ColumnMajor => (rows, (1, self.stride)),
            Layout::RowMajor => (cols, (self.stride, 1)),
        };
        self.require(self.stride >= line.max(1) as isize)?;
        // SAFETY: the caller's.
        unsafe { View::from_raw_parts(&CPU, self.lowest, (rows, cols), strides) }
            .map_err(|_| Illegal(self.position))
    }

    /// One triangle of a dense matrix.
    #[inline(always)]
    pub unsafe fn triangle<'a>(
        &self,
        layout: Layout,
        uplo: Uplo,
        order: usize,
    ) -> Checked<View<'a, T, form::Triangle, A>> {
        // SAFETY: the caller's.
        Ok(half(unsafe { self.matrix(layout, (order, order)) }?, uplo))
    }

    /// A triangle with no gaps.
    #[inline(always)]
    pub unsafe fn packed<'a>(
        &self,
        layout: Layout,
        uplo: Uplo,
        order: usize,
    ) -> Checked<View<'a, T, form::Packed, A>> {
        // SAFETY: the caller's.
        let elements = unsafe { self.sequence(order * (order + 1) / 2) }?;
        let by_rows = layout == Layout::RowMajor;
        let by_columns = if (uplo == Uplo::Lower) != by_rows {
            elements.as_packed_lower()
        } else {
            elements.as_packed_upper()
        };
        Ok(if by_rows { by_columns.t() } else { by_columns })
    }

    /// A matrix with `below` diagonals under the main one and `above` over it.
    #[inline(always)]
    pub unsafe fn banded<'a>(
        &self,
        layout: Layout,
        (rows, cols): (usize, usize),
        (below, above): (usize, usize),
    ) -> Checked<View<'a, T, form::Banded, A>> {
        // SAFETY: the caller's; the corners of the storage are not part of the result.
        let lines = |count| unsafe { self.matrix(Layout::ColumnMajor, (below + 1 + above, count)) };
        Ok(match layout {
            Layout::ColumnMajor => lines(cols)?.as_banded(rows, below, above),
            Layout::RowMajor => lines(rows)?.as_banded(cols, above, below).t(),
        })
    }

    /// A triangle with `width` diagonals beside the main one.
    #[inline(always)]
    pub unsafe fn banded_triangle<'a>(
        &self,
        layout: Layout,
        uplo: Uplo,
        order: usize,
        width: usize,
    ) -> Checked<View<'a, T, form::BandedTriangle, A>> {
        let widths = if uplo == Uplo::Lower { (width, 0) } else { (0, width) };
        // SAFETY: the caller's.
        Ok(half(unsafe { self.banded(layout, (order, order), widths) }?, uplo))
    }

    #[inline(always)]
    fn require(&self, stride_is_legal: bool) -> Checked {
        if stride_is_legal { Ok(()) } else { Err(Illegal(self.position)) }
    }
}

impl<T: Scalar> Input<T> {
    /// `op` of a dense matrix; the result has `shape`.
    #[inline(always)]
    pub unsafe fn operand<'a>(
        &self,
        layout: Layout,
        op: Op,
        shape: (usize, usize),
    ) -> Checked<MatRef<'a, T>> {
        // SAFETY: the caller's.
        Ok(conjugated(unsafe { self.matrix(layout.after(op), shape) }?, op))
    }
}

/// The part of `op` that is left once [`Layout::after`] has transposed.
#[inline(always)]
pub fn conjugated<T: Scalar, F: form::Form>(a: View<'_, T, F>, op: Op) -> View<'_, T, F> {
    if T::IS_COMPLEX && op == Op::Adjoint { a.conj() } else { a }
}

/// `op` of a triangular matrix in any storage, which `view` makes from a layout and a triangle.
#[inline(always)]
pub fn triangular<'a, T: Scalar, F: Triangular>(
    (layout, uplo, op, diag): (Layout, Uplo, Op, Diag),
    view: impl FnOnce(Layout, Uplo) -> Checked<View<'a, T, F>>,
) -> Checked<View<'a, T, F>> {
    let a = conjugated(view(layout.after(op), uplo.after(op))?, op);
    Ok(if diag == Diag::Unit { a.unit_diagonal() } else { a })
}

#[inline(always)]
fn half<T: Scalar, F: HasTriangles, A: Access>(
    a: View<'_, T, F, A>,
    uplo: Uplo,
) -> View<'_, T, F::Triangle, A> {
    if uplo == Uplo::Lower { a.lower() } else { a.upper() }
}
