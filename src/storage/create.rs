//! Making containers, and converting between storage schemes.

use ferroblas_kernels::{Layout, Storage, Structure};

use super::{Array, BandedMatrix, Batch, Matrix, PackedMatrix, Vector};
use crate::cuda::Allocation;
use crate::form::{Form, Shape};
use crate::op::{Compact, Operand, Transfer};
use crate::view::element_count;
use crate::{BatchRef, Blas, Element, IntoBanded, IntoTriangle, IntoView, MatRef, Result};

/// # Containers
impl Blas {
    /// A copy of `elements`.
    pub fn vector<T: Element>(&self, elements: &[T]) -> Result<Vector<T>> {
        self.upload(elements).map_err(|error| error.during("vector"))
    }

    /// A copy of `elements`, which are given column by column.
    pub fn matrix<T: Element>(
        &self,
        rows: usize,
        cols: usize,
        elements: &[T],
    ) -> Result<Matrix<T>> {
        let view = MatRef::from_slice(elements, (rows, cols));
        view.and_then(|view| self.upload(view)).map_err(|error| error.during("matrix"))
    }

    /// A copy of `elements`, which are given column by column and matrix by matrix.
    pub fn batch<T: Element>(
        &self,
        rows: usize,
        cols: usize,
        count: usize,
        elements: &[T],
    ) -> Result<Batch<T>> {
        let view = BatchRef::from_slice(elements, (rows, cols, count));
        view.and_then(|view| self.upload(view)).map_err(|error| error.during("batch"))
    }

    /// Zeros: a [`Vector`] for a length, a [`Matrix`] for `(rows, cols)`, a [`Batch`] for
    /// `(rows, cols, count)`.
    pub fn zeros<T: Element, S: Shape>(&self, shape: S) -> Result<Array<T, S::Form>> {
        let zeros = dense::<T>(shape).and_then(|dense| Array::new(self, dense, Allocation::zeroed));
        zeros.map_err(|error| error.during("zeros"))
    }

    /// As [`Self::zeros`], but a GPU's memory is left as it was found.
    ///
    /// # Safety
    /// Every element is written before it is read.
    pub(crate) unsafe fn unwritten<T: Element, S: Shape>(
        &self,
        shape: S,
    ) -> Result<Array<T, S::Form>> {
        Array::new(self, dense::<T>(shape)?, Allocation::new)
    }

    /// A column-major copy of any operand, from the host or from this handle's device.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let a = blas.upload(&[[1.0, 2.0], [3.0, 4.0]])?;
    /// assert_eq!(a.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
    /// assert_eq!(blas.upload(a.row(1).rev())?.to_vec()?, [4.0, 3.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn upload<T: Element, F: Form>(&self, from: impl IntoView<T, F>) -> Result<Array<T, F>> {
        let from = from.into_view().named("the source");
        self.convert("upload", from, from.mat.layout)
    }

    /// A band in band storage, which takes memory only for its diagonals.
    ///
    /// ```
    /// # use ferroblas::{Blas, MatRef};
    /// # let blas = Blas::new()?;
    /// let dense = MatRef::from_row_major(&[1.0, 2.0, 3.0, 4.0], (2, 2))?;
    /// let a = blas.to_banded(dense.band(1, 0))?;
    /// assert_eq!(blas.to_dense(&a)?.to_vec()?, [1.0, 3.0, 0.0, 4.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn to_banded<T: Element>(&self, a: impl IntoBanded<T>) -> Result<BandedMatrix<T>> {
        self.upload(a).map_err(|error| error.during("to_banded"))
    }

    /// A square triangle in packed storage, which takes half the memory.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let dense = blas.upload(&[[1.0, 2.0], [3.0, 4.0]])?;
    /// let a = blas.to_packed(dense.upper())?;
    /// assert_eq!(blas.to_dense(&a)?.to_vec()?, [1.0, 0.0, 2.0, 4.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn to_packed<T: Element>(&self, a: impl IntoTriangle<T>) -> Result<PackedMatrix<T>> {
        let a = a.into_view().named("A").square().map_err(|error| error.during("to_packed"))?;
        self.convert("to_packed", a, Layout::packed(a.rows(), a.mat.layout.is_lower(), 1))
    }

    /// A triangle, a band or packed storage as a dense matrix, with zeros for what is not stored.
    pub fn to_dense<T: Element, F: crate::form::Single>(
        &self,
        a: impl IntoView<T, F>,
    ) -> Result<Matrix<T>> {
        let a = a.into_view().named("A");
        self.convert("to_dense", a, Layout::column_major(a.rows(), a.cols(), 1))
    }

    /// A new array that stores the elements of `from` that `like` does.
    fn convert<T: Element, F: Form>(
        &self,
        routine: &'static str,
        from: Operand<'_, T>,
        like: Layout,
    ) -> Result<Array<T, F>> {
        // A unit diagonal is written out, so the result is plain.
        let compact = Compact::like(Layout { structure: Structure::Plain, conj: false, ..like });
        let fills_memory = matches!(like.storage(), Storage::Dense | Storage::Packed);
        let allocate = if fills_memory { Allocation::new } else { Allocation::zeroed };
        // Uninitialised memory is overwritten here, or dropped on an error.
        let mut array =
            Array::new(self, compact, allocate).map_err(|error| error.during(routine))?;
        self.transfer(routine, || Transfer::new(from, array.view_mut().named("the result")))?;
        Ok(array)
    }
}

pub(super) fn dense<T>(shape: impl Shape) -> Result<Compact> {
    element_count::<T>(shape)?;
    let [rows, cols, count] = shape.lens();
    Ok(Compact::like(Layout::column_major(rows, cols, count)))
}
