//! A safe, complete BLAS for NVIDIA GPUs and the CPU.
//!
//! ```
#![doc = include_str!("../examples/quickstart.rs")]
//! ```
//!
//! - [`Blas`] is the handle. The routines are its methods, with arguments in the order of their
//!   formulas, for any [`Scalar`].
//! - [`Vector`], [`Matrix`] and [`Batch`] own memory where the handle computes.
//! - A [`View`] borrows memory and carries what the BLAS passes as flags: `a.t()`, `a.adjoint()`,
//!   `a.block(..)`, `x.rev()`, `a.lower().unit_diagonal()`.
//! - Host slices and arrays are operands too; a GPU handle copies them for the call.
//! - A [`Coefficient`] is a number or a [`DeviceScalar`], so a solver need not wait for the GPU.
//! - [`cuda`] is the safe layer underneath: devices, streams, events, memory and your own kernels.
//!
//! The features `ndarray`, `nalgebra` and `faer` make those crates' arrays operands, `half` adds
//! products of 16-bit floats, and `nvrtc` compiles CUDA C. [`Blas::lend`], [`View::from_raw_parts`]
//! and [`Builder::stream`] share memory and streams with other CUDA code.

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

/// The manual's programs are tests too.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[cfg_attr(feature = "nvrtc", doc = include_str!("../docs/kernels.md"))]
struct Manual;
