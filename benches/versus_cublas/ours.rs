//! Each case as one call to ferroblas.

use anyhow::Result;
use ferroblas::form::{HasTriangles, Rectangular, Triangular};
use ferroblas::{
    Access, BatchMut, Blas, Exclusive, Lu, MatList, MatMut, Pivots, Real, VecMut, View,
};

use crate::case::{Case, Op, Routine, Variant};
use crate::check::Answer;
use crate::cublas::Number;
use crate::plan::{ROTATION, SMALL};
use crate::timing::Call;

/// Makes the views and lists, as cuBLAS's arguments are made beforehand too.
#[rustfmt::skip]
pub fn prepare<'a, T: Number>(
    blas: &'a Blas,
    case: &Case,
    operands: [BatchMut<'a, T>; 3],
    pivots: &'a Pivots,
) -> Result<Call<'a>> {
    use Routine::*;
    let &Case { routine, variant: v, sizes: [m, ..], band, .. } = case;
    let [zero, one, small] = [0.0, 1.0, SMALL].map(T::of);
    let [real_zero, real_one, real_small] = [0.0, 1.0, SMALL].map(T::Real::from_f64);
    let (cos, sin) = (T::Real::from_f64(ROTATION[0]), T::of(ROTATION[1]));

    // The views of an operand.
    let vector = |x: BatchMut<'a, T>| -> VecMut<'a, T> { x.matrix(0).col(0) };
    let matrix = |a: BatchMut<'a, T>| -> MatMut<'a, T> { a.matrix(0) };
    let factor = |op, a| read(op, matrix(a));
    let banded = |a| read(v.a, matrix(a).as_banded(m, band, band));
    let half = |a| triangle(v, matrix(a));
    let half_band = |a| {
        let (below, above) = if v.upper { (0, band) } else { (band, 0) };
        triangle(v, matrix(a).as_banded(m, below, above))
    };
    let packed = |a| if v.upper { vector(a).as_packed_upper() } else { vector(a).as_packed_lower() };
    let list = |a: BatchMut<'a, T>| MatList::<_, Exclusive>::new(a.matrices());

    let [a, b, c] = operands;
    // `call!(x = .., y = ..; expression)` keeps the views and evaluates the expression each time.
    macro_rules! call {
        ($($view:pat = $value:expr),+; $call:expr) => { call!($($view = $value),+; $call, |_| Answer::InOperands) };
        ($($view:pat = $value:expr),+; $call:expr, $answer:expr) => {{
            $(let $view = $value;)+
            Box::new(move || Ok($call.map($answer)?))
        }};
    }
    let real = |norm: T::Real| Answer::Number(norm.to_f64().into());

    Ok(match routine {
        Amax => call!(x = vector(a); blas.amax(&x), Answer::Position),
        Asum => call!(x = vector(a); blas.asum(&x), real),
        Nrm2 => call!(x = vector(a); blas.nrm2(&x), real),
        Dot => call!(x = vector(a), y = vector(b); blas.dotc(&x, &y), |dot| Answer::Number(dot.widened())),
        Axpy => call!(x = vector(a), mut y = vector(b); blas.axpy(small, &x, &mut y)),
        Scal => call!(mut x = vector(a); blas.scal(-one, &mut x)),
        Copy => call!(x = vector(a), mut y = vector(b); blas.copy(&x, &mut y)),
        Swap => call!(mut x = vector(a), mut y = vector(b); blas.swap(&mut x, &mut y)),
        Rot => call!(mut x = vector(a), mut y = vector(b); blas.rot(cos, sin, &mut x, &mut y)),

        Gemv => call!(a = factor(v.a, a), x = vector(b), mut y = vector(c); blas.gemv(one, a, &x, zero, &mut y)),
        Gbmv => call!(a = banded(a), x = vector(b), mut y = vector(c); blas.gbmv(one, a, &x, zero, &mut y)),
        Symv => call!(a = half(a), x = vector(b), mut y = vector(c); blas.hemv(one, &a, &x, zero, &mut y)),
        Sbmv => call!(a = half_band(a), x = vector(b), mut y = vector(c); blas.hbmv(one, &a, &x, zero, &mut y)),
        Spmv => call!(a = packed(a), x = vector(b), mut y = vector(c); blas.hpmv(one, &a, &x, zero, &mut y)),
        Ger => call!(x = vector(a), y = vector(b), mut a = matrix(c); blas.gerc(small, &x, &y, &mut a)),
        Syr => call!(x = vector(a), mut a = half(b); blas.her(real_small, &x, &mut a)),
        Spr => call!(x = vector(a), mut a = packed(b); blas.hpr(real_small, &x, &mut a)),
        Syr2 => call!(x = vector(a), y = vector(b), mut a = half(c); blas.her2(small, &x, &y, &mut a)),
        Spr2 => call!(x = vector(a), y = vector(b), mut a = packed(c); blas.hpr2(small, &x, &y, &mut a)),
        Trmv => call!(a = triangular(v, half(a)), mut x = vector(b); blas.trmv(a, &mut x)),
        Tbmv => call!(a = triangular(v, half_band(a)), mut x = vector(b); blas.tbmv(a, &mut x)),
        Tpmv => call!(a = triangular(v, packed(a)), mut x = vector(b); blas.tpmv(a, &mut x)),
        Trsv => call!(a = triangular(v, half(a)), mut x = vector(b); blas.trsv(a, &mut x)),
        Tbsv => call!(a = triangular(v, half_band(a)), mut x = vector(b); blas.tbsv(a, &mut x)),
        Tpsv => call!(a = triangular(v, packed(a)), mut x = vector(b); blas.tpsv(a, &mut x)),

        Gemm => call!(a = factor(v.a, a), b = factor(v.b, b), mut c = matrix(c); blas.gemm(one, a, b, zero, &mut c)),
        Symm if v.right => call!(a = half(a), b = matrix(b), mut c = matrix(c); blas.hemm_right(one, &b, &a, zero, &mut c)),
        Symm => call!(a = half(a), b = matrix(b), mut c = matrix(c); blas.hemm(one, &a, &b, zero, &mut c)),
        Syrk => call!(a = factor(v.a, a), mut c = half(b); blas.herk(real_one, a, real_zero, &mut c)),
        Syr2k => call!(a = factor(v.a, a), b = factor(v.a, b), mut c = half(c); blas.her2k(one, a, b, real_zero, &mut c)),
        Trmm if v.right => call!(a = triangular(v, half(a)), b = matrix(b), mut c = matrix(c); blas.trmm_right_into(one, &b, a, &mut c)),
        Trmm => call!(a = triangular(v, half(a)), b = matrix(b), mut c = matrix(c); blas.trmm_into(one, a, &b, &mut c)),
        Trsm if v.right => call!(a = triangular(v, half(a)), mut b = matrix(b); blas.trsm_right(one, &mut b, a)),
        Trsm => call!(a = triangular(v, half(a)), mut b = matrix(b); blas.trsm(one, a, &mut b)),
        Add => call!(a = factor(v.a, a), b = factor(v.b, b), mut c = matrix(c); blas.geam(one, a, one, b, &mut c)),
        Transpose => call!(a = factor(v.a, a), b = matrix(b), mut c = matrix(c); blas.geam(one, a, zero, &b, &mut c)),
        Dgmm if v.right => call!(x = vector(a), a = matrix(b), mut c = matrix(c); blas.dgmm_right(&a, &x, &mut c)),
        Dgmm => call!(x = vector(a), a = matrix(b), mut c = matrix(c); blas.dgmm(&x, &a, &mut c)),

        GemmListed => call!(a = list(a)?, b = list(b)?, mut c = list(c)?;
            blas.gemm_batched(one, read(v.a, a.view()), read(v.b, b.view()), zero, &mut c)),
        GemmStrided => call!(a = read(v.a, a), b = read(v.b, b), mut c = c; blas.gemm_batched(one, a, b, zero, &mut c)),
        GemvStrided => call!(a = read(v.a, a), x = b, mut y = c; blas.gemv_batched(one, a, &x, zero, &mut y)),
        TrsmListed if v.right => call!(a = list(a)?, mut b = list(b)?;
            blas.trsm_right_batched(one, &mut b, triangular(v, triangle(v, a.view())))),
        TrsmListed => call!(a = list(a)?, mut b = list(b)?;
            blas.trsm_batched(one, triangular(v, triangle(v, a.view())), &mut b)),
        Getrf => call!(mut a = list(a)?; blas.getrf_batched(&mut a), |(pivots, _)| Answer::Factors(Box::new(pivots))),
        Getrs => call!(a = list(a)?, mut b = list(b)?; blas.getrs_batched(factored(v.a, Lu::new(&a, pivots)), &mut b)),
        Getri => call!(a = list(a)?, mut c = list(b)?; blas.getri_batched(Lu::new(&a, pivots), &mut c)),
    })
}

fn read<T: Number, F: Rectangular, A: Access>(op: Op, a: View<'_, T, F, A>) -> View<'_, T, F> {
    match op {
        Op::Plain => a.into_shared(),
        Op::Transpose => a.into_shared().t(),
        Op::Adjoint => a.into_shared().adjoint(),
    }
}

fn factored<T: Number>(op: Op, a: Lu<'_, T>) -> Lu<'_, T> {
    match op {
        Op::Plain => a,
        Op::Transpose => a.t(),
        Op::Adjoint => a.adjoint(),
    }
}

fn triangle<T: Number, F: HasTriangles, A: Access>(
    variant: Variant,
    a: View<'_, T, F, A>,
) -> View<'_, T, F::Triangle, A> {
    if variant.upper { a.upper() } else { a.lower() }
}

/// A stored triangle as the triangular matrix that the routine applies.
fn triangular<T: Number, F: Triangular, A: Access>(
    variant: Variant,
    a: View<'_, T, F, A>,
) -> View<'_, T, F> {
    read(variant.a, if variant.unit { a.unit_diagonal() } else { a })
}
