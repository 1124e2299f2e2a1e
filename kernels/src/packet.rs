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

    /// How many elements lie between `address` and the next place where a packet can start.
    #[inline(always)]
    pub fn lead(address: *const T) -> usize {
        address.addr().wrapping_neg() % 16 / size_of::<T>()
    }

    /// How many of `len` elements from `start` lie before the first packet, and how many packets
    /// follow them.
    #[inline(always)]
    pub fn cut(start: *const T, len: usize) -> (usize, usize) {
        let lead = Self::lead(start).min(len);
        (lead, (len - lead) / Self::LEN)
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
