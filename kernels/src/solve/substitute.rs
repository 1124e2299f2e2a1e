//! Forward and back substitution with a triangle in any storage.
//!
//! A warp, or a part of one for orders up to 16, takes one column of B and solves it a strip of
//! rows at a time, a row to a lane. Each lane first takes out the unknowns of earlier strips; then
//! the strip's own unknowns are found in turn and passed round by shuffles.

use core::array;

use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Structure, Thread, WARP};

const THREADS: u32 = 128;
/// Elements of A that a lane has in flight.
const TURNS: usize = 4;

/// `B ← α·A⁻¹·B` for a batch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Substitute<T> {
    /// Not zero.
    pub alpha: T,
    /// The triangles.
    pub a: Mat<T>,
    /// The right-hand sides, and then the solutions.
    pub b: Mat<T>,
}

impl<T: Scalar> Substitute<T> {
    /// Lanes for each column of B.
    #[inline(always)]
    fn width(&self) -> u32 {
        (self.a.rows().min(WARP as usize) as u32).next_power_of_two()
    }
}

impl<T: Scalar> Kernel for Substitute<T> {
    const NAME: Name = Name { family: "substitute", element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(4);

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry::new(
            (self.b.cols() * self.b.count()).div_ceil((THREADS / self.width()) as usize),
            THREADS,
        )
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (order, width, layout) = (self.a.rows(), self.width(), self.a.layout);
        let column =
            (thread.block() as usize * THREADS as usize + thread.index() as usize) >> width.ilog2();
        let (matrix, col) = (column / self.b.cols(), column % self.b.cols());
        let lane = thread.index() & (width - 1);
        let first_lane = thread.index() % WARP - lane;
        // Unknowns are numbered in the order in which they are found.
        let index = |unknown: usize| if layout.is_lower() { unknown } else { order - 1 - unknown };
        let (reach, divides) =
            (layout.below.max(layout.above), layout.structure != Structure::UnitDiagonal);

        // SAFETY: only stored elements are touched. A column of B belongs to one warp, and a
        // barrier lies between the write of an unknown and its reads.
        unsafe {
            let (a, b) = (
                self.a.fetch(thread, matrix.min(self.b.count() - 1)),
                self.b.fetch(thread, matrix.min(self.b.count() - 1)),
            );
            let mut strip = 0;
            while strip < order {
                let mine = strip + lane as usize;
                let is_live = matrix < self.b.count() && mine < order;
                let depends_on =
                    |unknown: usize| is_live && unknown < mine && mine - unknown <= reach;
                let entry =
                    |unknown: usize| a.decode(thread.load(a.at(index(mine), index(unknown))));
                let unknown_at = |unknown: usize| b.at(index(unknown), col);
                let mut value = if is_live {
                    thread.load(unknown_at(mine)).scaled(self.alpha)
                } else {
                    T::ZERO
                };
                let diagonal = if is_live && divides { entry(mine) } else { T::ONE };

                for first in (strip.saturating_sub(reach)..strip).step_by(TURNS) {
                    let terms: [_; TURNS] = array::from_fn(|turn| match first + turn {
                        unknown if unknown < strip && depends_on(unknown) => {
                            (entry(unknown), thread.load(unknown_at(unknown)))
                        }
                        _ => (T::ZERO, T::ZERO),
                    });
                    value = terms.iter().fold(value, |value, &(entry, x)| (-entry).fma(x, value));
                }

                let steps = (order - strip).min(width as usize);
                for first in (0..steps).step_by(TURNS) {
                    let unknown = |turn: usize| strip + first + turn;
                    let entries: [_; TURNS] = array::from_fn(|turn| {
                        if depends_on(unknown(turn)) { entry(unknown(turn)) } else { T::ZERO }
                    });
                    for (turn, &entry) in entries.iter().enumerate() {
                        if first + turn < steps {
                            if divides && mine == unknown(turn) {
                                value = value.divide(diagonal);
                            }
                            let x = thread.shuffle(value, first_lane + (first + turn) as u32);
                            value = if depends_on(unknown(turn)) {
                                (-entry).fma(x, value)
                            } else {
                                value
                            };
                        }
                    }
                }
                if is_live {
                    thread.store(unknown_at(mine), value);
                }
                thread.warp_barrier();
                strip += width as usize;
            }
        }
    }
}
