//! One function for every scalar type, and for vectors on the device or on the host.

use approx::assert_relative_eq;
use ferroblas::{Blas, Complex64, IntoVecMut, Result, Scalar};

/// Scales a nonzero `x` to length 1, without the host waiting for its norm.
fn normalize<T: Scalar>(blas: &Blas, x: impl IntoVecMut<T>) -> Result<()> {
    let x = x.into_view_mut();
    let mut norm = blas.scalar(T::ZERO.re())?;
    blas.nrm2_into(&x, &mut norm)?;
    blas.scal_real(norm.recip(), x)
}

fn main() -> Result<()> {
    let blas = Blas::new()?;

    let mut on_device = blas.vector(&[3.0_f32, -4.0])?;
    normalize(&blas, &mut on_device)?;
    assert_relative_eq!(on_device.to_vec()?[..], [0.6, -0.8]);

    let mut on_host = [Complex64::new(3.0, 4.0)];
    normalize(&blas, &mut on_host)?;
    assert_relative_eq!(on_host[0], Complex64::new(0.6, 0.8));

    println!("On {blas}: {:?} and {}", on_device.to_vec()?, on_host[0]);
    Ok(())
}

#[test]
fn normalizes() -> Result<()> {
    main()
}
