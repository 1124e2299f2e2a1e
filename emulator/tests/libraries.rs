//! The stand-ins for the driver and cuBLAS, loaded as ferroblas loads the real ones.

#![cfg(unix)]

use std::ffi::{CStr, CString};
use std::{mem, ptr};

use ferroblas_cublas_sys::{
    self as cublas, cublasDiagType_t as Diag, cublasFillMode_t as Fill, cublasHandle_t,
    cublasOperation_t as Op, cublasPointerMode_t as PointerMode, cublasStatus_t as Status,
};
use ferroblas_cuda_sys::driver::{
    self, CUfunction_attribute, CUlaunchConfig, CUmemoryPool, CUresult, CUstream,
};
use ferroblas_kernels::catalog::{self, Visitor};
use ferroblas_kernels::{Kernel, Name};

const STREAM: CUstream = ptr::null_mut();

/// Calls a function of `driver` or `cublas` and gives its status.
macro_rules! call {
    ($library:ident.$function:ident($($argument:expr),*)) => {{
        let function = $library::load().unwrap().$function.unwrap();
        // SAFETY: host pointers are to locals, and the emulator checks the others.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { function($($argument),*) }
    }};
}

/// As `call!`, for a call that has to succeed.
macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(call!($($call)*).0, 0) };
}

struct Gpu {
    pool: CUmemoryPool,
    handle: cublasHandle_t,
}

impl Gpu {
    fn new() -> Self {
        // SAFETY: these tests read the environment only through `std`.
        unsafe { ferroblas_emulator::install() };
        let (mut context, mut pool, mut handle) = Default::default();
        ok!(driver.cuInit(0));
        ok!(driver.cuDevicePrimaryCtxRetain(&mut context, 0));
        ok!(driver.cuCtxSetCurrent(context));
        ok!(driver.cuMemPoolCreate(&mut pool, &mem::zeroed()));
        ok!(cublas.cublasCreate_v2(&mut handle));
        Self { pool, handle }
    }

    fn allocate(&self, bytes: usize) -> Result<u64, CUresult> {
        let mut address = 0;
        match call!(driver.cuMemAllocFromPoolAsync(&mut address, bytes, self.pool, STREAM)) {
            CUresult::CUDA_SUCCESS => Ok(address),
            failure => Err(failure),
        }
    }

    fn upload(&self, values: &[f64]) -> *mut f64 {
        let address = self.allocate(size_of_val(values)).unwrap();
        ok!(driver.cuMemcpyAsync(address, values.as_ptr() as u64, size_of_val(values), STREAM));
        address as *mut f64
    }
}

fn download<const LEN: usize>(address: *const f64) -> [f64; LEN] {
    let mut values = [0.0; LEN];
    ok!(driver.cuMemcpyAsync(values.as_mut_ptr() as u64, address as u64, 8 * LEN, STREAM));
    values
}

#[test]
fn the_device_says_what_it_is() {
    Gpu::new();
    let mut name = [0_u8; 64];
    ok!(driver.cuDeviceGetName(name.as_mut_ptr().cast(), 64, 0));
    assert_eq!(CStr::from_bytes_until_nul(&name), Ok(c"ferroblas emulator"));
}

#[test]
fn memory_is_limited_poisoned_and_tracked() {
    let gpu = Gpu::new();
    assert_eq!(gpu.allocate(5 << 30), Err(CUresult::CUDA_ERROR_OUT_OF_MEMORY));
    let address = gpu.allocate(16).unwrap();
    assert!(download::<2>(address as *const f64).iter().all(|value| value.is_nan()));
    let overrun = call!(driver.cuMemsetD8Async(address + 1, 0, 16, STREAM));
    assert_eq!(overrun, CUresult::CUDA_ERROR_LAUNCH_FAILED);
    let inside = call!(driver.cuMemFreeAsync(address + 8, STREAM));
    assert_eq!(inside, CUresult::CUDA_ERROR_INVALID_VALUE);
    ok!(driver.cuMemFreeAsync(address, STREAM));
}

