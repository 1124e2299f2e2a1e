//! Known inputs and their exact answers, at their own sizes and at sizes that reach tuned kernels.

use ferroblas::{Blas, Complex64, Element, MatRef, Matrix, Singular, View};

use crate::harness::{
    Context, Engine, Result, Suite, Test, Tested, check_all, ensure, logged, number, tests,
};

const ORDERS: [usize; 4] = [1, 8, 32, 70];
const LENGTHS: [usize; 4] = [4, 64, 4096, 40_000];

pub fn register(suite: &mut Suite) {
    tests!(suite, "edge_cases", Engine::keeps_every_rule, <T>
        subnormal_diagonal,
        subnormal_pivot,
        norm_of_subnormals,
        search_with_nan,
    );
    tests!(suite, "edge_cases", Engine::is_any, <T>
        solve_with_zero_alpha,
        scaling_by_zero,
        search_with_distant_ties,
        reversed_pair,
        product_with_unread_operands,
        batch_of_empty_products,
        column_with_unit_strides,
        padded_rows,
        broadcast_ones,
        misaligned_coefficient_and_data,
        singular_batch,
        factors_of_nan,
    );
    tests!(suite, "edge_cases", Engine::is_cuda, <T> padded_rows_are_not_copied);
}

fn filled<T: Tested>(blas: &Blas, rows: usize, cols: usize, value: f64) -> Result<Matrix<T>> {
    Ok(blas.matrix(rows, cols, &vec![number(value); rows * cols])?)
}

fn all_are<T: Tested>(got: ferroblas::Result<Vec<T>>, expected: f64) -> Result<()> {
    check_all(&got?, |_| number(expected))
}

/// 1e-310 in double precision.
fn subnormal<T: Tested>() -> f64 {
    1e-310 / f64::MIN_POSITIVE * T::FORMAT.min_normal
}

fn solve_with_zero_alpha<T: Tested>(test: &Test) -> Result<()> {
    for n in ORDERS {
        let (a, mut b) =
            (filled::<T>(test.blas(), n, n, f64::NAN)?, filled::<T>(test.blas(), n, n, f64::NAN)?);
        test.blas().trsm(T::ZERO, a.lower(), &mut b)?;
        all_are(b.to_vec(), 0.0)?;
    }
    Ok(())
}

fn scaling_by_zero<T: Tested>(test: &Test) -> Result<()> {
    let (blas, zero) = (test.blas(), test.blas().scalar(T::ZERO)?);
    for len in LENGTHS {
        let elements = [f64::NAN, f64::INFINITY].map(number::<T>).repeat(2 * len);
        let mut x = blas.matrix(len, 4, &elements)?;
        blas.scal(T::ZERO, x.col_mut(0))?;
        blas.scal(&zero, x.col_mut(1))?;
        blas.scal_real::<T>(T::Real::ZERO, x.col_mut(2))?;
        blas.scal(T::ZERO, x.col_mut(3).rev())?;
        let lost = x.to_vec()?.iter().position(|it| !it.widen().is_nan());
        ensure!(lost.is_none(), "element {lost:?} of four columns of {len} is not NaN");
    }
    Ok(())
}

fn subnormal_diagonal<T: Tested>(test: &Test) -> Result<()> {
    let (blas, tiny) = (test.blas(), subnormal::<T>());
    for n in ORDERS.into_iter().chain([200]) {
        let mut a = blas.zeros::<T, _>((n, n))?;
        blas.copy(&vec![number(tiny); n], a.diagonal_mut())?;
        let mut b = filled::<T>(blas, n, 6, tiny)?;
        blas.trsv(a.lower(), b.col_mut(0))?;
        blas.trsm(T::ONE, a.upper(), b.block_mut(.., 1..4))?;
        blas.trsm_batched(T::ONE, a.broadcast(2).lower(), b.block_mut(.., 4..).columns())?;
        all_are(b.to_vec(), 1.0).with_context(|| format!("order {n}"))?;
    }
    Ok(())
}

fn subnormal_pivot<T: Tested>(test: &Test) -> Result<()> {
    let tiny = subnormal::<T>();
    for count in [1, 300] {
        let mut a = test.blas().batch(
            2,
            2,
            count,
            &[tiny, tiny, 1.0, 2.0].map(number::<T>).repeat(count),
        )?;
        test.blas().getrf_batched(&mut a)?.1.check()?;
        check_all(&a.to_vec()?, |at| number(if at % 4 == 0 { tiny } else { 1.0 }))?;
    }
    Ok(())
}

fn norm_of_subnormals<T: Tested>(test: &Test) -> Result<()> {
    let smallest = T::FORMAT.min_subnormal();
    for len in LENGTHS {
        let norm = test.blas().nrm2(&test.blas().vector(&vec![number::<T>(smallest); len])?)?;
        check_all(&[norm], |_| number(len.isqrt() as f64 * smallest))?;
    }
    Ok(())
}

