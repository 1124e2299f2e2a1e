//! Products: gemv, gbmv, gemm, their batches, and those with a symmetric or Hermitian factor.

use ferroblas_kernels::{Mat, Product, Storage, Structure};

use super::operand::{Aligned, LEFT, RIGHT, batch_stride, prefers_transpose};
use super::{triangular, update};
use crate::gpu::Call;
use crate::op::Role;
use crate::{Result, Scalar};

/// A product's coefficients, and what they make of its output.
pub(super) struct Scaling<T> {
    pub alpha: Aligned<T>,
    pub beta: Aligned<T>,
    pub role: Role,
}

/// Any product but one with a complex symmetric operand in band or packed storage.
pub fn multiply<T: Scalar>(call: &Call, product: &Product<T>) -> Result<()> {
    let (alpha, beta) = (product.alpha.factor, product.beta.factor);
    let scaling =
        Scaling { alpha: Aligned(alpha), beta: Aligned(beta), role: Role::scaled_by(Some(beta)) };
    let Product { a, b, c, .. } = product;
    let oriented = if prefers_transpose(&c.layout) { &product.transposed() } else { product };
    if a.layout.is_triangular() {
        triangular::multiply(call, alpha, a, Some(b), c)
    } else if update::applies(product) {
        update::multiply(call, &scaling, oriented)
    } else if c.cols() == 1 {
        call.with_strided(c, scaling.role, |y| by_vector(call, &scaling, a, b, *y.mat, y.inc))
    } else if a.layout.is_mirrored() {
        by_mirrored(call, &scaling, oriented)
    } else if c.rows() == 1 {
        // With a conjugate, gemm would take up to 3000 times as long as gemv.
        multiply(call, &product.transposed())
    } else {
        general(call, &scaling, oriented)
    }
}

fn by_vector<T: Scalar>(
    call: &Call,
    scaling: &Scaling<T>,
    a: &Mat<T>,
    x: &Mat<T>,
    y: Mat<T>,
    incy: i64,
) -> Result<()> {
    let (alpha, beta, x) = (scaling.alpha.ptr(), scaling.beta.ptr(), call.strided(x)?);
    let a = if a.layout.is_mirrored() { call.mirrored(a)? } else { call.flagged(a)? };
    let (layout, count, incx) = (a.layout(), y.count(), x.inc);
    let (m, n) = layout.shape();
    // SAFETY: device operands whose sizes fit, each in the storage that the routine expects.
    unsafe {
        match (layout.storage(), [*a.mat, *x.mat, y].map(|mat| batch_stride(&mat))) {
            (Storage::Dense, _) if [*a.mat, *x.mat, y].iter().all(Mat::is_single) => {
                routine!(
                    call,
                    gemv(a.flag, m, n, alpha, a.ptr(), a.ld, x.ptr(), incx, beta, y.origin, incy)
                )
            }
            (Storage::Dense, [Some(step_a), Some(step_x), Some(step_y)]) => {
                routine!(
                    call,
                    gemv_strided(
                        a.flag,
                        m,
                        n,
                        alpha,
                        a.ptr(),
                        a.ld,
                        step_a,
                        x.ptr(),
                        incx,
                        step_x,
                        beta,
                        y.origin,
                        incy,
                        step_y,
                        count
                    )
                )
            }
            (Storage::Dense, _) => {
                let (at, xt, yt) = (call.table(*a.mat)?, call.table(*x.mat)?, call.table(y)?);
                routine!(
                    call,
                    gemv_listed(
                        a.flag, m, n, alpha, at.ptr, a.ld, xt.ptr, incx, beta, yt.ptr, incy, count
                    )
                )
            }
            (Storage::Banded, _) if !layout.is_mirrored() => {
                routine!(
                    call,
                    gbmv(
                        a.flag,
                        m,
                        n,
                        layout.below,
                        layout.above,
                        alpha,
                        a.ptr(),
                        a.ld,
                        x.ptr(),
                        incx,
                        beta,
                        y.origin,
                        incy
                    )
                )
            }
            (Storage::Banded, _) => {
                routine!(
                    call,
                    hbmv(
                        a.fill(),
                        n,
                        a.bandwidth(),
                        alpha,
                        a.ptr(),
                        a.ld,
                        x.ptr(),
                        incx,
                        beta,
                        y.origin,
                        incy
                    )
                )
            }
            (Storage::Packed, _) => routine!(
                call,
                hpmv(a.fill(), n, alpha, a.ptr(), x.ptr(), incx, beta, y.origin, incy)
            ),
            (Storage::Triangle, _) if layout.structure == Structure::Hermitian => {
                routine!(
                    call,
                    hemv(a.fill(), n, alpha, a.ptr(), a.ld, x.ptr(), incx, beta, y.origin, incy)
                )
            }
            (Storage::Triangle, _) => routine!(
                call,
                symv(a.fill(), n, alpha, a.ptr(), a.ld, x.ptr(), incx, beta, y.origin, incy)
            ),
        }
    }
}

