//! Multiplies two random matrices, and says where and how fast.

use std::any::type_name;
use std::time::{Duration, Instant};

use ferroblas::{Blas, Real, Result};

fn main() -> Result<()> {
    let blas = Blas::new()?;
    println!("Computing on {blas}.");
    if let Some(reason) = blas.fallback_reason() {
        println!("No GPU is in use: {reason}");
    }
    let order = if blas.device().is_some() { 4096 } else { 1024 };
    multiply::<f32>(&blas, order)?;
    multiply::<f64>(&blas, order)
}

fn multiply<R: Real>(blas: &Blas, n: usize) -> Result<()> {
    let random = || (0..n * n).map(|_| R::from_f64(fastrand::f64() - 0.5)).collect::<Vec<_>>();
    let (host_a, host_b) = (random(), random());
    let (a, b) = (blas.matrix(n, n, &host_a)?, blas.matrix(n, n, &host_b)?);
    let mut c = blas.zeros((n, n))?;

    // The first call also loads the code, so take the best of several.
    let mut best = Duration::MAX;
    for _ in 0..5 {
        let start = Instant::now();
        blas.gemm(R::ONE, &a, &b, R::ZERO, &mut c)?;
        blas.synchronize()?; // on a GPU, gemm returns once the work is enqueued
        best = best.min(start.elapsed());
    }

    for (i, computed) in c.diagonal().to_vec()?.into_iter().enumerate() {
        let terms = (0..n).map(|k| host_a[i + k * n].to_f64() * host_b[k + i * n].to_f64());
        let bound = n as f64 * R::EPSILON.to_f64() * terms.clone().map(f64::abs).sum::<f64>();
        assert!((computed.to_f64() - terms.sum::<f64>()).abs() <= bound, "C[{i}, {i}] is wrong");
    }

    let gflops = 2.0 * (n as f64).powi(3) / best.as_secs_f64() / 1e9;
    println!("{} gemm of order {n}: {best:.2?}, {gflops:.0} GFLOP/s", type_name::<R>());
    Ok(())
}

#[test]
fn multiplies() -> Result<()> {
    let blas = Blas::new()?;
    multiply::<f32>(&blas, 50)?;
    multiply::<f64>(&blas, 50)
}
