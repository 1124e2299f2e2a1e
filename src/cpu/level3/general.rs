//! Products of dense matrices, into a dense matrix or a triangle.

use ferroblas_kernels::Storage;

use super::{faer, small};
use crate::cpu::product::Product;
use crate::cpu::threads::{Team, Threads};
use crate::{Result, Scalar};

/// The most bytes of A for which tiles with no packing beat faer.
const SMALL_BYTES: usize = 32 << 10;
/// The most columns of A for which tiles beat panels on a vector.
const SHORT_DEPTH: usize = 32;
/// Shares of C start at multiples of this, which keeps faer's tiles whole.
const GRANULE: usize = 16;

/// Whether a product with one column is better taken as a tile than by Level 2.
#[inline]
pub(in crate::cpu) fn suits_tiles_as_vector<T: Scalar>(Product { a, c, .. }: &Product<T>) -> bool {
    a.cols() <= SHORT_DEPTH
        && a.layout.storage() == Storage::Dense
        && a.layout.rows.steps_by(1)
        && c.layout.rows.steps_by(1)
}

/// # Safety
/// The operands are valid.
pub(in crate::cpu) unsafe fn general<T: Scalar>(
    product: &Product<T>,
    threads: Threads,
) -> Result<()> {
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

#[inline]
unsafe fn alone<T: Scalar>(product: &Product<T>) -> Result<()> {
    let c = &product.c.layout;
    let upright = if c.is_row_major() { &product.transposed() } else { product };
    let a_bytes = (upright.a.rows() * upright.a.cols()).saturating_mul(size_of::<T>());
    // SAFETY: transposing keeps the operands.
    unsafe {
        if c.cols.len == 1 || a_bytes <= SMALL_BYTES {
            return small::multiply(upright);
        }
        faer::multiply(&if c.below == 0 { product.transposed() } else { *product });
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
