//! Laying a shape and strides over memory.

use ferroblas_kernels::{Axis, Layout, Mat};

use super::form::{self, Dense, Shape};
use super::{Access, View};
use crate::error::{or_panic, require};
use crate::op::{Home, Place};
use crate::{Blas, Element, Result};

/// The number of elements in `shape`, if they could all be addressed.
#[inline(always)]
pub(crate) fn element_count<T>(shape: impl Shape) -> Result<usize> {
    // Empty dimensions count as 1, so that no product of the others overflows either.
    let bytes =
        shape.lens().iter().try_fold(size_of::<T>(), |bytes, &len| bytes.checked_mul(len.max(1)));
    require!(
        bytes.is_some_and(|bytes| bytes < isize::MAX as usize),
        "the shape {shape:?} is too large"
    );
    Ok(shape.lens().iter().product())
}

/// The axes of another crate's array, if its elements could all be addressed.
#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
#[inline(always)]
pub(crate) fn foreign_axes<T>(lens: [usize; 3], strides: [isize; 3]) -> Result<[Axis; 3]> {
    // Whether the elements of a mutable one overlap is that crate's to know.
    Span::new::<T, (_, _, _), super::Shared>(lens.into(), strides.into()).map(|span| span.axes)
}

/// The memory that a shape and strides cover.
struct Span {
    axes: [Axis; 3],
    /// How far the first element is from the lowest one.
    first: usize,
    len: usize,
}

impl Span {
    #[inline(always)]
    fn new<T, S: Shape, A: Access>(shape: S, strides: S::Strides) -> Result<Self> {
        let is_empty = element_count::<T>(shape)? == 0;
        let (lens, steps) = (shape.lens(), S::steps(strides));
        // A stride that is never taken may be anything; zero keeps it out of later arithmetic.
        let axis =
            |i: usize| Axis::new(lens[i], if is_empty || lens[i] == 1 { 0 } else { steps[i] });
        let axes = [axis(0), axis(1), axis(2)];
        if is_empty {
            return Ok(Self { axes, first: 0, len: 0 });
        }
        let step = |i: usize| axes[i].stride.unsigned_abs();
        let reach = |i: usize| step(i).saturating_mul(lens[i] - 1);
        let reaches = [reach(0), reach(1), reach(2)];
        // Each axis steps past all that the axes with shorter steps reach.
        let clears =
            |i: usize| lens[i] == 1 || step(i) > sum(reaches, |j| j != i && step(j) <= step(i));
        require!(
            !A::WRITES || (clears(0) && clears(1) && clears(2)),
            "strides {strides:?} overlap in a mutable view of shape {shape:?}"
        );
        let len = sum(reaches, |_| true).saturating_add(1);
        require!(
            len.saturating_mul(size_of::<T>()) < isize::MAX as usize,
            "strides {strides:?} are too large for shape {shape:?}"
        );
        Ok(Self { axes, first: sum(reaches, |i| axes[i].stride < 0), len })
    }
}

/// The sum over the axes that count.
#[inline(always)]
fn sum(terms: [usize; 3], counts: impl Fn(usize) -> bool) -> usize {
    let term = |i| if counts(i) { terms[i] } else { 0 };
    term(0).saturating_add(term(1)).saturating_add(term(2))
}

impl<'a, T: Element, A: Access> View<'a, T, form::Vector, A> {
    #[inline(always)]
    pub(super) fn of_slice(data: A::Slice<'a, T>) -> Self {
        let data = A::raw(data);
        // SAFETY: the slice is borrowed for `'a` with access `A`.
        unsafe {
            Self::new(Mat::new(data.cast(), Layout::column_major(data.len(), 1, 1)), Place::HOST)
        }
    }

