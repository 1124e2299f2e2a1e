//! Products of many small matrices.

mod addresses;
mod direct;
mod gemm;
mod tiling;

pub use addresses::Addresses;
pub use direct::Direct;
pub use gemm::Gemm;
pub use tiling::{Micro, Tiling};
