//! The thin layer between kernel bodies and the hardware.

#[cfg(target_arch = "nvptx64")]
pub mod gpu;

use core::ops::Range;

use crate::{Element, Real};

/// Threads in a warp.
pub const WARP: u32 = 32;

/// One thread of a launch.
///
/// Memory is accessed in values of 2, 4, 8 or 16 bytes, aligned to their size.
pub trait Thread: Copy {
    /// This thread's position in its block.
    fn index(self) -> u32;
    /// Threads in a block.
    fn threads(self) -> u32;
    /// This block's position in the grid.
    fn block(self) -> u32;
    /// Blocks in the grid.
    fn blocks(self) -> u32;

    /// Waits for the kernels ahead in the stream to end, which a thread has to do before it touches
    /// global memory. It is for a kernel that [waits by itself](crate::Kernel::WAITS_BY_ITSELF), whose
    /// target is [`Sm90`](crate::Target::Sm90) or later.
    fn await_earlier_kernels(self);
    /// Lets the next kernel's blocks take any room there is, once every block has called this or ended.
    /// The kernel's target is [`Sm90`](crate::Target::Sm90) or later.
    #[inline(always)]
    fn admit_next_kernel(self) {}

    /// Waits for every thread of the block and makes their writes visible to each other.
    fn barrier(self);
    /// A [`Thread::barrier`] for warps with different roles, each of which has its own call.
    fn barrier_between_roles(self);
    /// Waits for every thread of the warp and makes their writes visible to each other.
    fn warp_barrier(self);
    /// The `word` of lane `lane`. Every thread of the warp takes part.
    fn shuffle_word(self, word: u32, lane: u32) -> u32;

    /// The largest `value` of any lane. Every thread of the warp takes part, and the kernel's
    /// target is [`Sm80`](crate::Target::Sm80) or later.
    fn warp_max(self, value: i32) -> i32;
    /// `1 / value` to about 20 bits, where neither is subnormal.
    fn rough_reciprocal<R: Real>(self, value: R) -> R;

    /// Reads global memory.
    ///
    /// # Safety
    /// `address` is valid and aligned, and no other thread is writing it.
    unsafe fn load<V: Copy>(self, address: *const V) -> V;
    /// Writes global memory.
    ///
    /// # Safety
    /// `address` is valid and aligned, and no other thread is using it, except to store the same.
    unsafe fn store<V: Copy>(self, address: *mut V, value: V);
    /// Reads the block's shared memory as an array of `V`.
    ///
    /// # Safety
    /// `index` is within the launch's shared memory and was written before the last barrier, or
    /// by this thread.
    unsafe fn load_shared<V: Copy>(self, index: u32) -> V;
    /// Writes the block's shared memory as an array of `V`.
    ///
    /// # Safety
    /// `index` is within the launch's shared memory and no other thread is using it.
    unsafe fn store_shared<V: Copy>(self, index: u32, value: V);
    /// Counts an arrival, out of `total`, and says whether it was the last; then the counter is 0
    /// again. The last arrival sees what the others wrote before theirs.
    ///
    /// # Safety
    /// `counter` is valid global memory that only this method touches during the launch.
    unsafe fn arrive(self, counter: *mut u32, total: u32) -> bool;

    /// Takes the next of `total` tickets, numbered from 0; after the last the counter is 0 again.
    ///
    /// Blocks start in no fixed order, and some only after others end. One that takes its work by
    /// ticket may wait for the work of lower tickets, whose holders have all started.
    ///
    /// # Safety
    /// `counter` is valid global memory that only this method touches during the launch.
    unsafe fn take_ticket(self, counter: *mut u32, total: u32) -> u32;
    /// Writes a flag. Whoever [acquires](Thread::acquire) the value sees what this thread wrote or
    /// saw before, which after a barrier includes the writes of its block.
    ///
    /// # Safety
    /// `flag` is valid global memory that other threads only release and acquire.
    unsafe fn release(self, flag: *mut u32, value: u32);
    /// Reads a flag that another thread may be [releasing](Thread::release).
    ///
    /// # Safety
    /// As for [`Thread::release`].
    unsafe fn acquire(self, flag: *const u32) -> u32;
    /// Writes a word, all at once, for other blocks to [poll](Thread::poll). It orders nothing
    /// else, which saves a round trip to memory on each side.
    ///
    /// # Safety
    /// `slot` is valid global memory that other threads only post and poll.
    unsafe fn post(self, slot: *mut u64, word: u64);
    /// Reads a word that another thread may be [posting](Thread::post).
    ///
    /// # Safety
    /// As for [`Thread::post`].
    unsafe fn poll(self, slot: *const u64) -> u64;
    /// Marks a turn of a loop that waits for a block with a lower ticket. The emulator, which runs
    /// each block to its end before the next, reports it as a deadlock.
    fn keep_waiting(self);

    /// Makes these 8-byte words of shared memory into milestones, by which one warp lets others go
    /// on without waiting for them. It includes a [`Thread::barrier`].
    ///
    /// # Safety
    /// The whole block calls this, and the words serve nothing else from then on. A thread comes to
    /// its next barrier only after waiting for the last of them. The kernel's target is
    /// [`Sm90`](crate::Target::Sm90) or later.
    unsafe fn set_milestones(self, indices: Range<u32>);
    /// Marks a milestone as reached. Every thread of the warp takes part.
    ///
    /// # Safety
    /// One warp reaches each milestone, and only after the one before it has been reached.
    unsafe fn reach_milestone(self, index: u32);
    /// Waits for a milestone, and then sees what the warp that reached it wrote before.
    ///
    /// # Safety
    /// The milestone has been set.
    unsafe fn await_milestone(self, index: u32);

