//! Reading an operand of any structure along the inner dimension.

use core::array;
use core::hint::select_unpredictable;
use core::ops::Range;

use super::{Shape, Single};
use crate::{Layout, Mat, Packet, Structure, Thread};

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

/// Where each of the lines of a matrix starts and ends.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct Extents {
    pub count: u32,
    pub len: u32,
    /// The start and the end, counted from the diagonal, if the matrix reaches that far.
    reach: [i32; 2],
}

impl Extents {
    /// The whole columns of a matrix.
    fn whole(layout: &Layout) -> Self {
        const FAR: i32 = 1 << 30;
        Self { count: layout.cols.len as u32, len: layout.rows.len as u32, reach: [-FAR, FAR] }
    }

    /// The stored part of each column of a dense matrix, or of a triangle with or without its diagonal.
    pub fn stored(layout: &Layout, has_diagonal: bool) -> Self {
        let mut extents = Self::whole(layout);
        match Shape::of(layout) {
            Shape::Dense => {}
            Shape::Lower => extents.reach[0] = i32::from(!has_diagonal),
            Shape::Upper => extents.reach[1] = i32::from(has_diagonal),
        }
        extents
    }

    #[inline(always)]
    pub fn of(&self, line: u32) -> Range<u32> {
        let len = if line < self.count { self.len as i32 } else { 0 };
        let [start, end] = self.reach.map(|reach| (line as i32 + reach).max(0).min(len) as u32);
        start..end
    }

    #[inline(always)]
    fn has(&self, line: u32, index: u32) -> bool {
        let extent = self.of(line);
        index.wrapping_sub(extent.start) < extent.end - extent.start
    }
}

/// The lines of an operand, continued by zeros in both directions.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct Lines<T> {
    origin: *const T,
    before: Side,
    after: Side,
    /// The elements that may be other than zero.
    pub extents: Extents,
    is_hermitian: bool,
}

impl<T: Single> Lines<T> {
    const PER_CHUNK: usize = CHUNK / T::PARTS as usize;

    /// The columns of `mat`, which is dense or a triangle. A triangular one loses its diagonal.
    pub fn new(mat: Mat<T>) -> Self {
        let layout = mat.layout;
        let is_hermitian = layout.structure == Structure::Hermitian;
        let stored =
            Side { along: layout.rows.stride, across: layout.cols.stride, conj: layout.conj };
        let image =
            Side { along: stored.across, across: stored.along, conj: stored.conj ^ is_hermitian };
        let (before, after, extents) = match (layout.is_mirrored(), layout.is_lower()) {
            (true, true) => (image, stored, Extents::whole(&layout)),
            (true, false) => (stored, image, Extents::whole(&layout)),
            (false, _) => (stored, stored, Extents::stored(&layout, false)),
        };
        Self { origin: mat.origin, before, after, extents, is_hermitian }
    }

    /// One of these lines to try against `line` of the other operand, and not its mirror image.
    #[inline(always)]
    pub fn partner(&self, line: u32) -> u32 {
        (line ^ 1) & (u32::MAX / 2) >> self.extents.count.leading_zeros()
    }

    #[inline(always)]
    fn side(&self, line: u32, index: u32) -> Side {
        if index < line { self.before } else { self.after }
    }

    /// Asks for element `index` of `line` to be cached, if there is one.
    #[inline(always)]
    pub fn prefetch(&self, thread: impl Thread, line: u32, index: u32) {
        let Side { along, across, .. } = self.side(line, index);
        if self.extents.has(line, index) {
            thread.prefetch(
                self.origin.wrapping_offset(index as isize * along + line as isize * across),
            );
        }
    }

