//! Decides which thread runs, and checks that threads which must meet do so at one place.
//!
//! Blocks run one after another. Within a block each warp runs to the next block barrier, and
//! within a warp each lane runs to the next point where the warp meets.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe, Location};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use fastrand::Rng;
use ferroblas_kernels::{Geometry, WARP};

use super::global::GlobalMemory;
use super::shared::SharedMemory;
use super::thread::{HostThread, Mailboxes};
use super::{fault, message};

/// Enough to print a backtrace. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 512 << 10;

thread_local! {
    static IDLE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
    /// Seeds the order of a launch, so that tests on other threads do not change it.
    static LAUNCHES: Cell<u64> = const { Cell::new(0) };
}

/// Why a thread has stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Barrier(Place),
    WarpBarrier(Place),
    Exchange(Place),
    End,
}

/// A call in a kernel's source.
#[derive(Clone, Copy, Eq)]
pub struct Place(pub &'static Location<'static>);

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        // Comparing the file names at every stop would take longer than the kernel.
        std::ptr::eq(self.0, other.0) || self.0 == other.0
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier(Place(place)) => write!(formatter, "the barrier at {place}"),
            Self::WarpBarrier(Place(place)) => write!(formatter, "the warp barrier at {place}"),
            Self::Exchange(Place(place)) => write!(formatter, "the shuffle or product at {place}"),
            Self::End => write!(formatter, "the end of the kernel"),
        }
    }
}

/// What the threads of the running block have in common.
pub struct Block<'a> {
    pub index: Cell<u32>,
    pub geometry: Geometry,
    pub global: GlobalMemory<'a>,
    pub shared: RefCell<SharedMemory>,
    pub mailboxes: Mailboxes,
    pub milestones_reached: Cell<u32>,
}

struct Scheduler<'a> {
    block: &'a Block<'a>,
    body: &'a dyn Fn(HostThread<'_>),
    /// The threads that have started and not ended. The others hold no stack.
    threads: Vec<Option<Coroutine<(), Stop, ()>>>,
    running: u32,
    stacks: &'a mut Vec<DefaultStack>,
    rng: Rng,
}

/// Runs `body` as every thread of the grid, or says what stopped it.
pub fn run_grid(
    geometry: Geometry,
    allocations: &[Range<usize>],
    body: &dyn Fn(HostThread<'_>),
) -> Result<(), String> {
    let block = &Block {
        index: Cell::new(0),
        geometry,
        global: GlobalMemory(allocations),
        shared: RefCell::new(SharedMemory::new(geometry.shared_bytes as usize)),
        mailboxes: Mailboxes::default(),
        milestones_reached: Cell::new(0),
    };
    let threads = (0..geometry.threads).map(|_| None).collect();
    let rng = Rng::with_seed(LAUNCHES.replace(LAUNCHES.get() + 1));
    IDLE_STACKS.with_borrow_mut(|stacks| {
        let mut scheduler = Scheduler { block, body, threads, running: 0, stacks, rng };
        panic::catch_unwind(AssertUnwindSafe(|| scheduler.run_blocks())).map_err(|payload| {
            let (block, thread) = (block.index.get(), scheduler.running);
            format!("block {block}, thread {thread}: {}", message(&*payload))
        })
    })
}

impl Scheduler<'_> {
    fn run_blocks(&mut self) {
        let mut blocks = Vec::from_iter(0..self.block.geometry.blocks);
        let mut warps = Vec::from_iter(0..self.block.geometry.threads / WARP);
        self.rng.shuffle(&mut blocks);
        for index in blocks {
            self.block.index.set(index);
            self.block.shared.borrow_mut().start_block();
            loop {
                self.rng.shuffle(&mut warps);
                match self.run_together(warps.iter().copied(), Self::run_warp) {
                    Stop::End => break,
                    _ => self.block.shared.borrow_mut().pass_block_barrier(),
                }
            }
        }
    }

    /// Runs a warp to a block barrier or to its end.
    fn run_warp(&mut self, warp: u32) -> Stop {
        self.block.shared.borrow_mut().start_warp();
        loop {
            let scramble = self.rng.u32(..WARP);
            let lanes = (0..WARP).map(|lane| warp * WARP + (lane ^ scramble));
            match self.run_together(lanes, Self::run_thread) {
                Stop::WarpBarrier(_) => self.block.shared.borrow_mut().pass_warp_barrier(),
                Stop::Exchange(_) => self.block.mailboxes.deliver(),
                stop => return stop,
            }
        }
    }

    /// Runs each of `members` to its next stop, which has to be the same for all.
    fn run_together(
        &mut self,
        mut members: impl Iterator<Item = u32>,
        run: impl Fn(&mut Self, u32) -> Stop,
    ) -> Stop {
        let stop = run(self, members.next().expect("a block has threads"));
        let first = self.running;
        for member in members {
            let other = run(self, member);
            if other != stop {
                fault(format_args!("diverged: it reached {other}, but thread {first} {stop}"));
            }
        }
        stop
    }

    fn run_thread(&mut self, index: u32) -> Stop {
        self.running = index;
        let (block, body, slot) = (self.block, self.body, &mut self.threads[index as usize]);
        let coroutine = slot.get_or_insert_with(|| {
            let new_stack = || DefaultStack::new(STACK_BYTES).expect("there is room for a stack");
            let stack = self.stacks.pop().unwrap_or_else(new_stack);
            // SAFETY: the scheduler owns the coroutine, and is outlived by what this borrows.
            unsafe {
                Coroutine::with_stack_unchecked(stack, move |yielder, ()| {
                    HostThread::run(block, yielder, index, body);
                })
            }
        });
        match coroutine.resume(()) {
            CoroutineResult::Yield(stop) => stop,
            CoroutineResult::Return(()) => {
                self.stacks.extend(slot.take().map(Coroutine::into_stack));
                Stop::End
            }
        }
    }
}
