//! Where the BLAS's interface means something other than the Rust one.

use std::ptr::{null, null_mut};

use ferroblas::Complex64;
use ferroblas_cblas::*;

use crate::{COLUMN_MAJOR, PLAIN};

const ROW_MAJOR: i32 = 101;
const UPPER: i32 = 121;
const LOWER: i32 = 122;

/// Compares a routine on two vectors within one array with the reference's loop over `step`, for
/// every small offset and increment, zero and overlapping ones included.
fn compare_with_loop(
    routine: impl Fn(i32, *mut f64, i32, *mut f64, i32),
    step: impl Fn(&mut [f64], usize, usize),
) {
    const N: i32 = 3;
    let index = |start: i32, inc: i32, i: i32| {
        (start + (i + if inc < 0 { 1 - N } else { 0 }) * inc) as usize
    };
    let increments = (-2..=2).flat_map(|x| (-2..=2).map(move |y| (x, y)));
    for (incx, incy) in increments {
        // Unequal increments overlap only as a row and a column that start at the same element.
        let near: &[_] = match (incx, incy) {
            _ if incx == incy => &[(0, 0), (0, 1), (0, 2), (2, 0)],
            (0.., 0..) => &[(0, 0)],
            _ => &[],
        };
        for &(x, y) in [(0, 8)].iter().chain(near) {
            let mut found: [f64; 16] = std::array::from_fn(|i| (i * i + 1) as f64);
            let mut expected = found;
            (0..N).for_each(|i| step(&mut expected, index(x, incx, i), index(y, incy, i)));
            let start = found.as_mut_ptr();
            routine(N, start.wrapping_add(x as usize), incx, start.wrapping_add(y as usize), incy);
            assert_eq!(found, expected, "x from {x} by {incx}, y from {y} by {incy}");
        }
    }
}

#[test]
fn any_increments_and_overlap_work_as_in_the_references_loops() {
    compare_with_loop(
        |n, x, incx, y, incy| unsafe { cblas_daxpy(n, 2.0, x, incx, y, incy) },
        |v, x, y| v[y] += 2.0 * v[x],
    );
    compare_with_loop(
        |n, x, incx, y, incy| unsafe { cblas_dcopy(n, x, incx, y, incy) },
        |v, x, y| v[y] = v[x],
    );
    compare_with_loop(
        |n, x, incx, y, incy| unsafe { cblas_dswap(n, x, incx, y, incy) },
        |v, x, y| v.swap(x, y),
    );
    compare_with_loop(
        |n, x, incx, y, incy| unsafe { cblas_drot(n, x, incx, y, incy, 2.0, 3.0) },
        |v, x, y| (v[y], v[x]) = (2.0 * v[y] - 3.0 * v[x], 2.0 * v[x] + 3.0 * v[y]),
    );
}

#[test]
fn some_routines_take_a_vector_as_empty_unless_its_increment_is_positive() {
    let mut x = [3.0, -4.0];
    for (n, inc) in [(2, 0), (2, -1), (0, 1), (-1, 1)] {
        unsafe {
            cblas_dscal(n, 2.0, x.as_mut_ptr(), inc);
            assert_eq!(cblas_dasum(n, x.as_ptr(), inc), 0.0);
            assert_eq!(cblas_idamax(n, x.as_ptr(), inc), 0);
            assert_eq!(idamax_(&n, x.as_ptr(), &inc), 0);
        }
    }
    assert_eq!(x, [3.0, -4.0]);
    assert_eq!(
        unsafe { [cblas_dnrm2(2, x.as_ptr(), -1), cblas_dnrm2(4, x.as_ptr(), 0)] },
        [5.0, 6.0]
    );
}

#[test]
fn an_empty_matrix_scales_the_output_of_gemm_but_not_of_gemv() {
    let mut y = 3.0;
    unsafe {
        cblas_dgemv(COLUMN_MAJOR, PLAIN, 1, 0, 1.0, null(), 1, null(), 1, 2.0, &mut y, 1);
        cblas_dgbmv(COLUMN_MAJOR, PLAIN, 1, 0, 0, 0, 1.0, null(), 1, null(), 1, 2.0, &mut y, 1);
        assert_eq!(y, 3.0);
        cblas_dgemm(COLUMN_MAJOR, PLAIN, PLAIN, 1, 1, 0, 1.0, null(), 1, null(), 1, 2.0, &mut y, 1);
        assert_eq!(y, 6.0);
    }
}

