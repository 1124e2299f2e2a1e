//! What the tests share: engines, random cases, poisoned operands, and the runner.

mod call;
mod case;
mod engine;
mod lend;
mod log;
mod memory;
mod operand;
mod plan;
mod process;
mod runner;

pub use anyhow::{Context, Result, bail, ensure};
pub use call::{Call, Outcome};
pub(crate) use call::{argument, call};
pub use case::{Case, Listing, Place, Site, Sizes, Style};
pub use engine::Engine;
use ferroblas::{Coefficient, Element, Quotient, Scalar};
use ferroblas_testkit::Number;
pub use lend::{Lent, Shaped};
pub use log::logged;
pub use operand::{Operand, run};
pub use plan::{Kind, Meaning, Scheme, Shape};
pub use process::run_alone;
pub use runner::{Suite, Test, catching_panics, main, skip};
pub(crate) use runner::{each_type, tests};

/// An element type that the reference knows.
pub trait Stored: Element + Number {}

impl<T: Element + Number> Stored for T {}

/// One of the four scalar types.
pub trait Tested: Scalar<Real: Number + Coefficient<Self>> + Number {
    /// Tells generic code that real device scalars are coefficients of this type.
    fn real_coefficient(quotient: Quotient<'_, Self::Real>) -> impl Coefficient<Self>;
}

impl<T> Tested for T
where
    T: Scalar<Real: Number + Coefficient<T>> + Number,
    for<'a> Quotient<'a, T::Real>: Coefficient<T>,
{
    fn real_coefficient(quotient: Quotient<'_, T::Real>) -> impl Coefficient<T> {
        quotient
    }
}

/// The nearest `T` to a real number.
pub fn number<T: Number>(value: f64) -> T {
    T::narrow(value.into())
}

/// Fails, naming the first difference, unless element i of `got` is `expected(i)`.
pub fn check_all<T: Element>(got: &[T], expected: impl Fn(usize) -> T) -> Result<()> {
    ensure!(!got.is_empty(), "there is no element to check");
    match (0..got.len()).find(|&at| got[at] != expected(at)) {
        Some(at) => {
            bail!("element {at} of {} is {:?}, expected {:?}", got.len(), got[at], expected(at))
        }
        None => Ok(()),
    }
}