#[test]
fn calls_need_a_context_and_living_handles() {
    let gpu = Gpu::new();
    let mut stream = ptr::null_mut();
    ok!(driver.cuStreamCreate(&mut stream, 0));
    ok!(driver.cuStreamDestroy_v2(stream));
    assert_eq!(call!(driver.cuStreamSynchronize(stream)), CUresult::CUDA_ERROR_INVALID_HANDLE);
    ok!(driver.cuCtxSetCurrent(ptr::null_mut()));
    assert_eq!(gpu.allocate(8), Err(CUresult::CUDA_ERROR_INVALID_CONTEXT));
}

#[test]
fn modules_come_from_the_catalogue_and_launches_are_checked() {
    struct Names(Vec<Name>);

    impl Visitor for Names {
        fn visit<K: Kernel>(&mut self) {
            self.0.push(K::NAME);
        }
    }

    Gpu::new();
    let mut names = Names(Vec::new());
    catalog::for_each(&mut names);
    let (mut module, mut function) = Default::default();
    let mut load = |entry: &str| {
        let ptx = CString::new(format!(".visible .entry {entry}(")).unwrap();
        let (text, none) = (ptx.as_ptr().cast(), ptr::null_mut());
        call!(driver.cuModuleLoadDataEx(&mut module, text, 0, none, none.cast()))
    };
    assert_eq!(load("unlisted"), CUresult::CUDA_ERROR_NOT_SUPPORTED);
    let entry = CString::new(names.0[0].to_string()).unwrap();
    assert_eq!(load(entry.to_str().unwrap()), CUresult::CUDA_SUCCESS);
    ok!(driver.cuModuleGetFunction(&mut function, module, entry.as_ptr()));

    // The shared memory is refused before the parameter is looked at.
    let (mut parameter, none) = (ptr::null_mut(), ptr::null_mut());
    let config = CUlaunchConfig {
        gridDimX: 1,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: 32,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: 49 << 10,
        hStream: STREAM,
        ..Default::default()
    };
    let launch = call!(driver.cuLaunchKernelEx(&config, function, &mut parameter, none));
    assert_eq!(launch, CUresult::CUDA_ERROR_INVALID_VALUE);
    let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    ok!(driver.cuFuncSetAttribute(function, limit, 227 << 10));
    let too_much = call!(driver.cuFuncSetAttribute(function, limit, 228 << 10));
    assert_eq!(too_much, CUresult::CUDA_ERROR_INVALID_VALUE);
}

#[test]
fn every_storage_of_a_triangle_gives_the_same_product() {
    const N: f64 = f64::NAN;
    let gpu = Gpu::new();
    let (handle, op, diag) = (gpu.handle, Op::CUBLAS_OP_N, Diag::CUBLAS_DIAG_NON_UNIT);
    let (lower, upper) = (Fill::CUBLAS_FILL_MODE_LOWER, Fill::CUBLAS_FILL_MODE_UPPER);
    // By rows, L = [[1, 0, 0], [2, 3, 0], [0, 4, 5]]. The upper forms hold its transpose.
    let dense = gpu.upload(&[1.0, 2.0, 0.0, N, 3.0, 4.0, N, N, 5.0]);
    let lower_band = gpu.upload(&[1.0, 2.0, 3.0, 4.0, 5.0]);
    let upper_band = gpu.upload(&[N, 1.0, 2.0, 3.0, 4.0, 5.0]);
    let lower_packed = gpu.upload(&[1.0, 2.0, 0.0, 3.0, 4.0, 5.0]);
    let upper_packed = gpu.upload(&[1.0, 2.0, 3.0, 0.0, 4.0, 5.0]);
    let x = [(); 5].map(|()| gpu.upload(&[100.0, 10.0, 1.0]));
    let t = Op::CUBLAS_OP_T;
    ok!(cublas.cublasDtrmv_v2_64(handle, lower, op, diag, 3, dense, 3, x[0], -1));
    ok!(cublas.cublasDtbmv_v2_64(handle, lower, op, diag, 3, 1, lower_band, 2, x[1], -1));
    ok!(cublas.cublasDtbmv_v2_64(handle, upper, t, diag, 3, 1, upper_band, 2, x[2], -1));
    ok!(cublas.cublasDtpmv_v2_64(handle, lower, op, diag, 3, lower_packed, x[3], -1));
    ok!(cublas.cublasDtpmv_v2_64(handle, upper, t, diag, 3, upper_packed, x[4], -1));
    assert_eq!(x.map(|x| download(x)), [[540.0, 32.0, 1.0]; 5]);
}

