//! The tiles that must not be split, on the double-precision tensor cores.
//!
//! Those are a little faster than plain single precision, and in `f64` every product of two `f32` is
//! exact and in range. Eight warps do nothing but multiply, each for 32 rows and 64 columns.
//! Meanwhile four others widen the next slice of both operands into shared memory.

use core::array;

use super::lines::{CHUNK, Chunk};
use super::output::Strip;
use super::schedule::Item;
use super::{Job, STEP, Single, TILE};
use crate::{Geometry, Kernel, Limits, Name, Target, Thread, WARP};

/// The terms of each line in a buffer, which make a slice of the inner dimension.
const TERMS: u32 = 32;
/// The warps that multiply.
const MULTIPLIERS: u32 = 8;
/// The warps that load.
const LOADERS: u32 = 4;
/// The chunks of each operand's slice that fall to a thread of theirs.
const TURNS: usize = (TILE * TERMS / (LOADERS * WARP)) as usize / CHUNK;
/// How many slices ahead the cache is filled.
const PREFETCHED: u32 = 2;
/// The pairs in a buffer for each term. Padding spreads the terms over the banks.
const PITCH: u32 = TILE / 2 + 2;

/// Two numbers that a lane hands to the tensor cores together: one term of rows `l` and `l + 8`, or
/// terms `t` and `t + 4` of one column. Column `l + 8` then takes the places of terms 4 to 7.
type Pair = [f64; 2];
/// A lane's sums, for two strips of eight groups of columns.
type Sums = [[[f64; 4]; 8]; 2];

/// The third kernel of a [`Job`].
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Fallback<T>(pub Job<T>);

impl<T: Single> Kernel for Fallback<T> {
    const NAME: Name = Name { family: "split_fallback", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = (MULTIPLIERS + LOADERS) * WARP;
    const MIN_BLOCKS: Option<u32> = Some(1);
    const TARGET: Target = Target::Sm90a;

    fn geometry(&self, _: &Limits) -> Geometry {
        let shared_bytes = 4 * TERMS * PITCH * size_of::<Pair>() as u32;
        Geometry { blocks: self.0.schedule.blocks, threads: Self::MAX_THREADS, shared_bytes }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let warp = thread.warp();
        // SAFETY: the caller's, who has launched the packing first. Both roles pass one barrier for
        // each slice, so a slice is stored once the one before the last has been multiplied.
        unsafe {
            if warp >= MULTIPLIERS {
                thread.shrink_registers::<104>();
                self.0.for_each_item(
                    thread,
                    false,
                    #[inline(always)]
                    |item| self.load(thread, warp - MULTIPLIERS, &item),
                );
            } else {
                thread.grow_registers::<200>();
                self.0.for_each_item(
                    thread,
                    false,
                    #[inline(always)]
                    |item| self.multiply(thread, warp, &item),
                );
            }
        }
    }
}

impl<T: Single> Fallback<T> {
    #[inline(always)]
    unsafe fn load(&self, thread: impl Thread, warp: u32, item: &Item) {
        let lane = thread.index() % WARP;
        let chunk = warp % 2 * 2 + lane / 16;
        let sixteen = |turn: usize| turn as u32 * LOADERS / 2 + warp / 2;
        let slices = item.steps.start * (STEP / TERMS)..item.steps.end * (STEP / TERMS);
        for phase in 2 * slices.start..2 * slices.end {
            let (slice, operand) = (phase / 2, phase % 2);
            let (lines, tile) =
                if operand == 1 { (self.0.cols, item.col) } else { (self.0.rows, item.row) };
            let halving = u32::from(T::IS_COMPLEX) * operand;
            let sources =
                array::from_fn(|turn| (tile * TILE + 16 * sixteen(turn) + lane % 16) >> halving);
            // SAFETY: the caller's.
            let loaded: [Chunk; TURNS] = unsafe {
                lines.read_lines(thread, sources, slice * (TERMS / CHUNK as u32) + chunk)
            };
            // Whichever way the operand lies, this diagonal meets each cache line of a later slice.
            let line = (tile * TILE + warp * WARP + lane) >> halving;
            lines.prefetch(thread, line, ((slice + PREFETCHED) * TERMS + lane) / T::PARTS);
            // The slice before is handed over only now, so that these loads are in flight meanwhile.
            if operand == 0 && slice > slices.start {
                thread.barrier_between_roles();
            }
            for (turn, &reals) in lines.decode_all(&loaded).iter().enumerate() {
                let first = place(slice, operand, chunk * CHUNK as u32, sixteen(turn));
                // SAFETY: the caller's.
                unsafe {
                    if operand == 0 {
                        store_row(thread, first, reals)
                    } else {
                        store_column::<T>(thread, first, reals)
                    }
                }
            }
        }
        if !slices.is_empty() {
            thread.barrier_between_roles();
        }
    }

