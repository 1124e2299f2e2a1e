//! Hopper's bulk copies and warpgroup products, as operations on slices of a tile.

use core::arch::asm;

use super::fast::{ALIGNMENT, STAGE_BYTES, STAGES};
use super::pack::Packed;
use super::{SLICE, Sums};
use crate::{Thread, WARP};

/// Half of the lines of a slice.
const HALF_BYTES: u32 = Packed::SLICE_BYTES / 2;

/// One thread's position in a queue of slices in shared memory. The queues of a cluster's blocks move
/// together, and hold the same right operand.
pub struct Ring {
    base: u32,
    /// The blocks in the cluster.
    team: u32,
    stage: u32,
    /// Whether it has gone round an odd number of times.
    lap: u32,
}

impl Ring {
    /// An empty queue that one thread pushes to and `warps` warps take from.
    ///
    /// # Safety
    /// The whole cluster, of `team` blocks, calls this, and has [`SHARED_BYTES`](super::fast::SHARED_BYTES).
    #[inline(always)]
    pub unsafe fn new(thread: impl Thread, warps: u32, team: u32) -> Self {
        let shared: u32;
        // SAFETY: the caller's. No block uses a barrier before all have initialised theirs.
        unsafe {
            asm!("mov.u32 {}, shared;", out(reg32) shared, options(pure, nomem, nostack));
            let ring =
                Self { base: (shared + ALIGNMENT - 1) & !(ALIGNMENT - 1), team, stage: 0, lap: 0 };
            if thread.index() < STAGES {
                asm!(
                    "mbarrier.init.shared::cta.b64 [{}], 1;",
                    "mbarrier.init.shared::cta.b64 [{}], {};",
                    "fence.mbarrier_init.release.cluster;",
                    "fence.proxy.async.shared::cta;",
                    in(reg32) ring.filled(thread.index()),
                    in(reg32) ring.emptied(thread.index()), in(reg32) warps * team,
                    options(nostack),
                );
            }
            asm!("barrier.cluster.arrive.relaxed;", "barrier.cluster.wait;", options(nostack));
            ring
        }
    }

