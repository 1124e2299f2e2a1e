//! A thread to each matrix, which it holds in registers.
//!
//! Threads exchange nothing, so these are the textbook algorithms, unrolled for one order. Only the
//! way to and from global memory is shared: a block moves its matrices through shared memory, so
//! that neighbouring threads touch neighbouring addresses.

use core::array;

use super::divisor::{Divisor, Scale};
use super::{Job, Task, block_from_end, exchanged};
use crate::{Geometry, Kernel, Limits, Mat, Name, Real, Scalar, Target, Thread};

const THREADS: u32 = 128;

/// A [`Job`] whose matrices are square and of order `N`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PerThread<T, const N: usize>(pub Job<T>);

impl<T: Scalar, const N: usize> PerThread<T, N> {
    const ELEMENTS: u32 = (N * N) as u32;
    /// Whether a thread reads its matrix straight from global memory, which saves a short call 0.3 µs
    /// at order 2. Writing it so too takes a fifth longer on 400,000 matrices.
    const READS_ALONE: bool = N <= 2;
    /// Elements of shared memory from one matrix to the next: odd, so that threads use all banks.
    const PITCH: u32 = Self::ELEMENTS | 1;
    /// Where the matrices start in shared memory, after the addresses of inputs and outputs.
    const TILES: u32 = 2 * THREADS * 8 / size_of::<T>() as u32;

    /// Where a matrix's `element` is, counted down its columns.
    #[inline(always)]
    fn offset(batch: &Mat<T>, element: u32) -> isize {
        let [row, col] = [element % N as u32, element / N as u32].map(|index| index as isize);
        row * batch.layout.rows.stride + col * batch.layout.cols.stride
    }

    /// Gives `visit` each element that this thread moves, which is the same one in every few of the
    /// block's matrices: its matrix, its address, and its index in shared memory.
    ///
    /// # Safety
    /// The matrices' addresses were written at `origins` before the last barrier.
    #[inline(always)]
    unsafe fn walk(
        thread: impl Thread,
        batch: &Mat<T>,
        origins: u32,
        visit: impl Fn(u32, *mut T, u32),
    ) {
        let (first, element) = (thread.index() / Self::ELEMENTS, thread.index() % Self::ELEMENTS);
        let offset = Self::offset(batch, element);
        let (pass, start) = (THREADS / Self::ELEMENTS, Self::TILES + first * Self::PITCH + element);
        if first >= pass {
            return;
        }
        for ahead in (0..THREADS.div_ceil(pass)).map(|turn| turn * pass) {
            if first + ahead < THREADS {
                // SAFETY: the caller's.
                let origin: *mut T = unsafe { thread.load_shared(origins + first + ahead) };
                visit(first + ahead, origin.wrapping_offset(offset), start + ahead * Self::PITCH);
            }
        }
    }

    /// Does the job for `matrix`, which `get` reads. The result goes to `set`.
    ///
    /// # Safety
    /// One thread calls this for each matrix.
    #[inline(always)]
    unsafe fn work(
        &self,
        thread: impl Thread,
        matrix: usize,
        get: impl Fn(u32) -> T,
        set: impl Fn(u32, T),
    ) {
        let &Job { task, ref input, ref b, ref record, .. } = &self.0;
        let at = |row: usize, col: usize| (col * N + row) as u32;
        let mut lu = Factors::<T, N> {
            a: array::from_fn(|row| array::from_fn(|col| input.decode(get(at(row, col))))),
            pivots: [0; N],
        };
        // SAFETY: the matrix's record and right-hand sides are this thread's.
        unsafe {
            if task == Task::InvertFactors && N > 1 {
                lu.pivots = array::from_fn(|k| thread.load(record.pivot(matrix, k as u32)) - 1);
            } else {
                lu.factorize(thread);
            }
            let first_zero =
                |later, k: usize| if lu.a[k][k] == T::ZERO { Some(k as u32) } else { later };
            record.report(thread, matrix, (0..N).rev().fold(None, first_zero));
            if task == Task::Factorize {
                (0..N).for_each(|k| record.exchange(thread, matrix, k as u32, lu.pivots[k]));
                (0..N * N).for_each(|k| set(k as u32, lu.a[k % N][k / N]));
                if b.cols() == 0 {
                    return;
                }
            }
            let scales = lu.invert_diagonal(thread);
            if task == Task::Factorize {
                return lu.solve(thread, scales, &b.fetch(thread, matrix));
            }
            lu.invert(scales);
        }
        for col in 0..N {
            let to = lu.row_ending_at(col);
            (0..N).for_each(|row| set(at(row, to), lu.a[row][col]));
        }
    }
}

impl<T: Scalar, const N: usize> Kernel for PerThread<T, N> {
    const NAME: Name = Name { family: "lu_thread", element: T::KIND, variant: &[N] };
    const TARGET: Target = Target::Sm80;
    const MAX_THREADS: u32 = if N == 1 { 4 * THREADS } else { THREADS };
    const MIN_BLOCKS: Option<u32> = {
        // A thread needs registers for its matrix, two rows more, and some addresses.
        let registers = (N * (N + 2) * size_of::<T>() / 4 + 40) as u32;
        if N == 1 { None } else { Some((64 << 10) / (THREADS * registers.next_multiple_of(8))) }
    };

