//! A run of elements in any [`Place`].

use std::any::Any;
use std::sync::Mutex;

use ferroblas::{Access, Blas, Element, IntoView, IntoViewMut, Pinned, VecMut, VecRef};
use ferroblas::{Vector, View, form};

use super::{Place, Result};

/// Pinning memory is slow and holds up every thread, so buffers of this length are used again.
const SPARE_LEN: usize = 1 << 14;
static SPARE_PINNED: Mutex<Vec<Box<dyn Any + Send>>> = Mutex::new(Vec::new());

pub struct Memory<T: Element> {
    blas: &'static Blas,
    len: usize,
    owner: Owner<T>,
}

enum Owner<T> {
    Host(Vec<T>),
    Device(Vector<T>),
    Pinned(Box<Pinned<T>>),
    /// The elements start `align_of::<T>()` bytes in.
    Foreign(Vector<u64>),
}

impl<T: Element> Memory<T> {
    pub fn new(blas: &'static Blas, place: Place, elements: &[T]) -> Result<Self> {
        let len = elements.len();
        let owner = match place {
            Place::Host => Owner::Host(elements.to_vec()),
            Place::Device => Owner::Device(blas.vector(elements)?),
            Place::Pinned => Owner::Pinned(pinned(blas, len)?),
            Place::Borrowed => Owner::Foreign(blas.zeros(size_of_val(elements).div_ceil(8) + 1)?),
        };
        let mut memory = Self { blas, len, owner };
        if matches!(place, Place::Pinned | Place::Borrowed) {
            memory.write(elements)?;
        }
        Ok(memory)
    }

    pub fn write(&mut self, elements: &[T]) -> Result<()> {
        match &mut self.owner {
            Owner::Host(host) => host.copy_from_slice(elements),
            Owner::Device(device) => self.blas.copy(elements, device)?,
            Owner::Pinned(pinned) => pinned.as_mut_slice()?[..self.len].copy_from_slice(elements),
            Owner::Foreign(foreign) => {
                let mut words = vec![0; foreign.len()];
                Self::inside(&mut words, self.len).copy_from_slice(elements);
                self.blas.copy(&words, foreign)?;
            }
        }
        Ok(())
    }

    pub fn read(&self) -> Result<Vec<T>> {
        Ok(match &self.owner {
            Owner::Host(host) => host.clone(),
            Owner::Device(device) => device.to_vec()?,
            Owner::Pinned(pinned) => pinned.as_slice()?[..self.len].to_vec(),
            Owner::Foreign(foreign) => Self::inside(&mut foreign.to_vec()?, self.len).to_vec(),
        })
    }

    pub fn view(&self) -> VecRef<'_, T> {
        match &self.owner {
            Owner::Host(host) => host.into_view(),
            Owner::Device(device) => device.view(),
            Owner::Pinned(pinned) => pinned.view().slice(..self.len),
            Owner::Foreign(foreign) => Self::borrow(self.blas, foreign.view(), self.len),
        }
    }

    pub fn view_mut(&mut self) -> VecMut<'_, T> {
        match &mut self.owner {
            Owner::Host(host) => host.into_view_mut(),
            Owner::Device(device) => device.view_mut(),
            Owner::Pinned(pinned) => pinned.view_mut().slice(..self.len),
            Owner::Foreign(foreign) => Self::borrow(self.blas, foreign.view_mut(), self.len),
        }
    }

    fn borrow<'a, A: Access>(
        blas: &'a Blas,
        words: View<'a, u64, form::Vector, A>,
        len: usize,
    ) -> View<'a, T, form::Vector, A> {
        let first = words.as_ptr().cast_mut().wrapping_byte_add(align_of::<T>()).cast();
        // SAFETY: the view takes over the borrow of words that have room for it, and every use of
        // them, their release too, is on the stream of `blas`.
        unsafe { View::from_raw_parts(blas, first, len, 1) }.expect("the length is small")
    }

    fn inside(words: &mut [u64], len: usize) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
        bytemuck::cast_slice_mut(&mut bytes[align_of::<T>()..][..len * size_of::<T>()])
    }
}

fn pinned<T: Element>(blas: &Blas, len: usize) -> Result<Box<Pinned<T>>> {
    if len <= SPARE_LEN && blas.device().is_some() {
        let mut spares = SPARE_PINNED.lock().unwrap();
        if let Some(index) = spares.iter().position(|spare| spare.is::<Pinned<T>>()) {
            return Ok(spares.swap_remove(index).downcast().expect("the type was checked"));
        }
    }
    Ok(Box::new(blas.pinned(len.max(SPARE_LEN))?))
}

impl<T: Element> Drop for Memory<T> {
    fn drop(&mut self) {
        if let Owner::Pinned(pinned) = std::mem::replace(&mut self.owner, Owner::Host(Vec::new()))
            && self.len <= SPARE_LEN
            && self.blas.device().is_some()
        {
            SPARE_PINNED.lock().unwrap().push(pinned);
        }
    }
}
