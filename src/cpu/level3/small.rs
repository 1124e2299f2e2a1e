//! Products whose A stays in the nearest cache, a tile at a time.

use std::ops::Range;

use super::tile::{self, COLS, Grid};
use crate::cpu::product::Product;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Arithmetic, Kernel, Lanes, Span, dispatch};
use crate::{Result, Scalar};

/// # Safety
/// The operands are valid; A and B are dense.
#[inline]
pub(super) unsafe fn multiply<T: Scalar>(product: &Product<T>) -> Result<()> {
    let (contiguous, mut packed) = (product.c.layout.rows.steps_by(1), Scratch::new());
    // SAFETY: the columns of A are made contiguous if those of C are.
    unsafe {
        let needs_packing = contiguous && !product.a.layout.rows.steps_by(1);
        let product = if needs_packing {
            &Product { a: packed.copy_of(&product.a)?, ..*product }
        } else {
            product
        };
        dispatch(contiguous, &Tiles(product));
    }
    Ok(())
}

struct Tiles<'a, T>(&'a Product<T>);

impl<T: Scalar> Kernel<T> for Tiles<'_, T> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        let (cols, mut col) = (self.0.c.cols(), 0);
        // SAFETY: the columns lie within C.
        unsafe {
            while col + COLS <= cols {
                self.columns::<L, COLS>(lanes, col);
                col += COLS;
            }
            for col in col..cols {
                self.columns::<L, 1>(lanes, col);
            }
        }
    }
}

impl<T: Scalar> Tiles<'_, T> {
    /// Computes the `N` columns of C from `col` on.
    #[inline(always)]
    unsafe fn columns<L: Lanes<T>, const N: usize>(&self, lanes: L, col: usize) {
        let layout = &self.0.c.layout;
        let (first, last) = (layout.stored_rows(col), layout.stored_rows(col + N - 1));
        let common = last.start..first.end;
        let mut row = first.start - first.start % L::LEN;
        // SAFETY: the spans lie within the rows of A.
        unsafe {
            while row + 2 * L::LEN <= layout.rows.len && row + L::LEN < last.end {
                self.tile::<L, 2, N>(
                    lanes,
                    [Span::whole(row), Span::whole(row + L::LEN)],
                    col,
                    &common,
                );
                row += 2 * L::LEN;
            }
            while row < last.end {
                self.tile::<L, 1, N>(lanes, [lanes.span(row, &(0..last.end))], col, &common);
                row += L::LEN;
            }
        }
    }

    /// Computes one tile and writes its stored elements; every column stores the rows in `common`.
    #[inline(always)]
    unsafe fn tile<L: Lanes<T>, const R: usize, const N: usize>(
        &self,
        lanes: L,
        rows: [Span<L::Mask>; R],
        col: usize,
        common: &Range<usize>,
    ) {
        let Product { alpha, ref a, ref b, beta, ref c } = *self.0;
        let (target, overwrites) = (Grid::new(c), beta == T::ZERO);
        let is_whole = common.start <= rows[0].start && rows[0].start + R * L::LEN <= common.end;
        // SAFETY: the caller vouches for the rows of A, and C is masked to what it stores.
        unsafe {
            let sums = tile::product::<T, L, R, N>(
                lanes,
                (Grid::new(a), rows),
                (Grid::new(b), col),
                0..a.cols(),
            );
            let (alpha, beta) = (lanes.multiplier(alpha, false), lanes.multiplier(beta, false));
            let write = {
                #[inline(always)]
                |j: usize, span, sum| {
                    let (column, new) = (target.column(col + j), lanes.scaled(sum, alpha));
                    let new = if overwrites {
                        new
                    } else {
                        lanes.scaled_add(lanes.load(column, span), beta, new)
                    };
                    lanes.store(column, span, new);
                }
            };
            if is_whole {
                for j in 0..N {
                    for r in 0..R {
                        write(j, Span::whole(rows[r].start), sums[j][r]);
                    }
                }
            } else {
                for j in 0..N {
                    let stored = c.layout.stored_rows(col + j);
                    for r in 0..R {
                        write(j, lanes.span(rows[r].start, &stored), sums[j][r]);
                    }
                }
            }
        }
    }
}
