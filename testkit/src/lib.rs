//! Property tests for dense linear algebra: a reference in double-double arithmetic, error bounds
//! from analysis, and [proptest](mod@proptest) strategies. It depends on no BLAS, so it can judge any.
//!
//! ```
//! use ferroblas_testkit::strategy::{self, Values};
//! use ferroblas_testkit::{Band, Matrix, Number, Product};
//! use proptest::prelude::*;
//!
//! fn my_gemv(rows: usize, a: &[f32], x: &[f32]) -> Vec<f32> {
//!     let row = |i| x.iter().enumerate().map(|(j, x)| a[i + j * rows] * x).sum();
//!     (0..rows).map(row).collect()
//! }
//!
//! let size = || strategy::dimension(40);
//! proptest!(|(m in size(), n in size(), values in Values::any(), seed: u64)| {
//!     let a = values.matrix(f32::FORMAT, (m, n), Band::ALL, seed);
//!     let x = Values::Uniform.matrix(f32::FORMAT, (n, 1), Band::ALL, !seed);
//!     let y = Matrix::from_columns((m, 1), &my_gemv(m, &a.to_vec(), &x.to_vec()));
//!     Product::new(1.0.into(), &a, &x).check(f32::FORMAT, &y)?;
//! });
//! ```
//!
//! Every number is held as a [`Complex64`], which loses nothing, and a [`Format`] says in which
//! precision the code under test computes.
//!
//! | To check | use |
//! |---|---|
//! | any product or rank update | [`Product`] |
//! | a triangular solve | [`Solve`] |
//! | LU factors, solves with them, inverses | [`Lu`] |
//! | norms and searches | [`reduce`] |
//! | a formula of your own | [`Estimate`] |
//!
//! A result that depends on a NaN or an infinity must be one or the other, and every other result
//! must be inside its bound. The zeros outside a [`Band`] depend on nothing.

mod estimate;
mod expected;
mod format;
mod lu;
mod matrix;
mod probe;
mod product;
pub mod reduce;
mod solve;
pub mod strategy;

pub use estimate::Estimate;
pub use expected::{Expected, Mismatch};
pub use format::{Format, Number};
pub use lu::Lu;
pub use matrix::{Band, Matrix};
pub use num_complex::Complex64;
pub use product::Product;
pub use solve::Solve;
