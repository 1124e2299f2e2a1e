//! Triangular solves and LU factorisation. They divide by each pivot and never invert one.

mod factorize;
mod pivots;
mod substitute;

pub use factorize::Factorize;
pub use pivots::{FindZeroPivot, Permute};
pub use substitute::Substitute;
