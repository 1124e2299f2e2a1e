//! A cuBLAS handle of the benchmark's own, and the table from a scalar type to its symbols.

use std::ffi::CStr;
use std::ptr;

use anyhow::{Context, Result, bail};
use ferroblas::{Blas, Complex32, Complex64, Real, Scalar, Vector};
use ferroblas_cublas_sys::{
    Cublas, MissingSymbol, cuComplex, cuDoubleComplex, cublasDiagType_t as Diag,
    cublasFillMode_t as Fill, cublasHandle_t, cublasOperation_t as Op, cublasSideMode_t as Side,
    cublasStatus_t,
};

/// What NVIDIA recommends for Hopper, and more than for earlier GPUs.
const WORKSPACE_BYTES: usize = 32 << 20;

/// A handle in cuBLAS's default modes, on the stream of a [`Blas`].
pub struct Handle {
    pub library: &'static Cublas,
    pub raw: cublasHandle_t,
    workspace: Vector<u32>,
}

impl Handle {
    pub fn new(blas: &Blas) -> Result<Self> {
        let stream = blas.stream().context("cuBLAS needs a GPU")?;
        let (library, workspace) =
            (ferroblas_cublas_sys::load()?, blas.zeros(WORKSPACE_BYTES / 4)?);
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        check(unsafe { library.cublasCreate_v2?(&mut raw) })?;
        let handle = Self { library, raw, workspace };
        let workspace = handle.workspace.view().as_ptr().cast_mut().cast();
        // SAFETY: the handle owns the workspace, which keeps the stream alive.
        unsafe {
            check(library.cublasSetStream_v2?(raw, stream.as_raw()))?;
            check(library.cublasSetWorkspace_v2?(raw, workspace, WORKSPACE_BYTES))?;
        }
        Ok(handle)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the handle.
        let _ = self.library.cublasDestroy_v2.map(|destroy| unsafe { destroy(self.raw) });
    }
}

#[inline]
pub fn check(status: cublasStatus_t) -> Result<()> {
    if status == cublasStatus_t::CUBLAS_STATUS_SUCCESS {
        return Ok(());
    }
    let describe = ferroblas_cublas_sys::load()?.cublasGetStatusString?;
    // SAFETY: every status has a static C string.
    bail!("cuBLAS failed: {}", unsafe { CStr::from_ptr(describe(status)) }.to_string_lossy())
}

/// A scalar type as cuBLAS knows it.
pub trait Number: Scalar {
    /// cuBLAS's type of the same layout.
    type Raw;
    /// The real type again, with the bounds that `Real` cannot be given here.
    type Part: Real + Number<Raw = Self::Part>;

    fn symbols(library: &Cublas) -> Symbols<Self::Raw, Self::Real>;

    fn of(value: f64) -> Self {
        Self::from_real(Real::from_f64(value))
    }

    fn widened(self) -> Complex64 {
        Complex64::new(self.re().to_f64(), self.im().to_f64())
    }
}

/// A number on the host, aligned as cuBLAS's complex types are.
#[repr(C, align(16))]
pub struct Aligned<T>(pub T);

impl<T: Number> Aligned<T> {
    pub fn raw(&mut self) -> *mut T::Raw {
        (&raw mut self.0).cast()
    }
}

macro_rules! symbols {
    ($($field:ident: $s:ident $d:ident $c:ident $z:ident ($($parameter:ty),*);)*) => {
        /// The routines for cuBLAS's scalar `T`, whose real type is `R`.
        #[allow(clippy::type_complexity)]
        pub struct Symbols<T, R> {
            $(pub $field: Result<
                unsafe extern "C" fn(cublasHandle_t, $($parameter),*) -> cublasStatus_t,
                MissingSymbol,
            >,)*
        }
        symbols!(@for f32 as f32, $($field $s)*);
        symbols!(@for f64 as f64, $($field $d)*);
        symbols!(@for Complex32 as cuComplex, $($field $c)*);
        symbols!(@for Complex64 as cuDoubleComplex, $($field $z)*);
    };
    (@for $scalar:ty as $raw:ty, $($field:ident $symbol:ident)*) => {
        impl Number for $scalar {
            type Raw = $raw;
            type Part = Self::Real;

            fn symbols(library: &Cublas) -> Symbols<$raw, Self::Real> {
                Symbols { $($field: library.$symbol),* }
            }
        }
    };
}

