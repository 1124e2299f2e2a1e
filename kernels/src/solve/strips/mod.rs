//! Solves of up to several hundred rows in one launch, on the FP64 tensor cores.
//!
//! A block takes a panel of right-hand sides through the whole triangle, and a warp takes a strip
//! of 16 rows of it, in the accumulators of the tensor cores. At each step one warp finds its
//! strip's unknowns by substitution and leaves them in shared memory; the warps below then take
//! them out of their strips. No two warps need the same part of A, so that goes from global memory
//! straight to registers, in any layout. Warps wait for milestones, not for each other: one that
//! has finished a strip starts on its next and catches up while the chain goes on.
//!
//! Where that chain of steps is all that takes time, a block first tries a shorter one, by the
//! [inverses](inverse) of the diagonal blocks, and keeps the outcome only if it is as accurate.
//!
//! Single precision is widened as it is loaded: the tensor cores are as fast on `f64` as the
//! ordinary units are on `f32`, and need far fewer loads from shared memory.

mod inverse;
mod strip;
mod worker;

use strip::{PARTS, ROWS, Strip, tile_width};
use worker::{DIAGONAL, PITCH, Worker};

use super::system::System;
use crate::{Geometry, Kernel, Kind, Limits, Mat, Name, Scalar, Target, Thread, WARP};

/// A [`System`] with one triangle, turned so that it is the lower one, in panels of `TILES` tiles.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Strips<T, const TILES: usize> {
    system: System<T>,
    /// Blocks along the columns of B.
    panels: u32,
    /// [`Self::WIDTH`], where the compiler does not see it and so leaves loops over it rolled.
    width: u32,
    warps: u32,
    tries_inverses: bool,
}

impl<T: Scalar, const TILES: usize> Strips<T, TILES> {
    /// Right-hand sides for each block.
    pub const WIDTH: usize = TILES * tile_width::<T>() as usize;
    /// The warps that a multiprocessor has registers for.
    pub const MAX_WARPS: u32 = match (T::KIND, TILES) {
        (Kind::F32, _) | (Kind::F64, 1) | (Kind::C32, 2) => 16,
        _ => 12,
    };

    /// What a block of `warps` takes.
    pub fn shared_bytes(order: usize, warps: u32) -> u32 {
        Self::diagonal((order as u32).div_ceil(ROWS), warps) * size_of::<T>() as u32
    }

    /// `B ← α·A⁻¹·B` for a triangular A, with at most `warps` warps in a block.
    pub fn new(alpha: T, mut a: Mat<T>, mut b: Mat<T>, warps: u32) -> Self {
        if !a.layout.is_lower() {
            (a, b) = (a.reversed(), b.reversed());
        }
        let strips = a.rows().div_ceil(ROWS as usize) as u32;
        let warps = strips.div_ceil(strips.div_ceil(warps.clamp(1, Self::MAX_WARPS)));
        let panels = b.cols().div_ceil(Self::WIDTH) as u32;
        Self {
            system: System::triangular(alpha, a, b),
            panels,
            width: Self::WIDTH as u32,
            warps,
            tries_inverses: false,
        }
    }

    /// The same, but if `wanted` and panels are of one tile, each block first tries the inverses
    /// of the diagonal blocks: more arithmetic for a shorter chain.
    pub fn trying_inverses(self, wanted: bool) -> Self {
        Self { tries_inverses: wanted, ..self }
    }

    #[inline(always)]
    fn strips(&self) -> u32 {
        (self.system.a.rows() as u32).div_ceil(ROWS)
    }

    /// The elements of shared memory before the diagonal block of `warp`.
    #[inline(always)]
    fn diagonal(strips: u32, warp: u32) -> u32 {
        let bytes = strips * (2 + (TILES * PARTS) as u32 * PITCH) * 8;
        bytes.div_ceil(size_of::<T>() as u32) + warp * DIAGONAL
    }

