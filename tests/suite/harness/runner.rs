//! Naming, seeding and running tests, and reporting each failure in a few lines.

use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{env, fmt};

use anyhow::anyhow;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

use super::process::{self, Gpu};
use super::{Engine, Result, bail};

static GPU_IS_LOST: AtomicBool = AtomicBool::new(false);
/// The tests whose turn came after that.
static POSTPONED: Mutex<Vec<String>> = Mutex::new(Vec::new());

thread_local! {
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs the tests that `register` adds.
pub fn main(register: impl FnOnce(&mut Suite)) -> ExitCode {
    // SAFETY: no thread has been started.
    let gpu = match unsafe { process::find_gpu() } {
        Ok(gpu) => gpu,
        Err(code) => return code,
    };
    let mut suite = Suite { gpu, chosen: process::chosen_tests(), trials: Vec::new() };
    register(&mut suite);
    let arguments = Arguments::from_args();

    panic::set_hook(Box::new(|panic| LAST_PANIC.set(Some(panic.to_string().replace('\n', " ")))));
    let conclusion = libtest_mimic::run(&arguments, suite.trials);
    let _ = panic::take_hook();

    let postponed = POSTPONED.lock().unwrap();
    if !postponed.is_empty() {
        process::restart(&postponed);
    }
    if GPU_IS_LOST.load(Ordering::Relaxed) { ExitCode::FAILURE } else { conclusion.exit_code() }
}

pub struct Suite {
    gpu: Gpu,
    chosen: Option<Vec<String>>,
    trials: Vec<Trial>,
}

impl Suite {
    /// Adds `ENGINE::name` for every engine.
    pub fn add(&mut self, name: &str, run: impl Fn(&Test) -> Result<()> + Send + Sync + 'static) {
        self.add_on(Engine::is_any, name, run);
    }

    /// Adds `ENGINE::name` for the engines to which it `applies`.
    pub fn add_on(
        &mut self,
        applies: fn(Engine) -> bool,
        name: &str,
        run: impl Fn(&Test) -> Result<()> + Send + Sync + 'static,
    ) {
        self.add_erased(applies, name, Arc::new(run));
    }

    fn add_erased(&mut self, applies: fn(Engine) -> bool, name: &str, run: Arc<Body>) {
        for engine in Engine::ALL.into_iter().filter(|&engine| applies(engine)) {
            let is_alone = self.chosen.as_ref().is_some_and(|names| names.len() == 1);
            let test = Test { engine, name: format!("{}::{name}", engine.name()), is_alone };
            let is_chosen = self.chosen.as_ref().is_none_or(|names| names.contains(&test.name));
            if !is_chosen || (engine.is_emulated() && self.gpu != Gpu::Emulated) {
                continue;
            }
            let lacks_gpu = engine.is_real_gpu() && self.gpu != Gpu::Real;
            let (name, run) = (test.name.clone(), run.clone());
            let trial = Trial::ignorable_test(name, move || match lacks_gpu {
                true => Err("there is no GPU".into()),
                false => test.conclude(&*run),
            });
            self.trials.push(trial.with_ignored_flag(lacks_gpu));
        }
    }
}

/// Calls the generic `$register` with its arguments and the name of each scalar type.
macro_rules! each_type {
    ($register:ident($($argument:expr),*)) => {{
        $register::<f32>($($argument,)* "f32");
        $register::<f64>($($argument,)* "f64");
        $register::<ferroblas::Complex32>($($argument,)* "c32");
        $register::<ferroblas::Complex64>($($argument,)* "c64");
    }};
}

/// Adds functions as the tests `ENGINE::module::function`, for the engines to which they apply. A
/// `<T>` adds one for each scalar type.
macro_rules! tests {
    ($suite:ident, $module:literal, $applies:expr, <T> $($test:ident),+ $(,)?) => {{
        fn of_type<T: $crate::harness::Tested>(suite: &mut $crate::harness::Suite, type_name: &str) {
            $(
                let name = format!("{}::{}::{type_name}", $module, stringify!($test));
                suite.add_on($applies, &name, $test::<T>);
            )+
        }
        $crate::harness::each_type!(of_type($suite));
    }};
    ($suite:ident, $module:literal, $applies:expr, $($test:ident),+ $(,)?) => {{
        $($suite.add_on($applies, concat!($module, "::", stringify!($test)), $test);)+
    }};
}

pub(crate) use {each_type, tests};

type Body = dyn Fn(&Test) -> Result<()> + Send + Sync;

/// One test on one engine.
pub struct Test {
    pub engine: Engine,
    pub name: String,
    /// Whether it has its process to itself.
    pub is_alone: bool,
}

impl Test {
    pub fn blas(&self) -> &'static ferroblas::Blas {
        self.engine.blas()
    }

    pub fn device(&self) -> ferroblas::cuda::Device {
        self.blas().device().expect("the engine is on a GPU")
    }

    /// Runs `check` in a process that runs nothing else, and that has to end in success.
    pub fn alone(&self, check: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.is_alone {
            return check();
        }
        // The new process has to find no GPU, and install the emulator itself. That takes its device's
        // memory from glibc, which is told to give large blocks back once they are free.
        let variables = [("FERROBLAS_CUDA_DIR", ""), ("MALLOC_MMAP_THRESHOLD_", "131072")];
        process::run_alone(&self.name, if self.engine.is_emulated() { &variables } else { &[] })
    }

    /// The number of cases for a routine.
    pub fn cases(&self) -> u32 {
        setting("FERROBLAS_CASES").unwrap_or(self.engine.default_cases())
    }

    /// A seed that depends on the environment's, this test's name and `part`.
    pub fn seed(&self, part: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        (setting::<u64>("FERROBLAS_SEED").unwrap_or(0), &self.name, part).hash(&mut hasher);
        hasher.finish()
    }

    /// Checks `cases` values of `strategy`. The error is that of the simplest one found to fail.
    pub fn for_all<S: Strategy>(
        &self,
        part: &str,
        cases: u32,
        strategy: S,
        check: impl Fn(S::Value) -> Result<()>,
    ) -> Result<()> {
        let config = Config {
            cases,
            rng_seed: RngSeed::Fixed(self.seed(part)),
            failure_persistence: None,
            max_shrink_iters: 400,
            max_shrink_time: 2000,
            ..Config::default()
        };
        // Without a GPU every simpler case would fail too, whatever it is.
        let fatal = RefCell::new(None);
        let outcome = TestRunner::new(config).run(&strategy, |value| {
            if fatal.borrow().is_some() {
                return Ok(());
            }
            catching_panics(|| check(value)).map_err(|error| {
                let reason = format!("{error:#}");
                fatal.replace(self.engine.is_lost().then(|| reason.clone()));
                TestCaseError::fail(reason)
            })
        });
        match (fatal.into_inner(), outcome) {
            (Some(reason), _) => bail!("{reason}"),
            (None, Err(TestError::Fail(reason, _) | TestError::Abort(reason))) => bail!("{reason}"),
            (None, Ok(())) => Ok(()),
        }
    }

    fn conclude(&self, run: &Body) -> Result<Completion, Failed> {
        if self.engine.is_real_gpu() && GPU_IS_LOST.load(Ordering::Relaxed) {
            POSTPONED.lock().unwrap().push(self.name.clone());
            return Ok(Completion::ignored_with("postponed"));
        }
        let mut outcome = catching_panics(|| run(self));
        if outcome.is_err() && !self.is_alone && self.engine.is_lost() {
            // Every test in flight has failed. The one to blame does so again by itself.
            GPU_IS_LOST.store(true, Ordering::Relaxed);
            outcome = process::run_alone(&self.name, &[]);
        }
        match outcome {
            Ok(()) => Ok(Completion::Completed),
            Err(error) if error.is::<Skipped>() => Ok(Completion::ignored_with(error)),
            Err(error) => Err(format!("{error:#}").into()),
        }
    }
}

/// Ends a test as ignored.
pub fn skip(reason: &'static str) -> Result<()> {
    Err(anyhow!(Skipped(reason)))
}

#[derive(Debug)]
struct Skipped(&'static str);

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// Turns a panic into an error of one line.
pub fn catching_panics(run: impl FnOnce() -> Result<()>) -> Result<()> {
    LAST_PANIC.take();
    panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
        // A panic that comes from another thread brings only its message.
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        bail!(LAST_PANIC.take().unwrap_or_else(|| format!("panicked: {message}")))
    })
}

pub(super) fn setting<T: FromStr>(name: &str) -> Option<T> {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    env::var(name).ok().map(parse)
}
