//! The one table from a routine and a scalar type to cuBLAS's symbol.

/// Defines `routine!(call, name(arguments))`, which calls the symbol of that name for the type `T`
/// in scope. Pointers are cast to that symbol's types.
macro_rules! symbols {
    ($dollar:tt $($name:ident: $s:ident $d:ident $c:ident $z:ident;)*) => {
        macro_rules! routine {
            $(($dollar call:expr, $name($dollar($dollar argument:expr),*)) => {
                match T::KIND {
                    ferroblas_kernels::Kind::F32 => $crate::gpu::cublas::invoke!($dollar call.cublas(), $s($dollar($dollar argument as _),*)),
                    ferroblas_kernels::Kind::F64 => $crate::gpu::cublas::invoke!($dollar call.cublas(), $d($dollar($dollar argument as _),*)),
                    ferroblas_kernels::Kind::C32 => $crate::gpu::cublas::invoke!($dollar call.cublas(), $c($dollar($dollar argument as _),*)),
                    _ => $crate::gpu::cublas::invoke!($dollar call.cublas(), $z($dollar($dollar argument as _),*)),
                }
            };)*
        }
    };
}

// A real matrix is Hermitian when it is symmetric, so the Hermitian rows hold all four types.
symbols! { $
    amax: cublasIsamax_v2_64 cublasIdamax_v2_64 cublasIcamax_v2_64 cublasIzamax_v2_64;
    amin: cublasIsamin_v2_64 cublasIdamin_v2_64 cublasIcamin_v2_64 cublasIzamin_v2_64;
    asum: cublasSasum_v2_64 cublasDasum_v2_64 cublasScasum_v2_64 cublasDzasum_v2_64;
    nrm2: cublasSnrm2_v2_64 cublasDnrm2_v2_64 cublasScnrm2_v2_64 cublasDznrm2_v2_64;
    dot: cublasSdot_v2_64 cublasDdot_v2_64 cublasCdotu_v2_64 cublasZdotu_v2_64;
    dotc: cublasSdot_v2_64 cublasDdot_v2_64 cublasCdotc_v2_64 cublasZdotc_v2_64;
    axpy: cublasSaxpy_v2_64 cublasDaxpy_v2_64 cublasCaxpy_v2_64 cublasZaxpy_v2_64;
    scal: cublasSscal_v2_64 cublasDscal_v2_64 cublasCscal_v2_64 cublasZscal_v2_64;
    swap: cublasSswap_v2_64 cublasDswap_v2_64 cublasCswap_v2_64 cublasZswap_v2_64;
    rot: cublasSrot_v2_64 cublasDrot_v2_64 cublasCrot_v2_64 cublasZrot_v2_64;
    rotm: cublasSrotm_v2_64 cublasDrotm_v2_64 cublasSrotm_v2_64 cublasDrotm_v2_64;
    gemv: cublasSgemv_v2_64 cublasDgemv_v2_64 cublasCgemv_v2_64 cublasZgemv_v2_64;
    gbmv: cublasSgbmv_v2_64 cublasDgbmv_v2_64 cublasCgbmv_v2_64 cublasZgbmv_v2_64;
    symv: cublasSsymv_v2_64 cublasDsymv_v2_64 cublasCsymv_v2_64 cublasZsymv_v2_64;
    hemv: cublasSsymv_v2_64 cublasDsymv_v2_64 cublasChemv_v2_64 cublasZhemv_v2_64;
    hbmv: cublasSsbmv_v2_64 cublasDsbmv_v2_64 cublasChbmv_v2_64 cublasZhbmv_v2_64;
    hpmv: cublasSspmv_v2_64 cublasDspmv_v2_64 cublasChpmv_v2_64 cublasZhpmv_v2_64;
    ger: cublasSger_v2_64 cublasDger_v2_64 cublasCgeru_v2_64 cublasZgeru_v2_64;
    gerc: cublasSger_v2_64 cublasDger_v2_64 cublasCgerc_v2_64 cublasZgerc_v2_64;
    syr: cublasSsyr_v2_64 cublasDsyr_v2_64 cublasCsyr_v2_64 cublasZsyr_v2_64;
    syr2: cublasSsyr2_v2_64 cublasDsyr2_v2_64 cublasCsyr2_v2_64 cublasZsyr2_v2_64;
    her: cublasSsyr_v2_64 cublasDsyr_v2_64 cublasCher_v2_64 cublasZher_v2_64;
    her2: cublasSsyr2_v2_64 cublasDsyr2_v2_64 cublasCher2_v2_64 cublasZher2_v2_64;
    hpr: cublasSspr_v2_64 cublasDspr_v2_64 cublasChpr_v2_64 cublasZhpr_v2_64;
    hpr2: cublasSspr2_v2_64 cublasDspr2_v2_64 cublasChpr2_v2_64 cublasZhpr2_v2_64;
    trmv: cublasStrmv_v2_64 cublasDtrmv_v2_64 cublasCtrmv_v2_64 cublasZtrmv_v2_64;
    tbmv: cublasStbmv_v2_64 cublasDtbmv_v2_64 cublasCtbmv_v2_64 cublasZtbmv_v2_64;
    tpmv: cublasStpmv_v2_64 cublasDtpmv_v2_64 cublasCtpmv_v2_64 cublasZtpmv_v2_64;
    trsv: cublasStrsv_v2_64 cublasDtrsv_v2_64 cublasCtrsv_v2_64 cublasZtrsv_v2_64;
    tbsv: cublasStbsv_v2_64 cublasDtbsv_v2_64 cublasCtbsv_v2_64 cublasZtbsv_v2_64;
    tpsv: cublasStpsv_v2_64 cublasDtpsv_v2_64 cublasCtpsv_v2_64 cublasZtpsv_v2_64;
    gemm: cublasSgemm_v2_64 cublasDgemm_v2_64 cublasCgemm_v2_64 cublasZgemm_v2_64;
    symm: cublasSsymm_v2_64 cublasDsymm_v2_64 cublasCsymm_v2_64 cublasZsymm_v2_64;
    hemm: cublasSsymm_v2_64 cublasDsymm_v2_64 cublasChemm_v2_64 cublasZhemm_v2_64;
    syrk: cublasSsyrk_v2_64 cublasDsyrk_v2_64 cublasCsyrk_v2_64 cublasZsyrk_v2_64;
    syr2k: cublasSsyr2k_v2_64 cublasDsyr2k_v2_64 cublasCsyr2k_v2_64 cublasZsyr2k_v2_64;
    syrkx: cublasSsyrkx_64 cublasDsyrkx_64 cublasCsyrkx_64 cublasZsyrkx_64;
    herk: cublasSsyrk_v2_64 cublasDsyrk_v2_64 cublasCherk_v2_64 cublasZherk_v2_64;
    her2k: cublasSsyr2k_v2_64 cublasDsyr2k_v2_64 cublasCher2k_v2_64 cublasZher2k_v2_64;
    herkx: cublasSsyrkx_64 cublasDsyrkx_64 cublasCherkx_64 cublasZherkx_64;
    trmm: cublasStrmm_v2_64 cublasDtrmm_v2_64 cublasCtrmm_v2_64 cublasZtrmm_v2_64;
    trsm: cublasStrsm_v2_64 cublasDtrsm_v2_64 cublasCtrsm_v2_64 cublasZtrsm_v2_64;
    geam: cublasSgeam_64 cublasDgeam_64 cublasCgeam_64 cublasZgeam_64;
    dgmm: cublasSdgmm_64 cublasDdgmm_64 cublasCdgmm_64 cublasZdgmm_64;
    gemv_strided: cublasSgemvStridedBatched_64 cublasDgemvStridedBatched_64 cublasCgemvStridedBatched_64 cublasZgemvStridedBatched_64;
    gemv_listed: cublasSgemvBatched_64 cublasDgemvBatched_64 cublasCgemvBatched_64 cublasZgemvBatched_64;
    gemm_strided: cublasSgemmStridedBatched_64 cublasDgemmStridedBatched_64 cublasCgemmStridedBatched_64 cublasZgemmStridedBatched_64;
    gemm_listed: cublasSgemmBatched_64 cublasDgemmBatched_64 cublasCgemmBatched_64 cublasZgemmBatched_64;
    trsm_listed: cublasStrsmBatched_64 cublasDtrsmBatched_64 cublasCtrsmBatched_64 cublasZtrsmBatched_64;
    getrf: cublasSgetrfBatched cublasDgetrfBatched cublasCgetrfBatched cublasZgetrfBatched;
    getrs: cublasSgetrsBatched cublasDgetrsBatched cublasCgetrsBatched cublasZgetrsBatched;
    getri: cublasSgetriBatched cublasDgetriBatched cublasCgetriBatched cublasZgetriBatched;
}
