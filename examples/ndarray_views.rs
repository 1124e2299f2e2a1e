//! A product of sliced ndarray views, with no conversions. Needs `--features ndarray`.

use ferroblas::{Blas, Result};
use ndarray::{Array2, ArrayRef2, s};

/// `&ArrayRef` is how ndarray's functions take arrays and views alike.
fn multiply(
    blas: &Blas,
    a: &ArrayRef2<f64>,
    b: &ArrayRef2<f64>,
    c: &mut ArrayRef2<f64>,
) -> Result<()> {
    blas.gemm(1.0, a, b, 0.0, c)
}

fn main() -> Result<()> {
    let blas = Blas::new()?;
    let data = Array2::from_shape_fn((6, 8), |(i, j)| (8 * i + j) as f64);
    let a = data.slice(s![..;2, 1..5]); // every other row
    let b = data.slice(s![2.., ..2;-1]); // reversed columns
    let mut c = Array2::zeros((3, 4));

    blas.gemm(1.0, a, b, 0.0, c.slice_mut(s![.., ..2]))?;
    multiply(&blas, &a, &b, &mut c.slice_mut(s![.., 2..]))?;

    assert_eq!(c.slice(s![.., ..2]), a.dot(&b));
    assert_eq!(c.slice(s![.., 2..]), a.dot(&b));
    println!("On {blas}:\n{c}");
    Ok(())
}

#[test]
fn multiplies() -> Result<()> {
    main()
}
