//! Level 3 products, and the check that all products share.

use ferroblas_testkit::{Complex64, Format, Matrix, Product};

use super::{Routine, batch_count, each_matrix, needs_probe};
use crate::harness::{
    Call, Case, Kind, Meaning, Outcome, Result, Scheme, Shape, Sizes, Tested, call,
};

const SYMMETRIC: Kind = Kind(Scheme::Dense, Meaning::Symmetric);
const HERMITIAN: Kind = Kind(Scheme::Dense, Meaning::Hermitian);
const TRIANGLE: Kind = Kind(Scheme::Dense, Meaning::Triangular);
const DENSE: Kind = Kind::DENSE;

pub fn routines<T: Tested>() -> Vec<Routine> {
    use Formula::*;
    let product = |call, formula, kinds| product(call, Sizes::up_to([300; 3]), formula, kinds);
    vec![
        product(call!(gemm(alpha, a, b, beta, c)), Plain, [DENSE; 3]),
        product(call!(gemmt(alpha, a, b, beta, c)), Plain, [DENSE, DENSE, TRIANGLE]),
        product(call!(symm(alpha, a, b, beta, c)), Plain, [SYMMETRIC, DENSE, DENSE]),
        product(call!(symm_right(alpha, a, b, beta, c)), Plain, [DENSE, SYMMETRIC, DENSE]),
        product(call!(hemm(alpha, a, b, beta, c)), Plain, [HERMITIAN, DENSE, DENSE]),
        product(call!(hemm_right(alpha, a, b, beta, c)), Plain, [DENSE, HERMITIAN, DENSE]),
        product(call!(syrk(alpha, a, beta, c)), Transposed, [DENSE, DENSE, SYMMETRIC]),
        product(call!(syrkx(alpha, a, b, beta, c)), Transposed, [DENSE, DENSE, SYMMETRIC]),
        product(call!(syr2k(alpha, a, b, beta, c)), Symmetrized, [DENSE, DENSE, SYMMETRIC]),
        product(call!(herk(real_alpha, a, real_beta, c)), Adjoint, [DENSE, DENSE, HERMITIAN]),
        product(call!(herkx(alpha, a, b, real_beta, c)), Adjoint, [DENSE, DENSE, HERMITIAN]),
        product(call!(her2k(alpha, a, b, real_beta, c)), Hermitized, [DENSE, DENSE, HERMITIAN]),
    ]
}

/// What is added to `β·C`. Where a routine has no B, B is A.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Formula {
    /// `α·A·B`.
    Plain,
    /// `α·A·Bᵀ`.
    Transposed,
    /// `α·A·Bᴴ`.
    Adjoint,
    /// `α·A·Bᵀ + α·B·Aᵀ`.
    Symmetrized,
    /// `α·A·Bᴴ + conj(α)·B·Aᴴ`.
    Hermitized,
}

/// A routine that computes `formula` with operands a, b and c of these `kinds`.
pub fn product<T: Tested>(
    call: Call<T>,
    sizes: Sizes,
    formula: Formula,
    kinds: [Kind; 3],
) -> Routine {
    let square = kinds.iter().position(|kind| kind.is_triangle());
    let sizes = square.map_or(sizes, |operand| sizes.tying([&[0, 2], &[1, 2], &[0, 1]][operand]));
    Routine::calling(call, sizes, move |case, call| {
        let ([m, n, k], [alpha, beta]) = (case.dims, call.coefficients(case));
        let b_size = if formula == Formula::Plain { (k, n) } else { (n, k) };
        let shapes = [("A", (m, k), alpha, 0), ("B", b_size, alpha, 1), ("C", (m, n), beta, 2)]
            .map(|(name, size, coefficient, operand)| {
                let shape = Shape::new(name, size, kinds[operand]).batch(batch_count(case, sizes));
                shape.unread_if(coefficient == Complex64::ZERO)
            });
        let outcome = call.run(case, [Some(shapes[0]), Some(shapes[1]), Some(shapes[2]), None])?;
        check(case, T::FORMAT, formula, [alpha, beta], shapes, outcome)
    })
}

fn check(
    case: &Case,
    format: Format,
    formula: Formula,
    [alpha, beta]: [Complex64; 2],
    shapes: [Shape; 3],
    Outcome { before: [a, b, c, _], after: [results, _] }: Outcome,
) -> Result<()> {
    let mirror: fn(&Matrix) -> Matrix = match formula {
        Formula::Plain => Matrix::clone,
        Formula::Transposed | Formula::Symmetrized => Matrix::t,
        Formula::Adjoint | Formula::Hermitized => Matrix::adjoint,
    };
    each_matrix(&results, |index, result| {
        let (a, b) = (shapes[0].expand(&a[index]), b.get(index).map(|b| shapes[1].expand(b)));
        let b = b.as_ref().unwrap_or(&a);
        let b_mirrored = mirror(b);
        let a_mirrored;
        let mut product = Product::new(alpha, &a, &b_mirrored).plus(beta, &c[index]);
        if matches!(formula, Formula::Symmetrized | Formula::Hermitized) {
            let alpha = if formula == Formula::Hermitized { alpha.conj() } else { alpha };
            a_mirrored = mirror(&a);
            product = product.plus_product(alpha, b, &a_mirrored);
        }
        if shapes[2].kind.1 == Meaning::Hermitian {
            product = product.hermitian();
        }
        match needs_probe(case) {
            true => product.check_by_probe(format, result, case.seed),
            false => product.check(format, result),
        }
    })
}
