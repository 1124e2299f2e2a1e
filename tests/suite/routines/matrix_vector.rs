//! Level 2 products.

use super::Routine;
use super::products::{Formula, product};
use crate::harness::Meaning::{General, Hermitian, Symmetric};
use crate::harness::Scheme::{Banded, Dense, Packed};
use crate::harness::{Kind, Sizes, Tested, call};

pub fn routines<T: Tested>() -> Vec<Routine> {
    let product = |call, a| {
        product(call, Sizes::MATRIX_VECTOR, Formula::Plain, [a, Kind::DENSE, Kind::DENSE])
    };
    vec![
        product(call!(gemv(alpha, a, b, beta, c)), Kind(Dense, General)),
        product(call!(gbmv(alpha, a, b, beta, c)), Kind(Banded, General)),
        product(call!(symv(alpha, a, b, beta, c)), Kind(Dense, Symmetric)),
        product(call!(sbmv(alpha, a, b, beta, c)), Kind(Banded, Symmetric)),
        product(call!(spmv(alpha, a, b, beta, c)), Kind(Packed, Symmetric)),
        product(call!(hemv(alpha, a, b, beta, c)), Kind(Dense, Hermitian)),
        product(call!(hbmv(alpha, a, b, beta, c)), Kind(Banded, Hermitian)),
        product(call!(hpmv(alpha, a, b, beta, c)), Kind(Packed, Hermitian)),
    ]
}
