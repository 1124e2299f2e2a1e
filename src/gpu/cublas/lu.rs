//! Batched getrf, getrs and getri, which have only 32-bit forms.

use ferroblas_kernels::Mat;

use super::operand::{ADJOINT, AS_IS, TRANSPOSE};
use crate::error::invalid;
use crate::gpu::Call;
use crate::op::Role;
use crate::{Result, Scalar};

fn narrow<const N: usize>(sizes: [usize; N]) -> Result<[i32; N]> {
    match sizes.iter().find(|&&size| i32::try_from(size).is_err()) {
        Some(size) => {
            Err(invalid!("a size or stride of {size} is more than cuBLAS's LU routines take"))
        }
        None => Ok(sizes.map(|size| size as i32)),
    }
}

pub fn factorize<T: Scalar>(
    call: &Call,
    a: Mat<T>,
    pivots: *mut u32,
    status: *mut u32,
) -> Result<()> {
    call.with_column_major(&a, Role::Update, |a| {
        let ([n, ld, count], table) =
            (narrow([a.mat.rows(), a.ld as usize, a.mat.count()])?, call.table(*a.mat)?);
        // SAFETY: device operands whose sizes fit.
        unsafe { routine!(call, getrf(n, table.ptr, ld, pivots, status, count)) }
    })
}

pub fn solve<T: Scalar>(
    call: &Call,
    lu: Mat<T>,
    pivots: *const u32,
    transposed: bool,
    b: Mat<T>,
) -> Result<()> {
    let (flag, lu) = match (transposed, lu.layout.conj) {
        (true, true) => (ADJOINT, lu.conj()),
        (true, false) => (TRANSPOSE, lu),
        (false, _) => (AS_IS, lu),
    };
    let lu = call.column_major(&lu)?;
    call.with_column_major(&b, Role::Update, |b| {
        let [n, columns, lda, ldb, count] =
            narrow([b.mat.rows(), b.mat.cols(), lu.ld as usize, b.ld as usize, b.mat.count()])?;
        let (at, bt, mut bad_argument) = (call.table(*lu.mat)?, call.table(*b.mat)?, 0);
        // SAFETY: device operands whose sizes fit, and pivots in range.
        unsafe {
            routine!(
                call,
                getrs(
                    flag,
                    n,
                    columns,
                    at.ptr,
                    lda,
                    pivots,
                    bt.ptr,
                    ldb,
                    &raw mut bad_argument,
                    count
                )
            )
        }
    })
}

pub fn invert<T: Scalar>(
    call: &Call,
    lu: Mat<T>,
    pivots: *const u32,
    inverse: Mat<T>,
    status: *mut u32,
) -> Result<()> {
    let lu = call.column_major(&lu)?;
    call.with_column_major(&inverse, Role::Update, |c| {
        let [n, lda, ldc, count] =
            narrow([c.mat.rows(), lu.ld as usize, c.ld as usize, c.mat.count()])?;
        let (at, ct) = (call.table(*lu.mat)?, call.table(*c.mat)?);
        // SAFETY: device operands whose sizes fit, and pivots in range.
        unsafe { routine!(call, getri(n, at.ptr, lda, pivots, ct.ptr, ldc, status, count)) }
    })
}
