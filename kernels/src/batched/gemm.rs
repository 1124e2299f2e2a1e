//! Batched gemm and gemv of any shape, layout and transposition.
//!
//! Small products are limited by memory, so the kernel is built around moving each byte once, in
//! whole lines. A block takes as many matrices as its threads cover, or one tile of a larger one.
//! It copies their A and B to shared memory asynchronously, in chunks of the inner dimension if
//! need be, and each thread sums an `M`×`N` part of one C in registers. The results go back through
//! shared memory, so that the stores are as orderly as the loads. Several blocks on a
//! multiprocessor hide each other's waiting.

use core::array;

use super::Tiling;
use crate::panel::{Panel, Portion, odd_packets};
use crate::{
    Coefficient, Divisor, Geometry, Kernel, Limits, Mat, Name, Packet, Product, Scalar, Target,
    Thread, linear_combination,
};

/// `Cᵢ ← α·Aᵢ·Bᵢ + β·Cᵢ` for dense matrices, with `M`×`N` elements of C for each thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gemm<T, const M: usize, const N: usize> {
    alpha: Coefficient<T>,
    beta: Coefficient<T>,
    a: Panel<T>,
    b: Panel<T>,
    c: Panel<T>,
    /// Matrices for each block, and the rows, columns and inner indices that it holds of each.
    group: u32,
    tile: [u32; 3],
    /// Tiles down and across a matrix.
    tiles: [u32; 2],
    /// Threads down and across a tile.
    down: Divisor,
    across: Divisor,
    /// Matrices that the threads cover at once. A larger group is one chunk deep.
    abreast: u32,
    threads: u32,
    /// Where, in elements of shared memory, the operands start, and how far on the second stage of
    /// A and B is.
    a_start: u32,
    b_start: u32,
    stage: u32,
    c_start: u32,
    shared_bytes: u32,
    blocks: usize,
}

/// A thread's sums, by column.
type Sums<T, const M: usize, const N: usize> = [[T; M]; N];

impl<T: Scalar, const M: usize, const N: usize> Gemm<T, M, N> {
    const WIDTH: usize = Packet::<T>::LEN;
    /// Consecutive rows that a thread holds: a packet, if it has that many.
    const RUN: usize = if M >= Self::WIDTH { Self::WIDTH } else { 1 };

    /// The kernel for a `tiling` of `product` whose micro-tile is `M`×`N`.
    pub fn new(product: Product<T>, tiling: Tiling) -> Self {
        let Product { alpha, a, b, beta, c, .. } =
            if tiling.transposed { product.transposed() } else { product };
        let Tiling { abreast, turns, tile: [rows, cols, inner], .. } = tiling;
        let group = abreast * turns;
        assert!(turns == 1 || a.cols() <= inner as usize, "a thread holds the sums of one matrix");
        let (down, across, threads) =
            (rows.div_ceil(M as u32), cols.div_ceil(N as u32), tiling.threads());
        let (height, breadth) = (down * M as u32, across * N as u32);
        // Lines that are scattered into shared memory must not all land in one bank.
        let ld = |scattered: bool| match Self::RUN {
            _ if !scattered => height,
            1 => height | 1,
            _ => odd_packets::<T>(height),
        };
        let a = Panel::new(a, [rows, inner], [ld(a.layout.is_row_major()), inner], threads);
        let b = Panel::new(b, [inner, cols], [odd_packets::<T>(inner), breadth], threads);
        let c = Panel::new(c, [rows, cols], [ld(c.layout.is_row_major()), breadth], threads);

        let a_start = (3 * group * 8).next_multiple_of(16) / size_of::<T>() as u32;
        let stage = group * (a.pitch + b.pitch);
        let c_start = a_start + if a.mat.cols() > inner as usize { 2 * stage } else { stage };

        Self {
            alpha,
            beta,
            a,
            b,
            c,
            group,
            tile: tiling.tile,
            tiles: [
                c.mat.rows().div_ceil(rows as usize) as u32,
                c.mat.cols().div_ceil(cols as usize) as u32,
            ],
            down: Divisor::new(down),
            across: Divisor::new(across),
            abreast,
            threads,
            a_start,
            b_start: a_start + group * a.pitch,
            stage,
            c_start,
            shared_bytes: (c_start + group * c.pitch) * size_of::<T>() as u32,
            blocks: tiling.blocks([c.mat.rows(), c.mat.cols()], c.mat.count()),
        }
    }

