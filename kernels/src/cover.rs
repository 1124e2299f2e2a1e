//! Spreading a block's threads over rows, columns and matrices.

use crate::{Divisor, Element, Geometry, Layout, Mat, Thread, Tiles, Window};

/// With this many boxes along a side, it hardly matters that the last is partly empty.
const MANY_BOXES: usize = 8;

/// A cover of a batch by boxes of up to [`Cover::THREADS`] threads.
///
/// Neighbouring threads take neighbouring rows. Each takes several elements, a box's side apart.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cover {
    /// Threads along the rows and along the columns.
    sides: [Divisor; 2],
    /// Threads along the batch.
    deep: u32,
    /// Elements for each thread along the rows and along the columns; one of them is 1.
    turns: [u32; 2],
    /// The boxes along the rows, by those along the columns and the batch.
    boxes: Tiles,
    /// The boxes along the columns, or 0 if one box is as deep as the batch.
    boxes_across: u32,
}

/// A thread's elements of an output: some of one row, `step` columns apart.
#[derive(Clone, Copy)]
pub struct Share {
    pub matrix: usize,
    pub row: usize,
    pub left: usize,
    pub step: u32,
    stored: Window,
}

impl Share {
    /// Whether the output has that element.
    #[inline(always)]
    pub fn has(&self, turn: usize) -> bool {
        self.stored.contains(turn as u32 * self.step)
    }

    /// The address of each turn's element in `mat`, which is shaped like the output.
    ///
    /// # Safety
    /// As for [`Mat::fetch`] of `self.matrix`.
    #[inline(always)]
    pub unsafe fn walk<T: Element>(
        &self,
        thread: impl Thread,
        mat: &Mat<T>,
    ) -> impl Fn(usize) -> *mut T {
        // SAFETY: the caller's.
        unsafe { mat.fetch(thread, self.matrix) }
            .walk([self.row, self.left], [0, self.step as usize])
    }
}

impl Cover {
    /// Threads in a block.
    pub const THREADS: u32 = 256;

    /// Covers `[rows, cols, count]` with `turns` elements a thread, and at least `width` threads along
    /// the columns if they have work. A thread's elements lie along a row unless that leaves
    /// many idle.
    pub fn new([rows, cols, count]: [usize; 3], turns: usize, width: u32) -> Self {
        let is_tall = width == 1 && rows >= MANY_BOXES * turns * Self::THREADS as usize;
        let is_ragged = cols.next_multiple_of(turns) - cols > cols / MANY_BOXES;
        let is_across = cols >= turns.min(rows) && !(is_tall && is_ragged);
        let turns = if is_across { [1, turns] } else { [turns, 1] };
        Self::with_turns([rows, cols, count], turns, width)
    }

    /// The same with so many elements for a thread down and across, of which one is 1.
    pub fn with_turns([rows, cols, count]: [usize; 3], turns: [usize; 2], width: u32) -> Self {
        let (threads, needed) =
            (Self::THREADS as usize, [rows.div_ceil(turns[0]), cols.div_ceil(turns[1])]);
        // A side that does not take in all the rows is a power of two, so that boxes start alike.
        let down = needed[0].min(threads / needed[1].min(width as usize).next_power_of_two());
        let across = needed[1].min(threads / down);
        let (deep, boxes_across) = (threads / (down * across), needed[1].div_ceil(across));
        Self {
            sides: [down, across].map(|side| Divisor::new(side as u32)),
            deep: deep as u32,
            turns: turns.map(|turns| turns as u32),
            boxes: Tiles::rectangle(needed[0].div_ceil(down), boxes_across * count.div_ceil(deep)),
            boxes_across: if count > deep { boxes_across as u32 } else { 0 },
        }
    }

    /// One block for each box.
    pub fn geometry(&self) -> Geometry {
        Geometry::new(self.boxes.count, Self::THREADS)
    }

    /// The row, column and matrix of this thread's first element, which may be out of range.
    #[inline(always)]
    pub fn first(&self, thread: impl Thread) -> [usize; 3] {
        let [down, across] = self.sides;
        let (rest, row) = down.div_rem(thread.index());
        let (matrix, col) = across.div_rem(rest);
        let [row_box, rest] = self.boxes.position(thread.block());
        let (col_box, batch_box) = match self.boxes_across {
            0 => (rest, 0),
            boxes => (rest % boxes, rest / boxes),
        };
        let along =
            |which: u32, side: u32, lane: u32| which as usize * side as usize + lane as usize;
        [
            along(row_box, self.turns[0] * down.value, row),
            along(col_box, self.turns[1] * across.value, col),
            if matrix < self.deep { along(batch_box, self.deep, matrix) } else { usize::MAX },
        ]
    }

    /// Whether a thread's elements lie in a column.
    pub fn runs_down(&self) -> bool {
        self.turns[0] > 1
    }

    /// This thread's share of `output`, which if `is_turned` is the transpose of what is covered. It has
    /// to be if the cover [runs down](Self::runs_down).
    #[inline(always)]
    pub fn share(&self, thread: impl Thread, output: &Layout, is_turned: bool) -> Share {
        let ([down, across, matrix], [height, width]) = (self.first(thread), self.sides);
        let (row, left, step) =
            if is_turned { (across, down, height.value) } else { (down, across, width.value) };
        let exists = (row < output.rows.len) & (matrix < output.batch.len);
        let cols = output.transposed().stored_rows(row);
        let cols = cols.start as isize..if exists { cols.end as isize } else { 0 };
        Share { matrix, row, left, step, stored: Window::new(&cols, left) }
    }
}
