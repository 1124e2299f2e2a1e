//! Judging a computed result.

use std::fmt;

use num_complex::Complex64;

use crate::Format;
use crate::estimate::{Wide, wide};

/// A result that is not what it should be.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(pub(crate) String);

/// Checks go by the elements of the result, so they would miss those that it lacks.
pub(crate) fn check_shape(got: (usize, usize), expected: (usize, usize)) -> Result<(), Mismatch> {
    if got == expected {
        Ok(())
    } else {
        Err(Mismatch(format!("got the shape {got:?}, expected {expected:?}")))
    }
}

/// The results that are right for one element.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    /// The centre and the radius, by `|re| + |im|`, of those that are finite.
    finite: Option<(Wide, f64)>,
    allows_non_finite: bool,
}

impl Expected {
    /// Any NaN or infinity.
    pub const NON_FINITE: Self = Self { finite: None, allows_non_finite: true };

    /// Whatever differs from `value` by at most `bound`, measured as `|re| + |im|`.
    pub fn within(value: Complex64, bound: f64) -> Self {
        Self::wide(wide(value), bound)
    }

    pub(crate) fn wide(value: Wide, bound: f64) -> Self {
        Self { finite: Some((value, bound)), allows_non_finite: false }
    }

    /// The same results, and any NaN or infinity.
    pub fn or_non_finite(self) -> Self {
        Self { allows_non_finite: true, ..self }
    }

    /// The same results after one more rounding, to `format`.
    pub fn rounded_to(self, format: Format) -> Self {
        let Some((value, bound)) = self.finite else { return self };
        let size = narrow(value).l1_norm() + bound;
        Self {
            finite: Some((value, bound + size * format.gamma(1) + format.min_subnormal())),
            allows_non_finite: self.allows_non_finite || size > format.max,
        }
    }

    /// Whether `result` is right.
    pub fn allows(self, result: Complex64) -> bool {
        match self.finite {
            _ if !result.is_finite() => self.allows_non_finite,
            None => false,
            // Where the reference itself overflowed, it knows nothing.
            Some((value, _)) if !narrow(value).is_finite() => self.allows_non_finite,
            Some((value, bound)) => narrow(value - wide(result)).l1_norm() <= bound,
        }
    }

    /// Fails unless `result` is right.
    pub fn check(self, result: Complex64) -> Result<(), Mismatch> {
        if self.allows(result) {
            return Ok(());
        }
        Err(Mismatch(format!("got {}, expected {self}", Short(result))))
    }

    /// Fails unless each `(row, col, result)` is right by `expected(row, col)`. The error names the
    /// first and last that are wrong, and counts them.
    pub fn check_each(
        results: impl IntoIterator<Item = (usize, usize, Complex64)>,
        mut expected: impl FnMut(usize, usize) -> Self,
    ) -> Result<(), Mismatch> {
        let mut total = 0;
        let mut wrong = results.into_iter().filter_map(|(row, col, result)| {
            total += 1;
            let expected = expected(row, col);
            (!expected.allows(result)).then_some(((row, col), result, expected))
        });
        let Some((first, result, expected)) = wrong.next() else { return Ok(()) };
        let (count, last) = wrong.fold((1, first), |(count, _), (at, ..)| (count + 1, at));
        Err(Mismatch(format!(
            "at {first:?} got {}, expected {expected}; {count} of {total} wrong, the last at {last:?}",
            Short(result)
        )))
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((value, bound)) = self.finite else { return f.write_str("NaN or ±inf") };
        let or = if self.allows_non_finite { " or non-finite" } else { "" };
        write!(f, "{} ± {bound:.1e}{or}", Short(narrow(value)))
    }
}

pub(crate) fn narrow(value: Wide) -> Complex64 {
    Complex64::new(value.re.hi(), value.im.hi())
}

/// A number with an exponent and an imaginary part only where it needs them.
struct Short(Complex64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Complex64 { re, im } = self.0;
        if im == 0.0 { write!(f, "{re:?}") } else { write!(f, "({re:?}, {im:?})") }
    }
}
