//! A safe, complete BLAS for NVIDIA GPUs and the CPU.
//!
//! ```
//! use ferroblas::{Blas, Result};
//!
//! fn main() -> Result<()> {
//!     let blas = Blas::new()?; // first GPU, or the CPU where there is none
//!     let a = blas.matrix(2, 3, &[1.0_f64, 4.0, 2.0, 5.0, 3.0, 6.0])?; // column-major
//!     let mut c = blas.zeros((2, 2))?;
//!     blas.gemm(1.0, &a, a.t(), 0.0, &mut c)?; // C = A·Aᵀ
//!     assert_eq!(c.to_vec()?, [14.0, 32.0, 32.0, 77.0]);
//!
//!     let x = blas.vector(&[3.0_f32, -4.0])?;
//!     assert_eq!(blas.nrm2(&x)?, 5.0);
//!     assert_eq!(blas.amax(&x)?, Some(1));
//!     Ok(())
//! }
//! ```
//!
//! - [`Blas`] is the handle. The routines are its methods, with arguments in the order of their
//!   formulas, for any [`Scalar`].
//! - [`Vector`], [`Matrix`] and [`Batch`] own memory where the handle computes.
//! - A [`View`] borrows memory and carries what the BLAS passes as flags: `a.t()`, `a.adjoint()`,
//!   `a.block(..)`, `x.rev()`, `a.lower().unit_diagonal()`.
//! - Host slices and arrays are operands too; a GPU handle copies them for the call.
//! - A [`Coefficient`] is a number or a [`DeviceScalar`], so a solver need not wait for the GPU.
//! - [`cuda`] is the safe layer underneath: devices, streams, events, memory and modules.
//!
//! The features `ndarray`, `nalgebra` and `faer` make those crates' arrays operands, and `half` adds
//! products of 16-bit floats. [`Blas::lend`], [`View::from_raw_parts`] and [`Builder::stream`] share
//! memory and streams with other CUDA code.

mod blas;
mod coefficient;
mod cpu;
pub mod cuda;
mod dispatch;
mod error;
mod gpu;
mod interop;
mod op;
mod routines;
mod storage;
mod view;

pub use blas::{Blas, Builder};
pub use coefficient::{Coefficient, Quotient};
pub use cpu::cpu_threads;
pub use error::{Error, ErrorKind, Result};
#[doc(inline)]
pub use ferroblas_kernels::{Element, Real, Scalar};
pub use num_complex::{Complex32, Complex64};
pub use routines::*;
pub use storage::{
    Array, BandedMatrix, Batch, DeviceIndex, DeviceScalar, Matrix, PackedMatrix, Pinned, Vector,
};
pub use view::*;
