//! A matrix in any storage times a vector.

use ferroblas_kernels::{Mat, Structure};

use super::panel::{Gather, Panel, Scatter, WIDTH};
use super::{Hand, by_columns, stored_count};
use crate::cpu::level1::formulas::Combination;
use crate::cpu::level1::map;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Kernel, Lanes, Line, dispatch};
use crate::cpu::threads::Threads;
use crate::{Result, Scalar};

/// `y ← α·A·x + β·y`. `x` is read before `y` is written, so they may be the same.
///
/// # Safety
/// A and `x` are readable and `y` is writable, with lengths that fit A.
pub(in crate::cpu) unsafe fn multiply<T: Scalar>(
    alpha: T,
    a: &Mat<T>,
    x: Line<T>,
    beta: T,
    y: Line<T>,
    threads: Threads,
) -> Result<()> {
    let (len, depth) = a.layout.shape();
    let (a, transposed) = by_columns(a);
    // Each thread sums into a vector of its own, which must be small beside its share of A.
    let team = Hand::team::<T>(&a.layout, threads, stored_count(&a.layout) / len / 16);
    let (mut packed, mut workspace) = (Scratch::new(), Scratch::new());
    let sums = workspace.matrix(len, team.size)?;
    // SAFETY: the caller vouches for the operands, and each share has its own column of `sums`.
    unsafe {
        let x = packed.plain(x, depth)?;
        let work = |share| {
            let (sums, hand) = (Line::column(&sums, share), Hand { share, shares: team.size });
            let contiguous = a.layout.rows.steps_by(1);
            if a.layout.is_mirrored() {
                // The transpose of a Hermitian matrix is its conjugate.
                let flip = transposed && a.layout.structure == Structure::Hermitian;
                let a = &if flip { a.conj() } else { a };
                dispatch(contiguous, &Pass::<T, true, true> { a, x, sums, hand });
            } else if transposed {
                dispatch(contiguous, &Pass::<T, false, true> { a: &a, x, sums, hand });
            } else {
                dispatch(contiguous, &Pass::<T, true, false> { a: &a, x, sums, hand });
            }
        };
        team.reduce(work, |(), ()| ());
        for share in 0..team.size {
            let combination = Combination::new(alpha, if share == 0 { beta } else { T::ONE });
            map::lines(&combination, [y, Line::column(&sums, share), y], len, Threads::ONE);
        }
    }
    Ok(())
}

/// Adds to `sums` what some columns give to `A·x` if `SCATTER` is set and to `Aᵀ·x` if `GATHER`
/// is. A mirrored matrix takes both.
struct Pass<'a, T, const SCATTER: bool, const GATHER: bool> {
    a: &'a Mat<T>,
    x: Line<T>,
    sums: Line<T>,
    hand: Hand,
}

impl<T: Scalar, const SCATTER: bool, const GATHER: bool> Kernel<T>
    for Pass<'_, T, SCATTER, GATHER>
{
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        for mut group in self.hand.groups(self.a.cols()) {
            // SAFETY: the panels lie within the matrix.
            unsafe {
                while group.len() >= WIDTH {
                    self.panel::<L, WIDTH>(lanes, group.start);
                    group.start += WIDTH;
                }
                for col in group {
                    self.panel::<L, 1>(lanes, col);
                }
            }
        }
    }
}

impl<T: Scalar, const SCATTER: bool, const GATHER: bool> Pass<'_, T, SCATTER, GATHER> {
    #[inline(always)]
    unsafe fn panel<L: Lanes<T>, const W: usize>(&self, lanes: L, first: usize) {
        let (a, layout) = (self.a, &self.a.layout);
        let (x, sums) = (Line::contiguous(self.x.origin), Line::contiguous(self.sums.origin));
        let panel = Panel::<T, W>::new(
            a,
            first,
            #[inline(always)]
            |col| match layout.stored_rows(col) {
                rows if !(SCATTER && GATHER) => rows,
                rows if layout.is_lower() => col + 1..rows.end,
                rows => rows.start..col,
            },
        );
        let gather = Gather { x, conj: layout.conj != (layout.structure == Structure::Hermitian) };
        // SAFETY: the rows are stored; `x` is as long as the side of A that it is indexed along,
        // and so is `sums`; a matrix with a structure is square.
        unsafe {
            let mut scatter = Scatter { factors: [T::ZERO; W], sums };
            if SCATTER {
                scatter.factors = *x.at(first).cast();
            }
            let mut totals =
                panel.sweep(lanes, SCATTER.then_some(scatter), GATHER.then_some(gather));
            if layout.structure != Structure::Plain {
                for (col, total) in (first..).zip(&mut totals) {
                    *total += match layout.structure {
                        Structure::UnitDiagonal => x.get(col),
                        Structure::Hermitian => x.get(col).mul_real((*a.at(col, col)).re()),
                        _ => x.get(col) * a.decode(*a.at(col, col)),
                    };
                }
            } else if !GATHER {
                return;
            }
            for (col, total) in (first..).zip(totals) {
                *sums.at(col) += total;
            }
        }
    }
}
