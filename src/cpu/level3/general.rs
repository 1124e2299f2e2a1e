//! Products of dense matrices, into a dense matrix or a triangle.

use super::blocks::{share_rectangle, share_triangle};
use super::{Tiles, are_small, faer};
use crate::cpu::product::Product;
use crate::cpu::threads::Threads;
use crate::{Result, Scalar};

/// A size under this is short.
const SHORT: usize = 64;
/// The most bytes in an operand for which tiles beat faer, on Zen 5.
const TILED_BYTES: usize = 48 << 10;
/// The same for a product into a triangle, whose diagonal costs faer more.
const TILED_TRIANGLE_BYTES: usize = 640 << 10;

/// Whether tiles on one thread are the best way, whatever other threads there are.
#[inline(always)]
pub(super) fn is_small<T: Scalar>(product: &Product<T>) -> bool {
    are_small::<T>([product.c.rows(), product.c.cols(), product.a.cols()])
}

/// # Safety
/// The operands are valid.
#[inline(always)]
pub(in crate::cpu) unsafe fn general<T: Scalar>(
    product: &Product<T>,
    threads: Threads,
) -> Result<()> {
    // SAFETY: the requirements are the same.
    unsafe {
        if is_small(product) { Tiles::of(product).multiply() } else { share(product, threads) }
    }
}

#[inline(never)]
unsafe fn share<T: Scalar>(product: &Product<T>, threads: Threads) -> Result<()> {
    let (c, team) = (&product.c, threads.team(product.cost(), usize::MAX));
    // SAFETY: the blocks are disjoint parts of C.
    unsafe {
        if team.size == 1 {
            alone(product)
        } else if c.is_dense() {
            share_rectangle(c, team, |rows, cols| product.block(rows, cols).run(Threads::ONE))
        } else if c.layout.is_lower() {
            share_triangle(c, team, |rows, cols| {
                let block = product.block(rows.clone(), cols.clone());
                let c = if rows == cols { c.diagonal_block(rows) } else { block.c };
                Product { c, ..block }.run(Threads::ONE)
            })
        } else {
            share(&product.transposed(), threads)
        }
    }
}

unsafe fn alone<T: Scalar>(product: &Product<T>) -> Result<()> {
    let ((m, n), k) = (product.c.layout.shape(), product.a.cols());
    let is_dense = product.c.is_dense();
    let limit = if is_dense { TILED_BYTES } else { TILED_TRIANGLE_BYTES } / size_of::<T>();
    let short_sizes = [m, n, k].into_iter().filter(|&size| size < SHORT).count();
    // SAFETY: transposing keeps the operands.
    unsafe {
        if short_sizes >= 2 || (m.max(n) * k).max(m * n) <= limit || !faer::is_usable() {
            return Tiles::of(product).multiply();
        }
        faer::multiply(&if product.c.layout.below == 0 { product.transposed() } else { *product });
    }
    Ok(())
}
