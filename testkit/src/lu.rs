//! LU factorisation with partial pivoting, and what is done with the factors.

use std::f64::consts::SQRT_2;

use num_complex::Complex64;

use crate::estimate::DIVISION;
use crate::expected::check_shape;
use crate::product::dot_of_columns;
use crate::{Band, Estimate, Expected, Format, Matrix, Mismatch};

/// The factors of `P·A = L·U`.
///
/// Results are judged by their backward error, which is at most a multiple γₙ of `|L|·|U|`.
/// Pivoting makes every element depend on every other, so of a matrix with a NaN it is only asked
/// that the NaN is not lost. Results may overflow where an element is beyond the square root of the
/// format's range.
#[derive(Clone, Debug)]
pub struct Lu {
    /// U, and under the diagonal the unit lower triangular L.
    pub factors: Matrix,
    /// For each step i, the row (from 0) that was exchanged with row i.
    pub pivots: Vec<usize>,
}

impl Lu {
    /// The position of the first zero on the diagonal of U.
    pub fn first_zero_pivot(&self) -> Option<usize> {
        (0..self.order()).find(|&step| self.pivot(step) == Complex64::ZERO)
    }

    /// Checks that these are factors of `a`, and that each pivot was the largest in its column.
    pub fn check_factors(&self, format: Format, a: &Matrix) -> Result<(), Mismatch> {
        check_shape(self.factors.shape(), a.shape())?;
        let order = self.order();
        if let Some(step) = (0..order).find(|&step| !(step..order).contains(&self.pivots[step])) {
            return Err(Mismatch(format!("step {step} exchanges with row {}", self.pivots[step])));
        }
        if !a.is_finite() {
            return require_non_finite(&self.factors);
        }
        if !self.factors.is_finite() && is_huge(format, a) {
            return Ok(());
        }
        let (pa, l_rows) = (self.permute(a), self.factors.t());
        Expected::check_each(self.factors.entries(), |row, col| {
            let known = dot_of_columns((&l_rows, row), (&self.factors, col), row.min(col));
            let rest = Estimate::from(pa.get(row, col)).plus(known.times(-Complex64::ONE));
            let is_divided = row > col && self.pivot(col) != Complex64::ZERO;
            let element = if is_divided { rest.over(self.pivot(col)) } else { rest };
            element.after(order + 1 + DIVISION).expected(format)
        })?;

        // Complex pivots are chosen by |re| + |im|, which is within √2 of the modulus.
        let limit = if format.is_complex { SQRT_2 } else { 1.0 } * (1.0 + format.gamma(DIVISION));
        match self.factors.entries().find(|&(row, col, l)| row > col && l.norm() > limit) {
            Some((row, col, l)) => Err(Mismatch(format!("multiplier ({row}, {col}) is {l}"))),
            None => Ok(()),
        }
    }

    /// Checks that `A·X = B`, or `Aᵀ·X = B` if `transposed`.
    pub fn check_solution(
        &self,
        format: Format,
        transposed: bool,
        b: &Matrix,
        x: &Matrix,
    ) -> Result<(), Mismatch> {
        check_shape(x.shape(), b.shape())?;
        let has_nan = self.factors.entries().any(|(.., value)| value.is_nan());
        if !b.is_finite() || has_nan || self.first_zero_pivot().is_some() {
            return require_non_finite(x);
        }
        let is_tiny = |step| self.pivot(step).l1_norm() < format.min_normal.sqrt();
        let may_overflow =
            is_huge(format, b) || is_huge(format, &self.factors) || (0..self.order()).any(is_tiny);
        // Dividing by an infinite pivot may give zeros.
        if !self.factors.is_finite() || (may_overflow && !x.is_finite()) {
            return Ok(());
        }
        if let Some((row, col, value)) = x.entries().find(|(.., value)| !value.is_finite()) {
            return Err(Mismatch(format!("at ({row}, {col}) got {value}, expected a number")));
        }

        let l = self.factors.within(Band::LOWER).unit_diagonal();
        let u = self.factors.within(Band::UPPER);
        let residual = if transposed {
            self.check_product(format, [&u, &l], &self.permute(x), b)
        } else {
            self.check_product(format, [&l.t(), &u.t()], x, &self.permute(b))
        };
        residual.map_err(|wrong| Mismatch(format!("B against the factors times X: {wrong}")))
    }

    /// Checks that `A·X = I` or that `X·A = I`: a stable inversion promises only one of them.
    pub fn check_inverse(&self, format: Format, x: &Matrix) -> Result<(), Mismatch> {
        let identity = Matrix::identity(self.order());
        self.check_solution(format, false, &identity, x).or_else(|right| {
            self.check_solution(format, true, &identity, &x.t()).map_err(|_| right)
        })
    }

    /// Checks that `Fᵀ·Gᵀ·X = B`.
    fn check_product(
        &self,
        format: Format,
        [f, g]: [&Matrix; 2],
        x: &Matrix,
        b: &Matrix,
    ) -> Result<(), Mismatch> {
        let order = self.order();
        let inner: Vec<_> = x
            .entries()
            .map(|(row, col, _)| dot_of_columns((g, row), (x, col), usize::MAX))
            .collect();
        Expected::check_each(b.entries(), |row, col| {
            let (rows, f) = f.column(row);
            let terms = rows.zip(f).map(|(k, &f)| inner[k + col * order].times(f));
            // The factorisation and each substitution add a term |L|·|U|·|X|.
            let sum = terms.fold(Estimate::from(Complex64::ZERO), Estimate::plus);
            sum.after(3 * (order + DIVISION)).expected(format)
        })
    }

    /// `P·matrix`.
    fn permute(&self, matrix: &Matrix) -> Matrix {
        let mut rows: Vec<_> = (0..self.order()).collect();
        self.pivots.iter().enumerate().for_each(|(step, &other)| rows.swap(step, other));
        matrix.map(|row, col, _| matrix.get(rows[row], col))
    }

    fn order(&self) -> usize {
        self.factors.shape().0
    }

    fn pivot(&self, step: usize) -> Complex64 {
        self.factors.get(step, step)
    }
}

fn is_huge(format: Format, matrix: &Matrix) -> bool {
    matrix.largest() > format.max.sqrt()
}

fn require_non_finite(result: &Matrix) -> Result<(), Mismatch> {
    if result.is_finite() && result.entries().next().is_some() {
        return Err(Mismatch("every element is finite, expected NaN or ±inf in some".into()));
    }
    Ok(())
}
