//! Times gemm on pageable host memory beside NVBLAS at each of its settings, and checks the results.
//!
//! NVBLAS reads its settings once, so each gets a process of its own.

use std::ffi::{c_char, c_int};
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;
use std::{env, fs, mem, process};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ferroblas::{Blas, MatMut, MatRef, Real};

const TILES: [usize; 3] = [2048, 4096, 8192];
const SAMPLES: usize = 3;

/// Times sgemm and dgemm on host memory beside NVBLAS.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench versus_nvblas --")]
struct Options {
    /// The orders of the matrices.
    #[arg(long, value_name = "N,…", value_delimiter = ',', default_value = "4096,8192")]
    orders: Vec<u16>,
    /// The NVBLAS to load.
    #[arg(long, value_name = "FILE", default_value = "libnvblas.so")]
    nvblas: PathBuf,
    /// The BLAS that NVBLAS needs for small calls.
    #[arg(long, value_name = "FILE", default_value = "libopenblas.so.0")]
    cpu_blas: PathBuf,
    /// Prints NVBLAS's times, with the settings that the environment names.
    #[arg(long, hide = true)]
    as_nvblas: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[rustfmt::skip]
type Gemm<R> = unsafe extern "C" fn(
    *const c_char, *const c_char, *const c_int, *const c_int, *const c_int,
    *const R, *const R, *const c_int, *const R, *const c_int, *const R, *mut R, *const c_int,
);

/// `C ← A·B` on square matrices of an order.
type Multiply<'a, R> = Box<dyn Fn(usize, &[R], &[R], &mut [R]) -> Result<()> + 'a>;

fn main() -> Result<()> {
    let options = Options::parse();
    if options.as_nvblas {
        // SAFETY: the library is NVBLAS, in which the functions have this signature.
        let (single, double) = unsafe {
            let library = mem::ManuallyDrop::new(libloading::Library::new(&options.nvblas)?);
            (*library.get::<Gemm<f32>>("sgemm_")?, *library.get::<Gemm<f64>>("dgemm_")?)
        };
        let times = options.time_all(through_abi(single), through_abi(double))?;
        times.iter().for_each(|time| println!("ms {time}"));
        return Ok(());
    }

    let blas = Blas::gpu(0).context("this benchmark needs an NVIDIA GPU, and none can be used")?;
    let names =
        options.orders.iter().flat_map(|order| ["s", "d"].map(|it| format!("{it}gemm {order}")));
    println!(
        "Milliseconds on {blas}\n{:28}{}",
        "",
        String::from_iter(names.map(|it| format!("{it:>12}")))
    );
    let show = |name: &str, values: &[f64]| {
        println!("{name:28}{}", String::from_iter(values.iter().map(|it| format!("{it:12.2}"))));
    };
    let api = options.time_all(through_api(&blas), through_api(&blas))?;
    show("Rust API", &api);
    let abi = options
        .time_all(through_abi(ferroblas_cblas::sgemm_), through_abi(ferroblas_cblas::dgemm_))?;
    show("Fortran ABI", &abi);

    let mut best = vec![f64::INFINITY; api.len()];
    for (tile, pins) in TILES.into_iter().flat_map(|tile| [(tile, false), (tile, true)]) {
        let times = options.time_nvblas(tile, pins)?;
        show(&format!("NVBLAS, tile {tile}{}", if pins { ", pinning" } else { "" }), &times);
        best.iter_mut().zip(times).for_each(|(best, time)| *best = best.min(time));
    }
    for (name, ours) in [("Its best over the API's", api), ("Its best over the ABI's", abi)] {
        show(name, &Vec::from_iter(best.iter().zip(ours).map(|(best, ours)| best / ours)));
    }
    Ok(())
}

impl Options {
    fn time_all(&self, single: Multiply<f32>, double: Multiply<f64>) -> Result<Vec<f64>> {
        let both = |&order: &u16| [time(order.into(), &single), time(order.into(), &double)];
        self.orders.iter().flat_map(both).collect()
    }

    fn time_nvblas(&self, tile: usize, pins: bool) -> Result<Vec<f64>> {
        let file = env::temp_dir().join(format!("nvblas-{}.conf", process::id()));
        let pinning = if pins { "NVBLAS_AUTOPIN_MEM_ENABLED" } else { "" };
        let cpu_blas = self.cpu_blas.display();
        fs::write(
            &file,
            format!(
                "NVBLAS_CPU_BLAS_LIB {cpu_blas}\nNVBLAS_GPU_LIST 0\nNVBLAS_TILE_DIM {tile}\n{pinning}\n"
            ),
        )?;
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).arg("--as-nvblas").env("NVBLAS_CONFIG_FILE", &file);
        let output = command.output();
        fs::remove_file(file)?;
        let output = output?;
        ensure!(
            output.status.success(),
            "NVBLAS failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let text = String::from_utf8(output.stdout)?;
        Ok(text
            .lines()
            .filter_map(|line| line.strip_prefix("ms "))
            .map(str::parse)
            .collect::<Result<_, _>>()?)
    }
}

fn through_api<R: Real>(blas: &Blas) -> Multiply<'_, R> {
    Box::new(|order, a, b, c| {
        let [a, b] = [a, b].map(|it| MatRef::from_slice(it, (order, order)));
        Ok(blas.gemm(R::ONE, a?, b?, R::ZERO, MatMut::from_slice(c, (order, order))?)?)
    })
}

fn through_abi<R: Real>(gemm: Gemm<R>) -> Multiply<'static, R> {
    Box::new(move |order, a, b, c| {
        let (plain, n) = (c"N".as_ptr(), &(order as c_int));
        // SAFETY: all three are square matrices of this order.
        unsafe {
            gemm(
                plain,
                plain,
                n,
                n,
                n,
                &R::ONE,
                a.as_ptr(),
                n,
                b.as_ptr(),
                n,
                &R::ZERO,
                c.as_mut_ptr(),
                n,
            )
        };
        Ok(())
    })
}

/// The median in milliseconds, after a first call that is checked.
fn time<R: Real>(order: usize, multiply: &Multiply<R>) -> Result<f64> {
    let mut rng = fastrand::Rng::with_seed(0);
    // A prime period keeps the columns different, and is quicker than drawing them all.
    let noise = Vec::from_iter((0..100_003).map(|_| R::from_f64(rng.f64() - 0.5)));
    let matrix = |start: usize| {
        Vec::from_iter(noise.iter().copied().cycle().skip(start).take(order * order))
    };
    let (a, b, mut c) = (matrix(0), matrix(1), matrix(2));
    multiply(order, &a, &b, &mut c)?;
    for (row, col) in (0..order).step_by(61).map(|col| (rng.usize(..order), col)) {
        let terms =
            (0..order).map(|term| a[row + term * order].to_f64() * b[term + col * order].to_f64());
        let error = (c[row + col * order].to_f64() - terms.sum::<f64>()).abs();
        ensure!(error < 1e-3, "element ({row}, {col}) of order {order} is off by {error}");
    }
    let mut samples = [0.0; SAMPLES];
    for sample in &mut samples {
        let start = Instant::now();
        multiply(order, &a, &b, &mut c)?;
        *sample = start.elapsed().as_secs_f64() * 1e3;
    }
    samples.sort_by(f64::total_cmp);
    Ok(samples[SAMPLES / 2])
}
