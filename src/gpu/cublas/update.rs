//! Products that update a matrix by vectors, or write a triangle: the ger, syr and syrk families.

use ferroblas_kernels::{Mat, Product, Storage, Structure};

use super::operand::{ADJOINT, AS_IS, TRANSPOSE, is_column_major};
use super::product::Scaling;
use crate::gpu::Call;
use crate::op::Role;
use crate::{Element, Result, Scalar};

pub fn applies<T: Scalar>(product: &Product<T>) -> bool {
    let Product { a, b, c, .. } = product;
    let is_ger = adds_vectors(product) && a.is_dense() && [a, b, c].into_iter().all(Mat::is_single);
    is_ger || !c.is_dense()
}

fn adds_vectors<T: Scalar>(product: &Product<T>) -> bool {
    product.a.cols() == 1 && product.beta.factor == T::ONE
}

/// The terms of `C ← α·P·Q′ + β·C`, where Q′ is Q mirrored as C is.
#[derive(Clone, Copy, PartialEq)]
enum Terms {
    /// Q is P.
    Square,
    General,
    /// The mirror image is added too.
    Mirrored,
}

pub fn multiply<T: Scalar>(call: &Call, scaling: &Scaling<T>, product: &Product<T>) -> Result<()> {
    let Product { a: p, b, c, alpha, .. } = product;
    if c.is_dense() {
        return ger(call, scaling, p, &b.t(), c);
    }
    let hermitian = c.layout.structure == Structure::Hermitian;
    let q = &b.mirrored_as(c.layout.structure);
    let fits_alpha = !hermitian || alpha.factor.im() == Element::ZERO;
    let terms = match product.plus_mirror {
        true => Terms::Mirrored,
        false if p.origin == q.origin && p.layout == q.layout && fits_alpha => Terms::Square,
        false => Terms::General,
    };
    if adds_vectors(product) && terms != Terms::General {
        by_vectors(call, scaling, terms == Terms::Mirrored, [p, q], c)
    } else {
        by_matrices(call, scaling, terms, [p, q], c)
    }
}

fn ger<T: Scalar>(
    call: &Call,
    scaling: &Scaling<T>,
    x: &Mat<T>,
    y: &Mat<T>,
    a: &Mat<T>,
) -> Result<()> {
    let (conjugates, alpha, (m, n)) = (y.layout.conj, scaling.alpha.ptr(), a.layout.shape());
    let y = if conjugates { &y.conj() } else { y };
    let (x, y) = (call.strided(x)?, call.strided(y)?);
    // SAFETY: device operands whose sizes fit.
    call.with_column_major(a, scaling.role, |a| unsafe {
        if conjugates {
            routine!(call, gerc(m, n, alpha, x.ptr(), x.inc, y.ptr(), y.inc, a.ptr(), a.ld))
        } else {
            routine!(call, ger(m, n, alpha, x.ptr(), x.inc, y.ptr(), y.inc, a.ptr(), a.ld))
        }
    })
}

fn by_vectors<T: Scalar>(
    call: &Call,
    scaling: &Scaling<T>,
    mirrored: bool,
    [x, y]: [&Mat<T>; 2],
    a: &Mat<T>,
) -> Result<()> {
    let (alpha, n, x, y) = (scaling.alpha.ptr(), a.rows(), call.strided(x)?, call.strided(y)?);
    let (packed, hermitian) =
        (a.layout.storage() == Storage::Packed, a.layout.structure == Structure::Hermitian);
    // SAFETY: device operands whose sizes fit, each in the storage that the routine expects.
    call.with_column_major(a, scaling.role, |a| unsafe {
        let fill = a.fill();
        match (packed, hermitian, mirrored) {
            (true, _, false) => routine!(call, hpr(fill, n, alpha, x.ptr(), x.inc, a.ptr())),
            (true, _, true) => {
                routine!(call, hpr2(fill, n, alpha, x.ptr(), x.inc, y.ptr(), y.inc, a.ptr()))
            }
            (false, true, false) => {
                routine!(call, her(fill, n, alpha, x.ptr(), x.inc, a.ptr(), a.ld))
            }
            (false, true, true) => {
                routine!(call, her2(fill, n, alpha, x.ptr(), x.inc, y.ptr(), y.inc, a.ptr(), a.ld))
            }
            (false, false, false) => {
                routine!(call, syr(fill, n, alpha, x.ptr(), x.inc, a.ptr(), a.ld))
            }
            (false, false, true) => {
                routine!(call, syr2(fill, n, alpha, x.ptr(), x.inc, y.ptr(), y.inc, a.ptr(), a.ld))
            }
        }
    })
}

fn by_matrices<T: Scalar>(
    call: &Call,
    scaling: &Scaling<T>,
    terms: Terms,
    [p, q]: [&Mat<T>; 2],
    c: &Mat<T>,
) -> Result<()> {
    let (alpha, beta, (n, k)) = (scaling.alpha.ptr(), scaling.beta.ptr(), p.layout.shape());
    let hermitian = c.layout.structure == Structure::Hermitian;
    if hermitian && scaling.role == Role::Update {
        // cuBLAS lets a NaN in the diagonal's imaginary parts into the real ones.
        call.clear_imaginary_diagonal(*c)?;
    }
    // One flag covers both factors.
    let mirror = |mat: &Mat<T>| mat.mirrored_as(c.layout.structure);
    let (flag, p, q) = match (is_column_major(&mirror(p).layout), hermitian) {
        (true, true) => (ADJOINT, &mirror(p), &mirror(q)),
        (true, false) => (TRANSPOSE, &mirror(p), &mirror(q)),
        (false, _) => (AS_IS, p, q),
    };
    let (p, q) = (
        call.column_major(p)?,
        (terms != Terms::Square).then(|| call.column_major(q)).transpose()?,
    );
    // SAFETY: device operands whose sizes fit.
    call.with_column_major(c, scaling.role, |c| unsafe {
        let (fill, q) = (c.fill(), q.as_ref().unwrap_or(&p));
        match (terms, hermitian) {
            (Terms::Square, false) => {
                routine!(call, syrk(fill, flag, n, k, alpha, p.ptr(), p.ld, beta, c.ptr(), c.ld))
            }
            (Terms::Square, true) => {
                routine!(call, herk(fill, flag, n, k, alpha, p.ptr(), p.ld, beta, c.ptr(), c.ld))
            }
            (Terms::General, false) => routine!(
                call,
                syrkx(fill, flag, n, k, alpha, p.ptr(), p.ld, q.ptr(), q.ld, beta, c.ptr(), c.ld)
            ),
            (Terms::General, true) => routine!(
                call,
                herkx(fill, flag, n, k, alpha, p.ptr(), p.ld, q.ptr(), q.ld, beta, c.ptr(), c.ld)
            ),
            (Terms::Mirrored, false) => routine!(
                call,
                syr2k(fill, flag, n, k, alpha, p.ptr(), p.ld, q.ptr(), q.ld, beta, c.ptr(), c.ld)
            ),
            (Terms::Mirrored, true) => routine!(
                call,
                her2k(fill, flag, n, k, alpha, p.ptr(), p.ld, q.ptr(), q.ld, beta, c.ptr(), c.ld)
            ),
        }
    })
}
