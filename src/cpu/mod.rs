//! The operations on the CPU.

use ferroblas_kernels::Mat;

use crate::op::{Op, Transfer};
use crate::{Element, Result, Scalar};

/// An operation that the CPU can run.
pub(crate) trait Run {
    /// # Safety
    /// Every operand and coefficient is borrowed host memory, and lists are regular.
    unsafe fn run(&self) -> Result<()>;
}

/// Sets each stored element of `to` to that element of `from`, on the calling thread.
///
/// # Safety
/// Both are host memory of one shape, and they do not overlap.
pub(crate) unsafe fn copy<E: Element>(_from: Mat<E>, _to: Mat<E>) {
    todo!()
}

impl<T: Scalar> Run for Op<'_, T> {
    unsafe fn run(&self) -> Result<()> {
        todo!()
    }
}

impl<E: Element> Run for Transfer<'_, E> {
    unsafe fn run(&self) -> Result<()> {
        todo!()
    }
}

#[cfg(feature = "half")]
impl<H: crate::Half, O: crate::HalfOutput<H>> Run for crate::op::HalfProduct<'_, H, O> {
    unsafe fn run(&self) -> Result<()> {
        todo!()
    }
}
