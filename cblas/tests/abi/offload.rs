//! Where calls run, and that they are right on any thread, after a fork and on a failing GPU.

use std::{fs, thread};

use ferroblas::Blas;

use crate::multiply;
use crate::process::{COMPLETED, alone, expect, forked, has_touched_cuda, uses_gpu};

const ALWAYS: (&str, &str) = ("FERROBLAS_OFFLOAD", "always");
const NEVER: (&str, &str) = ("FERROBLAS_OFFLOAD", "never");
const ONE_THREAD: (&str, &str) = ("RAYON_NUM_THREADS", "1");
const FOUR_THREADS: (&str, &str) = ("RAYON_NUM_THREADS", "4");
/// The first hides a real GPU, and the second makes the emulator refuse to start.
const NO_GPU: [(&str, &str); 2] =
    [("CUDA_VISIBLE_DEVICES", ""), ("FERROBLAS_EMULATOR_CAPABILITY", "0")];

fn small() {
    multiply(5, 4, 3);
}

/// Worth several threads, but no GPU.
fn medium() {
    multiply(256, 256, 256);
}

/// Worth a GPU beside one thread.
fn large() {
    multiply(400, 400, 400);
}

#[test]
fn cuda_is_untouched_until_a_call_is_worth_it() {
    alone(&[ONE_THREAD], || {
        medium();
        multiply(2000, 1, 2000);
        assert!(!has_touched_cuda());
        assert!(uses_gpu(large) && has_touched_cuda());
        assert!(!uses_gpu(medium));
    });
}

#[test]
fn never_leaves_cuda_untouched() {
    alone(&[NEVER, ONE_THREAD], || {
        large();
        assert!(!has_touched_cuda());
    });
}

#[test]
fn always_sends_every_level_to_the_gpu() {
    alone(&[ALWAYS], || {
        let norm = || unsafe { ferroblas_cblas::cblas_dnrm2(2, [3.0, 4.0].as_ptr(), 1) };
        assert!(uses_gpu(small));
        assert!(uses_gpu(|| assert_eq!(norm(), 5.0)));
    });
}

#[test]
fn with_no_gpu_a_large_call_runs_on_the_cpu() {
    alone(&[ONE_THREAD, NO_GPU[0], NO_GPU[1]], || assert!(!uses_gpu(large)));
}

#[test]
fn always_with_no_gpu_is_an_error() {
    expect(&[ALWAYS, NO_GPU[0], NO_GPU[1]], 1, "is `always` but there is no usable GPU", small);
}

#[test]
fn an_unknown_mode_is_an_error() {
    expect(&[("FERROBLAS_OFFLOAD", "yes")], 1, r#"FERROBLAS_OFFLOAD is "yes""#, small);
}

#[test]
fn a_rank_beyond_the_gpus_shares_one() {
    alone(&[ALWAYS, ("OMPI_COMM_WORLD_LOCAL_RANK", "4099")], || assert!(uses_gpu(small)));
}

#[test]
fn a_full_gpu_hands_calls_to_the_cpu_until_it_has_room() {
    expect(&[ALWAYS], COMPLETED, "out of memory", || {
        small();
        let other = Blas::gpu(0).unwrap();
        let mut hoard = Vec::new();
        for len in (14..36).rev().map(|bits| 1_usize << bits) {
            hoard.extend(std::iter::from_fn(|| other.zeros::<f64, _>(len).ok()));
        }
        medium();
        medium();
        drop(hoard);
        other.synchronize().unwrap();
        assert!(uses_gpu(small));
    });
}

fn on_many_threads(calls: fn()) {
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| (0..3).for_each(|_| calls()))));
}

#[test]
fn many_threads_share_the_cpu() {
    alone(&[FOUR_THREADS], || on_many_threads(medium));
}

#[test]
fn many_threads_share_the_gpu() {
    alone(&[ALWAYS], || assert!(uses_gpu(|| on_many_threads(|| multiply(40, 30, 20)))));
}

#[test]
fn children_and_grandchildren_have_threads_of_their_own() {
    fn starts_threads() {
        medium();
        assert_eq!(fs::read_dir("/proc/self/task").unwrap().count(), 1 + 4);
    }
    alone(&[FOUR_THREADS], || {
        medium();
        forked(|| {
            starts_threads();
            on_many_threads(medium);
            forked(starts_threads);
        });
        medium();
    });
}

#[test]
fn a_product_works_as_the_process_exits() {
    extern "C" fn at_exit() {
        medium();
    }
    alone(&[NEVER, ONE_THREAD], || {
        medium();
        assert_eq!(unsafe { libc::atexit(at_exit) }, 0);
    });
}

#[test]
fn a_process_that_cannot_start_threads_works_alone() {
    alone(&[NEVER, FOUR_THREADS], || {
        let mut x = vec![1.0; 1 << 20];
        // Too little address space is left for a stack.
        let pages = fs::read_to_string("/proc/self/statm").unwrap();
        let pages: u64 = pages.split(' ').next().unwrap().parse().unwrap();
        let bytes = pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64 + (1 << 20);
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);

        unsafe { ferroblas_cblas::cblas_dscal(1 << 20, 2.0, x.as_mut_ptr(), 1) };
        assert!(x.iter().all(|&element| element == 2.0));
        assert_eq!(ferroblas::cpu_threads(), 1);
        forked(|| assert_eq!(ferroblas::cpu_threads(), 1));
    });
}

#[test]
fn a_child_forked_after_cuda_started_uses_the_cpu() {
    alone(&[ALWAYS, FOUR_THREADS], || {
        assert!(uses_gpu(small));
        forked(|| assert!(!uses_gpu(medium)));
        assert!(uses_gpu(small));
    });
}

#[test]
fn a_child_forked_before_cuda_started_uses_the_gpu() {
    alone(&[("RAYON_NUM_THREADS", "2")], || {
        medium();
        forked(|| assert!(uses_gpu(|| multiply(480, 480, 480))));
    });
}
