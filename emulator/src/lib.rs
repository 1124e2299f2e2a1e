//! Runs the kernels of ferroblas on the host, and checks what a GPU would let pass.

mod launch;

pub use launch::{Fault, launch};