    fn geometry(&self, _: &Limits) -> Geometry {
        let elements = if N > 1 { Self::TILES + THREADS * Self::PITCH } else { 0 };
        let shared_bytes = elements * size_of::<T>() as u32;
        Geometry { shared_bytes, ..Geometry::for_threads(self.0.input.count(), Self::MAX_THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (Job { input, output, .. }, index) = (&self.0, thread.index());
        let first = block_from_end(thread) * Self::MAX_THREADS as usize;
        let matrices = (input.count() - first).min(Self::MAX_THREADS as usize) as u32;
        // Threads past the end read the last matrix again, so that no load needs a condition.
        let (matrix, exists) = (first + index.min(matrices - 1) as usize, index < matrices);
        // SAFETY: the block's matrices are its own, and a barrier ends each phase.
        unsafe {
            let [from, to] = [input, output].map(|batch| batch.fetch(thread, matrix).origin);
            let read = |k| thread.load(from.offset(Self::offset(input, k)));
            if N == 1 {
                // A single element is its own factor, and has no use for shared memory.
                let set = |_, it| {
                    if self.0.task != Task::Factorize {
                        thread.store(to, it)
                    }
                };
                if exists {
                    self.work(thread, matrix, read, set);
                }
                return;
            }
            thread.store_shared(THREADS + index, to);
            if !Self::READS_ALONE {
                thread.store_shared(index, from);
                thread.barrier();
                Self::walk(thread, input, 0, |_, at, index| thread.copy_async(index, at));
                thread.commit_copies();
                thread.wait_copies::<0>();
                thread.barrier();
            }
            if exists {
                let tile = Self::TILES + index * Self::PITCH;
                let get =
                    |k| if Self::READS_ALONE { read(k) } else { thread.load_shared(tile + k) };
                self.work(thread, matrix, get, |k, value| thread.store_shared(tile + k, value));
            }
            thread.barrier();
            Self::walk(thread, output, THREADS, |matrix, at, index| {
                let value: T = thread.peek_shared(index);
                if matrix < matrices {
                    thread.store(at, value);
                }
            });
        }
    }
}

/// A matrix by rows, and the row that each step exchanges.
struct Factors<T, const N: usize> {
    a: [[T; N]; N],
    pivots: [u32; N],
}

impl<T: Scalar, const N: usize> Factors<T, N> {
    #[inline(always)]
    fn factorize(&mut self, thread: impl Thread) {
        let a = &mut self.a;
        for k in 0..N {
            let (mut winner, mut largest) = (k, a[k][k].abs1());
            for row in k + 1..N {
                let size = a[row][k].abs1();
                if !largest.is_nan() & (size.is_nan() | (size > largest)) {
                    (winner, largest) = (row, size);
                }
            }
            self.pivots[k] = winner as u32;
            // Registers cannot be indexed, so each candidate is exchanged or not.
            for row in k + 1..N {
                for col in 0..N {
                    let (upper, lower) = (a[k][col], a[row][col]);
                    a[k][col] = if row == winner { lower } else { upper };
                    a[row][col] = if row == winner { upper } else { lower };
                }
            }
            let divide = Divisor::pivot(thread, a[k][k]);
            for row in k + 1..N {
                a[row][k] = divide(a[row][k]);
                for col in k + 1..N {
                    a[row][col] = (-a[row][k]).fma(a[k][col], a[row][col]);
                }
            }
        }
    }

    /// Replaces each pivot with one factor of its [inverse](Divisor::inverse), and returns the others.
    #[inline(always)]
    fn invert_diagonal(&mut self, thread: impl Thread) -> [Scale; N] {
        array::from_fn(|k| {
            let scale;
            (scale, self.a[k][k]) = Divisor::new(thread, self.a[k][k]).inverse();
            scale
        })
    }

    /// Overwrites the factors, whose diagonal is inverted, with U⁻¹·L⁻¹.
    #[inline(always)]
    fn invert(&mut self, scales: [Scale; N]) {
        let a = &mut self.a;
        for col in 0..N {
            let (scale, inverse) = (scales[col], a[col][col]);
            for row in 0..col {
                let mut sum = a[row][row] * a[row][col];
                (row + 1..col).for_each(|k| sum = a[row][k].fma(a[k][col], sum));
                a[row][col] = scale.apply(-sum) * inverse;
            }
            a[col][col] = scale.apply(inverse);
        }
        for col in (0..N).rev() {
            let l: [T; N] = array::from_fn(|k| a[k][col]);
            for row in 0..N {
                let mut z = if row <= col { a[row][col] } else { T::ZERO };
                (col + 1..N).for_each(|k| z = (-a[row][k]).fma(l[k], z));
                a[row][col] = z;
            }
        }
    }

    /// `B ← A⁻¹·B`, once the diagonal is inverted.
    ///
    /// # Safety
    /// B is this thread's.
    #[inline(always)]
    unsafe fn solve(&self, thread: impl Thread, scales: [Scale; N], b: &Mat<T>) {
        let (a, down, across) = (&self.a, b.layout.rows.stride, b.layout.cols.stride);
        for col in 0..b.cols() as isize {
            let at = |row: usize| b.origin.wrapping_offset(row as isize * down + col * across);
            // SAFETY: the caller's.
            let mut x: [T; N] =
                array::from_fn(|k| unsafe { thread.load(at(self.row_ending_at(k))) });
            for row in 0..N {
                (0..row).for_each(|k| x[row] = (-x[k]).fma(a[row][k], x[row]));
            }
            for row in (0..N).rev() {
                (row + 1..N).for_each(|k| x[row] = (-x[k]).fma(a[row][k], x[row]));
                x[row] = scales[row].apply(x[row]) * a[row][row];
                // SAFETY: the caller's.
                unsafe { thread.store(at(row), x[row]) };
            }
        }
    }

    /// The row that the exchanges bring to `position`.
    #[inline(always)]
    fn row_ending_at(&self, position: usize) -> usize {
        let undo = |row, step: usize| exchanged(row, step as u32, self.pivots[step]);
        (0..N).rev().fold(position as u32, undo) as usize
    }
}
