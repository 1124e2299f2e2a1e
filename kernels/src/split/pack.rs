//! Splits both operands into the tiles that the tensor cores read.
//!
//! A block takes 16 whole lines, so their censuses need nothing from other blocks. A warp takes
//! a slice of eight lines, which is whole sectors of memory whichever way the operand lies. Neighbouring
//! lanes share a line, because wide accesses are served eight lanes at a time.
//!
//! The scale of a line is guessed from its first elements, so that memory is read once. A block
//! that turns out to have guessed wrong starts again with the scales that it then knows.

use core::array;
use core::ops::Range;

use bytemuck::Pod;

use super::guard::{self, Census, Doubt, Peak};
use super::lines::{CHUNK, Lines};
use super::{Job, LOW_SCALE, SLICE, STEP, Single, Space, TILE, relocate};
use crate::block::merge_in_lanes;
use crate::{Geometry, Kernel, Limits, Name, Target, Thread, WARP};

/// The lines that a block packs.
const LINES: u32 = 16;
/// The chunks of a line in a slice.
pub const CHUNKS: u32 = SLICE / CHUNK as u32;
/// The chunks that a thread has in flight.
const TURNS: usize = 4;
/// The first chunks of each line, which are sampled for cancellation.
const PROBED: u32 = 16;

/// The halves of a chunk, in pairs.
type Halves = [u32; CHUNK / 2];

/// An operand in the workspace, padded with zeros to whole tiles and steps.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Packed {
    /// Indexed by tile, slice, line and place. The high halves of chunk `c` of line `l` are in place
    /// `c ^ l % 8` and the low ones in `(4 + c) ^ l % 8`, as the tensor cores want them in shared memory,
    /// so a slice of a tile is one plain copy.
    halves: *mut Halves,
    /// For each line of the operand, the inverse of its scale.
    pub scales: *mut f32,
    /// For each block.
    doubts: *mut Doubt,
    blocks: u32,
    /// The slices of a line.
    slices: u32,
}

impl Packed {
    /// The bytes in a slice of a tile.
    pub const SLICE_BYTES: u32 = TILE * 2 * CHUNKS * size_of::<Halves>() as u32;

    /// Room for `lines` lines, each of which becomes `copies` real ones.
    pub(super) fn new(space: &mut Space, lines: usize, copies: u32, steps: u32) -> Self {
        let lines = lines.next_multiple_of(TILE as usize);
        let (blocks, slices) = (lines / LINES as usize, steps * (STEP / SLICE));
        let halves = space.take(lines * (copies * 2 * CHUNKS) as usize * slices as usize);
        Self {
            halves,
            scales: space.take(lines),
            doubts: space.take(blocks),
            blocks: blocks as u32,
            slices,
        }
    }

    pub(super) fn within(self, workspace: *mut u8) -> Self {
        Self {
            halves: relocate(self.halves, workspace),
            scales: relocate(self.scales, workspace),
            doubts: relocate(self.doubts, workspace),
            ..self
        }
    }

    /// Where slice `slice` of `tile` is.
    #[inline(always)]
    pub fn slice(&self, tile: u32, slice: u32) -> *mut Halves {
        let number = tile * self.slices + slice;
        self.halves.wrapping_byte_add(number as usize * Self::SLICE_BYTES as usize)
    }

    /// Where the high and the low halves of a chunk of a real line are.
    #[inline(always)]
    pub fn places(&self, line: u32, chunk: u32) -> [*mut Halves; 2] {
        [0, CHUNKS].map(|plane| {
            let within = line % TILE * 2 * CHUNKS + ((plane + chunk % CHUNKS) ^ (line % 8));
            self.slice(line / TILE, chunk / CHUNKS).wrapping_add(within as usize)
        })
    }

    /// The doubt about `tile`, which has `lines` of the operand's lines.
    ///
    /// # Safety
    /// The operand has been packed and has that tile.
    #[inline(always)]
    pub unsafe fn doubt(&self, thread: impl Thread, tile: u32, lines: u32) -> Doubt {
        let (pairs, mut worst) = (lines / LINES / 2, Doubt::NONE);
        for index in 0..pairs {
            // SAFETY: the caller's.
            let [a, b] = unsafe {
                thread.load(self.doubts.cast::<[Doubt; 2]>().add((tile * pairs + index) as usize))
            };
            worst = worst.merge(a).merge(b);
        }
        worst
    }
}