    /// Waits for room, and starts copying a slice of each packed operand.
    ///
    /// # Safety
    /// Both are in global memory, and every block of the cluster pushes the same `right`.
    #[inline(always)]
    pub unsafe fn push(&mut self, thread: impl Thread, [left, right]: [*const u8; 2]) {
        let (Stage(start), filled) = (self.current(), self.filled(self.stage));
        let copy = |operand: u32, source: *const u8| {
            // SAFETY: as below.
            unsafe {
                asm!(
                    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}], {}, [{}];",
                    in(reg32) start + operand * Packed::SLICE_BYTES, in(reg64) source,
                    const Packed::SLICE_BYTES, in(reg32) filled,
                    options(nostack),
                );
            }
        };
        // SAFETY: after the wait every warp of the cluster has left the stage, and the caller vouches
        // for the sources.
        unsafe {
            wait(self.emptied(self.stage), self.lap ^ 1);
            asm!(
                "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};",
                in(reg32) filled, const STAGE_BYTES,
                options(nostack),
            );
            copy(0, left);
            if self.team == 1 {
                copy(1, right);
            } else {
                let own = thread.block() % 2 * HALF_BYTES;
                asm!(
                    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [{}], [{}], {}, [{}], {};",
                    in(reg32) start + Packed::SLICE_BYTES + own, in(reg64) right.add(own as usize),
                    const HALF_BYTES, in(reg32) filled, in(reg16) 0b11_u16,
                    options(nostack),
                );
            }
        }
        self.advance();
    }

    /// Waits until every slice has been released, after which no other block uses this one's memory.
    ///
    /// # Safety
    /// This is the thread that pushes.
    #[inline(always)]
    pub unsafe fn drain(mut self) {
        for _ in 0..STAGES {
            // SAFETY: the barrier is initialised.
            unsafe { wait(self.emptied(self.stage), self.lap ^ 1) };
            self.advance();
        }
    }

    /// Waits for the next slice.
    ///
    /// # Safety
    /// It is pushed, and this warp holds fewer than all the stages.
    #[inline(always)]
    pub unsafe fn take(&mut self) -> Stage {
        let stage = self.current();
        // SAFETY: the barrier is initialised.
        unsafe { wait(self.filled(self.stage), self.lap) };
        self.advance();
        stage
    }

    /// Gives back the slice after which this warp has taken `age` others.
    ///
    /// # Safety
    /// The warp is done with it, and does this once.
    #[inline(always)]
    pub unsafe fn release(&self, thread: impl Thread, age: u32) {
        let member = thread.index() % WARP;
        let stage = self.stage.checked_sub(age + 1).unwrap_or(self.stage + STAGES - 1 - age);
        if member < self.team {
            // SAFETY: the barrier is initialised, and its block is there until it has drained.
            unsafe {
                asm!(
                    "{{ .reg .b32 remote;",
                    "mapa.shared::cluster.u32 remote, {}, {};",
                    "mbarrier.arrive.shared::cluster.b64 _, [remote]; }}",
                    in(reg32) self.emptied(stage), in(reg32) member,
                    options(nostack),
                );
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) {
        let wraps = self.stage == STAGES - 1;
        self.stage = if wraps { 0 } else { self.stage + 1 };
        self.lap ^= u32::from(wraps);
    }

    #[inline(always)]
    fn current(&self) -> Stage {
        Stage(self.base + self.stage * STAGE_BYTES)
    }

    #[inline(always)]
    fn filled(&self, stage: u32) -> u32 {
        self.base + STAGES * STAGE_BYTES + 16 * stage
    }

    #[inline(always)]
    fn emptied(&self, stage: u32) -> u32 {
        self.filled(stage) + 8
    }
}

/// Waits until `barrier` has completed its latest phase of this `parity`.
#[inline(always)]
unsafe fn wait(barrier: u32, parity: u32) {
    let mut is_complete = 0_u32;
    while is_complete == 0 {
        // SAFETY: the caller vouches for the barrier.
        unsafe {
            asm!(
                "{{ .reg .pred complete;",
                "mbarrier.try_wait.parity.shared::cta.b64 complete, [{1}], {2};",
                "selp.u32 {0}, 1, 0, complete; }}",
                out(reg32) is_complete, in(reg32) barrier, in(reg32) parity,
                options(nostack),
            );
        }
    }
}

/// The address in shared memory of a slice of both operands.
#[derive(Clone, Copy)]
pub struct Stage(u32);

impl Stage {
    /// The high and the low halves of the 64 rows of `warpgroup`, and those of the columns.
    #[inline(always)]
    pub fn panels(self, warpgroup: u32) -> [[Panel; 2]; 2] {
        // An address in a cluster's window has the block in its high bits.
        let first = (self.0 & 0x3ffff) / 16;
        [warpgroup * HALF_BYTES, Packed::SLICE_BYTES]
            .map(|start| [0, SLICE * 2].map(|plane| Panel(first + (start + plane) / 16)))
    }
}

/// Where the `f16` of some lines of a slice start in shared memory, in units of 16 bytes.
#[derive(Clone, Copy)]
pub struct Panel(u32);

impl Panel {
    /// Describes elements `16·part..` of each line: 1024 bytes from each eight lines to the next,
    /// swizzled in 128 bytes.
    #[inline(always)]
    fn descriptor(self, part: u32) -> u64 {
        u64::from(self.0 + 2 * part + (1 << 16)) | (1024 >> 4) << 32 | 1 << 62
    }
}

/// Lets the tensor cores see what this thread has done to its [pinned](pin) sums.
///
/// # Safety
/// The whole warpgroup calls this, and likewise [`multiply`], [`commit`] and [`wait_for_all_but`].
#[inline(always)]
pub unsafe fn begin() {
    // SAFETY: the caller's.
    unsafe { asm!("wgmma.fence.sync.aligned;", options(nostack)) }
}

/// Makes a batch of the products since the last.
#[inline(always)]
pub unsafe fn commit() {
    // SAFETY: as for `begin`.
    unsafe { asm!("wgmma.commit_group.sync.aligned;", options(nostack)) }
}

/// Waits for all batches but the `LATEST`.
#[inline(always)]
pub unsafe fn wait_for_all_but<const LATEST: u32>() {
    // SAFETY: as for `begin`.
    unsafe { asm!("wgmma.wait_group.sync.aligned {};", const LATEST, options(nostack)) }
}

/// Keeps the compiler from moving a use of `sums` across this point.
#[inline(always)]
pub fn pin(sums: &mut Sums) {
    for at in 0..sums.len() {
        // SAFETY: a comment.
        unsafe { asm!("// {}", inout(reg32) sums[at], options(nostack)) };
    }
}

macro_rules! wgmma {
    ($sums:ident, $a:expr, $b:expr, $adds:expr; $first:literal $($rest:literal)*) => {
        asm!(
            concat!(
                "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {{{", $first, "}",
                $(", {", $rest, "}",)*
                "}}, {a}, {b}, {adds}, 1, 1, 0, 0;"
            ),
            inout(reg32) $sums[$first], $(inout(reg32) $sums[$rest],)*
            a = in(reg64) $a, b = in(reg64) $b, adds = const $adds as u32,
            options(nostack),
        )
    };
}

/// Starts `sums ← a·bᵀ`, or `sums ← sums + a·bᵀ` if it `ADDS`, for 64 lines of `a` and 128 of `b`.
///
/// # Safety
/// As for [`begin`]. Until the product has been waited for, the panels stay as they are, and only other
/// products use `sums`.
#[inline(always)]
pub unsafe fn multiply<const ADDS: bool>(sums: &mut Sums, a: Panel, b: Panel) {
    // SAFETY: the caller's.
    unsafe {
        multiply_part::<ADDS>(sums, a.descriptor(0), b.descriptor(0));
        for part in 1..SLICE / 16 {
            multiply_part::<true>(sums, a.descriptor(part), b.descriptor(part));
        }
    }
}

#[inline(always)]
unsafe fn multiply_part<const ADDS: bool>(sums: &mut Sums, a: u64, b: u64) {
    // SAFETY: the caller's.
    unsafe {
        wgmma!(sums, a, b, ADDS;
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60
            61 62 63);
    }
}
