//! Each case as one call to cuBLAS.

use anyhow::Result;
use ferroblas::{Element, Real};
use ferroblas_cublas_sys::{
    cublasDiagType_t as Diag, cublasFillMode_t as Fill, cublasOperation_t, cublasSideMode_t as Side,
};

use crate::case::{Case, Op, Routine, Variant};
use crate::check::Answer;
use crate::cublas::{Aligned, Number, check};
use crate::operand::{Pivoting, Raw};
use crate::plan::{ROTATION, SMALL};
use crate::trial::Bench;

/// # Safety
/// The operands and the pivots were made for this case.
#[rustfmt::skip]
pub unsafe fn call<T: Number>(
    bench: &Bench<T>,
    case: &Case,
    [a, b, c]: &[Raw<T>; 3],
    pivoting: &Pivoting,
) -> Result<Answer> {
    let (h, f) = (bench.cublas.raw, &bench.symbols);
    let [m, n, k] = case.sizes.map(|size| size as i32);
    let (band, count) = (case.band as i32, case.count as i32);
    let (pivots, statuses) = (pivoting.exchanges, pivoting.statuses);

    let Variant { upper, unit, right, .. } = case.variant;
    let [op, op_b] = [case.variant.a, case.variant.b].map(|op| match op {
        Op::Plain => cublasOperation_t::CUBLAS_OP_N,
        Op::Adjoint if T::IS_COMPLEX => cublasOperation_t::CUBLAS_OP_C,
        Op::Adjoint | Op::Transpose => cublasOperation_t::CUBLAS_OP_T,
    });
    let fill = if upper { Fill::CUBLAS_FILL_MODE_UPPER } else { Fill::CUBLAS_FILL_MODE_LOWER };
    let diag = if unit { Diag::CUBLAS_DIAG_UNIT } else { Diag::CUBLAS_DIAG_NON_UNIT };
    let side = if right { Side::CUBLAS_SIDE_RIGHT } else { Side::CUBLAS_SIDE_LEFT };
    // The shape of B beside a square A.
    let (rows, cols) = if right { (n, m) } else { (m, n) };

    let mut numbers = [0.0, 1.0, -1.0, SMALL].map(|value| Aligned(T::of(value)));
    let [zero, one, minus_one, small] = numbers.each_mut().map(Aligned::raw);
    let [real_zero, real_one, real_small] = &[0.0, 1.0, SMALL].map(T::Real::from_f64);
    let [cos, sin] = &ROTATION.map(T::Real::from_f64);
    let (mut integer, mut norm, mut dot) = (0, T::Real::ZERO, Aligned(T::ZERO));

    // SAFETY: the plan sized each operand for these arguments, and the other pointers are to locals.
    check(unsafe {
        use Routine::*;
        match case.routine {
            Amax => f.amax?(h, m, a.at, 1, &mut integer),
            Asum => f.asum?(h, m, a.at, 1, &mut norm),
            Nrm2 => f.nrm2?(h, m, a.at, 1, &mut norm),
            Dot => f.dot?(h, m, a.at, 1, b.at, 1, dot.raw()),
            Axpy => f.axpy?(h, m, small, a.at, 1, b.at, 1),
            Scal => f.scal?(h, m, minus_one, a.at, 1),
            Copy => f.copy?(h, m, a.at, 1, b.at, 1),
            Swap => f.swap?(h, m, a.at, 1, b.at, 1),
            Rot => f.rot?(h, m, a.at, 1, b.at, 1, cos, sin),

            Gemv => f.gemv?(h, op, m, n, one, a.at, a.ld, b.at, 1, zero, c.at, 1),
            Gbmv => f.gbmv?(h, op, m, n, band, band, one, a.at, a.ld, b.at, 1, zero, c.at, 1),
            Symv => f.symv?(h, fill, m, one, a.at, a.ld, b.at, 1, zero, c.at, 1),
            Sbmv => f.sbmv?(h, fill, m, band, one, a.at, a.ld, b.at, 1, zero, c.at, 1),
            Spmv => f.spmv?(h, fill, m, one, a.at, b.at, 1, zero, c.at, 1),
            Ger => f.ger?(h, m, n, small, a.at, 1, b.at, 1, c.at, c.ld),
            Syr => f.syr?(h, fill, m, real_small, a.at, 1, b.at, b.ld),
            Spr => f.spr?(h, fill, m, real_small, a.at, 1, b.at),
            Syr2 => f.syr2?(h, fill, m, small, a.at, 1, b.at, 1, c.at, c.ld),
            Spr2 => f.spr2?(h, fill, m, small, a.at, 1, b.at, 1, c.at),
            Trmv => f.trmv?(h, fill, op, diag, m, a.at, a.ld, b.at, 1),
            Tbmv => f.tbmv?(h, fill, op, diag, m, band, a.at, a.ld, b.at, 1),
            Tpmv => f.tpmv?(h, fill, op, diag, m, a.at, b.at, 1),
            Trsv => f.trsv?(h, fill, op, diag, m, a.at, a.ld, b.at, 1),
            Tbsv => f.tbsv?(h, fill, op, diag, m, band, a.at, a.ld, b.at, 1),
            Tpsv => f.tpsv?(h, fill, op, diag, m, a.at, b.at, 1),

            Gemm => f.gemm?(h, op, op_b, m, n, k, one, a.at, a.ld, b.at, b.ld, zero, c.at, c.ld),
            Symm => f.symm?(h, side, fill, rows, cols, one, a.at, a.ld, b.at, b.ld, zero, c.at, c.ld),
            Syrk => f.syrk?(h, fill, op, m, n, real_one, a.at, a.ld, real_zero, b.at, b.ld),
            Syr2k => f.syr2k?(h, fill, op, m, n, one, a.at, a.ld, b.at, b.ld, real_zero, c.at, c.ld),
            Trmm => f.trmm?(h, side, fill, op, diag, rows, cols, one, a.at, a.ld, b.at, b.ld, c.at, c.ld),
            Trsm => f.trsm?(h, side, fill, op, diag, rows, cols, one, a.at, a.ld, b.at, b.ld),
            Add => f.geam?(h, op, op_b, m, n, one, a.at, a.ld, one, b.at, b.ld, c.at, c.ld),
            Transpose => f.geam?(h, op, op_b, m, n, one, a.at, a.ld, zero, b.at, b.ld, c.at, c.ld),
            Dgmm => f.dgmm?(h, side, m, n, b.at, b.ld, a.at, 1, c.at, c.ld),

            GemmListed => f.gemm_listed?(
                h, op, op_b, m, n, k, one, a.list.cast(), a.ld, b.list.cast(), b.ld,
                zero, c.list, c.ld, count,
            ),
            GemmStrided => f.gemm_strided?(
                h, op, op_b, m, n, k, one, a.at, a.ld, a.stride, b.at, b.ld, b.stride,
                zero, c.at, c.ld, c.stride, count,
            ),
            GemvStrided => f.gemv_strided?(
                h, op, m, n, one, a.at, a.ld, a.stride, b.at, 1, b.stride,
                zero, c.at, 1, c.stride, count,
            ),
            TrsmListed => f.trsm_listed?(
                h, side, fill, op, diag, rows, cols, one, a.list.cast(), a.ld, b.list, b.ld, count,
            ),
            Getrf => f.getrf?(h, m, a.list, a.ld, pivots, statuses, count),
            Getrs => f.getrs?(h, op, m, 1, a.list.cast(), a.ld, pivots, b.list, b.ld, &mut integer, count),
            Getri => f.getri?(h, m, a.list.cast(), a.ld, pivots, b.list, b.ld, statuses, count),
        }
    })?;

    Ok(match case.routine {
        Routine::Amax => Answer::Position((integer as usize).checked_sub(1)),
        Routine::Asum | Routine::Nrm2 => Answer::Number(norm.to_f64().into()),
        Routine::Dot => Answer::Number(dot.0.widened()),
        _ => Answer::InOperands,
    })
}
