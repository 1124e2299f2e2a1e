//! Triangular solves, and those with LU factors.

mod columns;
mod exchange;
mod lanes;
mod strips;
mod system;

pub use columns::Columns;
pub use exchange::{Permutation, Permute};
pub use lanes::Lanes;
pub use strips::Strips;
pub use system::System;
