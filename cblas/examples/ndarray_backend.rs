//! ndarray's products, computed by ferroblas. ndarray needs its feature `blas`.

use ferroblas_cblas as _; // the one line that provides the BLAS
use ndarray::{Array1, Array2, s};

fn main() {
    let a = Array2::from_shape_fn((64, 48), |(i, j)| (i + 2 * j) as f64);
    let x = Array1::from_shape_fn(48, |i| i as f64);
    let backwards = x.slice(s![..;-1]);

    let gram = a.t().dot(&a); // cblas_dgemm
    let y = a.dot(&backwards); // cblas_dgemv
    let square = y.dot(&y); // cblas_ddot

    assert_eq!(gram[(3, 5)], (&a.column(3) * &a.column(5)).sum());
    assert_eq!(y[7], (&a.row(7) * &backwards).sum());
    assert_eq!(square, (&y * &y).sum());
    println!("‖A·x‖² = {square}");
}

#[test]
fn runs() {
    main()
}