    /// All the elements in another shape, column by column and matrix by matrix.
    ///
    /// # Panics
    /// If `shape` has another number of elements.
    #[track_caller]
    #[inline]
    pub fn reshape<S: Shape>(self, shape: S) -> View<'a, T, S::Form, A> {
        or_panic(self.try_reshape(shape))
    }

    /// [`reshape`](Self::reshape) that returns an error instead of panicking.
    #[inline]
    pub fn try_reshape<S: Shape>(self, shape: S) -> Result<View<'a, T, S::Form, A>> {
        let (needed, [rows, cols, count]) = (element_count::<T>(shape)?, shape.lens());
        let len = self.len();
        require!(needed == len, "shape {shape:?} has {needed} elements but the data has {len}");
        let Layout { rows, cols, batch, .. } = Layout::column_major(rows, cols, count);
        Ok(self.overlay(0, [rows, cols, batch]))
    }

    /// The elements that `shape` and `strides` pick, of which the lowest is this vector's first.
    /// Strides may be negative, and in a shared view zero or overlapping.
    ///
    /// ```
    /// # use ferroblas::Blas;
    /// let padded_rows = Blas::new()?.vector(&[1.0, 2.0, 0.0, 3.0, 4.0, 0.0])?;
    /// assert_eq!(padded_rows.view().strided((2, 2), (3, 1)).to_vec()?, [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the vector is too short, or an exclusive view's strides do not nest.
    #[track_caller]
    #[inline]
    pub fn strided<S: Shape>(self, shape: S, strides: S::Strides) -> View<'a, T, S::Form, A> {
        or_panic(self.try_strided(shape, strides))
    }

    /// [`strided`](Self::strided) that returns an error instead of panicking.
    #[inline]
    pub fn try_strided<S: Shape>(
        self,
        shape: S,
        strides: S::Strides,
    ) -> Result<View<'a, T, S::Form, A>> {
        let Span { axes, first, len } = Span::new::<T, S, A>(shape, strides)?;
        let available = self.len();
        require!(
            len <= available,
            "shape {shape:?} with strides {strides:?} spans {len} elements but the data has {available}"
        );
        Ok(self.overlay(first, axes))
    }

    #[inline]
    fn overlay<F: Dense>(self, first: usize, axes: [Axis; 3]) -> View<'a, T, F, A> {
        let step = self.mat.layout.rows.stride;
        self.part_at(
            (first, 0),
            axes.map(|axis| Axis::new(axis.len, axis.stride.wrapping_mul(step))),
        )
    }
}

impl<'a, T: Element, F: Dense, A: Access> View<'a, T, F, A> {
    /// Host memory that holds exactly `shape`, column by column and matrix by matrix.
    #[inline]
    pub fn from_slice(data: A::Slice<'a, T>, shape: F::Shape) -> Result<Self> {
        View::of_slice(data).try_reshape(shape)
    }

    /// Host memory with any strides, as [`strided`](View::strided) picks it.
    #[inline]
    pub fn from_strided(
        data: A::Slice<'a, T>,
        shape: F::Shape,
        strides: <F::Shape as Shape>::Strides,
    ) -> Result<Self> {
        View::of_slice(data).try_strided(shape, strides)
    }

    /// Memory that other code owns, where `blas` computes. `first` is the element with index 0.
    ///
    /// # Safety
    /// For `'a`, and until the [stream](Blas::stream) of `blas` gets past the work that uses the view:
    /// - Every element is initialised, aligned for `T`, and in memory of the primary context of
    ///   that GPU, or of the host for a CPU handle.
    /// - Other code does not write or free it, nor read it if the view is exclusive, unless it orders
    ///   that against the stream. [`Builder::stream`](crate::Builder::stream) can make that its own.
    /// - No other handle uses the view.
    pub unsafe fn from_raw_parts(
        blas: &'a Blas,
        first: *mut T,
        shape: F::Shape,
        strides: <F::Shape as Shape>::Strides,
    ) -> Result<Self> {
        let [rows, cols, batch] = Span::new::<T, _, A>(shape, strides)?.axes;
        let home = if blas.stream().is_some() {
            Home::Gpu { owner: blas, allocation: None }
        } else {
            Home::Host
        };
        // SAFETY: the caller's.
        Ok(unsafe {
            Self::new(Mat::new(first, Layout::dense(rows, cols, batch)), Place::One(home))
        })
    }

    /// The address of the element with index 0, in host or device memory; null for a list.
    ///
    /// Nothing orders work on it against this crate's. [`Blas::lend`] does.
    pub fn as_ptr(&self) -> *const T {
        self.mat.origin
    }

    /// The elements from one index to the next in each dimension, as
    /// [`from_raw_parts`](Self::from_raw_parts) takes them. Along a dimension of one element, or in
    /// a list, they mean nothing.
    pub fn strides(&self) -> <F::Shape as Shape>::Strides {
        let Layout { rows, cols, batch, .. } = self.mat.layout;
        F::Shape::strides([rows.stride, cols.stride, batch.stride])
    }
}

impl<'a, T: Element, A: Access> View<'a, T, form::Matrix, A> {
    /// Host memory that holds exactly `(rows, cols)`, row by row.
    #[inline]
    pub fn from_row_major(data: A::Slice<'a, T>, (rows, cols): (usize, usize)) -> Result<Self> {
        View::<T, form::Matrix, A>::from_slice(data, (rows, cols)).map(|all| {
            all.part(Mat::new(all.mat.origin, Layout::column_major(cols, rows, 1).transposed()))
        })
    }
}
