//! Products and solves with a triangle, in every storage.

use ferroblas_kernels::{Mat, Storage};

use super::operand::{Aligned, LEFT, RIGHT, prefers_transpose};
use crate::gpu::Call;
use crate::op::Role;
use crate::op::TriangularKind::{self, Multiply, Solve};
use crate::{Result, Scalar};

/// `B ← α·A·B` or `B ← α·A⁻¹·B`.
pub fn apply<T: Scalar>(
    call: &Call,
    kind: TriangularKind,
    alpha: T,
    a: Mat<T>,
    b: Mat<T>,
) -> Result<()> {
    let single = a.is_single() && b.is_single();
    if single && b.cols() == 1 && alpha == T::ONE {
        return to_vector(call, kind, a, b);
    }
    if kind == Multiply {
        return multiply(call, alpha, &a, None, &b);
    }
    let (side, a, b) =
        if prefers_transpose(&b.layout) { (RIGHT, a.t(), b.t()) } else { (LEFT, a, b) };
    let (alpha, a, (m, n)) = (Aligned(alpha), call.flagged(&a)?, b.layout.shape());
    let (alpha, fill, unit) = (alpha.ptr(), a.fill(), a.diagonal());
    // SAFETY: device operands whose sizes fit.
    call.with_column_major(&b, Role::Update, |b| unsafe {
        if single {
            return routine!(
                call,
                trsm(side, fill, a.flag, unit, m, n, alpha, a.ptr(), a.ld, b.ptr(), b.ld)
            );
        }
        let (at, bt, count) = (call.table(*a.mat)?, call.table(*b.mat)?, b.mat.count());
        routine!(
            call,
            trsm_listed(side, fill, a.flag, unit, m, n, alpha, at.ptr, a.ld, bt.ptr, b.ld, count)
        )
    })
}

/// `C ← α·A·B` for one dense triangle; B is `None` for C itself.
pub fn multiply<T: Scalar>(
    call: &Call,
    alpha: T,
    a: &Mat<T>,
    b: Option<&Mat<T>>,
    c: &Mat<T>,
) -> Result<()> {
    let turned;
    let (side, a, b, c) = if prefers_transpose(&c.layout) {
        turned = (a.t(), b.map(|b| b.t()), c.t());
        (RIGHT, &turned.0, turned.1.as_ref(), &turned.2)
    } else {
        (LEFT, a, b, c)
    };
    let copies = b.is_none() && call.plan().copies_for_trmm(a.rows(), c);
    let copy = copies.then(|| call.pack(c)).transpose()?;
    let b = b.or(copy.as_deref()).map(|b| call.column_major(b)).transpose()?;
    let (alpha, a, (m, n)) = (Aligned(alpha), call.flagged(a)?, c.layout.shape());
    let (alpha, fill, unit) = (alpha.ptr(), a.fill(), a.diagonal());
    call.with_column_major(c, if b.is_some() { Role::Overwrite } else { Role::Update }, |c| {
        let b = b.as_ref().unwrap_or(c);
        // SAFETY: device operands whose sizes fit, and trmm allows B to be C.
        unsafe {
            routine!(
                call,
                trmm(
                    side,
                    fill,
                    a.flag,
                    unit,
                    m,
                    n,
                    alpha,
                    a.ptr(),
                    a.ld,
                    b.ptr(),
                    b.ld,
                    c.ptr(),
                    c.ld
                )
            )
        }
    })
}

fn to_vector<T: Scalar>(call: &Call, kind: TriangularKind, a: Mat<T>, x: Mat<T>) -> Result<()> {
    let a = call.flagged(&a)?;
    let (fill, diagonal, n, k) = (a.fill(), a.diagonal(), x.rows(), a.bandwidth());
    // SAFETY: device operands whose sizes fit, each in the storage that the routine expects.
    call.with_strided(&x, Role::Update, |x| unsafe {
        match (kind, a.mat.layout.storage()) {
            (Multiply, Storage::Banded) => {
                routine!(call, tbmv(fill, a.flag, diagonal, n, k, a.ptr(), a.ld, x.ptr(), x.inc))
            }
            (Multiply, Storage::Packed) => {
                routine!(call, tpmv(fill, a.flag, diagonal, n, a.ptr(), x.ptr(), x.inc))
            }
            (Multiply, _) => {
                routine!(call, trmv(fill, a.flag, diagonal, n, a.ptr(), a.ld, x.ptr(), x.inc))
            }
            (Solve, Storage::Banded) => {
                routine!(call, tbsv(fill, a.flag, diagonal, n, k, a.ptr(), a.ld, x.ptr(), x.inc))
            }
            (Solve, Storage::Packed) => {
                routine!(call, tpsv(fill, a.flag, diagonal, n, a.ptr(), x.ptr(), x.inc))
            }
            (Solve, _) => {
                routine!(call, trsv(fill, a.flag, diagonal, n, a.ptr(), a.ld, x.ptr(), x.inc))
            }
        }
    })
}