    /// Starts copying 4, 8 or 16 bytes from global memory to shared memory, an array of `V`.
    ///
    /// It counts as a [`Thread::store_shared`] made by the [`Thread::wait_copies`] that covers it,
    /// so other threads need a barrier after that. A kernel whose target is
    /// [`Sm75`](crate::Target::Sm75) copies through registers, on every device.
    ///
    /// # Safety
    /// As for a load and a store, at any time from now until that wait.
    unsafe fn copy_async<V: Copy>(self, shared_index: u32, address: *const V);
    /// Makes a group of the copies that this thread has started since the last call, even of none.
    fn commit_copies(self);
    /// Waits for all of this thread's groups of copies but the latest `PENDING`.
    fn wait_copies<const PENDING: usize>(self);

    /// Keeps only `COUNT` registers for each thread, a multiple of 8, and frees the rest.
    ///
    /// # Safety
    /// Four whole warps call this, from a multiple of four on. The kernel's target is
    /// [`Sm90a`](crate::Target::Sm90a).
    #[inline(always)]
    unsafe fn shrink_registers<const COUNT: u32>(self) {}
    /// Waits until each thread can have `COUNT` registers, a multiple of 8.
    ///
    /// # Safety
    /// As for [`Thread::shrink_registers`], by which other warps free enough.
    #[inline(always)]
    unsafe fn grow_registers<const COUNT: u32>(self) {}

    /// Two numbers rounded to `f16`, the first in the low half. The kernel's target is
    /// [`Sm80`](crate::Target::Sm80) or later.
    fn narrow_pair(self, pair: [f32; 2]) -> u32;
    /// The two `f16` in a word, the low half first.
    fn widen_pair(self, word: u32) -> [f32; 2];

    /// `A·B + C` on the tensor cores, for A of 16×4 and B of 4×8. Every thread of the warp takes
    /// part, and the kernel's target is [`Sm90`](crate::Target::Sm90) or later.
    ///
    /// Lane `4g + t` holds `a = [A(g, t), A(g + 8, t)]`, `b = B(t, g)` and
    /// `c = [C(g, 2t), C(g, 2t + 1), C(g + 8, 2t), C(g + 8, 2t + 1)]`. The result is laid out as `c`.
    fn mma_f64(self, a: [f64; 2], b: f64, c: [f64; 4]) -> [f64; 4];

    /// Two of [`Thread::mma_f64`] into the same C, which a GPU does in one instruction.
    #[inline(always)]
    fn mma_f64_pair(self, a: [[f64; 2]; 2], b: [f64; 2], c: [f64; 4]) -> [f64; 4] {
        self.mma_f64(a[1], b[1], self.mma_f64(a[0], b[0], c))
    }

    /// This warp's position in its block, in a way that tells the assembler that a warp does not
    /// diverge on it. Every thread of the warp takes part.
    #[inline(always)]
    fn warp(self) -> u32 {
        self.shuffle_word(self.index() / WARP, 0)
    }

    /// This thread's position in the grid.
    #[inline(always)]
    fn index_in_grid(self) -> usize {
        self.block() as usize * self.threads() as usize + self.index() as usize
    }

    /// [`Thread::load_shared`] of what may be padding that nothing wrote, and then holds any bits.
    ///
    /// # Safety
    /// `index` is within the launch's shared memory and no other thread is writing it.
    #[inline(always)]
    unsafe fn peek_shared<V: Copy>(self, index: u32) -> V {
        // SAFETY: the caller's; hardware does not know what was written.
        unsafe { self.load_shared(index) }
    }

    /// [`Thread::peek_shared`] at an `offset` in bytes, which saves a multiplication where strides
    /// are not constant.
    ///
    /// # Safety
    /// As for that, and `offset` is a multiple of the size of `V`.
    #[inline(always)]
    unsafe fn peek_shared_at<V: Copy>(self, offset: u32) -> V {
        // SAFETY: the caller's.
        unsafe { self.peek_shared(offset / size_of::<V>() as u32) }
    }

    /// [`Thread::store_shared`] at an `offset` in bytes.
    ///
    /// # Safety
    /// As for that, and `offset` is a multiple of the size of `V`.
    #[inline(always)]
    unsafe fn store_shared_at<V: Copy>(self, offset: u32, value: V) {
        // SAFETY: the caller's.
        unsafe { self.store_shared(offset / size_of::<V>() as u32, value) }
    }

    /// Asks for the line at `address` to be brought into the second-level cache.
    #[inline(always)]
    fn prefetch<V>(self, _address: *const V) {}

    /// Whether `condition` holds in any lane. Every thread of the warp takes part.
    #[inline(always)]
    fn any(self, condition: bool) -> bool {
        crate::block::merge_in_warp(self, u32::from(condition), |a, b| a | b) != 0
    }

    /// The `value` of lane `lane`, for a type made of 4-byte words.
    #[inline(always)]
    fn shuffle<V: bytemuck::Pod>(self, mut value: V, lane: u32) -> V {
        const { assert!(size_of::<V>().is_multiple_of(4) && align_of::<V>() >= 4) };
        let words = (&raw mut value).cast::<u32>();
        for word in 0..size_of::<V>() / 4 {
            // SAFETY: `V` is plain data made of this many aligned words.
            unsafe { *words.add(word) = self.shuffle_word(*words.add(word), lane) };
        }
        value
    }
}

/// The element at `address` if it is `wanted`, else zero.
///
/// # Safety
/// As for [`Thread::load`], if it is wanted.
#[inline(always)]
pub unsafe fn load_if<T: Element>(thread: impl Thread, wanted: bool, address: *const T) -> T {
    // SAFETY: the caller's.
    if wanted { unsafe { thread.load(address) } } else { T::ZERO }
}
