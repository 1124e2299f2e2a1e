//! Level 2.

use ferroblas_kernels::Scalar;

use super::compute::{product, rank_2k, solve};
use super::matrix::{Diag, Fill, Form, Matrix, Op};
use crate::error::Result;

/// A pointer and an increment.
type Vector<T> = (*const T, i64);

fn column<T: Scalar>((x, inc): Vector<T>, len: usize) -> Result<Matrix<T>> {
    Matrix::vector(x, len as i64, inc)
}

/// `y ← α·A·x + β·y`, but an empty A leaves y unscaled.
pub fn multiply<T: Scalar>(alpha: T, a: Matrix<T>, x: Vector<T>, beta: T, y: Vector<T>) -> Result {
    let (x, y) = (column(x, a.cols())?, column(y, a.rows())?);
    if a.cols() > 0 {
        product(alpha, a, x, beta, y);
    }
    Ok(())
}

fn rank_1<T: Scalar>(alpha: T, x: Vector<T>, a: Matrix<T>) -> Result {
    column(x, a.rows()).map(|x| product(alpha, x, x.mirror(a.form()), T::ONE, a))
}

fn rank_2<T: Scalar>(alpha: T, x: Vector<T>, y: Vector<T>, a: Matrix<T>) -> Result {
    rank_2k(alpha, column(x, a.rows())?, column(y, a.rows())?, T::ONE, a);
    Ok(())
}

fn multiply_in_place<T: Scalar>(a: Matrix<T>, x: Vector<T>) -> Result {
    multiply(T::ONE, a, x, T::ZERO, x)
}

fn solve_in_place<T: Scalar>(a: Matrix<T>, x: Vector<T>) -> Result {
    column(x, a.rows()).map(|x| solve(T::ONE, a, x))
}

