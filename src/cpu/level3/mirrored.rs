//! A symmetric or Hermitian matrix times a dense one.

use super::halves;
use crate::cpu::product::Product;
use crate::cpu::scratch::Scratch;
use crate::cpu::threads::Threads;
use crate::{Result, Scalar};

/// The largest diagonal block that is written out in full, which bounds the workspace.
const BLOCK: usize = 256;
/// The fewest columns that repay a thread's own pass over A.
const COLS_PER_THREAD: usize = 64;

/// # Safety
/// The operands are valid.
pub(in crate::cpu) unsafe fn mirrored<T: Scalar>(
    product: &Product<T>,
    threads: Threads,
) -> Result<()> {
    let (order, cols) = product.c.layout.shape();
    let team = threads.team(product.cost(), cols / COLS_PER_THREAD);
    team.split(cols, 16, |cols| {
        let (b, c) = (product.b.block(0..order, cols.clone()), product.c.block(0..order, cols));
        // SAFETY: no other share has these columns.
        unsafe { recurse(&Product { b, c, ..*product }, team.each) }
    })
}

/// The block beside the diagonal serves twice where it lies, once as its mirror image.
unsafe fn recurse<T: Scalar>(product: &Product<T>, threads: Threads) -> Result<()> {
    let Product { a, b, c, .. } = *product;
    let (order, cols) = c.layout.shape();
    if order <= BLOCK {
        let mut full = Scratch::new();
        // SAFETY: the copy stands for A.
        return unsafe { Product { a: full.copy_of(&a)?, ..*product }.run(threads) };
    }
    let (mut first, mut second) = halves(order);
    if !a.layout.is_lower() {
        (first, second) = (second, first);
    }
    let stored = a.block(second.clone(), first.clone());
    let mirror = stored.mirrored_as(a.layout.structure);
    for (rows, others, beside) in [(&first, &second, mirror), (&second, &first, stored)] {
        let c = c.block(rows.clone(), 0..cols);
        // SAFETY: these are blocks of the operands.
        unsafe {
            recurse(
                &Product {
                    a: a.diagonal_block(rows.clone()),
                    b: b.block(rows.clone(), 0..cols),
                    c,
                    ..*product
                },
                threads,
            )?;
            Product { a: beside, b: b.block(others.clone(), 0..cols), beta: T::ONE, c, ..*product }
                .run(threads)?;
        }
    }
    Ok(())
}
