//! Level 3, and the extensions that take single matrices.

use std::ffi::c_void;

use ferroblas_cublas_sys::{
    cublasComputeType_t as Compute, cublasGemmAlgo_t, cudaDataType as Type,
};
use ferroblas_kernels::Scalar;

use super::compute::{fill, product, product_on, rank_2k, solve};
use super::matrix::{Diag, Fill, Form, Format, Matrix, Op, Side, is_left};
use super::{HANDLES, Handle};
use crate::error::{Result, refuse, require};

/// A pointer and a leading dimension.
type Dense<T> = (*const T, i64);

pub fn gemm<T: Scalar>(
    [op_a, op_b]: [Op; 2],
    [m, n, k]: [i64; 3],
    [alpha, beta]: [T; 2],
    [(a, lda), (b, ldb), (c, ldc)]: [Dense<T>; 3],
) -> Result {
    let (a, b) = (Matrix::operand(op_a, a, m, k, lda)?, Matrix::operand(op_b, b, k, n, ldb)?);
    product(alpha, a, b, beta, Matrix::dense(c, m, n, ldc)?);
    Ok(())
}

pub fn trsm<T: Scalar>(
    (side, fill, op, diag): (Side, Fill, Op, Diag),
    [m, n]: [i64; 2],
    alpha: T,
    [(a, lda), (b, ldb)]: [Dense<T>; 2],
) -> Result {
    let left = is_left(side)?;
    let a = Matrix::triangle(Form::triangular(diag)?, fill, a, if left { m } else { n }, lda)?;
    let (a, b) = (a.op(op)?, Matrix::dense(b, m, n, ldb)?);
    if left {
        solve(alpha, a, b)
    } else {
        solve(alpha, a.t(), b.t())
    }
    Ok(())
}

/// The `n`×`k` factors and the output of an update of a symmetric or Hermitian matrix.
fn update_operands<T: Scalar>(
    (form, fill, op): (Form, Fill, Op),
    [n, k]: [i64; 2],
    [(a, lda), (b, ldb), (c, ldc)]: [Dense<T>; 3],
) -> Result<[Matrix<T>; 3]> {
    let other_mirror = if form == Form::Hermitian { Op::CUBLAS_OP_T } else { Op::CUBLAS_OP_C };
    require!(!T::IS_COMPLEX || op != other_mirror, "{op:?} does not keep the output's symmetry");
    let (a, b) = (Matrix::operand(op, a, n, k, lda)?, Matrix::operand(op, b, n, k, ldb)?);
    Ok([a, b, Matrix::triangle(form, fill, c, n, ldc)?])
}

/// `C ← α·A·Bᵀ + β·C`, with the adjoint if C is Hermitian.
fn rank_k<T: Scalar>(alpha: T, a: Matrix<T>, b: Matrix<T>, beta: T, c: Matrix<T>) {
    product(alpha, a, b.mirror(c.form()), beta, c);
}

/// `C ← α·op(A) + β·op(B)`. A term whose coefficient is 0 is not looked at.
fn geam<T: Scalar>(terms: [(T, Op, Dense<T>); 2], [m, n]: [i64; 2], c: Dense<T>) -> Result {
    let mut used = Vec::new();
    for (coefficient, op, (a, lda)) in terms {
        require!(a != c.0 || (op == Op::CUBLAS_OP_N && lda == c.1), "a term is not exactly C");
        require!(lda >= if op == Op::CUBLAS_OP_N { m } else { n }.max(1));
        if coefficient != T::ZERO {
            used.push((coefficient, Matrix::operand(op, a, m, n, lda)?));
        }
    }
    fill(Matrix::dense(c.0, m, n, c.1)?, |i, j| {
        let scaled = used.iter().map(|(coefficient, a)| a.get(i, j).scaled(*coefficient));
        scaled.reduce(T::add).unwrap_or(T::ZERO)
    });
    Ok(())
}

