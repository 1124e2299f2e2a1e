//! Borrowed operands. A view carries every dimension, stride and flag that a routine needs.

mod batch;
mod construct;
mod convert;
pub mod form;
mod list;
mod matrix;
mod structured;
mod vector;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

pub(crate) use construct::element_count;
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use construct::foreign_axes;
pub use convert::*;
use ferroblas_kernels::{Axis, Layout, Mat};
use form::{Dense, Form, Rectangular, sealed::Sealed};
pub use list::MatList;

use crate::error::require;
use crate::op::{Operand, Place, Transfer};
use crate::{Element, Result};

/// Whether a view may write: [`Shared`] or [`Exclusive`].
pub trait Access: Sealed + Send + Sync + 'static {
    /// `&[T]` or `&mut [T]`.
    type Slice<'a, T: 'a>;
    #[doc(hidden)]
    const WRITES: bool;
    #[doc(hidden)]
    fn raw<'a, T: 'a>(slice: Self::Slice<'a, T>) -> *mut [T];
}

/// The access of a `&`: the view is `Copy` and only reads.
#[derive(Clone, Copy, Debug)]
pub enum Shared {}

/// The access of a `&mut`: no other view has these elements.
#[derive(Debug)]
pub enum Exclusive {}

impl Sealed for Shared {}
impl Access for Shared {
    type Slice<'a, T: 'a> = &'a [T];
    const WRITES: bool = false;

    #[inline]
    fn raw<'a, T: 'a>(slice: &'a [T]) -> *mut [T] {
        std::ptr::from_ref(slice).cast_mut()
    }
}

impl Sealed for Exclusive {}
impl Access for Exclusive {
    type Slice<'a, T: 'a> = &'a mut [T];
    const WRITES: bool = true;

    #[inline]
    fn raw<'a, T: 'a>(slice: &'a mut [T]) -> *mut [T] {
        slice
    }
}

/// Borrowed elements of [form](form) `F`, on the host or on a GPU.
///
/// Methods take the view by value and move no data. An exclusive view that is needed again is
/// reborrowed with [`view`](Self::view) or [`view_mut`](Self::view_mut), or passed as `&` or `&mut`.
#[derive(Clone, Copy)]
pub struct View<'a, T, F, A = Shared> {
    mat: Mat<T>,
    place: Place<'a>,
    marker: PhantomData<(F, A)>,
}

/// A vector to read.
pub type VecRef<'a, T> = View<'a, T, form::Vector, Shared>;
/// A vector to write.
pub type VecMut<'a, T> = View<'a, T, form::Vector, Exclusive>;
/// A matrix to read.
pub type MatRef<'a, T> = View<'a, T, form::Matrix, Shared>;
/// A matrix to write.
pub type MatMut<'a, T> = View<'a, T, form::Matrix, Exclusive>;
/// A batch of matrices to read.
pub type BatchRef<'a, T> = View<'a, T, form::Batch, Shared>;
/// A batch of matrices to write.
pub type BatchMut<'a, T> = View<'a, T, form::Batch, Exclusive>;

impl<'a, T: Element, F: Form, A: Access> View<'a, T, F, A> {
    /// # Safety
    /// The elements that `mat` stores are initialised, are at `place`, and are borrowed for `'a`
    /// with access `A`. Its layout is of form `F`.
    #[inline(always)]
    pub(crate) unsafe fn new(mat: Mat<T>, place: Place<'a>) -> Self {
        Self { mat, place, marker: PhantomData }
    }

    /// Reborrows for reading.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T, F> {
        View { mat: self.mat, place: self.place, marker: PhantomData }
    }

    /// Gives up writing for the rest of the borrow.
    #[inline(always)]
    pub fn into_shared(self) -> View<'a, T, F> {
        View { mat: self.mat, place: self.place, marker: PhantomData }
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.mat.layout.is_empty()
    }

    #[inline(always)]
    pub(crate) fn named(self, name: &'static str) -> Operand<'a, T> {
        // What the form implies is restated as constants, which leaves a call little to load or test.
        let Self { mat: Mat { origin, layout, .. }, place, .. } = self;
        let single = Layout { batch: Axis::SINGLE, ..layout };
        let column = Axis::new(layout.rows.len, layout.rows.stride);
        let vector =
            Layout { conj: layout.conj, ..Layout::dense(column, Axis::SINGLE, Axis::SINGLE) };
        let mat = match F::RANK {
            1 => Mat::new(origin, vector),
            2 => Mat::new(origin, single),
            _ => self.mat,
        };
        Operand { mat, place, name, rank: F::RANK as u8 }
    }

    /// Some of this view's elements, as `mat` describes them. Callers in this module keep the
    /// parts of an exclusive view disjoint.
    #[inline(always)]
    fn part<G: Form>(&self, mat: Mat<T>) -> View<'a, T, G, A> {
        View { mat, place: self.place, marker: PhantomData }
    }

    /// The dense view with these axes whose first element is (`row`, `col`) of this one.
    #[inline(always)]
    fn part_at<G: Form>(&self, (row, col): (usize, usize), axes: [Axis; 3]) -> View<'a, T, G, A> {
        let layout =
            Layout { conj: self.mat.layout.conj, ..Layout::dense(axes[0], axes[1], axes[2]) };
        self.part(Mat::new(self.mat.at(row, col), layout))
    }
}

impl<T: Element, F: Form> View<'_, T, F, Exclusive> {
    /// Reborrows for writing.
    #[inline(always)]
    pub fn view_mut(&mut self) -> View<'_, T, F, Exclusive> {
        self.part(self.mat)
    }
}

impl<T: Element, F: Form> View<'_, T, F> {
    /// The complex conjugate.
    #[inline(always)]
    pub fn conj(self) -> Self {
        self.part(self.mat.conj())
    }
}

impl<T: Element, F: Rectangular, A: Access> View<'_, T, F, A> {
    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.mat.rows()
    }

    /// The number of columns.
    #[inline]
    pub fn cols(&self) -> usize {
        self.mat.cols()
    }

    /// The transpose.
    #[inline(always)]
    pub fn t(self) -> Self {
        Self { mat: self.mat.t(), place: self.place.transposed(), ..self }
    }
}

impl<T: Element, F: Rectangular> View<'_, T, F> {
    /// The conjugate transpose.
    #[inline(always)]
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }
}

impl<T: Element, F: Dense, A: Access> View<'_, T, F, A> {
    /// The elements on the host, column by column and matrix by matrix. Waits for them.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let from = self.view().named("the view");
        let layout = Layout::column_major(from.rows(), from.cols(), from.count());
        let mut elements = crate::storage::zeroed_vec(from.rows() * from.cols() * from.count())?;
        let to =
            Operand { mat: Mat::new(elements.as_mut_ptr(), layout), place: Place::HOST, ..from };
        self.place.owner().transfer("to_vec", || Transfer::new(from, to))?;
        Ok(elements)
    }
}

impl<T: Element, F: Form, A: Access> fmt::Debug for View<'_, T, F, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.view().named("the view"), self.place.owner())
    }
}

/// `range` as indices below `len`, of which `what` is the plural name.
fn indices(range: impl RangeBounds<usize>, len: usize, what: &str) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    require!(start <= end && end <= len, "{what} {start}..{end} are out of range: there are {len}");
    Ok(start..end)
}
