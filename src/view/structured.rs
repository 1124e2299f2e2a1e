//! Triangles, bands and packed storage.

use ferroblas_kernels::{Axis, Layout, Mat, Structure};

use super::form::{self, HasTriangles, Triangular};
use super::{Access, View};
use crate::error::{or_panic, require};
use crate::{Element, Result};

impl<'a, T: Element, F: HasTriangles, A: Access> View<'a, T, F, A> {
    /// The diagonal and what is below it. The routine says what the rest stands for: zeros, or a
    /// symmetric or Hermitian mirror image.
    #[inline(always)]
    pub fn lower(self) -> View<'a, T, F::Triangle, A> {
        self.part(self.mat.band(Layout::ALL, 0))
    }

    /// The diagonal and what is above it; see [`lower`](Self::lower).
    #[inline(always)]
    pub fn upper(self) -> View<'a, T, F::Triangle, A> {
        self.part(self.mat.band(0, Layout::ALL))
    }
}

impl<T: Element, F: Triangular, A: Access> View<'_, T, F, A> {
    /// The same triangle with ones for a diagonal; the stored diagonal is not touched.
    #[inline(always)]
    pub fn unit_diagonal(self) -> Self {
        self.part(self.mat.with_structure(Structure::UnitDiagonal))
    }
}

impl<'a, T: Element, A: Access> View<'a, T, form::Matrix, A> {
    /// The diagonals from `below` under the main one to `above` over it; the rest counts as zero.
    #[inline(always)]
    pub fn band(self, below: usize, above: usize) -> View<'a, T, form::Banded, A> {
        let (last_row, last_col) = (self.rows().saturating_sub(1), self.cols().saturating_sub(1));
        self.part(self.mat.band(below.min(last_row), above.min(last_col)))
    }

    /// Reads this matrix as BLAS band storage, which keeps element (i, j) of a matrix with `rows`
    /// rows in row `above + i − j` of column j. [`Blas::to_banded`](crate::Blas::to_banded) builds it.
    ///
    /// # Panics
    /// Unless there are at least `below + above + 1` rows.
    #[track_caller]
    #[inline(always)]
    pub fn as_banded(
        self,
        rows: usize,
        below: usize,
        above: usize,
    ) -> View<'a, T, form::Banded, A> {
        or_panic(self.try_as_banded(rows, below, above))
    }

    /// [`as_banded`](Self::as_banded) that returns an error instead of panicking.
    #[inline(always)]
    pub fn try_as_banded(
        self,
        rows: usize,
        below: usize,
        above: usize,
    ) -> Result<View<'a, T, form::Banded, A>> {
        let stored = self.rows();
        require!(
            below.saturating_add(above) < stored,
            "{stored} rows cannot store {below} + 1 + {above} diagonals"
        );
        super::element_count::<T>(rows)?;
        let Layout { rows: down, cols: across, batch, .. } = self.mat.layout;
        let sheared = Axis::new(across.len, across.stride.wrapping_sub(down.stride));
        let whole: Self = self.part_at((above, 0), [Axis::new(rows, down.stride), sheared, batch]);
        Ok(whole.band(below, above))
    }
}

impl<T: Element, A: Access> View<'_, T, form::Banded, A> {
    /// How many diagonals there are below and above the main one.
    pub fn bandwidths(&self) -> (usize, usize) {
        (self.mat.layout.below, self.mat.layout.above)
    }
}

impl<'a, T: Element, A: Access> View<'a, T, form::Vector, A> {
    /// Reads this vector as the columns of a lower triangle, one after the other.
    /// [`Blas::to_packed`](crate::Blas::to_packed) builds such storage.
    ///
    /// # Panics
    /// Unless the length is n(n + 1)/2 for some order n.
    #[track_caller]
    #[inline(always)]
    pub fn as_packed_lower(self) -> View<'a, T, form::Packed, A> {
        or_panic(self.try_as_packed_lower())
    }

    /// [`as_packed_lower`](Self::as_packed_lower) that returns an error instead of panicking.
    #[inline(always)]
    pub fn try_as_packed_lower(self) -> Result<View<'a, T, form::Packed, A>> {
        self.packed(true)
    }

    /// Reads this vector as the columns of an upper triangle, one after the other.
    ///
    /// # Panics
    /// Unless the length is n(n + 1)/2 for some order n.
    #[track_caller]
    #[inline(always)]
    pub fn as_packed_upper(self) -> View<'a, T, form::Packed, A> {
        or_panic(self.try_as_packed_upper())
    }

    /// [`as_packed_upper`](Self::as_packed_upper) that returns an error instead of panicking.
    #[inline(always)]
    pub fn try_as_packed_upper(self) -> Result<View<'a, T, form::Packed, A>> {
        self.packed(false)
    }

    #[inline(always)]
    fn packed(self, lower: bool) -> Result<View<'a, T, form::Packed, A>> {
        let Layout { rows: Axis { len, stride, .. }, conj, .. } = self.mat.layout;
        // Far faster than `isqrt`. The root of n·(n + 1) is near n + ½, so rounding cannot matter.
        let order = (2.0 * len as f64).sqrt() as usize;
        require!(order * (order + 1) / 2 == len, "no packed triangle has {len} elements");
        let layout = Layout { conj, ..Layout::packed(order, lower, stride) };
        Ok(self.part(Mat::new(self.mat.origin, layout)))
    }
}