routines! {
    [cublasSgemm_v2_64 cublasDgemm_v2_64 cublasCgemm_v2_64 cublasZgemm_v2_64]
    [cublasSgemm_v2 cublasDgemm_v2 cublasCgemm_v2 cublasZgemm_v2: i32]
    fn(state, op_a: Op, op_b: Op, m: Int, n: Int, k: Int, alpha: *const T, a: *const T, lda: Int,
        b: *const T, ldb: Int, beta: *const T, c: *mut T, ldc: Int) {
        let coefficients = [state.read(alpha)?, state.read(beta)?];
        gemm([op_a, op_b], [m, n, k], coefficients, [(a, lda), (b, ldb), (c, ldc)])?
    }

    [cublasSsymm_v2_64 cublasDsymm_v2_64 cublasCsymm_v2_64 cublasZsymm_v2_64]
    with form = Form::Symmetric,
    [_ _ cublasChemm_v2_64 cublasZhemm_v2_64] with form = Form::Hermitian,
    [cublasSsymm_v2 cublasDsymm_v2 _ _: i32] with form = Form::Symmetric,
    [_ _ cublasChemm_v2 cublasZhemm_v2: i32] with form = Form::Hermitian,
    fn(state, side: Side, fill: Fill, m: Int, n: Int, alpha: *const T, a: *const T, lda: Int,
        b: *const T, ldb: Int, beta: *const T, c: *mut T, ldc: Int) {
        let left = is_left(side)?;
        let a = Matrix::triangle(form, fill, a, if left { m } else { n }, lda)?;
        let (b, c) = (Matrix::dense(b, m, n, ldb)?, Matrix::dense(c, m, n, ldc)?);
        product_on(left, state.read(alpha)?, [a, b], state.read(beta)?, c)
    }

    [cublasSsyrk_v2_64 cublasDsyrk_v2_64 cublasCsyrk_v2_64 cublasZsyrk_v2_64]
    [cublasSsyrk_v2 cublasDsyrk_v2 _ _: i32]
    fn(state, fill: Fill, op: Op, n: Int, k: Int, alpha: *const T, a: *const T, lda: Int,
        beta: *const T, c: *mut T, ldc: Int) {
        let operands = [(a, lda), (a, lda), (c, ldc)];
        let [a, _, c] = update_operands((Form::Symmetric, fill, op), [n, k], operands)?;
        rank_k(state.read(alpha)?, a, a, state.read(beta)?, c)
    }

    [_ _ cublasCherk_v2_64 cublasZherk_v2_64]
    [_ _ cublasCherk_v2 cublasZherk_v2: i32]
    fn(state, fill: Fill, op: Op, n: Int, k: Int, alpha: *const R, a: *const T, lda: Int,
        beta: *const R, c: *mut T, ldc: Int) {
        let operands = [(a, lda), (a, lda), (c, ldc)];
        let [a, _, c] = update_operands((Form::Hermitian, fill, op), [n, k], operands)?;
        rank_k(state.read(alpha)?.into(), a, a, state.read(beta)?.into(), c)
    }

    [cublasSsyrkx_64 cublasDsyrkx_64 cublasCsyrkx_64 cublasZsyrkx_64] with update = rank_k,
    [cublasSsyr2k_v2_64 cublasDsyr2k_v2_64 cublasCsyr2k_v2_64 cublasZsyr2k_v2_64]
    with update = rank_2k,
    [cublasSsyr2k_v2 cublasDsyr2k_v2 _ _: i32] with update = rank_2k,
    fn(state, fill: Fill, op: Op, n: Int, k: Int, alpha: *const T, a: *const T, lda: Int,
        b: *const T, ldb: Int, beta: *const T, c: *mut T, ldc: Int) {
        let operands = [(a, lda), (b, ldb), (c, ldc)];
        let [a, b, c] = update_operands((Form::Symmetric, fill, op), [n, k], operands)?;
        update(state.read(alpha)?, a, b, state.read(beta)?, c)
    }

    [_ _ cublasCherkx_64 cublasZherkx_64] with update = rank_k,
    [_ _ cublasCher2k_v2_64 cublasZher2k_v2_64] with update = rank_2k,
    [_ _ cublasCher2k_v2 cublasZher2k_v2: i32] with update = rank_2k,
    fn(state, fill: Fill, op: Op, n: Int, k: Int, alpha: *const T, a: *const T, lda: Int,
        b: *const T, ldb: Int, beta: *const R, c: *mut T, ldc: Int) {
        let operands = [(a, lda), (b, ldb), (c, ldc)];
        let [a, b, c] = update_operands((Form::Hermitian, fill, op), [n, k], operands)?;
        update(state.read(alpha)?, a, b, state.read(beta)?.into(), c)
    }

    [cublasStrmm_v2_64 cublasDtrmm_v2_64 cublasCtrmm_v2_64 cublasZtrmm_v2_64]
    [cublasStrmm_v2 cublasDtrmm_v2 cublasCtrmm_v2 cublasZtrmm_v2: i32]
    fn(state, side: Side, fill: Fill, op: Op, diag: Diag, m: Int, n: Int, alpha: *const T,
        a: *const T, lda: Int, b: *const T, ldb: Int, c: *mut T, ldc: Int) {
        let left = is_left(side)?;
        let a = Matrix::triangle(Form::triangular(diag)?, fill, a, if left { m } else { n }, lda)?;
        let (b, c) = (Matrix::dense(b, m, n, ldb)?, Matrix::dense(c, m, n, ldc)?);
        product_on(left, state.read(alpha)?, [a.op(op)?, b], T::from_real(0.0), c)
    }

    [cublasStrsm_v2_64 cublasDtrsm_v2_64 cublasCtrsm_v2_64 cublasZtrsm_v2_64]
    [cublasStrsm_v2 cublasDtrsm_v2 cublasCtrsm_v2 cublasZtrsm_v2: i32]
    fn(state, side: Side, fill: Fill, op: Op, diag: Diag, m: Int, n: Int, alpha: *const T,
        a: *const T, lda: Int, b: *mut T, ldb: Int) {
        trsm((side, fill, op, diag), [m, n], state.read(alpha)?, [(a, lda), (b, ldb)])?
    }

    [cublasSgeam_64 cublasDgeam_64 cublasCgeam_64 cublasZgeam_64]
    [cublasSgeam cublasDgeam cublasCgeam cublasZgeam: i32]
    fn(state, op_a: Op, op_b: Op, m: Int, n: Int, alpha: *const T, a: *const T, lda: Int,
        beta: *const T, b: *const T, ldb: Int, c: *mut T, ldc: Int) {
        let terms = [(state.read(alpha)?, op_a, (a, lda)), (state.read(beta)?, op_b, (b, ldb))];
        geam(terms, [m, n], (c, ldc))?
    }

    [cublasSdgmm_64 cublasDdgmm_64 cublasCdgmm_64 cublasZdgmm_64]
    [cublasSdgmm cublasDdgmm cublasCdgmm cublasZdgmm: i32]
    fn(_state, side: Side, m: Int, n: Int, a: *const T, lda: Int, x: *const T, incx: Int,
        c: *mut T, ldc: Int) {
        let left = is_left(side)?;
        let x = Matrix::diagonal(x, if left { m } else { n }, incx)?;
        let (a, c) = (Matrix::dense(a, m, n, lda)?, Matrix::dense(c, m, n, ldc)?);
        product_on(left, T::from_real(1.0), [x, a], T::from_real(0.0), c)
    }
}

