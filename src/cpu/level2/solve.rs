//! Substitution with a triangle in any storage.

use ferroblas_kernels::{Mat, Storage, Structure};

use super::panel::{Gather, Panel, Scatter, WIDTH};
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Kernel, Lanes, dispatch};
use crate::cpu::strided::{Columns, Diagonals, Grid, Line};
use crate::{Result, Scalar};

/// The most diagonals beside the main one whose unknowns stay in registers.
const NARROW: usize = 4;

/// `x ← A⁻¹·x`.
///
/// # Safety
/// A is readable and `x` is writable, with a length that fits A, which is not empty.
pub(in crate::cpu) unsafe fn solve<T: Scalar>(a: &Mat<T>, x: Line<T>) -> Result<()> {
    let width = a.layout.below.max(a.layout.above).min(a.rows() - 1);
    // SAFETY: the requirements are the same.
    unsafe {
        if width <= NARROW && a.layout.storage() != Storage::Packed {
            by_rows(a, x, width);
            return Ok(());
        }
        by_panels(a, x)
    }
}

/// Each unknown waits for the last, so what counts is that they never go through memory.
#[inline(always)]
unsafe fn by_rows<T: Scalar>(a: &Mat<T>, x: Line<T>, width: usize) {
    let (order, is_unit) = (a.rows(), a.layout.structure == Structure::UnitDiagonal);
    let (mut lower, mut x) = (Grid::new(a), Grid::with_stride(x, 0));
    if !a.layout.is_lower() {
        (lower, x) = (lower.reverse_rows(order).reverse_cols(order), x.reverse_rows(order));
    }
    let mut latest = [T::ZERO; NARROW];
    for i in 0..order {
        // SAFETY: these elements are within the band and the matrix.
        unsafe {
            let mut unknown = *x.at(i, 0);
            for back in (0..NARROW).rev() {
                if back < width.min(i) {
                    unknown -= lower.column(i - 1 - back).get(i) * latest[back];
                }
            }
            if !is_unit {
                unknown = unknown.divide(lower.column(i).get(i));
            }
            *x.at(i, 0) = unknown;
            latest = [unknown, latest[0], latest[1], latest[2]];
        }
    }
}

#[inline(never)]
unsafe fn by_panels<T: Scalar>(a: &Mat<T>, x: Line<T>) -> Result<()> {
    let transposed = a.layout.is_row_major();
    let a = if transposed { &a.t() } else { a };
    let (contiguous, mut workspace) = (a.layout.rows.steps_by(1), Scratch::new());
    // SAFETY: the caller vouches for the operands, and a copy is padded.
    unsafe {
        if transposed {
            let work = workspace.plain(x, a.rows())?;
            dispatch(contiguous, &Substitution::<T, true> { a, work, x });
        } else {
            let work = workspace.copy_of_line(x, a.rows())?;
            dispatch(contiguous, &Substitution::<T, false> { a, work, x });
        }
    }
    Ok(())
}

/// Solves with A or Aᵀ a panel at a time. The part of a panel outside its diagonal block either
/// passes the new unknowns on, or for Aᵀ collects the earlier ones.
struct Substitution<'a, T, const TRANSPOSED: bool> {
    a: &'a Mat<T>,
    /// The right-hand side, contiguous. For A it is padded, and not `x`.
    work: Line<T>,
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
        let (a, layout, work) = (self.a, &self.a.layout, Line::contiguous(self.work.origin));
        let rows = if FORWARD != TRANSPOSED { first + W..a.rows() } else { 0..first };
        let panel = Panel::<T, W>::new(
            &mut Columns::new(a, first),
            first,
            rows,
            Some(Diagonals::of(layout, true)),
        );
        let nth = |step: usize| if FORWARD { step } else { W - 1 - step };
        // SAFETY: only stored elements are read: those of the panel, and those of the diagonal
        // block that are within the band.
        unsafe {
            let mut unknowns: [T; W] = *work.at(first).cast();
            if TRANSPOSED {
                let known = panel.sweep(lanes, None, Some(Gather { x: work, conj: layout.conj }));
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
            if TRANSPOSED {
                *work.at(first).cast() = unknowns;
            } else {
                let factors = unknowns.map(|value| -value);
                panel.sweep(lanes, Some(Scatter { factors, sums: work }), None);
            }
            (0..W).for_each(|j| *self.x.at(first + j) = unknowns[j]);
        }
    }
}
