//! Batched LU factorisation, solves and inverses.

use std::fmt;

use super::{read, write};
use crate::error::require;
use crate::op::{Factorize, Invert, Operand, SolveFactored};
use crate::{Batch, BatchRef, Blas, ErrorKind, IntoBatch, IntoBatchMut, Result, Scalar};

/// The row exchanges of a batch of LU factorisations, on the handle's device.
#[derive(Debug)]
pub struct Pivots(Batch<u32>);

impl Pivots {
    /// The order of the matrices.
    pub fn order(&self) -> usize {
        self.0.rows()
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.0.count()
    }

    /// For each matrix in turn and each step i, the row (from 0) that was exchanged with row i.
    /// Waits for them.
    pub fn to_vec(&self) -> Result<Vec<usize>> {
        Ok(self.0.to_vec()?.into_iter().map(|row| row as usize - 1).collect())
    }
}

/// Matrices given by their LU factors and [`Pivots`].
#[derive(Clone, Copy, Debug)]
pub struct Lu<'a, T: Scalar> {
    factors: BatchRef<'a, T>,
    pivots: &'a Pivots,
    transposed: bool,
}

impl<'a, T: Scalar> Lu<'a, T> {
    /// The matrices of which [`Blas::getrf_batched`] made `factors` and `pivots`.
    pub fn new(factors: impl IntoBatch<T> + 'a, pivots: &'a Pivots) -> Self {
        Self { factors: factors.into_view(), pivots, transposed: false }
    }

    /// Their transposes.
    pub fn t(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// Their conjugates.
    pub fn conj(self) -> Self {
        Self { factors: self.factors.conj(), ..self }
    }

    /// Their conjugate transposes.
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }
}

/// A matrix of a batch that has a zero pivot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Singular {
    /// Its position in the batch, from 0.
    pub matrix: usize,
    /// The position of its first zero pivot, from 0.
    pub pivot: usize,
}

impl fmt::Display for Singular {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "matrix {} is singular at pivot {}", self.matrix, self.pivot)
    }
}

/// Which matrices of a batch were singular. It stays on the device until it is read.
#[derive(Debug)]
#[must_use = "a singular matrix is reported only here"]
pub struct Status {
    routine: &'static str,
    first_zero_pivots: Batch<u32>,
}

impl Status {
    /// # Safety
    /// It is given to an operation on `a`, and dropped if that fails.
    unsafe fn new<T: Scalar>(
        blas: &Blas,
        routine: &'static str,
        a: &Operand<'_, T>,
    ) -> Result<Self> {
        let shape = (1, 1, a.count());
        // SAFETY: the operation writes every status, unless the matrices are empty and it is skipped.
        let made = if a.rows() == 0 { blas.zeros(shape) } else { unsafe { blas.unwritten(shape) } };
        Ok(Self { routine, first_zero_pivots: made.map_err(|error| error.during(routine))? })
    }

    /// Every singular matrix, in order. Waits for them.
    pub fn singular(&self) -> Result<Vec<Singular>> {
        let pivots = self.first_zero_pivots.to_vec()?.into_iter().enumerate();
        let singular = |(matrix, pivot): (usize, u32)| {
            Some(Singular { matrix, pivot: pivot.checked_sub(1)? as usize })
        };
        Ok(pivots.filter_map(singular).collect())
    }

    /// Waits, and gives [`ErrorKind::Singular`] for the first singular matrix if there is one.
    pub fn check(&self) -> Result<()> {
        match self.singular()?.first() {
            Some(&first) => {
                Err(crate::Error::from(ErrorKind::Singular(first)).during(self.routine))
            }
            None => Ok(()),
        }
    }
}

/// # Batches: LU factorisation
impl Blas {
    /// `Pᵢ·Aᵢ = Lᵢ·Uᵢ` with partial pivoting; each square Aᵢ is overwritten with Uᵢ and, under the
    /// diagonal, the unit lower triangular Lᵢ. Singular matrices are factorised too.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.batch(2, 2, 1, &[1.0, 2.0, 3.0, 4.0])?;
    /// let (pivots, status) = blas.getrf_batched(&mut a)?;
    /// status.check()?;
    /// assert_eq!((a.to_vec()?, pivots.to_vec()?), (vec![2.0, 0.5, 4.0, 1.0], vec![1, 1]));
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn getrf_batched<T: Scalar>(&self, a: impl IntoBatchMut<T>) -> Result<(Pivots, Status)> {
        self.factorize("getrf_batched", write("A", a), None)
    }