    /// The `M` rows of this thread in the column of shared memory where the first is at `index`.
    ///
    /// Runs of rows alternate between the threads, which keeps their reads in different banks.
    #[inline(always)]
    unsafe fn load_rows(&self, thread: impl Thread, index: u32) -> [T; M] {
        let piece = |row: usize| index + (row / Self::RUN) as u32 * self.down.value;
        // SAFETY: the caller's. Rows past the edge of a tile are padding, and never stored.
        array::from_fn(|row| unsafe {
            if Self::RUN == 1 {
                thread.peek_shared(piece(row))
            } else {
                thread.peek_shared::<Packet<T>>(piece(row)).get(row % Self::RUN)
            }
        })
    }

    #[inline(always)]
    unsafe fn store_rows(&self, thread: impl Thread, index: u32, rows: [T; M]) {
        for run in 0..M / Self::RUN {
            let piece = index + run as u32 * self.down.value;
            // SAFETY: the caller's.
            unsafe {
                if Self::RUN == 1 {
                    thread.store_shared(piece, rows[run]);
                } else {
                    thread.store_shared(piece, Packet::from_fn(|i| rows[run * Self::RUN + i]));
                }
            }
        }
    }

    /// Adds the terms of `len` inner indices. `a` counts runs and `b` packets in shared memory.
    #[inline(always)]
    unsafe fn accumulate(
        &self,
        thread: impl Thread,
        sums: &mut Sums<T, M, N>,
        [mut a, mut b]: [u32; 2],
        mut len: u32,
    ) {
        let (a_step, b_step) =
            (self.a.ld / Self::RUN as u32, self.across.value * self.b.ld / Self::WIDTH as u32);
        // conj(a)·b is conj(a·conj(b)), so only B and the sums are ever conjugated.
        let conj_b = self.a.mat.layout.conj != self.b.mat.layout.conj;
        // SAFETY: the caller's. Padding in a packet of B is skipped, and columns past the edge are never stored.
        let mut add_packet = |a: u32, b: u32, terms: u32| unsafe {
            let packets: [Packet<T>; N] =
                array::from_fn(|col| thread.peek_shared(b + col as u32 * b_step));
            for k in 0..Self::WIDTH {
                if (k as u32) < terms {
                    let rows = self.load_rows(thread, a + k as u32 * a_step);
                    for (sums, packet) in sums.iter_mut().zip(&packets) {
                        let factor = packet.get(k).conj_if(conj_b);
                        *sums = array::from_fn(|row| rows[row].fma(factor, sums[row]));
                    }
                }
            }
        };
        let width = Self::WIDTH as u32;
        while len >= width {
            add_packet(a, b, width);
            (a, b, len) = (a + width * a_step, b + 1, len - width);
        }
        if len > 0 {
            add_packet(a, b, len);
        }
    }

    /// Puts a thread's results in shared memory, where `c` counts runs and the old values are.
    #[inline(always)]
    unsafe fn finish(
        &self,
        thread: impl Thread,
        sums: &Sums<T, M, N>,
        [alpha, beta]: [T; 2],
        c: u32,
    ) {
        let c_step = self.across.value * self.c.ld / Self::RUN as u32;
        for (col, sums) in sums.iter().enumerate() {
            let index = c + col as u32 * c_step;
            let sum = |row: usize| sums[row].conj_if(self.a.mat.layout.conj);
            // SAFETY: the caller's.
            unsafe {
                // Most calls have nothing to scale, and tiny products would feel the work.
                let results = if alpha == T::ONE && beta == T::ZERO {
                    array::from_fn(sum)
                } else {
                    let old =
                        if beta == T::ZERO { [T::ZERO; M] } else { self.load_rows(thread, index) };
                    array::from_fn(|row| linear_combination(alpha, sum(row), beta, old[row]))
                };
                self.store_rows(thread, index, results);
            }
        }
    }
}

