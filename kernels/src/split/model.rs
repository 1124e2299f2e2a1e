//! What [`Fast`] computes, in plain arithmetic, for the emulator. It rounds where tensor cores
//! truncate, so it checks everything around them but says nothing of their accuracy.

use core::array;

use super::lines::CHUNK;
use super::pack::{CHUNKS, Packed};
use super::{Fast, Single, Sums, THREADS, TILE, first_of_sums};
use crate::Thread;

/// # Safety
/// As for the kernel.
pub unsafe fn run<T: Single>(kernel: &Fast<T>, thread: impl Thread) {
    let (job, (row, pair)) = (&kernel.0, first_of_sums(thread.index()));
    let halves = |packed: &Packed, line: u32, chunk: u32| -> [[f32; CHUNK]; 2] {
        packed.places(line, chunk, job.steps).map(|place| {
            // SAFETY: the steps of an item have been packed.
            bytemuck::must_cast(unsafe { thread.load(place) }.map(|word| thread.widen_pair(word)))
        })
    };
    let dot = |x: [f32; CHUNK], y: [f32; CHUNK]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f32>();
    if thread.index() >= THREADS {
        return;
    }
    // SAFETY: the caller's.
    unsafe {
        job.for_each_item(thread, true, |item| {
            let [mut leading, mut correction]: [Sums; 2] = [[0.0; _]; 2];
            for chunk in item.steps.start * CHUNKS..item.steps.end * CHUNKS {
                let rows =
                    [0, 8].map(|down| halves(&job.left, item.row * TILE + row + down, chunk));
                let cols: [_; TILE as usize / 4] = array::from_fn(|at| {
                    let col = (at / 2 * 8 + at % 2) as u32 + 2 * pair;
                    halves(&job.right, item.col * TILE + col, chunk)
                });
                for at in 0..leading.len() {
                    let ([a_high, a_low], [b_high, b_low]) =
                        (rows[at / 2 % 2], cols[at / 4 * 2 + at % 2]);
                    leading[at] += dot(a_high, b_high);
                    correction[at] += dot(a_low, b_high) + dot(a_high, b_low);
                }
            }
            kernel.deliver(thread, &item, [leading, correction]);
        });
    }
}
