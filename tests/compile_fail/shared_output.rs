use ferroblas::{Blas, Result, VecRef};

fn shared_view_as_output(blas: &Blas, x: VecRef<'_, f64>) -> Result<()> {
    blas.scal(2.0, x) // error[E0277]
}

fn main() {}
