//! A column times a row, added to a matrix in any storage.
//!
//! Threads run down the columns of C and take a few elements each, loading all before they store
//! any. The vectors are small enough to come from the caches.

use core::array;

use crate::{
    Cover, Geometry, Kernel, Limits, Name, Product, Scalar, Structure, Thread, linear_combination,
};

const TURNS: usize = 4;

/// `C ← α·x·yᵀ + β·C` for one matrix, perhaps with the mirror image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Outer<T> {
    product: Product<T>,
    cover: Cover,
}

impl<T: Scalar> Outer<T> {
    /// The kernel for a product whose A is a column.
    pub fn new(product: Product<T>) -> Self {
        let product = if product.c.layout.is_row_major() { product.transposed() } else { product };
        Self {
            product,
            cover: Cover::new([product.c.rows(), product.c.cols(), 1], TURNS, Cover::THREADS),
        }
    }
}

impl<T: Scalar> Kernel for Outer<T> {
    const NAME: Name = Name { family: "outer", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = Cover::THREADS;

    fn geometry(&self, _: &Limits) -> Geometry {
        self.cover.geometry()
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let Product { a, b, c, plus_mirror, .. } = &self.product;
        let ([row, col, matrix], [down, across]) = (self.cover.first(thread), self.cover.step());
        let position = |turn: usize| (row + turn * down, col + turn * across);
        let is_mine: [_; TURNS] =
            array::from_fn(|turn| c.layout.stores(position(turn).0, position(turn).1));
        if matrix > 0 || !is_mine.contains(&true) {
            return;
        }
        // SAFETY: only stored elements are touched, and each of C belongs to one thread.
        unsafe {
            let (alpha, beta) =
                (self.product.alpha.resolve(thread), self.product.beta.resolve(thread));
            let term = |i: usize, j: usize| {
                let x = thread.load(a.origin.offset(i as isize * a.layout.rows.stride));
                let y = thread.load(b.origin.offset(j as isize * b.layout.cols.stride));
                (a.decode(x), b.decode(y))
            };
            let updated: [_; TURNS] = array::from_fn(|turn| {
                let (i, j) = position(turn);
                if !is_mine[turn] {
                    return T::ZERO;
                }
                let old = if beta == T::ZERO {
                    T::ZERO
                } else {
                    c.constrain(i, j, thread.load(c.at(i, j)))
                };
                let (x, y) = term(i, j);
                let mut value = linear_combination(alpha, x * y, beta, old);
                if *plus_mirror && alpha != T::ZERO {
                    let (x, y) = term(j, i);
                    value +=
                        (x * y).scaled(alpha).conj_if(c.layout.structure == Structure::Hermitian);
                }
                c.constrain(i, j, value)
            });
            for turn in 0..TURNS {
                if is_mine[turn] {
                    thread.store(c.at(position(turn).0, position(turn).1), updated[turn]);
                }
            }
        }
    }
}
