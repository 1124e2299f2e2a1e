//! The threads that work is shared among: rayon's current pool, except after a `fork`.
//!
//! A child inherits the parent's pool but none of its threads, and work sent there would never be
//! done. So a child makes a pool of its own.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{mem, process, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The process that loaded this code, or 0 on a system where that is not recorded.
static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

/// Runs at load time, because the program may start rayon and fork before it calls any routine.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
static RECORD_FIRST_PROCESS: extern "C" fn() = {
    extern "C" fn record() {
        FIRST_PROCESS.store(process::id(), Ordering::Relaxed);
    }
    record
};

/// The number of threads that a large call on the CPU uses.
pub fn cpu_threads() -> usize {
    pool_of_child().map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
}

/// Calls `work` with each number below `shares`, on this thread and those of the pool.
///
/// Whoever is awake takes the next share. A rayon scope would wait for every helper to wake, and
/// then to be woken itself, which together take as long as a product of order 150.
pub(super) fn share_out(shares: usize, work: &(dyn Fn(usize) + Sync)) {
    let (report, reports) = mpsc::sync_channel(shares);
    // SAFETY: only the lifetime changes, and this function outlasts every call; see `Job::help`.
    let work = unsafe {
        mem::transmute::<*const (dyn Fn(usize) + Sync + '_), *const (dyn Fn(usize) + Sync)>(work)
    };
    let job = Arc::new(Job { work, shares, next: AtomicUsize::new(0), report });
    job.help(shares - 1);
    let (idle, mut outcome) = (Instant::now(), Ok(()));
    for _ in 0..shares {
        let next = loop {
            match reports.try_recv() {
                Ok(next) => break next,
                Err(_) if idle.elapsed() < PATIENCE => thread::yield_now(),
                Err(_) => break reports.recv().expect("the job holds a sender"),
            }
        };
        outcome = outcome.and(next);
    }
    outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
}

/// How long the caller stays awake for the last shares: a few times what waking it would take.
const PATIENCE: Duration = Duration::from_micros(200);

struct Job {
    work: *const (dyn Fn(usize) + Sync),
    shares: usize,
    next: AtomicUsize,
    report: mpsc::SyncSender<thread::Result<()>>,
}

// SAFETY: `work` is `Sync`, and the other fields are both.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

impl Job {
    /// Asks for `helpers` more threads, each of which asks for half of the rest, and takes shares.
    fn help(self: &Arc<Self>, mut helpers: usize) {
        while helpers > 0 && self.next.load(Ordering::Relaxed) < self.shares {
            let (job, theirs) = (Arc::clone(self), (helpers - 1) / 2);
            let help = move || job.help(theirs);
            match pool_of_child() {
                Some(pool) => pool.spawn(help),
                None => rayon::spawn(help),
            }
            helpers -= 1 + theirs;
        }
        loop {
            let share = self.next.fetch_add(1, Ordering::Relaxed);
            if share >= self.shares {
                return;
            }
            // SAFETY: `share_out` keeps `work` alive until this share is reported.
            let work = AssertUnwindSafe(|| unsafe { (*self.work)(share) });
            _ = self.report.send(panic::catch_unwind(work));
        }
    }
}

fn pool_of_child() -> Option<&'static ThreadPool> {
    /// The latest child's number and pool. It takes no lock, which a fork could catch held.
    static LATEST: AtomicPtr<(u32, ThreadPool)> = AtomicPtr::new(std::ptr::null_mut());
    let me = process::id();
    if [0, me].contains(&FIRST_PROCESS.load(Ordering::Relaxed)) {
        return None;
    }
    loop {
        let latest = LATEST.load(Ordering::Acquire);
        // SAFETY: what has been stored is never freed.
        if let Some((_, pool)) = unsafe { latest.as_ref() }.filter(|(owner, _)| *owner == me) {
            return Some(pool);
        }
        let pool = ThreadPoolBuilder::new().build().expect("the process can start threads");
        let new = Box::into_raw(Box::new((me, pool)));
        if LATEST.compare_exchange(latest, new, Ordering::Release, Ordering::Relaxed).is_err() {
            // SAFETY: another thread was first, so nothing else has seen this one.
            drop(unsafe { Box::from_raw(new) });
        }
    }
}
