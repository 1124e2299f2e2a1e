//! Updates of rank one and two, in any storage.

use std::ops::Range;

use ferroblas_kernels::{Mat, Structure};

use super::{cost, deal, team};
use crate::cpu::copy;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Arithmetic, Kernel, Lanes, dispatch};
use crate::cpu::strided::{Columns, Diagonals, Line};
use crate::cpu::threads::Threads;
use crate::{Result, Scalar};

/// `α·column·row`.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Outer<T> {
    pub alpha: T,
    pub column: Line<T>,
    pub row: Line<T>,
}

impl<T: Scalar> Outer<T> {
    #[inline(always)]
    fn transposed(self) -> Self {
        Self { column: self.row, row: self.column, ..self }
    }
}

/// `C ← C + Σ outer`.
pub(in crate::cpu) struct Update<'a, T, const RANK: usize> {
    pub outer: [Outer<T>; RANK],
    pub c: &'a Mat<T>,
}

impl<'a, T: Scalar> Update<'a, T, 2> {
    /// Adds `outer` and its image under the mirror of C.
    #[inline(always)]
    pub fn with_mirror(outer: Outer<T>, c: &'a Mat<T>) -> Self {
        let (mut image, conj) = (outer.transposed(), c.layout.structure == Structure::Hermitian);
        image.alpha = image.alpha.conj_if(conj);
        image.column.conj ^= conj;
        image.row.conj ^= conj;
        Self { outer: [outer, image], c }
    }
}

/// # Safety
/// The vectors are readable and fit the sides of C, which is writable and not empty.
pub(in crate::cpu) unsafe fn update<T: Scalar, const RANK: usize>(
    update: &Update<'_, T, RANK>,
    threads: Threads,
) -> Result<()> {
    let layout = &update.c.layout;
    let is_ready =
        layout.rows.stride == 1 && update.outer.iter().all(|outer| outer.column.stride == 1);
    // SAFETY: the requirements are the same.
    unsafe {
        if is_ready
            && layout.rows.growth == 0
            && layout.rows.len > 1
            && cost::<T>(layout).is_small()
        {
            dispatch(true, &Share { update, cols: 0..layout.cols.len });
            return Ok(());
        }
        prepare_and_share(update, threads)
    }
}

#[inline(never)]
unsafe fn prepare_and_share<T: Scalar, const RANK: usize>(
    &Update { mut outer, c }: &Update<'_, T, RANK>,
    threads: Threads,
) -> Result<()> {
    let transposed = c.layout.is_row_major();
    let c = if transposed { &c.t() } else { c };
    let mut workspace = Scratch::new();
    let copies = workspace.matrix(c.rows(), RANK)?;
    // SAFETY: the caller vouches for the operands, and the shares have different columns.
    unsafe {
        for (index, outer) in outer.iter_mut().enumerate() {
            *outer = if transposed { outer.transposed() } else { *outer };
            if outer.column.stride != 1 {
                let copy = Line::contiguous(copies.at(0, index));
                copy::line(outer.column, copy, 0..c.rows());
                outer.column = copy;
            }
        }
        let (update, team) = (&Update { outer, c }, team::<T>(&c.layout, threads, || usize::MAX));
        deal(team, c.cols(), |_, cols, _| {
            dispatch(c.layout.rows.steps_by(1), &Share { update, cols })
        });
    }
    Ok(())
}

/// Some columns of an update whose column vectors are contiguous.
struct Share<'a, T, const RANK: usize> {
    update: &'a Update<'a, T, RANK>,
    cols: Range<usize>,
}

impl<T: Scalar, const RANK: usize> Kernel<T> for Share<'_, T, RANK> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        let (outer, c) = (self.update.outer, *self.update.c);
        let diagonals = Diagonals::of(&c.layout, true);
        let mut factors = [lanes.multiplier(T::ZERO, false); RANK];
        let mut columns = Columns::new(&c, self.cols.start);
        for col in self.cols.clone() {
            let target = columns.advance();
            // SAFETY: the spans cover the stored rows, and the vectors fit the sides of C.
            unsafe {
                for (factor, outer) in factors.iter_mut().zip(&outer) {
                    *factor =
                        lanes.multiplier(outer.row.get(col).scaled(outer.alpha), outer.column.conj);
                }
                lanes.for_each(
                    diagonals.rows(col, &(0..c.rows())),
                    #[inline(always)]
                    |span| {
                        let mut sum = lanes.load(target, span);
                        for (factor, outer) in factors.iter().zip(&outer) {
                            sum = lanes.times_add(lanes.load(outer.column, span), *factor, sum);
                        }
                        lanes.store(target, span, sum);
                    },
                );
                if T::IS_COMPLEX && c.layout.structure == Structure::Hermitian {
                    *target.at(col) = (*target.at(col)).without_im();
                }
            }
        }
    }
}
