//! Level 1. A length that is not positive means no work.

use std::cmp::Ordering;

use ferroblas_kernels::{Element, Real, Scalar};

use super::compute::fill;
use super::matrix::Matrix;
use crate::error::{Result, refuse};

/// An output. With an increment of 0, a GPU's threads would race to write it.
fn output<T: Scalar>(x: *mut T, n: i64, inc: i64) -> Result<Matrix<T>> {
    if inc == 0 && n > 1 {
        refuse!(Fault, "an output of {n} elements has increment 0");
    }
    Matrix::strided(x, n, inc)
}

/// The operand of a routine that takes a vector for empty unless its increment is positive.
fn forwards<T: Scalar>(x: *const T, n: i64, inc: i64) -> Result<Matrix<T>> {
    Matrix::strided(x, if inc > 0 { n } else { 0 }, inc)
}

fn elements<T: Scalar>(x: Matrix<T>) -> impl Iterator<Item = T> {
    (0..x.rows()).map(move |i| x.get(i, 0))
}

/// The position, from 1, of the first element that none beats, or 0. cuBLAS passes over NaN.
fn search<T: Scalar>(x: Matrix<T>, better: Ordering) -> i64 {
    let candidates = (1..).zip(elements(x).map(T::abs1)).filter(|(_, size)| !size.is_nan());
    let best = candidates.reduce(|a, b| if b.1.partial_cmp(&a.1) == Some(better) { b } else { a });
    best.map_or(x.rows().min(1) as i64, |(position, _)| position)
}

/// cuBLAS loses the subnormal numbers of `f64`.
fn norm<T: Scalar>(x: Matrix<T>) -> T::Real {
    let parts = elements(x).flat_map(|value| [value.re().to_f64(), value.im().to_f64()]);
    // Unlike a sum of squares, `hypot` would let an infinity hide a NaN.
    let add = |norm: f64, part: f64| {
        if (norm + part.abs()).is_nan() { f64::NAN } else { norm.hypot(part) }
    };
    T::Real::from_f64(parts.filter(|part| !part.is_subnormal()).fold(0.0, add))
}

/// Replaces each pair of elements of `x` and `y`.
fn transform<T: Scalar>(x: Matrix<T>, y: Matrix<T>, map: impl Fn(T, T) -> (T, T)) {
    fill(x, |i, _| {
        let (new_x, new_y) = map(x.get(i, 0), y.get(i, 0));
        y.set(i, 0, new_y);
        new_x
    });
}

fn rotate<T: Scalar>(x: Matrix<T>, y: Matrix<T>, c: T::Real, s: T) {
    transform(x, y, |x, y| (x.mul_real(c) + y.scaled(s), y.mul_real(c) - x.scaled(s.conj())));
}

