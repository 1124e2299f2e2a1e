//! A matrix in any storage times a vector.

use std::ops::Range;
use std::ptr;

use ferroblas_kernels::{Mat, Storage, Structure};

use super::panel::{Gather, Panel, Scatter, WIDTH};
use super::{cost, deal, stored_count, team};
use crate::cpu::level1::formulas::Combination;
use crate::cpu::level1::map::Map;
use crate::cpu::level3::Tiles;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Kernel, Lanes, dispatch, padded};
use crate::cpu::strided::{Columns, Diagonals, Grid, Line};
use crate::cpu::threads::{Cost, Threads};
use crate::{Result, Scalar};

/// The most bytes of A for which sums in registers beat passes down whole columns, on Zen 5.
const SMALL_BYTES: usize = 128 << 10;
/// The most rows for which they do at any size.
const SHORT_COLUMN: usize = 16;
/// The fewest bytes of a column that a thread takes.
const SHARE_BYTES: usize = 256;
/// Reading what another core has just written takes about this many times as long as a pass.
const REMOTE: usize = 4;

/// `y ← α·A·x + β·y`. If A is a triangle, `x` may be `y`.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct MatVec<'a, T> {
    pub alpha: T,
    pub a: &'a Mat<T>,
    pub x: Line<T>,
    pub beta: T,
    pub y: Line<T>,
}

/// # Safety
/// A and `x` are readable and `y` is writable, with lengths that fit A, which is not empty.
pub(in crate::cpu) unsafe fn multiply<T: Scalar>(
    product: &MatVec<'_, T>,
    threads: Threads,
) -> Result<()> {
    let MatVec { a: Mat { layout, .. }, x, y, .. } = product;
    let is_dense = layout.storage() == Storage::Dense;
    let is_small = layout.rows.len.saturating_mul(layout.cols.len) <= SMALL_BYTES / size_of::<T>();
    // SAFETY: the requirements are the same.
    unsafe {
        if is_dense
            && (is_small || layout.rows.len <= SHORT_COLUMN)
            && layout.rows.stride == 1
            && y.stride == 1
        {
            Tiles::of_vector(product).multiply()
        } else if is_dense && is_small && layout.cols.stride == 1 && x.stride == 1 && !x.conj {
            let (a, x, sums) = (&product.a.t(), Line::contiguous(x.origin), ptr::null_mut());
            dispatch(
                true,
                &Pass::<T, false, true, true> { product, a, x, sums, cols: 0..a.cols() },
            );
            Ok(())
        } else {
            by_panels(product, threads)
        }
    }
}

#[inline(never)]
unsafe fn by_panels<T: Scalar>(product: &MatVec<'_, T>, threads: Threads) -> Result<()> {
    let a = product.a;
    let ((len, depth), structure) = (a.layout.shape(), a.layout.structure);
    let (transposed, mirrored) = (a.layout.is_row_major(), a.layout.is_mirrored());
    // The transpose of a mirrored matrix is itself, or its conjugate.
    let a = if transposed { &a.mirrored_as(structure) } else { a };
    let (scatters, gathers) = (mirrored || !transposed, mirrored || transposed);
    // Each thread sums into a vector of its own, which must be small beside its share of A.
    let limit = || if scatters { stored_count(&a.layout) / len / 16 } else { usize::MAX };
    let (team, contiguous) = (team::<T>(&a.layout, threads, limit), a.layout.rows.steps_by(1));
    if scatters && a.is_dense() {
        // A tall matrix has too few columns to go round.
        let by_rows = threads.team(cost::<T>(&a.layout), len / (SHARE_BYTES / size_of::<T>()));
        if by_rows.size > team.size {
            return by_rows.split(len, padded::<T>(1), |rows| {
                let (y, a) = (product.y.starting_at(rows.start), &a.block(rows, 0..depth));
                // SAFETY: no other share has these rows.
                unsafe { multiply(&MatVec { a, y, ..*product }, Threads::ONE) }
            });
        }
    }
    let (mut packed, mut workspace) = (Scratch::new(), Scratch::<T>::new());
    // SAFETY: the caller vouches for the operands. Each share has its own column of `sums`, and
    // the elements of `y` that belong to its columns of A.
    unsafe {
        let x = if gathers && product.x.origin == product.y.origin {
            packed.copy_of_line(product.x, depth)?
        } else {
            packed.plain(product.x, depth)?
        };
        if !scatters {
            deal(team, a.cols(), move |_, cols, _| {
                let sums = ptr::null_mut();
                if a.is_dense() {
                    dispatch(
                        contiguous,
                        &Pass::<T, false, true, true> { product, a, x, sums, cols },
                    );
                } else {
                    dispatch(
                        contiguous,
                        &Pass::<T, false, true, false> { product, a, x, sums, cols },
                    );
                }
            });
            return Ok(());
        }
        let sums = Grid::new(&workspace.matrix(len, team.size)?);
        deal(team, a.cols(), move |share, cols, is_first| {
            let sums = sums.at(0, share);
            if is_first {
                sums.write_bytes(0, padded::<T>(len));
            }
            if mirrored {
                dispatch(contiguous, &Pass::<T, true, true, false> { product, a, x, sums, cols });
            } else {
                dispatch(contiguous, &Pass::<T, true, false, false> { product, a, x, sums, cols });
            }
        });
        let add_up = {
            #[inline(always)]
            move |rows: Range<usize>| {
                let y = Line { conj: false, ..product.y.starting_at(rows.start) };
                for share in 0..team.size {
                    let beta = if share == 0 && structure == Structure::Plain {
                        product.beta
                    } else {
                        T::ONE
                    };
                    let lines = [y, Line::contiguous(sums.at(rows.start, share)), y];
                    Map::new(Combination::new(product.alpha, beta), lines, rows.len())
                        .apply(Threads::ONE);
                }
                Ok(())
            }
        };
        if team.size == 1 {
            return add_up(0..len);
        }
        let cost = Cost::streaming::<T>(len * (team.size - 1) * REMOTE);
        threads.team(cost, team.size).split(len, padded::<T>(1), add_up)
    }
}

