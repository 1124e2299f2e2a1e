//! Moving a few small tiles between global and shared memory.
//!
//! A tile is walked in lines, along whichever axis is nearer to contiguous in global memory. Each
//! thread keeps one place within a line and steps over lines and matrices, so neighbouring threads
//! touch neighbouring memory and a step costs two additions.

use crate::{Divisor, Element, Layout, Mat, Packet, Thread};

/// How one operand's tiles lie in global memory and, column-major, in shared memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Panel<T> {
    pub mat: Mat<T>,
    /// Elements in shared memory from one column to the next, and from one matrix to the next.
    pub ld: u32,
    pub pitch: u32,
    /// Whether lines are rows, which are then scattered over the columns in shared memory.
    by_rows: bool,
    /// log₂ of the elements in a piece, which is what one instruction moves.
    shift: u32,
    /// Threads over the pieces of a line, over the lines, and over the matrices.
    pieces: Divisor,
    lines: Divisor,
    matrices: u32,
    /// From one piece, and one line, to the next: in bytes of global memory.
    global: [isize; 2],
    /// From one piece, line, and matrix to the next: in pieces of shared memory.
    shared: [u32; 3],
}

/// The part of an operand that a block moves.
#[derive(Clone, Copy)]
pub struct Portion {
    /// Where the addresses of the block's matrices are in shared memory, counted in addresses.
    pub origins: u32,
    pub matrices: u32,
    /// Elements from each such address to the portion.
    pub offset: isize,
    pub shape: [u32; 2],
}

impl<T: Element> Panel<T> {
    const WIDTH: u32 = Packet::<T>::LEN as u32;

    /// For `threads` that move tiles of shape `tile`, for which shared memory has room `padded`.
    pub fn new(mat: Mat<T>, tile: [u32; 2], padded: [u32; 2], threads: u32) -> Self {
        let Layout { rows, cols, batch, .. } = mat.layout;
        let by_rows = mat.layout.is_row_major();
        let is_whole = |elements: isize| elements % Self::WIDTH as isize == 0;
        let in_packets = rows.stride == 1
            && Packet::fits(mat.origin)
            && mat.list_alignment.is_multiple_of(size_of::<Packet<T>>())
            && [rows.len as isize, tile[0] as isize, cols.stride, batch.stride]
                .into_iter()
                .all(is_whole);
        let width = if in_packets { Self::WIDTH } else { 1 };
        let (ld, pitch) = (padded[0], odd_packets::<T>(padded[0] * padded[1]));
        let ([pieces, lines], global, shared) = if by_rows {
            ([tile[1], tile[0]], [cols.stride, rows.stride], [ld, 1])
        } else {
            (
                [tile[0] / width, tile[1]],
                [rows.stride * width as isize, cols.stride],
                [1, ld / width],
            )
        };
        // Passes of equal size leave the fewest threads idle in the last one.
        let lines = lines.div_ceil(lines.div_ceil(threads / pieces));
        Self {
            mat,
            ld,
            pitch,
            by_rows,
            shift: width.ilog2(),
            pieces: Divisor::new(pieces),
            lines: Divisor::new(lines),
            matrices: threads / (pieces * lines),
            global: global.map(|stride| stride.wrapping_mul(size_of::<T>() as isize)),
            shared: [shared[0], shared[1], pitch / width],
        }
    }

    /// Starts copying `portion` to shared memory, from element `start` on.
    ///
    /// # Safety
    /// The portion is within the operand and no larger than a tile, and shared memory is free there.
    #[inline(always)]
    pub unsafe fn fetch(&self, thread: impl Thread, portion: Portion, start: u32) {
        // SAFETY: the caller's; packets are used only where all are whole and aligned.
        unsafe {
            self.walk(thread, portion, start, |at, index| match self.shift {
                0 => thread.copy_async(index, at),
                _ => thread.copy_async(index, at.cast::<Packet<T>>()),
            });
        }
    }

    /// The reverse of [`Self::fetch`].
    ///
    /// # Safety
    /// The portion is within the operand and no larger than a tile, and shared memory holds it.
    #[inline(always)]
    pub unsafe fn store(&self, thread: impl Thread, portion: Portion, start: u32) {
        // SAFETY: as in `fetch`.
        unsafe {
            self.walk(thread, portion, start, |at, index| match self.shift {
                0 => thread.store(at, thread.load_shared(index)),
                _ => thread.store(at.cast::<Packet<T>>(), thread.load_shared(index)),
            });
        }
    }

    /// Gives `visit` the address of each of this thread's pieces, and its index in shared memory.
    #[inline(always)]
    unsafe fn walk(
        &self,
        thread: impl Thread,
        portion: Portion,
        start: u32,
        visit: impl Fn(*mut T, u32),
    ) {
        let (rest, piece) = self.pieces.div_rem(thread.index());
        let (mut matrix, first_line) = self.lines.div_rem(rest);
        let [rows, cols] = portion.shape;
        let (length, lines) = if self.by_rows { (cols, rows) } else { (rows, cols) };
        if matrix >= self.matrices.min(portion.matrices)
            || piece << self.shift >= length
            || first_line >= lines
        {
            return;
        }
        let ([piece_bytes, line_bytes], [piece_step, line_step, matrix_step]) =
            (self.global, self.shared);
        let offset = portion.offset * size_of::<T>() as isize
            + piece as isize * piece_bytes
            + first_line as isize * line_bytes;
        let first_index = (start >> self.shift) + piece * piece_step + first_line * line_step;
        let pass = self.lines.value;
        loop {
            // SAFETY: the block wrote the addresses before its first barrier.
            let origin: *mut T = unsafe { thread.load_shared(portion.origins + matrix) };
            let (mut at, mut index) =
                (origin.wrapping_byte_offset(offset), first_index + matrix * matrix_step);
            visit(at, index);
            let mut line = first_line + pass;
            while line < lines {
                at = at.wrapping_byte_offset(pass as isize * line_bytes);
                (index, line) = (index + pass * line_step, line + pass);
                visit(at, index);
            }
            matrix += self.matrices;
            if matrix >= portion.matrices {
                break;
            }
        }
    }
}

/// The least odd number of packets that holds `elements`, in elements. Threads that are such a
/// distance apart in shared memory use different banks.
pub fn odd_packets<T: Element>(elements: u32) -> u32 {
    let width = Packet::<T>::LEN as u32;
    (elements.div_ceil(width) | 1) * width
}
