//! Splits both operands into the tiles that the tensor cores read.
//!
//! A block takes 16 whole lines, so their censuses need nothing from other blocks. A warp takes
//! four chunks of eight lines, which is whole sectors of memory whichever way the operand lies.
//!
//! The scale of a line is guessed from its first elements, so that memory is read once. A block
//! that turns out to have guessed wrong starts again with the scales that it then knows.

use core::array;
use core::ops::Range;

use super::guard::{self, Census, Doubt};
use super::lines::{CHUNK, Lines};
use super::{Job, LOW_SCALE, STEP, Single, Space, TILE, relocate};
use crate::block::{merge_in_lanes, merge_in_warp};
use crate::{Geometry, Kernel, Limits, Name, Target, Thread, WARP};

/// The lines that a block packs.
const LINES: u32 = 16;
/// The chunks of a line in a step.
pub const CHUNKS: u32 = STEP / CHUNK as u32;
/// The chunks that a thread has in flight.
const TURNS: usize = 2;

/// The threads that sample the sums for cancellation, which takes 3 µs if all of them do.
const PROBING_THREADS: u32 = 256;

/// The halves of a chunk, in pairs.
type Halves = [u32; CHUNK / 2];

/// An operand in the workspace, padded with zeros to whole tiles and steps.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Packed {
    /// Indexed by tile, step, high or low, line and chunk. Chunk `c` of line `l` is at `c ^ l % 8`,
    /// as the tensor cores want it in shared memory, so a step of a tile is one plain copy.
    halves: *mut Halves,
    /// For each line of the operand, the inverse of its scale.
    pub scales: *mut f32,
    /// For each block.
    doubts: *mut Doubt,
    blocks: u32,
}

impl Packed {
    /// The bytes in a step of a tile.
    pub const STEP_BYTES: u32 = 2 * TILE * STEP * 2;

