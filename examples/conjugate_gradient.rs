//! Conjugate gradients whose step lengths stay on the device, so that no iteration waits.

use std::mem;

use ferroblas::{Blas, Matrix, Result, Vector};

/// Solves `A·x = b` for a symmetric positive definite A.
fn solve(blas: &Blas, a: &Matrix<f64>, b: &Vector<f64>, iterations: usize) -> Result<Vector<f64>> {
    let (mut x, mut ap) = (blas.zeros(b.len())?, blas.zeros(b.len())?);
    let (mut r, mut p) = (b.try_clone()?, b.try_clone()?);
    let (mut rr, mut next_rr, mut pap) = (blas.scalar(0.0)?, blas.scalar(0.0)?, blas.scalar(0.0)?);

    blas.dot_into(&r, &r, &mut rr)?;
    for _ in 0..iterations {
        blas.symv(1.0, a.lower(), &p, 0.0, &mut ap)?;
        blas.dot_into(&p, &ap, &mut pap)?;
        let step = &rr / &pap; // divided on the device, by the routine that uses it
        blas.axpy(step, &p, &mut x)?;
        blas.axpy(-step, &ap, &mut r)?;
        blas.dot_into(&r, &r, &mut next_rr)?;
        blas.axpby(1.0, &r, &next_rr / &rr, &mut p)?;
        mem::swap(&mut rr, &mut next_rr);
    }
    Ok(x)
}

fn run(n: usize) -> Result<()> {
    let blas = Blas::new()?;
    // The condition number of 2^−|i − j| is under 9, so the error halves with each iteration.
    let entries = (0..n).flat_map(|j| (0..n).map(move |i| (-(i.abs_diff(j) as f64)).exp2()));
    let a = blas.matrix(n, n, &entries.collect::<Vec<_>>())?;
    let mut b = blas.vector(&vec![1.0; n])?;
    let size = blas.nrm2(&b)?;

    let x = solve(&blas, &a, &b, 40)?;

    blas.gemv(-1.0, &a, &x, 1.0, &mut b)?;
    let residual = blas.nrm2(&b)? / size;
    println!("Order {n} on {blas}: ‖b − A·x‖ / ‖b‖ = {residual:.1e}");
    assert!(residual < 1e-10);
    Ok(())
}

fn main() -> Result<()> {
    run(2000)
}

#[test]
fn converges() -> Result<()> {
    run(100)
}
