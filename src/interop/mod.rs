//! Other crates' arrays as operands, and memory lent to other code.

#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
#[macro_use]
mod host;

#[cfg(feature = "faer")]
mod faer;
mod lend;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
