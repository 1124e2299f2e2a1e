//! The batched routines.

use std::ffi::{c_int, c_longlong};
use std::slice;

use ferroblas_kernels::Scalar;

use super::check_elements;
use super::compute::{factor, fill, first_zero_pivot, solve, swap_rows};
use super::level2::multiply;
use super::level3::{gemm, trsm};
use super::matrix::{Diag, Fill, Matrix, Op, Side, size};
use crate::error::{Result, refuse, require};

/// The `len` elements of device memory that belong to member `index` of a batch.
///
/// # Safety
/// Nothing else uses them while the result lives.
unsafe fn part<'a, V>(array: *const V, index: usize, len: usize) -> Result<&'a mut [V]> {
    let start = array.wrapping_add(index * len).cast_mut();
    check_elements(start.addr(), len, size_of::<V>())?;
    // SAFETY: the elements have been checked.
    Ok(if len == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(start, len) } })
}

/// Entry `index` of a table of pointers.
fn entry<P: Copy>(table: *const P, index: usize) -> Result<P> {
    let entry = table.wrapping_add(index);
    // SAFETY: the entry has been checked.
    check_elements(entry.addr(), 1, size_of::<P>()).map(|()| unsafe { *entry })
}

fn step<T>(first: *const T, stride: c_longlong, index: usize) -> *const T {
    first.wrapping_offset(stride as isize * index as isize)
}

fn square<T: Scalar>(a: *const T, n: c_int, ld: c_int) -> Result<Matrix<T>> {
    Matrix::dense(a, n.into(), n.into(), ld.into())
}

/// The row exchanges of member `index`, counted from 0. A null array stands for none.
fn exchanges(pivots: *const c_int, index: usize, n: usize) -> Result<Vec<usize>> {
    let read = |k| match entry(pivots, index * n + k)? {
        row if (1..=n as c_int).contains(&row) => Ok(row as usize - 1),
        row => refuse!(Fault, "pivot {row} is outside a matrix of order {n}"),
    };
    (0..if pivots.is_null() { 0 } else { n }).map(read).collect()
}

/// `B ← op(A)⁻¹·B`, from the factors of A.
fn solve_factored<T: Scalar>(op: Op, lu: Matrix<T>, exchanges: &[usize], b: Matrix<T>) -> Result {
    let [lower, upper] = lu.factors();
    let exchange = |(k, &row): (usize, &usize)| swap_rows(b, k, row);
    if op == Op::CUBLAS_OP_N {
        exchanges.iter().enumerate().for_each(exchange);
        solve(T::ONE, lower, b);
        solve(T::ONE, upper, b);
    } else {
        solve(T::ONE, upper.op(op)?, b);
        solve(T::ONE, lower.op(op)?, b);
        exchanges.iter().enumerate().rev().for_each(exchange);
    }
    Ok(())
}

/// `C ← A⁻¹` from the factors of A. Gives the first zero pivot.
fn invert<T: Scalar>(lu: Matrix<T>, exchanges: &[usize], c: Matrix<T>) -> Result<c_int> {
    fill(c, |i, j| if i == j { T::ONE } else { T::ZERO });
    solve_factored(Op::CUBLAS_OP_N, lu, exchanges, c).map(|()| first_zero_pivot(lu))
}

