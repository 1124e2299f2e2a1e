//! Triangular solves and LU factorisation.

mod columns;
mod exchange;
mod factorize;
mod lanes;
mod pivots;
mod strips;
mod system;

pub use columns::Columns;
pub use exchange::Permute;
pub use factorize::Factorize;
pub use lanes::Lanes;
pub use pivots::FindZeroPivot;
pub use strips::Strips;
pub use system::System;
