//! A warp's part of a tile: its sums, the instructions that add to them, and their way to C.
//!
//! The instruction multiplies 16×8 by 8×8 real numbers. For complex ones the 16 rows are the real
//! and the imaginary parts of 8, and it adds `[re; im]·Re B + [−im; re]·Im B` for 4 inner indices.
//! Single precision is widened on the way from shared memory, so its products are exact and its
//! sums are rounded once.

use core::array;

use super::panel::Panel;
use crate::{Mat, Real, Scalar, Structure, Thread, WARP, linear_combination};

/// A lane's view of a chunk in shared memory, in bytes.
#[derive(Clone, Copy)]
pub struct Reader<T> {
    at: u32,
    steps: [u32; 2],
    sign: T,
}

impl<T: Scalar> Reader<T> {
    /// For the warp whose first element is (`outer`, `inner`) in the chunk at `start`.
    #[inline(always)]
    pub fn new(
        thread: impl Thread,
        panel: &Panel<T>,
        start: u32,
        [outer, inner]: [u32; 2],
    ) -> Self {
        let (lane, size) = (thread.index() % WARP, size_of::<T>() as u32);
        let steps = panel.steps.map(|step| step * size);
        let at = start * size + (outer + lane / 4) * steps[0] + (inner + lane % 4) * steps[1];
        Self { at, steps, sign: panel.sign }
    }

    /// Moves on by `inner` indices.
    #[inline(always)]
    pub fn advanced(self, inner: u32) -> Self {
        Self { at: self.at + inner * self.steps[1], ..self }
    }

    /// This lane's element among the 8×4 from (`outer`, `inner`) on, as it is stored.
    #[inline(always)]
    unsafe fn read(self, thread: impl Thread, outer: usize, inner: u32) -> T {
        let at = self.advanced(inner).at + outer as u32 * self.steps[0];
        // SAFETY: the caller's. What lies past the edge of C reaches only sums that are not stored.
        unsafe { thread.peek_shared_at(at) }
    }

    /// The left operand of the instructions in row `i` of a part, whose right one is read by `b`.
    ///
    /// It takes the signs of both conjugations, by multiplication: ptxas copies an operand made
    /// of flipped bits anew for every instruction.
    #[inline(always)]
    unsafe fn rows(self, thread: impl Thread, i: usize, b: Self) -> [[f64; 2]; 2] {
        // SAFETY: the caller's.
        let read = |outer, inner| unsafe { self.read(thread, outer, inner) };
        let (of_a, of_b) = (self.sign.re(), b.sign.re());
        let rows = if T::IS_COMPLEX {
            let value = read(8 * i, 0);
            let (re, im) = (value.re(), value.im());
            [[re, im * of_a], [im * -(of_a * of_b), re * of_b]]
        } else {
            [0, 4].map(|inner| [read(16 * i, inner).re(), read(16 * i + 8, inner).re()])
        };
        rows.map(|pair| pair.map(Real::to_f64))
    }

    /// The right operand of those in column `j`.
    #[inline(always)]
    unsafe fn cols(self, thread: impl Thread, j: usize) -> [f64; 2] {
        // SAFETY: the caller's.
        let read = |inner| unsafe { self.read(thread, 8 * j, inner) };
        let first = read(0);
        [first.re(), if T::IS_COMPLEX { first.im() } else { read(4).re() }].map(Real::to_f64)
    }
}

/// A lane's share of the results of `M`×`N` instructions.
pub struct Sums<const M: usize, const N: usize>([[[f64; 4]; M]; N]);

impl<const M: usize, const N: usize> Sums<M, N> {
    pub const ZERO: Self = Self([[[0.0; 4]; M]; N]);

    /// Adds `steps` steps, at least one, that are `stride` inner indices apart.
    ///
    /// Each operand is replaced by that of the next step as soon as it has been used, so one warp
    /// alone keeps a tensor core busy, and with no second set of registers.
    ///
    /// # Safety
    /// The chunks hold those steps, and the whole warp takes part.
    #[inline(always)]
    pub unsafe fn add<T: Scalar>(
        &mut self,
        thread: impl Thread,
        [mut a, mut b]: [Reader<T>; 2],
        steps: u32,
        stride: u32,
    ) {
        // SAFETY: the caller's.
        unsafe {
            let mut rows: [_; M] = array::from_fn(|i| a.rows(thread, i, b));
            let mut cols: [_; N] = array::from_fn(|j| b.cols(thread, j));
            let mut step = |next: Option<[Reader<T>; 2]>| {
                for (j, (sums, cols)) in self.0.iter_mut().zip(&mut cols).enumerate() {
                    for (i, (sums, rows)) in sums.iter_mut().zip(&mut rows).enumerate() {
                        *sums = thread.mma_f64_pair(*rows, *cols, *sums);
                        if let Some([a, b]) = next.filter(|_| j == N - 1) {
                            *rows = a.rows(thread, i, b);
                        }
                    }
                    if let Some([_, b]) = next {
                        *cols = b.cols(thread, j);
                    }
                }
            };
            // With the test at the top, the compiler applies the signs there and not after the loads.
            let mut left = steps - 1;
            if left > 0 {
                loop {
                    (a, b) = (a.advanced(stride), b.advanced(stride));
                    step(Some([a, b]));
                    left -= 1;
                    if left == 0 {
                        break;
                    }
                }
            }
            step(None);
        }
    }

