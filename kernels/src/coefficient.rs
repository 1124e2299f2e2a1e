//! A coefficient that may not be known until the kernel runs.

use core::ptr;

use crate::{Scalar, Thread};

/// `factor · numerator / denominator`, the last two being optional and in device memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Coefficient<T> {
    /// The part that the host knows.
    pub factor: T,
    /// Null stands for 1.
    pub numerator: *const T,
    /// Null stands for 1.
    pub denominator: *const T,
    /// Whether the pointers lead to `T::Real` rather than `T`.
    pub points_to_reals: bool,
}

// SAFETY: only addresses; whoever dereferences them answers for that.
unsafe impl<T: Send> Send for Coefficient<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Coefficient<T> {}

impl<T: Scalar> Coefficient<T> {
    /// A value that the host knows.
    #[inline(always)]
    pub const fn new(factor: T) -> Self {
        Self { factor, numerator: ptr::null(), denominator: ptr::null(), points_to_reals: false }
    }

    /// The value, if the host knows it.
    #[inline(always)]
    pub fn known(&self) -> Option<T> {
        (self.numerator.is_null() && self.denominator.is_null()).then_some(self.factor)
    }

    /// The value.
    ///
    /// # Safety
    /// The pointers are null or lead to device memory.
    #[inline(always)]
    pub unsafe fn resolve(&self, thread: impl Thread) -> T {
        // SAFETY: the caller vouches for the pointers, and the flag gives their type.
        let read = |pointer: *const T| unsafe {
            if self.points_to_reals {
                T::from_real(thread.load(pointer.cast()))
            } else {
                thread.load(pointer)
            }
        };
        let mut value = self.factor;
        if !self.numerator.is_null() {
            value = read(self.numerator).scaled(value);
        }
        if !self.denominator.is_null() {
            value = value.divide(read(self.denominator));
        }
        value
    }
}
