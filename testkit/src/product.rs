//! Products and rank updates.

use num_complex::Complex64;

use crate::expected::check_shape;
use crate::{Estimate, Expected, Format, Matrix, Mismatch};

/// `Σ α·A·B + β·C`, which is what every product and rank update of the BLAS computes.
///
/// A zero coefficient does not read its matrices, and neither does an empty product its α.
#[derive(Clone, Debug)]
pub struct Product<'a> {
    pub(crate) terms: Vec<Term<'a>>,
    pub(crate) addend: Option<(Complex64, &'a Matrix)>,
    pub(crate) shape: (usize, usize),
    is_hermitian: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Term<'a> {
    pub alpha: Complex64,
    /// The transpose of A, whose columns are A's rows.
    pub a_rows: Matrix,
    pub b: &'a Matrix,
}

impl<'a> Product<'a> {
    /// `α·A·B`.
    ///
    /// # Panics
    /// If the inner dimensions differ.
    pub fn new(alpha: Complex64, a: &Matrix, b: &'a Matrix) -> Self {
        let shape = (a.shape().0, b.shape().1);
        Self { terms: Vec::new(), addend: None, shape, is_hermitian: false }
            .plus_product(alpha, a, b)
    }

    /// Adds another `α·A·B`.
    ///
    /// # Panics
    /// If the inner dimensions differ.
    pub fn plus_product(mut self, alpha: Complex64, a: &Matrix, b: &'a Matrix) -> Self {
        assert_eq!(a.shape().1, b.shape().0, "the inner dimensions differ");
        if alpha != Complex64::ZERO && b.shape().0 > 0 {
            self.terms.push(Term { alpha, a_rows: a.t(), b });
        }
        self
    }

    /// Sets the term `β·C`.
    pub fn plus(self, beta: Complex64, c: &'a Matrix) -> Self {
        Self { addend: (beta != Complex64::ZERO).then_some((beta, c)), ..self }
    }

    /// Drops the imaginary part of the diagonal, as an update of a Hermitian matrix does.
    pub fn hermitian(self) -> Self {
        Self { is_hermitian: true, ..self }
    }

    /// Element (`row`, `col`).
    pub fn element(&self, row: usize, col: usize) -> Estimate {
        let products = self.terms.iter().map(|Term { alpha, a_rows, b }| {
            dot_of_columns((a_rows, row), (b, col), usize::MAX).times(*alpha)
        });
        let addend = self.addend.map(|(beta, c)| Estimate::from(c.get(row, col)).times(beta));
        let sum = products.chain(addend).reduce(Estimate::plus).unwrap_or(Complex64::ZERO.into());
        if self.is_hermitian && row == col { sum.re() } else { sum }
    }

    /// Checks the shape of `result`, and each element inside its band.
    pub fn check(&self, format: Format, result: &Matrix) -> Result<(), Mismatch> {
        check_shape(result.shape(), self.shape)?;
        Expected::check_each(result.entries(), |row, col| self.element(row, col).expected(format))
    }
}

/// The dot product of two matrices' columns, over the rows before `end` that are in both bands.
pub(crate) fn dot_of_columns(
    (a, a_col): (&Matrix, usize),
    (b, b_col): (&Matrix, usize),
    end: usize,
) -> Estimate {
    let ((a_rows, x), (b_rows, y)) = (a.column(a_col), b.column(b_col));
    let (start, end) = (a_rows.start.max(b_rows.start), a_rows.end.min(b_rows.end).min(end));
    let Some(len) = end.checked_sub(start) else { return Complex64::ZERO.into() };
    Estimate::dot(&x[start - a_rows.start..][..len], &y[start - b_rows.start..][..len])
}
