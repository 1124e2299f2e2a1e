//! The symbols of Level 3.

use super::*;
use crate::level3;

export! {
    /// `C ← α·op(A)·op(B) + β·C`.
    level3::gemm [f32, f64, Complex32, Complex64] (
        layout; transa: flag, transb: flag, m: int, n: int, k: int, alpha: scalar, a: input[lda],
        b: input[ldb], beta: scalar, c: output[ldc]
    ) -> () {
        c: cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm;
        fortran: sgemm_, dgemm_, cgemm_, zgemm_;
    }

    /// `C ← α·op(A)·op(B) + β·C` on one triangle of C.
    level3::gemmt [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, transa: flag, transb: flag, n: int, k: int, alpha: scalar,
        a: input[lda], b: input[ldb], beta: scalar, c: output[ldc]
    ) -> () {
        c: cblas_sgemmtr, cblas_dgemmtr, cblas_cgemmtr, cblas_zgemmtr;
        fortran: sgemmtr_, dgemmtr_, cgemmtr_, zgemmtr_;
        c: cblas_sgemmt, cblas_dgemmt, cblas_cgemmt, cblas_zgemmt;
        fortran: sgemmt_, dgemmt_, cgemmt_, zgemmt_;
    }

    /// `C ← α·A·B + β·C` or `α·B·A + β·C` for a symmetric A.
    level3::symm::<_, false> [f32, f64, Complex32, Complex64] (
        layout; side: flag, uplo: flag, m: int, n: int, alpha: scalar, a: input[lda], b: input[ldb],
        beta: scalar, c: output[ldc]
    ) -> () {
        c: cblas_ssymm, cblas_dsymm, cblas_csymm, cblas_zsymm;
        fortran: ssymm_, dsymm_, csymm_, zsymm_;
    }

    /// `C ← α·A·B + β·C` or `α·B·A + β·C` for a Hermitian A.
    level3::symm::<_, true> [Complex32, Complex64] (
        layout; side: flag, uplo: flag, m: int, n: int, alpha: scalar, a: input[lda], b: input[ldb],
        beta: scalar, c: output[ldc]
    ) -> () {
        c: cblas_chemm, cblas_zhemm;
        fortran: chemm_, zhemm_;
    }

    /// `C ← α·op(A)·op(A)ᵀ + β·C` for a symmetric C.
    level3::syrk [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, n: int, k: int, alpha: scalar, a: input[lda], beta: scalar,
        c: output[ldc]
    ) -> () {
        c: cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk;
        fortran: ssyrk_, dsyrk_, csyrk_, zsyrk_;
    }

    /// `C ← α·op(A)·op(A)ᴴ + β·C` for a Hermitian C.
    level3::herk [Complex32, Complex64] (
        layout; uplo: flag, trans: flag, n: int, k: int, alpha: real, a: input[lda], beta: real,
        c: output[ldc]
    ) -> () {
        c: cblas_cherk, cblas_zherk;
        fortran: cherk_, zherk_;
    }

    /// `C ← α·op(A)·op(B)ᵀ + α·op(B)·op(A)ᵀ + β·C` for a symmetric C.
    level3::syr2k [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, n: int, k: int, alpha: scalar, a: input[lda],
        b: input[ldb], beta: scalar, c: output[ldc]
    ) -> () {
        c: cblas_ssyr2k, cblas_dsyr2k, cblas_csyr2k, cblas_zsyr2k;
        fortran: ssyr2k_, dsyr2k_, csyr2k_, zsyr2k_;
    }

    /// `C ← α·op(A)·op(B)ᴴ + conj(α)·op(B)·op(A)ᴴ + β·C` for a Hermitian C.
    level3::her2k [Complex32, Complex64] (
        layout; uplo: flag, trans: flag, n: int, k: int, alpha: scalar, a: input[lda],
        b: input[ldb], beta: real, c: output[ldc]
    ) -> () {
        c: cblas_cher2k, cblas_zher2k;
        fortran: cher2k_, zher2k_;
    }

    /// `B ← α·op(A)·B` or `α·B·op(A)` for a triangular A.
    level3::trmm::<_, false> [f32, f64, Complex32, Complex64] (
        layout; side: flag, uplo: flag, trans: flag, diag: flag, m: int, n: int, alpha: scalar,
        a: input[lda], b: output[ldb]
    ) -> () {
        c: cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm;
        fortran: strmm_, dtrmm_, ctrmm_, ztrmm_;
    }

    /// `B ← α·op(A)⁻¹·B` or `α·B·op(A)⁻¹` for a triangular A.
    level3::trmm::<_, true> [f32, f64, Complex32, Complex64] (
        layout; side: flag, uplo: flag, trans: flag, diag: flag, m: int, n: int, alpha: scalar,
        a: input[lda], b: output[ldb]
    ) -> () {
        c: cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm;
        fortran: strsm_, dtrsm_, ctrsm_, ztrsm_;
    }
}
