//! What a call costs the host: a short axpy through ferroblas beside the raw `cublasDaxpy`.

use std::time::Instant;

use anyhow::{Result, ensure};
use ferroblas::Blas;

use crate::cublas::{self, Handle};
use crate::timing::{microseconds, quantile};

const LEN: usize = 4096;
/// Few enough that the driver's queue never makes the host wait.
const CALLS: usize = 100;
const ROUNDS: usize = 1000;

pub fn report(blas: &Blas, handle: &Handle) -> Result<()> {
    let (x, mut y) = (blas.vector(&[1.0; LEN])?, blas.zeros::<f64, _>(LEN)?);
    let (raw_x, raw_y) = (x.view().as_ptr(), y.view().as_ptr().cast_mut());
    let daxpy = handle.library.cublasDaxpy_v2?;
    // SAFETY: both vectors have this length and are used on the one stream.
    let raw = || cublas::check(unsafe { daxpy(handle.raw, LEN as i32, &0.5, raw_x, 1, raw_y, 1) });
    let mut safe = || Ok(blas.axpy(0.5, &x, &mut y)?);

    let [mut cublas, mut ours, mut extra] = [const { Vec::new() }; 3];
    for round in 0..ROUNDS {
        if round % 2 == 0 {
            cublas.push(host_time(blas, raw)?);
            ours.push(host_time(blas, &mut safe)?);
        } else {
            ours.push(host_time(blas, &mut safe)?);
            cublas.push(host_time(blas, raw)?);
        }
        extra.push(ours[round] - cublas[round]);
    }
    ensure!(y.to_vec()? == [(ROUNDS * CALLS) as f64; LEN], "the sums are wrong");

    println!("Host µs for an axpy of {LEN} f64: median (quartiles) of {ROUNDS} × {CALLS} calls");
    for (name, mut samples) in [("cuBLAS", cublas), ("ours", ours), ("difference", extra)] {
        let [low, median, high] = [0.25, 0.5, 0.75].map(|it| quantile(&mut samples, it));
        println!("{name:10} {median:7.3} ({low:.3} to {high:.3})");
    }
    Ok(())
}

fn host_time(blas: &Blas, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    blas.synchronize()?;
    let start = Instant::now();
    (0..CALLS).try_for_each(|_| call())?;
    Ok(microseconds(start.elapsed()) / CALLS as f64)
}
