//! Copying chunks of a factor to shared memory.
//!
//! A factor is seen as A is, or as Bᵀ: an outer index, then the inner one. A chunk keeps the
//! orientation that it has in global memory, so that it moves in whole lines, and in 16-byte
//! packets where those are aligned. Lines are padded so that a warp reads 8 outer by 4 inner
//! indices without bank conflicts either way.

use core::ops::Range;
use core::ptr;

use super::tiling::step;
use crate::{Divisor, Layout, Mat, Packet, Scalar, Structure, Thread};

/// Copies in one turn of a loop.
const UNROLLED: i32 = 4;

/// How the chunks of one factor lie in global and in shared memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Panel<T> {
    /// Elements of global memory from one outer index to the next, and one inner index.
    strides: [isize; 2],
    /// The same for shared memory.
    pub steps: [u32; 2],
    /// −1 if memory holds the conjugates, else 1.
    pub sign: T,
    /// Whether lines run along the inner index.
    along_inner: bool,
    /// log₂ of the elements that a thread takes from a line.
    shift: u32,
    /// The width of a share that is a packet, if any is.
    packet_width: u32,
    /// Threads over the pieces of a line, and over the lines.
    pieces: Divisor,
    lines: Divisor,
    /// From one of a thread's lines to its next: bytes of global memory, elements of shared memory.
    pass_bytes: isize,
    pass_elements: u32,
    /// From one chunk to the next.
    chunk_bytes: isize,
}

/// The part of a factor that a block fetches at once.
#[derive(Clone, Copy)]
pub struct Chunk<T> {
    /// Element (0, 0) of the factor.
    pub origin: *const T,
    /// The chunk's first indices, and how many of each there are.
    pub corner: [u32; 2],
    pub shape: [u32; 2],
}

/// A thread's share of a chunk, and of those like it that follow. The thread keeps one place
/// within a line, so a copy costs it two additions.
#[derive(Clone, Copy)]
pub struct Cursor<T> {
    at: *const T,
    index: u32,
    /// The thread's lines, and the elements that it takes from each.
    lines: i32,
    width: u32,
}

impl<T> Cursor<T> {
    /// No share.
    pub const IDLE: Self = Self { at: ptr::null(), index: 0, lines: 0, width: 0 };
}

impl<T: Scalar> Panel<T> {
    const WIDTH: u32 = Packet::<T>::LEN as u32;

    /// For `threads` that fetch chunks of `mat` of at most `shape`.
    pub fn new(mat: &Mat<T>, shape: [u32; 2], threads: u32) -> Self {
        let Layout { rows, cols, conj, .. } = mat.layout;
        let along_inner = mat.layout.is_row_major();
        let (across, length) = if along_inner { (rows, shape[1]) } else { (cols, shape[0]) };
        // A line is fetched in one pass, so a long one gives each thread several elements.
        let least = length.div_ceil(threads).next_power_of_two().ilog2();
        let in_packets = mat.lies_in_packets() && 1 << least <= Self::WIDTH;
        let shift = if in_packets { Self::WIDTH.ilog2() } else { least };
        let (ld, lines) = (Self::padded(length, along_inner), threads / (length >> shift));
        Self {
            strides: [rows.stride, cols.stride],
            steps: if along_inner { [ld, 1] } else { [1, ld] },
            sign: if conj { -T::ONE } else { T::ONE },
            along_inner,
            shift,
            packet_width: if in_packets { Self::WIDTH } else { u32::MAX },
            pieces: Divisor::new(length >> shift),
            lines: Divisor::new(lines),
            pass_bytes: across.stride.wrapping_mul((lines as usize * size_of::<T>()) as isize),
            pass_elements: lines * ld,
            chunk_bytes: cols.stride.wrapping_mul((shape[1] as usize * size_of::<T>()) as isize),
        }
    }

    /// The distance between lines: an odd multiple of what a warp's read takes from one line in
    /// one pass over the banks.
    #[inline]
    fn padded(length: u32, along_inner: bool) -> u32 {
        let run = if along_inner { 4 } else { 2 * Self::WIDTH };
        (length.div_ceil(run) | 1) * run
    }

    /// The elements of shared memory that hold a chunk of `shape` in either orientation.
    #[inline]
    pub fn room([outer, inner]: [u32; 2]) -> u32 {
        (outer * Self::padded(inner, true)).max(inner * Self::padded(outer, false))
    }

    /// This thread's share of `chunk`.
    #[inline(always)]
    pub fn cursor(&self, thread: impl Thread, chunk: Chunk<T>) -> Cursor<T> {
        let (line, piece) = self.pieces.div_rem(thread.index());
        let (place, pass) = (piece << self.shift, self.lines.value);
        let ([outer, inner], [length, lines]) = match self.along_inner {
            true => ([line, place], [chunk.shape[1], chunk.shape[0]]),
            false => ([place, line], chunk.shape),
        };
        Cursor {
            at: self.address(chunk, [chunk.corner[0] + outer, chunk.corner[1] + inner]),
            index: outer * self.steps[0] + inner * self.steps[1],
            lines: if line < pass {
                self.lines.div_rem(lines + pass - 1 - line).0 as i32
            } else {
                0
            },
            width: length.saturating_sub(place).min(1 << self.shift),
        }
    }