#[test]
fn arrays_that_a_call_does_not_need_may_be_null() {
    let mut c = f64::NAN;
    unsafe {
        cblas_dgemm(COLUMN_MAJOR, PLAIN, PLAIN, 1, 1, 9, 0.0, null(), 1, null(), 9, 0.0, &mut c, 1);
        cblas_daxpy(1, 0.0, null(), 1, &mut c, 1);
        cblas_daxpy(2, 0.0, null(), 1, &mut c, 0);
        cblas_dswap(0, null_mut(), 1, null_mut(), 1);
        assert_eq!(cblas_ddot(0, null(), 1, null(), 1), 0.0);
    }
    assert_eq!(c, 0.0);
}

#[test]
fn a_hermitian_update_by_nothing_leaves_the_diagonal_alone() {
    let (zero, mut c) = (Complex64::ZERO, Complex64::new(1.0, 2.0));
    unsafe {
        cblas_zher(COLUMN_MAJOR, LOWER, 1, 0.0, &zero, 1, &mut c, 1);
        cblas_zhpr(COLUMN_MAJOR, LOWER, 1, 0.0, &zero, 1, &mut c);
        cblas_zher2(COLUMN_MAJOR, LOWER, 1, &zero, &zero, 1, &zero, 1, &mut c, 1);
        cblas_zhpr2(COLUMN_MAJOR, LOWER, 1, &zero, &zero, 1, &zero, 1, &mut c);
        cblas_zherk(COLUMN_MAJOR, LOWER, PLAIN, 1, 0, 1.0, &zero, 1, 1.0, &mut c, 1);
        cblas_zher2k(COLUMN_MAJOR, LOWER, PLAIN, 1, 1, &zero, &zero, 1, &zero, 1, 1.0, &mut c, 1);
        assert_eq!(c, Complex64::new(1.0, 2.0));
        cblas_zherk(COLUMN_MAJOR, LOWER, PLAIN, 1, 0, 1.0, &zero, 1, 2.0, &mut c, 1);
        assert_eq!(c, Complex64::new(2.0, 0.0));
    }
}

/// Debian's testers are older than this routine.
#[test]
fn gemmtr_is_gemm_on_one_triangle() {
    let values = |seed: usize| -> [Complex64; 9] {
        std::array::from_fn(|i| Complex64::new((i * seed % 7) as f64, (i + seed) as f64))
    };
    let (a, b, before, [alpha, beta, ..]) = (values(2), values(3), values(4), values(5));
    let (a, b) = (a.as_ptr(), b.as_ptr());
    let ops = (PLAIN..PLAIN + 3).flat_map(|a| (PLAIN..PLAIN + 3).map(move |b| (a, b)));
    for (op_a, op_b) in ops {
        for (layout, uplo) in
            [ROW_MAJOR, COLUMN_MAJOR].map(|it| [(it, UPPER), (it, LOWER)]).concat()
        {
            let (mut whole, mut half) = (before, before);
            unsafe {
                cblas_zgemm(
                    layout,
                    op_a,
                    op_b,
                    3,
                    3,
                    2,
                    &alpha,
                    a,
                    3,
                    b,
                    3,
                    &beta,
                    whole.as_mut_ptr(),
                    3,
                );
                cblas_zgemmtr(
                    layout,
                    uplo,
                    op_a,
                    op_b,
                    3,
                    2,
                    &alpha,
                    a,
                    3,
                    b,
                    3,
                    &beta,
                    half.as_mut_ptr(),
                    3,
                );
            }
            let starts_lines = (layout == COLUMN_MAJOR) == (uplo == UPPER);
            let is_stored = |i: usize| if starts_lines { i % 3 <= i / 3 } else { i % 3 >= i / 3 };
            assert_eq!(
                half,
                std::array::from_fn(|i| if is_stored(i) { whole[i] } else { before[i] })
            );
        }
    }
}

#[test]
fn mixed_precision_sums_are_in_double_precision() {
    let (x, ones) = ([1e8_f32, 1.0, -1e8], [1.0; 3]);
    unsafe {
        assert_eq!(cblas_dsdot(2, x.as_ptr(), -1, ones.as_ptr(), 0), 1e8 + 1.0);
        assert_eq!(cblas_sdsdot(3, 0.5, x.as_ptr(), 1, ones.as_ptr(), 1), 1.5);
    }
}