/// The formats of the inputs and the output of a product that is computed in `f32`.
fn formats([a, b, c]: [Type; 3], compute: Compute) -> Result<[Format; 2]> {
    let format = |data| match data {
        Type::CUDA_R_32F => Ok(Format::Native),
        Type::CUDA_R_16F => Ok(Format::F16),
        Type::CUDA_R_16BF => Ok(Format::Bf16),
        _ => refuse!(Unsupported, "{data:?} is not emulated"),
    };
    let is_f32 =
        [Compute::CUBLAS_COMPUTE_32F, Compute::CUBLAS_COMPUTE_32F_PEDANTIC].contains(&compute);
    if !is_f32 || a != b || ![a, Type::CUDA_R_32F].contains(&c) {
        refuse!(Unsupported, "{a:?} times {b:?} into {c:?} by {compute:?}");
    }
    Ok([format(a)?, format(c)?])
}

functions! {
    fn cublasGemmEx_64(
        handle: Handle, op_a: Op, op_b: Op, m: i64, n: i64, k: i64, alpha: *const c_void,
        a: *const c_void, type_a: Type, lda: i64, b: *const c_void, type_b: Type, ldb: i64,
        beta: *const c_void, c: *mut c_void, type_c: Type, ldc: i64,
        compute: Compute, _algorithm: cublasGemmAlgo_t,
    ) {
        let state = HANDLES.get(handle)?;
        let [input, output] = formats([type_a, type_b, type_c], compute)?;
        let a = Matrix::<f32>::formatted(input, op_a, a.cast(), m, k, lda)?;
        let b = Matrix::formatted(input, op_b, b.cast(), k, n, ldb)?;
        let c = Matrix::formatted(output, Op::CUBLAS_OP_N, c.cast(), m, n, ldc)?;
        product(state.read(alpha.cast())?, a, b, state.read(beta.cast())?, c)
    }
}
