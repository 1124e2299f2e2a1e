//! Runs a kernel on the host, with each thread of a block as a coroutine.

mod global;
mod schedule;
mod shared;
mod thread;

use std::any::Any;
use std::ops::Range;
use std::{fmt, panic};

use ferroblas_kernels::{Geometry, Kernel, Limits, Name, Thread, WARP};

use self::thread::HostThread;

const MAX_BLOCKS: u32 = i32::MAX as u32;
const MAX_THREADS: u32 = 1024;

/// Why a launch was refused or stopped.
#[derive(Debug, thiserror::Error)]
#[error("kernel {kernel}: {reason}")]
pub struct Fault {
    kernel: Name,
    reason: String,
}

/// Runs `kernel` on a device with these `limits`, whose global memory is `allocations`.
///
/// Blocks, warps and lanes take turns in a shuffled order, which differs from launch to launch and
/// depends only on how many launches the calling thread has made.
///
/// # Errors
/// If the geometry does not suit the kernel or the device, and if the kernel
/// - panics;
/// - reaches a barrier, a shuffle or a tensor-core product with only some of its threads;
/// - accesses memory out of bounds or misaligned;
/// - accesses global memory before it has waited for earlier kernels;
/// - reads shared memory that its block has not written, or races on it;
/// - does not wait for an asynchronous copy;
/// - waits for a block that may not have started.
///
/// # Safety
/// `allocations` are sorted, disjoint ranges of addresses. Those that the kernel accesses are
/// valid, and nothing else is using them.
pub unsafe fn launch<K: Kernel>(
    kernel: &K,
    geometry: Geometry,
    limits: &Limits,
    allocations: &[Range<usize>],
) -> Result<(), Fault> {
    let body = |thread: HostThread<'_>| {
        if !K::WAITS_BY_ITSELF {
            thread.await_earlier_kernels();
        }
        // SAFETY: every access is checked against `allocations`, which the caller vouches for.
        unsafe { kernel.run(thread) }
    };
    let outcome = if K::TARGET.runs_on(limits.capability) {
        check_geometry(geometry, K::MAX_THREADS, limits)
            .and_then(|()| schedule::run_grid(geometry, allocations, &body))
    } else {
        Err(format!("{} does not run on capability {:?}", K::TARGET.name(), limits.capability))
    };
    outcome.map_err(|reason| Fault { kernel: K::NAME, reason })
}

fn check_geometry(geometry: Geometry, max_threads: u32, limits: &Limits) -> Result<(), String> {
    let Geometry { blocks, threads, shared_bytes } = geometry;
    let max_threads = max_threads.min(MAX_THREADS);
    if !(1..=MAX_BLOCKS).contains(&blocks) {
        Err(format!("a grid cannot have {blocks} blocks"))
    } else if !(1..=max_threads).contains(&threads) || !threads.is_multiple_of(WARP) {
        Err(format!("{threads} threads are not whole warps, at most {max_threads}"))
    } else if shared_bytes > limits.shared_bytes {
        Err(format!("{shared_bytes} bytes of shared memory are over {}", limits.shared_bytes))
    } else {
        Ok(())
    }
}

/// Stops the launch, as a panic in the kernel does but without printing.
#[cold]
fn fault(reason: fmt::Arguments<'_>) -> ! {
    panic::resume_unwind(Box::new(reason.to_string()))
}

/// The text of a [`fault`] or a panic.
fn message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref().copied()).unwrap_or("panicked")
}