    /// `Bᵢ ← Aᵢ⁻¹·Bᵢ`; each square Aᵢ is overwritten as by [`Self::getrf_batched`]. A singular one
    /// gives infinities or NaN. With few right-hand sides a GPU reads each small Aᵢ only once.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.batch(2, 2, 1, &[1.0, 2.0, 3.0, 4.0])?;
    /// let mut b = blas.batch(2, 1, 1, &[4.0, 6.0])?;
    /// let (_, status) = blas.gesv_batched(&mut a, &mut b)?;
    /// status.check()?;
    /// assert_eq!(b.to_vec()?, [1.0, 1.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn gesv_batched<T: Scalar>(
        &self,
        a: impl IntoBatchMut<T>,
        b: impl IntoBatchMut<T>,
    ) -> Result<(Pivots, Status)> {
        self.factorize("gesv_batched", write("A", a), Some(write("B", b)))
    }

    /// `Bᵢ ← Aᵢ⁻¹·Bᵢ` for factorised Aᵢ. A singular one gives infinities or NaN.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let mut a = blas.batch(2, 2, 1, &[1.0, 2.0, 3.0, 4.0])?;
    /// let mut b = blas.batch(2, 1, 1, &[4.0, 6.0])?;
    /// let (pivots, status) = blas.getrf_batched(&mut a)?;
    /// blas.getrs_batched(ferroblas::Lu::new(&a, &pivots), &mut b)?;
    /// status.check()?;
    /// assert_eq!(b.to_vec()?, [1.0, 1.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn getrs_batched<T: Scalar>(&self, a: Lu<'_, T>, b: impl IntoBatchMut<T>) -> Result<()> {
        let (lu, pivots) = (read("A", a.factors), read("the pivot array", &a.pivots.0));
        self.run("getrs_batched", || SolveFactored::new(lu, pivots, a.transposed, write("B", b)))
    }

    /// `Cᵢ ← Aᵢ⁻¹` for factorised Aᵢ. The Cᵢ of a singular one is overwritten with no meaning.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let (mut a, mut c) = (blas.batch(2, 2, 1, &[1.0, 2.0, 3.0, 4.0])?, blas.zeros((2, 2, 1))?);
    /// let (pivots, _) = blas.getrf_batched(&mut a)?;
    /// blas.getri_batched(ferroblas::Lu::new(&a, &pivots), &mut c)?.check()?;
    /// assert_eq!(c.to_vec()?, [-2.0, 1.0, 1.5, -0.5]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn getri_batched<T: Scalar>(
        &self,
        a: Lu<'_, T>,
        c: impl IntoBatchMut<T>,
    ) -> Result<Status> {
        let (pivots, c) = (read("the pivot array", &a.pivots.0), write("C", c));
        self.invert("getri_batched", read("A", a.factors), Some(pivots), a.transposed, c)
    }

    /// `Cᵢ ← Aᵢ⁻¹`. The Cᵢ of a singular Aᵢ is overwritten with no meaning.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// let (a, mut c) = (blas.batch(1, 1, 2, &[0.0, 4.0])?, blas.zeros((1, 1, 2))?);
    /// let singular = blas.inverse_batched(&a, &mut c)?.singular()?;
    /// assert_eq!(singular, [ferroblas::Singular { matrix: 0, pivot: 0 }]);
    /// assert_eq!(c.matrix(1).to_vec()?, [0.25]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn inverse_batched<T: Scalar>(
        &self,
        a: impl IntoBatch<T>,
        c: impl IntoBatchMut<T>,
    ) -> Result<Status> {
        self.invert("inverse_batched", read("A", a), None, false, write("C", c))
    }

    /// Imports row exchanges laid out as [`Pivots::to_vec`] gives them.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::new()?;
    /// assert_eq!(blas.pivots(2, 1, &[1, 1])?.order(), 2);
    /// assert!(blas.pivots(2, 1, &[2, 1]).is_err());
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn pivots(&self, order: usize, count: usize, rows: &[usize]) -> Result<Pivots> {
        let from_one = |&row: &usize| {
            require!(
                row < order.min(i32::MAX as usize),
                "row {row} is out of range for order {order}"
            );
            Ok(row as u32 + 1)
        };
        let rows: Result<Vec<_>> = rows.iter().map(from_one).collect();
        rows.and_then(|rows| self.batch(order, 1, count, &rows))
            .map(Pivots)
            .map_err(|error| error.during("pivots"))
    }

    fn factorize<T: Scalar>(
        &self,
        routine: &'static str,
        a: Operand<'_, T>,
        b: Option<Operand<'_, T>>,
    ) -> Result<(Pivots, Status)> {
        let pivots = a.square().and_then(|a| {
            b.iter().try_for_each(|b| a.fits(b, a.cols() == b.rows()))?;
            // SAFETY: the operation writes every pivot, or they are dropped with its error.
            unsafe { self.unwritten((a.rows(), 1, a.count())) }
        });
        let mut pivots = pivots.map_err(|error| error.during(routine))?;
        // SAFETY: it goes to the operation.
        let mut status = unsafe { Status::new(self, routine, &a)? };
        self.run(routine, || {
            let status = write("the status", &mut status.first_zero_pivots);
            Ok(Factorize { a, pivots: write("the pivots", &mut pivots), status, b })
        })?;
        Ok((Pivots(pivots), status))
    }

    fn invert<T: Scalar>(
        &self,
        routine: &'static str,
        a: Operand<'_, T>,
        pivots: Option<Operand<'_, u32>>,
        transposed: bool,
        c: Operand<'_, T>,
    ) -> Result<Status> {
        // SAFETY: it goes to the operation.
        let mut status = unsafe { Status::new(self, routine, &a)? };
        self.run(routine, || {
            let op = Invert::new(a, pivots, c, write("the status", &mut status.first_zero_pivots))?;
            Ok(if transposed { Invert { inverse: c.t(), ..op } } else { op })
        })?;
        Ok(status)
    }
}