routines! {
    [cublasIsamax_v2_64 cublasIdamax_v2_64 cublasIcamax_v2_64 cublasIzamax_v2_64]
    with better = Ordering::Greater,
    [cublasIsamin_v2_64 cublasIdamin_v2_64 cublasIcamin_v2_64 cublasIzamin_v2_64]
    with better = Ordering::Less,
    [cublasIsamax_v2 cublasIdamax_v2 cublasIcamax_v2 cublasIzamax_v2: i32]
    with better = Ordering::Greater,
    fn(state, n: Int, x: *const T, incx: Int, result: *mut Position) {
        state.write(result, search(forwards(x, n, incx)?, better) as _)?
    }

    [cublasSasum_v2_64 cublasDasum_v2_64 cublasScasum_v2_64 cublasDzasum_v2_64]
    [cublasSasum_v2 cublasDasum_v2 cublasScasum_v2 cublasDzasum_v2: i32]
    fn(state, n: Int, x: *const T, incx: Int, result: *mut R) {
        state.write(result, elements(forwards(x, n, incx)?).fold(0.0, |sum, x| sum + x.abs1()))?
    }

    [cublasSnrm2_v2_64 cublasDnrm2_v2_64 cublasScnrm2_v2_64 cublasDznrm2_v2_64]
    [cublasSnrm2_v2 cublasDnrm2_v2 cublasScnrm2_v2 cublasDznrm2_v2: i32]
    fn(state, n: Int, x: *const T, incx: Int, result: *mut R) {
        state.write(result, norm(forwards(x, n, incx)?))?
    }

    [cublasSdot_v2_64 cublasDdot_v2_64 cublasCdotu_v2_64 cublasZdotu_v2_64]
    with first = std::convert::identity,
    [_ _ cublasCdotc_v2_64 cublasZdotc_v2_64] with first = Matrix::conj,
    [cublasSdot_v2 cublasDdot_v2 _ _: i32] with first = std::convert::identity,
    [_ _ cublasCdotc_v2 cublasZdotc_v2: i32] with first = Matrix::conj,
    fn(state, n: Int, x: *const T, incx: Int, y: *const T, incy: Int, result: *mut T) {
        let (x, y) = (first(Matrix::strided(x, n, incx)?), Matrix::strided(y, n, incy)?);
        let pairs = elements(x).zip(elements(y));
        state.write(result, pairs.fold(<T as Element>::ZERO, |sum, (x, y)| x.fma(y, sum)))?
    }

    [cublasSaxpy_v2_64 cublasDaxpy_v2_64 cublasCaxpy_v2_64 cublasZaxpy_v2_64]
    [cublasSaxpy_v2 cublasDaxpy_v2 cublasCaxpy_v2 cublasZaxpy_v2: i32]
    fn(state, n: Int, alpha: *const T, x: *const T, incx: Int, y: *mut T, incy: Int) {
        let (alpha, x, y) = (state.read(alpha)?, Matrix::strided(x, n, incx)?, output(y, n, incy)?);
        if alpha != <T as Element>::ZERO {
            fill(y, |i, _| x.get(i, 0).scaled(alpha) + y.get(i, 0));
        }
    }

    [cublasSscal_v2_64 cublasDscal_v2_64 cublasCscal_v2_64 cublasZscal_v2_64]
    [cublasSscal_v2 cublasDscal_v2 cublasCscal_v2 cublasZscal_v2: i32]
    fn(state, n: Int, alpha: *const T, x: *mut T, incx: Int) {
        let (alpha, x) = (state.read(alpha)?, forwards(x, n, incx)?);
        fill(x, |i, _| x.get(i, 0).scaled(alpha))
    }

    [cublasScopy_v2 cublasDcopy_v2 cublasCcopy_v2 cublasZcopy_v2: i32]
    fn(_state, n: Int, x: *const T, incx: Int, y: *mut T, incy: Int) {
        let x = Matrix::strided(x, n, incx)?;
        fill(output(y, n, incy)?, |i, _| x.get(i, 0))
    }

    [cublasSswap_v2_64 cublasDswap_v2_64 cublasCswap_v2_64 cublasZswap_v2_64]
    [cublasSswap_v2 cublasDswap_v2 cublasCswap_v2 cublasZswap_v2: i32]
    fn(_state, n: Int, x: *mut T, incx: Int, y: *mut T, incy: Int) {
        transform(output(x, n, incx)?, output(y, n, incy)?, |x, y| (y, x))
    }

    [cublasSrot_v2_64 cublasDrot_v2_64 cublasCrot_v2_64 cublasZrot_v2_64]
    [cublasSrot_v2 cublasDrot_v2 _ _: i32]
    fn(state, n: Int, x: *mut T, incx: Int, y: *mut T, incy: Int, c: *const R, s: *const T) {
        rotate(output(x, n, incx)?, output(y, n, incy)?, state.read(c)?, state.read(s)?)
    }

    [_ _ cublasCsrot_v2 cublasZdrot_v2: i32]
    fn(state, n: Int, x: *mut T, incx: Int, y: *mut T, incy: Int, c: *const R, s: *const R) {
        rotate(output(x, n, incx)?, output(y, n, incy)?, state.read(c)?, state.read(s)?.into())
    }

    [cublasSrotm_v2_64 cublasDrotm_v2_64 _ _]
    fn(state, n: i64, x: *mut T, incx: i64, y: *mut T, incy: i64, parameters: *const T) {
        let read = |index| state.read(parameters.wrapping_add(index));
        let [h11, h21, h12, h22] = match read(0)? {
            -2.0 => return Ok(()),
            0.0 => [1.0, read(2)?, read(3)?, 1.0],
            1.0 => [read(1)?, -1.0, 1.0, read(4)?],
            _ => [read(1)?, read(2)?, read(3)?, read(4)?],
        };
        let (x, y) = (output(x, n, incx)?, output(y, n, incy)?);
        transform(x, y, |x, y| (h11 * x + h12 * y, h21 * x + h22 * y))
    }
}
