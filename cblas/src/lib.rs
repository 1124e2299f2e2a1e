//! The standard C and Fortran BLAS, computed by [`ferroblas`].
//!
//! One line makes it the BLAS of a Rust program, and so the backend of ndarray's `blas` feature:
//!
//! ```
//! use ferroblas_cblas as _;
//! # unsafe extern "C" { fn cblas_dnrm2(n: i32, x: *const f64, incx: i32) -> f64; }
//! # assert_eq!(unsafe { cblas_dnrm2(2, [3.0, 4.0].as_ptr(), 1) }, 5.0);
//! ```
//!
//! Operands are in host memory. Large Level 3 calls go to a GPU if there is one, and all others to
//! the CPU, unless `FERROBLAS_OFFLOAD` is `always` or `never`. An illegal argument is reported to
//! [`xerbla_`], and the call then changes nothing.

#![expect(clippy::too_many_arguments, reason = "the BLAS fixes the signatures")]

mod argument;
mod array;
mod level1;
mod level2;
mod level3;
mod offload;
mod report;
mod symbols;

pub use report::{CBLAS_CallFromC, RowMajorStrg, cblas_xerbla, lsame_, xerbla_, xerbla_array_};
pub use symbols::*;
