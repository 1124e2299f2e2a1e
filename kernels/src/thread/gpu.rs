//! [`Thread`] on the GPU.
//!
//! Rust has no address spaces, so memory is accessed by inline assembly. ptxas sees ordinary
//! instructions: it folds constant offsets into them and schedules them freely. To LLVM a load is
//! `pure` and `readonly`, so it may be merged or dropped but never crosses a store or a barrier.

use core::arch::{asm, nvptx};
use core::marker::PhantomData;
use core::mem::{MaybeUninit, transmute_copy};
use core::ops::Range;

use crate::{Kernel, Target, Thread, WARP};

const ALL_LANES: u32 = u32::MAX;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn warp_sync(lanes: u32);
    #[link_name = "llvm.nvvm.vote.any.sync"]
    safe fn vote_any(lanes: u32, condition: bool) -> bool;
    #[link_name = "llvm.nvvm.rcp.approx.ftz.f"]
    safe fn reciprocal_f32(value: f32) -> f32;
    #[link_name = "llvm.nvvm.rcp.approx.ftz.d"]
    safe fn reciprocal_f64(value: f64) -> f64;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_sync(lanes: u32, word: u32, lane: u32, last_lane: u32) -> u32;
}

/// The running thread of a launch of `K`.
#[derive(Clone, Copy)]
pub struct GpuThread<K>(PhantomData<K>);

impl<K: Kernel> GpuThread<K> {
    const COPIES_ASYNCHRONOUSLY: bool = !matches!(K::TARGET, Target::Sm75);

    /// The thread that calls this.
    pub const CURRENT: Self = Self(PhantomData);
}

/// The registers that hold a value in one access.
enum Registers {
    One16,
    One32,
    Two32,
    Four32,
    One64,
    Two64,
}

impl Registers {
    /// Registers as wide as the parts of `V`, so that nothing needs packing or unpacking.
    const fn of<V>() -> Self {
        match (size_of::<V>(), align_of::<V>() >= 8) {
            (2, _) => Self::One16,
            (4, _) => Self::One32,
            (8, false) => Self::Two32,
            (16, false) => Self::Four32,
            (8, true) => Self::One64,
            (16, true) => Self::Two64,
            _ => panic!("memory is accessed in values of 2, 4, 8 or 16 bytes"),
        }
    }
}

/// Expands to `load!` or `store!` with the instruction suffix and the registers that suit `V`.
macro_rules! in_registers {
    ($access:ident!$arguments:tt) => {
        match const { Registers::of::<V>() } {
            Registers::One16 => $access!($arguments, ".b16", "{}", reg16 u16: a),
            Registers::One32 => $access!($arguments, ".b32", "{}", reg32 u32: a),
            Registers::Two32 => $access!($arguments, ".v2.b32", "{{{}, {}}}", reg32 u32: a b),
            Registers::Four32 => {
                $access!($arguments, ".v4.b32", "{{{}, {}, {}, {}}}", reg32 u32: a b c d)
            }
            Registers::One64 => $access!($arguments, ".b64", "{}", reg64 u64: a),
            Registers::Two64 => $access!($arguments, ".v2.b64", "{{{}, {}}}", reg64 u64: a b),
        }
    };
}

macro_rules! load {
    (
        ($space:literal, $address_class:ident $address:expr),
        $suffix:literal, $operands:literal, $class:ident $word:ty: $($part:ident)+
    ) => {{
        $(let $part: MaybeUninit<$word>;)+
        asm!(
            concat!("ld.", $space, $suffix, " ", $operands, ", [{}];"),
            $(out($class) $part,)+
            in($address_class) $address,
            options(pure, readonly, nostack),
        );
        transmute_copy(&[$($part),+])
    }};
}

macro_rules! store {
    (
        ($space:literal, $address_class:ident $address:expr, $value:expr),
        $suffix:literal, $operands:literal, $class:ident $word:ty: $($part:ident)+
    ) => {{
        let [$($part),+]: [MaybeUninit<$word>; _] = transmute_copy(&$value);
        asm!(
            concat!("st.", $space, $suffix, " [{}], ", $operands, ";"),
            in($address_class) $address,
            $(in($class) $part,)+
            options(nostack),
        );
    }};
}

