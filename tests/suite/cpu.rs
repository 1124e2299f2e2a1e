//! What the random cases do not reach in the CPU engine.

use fastrand::Rng;
use ferroblas::{MatMut, MatRef, Real};
use rayon::ThreadPoolBuilder;

use crate::harness::{Engine, Result, Suite, Test, Tested, check_all, ensure, number, tests};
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

/// Enough work for many threads, each way that it is divided.
const SHARED_SHAPES: [(&str, [usize; 3]); 11] = [
    // Blocks of a rectangle, of a triangle, and beside a mirrored matrix's diagonal.
    ("gemm", [93, 101, 260]),
    ("herk", [137, 137, 130]),
    ("hemm", [290, 33, 290]),
    ("symm_right", [70, 150, 150]),
    // Columns of a solve, and the products between the halves of a triangle.
    ("trsm", [70, 530, 70]),
    ("trsm", [300, 21, 300]),
    ("trmm", [300, 21, 300]),
    // Rows of a tall matrix, sums that several threads add up, and columns from either end.
    ("gemv", [9001, 1, 21]),
    ("gemv", [1100, 1, 530]),
    ("hemv", [610, 1, 610]),
    ("her", [610, 610, 1]),
];

pub fn register(suite: &mut Suite) {
    tests!(suite, "engine", Engine::is_cpu, <T> tiled_shapes, shared_shapes, copies_of_b, sums_ignore_alignment);
}

fn tiled_shapes<T: Tested>(test: &Test) -> Result<()> {
    SHAPES.into_iter().try_for_each(|(name, dims)| {
        routines::named::<T>(name).test(test, 4, &|case| case.dims = dims)
    })
}

/// The pool has more threads than the machine may have cores.
fn shared_shapes<T: Tested>(test: &Test) -> Result<()> {
    ThreadPoolBuilder::new().num_threads(14).build()?.install(|| {
        SHARED_SHAPES.into_iter().try_for_each(|(name, dims)| {
            routines::named::<T>(name).test(test, 3, &|case| case.dims = dims)
        })
    })
}

/// A row-major B is copied in several blocks each way. Sums of small integers are exact.
fn copies_of_b<T: Tested>(test: &Test) -> Result<()> {
    let (mut rng, [m, n, k]) = (Rng::with_seed(0), [260, 1030, 515]);
    let mut integers = |len| Vec::from_fn(len, |_| number::<T>(rng.i8(-3..=3).into()));
    let (a, by_rows, c) = (integers(m * k), integers(k * n), integers(m * n));
    let by_columns = Vec::from_fn(k * n, |at| by_rows[at % k * n + at / k]);
    let product = |b: MatRef<'_, T>| -> Result<_> {
        let (a, mut c) = (MatRef::from_slice(&a, (m, k))?, c.clone());
        let mut output = MatMut::from_slice(&mut c, (m, n))?;
        test.blas().gemm(T::ONE, a, b, number::<T>(2.0), &mut output)?;
        Ok(c)
    };
    ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let expected = product(MatRef::from_slice(&by_columns, (k, n))?)?;
        check_all(&product(MatRef::from_slice(&by_rows, (n, k))?.t())?, |at| expected[at])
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
