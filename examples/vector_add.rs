//! A kernel in CUDA C, compiled at run time and launched between two routines with no wait.

use ferroblas::cuda::{Argument, Grid, Module};
use ferroblas::{Blas, Result};

const SOURCE: &str = r#"
extern "C" __global__ void add(size_t len, const double *x, const double *y, double *sum) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < len) sum[i] = x[i] + y[i];
}
"#;

fn main() -> Result<()> {
    let blas = Blas::new()?;
    let Some(stream) = blas.stream() else {
        blas.fallback_reason().inspect(|why| println!("This example needs an NVIDIA GPU: {why}"));
        return Ok(());
    };
    let add = Module::compile(stream.device(), SOURCE, &[])?.function("add")?;

    let len = 100_000;
    let counting = Vec::from_iter((0..len).map(|i| i as f64));
    let (x, mut y) = (blas.vector(&counting)?, blas.vector(&counting)?);
    let mut sum = blas.zeros::<f64, _>(len)?;

    blas.scal(2.0, &mut y)?;
    let arguments = [
        Argument::value(&len),
        Argument::view(&x)?,
        Argument::view(&y)?,
        Argument::view_mut(&mut sum)?,
    ];
    // SAFETY: those are the kernel's parameters, and each vector has `len` contiguous elements.
    unsafe { stream.launch(&add, Grid::covering(len, 256), &arguments) }?;
    let total = blas.asum(&sum)?;

    assert_eq!(total, 3.0 * counting.iter().sum::<f64>());
    assert!(sum.to_vec()?.into_iter().eq(counting.iter().map(|x| 3.0 * x)));
    println!("On {blas}: the {len} sums add up to {total}");
    Ok(())
}
