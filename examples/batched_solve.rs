//! Solves many small complex systems at once.

use ferroblas::{Blas, Complex64, Lu, Result};

const ORDER: usize = 8;

fn run(count: usize) -> Result<()> {
    let blas = Blas::new()?;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = |len| -> Vec<_> {
        (0..len).map(|_| Complex64::new(rng.f64() - 0.5, rng.f64() - 0.5)).collect()
    };
    let mut a = blas.batch(ORDER, ORDER, count, &random(ORDER * ORDER * count))?;
    let solutions = random(ORDER * count);
    let x = blas.batch(ORDER, 1, count, &solutions)?;
    let mut b = blas.zeros(x.shape())?;
    blas.gemv_batched(1.0, &a, &x, 0.0, &mut b)?;

    let (pivots, status) = blas.getrf_batched(&mut a)?;
    blas.getrs_batched(Lu::new(&a, &pivots), &mut b)?;
    status.check()?; // the first wait; the error would name a singular matrix

    assert!(b.to_vec()?.iter().zip(&solutions).all(|(got, wanted)| (got - wanted).norm() < 1e-9));
    println!("Solved {count} systems of order {ORDER} on {blas}.");
    Ok(())
}

fn main() -> Result<()> {
    run(100_000)
}

#[test]
fn solves() -> Result<()> {
    run(100)
}
