//! Times ferroblas beside cuBLAS, and checks what it computes.
//!
//! Ours runs through the safe API with default settings, everything included. cuBLAS runs through
//! the raw bindings, with a handle and a workspace of its own on the same stream. Both work on the
//! same memory in turn, with their pointer arrays built beforehand, and are timed by events.

mod baseline;
mod case;
mod check;
mod cublas;
mod draw;
mod latency;
mod operand;
mod ours;
mod plan;
mod plot;
mod report;
mod solver;
mod timing;
mod trial;

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use ferroblas::{Blas, Complex32, Complex64};

use crate::case::{Case, Type};
use crate::cublas::Handle;
use crate::draw::{Draw, Shapes};
use crate::report::Report;
use crate::trial::Bench;

/// Times ferroblas beside cuBLAS on the first GPU, and checks what it computes.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench versus_cublas --")]
struct Options {
    /// Run the cases whose "family routine type shape variant" contains any of these.
    patterns: Vec<String>,
    /// Take the cases from the columns family, routine, type, shape and, if there is one, variant.
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Vary the cases: other sizes, triangles, sides, transposes, padding and alignment.
    #[arg(long, value_name = "SEED")]
    random: Option<u64>,
    /// The sizes of the random cases.
    #[arg(long, value_enum, requires = "random", default_value_t = Shapes::Near)]
    shapes: Shapes,
    /// How many random cases to run [default: one for each case].
    #[arg(long, value_name = "N", requires = "random")]
    count: Option<usize>,
    /// The limit on each size of a random case.
    #[arg(long, value_name = "N", requires = "random", default_value_t = i32::MAX as usize)]
    largest: usize,
    /// Write each case and its times here; --cases reads such a file too.
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw the speed-ups in this SVG file.
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Report the times in a file from --csv, which needs no GPU.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["patterns", "cases", "random", "csv", "host", "budget"])]
    replay: Option<PathBuf>,
    /// Keep the operands on the host: ours takes slices, and cuBLAS gets plain copies.
    #[arg(long)]
    host: bool,
    /// Milliseconds of sampling for a case. Slow calls and close results take longer.
    #[arg(long, value_name = "MS", default_value_t = 80)]
    budget: u64,
    /// Measure instead the host's time for one short call.
    #[arg(long, conflicts_with_all = ["patterns", "cases", "random", "csv", "plot", "replay", "host", "budget"])]
    latency: bool,
    /// Measure instead a whole conjugate gradient solver.
    #[arg(long, conflicts_with_all = ["patterns", "cases", "random", "csv", "plot", "replay", "host", "budget", "latency"])]
    solver: bool,
    /// Use the emulator for a GPU, to test the benchmark itself at small sizes.
    #[cfg(unix)]
    #[arg(long)]
    emulate: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = match &self.cases {
            None => Case::read_all(include_str!("cases.csv").as_bytes())?,
            Some(path) => (File::open(path).map_err(Into::into).and_then(Case::read_all))
                .with_context(|| format!("cannot read {}", path.display()))?,
        };
        if !self.patterns.is_empty() {
            cases.retain(|case| self.patterns.iter().any(|it| case.name.to_string().contains(it)));
        }
        ensure!(!cases.is_empty(), "no case matches");
        let Some(seed) = self.random else { return Ok(cases) };
        let (rng, count) = (fastrand::Rng::with_seed(seed), self.count.unwrap_or(cases.len()));
        Draw { rng, shapes: self.shapes, largest: self.largest }.cases(cases, count)
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let finish = |report: Report| {
        let passed = report.finish(options.plot.as_deref())?;
        Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    };
    if let Some(path) = &options.replay {
        let timed =
            report::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut report = Report::new(timed.len(), None)?;
        timed.iter().try_for_each(|(name, times)| report.add(name, Ok(*times)))?;
        return finish(report);
    }
    let cases = options.cases()?;
    #[cfg(unix)]
    if options.emulate {
        // SAFETY: there is no other thread yet.
        unsafe { ferroblas_emulator::install() };
    }
    let blas = Blas::gpu(0).context("this benchmark needs an NVIDIA GPU, and none can be used")?;
    let handle = Handle::new(&blas)?;
    let (major, minor, patch) = blas.cublas_version().expect("the handle is on a GPU");
    println!("ferroblas beside cuBLAS {major}.{minor}.{patch} on {blas}");
    if options.latency {
        return latency::report(&blas, &handle).map(|()| ExitCode::SUCCESS);
    }
    if options.solver {
        return solver::report(&blas, &handle).map(|()| ExitCode::SUCCESS);
    }

    let (s, d) = (Bench::<f32>::new(&blas, &handle), Bench::<f64>::new(&blas, &handle));
    let (c, z) = (Bench::<Complex32>::new(&blas, &handle), Bench::<Complex64>::new(&blas, &handle));
    let (on_host, budget) = (options.host, Duration::from_millis(options.budget));
    let mut report = Report::new(cases.len(), options.csv.as_deref())?;
    for case in &cases {
        let result = catch_unwind(AssertUnwindSafe(|| match case.name.scalar {
            Type::S => s.run(case, on_host, budget),
            Type::D => d.run(case, on_host, budget),
            Type::C => c.run(case, on_host, budget),
            Type::Z => z.run(case, on_host, budget),
        }));
        report.add(&case.name, result.unwrap_or_else(|_| Err(anyhow!("it panicked"))))?;
    }
    finish(report)
}
