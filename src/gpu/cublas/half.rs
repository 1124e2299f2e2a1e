//! The product of 16-bit matrices.

use ferroblas_cublas_sys::{cublasComputeType_t, cublasGemmAlgo_t, cudaDataType};
use ferroblas_kernels::{Kind, Mat};

use super::invoke;
use super::operand::prefers_transpose;
use crate::gpu::Call;
use crate::op::Role;
use crate::{Element, Result};

fn data_type<E: Element>() -> cudaDataType {
    match E::KIND {
        Kind::F16 => cudaDataType::CUDA_R_16F,
        Kind::Bf16 => cudaDataType::CUDA_R_16BF,
        _ => cudaDataType::CUDA_R_32F,
    }
}

pub fn multiply<H: Element, O: Element>(
    call: &Call,
    alpha: f32,
    a: Mat<H>,
    b: Mat<H>,
    beta: f32,
    c: Mat<O>,
) -> Result<()> {
    let (a, b, c) = if prefers_transpose(&c.layout) { (b.t(), a.t(), c.t()) } else { (a, b, c) };
    let [m, n, k] = [c.rows(), c.cols(), a.cols()].map(|size| size as i64);
    let (a, b, input) = (call.flagged(&a)?, call.flagged(&b)?, data_type::<H>());
    let (sum, algorithm) =
        (cublasComputeType_t::CUBLAS_COMPUTE_32F, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT);
    // SAFETY: device operands of the types named, whose sizes fit.
    call.with_column_major(&c, Role::scaled_by(Some(beta)), |c| unsafe {
        invoke!(
            call.cublas(),
            cublasGemmEx_64(
                a.flag,
                b.flag,
                m,
                n,
                k,
                (&raw const alpha).cast(),
                a.ptr().cast(),
                input,
                a.ld,
                b.ptr().cast(),
                input,
                b.ld,
                (&raw const beta).cast(),
                c.ptr().cast(),
                data_type::<O>(),
                c.ld,
                sum,
                algorithm
            )
        )
    })
}
