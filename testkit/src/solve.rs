//! Triangular solves.

use num_complex::Complex64;

use crate::estimate::DIVISION;
use crate::expected::check_shape;
use crate::{Band, Estimate, Expected, Format, Matrix, Mismatch, Product};

/// `α·A⁻¹·B` for a triangular A.
///
/// A solution X is judged by its backward error, `|α·B − A·X| ≤ γₙ·(|α·B| + |A|·|X|)`, which does
/// not depend on how well A is conditioned. α = 0 gives zeros and reads nothing.
#[derive(Clone, Copy, Debug)]
pub struct Solve<'a> {
    /// α.
    pub alpha: Complex64,
    /// A, whose band is a triangle or part of one.
    pub a: &'a Matrix,
    /// B.
    pub b: &'a Matrix,
}

impl Solve<'_> {
    /// Checks each element of `x` against what substitution makes of the ones before it.
    pub fn check(&self, format: Format, x: &Matrix) -> Result<(), Mismatch> {
        check_shape(x.shape(), self.b.shape())?;
        if self.alpha == Complex64::ZERO {
            return Expected::check_each(x.entries(), |_, _| Expected::within(self.alpha, 0.0));
        }
        let (a_rows, (order, cols)) = (self.a.t(), x.shape());
        let is_lower = self.a.band().above == 0;
        let in_order_of_solution = (0..cols).flat_map(|col| {
            let rows = (0..order).map(move |step| if is_lower { step } else { order - 1 - step });
            rows.map(move |row| (row, col, x.get(row, col)))
        });
        // Whether an element of this column depends on a NaN, an infinity or a division by zero.
        let mut is_spoilt = vec![false; order];
        Expected::check_each(in_order_of_solution, |row, col| {
            let (stored, a) = a_rows.column(row);
            let earlier = if is_lower { stored.start..row } else { row + 1..stored.end };
            let a = &a[earlier.start - stored.start..][..earlier.len()];
            let (diagonal, b) = (self.a.get(row, row), self.b.get(row, col));
            is_spoilt[row] = !b.is_finite()
                || diagonal.is_nan()
                || diagonal == Complex64::ZERO
                || a.iter().any(|a| !a.is_finite())
                || is_spoilt[earlier.clone()].contains(&true);
            let known = Estimate::dot(a, &x.column(col).1[earlier]).times(-Complex64::ONE);
            if is_spoilt[row] {
                Expected::NON_FINITE
            } else if known.has_non_finite_input() {
                // An earlier element overflowed, as it was allowed to.
                Expected::within(Complex64::ZERO, f64::INFINITY).or_non_finite()
            } else if diagonal.is_infinite() {
                Expected::within(Complex64::ZERO, 0.0).or_non_finite()
            } else {
                let quotient = Estimate::from(b).times(self.alpha).plus(known).over(diagonal);
                quotient.in_units_of(self.alpha).after(self.operations()).expected(format)
            }
        })
    }

    /// Checks `x` in O(n²), within the limits of [`Product::check_by_probe`].
    pub fn check_by_probe(&self, format: Format, x: &Matrix, seed: u64) -> Result<(), Mismatch> {
        if self.alpha == Complex64::ZERO {
            return self.check(format, x);
        }
        check_shape(x.shape(), self.b.shape())?;
        let residual = Product::new(-Complex64::ONE, self.a, x).plus(self.alpha, self.b);
        residual.probe(format.gamma(self.operations()), &x.map(|_, _, _| Complex64::ZERO), seed)
    }

    /// A row's products and sums, the scaling by α and the division.
    fn operations(&self) -> usize {
        let Band { below, above } = self.a.band();
        below.max(above).min(self.a.shape().0) + 2 + DIVISION
    }
}
