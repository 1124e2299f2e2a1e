#![doc = include_str!("../README.md")]

// The generated tables name `function_table!` in the same way in this crate as in others.
extern crate self as ferroblas_cuda_sys;

pub mod driver;
pub mod loader;
pub mod runtime;

pub use loader::{LoadError, MissingSymbol};
