//! What the GPU's pipeline computes, in plain arithmetic, for the emulator. It rounds where tensor
//! cores truncate, so it checks everything around them but says nothing of their accuracy.

use core::array;

use super::lines::CHUNK;
use super::pack::Packed;
use super::schedule::Item;
use super::{Job, Single, Sums, TILE, first_of_sums};
use crate::Thread;

/// Each thread reads the packed operands by itself, so there is nothing to supply.
pub struct Pipeline;

impl Pipeline {
    pub unsafe fn new(_: impl Thread, _team: u32) -> Self {
        Self
    }

    pub unsafe fn supply<T>(&mut self, _: impl Thread, _: &Job<T>, _: &Item) {}

    pub unsafe fn drain(self) {}

    /// # Safety
    /// The operands have been packed.
    pub unsafe fn multiply<T: Single>(
        &mut self,
        thread: impl Thread,
        job: &Job<T>,
        _warp: u32,
        item: &Item,
    ) -> [Sums; 2] {
        let halves = |packed: &Packed, line: u32, chunk: u32| -> [[f32; CHUNK]; 2] {
            packed.places(line, chunk).map(|place| {
                // SAFETY: the caller's.
                let words = unsafe { thread.load(place) };
                bytemuck::must_cast(words.map(|word| thread.widen_pair(word)))
            })
        };
        let dot =
            |x: [f32; CHUNK], y: [f32; CHUNK]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f32>();
        let (row, pair) = first_of_sums(thread.index());
        let [mut leading, mut correction]: [Sums; 2] = [[0.0; _]; 2];
        for chunk in item.span(CHUNK as u32) {
            let rows = [0, 8].map(|down| halves(&job.left, item.row * TILE + row + down, chunk));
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
        [leading, correction]
    }
}
