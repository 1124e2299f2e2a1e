//! Index arithmetic in few instructions.

use core::ops::Range;

/// The longest side of a matrix that the kernels which index in 32 bits take.
pub const SHORT: usize = 1 << 29;

/// Division of a thread's index by a number that the host chose, both at most 1024.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Divisor {
    pub value: u32,
    reciprocal: u32,
}

impl Divisor {
    pub fn new(value: u32) -> Self {
        Self { value, reciprocal: (1 << 20) / value + 1 }
    }

    #[inline(always)]
    pub fn div_rem(self, index: u32) -> (u32, u32) {
        let quotient = (index * self.reciprocal) >> 20;
        (quotient, index - quotient * self.value)
    }
}

/// The part of a range of indices that is near some origin, tested in 32 bits.
#[derive(Clone, Copy)]
pub struct Window {
    /// Counted from the origin.
    pub start: i32,
    pub len: u32,
}

impl Window {
    /// The part of `range` from `origin` on.
    #[inline(always)]
    pub fn new(range: &Range<isize>, origin: usize) -> Self {
        let near = |index: isize| (index - origin as isize).clamp(0, SHORT as isize) as i32;
        let (start, end) = (near(range.start), near(range.end));
        Self { start, len: (end - start).max(0) as u32 }
    }

    /// Whether `origin + offset` is in the range.
    #[inline(always)]
    pub fn contains(self, offset: u32) -> bool {
        offset.wrapping_sub(self.start as u32) < self.len
    }
}

/// The columns and rows of a thread's elements, column by column.
///
/// Arrays are loaded in such a loop. A closure would return two `f32` packed into one integer, and
/// packing them waits for both loads before the next ones start.
#[inline(always)]
pub fn grid(cols: usize, rows: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..cols * rows).map(move |index| (index / rows, index % rows))
}
