//! The threads that work is shared among: rayon's current pool, except after a `fork`.
//!
//! A child inherits the parent's pool but none of its threads, and work sent there would never be
//! done. So a child makes a pool of its own.

use std::process;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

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

/// [`rayon::in_place_scope`] on those threads.
pub(super) fn scope<'scope>(body: impl FnOnce(&Scope<'scope>)) {
    match pool_of_child() {
        Some(pool) => pool.in_place_scope(body),
        None => rayon::in_place_scope(body),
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