fn by_mirrored<T: Scalar>(
    call: &Call,
    scaling: &Scaling<T>,
    Product { a, b, c, .. }: &Product<T>,
) -> Result<()> {
    let (side, a, b) = if a.layout.is_mirrored() { (LEFT, a, b) } else { (RIGHT, b, a) };
    let (alpha, beta, (m, n)) = (scaling.alpha.ptr(), scaling.beta.ptr(), c.layout.shape());
    let (a, b) = (call.mirrored(a)?, call.column_major(b)?);
    // SAFETY: device operands whose sizes fit.
    call.with_column_major(c, scaling.role, |c| unsafe {
        if a.mat.layout.structure == Structure::Hermitian {
            routine!(
                call,
                hemm(
                    side,
                    a.fill(),
                    m,
                    n,
                    alpha,
                    a.ptr(),
                    a.ld,
                    b.ptr(),
                    b.ld,
                    beta,
                    c.ptr(),
                    c.ld
                )
            )
        } else {
            routine!(
                call,
                symm(
                    side,
                    a.fill(),
                    m,
                    n,
                    alpha,
                    a.ptr(),
                    a.ld,
                    b.ptr(),
                    b.ld,
                    beta,
                    c.ptr(),
                    c.ld
                )
            )
        }
    })
}

fn general<T: Scalar>(
    call: &Call,
    scaling: &Scaling<T>,
    Product { a, b, c, .. }: &Product<T>,
) -> Result<()> {
    let (alpha, beta) = (scaling.alpha.ptr(), scaling.beta.ptr());
    let (m, n, k, count) = (c.rows(), c.cols(), a.cols(), c.count());
    let (a, b) = (call.flagged(a)?, call.flagged(b)?);
    // SAFETY: device operands whose sizes fit.
    call.with_column_major(c, scaling.role, |c| unsafe {
        match [batch_stride(&a.mat), batch_stride(&b.mat), batch_stride(&c.mat)] {
            _ if a.mat.is_single() && b.mat.is_single() && c.mat.is_single() => {
                routine!(
                    call,
                    gemm(
                        a.flag,
                        b.flag,
                        m,
                        n,
                        k,
                        alpha,
                        a.ptr(),
                        a.ld,
                        b.ptr(),
                        b.ld,
                        beta,
                        c.ptr(),
                        c.ld
                    )
                )
            }
            [Some(step_a), Some(step_b), Some(step_c)] => {
                routine!(
                    call,
                    gemm_strided(
                        a.flag,
                        b.flag,
                        m,
                        n,
                        k,
                        alpha,
                        a.ptr(),
                        a.ld,
                        step_a,
                        b.ptr(),
                        b.ld,
                        step_b,
                        beta,
                        c.ptr(),
                        c.ld,
                        step_c,
                        count
                    )
                )
            }
            _ => {
                let (at, bt, ct) = (call.table(*a.mat)?, call.table(*b.mat)?, call.table(*c.mat)?);
                routine!(
                    call,
                    gemm_listed(
                        a.flag, b.flag, m, n, k, alpha, at.ptr, a.ld, bt.ptr, b.ld, beta, ct.ptr,
                        c.ld, count
                    )
                )
            }
        }
    })
}
