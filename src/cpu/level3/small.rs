//! Products whose operands stay in the nearer caches, a tile at a time.
//!
//! A few packs of rows of A stay in the nearest cache while every column of B passes by them.

use std::ops::Range;

use super::tile::{self, COLS};
use crate::cpu::copy;
use crate::cpu::level2::MatVec;
use crate::cpu::product::Product;
use crate::cpu::scratch::Scratch;
use crate::cpu::simd::{Arithmetic, Kernel, Lanes, Span, dispatch, padded};
use crate::cpu::strided::{Diagonals, Grid, Line};
use crate::cpu::threads::pieces;
use crate::{Result, Scalar};

/// The most columns of A that are copied at once: 40 KiB with the tallest tiles.
const DEPTH: usize = 160;
/// The fewest columns of B that repay a copy of A that only aligns it and closes its gaps.
const COLS_PER_COPY: usize = 64;

/// `C ← α·A·B + β·C` on the `diagonals` of C, with dense A and B.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Tiles<T> {
    alpha: T,
    a: Grid<T>,
    b: Grid<T>,
    beta: T,
    c: Grid<T>,
    diagonals: Diagonals,
    rows: usize,
    cols: usize,
    depth: usize,
}

impl<T: Scalar> Tiles<T> {
    /// `product` or its transpose, whichever has the better columns in C.
    #[inline(always)]
    pub fn of(product: &Product<T>) -> Self {
        let upright = |Product { alpha, a, b, beta, c }: Product<T>| Self {
            alpha,
            a: Grid::new(&a),
            b: Grid::new(&b),
            beta,
            c: Grid::new(&c),
            diagonals: Diagonals::of(&c.layout, true),
            rows: c.rows(),
            cols: c.cols(),
            depth: a.cols(),
        };
        if product.c.layout.is_row_major() {
            upright(product.transposed())
        } else {
            upright(*product)
        }
    }

    #[inline(always)]
    pub fn of_vector(&MatVec { alpha, a, x, beta, y }: &MatVec<'_, T>) -> Self {
        let (rows, depth) = a.layout.shape();
        let diagonals = Diagonals { start: 0, end: rows as isize };
        let (a, b, c) = (Grid::new(a), Grid::with_stride(x, 0), Grid::with_stride(y, 0));
        Self { alpha, a, b, beta, c, diagonals, rows, cols: 1, depth }
    }

    /// # Safety
    /// The operands are valid, and none is empty.
    #[inline(always)]
    pub unsafe fn multiply(&self) -> Result<()> {
        // SAFETY: the columns of A are made contiguous if those of C are.
        unsafe { dispatch(self.c.row_stride() == 1, self) }
    }
}

/// The most packs of rows in a tile, whose sums then take half of the registers.
const fn tallest<T: Scalar, L: Lanes<T>>() -> usize {
    L::REGISTERS / (2 * COLS)
}

impl<T: Scalar> Kernel<T> for Tiles<T> {
    type Output = Result<()>;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> Result<()> {
        let Self { a, b, beta, rows, cols, depth, .. } = *self;
        // SAFETY: the blocks lie within the operands.
        unsafe {
            let is_reused = cols >= COLS_PER_COPY || (cols > COLS && depth > DEPTH);
            if const { L::LEN > 1 } && (a.row_stride() != 1 || is_reused) {
                return lanes.call(&Copying(self));
            }
            for rows in pieces(0..rows, tallest::<T, L>() * L::LEN) {
                self.block(lanes, &Factors { a, b, depth, beta }, rows);
            }
        }
        Ok(())
    }
}

/// The product by way of contiguous copies of blocks of A.
struct Copying<'a, T>(&'a Tiles<T>);

impl<T: Scalar> Kernel<T> for Copying<'_, T> {
    type Output = Result<()>;

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> Result<()> {
        let Tiles { a, b, beta, rows, depth, .. } = *self.0;
        let (height, mut workspace) = (tallest::<T, L>() * L::LEN, Scratch::new());
        let thickness = if depth <= DEPTH { depth } else { depth.div_ceil(depth.div_ceil(DEPTH)) };
        let stride = padded::<T>(rows).min(height);
        let room = workspace.room(stride * thickness)?;
        let copy = Grid::with_stride(
            Line { conj: a.is_conj(), ..Line::contiguous(room) },
            stride as isize,
        );
        for depth in pieces(0..depth, thickness) {
            let beta = if depth.start == 0 { beta } else { T::ONE };
            for rows in pieces(0..rows, height) {
                let a = a.starting_at(rows.start as isize, depth.start);
                // SAFETY: the block lies within A, and the room holds it in whole packs.
                unsafe {
                    if a.row_stride() == 1 {
                        for k in 0..depth.len() {
                            for row in (0..rows.len()).step_by(L::LEN) {
                                let pack = lanes.load(a.column(k), lanes.span(row, rows.len()));
                                lanes.store(copy.column(k), Span::whole(row), pack);
                            }
                        }
                    } else {
                        copy::grid(a, copy, (rows.len(), depth.len()), |stored| stored);
                    }
                    let (a, b) = (
                        copy.starting_at(-(rows.start as isize), 0),
                        b.starting_at(depth.start as isize, 0),
                    );
                    self.0.block(lanes, &Factors { a, b, depth: depth.len(), beta }, rows);
                }
            }
        }
        Ok(())
    }
}

/// What some columns of A and rows of B add to `β·C`.
struct Factors<T> {
    a: Grid<T>,
    b: Grid<T>,
    depth: usize,
    beta: T,
}

