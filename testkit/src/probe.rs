//! Checking a large product in O(n²), by multiplying both sides with a vector of random signs.

use num_complex::Complex64;

use crate::estimate::{Wide, is_integral, multiply, wide};
use crate::expected::check_shape;
use crate::product::Term;
use crate::{Band, Expected, Format, Matrix, Mismatch, Product};

/// A sum, and the sum of its terms' magnitudes.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: Wide,
    size: f64,
}

impl Sum {
    fn add(&mut self, term: Self, factor: Complex64) {
        self.value += multiply(term.value, factor);
        self.size += term.size * factor.l1_norm();
    }

    fn add_signed(&mut self, term: Complex64, sign: f64) {
        self.value += wide(term * sign);
        self.size += term.l1_norm();
    }
}

impl Product<'_> {
    /// Checks a dense or triangular `result` R by `R·v = α·A·(B·v) + β·C·v` for random signs v.
    ///
    /// The bound for a row is the sum of its elements' bounds, so on general data this sees only
    /// errors n times as large as [`check`](Self::check) does. On small integers the bound is zero
    /// and it sees any. The data must be finite and far from underflow and overflow, and the
    /// diagonal of a [`hermitian`](Self::hermitian) product must be real by itself.
    ///
    /// # Panics
    /// If `result` has a narrower band than a triangle.
    pub fn check_by_probe(
        &self,
        format: Format,
        result: &Matrix,
        seed: u64,
    ) -> Result<(), Mismatch> {
        check_shape(result.shape(), self.shape)?;
        let operations = self.terms.iter().map(|term| term.b.shape().0 + 2).sum::<usize>() + 1;
        self.probe(if self.is_exact(format) { 0.0 } else { format.gamma(operations) }, result, seed)
    }

    pub(crate) fn probe(&self, gamma: f64, result: &Matrix, seed: u64) -> Result<(), Mismatch> {
        let ((rows, cols), band) = (result.shape(), result.band());
        assert!([Band::ALL, Band::LOWER, Band::UPPER].contains(&band), "the band is too narrow");
        let mut rng = fastrand::Rng::with_seed(seed);
        let signs: Vec<_> = (0..cols).map(|_| if rng.bool() { 1.0 } else { -1.0 }).collect();

        let mut residuals = vec![Sum::default(); rows];
        for term in &self.terms {
            term.add_to(&mut residuals, band, &signs);
        }
        for (row, col, value) in result.entries() {
            let residual = &mut residuals[row];
            if let Some((beta, c)) = self.addend {
                let mut term = Sum::default();
                term.add_signed(c.get(row, col), signs[col]);
                residual.add(term, beta);
            }
            residual.value -= wide(value * signs[col]);
        }
        let zeros = (0..rows).map(|row| (row, 0, Complex64::ZERO));
        Expected::check_each(zeros, |row, _| {
            Expected::wide(residuals[row].value, gamma * residuals[row].size)
        })
        .map_err(|wrong| Mismatch(format!("residual of the rows times random signs: {wrong}")))
    }

    fn is_exact(&self, format: Format) -> bool {
        let size = |coefficient: Complex64, matrices: &[&Matrix]| {
            let mut values = matrices.iter().flat_map(|it| it.entries().map(|(.., value)| value));
            if !(is_integral(coefficient) && values.all(is_integral)) {
                return f64::INFINITY;
            }
            coefficient.l1_norm() * matrices.iter().map(|it| it.largest()).product::<f64>()
        };
        let product = |it: &Term| size(it.alpha, &[&it.a_rows, it.b]) * it.b.shape().0 as f64;
        let addend = self.addend.map_or(0.0, |(beta, c)| size(beta, &[c]));
        format.holds_integers_to(self.terms.iter().map(product).sum::<f64>() + addend)
    }
}

impl Term<'_> {
    /// Adds `α·A·(B·v)`, where each row takes only the columns of B that are inside `band`.
    fn add_to(&self, sums: &mut [Sum], band: Band, signs: &[f64]) {
        // In this order each row has all the columns of the one before, so B·v only grows.
        let mut order: Vec<_> = (0..sums.len()).collect();
        if band == Band::UPPER {
            order.reverse();
        }
        let mut b_v = vec![Sum::default(); self.b.shape().0];
        let mut taken = vec![false; signs.len()];
        for row in order {
            for col in band.t().rows_in(row, signs.len()) {
                if !std::mem::replace(&mut taken[col], true) {
                    let (inner, b) = self.b.column(col);
                    inner.zip(b).for_each(|(k, &b)| b_v[k].add_signed(b, signs[col]));
                }
            }
            let ((inner, a), mut a_b_v) = (self.a_rows.column(row), Sum::default());
            inner.zip(a).for_each(|(k, &a)| a_b_v.add(b_v[k], a));
            sums[row].add(a_b_v, self.alpha);
        }
    }
}
