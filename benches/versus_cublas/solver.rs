//! A whole solver: the conjugate gradient example beside the same method on raw cuBLAS.

#[path = "../../examples/conjugate_gradient.rs"]
#[allow(dead_code, reason = "the example has a main of its own")]
mod example;

use std::time::Instant;

use anyhow::{Result, ensure};
use ferroblas::{Blas, Vector};
use ferroblas_cublas_sys::{cublasFillMode_t, cublasOperation_t, cublasStatus_t};

use crate::cublas::{Handle, check};
use crate::timing::{microseconds, quantile};

const DENSE_ORDER: usize = 2048;
const BANDED_ORDER: usize = 20_000;
const ITERATIONS: usize = 40;
const ROUNDS: usize = 9;

/// Sets the second vector to A times the first.
type Multiply<'a> = &'a dyn Fn(*const f64, *mut f64) -> cublasStatus_t;

pub fn report(blas: &Blas, handle: &Handle) -> Result<()> {
    let (dense, band) = (example::dense(blas, DENSE_ORDER)?, example::banded(blas, BANDED_ORDER)?);
    let storage = blas.vector(&[5.0, -1.0, -1.0].repeat(BANDED_ORDER))?;
    let (a, raw_band, raw) = (dense.view().as_ptr(), storage.view().as_ptr(), handle.raw);
    let (library, lower, n) =
        (handle.library, cublasFillMode_t::CUBLAS_FILL_MODE_LOWER, DENSE_ORDER as i32);
    let (dgemv, dsymv, dsbmv) =
        (library.cublasDgemv_v2?, library.cublasDsymv_v2?, library.cublasDsbmv_v2?);

    println!(
        "µs for an iteration of conjugate gradients in f64: median of {ROUNDS} × {ITERATIONS}"
    );
    // SAFETY: the matrices, and the vectors that `usual_solve` passes, have these orders.
    unsafe {
        let by_gemv: Multiply =
            &|p, q| dgemv(raw, cublasOperation_t::CUBLAS_OP_N, n, n, &1.0, a, n, p, 1, &0.0, q, 1);
        let by_symv: Multiply = &|p, q| dsymv(raw, lower, n, &1.0, a, n, p, 1, &0.0, q, 1);
        let by_sbmv: Multiply =
            &|p, q| dsbmv(raw, lower, BANDED_ORDER as i32, 2, &1.0, raw_band, 3, p, 1, &0.0, q, 1);
        race("dense", blas, handle, DENSE_ORDER, &[by_gemv, by_symv], |p, q| {
            blas.symv(1.0, dense.lower(), p, 0.0, q)
        })?;
        race("banded", blas, handle, BANDED_ORDER, &[by_sbmv], |p, q| {
            blas.sbmv(1.0, band.lower(), p, 0.0, q)
        })
    }
}

/// cuBLAS gets the fastest of its `products`.
fn race(
    name: &str,
    blas: &Blas,
    handle: &Handle,
    n: usize,
    products: &[Multiply],
    multiply: impl Fn(&Vector<f64>, &mut Vector<f64>) -> ferroblas::Result<()>,
) -> Result<()> {
    let b = blas.vector(&vec![1.0; n])?;
    let time = |solve: &dyn Fn() -> Result<Vector<f64>>| -> Result<f64> {
        let mut samples = Vec::new();
        for _ in 0..ROUNDS {
            let start = Instant::now();
            let x = solve()?;
            blas.synchronize()?;
            samples.push(microseconds(start.elapsed()) / ITERATIONS as f64);
            let mut error = blas.zeros(n)?;
            multiply(&x, &mut error)?;
            blas.axpy(-1.0, &b, &mut error)?;
            ensure!(blas.nrm2(&error)? < 1e-10 * blas.nrm2(&b)?, "the {name} solution is wrong");
        }
        Ok(quantile(&mut samples, 0.5))
    };
    let ours = time(&|| Ok(example::solve(blas, &multiply, &b, ITERATIONS)?))?;
    let mut cublas = f64::INFINITY;
    for product in products {
        cublas = cublas.min(time(&|| usual_solve(blas, handle, product, &b))?);
    }
    println!("{name:6} order {n:6}: cuBLAS {cublas:7.1}, ours {ours:6.1}, {:.2}x", cublas / ours);
    Ok(())
}

/// The method as cuBLAS's users write it, with the dot products coming back to the host.
fn usual_solve(
    blas: &Blas,
    handle: &Handle,
    multiply: Multiply,
    b: &Vector<f64>,
) -> Result<Vector<f64>> {
    let vectors = [blas.zeros(b.len())?, blas.zeros(b.len())?, b.try_clone()?, b.try_clone()?];
    let [x, ap, r, p] = vectors.each_ref().map(|vector| vector.view().as_ptr().cast_mut());
    let (library, raw, n) = (handle.library, handle.raw, b.len() as i32);
    let (ddot, daxpy, dscal) =
        (library.cublasDdot_v2?, library.cublasDaxpy_v2?, library.cublasDscal_v2?);
    let (mut rr, mut next_rr, mut pap) = (0.0, 0.0, 0.0);
    // SAFETY: the vectors have this length and are used on the one stream.
    unsafe {
        check(ddot(raw, n, r, 1, r, 1, &mut rr))?;
        for _ in 0..ITERATIONS {
            check(multiply(p, ap))?;
            check(ddot(raw, n, p, 1, ap, 1, &mut pap))?;
            check(daxpy(raw, n, &(rr / pap), p, 1, x, 1))?;
            check(daxpy(raw, n, &(-rr / pap), ap, 1, r, 1))?;
            check(ddot(raw, n, r, 1, r, 1, &mut next_rr))?;
            check(dscal(raw, n, &(next_rr / rr), p, 1))?;
            check(daxpy(raw, n, &1.0, r, 1, p, 1))?;
            rr = next_rr;
        }
    }
    let [x, ..] = vectors;
    Ok(x)
}
