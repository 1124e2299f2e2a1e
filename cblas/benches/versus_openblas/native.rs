//! Calls through the Rust API, on views that are made beforehand.

use std::hint::black_box;
use std::time::{Duration, Instant};

use bytemuck::cast_slice_mut;
use ferroblas::form::{self, HasTriangles, Rectangular, Triangular};
use ferroblas::{Access, Blas, MatMut, MatRef, Real, Result, Scalar, VecMut, VecRef, View};

use crate::case::Case;
use crate::common::number;
use crate::data::{COS, Data, SIN};

/// Times `calls` calls.
pub fn time<T: Scalar>(case: &Case, data: &mut Data<T>, calls: usize) -> Result<Duration> {
    let blas = &black_box(Blas::cpu());
    // The optimiser cannot tell that the operands are the same in each call.
    macro_rules! repeat {
        ($call:expr) => {
            repeat(calls, &mut || $call)
        };
    }
    let (n, step, span) = (data.order, data.increment as isize, data.span());
    let (alpha, real, beta) = (data.alpha, data.real_alpha(), data.beta);
    let [cos, sin] = [COS, SIN].map(T::Real::from_f64);
    let (name, c, initial) = (case.routine.name, &mut data.c[..], &data.initial_c);
    let x = &VecRef::from_strided(&data.b, n, step)?;
    let y = &VecRef::from_strided(&data.b[span..], n, step)?;

    if case.routine.level == 0 || !case.routine.arguments.contains(" c") {
        return match name {
            "rotg" => repeat!({
                let rotation = blas.rotg(initial[0], initial[2]);
                (c[0], c[1]) = (rotation.r, rotation.s);
                Ok(())
            }),
            "rotmg" => repeat!({
                let rotation = blas.rotmg(
                    [initial[0].re(), initial[2].re()],
                    initial[1].re(),
                    initial[3].re(),
                );
                (c[0], c[1]) = (T::from_real(rotation.d[0]), T::from_real(rotation.x1));
                Ok(())
            }),
            "amax" => repeat!(
                blas.amax(x).map(|at| c[0] = number(at.map_or(0, |at| at as i32 + 1).into(), 0.0))
            ),
            "asum" => repeat!(blas.asum(x).map(|sum| c[0] = T::from_real(sum))),
            "nrm2" => repeat!(blas.nrm2(x).map(|norm| c[0] = T::from_real(norm))),
            "dot" => repeat!(blas.dot(x, y).map(|sum| c[0] = sum)),
            _ => repeat!(blas.dotc(x, y).map(|sum| c[0] = sum)),
        };
    }
    if name == "rotm" {
        let (c, d) = cast_slice_mut::<T, T::Real>(c).split_at_mut(span);
        let (mut c, mut d) = (VecMut::from_strided(c, n, step)?, VecMut::from_strided(d, n, step)?);
        return repeat!(blas.rotm([[cos, sin], [-sin, cos]], &mut c, &mut d));
    }
    if case.routine.level == 1 {
        let (c, d) = c.split_at_mut(span);
        let (mut c, mut d) = (VecMut::from_strided(c, n, step)?, VecMut::from_strided(d, n, step)?);
        let sin = T::from_real(sin);
        return match name {
            "axpy" => repeat!(blas.axpy(alpha, x, &mut c)),
            "scal" => repeat!(blas.scal(alpha, &mut c)),
            "scal_real" => repeat!(blas.scal_real::<T>(real, &mut c)),
            "copy" => repeat!(blas.copy(x, &mut c)),
            "swap" => repeat!(blas.swap(&mut c, &mut d)),
            _ => repeat!(blas.rot(cos, sin, &mut c, &mut d)),
        };
    }

    let (square, triangle) = (n * n, n * (n + 1) / 2);
    let a = MatRef::from_slice(&data.a[..square], (n, n))?;
    let b = MatRef::from_slice(&data.b[..square], (n, n))?;
    if case.routine.takes("c") {
        let mut c = VecMut::from_strided(c, n, step)?;
        let k = case.bandwidth.unwrap_or(0);
        let stored = MatRef::from_slice(&data.a[..(2 * k + 1) * n], (2 * k + 1, n))?;
        let band = half(
            case,
            if is_lower(case) { stored.as_banded(n, k, 0) } else { stored.as_banded(n, 0, k) },
        );
        let packed = packed(case, VecRef::from_slice(&data.a[..triangle], triangle)?);
        let (general, general_band) = (&turned(case, a), &turned(case, stored.as_banded(n, k, k)));
        let (a, band, packed) =
            (&flagged(case, half(case, a)), &flagged(case, band), &flagged(case, packed));
        return match name {
            "gemv" => repeat!(blas.gemv(alpha, general, x, beta, &mut c)),
            "gbmv" => repeat!(blas.gbmv(alpha, general_band, x, beta, &mut c)),
            "hemv" => repeat!(blas.hemv(alpha, a, x, beta, &mut c)),
            "hbmv" => repeat!(blas.hbmv(alpha, band, x, beta, &mut c)),
            "hpmv" => repeat!(blas.hpmv(alpha, packed, x, beta, &mut c)),
            "trmv" => repeat!(blas.trmv(a, &mut c)),
            "tbmv" => repeat!(blas.tbmv(band, &mut c)),
            "tpmv" => repeat!(blas.tpmv(packed, &mut c)),
            "trsv" => repeat!(blas.trsv(a, &mut c)),
            "tbsv" => repeat!(blas.tbsv(band, &mut c)),
            _ => repeat!(blas.tpsv(packed, &mut c)),
        };
    }
    if case.routine.takes("cp") {
        let mut c = packed(case, VecMut::from_slice(&mut c[..triangle], triangle)?);
        return match name {
            "hpr" => repeat!(blas.hpr(real, x, &mut c)),
            _ => repeat!(blas.hpr2(alpha, x, y, &mut c)),
        };
    }

    let mut c = MatMut::from_slice(&mut c[..square], (n, n))?;
    if case.flag("LU").is_some() && case.flag("LR").is_none() {
        let (a, b, mut c) = (&turned(case, a), &turned(case, b), half(case, c));
        return match name {
            "her" => repeat!(blas.her(real, x, &mut c)),
            "her2" => repeat!(blas.her2(alpha, x, y, &mut c)),
            "syrk" => repeat!(blas.syrk(alpha, b, beta, &mut c)),
            "herk" => repeat!(blas.herk(real, b, beta.re(), &mut c)),
            "syr2k" => repeat!(blas.syr2k(alpha, a, b, beta, &mut c)),
            _ => repeat!(blas.her2k(alpha, a, b, beta.re(), &mut c)),
        };
    }
    let (general, a) = (&turned(case, a), &flagged(case, half(case, a)));
    let b = &if name == "gemm" { transposed(case.flags.chars().last(), b) } else { b };
    match (name, case.flag("LR") == Some('R')) {
        ("ger", _) => repeat!(blas.ger(alpha, x, y, &mut c)),
        ("gerc", _) => repeat!(blas.gerc(alpha, x, y, &mut c)),
        ("gemm", _) => repeat!(blas.gemm(alpha, general, b, beta, &mut c)),
        ("symm", false) => repeat!(blas.symm(alpha, a, b, beta, &mut c)),
        ("symm", true) => repeat!(blas.symm_right(alpha, b, a, beta, &mut c)),
        ("hemm", false) => repeat!(blas.hemm(alpha, a, b, beta, &mut c)),
        ("hemm", true) => repeat!(blas.hemm_right(alpha, b, a, beta, &mut c)),
        ("trmm", false) => repeat!(blas.trmm(alpha, a, &mut c)),
        ("trmm", true) => repeat!(blas.trmm_right(alpha, &mut c, a)),
        (_, false) => repeat!(blas.trsm(alpha, a, &mut c)),
        (_, true) => repeat!(blas.trsm_right(alpha, &mut c, a)),
    }
}