/// The address in the shared window of element `index` of an array of `V`.
#[inline(always)]
fn shared_address<V>(index: u32) -> u32 {
    let base: u32;
    // SAFETY: only takes the address of the array that every module's header declares.
    unsafe { asm!("mov.u32 {}, shared;", out(reg32) base, options(pure, nomem, nostack)) };
    base + index * size_of::<V>() as u32
}

impl<K: Kernel> Thread for GpuThread<K> {
    #[inline(always)]
    fn index(self) -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_thread_idx_x() }
    }

    #[inline(always)]
    fn threads(self) -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_block_dim_x() }
    }

    #[inline(always)]
    fn block(self) -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_block_idx_x() }
    }

    #[inline(always)]
    fn blocks(self) -> u32 {
        // SAFETY: reads a special register.
        unsafe { nvptx::_grid_dim_x() }
    }

    #[inline(always)]
    fn await_earlier_kernels(self) {
        // SAFETY: only waits. It is not `nomem`, so no access to memory crosses it.
        unsafe { asm!("griddepcontrol.wait;", options(nostack)) }
    }

    #[inline(always)]
    fn admit_next_kernel(self) {
        // SAFETY: the next kernel still waits for this one to end before it touches memory.
        unsafe { asm!("griddepcontrol.launch_dependents;", options(nostack)) }
    }

    #[inline(always)]
    fn barrier(self) {
        // SAFETY: touches no memory; the emulator checks that every thread arrives.
        unsafe { nvptx::_syncthreads() }
    }

    #[inline(always)]
    fn barrier_between_roles(self) {
        // SAFETY: as for `barrier`.
        unsafe { asm!("barrier.sync 0;", options(nostack)) }
    }

    #[inline(always)]
    fn warp_barrier(self) {
        warp_sync(ALL_LANES);
    }

    #[inline(always)]
    fn any(self, condition: bool) -> bool {
        vote_any(ALL_LANES, condition)
    }

    #[inline(always)]
    fn shuffle_word(self, word: u32, lane: u32) -> u32 {
        shuffle_sync(ALL_LANES, word, lane, WARP - 1)
    }

    #[inline(always)]
    fn warp_max(self, value: i32) -> i32 {
        let max;
        // SAFETY: touches only registers. It is not `pure`, as the whole warp has to run it.
        unsafe {
            asm!(
                "redux.sync.max.s32 {}, {}, -1;",
                out(reg32) max,
                in(reg32) value,
                options(nomem, nostack),
            );
        }
        max
    }

    #[inline(always)]
    fn rough_reciprocal<R: crate::Real>(self, value: R) -> R {
        R::from_f64(match size_of::<R>() {
            4 => reciprocal_f32(value.to_f64() as f32).into(),
            _ => reciprocal_f64(value.to_f64()),
        })
    }

    #[inline(always)]
    unsafe fn load<V: Copy>(self, address: *const V) -> V {
        // SAFETY: the caller vouches for the address, and the registers are as large as `V`.
        unsafe { in_registers!(load!("global", reg64 address)) }
    }

    #[inline(always)]
    unsafe fn store<V: Copy>(self, address: *mut V, value: V) {
        // SAFETY: the caller vouches for the address, and the registers are as large as `V`.
        unsafe { in_registers!(store!("global", reg64 address, value)) }
    }

    #[inline(always)]
    unsafe fn load_shared<V: Copy>(self, index: u32) -> V {
        // SAFETY: the caller vouches for the index, and the registers are as large as `V`.
        unsafe { in_registers!(load!("shared", reg32 shared_address::<V>(index))) }
    }

    #[inline(always)]
    unsafe fn peek_shared_at<V: Copy>(self, offset: u32) -> V {
        // SAFETY: the caller vouches for the offset, and the registers are as large as `V`.
        unsafe { in_registers!(load!("shared", reg32 shared_address::<u8>(offset))) }
    }

    #[inline(always)]
    unsafe fn store_shared<V: Copy>(self, index: u32, value: V) {
        // SAFETY: the caller vouches for the index, and the registers are as large as `V`.
        unsafe { in_registers!(store!("shared", reg32 shared_address::<V>(index), value)) }
    }

    #[inline(always)]
    unsafe fn store_shared_at<V: Copy>(self, offset: u32, value: V) {
        // SAFETY: the caller vouches for the offset, and the registers are as large as `V`.
        unsafe { in_registers!(store!("shared", reg32 shared_address::<u8>(offset), value)) }
    }

    #[inline(always)]
    fn prefetch<V>(self, address: *const V) {
        // SAFETY: a hint, which reads nothing and cannot fault.
        unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(nomem, nostack)) }
    }

    #[inline(always)]
    unsafe fn arrive(self, counter: *mut u32, total: u32) -> bool {
        let last = total - 1;
        let earlier: u32;
        // SAFETY: the caller vouches for the counter. `inc` wraps to 0 from its operand.
        unsafe {
            asm!(
                "atom.acq_rel.gpu.global.inc.u32 {}, [{}], {};",
                out(reg32) earlier,
                in(reg64) counter,
                in(reg32) last,
                options(nostack),
            );
        }
        earlier == last
    }

    #[inline(always)]
    unsafe fn take_ticket(self, counter: *mut u32, total: u32) -> u32 {
        let ticket;
        // SAFETY: the caller vouches for the counter. `inc` wraps to 0 from its operand.
        unsafe {
            asm!(
                "atom.relaxed.gpu.global.inc.u32 {}, [{}], {};",
                out(reg32) ticket,
                in(reg64) counter,
                in(reg32) total - 1,
                options(nostack),
            );
        }
        ticket
    }

    #[inline(always)]
    unsafe fn release(self, flag: *mut u32, value: u32) {
        // SAFETY: the caller vouches for the flag.
        unsafe { store!(("release.gpu.global", reg64 flag, value), ".b32", "{}", reg32 u32: a) }
    }

    #[inline(always)]
    unsafe fn acquire(self, flag: *const u32) -> u32 {
        let value;
        // SAFETY: the caller vouches for the flag. It is not `pure`, so it is read every time.
        unsafe {
            asm!(
                "ld.acquire.gpu.global.b32 {}, [{}];",
                out(reg32) value,
                in(reg64) flag,
                options(nostack),
            );
        }
        value
    }

    #[inline(always)]
    unsafe fn post(self, slot: *mut u64, word: u64) {
        // SAFETY: the caller vouches for the slot.
        unsafe { store!(("relaxed.gpu.global", reg64 slot, word), ".b64", "{}", reg64 u64: a) }
    }

    #[inline(always)]
    unsafe fn poll(self, slot: *const u64) -> u64 {
        let word;
        // SAFETY: the caller vouches for the slot. It is not `pure`, so it is read every time.
        unsafe {
            asm!(
                "ld.relaxed.gpu.global.b64 {}, [{}];",
                out(reg64) word,
                in(reg64) slot,
                options(nostack),
            );
        }
        word
    }

    #[inline(always)]
    fn keep_waiting(self) {}

    #[inline(always)]
    unsafe fn set_milestones(self, indices: Range<u32>) {
        let mut index = indices.start + self.index();
        while index < indices.end {
            let at = shared_address::<u64>(index);
            // SAFETY: the caller gives up the word.
            unsafe {
                asm!("mbarrier.init.shared.b64 [{}], {};", in(reg32) at, const WARP, options(nostack));
            }
            index += self.threads();
        }
        self.barrier();
    }

    #[inline(always)]
    unsafe fn reach_milestone(self, index: u32) {
        let at = shared_address::<u64>(index);
        // SAFETY: the caller has set the milestone.
        unsafe { asm!("mbarrier.arrive.shared.b64 _, [{}];", in(reg32) at, options(nostack)) };
    }

    #[inline(always)]
    unsafe fn await_milestone(self, index: u32) {
        let mut is_reached = 0_u32;
        while is_reached == 0 {
            // SAFETY: the caller has set the milestone.
            unsafe {
                asm!(
                    "{{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [{at}], 0; \
                     selp.u32 {is_reached}, 1, 0, p; }}",
                    at = in(reg32) shared_address::<u64>(index),
                    is_reached = out(reg32) is_reached,
                    options(nostack),
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn copy_async<V: Copy>(self, shared_index: u32, address: *const V) {
        macro_rules! copy {
            ($cached:literal) => {
                asm!(
                    concat!("cp.async.", $cached, ".shared.global [{}], [{}], {};"),
                    in(reg32) shared_address::<V>(shared_index),
                    in(reg64) address,
                    const size_of::<V>(),
                    options(nostack),
                )
            };
        }
        // SAFETY: the caller vouches for both ends.
        unsafe {
            match size_of::<V>() {
                _ if !Self::COPIES_ASYNCHRONOUSLY => {
                    self.store_shared(shared_index, self.load(address));
                }
                // Only the widest copy can bypass the first-level cache.
                16 => copy!("cg"),
                _ => copy!("ca"),
            }
        }
    }

    #[inline(always)]
    fn commit_copies(self) {
        if Self::COPIES_ASYNCHRONOUSLY {
            // SAFETY: only groups copies that were started already.
            unsafe { asm!("cp.async.commit_group;", options(nostack)) };
        }
    }

    #[inline(always)]
    fn wait_copies<const PENDING: usize>(self) {
        if Self::COPIES_ASYNCHRONOUSLY {
            // SAFETY: only waits.
            unsafe { asm!("cp.async.wait_group {};", const PENDING, options(nostack)) };
        }
    }

    #[inline(always)]
    unsafe fn shrink_registers<const COUNT: u32>(self) {
        // SAFETY: the caller's.
        unsafe { asm!("setmaxnreg.dec.sync.aligned.u32 {};", const COUNT, options(nostack)) }
    }

    #[inline(always)]
    unsafe fn grow_registers<const COUNT: u32>(self) {
        // SAFETY: the caller's.
        unsafe { asm!("setmaxnreg.inc.sync.aligned.u32 {};", const COUNT, options(nostack)) }
    }

    #[inline(always)]
    fn narrow_pair(self, [low, high]: [f32; 2]) -> u32 {
        let word;
        // SAFETY: touches only registers.
        unsafe {
            asm!(
                "cvt.rn.f16x2.f32 {}, {}, {};",
                out(reg32) word, in(reg32) high, in(reg32) low,
                options(pure, nomem, nostack),
            );
        }
        word
    }

    #[inline(always)]
    fn widen_pair(self, word: u32) -> [f32; 2] {
        let (low, high);
        // SAFETY: touches only registers.
        unsafe {
            asm!(
                "{{ .reg .b16 low, high; mov.b32 {{low, high}}, {};",
                "cvt.f32.f16 {}, low; cvt.f32.f16 {}, high; }}",
                in(reg32) word, out(reg32) low, out(reg32) high,
                options(pure, nomem, nostack),
            );
        }
        [low, high]
    }

    #[inline(always)]
    fn mma_f64(self, a: [f64; 2], b: f64, c: [f64; 4]) -> [f64; 4] {
        let mut d = [0.0; 4];
        // SAFETY: touches only registers. It is not `pure`, which would let it sink into a branch
        // that part of the warp takes.
        unsafe {
            asm!(
                "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 \
                 {{{}, {}, {}, {}}}, {{{}, {}}}, {{{}}}, {{{}, {}, {}, {}}};",
                out(reg64) d[0], out(reg64) d[1], out(reg64) d[2], out(reg64) d[3],
                in(reg64) a[0], in(reg64) a[1],
                in(reg64) b,
                in(reg64) c[0], in(reg64) c[1], in(reg64) c[2], in(reg64) c[3],
                options(nomem, nostack),
            );
        }
        d
    }

    #[inline(always)]
    fn mma_f64_pair(self, a: [[f64; 2]; 2], b: [f64; 2], c: [f64; 4]) -> [f64; 4] {
        let mut d = [0.0; 4];
        // SAFETY: as in `mma_f64`.
        unsafe {
            asm!(
                "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 \
                 {{{}, {}, {}, {}}}, {{{}, {}, {}, {}}}, {{{}, {}}}, {{{}, {}, {}, {}}};",
                out(reg64) d[0], out(reg64) d[1], out(reg64) d[2], out(reg64) d[3],
                in(reg64) a[0][0], in(reg64) a[0][1], in(reg64) a[1][0], in(reg64) a[1][1],
                in(reg64) b[0], in(reg64) b[1],
                in(reg64) c[0], in(reg64) c[1], in(reg64) c[2], in(reg64) c[3],
                options(nomem, nostack),
            );
        }
        d
    }
}
