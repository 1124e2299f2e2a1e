//! Level 2: products, rank updates and solves, each written once for every storage and structure.
//!
//! All of them read one element per instruction, with neighbouring lanes on neighbouring elements
//! and many loads in flight. That fills the memory system whatever the alignment, which in band
//! and packed storage changes from column to column.

mod diagonal;
mod finish;
mod matvec;
mod operand;
mod outer;
mod triangle;
mod wavefront;

pub use matvec::MatVec;
pub use outer::Outer;
pub use triangle::TriangleMatVec;
pub use wavefront::Wavefront;

pub use crate::index::SHORT;

/// How a block's threads are spread over a matrix. Both are powers of two, and their product is
/// whole warps.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// The threads down a column.
    pub height: u32,
    /// The threads along a row.
    pub slices: u32,
}
