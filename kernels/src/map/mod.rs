//! Kernels that work on one element at a time.
//!
//! A [`Rule`] says what happens to an element. [`Stream`] applies it to vectors and contiguous memory,
//! [`Transpose`] to matrices stored in opposite orders and [`Sweep`] to any dense layout. [`Convert`]
//! copies between storage schemes.

mod convert;
mod rules;
mod stream;
mod sweep;
mod transpose;

pub use convert::Convert;
pub use rules::{Combine, Duplicate, Multiply, Rotate, Scale, Swap};
pub use stream::{Runs, Stream};
pub use sweep::Sweep;
pub use transpose::Transpose;

use crate::{Element, Thread};

/// How elements x and y give an element z, and perhaps a new y.
pub trait Rule: Copy {
    /// The type of all three.
    type Element: Element;
    /// The coefficients, once they are known.
    type Values: Copy;
    /// The kernels' family name.
    const NAME: &'static str;
    /// Whether y is an output too.
    const WRITES_Y: bool = false;

    /// Fetches the coefficients.
    ///
    /// # Safety
    /// They are in device memory.
    unsafe fn resolve(&self, thread: impl Thread) -> Self::Values;
    /// Whether x and y are read. One that is not is passed as zero.
    fn reads(values: Self::Values) -> [bool; 2];
    /// z and the new y.
    fn apply(values: Self::Values, x: Self::Element, y: Self::Element) -> [Self::Element; 2];
}
