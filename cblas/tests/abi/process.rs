//! Tests that need a process of their own, since the environment is read once and CUDA started once.

use std::panic::{self, UnwindSafe};
use std::process::{self, Command};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

/// Marks the process in which a test's body runs.
const IS_ALONE: &str = "FERROBLAS_TEST_IS_ALONE";
const SECONDS_UNTIL_HUNG: u32 = 200;

static GPU_RECORDS: AtomicUsize = AtomicUsize::new(0);

/// Runs `body` in a new process with `variables`, and expects that `status` and standard error.
pub fn expect(variables: &[(&str, &str)], status: i32, complaint: &str, body: impl FnOnce()) {
    if env::var_os(IS_ALONE).is_some() {
        unsafe { libc::alarm(SECONDS_UNTIL_HUNG) };
        log::set_logger(&GpuRecords).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        body();
        // No other ending has this status, so a misspelt test name cannot pass.
        process::exit(COMPLETED);
    }
    if env::var_os("FERROBLAS_REQUIRE_GPU").is_none_or(|value| value != "1") {
        unsafe { ferroblas_emulator::install() };
    }
    let output = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--no-capture"])
        .env(IS_ALONE, "1")
        .env_remove("FERROBLAS_OFFLOAD")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{}: {errors}", output.status);
    let complaints = Vec::from_iter(errors.lines().filter(|line| line.starts_with("ferroblas:")));
    assert_eq!(complaints.len(), usize::from(!complaint.is_empty()), "{errors}");
    assert!(complaints.iter().all(|line| line.contains(complaint)), "{errors}");
}

/// The status of a process whose body ran to its end.
pub const COMPLETED: i32 = 42;

/// Runs `body` in a new process with `variables`, where it has to complete with no complaint.
pub fn alone(variables: &[(&str, &str)], body: impl FnOnce()) {
    expect(variables, COMPLETED, "", body);
}

/// Runs `body` in a forked child.
pub fn forked(body: impl FnOnce() + UnwindSafe) {
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(SECONDS_UNTIL_HUNG);
            libc::_exit(panic::catch_unwind(body).is_err().into());
        }
        let mut status = 0;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

/// Whether this process has loaded the driver, real or emulated.
pub fn has_touched_cuda() -> bool {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    maps.contains("libcuda") || maps.contains("libferroblas_emulator")
}

/// Whether the GPU engine planned or launched anything during `calls`.
pub fn uses_gpu(calls: impl FnOnce()) -> bool {
    let before = GPU_RECORDS.load(Ordering::Relaxed);
    calls();
    GPU_RECORDS.load(Ordering::Relaxed) > before
}

struct GpuRecords;

impl log::Log for GpuRecords {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("ferroblas::gpu")
    }

    fn log(&self, record: &log::Record<'_>) {
        GPU_RECORDS.fetch_add(self.enabled(record.metadata()).into(), Ordering::Relaxed);
    }

    fn flush(&self) {}
}
