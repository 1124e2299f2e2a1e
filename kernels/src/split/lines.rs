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

    /// One of these lines to try against `line` of the other operand, and not its mirror image.
    #[inline(always)]
    pub fn partner(&self, line: u32) -> u32 {
        (line ^ 1) & (u32::MAX / 2) >> self.count.leading_zeros()
    }

    /// The elements of `line` that may be other than zero.
    #[inline(always)]
    pub fn extent(&self, line: u32) -> Range<u32> {
        let len = if line < self.count { self.len } else { 0 };
        let [start, end] = self.reach.map(|reach| (line as i32 + reach).max(0).min(len) as u32);
        start..end
    }

    /// Asks for element `index` of `line` to be cached, if there is one.
    #[inline(always)]
    pub fn prefetch(&self, thread: impl Thread, line: u32, index: u32) {
        let Side { along, across, .. } = if index < line { self.before } else { self.after };
        if self.extent(line).contains(&index) {
            thread.prefetch(
                self.origin.wrapping_offset(index as isize * along + line as isize * across),
            );
        }
    }

    /// Chunk number `chunk` of `line`.
    ///
    /// # Safety
    /// The operand is in device memory.
    #[inline(always)]
    pub unsafe fn read(&self, thread: impl Thread, line: u32, chunk: u32) -> Chunk {
        // SAFETY: the caller's.
        unsafe { self.read_lines(thread, [line], chunk)[0] }
    }

    /// Chunk number `chunk` of `lines`, which ascend by multiples of four.
    ///
    /// # Safety
    /// The operand is in device memory.
    #[inline(always)]
    pub unsafe fn read_lines<const N: usize>(
        &self,
        thread: impl Thread,
        lines: [u32; N],
        chunk: u32,
    ) -> [Chunk; N] {
        let (first, last) = (chunk * Self::PER_CHUNK as u32, Self::PER_CHUNK - 1);
        let diagonal = |line: u32| line as i32 - first as i32;
        let side = |line: u32, index: usize| {
            if (index as i32) < diagonal(line) { self.before } else { self.after }
        };
        let start = |line: u32, side: Side| {
            self.origin.wrapping_offset(first as isize * side.along + line as isize * side.across)
        };
        let exists = |line: u32, index: usize| {
            let extent = self.extent(line);
            (first + index as u32).wrapping_sub(extent.start) < extent.end - extent.start
        };
        // What holds at the corners holds between them.
        let (near, far, one_side) = (lines[0], lines[N - 1], side(lines[0], last));
        let is_regular = exists(near, 0)
            & exists(near, last)
            & exists(far, 0)
            & exists(far, last)
            & (one_side.along == side(far, 0).along);
        // SAFETY: only elements within the extents are read.
        let stored = unsafe {
            if !is_regular {
                // The two sides meet on the diagonal, so a walk passes from one to the other.
                lines.map(
                    #[inline(always)]
                    |line| {
                        let stride = |index| side(line, index).along;
                        let start = start(line, side(line, 0));
                        Self::walk(thread, start, stride, |index| exists(line, index))
                    },
                )
            } else if one_side.along == 1 && Packet::fits(start(near, one_side)) {
                lines.map(|line| {
                    let packets = start(line, one_side).cast::<[f32; 4]>();
                    bytemuck::must_cast([0, 1].map(|index| thread.load(packets.add(index))))
                })
            } else {
                lines.map(
                    #[inline(always)]
                    |line| Self::walk(thread, start(line, one_side), |_| one_side.along, |_| true),
                )
            }
        };
        array::from_fn(|at| Chunk { stored: stored[at], diagonal: diagonal(lines[at]) })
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

    /// [`Lines::decode`] of several, at no cost where nothing is conjugated.
    #[inline(always)]
    pub fn decode_all<const N: usize>(&self, chunks: &[Chunk; N]) -> [[f32; CHUNK]; N] {
        match self.before.conj | self.after.conj {
            true => array::from_fn(|at| self.decode(&chunks[at])),
            false => array::from_fn(|at| chunks[at].stored),
        }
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
