//! Level 1 routines that write vectors.

use ferroblas::form;
use ferroblas_testkit::{Estimate, Expected};

use super::extensions::combine;
use super::storage::copy;
use super::{Routine, check_copies};
use crate::harness::{Call, Case, Kind, Outcome, Result, Shape, Sizes, Tested, call};

pub fn routines<T: Tested>() -> Vec<Routine> {
    vec![
        combine(call!(axpy(alpha, a, c)), Sizes::VECTOR),
        combine(call!(axpby(alpha, a, beta, c)), Sizes::VECTOR),
        Routine::calling(call!(scal(alpha, c)), Sizes::VECTOR, scale),
        Routine::calling(call!(scal_real(real_alpha, c)), Sizes::VECTOR, scale),
        Routine::calling(call!(swap(c, d)), Sizes::VECTOR, swap),
        copy::<T, form::Vector>("copy", Sizes::VECTOR, Kind::DENSE),
    ]
}

/// The outputs x and y.
pub fn two_vectors(case: &Case) -> [Option<Shape>; 4] {
    [None, None, Some(Shape::vector("x", case.dims[0])), Some(Shape::vector("y", case.dims[0]))]
}

fn scale<T: Tested>(case: &Case, call: Call<T>) -> Result<()> {
    let [alpha, _] = call.coefficients(case);
    let Outcome { before: [_, _, x, _], after: [result, _] } = call.run(case, two_vectors(case))?;
    Ok(Expected::check_each(result[0].entries(), |row, _| {
        Estimate::from(x[0].get(row, 0)).times(alpha).expected(T::FORMAT)
    })?)
}

fn swap<T: Tested>(case: &Case, call: Call<T>) -> Result<()> {
    let Outcome { before: [_, _, x, y], after } = call.run(case, two_vectors(case))?;
    check_copies(&after[0], &y).and_then(|()| check_copies(&after[1], &x))
}
