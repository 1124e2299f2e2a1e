//! A matrix in any storage times a vector.
//!
//! Several threads share a row and take its columns in turn. Those that are neighbours in a warp
//! read neighbouring elements: of a column if A is stored by columns, else of a row. Their sums
//! meet in shared memory. Only columns that the structure leaves nonzero are visited.

use core::array;

use crate::{Geometry, Kernel, Limits, Name, Product, Scalar, Thread, WARP, linear_combination};

const THREADS: u32 = 256;
/// Elements that a thread has in flight.
const TURNS: usize = 4;

/// `y ← α·A·x + β·y` for one matrix.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MatVec<T> {
    product: Product<T>,
    /// Threads for each row, a power of two.
    slices: u32,
    by_rows: bool,
}

impl<T: Scalar> MatVec<T> {
    /// The kernel for a product whose B and C are columns.
    pub fn new(product: Product<T>) -> Self {
        let layout = product.a.layout;
        let width =
            layout.cols.len.min(layout.below.max(layout.above).saturating_mul(2).saturating_add(1));
        let slices = width.div_ceil(4 * TURNS).min(WARP as usize).next_power_of_two() as u32;
        Self { product, slices, by_rows: layout.is_row_major() }
    }
}

impl<T: Scalar> Kernel for MatVec<T> {
    const NAME: Name = Name { family: "matvec", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;

    fn geometry(&self, _: &Limits) -> Geometry {
        let blocks = self.product.a.rows().div_ceil((THREADS / self.slices) as usize);
        Geometry { shared_bytes: THREADS * size_of::<T>() as u32, ..Geometry::new(blocks, THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let Product { a, b: x, c: y, .. } = &self.product;
        let (index, slices, height) = (thread.index(), self.slices, THREADS / self.slices);
        let (local_row, slice) = if self.by_rows {
            (index / slices, index % slices)
        } else {
            (index % height, index / height)
        };
        let row = thread.block() as usize * height as usize + local_row as usize;
        // SAFETY: only elements within the operands are read, and one thread writes each of y.
        unsafe {
            let (alpha, beta) =
                (self.product.alpha.resolve(thread), self.product.beta.resolve(thread));
            let cols =
                if row < a.rows() && alpha != T::ZERO { a.layout.nonzero_cols(row) } else { 0..0 };
            // Rows whose columns start a little apart still visit them together.
            let mut first = (cols.start & !(slices as usize - 1)) + slice as usize;
            let mut sum = T::ZERO;
            while first < cols.end {
                let terms: [_; TURNS] =
                    array::from_fn(|turn| match first + turn * slices as usize {
                        col if cols.contains(&col) => (
                            a.element(row, col, |at| thread.load(at)),
                            x.decode(thread.load(x.at(col, 0))),
                        ),
                        _ => (T::ZERO, T::ZERO),
                    });
                sum = terms.iter().fold(sum, |sum, &(a, x)| a.fma(x, sum));
                first += TURNS * slices as usize;
            }

            thread.store_shared(slice * height + local_row, sum);
            thread.barrier();
            if slice == 0 && row < a.rows() {
                let sum = (1..slices)
                    .fold(sum, |sum, other| sum + thread.load_shared(other * height + local_row));
                let old = if beta == T::ZERO { T::ZERO } else { thread.load(y.at(row, 0)) };
                thread.store(y.at(row, 0), linear_combination(alpha, sum, beta, old));
            }
        }
    }
}
