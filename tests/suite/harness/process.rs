//! What needs a process of its own: the CUDA driver is loaded once, reads its environment once, and
//! does not recover from a fault in a kernel.

use std::env;
use std::process::{Command, ExitCode};

use ferroblas::Blas;

use super::{Context, Result, bail};

/// Makes the executable only say whether there is a GPU.
const PROBE: &str = "FERROBLAS_SUITE_PROBE";
/// The names of the only tests to run, separated by spaces.
const ONLY: &str = "FERROBLAS_SUITE_ONLY";
/// How many processes before this one have lost the GPU.
const RESTARTS: &str = "FERROBLAS_SUITE_RESTARTS";
const MAX_RESTARTS: u32 = 4;

/// What `Blas::gpu(0)` is in this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gpu {
    Real,
    Emulated,
    Missing,
}

/// Looks for a GPU, and installs the emulator if there is none. An error is the code to exit with.
///
/// # Safety
/// The process has one thread.
pub unsafe fn find_gpu() -> Result<Gpu, ExitCode> {
    if env::var_os(PROBE).is_some() {
        return Err(if Blas::gpu(0).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    if env::var_os("FERROBLAS_REQUIRE_GPU").is_some_and(|value| value == "1") {
        return Blas::gpu(0).map(|_| Gpu::Real).map_err(|error| {
            eprintln!("FERROBLAS_REQUIRE_GPU is set but there is no GPU: {error}");
            ExitCode::FAILURE
        });
    }
    if this_executable().env(PROBE, "1").status().expect("the suite can start itself").success() {
        return Ok(Gpu::Real);
    }
    #[cfg(target_os = "linux")]
    // SAFETY: the caller's.
    unsafe {
        ferroblas_emulator::install();
    }
    Ok(if cfg!(target_os = "linux") { Gpu::Emulated } else { Gpu::Missing })
}

/// The tests that the parent process chose, if there is one.
pub fn chosen_tests() -> Option<Vec<String>> {
    env::var(ONLY).ok().map(|names| names.split(' ').map(String::from).collect())
}

/// Runs the test called `name` in a new process with more `variables`.
pub fn run_alone(name: &str, variables: &[(&str, &str)]) -> Result<()> {
    let mut command = this_executable();
    command.env(ONLY, name).envs(variables.iter().copied()).arg("--color=never");
    let output = command.output().context("the suite cannot start itself")?;
    let text = String::from_utf8_lossy(&output.stdout);
    if output.status.success() && text.contains(" 1 passed;") {
        return Ok(());
    }
    let failure = text.split_once("----\n").and_then(|(_, rest)| rest.split_once("\nfailures:"));
    match failure {
        Some((message, _)) => bail!("in a process of its own: {}", message.trim()),
        None => bail!("in a process of its own, {}: {}", output.status, text.trim()),
    }
}

/// Runs in a new process the tests that this one had no GPU left for.
pub fn restart(names: &[String]) {
    let restarts = env::var(RESTARTS).map_or(0, |count| count.parse().unwrap_or(MAX_RESTARTS));
    if restarts == MAX_RESTARTS {
        return eprintln!("The GPU was lost too often; {} tests did not run.", names.len());
    }
    eprintln!("The GPU was lost; {} tests follow in a new process.", names.len());
    let mut command = this_executable();
    command.env(ONLY, names.join(" ")).env(RESTARTS, (restarts + 1).to_string());
    command.args(env::args_os().skip(1)).status().expect("the suite can start itself");
}

fn this_executable() -> Command {
    Command::new(env::current_exe().expect("the suite knows its executable"))
}
