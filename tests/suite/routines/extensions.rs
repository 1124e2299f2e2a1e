//! Sums and scalings of matrices.

use ferroblas_testkit::{Complex64, Estimate, Expected};

use super::Routine;
use crate::harness::{Call, Outcome, Shape, Sizes, Tested, call};

pub fn routines<T: Tested>() -> Vec<Routine> {
    vec![
        combine(call!(geam(alpha, a, beta, b, c)), Sizes::MATRIX),
        combine(call!(geam_in_place(alpha, a, beta, c)), Sizes::MATRIX),
        scale_lines(call!(dgmm(b, a, c)), 0),
        scale_lines(call!(dgmm_right(a, b, c)), 1),
    ]
}

/// A routine that sets c to `α·a + β·b`, where b is c if there is none.
pub fn combine<T: Tested>(call: Call<T>, sizes: Sizes) -> Routine {
    Routine::calling(call, sizes, |case, call| {
        let ([m, n, _], [alpha, beta]) = (case.dims, call.coefficients(case));
        let shape = |name, is_unread| Some(Shape::dense(name, (m, n)).unread_if(is_unread));
        let [no_a, no_b] = [alpha, beta].map(|coefficient| coefficient == Complex64::ZERO);
        let shapes =
            [shape("A", no_a), shape("B", no_b), shape("C", no_b || call.takes("b")), None];
        let Outcome { before: [a, b, c, _], after: [result, _] } = call.run(case, shapes)?;
        let b = b.first().unwrap_or(&c[0]);
        Ok(Expected::check_each(result[0].entries(), |row, col| {
            let [a, b] = [&a[0], b].map(|matrix| Estimate::from(matrix.get(row, col)));
            a.scaled(alpha).plus(b.scaled(beta)).expected(T::FORMAT)
        })?)
    })
}

/// A routine that sets c to a, times the element of the vector b that its index on `axis` picks.
fn scale_lines<T: Tested>(call: Call<T>, axis: usize) -> Routine {
    Routine::calling(call, Sizes::MATRIX, move |case, call| {
        let [m, n, _] = case.dims;
        let [a, c] = ["A", "C"].map(|name| Shape::dense(name, (m, n)));
        let shapes =
            [Some(a), Some(Shape::vector("x", [m, n][axis])), Some(c.unread_if(true)), None];
        let Outcome { before: [a, x, ..], after: [result, _] } = call.run(case, shapes)?;
        Ok(Expected::check_each(result[0].entries(), |row, col| {
            let factor = x[0].get([row, col][axis], 0);
            Estimate::from(a[0].get(row, col)).times(factor).expected(T::FORMAT)
        })?)
    })
}