#[inline(never)]
fn repeat(calls: usize, call: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
    let (call, start) = (black_box(call), Instant::now());
    (0..calls).try_for_each(|_| call()).map(|()| start.elapsed())
}

fn is_lower(case: &Case) -> bool {
    case.flag("LU") == Some('L')
}

fn half<'a, T: Scalar, F: HasTriangles, A: Access>(
    case: &Case,
    a: View<'a, T, F, A>,
) -> View<'a, T, F::Triangle, A> {
    if is_lower(case) { a.lower() } else { a.upper() }
}

fn packed<'a, T: Scalar, A: Access>(
    case: &Case,
    x: View<'a, T, form::Vector, A>,
) -> View<'a, T, form::Packed, A> {
    if is_lower(case) { x.as_packed_lower() } else { x.as_packed_upper() }
}

fn transposed<T: Scalar, F: Rectangular>(flag: Option<char>, a: View<'_, T, F>) -> View<'_, T, F> {
    match flag {
        Some('T') => a.t(),
        Some('C') => a.adjoint(),
        _ => a,
    }
}

/// `a` under the case's first flag for a transpose.
fn turned<'a, T: Scalar, F: Rectangular>(case: &Case, a: View<'a, T, F>) -> View<'a, T, F> {
    transposed(case.flag("NT").or(case.flag("NC")), a)
}

/// A triangle under the case's flags for a transpose and the diagonal.
fn flagged<'a, T: Scalar, F: Triangular>(case: &Case, a: View<'a, T, F>) -> View<'a, T, F> {
    turned(case, if case.flag("NU") == Some('U') { a.unit_diagonal() } else { a })
}
