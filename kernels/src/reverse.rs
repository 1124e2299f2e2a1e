//! Reverses runs of elements in place. A block takes one run and turns it round in shared memory.

use crate::{Element, Geometry, Kernel, Limits, Name, Thread};

/// Reverses each of `runs` consecutive runs of `LEN` elements.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Reverse<T, const LEN: usize> {
    /// The first element.
    pub data: *mut T,
    /// The number of runs.
    pub runs: u32,
}

impl<T: Element, const LEN: usize> Kernel for Reverse<T, LEN> {
    const NAME: Name = Name { family: "reverse", element: T::KIND, variant: &[LEN] };
    const MAX_THREADS: u32 = LEN as u32;

    fn geometry(&self, _: &Limits) -> Geometry {
        let shared_bytes = size_of::<[T; LEN]>() as u32;
        Geometry { blocks: self.runs, threads: Self::MAX_THREADS, shared_bytes }
    }

    unsafe fn run(&self, thread: impl Thread) {
        let index = thread.index();
        let element = self.data.wrapping_add(thread.block() as usize * LEN + index as usize);
        // SAFETY: each thread has one element and one slot, which is read only after the barrier.
        unsafe {
            thread.store_shared(index, thread.load(element));
            thread.barrier();
            thread.store(element, thread.load_shared(Self::MAX_THREADS - 1 - index));
        }
    }
}
