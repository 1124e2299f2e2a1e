//! A GPU made of host code, which checks what a real one would let pass.
//!
//! [`launch`] runs one kernel. The crate's dynamic library also stands in for the CUDA driver and
//! for cuBLAS, so after [`install`] the whole GPU engine of ferroblas runs, unchanged, with no GPU.
//!
//! The device has 1 GiB of memory, 4 multiprocessors unless `FERROBLAS_EMULATOR_MULTIPROCESSORS`
//! says otherwise, and compute capability 9.0 unless `FERROBLAS_EMULATOR_CAPABILITY` is `7.5` or
//! `8.0`. New memory is full of NaN. A call that is refused, or whose kernel faults, says why on
//! standard error and returns an error code; later calls still work.
//!
//! The emulator cannot show everything. It runs a kernel's Rust source, not its PTX. Work is done
//! as it is enqueued, so a missing wait for a stream goes unnoticed, as does a read of device
//! memory by the host. Races on global memory show only through the shuffled order of threads.

pub mod built;
mod cublas;
mod device;
mod driver;
mod error;
#[cfg(unix)]
mod install;
mod launch;
mod memory;

#[cfg(unix)]
pub use install::install;
pub use launch::{Fault, launch};
