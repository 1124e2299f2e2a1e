//! Batched products too small, or too thin, to be worth staging in shared memory.
//!
//! A thread computes one element of C in each of a few matrices, straight from global memory, with
//! the loads of `K` terms for each in flight at once. Neighbouring threads take neighbouring
//! elements, so what they share comes from the first-level cache.

use core::array;

use crate::{
    Divisor, Geometry, Kernel, Limits, Mat, Name, Product, Scalar, Thread, WARP, linear_combination,
};

/// Threads in a block, unless one matrix needs more: 128 was as fast as 256, or up to 3% faster.
const THREADS: u32 = 128;
/// The length of arrays with an entry for each turn. Entries that are never stored cost nothing.
const MOST_TURNS: usize = 4;

/// `Cᵢ ← α·Aᵢ·Bᵢ + β·Cᵢ` for dense matrices whose C has at most [`Kernel::MAX_THREADS`] elements.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Direct<T, const K: usize> {
    product: Product<T>,
    rows: Divisor,
    cols: Divisor,
    /// Matrices that a block's threads cover at once.
    abreast: u32,
}

impl<T: Scalar, const K: usize> Direct<T, K> {
    /// Matrices for each thread: enough to have 64 bytes of A in flight.
    const TURNS: usize = 64_usize.div_ceil(K * size_of::<T>());

    /// The kernel for `product`.
    pub fn new(product: Product<T>) -> Self {
        let (rows, cols) = (product.c.rows() as u32, product.c.cols() as u32);
        Self {
            product,
            rows: Divisor::new(rows),
            cols: Divisor::new(cols),
            abreast: (THREADS / (rows * cols)).max(1),
        }
    }
}

impl<T: Scalar, const K: usize> Kernel for Direct<T, K> {
    const NAME: Name = Name { family: "direct", element: T::KIND, variant: &[K] };
    const MAX_THREADS: u32 = 256;
    const MIN_BLOCKS: Option<u32> = Some(if K * size_of::<T>() <= 64 { 3 } else { 2 });

    fn geometry(&self, _: &Limits) -> Geometry {
        let threads = (self.abreast * self.rows.value * self.cols.value).next_multiple_of(WARP);
        Geometry::new(self.product.c.count().div_ceil(self.abreast as usize * Self::TURNS), threads)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let Product { a, b, c, .. } = &self.product;
        let (rest, row) = self.rows.div_rem(thread.index());
        let (lane, col) = self.cols.div_rem(rest);
        let first = thread.block() as usize * (self.abreast as usize * Self::TURNS) + lane as usize;
        if lane >= self.abreast || first >= c.count() {
            return;
        }
        let matrix = |turn: usize| first + turn * self.abreast as usize;
        // SAFETY: a turn past the last matrix reads that one again and stores nothing.
        unsafe {
            let starts = |mat: &Mat<T>, row: u32, col: u32| -> [*mut T; MOST_TURNS] {
                let offset =
                    row as isize * mat.layout.rows.stride + col as isize * mat.layout.cols.stride;
                array::from_fn(|turn| {
                    mat.fetch(thread, matrix(turn).min(c.count() - 1)).origin.offset(offset)
                })
            };
            let (mut a_at, mut b_at, c_at) =
                (starts(a, row, 0), starts(b, 0, col), starts(c, row, col));
            let (a_step, b_step) = (a.layout.cols.stride, b.layout.rows.stride);
            let (alpha, beta) =
                (self.product.alpha.resolve(thread), self.product.beta.resolve(thread));

            let mut sums = [T::ZERO; MOST_TURNS];
            let mut left = if alpha == T::ZERO { 0 } else { a.cols() as i32 };
            while left > 0 {
                let terms: [[_; MOST_TURNS]; K] = array::from_fn(|k| {
                    let load = |at: *mut T, step: isize| {
                        if k == 0 || (k as i32) < left {
                            thread.load(at.offset(k as isize * step))
                        } else {
                            T::ZERO
                        }
                    };
                    array::from_fn(|turn| (load(a_at[turn], a_step), load(b_at[turn], b_step)))
                });
                for terms in &terms {
                    sums = array::from_fn(|turn| {
                        a.decode(terms[turn].0).fma(b.decode(terms[turn].1), sums[turn])
                    });
                }
                a_at = array::from_fn(|turn| a_at[turn].wrapping_offset(K as isize * a_step));
                b_at = array::from_fn(|turn| b_at[turn].wrapping_offset(K as isize * b_step));
                left -= K as i32;
            }

            if alpha != T::ONE || beta != T::ZERO {
                let is_read = |turn: usize| beta != T::ZERO && matrix(turn) < c.count();
                let old: [_; MOST_TURNS] =
                    array::from_fn(
                        |turn| if is_read(turn) { thread.load(c_at[turn]) } else { T::ZERO },
                    );
                sums =
                    array::from_fn(|turn| linear_combination(alpha, sums[turn], beta, old[turn]));
            }
            for turn in 0..Self::TURNS {
                if matrix(turn) < c.count() {
                    thread.store(c_at[turn], sums[turn]);
                }
            }
        }
    }
}
