//! A dense or packed triangle times a vector, with each element read once.
//!
//! A block takes a square tile as it is stored, a warp some of its columns, and a lane `ROWS` of
//! its rows. Sums along the rows multiply by the triangle, sums down the columns by its transpose,
//! and a mirrored matrix takes both from the same registers.
//!
//! The sums go to a workspace. A strip of y is finished by the last block to arrive of those in its
//! row and its column of tiles, which adds them in a fixed order. By then nobody needs that strip
//! of x, so y may be x itself.

use core::{array, ptr};

use super::finish::{Finish, parts};
use super::operand::Matrix;
use crate::block::merge_in_warp;
use crate::{
    Geometry, Kernel, Limits, Mat, Name, Product, Scalar, Thread, Tiles, WARP, grid, load_if,
};

const THREADS: u32 = 256;
const WARPS: u32 = THREADS / WARP;
/// Sums from the workspace that a thread has in flight.
const TURNS: usize = 12;
/// Columns that a warp has in flight; two take 13% longer in `f32`, and eight are no faster.
const MOST_COLS: usize = 4;

/// `y ← α·A·x + β·y` for one triangular or mirrored matrix, in tiles of `32·ROWS` a side.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TriangleMatVec<T, const ROWS: usize> {
    finish: Finish<T>,
    /// The triangle, stored by columns.
    stored: Matrix<T>,
    tiles: Tiles,
    /// Whether the sums along its rows are wanted, and those down its columns.
    wanted: [bool; 2],
    /// Whether each of those takes the conjugates.
    conj: [bool; 2],
    /// For each strip, one slot more than there are strips, with a sum for each of its rows.
    sums: *mut T,
    arrivals: *mut u32,
}

impl<T: Scalar, const ROWS: usize> TriangleMatVec<T, ROWS> {
    const SIDE: u32 = WARP * ROWS as u32;
    /// As many as there are registers for.
    const COLS: usize = if ROWS * size_of::<T>() > 32 { MOST_COLS / 2 } else { MOST_COLS };

    /// The elements of workspace and the zeroed counters that a matrix of this order needs.
    pub fn needs(order: usize) -> (usize, usize) {
        let strips = order.div_ceil(Self::SIDE as usize);
        (strips * (strips + 1) * Self::SIDE as usize, strips)
    }

    /// The kernel for a product whose B and C are columns, perhaps the same. It leaves the counters
    /// zero.
    pub fn new(product: Product<T>, sums: *mut T, arrivals: *mut u32) -> Self {
        let [by_columns, by_rows] = parts(product.a);
        let stored = by_columns.or(by_rows.map(Mat::t)).expect("a matrix has a part");
        let side = stored.rows().div_ceil(Self::SIDE as usize);
        Self {
            finish: Finish::new(product),
            stored: Matrix::new(stored),
            tiles: Tiles::triangle(side, stored.layout.is_lower()),
            wanted: [by_columns.is_some(), by_rows.is_some()],
            conj: [stored.layout.conj, by_rows.is_some_and(|part| part.layout.conj)],
            sums,
            arrivals,
        }
    }

    /// The slots of `strip` come in the order of the tiles that fill them, the diagonal one twice.
    #[inline(always)]
    fn slot(&self, strip: u32, slot: u32) -> *mut T {
        let slots = strip as usize * (self.tiles.rows as usize + 1) + slot as usize;
        self.sums.wrapping_add(slots * Self::SIDE as usize)
    }

