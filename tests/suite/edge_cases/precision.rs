//! Large products keep every bit, whatever cuBLAS's environment variables ask for.

use ferroblas::Matrix;
use ferroblas_testkit::Number;

use crate::harness::{
    Context, Engine, Result, Suite, Test, Tested, check_all, number, run_alone, tests,
};

pub fn register(suite: &mut Suite) {
    tests!(suite, "edge_cases", Engine::is_any, <T> large_products_keep_precision);
    tests!(suite, "edge_cases", |engine| engine == Engine::Gpu, <T> large_products_ignore_overrides);
}

/// Multiplies by the identity, so each result is one input and any loss of precision shows.
fn large_products_keep_precision<T: Tested>(test: &Test) -> Result<()> {
    let blas = test.blas();
    let n = if test.engine.is_real_gpu() { 1024 } else { 96 };
    let identity = blas.matrix(n, n, &ferroblas_testkit::Matrix::identity(n).to_vec::<T>())?;
    let (one, zero) = (T::ONE, T::ZERO);
    // TF32 has no room for the half in the first, and nothing less than the type for the second.
    for value in [1024.5, 1.0 + <T as Number>::FORMAT.epsilon] {
        let a = blas.matrix(n, n, &vec![number::<T>(value); n * n])?;
        let check =
            |name, start: &Matrix<T>, call: &dyn Fn(&mut Matrix<T>) -> ferroblas::Result<()>| {
                let mut c = start.try_clone()?;
                call(&mut c)?;
                // The corner under the diagonal is in the result of them all.
                check_all(&c.block(n / 2.., ..n / 2).to_vec()?, |_| number(value)).context(name)
            };
        check("gemm", &identity, &|c| blas.gemm(one, &a, &identity, zero, c))?;
        check("gemv", &a, &|c| {
            blas.scal(zero, c.col_mut(0))?;
            blas.gemv(one, &a, identity.col(1), zero, c.col_mut(0))
        })?;
        check("symm", &identity, &|c| blas.symm(one, a.lower(), &identity, zero, c))?;
        check("syrkx", &identity, &|c| blas.syrkx(one, &a, &identity, zero, c.lower_mut()))?;
        check("trmm", &identity, &|c| blas.trmm(one, a.lower(), c))?;
        check("gemm_batched", &identity, &|c| {
            let halves = c.view_mut().split_at_col(n / 2);
            let mut halves = ferroblas::MatList::new([halves.0, halves.1])?;
            let b = identity.block(.., ..n / 2).broadcast(2);
            blas.gemm_batched(one, a.broadcast(2), b, zero, &mut halves)
        })?;

        // The inverse of [I, 0; −A, I] is [I, 0; A, I].
        let mut l = identity.try_clone()?;
        blas.geam_in_place(-one, a.block(n / 2.., ..n / 2), zero, l.block_mut(n / 2.., ..n / 2))?;
        check("trsm", &identity, &|c| blas.trsm(one, l.lower(), c))?;
    }
    Ok(())
}

fn large_products_ignore_overrides<T: Tested>(test: &Test) -> Result<()> {
    let variables: &[_] = if size_of::<T::Real>() == size_of::<f32>() {
        &[("NVIDIA_TF32_OVERRIDE", "1")]
    } else {
        &[
            ("CUBLAS_EMULATE_DOUBLE_PRECISION", "1"),
            ("CUBLAS_EMULATION_STRATEGY", "eager"),
            ("CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT", "20"),
        ]
    };
    run_alone(&test.name.replace("ignore_overrides", "keep_precision"), variables)
}
