//! dot, asum, nrm2, amax and amin, with their results left in memory that the device addresses.

use ferroblas_cublas_sys::cublasPointerMode_t;
use ferroblas_kernels::Mat;
use ferroblas_kernels::accumulate::Extreme;

use super::invoke;
use super::operand::Strided;
use crate::gpu::Call;
use crate::op::NormKind;
use crate::{Result, Scalar};

pub fn dot<T: Scalar>(call: &Call, x: Mat<T>, y: Mat<T>, result: *mut T) -> Result<()> {
    let (conjugates, y) = (x.layout.conj, call.strided(&y)?);
    // SAFETY: device vectors of this length, and room for the result.
    reduce(call, x, |n, x| unsafe {
        if conjugates {
            routine!(call, dotc(n, x.ptr(), x.inc, y.ptr(), y.inc, result))
        } else {
            routine!(call, dot(n, x.ptr(), x.inc, y.ptr(), y.inc, result))
        }
    })
}

pub fn norm<T: Scalar>(call: &Call, kind: NormKind, x: Mat<T>, result: *mut T::Real) -> Result<()> {
    // SAFETY: a device vector of this length, and room for the result.
    reduce(call, x, |n, x| unsafe {
        match kind {
            NormKind::AbsoluteSum => routine!(call, asum(n, x.ptr(), x.inc, result)),
            NormKind::Euclidean => routine!(call, nrm2(n, x.ptr(), x.inc, result)),
        }
    })
}

pub fn search<T: Scalar>(call: &Call, wanted: Extreme, x: Mat<T>, result: *mut u64) -> Result<()> {
    // SAFETY: a device vector of this length, and room for the result.
    reduce(call, x, |n, x| unsafe {
        match wanted {
            Extreme::Largest => routine!(call, amax(n, x.ptr(), x.inc, result)),
            Extreme::Smallest => routine!(call, amin(n, x.ptr(), x.inc, result)),
        }
    })
}

/// Hands `x` to `run` as it is stored, unconjugated, with cuBLAS expecting a device result.
fn reduce<T: Scalar>(
    call: &Call,
    mut x: Mat<T>,
    run: impl FnOnce(usize, Strided<T>) -> Result<()>,
) -> Result<()> {
    x.layout.conj = false;
    let x = call.strided(&x)?;
    // SAFETY: only changes a setting of the handle.
    let set_mode = |mode| unsafe { invoke!(call.cublas(), cublasSetPointerMode_v2(mode)) };
    set_mode(cublasPointerMode_t::CUBLAS_POINTER_MODE_DEVICE)?;
    let result = run(x.mat.rows(), x);
    set_mode(cublasPointerMode_t::CUBLAS_POINTER_MODE_HOST).and(result)
}
