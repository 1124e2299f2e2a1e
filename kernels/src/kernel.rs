//! What a launcher needs to know about a kernel.

use crate::{Name, Thread};

/// The instruction set that a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// Turing and everything newer.
    Sm75,
    /// Adds asynchronous copies to shared memory.
    Sm80,
    /// Adds [`Thread::mma_f64`].
    Sm90,
    /// Adds the instructions that only Hopper has.
    Sm90a,
}

impl Target {
    /// Whether a device of this compute capability runs the code.
    pub fn runs_on(self, capability: (u32, u32)) -> bool {
        match self {
            Self::Sm75 => capability >= (7, 5),
            Self::Sm80 => capability >= (8, 0),
            Self::Sm90 => capability >= (9, 0),
            Self::Sm90a => capability == (9, 0),
        }
    }

    /// The name that compilers know it by.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sm75 => "sm_75",
            Self::Sm80 => "sm_80",
            Self::Sm90 => "sm_90",
            Self::Sm90a => "sm_90a",
        }
    }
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

impl Geometry {
    /// A launch with no shared memory. A grid too large to count is one that the driver refuses.
    pub fn new(blocks: usize, threads: u32) -> Self {
        Self { blocks: blocks.try_into().unwrap_or(u32::MAX), threads, shared_bytes: 0 }
    }

    /// At least `total` threads, in blocks of `threads`.
    pub fn for_threads(total: usize, threads: u32) -> Self {
        Self::new(total.div_ceil(threads as usize), threads)
    }
}

/// A GPU kernel. `Self` is `repr(C)` and is its only parameter.
pub trait Kernel: Copy {
    /// Selects the compiled module.
    const NAME: Name;
    /// The largest block that [`Kernel::geometry`] asks for.
    const MAX_THREADS: u32;
    /// Registers are rationed so that this many blocks fit on a multiprocessor.
    const MIN_BLOCKS: Option<u32> = None;
    /// The instruction set, and so the devices that run the kernel.
    const TARGET: Target = Target::Sm75;
    /// Whether it calls [`Thread::await_earlier_kernels`]. Other kernels wait before they start.
    const WAITS_BY_ITSELF: bool = false;

    /// The launch that covers the work.
    fn geometry(&self, device: &Limits) -> Geometry;

    /// How many consecutive blocks run as a cluster, which takes [`Target::Sm90`] if it is over 1.
    fn cluster(&self) -> u32 {
        1
    }

    /// The part of the work that falls to `thread`.
    ///
    /// # Safety
    /// The launch has [`Kernel::geometry`]. Every element that the parameters describe is device
    /// memory aligned to its size, and an output overlaps another operand only where the kernel
    /// allows it.
    unsafe fn run(&self, thread: impl Thread);
}
