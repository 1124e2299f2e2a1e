//! [`Thread`] on the host.

use std::array;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::Location;

use bytemuck::Pod;
use corosensei::Yielder;
use ferroblas_kernels::{Thread, WARP};

use super::fault;
use super::schedule::{Block, Place, Stop};
use super::shared::Use;

/// What a lane offers to its warp in one exchange.
type Letter = [f64; 3];

/// The letters of the running warp. There are two sets, because a lane may write its next letter
/// before the others have read its last.
#[derive(Default)]
pub struct Mailboxes {
    sets: [[Cell<Letter>; WARP as usize]; 2],
    delivered: Cell<usize>,
}

impl Mailboxes {
    /// Makes the letters that were posted readable.
    pub fn deliver(&self) {
        self.delivered.set(self.delivered.get() ^ 1);
    }

    fn post(&self, lane: u32, letter: Letter) {
        self.sets[self.delivered.get() ^ 1][lane as usize].set(letter);
    }

    fn read(&self, lane: u32) -> Letter {
        self.sets[self.delivered.get()][lane as usize].get()
    }
}

/// An asynchronous copy. It is made as late as a GPU may make it: when it is waited for.
struct PendingCopy {
    group: usize,
    shared_index: u32,
    source: *const u8,
    size: usize,
}

#[derive(Default)]
struct Copies {
    pending: VecDeque<PendingCopy>,
    committed_groups: usize,
}

struct State<'a> {
    block: &'a Block<'a>,
    yielder: &'a Yielder<(), Stop>,
    index: u32,
    has_awaited_earlier_kernels: Cell<bool>,
    copies: RefCell<Copies>,
    /// The milestones that this thread has not passed. Each is a barrier here.
    milestones: RefCell<Range<u32>>,
}

/// A thread of an emulated launch.
#[derive(Clone, Copy)]
pub struct HostThread<'a>(&'a State<'a>);

impl HostThread<'_> {
    /// Runs `body` as thread `index` of `block`, in the coroutine of `yielder`.
    pub fn run(
        block: &Block<'_>,
        yielder: &Yielder<(), Stop>,
        index: u32,
        body: &dyn Fn(HostThread<'_>),
    ) {
        let state = State {
            block,
            yielder,
            index,
            has_awaited_earlier_kernels: Cell::new(false),
            copies: RefCell::default(),
            milestones: RefCell::default(),
        };
        body(HostThread(&state));
        HostThread(&state).pass_milestones(u32::MAX);
        if !state.copies.borrow().pending.is_empty() {
            fault(format_args!("ended with a copy that was not waited for"));
        }
    }

    /// Waits for the other threads at the caller's place in the kernel.
    #[track_caller]
    #[inline(never)]
    fn meet(self, stop: fn(Place) -> Stop) {
        self.0.yielder.suspend(stop(Place(Location::caller())));
    }

    /// Passes the milestones up to `last` in step with the whole block, from wherever this is called.
    #[inline(never)]
    fn pass_milestones(self, last: u32) {
        let ahead = self.0.milestones.borrow().clone();
        for index in ahead.take_while(|&index| index <= last) {
            self.meet(Stop::Barrier);
            if self.0.block.milestones_reached.get() <= index {
                fault(format_args!("deadlock: no warp reaches milestone {index}"));
            }
            self.0.milestones.borrow_mut().start += 1;
        }
    }

    /// Posts `letter` and waits until those of the whole warp can be read.
    #[track_caller]
    fn exchange(self, letter: Letter) {
        self.0.block.mailboxes.post(self.index() % WARP, letter);
        self.meet(Stop::Exchange);
    }

    #[track_caller]
    #[inline(never)]
    fn shuffle_bytes(self, value: &mut [u8], lane: u32) {
        for part in value.chunks_mut(size_of::<Letter>()) {
            let mut letter = Letter::default();
            bytemuck::bytes_of_mut(&mut letter)[..part.len()].copy_from_slice(part);
            self.exchange(letter);
            // The hardware, too, takes only the low bits of the lane.
            let letter = self.0.block.mailboxes.read(lane % WARP);
            part.copy_from_slice(&bytemuck::bytes_of(&letter)[..part.len()]);
        }
    }

    #[track_caller]
    #[inline(never)]
    fn check_global(self, verb: &str, address: usize, bytes: usize) {
        if !self.0.has_awaited_earlier_kernels.get() {
            let place = Location::caller();
            fault(format_args!("{place}: global {verb} races with the kernels ahead"));
        }
        self.0.block.global.check(verb, address, bytes);
    }

    #[track_caller]
    #[inline(never)]
    fn shared(self, kind: Use, index: u32, size: usize) -> *mut u8 {
        self.0.block.shared.borrow_mut().access(kind, self.index() as u16, index, size)
    }

    #[track_caller]
    #[inline(never)]
    fn start_copy(self, shared_index: u32, source: *const u8, size: usize) {
        assert!(size >= 4, "an asynchronous copy has 4, 8 or 16 bytes");
        self.check_global("read", source.addr(), size);
        self.shared(Use::StartCopy, shared_index, size);
        let Copies { pending, committed_groups } = &mut *self.0.copies.borrow_mut();
        pending.push_back(PendingCopy { group: *committed_groups, shared_index, source, size });
    }

    #[inline(never)]
    fn finish_copies(self, groups_left: usize) {
        let Copies { pending, committed_groups } = &mut *self.0.copies.borrow_mut();
        let mut shared = self.0.block.shared.borrow_mut();
        let is_due = |copy: &mut PendingCopy| copy.group + groups_left < *committed_groups;
        while let Some(copy) = pending.pop_front_if(is_due) {
            let target = shared.finish_copy(self.index() as u16, copy.shared_index, copy.size);
            // SAFETY: both ends have been checked.
            unsafe { target.copy_from_nonoverlapping(copy.source, copy.size) };
        }
    }
}

