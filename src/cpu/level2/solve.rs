//! Substitution with a triangle in any storage.

use ferroblas_kernels::{Mat, Structure};

use super::by_columns;
use super::panel::{Gather, Panel, Scatter, WIDTH};
use crate::cpu::copy;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Kernel, Lanes, Line, dispatch};
use crate::{Result, Scalar};

/// `x ← A⁻¹·x`.
///
/// # Safety
/// A is readable and `x` is writable, with a length that fits A.
pub(in crate::cpu) unsafe fn solve<T: Scalar>(a: &Mat<T>, x: Line<T>) -> Result<()> {
    let (a, transposed) = by_columns(a);
    let (contiguous, mut workspace) = (a.layout.rows.steps_by(1), Scratch::new());
    // SAFETY: the caller vouches for the operands, and the copy is padded.
    unsafe {
        let padded = workspace.copy_of_line(x, a.rows())?;
        if transposed {
            dispatch(contiguous, &Substitution::<T, true> { a: &a, x: padded });
        } else {
            dispatch(contiguous, &Substitution::<T, false> { a: &a, x: padded });
        }
        copy::line(padded, x, 0..a.rows());
    }
    Ok(())
}

/// Solves with A or Aᵀ a panel at a time. The part of a panel outside its diagonal block either
/// passes the new unknowns on, or for Aᵀ collects the earlier ones.
struct Substitution<'a, T, const TRANSPOSED: bool> {
    a: &'a Mat<T>,
    x: Line<T>,
}

impl<T: Scalar, const TRANSPOSED: bool> Kernel<T> for Substitution<'_, T, TRANSPOSED> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        // SAFETY: the requirements are the same.
        unsafe {
            if self.a.layout.is_lower() != TRANSPOSED {
                self.sweep::<L, true>(lanes)
            } else {
                self.sweep::<L, false>(lanes)
            }
        }
    }
}

impl<T: Scalar, const TRANSPOSED: bool> Substitution<'_, T, TRANSPOSED> {
    #[inline(always)]
    unsafe fn sweep<L: Lanes<T>, const FORWARD: bool>(&self, lanes: L) {
        let order = self.a.rows();
        let mut done = 0;
        // SAFETY: the panels lie within the matrix.
        unsafe {
            while done + WIDTH <= order {
                self.panel::<L, WIDTH, FORWARD>(
                    lanes,
                    if FORWARD { done } else { order - done - WIDTH },
                );
                done += WIDTH;
            }
            for done in done..order {
                self.panel::<L, 1, FORWARD>(lanes, if FORWARD { done } else { order - done - 1 });
            }
        }
    }

    #[inline(always)]
    unsafe fn panel<L: Lanes<T>, const W: usize, const FORWARD: bool>(
        &self,
        lanes: L,
        first: usize,
    ) {
        let (a, layout, x) = (self.a, &self.a.layout, Line::contiguous(self.x.origin));
        let is_lower = FORWARD != TRANSPOSED;
        let panel = Panel::<T, W>::new(
            a,
            first,
            #[inline(always)]
            |col| {
                let rows = layout.stored_rows(col);
                if is_lower {
                    first + W..rows.end.max(first + W)
                } else {
                    rows.start.min(first)..first
                }
            },
        );
        let nth = |step: usize| if FORWARD { step } else { W - 1 - step };
        // SAFETY: only stored elements are read: those of the panel, and those of the diagonal
        // block that are within the band.
        unsafe {
            let mut unknowns: [T; W] = *x.at(first).cast();
            if TRANSPOSED {
                let known = panel.sweep(lanes, None, Some(Gather { x, conj: layout.conj }));
                (0..W).for_each(|j| unknowns[j] -= known[j]);
            }
            for step in 0..W {
                let i = nth(step);
                for j in
                    (0..step).map(nth).filter(|j| i.abs_diff(*j) <= layout.below.max(layout.above))
                {
                    let (row, col) = if TRANSPOSED { (j, i) } else { (i, j) };
                    let known = unknowns[j];
                    unknowns[i] -= panel.get(first + row, col) * known;
                }
                if layout.structure != Structure::UnitDiagonal {
                    unknowns[i] = unknowns[i].divide(panel.get(first + i, i));
                }
            }
            if !TRANSPOSED {
                panel.sweep(
                    lanes,
                    Some(Scatter { factors: unknowns.map(|value| -value), sums: x }),
                    None,
                );
            }
            *x.at(first).cast() = unknowns;
        }
    }
}