/// The first kernel of a [`Job`].
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Pack<T>(pub Job<T>);

impl<T: Single> Kernel for Pack<T> {
    const NAME: Name = Name { family: "split_pack", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = 512;
    const TARGET: Target = Target::Sm90;

    fn geometry(&self, device: &Limits) -> Geometry {
        let Job { left, right, is_packed_once, .. } = self.0;
        let blocks = left.blocks + if is_packed_once { 0 } else { right.blocks };
        // Blocks are long, so they are made small enough to run all at once, where they can be.
        let resident = blocks.div_ceil(device.multiprocessors).next_power_of_two();
        let useful = left.slices.next_power_of_two().saturating_mul(CHUNKS * LINES / TURNS as u32);
        let threads = (Self::MAX_THREADS / resident).max(256).min(useful).max(2 * WARP);
        Geometry { blocks, threads, shared_bytes: threads / CHUNKS * size_of::<Census>() as u32 }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let job = &self.0;
        let is_right = thread.block() >= job.left.blocks;
        let (lines, others, packed, block) = match is_right {
            true => (job.cols, job.rows, job.right, thread.block() - job.left.blocks),
            false => (job.rows, job.cols, job.left, thread.block()),
        };
        let steps = if is_right { 0..job.steps } else { job.steps_of(block * LINES / TILE) };
        let (own, first) = place_in_block(thread);
        let share = Share {
            lines,
            packed,
            line: block * LINES + own,
            chunks: steps.start * (STEP / CHUNK as u32) + first..steps.end * (STEP / CHUNK as u32),
            is_doubled: T::IS_COMPLEX && is_right,
        };
        // SAFETY: the caller's. Each block writes only what belongs to its lines.
        unsafe {
            // `scale` and `census` are those of line `lane % LINES`.
            let mut known = None;
            let (scale, census) = loop {
                let (scale, mut census) = share.pack(thread, known);
                census.cancellation = share.probe(thread, &others);
                let census = merge_by_line(thread, census, Census::EMPTY, Census::merge);
                let best = census.peak.best_scale();
                if !thread.any(!census.peak.suits(scale) && census.peak.suits(best)) {
                    break (scale, census);
                }
                known = Some(best);
            };

            job.exchange.clear(thread);
            if thread.index() >= WARP {
                return;
            }
            let line = block * LINES + thread.index() % LINES;
            let extent = lines.extents.of(line);
            let doubt = census.doubt(extent.end - extent.start, scale);
            let cancellation = merge_in_lanes(thread, census.cancellation, LINES, |a, b| a + b);
            let doubt = merge_in_lanes(thread, doubt, LINES, Doubt::merge)
                .merge(Doubt::of_cancellation(cancellation));
            if thread.index() < LINES {
                thread.store(packed.scales.add(line as usize), 1.0 / scale);
            }
            if thread.index() == 0 {
                thread.store(packed.doubts.add(block as usize), doubt);
            }
        }
    }
}

/// Which of its block's lines a thread packs, and its first chunk there.
#[inline(always)]
fn place_in_block(thread: impl Thread) -> (u32, u32) {
    let (warp, lane) = (thread.index() / WARP, thread.index() % WARP);
    (warp % 2 * 8 + lane / CHUNKS, warp / 2 * CHUNKS + lane % CHUNKS)
}

/// What one thread packs: chunks of one line, at the interval at which the block covers it.
struct Share<T> {
    lines: Lines<T>,
    packed: Packed,
    line: u32,
    chunks: Range<u32>,
    is_doubled: bool,
}

impl<T: Single> Share<T> {
    /// Packs with the `known` scales, or else guesses them. Gives the scale of line `lane % LINES`, and
    /// the census of this share.
    ///
    /// # Safety
    /// As for the kernel, and the whole block calls this.
    #[inline(always)]
    unsafe fn pack(&self, thread: impl Thread, mut known: Option<f32>) -> (f32, Census) {
        let (mut census, interval) = (Census::EMPTY, thread.threads() / LINES);
        let (own, offset) = place_in_block(thread);
        let mut first = self.chunks.start;
        loop {
            let chunks = array::from_fn::<_, TURNS, _>(|turn| first + turn as u32 * interval);
            // SAFETY: the caller's.
            let read = unsafe { self.lines.read(thread, [self.line; TURNS], chunks) };
            let all = self.lines.decode(&read);
            let scale = *known.get_or_insert_with(
                #[inline(always)]
                || {
                    let peak = Peak::of(all.as_flattened());
                    // SAFETY: the caller's; every thread comes here in its first round, or none does.
                    unsafe { merge_by_line(thread, peak, Peak::ZERO, Peak::merge) }.likely_scale()
                },
            );
            let own_scale = thread.shuffle(scale, own);
            for (&chunk, &reals) in chunks.iter().zip(&all) {
                if chunk < self.chunks.end {
                    census.count::<T>(&reals, own_scale);
                    // SAFETY: the caller's.
                    unsafe { self.store(thread, chunk, split(thread, reals, own_scale)) };
                }
            }
            first += TURNS as u32 * interval;
            if first - offset >= self.chunks.end {
                return (scale, census);
            }
        }
    }

