//! The threads of the pool that help a caller, each with a share of its work.
//!
//! Waking a thread takes as long as a product of order 150, so no share waits for one: whoever is done
//! takes any that is left. Helpers stay awake for the caller's next call and take the same share of
//! it, whose operands are likely to be in their caches. Meanwhile they run the pool's other tasks.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, process, ptr, thread};

use crossbeam_utils::CachePadded;
use rayon::Yield;

use super::pool;

/// How long a waiting thread keeps its core before it offers it to others; 10 and 200 µs were slower.
const SPIN: Duration = Duration::from_micros(50);
/// How long a helper waits for the next call; from 0.5 to 10 ms made no difference.
const STAY: Duration = Duration::from_millis(1);
/// After this it leaves however busy the caller is, as the program may be waiting for its thread.
const TENURE: Duration = Duration::from_millis(20);

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// Calls `work` with each number below `shares`, on this thread and those of the pool. Work that
/// `is_short` does not repay waking them, unless it is one of a run of calls.
pub(super) fn share_out(shares: usize, is_short: bool, work: Work<'_>) {
    thread_local! {
        /// Crews and when they last worked: one for each level, as a share may be shared out in turn.
        static IDLE: RefCell<Vec<(Arc<Crew>, Instant)>> = const { RefCell::new(Vec::new()) };
    }
    let idle = IDLE.try_with(|idle| idle.borrow_mut().pop()).ok().flatten();
    let (crew, is_in_a_run) = match idle {
        Some((crew, since)) if crew.process == process::id() && shares <= crew.seats.len() => {
            let is_in_a_run = crew.stays && since.elapsed() < STAY;
            (crew, is_in_a_run)
        }
        _ => (Crew::new(shares.max(pool::cpu_threads())), false),
    };
    let outcome = crew.lead(shares, is_in_a_run || !is_short, work);
    _ = IDLE.try_with(|idle| idle.borrow_mut().push((crew, Instant::now())));
    outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
}

/// The helpers of one calling thread.
struct Crew {
    /// One for each share; the first is the caller's.
    seats: Box<[CachePadded<Seat>]>,
    /// Points to a [`Work`] while any share is unfinished.
    work: AtomicPtr<Work<'static>>,
    unfinished: CachePadded<AtomicUsize>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    /// Not for a caller in the pool, which may come to answer its own request and wait for itself.
    stays: bool,
    /// A forked child has none of its parent's helpers.
    process: u32,
}

impl Crew {
    fn new(seats: usize) -> Arc<Self> {
        Arc::new(Self {
            seats: (0..seats).map(|_| CachePadded::default()).collect(),
            work: AtomicPtr::default(),
            unfinished: CachePadded::default(),
            panic: Mutex::default(),
            stays: rayon::current_thread_index().is_none(),
            process: process::id(),
        })
    }

    /// Returns only once every share is finished, even if one panics.
    fn lead(self: &Arc<Self>, shares: usize, recruits: bool, work: Work<'_>) -> thread::Result<()> {
        self.work.store(ptr::from_ref(&work).cast_mut().cast(), Relaxed);
        self.unfinished.store(shares, Relaxed);
        self.seats[..shares].iter().for_each(|seat| seat.offer());
        if recruits {
            self.recruit(1..shares);
        }
        self.take_shares(0);
        while !spin_until(|| self.unfinished.load(Acquire) == 0) {
            thread::yield_now();
        }
        self.panic.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// Asks for a helper for each of `seats` that needs one. Each of them sees to half of the rest.
    fn recruit(self: &Arc<Self>, mut seats: Range<usize>) {
        while let Some(seat) = seats.find(|&seat| self.seats[seat].fill()) {
            let theirs = seats.start..seats.start + seats.len() / 2;
            let crew = Arc::clone(self);
            seats.start = theirs.end;
            pool::spawn(move || {
                crew.recruit(theirs);
                crew.help(seat);
            });
        }
    }

    fn help(&self, seat: usize) {
        thread_local! {
            /// A thread that stayed in a second seat would be missed in its first.
            static IS_SEATED: Cell<bool> = const { Cell::new(false) };
        }
        let (was_seated, arrival) = (IS_SEATED.replace(true), Instant::now());
        loop {
            self.take_shares(seat);
            if self.stays && !was_seated && arrival.elapsed() < TENURE {
                self.seats[seat].wait_for_offer();
            }
            if self.seats[seat].leave() {
                return IS_SEATED.set(was_seated);
            }
        }
    }

    /// Does the share of `seat`, and then any other that is on offer.
    fn take_shares(&self, seat: usize) {
        for share in (seat..self.seats.len()).chain(0..seat) {
            if self.seats[share].take() {
                // SAFETY: the offer published the work, which `lead` keeps until this share is finished.
                let work = AssertUnwindSafe(|| unsafe { (*self.work.load(Relaxed))(share) });
                if let Err(panic) = panic::catch_unwind(work) {
                    self.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(panic);
                }
                self.unfinished.fetch_sub(1, Release);
            }
        }
    }
}

/// Whether `is_over` came true within [`SPIN`].
fn spin_until(is_over: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !is_over() {
        if start.elapsed() > SPIN {
            return false;
        }
        hint::spin_loop();
    }
    true
}

/// Whether a share is on offer, and whether it has a helper, who may still be on the way. One word
/// holds both, so that an offer is seen by a helper that leaves, or else asks for another.
#[derive(Default)]
struct Seat(AtomicU8);

impl Seat {
    const OFFERED: u8 = 1;
    const FILLED: u8 = 2;

