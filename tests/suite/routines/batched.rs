//! Products and triangular solves on batches.

use super::Routine;
use super::products::{Formula, product};
use super::triangular::{Action, Side, triangular};
use crate::harness::{Kind, Scheme, Sizes, Tested, call};

pub fn routines<T: Tested>() -> Vec<Routine> {
    let (matrices, vectors) = (Sizes::PRODUCT.batched(), Sizes::up_to([140, 1, 140]).batched());
    // These choose among the most kernels.
    let product = |call, sizes| product(call, sizes, Formula::Plain, [Kind::DENSE; 3]).times(4.0);
    let solve = |call, side| triangular(call, matrices, Action::Solve, side, Scheme::Dense);
    vec![
        product(call!(gemm_batched(alpha, a, b, beta, c)), matrices),
        product(call!(gemv_batched(alpha, a, b, beta, c)), vectors),
        solve(call!(trsm_batched(alpha, a, c)), Side::Left),
        solve(call!(trsm_right_batched(alpha, c, a)), Side::Right),
    ]
}
