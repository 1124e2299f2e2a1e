//! The list of kernel instances. The PTX modules and the emulator's table both come from it.

#[cfg(feature = "half")]
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::batched::{Addresses, Direct, Gemm};
use crate::level2::{MatVec, Outer, TriangleMatVec, Wavefront};
use crate::map::{
    Combine, Convert, Duplicate, Multiply, Rotate, Rule, Scale, Stream, Swap, Sweep, Transpose,
};
use crate::reduce::{AbsoluteSum, Dot, EuclideanNorm, Reduce, Search};
use crate::solve::{Columns, Lanes, Permutation, Permute, Strips};
use crate::{Element, Kernel, Scalar, lu, shallow, tensor};

/// Something to do with each instance.
pub trait Visitor {
    /// Does it with `K`.
    fn visit<K: Kernel>(&mut self);
}

/// Shows every instance to `visitor`, always in the same order.
pub fn for_each(visitor: &mut impl Visitor) {
    scalar::<f32>(visitor);
    scalar::<f64>(visitor);
    scalar::<Complex32>(visitor);
    scalar::<Complex64>(visitor);
    crate::split::for_each::<f32>(visitor);
    crate::split::for_each::<Complex32>(visitor);
    element::<u32>(visitor);
    element::<u64>(visitor);
    #[cfg(feature = "half")]
    {
        element::<f16>(visitor);
        element::<bf16>(visitor);
    }
    visitor.visit::<Addresses>();

    visitor.visit::<Gemm<f32, 8, 4>>();
}

fn element<E: Element>(visitor: &mut impl Visitor) {
    matrix_rule::<Duplicate<E>>(visitor);
    visitor.visit::<Convert<E>>();
}

fn vector_rule<R: Rule>(visitor: &mut impl Visitor) {
    visitor.visit::<Stream<R, true>>();
    visitor.visit::<Stream<R, false>>();
}

fn matrix_rule<R: Rule>(visitor: &mut impl Visitor) {
    vector_rule::<R>(visitor);
    visitor.visit::<Sweep<R>>();
    visitor.visit::<Transpose<R>>();
}

fn scalar<T: Scalar>(visitor: &mut impl Visitor) {
    element::<T>(visitor);
    matrix_rule::<Combine<T>>(visitor);
    vector_rule::<Scale<T>>(visitor);
    matrix_rule::<Multiply<T>>(visitor);
    vector_rule::<Swap<T>>(visitor);
    vector_rule::<Rotate<T>>(visitor);
    visitor.visit::<Reduce<Dot<T>>>();
    visitor.visit::<Reduce<AbsoluteSum<T>>>();
    visitor.visit::<Reduce<EuclideanNorm<T>>>();
    visitor.visit::<Reduce<Search<T>>>();
    tensor::for_each::<T>(visitor);
    visitor.visit::<MatVec<T, 4>>();
    visitor.visit::<MatVec<T, 8>>();
    visitor.visit::<Outer<T, 1>>();
    visitor.visit::<Outer<T, 2>>();
    visitor.visit::<TriangleMatVec<T, 2>>();
    visitor.visit::<TriangleMatVec<T, 4>>();
    visitor.visit::<Wavefront<T>>();
    visitor.visit::<Permute<T>>();
    visitor.visit::<Permutation<T>>();
    visitor.visit::<Columns<T>>();
    visitor.visit::<Lanes<T>>();
    visitor.visit::<Strips<T, 1>>();
    visitor.visit::<Strips<T, 2>>();
    lu::for_each::<T>(visitor);
    visitor.visit::<shallow::Narrow<T>>();
    visitor.visit::<shallow::Wide<T>>();
    visitor.visit::<Direct<T, 4>>();
    visitor.visit::<Direct<T, 8>>();
    visitor.visit::<Gemm<T, 1, 1>>();
    visitor.visit::<Gemm<T, 2, 2>>();
    visitor.visit::<Gemm<T, 4, 4>>();
}
