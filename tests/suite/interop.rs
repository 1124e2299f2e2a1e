//! Other types as operands.

use approx::assert_relative_eq;
use ndarray::{Array1, Array2, Array3, ArrayRef2, s};

use crate::harness::{Engine, Result, Suite, Test, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        "interop",
        Engine::is_any,
        std_containers,
        ndarray_matrices,
        ndarray_vectors,
        ndarray_batches
    );
}

fn std_containers(test: &Test) -> Result<()> {
    let (blas, mut c) = (test.blas(), [[f64::NAN; 3]; 2]);
    blas.gemm(1.0, &[[1.0], [2.0]], &[[1.0, 10.0, 100.0]], 0.0, &mut c)?;
    assert_eq!(c, [[1.0, 10.0, 100.0], [2.0, 20.0, 200.0]]);
    let mut y = vec![0.1; 2];
    blas.gemv(1.0, &c, &vec![1.0; 3], 1.0, &mut y)?;
    blas.axpy(1.0, &c[0][..1], &mut y[1..])?;
    assert_relative_eq!(y, vec![111.1, 223.1]);
    Ok(())
}

fn numbered(rows: usize, cols: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, cols), |(row, col)| (3 * row + col * col) as f64)
}

fn ndarray_matrices(test: &Test) -> Result<()> {
    let (a, b, mut c) = (numbered(9, 8), numbered(7, 6), numbered(8, 9));
    let (a, b) = (a.slice(s![1..;2, ..;-2]), b.slice(s![2..5, 1..5]).reversed_axes());
    let mut expected = c.clone();
    expected.slice_mut(s![..;-2, 1..4]).scaled_add(2.0, &a.dot(&b));
    let b: &ArrayRef2<f64> = &b;
    test.blas().gemm(2.0, a, b, 1.0, c.slice_mut(s![..;-2, 1..4]))?;
    assert_eq!(c, expected);

    // ndarray leaves any stride on an axis of length 1.
    let (column, mut square) = (Array2::from_elem((2, 1), 2.0), numbered(1, 1));
    test.blas().gemm(1.0, column.t(), &column, 0.0, &mut square)?;
    assert_eq!(square[[0, 0]], 8.0);
    Ok(())
}

fn ndarray_vectors(test: &Test) -> Result<()> {
    let (a, one, mut y) = (numbered(4, 5), Array1::ones(1), Array1::zeros(4));
    let ones = one.broadcast(5).expect("one element broadcasts");
    test.blas().gemv(1.0, &a, ones, 0.0, &mut y)?;
    assert_eq!(y, a.dot(&ones));
    assert_eq!(test.blas().amax(a.slice(s![..;-1, 2]))?, Some(0));
    Ok(())
}

fn ndarray_batches(test: &Test) -> Result<()> {
    let a = Array3::from_shape_fn((5, 2, 3), |(matrix, row, col)| (matrix * row + col) as f64);
    let (b, mut c) = (numbered(3, 4), Array3::zeros((5, 2, 4)));
    let repeated = b.broadcast((5, 3, 4)).expect("a matrix broadcasts");
    test.blas().gemm_batched(1.0, &a, repeated, 0.0, &mut c)?;
    for (a, c) in a.outer_iter().zip(c.outer_iter()) {
        assert_eq!(c, a.dot(&b));
    }
    Ok(())
}
