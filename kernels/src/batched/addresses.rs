//! The table of addresses that cuBLAS takes for a batch.

use crate::{Element, Geometry, Kernel, Kind, Limits, Mat, Name, Thread};

/// Writes the address of each matrix, one to a thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Addresses {
    /// The batch, counted in 4-byte words.
    batch: Mat<u32>,
    table: *mut *mut u32,
}

impl Addresses {
    /// The kernel for a batch whose elements are whole words.
    pub fn new<T: Element>(mat: Mat<T>, table: *mut *mut T) -> Self {
        let mut batch = Mat {
            origin: mat.origin.cast(),
            list: mat.list.cast(),
            list_alignment: mat.list_alignment,
            layout: mat.layout,
        };
        batch.layout.batch.stride *= size_of::<T>() as isize / 4;
        Self { batch, table: table.cast() }
    }
}

impl Kernel for Addresses {
    const NAME: Name = Name { family: "addresses", element: Kind::U32, variant: &[] };
    const MAX_THREADS: u32 = 256;

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry::for_threads(self.batch.count(), Self::MAX_THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let matrix = thread.index_in_grid();
        if matrix < self.batch.count() {
            // SAFETY: the table has an entry for each matrix.
            unsafe {
                thread.store(self.table.add(matrix), self.batch.fetch(thread, matrix).origin)
            };
        }
    }
}
