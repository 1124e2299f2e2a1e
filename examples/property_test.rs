//! A property test of your own function with `ferroblas-testkit`: random shapes and awkward values,
//! judged by a reference in higher precision and a bound from error analysis.

use ferroblas::{Blas, MatRef, Result};
use ferroblas_testkit::strategy::{self, Values};
use ferroblas_testkit::{Band, Matrix, Number, Product};
use proptest::prelude::*;

/// The function under test: `Aᵀ·A`, column by column.
fn gram(blas: &Blas, a: MatRef<f32>) -> Result<Vec<f32>> {
    let mut product = blas.zeros((a.cols(), a.cols()))?;
    blas.gemm(1.0, a.t(), a, 0.0, &mut product)?;
    product.to_vec()
}

fn main() -> Result<()> {
    let blas = Blas::new()?;
    let config = ProptestConfig { cases: 100, failure_persistence: None, ..Default::default() };
    let size = || strategy::dimension(40);

    // A failure is shrunk to the simplest case that still fails.
    proptest!(config, |(m in size(), n in size(), values in Values::any(), seed: u64)| {
        let a = values.matrix(f32::FORMAT, (m, n), Band::ALL, seed);
        let got = gram(&blas, MatRef::from_slice(&a.to_vec(), (m, n))?)?;
        Product::new(1.0.into(), &a.t(), &a).check(f32::FORMAT, &Matrix::from_columns((n, n), &got))?;
    });
    println!("On {blas}, every Gram matrix was inside its error bound.");
    Ok(())
}

#[test]
fn holds() -> Result<()> {
    main()
}
