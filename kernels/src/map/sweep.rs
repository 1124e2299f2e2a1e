//! A rule over dense operands with any strides.
//!
//! Threads run down the columns of the output. If an input is stored by rows, yet too small or thin
//! for [`Transpose`](super::Transpose), a block's box is wide, so that the first-level cache serves
//! the rest of each line that it touches.

use core::array;

use super::Rule;
use crate::{Cover, Element, Geometry, Kernel, Limits, Mat, Name, Thread, WARP};

/// The length of arrays with an entry for each turn.
const MOST_TURNS: usize = 8;

/// Applies `R`, which does not write y, to the stored elements of z, which is dense or a triangle.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sweep<R: Rule> {
    rule: R,
    operands: [Mat<R::Element>; 3],
    cover: Cover,
    /// Whether the operands are the transposes of what is covered.
    is_turned: bool,
}

impl<R: Rule> Sweep<R> {
    /// Elements for each thread, loaded before any is stored.
    const TURNS: usize = if size_of::<R::Element>() <= 8 { MOST_TURNS } else { MOST_TURNS / 2 };

    /// The kernel for `[x, y, z]`.
    pub fn new(rule: R, operands: [Mat<R::Element>; 3]) -> Self {
        const { assert!(!R::WRITES_Y) };
        let [x, y, z] = &operands;
        let reads_rows = x.layout.is_row_major() || y.layout.is_row_major();
        let width = if reads_rows { Cover::THREADS / WARP } else { 1 };
        // Warps that start with a short column are up to 1.2 times as fast, though some lanes idle.
        let whole = z.rows().next_power_of_two();
        let is_rounded =
            !reads_rows && z.count() == 1 && whole <= WARP as usize && 4 * z.rows() >= 3 * whole;
        let cover = Cover::new(
            [if is_rounded { whole } else { z.rows() }, z.cols(), z.count()],
            Self::TURNS,
            width,
        );
        let is_turned = cover.runs_down();
        let operands = if is_turned { operands.map(Mat::t) } else { operands };
        Self { rule, operands, cover, is_turned }
    }
}

impl<T: Element, R: Rule<Element = T>> Kernel for Sweep<R> {
    const NAME: Name = Name { family: R::NAME, element: T::KIND, variant: &[3] };
    const MAX_THREADS: u32 = Cover::THREADS;
    // Left alone, ptxas takes 73 registers for a sum in `Complex32`, which leaves room for three.
    const MIN_BLOCKS: Option<u32> = if T::KIND.is_complex() { Some(4) } else { None };

    fn geometry(&self, _: &Limits) -> Geometry {
        self.cover.geometry()
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let [x, y, z] = &self.operands;
        let share = self.cover.share(thread, &z.layout, self.is_turned);
        if share.matrix >= z.count() {
            return;
        }
        let is_mine: [_; MOST_TURNS] =
            array::from_fn(|turn| (turn < Self::TURNS) & share.has(turn));
        // SAFETY: only stored elements are touched, and each belongs to one thread.
        unsafe {
            let (x_at, y_at, z_at) =
                (share.walk(thread, x), share.walk(thread, y), share.walk(thread, z));
            let values = self.rule.resolve(thread);
            let [reads_x, reads_y] = R::reads(values);
            let inputs: [_; MOST_TURNS] = array::from_fn(|turn| {
                let load = |wanted, address| {
                    if wanted & is_mine[turn] { thread.load(address) } else { T::ZERO }
                };
                (load(reads_x, x_at(turn)), load(reads_y, y_at(turn)))
            });
            for turn in 0..Self::TURNS {
                let [result, _] =
                    R::apply(values, x.decode(inputs[turn].0), y.decode(inputs[turn].1));
                if is_mine[turn] {
                    thread.store(z_at(turn), result);
                }
            }
        }
    }
}
