//! The public routines. Each names its operands, describes an operation and runs it.

mod batched;
mod extensions;
#[cfg(feature = "half")]
mod half;
mod lu;
mod matrix_vector;
mod products;
mod rank_updates;
mod reductions;
mod rotations;
mod triangular;
mod vectors;

#[cfg(feature = "half")]
pub use half::{Half, HalfOutput};
pub use lu::{Lu, Pivots, Singular, Status};
pub use rotations::{Givens, ModifiedGivens};

use crate::form::Form;
use crate::op::Operand;
use crate::{Element, IntoView, IntoViewMut};

#[inline(always)]
fn read<'a, T: Element, F: Form>(
    name: &'static str,
    input: impl IntoView<T, F> + 'a,
) -> Operand<'a, T> {
    input.into_view().named(name)
}

#[inline(always)]
fn write<'a, T: Element, F: Form>(
    name: &'static str,
    output: impl IntoViewMut<T, F> + 'a,
) -> Operand<'a, T> {
    output.into_view_mut().named(name)
}
