//! Parts of a dense matrix.

use std::ops::RangeBounds;

use ferroblas_kernels::{Axis, Layout};

use super::{Access, BatchRef, MatRef, View, element_count, form, indices};
use crate::error::{or_panic, require};
use crate::{Element, Result};

impl<'a, T: Element, A: Access> View<'a, T, form::Matrix, A> {
    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.mat.layout.shape()
    }

    /// The elements in `rows` and `cols`.
    ///
    /// # Panics
    /// If they are out of range.
    #[track_caller]
    pub fn block(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        or_panic(self.try_block(rows, cols))
    }

    /// [`block`](Self::block) that returns an error instead of panicking.
    pub fn try_block(
        self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let (rows, cols) =
            (indices(rows, self.rows(), "rows")?, indices(cols, self.cols(), "columns")?);
        Ok(self.part(self.mat.block(rows, cols)))
    }

    /// Row `index`.
    ///
    /// # Panics
    /// If it is out of range.
    #[track_caller]
    pub fn row(self, index: usize) -> View<'a, T, form::Vector, A> {
        or_panic(self.try_row(index))
    }

    /// [`row`](Self::row) that returns an error instead of panicking.
    pub fn try_row(self, index: usize) -> Result<View<'a, T, form::Vector, A>> {
        require!(index < self.rows(), "row {index} is out of range: there are {}", self.rows());
        self.t().try_col(index)
    }

    /// Column `index`.
    ///
    /// # Panics
    /// If it is out of range.
    #[track_caller]
    pub fn col(self, index: usize) -> View<'a, T, form::Vector, A> {
        or_panic(self.try_col(index))
    }

    /// [`col`](Self::col) that returns an error instead of panicking.
    pub fn try_col(self, index: usize) -> Result<View<'a, T, form::Vector, A>> {
        require!(index < self.cols(), "column {index} is out of range: there are {}", self.cols());
        Ok(self.part_at((0, index), [self.mat.layout.rows, Axis::SINGLE, Axis::SINGLE]))
    }

    /// The main diagonal.
    pub fn diagonal(self) -> View<'a, T, form::Vector, A> {
        let Layout { rows, cols, .. } = self.mat.layout;
        let diagonal = Axis::new(rows.len.min(cols.len), rows.stride.wrapping_add(cols.stride));
        self.part_at((0, 0), [diagonal, Axis::SINGLE, Axis::SINGLE])
    }

    /// The rows before `middle`, and the rest.
    ///
    /// # Panics
    /// If `middle` is past the end.
    #[track_caller]
    pub fn split_at_row(self, middle: usize) -> (Self, Self) {
        or_panic(self.try_split_at_row(middle))
    }

    /// [`split_at_row`](Self::split_at_row) that returns an error instead of panicking.
    pub fn try_split_at_row(self, middle: usize) -> Result<(Self, Self)> {
        let twin: Self = self.part(self.mat);
        Ok((twin.try_block(..middle, ..)?, self.try_block(middle.., ..)?))
    }

    /// The columns before `middle`, and the rest.
    ///
    /// # Panics
    /// If `middle` is past the end.
    #[track_caller]
    pub fn split_at_col(self, middle: usize) -> (Self, Self) {
        or_panic(self.try_split_at_col(middle))
    }

    /// [`split_at_col`](Self::split_at_col) that returns an error instead of panicking.
    pub fn try_split_at_col(self, middle: usize) -> Result<(Self, Self)> {
        let twin: Self = self.part(self.mat);
        Ok((twin.try_block(.., ..middle)?, self.try_block(.., middle..)?))
    }

    /// The rows from last to first.
    pub fn rev_rows(self) -> Self {
        let Layout { rows, cols, batch, .. } = self.mat.layout;
        let reversed = Axis::new(rows.len, rows.stride.wrapping_neg());
        self.part_at((rows.len.saturating_sub(1), 0), [reversed, cols, batch])
    }

    /// The columns from last to first.
    pub fn rev_cols(self) -> Self {
        self.t().rev_rows().t()
    }

    /// The columns as a batch of one-column matrices, which is what
    /// [`gemv_batched`](crate::Blas::gemv_batched) takes for vectors.
    pub fn columns(self) -> View<'a, T, form::Batch, A> {
        self.part_at((0, 0), [self.mat.layout.rows, Axis::SINGLE, self.mat.layout.cols])
    }

    /// A batch of this one matrix.
    pub fn as_batch(self) -> View<'a, T, form::Batch, A> {
        self.part(self.mat)
    }
}

impl<'a, T: Element> MatRef<'a, T> {
    /// A batch that repeats this matrix `count` times.
    ///
    /// # Panics
    /// If the number of elements overflows.
    #[track_caller]
    pub fn broadcast(self, count: usize) -> BatchRef<'a, T> {
        or_panic(self.try_broadcast(count))
    }

    /// [`broadcast`](Self::broadcast) that returns an error instead of panicking.
    pub fn try_broadcast(self, count: usize) -> Result<BatchRef<'a, T>> {
        element_count::<T>((self.rows(), self.cols(), count))?;
        Ok(self.part_at((0, 0), [self.mat.layout.rows, self.mat.layout.cols, Axis::new(count, 0)]))
    }
}
