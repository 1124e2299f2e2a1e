//! The symbols of Level 2.

use super::*;
use crate::level2;

export! {
    /// `y ← α·op(A)·x + β·y`.
    level2::gemv [f32, f64, Complex32, Complex64] (
        layout; trans: flag, m: int, n: int, alpha: scalar, a: input[lda], x: input[incx],
        beta: scalar, y: output[incy]
    ) -> () {
        c: cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv;
        fortran: sgemv_, dgemv_, cgemv_, zgemv_;
    }

    /// `y ← α·op(A)·x + β·y` for a banded A.
    level2::gbmv [f32, f64, Complex32, Complex64] (
        layout; trans: flag, m: int, n: int, kl: int, ku: int, alpha: scalar, a: input[lda],
        x: input[incx], beta: scalar, y: output[incy]
    ) -> () {
        c: cblas_sgbmv, cblas_dgbmv, cblas_cgbmv, cblas_zgbmv;
        fortran: sgbmv_, dgbmv_, cgbmv_, zgbmv_;
    }

    /// `y ← α·A·x + β·y` for a Hermitian A.
    level2::hemv [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, n: int, alpha: scalar, a: input[lda], x: input[incx], beta: scalar,
        y: output[incy]
    ) -> () {
        c: cblas_ssymv, cblas_dsymv, cblas_chemv, cblas_zhemv;
        fortran: ssymv_, dsymv_, chemv_, zhemv_;
    }

    /// `y ← α·A·x + β·y` for a banded Hermitian A.
    level2::hbmv [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, n: int, k: int, alpha: scalar, a: input[lda], x: input[incx],
        beta: scalar, y: output[incy]
    ) -> () {
        c: cblas_ssbmv, cblas_dsbmv, cblas_chbmv, cblas_zhbmv;
        fortran: ssbmv_, dsbmv_, chbmv_, zhbmv_;
    }

    /// `y ← α·A·x + β·y` for a packed Hermitian A.
    level2::hpmv [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, n: int, alpha: scalar, ap: input, x: input[incx], beta: scalar,
        y: output[incy]
    ) -> () {
        c: cblas_sspmv, cblas_dspmv, cblas_chpmv, cblas_zhpmv;
        fortran: sspmv_, dspmv_, chpmv_, zhpmv_;
    }

    /// `x ← op(A)·x` for a triangular A.
    level2::trmv::<_, false> [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, diag: flag, n: int, a: input[lda], x: output[incx]
    ) -> () {
        c: cblas_strmv, cblas_dtrmv, cblas_ctrmv, cblas_ztrmv;
        fortran: strmv_, dtrmv_, ctrmv_, ztrmv_;
    }

    /// `x ← op(A)⁻¹·x` for a triangular A.
    level2::trmv::<_, true> [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, diag: flag, n: int, a: input[lda], x: output[incx]
    ) -> () {
        c: cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv;
        fortran: strsv_, dtrsv_, ctrsv_, ztrsv_;
    }

    /// `x ← op(A)·x` for a banded triangular A.
    level2::tbmv::<_, false> [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, diag: flag, n: int, k: int, a: input[lda], x: output[incx]
    ) -> () {
        c: cblas_stbmv, cblas_dtbmv, cblas_ctbmv, cblas_ztbmv;
        fortran: stbmv_, dtbmv_, ctbmv_, ztbmv_;
    }

    /// `x ← op(A)⁻¹·x` for a banded triangular A.
    level2::tbmv::<_, true> [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, diag: flag, n: int, k: int, a: input[lda], x: output[incx]
    ) -> () {
        c: cblas_stbsv, cblas_dtbsv, cblas_ctbsv, cblas_ztbsv;
        fortran: stbsv_, dtbsv_, ctbsv_, ztbsv_;
    }

    /// `x ← op(A)·x` for a packed triangular A.
    level2::tpmv::<_, false> [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, diag: flag, n: int, ap: input, x: output[incx]
    ) -> () {
        c: cblas_stpmv, cblas_dtpmv, cblas_ctpmv, cblas_ztpmv;
        fortran: stpmv_, dtpmv_, ctpmv_, ztpmv_;
    }

    /// `x ← op(A)⁻¹·x` for a packed triangular A.
    level2::tpmv::<_, true> [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, trans: flag, diag: flag, n: int, ap: input, x: output[incx]
    ) -> () {
        c: cblas_stpsv, cblas_dtpsv, cblas_ctpsv, cblas_ztpsv;
        fortran: stpsv_, dtpsv_, ctpsv_, ztpsv_;
    }

    /// `A ← α·x·yᵀ + A`.
    level2::ger::<_, false> [f32, f64, Complex32, Complex64] (
        layout; m: int, n: int, alpha: scalar, x: input[incx], y: input[incy], a: output[lda]
    ) -> () {
        c: cblas_sger, cblas_dger, cblas_cgeru, cblas_zgeru;
        fortran: sger_, dger_, cgeru_, zgeru_;
    }

    /// `A ← α·x·yᴴ + A`.
    level2::ger::<_, true> [Complex32, Complex64] (
        layout; m: int, n: int, alpha: scalar, x: input[incx], y: input[incy], a: output[lda]
    ) -> () {
        c: cblas_cgerc, cblas_zgerc;
        fortran: cgerc_, zgerc_;
    }

    /// `A ← α·x·xᴴ + A` for a Hermitian A.
    level2::her [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, n: int, alpha: real, x: input[incx], a: output[lda]
    ) -> () {
        c: cblas_ssyr, cblas_dsyr, cblas_cher, cblas_zher;
        fortran: ssyr_, dsyr_, cher_, zher_;
    }

    /// `A ← α·x·xᴴ + A` for a packed Hermitian A.
    level2::hpr [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, n: int, alpha: real, x: input[incx], ap: output
    ) -> () {
        c: cblas_sspr, cblas_dspr, cblas_chpr, cblas_zhpr;
        fortran: sspr_, dspr_, chpr_, zhpr_;
    }

    /// `A ← α·x·yᴴ + conj(α)·y·xᴴ + A` for a Hermitian A.
    level2::her2 [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, n: int, alpha: scalar, x: input[incx], y: input[incy], a: output[lda]
    ) -> () {
        c: cblas_ssyr2, cblas_dsyr2, cblas_cher2, cblas_zher2;
        fortran: ssyr2_, dsyr2_, cher2_, zher2_;
    }

    /// `A ← α·x·yᴴ + conj(α)·y·xᴴ + A` for a packed Hermitian A.
    level2::hpr2 [f32, f64, Complex32, Complex64] (
        layout; uplo: flag, n: int, alpha: scalar, x: input[incx], y: input[incy], ap: output
    ) -> () {
        c: cblas_sspr2, cblas_dspr2, cblas_chpr2, cblas_zhpr2;
        fortran: sspr2_, dspr2_, chpr2_, zhpr2_;
    }
}