    /// Chunk number `chunks[at]` of line `lines[at]`, for each `at`. Each list starts with its least
    /// and ends with its greatest, and the lines differ by multiples of four.
    ///
    /// # Safety
    /// The operand is in device memory.
    #[inline(always)]
    pub unsafe fn read<const N: usize>(
        &self,
        thread: impl Thread,
        lines: [u32; N],
        chunks: [u32; N],
    ) -> [Chunk; N] {
        let firsts = chunks.map(|chunk| chunk * Self::PER_CHUNK as u32);
        let start = |at: usize, side: Side| {
            let offset = firsts[at] as isize * side.along + lines[at] as isize * side.across;
            self.origin.wrapping_offset(offset)
        };
        // What holds at the corners holds between them.
        let (near, far) = (lines[0], lines[N - 1]);
        let (first, last) = (firsts[0], firsts[N - 1] + Self::PER_CHUNK as u32 - 1);
        let one_side = self.side(near, last);
        let is_regular = |margin: u32| {
            let (first, last) = (first.wrapping_sub(margin), last + margin);
            self.extents.has(near, first)
                & self.extents.has(near, last)
                & self.extents.has(far, first)
                & self.extents.has(far, last)
                & (self.side(near, last).along == self.side(far, first).along)
        };
        // SAFETY: only elements within the extents are read.
        let stored: [_; N] = unsafe {
            if !is_regular(0) {
                // The two sides meet on the diagonal, so a walk passes from one to the other.
                array::from_fn(
                    #[inline(always)]
                    |at| {
                        let side = |index| self.side(lines[at], firsts[at] + index);
                        let exists = |index| self.extents.has(lines[at], firsts[at] + index);
                        Self::walk(thread, start(at, side(0)), |index| side(index).along, exists)
                    },
                )
            } else if one_side.along == 1 && Packet::fits(start(0, one_side)) {
                array::from_fn(|at| {
                    let packets = start(at, one_side).cast::<[f32; 4]>();
                    bytemuck::must_cast([0, 1].map(|index| thread.load(packets.add(index))))
                })
            } else if one_side.along == 1 && is_regular(Packet::<T>::LEN as u32) {
                array::from_fn(
                    #[inline(always)]
                    |at| Self::sift(thread, start(at, one_side)),
                )
            } else {
                array::from_fn(
                    #[inline(always)]
                    |at| Self::walk(thread, start(at, one_side), |_| one_side.along, |_| true),
                )
            }
        };
        array::from_fn(|at| Chunk {
            stored: stored[at],
            diagonal: lines[at] as i32 - firsts[at] as i32,
        })
    }

    /// Takes a chunk out of the three packets that it lies in, which costs the cache less than a walk.
    #[inline(always)]
    unsafe fn sift(thread: impl Thread, start: *const T) -> [f32; CHUNK] {
        let skipped = start.addr() % 16;
        let packets = start.wrapping_byte_sub(skipped).cast::<[f32; 4]>();
        // SAFETY: the caller's.
        let packets = [0, 1, 2].map(|index| unsafe { thread.load(packets.add(index)) });
        let reals = packets.as_flattened();
        let reals: [f32; CHUNK + 1] =
            array::from_fn(|at| select_unpredictable(skipped & 8 == 0, reals[at], reals[at + 2]));
        array::from_fn(|at| {
            select_unpredictable(T::IS_COMPLEX || skipped & 4 == 0, reals[at], reals[at + 1])
        })
    }

    #[inline(always)]
    unsafe fn walk(
        thread: impl Thread,
        mut next: *const T,
        stride: impl Fn(u32) -> isize,
        exists: impl Fn(u32) -> bool,
    ) -> [f32; CHUNK] {
        let mut stored = [0.0; CHUNK];
        for index in 0..Self::PER_CHUNK {
            // SAFETY: the caller's.
            let value = if exists(index as u32) { unsafe { thread.load(next) } } else { T::ZERO };
            stored[index * T::PARTS as usize] = value.re();
            if T::IS_COMPLEX {
                stored[2 * index + 1] = value.im();
            }
            next = next.wrapping_offset(stride(index as u32));
        }
        stored
    }

    /// The parts of the elements that `chunks` stand for, at no cost where nothing is conjugated.
    #[inline(always)]
    pub fn decode<const N: usize>(&self, chunks: &[Chunk; N]) -> [[f32; CHUNK]; N] {
        match T::IS_COMPLEX && self.before.conj | self.after.conj {
            true => array::from_fn(|at| self.conjugate(&chunks[at])),
            false => array::from_fn(|at| chunks[at].stored),
        }
    }

    #[inline(always)]
    fn conjugate(&self, chunk: &Chunk) -> [f32; CHUNK] {
        array::from_fn(|part| {
            let (value, index) = (chunk.stored[part], part as i32 / 2);
            let conj = if index < chunk.diagonal { self.before.conj } else { self.after.conj };
            match part % 2 == 1 {
                true if self.is_hermitian && index == chunk.diagonal => 0.0,
                true if conj => -value,
                _ => value,
            }
        })
    }
}
