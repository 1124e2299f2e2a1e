//! A small triangle applied to many columns.
//!
//! Columns of B are copied so that each lies in one lane. Every step of substitution, the division
//! too, is then an operation on whole packs, and no implied zero or one is multiplied.

use ferroblas_kernels::Structure;

use super::Triangular;
use super::tile::{self, COLS};
use crate::cpu::copy;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Arithmetic, Kernel, Lanes, Span, dispatch, padded};
use crate::cpu::strided::Grid;
use crate::cpu::threads::pieces;
use crate::op::TriangularKind;
use crate::{Result, Scalar};

/// # Safety
/// The operands are valid, and A is a triangle of a dense matrix.
pub(super) unsafe fn apply<T: Scalar>(
    &Triangular { kind, alpha, ref a, ref b }: &Triangular<T>,
) -> Result<()> {
    let (order, width) = (a.rows(), b.cols().min(2 * padded::<T>(1)));
    let mut workspace = Scratch::new();
    let strip = workspace.zeros(width, order)?;
    let (mut triangle, mut x) = (Grid::new(&a.t()), Grid::new(&strip));
    if !a.layout.is_lower() {
        (triangle, x) = (triangle.reverse_rows(order).reverse_cols(order), x.reverse_cols(order));
    }
    let is_unit = a.layout.structure == Structure::UnitDiagonal;
    for cols in pieces(0..b.cols(), width) {
        let (width, part) = (cols.len(), b.block(0..order, cols).t());
        let strip = strip.block(0..width, 0..order);
        // SAFETY: the strip is contiguous and padded, and has the shape of the part.
        unsafe {
            copy::matrix(&part, &strip);
            match kind {
                TriangularKind::Multiply => {
                    dispatch(true, &Strip::<T, false> { alpha, triangle, is_unit, order, x, width })
                }
                TriangularKind::Solve => {
                    dispatch(true, &Strip::<T, true> { alpha, triangle, is_unit, order, x, width })
                }
            }
            copy::matrix(&strip, &part);
        }
    }
    Ok(())
}

/// `X ← α·X·U` or `X ← α·X·U⁻¹`, for an upper triangle U and an X of `width` padded rows.
struct Strip<T, const SOLVE: bool> {
    alpha: T,
    triangle: Grid<T>,
    is_unit: bool,
    order: usize,
    x: Grid<T>,
    width: usize,
}

impl<T: Scalar, const SOLVE: bool> Kernel<T> for Strip<T, SOLVE> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        let mut row = 0;
        // SAFETY: the packs lie within the padded rows.
        unsafe {
            while row + L::LEN < self.width {
                self.rows(lanes, [Span::whole(row), Span::whole(row + L::LEN)]);
                row += 2 * L::LEN;
            }
            if row < self.width {
                self.rows(lanes, [Span::whole(row)]);
            }
        }
    }
}

impl<T: Scalar, const SOLVE: bool> Strip<T, SOLVE> {
    /// A solve needs the earlier columns new and a product needs them old, so they go opposite
    /// ways. The columns that fill no tile are the first, which have the least work.
    #[inline(always)]
    unsafe fn rows<L: Lanes<T>, const R: usize>(&self, lanes: L, rows: [Span<L::Mask>; R]) {
        let mut done = 0;
        while done < self.order {
            let is_whole =
                if SOLVE { done >= self.order % COLS } else { done + COLS <= self.order };
            let len = if is_whole { COLS } else { 1 };
            let col = if SOLVE { done } else { self.order - done - len };
            // SAFETY: the columns lie within X.
            unsafe {
                if is_whole {
                    self.tile::<L, R, COLS>(lanes, rows, col)
                } else {
                    self.tile::<L, R, 1>(lanes, rows, col)
                }
            }
            done += len;
        }
    }

    #[inline(always)]
    unsafe fn tile<L: Lanes<T>, const R: usize, const N: usize>(
        &self,
        lanes: L,
        rows: [Span<L::Mask>; R],
        col: usize,
    ) {
        let Self { triangle, is_unit, x, .. } = *self;
        // SAFETY: the tile lies within X, and only stored elements of the triangle are read.
        unsafe {
            let mut columns = [triangle.column(col); N];
            (1..N).for_each(|j| columns[j] = triangle.column(col + j));
            let mut sums = tile::product(lanes, (x, rows), columns, col);
            let alpha = lanes.multiplier(self.alpha, false);
            for j in 0..N {
                let (column, factors) = (x.column(col + j), triangle.column(col + j));
                let diagonal = if is_unit { T::ONE } else { factors.get(col + j) };
                // What this column gives to the later ones of the tile: new in a solve, else old.
                let mut terms = sums[j];
                for r in 0..R {
                    let old = lanes.load(column, rows[r]);
                    let new = if SOLVE {
                        let rest = lanes.scaled_add(old, alpha, lanes.neg(sums[j][r]));
                        if is_unit { rest } else { lanes.divide(rest, diagonal) }
                    } else {
                        lanes.scaled(
                            lanes.scaled_add(old, lanes.multiplier(diagonal, false), sums[j][r]),
                            alpha,
                        )
                    };
                    lanes.store(column, rows[r], new);
                    terms[r] = if SOLVE { new } else { old };
                }
                for later in j + 1..N {
                    let factor = lanes.multiplier(triangle.column(col + later).get(col + j), false);
                    for r in 0..R {
                        sums[later][r] = lanes.times_add(terms[r], factor, sums[later][r]);
                    }
                }
            }
        }
    }
}
