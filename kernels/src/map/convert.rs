//! A copy between any two storage schemes.
//!
//! Threads are laid over the elements that the destination stores, counted from the top of each
//! column, so a narrow band takes time for its diagonals alone.

use crate::{Cover, Element, Geometry, Kernel, Limits, Mat, Name, Thread};

/// Sets each stored element of one operand to that element of another, stored or implied.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Convert<T> {
    from: Mat<T>,
    to: Mat<T>,
    cover: Cover,
}

impl<T: Element> Convert<T> {
    /// The two may be the same elements, but must not overlap otherwise.
    pub fn new(from: Mat<T>, to: Mat<T>) -> Self {
        let (from, to) = if to.layout.is_row_major() { (from.t(), to.t()) } else { (from, to) };
        let height = to.rows().min((to.layout.below + to.layout.above).saturating_add(1));
        Self { from, to, cover: Cover::new([height, to.cols(), to.count()], 1, 1) }
    }
}

impl<T: Element> Kernel for Convert<T> {
    const NAME: Name = Name { family: "convert", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = Cover::THREADS;

    fn geometry(&self, _: &Limits) -> Geometry {
        self.cover.geometry()
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let [depth, col, matrix] = self.cover.first(thread);
        let row = col.saturating_sub(self.to.layout.above) + depth;
        if matrix < self.to.count() && self.to.layout.stores(row, col) {
            // SAFETY: only stored elements are touched, and each is written by one thread.
            unsafe {
                let value = self.from.fetch(thread, matrix).element(row, col, |at| thread.load(at));
                thread.store(self.to.fetch(thread, matrix).at(row, col), value);
            }
        }
    }
}
