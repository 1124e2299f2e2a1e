//! What a launcher needs to know about a kernel.

use crate::{Kind, Thread};

/// Identifies one compiled instance of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    /// The kernel, in snake case.
    pub family: &'static str,
    /// Its element type.
    pub element: Kind,
    /// Its constant parameters, if it has any.
    pub variant: &'static [usize],
}

/// The properties of a device that launch geometry depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Compute capability, major and minor.
    pub capability: (u32, u32),
    /// Streaming multiprocessors.
    pub multiprocessors: u32,
    /// The most shared memory that a block can ask for, in bytes.
    pub shared_bytes: u32,
}

/// The size of one launch. Grids and blocks are one-dimensional.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// Blocks in the grid.
    pub blocks: u32,
    /// Threads in a block: whole warps, at most [`Kernel::MAX_THREADS`].
    pub threads: u32,
    /// Shared memory for each block, in bytes.
    pub shared_bytes: u32,
}

/// A GPU kernel. `Self` is `repr(C)` and is its only parameter.
pub trait Kernel: Copy {
    /// Selects the compiled module.
    const NAME: Name;
    /// The largest block that [`Kernel::geometry`] asks for.
    const MAX_THREADS: u32;

    /// The launch that covers the work.
    fn geometry(&self, device: &Limits) -> Geometry;

    /// The part of the work that falls to `thread`.
    ///
    /// # Safety
    /// The launch has [`Kernel::geometry`]. Every element that the parameters describe is device
    /// memory aligned to its size, and no output overlaps another operand.
    unsafe fn run(&self, thread: impl Thread);
}