    #[inline(always)]
    unsafe fn multiply(&self, thread: impl Thread, warp: u32, item: &Item) {
        let lane = thread.index() % WARP;
        // Where this warp's part starts, in sixteens of rows and of columns.
        let (down, across) = (warp % 4 * 2, warp / 4 * 4);
        let mut sums: Sums = [[[0.0; 4]; 8]; 2];
        let get = |octet: u32, operand: u32, sixteen: u32| -> [Pair; 2] {
            let term = 8 * octet % TERMS + lane % 4;
            let pair = place(8 * octet / TERMS, operand, term, sixteen) + lane / 4;
            // SAFETY: the caller's.
            [0, 4].map(|term| unsafe { thread.load_shared(pair + term * PITCH) })
        };
        let start =
            |octet: u32| ([0, 1].map(|strip| get(octet, 0, down + strip)), get(octet, 1, across));
        let (mut octet, end) = (item.steps.start * (STEP / 8), item.steps.end * (STEP / 8));
        let mut next = Default::default();
        if octet < end {
            thread.barrier_between_roles();
            next = start(octet);
        }
        while octet < end {
            // Each operand is read well before its turn. Two octets at a time spare moving them.
            for turn in 0..2 {
                let is_second = turn == 1;
                let left = next.0;
                for sixteen in 0..4 {
                    let right = next.1;
                    if sixteen < 3 {
                        next.1 = get(octet, 1, across + sixteen as u32 + 1);
                    } else if !is_second || octet + 1 < end {
                        if is_second && (8 * (octet + 1)).is_multiple_of(TERMS) {
                            thread.barrier_between_roles();
                        }
                        next = start(octet + 1);
                    }
                    for (half, &right) in right.iter().enumerate() {
                        for (sums, &left) in sums.iter_mut().zip(&left) {
                            let sum = &mut sums[2 * sixteen + half];
                            *sum = thread.mma_f64_pair(left, right, *sum);
                        }
                    }
                }
                octet += 1;
            }
        }
        let strips = sums.map(|strip| strip.map(|group| group.map(|sum| sum as f32)));
        for (strip, &sums) in strips.iter().enumerate() {
            let strip = Strip { index: down + strip as u32, first_group: 2 * across, sums };
            // SAFETY: the caller's.
            unsafe { self.0.finish(thread, item, strip) };
        }
    }
}

/// Stores a chunk of row `lane % 16` of sixteen, whose pairs start at `first`.
#[inline(always)]
unsafe fn store_row(thread: impl Thread, first: u32, reals: [f32; CHUNK]) {
    let start = 2 * (first + thread.index() % 8) + thread.index() / 8 % 2;
    for (term, &value) in reals.iter().enumerate() {
        // SAFETY: the caller's.
        unsafe { thread.store_shared(start + 2 * term as u32 * PITCH, f64::from(value)) };
    }
}

/// The same for a column. A complex one makes (re, −im) in an even lane and (im, re) in an odd one.
#[inline(always)]
unsafe fn store_column<T: Single>(thread: impl Thread, first: u32, reals: [f32; CHUNK]) {
    let start = first + thread.index() % 8 + thread.index() / 8 % 2 * 4 * PITCH;
    let swaps = u32::from(T::IS_COMPLEX) * (thread.index() % 2);
    for term in 0..4 {
        let negates = T::IS_COMPLEX && term % 2 == 1 && swaps == 0;
        let pair: Pair =
            [term, term + 4].map(|at| f64::from(if negates { -reals[at] } else { reals[at] }));
        // SAFETY: the caller's.
        unsafe { thread.store_shared(start + (term as u32 ^ swaps) * PITCH, pair) };
    }
}

/// The first of the eight pairs that hold a term of sixteen lines.
#[inline(always)]
fn place(slice: u32, operand: u32, term: u32, sixteen: u32) -> u32 {
    ((slice % 2 * 2 + operand) * TERMS + term) * PITCH + 8 * sixteen
}
