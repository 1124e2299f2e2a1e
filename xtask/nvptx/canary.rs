//! Kernels of the shapes in which a compiler may copy a barrier into both arms of a branch, so that the
//! threads of a block wait at different ones, as rustc 1.95 did (rust-lang/rust#137086). Each has one barrier.

#![no_std]
#![feature(abi_ptx)]

use ferroblas_kernels::{Geometry, GpuThread, Kernel, Kind, Limits, Name, Thread};

#[derive(Clone, Copy)]
struct Canary;

impl Kernel for Canary {
    const NAME: Name = Name { family: "canary", element: Kind::U32, variant: &[] };
    const MAX_THREADS: u32 = 64;

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry { blocks: 1, threads: Self::MAX_THREADS, shared_bytes: 0 }
    }

    unsafe fn run(&self, _: impl Thread) {}
}

macro_rules! canary {
    ($name:ident, $barrier:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(words: *mut u32) {
            let thread = GpuThread::<Canary>::CURRENT;
            let index = thread.index();
            if index == 0 {
                // SAFETY: never launched.
                unsafe { thread.store(words, 1) };
            }
            thread.$barrier();
            if index == 0 {
                // SAFETY: never launched.
                unsafe { thread.store(words.add(1), 2) };
            }
        }
    };
}

canary!(block, barrier);
canary!(warp, warp_barrier);
