//! Reading an operand of any structure along the inner dimension.

use core::array;
use core::ops::Range;

use super::Single;
use crate::{Mat, Packet, Storage, Structure, Thread};

/// The real numbers that a thread reads at a time: 16 bytes once they are `f16`.
pub const CHUNK: usize = 8;

/// Consecutive elements of a line as they are stored. Nothing is done to them before
/// [`Lines::decode`], so that the loads stay in flight until then.
#[derive(Clone, Copy)]
pub struct Chunk {
    stored: [f32; CHUNK],
    /// Where the diagonal is, counted from the first of them.
    diagonal: i32,
}

/// How the elements on one side of the diagonal are stored.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
struct Side {
    along: isize,
    across: isize,
    conj: bool,
}

/// The lines of an operand, continued by zeros in both directions.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct Lines<T> {
    origin: *const T,
    before: Side,
    after: Side,
    count: u32,
    len: i32,
    /// Where a line starts and ends, counted from the diagonal, if the matrix reaches that far.
    reach: [i32; 2],
    is_hermitian: bool,
}

impl<T: Single> Lines<T> {
    const PER_CHUNK: usize = CHUNK / T::PARTS as usize;

    /// The columns of `mat`, which is dense or a triangle. A triangular one loses its diagonal.
    pub fn new(mat: Mat<T>) -> Self {
        const FAR: i32 = 1 << 30;
        let layout = mat.layout;
        let is_hermitian = layout.structure == Structure::Hermitian;
        let stored =
            Side { along: layout.rows.stride, across: layout.cols.stride, conj: layout.conj };
        let image =
            Side { along: stored.across, across: stored.along, conj: stored.conj ^ is_hermitian };
        let (before, after, reach) = match (layout.is_mirrored(), layout.is_lower()) {
            _ if layout.storage() == Storage::Dense => (stored, stored, [-FAR, FAR]),
            (true, true) => (image, stored, [-FAR, FAR]),
            (true, false) => (stored, image, [-FAR, FAR]),
            (false, true) => (stored, stored, [1, FAR]),
            (false, false) => (stored, stored, [-FAR, 0]),
        };
        let (count, len) = (mat.cols() as u32, mat.rows() as i32);
        Self { origin: mat.origin, before, after, count, len, reach, is_hermitian }
    }

    /// The elements of `line` that may be other than zero.
    #[inline(always)]
    pub fn extent(&self, line: u32) -> Range<u32> {
        let len = if line < self.count { self.len } else { 0 };
        let [start, end] = self.reach.map(|reach| (line as i32 + reach).max(0).min(len) as u32);
        start..end
    }

    /// Chunk number `chunk` of `line`.
    ///
    /// # Safety
    /// The operand is in device memory.
    #[inline(always)]
    pub unsafe fn read(&self, thread: impl Thread, line: u32, chunk: u32) -> Chunk {
        let (first, last) = (chunk * Self::PER_CHUNK as u32, Self::PER_CHUNK - 1);
        let (extent, diagonal) = (self.extent(line), line as i32 - first as i32);
        let side = |index: usize| if (index as i32) < diagonal { self.before } else { self.after };
        let offset = first as isize * side(0).along + line as isize * side(0).across;
        let start = self.origin.wrapping_offset(offset);
        let exists = |index: usize| {
            (first + index as u32).wrapping_sub(extent.start) < extent.end - extent.start
        };
        // The two sides meet on the diagonal, so a walk passes from one to the other.
        let stride = |index: usize| side(index).along;
        let is_regular = exists(0) & exists(last) & (stride(0) == stride(last));
        // SAFETY: only elements within the extent are read.
        let stored = unsafe {
            if !is_regular {
                Self::walk(thread, start, stride, exists)
            } else if stride(0) == 1 && Packet::fits(start) {
                let packets = start.cast::<[f32; 4]>();
                bytemuck::must_cast([0, 1].map(|index| thread.load(packets.add(index))))
            } else {
                Self::walk(thread, start, |_| stride(0), |_| true)
            }
        };
        Chunk { stored, diagonal }
    }

    #[inline(always)]
    unsafe fn walk(
        thread: impl Thread,
        mut next: *const T,
        stride: impl Fn(usize) -> isize,
        exists: impl Fn(usize) -> bool,
    ) -> [f32; CHUNK] {
        let mut stored = [0.0; CHUNK];
        for index in 0..Self::PER_CHUNK {
            // SAFETY: the caller's.
            let value = if exists(index) { unsafe { thread.load(next) } } else { T::ZERO };
            stored[index * T::PARTS as usize] = value.re();
            if T::IS_COMPLEX {
                stored[2 * index + 1] = value.im();
            }
            next = next.wrapping_offset(stride(index));
        }
        stored
    }

    /// The parts of the elements that `chunk` stands for.
    #[inline(always)]
    pub fn decode(&self, chunk: &Chunk) -> [f32; CHUNK] {
        array::from_fn(|part| {
            let (value, index) = (chunk.stored[part], part as i32 / 2);
            let conj = if index < chunk.diagonal { self.before.conj } else { self.after.conj };
            match T::IS_COMPLEX && part % 2 == 1 {
                true if self.is_hermitian && index == chunk.diagonal => 0.0,
                true if conj => -value,
                _ => value,
            }
        })
    }
}
