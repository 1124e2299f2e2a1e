//! Typed device memory and copies in every direction.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Allocation, Device, Intent, Stream, Uses};
use crate::Result;
use crate::error::{invalid, require};

/// An array in a GPU's memory, made by [`Stream::zeros`]. Dropping it does not wait.
#[derive(Debug)]
pub struct Buffer<T> {
    pub(super) allocation: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The GPU that holds it.
    pub fn device(&self) -> Device {
        self.allocation.device()
    }

    fn end(&self, intent: Intent) -> End<'_, T> {
        End {
            start: self.allocation.address(),
            len: self.len,
            device: Some((&self.allocation, intent)),
        }
    }
}

/// One side of a copy.
struct End<'a, T> {
    start: *mut T,
    len: usize,
    device: Option<(&'a Allocation, Intent)>,
}

impl Stream {
    /// Allocates `len` zeros.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = len
            .checked_mul(size_of::<T>())
            .ok_or_else(|| invalid!("{len} elements are too many"))?;
        Ok(Buffer { allocation: Allocation::zeroed(self, bytes)?, len, element: PhantomData })
    }

    /// Copies from the host, and waits for it.
    pub fn upload<T: Pod>(&self, from: &[T], to: &mut Buffer<T>) -> Result<()> {
        let from = End { start: from.as_ptr().cast_mut(), len: from.len(), device: None };
        self.transfer(from, to.end(Intent::Write))
    }

    /// Copies to the host, and waits for it.
    pub fn download<T: Pod>(&self, from: &Buffer<T>, to: &mut [T]) -> Result<()> {
        self.transfer(
            from.end(Intent::Read),
            End { start: to.as_mut_ptr(), len: to.len(), device: None },
        )
    }

    /// Enqueues a copy within a GPU or between two.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        self.transfer(from.end(Intent::Read), to.end(Intent::Write))
    }

    fn transfer<T>(&self, from: End<'_, T>, to: End<'_, T>) -> Result<()> {
        require!(from.len == to.len, "cannot copy {} elements onto {}", from.len, to.len);
        let copied = Uses::from_iter(from.device.into_iter().chain(to.device)).order(self, || {
            // SAFETY: buffers outlive their ordered uses, and host memory the wait below.
            unsafe {
                self.copy_bytes(from.start.cast(), to.start.cast(), from.len * size_of::<T>())
            }
        });
        if from.device.is_none() || to.device.is_none() {
            self.synchronize()?;
        }
        copied
    }
}