    /// Solves the panel, with the first half of the milestones.
    #[inline(always)]
    unsafe fn solve_by_substitution(&self, mut worker: Worker<impl Thread, T, TILES>, warp: u32) {
        let (thread, mut mine, mut needs_care) = (worker.thread, warp, false);
        // SAFETY: a milestone follows the writing of a strip's unknowns.
        unsafe {
            thread.set_milestones(0..self.strips());
            while mine < self.strips() {
                worker.forget_addresses();
                let (mut strip, factor) = worker.load(mine);
                worker.eliminate(mine, &mut strip, 0);
                thread.wait_copies::<0>();
                let keep = |part, unknowns| worker.keep(mine, part, unknowns);
                if needs_care {
                    worker.solve_with_care(mine, strip);
                } else if !strip.substitute(thread, 0, |part| worker.diagonal(part), factor, keep) {
                    // Starting the strip again is rare, and cheaper than always keeping a copy.
                    needs_care = true;
                    continue;
                }
                thread.reach_milestone(mine);
                thread.warp_barrier();
                worker.forget_addresses();
                worker.store(mine);
                mine += self.warps;
            }
        }
    }

    /// Solves the panel, with the second half of the milestones, and says so; or finds that the
    /// inverses will not do, and leaves B as it was.
    #[inline(always)]
    unsafe fn solve_by_inverses(
        &self,
        mut worker: Worker<impl Thread, T, TILES>,
        warp: u32,
    ) -> bool {
        let (thread, strips) = (worker.thread, self.strips());
        let (mut mine, mut is_solved) = (warp, true);
        // A warp's verdict takes the place of its last diagonal block.
        let verdict = |warp: u32| Self::diagonal(strips, warp) * (size_of::<T>() / 4) as u32;
        // SAFETY: a milestone follows the writing of a strip's unknowns, a barrier the verdicts.
        unsafe {
            thread.set_milestones(strips..2 * strips);
            while mine < strips {
                worker.forget_addresses();
                let (mut strip, factor) = worker.load(mine);
                thread.wait_copies::<0>();
                let inverse = worker.invert(mine, factor);
                worker.eliminate(mine, &mut strip, strips);
                let mut unknowns = Strip::ZERO;
                for (part, &entries) in inverse.iter().enumerate() {
                    unknowns.add_product(thread, entries, strip.0[part], part / 2);
                }
                for (part, &pairs) in unknowns.0.iter().enumerate() {
                    worker.keep(mine, part, pairs);
                }
                thread.reach_milestone(strips + mine);
                is_solved &= worker.is_solved(strip, unknowns, factor);
                mine += self.warps;
            }
            let has_failed = thread.any(!is_solved);
            thread.warp_barrier();
            if worker.lane == 0 {
                thread.store_shared(verdict(warp), u32::from(has_failed));
            }
            thread.await_milestone(2 * strips - 1);
            thread.barrier();
            if thread.any(thread.load_shared::<u32>(verdict(worker.lane.min(self.warps - 1))) != 0)
            {
                return false;
            }
            mine = warp;
            while mine < strips {
                worker.store(mine);
                mine += self.warps;
            }
        }
        true
    }
}

impl<T: Scalar, const TILES: usize> Kernel for Strips<T, TILES> {
    const NAME: Name = Name { family: "solve_strips", element: T::KIND, variant: &[TILES] };
    const TARGET: Target = Target::Sm90;
    const MAX_THREADS: u32 = Self::MAX_WARPS * WARP;
    const MIN_BLOCKS: Option<u32> = Some(1);

    fn geometry(&self, _: &Limits) -> Geometry {
        let blocks = self.system.b.count() * self.panels as usize;
        let shared_bytes = Self::shared_bytes(self.system.a.rows(), self.warps);
        Geometry { shared_bytes, ..Geometry::new(blocks, self.warps * WARP) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let warp = thread.warp();
        let matrix = (thread.block() / self.panels) as usize;
        let first_col = (thread.block() % self.panels) as usize * self.width as usize;
        let diagonal = Self::diagonal(self.strips(), warp);
        // SAFETY: the block has that panel, and each warp its own strips and diagonal block.
        unsafe {
            let worker = Worker::new(thread, &self.system, matrix, first_col, self.width, diagonal);
            if !(TILES == 1 && self.tries_inverses && self.solve_by_inverses(worker, warp)) {
                self.solve_by_substitution(worker, warp);
            }
        }
    }
}
