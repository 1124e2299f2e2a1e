//! Other crates' arrays as operands.

#[cfg(feature = "ndarray")]
mod ndarray;