    /// Starts copying a share to the chunk at element `start` of shared memory, and moves on.
    ///
    /// # Safety
    /// The cursor's chunk is within the factor, and shared memory is free there.
    #[inline(always)]
    pub unsafe fn fetch(&self, thread: impl Thread, cursor: &mut Cursor<T>, start: u32) {
        let Cursor { at, index, lines, width } = *cursor;
        // SAFETY: the caller's; a share is as wide as a packet only where packets are aligned.
        unsafe {
            if width == self.packet_width {
                self.copy_down::<Packet<T>>(thread, at.cast(), start + index, lines);
            } else {
                let stride = if self.along_inner { self.strides[1] } else { self.strides[0] };
                let mut element = 0;
                while element < width {
                    let at = at.wrapping_offset(element as isize * stride);
                    self.copy_down(thread, at, start + index + element, lines);
                    element += 1;
                }
            }
        }
        cursor.at = at.wrapping_byte_offset(self.chunk_bytes);
    }

    #[inline(always)]
    unsafe fn copy_down<V: Copy>(
        &self,
        thread: impl Thread,
        mut at: *const V,
        index: u32,
        mut lines: i32,
    ) {
        let width = (size_of::<V>() / size_of::<T>()) as u32;
        let (mut index, pass) = (index / width, self.pass_elements / width);
        while lines > 0 {
            for line in 0..UNROLLED {
                if line < lines {
                    // SAFETY: the caller's.
                    unsafe { thread.copy_async(index, at) };
                }
                (at, index) = (at.wrapping_byte_offset(self.pass_bytes), index + pass);
            }
            lines -= UNROLLED;
        }
    }

    /// Fills the last step of the chunk at `start` with zeros.
    ///
    /// # Safety
    /// Shared memory is free there.
    #[inline(always)]
    pub unsafe fn pad(&self, thread: impl Thread, chunk: Chunk<T>, start: u32) {
        let padding = chunk.shape[1]..chunk.shape[1].next_multiple_of(step::<T>());
        // SAFETY: the caller's.
        self.walk(
            thread,
            chunk,
            |_| padding.clone(),
            |_, index| unsafe {
                thread.store_shared(start + index, T::ZERO);
            },
        );
    }

    /// Starts copying a chunk that crosses the diagonal of `triangle`, one element at a time.
    /// [`Self::finish_hermitian`] has to follow if that is Hermitian.
    ///
    /// # Safety
    /// The chunk is within the factor, and shared memory is free at `start`.
    #[inline(always)]
    pub unsafe fn gather(
        &self,
        thread: impl Thread,
        chunk: Chunk<T>,
        start: u32,
        triangle: &Layout,
    ) {
        let ([_, left], [_, len]) = (chunk.corner, chunk.shape);
        let (is_lower, is_unit) =
            (triangle.is_lower(), triangle.structure == Structure::UnitDiagonal);
        // The part of a row that is stored, or the rest. A loop for each is free of branches.
        let part = |is_stored: bool| {
            move |row: u32| {
                let border = (row + u32::from(is_lower != is_unit)).saturating_sub(left).min(len);
                if is_stored == is_lower { 0..border } else { border..len }
            }
        };
        // SAFETY: the caller's; only stored elements are read.
        unsafe {
            self.walk(thread, chunk, part(true), |element, index| {
                thread.copy_async(start + index, self.address(chunk, element));
            });
            if triangle.is_mirrored() {
                self.walk(thread, chunk, part(false), |[row, col], index| {
                    thread.copy_async(start + index, self.address(chunk, [col, row]));
                });
            } else {
                self.walk(thread, chunk, part(false), |[row, col], index| {
                    thread.store_shared(start + index, if row == col { T::ONE } else { T::ZERO });
                });
            }
        }
    }

    /// Conjugates what this thread fetched from the other side of the diagonal, and makes the
    /// diagonal real.
    ///
    /// # Safety
    /// The thread has waited for its copies of the chunk, which no other thread is reading yet.
    #[inline(always)]
    pub unsafe fn finish_hermitian(
        &self,
        thread: impl Thread,
        chunk: Chunk<T>,
        start: u32,
        is_lower: bool,
    ) {
        // SAFETY: `gather` gave the same elements to this thread.
        self.walk(
            thread,
            chunk,
            |_| 0..chunk.shape[1],
            |[row, col], index| unsafe {
                let value: T = thread.load_shared(start + index);
                let value = if row == col {
                    value.without_im()
                } else {
                    value.conj_if((row < col) == is_lower)
                };
                thread.store_shared(start + index, value);
            },
        );
    }

    /// Gives `visit` this thread's elements among the `inners` of each row of a chunk: their indices
    /// in the factor, and in the chunk's shared memory.
    #[inline(always)]
    fn walk(
        &self,
        thread: impl Thread,
        chunk: Chunk<T>,
        inners: impl Fn(u32) -> Range<u32>,
        visit: impl Fn([u32; 2], u32),
    ) {
        let mut outer = thread.index() / 8;
        while outer < chunk.shape[0] {
            let row = chunk.corner[0] + outer;
            let Range { start, end } = inners(row);
            let mut inner = start + thread.index().wrapping_sub(start) % 8;
            while inner < end {
                visit(
                    [row, chunk.corner[1] + inner],
                    outer * self.steps[0] + inner * self.steps[1],
                );
                inner += 8;
            }
            outer += thread.threads() / 8;
        }
    }

    #[inline(always)]
    fn address(&self, chunk: Chunk<T>, [outer, inner]: [u32; 2]) -> *const T {
        let offset = outer as isize * self.strides[0] + inner as isize * self.strides[1];
        chunk.origin.wrapping_offset(offset)
    }
}