routines! {
    [cublasSgemmBatched_64 cublasDgemmBatched_64 cublasCgemmBatched_64 cublasZgemmBatched_64]
    [cublasSgemmBatched cublasDgemmBatched cublasCgemmBatched cublasZgemmBatched: i32]
    fn(state, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: *const T,
        a: *const *const T, lda: Int, b: *const *const T, ldb: Int, beta: *const T,
        c: *const *mut T, ldc: Int, count: Int) {
        let coefficients = [state.read(alpha)?, state.read(beta)?];
        for i in 0..size(count)? {
            let operands = [(entry(a, i)?, lda), (entry(b, i)?, ldb), (entry(c, i)?, ldc)];
            gemm([op_a, op_b], [m, n, k], coefficients, operands)?;
        }
    }

    [cublasSgemmStridedBatched_64 cublasDgemmStridedBatched_64
        cublasCgemmStridedBatched_64 cublasZgemmStridedBatched_64]
    [cublasSgemmStridedBatched cublasDgemmStridedBatched
        cublasCgemmStridedBatched cublasZgemmStridedBatched: i32]
    fn(state, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: *const T,
        a: *const T, lda: Int, stride_a: c_longlong, b: *const T, ldb: Int, stride_b: c_longlong,
        beta: *const T, c: *mut T, ldc: Int, stride_c: c_longlong, count: Int) {
        let coefficients = [state.read(alpha)?, state.read(beta)?];
        for i in 0..size(count)? {
            let (a, b, c) = (step(a, stride_a, i), step(b, stride_b, i), step(c, stride_c, i));
            gemm([op_a, op_b], [m, n, k], coefficients, [(a, lda), (b, ldb), (c, ldc)])?;
        }
    }

    [cublasSgemvBatched_64 cublasDgemvBatched_64 cublasCgemvBatched_64 cublasZgemvBatched_64]
    fn(state, op: Op, m: i64, n: i64, alpha: *const T, a: *const *const T, lda: i64,
        x: *const *const T, incx: i64, beta: *const T, y: *const *mut T, incy: i64, count: i64) {
        let (alpha, beta) = (state.read(alpha)?, state.read(beta)?);
        for i in 0..size(count)? {
            let a = Matrix::dense(entry(a, i)?, m, n, lda)?.op(op)?;
            multiply(alpha, a, (entry(x, i)?, incx), beta, (entry(y, i)?, incy))?;
        }
    }

    [cublasSgemvStridedBatched_64 cublasDgemvStridedBatched_64
        cublasCgemvStridedBatched_64 cublasZgemvStridedBatched_64]
    [cublasSgemvStridedBatched cublasDgemvStridedBatched
        cublasCgemvStridedBatched cublasZgemvStridedBatched: i32]
    fn(state, op: Op, m: Int, n: Int, alpha: *const T, a: *const T, lda: Int, stride_a: c_longlong,
        x: *const T, incx: Int, stride_x: c_longlong, beta: *const T,
        y: *mut T, incy: Int, stride_y: c_longlong, count: Int) {
        let (alpha, beta) = (state.read(alpha)?, state.read(beta)?);
        for i in 0..size(count)? {
            let a = Matrix::dense(step(a, stride_a, i), m, n, lda)?.op(op)?;
            multiply(alpha, a, (step(x, stride_x, i), incx), beta, (step(y, stride_y, i), incy))?;
        }
    }

    [cublasStrsmBatched_64 cublasDtrsmBatched_64 cublasCtrsmBatched_64 cublasZtrsmBatched_64]
    [cublasStrsmBatched cublasDtrsmBatched cublasCtrsmBatched cublasZtrsmBatched: i32]
    fn(state, side: Side, fill: Fill, op: Op, diag: Diag, m: Int, n: Int, alpha: *const T,
        a: *const *const T, lda: Int, b: *const *mut T, ldb: Int, count: Int) {
        for i in 0..size(count)? {
            let operands = [(entry(a, i)?, lda), (entry(b, i)?, ldb)];
            trsm((side, fill, op, diag), [m, n], state.read(alpha)?, operands)?;
        }
    }

    [cublasSgetrfBatched cublasDgetrfBatched cublasCgetrfBatched cublasZgetrfBatched]
    fn(_state, n: c_int, a: *const *mut T, lda: c_int, pivots: *mut c_int, info: *mut c_int,
        count: c_int) {
        for i in 0..size(count)? {
            let a = square(entry(a, i)?, n, lda)?;
            let rows = factor(a, !pivots.is_null());
            if !pivots.is_null() {
                let pairs = part(pivots, i, rows.len())?.iter_mut().zip(rows);
                pairs.for_each(|(pivot, row)| *pivot = row as c_int + 1);
            }
            part(info, i, 1)?[0] = first_zero_pivot(a);
        }
    }

    [cublasSgetrsBatched cublasDgetrsBatched cublasCgetrsBatched cublasZgetrsBatched]
    fn(_state, op: Op, n: c_int, cols: c_int, a: *const *const T, lda: c_int, pivots: *const c_int,
        b: *const *mut T, ldb: c_int, info: *mut c_int, count: c_int) {
        // Whatever the pointer mode, this routine reports to the host.
        super::State { scalars_on_device: false }.write(info, 0)?;
        for i in 0..size(count)? {
            let b = Matrix::dense(entry(b, i)?, n.into(), cols.into(), ldb.into())?;
            solve_factored(op, square(entry(a, i)?, n, lda)?, &exchanges(pivots, i, size(n)?)?, b)?;
        }
    }

    [cublasSgetriBatched cublasDgetriBatched cublasCgetriBatched cublasZgetriBatched]
    fn(_state, n: c_int, a: *const *const T, lda: c_int, pivots: *const c_int,
        c: *const *mut T, ldc: c_int, info: *mut c_int, count: c_int) {
        for i in 0..size(count)? {
            require!(entry(a, i)? != entry(c, i)?, "an inverse would overwrite its factors");
            let (a, c) = (square(entry(a, i)?, n, lda)?, square(entry(c, i)?, n, ldc)?);
            part(info, i, 1)?[0] = invert(a, &exchanges(pivots, i, size(n)?)?, c)?;
        }
    }
}
