//! The widest value that a thread moves in one instruction.

use core::marker::PhantomData;

use crate::Element;

/// The consecutive elements that fill 16 bytes. It stays in registers if its indices are constants.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Packet<T>([u32; 4], PhantomData<T>);

impl<T: Element> Packet<T> {
    /// Elements in a packet.
    pub const LEN: usize = 16 / size_of::<T>();

    /// Whether a packet can start at `address`.
    #[inline(always)]
    pub fn fits(address: *const T) -> bool {
        address.addr().is_multiple_of(16)
    }

    /// The packet of `element(0)`, `element(1)` and so on.
    #[inline(always)]
    pub fn from_fn(mut element: impl FnMut(usize) -> T) -> Self {
        let mut words = [0_u32; 4];
        for index in 0..Self::LEN {
            // SAFETY: `LEN` elements fit in the words.
            unsafe { words.as_mut_ptr().cast::<T>().add(index).write_unaligned(element(index)) };
        }
        Self(words, PhantomData)
    }

    /// Element `index`.
    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        assert!(index < Self::LEN);
        // SAFETY: the index is in range, and any bits are an element.
        unsafe { self.0.as_ptr().cast::<T>().add(index).read_unaligned() }
    }
}
