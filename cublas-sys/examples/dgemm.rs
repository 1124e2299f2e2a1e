//! Computes A·Aᵀ with cuBLAS and the CUDA runtime, or says why it cannot.

use std::error::Error;
use std::ffi::CStr;
use std::process::ExitCode;
use std::ptr;

use ferroblas_cublas_sys::cuda::runtime::{self, cudaError_t, cudaMemcpyKind};
use ferroblas_cublas_sys::{cublasOperation_t, cublasStatus_t};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match times_own_transpose(&[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]) {
        Ok(product) => {
            println!("A·Aᵀ = {product:?}");
            assert_eq!(product, [14.0, 32.0, 32.0, 77.0]);
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("Cannot multiply on a GPU: {error}");
            ExitCode::FAILURE
        }
    }
}

/// `a` is 2×3, column-major.
fn times_own_transpose(a: &[f64; 6]) -> Result<[f64; 4]> {
    // Without a driver the other two would load and then fail less clearly.
    ferroblas_cublas_sys::cuda::driver::load()?;
    let (cuda, cublas) = (runtime::load()?, ferroblas_cublas_sys::load()?);
    let (plain, transposed) = (cublasOperation_t::CUBLAS_OP_N, cublasOperation_t::CUBLAS_OP_T);
    let infer = cudaMemcpyKind::cudaMemcpyDefault;
    let mut c = [0.0; 4];
    let (mut handle, mut gpu_a, mut gpu_c) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());

    // SAFETY: every size and leading dimension is that of its buffer, and the copy back waits for
    // the product because both are on the default stream.
    unsafe {
        check_cuda(cuda.cudaMalloc?(&mut gpu_a, size_of_val(a)))?;
        check_cuda(cuda.cudaMalloc?(&mut gpu_c, size_of_val(&c)))?;
        check_cuda(cuda.cudaMemcpy?(gpu_a, a.as_ptr().cast(), size_of_val(a), infer))?;
        check_cublas(cublas.cublasCreate_v2?(&mut handle))?;

        let (dgemm, a, out) = (cublas.cublasDgemm_v2?, gpu_a.cast(), gpu_c.cast());
        check_cublas(dgemm(handle, plain, transposed, 2, 2, 3, &1.0, a, 2, a, 2, &0.0, out, 2))?;
        check_cuda(cuda.cudaMemcpy?(c.as_mut_ptr().cast(), gpu_c, size_of_val(&c), infer))?;

        check_cublas(cublas.cublasDestroy_v2?(handle))?;
        check_cuda(cuda.cudaFree?(gpu_a))?;
        check_cuda(cuda.cudaFree?(gpu_c))?;
    }
    Ok(c)
}

fn check_cuda(status: cudaError_t) -> Result {
    if status == cudaError_t::cudaSuccess {
        return Ok(());
    }
    // SAFETY: every status has a static C string.
    Err(unsafe { CStr::from_ptr(runtime::load()?.cudaGetErrorString?(status)) }.to_str()?.into())
}

fn check_cublas(status: cublasStatus_t) -> Result {
    if status == cublasStatus_t::CUBLAS_STATUS_SUCCESS {
        return Ok(());
    }
    let describe = ferroblas_cublas_sys::load()?.cublasGetStatusString?;
    // SAFETY: every status has a static C string.
    Err(unsafe { CStr::from_ptr(describe(status)) }.to_str()?.into())
}
