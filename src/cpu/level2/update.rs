//! Updates of rank one and two, in any storage.

use bytemuck::Zeroable;
use ferroblas_kernels::Mat;

use super::Hand;
use crate::cpu::product::Product;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Arithmetic, Kernel, Lanes, Line, dispatch};
use crate::cpu::threads::Threads;
use crate::{Result, Scalar};

/// `C ← β·C + Σ α·A·B` over `terms` that have one column in A, with the β and C of the first.
///
/// # Safety
/// The operands are valid.
pub(in crate::cpu) unsafe fn update<T: Scalar, const RANK: usize>(
    terms: [&Product<T>; RANK],
    threads: Threads,
) -> Result<()> {
    let transposed = terms[0].c.layout.is_row_major();
    let c = &if transposed { terms[0].c.t() } else { terms[0].c };
    let mut outer = terms.map(|term| {
        let (column, row) = (Line::column(&term.a, 0), Line::column(&term.b.t(), 0));
        let (column, row) = if transposed { (row, column) } else { (column, row) };
        Outer { alpha: term.alpha, column, row }
    });
    let mut packed = [const { Scratch::new() }; RANK];
    let team = Hand::team::<T>(&c.layout, threads, usize::MAX);
    // SAFETY: the caller vouches for the operands, and the shares have different columns.
    unsafe {
        for (outer, packed) in outer.iter_mut().zip(&mut packed) {
            outer.column = packed.plain(outer.column, c.rows())?;
        }
        let work = |share| {
            let hand = Hand { share, shares: team.size };
            dispatch(c.layout.rows.steps_by(1), &Update { outer, beta: terms[0].beta, c, hand });
        };
        team.reduce(work, |(), ()| ());
    }
    Ok(())
}

/// `α·column·row`, with a contiguous column.
#[derive(Clone, Copy)]
struct Outer<T> {
    alpha: T,
    column: Line<T>,
    row: Line<T>,
}

struct Update<'a, T, const RANK: usize> {
    outer: [Outer<T>; RANK],
    beta: T,
    c: &'a Mat<T>,
    hand: Hand,
}

impl<T: Scalar, const RANK: usize> Kernel<T> for Update<'_, T, RANK> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        let (outer, c) = (self.outer, *self.c);
        let (beta, overwrites) = (lanes.multiplier(self.beta, false), self.beta == T::ZERO);
        let mut factors = [beta; RANK];
        for group in self.hand.groups(c.cols()) {
            for col in group {
                let target = Line::column(&c, col);
                // SAFETY: the spans cover the stored rows, and the vectors fit the sides of C.
                unsafe {
                    for (factor, outer) in factors.iter_mut().zip(&outer) {
                        *factor = lanes.multiplier(outer.row.get(col).scaled(outer.alpha), false);
                    }
                    lanes.for_each(
                        c.layout.stored_rows(col),
                        #[inline(always)]
                        |span| {
                            let mut sum = if overwrites {
                                L::Pack::zeroed()
                            } else {
                                lanes.scaled(lanes.load(target, span), beta)
                            };
                            for (factor, outer) in factors.iter().zip(&outer) {
                                sum = lanes.times_add(lanes.load(outer.column, span), *factor, sum);
                            }
                            lanes.store(target, span, sum);
                        },
                    );
                }
            }
        }
    }
}