    /// Room for `lines` lines, each of which becomes `copies` real ones.
    pub(super) fn new(space: &mut Space, lines: usize, copies: u32, steps: u32) -> Self {
        let lines = lines.next_multiple_of(TILE as usize);
        let blocks = lines / LINES as usize;
        let halves = space.take(lines * (copies * 2 * CHUNKS) as usize * steps as usize);
        Self {
            halves,
            scales: space.take(lines),
            doubts: space.take(blocks),
            blocks: blocks as u32,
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

    /// Where step `step` of `tile` is, if a line has `steps` of them.
    #[inline(always)]
    pub fn step(&self, tile: u32, step: u32, steps: u32) -> *mut Halves {
        self.halves.wrapping_byte_add((tile * steps + step) as usize * Self::STEP_BYTES as usize)
    }

    /// Where the high and the low halves of a chunk of a real line are.
    #[inline(always)]
    pub fn places(&self, line: u32, chunk: u32, steps: u32) -> [*mut Halves; 2] {
        let within = line % TILE * CHUNKS + (chunk ^ line) % CHUNKS;
        let high = self.step(line / TILE, chunk / CHUNKS, steps).wrapping_add(within as usize);
        [high, high.wrapping_add((TILE * CHUNKS) as usize)]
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
    const MAX_THREADS: u32 = 1024;
    const TARGET: Target = Target::Sm90;

    fn geometry(&self, device: &Limits) -> Geometry {
        let Job { left, right, is_square, steps, .. } = self.0;
        let blocks = left.blocks + if is_square { 0 } else { right.blocks };
        // Blocks are long, so they are made small enough to run all at once, where they can be.
        let resident = blocks.div_ceil(device.multiprocessors).next_power_of_two();
        let useful = steps.next_power_of_two().saturating_mul(CHUNKS * LINES / TURNS as u32);
        let threads = (Self::MAX_THREADS / resident).max(256).min(useful);
        Geometry { blocks, threads, shared_bytes: threads / 4 * size_of::<Census>() as u32 }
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
        let (warp, lane) = (thread.index() / WARP, thread.index() % WARP);
        let own = warp % 2 * 8 + lane % 8;
        let share = Share {
            lines,
            packed,
            line: block * LINES + own,
            chunks: steps.start * CHUNKS + warp / 2 * 4 + lane / 8..steps.end * CHUNKS,
            steps: job.steps,
            is_doubled: T::IS_COMPLEX && is_right,
        };
        // SAFETY: the caller's. Each block writes only what belongs to its lines.
        unsafe {
            let first = lines.read(thread, share.line, share.chunks.start);
            let mut sample = Census::EMPTY;
            if thread.index() < PROBING_THREADS {
                let other = others.read(thread, others.partner(share.line), share.chunks.start);
                let chunks = [lines.decode(&first), others.decode(&other)];
                sample.cancellation = guard::cancellation::<T>(chunks);
            }
            sample.count::<T>(&lines.decode(&first), 0.0);
            // From here on `sample`, `scale` and `census` are those of line `lane % LINES`.
            let sample = merge_by_line(thread, sample);
            let cancellation = merge_in_lanes(thread, sample.cancellation, LINES, |a, b| a + b);
            let mut scale = sample.likely_scale();
            let census = loop {
                let census = merge_by_line(thread, share.pack(thread, thread.shuffle(scale, own)));
                let is_misjudged = !census.suits(scale) && census.suits(census.best_scale());
                if merge_in_warp(thread, u32::from(is_misjudged), u32::max) == 0 {
                    break census;
                }
                scale = census.best_scale();
            };

            let line = block * LINES + lane % LINES;
            let extent = lines.extent(line);
            let doubt = census.doubt(extent.end - extent.start, scale);
            let doubt = merge_in_warp(thread, doubt, Doubt::merge)
                .merge(Doubt::of_cancellation(cancellation));
            if thread.index() < LINES {
                thread.store(packed.scales.add(line as usize), 1.0 / scale);
            }
            if thread.index() == 0 {
                thread.store(packed.doubts.add(block as usize), doubt);
            }
            let mut counter = thread.index_in_grid();
            while counter < job.schedule.counters() as usize {
                thread.store(job.counters.add(counter), 0);
                counter += (thread.blocks() * thread.threads()) as usize;
            }
        }
    }
}

/// What one thread packs: chunks of one line, at the interval at which the block covers it.
struct Share<T> {
    lines: Lines<T>,
    packed: Packed,
    line: u32,
    chunks: Range<u32>,
    steps: u32,
    is_doubled: bool,
}

impl<T: Single> Share<T> {
    #[inline(always)]
    unsafe fn pack(&self, thread: impl Thread, scale: f32) -> Census {
        let (mut census, interval) = (Census::EMPTY, thread.threads() / LINES);
        let mut first = self.chunks.start;
        while first < self.chunks.end {
            let chunk = |turn: usize| first + turn as u32 * interval;
            // SAFETY: the caller's.
            let read = |turn| unsafe { self.lines.read(thread, self.line, chunk(turn)) };
            for (turn, loaded) in array::from_fn::<_, TURNS, _>(read).iter().enumerate() {
                if chunk(turn) < self.chunks.end {
                    let reals = self.lines.decode(loaded);
                    census.count::<T>(&reals, scale);
                    // SAFETY: the caller's.
                    unsafe { self.store(thread, chunk(turn), split(thread, reals, scale)) };
                }
            }
            first = chunk(TURNS);
        }
        census
    }

    #[inline(always)]
    unsafe fn store(&self, thread: impl Thread, chunk: u32, planes: [Halves; 2]) {
        let put = |line: u32, arrange: fn(u32) -> u32| {
            let places = self.packed.places(line, chunk, self.steps);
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

/// Merges the censuses of the block's threads, and gives each lane that of line `lane % LINES`.
#[inline(always)]
unsafe fn merge_by_line(thread: impl Thread, mut census: Census) -> Census {
    let (warp, lane) = (thread.index() / WARP, thread.index() % WARP);
    for level in 3..WARP.ilog2() {
        census = census.merge(thread.shuffle(census, lane ^ (1 << level)));
    }
    let mut merged = Census::EMPTY;
    // SAFETY: each pair of warps has a slot for each line, and barriers part writes from reads.
    unsafe {
        if lane < 8 {
            thread.store_shared(warp * 8 + lane, census);
        }
        thread.barrier();
        for pair in 0..thread.threads() / (2 * WARP) {
            merged = merged.merge(thread.load_shared(pair * LINES + lane % LINES));
        }
        thread.barrier();
    }
    merged
}
