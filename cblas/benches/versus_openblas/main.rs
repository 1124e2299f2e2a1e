//! Times ferroblas on the CPU beside OpenBLAS, and checks what it computes.
//!
//! OpenBLAS, our Rust API and our ABI take turns on the same memory. Each turn starts from the same
//! values, repeats the call for long enough to time it, and is compared with OpenBLAS's result.

mod case;
#[path = "../common/mod.rs"]
mod common;
mod data;
mod fortran;
mod native;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ferroblas::{Complex32, Complex64, Scalar};
use indicatif::ProgressBar;

use crate::case::Case;
use crate::data::Data;
use crate::fortran::OpenBlas;
use crate::report::Times;

/// How many turns would fill the budget.
const TURNS: u32 = 100;
/// With several threads, the pause before a turn, in which the other library's fall asleep. A turn
/// then lasts at least twice as long, so that waking its own hardly counts.
const PAUSE: Duration = Duration::from_millis(2);
/// More calls in one turn could take the values out of range.
const MAX_CALLS: usize = 1000;
/// A call that takes this long gets one turn, and shorter ones at least three.
const SLOW: f64 = 0.05;

/// Times ferroblas on the CPU beside OpenBLAS, and checks what it computes.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench versus_openblas --")]
struct Options {
    /// Run the cases whose name, such as "L2 dtbsv LTN n=64 k=2", contains any of these.
    patterns: Vec<String>,
    /// The OpenBLAS to load, with 32-bit integers.
    #[arg(long, value_name = "FILE", default_value = "libopenblas.so.0")]
    openblas: PathBuf,
    /// The threads of each library.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    threads: u16,
    /// Other orders than the usual ones from 4 to 2048.
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    orders: Vec<u16>,
    /// The step between the elements of a vector.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    increment: u8,
    /// Run every side, triangle, transpose, diagonal and band, not one for each type and order.
    #[arg(long)]
    every_variant: bool,
    /// Draw other orders and variants from this seed.
    #[arg(long, value_name = "SEED")]
    random: Option<u64>,
    /// Milliseconds of sampling for a case.
    #[arg(long, value_name = "MS", default_value_t = 10)]
    budget: u64,
    /// Print each case.
    #[arg(long)]
    verbose: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench<'a> {
    options: &'a Options,
    openblas: OpenBlas,
    bar: ProgressBar,
    timed: Vec<(&'a Case, Times)>,
    failures: Vec<String>,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let orders: Vec<_> = options.orders.iter().map(|&order| order.into()).collect();
    let mut cases = Case::all(&orders, options.every_variant, options.random);
    if !options.patterns.is_empty() {
        cases.retain(|case| options.patterns.iter().any(|it| case.to_string().contains(it)));
    }
    ensure!(!cases.is_empty(), "no case matches");

    // SAFETY: there is no other thread yet.
    unsafe {
        std::env::set_var("FERROBLAS_OFFLOAD", "never");
        std::env::set_var("RAYON_NUM_THREADS", options.threads.to_string());
        // OpenBLAS's idle threads would spin through our turns; now they stop after 2²⁰ cycles.
        std::env::set_var("OPENBLAS_THREAD_TIMEOUT", "20");
    }
    let openblas = OpenBlas::load(&options.openblas, options.threads)
        .context("this benchmark needs OpenBLAS: install it, or name it with --openblas")?;
    println!("ferroblas beside {}; threads: {}", openblas.configuration()?, options.threads);

    let bar = ProgressBar::new(cases.len() as u64);
    let mut bench =
        Bench { options: &options, openblas, bar, timed: Vec::new(), failures: Vec::new() };
    let operands = |case: &Case| (case.scalar, case.order);
    cases.sort_by_key(operands);
    for cases in cases.chunk_by(|a, b| operands(a) == operands(b)) {
        let run = [
            Bench::run::<f32>,
            Bench::run::<f64>,
            Bench::run::<Complex32>,
            Bench::run::<Complex64>,
        ];
        run[cases[0].scalar](&mut bench, cases);
    }

    let Bench { bar, timed, failures, .. } = bench;
    let (count, failed, seconds) = (timed.len(), failures.len(), bar.elapsed());
    bar.finish_and_clear();
    report::print(timed);
    failures.iter().for_each(|failure| println!("FAILED {failure}"));
    println!("\n{count} cases timed and checked, {failed} failed, in {seconds:.1?}.");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl<'a> Bench<'a> {
    /// Runs cases of one type and order.
    fn run<T: Scalar>(&mut self, cases: &'a [Case]) {
        let has_matrices = cases.iter().any(|case| case.routine.level > 1);
        let mut data = Data::<T>::new(cases[0].order, self.options.increment.into(), has_matrices);
        let mut expected = Vec::new();
        for case in cases {
            data.swap_diagonal(case);
            match self.compare(case, &mut data, &mut expected) {
                Ok(times) => {
                    if self.options.verbose {
                        self.bar.suspend(|| println!("{}", report::line(case, &times)));
                    }
                    self.timed.push((case, times));
                }
                Err(error) => self.failures.push(format!("{case}: {error:#}")),
            }
            data.swap_diagonal(case);
            self.bar.inc(1);
        }
    }

    fn compare<T: Scalar>(
        &self,
        case: &Case,
        data: &mut Data<T>,
        expected: &mut Vec<T>,
    ) -> Result<Times> {
        let (theirs, ours) = (
            self.openblas.function(case.symbol())?,
            case.routine.ours[case.scalar].context("we have no such routine")?,
        );
        let (budget, len) = (Duration::from_millis(self.options.budget), data.written(case));
        let (start, mut calls, mut best) = (Instant::now(), 1, [f64::INFINITY; 3]);
        let pause = if self.options.threads > 1 { PAUSE } else { Duration::ZERO };
        let length = (budget / TURNS).max(2 * pause).as_secs_f64();
        for turn in 1.. {
            for (side, best) in ["OpenBLAS", "the Rust API", "the ABI"].into_iter().zip(&mut best) {
                thread::sleep(pause);
                data.c[..len].copy_from_slice(&data.initial_c[..len]);
                let time = match side {
                    "the Rust API" => native::time(case, data, calls)?,
                    // SAFETY: both functions have the case's name, and the data has its order.
                    _ => unsafe {
                        fortran::time(
                            if side == "OpenBLAS" { theirs } else { ours },
                            case,
                            data,
                            calls,
                        )
                    },
                };
                *best = best.min(time.as_secs_f64() / calls as f64);
                if side == "OpenBLAS" {
                    data.c[..len].clone_into(expected);
                } else {
                    data.check(expected, calls).context(side)?;
                }
            }
            if start.elapsed() >= budget && (turn >= 3 || best[0] >= SLOW) {
                break;
            }
            // Odd, or swaps would undo each other.
            calls = ((length / best[0]) as usize).min(MAX_CALLS) | 1;
        }
        Ok(Times { openblas: best[0], ours: [best[1], best[2]] })
    }
}
