//! The threads that work is shared among: rayon's current pool, except after a `fork`.
//!
//! A child inherits the parent's pool but none of its threads, and work sent there would never be
//! done. So a child makes a pool of its own.

use std::error::Error;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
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

/// The number of threads that a large call on the CPU uses, which is 1 if none can be started.
pub fn cpu_threads() -> usize {
    /// Only a failure to start threads has a source; the other is that the pool is already there.
    static HAS_GLOBAL_POOL: LazyLock<bool> = LazyLock::new(|| {
        ThreadPoolBuilder::new().build_global().err().is_none_or(|error| error.source().is_none())
    });
    match child() {
        Some(Child { pool, .. }) => pool.as_ref().map_or(1, ThreadPool::current_num_threads),
        None if rayon::current_thread_index().is_some() || *HAS_GLOBAL_POOL => {
            rayon::current_num_threads()
        }
        None => 1,
    }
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
            let Some(request) = new_request() else { break };
            let (job, theirs) = (Arc::clone(self), (helpers - 1) / 2);
            let help = move || {
                drop(request);
                job.help(theirs);
            };
            match child().and_then(|child| child.pool.as_ref()) {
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

/// Counts a request for help until it is dropped. There is none if this thread has too many unanswered,
/// as they would pile up while the pool is busy with long tasks.
fn new_request() -> Option<Arc<()>> {
    const MOST_UNANSWERED: usize = 64;
    thread_local! {
        static REQUESTS: Arc<()> = Arc::default();
    }
    REQUESTS
        .try_with(Arc::clone)
        .ok()
        .filter(|request| Arc::strong_count(request) <= MOST_UNANSWERED)
}

/// A forked process, with its pool if it could start one.
struct Child {
    process: u32,
    pool: Option<ThreadPool>,
}

fn child() -> Option<&'static Child> {
    /// It takes no lock, which a fork could catch held.
    static LATEST: AtomicPtr<Child> = AtomicPtr::new(std::ptr::null_mut());
    let process = process::id();
    if [0, process].contains(&FIRST_PROCESS.load(Ordering::Relaxed)) {
        return None;
    }
    loop {
        let latest = LATEST.load(Ordering::Acquire);
        // SAFETY: what has been stored is never freed.
        if let Some(child) = unsafe { latest.as_ref() }.filter(|child| child.process == process) {
            return Some(child);
        }
        let pool = ThreadPoolBuilder::new().build().ok();
        let new = Box::into_raw(Box::new(Child { process, pool }));
        if LATEST.compare_exchange(latest, new, Ordering::Release, Ordering::Relaxed).is_err() {
            // SAFETY: another thread was first, so nothing else has seen this one.
            drop(unsafe { Box::from_raw(new) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_do_not_pile_up_while_the_pool_is_busy() {
        let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let waiting = pool.install(|| {
            let (report, reports) = mpsc::sync_channel(2);
            let job = Arc::new(Job { work: &|_| {}, shares: 2, next: 0.into(), report });
            for _ in 0..1000 {
                job.next.store(0, Ordering::Relaxed);
                job.help(1);
                assert_eq!(reports.try_iter().count(), 2);
            }
            Arc::strong_count(&job) - 1
        });
        assert!((1..100).contains(&waiting), "{waiting}");
    }
}
