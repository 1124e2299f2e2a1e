//! axpy, scal, swap, rot, rotm, geam and dgmm.

use ferroblas_kernels::Mat;

use super::operand::{Aligned, LEFT, RIGHT, Strided, prefers_transpose};
use crate::gpu::Call;
use crate::op::Role;
use crate::{Result, Scalar};

/// `C ← α·A + β·B` on one dense matrix; B is `None` for C itself.
pub fn combine<T: Scalar>(
    call: &Call,
    alpha: T,
    a: Mat<T>,
    beta: T,
    b: Option<Mat<T>>,
    c: Mat<T>,
) -> Result<()> {
    let (m, n) = c.layout.shape();
    // A B that is not read need not be packed.
    let b = b.filter(|_| beta != T::ZERO);
    if n == 1 && b.is_none() && beta == T::ONE {
        let (alpha, x) = (Aligned(alpha), call.strided(&a)?);
        return call.with_strided(&c, Role::Update, |y| {
            // SAFETY: both are device vectors of this length.
            unsafe { routine!(call, axpy(m, alpha.ptr(), x.ptr(), x.inc, y.ptr(), y.inc)) }
        });
    }
    if prefers_transpose(&c.layout) {
        return combine(call, alpha, a.t(), beta, b.map(Mat::t), c.t());
    }
    let role = if b.is_some() { Role::Overwrite } else { Role::scaled_by(Some(beta)) };
    let (alpha, beta) = (Aligned(alpha), Aligned(beta));
    let (a, b) = (call.flagged(&a)?, b.as_ref().map(|b| call.flagged(b)).transpose()?);
    call.with_column_major(&c, role, |c| {
        let b = b.as_ref().unwrap_or(c);
        // SAFETY: all are device matrices of this shape, and geam allows B to be C.
        unsafe {
            routine!(
                call,
                geam(
                    a.flag,
                    b.flag,
                    m,
                    n,
                    alpha.ptr(),
                    a.ptr(),
                    a.ld,
                    beta.ptr(),
                    b.ptr(),
                    b.ld,
                    c.ptr(),
                    c.ld
                )
            )
        }
    })
}

pub fn scale<T: Scalar>(call: &Call, alpha: T, x: Mat<T>) -> Result<()> {
    let alpha = Aligned(alpha);
    // SAFETY: a device vector of this length.
    call.with_strided(&x, Role::Update, |x| unsafe {
        routine!(call, scal(x.mat.rows(), alpha.ptr(), x.ptr(), x.inc))
    })
}

/// `C ← diag(x)·A`.
pub fn scale_rows<T: Scalar>(call: &Call, x: Mat<T>, a: Mat<T>, c: Mat<T>) -> Result<()> {
    // dgmm is ten times as slow on one row as on one column.
    let is_turned = prefers_transpose(&c.layout) || c.layout.is_row_major();
    let (side, a, c) = if is_turned { (RIGHT, a.t(), c.t()) } else { (LEFT, a, c) };
    let ((m, n), x, a) = (c.layout.shape(), call.strided(&x)?, call.column_major(&a)?);
    call.with_column_major(&c, Role::Overwrite, |c| {
        // SAFETY: device operands whose sizes fit.
        unsafe { routine!(call, dgmm(side, m, n, a.ptr(), a.ld, x.ptr(), x.inc, c.ptr(), c.ld)) }
    })
}

pub fn swap<T: Scalar>(call: &Call, x: Mat<T>, y: Mat<T>) -> Result<()> {
    // SAFETY: disjoint device vectors of this length.
    with_pair(call, x, y, |n, x, y| unsafe {
        routine!(call, swap(n, x.ptr(), x.inc, y.ptr(), y.inc))
    })
}

/// `h` is a plane rotation unless `T` is real.
pub fn rotate<T: Scalar>(
    call: &Call,
    [h11, h12, h21, h22]: [T; 4],
    x: Mat<T>,
    y: Mat<T>,
) -> Result<()> {
    let (c, s, full_matrix) = (Aligned(h11), Aligned(h12), [-T::ONE, h11, h21, h12, h22]);
    // SAFETY: disjoint device vectors of this length; rotm is reached only with its own types.
    with_pair(call, x, y, |n, x, y| unsafe {
        if T::IS_COMPLEX || (h11 == h22 && h12 == -h21) {
            routine!(call, rot(n, x.ptr(), x.inc, y.ptr(), y.inc, c.ptr(), s.ptr()))
        } else {
            routine!(call, rotm(n, x.ptr(), x.inc, y.ptr(), y.inc, full_matrix.as_ptr()))
        }
    })
}

fn with_pair<T: Scalar>(
    call: &Call,
    x: Mat<T>,
    y: Mat<T>,
    update: impl FnOnce(usize, &Strided<T>, &Strided<T>) -> Result<()>,
) -> Result<()> {
    call.with_strided(&x, Role::Update, |x| {
        call.with_strided(&y, Role::Update, |y| update(x.mat.rows(), x, y))
    })
}
