//! Products of dense matrices, into a dense matrix or a triangle.

use std::ops::Range;

use super::blocks::{share_rectangle, share_triangle};
use super::{Tiles, are_small, faer, halves};
use crate::cpu::copy;
use crate::cpu::product::Product;
use crate::cpu::scratch::Scratch;
use crate::cpu::threads::{Threads, pieces};
use crate::{Result, Scalar};

/// A size under this is short.
const SHORT: usize = 64;
/// The most bytes in an operand for which tiles beat faer, on Zen 5.
const TILED_BYTES: usize = 48 << 10;
/// The same for a product into a triangle, which faer would get in pieces.
const TILED_TRIANGLE_BYTES: usize = 640 << 10;
/// B is copied if its rows are this far apart, and the columns of C this long.
const FAR_BYTES: usize = 2 << 10;
const TALL_BYTES: usize = 1 << 10;
/// A copy has as many rows as faer takes at a time, and enough columns to repay its packing of A.
const COPIED_ROWS: usize = 512;
const COPIED_COLS: usize = 1024;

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
            share_triangle(c, team, |rows, cols| part(product, rows, cols).run(Threads::ONE))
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
    // SAFETY: the blocks are disjoint parts of C.
    unsafe {
        if short_sizes >= 2 || (m.max(n) * k).max(m * n) <= limit || !faer::is_usable() {
            return Tiles::of(product).multiply();
        }
        if product.c.layout.is_row_major() {
            // faer, too, goes by the columns of C.
            return alone(&product.transposed());
        }
        if repays_copies(product) {
            return with_copies_of_b(product);
        }
        if is_dense {
            faer::multiply(product);
            return Ok(());
        }
        let (first, second) = halves(m);
        let (rows, cols) =
            if product.c.layout.is_lower() { (&second, &first) } else { (&first, &second) };
        [(&first, &first), (rows, cols), (&second, &second)]
            .into_iter()
            .try_for_each(|(rows, cols)| alone(&part(product, rows.clone(), cols.clone())))
    }
}

/// faer reads B where it lies, a few columns at a time. With its rows far apart, that takes up to 1.7
/// times as long on Zen 3.
fn repays_copies<T: Scalar>(Product { b, c, .. }: &Product<T>) -> bool {
    b.layout.is_row_major()
        && b.layout.rows.stride.unsigned_abs() >= FAR_BYTES / size_of::<T>()
        && c.rows() >= TALL_BYTES / size_of::<T>()
}

/// Computes `product` from column-major copies of blocks of B.
unsafe fn with_copies_of_b<T: Scalar>(product: &Product<T>) -> Result<()> {
    let ((m, n), k) = (product.c.layout.shape(), product.a.cols());
    let (width, mut scratch) =
        (if product.c.is_dense() { n.min(COPIED_COLS) } else { n }, Scratch::new());
    let room = scratch.matrix(k.min(COPIED_ROWS), width)?;
    for cols in pieces(0..n, width) {
        let strip @ Product { a, b, beta, .. } = part(product, 0..m, cols);
        for depth in pieces(0..k, COPIED_ROWS) {
            let copied = room.block(0..depth.len(), 0..b.cols());
            let beta = if depth.start == 0 { beta } else { T::ONE };
            // SAFETY: the blocks lie within the operands and the room.
            unsafe {
                copy(b.block(depth.clone(), 0..b.cols()), copied);
                alone(&Product { a: a.block(0..m, depth), b: copied, beta, ..strip })?;
            }
        }
    }
    Ok(())
}

/// What makes a block of C. In a triangle, that is a square on the diagonal or lies clear of it.
fn part<T: Scalar>(product: &Product<T>, rows: Range<usize>, cols: Range<usize>) -> Product<T> {
    let block = product.block(rows.clone(), cols.clone());
    if rows == cols { Product { c: product.c.diagonal_block(rows), ..block } } else { block }
}
