use ferroblas::{Blas, DeviceScalar, Lu, MatList, Matrix, Pinned, Result, Vector};

fn output_as_input(blas: &Blas, b: Matrix<f64>, mut c: Matrix<f64>) -> Result<()> {
    blas.gemm(1.0, &c, &b, 0.0, &mut c) // error[E0502]
}

fn transpose_of_the_output(blas: &Blas, mut c: Matrix<f64>) -> Result<()> {
    blas.geam_in_place(1.0, c.t(), 0.0, &mut c) // error[E0502]
}

fn host_output_as_input(blas: &Blas, mut x: [f64; 4]) -> Result<()> {
    blas.axpy(1.0, &x[..3], &mut x[1..]) // error[E0502]
}

fn one_output_twice(blas: &Blas, mut x: Vector<f64>) -> Result<()> {
    blas.swap(&mut x, &mut x) // error[E0499]
}

fn exclusive_view_twice(blas: &Blas, mut a: Matrix<f64>) -> Result<()> {
    let view = a.view_mut();
    blas.swap(view.row(0), view.col(0)) // error[E0382]
}

fn coefficient_as_output(blas: &Blas, mut alpha: DeviceScalar<f64>) -> Result<()> {
    blas.scal(-&alpha, alpha.view_mut()) // error[E0502]
}

fn one_matrix_twice_in_a_list(mut a: Matrix<f64>) -> Result<()> {
    MatList::new([a.view_mut(), a.view_mut()]).map(drop) // error[E0499]
}

fn factors_as_output(blas: &Blas, mut a: ferroblas::Batch<f64>) -> Result<()> {
    let (pivots, _) = blas.getrf_batched(&mut a)?;
    blas.getri_batched(Lu::new(&a, &pivots), &mut a).map(drop) // error[E0502]
}

fn download_into_borrowed_elements(
    blas: &Blas,
    x: Vector<f64>,
    mut host: Pinned<f64>,
) -> Result<f64> {
    let elements = host.as_slice()?;
    blas.copy(&x, &mut host)?; // error[E0502]
    Ok(elements[0])
}

fn main() {}
