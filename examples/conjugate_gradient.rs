//! Conjugate gradients whose step lengths stay on the device, so that no iteration waits.

use std::mem;

use ferroblas::{BandedMatrix, Blas, Matrix, Result, Vector};

/// Solves `A·x = b` for a symmetric positive definite A, where `multiply(p, q)` sets `q = A·p`.
pub fn solve(
    blas: &Blas,
    multiply: impl Fn(&Vector<f64>, &mut Vector<f64>) -> Result<()>,
    b: &Vector<f64>,
    iterations: usize,
) -> Result<Vector<f64>> {
    let (mut x, mut ap) = (blas.zeros(b.len())?, blas.zeros(b.len())?);
    let (mut r, mut p) = (b.try_clone()?, b.try_clone()?);
    let (mut rr, mut next_rr, mut pap) = (blas.scalar(0.0)?, blas.scalar(0.0)?, blas.scalar(0.0)?);

    blas.dot_into(&r, &r, &mut rr)?;
    for _ in 0..iterations {
        multiply(&p, &mut ap)?;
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

/// The matrix 2^−|i − j|, whose condition number is under 9.
pub fn dense(blas: &Blas, n: usize) -> Result<Matrix<f64>> {
    let entries = (0..n).flat_map(|j| (0..n).map(move |i| (-(i.abs_diff(j) as f64)).exp2()));
    blas.matrix(n, n, &entries.collect::<Vec<_>>())
}

/// The lower band of a pentadiagonal matrix whose condition number is under 8.
pub fn banded(blas: &Blas, n: usize) -> Result<BandedMatrix<f64>> {
    let every_column = ferroblas::MatRef::from_strided(&[5.0, -1.0, -1.0], (3, n), (1, 0))?;
    blas.to_banded(every_column.as_banded(n, 2, 0))
}

fn check(
    name: &str,
    blas: &Blas,
    n: usize,
    multiply: impl Fn(&Vector<f64>, &mut Vector<f64>) -> Result<()>,
) -> Result<()> {
    let (b, mut error) = (blas.vector(&vec![1.0; n])?, blas.zeros(n)?);
    // At these condition numbers the error halves with each iteration.
    let x = solve(blas, &multiply, &b, 40)?;
    multiply(&x, &mut error)?;
    blas.axpy(-1.0, &b, &mut error)?;
    let residual = blas.nrm2(&error)? / blas.nrm2(&b)?;
    println!("{name}, order {n}, on {blas}: ‖b − A·x‖ / ‖b‖ = {residual:.1e}");
    assert!(residual < 1e-10);
    Ok(())
}

fn run(n: usize) -> Result<()> {
    let blas = Blas::new()?;
    let (a, band) = (dense(&blas, n)?, banded(&blas, 50 * n)?);
    check("Dense", &blas, n, |p, q| blas.symv(1.0, a.lower(), p, 0.0, q))?;
    check("Banded", &blas, 50 * n, |p, q| blas.sbmv(1.0, band.lower(), p, 0.0, q))
}

fn main() -> Result<()> {
    run(2048)
}

#[test]
fn converges() -> Result<()> {
    run(100)
}
