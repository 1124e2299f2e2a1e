use ferroblas::{Blas, MatMut, Matrix, Result};

fn conjugated_output(mut a: Matrix<ferroblas::Complex64>) {
    a.view_mut().conj(); // error[E0599]
}

fn broadcast_output(mut a: Matrix<f64>) {
    a.view_mut().broadcast(2); // error[E0599]
}

fn copy_of_an_exclusive_view<'a>(a: &MatMut<'a, f64>) -> MatMut<'a, f64> {
    *a // error[E0507]
}

fn exclusive_view_of_shared_data(data: &[f64]) -> Result<MatMut<'_, f64>> {
    MatMut::from_slice(data, (2, 2)) // error[E0308]
}

fn foreign_memory_in_safe_code(blas: &Blas, first: *mut f64) -> Result<MatMut<'_, f64>> {
    MatMut::from_raw_parts(blas, first, (2, 2), (1, 2)) // error[E0133]
}

fn exclusive_view_of_a_shared_one(mut a: ferroblas::MatRef<'_, f64>) {
    a.view_mut(); // error[E0599]
}

fn main() {}
