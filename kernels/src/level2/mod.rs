//! Level 2 products, each written once for every storage and structure.

mod matvec;
mod outer;

pub use matvec::MatVec;
pub use outer::Outer;
