use ferroblas::cuda::{Argument, Buffer};
use ferroblas::{Blas, MatList, MatRef, Matrix, Result, VecRef};

fn view_of_a_dropped_matrix(a: Matrix<f64>) -> Result<Vec<f64>> {
    let view = a.t();
    drop(a); // error[E0505]
    view.to_vec()
}

fn view_of_local_host_memory() -> Result<MatRef<'static, f64>> {
    let data = vec![0.0; 4];
    MatRef::from_slice(&data, (2, 2)) // error[E0515]
}

fn list_of_a_dropped_matrix(a: Matrix<f64>) -> Result<Vec<f64>> {
    let list = MatList::new([a.view()])?;
    drop(a); // error[E0505]
    list.view().to_vec()
}

fn member_of_a_dropped_list(a: Matrix<f64>) -> Result<Vec<f64>> {
    let list = MatList::new([a.view()])?;
    let batch = list.view();
    drop(list); // error[E0505]
    batch.to_vec()
}

fn quotient_of_a_dropped_scalar(blas: &Blas, x: &mut [f64]) -> Result<()> {
    let alpha = blas.scalar(2.0)?;
    let reciprocal = alpha.recip();
    drop(alpha); // error[E0505]
    blas.scal(reciprocal, x)
}

fn foreign_view_of_a_dropped_handle(blas: Blas, first: *mut f64) -> Result<Vec<f64>> {
    let view = unsafe { VecRef::from_raw_parts(&blas, first, 1, 1) }?;
    drop(blas); // error[E0505]
    view.to_vec()
}

fn argument_of_a_dropped_buffer(buffer: Buffer<f32>) {
    let argument = Argument::input(&buffer);
    drop(buffer); // error[E0505]
    drop(argument);
}

fn main() {}
