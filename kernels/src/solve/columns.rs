//! Solves with small matrices, a thread to each right-hand side.
//!
//! A block copies a few systems to shared memory, with wide and coalesced accesses whatever their
//! layout, solves them there and copies the solutions back. A thread substitutes [`STEP`] rows at
//! a time in registers. It exchanges nothing with the others, and the threads of one matrix read
//! its elements together, which shared memory serves as one access.

use core::array;

use super::system::{System, Triangle, is_finite, reciprocal, times};
use crate::panel::{Panel, Portion, odd_packets};
use crate::run::{read_run, write_run};
use crate::{Divisor, Geometry, Kernel, Limits, Name, Packet, Scalar, Target, Thread, WARP};

/// The side of the pieces of A that a thread works on: a whole number of packets in every type.
const STEP: usize = 4;
/// With [`SHARED_BYTES`], within 10% of the best of seven pairs tried at orders from 3 to 32.
const THREADS: u32 = 128;
/// What a block takes at most, unless one matrix needs more.
const SHARED_BYTES: u32 = 40 << 10;

/// A [`System`] of order up to [`Columns::MAX_ORDER`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Columns<T> {
    system: System<T>,
    a: Panel<T>,
    b: Panel<T>,
    /// A block takes this many columns of B in each of this many matrices.
    cols: Divisor,
    matrices: u32,
    /// Blocks along the columns of B.
    panels: u32,
}

/// Where things start in shared memory, counted in their own elements. First come the addresses of
/// the block's A, then those of its B.
struct Places {
    a: u32,
    b: u32,
    pivots: u32,
    bytes: u32,
}

impl<T: Scalar> Columns<T> {
    /// The largest order.
    pub const MAX_ORDER: usize = if size_of::<T>() == 4 { 64 } else { 48 };

    /// The kernel for `system`.
    pub fn new(system: System<T>, device: &Limits) -> Self {
        let order = system.a.rows() as u32;
        let side = order.next_multiple_of(STEP as u32);
        let ld = odd_packets::<T>(side);
        let room = (SHARED_BYTES / size_of::<T>() as u32 / ld).saturating_sub(side);
        let panels = system.b.cols().div_ceil(room.clamp(WARP, THREADS) as usize);
        let cols = system.b.cols().div_ceil(panels) as u32;
        // Only transposing into shared memory meets bank conflicts that padding avoids.
        let a_ld = if system.a.layout.is_row_major() { ld } else { side };
        let a = Panel::new(system.a, [order, order], [a_ld, side], THREADS);
        let b = Panel::new(system.b, [order, cols], [ld, cols], THREADS);
        let each = (a.pitch + b.pitch) * size_of::<T>() as u32;
        // A block copies its matrices one after another, so a small batch is spread thinly.
        let share = system.b.count().div_ceil(device.multiprocessors as usize);
        let matrices = share.min((THREADS / cols).min(SHARED_BYTES / each).max(1) as usize) as u32;
        Self { system, a, b, cols: Divisor::new(cols), matrices, panels: panels as u32 }
    }

    #[inline(always)]
    fn order(&self) -> u32 {
        self.system.a.rows() as u32
    }

    #[inline(always)]
    fn places(&self) -> Places {
        let a = self.matrices * Packet::<T>::LEN as u32;
        let b = a + self.matrices * self.a.pitch;
        let pivots = (b + self.matrices * self.b.pitch) * (size_of::<T>() / 4) as u32;
        let words = if self.system.pivots.is_null() { 0 } else { self.matrices * self.order() };
        Places { a, b, pivots, bytes: (pivots + words) * 4 }
    }

    /// Makes or undoes the exchanges at `pivots` in the column at `x`.
    #[inline(always)]
    unsafe fn exchange(&self, thread: impl Thread, pivots: u32, x: u32, backwards: bool) {
        for step in 0..self.order() {
            let row = if backwards { self.order() - 1 - step } else { step };
            // SAFETY: pivots are in range, and the column belongs to this thread.
            unsafe {
                let other = thread.load_shared::<u32>(pivots + row) - 1;
                let values: [T; 2] = [thread.load_shared(x + row), thread.load_shared(x + other)];
                thread.store_shared(x + row, values[1]);
                thread.store_shared(x + other, values[0]);
            }
        }
    }

