//! The threads that work is shared among: rayon's current pool, except after a `fork`.
//!
//! A child inherits the parent's pool but none of its threads, and work sent there would never be
//! done. So a child makes a pool of its own.

use std::error::Error;
use std::process;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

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

/// Has a thread of the pool run `task`.
pub(super) fn spawn(task: impl FnOnce() + Send + 'static) {
    match child().and_then(|child| child.pool.as_ref()) {
        Some(pool) => pool.spawn(task),
        None => rayon::spawn(task),
    }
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
