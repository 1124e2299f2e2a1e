//! The threads that copy between pageable and pinned memory.
//!
//! Waking one can take longer than its share of a copy. So no job belongs to a thread: each takes the
//! next, and so does the caller when it has to wait.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

/// A thread of a server copies 4 GB/s, and the link 50.
const MOST_THREADS: usize = 16;
/// How long a thread waits for the next load; sleeping at once takes calls of a millisecond 10% longer.
const STAY: Duration = Duration::from_millis(1);

/// Not rayon's usual threads, which may be waiting for the handle that a copy has locked. `None` if
/// none can be started.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
    let name = |index| format!("ferroblas-copy-{index}");
    ThreadPoolBuilder::new().num_threads(threads).thread_name(name).build().ok()
});

/// Work that has been started. Dropping it finishes it.
#[derive(Default)]
pub struct Jobs(Option<Arc<Queue>>);

struct Queue {
    job: Box<dyn Fn(usize) + Send + Sync>,
    len: usize,
    taken: AtomicUsize,
    done: AtomicUsize,
}

impl Jobs {
    /// Asks up to `threads` threads to call `job` for each of `0..len`.
    pub fn start(len: usize, threads: usize, job: impl Fn(usize) + Send + Sync + 'static) -> Self {
        let queue = Arc::new(Queue { job: Box::new(job), len, taken: 0.into(), done: 0.into() });
        if let Some(pool) = &*POOL {
            for _ in 0..threads.min(pool.current_num_threads()) {
                let queue = queue.clone();
                pool.spawn(move || {
                    queue.work();
                    drop(queue);
                    stay_awake();
                });
            }
        }
        Self(Some(queue))
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        let Some(queue) = &self.0 else { return };
        queue.work();
        // What is left is at most one job for each thread, which is shorter than a sleep.
        while queue.done.load(Acquire) < queue.len {
            thread::yield_now();
        }
    }
}

impl Queue {
    fn work(&self) {
        while let Some(index) = Some(self.taken.fetch_add(1, Relaxed)).filter(|&it| it < self.len) {
            (self.job)(index);
            self.done.fetch_add(1, Release);
        }
    }
}

/// Runs the pool's tasks until there has been none for [`STAY`].
fn stay_awake() {
    thread_local! {
        /// Those tasks end here too.
        static IS_AWAKE: Cell<bool> = const { Cell::new(false) };
    }
    if IS_AWAKE.replace(true) {
        return;
    }
    let mut idle = Instant::now();
    while idle.elapsed() < STAY {
        match rayon::yield_now() {
            Some(Yield::Executed) => idle = Instant::now(),
            _ => thread::yield_now(),
        }
    }
    IS_AWAKE.set(false);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_has_run_once_when_they_are_dropped() {
        for (len, threads) in [(0, 2), (5, 0), (1, 9), (3000, 4)] {
            let runs = Arc::new(Vec::from_iter((0..len).map(|_| AtomicUsize::new(0))));
            let counted = runs.clone();
            drop(Jobs::start(len, threads, move |index| {
                thread::yield_now();
                counted[index].fetch_add(1, Relaxed);
            }));
            assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
        }
    }
}