// The 32-bit entry points, which are the ones that most programs call.
symbols! {
    amax: cublasIsamax_v2 cublasIdamax_v2 cublasIcamax_v2 cublasIzamax_v2
        (i32, *const T, i32, *mut i32);
    asum: cublasSasum_v2 cublasDasum_v2 cublasScasum_v2 cublasDzasum_v2
        (i32, *const T, i32, *mut R);
    nrm2: cublasSnrm2_v2 cublasDnrm2_v2 cublasScnrm2_v2 cublasDznrm2_v2
        (i32, *const T, i32, *mut R);
    dot: cublasSdot_v2 cublasDdot_v2 cublasCdotc_v2 cublasZdotc_v2
        (i32, *const T, i32, *const T, i32, *mut T);
    axpy: cublasSaxpy_v2 cublasDaxpy_v2 cublasCaxpy_v2 cublasZaxpy_v2
        (i32, *const T, *const T, i32, *mut T, i32);
    scal: cublasSscal_v2 cublasDscal_v2 cublasCscal_v2 cublasZscal_v2 (i32, *const T, *mut T, i32);
    copy: cublasScopy_v2 cublasDcopy_v2 cublasCcopy_v2 cublasZcopy_v2
        (i32, *const T, i32, *mut T, i32);
    swap: cublasSswap_v2 cublasDswap_v2 cublasCswap_v2 cublasZswap_v2
        (i32, *mut T, i32, *mut T, i32);
    rot: cublasSrot_v2 cublasDrot_v2 cublasCsrot_v2 cublasZdrot_v2
        (i32, *mut T, i32, *mut T, i32, *const R, *const R);
    gemv: cublasSgemv_v2 cublasDgemv_v2 cublasCgemv_v2 cublasZgemv_v2
        (Op, i32, i32, *const T, *const T, i32, *const T, i32, *const T, *mut T, i32);
    gbmv: cublasSgbmv_v2 cublasDgbmv_v2 cublasCgbmv_v2 cublasZgbmv_v2
        (Op, i32, i32, i32, i32, *const T, *const T, i32, *const T, i32, *const T, *mut T, i32);
    symv: cublasSsymv_v2 cublasDsymv_v2 cublasChemv_v2 cublasZhemv_v2
        (Fill, i32, *const T, *const T, i32, *const T, i32, *const T, *mut T, i32);
    sbmv: cublasSsbmv_v2 cublasDsbmv_v2 cublasChbmv_v2 cublasZhbmv_v2
        (Fill, i32, i32, *const T, *const T, i32, *const T, i32, *const T, *mut T, i32);
    spmv: cublasSspmv_v2 cublasDspmv_v2 cublasChpmv_v2 cublasZhpmv_v2
        (Fill, i32, *const T, *const T, *const T, i32, *const T, *mut T, i32);
    ger: cublasSger_v2 cublasDger_v2 cublasCgerc_v2 cublasZgerc_v2
        (i32, i32, *const T, *const T, i32, *const T, i32, *mut T, i32);
    syr: cublasSsyr_v2 cublasDsyr_v2 cublasCher_v2 cublasZher_v2
        (Fill, i32, *const R, *const T, i32, *mut T, i32);
    spr: cublasSspr_v2 cublasDspr_v2 cublasChpr_v2 cublasZhpr_v2
        (Fill, i32, *const R, *const T, i32, *mut T);
    syr2: cublasSsyr2_v2 cublasDsyr2_v2 cublasCher2_v2 cublasZher2_v2
        (Fill, i32, *const T, *const T, i32, *const T, i32, *mut T, i32);
    spr2: cublasSspr2_v2 cublasDspr2_v2 cublasChpr2_v2 cublasZhpr2_v2
        (Fill, i32, *const T, *const T, i32, *const T, i32, *mut T);
    trmv: cublasStrmv_v2 cublasDtrmv_v2 cublasCtrmv_v2 cublasZtrmv_v2
        (Fill, Op, Diag, i32, *const T, i32, *mut T, i32);
    tbmv: cublasStbmv_v2 cublasDtbmv_v2 cublasCtbmv_v2 cublasZtbmv_v2
        (Fill, Op, Diag, i32, i32, *const T, i32, *mut T, i32);
    tpmv: cublasStpmv_v2 cublasDtpmv_v2 cublasCtpmv_v2 cublasZtpmv_v2
        (Fill, Op, Diag, i32, *const T, *mut T, i32);
    trsv: cublasStrsv_v2 cublasDtrsv_v2 cublasCtrsv_v2 cublasZtrsv_v2
        (Fill, Op, Diag, i32, *const T, i32, *mut T, i32);
    tbsv: cublasStbsv_v2 cublasDtbsv_v2 cublasCtbsv_v2 cublasZtbsv_v2
        (Fill, Op, Diag, i32, i32, *const T, i32, *mut T, i32);
    tpsv: cublasStpsv_v2 cublasDtpsv_v2 cublasCtpsv_v2 cublasZtpsv_v2
        (Fill, Op, Diag, i32, *const T, *mut T, i32);
    gemm: cublasSgemm_v2 cublasDgemm_v2 cublasCgemm_v2 cublasZgemm_v2
        (Op, Op, i32, i32, i32, *const T, *const T, i32, *const T, i32, *const T, *mut T, i32);
    symm: cublasSsymm_v2 cublasDsymm_v2 cublasChemm_v2 cublasZhemm_v2
        (Side, Fill, i32, i32, *const T, *const T, i32, *const T, i32, *const T, *mut T, i32);
    syrk: cublasSsyrk_v2 cublasDsyrk_v2 cublasCherk_v2 cublasZherk_v2
        (Fill, Op, i32, i32, *const R, *const T, i32, *const R, *mut T, i32);
    syr2k: cublasSsyr2k_v2 cublasDsyr2k_v2 cublasCher2k_v2 cublasZher2k_v2
        (Fill, Op, i32, i32, *const T, *const T, i32, *const T, i32, *const R, *mut T, i32);
    trmm: cublasStrmm_v2 cublasDtrmm_v2 cublasCtrmm_v2 cublasZtrmm_v2
        (Side, Fill, Op, Diag, i32, i32, *const T, *const T, i32, *const T, i32, *mut T, i32);
    trsm: cublasStrsm_v2 cublasDtrsm_v2 cublasCtrsm_v2 cublasZtrsm_v2
        (Side, Fill, Op, Diag, i32, i32, *const T, *const T, i32, *mut T, i32);
    geam: cublasSgeam cublasDgeam cublasCgeam cublasZgeam
        (Op, Op, i32, i32, *const T, *const T, i32, *const T, *const T, i32, *mut T, i32);
    dgmm: cublasSdgmm cublasDdgmm cublasCdgmm cublasZdgmm
        (Side, i32, i32, *const T, i32, *const T, i32, *mut T, i32);
    gemm_listed: cublasSgemmBatched cublasDgemmBatched cublasCgemmBatched cublasZgemmBatched
        (Op, Op, i32, i32, i32, *const T, *const *const T, i32, *const *const T, i32, *const T,
         *const *mut T, i32, i32);
    gemm_strided: cublasSgemmStridedBatched cublasDgemmStridedBatched cublasCgemmStridedBatched
        cublasZgemmStridedBatched
        (Op, Op, i32, i32, i32, *const T, *const T, i32, i64, *const T, i32, i64, *const T, *mut T,
         i32, i64, i32);
    gemv_strided: cublasSgemvStridedBatched cublasDgemvStridedBatched cublasCgemvStridedBatched
        cublasZgemvStridedBatched
        (Op, i32, i32, *const T, *const T, i32, i64, *const T, i32, i64, *const T, *mut T, i32, i64,
         i32);
    trsm_listed: cublasStrsmBatched cublasDtrsmBatched cublasCtrsmBatched cublasZtrsmBatched
        (Side, Fill, Op, Diag, i32, i32, *const T, *const *const T, i32, *const *mut T, i32, i32);
    getrf: cublasSgetrfBatched cublasDgetrfBatched cublasCgetrfBatched cublasZgetrfBatched
        (i32, *const *mut T, i32, *mut i32, *mut i32, i32);
    getrs: cublasSgetrsBatched cublasDgetrsBatched cublasCgetrsBatched cublasZgetrsBatched
        (Op, i32, i32, *const *const T, i32, *const i32, *const *mut T, i32, *mut i32, i32);
    getri: cublasSgetriBatched cublasDgetriBatched cublasCgetriBatched cublasZgetriBatched
        (i32, *const *const T, i32, *const i32, *const *mut T, i32, *mut i32, i32);
}
