//! The GPU kernels of ferroblas, and the plain data and arithmetic they share with its CPU engine.
//!
//! A kernel is a parameter struct that implements [`Kernel`]. Its body is stable Rust over the
//! [`Thread`] layer, which has one implementation for the GPU and one in the host emulator.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]
#![cfg_attr(target_arch = "nvptx64", feature(link_llvm_intrinsics, stdarch_nvptx))]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod accumulate;
pub mod batched;
mod block;
pub mod catalog;
mod coefficient;
mod cover;
mod index;
mod kernel;
mod layout;
pub mod level2;
pub mod lu;
pub mod map;
mod mat;
mod name;
mod packet;
mod panel;
mod product;
pub mod reduce;
mod run;
mod scalar;
pub mod shallow;
pub mod solve;
pub mod split;
pub mod tensor;
mod thread;
mod tiles;

pub use coefficient::Coefficient;
use cover::{Cover, Share};
use index::{Divisor, Window, grid};
pub use kernel::{Geometry, Kernel, Limits, Target};
pub use layout::{Axis, Layout, Storage, Structure};
pub use mat::Mat;
pub use name::{Name, Symbol};
use packet::Packet;
pub use product::{Product, linear_combination};
pub use scalar::{Element, Kind, Real, Scalar};
#[cfg(target_arch = "nvptx64")]
pub use thread::gpu::GpuThread;
use thread::load_if;
pub use thread::{Thread, WARP};
use tiles::Tiles;
