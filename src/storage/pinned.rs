//! Host memory that a GPU copies without the host waiting.

use std::{fmt, slice};

use super::create::dense;
use super::{Array, Memory};
use crate::cuda::Allocation;
use crate::form::{self, Dense, Shape};
use crate::{Blas, Element, Exclusive, Result, View};

/// Page-locked host memory, column-major, made by [`Blas::pinned`].
///
/// It is an operand like any container, but a call that uses it returns without waiting:
/// [`Blas::copy`] to or from it is an asynchronous transfer. The wait happens when the host asks
/// for the elements.
///
/// ```
/// # let blas = ferroblas::Blas::new()?;
/// let (mut host, mut x) = (blas.pinned(2)?, blas.zeros(2)?);
/// host.as_mut_slice()?.copy_from_slice(&[1.0, 2.0]);
/// blas.copy(&host, &mut x)?;
/// blas.scal(2.0, &mut x)?;
/// blas.copy(&x, &mut host)?;
/// assert_eq!(host.as_slice()?, [2.0, 4.0]); // the only wait
/// # Ok::<(), ferroblas::Error>(())
/// ```
pub struct Pinned<T, F = form::Vector>(Array<T, F>);

impl Blas {
    /// Zeros in pinned host memory, of a shape as for [`zeros`](Self::zeros).
    pub fn pinned<T: Element, S: Shape>(&self, shape: S) -> Result<Pinned<T, S::Form>> {
        let array = dense::<T>(shape).and_then(|dense| Array::new(self, dense, Allocation::pinned));
        array.map(Pinned).map_err(|error| error.during("pinned"))
    }
}

impl<T: Element, F: Dense> Pinned<T, F> {
    /// All the elements, as an input.
    pub fn view(&self) -> View<'_, T, F> {
        self.0.view()
    }

    /// All the elements, as an output.
    pub fn view_mut(&mut self) -> View<'_, T, F, Exclusive> {
        self.0.view_mut()
    }

    /// The elements, once the GPU is done with them.
    pub fn as_slice(&self) -> Result<&[T]> {
        match &self.0.memory {
            Memory::Host(elements) => Ok(elements),
            Memory::Gpu(pinned) => {
                let len = idle_len::<T>(pinned)?;
                // SAFETY: it is idle, and the GPU cannot be told to write it during this borrow.
                Ok(unsafe { slice::from_raw_parts(pinned.address(), len) })
            }
        }
    }

    /// The elements for writing, once the GPU is done with them.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        match &mut self.0.memory {
            Memory::Host(elements) => Ok(elements),
            Memory::Gpu(pinned) => {
                let len = idle_len::<T>(pinned)?;
                // SAFETY: it is idle, and the GPU cannot be told to use it during this borrow.
                Ok(unsafe { slice::from_raw_parts_mut(pinned.address(), len) })
            }
        }
    }
}

fn idle_len<T>(pinned: &Allocation) -> Result<usize> {
    pinned.wait_until_idle().map(|()| pinned.bytes() / size_of::<T>())
}

impl<T: Element, F: Dense> fmt::Debug for Pinned<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in pinned memory", self.view().named("the array"))
    }
}
