//! Spreading a block's threads over rows, columns and matrices.

use crate::{Geometry, Thread};

/// With this many boxes along a side, it hardly matters that the last is partly empty.
const MANY_BOXES: usize = 8;

/// A cover of a batch by boxes of [`Cover::THREADS`] threads, whose sides are powers of two.
///
/// Neighbouring threads take neighbouring rows. Each takes several elements, [`Cover::step`] apart.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Cover {
    /// log₂ of the threads along the rows and along the columns; the rest go along the batch.
    shifts: [u32; 2],
    /// Elements for each thread along the rows and along the columns; one of them is 1.
    turns: [u32; 2],
    /// Boxes along the rows, the columns and the batch.
    boxes: [usize; 3],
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
        let threads_for = |len: usize, most: u32| len.min(most as usize).next_power_of_two();
        let width = threads_for(cols.div_ceil(turns[1]), width);
        let down = threads_for(rows.div_ceil(turns[0]), Self::THREADS / width as u32);
        let across = threads_for(cols.div_ceil(turns[1]), Self::THREADS / down as u32);
        let deep = Self::THREADS as usize / (down * across);
        Self {
            shifts: [down.ilog2(), across.ilog2()],
            turns: turns.map(|turns| turns as u32),
            boxes: [
                rows.div_ceil(down * turns[0]),
                cols.div_ceil(across * turns[1]),
                count.div_ceil(deep),
            ],
        }
    }

    /// One block for each box.
    pub fn geometry(&self) -> Geometry {
        Geometry::new(self.boxes.iter().product(), Self::THREADS)
    }

    /// The row, column and matrix of this thread's first element, which may be out of range.
    #[inline(always)]
    pub fn first(&self, thread: impl Thread) -> [usize; 3] {
        let ([down, across], index) = (self.shifts, thread.index());
        let (row_boxes, col_boxes) = (self.boxes[0] as u32, self.boxes[1] as u32);
        let (row_box, rest) = (thread.block() % row_boxes, thread.block() / row_boxes);
        let (col_box, batch_box) =
            if self.boxes[2] == 1 { (rest, 0) } else { (rest % col_boxes, rest / col_boxes) };
        let along =
            |which: u32, side: u32, lane: u32| which as usize * side as usize + lane as usize;
        [
            along(row_box, self.turns[0] << down, index & ((1 << down) - 1)),
            along(col_box, self.turns[1] << across, (index >> down) & ((1 << across) - 1)),
            along(batch_box, Self::THREADS >> (down + across), index >> (down + across)),
        ]
    }

    /// The rows and columns from one of a thread's elements to the next.
    #[inline(always)]
    pub fn step(&self) -> [usize; 2] {
        if self.turns[0] == 1 { [0, 1 << self.shifts[1]] } else { [1 << self.shifts[0], 0] }
    }
}
