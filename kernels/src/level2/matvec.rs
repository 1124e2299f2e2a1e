//! Matrices in any storage times vectors, with every row summed in one block.
//!
//! Several threads share a row and take its columns in turn. Those that are neighbours in a warp
//! read neighbouring elements: of a column where A is stored by columns, else of a row. Only what
//! is stored is visited, so the time is linear in a band. Blocks never meet, which makes this the
//! quickest way while a launch costs more than the data. A mirrored matrix is read once for each
//! triangle, the second time from the cache if it is small or a band.

use core::array;

use super::Split;
use super::finish::{Finish, parts};
use super::operand::{Matrix, Members, Vector};
use crate::block::merge_in_lanes;
use crate::{Geometry, Kernel, Limits, Mat, Name, Product, Scalar, Thread, WARP, Window, load_if};

/// `yᵢ ← α·Aᵢ·xᵢ + β·yᵢ`, with `TURNS` elements of A in flight in each thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MatVec<T, const TURNS: usize> {
    split: Split,
    /// Whether there is a part that is stored by columns, and one that is stored by rows.
    has: [bool; 2],
    /// Those parts; a missing one repeats the other.
    parts: [Matrix<T>; 2],
    finish: Finish<T>,
    /// Those of A, x and y, unless there is one matrix.
    members: [Members; 3],
    is_batch: bool,
    /// The matrices, and the blocks for each.
    count: usize,
    blocks: u32,
    is_in_place: bool,
}

impl<T: Scalar, const TURNS: usize> MatVec<T, TURNS> {
    /// The kernel for a product whose B and C are columns. If one block covers all rows, the two
    /// may be the same.
    pub fn new(product: Product<T>, split: Split) -> Self {
        let (Product { a, b, c, .. }, parts) = (product, parts(product.a));
        Self {
            split,
            has: parts.map(|part| part.is_some()),
            parts: parts.map(|part| Matrix::new(part.unwrap_or(a))),
            finish: Finish::new(product),
            members: [a, b, c].map(Members::new),
            is_batch: ![a, b, c].iter().all(Mat::is_single),
            count: c.count(),
            blocks: a.rows().div_ceil(split.height as usize).try_into().unwrap_or(u32::MAX),
            is_in_place: b.origin == c.origin,
        }
    }

    /// This slice's share of `row` of `part` times x. The turns start at a multiple of `alignment`.
    #[inline(always)]
    unsafe fn sum(
        &self,
        thread: impl Thread,
        (part, x): (&Matrix<T>, &Vector<T>),
        (row, slice): (usize, u32),
        alignment: usize,
    ) -> T {
        let (cols, slices) = (part.stored(row), self.split.slices);
        let mut first = (cols.start as usize & !(alignment - 1)) + slice as usize;
        let (mut in_a, mut in_x) = (part.cursor(row, first, slices), x.cursor(first, slices));
        let mut sum = T::ZERO;
        while (first as isize) < cols.end {
            let window = Window::new(&cols, first);
            let terms: [_; TURNS] = array::from_fn(|turn| {
                let is_stored = window.contains(turn as u32 * slices);
                // SAFETY: the element is stored, and so its column is one of x.
                let load = |at| unsafe { load_if(thread, is_stored, at) };
                (load(in_a.advance()), load(in_x.advance()))
            });
            // A conjugate x is moved onto A and the sum, so that only one factor changes sign.
            sum = terms
                .iter()
                .fold(sum, |sum, &(a, b): &(T, T)| a.conj_if(part.conj != x.conj).fma(b, sum));
            first += TURNS * slices as usize;
        }
        sum.conj_if(x.conj)
    }
}

impl<T: Scalar, const TURNS: usize> Kernel for MatVec<T, TURNS> {
    const NAME: Name = Name { family: "matvec", element: T::KIND, variant: &[TURNS] };
    const MAX_THREADS: u32 = if TURNS * size_of::<T>() > 32 { 512 } else { 1024 };
    const MIN_BLOCKS: Option<u32> = Some(1);

    fn geometry(&self, _: &Limits) -> Geometry {
        let Split { height, slices } = self.split;
        let blocks = self.count * self.blocks as usize;
        // A sum for each warp, then one for each thread, in rows padded against bank conflicts.
        let shared_bytes = (height * (slices + 1) + WARP) * size_of::<T>() as u32;
        Geometry { shared_bytes, ..Geometry::new(blocks, height * slices) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (Split { height, slices }, index) = (self.split, thread.index());
        let (mut block, mut distances) = (thread.block(), [0; 3]);
        if self.is_batch {
            let matrix = block / self.blocks;
            // SAFETY: the grid has `count` times `blocks` blocks.
            distances = self.members.map(|members| unsafe { members.distance(thread, matrix) });
            block -= matrix * self.blocks;
        }
        let [by_columns, by_rows] = &self.parts.map(|part| part.shifted(distances[0]));
        let finish = self.finish.shifted(distances[1], distances[2]);
        let top = block as usize * height as usize;
        // Neighbouring threads share a row.
        let (local_row, slice) = (index >> slices.trailing_zeros(), index & (slices - 1));
        let row = top + local_row as usize;
        let writes = slice == 0 && row < by_columns.rows;
        let add = |a: T, b: T| a + b;
        // SAFETY: one thread writes each element of y, and a barrier follows each shared write.
        unsafe {
            let pending = finish.read(thread, by_columns, row, writes);
            let mut sum = T::ZERO;
            if self.has[1] {
                sum = self.sum(thread, (by_rows, &finish.x), (row, slice), 1);
            }
            if self.has[0] {
                // Here neighbours share a column instead, and trade sums in shared memory.
                let (its_row, its_slice) = (index & (height - 1), index >> height.trailing_zeros());
                // The rows of a wide band start a little apart, but should keep in step.
                let alignment = if slices > 1 { height.min(WARP) as usize } else { 1 };
                let place = (top + its_row as usize, its_slice);
                let mut part = self.sum(thread, (by_columns, &finish.x), place, alignment);
                if slices > 1 {
                    thread.store_shared(WARP + its_row * (slices + 1) + its_slice, part);
                    thread.barrier();
                    part = thread.load_shared(WARP + index + local_row);
                }
                sum += part;
            }

            if slices > 1 {
                sum = merge_in_lanes(thread, sum, slices, add);
            }
            if slices > WARP {
                let (warp, warps) = (index / WARP, slices / WARP);
                if index.is_multiple_of(WARP) {
                    thread.store_shared(warp, sum);
                }
                thread.barrier();
                sum = if slice < warps { thread.load_shared(warp + slice) } else { T::ZERO };
                sum = merge_in_lanes(thread, sum, warps, add);
            }
            if self.is_in_place {
                thread.barrier();
            }
            if writes {
                finish.write(thread, by_columns, row, pending, sum);
            }
        }
    }
}