    fn offer(&self) {
        self.0.fetch_or(Self::OFFERED, Release);
    }

    fn is_offered(&self) -> bool {
        self.0.load(Relaxed) & Self::OFFERED != 0
    }

    /// Gives up after [`STAY`], and meanwhile runs whatever the pool has.
    fn wait_for_offer(&self) {
        let start = Instant::now();
        let is_over = || self.is_offered() || start.elapsed() >= STAY;
        while !spin_until(is_over) {
            while rayon::yield_now() == Some(Yield::Executed) && !is_over() {}
            thread::yield_now();
        }
    }

    /// Whether this thread has got the share.
    fn take(&self) -> bool {
        self.is_offered() && self.0.fetch_and(!Self::OFFERED, Acquire) & Self::OFFERED != 0
    }

    /// Whether the share was waiting with no helper; this thread then has to send one.
    fn fill(&self) -> bool {
        self.change(Self::OFFERED, Self::OFFERED | Self::FILLED)
    }

    /// Whether the helper may go, as no share is waiting.
    fn leave(&self) -> bool {
        self.change(Self::FILLED, 0)
    }

    fn change(&self, from: u8, to: u8) -> bool {
        self.0.load(Relaxed) == from && self.0.compare_exchange(from, to, Relaxed, Relaxed).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use rayon::ThreadPoolBuilder;

    use super::*;

    #[test]
    fn each_share_runs_once_at_every_level() {
        let check = || {
            for (outer, inner) in (0..2000).map(|round| (1 + round % 9, 1 + round % 4)) {
                let runs = Vec::from_iter((0..outer * inner).map(|_| AtomicUsize::new(0)));
                share_out(outer, false, &|first| {
                    share_out(inner, inner == 2, &|second| {
                        runs[first * inner + second].fetch_add(1, Relaxed);
                    });
                });
                assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
            }
        };
        check();
        ThreadPoolBuilder::new().num_threads(5).build().unwrap().install(check);
    }

    #[test]
    fn a_panic_reaches_the_caller_after_the_other_shares_are_done() {
        let done = AtomicUsize::new(0);
        let work = |share| {
            assert_ne!(share, 0);
            thread::sleep(Duration::from_millis(2));
            done.fetch_add(1, Relaxed);
        };
        assert!(panic::catch_unwind(|| share_out(4, false, &work)).is_err());
        assert_eq!(done.into_inner(), 3);
    }

    #[test]
    fn a_busy_caller_leaves_the_pool_time_for_other_tasks() {
        let threads = pool::cpu_threads();
        let call = || share_out(threads + 1, false, &|_| thread::sleep(SPIN));
        (0..10).for_each(|_| call());
        let (done, is_done) = mpsc::channel();
        rayon::spawn(move || _ = done.send(()));
        assert!((0..10_000).any(|_| {
            call();
            is_done.try_recv().is_ok()
        }));
    }

    #[test]
    fn short_work_by_itself_stays_on_the_calling_thread() {
        let caller = thread::current().id();
        for _ in 0..3 {
            thread::sleep(2 * STAY);
            share_out(4, true, &|_| {
                thread::sleep(STAY);
                assert_eq!(thread::current().id(), caller);
            });
        }
    }

    #[test]
    fn requests_do_not_pile_up_while_the_pool_is_busy() {
        ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
            let crew = Crew::new(3);
            (0..1000).for_each(|_| crew.lead(3, true, &|_| {}).unwrap());
            assert_eq!(Arc::strong_count(&crew) - 1, 2);
        });
    }
}
