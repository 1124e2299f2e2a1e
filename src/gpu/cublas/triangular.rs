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
    let (side, a, b) =
        if prefers_transpose(&b.layout) { (RIGHT, a.t(), b.t()) } else { (LEFT, a, b) };
    let (alpha, a, (m, n)) = (Aligned(alpha), call.flagged(a)?, b.layout.shape());
    let (fill, diagonal) = (a.fill(), a.diagonal());
    // SAFETY: device operands whose sizes fit; trmm allows its output to be B.
    call.with_column_major(b, Role::Update, |b| unsafe {
        match kind {
            Multiply => {
                let copy = call.plan().copies_for_trmm(a.mat.rows(), &b.mat);
                let copy = copy.then(|| call.pack(*b.mat)).transpose()?;
                let (input, ld) = copy.as_ref().map_or((b.ptr(), b.ld), |it| (it.origin, m as i64));
                routine!(
                    call,
                    trmm(
                        side,
                        fill,
                        a.flag,
                        diagonal,
                        m,
                        n,
                        alpha.ptr(),
                        a.ptr(),
                        a.ld,
                        input,
                        ld,
                        b.ptr(),
                        b.ld
                    )
                )
            }
            Solve if single => routine!(
                call,
                trsm(side, fill, a.flag, diagonal, m, n, alpha.ptr(), a.ptr(), a.ld, b.ptr(), b.ld)
            ),
            Solve => {
                let (at, bt) = (call.table(*a.mat)?, call.table(*b.mat)?);
                routine!(
                    call,
                    trsm_listed(
                        side,
                        fill,
                        a.flag,
                        diagonal,
                        m,
                        n,
                        alpha.ptr(),
                        at.ptr,
                        a.ld,
                        bt.ptr,
                        b.ld,
                        b.mat.count()
                    )
                )
            }
        }
    })
}

fn to_vector<T: Scalar>(call: &Call, kind: TriangularKind, a: Mat<T>, x: Mat<T>) -> Result<()> {
    let a = call.flagged(a)?;
    let (fill, diagonal, n, k) = (a.fill(), a.diagonal(), x.rows(), a.bandwidth());
    // SAFETY: device operands whose sizes fit, each in the storage that the routine expects.
    call.with_strided(x, Role::Update, |x| unsafe {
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
