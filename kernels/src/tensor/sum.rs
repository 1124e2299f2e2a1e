//! Adding up the slices of a product.
//!
//! A warp takes neighbouring elements. Where there are many slices, several of its lanes share one
//! element, so that all of its terms are in flight at once. The order of the sum is fixed.

use core::array;

use super::Tiling;
use crate::{
    Coefficient, Geometry, Kernel, Limits, Mat, Name, Product, Scalar, Target, Thread, WARP,
    linear_combination,
};

/// The loads that a lane has in flight.
const TERMS: usize = 8;

/// `C ← α·ΣPᵢ + β·C` on the stored elements of C.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SumSlices<T> {
    alpha: Coefficient<T>,
    beta: Coefficient<T>,
    c: Mat<T>,
    partials: *const T,
    slices: u32,
    /// log₂ of the elements that a warp takes.
    shift: u32,
    admits_next: bool,
}

impl<T: Scalar> SumSlices<T> {
    /// Finishes `product` from the results of the slices of `tiling` for each matrix of C. Those are
    /// column-major with no gaps, and have fewer than 2³¹ elements in all.
    pub fn new(product: &Product<T>, partials: *const T, tiling: Tiling) -> Self {
        let (Product { alpha, beta, c, .. }, Tiling { slices, admits_next, .. }) =
            (*product, tiling);
        let sharing = slices.div_ceil(TERMS as u32).next_power_of_two().min(WARP);
        Self { alpha, beta, c, partials, slices, shift: (WARP / sharing).ilog2(), admits_next }
    }
}

impl<T: Scalar> Kernel for SumSlices<T> {
    const NAME: Name = Name { family: "sum_slices", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = 128;
    const TARGET: Target = Tiling::TARGET;
    const WAITS_BY_ITSELF: bool = true;

    fn geometry(&self, _: &Limits) -> Geometry {
        let elements = self.c.rows() * self.c.cols() * self.c.count();
        Geometry::for_threads(elements * (WARP >> self.shift) as usize, Self::MAX_THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        if self.admits_next {
            thread.admit_next_kernel();
        }
        let (rows, size) = (self.c.rows() as u32, (self.c.rows() * self.c.cols()) as u32);
        let (lane, sharing) = (thread.index() % WARP, WARP >> self.shift);
        let warp = (thread.index_in_grid() / WARP as usize) as u32;
        let element = (warp << self.shift) + lane % (1 << self.shift);
        let (matrix, within) = (element / size, element % size);
        let (row, col) = ((within % rows) as usize, (within / rows) as usize);
        let is_stored = (matrix as usize) < self.c.count() && self.c.layout.stores(row, col);

        thread.await_earlier_kernels();
        let mut sum = T::ZERO;
        let mut slice = if is_stored { lane >> self.shift } else { self.slices };
        while slice < self.slices {
            let terms: [T; TERMS] = array::from_fn(|term| {
                let slice = slice + term as u32 * sharing;
                if slice >= self.slices {
                    return T::ZERO;
                }
                let index = (matrix * self.slices + slice) * size + within;
                // SAFETY: every slice has the elements that C stores.
                unsafe { thread.load(self.partials.add(index as usize)) }
            });
            sum = terms.iter().fold(sum, |sum, &term| sum + term);
            slice += TERMS as u32 * sharing;
        }
        let mut distance = 1 << self.shift;
        while distance < WARP {
            sum += thread.shuffle(sum, lane ^ distance);
            distance *= 2;
        }
        if !is_stored || lane >> self.shift != 0 {
            return;
        }
        // SAFETY: the element is stored, and this thread's alone.
        unsafe {
            let (alpha, beta) = (self.alpha.resolve(thread), self.beta.resolve(thread));
            let at = self.c.fetch(thread, matrix as usize).at(row, col);
            let old = if beta == T::ZERO { T::ZERO } else { thread.load(at) };
            let value = linear_combination(alpha, sum, beta, old);
            thread.store(at, self.c.constrain(row, col, value));
        }
    }
}
