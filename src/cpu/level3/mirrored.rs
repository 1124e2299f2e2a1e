//! A symmetric or Hermitian matrix times a dense one.

use std::ops::Range;

use ferroblas_kernels::Structure;

use super::blocks::share_rectangle;
use super::general::is_small;
use super::{Tiles, halves};
use crate::cpu::copy;
use crate::cpu::product::Product;
use crate::cpu::scratch::Scratch;
use crate::cpu::strided::{Grid, Line};
use crate::cpu::threads::{Threads, pieces};
use crate::{Result, Scalar};

/// The largest diagonal block that is written out in full, which bounds the workspace.
const BLOCK: usize = 256;
/// The columns that are mirrored together; only their block on the diagonal goes element by element.
const STRIP: usize = 8;

/// # Safety
/// The operands are valid.
pub(in crate::cpu) unsafe fn mirrored<T: Scalar>(
    product: &Product<T>,
    threads: Threads,
) -> Result<()> {
    // SAFETY: the requirements are the same.
    unsafe { if is_small(product) { in_full(product) } else { share(product, threads) } }
}

#[inline(never)]
unsafe fn share<T: Scalar>(product: &Product<T>, threads: Threads) -> Result<()> {
    let (order, team) = (product.c.rows(), threads.team(product.cost(), usize::MAX));
    share_rectangle(&product.c, team, |rows, cols| {
        let (b, c) = (product.b.block(0..order, cols.clone()), product.c.block(0..order, cols));
        // SAFETY: no other share has this block.
        unsafe { multiply_rows(&Product { b, c, ..*product }, rows) }
    })
}

/// Computes some rows of C. Blocks of A beside the diagonal serve where they lie, or as mirror images.
unsafe fn multiply_rows<T: Scalar>(product: &Product<T>, rows: Range<usize>) -> Result<()> {
    let (a, (order, cols)) = (product.a, product.c.layout.shape());
    let (b, c) = (|rows| product.b.block(rows, 0..cols), product.c.block(rows.clone(), 0..cols));
    let square = Product { a: a.diagonal_block(rows.clone()), b: b(rows.clone()), c, ..*product };
    // SAFETY: these are blocks of the operands.
    unsafe {
        if rows.len() <= BLOCK {
            in_full(&square)?;
        } else {
            let (first, second) = halves(rows.len());
            multiply_rows(&square, first)?;
            multiply_rows(&square, second)?;
        }
        for others in [0..rows.start, rows.end..order].into_iter().filter(|it| !it.is_empty()) {
            let a = if (others.start < rows.start) == a.layout.is_lower() {
                a.block(rows.clone(), others.clone())
            } else {
                a.block(others.clone(), rows.clone()).mirrored_as(a.layout.structure)
            };
            Product { a, b: b(others), beta: T::ONE, c, ..*product }.run(Threads::ONE)?;
        }
    }
    Ok(())
}

/// Multiplies by a copy of A that has both triangles.
unsafe fn in_full<T: Scalar>(product: &Product<T>) -> Result<()> {
    let (order, layout, mut workspace) = (product.a.rows(), &product.a.layout, Scratch::new());
    let (is_hermitian, mut full) =
        (layout.structure == Structure::Hermitian, workspace.matrix(order, order)?);
    // The transpose of A is A or its conjugate, so it may stand in if it has the better columns.
    let turns = layout.is_row_major();
    full.layout.conj = layout.conj != (turns && is_hermitian);
    let (from, to) = (Grid::new(&product.a), Grid::new(&full));
    let (from, is_lower) =
        if turns { (from.t(), !layout.is_lower()) } else { (from, layout.is_lower()) };
    let mirror = |stored: T| stored.conj_if(is_hermitian);
    // SAFETY: only the stored triangle is read, and the copy stands for A.
    unsafe {
        for cols in pieces(0..order, STRIP) {
            for col in cols.clone() {
                let diagonal = *from.at(col, col);
                *to.at(col, col) = if is_hermitian { diagonal.without_im() } else { diagonal };
                for row in if is_lower { col + 1..cols.end } else { cols.start..col } {
                    let stored = *from.at(row, col);
                    (*to.at(row, col), *to.at(col, row)) = (stored, mirror(stored));
                }
            }
            let rows = if is_lower { cols.end..order } else { 0..cols.start };
            if rows.is_empty() {
                continue;
            }
            for col in cols.clone() {
                copy::line(
                    Line { conj: false, ..from.column(col) },
                    Line::contiguous(to.at(0, col)),
                    rows.clone(),
                );
            }
            let image = |grid: Grid<T>| grid.starting_at(cols.start as isize, rows.start);
            copy::grid(image(from.t()), image(to), (cols.len(), rows.len()), mirror);
        }
        if is_small(product) {
            return Tiles::of(&Product { a: full, ..*product }).multiply();
        }
        Product { a: full, ..*product }.run(Threads::ONE)
    }
}
