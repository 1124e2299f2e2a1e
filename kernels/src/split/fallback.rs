//! The tiles that must not be split, on the double-precision tensor cores.
//!
//! Those are about as fast as plain single precision, and in `f64` every product of two `f32` is
//! exact and in range. Each of 16 warps sums a square of 32. Operands pass through registers, where
//! they are widened, into two buffers in shared memory while two others are being multiplied.

use core::array;

use super::lines::CHUNK;
use super::output::Strip;
use super::schedule::Item;
use super::{Job, STEP, Single, TILE};
use crate::{Geometry, Kernel, Limits, Name, Target, Thread, WARP};

/// The terms of each line in a buffer, which make a slice of the inner dimension.
const TERMS: u32 = 32;
/// The fours of terms in half of a slice.
const QUADS: u32 = TERMS / 8;
/// One for each chunk in a buffer.
const THREADS: u32 = TILE * TERMS / CHUNK as u32;
/// The pairs in a buffer for each term. Padding spreads the terms over the banks.
const PITCH: u32 = TILE / 2 + 2;

/// One term of lines `l` and `l + 8`, as a lane hands it to the tensor cores.
type Pair = [f64; 2];
/// A lane's sums, for two strips of four groups of columns.
type Square = [[[f64; 4]; 4]; 2];

/// The third kernel of a [`Job`].
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Fallback<T>(pub Job<T>);

impl<T: Single> Kernel for Fallback<T> {
    const NAME: Name = Name { family: "split_fallback", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(1);
    const TARGET: Target = Target::Sm90;

    fn geometry(&self, _: &Limits) -> Geometry {
        let shared_bytes = 4 * TERMS * PITCH * size_of::<Pair>() as u32;
        Geometry { blocks: self.0.schedule.blocks, threads: THREADS, shared_bytes }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        // SAFETY: the caller's, who has launched the packing first.
        unsafe {
            self.0.for_each_item(
                thread,
                false,
                #[inline(always)]
                |item| {
                    let square = self
                        .sum(thread, &item)
                        .map(|strip| strip.map(|group| group.map(|sum| sum as f32)));
                    let (down, across) = corner(thread);
                    for (half, &sums) in square.iter().enumerate() {
                        let strip =
                            Strip { index: down + half as u32, first_group: 2 * across, sums };
                        self.0.finish(thread, &item, strip);
                    }
                },
            );
        }
    }
}

impl<T: Single> Fallback<T> {
    #[inline(always)]
    unsafe fn sum(&self, thread: impl Thread, item: &Item) -> Square {
        let (start, end) = (item.steps.start * (STEP / TERMS), item.steps.end * (STEP / TERMS));
        let (warp, lane) = (thread.index() / WARP, thread.index() % WARP);
        let (line, chunk) = (warp / 2 * 16 + lane % 16, warp % 2 * 2 + lane / 16);
        // The four warps on a tensor core load at different times, to keep it busy.
        // These count the fours of terms that a warp multiplies before it loads, and stores.
        let loads_at = (warp / 4).div_ceil(2);
        let stores_at = QUADS.min(loads_at + 2);
        let mut sums = [[[0.0; 4]; 4]; 2];

        // A phase brings in one operand's slice, and multiplies half of the slice before.
        for phase in 2 * start..2 * end + 2 {
            let (slice, is_right) = (phase / 2, phase % 2 == 1);
            let is_doubled = T::IS_COMPLEX && is_right;
            let mut multiply = |from: u32, to: u32| {
                let first = place((slice + 1) % 2 * 2, phase % 2 * (TERMS / 2), 0, 0);
                let mut quad = from;
                while slice > start && quad < to {
                    // SAFETY: a barrier has passed since that slice was stored.
                    unsafe { multiply(thread, first + 4 * quad * PITCH, &mut sums) };
                    quad += 1;
                }
            };
            multiply(0, loads_at);
            let (lines, tile) =
                if is_right { (self.0.cols, item.col) } else { (self.0.rows, item.row) };
            let source = (tile * TILE + line) >> u32::from(is_doubled);
            // SAFETY: the caller's.
            let loaded =
                unsafe { lines.read(thread, source, slice * (TERMS / CHUNK as u32) + chunk) };
            multiply(loads_at, stores_at);
            let reals = lines.decode(&loaded);
            let reals = if is_doubled { doubled(reals, line) } else { reals };
            for (at, &value) in reals.iter().enumerate() {
                let pair = place(phase % 4, chunk * CHUNK as u32 + at as u32, line / 16, line % 8);
                // SAFETY: a barrier has passed since the buffer was last read.
                unsafe { thread.store_shared(2 * pair + line / 8 % 2, f64::from(value)) };
            }
            multiply(stores_at, QUADS);
            if is_right {
                thread.barrier();
            }
        }
        sums
    }
}

/// A chunk of real line `line`, from that of its complex column: (re, −im) or (im, re).
#[inline(always)]
fn doubled(reals: [f32; CHUNK], line: u32) -> [f32; CHUNK] {
    array::from_fn(|at| match (line % 2, at % 2) {
        (0, 0) => reals[at],
        (0, _) => -reals[at],
        _ => reals[at ^ 1],
    })
}

/// Where this warp's square starts, in sixteens of rows and of columns.
#[inline(always)]
fn corner(thread: impl Thread) -> (u32, u32) {
    let warp = thread.index() / WARP;
    (warp % 4 * 2, warp / 4 * 2)
}

#[inline(always)]
fn place(buffer: u32, term: u32, sixteen: u32, pair: u32) -> u32 {
    (buffer * TERMS + term) * PITCH + 8 * sixteen + pair
}

/// Adds four terms, which start at `first` for the rows and a buffer later for the columns.
#[inline(always)]
unsafe fn multiply(thread: impl Thread, first: u32, sums: &mut Square) {
    let (lane, (down, across)) = (thread.index() % WARP, corner(thread));
    let get = |buffer: u32, sixteen: u32| {
        let start = first + place(buffer, lane % 4, sixteen, lane / 4);
        // SAFETY: the caller's.
        [0, 8].map(|next| unsafe { thread.load_shared::<Pair>(start + next) })
    };
    let (left, right) = (get(0, down), get(1, across));
    for half in 0..2 {
        for (group, sum) in sums[half].iter_mut().enumerate() {
            *sum = thread.mma_f64(left[half], right[group / 2][group % 2], *sum);
        }
    }
}
