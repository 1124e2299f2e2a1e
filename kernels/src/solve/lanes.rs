//! Solves with few right-hand sides for each matrix, a warp to each and a lane to each row.
//!
//! An element of A is used once, so it goes from global memory straight to a register, [`LOADS`] at
//! a time for each lane. The warp works down a strip of 32 rows at a time: it takes out the
//! unknowns of earlier strips, which wait in shared memory, and then finds the strip's own in turn
//! and passes them round by shuffles. The many other warps hide the latency of that chain.

use core::{array, mem};

use super::exchange::source_row;
use super::system::{System, Triangle, is_finite, reciprocal, times};
use crate::{Geometry, Kernel, Limits, Mat, Name, Packet, Scalar, Thread, WARP};

const WARPS: u32 = 4;
/// Within 10% of 16 in every type, at orders from 24 to 128, and needs fewer registers.
const LOADS: usize = 8;
/// Steps of the chain between two tests for the end of the matrix.
const STRIDE: usize = 4;

/// A [`System`] of order up to [`Lanes::MAX_ORDER`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Lanes<T>(pub System<T>);

impl<T: Scalar> Lanes<T> {
    /// The largest order.
    pub const MAX_ORDER: usize = 512;

    /// Solves the column at `x` in shared memory with a triangle of `a`.
    #[inline(always)]
    unsafe fn substitute<const LOWER: bool>(&self, thread: impl Thread, a: &Mat<T>, x: u32) {
        let triangle = if LOWER { self.0.lower } else { self.0.upper };
        if triangle == Triangle::Unused {
            return;
        }
        let (order, lane) = (a.rows() as u32, thread.index() % WARP);
        // Unknowns are numbered in the order in which they are found.
        let index = |unknown: u32| if LOWER { unknown } else { order - 1 - unknown };
        let (down, across) = (a.layout.rows.stride, a.layout.cols.stride);
        let step = if LOWER { across } else { -across };
        let width = Packet::<T>::LEN;
        let in_packets = width > 1
            && across == 1
            && Packet::fits(a.origin)
            && (down as usize | order as usize).is_multiple_of(width);

        // SAFETY: only A's square is read, and a barrier follows each strip's writes.
        unsafe {
            let mut strip = 0;
            while strip < order {
                // Lanes past the end repeat the last row.
                let rows = (order - strip).min(WARP);
                let place = lane.min(rows - 1);
                let row = index(strip + place);
                let start =
                    a.origin.wrapping_offset(row as isize * down + index(0) as isize * across);
                let own = start.wrapping_offset(strip as isize * step);
                let diagonal = match triangle {
                    Triangle::Whole => thread.load(own.offset(place as isize * step)),
                    _ => T::ONE,
                };

                let (mut sum, mut first, mut at) = (T::ZERO, 0, start);
                while first < strip {
                    let entries = read::<T, LOWER>(thread, &mut at, step, LOADS as i32, in_packets);
                    for (k, entry) in entries.iter().enumerate() {
                        let known: T = thread.load_shared(x + index(first + k as u32));
                        sum = entry.fma(known, sum);
                    }
                    first += LOADS as u32;
                }

                let before = thread.load_shared::<T>(x + row) - sum;
                let (mut value, mut factor, mut last, mut first) = (before, diagonal, T::ZERO, 0);
                while first < rows {
                    let needed = place as i32 - first as i32;
                    let entries = read::<T, LOWER>(thread, &mut at, step, needed, in_packets);
                    // Here, the wait for the diagonal overlaps with those loads.
                    if first == 0 && triangle == Triangle::Whole {
                        factor = reciprocal(factor);
                    }
                    for part in 0..LOADS / STRIDE {
                        if part == 0 || first + ((part * STRIDE) as u32) < rows {
                            #[expect(clippy::needless_range_loop, reason = "`k` is a lane too")]
                            for k in part * STRIDE..(part + 1) * STRIDE {
                                last = thread.shuffle(times(-value, factor), first + k as u32);
                                value = entries[k].fma(last, value);
                            }
                        }
                    }
                    first += LOADS as u32;
                }
                value = times(value, factor);

                // The last unknown depends on all the others.
                if !is_finite(last) {
                    value = before;
                    for k in 0..rows {
                        if k == place {
                            value = value.divide(diagonal);
                        }
                        let known = thread.shuffle(value, k);
                        if k < place {
                            value = thread.load(own.offset(k as isize * step)).fma(-known, value);
                        }
                    }
                }
                thread.warp_barrier();
                if lane < rows {
                    thread.store_shared(x + row, value);
                }
                thread.warp_barrier();
                strip += WARP;
            }
        }
    }
}