routines! {
    [cublasSgemv_v2_64 cublasDgemv_v2_64 cublasCgemv_v2_64 cublasZgemv_v2_64]
    fn(state, op: Op, m: i64, n: i64, alpha: *const T, a: *const T, lda: i64,
        x: *const T, incx: i64, beta: *const T, y: *mut T, incy: i64) {
        let a = Matrix::dense(a, m, n, lda)?.op(op)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSgbmv_v2_64 cublasDgbmv_v2_64 cublasCgbmv_v2_64 cublasZgbmv_v2_64]
    fn(state, op: Op, m: i64, n: i64, kl: i64, ku: i64, alpha: *const T, a: *const T, lda: i64,
        x: *const T, incx: i64, beta: *const T, y: *mut T, incy: i64) {
        let a = Matrix::banded(a, m, n, (kl, ku), lda)?.op(op)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSsymv_v2_64 cublasDsymv_v2_64 cublasCsymv_v2_64 cublasZsymv_v2_64]
    with form = Form::Symmetric,
    [_ _ cublasChemv_v2_64 cublasZhemv_v2_64] with form = Form::Hermitian,
    fn(state, fill: Fill, n: i64, alpha: *const T, a: *const T, lda: i64,
        x: *const T, incx: i64, beta: *const T, y: *mut T, incy: i64) {
        let a = Matrix::triangle(form, fill, a, n, lda)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSsbmv_v2_64 cublasDsbmv_v2_64 cublasChbmv_v2_64 cublasZhbmv_v2_64]
    fn(state, fill: Fill, n: i64, k: i64, alpha: *const T, a: *const T, lda: i64,
        x: *const T, incx: i64, beta: *const T, y: *mut T, incy: i64) {
        let a = Matrix::half_band(Form::Hermitian, fill, a, n, k, lda)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSspmv_v2_64 cublasDspmv_v2_64 cublasChpmv_v2_64 cublasZhpmv_v2_64]
    fn(state, fill: Fill, n: i64, alpha: *const T, a: *const T,
        x: *const T, incx: i64, beta: *const T, y: *mut T, incy: i64) {
        let a = Matrix::packed(Form::Hermitian, fill, a, n)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSger_v2_64 cublasDger_v2_64 cublasCgeru_v2_64 cublasZgeru_v2_64]
    with op = Op::CUBLAS_OP_T,
    [_ _ cublasCgerc_v2_64 cublasZgerc_v2_64] with op = Op::CUBLAS_OP_C,
    fn(state, m: i64, n: i64, alpha: *const T, x: *const T, incx: i64, y: *const T, incy: i64,
        a: *mut T, lda: i64) {
        let (x, y) = (Matrix::vector(x, m, incx)?, Matrix::vector(y, n, incy)?.op(op)?);
        product(state.read(alpha)?, x, y, T::from_real(1.0), Matrix::dense(a, m, n, lda)?)
    }

    [cublasSsyr_v2_64 cublasDsyr_v2_64 cublasCsyr_v2_64 cublasZsyr_v2_64]
    fn(state, fill: Fill, n: i64, alpha: *const T, x: *const T, incx: i64, a: *mut T, lda: i64) {
        rank_1(state.read(alpha)?, (x, incx), Matrix::triangle(Form::Symmetric, fill, a, n, lda)?)?
    }

    [_ _ cublasCher_v2_64 cublasZher_v2_64]
    fn(state, fill: Fill, n: i64, alpha: *const R, x: *const T, incx: i64, a: *mut T, lda: i64) {
        let a = Matrix::triangle(Form::Hermitian, fill, a, n, lda)?;
        rank_1(T::from_real(state.read(alpha)?), (x, incx), a)?
    }

    [cublasSspr_v2_64 cublasDspr_v2_64 cublasChpr_v2_64 cublasZhpr_v2_64]
    fn(state, fill: Fill, n: i64, alpha: *const R, x: *const T, incx: i64, a: *mut T) {
        let a = Matrix::packed(Form::Hermitian, fill, a, n)?;
        rank_1(T::from_real(state.read(alpha)?), (x, incx), a)?
    }

    [cublasSsyr2_v2_64 cublasDsyr2_v2_64 cublasCsyr2_v2_64 cublasZsyr2_v2_64]
    with form = Form::Symmetric,
    [_ _ cublasCher2_v2_64 cublasZher2_v2_64] with form = Form::Hermitian,
    fn(state, fill: Fill, n: i64, alpha: *const T, x: *const T, incx: i64, y: *const T, incy: i64,
        a: *mut T, lda: i64) {
        rank_2(state.read(alpha)?, (x, incx), (y, incy), Matrix::triangle(form, fill, a, n, lda)?)?
    }

    [cublasSspr2_v2_64 cublasDspr2_v2_64 cublasChpr2_v2_64 cublasZhpr2_v2_64]
    fn(state, fill: Fill, n: i64, alpha: *const T, x: *const T, incx: i64, y: *const T, incy: i64,
        a: *mut T) {
        let a = Matrix::packed(Form::Hermitian, fill, a, n)?;
        rank_2(state.read(alpha)?, (x, incx), (y, incy), a)?
    }

    [cublasStrmv_v2_64 cublasDtrmv_v2_64 cublasCtrmv_v2_64 cublasZtrmv_v2_64]
    with apply = multiply_in_place,
    [cublasStrsv_v2_64 cublasDtrsv_v2_64 cublasCtrsv_v2_64 cublasZtrsv_v2_64]
    with apply = solve_in_place,
    fn(_state, fill: Fill, op: Op, diag: Diag, n: i64, a: *const T, lda: i64,
        x: *mut T, incx: i64) {
        apply(Matrix::triangle(Form::triangular(diag)?, fill, a, n, lda)?.op(op)?, (x, incx))?
    }

    [cublasStbmv_v2_64 cublasDtbmv_v2_64 cublasCtbmv_v2_64 cublasZtbmv_v2_64]
    with apply = multiply_in_place,
    [cublasStbsv_v2_64 cublasDtbsv_v2_64 cublasCtbsv_v2_64 cublasZtbsv_v2_64]
    with apply = solve_in_place,
    fn(_state, fill: Fill, op: Op, diag: Diag, n: i64, k: i64, a: *const T, lda: i64,
        x: *mut T, incx: i64) {
        apply(Matrix::half_band(Form::triangular(diag)?, fill, a, n, k, lda)?.op(op)?, (x, incx))?
    }

    [cublasStpmv_v2_64 cublasDtpmv_v2_64 cublasCtpmv_v2_64 cublasZtpmv_v2_64]
    with apply = multiply_in_place,
    [cublasStpsv_v2_64 cublasDtpsv_v2_64 cublasCtpsv_v2_64 cublasZtpsv_v2_64]
    with apply = solve_in_place,
    fn(_state, fill: Fill, op: Op, diag: Diag, n: i64, a: *const T, x: *mut T, incx: i64) {
        apply(Matrix::packed(Form::triangular(diag)?, fill, a, n)?.op(op)?, (x, incx))?
    }
}
