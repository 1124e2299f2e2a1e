//! The ends of a matrix-vector product: the diagonal, the coefficients and the old y.

use super::operand::{Matrix, Vector};
use crate::{Coefficient, Mat, Product, Scalar, Structure, Thread, linear_combination, load_if};

/// A matrix as the sum of a part that is stored by columns and a part that is stored by rows.
///
/// A mirrored matrix has both, in the same memory. Unless the structure is plain, the diagonal is
/// left to [`Finish`], so that no inner loop has to know about it.
pub fn parts<T: Scalar>(a: Mat<T>) -> [Option<Mat<T>>; 2] {
    let (structure, is_mirrored) = (a.layout.structure, a.layout.is_mirrored());
    let part = if is_mirrored { a.with_structure(Structure::UnitDiagonal) } else { a };
    let mirror = is_mirrored.then(|| part.mirrored_as(structure));
    if a.layout.is_row_major() { [mirror, Some(part)] } else { [Some(part), mirror] }
}

/// What it takes to turn the sum along a row of A into an element of y.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Finish<T> {
    pub x: Vector<T>,
    y: Vector<T>,
    alpha: Coefficient<T>,
    beta: Coefficient<T>,
    structure: Structure,
}

/// The values that [`Finish::read`] asked for, which arrive while the row is summed.
pub struct Pending<T> {
    alpha: T,
    beta: T,
    diagonal: T,
    x: T,
    y: T,
}

impl<T: Scalar> Finish<T> {
    pub fn new(Product { alpha, a, b, beta, c, .. }: Product<T>) -> Self {
        Self { x: Vector::new(b), y: Vector::new(c), alpha, beta, structure: a.layout.structure }
    }

    /// For an x and a y that are so many bytes further on.
    #[inline(always)]
    pub fn shifted(&self, x: isize, y: isize) -> Self {
        Self { x: self.x.shifted(x), y: self.y.shifted(y), ..*self }
    }

    /// Starts the reads for `row`, if it is `wanted`. `part` is one of the [`parts`] of A.
    ///
    /// # Safety
    /// A wanted row is in range, and its element of y is this thread's.
    #[inline(always)]
    pub unsafe fn read(
        &self,
        thread: impl Thread,
        part: &Matrix<T>,
        row: usize,
        wanted: bool,
    ) -> Pending<T> {
        let mut pending =
            Pending { alpha: T::ZERO, beta: T::ZERO, diagonal: T::ONE, x: T::ZERO, y: T::ZERO };
        // SAFETY: the caller's; a matrix with a structure is square, and if mirrored has a
        // diagonal.
        unsafe {
            if wanted {
                if self.structure != Structure::Plain {
                    pending.x = thread.load(self.x.at(row));
                    if self.structure != Structure::UnitDiagonal {
                        pending.diagonal = thread.load(part.at(row, row));
                    }
                }
                pending.alpha = self.alpha.resolve(thread);
                pending.beta = self.beta.resolve(thread);
                pending.y = load_if(thread, pending.beta != T::ZERO, self.y.at(row));
            }
        }
        pending
    }

    /// Writes element `row` of y, given the `sum` over the [`parts`] of A.
    ///
    /// # Safety
    /// As for the [`read`](Self::read) of a wanted row that gave `pending`.
    #[inline(always)]
    pub unsafe fn write(
        &self,
        thread: impl Thread,
        part: &Matrix<T>,
        row: usize,
        pending: Pending<T>,
        sum: T,
    ) {
        let Pending { alpha, beta, diagonal, x, y } = pending;
        let diagonal = match self.structure {
            Structure::Hermitian => diagonal.without_im(),
            _ => diagonal.conj_if(part.conj),
        };
        let sum = x.conj_if(self.x.conj).scaled_add(diagonal, sum);
        // SAFETY: the caller's.
        unsafe { thread.store(self.y.at(row), linear_combination(alpha, sum, beta, y)) }
    }
}
