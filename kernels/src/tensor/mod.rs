//! Products on the double-precision tensor cores, for all four types.

mod gemm;
mod order;
mod panel;
mod part;
mod sum;
mod tiling;

pub use gemm::Gemm;
pub use sum::SumSlices;
pub use tiling::{Part, Tiling};

use crate::Scalar;
use crate::catalog::Visitor;

/// Shows `visitor` an instance for each [`Part`], and the sum.
pub(crate) fn for_each<T: Scalar>(visitor: &mut impl Visitor) {
    visitor.visit::<Gemm<T, 1, 1>>();
    visitor.visit::<Gemm<T, 1, 4>>();
    visitor.visit::<Gemm<T, 2, 2>>();
    visitor.visit::<Gemm<T, 3, 3>>();
    visitor.visit::<Gemm<T, 4, 1>>();
    visitor.visit::<Gemm<T, 4, 2>>();
    visitor.visit::<Gemm<T, 4, 4>>();
    visitor.visit::<SumSlices<T>>();
}