    /// Leaves the sums of `teams` equal groups of threads, added in order, with the first.
    ///
    /// # Safety
    /// The whole block takes part, with room in shared memory for all sums but the first team's.
    #[inline(always)]
    pub unsafe fn merge(&mut self, thread: impl Thread, teams: u32, team_size: u32) {
        let (index, others) = (thread.index(), (teams - 1) * team_size);
        let pairs = self.0.as_flattened_mut().as_flattened_mut().as_chunks_mut::<2>().0;
        thread.barrier();
        if index >= team_size {
            for (place, pair) in (0..).zip(&*pairs) {
                // SAFETY: the caller's; each thread has places of its own.
                unsafe { thread.store_shared(place * others + index - team_size, *pair) };
            }
        }
        thread.barrier();
        let mut other = if index < team_size { index } else { others };
        while other < others {
            for (place, pair) in (0..).zip(&mut *pairs) {
                // SAFETY: written before the barrier.
                let [x, y]: [f64; 2] = unsafe { thread.load_shared(place * others + other) };
                *pair = [pair[0] + x, pair[1] + y];
            }
            other += team_size;
        }
    }

    /// `C ← α·sums + β·C` on the stored elements of the part that begins at `corner`.
    ///
    /// # Safety
    /// `c` is one matrix in device memory, and no other warp has that part.
    #[inline(always)]
    pub unsafe fn finish<T: Scalar>(
        &self,
        thread: impl Thread,
        [alpha, beta]: [T; 2],
        c: &Mat<T>,
        corner: [u32; 2],
    ) {
        let (lane, layout) = (thread.index() % WARP, &c.layout);
        let (row, first_col) = (corner[0] + lane / 4, corner[1] + lane % 4 * 2);
        // A lane has every eighth row: one for each complex instruction, two for each real one.
        let per_instruction = if T::IS_COMPLEX { 1 } else { 2 };
        let narrow = <T::Real as Real>::from_f64;
        for column in 0..2 * N {
            let col = first_col + (column / 2 * 8 + column % 2) as u32;
            let start = if layout.above == 0 { col } else { 0 };
            let end = if layout.below == 0 { col + 1 } else { c.rows() as u32 };
            let len = if col < c.cols() as u32 { end - start } else { 0 };
            let row_of = |i: usize, half: usize| row + 8 * (i * per_instruction + half) as u32;
            let is_stored =
                |i, half| half < per_instruction && row_of(i, half).wrapping_sub(start) < len;
            let top = c.origin.wrapping_offset(col as isize * layout.cols.stride);
            let at = |i, half| top.wrapping_offset(row_of(i, half) as isize * layout.rows.stride);

            let mut values: [[T; 2]; M] = array::from_fn(|i| {
                let sum = |half: usize| narrow(self.0[column / 2][i][2 * half + column % 2]);
                [T::from_parts(sum(0), sum(1)), T::from_real(sum(1))]
            });
            if alpha != T::ONE || beta != T::ZERO {
                let old: [[T; 2]; M] = array::from_fn(|i| {
                    array::from_fn(|half| match beta != T::ZERO && is_stored(i, half) {
                        // SAFETY: the element is stored.
                        true => unsafe { thread.load(at(i, half)) },
                        false => T::ZERO,
                    })
                });
                values = array::from_fn(|i| {
                    array::from_fn(|half| {
                        linear_combination(alpha, values[i][half], beta, old[i][half])
                    })
                });
            }
            for (i, values) in values.iter().enumerate() {
                for (half, &value) in values.iter().enumerate() {
                    let is_real =
                        layout.structure == Structure::Hermitian && row_of(i, half) == col;
                    let value = if is_real { value.without_im() } else { value };
                    if is_stored(i, half) {
                        // SAFETY: the element is stored.
                        unsafe { thread.store(at(i, half), value) };
                    }
                }
            }
        }
    }
}
