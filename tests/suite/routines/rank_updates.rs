//! Level 2 updates.

use super::Routine;
use super::products::Formula::{Adjoint, Hermitized, Symmetrized, Transposed};
use super::products::product;
use crate::harness::Meaning::{General, Hermitian, Symmetric};
use crate::harness::Scheme::{Dense, Packed};
use crate::harness::{Kind, Sizes, Tested, call};

pub fn routines<T: Tested>() -> Vec<Routine> {
    let update =
        |call, formula, c| product(call, Sizes::MATRIX, formula, [Kind::DENSE, Kind::DENSE, c]);
    vec![
        update(call!(ger(alpha, a, b, c)), Transposed, Kind(Dense, General)),
        update(call!(gerc(alpha, a, b, c)), Adjoint, Kind(Dense, General)),
        update(call!(syr(alpha, a, c)), Transposed, Kind(Dense, Symmetric)),
        update(call!(spr(alpha, a, c)), Transposed, Kind(Packed, Symmetric)),
        update(call!(her(real_alpha, a, c)), Adjoint, Kind(Dense, Hermitian)),
        update(call!(hpr(real_alpha, a, c)), Adjoint, Kind(Packed, Hermitian)),
        update(call!(syr2(alpha, a, b, c)), Symmetrized, Kind(Dense, Symmetric)),
        update(call!(spr2(alpha, a, b, c)), Symmetrized, Kind(Packed, Symmetric)),
        update(call!(her2(alpha, a, b, c)), Hermitized, Kind(Dense, Hermitian)),
        update(call!(hpr2(alpha, a, b, c)), Hermitized, Kind(Packed, Hermitian)),
    ]
}