/// One pass over the `cols` of `a`. `SCATTER` adds their part of `a·x` to `sums`, and `GATHER`
/// finishes their elements of `y` with `aᵀ·x`. A mirrored matrix takes both. A unit diagonal goes
/// to `y` either way. `DENSE` only saves the work of finding where each column ends.
struct Pass<'a, T, const SCATTER: bool, const GATHER: bool, const DENSE: bool> {
    product: &'a MatVec<'a, T>,
    /// The product's A or its transpose.
    a: &'a Mat<T>,
    /// The product's x, contiguous.
    x: Line<T>,
    sums: *mut T,
    cols: Range<usize>,
}

impl<T: Scalar, const SCATTER: bool, const GATHER: bool, const DENSE: bool> Kernel<T>
    for Pass<'_, T, SCATTER, GATHER, DENSE>
{
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        let layout = &self.a.layout;
        let diagonals =
            (!DENSE).then(|| Diagonals::of(layout, layout.structure == Structure::Plain));
        let (Range { mut start, end }, columns) =
            (self.cols.clone(), Columns::new(self.a, self.cols.start));
        let columns = &mut if DENSE { columns.evenly_spaced() } else { columns };
        // SAFETY: the panels lie within the matrix.
        unsafe {
            while start + WIDTH <= end {
                self.panel::<L, WIDTH>(lanes, columns, start, diagonals);
                start += WIDTH;
            }
            for col in start..end {
                self.panel::<L, 1>(lanes, columns, col, diagonals);
            }
        }
    }
}

impl<T: Scalar, const SCATTER: bool, const GATHER: bool, const DENSE: bool>
    Pass<'_, T, SCATTER, GATHER, DENSE>
{
    #[inline(always)]
    unsafe fn panel<L: Lanes<T>, const W: usize>(
        &self,
        lanes: L,
        columns: &mut Columns<T>,
        first: usize,
        diagonals: Option<Diagonals>,
    ) {
        let (a, x) = (self.a, Line::contiguous(self.x.origin));
        let panel = Panel::<T, W>::new(columns, first, 0..a.rows(), diagonals);
        let is_hermitian = T::IS_COMPLEX && a.layout.structure == Structure::Hermitian;
        let gather = Gather { x, conj: a.layout.conj != is_hermitian };
        let mut scatter = Scatter { factors: [T::ZERO; W], sums: Line::contiguous(self.sums) };
        // SAFETY: the elements are stored; `x` is as long as the side of A that it is indexed
        // along, and so are `sums` and `y`; a matrix with a structure is square.
        unsafe {
            if SCATTER {
                (0..W).for_each(|j| scatter.factors[j] = x.get(first + j));
            }
            let mut totals =
                panel.sweep(lanes, SCATTER.then_some(scatter), GATHER.then_some(gather));
            if SCATTER && GATHER {
                for j in 0..W {
                    let (diagonal, x) = (panel.get(first + j, j), x.get(first + j));
                    totals[j] +=
                        if is_hermitian { x.mul_real(diagonal.re()) } else { x * diagonal };
                }
            } else if !DENSE && a.layout.structure == Structure::UnitDiagonal {
                (0..W).for_each(|j| totals[j] += x.get(first + j));
            } else if !GATHER {
                return;
            }
            let MatVec { alpha, beta, y, .. } = *self.product;
            for j in 0..W {
                let (new, y) = (totals[j].scaled(alpha), y.at(first + j));
                *y = if beta == T::ZERO { new } else { new + (*y).scaled(beta) };
            }
        }
    }
}
