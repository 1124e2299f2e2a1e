//! Times Level 3 through the Fortran ABI beside NVBLAS at each of its settings, and checks the results.
//!
//! Both libraries read their settings once, so each contender gets a process of its own.

mod case;
#[path = "../common/mod.rs"]
mod common;
mod trial;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{self, Command};
use std::{env, fs, mem};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use ferroblas::{Blas, Complex32, Complex64, Scalar};
use libloading::Library;

use crate::case::Case;
use crate::trial::Operands;

/// Times Level 3 on host memory beside NVBLAS.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench versus_nvblas --")]
struct Options {
    /// The orders of the square sgemm and dgemm.
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "4096,8192")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    orders: Vec<u16>,
    /// Run every routine and type instead, with sizes and flags drawn from this seed.
    #[arg(long, value_name = "SEED", conflicts_with = "orders")]
    random: Option<u64>,
    /// The largest random size.
    #[arg(long, value_name = "N", default_value_t = 8192, requires = "random")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    largest: u16,
    /// NVBLAS's tile sizes to try, each with and without pinning.
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "2048,4096,8192")]
    tiles: Vec<u16>,
    /// The NVBLAS to load.
    #[arg(long, value_name = "FILE", default_value = "libnvblas.so")]
    nvblas: PathBuf,
    /// The BLAS that NVBLAS needs for small calls.
    #[arg(long, value_name = "FILE", default_value = "libopenblas.so.0")]
    cpu_blas: PathBuf,
    /// Only print the times of this library, with the settings that the environment names.
    #[arg(long, value_name = "LIBRARY")]
    only: Option<Contender>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Contender {
    Ferroblas,
    Nvblas,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let cases = match options.random {
        Some(seed) => Case::random(seed, options.largest),
        None => Case::square(&options.orders),
    };
    if let Some(contender) = options.only {
        // SAFETY: the library is NVBLAS, which CUDA's threads keep in use.
        let load = || unsafe { Library::new(&options.nvblas) }.map(mem::ManuallyDrop::new);
        let nvblas = (contender == Contender::Nvblas).then(load).transpose()?;
        return cases.chunk_by(|a, b| a.scalar == b.scalar).try_for_each(|cases| {
            let of_type = [time::<f32>, time::<f64>, time::<Complex32>, time::<Complex64>];
            of_type[cases[0].scalar](cases, nvblas.as_deref())
        });
    }

    let blas = Blas::gpu(0).context("this benchmark needs an NVIDIA GPU, and none can be used")?;
    let ours = |mode| times_of("ferroblas", "FERROBLAS_OFFLOAD", mode);
    let (auto, always) = (ours("auto")?, ours("always")?);
    let mut best = vec![(f64::INFINITY, String::new()); cases.len()];
    for (tile, pins) in options.tiles.iter().flat_map(|&tile| [(tile, false), (tile, true)]) {
        for (best, time) in best.iter_mut().zip(options.time_nvblas(tile, pins)?) {
            if time < best.0 {
                *best = (time, format!("tile {tile}{}", if pins { ", pinning" } else { "" }));
            }
        }
    }

    println!("Milliseconds on {blas}, with FERROBLAS_OFFLOAD at auto and at always");
    println!("{:32}{:>9}{:>9}{:>9}{:>14}", "", "auto", "always", "NVBLAS", "over ours");
    let speedups = |index: usize| [auto[index], always[index]].map(|ours| best[index].0 / ours);
    for (index, (case, (theirs, setting))) in cases.iter().zip(&best).enumerate() {
        let (auto, always, [first, second]) = (auto[index], always[index], speedups(index));
        println!("{case:32}{auto:9.2}{always:9.2}{theirs:9.2}{first:7.2}{second:7.2}  {setting}");
    }
    for (side, mode) in ["auto", "always"].into_iter().enumerate() {
        let all = || cases.iter().enumerate().map(|(index, case)| (speedups(index)[side], case));
        let mean = (all().map(|it| it.0.ln()).sum::<f64>() / cases.len() as f64).exp();
        let (least, case) = all().min_by(|a, b| a.0.total_cmp(&b.0)).context("there is no case")?;
        println!("{mode}: geometric mean {mean:.2}, least {least:.2} for {case}");
    }
    Ok(())
}

impl Options {
    fn time_nvblas(&self, tile: u16, pins: bool) -> Result<Vec<f64>> {
        let file = env::temp_dir().join(format!("nvblas-{}.conf", process::id()));
        let pinning = if pins { "NVBLAS_AUTOPIN_MEM_ENABLED" } else { "" };
        let cpu_blas = self.cpu_blas.display();
        fs::write(
            &file,
            format!(
                "NVBLAS_CPU_BLAS_LIB {cpu_blas}\nNVBLAS_GPU_LIST 0\nNVBLAS_TILE_DIM {tile}\n{pinning}\n"
            ),
        )?;
        let times = times_of("nvblas", "NVBLAS_CONFIG_FILE", &file);
        fs::remove_file(file)?;
        times
    }
}

/// Runs the cases in a new process, with `variable` set to `value`.
fn times_of(contender: &str, variable: &str, value: impl AsRef<OsStr>) -> Result<Vec<f64>> {
    let mut command = Command::new(env::current_exe()?);
    let output = command
        .args(env::args_os().skip(1))
        .args(["--only", contender])
        .env(variable, value)
        .output()?;
    ensure!(
        output.status.success(),
        "{contender} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8(output.stdout)?;
    let times = text.lines().filter_map(|line| line.split_once(" ms  "));
    Ok(times.map(|(time, _)| time.trim().parse()).collect::<Result<_, _>>()?)
}

/// Prints the time of each case, all of which have the type `T`, in `nvblas` or else in ferroblas.
fn time<T: Scalar>(cases: &[Case], nvblas: Option<&Library>) -> Result<()> {
    let mut operands = Operands::<T>::new(cases);
    for case in cases {
        // SAFETY: either function has the case's name, and the operands were made for it.
        let time = unsafe {
            let function = match nvblas {
                Some(library) => *library.get(case.symbol())?,
                None => case.routine.ours[case.scalar].context("we have no such routine")?,
            };
            operands.time(case, function)?
        };
        println!("{time:12.6} ms  {case}");
    }
    Ok(())
}