impl<T: Scalar> Kernel for Lanes<T> {
    const NAME: Name = Name { family: "solve_lanes", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = WARPS * WARP;
    const MIN_BLOCKS: Option<u32> = Some(match size_of::<T>() {
        4 => 8,
        8 => 7,
        _ => 4,
    });

    fn geometry(&self, _: &Limits) -> Geometry {
        let b = &self.0.b;
        let blocks = (b.cols() * b.count()).div_ceil(WARPS as usize);
        let shared_bytes = WARPS * (b.rows() * size_of::<T>()) as u32;
        Geometry { shared_bytes, ..Geometry::new(blocks, Self::MAX_THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (system, warp, lane) = (&self.0, thread.warp(), thread.index() % WARP);
        let column = thread.block() as usize * WARPS as usize + warp as usize;
        let (matrix, col) = match system.b.cols() {
            1 => (column, 0),
            cols => (column / cols, column % cols),
        };
        if matrix >= system.b.count() {
            return;
        }
        let order = system.b.rows() as u32;
        let x = warp * order;
        // SAFETY: the column belongs to this warp, which reads all of it before it writes any.
        unsafe {
            let (a, b) = (system.a.fetch(thread, matrix), system.b.fetch(thread, matrix));
            let column = b.origin.offset(col as isize * b.layout.cols.stride);
            let pivots = system.pivots.wrapping_add(matrix * order as usize);
            let each_row = |exchanged: bool, visit: &dyn Fn(u32, *mut T)| {
                let mut strip = 0;
                while strip < order {
                    let row = strip + lane;
                    let home = if exchanged { source_row(thread, pivots, order, row) } else { row };
                    if row < order {
                        visit(x + row, column.offset(home as isize * b.layout.rows.stride));
                    }
                    strip += WARP;
                }
            };
            each_row(system.exchanges_first(), &|index, at| {
                thread.store_shared(index, system.as_stored(thread.load(at).scaled(system.alpha)));
            });
            thread.warp_barrier();
            self.substitute::<true>(thread, &a, x);
            self.substitute::<false>(thread, &a, x);
            each_row(system.exchanges_last(), &|index, at| {
                thread.store(at, system.as_stored(thread.load_shared(index)));
            });
        }
    }
}

/// The next elements of a row, `step` apart, with zeros after those `needed`. Moves `at` past them.
///
/// Where rows are contiguous each lane reads a different cache line, so wide loads save most of
/// the time. They may take in the other triangle, which is dropped.
#[inline(always)]
unsafe fn read<T: Scalar, const FORWARDS: bool>(
    thread: impl Thread,
    at: &mut *mut T,
    step: isize,
    needed: i32,
    in_packets: bool,
) -> [T; LOADS] {
    let (width, is_needed) = (Packet::<T>::LEN, |k: usize| (k as i32) < needed);
    // SAFETY: the caller vouches for the needed elements, and for the packets that hold them.
    unsafe {
        if !in_packets {
            return array::from_fn(|k| {
                let at = mem::replace(at, at.wrapping_offset(step));
                if is_needed(k) { thread.load(at) } else { T::ZERO }
            });
        }
        let first = mem::replace(at, at.wrapping_offset(LOADS as isize * step));
        let mut entries = [T::ZERO; LOADS];
        for start in (0..LOADS / width).map(|packet| packet * width) {
            if !is_needed(start) {
                continue;
            }
            let offset = if FORWARDS { start as isize } else { 1 - (start + width) as isize };
            let packet: Packet<T> = thread.load(first.offset(offset).cast());
            for k in 0..width {
                entries[start + k] = packet.get(if FORWARDS { k } else { width - 1 - k });
            }
        }
        array::from_fn(|k| if is_needed(k) { entries[k] } else { T::ZERO })
    }
}
