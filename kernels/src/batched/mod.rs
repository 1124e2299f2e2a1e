//! Products of many small matrices.

mod addresses;
mod direct;
mod gemm;
pub(crate) mod panel;
mod tiling;

pub use addresses::Addresses;
pub use direct::Direct;
pub use gemm::Gemm;
pub(crate) use panel::Divisor;
pub use tiling::{Micro, Tiling};
