//! Parts of a batch.

use std::ops::RangeBounds;

use super::{Access, View, form, indices};
use crate::error::{or_panic, require};
use crate::op::Operand;
use crate::{Element, Result};

impl<'a, T: Element, A: Access> View<'a, T, form::Batch, A> {
    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.mat.count()
    }

    /// Rows, columns and matrices.
    pub fn shape(&self) -> (usize, usize, usize) {
        (self.rows(), self.cols(), self.count())
    }

    /// Matrix `index`.
    ///
    /// # Panics
    /// If it is out of range.
    #[track_caller]
    pub fn matrix(self, index: usize) -> View<'a, T, form::Matrix, A> {
        or_panic(self.try_matrix(index))
    }

    /// [`matrix`](Self::matrix) that returns an error instead of panicking.
    pub fn try_matrix(self, index: usize) -> Result<View<'a, T, form::Matrix, A>> {
        require!(
            index < self.count(),
            "matrix {index} is out of range: there are {}",
            self.count()
        );
        Ok(self.narrowed(|batch| batch.member(index)))
    }

    /// Each matrix in turn.
    pub fn matrices(
        self,
    ) -> impl DoubleEndedIterator<Item = View<'a, T, form::Matrix, A>> + ExactSizeIterator {
        (0..self.count()).map(move |index| self.narrowed(|batch| batch.member(index)))
    }

    /// The matrices in `range`.
    ///
    /// # Panics
    /// If they are out of range.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        or_panic(self.try_slice(range))
    }

    /// [`slice`](Self::slice) that returns an error instead of panicking.
    pub fn try_slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = indices(range, self.count(), "matrices")?;
        Ok(self.narrowed(|batch| batch.members(range)))
    }

    /// The matrices before `middle`, and the rest.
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

    /// The elements in `rows` and `cols` of each matrix.
    ///
    /// # Panics
    /// If they are out of range, or the batch is a [`MatList`](crate::MatList): list the blocks.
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
        require!(!self.place.is_list(), "a list has no blocks: make a list of the blocks");
        let (rows, cols) =
            (indices(rows, self.rows(), "rows")?, indices(cols, self.cols(), "columns")?);
        Ok(self.part(self.mat.block(rows, cols)))
    }

    fn narrowed<F: form::Form>(
        &self,
        narrow: impl FnOnce(Operand<'a, T>) -> Operand<'a, T>,
    ) -> View<'a, T, F, A> {
        let Operand { mat, place, .. } = narrow(self.part::<form::Batch>(self.mat).named(""));
        View { place, ..self.part(mat) }
    }
}
