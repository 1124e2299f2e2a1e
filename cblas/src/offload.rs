//! Runs each call on the CPU or on this process's GPU.

mod choice;
mod gpu;

use std::env;
use std::sync::atomic::{AtomicU8, Ordering};

use choice::Machine;
pub use choice::{Routine, Work};
use ferroblas::{Blas, ErrorKind, Result};

use crate::report::fail;

/// The handle of the CPU.
pub static CPU: Blas = Blas::cpu();

/// Runs a Level 1 or 2 call. It uses each element once, which takes less time than copying it.
#[inline(always)]
pub fn stream<R>(call: impl FnMut(&Blas) -> Result<R>) -> R {
    run(None, call)
}

/// Runs a Level 3 call.
#[inline(always)]
pub fn compute(work: Work, call: impl FnMut(&Blas) -> Result<()>) {
    run(Some(work).filter(|work| !work.is_small()), call)
}

#[inline(always)]
fn run<R>(work: Option<Work>, mut call: impl FnMut(&Blas) -> Result<R>) -> R {
    let is_settled = work.is_none() && Mode::is_known_to_keep_small_calls();
    let mut gpu = if is_settled { None } else { choose(work) };
    loop {
        match call(gpu.unwrap_or(&CPU)) {
            Ok(result) => return result,
            Err(error) if matches!(error.kind(), ErrorKind::PartlyWritten(_)) => fail(&error),
            // Any other failure on a GPU has changed nothing, so the call can be repeated.
            Err(error) if gpu.take().is_some() => gpu::report(&error),
            Err(error) => fail(&error),
        }
    }
}

/// The GPU, if the call is to run there.
#[cold]
fn choose(work: Option<Work>) -> Option<&'static Blas> {
    match Mode::get() {
        Mode::Never => None,
        Mode::Always => Some(gpu::handle()?.as_ref().unwrap_or_else(|error| {
            fail(&format_args!("FERROBLAS_OFFLOAD is `always` but there is no usable GPU: {error}"))
        })),
        Mode::Auto => {
            let (work, threads) = (work?, ferroblas::cpu_threads());
            // Which GPU there is can be learnt only by starting CUDA, so first suppose a good one.
            if !work.repays_gpu(Machine { threads, has_fast_doubles: true }) {
                return None;
            }
            let gpu =
                gpu::handle()?.as_ref().inspect_err(|error| gpu::report_if_present(error)).ok()?;
            let machine = Machine::new(threads, gpu.device()?.properties().capability);
            work.repays_gpu(machine).then_some(gpu)
        }
    }
}

/// The value of `FERROBLAS_OFFLOAD`.
#[derive(Clone, Copy)]
enum Mode {
    Auto,
    Never,
    Always,
}

/// A [`Mode`], once it has been read. Not a `OnceLock`, which a fork could catch locked.
static MODE: AtomicU8 = AtomicU8::new(u8::MAX);

impl Mode {
    #[inline(always)]
    fn is_known_to_keep_small_calls() -> bool {
        MODE.load(Ordering::Relaxed) < Self::Always as u8
    }

    fn get() -> Self {
        let known = usize::from(MODE.load(Ordering::Relaxed));
        [Self::Auto, Self::Never, Self::Always].get(known).copied().unwrap_or_else(Self::read)
    }

    fn read() -> Self {
        let value = env::var_os("FERROBLAS_OFFLOAD").unwrap_or_default();
        let mode = match value.to_ascii_lowercase().to_str() {
            Some("" | "auto") => Self::Auto,
            Some("never") => Self::Never,
            Some("always") => Self::Always,
            _ => fail(&format_args!(
                "FERROBLAS_OFFLOAD is {value:?}, not `auto`, `always` or `never`"
            )),
        };
        MODE.store(mode as u8, Ordering::Relaxed);
        mode
    }
}
