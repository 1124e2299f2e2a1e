//! LU factorisation with partial pivoting, and what is done with the factors.
//!
//! Pivots count from 1, as those of [`op::Factorize`](crate::op::Factorize) do.

use std::ptr;

use ferroblas_kernels::accumulate::Extreme;
use ferroblas_kernels::{Layout, Mat, Structure};

use super::copy;
use super::level1::formulas::scale;
use super::level1::reduce::Search;
use super::level3::{Triangular, halves};
use super::product::Product;
use super::scratch::Scratch;
use super::simd::{Arithmetic, Kernel, Lanes, dispatch};
use super::strided::Line;
use super::threads::Threads;
use crate::op::TriangularKind::Solve;
use crate::storage::zeroed_vec;
use crate::{Result, Scalar};

/// The most columns that are eliminated one at a time.
const PANEL: usize = 16;

/// Those for work on a square matrix. A small one takes one thread, as it would in a long batch, and so
/// gets the same bits.
fn threads_for<T: Scalar>(square: &Mat<T>, threads: Threads) -> Threads {
    const SMALL_ORDER: usize = 96;
    if square.rows() <= SMALL_ORDER { Threads::ONE } else { threads }
}

/// Overwrites the square A with its factors.
///
/// # Safety
/// A is writable, and has a row for each pivot.
pub(super) unsafe fn factorize<T: Scalar>(
    a: &Mat<T>,
    pivots: &mut [u32],
    threads: Threads,
) -> Result<()> {
    let threads = threads_for(a, threads);
    // SAFETY: either way the columns are contiguous.
    unsafe {
        if a.layout.rows.steps_by(1) {
            return recurse(a, pivots, threads);
        }
        let mut workspace = Scratch::new();
        let upright = workspace.copy_of(a)?;
        recurse(&upright, pivots, threads)?;
        copy::matrix(&upright, a);
    }
    Ok(())
}

/// Factorises a tall A with contiguous columns by halves, which leaves most work to products.
unsafe fn recurse<T: Scalar>(a: &Mat<T>, pivots: &mut [u32], threads: Threads) -> Result<()> {
    let (rows, cols) = a.layout.shape();
    if cols <= PANEL {
        // SAFETY: there is a pivot for each column.
        unsafe { dispatch(true, &Elimination { a, pivots: pivots.as_mut_ptr() }) };
        return Ok(());
    }
    let (left, right) = halves(cols);
    let (top, bottom) = (left.clone(), left.end..rows);
    let (early, late) = pivots.split_at_mut(left.end);
    let (l, u) = (a.block(bottom.clone(), left.clone()), a.block(top.clone(), right.clone()));
    let rest = a.block(bottom, right.clone());
    // SAFETY: these are blocks of A, and each step writes one that it does not otherwise read.
    unsafe {
        recurse(&a.block(0..rows, left.clone()), early, threads)?;
        exchange_rows(&a.block(0..rows, right), early.iter().enumerate());
        Triangular { kind: Solve, alpha: T::ONE, a: unit_lower(a.block(top, left.clone())), b: u }
            .run(threads)?;
        Product { alpha: -T::ONE, a: l, b: u, beta: T::ONE, c: rest }.run(threads)?;
        recurse(&rest, late, threads)?;
        exchange_rows(&l, late.iter().enumerate());
    }
    late.iter_mut().for_each(|pivot| *pivot += left.end as u32);
    Ok(())
}

/// Gaussian elimination of a few contiguous columns.
struct Elimination<'a, T> {
    a: &'a Mat<T>,
    pivots: *mut u32,
}