impl<T: Scalar> Tiles<T> {
    /// Computes up to a tile's height of `rows`, in lower tiles where a triangle narrows.
    #[inline(always)]
    unsafe fn block<L: Lanes<T>>(&self, lanes: L, factors: &Factors<T>, rows: Range<usize>) {
        let (diagonals, step) = (self.diagonals, L::LEN.max(COLS));
        // SAFETY: each part lies within the block.
        unsafe {
            if diagonals.rows(0, &rows) == rows && diagonals.rows(self.cols - 1, &rows) == rows {
                return self.part(lanes, factors, rows, 0..self.cols);
            }
            // The square on the diagonal, and the rectangle on one side of it.
            let beside = if diagonals.start == 0 { 0..rows.start } else { rows.end..self.cols };
            for cols in [beside].into_iter().chain(pieces(rows.clone(), step)) {
                if !cols.is_empty() {
                    let used = diagonals.rows(cols.start, &rows).start
                        ..diagonals.rows(cols.end - 1, &rows).end;
                    self.part(lanes, factors, used, cols);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn part<L: Lanes<T>>(
        &self,
        lanes: L,
        factors: &Factors<T>,
        rows: Range<usize>,
        cols: Range<usize>,
    ) {
        let len = rows.end - rows.start;
        let part = Part { tiles: self, factors, rows, cols };
        macro_rules! by_height {
            ($($packs:literal)*) => {$(
                // SAFETY: the rows take up that many packs.
                unsafe {
                    if const { $packs == tallest::<T, L>() } && len == $packs * L::LEN {
                        return lanes.call(&Row::<T, $packs, true>(part));
                    }
                    if const { $packs <= tallest::<T, L>() && (L::LEN > 1 || $packs == 1) } && len <= $packs * L::LEN {
                        return lanes.call(&Row::<T, $packs, false>(part));
                    }
                }
            )*};
        }
        by_height!(1 2 3 4);
    }
}

struct Part<'a, T> {
    tiles: &'a Tiles<T>,
    factors: &'a Factors<T>,
    rows: Range<usize>,
    cols: Range<usize>,
}

/// A row of tiles of `R` packs, the last of which may be partly used unless `FULL` is set.
struct Row<'a, T, const R: usize, const FULL: bool>(Part<'a, T>);

impl<T: Scalar, const R: usize, const FULL: bool> Kernel<T> for Row<'_, T, R, FULL> {
    type Output = ();

    #[inline(always)]
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) {
        let Range { mut start, end } = self.0.cols;
        // SAFETY: the columns lie within C.
        unsafe {
            while start + 1 < end {
                self.tile::<L, COLS>(lanes, start);
                start += COLS;
            }
            if start < end {
                self.tile::<L, 1>(lanes, start);
            }
        }
    }
}

impl<T: Scalar, const R: usize, const FULL: bool> Row<'_, T, R, FULL> {
    /// Computes the tile at column `col`. If it has too few columns, the last stands in for the rest.
    #[inline(always)]
    unsafe fn tile<L: Lanes<T>, const N: usize>(&self, lanes: L, col: usize) {
        let Part { tiles, factors, ref rows, ref cols } = self.0;
        let (&Tiles { alpha, c, diagonals, .. }, &Factors { a, b, depth, beta }) = (tiles, factors);
        let mut packs = [Span::whole(0); R];
        (0..R).for_each(|r| packs[r].start = rows.start + r * L::LEN);
        let whole = packs;
        if !FULL {
            packs[R - 1] = lanes.span(packs[R - 1].start, rows.end);
        }
        let (mut b_columns, mut c_columns) = ([b.column(col); N], [c.column(col); N]);
        let last = (cols.end - col).min(N) - 1;
        for j in 1..N {
            (b_columns[j], c_columns[j]) =
                (b.column(col + j.min(last)), c.column(col + j.min(last)));
        }
        // SAFETY: the caller vouches for the rows of A, and C is masked to what it stores.
        unsafe {
            let mut sums = tile::product(lanes, (a, packs), b_columns, depth);
            let alpha = lanes.multiplier(alpha, false);
            for column in &mut sums {
                for sum in column {
                    *sum = lanes.scaled(*sum, alpha);
                }
            }
            let mut write = {
                #[inline(always)]
                |spans: [[Span<L::Mask>; N]; R]| {
                    // Every load comes before the stores, whose unused lanes it might wait for.
                    if beta != T::ZERO {
                        let beta = lanes.multiplier(beta, false);
                        for j in 0..N {
                            for r in 0..R {
                                let old = lanes.load(c_columns[j], spans[r][j]);
                                sums[j][r] = lanes.scaled_add(old, beta, sums[j][r]);
                            }
                        }
                    }
                    for j in 0..N {
                        if j <= last {
                            for r in 0..R {
                                lanes.store(c_columns[j], spans[r][j], sums[j][r]);
                            }
                        }
                    }
                }
            };
            let mut spans = [[whole[0]; N]; R];
            let top = (col + last) as isize + diagonals.start;
            if top <= rows.start as isize
                && (rows.start + R * L::LEN) as isize
                    <= (col as isize + diagonals.end).min(rows.end as isize)
            {
                (0..R).for_each(|r| spans[r] = [whole[r]; N]);
                write(spans);
            } else {
                for r in 0..R {
                    spans[r] = lanes.spans(whole[r].start, rows, diagonals, col);
                }
                write(spans);
            }
        }
    }
}
