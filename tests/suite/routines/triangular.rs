//! Products and solves with a triangle.

use ferroblas_testkit::strategy::Values;
use ferroblas_testkit::{Complex64, Expected, Format, Matrix, Mismatch, Product, Solve};

use super::{Routine, batch_count, each_matrix, needs_probe};
use crate::harness::Scheme::{self, Banded, Dense, Packed};
use crate::harness::{Call, Case, Kind, Meaning, Outcome, Shape, Sizes, Tested, call};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Multiply,
    /// As `Multiply`, but a NaN or an infinity in B may spread along its column.
    MultiplyBlocks,
    Solve,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

pub fn routines<T: Tested>() -> Vec<Routine> {
    let vector =
        |call, action, scheme| triangular(call, Sizes::MATRIX_VECTOR, action, Side::Left, scheme);
    let matrix = |call, action, side| {
        let max = if side == Side::Left { [300, 140, 300] } else { [140, 300, 300] };
        triangular(call, Sizes::up_to(max), action, side, Dense)
    };
    vec![
        vector(call!(trmv(a, c)), Action::Multiply, Dense),
        vector(call!(tbmv(a, c)), Action::Multiply, Banded),
        vector(call!(tpmv(a, c)), Action::Multiply, Packed),
        vector(call!(trsv(a, c)), Action::Solve, Dense),
        vector(call!(tbsv(a, c)), Action::Solve, Banded),
        vector(call!(tpsv(a, c)), Action::Solve, Packed),
        matrix(call!(trmm(alpha, a, c)), Action::MultiplyBlocks, Side::Left),
        matrix(call!(trmm_right(alpha, c, a)), Action::MultiplyBlocks, Side::Right),
        matrix(call!(trmm_into(alpha, a, b, c)), Action::MultiplyBlocks, Side::Left),
        matrix(call!(trmm_right_into(alpha, b, a, c)), Action::MultiplyBlocks, Side::Right),
        matrix(call!(trsm(alpha, a, c)), Action::Solve, Side::Left),
        matrix(call!(trsm_right(alpha, c, a)), Action::Solve, Side::Right),
    ]
}

/// A routine that applies the triangle a to c, or to b if it has one.
pub fn triangular<T: Tested>(
    call: Call<T>,
    sizes: Sizes,
    action: Action,
    side: Side,
    scheme: Scheme,
) -> Routine {
    let sizes = sizes.tying(if side == Side::Left { &[0, 2] } else { &[1, 2] });
    Routine::calling(call, sizes, move |case, call| {
        let ([m, n, k], [alpha, _]) = (case.dims, call.coefficients(case));
        let mut a = Shape::new("A", (k, k), Kind(scheme, Meaning::Triangular));
        a.may_be_unit = true;
        if action == Action::Solve {
            (a.is_solvable, a.troubles_cublas) = (true, Values::has_subnormals);
        }
        let [a, b] = [a, Shape::dense("B", (m, n))]
            .map(|it| Some(it.batch(batch_count(case, sizes)).unread_if(alpha == Complex64::ZERO)));
        let separate = call.takes("b");
        let c = b.map(|b| Shape { name: "C", ..b.unread_if(true) });
        let shapes = if separate { [a, b, c, None] } else { [a, None, b, None] };
        let Outcome { before: [a, b, c, _], after: [x, _] } = call.run(case, shapes)?;
        let b = if separate { b } else { c };
        each_matrix(&x, |index, x| match side {
            Side::Left => check(case, T::FORMAT, action, alpha, [&a[index], &b[index], x]),
            // Positions in the report are then those of the transpose.
            Side::Right => {
                check(case, T::FORMAT, action, alpha, [&a[index].t(), &b[index].t(), &x.t()])
            }
        })
    })
}

fn check(
    case: &Case,
    format: Format,
    action: Action,
    alpha: Complex64,
    [a, b, x]: [&Matrix; 3],
) -> Result<(), Mismatch> {
    match (action, needs_probe(case)) {
        (Action::Solve, true) => Solve { alpha, a, b }.check_by_probe(format, x, case.seed),
        (Action::Solve, false) => Solve { alpha, a, b }.check(format, x),
        (_, true) => Product::new(alpha, a, b).check_by_probe(format, x, case.seed),
        (_, false) => {
            let product = Product::new(alpha, a, b);
            let in_blocks = action == Action::MultiplyBlocks || case.engine.is_cublas_only();
            let may_spread = in_blocks && alpha != Complex64::ZERO;
            let is_spoilt = |col| may_spread && b.column(col).1.iter().any(|it| !it.is_finite());
            let is_spoilt: Vec<_> = (0..b.shape().1).map(is_spoilt).collect();
            Expected::check_each(x.entries(), |row, col| {
                let expected = product.element(row, col).expected(format);
                if is_spoilt[col] { expected.or_non_finite() } else { expected }
            })
        }
    }
}