impl<T: Scalar> Kernel<T> for Elimination<'_, T> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        let (a, (rows, cols)) = (*self.a, self.a.layout.shape());
        for step in 0..cols {
            let (column, below) = (Line::column(&a, step), step + 1..rows);
            // SAFETY: every index is within A, which has at least as many rows as columns.
            unsafe {
                let row =
                    Search { wanted: Extreme::Largest, x: column, range: step..rows }.run(lanes);
                *self.pivots.add(step) = row as u32 + 1;
                for col in 0..cols {
                    let column = Line::column(&a, col);
                    ptr::swap(column.at(step), column.at(row));
                }
                let pivot = column.get(step);
                if pivot != T::ZERO {
                    lanes.for_each(
                        below.clone(),
                        #[inline(always)]
                        |span| {
                            lanes.store(
                                column,
                                span,
                                lanes.divide(lanes.load(column, span), pivot),
                            );
                        },
                    );
                }
                for col in step + 1..cols {
                    let target = Line::column(&a, col);
                    let factor = lanes.multiplier(-target.get(step), false);
                    lanes.for_each(
                        below.clone(),
                        #[inline(always)]
                        |span| {
                            let new = lanes.times_add(
                                lanes.load(column, span),
                                factor,
                                lanes.load(target, span),
                            );
                            lanes.store(target, span, new);
                        },
                    );
                }
            }
        }
    }
}

/// `B ← A⁻¹·B`, or `B ← A⁻ᵀ·B` if `transposed`.
///
/// # Safety
/// `lu` is readable, B is writable, and the pivots are among their rows.
pub(super) unsafe fn solve<T: Scalar>(
    lu: &Mat<T>,
    pivots: &[u32],
    transposed: bool,
    b: &Mat<T>,
    threads: Threads,
) -> Result<()> {
    let (l, u) = (unit_lower(*lu), lu.band(0, Layout::ALL));
    // SAFETY: the caller vouches for the operands.
    unsafe {
        let solve = |a| Triangular { kind: Solve, alpha: T::ONE, a, b: *b }.run(threads);
        if transposed {
            solve(u.t())?;
            solve(l.t())?;
            exchange_rows(b, pivots.iter().enumerate().rev());
            Ok(())
        } else {
            exchange_rows(b, pivots.iter().enumerate());
            solve(l)?;
            solve(u)
        }
    }
}

/// `inverse ← A⁻¹`; returns the [`status`].
///
/// # Safety
/// The square A is readable, and `inverse` is writable and has its shape.
pub(super) unsafe fn invert<T: Scalar>(
    a: &Mat<T>,
    inverse: &Mat<T>,
    threads: Threads,
) -> Result<u32> {
    let (mut workspace, mut pivots) = (Scratch::new(), zeroed_vec(a.rows())?);
    // SAFETY: the caller vouches for the operands, and the copy has a row for each pivot.
    unsafe {
        let lu = workspace.copy_of(a)?;
        factorize(&lu, &mut pivots, threads)?;
        invert_factors(&lu, &pivots, inverse, threads)
    }
}

/// As [`invert`], from the factors.
///
/// # Safety
/// As for [`solve`].
pub(super) unsafe fn invert_factors<T: Scalar>(
    lu: &Mat<T>,
    pivots: &[u32],
    inverse: &Mat<T>,
    threads: Threads,
) -> Result<u32> {
    // SAFETY: the caller vouches for the operands.
    unsafe {
        scale(T::ZERO, inverse);
        (0..inverse.rows()).for_each(|i| *inverse.at(i, i) = T::ONE);
        solve(lu, pivots, false, inverse, threads_for(lu, threads))?;
        Ok(status(lu))
    }
}

/// The position, from 1, of the first zero on the diagonal, or 0 if there is none.
///
/// # Safety
/// `lu` is readable.
pub(super) unsafe fn status<T: Scalar>(lu: &Mat<T>) -> u32 {
    // SAFETY: the factors are square.
    (0..lu.rows()).find(|&i| unsafe { *lu.at(i, i) } == T::ZERO).map_or(0, |i| i as u32 + 1)
}

fn unit_lower<T: Scalar>(lu: Mat<T>) -> Mat<T> {
    lu.band(Layout::ALL, 0).with_structure(Structure::UnitDiagonal)
}

/// Exchanges the row of each step with that of its pivot.
unsafe fn exchange_rows<'p, T: Scalar>(
    mat: &Mat<T>,
    steps: impl Iterator<Item = (usize, &'p u32)> + Clone,
) {
    for col in 0..mat.cols() {
        let column = Line::column(mat, col);
        for (step, &pivot) in steps.clone() {
            // SAFETY: the caller vouches for the rows.
            unsafe { ptr::swap(column.at(step), column.at(pivot as usize - 1)) };
        }
    }
}
