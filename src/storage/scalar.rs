//! Single values that stay where the handle computes.

use super::Vector;
use crate::{Blas, Element, Result, VecMut, VecRef};

/// One number on the handle's device: the result of a reduction's `_into` form, and a
/// [`Coefficient`](crate::Coefficient) that the host never has to wait for.
#[derive(Debug)]
pub struct DeviceScalar<T: Element>(Vector<T>);

/// A position on the handle's device, written by [`Blas::amax_into`] or [`Blas::amin_into`].
#[derive(Debug)]
pub struct DeviceIndex(pub(crate) DeviceScalar<u64>);

impl Blas {
    /// A copy of `value`.
    pub fn scalar<T: Element>(&self, value: T) -> Result<DeviceScalar<T>> {
        self.vector(&[value]).map(DeviceScalar).map_err(|error| error.during("scalar"))
    }

    /// A position that holds `None`.
    pub fn index(&self) -> Result<DeviceIndex> {
        self.scalar(0).map(DeviceIndex).map_err(|error| error.during("index"))
    }
}

impl<T: Element> DeviceScalar<T> {
    /// The value. Waits for it.
    pub fn get(&self) -> Result<T> {
        Ok(self.0.to_vec()?[0])
    }

    /// The value as a vector of one element.
    pub fn view(&self) -> VecRef<'_, T> {
        self.0.view()
    }

    /// The value as a vector of one element, for writing.
    pub fn view_mut(&mut self) -> VecMut<'_, T> {
        self.0.view_mut()
    }
}

impl DeviceIndex {
    /// The position, or `None` if the vector was empty. Waits for it.
    pub fn get(&self) -> Result<Option<usize>> {
        self.0.get().map(Self::decode)
    }

    #[inline]
    pub(crate) fn decode(position: u64) -> Option<usize> {
        (position as usize).checked_sub(1)
    }
}
