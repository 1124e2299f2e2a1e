//! A warp to each few matrices, which it holds in registers.
//!
//! A few lanes share the rows of a matrix, whose columns are taken in strips of four. Rows never
//! move: an exchange only renumbers them. What is final goes to a tile in shared memory, from where
//! everyone who needs it reads it by broadcast. The loop over strips is not unrolled, so an
//! instance is small and does only the work of the order at hand.
//!
//! A row has three numbers: its *position* in the matrix, its *slot* in the tile, and its *holder*,
//! which says whose registers it is in.

mod factor;
mod invert;
mod overhang;
mod search;
mod shape;
mod substitute;
mod team;
mod transfer;

pub use overhang::Overhang;
use shape::Shaped;
pub use shape::{ORDERS, Shape};
use team::Team;

use super::{Job, Task};
use crate::{Geometry, Kernel, Limits, Name, Scalar, Target, Thread, WARP};

/// Warps in a block. They share nothing.
const TEAMS: u32 = 2;

/// A [`Job`] whose matrices are square and fit the [`Shape`] for order `N`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PerWarp<T, const N: usize>(pub Job<T>);

impl<T: Scalar, const N: usize> Shaped for PerWarp<T, N> {
    const SHAPE: Shape = Shape::of::<T>(N);
}

impl<T: Scalar, const N: usize> Kernel for PerWarp<T, N> {
    const NAME: Name = Name { family: "lu_warp", element: T::KIND, variant: &[N] };
    const MAX_THREADS: u32 = TEAMS * WARP;
    const MIN_BLOCKS: Option<u32> = Some(Self::SHAPE.resident_warps / TEAMS);
    const TARGET: Target = Self::SHAPE.target();

    fn geometry(&self, _: &Limits) -> Geometry {
        Self::SHAPE.geometry(self.0.input.count(), Self::SHAPE.regions())
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let &Job { task, ref input, ref output, ref b, ref record } = &self.0;
        // Each phase derives its addresses anew, which leaves the registers to the matrix.
        let next_phase = || Team::<T, _, Self>::new(thread, input, const { Self::SHAPE.regions() });
        let team = next_phase();
        if team.count == 0 {
            return;
        }
        let mut x = team.zeros();
        // SAFETY: the whole team takes each phase, in an order that meets their conditions.
        unsafe {
            let pivots = team.load_pivots(record, task == Task::InvertFactors);
            team.load(input, &mut x);
            let team = next_phase();
            if task == Task::InvertFactors {
                team.adopt_factors(&pivots, &x);
            } else {
                team.factorize(&mut x, &mut team.own_rows(), 0);
            }
            let team = next_phase();
            team.report(record);
            if task == Task::Factorize {
                team.store_pivots(record);
                team.substitute(b);
                team.collect_factors(&mut x);
            } else {
                team.invert(&mut x);
            }
            next_phase().store(&mut x, task != Task::Factorize, output);
        }
    }
}