    /// Solves the column at `x` with a triangle of the matrix at `a`. What lies past the order or
    /// in the other triangle is loaded with the rest, but reaches no result.
    #[inline(always)]
    unsafe fn substitute<const LOWER: bool>(&self, thread: impl Thread, a: u32, x: u32) {
        let (system, order, step) = (&self.system, self.order(), STEP as u32);
        let triangle = if LOWER { system.lower } else { system.upper };
        if triangle == Triangle::Unused {
            return;
        }
        // From here on shared memory is counted in packets, and rows and columns in pieces.
        let [a, x, ld, packets] = [a, x, self.a.ld, step].map(|it| it / Packet::<T>::LEN as u32);
        let pieces = order.div_ceil(step);
        let start = |done: u32| if LOWER { done } else { pieces - 1 - done };
        // SAFETY: both operands have room for whole steps, and the column belongs to this thread.
        unsafe {
            let piece = |row: u32, col: u32| -> [[T; STEP]; STEP] {
                array::from_fn(|k| load(thread, a + (col * step + k as u32) * ld + row * packets))
            };
            let exists = |piece: u32, k: usize| k == 0 || piece * step + (k as u32) < order;
            for done in 0..pieces {
                let row = start(done);
                let mut values = load::<T>(thread, x + row * packets)
                    .map(|b| system.as_stored(b.scaled(system.alpha)));
                for earlier in 0..done {
                    let col = start(earlier);
                    let (entries, known) = (piece(row, col), load::<T>(thread, x + col * packets));
                    for k in 0..STEP {
                        if LOWER || exists(col, k) {
                            let known = -system.as_stored(known[k]);
                            values = array::from_fn(|i| known.fma(entries[k][i], values[i]));
                        }
                    }
                }

                let entries = piece(row, row);
                // These do not depend on the unknowns, so they stay out of their chain.
                let mut inverses = [T::ZERO; STEP];
                if T::IS_COMPLEX && triangle == Triangle::Whole {
                    inverses = array::from_fn(|k| reciprocal(entries[k][k]));
                }
                for turn in 0..STEP {
                    let k = if LOWER { turn } else { STEP - 1 - turn };
                    if exists(row, k) {
                        if triangle == Triangle::Whole {
                            values[k] = quotient(values[k], entries[k][k], inverses[k]);
                        }
                        for i in 0..STEP {
                            if if LOWER { i > k } else { i < k } {
                                values[i] = (-values[k]).fma(entries[k][i], values[i]);
                            }
                        }
                    }
                }
                write_run(
                    thread,
                    16 * (x + row * packets),
                    &values.map(|value| system.as_stored(value)),
                    0,
                );
            }
        }
    }
}

impl<T: Scalar> Kernel for Columns<T> {
    const NAME: Name = Name { family: "solve_columns", element: T::KIND, variant: &[] };
    const TARGET: Target = Target::Sm80;
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(match size_of::<T>() {
        4 => 8,
        8 => 6,
        _ => 4,
    });

    fn geometry(&self, _: &Limits) -> Geometry {
        let blocks = self.system.b.count().div_ceil(self.matrices as usize) * self.panels as usize;
        Geometry { shared_bytes: self.places().bytes, ..Geometry::new(blocks, THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (system, places, order) = (&self.system, self.places(), self.order());
        let (group, panel) = match self.panels {
            1 => (thread.block(), 0),
            panels => (thread.block() / panels, thread.block() % panels),
        };
        let first = group as usize * self.matrices as usize;
        let first_col = panel as usize * self.cols.value as usize;
        let matrices = (system.b.count() - first).min(self.matrices as usize) as u32;
        let cols = (system.b.cols() - first_col).min(self.cols.value as usize) as u32;
        let a = Portion { origins: 0, matrices, offset: 0, shape: [order, order] };
        let offset = first_col as isize * system.b.layout.cols.stride;
        let b = Portion { origins: self.matrices, matrices, offset, shape: [order, cols] };
        let index = thread.index();

        // SAFETY: the portions are within the operands, and a barrier ends each phase.
        unsafe {
            if index < matrices {
                let matrix = first + index as usize;
                let origins = [&system.a, &system.b].map(|mat| mat.fetch(thread, matrix).origin);
                thread.store_shared(a.origins + index, origins[0]);
                thread.store_shared(b.origins + index, origins[1]);
            }
            if !system.pivots.is_null() {
                let (pivots, mut word) = (system.pivots.add(first * order as usize), index);
                while word < matrices * order {
                    thread.copy_async(places.pivots + word, pivots.add(word as usize));
                    word += THREADS;
                }
            }
            thread.barrier();
            self.a.fetch(thread, a, places.a);
            self.b.fetch(thread, b, places.b);
            thread.commit_copies();
            thread.wait_copies::<0>();
            thread.barrier();

            let (matrix, col) = self.cols.div_rem(index);
            if matrix < matrices && col < cols {
                let a = places.a + matrix * self.a.pitch;
                let x = places.b + matrix * self.b.pitch + col * self.b.ld;
                let pivots = places.pivots + matrix * order;
                if system.exchanges_first() {
                    self.exchange(thread, pivots, x, false);
                }
                self.substitute::<true>(thread, a, x);
                self.substitute::<false>(thread, a, x);
                if system.exchanges_last() {
                    self.exchange(thread, pivots, x, true);
                }
            }
            thread.barrier();
            self.b.store(thread, b, places.b);
        }
    }
}

/// As [`Scalar::divide`], which is slow for complex numbers: they try their `inverse` first.
#[inline(always)]
fn quotient<T: Scalar>(value: T, divisor: T, inverse: T) -> T {
    match T::IS_COMPLEX.then(|| times(value, inverse)) {
        Some(quotient) if is_finite(quotient) => quotient,
        _ => value.divide(divisor),
    }
}

/// The elements of shared memory from packet `index` on.
#[inline(always)]
unsafe fn load<T: Scalar>(thread: impl Thread, index: u32) -> [T; STEP] {
    // SAFETY: the caller's.
    unsafe { read_run::<T, STEP, 16>(thread, 16 * index) }
}
