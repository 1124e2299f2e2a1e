//! A matrix product and two reductions, on a GPU if there is one.

use ferroblas::{Blas, Result};

fn main() -> Result<()> {
    let blas = Blas::new()?; // first GPU, or the CPU where there is none
    let a = blas.matrix(2, 3, &[1.0_f64, 4.0, 2.0, 5.0, 3.0, 6.0])?; // column-major
    let mut c = blas.zeros((2, 2))?;
    blas.gemm(1.0, &a, a.t(), 0.0, &mut c)?; // C = A·Aᵀ
    assert_eq!(c.to_vec()?, [14.0, 32.0, 32.0, 77.0]);

    let x = blas.vector(&[3.0_f32, -4.0])?;
    assert_eq!(blas.nrm2(&x)?, 5.0);
    assert_eq!(blas.amax(&x)?, Some(1));
    println!("Computed on {blas}.");
    Ok(())
}