    /// The cancellation in this share's part of the sample, against one of the `others`.
    ///
    /// # Safety
    /// As for the kernel.
    #[inline(always)]
    unsafe fn probe(&self, thread: impl Thread, others: &Lines<T>) -> f32 {
        let (mut sum, mut chunk) = (0.0, self.chunks.start);
        while chunk < self.chunks.start - place_in_block(thread).1 + PROBED {
            // SAFETY: the caller's.
            let (own, other) = unsafe {
                let own = self.lines.read(thread, [self.line], [chunk]);
                (own, others.read(thread, [others.partner(self.line)], [chunk]))
            };
            sum += guard::cancellation::<T>([self.lines.decode(&own)[0], others.decode(&other)[0]]);
            chunk += thread.threads() / LINES;
        }
        sum
    }

    #[inline(always)]
    unsafe fn store(&self, thread: impl Thread, chunk: u32, planes: [Halves; 2]) {
        let put = |line: u32, arrange: fn(u32) -> u32| {
            let places = self.packed.places(line, chunk);
            for plane in 0..2 {
                // SAFETY: the chunk is within the padded operand, and is this thread's.
                unsafe { thread.store(places[plane], planes[plane].map(arrange)) };
            }
        };
        if self.is_doubled {
            // Against (re, im) of A, (re, −im) gives the real part and (im, re) the imaginary.
            put(2 * self.line, |pair| pair ^ (1 << 31));
            put(2 * self.line + 1, |pair| pair.rotate_left(16));
        } else {
            put(self.line, |pair| pair);
        }
    }
}

/// The high and the low halves of a chunk.
#[inline(always)]
fn split(thread: impl Thread, reals: [f32; CHUNK], scale: f32) -> [Halves; 2] {
    let pair = |index: usize| [reals[2 * index] * scale, reals[2 * index + 1] * scale];
    let high: Halves = array::from_fn(|index| thread.narrow_pair(pair(index)));
    let low = array::from_fn(|index| {
        let (exact, rounded) = (pair(index), thread.widen_pair(high[index]));
        thread.narrow_pair([0, 1].map(|part| (exact[part] - rounded[part]) * LOW_SCALE))
    });
    [high, low]
}

/// Merges the values of the threads of each line, and gives each lane that of line `lane % LINES`.
///
/// # Safety
/// The whole block calls this.
#[inline(always)]
unsafe fn merge_by_line<V: Pod>(
    thread: impl Thread,
    value: V,
    neutral: V,
    merge: impl Fn(V, V) -> V,
) -> V {
    let lane = thread.index() % WARP;
    let value = merge_in_lanes(thread, value, CHUNKS, &merge);
    let (mut merged, mut slot) = (neutral, lane);
    // SAFETY: each pair of warps has a slot for each line, and barriers part writes from reads.
    unsafe {
        if lane.is_multiple_of(CHUNKS) {
            thread.store_shared(thread.index() / CHUNKS, value);
        }
        thread.barrier();
        while slot < thread.threads() / CHUNKS {
            merged = merge(merged, thread.load_shared(slot));
            slot += WARP;
        }
        thread.barrier();
    }
    merge(merged, thread.shuffle(merged, lane ^ LINES))
}