/// Checks that both searches find the first of two `marks` among copies of `rest`.
fn find_first<T: Tested>(test: &Test, rest: f64, [largest, smallest]: [f64; 2]) -> Result<()> {
    for len in LENGTHS {
        for first in [1, len / 2, len - 2] {
            let marked = |mark| {
                let mut x = vec![number::<T>(rest); len];
                (x[first], x[len - 1]) = (number(mark), number(-mark));
                test.blas().vector(&x)
            };
            let found =
                [test.blas().amax(&marked(largest)?)?, test.blas().amin(&marked(smallest)?)?];
            ensure!(found == [Some(first); 2], "found {found:?} of {len}, expected {first}");
        }
    }
    Ok(())
}

fn search_with_nan<T: Tested>(test: &Test) -> Result<()> {
    assert_eq!(test.blas().amax(&[1.0, f64::NAN, 3.0].map(number::<T>))?, Some(1));
    find_first::<T>(test, f64::INFINITY, [f64::NAN; 2]).and(find_first::<T>(
        test,
        0.0,
        [f64::NAN; 2],
    ))
}

fn search_with_distant_ties<T: Tested>(test: &Test) -> Result<()> {
    find_first::<T>(test, 2.0, [3.0, 1.0])
}

fn reversed_pair<T: Tested>(test: &Test) -> Result<()> {
    let (blas, mut x) = (test.blas(), test.blas().vector(&[3.0, 4.0].map(number::<T>))?);
    assert_eq!([blas.nrm2(x.rev())?, blas.asum(x.rev())?], [5.0, 7.0].map(number));
    assert_eq!([blas.amax(x.rev())?, blas.amin(x.rev())?], [Some(0), Some(1)]);
    blas.scal(number::<T>(2.0), x.rev_mut())?;
    assert_eq!(x.to_vec()?, [6.0, 8.0].map(number));
    Ok(())
}

fn product_with_unread_operands<T: Tested>(test: &Test) -> Result<()> {
    let (blas, two) = (test.blas(), number::<T>(2.0));
    for n in ORDERS {
        let filled = |rows, cols, value| filled::<T>(blas, rows, cols, value);
        let mut c = filled(n, n, f64::NAN)?;
        blas.gemm(T::ONE, &filled(n, n, 2.0)?, &filled(n, n, 3.0)?, T::ZERO, &mut c)?;
        all_are(c.to_vec(), 6.0 * n as f64).context("β = 0")?;

        let (nan, mut c) = (filled(n, n, f64::NAN)?, filled(n, n, 5.0)?);
        blas.gemm(T::ZERO, &nan, &nan, two, &mut c)?;
        all_are(c.to_vec(), 10.0).context("α = 0")?;

        let (empty, mut c, mut y) = (filled(n, 0, 0.0)?, filled(n, n, 5.0)?, filled(n, 1, 3.0)?);
        blas.gemm(T::ONE, &empty, empty.t(), two, &mut c)?;
        all_are(c.to_vec(), 10.0).context("k = 0")?;
        blas.gemv(T::ONE, &empty, empty.row(0), two, y.col_mut(0))?;
        all_are(y.to_vec(), 6.0).context("gemv with no columns")?;
    }
    Ok(())
}

fn batch_of_empty_products<T: Tested>(test: &Test) -> Result<()> {
    let blas = test.blas();
    let (a, b) = (blas.zeros::<T, _>((1, 0, 10))?, blas.zeros::<T, _>((0, 4000, 10))?);
    let mut c = blas.batch(1, 4000, 10, &[number::<T>(7.0)].repeat(40_000))?;
    blas.gemm_batched(T::ONE, &a, &b, T::ZERO, &mut c)?;
    all_are(c.to_vec(), 0.0)
}

fn column_with_unit_strides<T: Tested>(test: &Test) -> Result<()> {
    let (blas, x) = (test.blas(), test.blas().vector(&[1.0, 2.0, 9.0].map(number::<T>))?);
    // The second keeps its column stride of 1, because it is cut from a matrix that uses it.
    for a in [x.view().strided((2, 1), (1, 1)), x.view().strided((2, 2), (1, 1)).block(.., ..1)] {
        let mut y = filled::<T>(blas, 1, 2, f64::NAN)?;
        blas.gemv(T::ONE, a.t(), x.slice(..2), T::ZERO, y.col_mut(0))?;
        blas.gemm(T::ONE, a.t(), a, T::ZERO, y.block_mut(.., 1..))?;
        all_are(y.to_vec(), 5.0)?;
    }
    Ok(())
}

/// A·ones for a 64×256 view whose element (i, j) is i, with NaN between its rows. Gives the log.
fn multiply_padded_rows<T: Tested>(blas: &Blas) -> Result<Vec<String>> {
    const ROW_STRIDE: usize = 1792;
    let mut elements = vec![number::<T>(f64::NAN); 64 * ROW_STRIDE];
    for (i, j) in (0..64).flat_map(|i| (0..256).map(move |j| (i, j))) {
        elements[i * ROW_STRIDE + j] = number(i as f64);
    }
    let (memory, b, mut c) =
        (blas.vector(&elements)?, filled::<T>(blas, 256, 8, 1.0)?, blas.zeros((64, 8))?);
    let a: MatRef<T> = memory.view().strided((64, 256), (ROW_STRIDE as isize, 1));
    let steps = logged(|| Ok(blas.gemm(T::ONE, a, &b, T::ZERO, &mut c)?))?;
    check_all(&c.to_vec()?, |at| number((at % 64 * 256) as f64)).map(|()| steps)
}

