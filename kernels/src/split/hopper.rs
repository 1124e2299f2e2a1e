//! Hopper's bulk copies and warpgroup products, as operations on steps of a tile.

use core::arch::asm;

use super::fast::{ALIGNMENT, STAGES};
use super::pack::Packed;
use super::{STEP, Sums, TILE};
use crate::{Thread, WARP};

const STAGE_BYTES: u32 = 2 * Packed::STEP_BYTES;
const PANEL_BYTES: u32 = TILE * STEP * 2;

/// One thread's position in a queue of steps in shared memory. The queues of a cluster's blocks move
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
    /// An empty queue that one thread pushes to and `warps` warps pop from. The whole cluster calls this.
    #[inline(always)]
    pub unsafe fn new(thread: impl Thread, warps: u32, team: u32) -> Self {
        let shared: u32;
        // SAFETY: the launch has the shared memory, and the barrier comes before any other use.
        unsafe {
            asm!("mov.u32 {}, shared;", out(reg32) shared, options(pure, nomem, nostack));
            let ring =
                Self { base: (shared + ALIGNMENT - 1) & !(ALIGNMENT - 1), team, stage: 0, lap: 0 };
            if thread.index() < STAGES {
                let own = Self { stage: thread.index(), ..ring };
                asm!(
                    "mbarrier.init.shared::cta.b64 [{}], 1;",
                    "mbarrier.init.shared::cta.b64 [{}], {};",
                    "fence.proxy.async;",
                    in(reg32) own.filled(), in(reg32) own.emptied(), in(reg32) warps * team,
                    options(nostack),
                );
            }
            asm!(
                "barrier.cluster.arrive.aligned;",
                "barrier.cluster.wait.aligned;",
                options(nostack)
            );
            ring
        }
    }

    /// Waits for room, and starts copying a step of each packed operand.
    #[inline(always)]
    pub unsafe fn push(&mut self, thread: impl Thread, [left, right]: [*const u8; 2]) {
        // SAFETY: every warp has left the stage, and the caller vouches for the sources.
        unsafe {
            wait(self.emptied(), self.lap ^ 1);
            asm!(
                "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};",
                in(reg32) self.filled(), const STAGE_BYTES,
                options(nostack),
            );
            self.copy(self.panel(0, 0), left);
            if self.team == 1 {
                self.copy(self.panel(1, 0), right);
            } else {
                let plane = thread.block() % 2;
                let source = right.add((plane * PANEL_BYTES) as usize);
                asm!(
                    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [{}], [{}], {}, [{}], {};",
                    in(reg32) self.panel(1, plane).0, in(reg64) source,
                    const PANEL_BYTES, in(reg32) self.filled(), in(reg16) 0b11_u16,
                    options(nostack),
                );
            }
        }
        self.advance();
    }

    #[inline(always)]
    unsafe fn copy(&self, destination: Panel, step: *const u8) {
        // SAFETY: as in `push`.
        unsafe {
            asm!(
                "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [{}], {}, [{}];",
                in(reg32) destination.0, in(reg64) step,
                const Packed::STEP_BYTES, in(reg32) self.filled(),
                options(nostack),
            );
        }
    }

    /// Waits until every step has been popped, after which no other block uses this one's memory.
    #[inline(always)]
    pub unsafe fn drain(mut self) {
        for _ in 0..STAGES {
            // SAFETY: the barrier is initialised.
            unsafe { wait(self.emptied(), self.lap ^ 1) };
            self.advance();
        }
    }

    /// Waits for the oldest step, and gives the high and the low halves of each operand.
    #[inline(always)]
    pub unsafe fn front(&self) -> [[Panel; 2]; 2] {
        // SAFETY: the barrier is initialised.
        unsafe { wait(self.filled(), self.lap) };
        [0, 1].map(|operand| [0, 1].map(|plane| self.panel(operand, plane)))
    }

    /// Says that this warp is done with the oldest step.
    #[inline(always)]
    pub unsafe fn pop(&mut self, thread: impl Thread) {
        let member = thread.index() % WARP;
        if member < self.team {
            // SAFETY: the barrier is initialised, and its block is there until it has drained.
            unsafe {
                asm!(
                    "{{ .reg .b32 remote;",
                    "mapa.shared::cluster.u32 remote, {}, {};",
                    "mbarrier.arrive.shared::cluster.b64 _, [remote]; }}",
                    in(reg32) self.emptied(), in(reg32) member,
                    options(nostack),
                );
            }
        }
        self.advance();
    }

    #[inline(always)]
    fn advance(&mut self) {
        let wraps = self.stage == STAGES - 1;
        self.stage = if wraps { 0 } else { self.stage + 1 };
        self.lap ^= u32::from(wraps);
    }

    #[inline(always)]
    fn panel(&self, operand: u32, plane: u32) -> Panel {
        Panel(self.base + self.stage * STAGE_BYTES + (2 * operand + plane) * PANEL_BYTES)
    }

    #[inline(always)]
    fn filled(&self) -> u32 {
        self.base + STAGES * STAGE_BYTES + 16 * self.stage
    }

    #[inline(always)]
    fn emptied(&self) -> u32 {
        self.filled() + 8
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

/// The address in shared memory of lines of one step of `f16`.
#[derive(Clone, Copy)]
pub struct Panel(u32);

impl Panel {
    /// The 64 lines of `warpgroup`.
    #[inline(always)]
    pub fn rows_of(self, warpgroup: u32) -> Self {
        Self(self.0 + warpgroup * (PANEL_BYTES / 2))
    }

    /// Describes elements `16·slice..` of each line: 1024 bytes from each eight lines to the next,
    /// swizzled in 128 bytes.
    #[inline(always)]
    fn descriptor(self, slice: u32) -> u64 {
        u64::from(((self.0 >> 4) & 0x3fff) + 2 * slice + (1 << 16)) | (1024 >> 4) << 32 | 1 << 62
    }
}

/// Hands `accumulators` to the tensor cores. The whole warpgroup calls this, [`multiply`] and [`end`].
#[inline(always)]
pub unsafe fn begin(accumulators: [&mut Sums; 2]) {
    pin(accumulators);
    // SAFETY: only orders the uses of registers.
    unsafe { asm!("wgmma.fence.sync.aligned;", options(nostack)) }
}

/// Waits for the products since [`begin`].
#[inline(always)]
pub unsafe fn end(accumulators: [&mut Sums; 2]) {
    // SAFETY: only waits.
    unsafe {
        asm!(
            "wgmma.commit_group.sync.aligned;",
            "wgmma.wait_group.sync.aligned 0;",
            options(nostack)
        );
    }
    pin(accumulators);
}

/// Keeps the compiler from moving a use of `accumulators` across this point.
#[inline(always)]
fn pin(accumulators: [&mut Sums; 2]) {
    let [first, second] = accumulators;
    for at in 0..first.len() {
        // SAFETY: a comment.
        unsafe {
            asm!("// {} {}", inout(reg32) first[at], inout(reg32) second[at], options(nostack))
        };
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
#[inline(always)]
pub unsafe fn multiply<const ADDS: bool>(sums: &mut Sums, a: Panel, b: Panel) {
    // SAFETY: the caller's.
    unsafe {
        multiply_slice::<ADDS>(sums, a.descriptor(0), b.descriptor(0));
        for slice in 1..STEP / 16 {
            multiply_slice::<true>(sums, a.descriptor(slice), b.descriptor(slice));
        }
    }
}

#[inline(always)]
unsafe fn multiply_slice<const ADDS: bool>(sums: &mut Sums, a: u64, b: u64) {
    // SAFETY: the caller's.
    unsafe {
        wgmma!(sums, a, b, ADDS;
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60
            61 62 63);
    }
}
