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
    [cublasSgemv_v2 cublasDgemv_v2 cublasCgemv_v2 cublasZgemv_v2: i32]
    fn(state, op: Op, m: Int, n: Int, alpha: *const T, a: *const T, lda: Int,
        x: *const T, incx: Int, beta: *const T, y: *mut T, incy: Int) {
        let a = Matrix::dense(a, m, n, lda)?.op(op)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSgbmv_v2_64 cublasDgbmv_v2_64 cublasCgbmv_v2_64 cublasZgbmv_v2_64]
    [cublasSgbmv_v2 cublasDgbmv_v2 cublasCgbmv_v2 cublasZgbmv_v2: i32]
    fn(state, op: Op, m: Int, n: Int, kl: Int, ku: Int, alpha: *const T, a: *const T, lda: Int,
        x: *const T, incx: Int, beta: *const T, y: *mut T, incy: Int) {
        let a = Matrix::banded(a, m, n, (kl, ku), lda)?.op(op)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSsymv_v2_64 cublasDsymv_v2_64 cublasCsymv_v2_64 cublasZsymv_v2_64]
    with form = Form::Symmetric,
    [_ _ cublasChemv_v2_64 cublasZhemv_v2_64] with form = Form::Hermitian,
    [cublasSsymv_v2 cublasDsymv_v2 _ _: i32] with form = Form::Symmetric,
    [_ _ cublasChemv_v2 cublasZhemv_v2: i32] with form = Form::Hermitian,
    fn(state, fill: Fill, n: Int, alpha: *const T, a: *const T, lda: Int,
        x: *const T, incx: Int, beta: *const T, y: *mut T, incy: Int) {
        let a = Matrix::triangle(form, fill, a, n, lda)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSsbmv_v2_64 cublasDsbmv_v2_64 cublasChbmv_v2_64 cublasZhbmv_v2_64]
    [cublasSsbmv_v2 cublasDsbmv_v2 cublasChbmv_v2 cublasZhbmv_v2: i32]
    fn(state, fill: Fill, n: Int, k: Int, alpha: *const T, a: *const T, lda: Int,
        x: *const T, incx: Int, beta: *const T, y: *mut T, incy: Int) {
        let a = Matrix::half_band(Form::Hermitian, fill, a, n, k, lda)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSspmv_v2_64 cublasDspmv_v2_64 cublasChpmv_v2_64 cublasZhpmv_v2_64]
    [cublasSspmv_v2 cublasDspmv_v2 cublasChpmv_v2 cublasZhpmv_v2: i32]
    fn(state, fill: Fill, n: Int, alpha: *const T, a: *const T,
        x: *const T, incx: Int, beta: *const T, y: *mut T, incy: Int) {
        let a = Matrix::packed(Form::Hermitian, fill, a, n)?;
        multiply(state.read(alpha)?, a, (x, incx), state.read(beta)?, (y, incy))?
    }

    [cublasSger_v2_64 cublasDger_v2_64 cublasCgeru_v2_64 cublasZgeru_v2_64]
    with op = Op::CUBLAS_OP_T,
    [_ _ cublasCgerc_v2_64 cublasZgerc_v2_64] with op = Op::CUBLAS_OP_C,
    [cublasSger_v2 cublasDger_v2 _ _: i32] with op = Op::CUBLAS_OP_T,
    [_ _ cublasCgerc_v2 cublasZgerc_v2: i32] with op = Op::CUBLAS_OP_C,
    fn(state, m: Int, n: Int, alpha: *const T, x: *const T, incx: Int, y: *const T, incy: Int,
        a: *mut T, lda: Int) {
        let (x, y) = (Matrix::vector(x, m, incx)?, Matrix::vector(y, n, incy)?.op(op)?);
        product(state.read(alpha)?, x, y, T::from_real(1.0), Matrix::dense(a, m, n, lda)?)
    }

    [cublasSsyr_v2_64 cublasDsyr_v2_64 cublasCsyr_v2_64 cublasZsyr_v2_64]
    [cublasSsyr_v2 cublasDsyr_v2 _ _: i32]
    fn(state, fill: Fill, n: Int, alpha: *const T, x: *const T, incx: Int, a: *mut T, lda: Int) {
        rank_1(state.read(alpha)?, (x, incx), Matrix::triangle(Form::Symmetric, fill, a, n, lda)?)?
    }

    [_ _ cublasCher_v2_64 cublasZher_v2_64]
    [_ _ cublasCher_v2 cublasZher_v2: i32]
    fn(state, fill: Fill, n: Int, alpha: *const R, x: *const T, incx: Int, a: *mut T, lda: Int) {
        let a = Matrix::triangle(Form::Hermitian, fill, a, n, lda)?;
        rank_1(T::from_real(state.read(alpha)?), (x, incx), a)?
    }

    [cublasSspr_v2_64 cublasDspr_v2_64 cublasChpr_v2_64 cublasZhpr_v2_64]
    [cublasSspr_v2 cublasDspr_v2 cublasChpr_v2 cublasZhpr_v2: i32]
    fn(state, fill: Fill, n: Int, alpha: *const R, x: *const T, incx: Int, a: *mut T) {
        let a = Matrix::packed(Form::Hermitian, fill, a, n)?;
        rank_1(T::from_real(state.read(alpha)?), (x, incx), a)?
    }

    [cublasSsyr2_v2_64 cublasDsyr2_v2_64 cublasCsyr2_v2_64 cublasZsyr2_v2_64]
    with form = Form::Symmetric,
    [_ _ cublasCher2_v2_64 cublasZher2_v2_64] with form = Form::Hermitian,
    [cublasSsyr2_v2 cublasDsyr2_v2 _ _: i32] with form = Form::Symmetric,
    [_ _ cublasCher2_v2 cublasZher2_v2: i32] with form = Form::Hermitian,
    fn(state, fill: Fill, n: Int, alpha: *const T, x: *const T, incx: Int, y: *const T, incy: Int,
        a: *mut T, lda: Int) {
        rank_2(state.read(alpha)?, (x, incx), (y, incy), Matrix::triangle(form, fill, a, n, lda)?)?
    }

    [cublasSspr2_v2_64 cublasDspr2_v2_64 cublasChpr2_v2_64 cublasZhpr2_v2_64]
    [cublasSspr2_v2 cublasDspr2_v2 cublasChpr2_v2 cublasZhpr2_v2: i32]
    fn(state, fill: Fill, n: Int, alpha: *const T, x: *const T, incx: Int, y: *const T, incy: Int,
        a: *mut T) {
        let a = Matrix::packed(Form::Hermitian, fill, a, n)?;
        rank_2(state.read(alpha)?, (x, incx), (y, incy), a)?
    }

    [cublasStrmv_v2_64 cublasDtrmv_v2_64 cublasCtrmv_v2_64 cublasZtrmv_v2_64]
    with apply = multiply_in_place,
    [cublasStrsv_v2_64 cublasDtrsv_v2_64 cublasCtrsv_v2_64 cublasZtrsv_v2_64]
    with apply = solve_in_place,
    [cublasStrmv_v2 cublasDtrmv_v2 cublasCtrmv_v2 cublasZtrmv_v2: i32]
    with apply = multiply_in_place,
    [cublasStrsv_v2 cublasDtrsv_v2 cublasCtrsv_v2 cublasZtrsv_v2: i32] with apply = solve_in_place,
    fn(_state, fill: Fill, op: Op, diag: Diag, n: Int, a: *const T, lda: Int,
        x: *mut T, incx: Int) {
        apply(Matrix::triangle(Form::triangular(diag)?, fill, a, n, lda)?.op(op)?, (x, incx))?
    }

    [cublasStbmv_v2_64 cublasDtbmv_v2_64 cublasCtbmv_v2_64 cublasZtbmv_v2_64]
    with apply = multiply_in_place,
    [cublasStbsv_v2_64 cublasDtbsv_v2_64 cublasCtbsv_v2_64 cublasZtbsv_v2_64]
    with apply = solve_in_place,
    [cublasStbmv_v2 cublasDtbmv_v2 cublasCtbmv_v2 cublasZtbmv_v2: i32]
    with apply = multiply_in_place,
    [cublasStbsv_v2 cublasDtbsv_v2 cublasCtbsv_v2 cublasZtbsv_v2: i32] with apply = solve_in_place,
    fn(_state, fill: Fill, op: Op, diag: Diag, n: Int, k: Int, a: *const T, lda: Int,
        x: *mut T, incx: Int) {
        apply(Matrix::half_band(Form::triangular(diag)?, fill, a, n, k, lda)?.op(op)?, (x, incx))?
    }

    [cublasStpmv_v2_64 cublasDtpmv_v2_64 cublasCtpmv_v2_64 cublasZtpmv_v2_64]
    with apply = multiply_in_place,
    [cublasStpsv_v2_64 cublasDtpsv_v2_64 cublasCtpsv_v2_64 cublasZtpsv_v2_64]
    with apply = solve_in_place,
    [cublasStpmv_v2 cublasDtpmv_v2 cublasCtpmv_v2 cublasZtpmv_v2: i32]
    with apply = multiply_in_place,
    [cublasStpsv_v2 cublasDtpsv_v2 cublasCtpsv_v2 cublasZtpsv_v2: i32] with apply = solve_in_place,
    fn(_state, fill: Fill, op: Op, diag: Diag, n: Int, a: *const T, x: *mut T, incx: Int) {
        apply(Matrix::packed(Form::triangular(diag)?, fill, a, n)?.op(op)?, (x, incx))?
    }
}
