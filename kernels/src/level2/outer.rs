//! A column times a row, added to a matrix in any storage.
//!
//! A warp runs down the stored columns of C. A thread takes a few rows by a few columns and loads
//! them all before it stores any. The vectors come from the caches, and α goes onto the column,
//! which leaves one multiplication for each element. A triangle is cut into squares, and only those
//! that touch it get blocks.

use core::array;

use super::Split;
use super::operand::{Matrix, Vector};
use crate::{
    Coefficient, Geometry, Kernel, Limits, Name, Product, Scalar, Storage, Structure, Thread,
    Tiles, grid, load_if,
};

/// A thread's rows; one or four are up to 15% slower.
const ROWS: usize = 2;
/// A thread's columns; twice as many leave too few blocks for a triangle of order 1024.
const MOST_COLS: usize = 4;

/// `C ← α·x·yᵀ + β·C` for one matrix, and the mirror image too if `TERMS` is 2.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Outer<T, const TERMS: usize> {
    tiles: Tiles,
    /// log₂ of the threads down a column and along a row, and of the blocks across a tile.
    shifts: [u32; 3],
    c: Matrix<T>,
    /// The column and the row of each term.
    terms: [[Vector<T>; 2]; TERMS],
    is_hermitian: bool,
    alpha: Coefficient<T>,
    beta: Coefficient<T>,
}

impl<T: Scalar, const TERMS: usize> Outer<T, TERMS> {
    /// As many as there are registers for.
    const COLS: usize = MOST_COLS / size_of::<T>().div_ceil(8);

    /// The kernel for a product whose A is a column, and whose C has no side over
    /// [`SHORT`](super::SHORT). `TERMS` is 2 if the product has a mirror image. For a triangle,
    /// `split` is at least twice as high as it is wide.
    pub fn new(product: Product<T>, split: Split) -> Self {
        let Product { alpha, a, b, beta, c, .. } =
            if product.c.layout.is_row_major() { product.transposed() } else { product };
        let (structure, is_dense) = (c.layout.structure, c.layout.storage() == Storage::Dense);
        // The threads that a thin matrix has no use for one way go the other.
        let useful = |len: usize| if is_dense { len.next_power_of_two() } else { usize::MAX };
        let threads = (split.height * split.slices) as usize;
        let slices = useful(c.cols().div_ceil(Self::COLS)).min(split.slices as usize);
        let down = useful(c.rows().div_ceil(ROWS)).min(threads / slices);
        let across = threads / down;
        let (height, width) = (down * ROWS, across * Self::COLS);
        let (tiles, blocks) = if is_dense {
            (Tiles::rectangle(c.rows().div_ceil(height), c.cols().div_ceil(width)), 1)
        } else {
            (Tiles::triangle(c.rows().div_ceil(height), c.layout.is_lower()), height / width)
        };
        let terms = [[a, b], [b, a].map(|factor| factor.mirrored_as(structure))];
        Self {
            tiles,
            shifts: [down, across, blocks].map(usize::ilog2),
            c: Matrix::new(c),
            terms: array::from_fn(|term| [terms[term][0], terms[term][1].t()].map(Vector::new)),
            is_hermitian: structure == Structure::Hermitian,
            alpha,
            beta,
        }
    }

    /// The row and column of this thread's first element.
    #[inline(always)]
    fn first(&self, thread: impl Thread) -> [u32; 2] {
        let ([down, across, blocks], index, block) = (self.shifts, thread.index(), thread.block());
        let [row, col] = self.tiles.position(block >> blocks);
        let col = (col << blocks) + (block & ((1 << blocks) - 1));
        [
            ((row * ROWS as u32) << down) + (index & ((1 << down) - 1)),
            ((col * Self::COLS as u32) << across) + (index >> down),
        ]
    }
}

/// Reads elements of a vector of `len`, `by` apart from `first`, as far as it goes.
#[inline(always)]
unsafe fn gather<T: Scalar>(
    thread: impl Thread,
    vector: &Vector<T>,
    [first, by, len]: [u32; 3],
    elements: &mut [T],
) {
    let mut cursor = vector.cursor(first as usize, by);
    for (turn, element) in elements.iter_mut().enumerate() {
        // SAFETY: the element is in range.
        *element = unsafe { load_if(thread, first + turn as u32 * by < len, cursor.advance()) };
    }
}

impl<T: Scalar, const TERMS: usize> Kernel for Outer<T, TERMS> {
    const NAME: Name = Name { family: "outer", element: T::KIND, variant: &[TERMS] };
    const MAX_THREADS: u32 = 256;
    const MIN_BLOCKS: Option<u32> = Some(if size_of::<T>() == 4 { 3 } else { 2 });

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry::new(self.tiles.count << self.shifts[2], 1 << (self.shifts[0] + self.shifts[1]))
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        // SAFETY: the caller's.
        let (alpha, beta) = unsafe { (self.alpha.resolve(thread), self.beta.resolve(thread)) };
        let (c, [top, left]) = (&self.c, self.first(thread));
        if left as usize >= c.cols {
            return;
        }
        let (down, across) = (1 << self.shifts[0], 1 << self.shifts[1]);
        let windows: [_; ROWS] =
            array::from_fn(|row| c.short_window(top + row as u32 * down, left));
        let is_stored = |col: usize, row: usize| windows[row].contains(col as u32 * across);
        let mut cursor = c.cursor(top as usize, left as usize, across);
        let columns: [_; MOST_COLS] = array::from_fn(|_| cursor.advance());
        let at = |col: usize, row: usize| c.under(columns[col], row as u32 * down);

        // SAFETY: only stored elements are touched, and each of C belongs to one thread.
        unsafe {
            let mut values = [[T::ZERO; ROWS]; MOST_COLS];
            for (col, row) in grid(Self::COLS, ROWS) {
                let is_read = is_stored(col, row) & (beta != T::ZERO);
                values[col][row] = load_if(thread, is_read, at(col, row));
            }
            let mut factors = [([T::ZERO; ROWS], [T::ZERO; MOST_COLS]); TERMS];
            for ((x, y), vectors) in factors.iter_mut().zip(&self.terms) {
                gather(thread, &vectors[0], [top, down, c.rows as u32], x);
                gather(thread, &vectors[1], [left, across, c.cols as u32], &mut y[..Self::COLS]);
            }
            if beta != T::ONE {
                values.as_flattened_mut().iter_mut().for_each(|value| *value = value.scaled(beta));
            }
            if alpha != T::ZERO {
                for (term, (x, y)) in factors.iter().enumerate() {
                    let alpha = alpha.conj_if(term == 1 && self.is_hermitian);
                    let [x_conj, y_conj] = [0, 1].map(|side| self.terms[term][side].conj);
                    let x = x.map(|x| x.conj_if(x_conj).scaled(alpha));
                    for (col, row) in grid(Self::COLS, ROWS) {
                        values[col][row] = x[row].fma(y[col].conj_if(y_conj), values[col][row]);
                    }
                }
            }
            for (col, row) in grid(Self::COLS, ROWS) {
                let is_diagonal = top + row as u32 * down == left + col as u32 * across;
                let value = values[col][row];
                let value =
                    if self.is_hermitian & is_diagonal { value.without_im() } else { value };
                if is_stored(col, row) {
                    thread.store(at(col, row), value);
                }
            }
        }
    }
}