    /// Fills the slots of one tile.
    #[inline(always)]
    unsafe fn multiply(&self, thread: impl Thread, [tile_row, tile_col]: [u32; 2]) {
        let (warp, lane) = (thread.index() / WARP, thread.index() % WARP);
        let (stored, [along, down], width) = (&self.stored, self.wanted, Self::SIDE / WARPS);
        let (top, left) = (tile_row * Self::SIDE + lane, tile_col * Self::SIDE + warp * width);
        let rows: [_; ROWS] = array::from_fn(|row| top + row as u32 * WARP);
        let windows = rows.map(|row| stored.short_window(row, left));
        let mut cursor = stored.cursor(top as usize, left as usize, 1);
        let (order, lower) = (stored.rows as u32, u32::from(self.tiles.is_lower));

        // SAFETY: only stored elements are read, and each slot is this tile's alone.
        unsafe {
            let x = |wanted: bool, index: u32| {
                let x = &self.finish.x;
                load_if(thread, wanted & (index < order), x.at(index as usize)).conj_if(x.conj)
            };
            let x_of_rows = rows.map(|row| x(down, row));
            let x_of_lane = x(along, left + lane % width);
            let (mut row_sums, mut sum_of_lane) = ([T::ZERO; ROWS], T::ZERO);
            let mut first = 0;
            while first < width.min(order.saturating_sub(left)) {
                let is_stored = |col: usize, row: usize| windows[row].contains(first + col as u32);
                let mut tops = [ptr::null_mut(); MOST_COLS];
                tops[..Self::COLS].fill_with(|| cursor.advance());
                let mut columns = [[T::ZERO; ROWS]; MOST_COLS];
                for (col, row) in grid(Self::COLS, ROWS) {
                    let at = stored.under(tops[col], row as u32 * WARP);
                    columns[col][row] = load_if(thread, is_stored(col, row), at);
                }
                let add = |sum: T, col: usize, row: usize, conj: bool, x: T| {
                    if is_stored(col, row) {
                        columns[col][row].conj_if(conj).fma(x, sum)
                    } else {
                        sum
                    }
                };
                if along {
                    for col in 0..Self::COLS {
                        let x = thread.shuffle(x_of_lane, first + col as u32);
                        row_sums =
                            array::from_fn(|row| add(row_sums[row], col, row, self.conj[0], x));
                    }
                }
                if down {
                    for col in 0..Self::COLS {
                        let sum = (0..ROWS).fold(T::ZERO, |sum, row| {
                            add(sum, col, row, self.conj[1], x_of_rows[row])
                        });
                        let sum = merge_in_warp(thread, sum, |a, b| a + b);
                        sum_of_lane = if lane == first + col as u32 { sum } else { sum_of_lane };
                    }
                }
                first += Self::COLS as u32;
            }

            if down && lane < width {
                let slot = self.slot(tile_col, tile_row + lower);
                thread.store(slot.add((warp * width + lane) as usize), sum_of_lane);
            }
            if along {
                for (row, &sum) in row_sums.iter().enumerate() {
                    thread.store_shared(warp * Self::SIDE + row as u32 * WARP + lane, sum);
                }
                thread.barrier();
                if thread.index() < Self::SIDE {
                    let slot = self.slot(tile_row, tile_col + 1 - lower);
                    thread.store(slot.add(thread.index() as usize), Self::total(thread, WARPS));
                }
            }
        }
    }

    /// This thread's row of `count` strips in shared memory, summed.
    #[inline(always)]
    unsafe fn total(thread: impl Thread, count: u32) -> T {
        // SAFETY: the caller has filled the strips and passed a barrier.
        let part = |strip| unsafe { thread.load_shared(strip * Self::SIDE + thread.index()) };
        (1..count).fold(part(0), |sum: T, strip| sum + part(strip))
    }

    /// Adds up the slots of `strip` and writes its part of y.
    #[inline(always)]
    unsafe fn finish(&self, thread: impl Thread, strip: u32) {
        let (local_row, slice) = (thread.index() % Self::SIDE, thread.index() / Self::SIDE);
        let slices = THREADS / Self::SIDE;
        let row = strip as usize * Self::SIDE as usize + local_row as usize;
        let writes = slice == 0 && row < self.stored.rows;
        let [along, down] = self.wanted;
        let [early, late] = if self.tiles.is_lower { [along, down] } else { [down, along] };
        let mut first = slice + if early { 0 } else { strip + 1 };
        let end = 1 + if late { self.tiles.rows } else { strip };
        // SAFETY: every block that fills these slots or reads this strip of x has arrived.
        unsafe {
            let pending = self.finish.read(thread, &self.stored, row, writes);
            let mut sum = T::ZERO;
            while first < end {
                let parts: [_; TURNS] = array::from_fn(|turn| {
                    let at = self
                        .slot(strip, first)
                        .wrapping_add(local_row as usize + turn * THREADS as usize);
                    load_if(thread, first + turn as u32 * slices < end, at)
                });
                sum = parts.iter().fold(sum, |sum, &part| sum + part);
                first += TURNS as u32 * slices;
            }
            thread.store_shared(thread.index(), sum);
            thread.barrier();
            if writes {
                self.finish.write(thread, &self.stored, row, pending, Self::total(thread, slices));
            }
            thread.barrier();
        }
    }
}

impl<T: Scalar, const ROWS: usize> Kernel for TriangleMatVec<T, ROWS> {
    const NAME: Name = Name { family: "triangle_matvec", element: T::KIND, variant: &[ROWS] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(if ROWS * size_of::<T>() > 16 { 2 } else { 3 });

    fn geometry(&self, _: &Limits) -> Geometry {
        let shared_bytes = (WARPS * Self::SIDE + 2) * size_of::<T>() as u32;
        Geometry { shared_bytes, ..Geometry::new(self.tiles.count, THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let [tile_row, tile_col] = self.tiles.position(thread.block());
        let strip = |which: u32| if which == 0 { tile_row } else { tile_col };
        let flags = WARPS * Self::SIDE * (size_of::<T>() / 4) as u32;
        // SAFETY: the barrier puts the whole block's reads and writes before its arrivals.
        unsafe {
            self.multiply(thread, [tile_row, tile_col]);
            thread.barrier();
            if thread.index() < 2 {
                let counter = self.arrivals.add(strip(thread.index()) as usize);
                let is_last = thread.arrive(counter, self.tiles.rows + 1);
                thread.store_shared(flags + thread.index(), u32::from(is_last));
            }
            thread.barrier();
            let [row_is_mine, col_is_mine]: [u32; 2] = thread.load_shared(flags / 2);
            for which in 1 - row_is_mine..1 + col_is_mine {
                self.finish(thread, strip(which));
            }
        }
    }
}