/// The size of `V`, which has to be one that a GPU accesses at once.
fn access_size<V>() -> usize {
    const { assert!(matches!(size_of::<V>(), 2 | 4 | 8 | 16)) };
    size_of::<V>()
}

impl Thread for HostThread<'_> {
    fn index(self) -> u32 {
        self.0.index
    }

    fn threads(self) -> u32 {
        self.0.block.geometry.threads
    }

    fn block(self) -> u32 {
        self.0.block.index.get()
    }

    fn blocks(self) -> u32 {
        self.0.block.geometry.blocks
    }

    fn await_earlier_kernels(self) {
        self.0.has_awaited_earlier_kernels.set(true);
    }

    #[track_caller]
    fn barrier(self) {
        self.meet(Stop::Barrier);
    }

    /// Every caller counts as being at this one place.
    fn barrier_between_roles(self) {
        self.meet(Stop::Barrier);
    }

    #[track_caller]
    fn warp_barrier(self) {
        self.meet(Stop::WarpBarrier);
    }

    #[track_caller]
    fn shuffle_word(self, word: u32, lane: u32) -> u32 {
        self.shuffle(word, lane)
    }

    #[track_caller]
    fn shuffle<V: Pod>(self, mut value: V, lane: u32) -> V {
        self.shuffle_bytes(bytemuck::bytes_of_mut(&mut value), lane);
        value
    }

    #[track_caller]
    #[inline(never)]
    fn warp_max(self, value: i32) -> i32 {
        self.exchange([value.into(), 0.0, 0.0]);
        (0..WARP).map(|lane| self.0.block.mailboxes.read(lane)[0] as i32).fold(value, i32::max)
    }

    fn rough_reciprocal<R: ferroblas_kernels::Real>(self, value: R) -> R {
        // Only the high word is kept, so that code which counts on more fails here too.
        R::from_f64(f64::from_bits((1.0 / value.to_f64()).to_bits() >> 32 << 32))
    }

    #[track_caller]
    unsafe fn load<V: Copy>(self, address: *const V) -> V {
        self.check_global("read", address.addr(), access_size::<V>());
        // SAFETY: the address has been checked.
        unsafe { address.read() }
    }

    #[track_caller]
    unsafe fn store<V: Copy>(self, address: *mut V, value: V) {
        self.check_global("write", address.addr(), access_size::<V>());
        // SAFETY: the address has been checked.
        unsafe { address.write(value) }
    }

    #[track_caller]
    unsafe fn load_shared<V: Copy>(self, index: u32) -> V {
        let address = self.shared(Use::Read, index, access_size::<V>());
        // SAFETY: the bytes are in bounds and have been written.
        unsafe { address.cast::<V>().read_unaligned() }
    }

    #[track_caller]
    unsafe fn peek_shared<V: Copy>(self, index: u32) -> V {
        let address = self.shared(Use::Peek, index, access_size::<V>());
        // SAFETY: the bytes are in bounds and have been written or filled.
        unsafe { address.cast::<V>().read_unaligned() }
    }

    #[track_caller]
    unsafe fn store_shared<V: Copy>(self, index: u32, value: V) {
        let address = self.shared(Use::Write, index, access_size::<V>());
        // SAFETY: the bytes are in bounds.
        unsafe { address.cast::<V>().write_unaligned(value) }
    }

    #[track_caller]
    unsafe fn arrive(self, counter: *mut u32, total: u32) -> bool {
        // SAFETY: the caller's.
        unsafe { self.take_ticket(counter, total) == total - 1 }
    }

    #[track_caller]
    unsafe fn take_ticket(self, counter: *mut u32, total: u32) -> u32 {
        // SAFETY: both accesses are checked, and no other thread runs between them.
        unsafe {
            let arrivals = self.load(counter).saturating_add(1);
            if arrivals > total {
                let place = Location::caller();
                fault(format_args!("{place}: the counter of {total} arrivals did not start at 0"));
            }
            self.store(counter, arrivals % total);
            arrivals - 1
        }
    }

    #[track_caller]
    unsafe fn release(self, flag: *mut u32, value: u32) {
        // SAFETY: the access is checked, and no other thread is running.
        unsafe { self.store(flag, value) }
    }

    #[track_caller]
    unsafe fn acquire(self, flag: *const u32) -> u32 {
        // SAFETY: the access is checked, and no other thread is running.
        unsafe { self.load(flag) }
    }

    #[track_caller]
    unsafe fn post(self, slot: *mut u64, word: u64) {
        // SAFETY: the access is checked, and no other thread is running.
        unsafe { self.store(slot, word) }
    }

    #[track_caller]
    unsafe fn poll(self, slot: *const u64) -> u64 {
        // SAFETY: the access is checked, and no other thread is running.
        unsafe { self.load(slot) }
    }

    fn keep_waiting(self) {
        fault(format_args!("may deadlock: it waits for something that no earlier block has done"))
    }

    #[track_caller]
    unsafe fn set_milestones(self, indices: Range<u32>) {
        for index in indices.clone().skip(self.index() as usize).step_by(self.threads() as usize) {
            self.shared(Use::Write, index, size_of::<u64>());
        }
        self.0.block.milestones_reached.set(indices.start);
        self.0.milestones.replace(indices);
        self.barrier();
    }

    unsafe fn reach_milestone(self, index: u32) {
        index.checked_sub(1).inspect(|&earlier| self.pass_milestones(earlier));
        self.0.block.milestones_reached.set(index + 1);
        self.pass_milestones(index);
    }

    unsafe fn await_milestone(self, index: u32) {
        self.pass_milestones(index);
    }

    #[track_caller]
    unsafe fn copy_async<V: Copy>(self, shared_index: u32, address: *const V) {
        self.start_copy(shared_index, address.cast(), access_size::<V>());
    }

    fn commit_copies(self) {
        self.0.copies.borrow_mut().committed_groups += 1;
    }

    fn wait_copies<const PENDING: usize>(self) {
        self.finish_copies(PENDING);
    }

    fn narrow_pair(self, pair: [f32; 2]) -> u32 {
        bytemuck::must_cast(pair.map(half::f16::from_f32))
    }

    fn widen_pair(self, word: u32) -> [f32; 2] {
        bytemuck::cast::<_, [half::f16; 2]>(word).map(f32::from)
    }

    #[track_caller]
    #[inline(never)]
    fn mma_f64(self, a: [f64; 2], b: f64, c: [f64; 4]) -> [f64; 4] {
        self.exchange([a[0], a[1], b]);
        let (lane, mailboxes) = (self.index() % WARP, &self.0.block.mailboxes);
        array::from_fn(|element| {
            let (row, half, col) = (lane / 4, element / 2, lane % 4 * 2 + element as u32 % 2);
            (0..4).fold(c[element], |sum, k| {
                let (a, [.., b]) = (mailboxes.read(4 * row + k)[half], mailboxes.read(4 * col + k));
                a.mul_add(b, sum)
            })
        })
    }
}
