//! Parts of a vector.

use std::ops::RangeBounds;

use ferroblas_kernels::Axis;

use super::{Access, View, form, indices};
use crate::error::{or_panic, require};
use crate::{Element, Result};

impl<'a, T: Element, A: Access> View<'a, T, form::Vector, A> {
    /// The number of elements.
    #[allow(clippy::len_without_is_empty, reason = "every view has it")]
    #[inline]
    pub fn len(&self) -> usize {
        self.mat.rows()
    }

    /// The elements in `range`.
    ///
    /// # Panics
    /// If they are out of range.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        or_panic(self.try_slice(range))
    }

    /// [`slice`](Self::slice) that returns an error instead of panicking.
    pub fn try_slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(self.part(self.mat.block(indices(range, self.len(), "elements")?, 0..1)))
    }

    /// The elements before `middle`, and the rest.
    ///
    /// # Panics
    /// If `middle` is past the end.
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        or_panic(self.try_split_at(middle))
    }

    /// [`split_at`](Self::split_at) that returns an error instead of panicking.
    pub fn try_split_at(self, middle: usize) -> Result<(Self, Self)> {
        let twin: Self = self.part(self.mat);
        Ok((twin.try_slice(..middle)?, self.try_slice(middle..)?))
    }

    /// Every `step`th element, starting with the first.
    ///
    /// # Panics
    /// If `step` is 0.
    #[track_caller]
    pub fn step_by(self, step: usize) -> Self {
        or_panic(self.try_step_by(step))
    }

    /// [`step_by`](Self::step_by) that returns an error instead of panicking.
    pub fn try_step_by(self, step: usize) -> Result<Self> {
        require!(step > 0, "a step must not be 0");
        let len = self.len().div_ceil(step);
        self.try_strided(len, step as isize)
    }

    /// The elements from last to first.
    #[inline]
    pub fn rev(self) -> Self {
        self.as_column().rev_rows().col(0)
    }

    /// A matrix with one column.
    #[inline]
    pub fn as_column(self) -> View<'a, T, form::Matrix, A> {
        self.part_at((0, 0), [self.mat.layout.rows, Axis::SINGLE, Axis::SINGLE])
    }

    /// A matrix with one row.
    pub fn as_row(self) -> View<'a, T, form::Matrix, A> {
        self.as_column().t()
    }
}
