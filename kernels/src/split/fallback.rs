//! The tiles that must not be split, on the double-precision tensor cores.
//!
//! Those are a little faster than plain single precision, and in `f64` every product of two `f32` is
//! exact and in range. Eight warps do nothing but multiply, each for 32 rows and 64 columns.
//! Meanwhile four others widen the next slice of both operands into shared memory.

use core::array;

use super::agenda::Round;
use super::lines::{CHUNK, Lines};
use super::output::Patch;
use super::pack::CHUNKS;
use super::schedule::Item;
use super::{Job, SLICE, Single, Sums, TILE};
use crate::{Thread, WARP};

/// How many slices ahead the cache is filled.
const PREFETCHED: u32 = 2;
/// The pairs in a buffer for each term. Padding spreads the terms of a chunk over the banks.
const PITCH: u32 = TILE / 2 + 2;
/// The pairs in a buffer for each chunk. More padding spreads the chunks.
const CHUNK_PITCH: u32 = CHUNK as u32 * PITCH + 2;
/// Two buffers for each operand.
pub const SHARED_BYTES: u32 = 4 * CHUNKS * CHUNK_PITCH * size_of::<Pair>() as u32;

/// Two numbers that a lane hands to the tensor cores together: one term of rows `l` and `l + 8`, or
/// terms `t` and `t + 4` of one column. Column `l + 8` then takes the places of terms 4 to 7.
type Pair = [f64; 2];

/// Widens the slices of `item` into shared memory, as warp `warp` of four. That has 32 lines of each
/// operand, of which lane `4g + c` takes chunk `c` of lines `g`, `g + 8`, `g + 16` and `g + 24`.
///
/// # Safety
/// The operands are in device memory, and the block's other warps [`multiply`] the same item. Both roles
/// pass one barrier for each slice, so a slice is stored once the one before the last has been multiplied.
#[inline(always)]
pub unsafe fn load<T: Single>(thread: impl Thread, job: &Job<T>, warp: u32, item: &Item) {
    let lane = thread.index() % WARP;
    for slice in item.span(SLICE) {
        let (line, chunk) = (lane / CHUNKS, slice * CHUNKS + lane % CHUNKS);
        let read = |lines: &Lines<T>, tile: u32, copies: u32| {
            let source = |line: u32| (tile * TILE + warp * WARP + line) / copies;
            // Whichever way the lines lie, this diagonal meets each of their cache lines in a later slice.
            lines.prefetch(thread, source(lane), ((slice + PREFETCHED) * SLICE + lane) / T::PARTS);
            // SAFETY: the caller's.
            lines.decode(&unsafe {
                lines.read(thread, [0, 8, 16, 24].map(|it| source(line + it)), [chunk; 4])
            })
        };
        let first = place(chunk) + 16 * warp + line;
        // SAFETY: the caller's, and each lane has its own places.
        let store = |operand: u32, term: u32, sixteen: usize, pair: [f32; 2]| unsafe {
            thread.store_shared::<Pair>(
                first + offset(operand, term, sixteen as u32),
                pair.map(f64::from),
            );
        };

        let rows = read(&job.rows, item.row, 1);
        for sixteen in 0..2 {
            let [top, bottom] = [0, 1].map(|half| rows[2 * sixteen + half]);
            for term in 0..CHUNK {
                store(0, term as u32, sixteen, [top[term], bottom[term]]);
            }
        }
        // A complex column makes (re, −im) in an even line and (im, re) in an odd one.
        let swaps = line % T::PARTS;
        for (eight, reals) in read(&job.cols, item.col, T::PARTS).iter().enumerate() {
            for term in 0..4 {
                let negates = T::IS_COMPLEX && term % 2 == 1 && swaps == 0;
                let pair = [term, term + 4].map(|at| if negates { -reals[at] } else { reals[at] });
                store(1, 4 * (eight as u32 % 2) + (term as u32 ^ swaps), eight / 2, pair);
            }
        }
        thread.barrier_between_roles();
    }
}

/// Computes and delivers the part of the item of `round` that falls to warp `warp` of eight.
///
/// # Safety
/// The block's other warps [`load`] the same item, and the exchange has been cleared.
#[inline(always)]
pub unsafe fn multiply<T: Single>(thread: impl Thread, job: &Job<T>, warp: u32, round: Round) {
    let lane = thread.index() % WARP;
    // Where this warp's part starts, in sixteens of rows and of columns.
    let (down, across) = (warp % 4 * 2, warp / 4 * 4);
    let mut strips = [[[0.0; 4]; 8]; 2];
    for chunk in round.item(thread).span(CHUNK as u32) {
        if chunk.is_multiple_of(CHUNKS) {
            thread.barrier_between_roles();
        }
        let first = place(chunk) + lane % 4 * PITCH + lane / 4;
        let get = |operand: u32, sixteen: u32| -> [Pair; 2] {
            // SAFETY: the caller's.
            [0, 4].map(|term| unsafe { thread.load_shared(first + offset(operand, term, sixteen)) })
        };
        let left = [0, 1].map(|strip| get(0, down + strip));
        for sixteen in 0..4 {
            for (half, &right) in get(1, across + sixteen as u32).iter().enumerate() {
                for (strip, &left) in strips.iter_mut().zip(&left) {
                    let sums = &mut strip[2 * sixteen + half];
                    *sums = thread.mma_f64_pair(left, right, *sums);
                }
            }
        }
    }
    let mut sums: Sums<f64> = bytemuck::must_cast(strips);
    // SAFETY: the caller's, and the warps' patches do not overlap.
    unsafe {
        if job.exchange.join(thread, round.item(thread).part, &mut sums) {
            let sums = array::from_fn(
                #[inline(always)]
                |at| sums[at] as f32,
            );
            let patch = Patch::<8> { row: 16 * down, col: 16 * across, sums };
            job.output.update(thread, &round.item(thread), &patch);
        }
    }
}

/// Where chunk number `chunk` of the lines starts in shared memory, in pairs.
#[inline(always)]
fn place(chunk: u32) -> u32 {
    chunk % (2 * CHUNKS) * CHUNK_PITCH
}

/// How far from there the eight pairs are that hold a term of sixteen lines.
#[inline(always)]
fn offset(operand: u32, term: u32, sixteen: u32) -> u32 {
    operand * 2 * CHUNKS * CHUNK_PITCH + term * PITCH + 8 * sixteen
}