#[test]
fn the_quick_returns_of_cublas_are_kept() {
    let gpu = Gpu::new();
    let (handle, x) = (gpu.handle, gpu.upload(&[3.0, 4.0]));
    let (mut norm, mut sum, mut index) = (1.0, 1.0, 1);
    ok!(cublas.cublasDnrm2_v2_64(handle, 2, x, -1, &mut norm));
    ok!(cublas.cublasDasum_v2_64(handle, 2, x, -1, &mut sum));
    ok!(cublas.cublasIdamax_v2_64(handle, 2, x, -1, &mut index));
    assert_eq!((norm, sum, index), (0.0, 0.0, 0));
    ok!(cublas.cublasDscal_v2_64(handle, 2, &2.0, x, -1));
    ok!(cublas.cublasDgemv_v2_64(handle, Op::CUBLAS_OP_N, 2, 0, &1.0, x, 2, x, 1, &2.0, x, 1));
    assert_eq!(download(x), [3.0, 4.0]);
}

#[test]
fn the_wrong_answers_of_cublas_are_kept() {
    let gpu = Gpu::new();
    let (handle, mut norm, mut index) = (gpu.handle, 1.0, 0);
    let (with_nan, subnormal) = (gpu.upload(&[1.0, f64::NAN, 3.0]), gpu.upload(&[5e-324; 4]));
    ok!(cublas.cublasIdamax_v2_64(handle, 3, with_nan, 1, &mut index));
    ok!(cublas.cublasDnrm2_v2_64(handle, 4, subnormal, 1, &mut norm));
    assert_eq!((index, norm), (3, 0.0));
    let (a, b) = (gpu.upload(&[1e-310]), gpu.upload(&[1e-310]));
    let (fill, diag) = (Fill::CUBLAS_FILL_MODE_LOWER, Diag::CUBLAS_DIAG_NON_UNIT);
    ok!(cublas.cublasDtrsv_v2_64(handle, fill, Op::CUBLAS_OP_N, diag, 1, a, 1, b, 1));
    assert_eq!(download(b), [f64::INFINITY]);
}

#[test]
fn bad_arguments_are_refused() {
    let gpu = Gpu::new();
    let (handle, n) = (gpu.handle, Op::CUBLAS_OP_N);
    let (a, x, y) = (gpu.upload(&[1.0; 4]), gpu.upload(&[1.0; 2]), gpu.upload(&[1.0; 2]));
    let gemv = |op, lda, x: *const f64, incx, alpha: *const f64| {
        call!(cublas.cublasDgemv_v2_64(handle, op, 2, 2, alpha, a, lda, x, incx, &0.0, y, 1))
    };
    let (invalid, fault) =
        (Status::CUBLAS_STATUS_INVALID_VALUE, Status::CUBLAS_STATUS_EXECUTION_FAILED);
    assert_eq!(gemv(n, 1, x, 1, &1.0), invalid, "leading dimension");
    assert_eq!(gemv(n, 2, x, 0, &1.0), invalid, "increment");
    assert_eq!(gemv(Op::CUBLAS_OP_CONJG, 2, x, 1, &1.0), invalid, "operation");
    assert_eq!(gemv(n, 3, x, 1, &1.0), fault, "overrun");
    assert_eq!(gemv(n, 2, [1.0; 2].as_ptr(), 1, &1.0), fault, "host operand");
    assert_eq!(gemv(n, 2, x, 1, x), fault, "device coefficient in host mode");
    assert_eq!(download(y), [1.0; 2]);
    assert_eq!(gemv(n, 2, x, 1, &1.0), Status::CUBLAS_STATUS_SUCCESS);
    assert_eq!(download(y), [2.0; 2]);

    let misaligned = a.wrapping_add(1).cast();
    assert_eq!(
        call!(cublas.cublasZscal_v2_64(handle, 1, &Default::default(), misaligned, 1)),
        fault
    );
    ok!(cublas.cublasSetPointerMode_v2(handle, PointerMode::CUBLAS_POINTER_MODE_DEVICE));
    assert_eq!(gemv(n, 2, x, 1, &1.0), fault, "host coefficient in device mode");
}
