//! What the random cases do not reach in the CPU engine.

use fastrand::Rng;
use ferroblas::Real;

use crate::harness::{Engine, Result, Suite, Test, Tested, ensure, tests};
use crate::routines;

/// Routines with m, n and k.
const SHAPES: [(&str, [usize; 3]); 7] = [
    // Several blocks of the inner dimension.
    ("gemm", [37, 9, 333]),
    ("herk", [70, 70, 170]),
    // Several rows of tiles, from copies of A.
    ("gemm", [131, 63, 21]),
    ("syr2k", [135, 135, 5]),
    // Several strips of a mirrored matrix.
    ("hemm", [75, 3, 75]),
    // Matrices that are not small, with long columns and with short ones.
    ("gemv", [5, 1, 13_201]),
    ("gemv", [270, 1, 261]),
];

pub fn register(suite: &mut Suite) {
    tests!(suite, "engine", Engine::is_cpu, <T> tiled_shapes, sums_ignore_alignment);
}

fn tiled_shapes<T: Tested>(test: &Test) -> Result<()> {
    SHAPES.into_iter().try_for_each(|(name, dims)| {
        routines::named::<T>(name).test(test, 4, &|case| case.dims = dims)
    })
}

fn sums_ignore_alignment<T: Tested>(test: &Test) -> Result<()> {
    let (blas, mut rng) = (test.blas(), Rng::with_seed(0));
    let mut part = || Real::from_f64(rng.f64() - 0.5);
    let values: Vec<T> = (0..5000).map(|_| T::from_parts(part(), part())).collect();
    for len in [100, 131, 1013, 5000] {
        let (values, mut moved) = (&values[..len], vec![T::ZERO; len + 16]);
        let sums =
            |x: &[T]| -> Result<_> { Ok((blas.dot(x, values)?, blas.asum(x)?, blas.nrm2(x)?)) };
        for offset in 0..16 {
            moved[offset..][..len].copy_from_slice(values);
            let (got, expected) = (sums(&moved[offset..][..len])?, sums(values)?);
            ensure!(got == expected, "{len} elements at {offset} give {got:?}, not {expected:?}");
        }
    }
    Ok(())
}