impl<T: Scalar, const M: usize, const N: usize> Kernel for Gemm<T, M, N> {
    const NAME: Name = Name { family: "gemm", element: T::KIND, variant: &[M, N] };
    const MAX_THREADS: u32 = Tiling::MAX_THREADS;
    const MIN_BLOCKS: Option<u32> = Some(match M * N * size_of::<T>() {
        ..=32 => 3,
        33..=128 => 2,
        _ => 1,
    });
    const TARGET: Target = Tiling::TARGET;

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry { shared_bytes: self.shared_bytes, ..Geometry::new(self.blocks, self.threads) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let ([rows, cols, inner], [tiles_down, tiles_across]) = (self.tile, self.tiles);
        let (mut group, mut corner) = (thread.block(), [0, 0]);
        if tiles_down * tiles_across > 1 {
            corner = [
                (group % tiles_down) as usize * rows as usize,
                (group / tiles_down % tiles_across) as usize * cols as usize,
            ];
            group /= tiles_down * tiles_across;
        }
        let first = group as usize * self.group as usize;
        let clip =
            |whole: usize, start: usize, most: u32| (whole - start).min(most as usize) as u32;
        let matrices = clip(self.c.mat.count(), first, self.group);
        let shape =
            [clip(self.c.mat.rows(), corner[0], rows), clip(self.c.mat.cols(), corner[1], cols)];
        let c_portion = Portion { origins: 2 * self.group, matrices, offset: 0, shape };

        let (rest, row) = self.down.div_rem(thread.index());
        let (first_matrix, col) = self.across.div_rem(rest);
        let my_matrices = if first_matrix < self.abreast { matrices } else { 0 };
        let (run, width) = (Self::RUN as u32, Self::WIDTH as u32);

        // SAFETY: portions are clipped to the operands, and `new` laid out shared memory for them.
        // A stage is refilled only after the barrier that follows its last use.
        unsafe {
            for matrix in (thread.index()..matrices).step_by(self.threads as usize) {
                let origin = |mat: &Mat<T>, row: usize, col: usize| {
                    let offset = row as isize * mat.layout.rows.stride
                        + col as isize * mat.layout.cols.stride;
                    mat.fetch(thread, first + matrix as usize).origin.offset(offset)
                };
                let [row, col] = corner;
                let (a, b, c) = (
                    origin(&self.a.mat, row, 0),
                    origin(&self.b.mat, 0, col),
                    origin(&self.c.mat, row, col),
                );
                thread.store_shared(matrix, a);
                thread.store_shared(self.group + matrix, b);
                thread.store_shared(2 * self.group + matrix, c);
            }
            let (alpha, beta) = (self.alpha.resolve(thread), self.beta.resolve(thread));
            let depth = if alpha == T::ZERO { 0 } else { self.a.mat.cols() };
            thread.barrier();
            if beta != T::ZERO {
                self.c.fetch(thread, c_portion, self.c_start);
                if depth == 0 {
                    thread.commit_copies();
                    thread.wait_copies::<0>();
                    thread.barrier();
                }
            }

            // Each round starts to fetch one chunk and sums the one before.
            let mut sums = [[T::ZERO; M]; N];
            let (mut fetched, mut ready, mut stage) = (0, 0, 0);
            loop {
                let len = clip(depth, fetched, inner);
                if len > 0 {
                    let a_portion = Portion {
                        origins: 0,
                        matrices,
                        offset: fetched as isize * self.a.mat.layout.cols.stride,
                        shape: [shape[0], len],
                    };
                    let b_portion = Portion {
                        origins: self.group,
                        matrices,
                        offset: fetched as isize * self.b.mat.layout.rows.stride,
                        shape: [len, shape[1]],
                    };
                    self.a.fetch(thread, a_portion, self.a_start + stage);
                    self.b.fetch(thread, b_portion, self.b_start + stage);
                }
                thread.commit_copies();
                stage = self.stage - stage;
                let mut matrix = first_matrix;
                while matrix < my_matrices && (ready > 0 || len == 0) {
                    let a = (self.a_start + stage + matrix * self.a.pitch) / run + row;
                    let b =
                        (self.b_start + stage + matrix * self.b.pitch + col * self.b.ld) / width;
                    self.accumulate(thread, &mut sums, [a, b], ready);
                    if len == 0 {
                        let c =
                            (self.c_start + matrix * self.c.pitch + col * self.c.ld) / run + row;
                        self.finish(thread, &sums, [alpha, beta], c);
                        sums = [[T::ZERO; M]; N];
                    }
                    matrix += self.abreast;
                }
                thread.wait_copies::<0>();
                thread.barrier();
                if len == 0 {
                    break;
                }
                (fetched, ready) = (fetched + len as usize, len);
            }
            self.c.store(thread, c_portion, self.c_start);
        }
    }
}
