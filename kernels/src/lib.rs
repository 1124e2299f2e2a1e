//! The GPU kernels of ferroblas, and the plain data and arithmetic they share with its CPU engine.
//!
//! A kernel is a parameter struct that implements [`Kernel`]. Its body is stable Rust over the
//! [`Thread`] layer, which has one implementation for the GPU and one in the host emulator.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(core_float_math))]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod accumulate;
mod coefficient;
mod kernel;
mod layout;
mod mat;
mod scalar;
mod thread;

pub use coefficient::Coefficient;
pub use kernel::{Geometry, Kernel, Limits, Name};
pub use layout::{Axis, Layout, Storage, Structure};
pub use mat::Mat;
pub use scalar::{Element, Kind, Real, Scalar};
pub use thread::{Thread, WARP};
