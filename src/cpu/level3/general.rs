//! Products of dense matrices, into a dense matrix or a triangle.

use ferroblas_kernels::Storage;

use super::{Tiles, faer};
use crate::cpu::product::Product;
use crate::cpu::threads::{Team, Threads};
use crate::{Result, Scalar};

/// A size under this is short.
const SHORT: usize = 64;
/// The most bytes in an operand for which tiles beat faer, on Zen 5.
const TILED_BYTES: usize = 48 << 10;
/// The same for a product into a triangle, whose diagonal costs faer more.
const TILED_TRIANGLE_BYTES: usize = 640 << 10;
/// Shares of C start at multiples of this, which keeps faer's tiles whole.
const GRANULE: usize = 16;

/// Whether tiles on one thread are the best way, whatever other threads there are.
#[inline(always)]
pub(super) fn is_small<T: Scalar>(product: &Product<T>) -> bool {
    (product.c.rows() | product.c.cols() | product.a.cols()) < SHORT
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
    let (rows, cols) = product.c.layout.shape();
    let team = threads.team(product.cost(), rows.max(cols) / GRANULE);
    // SAFETY: the shares are disjoint parts of C.
    unsafe {
        match product.c.layout.storage() {
            _ if team.size == 1 => alone(product),
            Storage::Dense => share_rectangle(product, team),
            _ if product.c.layout.is_lower() => share_triangle(product, team),
            _ => share_triangle(&product.transposed(), team),
        }
    }
}

unsafe fn alone<T: Scalar>(product: &Product<T>) -> Result<()> {
    let ((m, n), k) = (product.c.layout.shape(), product.a.cols());
    let is_dense = product.c.layout.storage() == Storage::Dense;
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

/// Cuts C into a grid of blocks as near to square as the team allows, as those pack the least.
unsafe fn share_rectangle<T: Scalar>(product: &Product<T>, team: Team) -> Result<()> {
    let (rows, cols) = product.c.layout.shape();
    let divisors = (1..=team.size).filter(|&down| team.size.is_multiple_of(down));
    let down = divisors.min_by_key(|down| rows / down + cols / (team.size / down)).unwrap_or(1);
    let (down, across) = (Team { size: down, ..team }, Team { size: team.size / down, ..team });
    let work = |share| {
        let (rows, cols) = (
            down.share(share % down.size, rows, GRANULE),
            across.share(share / down.size, cols, GRANULE),
        );
        if rows.is_empty() || cols.is_empty() {
            return Ok(());
        }
        // SAFETY: no other share has this block.
        unsafe { product.block(rows, cols).run(Threads::ONE) }
    };
    team.reduce(work, Result::and)
}

/// Cuts a lower triangle into groups of columns with equal areas.
unsafe fn share_triangle<T: Scalar>(product: &Product<T>, team: Team) -> Result<()> {
    let order = product.c.rows();
    let start = |share: usize| {
        let rest = order as f64 * (1.0 - share as f64 / team.size as f64).sqrt();
        (order - rest as usize).next_multiple_of(GRANULE).min(order)
    };
    let work = |share| {
        let cols = start(share)..start(share + 1);
        let on_diagonal = Product {
            c: product.c.diagonal_block(cols.clone()),
            ..product.block(cols.clone(), cols.clone())
        };
        let parts = [on_diagonal, product.block(cols.end..order, cols)];
        // SAFETY: no other share has these columns.
        parts
            .iter()
            .filter(|part| !part.c.layout.is_empty())
            .try_for_each(|part| unsafe { part.run(Threads::ONE) })
    };
    team.reduce(work, Result::and)
}