fn padded_rows<T: Tested>(test: &Test) -> Result<()> {
    multiply_padded_rows::<T>(test.blas()).map(drop)
}

fn padded_rows_are_not_copied<T: Tested>(test: &Test) -> Result<()> {
    let (blas, is_copy) = (test.blas(), |step: &String| step.starts_with("duplicate"));
    let steps = multiply_padded_rows::<T>(blas)?;
    assert!(!steps.iter().any(is_copy), "the view was copied: {steps:?}");
    let a = filled::<T>(blas, 64, 256, 1.0)?;
    let steps = logged(|| Ok(blas.upload(a.t()).map(drop)?))?;
    assert!(steps.iter().any(is_copy), "the log does not show copies: {steps:?}");
    Ok(())
}

fn broadcast_ones<T: Tested>(test: &Test) -> Result<()> {
    let blas = test.blas();
    for count in [1, 2, 9] {
        let ones = |rows, cols| blas.batch(rows, cols, count, &vec![T::ONE; rows * cols * count]);
        let (a, mut c) = (filled::<T>(blas, 32, 32, 1.0)?, blas.zeros((32, 32, count))?);
        blas.gemm_batched(T::ONE, a.broadcast(count), &ones(32, 32)?, T::ZERO, &mut c)?;
        all_are(c.to_vec(), 32.0).context("a broadcast matrix")?;

        let mut c = blas.zeros((2, 3, count))?;
        blas.gemm_batched(T::ONE, &ones(2, 1)?, ones(3, 1)?.adjoint(), T::ZERO, &mut c)?;
        all_are(c.to_vec(), 1.0).context("a column times an adjoint column")?;
    }
    Ok(())
}

fn misaligned_coefficient_and_data<T: Tested>(test: &Test) -> Result<()> {
    #[repr(C, align(16))]
    struct AtEight<T>(u64, T);

    let blas = test.blas();
    let alpha = std::hint::black_box(AtEight(0, T::narrow(Complex64::new(2.0, 1.0))));
    let (parts, skipped) = (size_of::<T>() / size_of::<T::Real>(), 8 / size_of::<T::Real>());
    for n in ORDERS {
        let reals = |value: T| {
            let elements = [value.re(), value.im()][..parts].repeat(n * n);
            blas.vector(&[vec![T::Real::ZERO; skipped], elements].concat())
        };
        let (a, mut c) = (reals(T::ONE)?, reals(number(f64::NAN))?);
        let (a_first, c_first) = (a.slice(skipped..).as_ptr(), c.slice_mut(skipped..).as_ptr());
        assert!(!test.engine.is_cuda() || a_first.addr() % 16 == 8);
        let (shape, strides) = ((n, n), (1, n as isize));
        // SAFETY: the vectors hold n² elements from there, and are used only through these views.
        let (a, mut c) = unsafe {
            let a = MatRef::from_raw_parts(blas, a_first.cast_mut().cast(), shape, strides)?;
            (a, View::from_raw_parts(blas, c_first.cast_mut().cast::<T>(), shape, strides)?)
        };
        blas.geam(alpha.1, a.t(), T::ZERO, a, &mut c)?;
        check_all(&c.to_vec()?, |_| alpha.1)?;
    }
    Ok(())
}

fn singular_batch<T: Tested>(test: &Test) -> Result<()> {
    let blas = test.blas();
    for n in [3, 8, 32, 70] {
        let identity = ferroblas_testkit::Matrix::identity(n).to_vec::<T>();
        let mut elements = identity.repeat(2);
        elements[n * n - 1] = T::ZERO;
        let (a, mut c) = (blas.batch(n, n, 2, &elements)?, blas.zeros((n, n, 2))?);
        let status = blas.inverse_batched(&a, &mut c)?;
        assert_eq!(status.singular()?, [Singular { matrix: 0, pivot: n - 1 }]);
        let text = format!("inverse_batched: matrix 0 is singular at pivot {}", n - 1);
        assert_eq!(status.check().map_err(|error| error.to_string()), Err(text));
        check_all(&c.matrix(1).to_vec()?, |at| identity[at])?;
    }
    Ok(())
}

fn factors_of_nan<T: Tested>(test: &Test) -> Result<()> {
    for n in ORDERS {
        let mut a = test.blas().batch(n, n, 3, &vec![number::<T>(f64::NAN); n * n * 3])?;
        let pivots = test.blas().getrf_batched(&mut a)?.0.to_vec()?;
        let is_in_range = |(at, row): (usize, &usize)| (at % n..n).contains(row);
        ensure!(pivots.iter().enumerate().all(is_in_range), "the pivots are {:?}", &pivots[..n]);
    }
    Ok(())
}
