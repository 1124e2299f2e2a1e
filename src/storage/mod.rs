//! Owned containers, which live where their handle computes.

mod create;
mod forward;
mod pinned;
mod scalar;

use std::fmt;
use std::marker::PhantomData;

use ferroblas_kernels::{Layout, Mat};
pub use pinned::Pinned;
pub use scalar::{DeviceIndex, DeviceScalar};

use crate::cuda::Allocation;
use crate::form::{self, Form};
use crate::op::{Compact, Home, Place};
use crate::{Access, Blas, Element, ErrorKind, Exclusive, Result, View};

/// Elements of [form](form) `F` in the memory of the handle that made them.
///
/// A container can be used with any handle on the same device, and keeps its own handle alive.
/// Its view methods are shorthand: `a.t()` is `a.view().t()`, and `a.row_mut(0)` is
/// `a.view_mut().row(0)`.
pub struct Array<T, F> {
    memory: Memory<T>,
    /// Where in `memory` element (0, 0) is.
    origin: usize,
    layout: Layout,
    blas: Blas,
    form: PhantomData<F>,
}

/// A vector.
pub type Vector<T> = Array<T, form::Vector>;
/// A column-major matrix.
pub type Matrix<T> = Array<T, form::Matrix>;
/// Column-major matrices of one shape, one after the other.
pub type Batch<T> = Array<T, form::Batch>;
/// A matrix in band storage, made by [`Blas::to_banded`].
pub type BandedMatrix<T> = Array<T, form::Banded>;
/// A triangle in packed storage, made by [`Blas::to_packed`].
pub type PackedMatrix<T> = Array<T, form::Packed>;

enum Memory<T> {
    Host(Vec<T>),
    Gpu(Allocation),
}

/// `len` zeros on the host, or an error where `vec!` would abort.
pub(crate) fn zeroed_vec<T: Element>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    bytemuck::try_zeroed_vec(len).map_err(|()| ErrorKind::OutOfMemory { bytes }.into())
}

impl<T: Element, F: Form> Array<T, F> {
    /// Takes host memory on a CPU handle; on a GPU handle, what `allocate` gives.
    fn new(
        blas: &Blas,
        Compact { layout, origin, len }: Compact,
        allocate: fn(&crate::cuda::Stream, usize) -> Result<Allocation>,
    ) -> Result<Self> {
        let memory = match blas.stream() {
            Some(stream) => Memory::Gpu(allocate(stream, len.saturating_mul(size_of::<T>()))?),
            None => Memory::Host(zeroed_vec(len)?),
        };
        Ok(Self { memory, origin, layout, blas: blas.clone(), form: PhantomData })
    }

    /// All the elements, for reading.
    #[inline]
    pub fn view(&self) -> View<'_, T, F> {
        let start = match &self.memory {
            Memory::Host(elements) => elements.as_ptr().cast_mut(),
            Memory::Gpu(allocation) => allocation.address(),
        };
        // SAFETY: a shared borrow gives a shared view.
        unsafe { self.view_from(start) }
    }

    /// All the elements, for writing.
    #[inline]
    pub fn view_mut(&mut self) -> View<'_, T, F, Exclusive> {
        let start = match &mut self.memory {
            Memory::Host(elements) => elements.as_mut_ptr(),
            Memory::Gpu(allocation) => allocation.address(),
        };
        // SAFETY: an exclusive borrow gives an exclusive view.
        unsafe { self.view_from(start) }
    }

    /// # Safety
    /// `start` is the address of `memory`, borrowed with access `A`.
    #[inline]
    unsafe fn view_from<A: Access>(&self, start: *mut T) -> View<'_, T, F, A> {
        let home = match &self.memory {
            Memory::Host(_) => Home::Host,
            Memory::Gpu(allocation) => {
                Home::Gpu { owner: &self.blas, allocation: Some(allocation) }
            }
        };
        // SAFETY: a `Compact` layout lies within its length and does not overlap itself.
        unsafe {
            View::new(Mat::new(start.wrapping_add(self.origin), self.layout), Place::One(home))
        }
    }

    /// A copy on the same handle.
    pub fn try_clone(&self) -> Result<Self> {
        self.blas.upload(self)
    }
}

impl<T: Element, F: Form> fmt::Debug for Array<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.view().named("the array"), self.blas)
    }
}
