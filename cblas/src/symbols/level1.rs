//! The symbols of Level 1.

use super::*;
use crate::level1;

export! {
    /// `Σ xᵢ·yᵢ`.
    level1::dot::<_, false> [f32, f64] (n: int, x: input[incx], y: input[incy]) -> scalar {
        c: cblas_sdot, cblas_ddot;
        fortran: sdot_, ddot_;
        fortran_sub: sdotsub_, ddotsub_;
    }

    /// `Σ xᵢ·yᵢ`.
    level1::dot::<_, false> [Complex32, Complex64] (
        n: int, x: input[incx], y: input[incy]
    ) -> scalar {
        c_sub: cblas_cdotu_sub, cblas_zdotu_sub;
        fortran: cdotu_, zdotu_;
        fortran_sub: cdotusub_, zdotusub_;
    }

    /// `Σ conj(xᵢ)·yᵢ`.
    level1::dot::<_, true> [Complex32, Complex64] (
        n: int, x: input[incx], y: input[incy]
    ) -> scalar {
        c_sub: cblas_cdotc_sub, cblas_zdotc_sub;
        fortran: cdotc_, zdotc_;
        fortran_sub: cdotcsub_, zdotcsub_;
    }

    /// `Σ xᵢ·yᵢ` in double precision.
    level1::dsdot [f32] (n: int, x: input[incx], y: input[incy]) -> double {
        c: cblas_dsdot;
        fortran: dsdot_;
        fortran_sub: dsdotsub_;
    }

    /// `α + Σ xᵢ·yᵢ`, summed in double precision.
    level1::sdsdot [f32] (n: int, alpha: scalar, x: input[incx], y: input[incy]) -> scalar {
        c: cblas_sdsdot;
        fortran: sdsdot_;
        fortran_sub: sdsdotsub_;
    }

    /// `√Σ |xᵢ|²`.
    level1::nrm2 [f32, f64, Complex32, Complex64] (n: int, x: input[incx]) -> real {
        c: cblas_snrm2, cblas_dnrm2, cblas_scnrm2, cblas_dznrm2;
        fortran: snrm2_, dnrm2_, scnrm2_, dznrm2_;
        fortran_sub: snrm2sub_, dnrm2sub_, scnrm2sub_, dznrm2sub_;
    }

    /// `Σ |re xᵢ| + |im xᵢ|`.
    level1::asum [f32, f64, Complex32, Complex64] (n: int, x: input[incx]) -> real {
        c: cblas_sasum, cblas_dasum, cblas_scasum, cblas_dzasum;
        fortran: sasum_, dasum_, scasum_, dzasum_;
        fortran_sub: sasumsub_, dasumsub_, scasumsub_, dzasumsub_;
    }

    /// The position of the largest `|re xᵢ| + |im xᵢ|`.
    level1::extreme::<_, true> [f32, f64, Complex32, Complex64] (n: int, x: input[incx]) -> index {
        c: cblas_isamax, cblas_idamax, cblas_icamax, cblas_izamax;
        fortran: isamax_, idamax_, icamax_, izamax_;
        fortran_sub: isamaxsub_, idamaxsub_, icamaxsub_, izamaxsub_;
    }

    /// The position of the smallest `|re xᵢ| + |im xᵢ|`.
    level1::extreme::<_, false> [f32, f64, Complex32, Complex64] (n: int, x: input[incx]) -> index {
        c: cblas_isamin, cblas_idamin, cblas_icamin, cblas_izamin;
        fortran: isamin_, idamin_, icamin_, izamin_;
    }

    /// `|re z| + |im z|`.
    level1::abs1 [Complex32, Complex64] (z: scalar) -> real {
        c: cblas_scabs1, cblas_dcabs1;
        fortran: scabs1_, dcabs1_;
        fortran_sub: scabs1sub_, dcabs1sub_;
    }

    /// `x ← α·x`.
    level1::scal [f32, f64, Complex32, Complex64] (n: int, alpha: scalar, x: output[incx]) -> () {
        c: cblas_sscal, cblas_dscal, cblas_cscal, cblas_zscal;
        fortran: sscal_, dscal_, cscal_, zscal_;
    }

    /// `x ← α·x` with a real α.
    level1::scal_real [Complex32, Complex64] (n: int, alpha: real, x: output[incx]) -> () {
        c: cblas_csscal, cblas_zdscal;
        fortran: csscal_, zdscal_;
    }

    /// `y ← α·x + y`.
    level1::axpy [f32, f64, Complex32, Complex64] (
        n: int, alpha: scalar, x: input[incx], y: output[incy]
    ) -> () {
        c: cblas_saxpy, cblas_daxpy, cblas_caxpy, cblas_zaxpy;
        fortran: saxpy_, daxpy_, caxpy_, zaxpy_;
    }

    /// `y ← α·x + β·y`.
    level1::axpby [f32, f64, Complex32, Complex64] (
        n: int, alpha: scalar, x: input[incx], beta: scalar, y: output[incy]
    ) -> () {
        c: cblas_saxpby, cblas_daxpby, cblas_caxpby, cblas_zaxpby;
        fortran: saxpby_, daxpby_, caxpby_, zaxpby_;
    }

    /// `y ← x`.
    level1::copy [f32, f64, Complex32, Complex64] (n: int, x: input[incx], y: output[incy]) -> () {
        c: cblas_scopy, cblas_dcopy, cblas_ccopy, cblas_zcopy;
        fortran: scopy_, dcopy_, ccopy_, zcopy_;
    }

    /// `x ↔ y`.
    level1::swap [f32, f64, Complex32, Complex64] (n: int, x: output[incx], y: output[incy]) -> () {
        c: cblas_sswap, cblas_dswap, cblas_cswap, cblas_zswap;
        fortran: sswap_, dswap_, cswap_, zswap_;
    }

    /// `(x, y) ← (c·x + s·y, c·y − s·x)`.
    level1::rot [f32, f64, Complex32, Complex64] (
        n: int, x: output[incx], y: output[incy], c: real, s: real
    ) -> () {
        c: cblas_srot, cblas_drot, cblas_csrot, cblas_zdrot;
        fortran: srot_, drot_, csrot_, zdrot_;
    }

    /// The rotation that zeroes `b`.
    level1::rotg [f32, f64, Complex32, Complex64] (
        a: variable, b: variable, c: real_variable, s: variable
    ) -> () {
        c: cblas_srotg, cblas_drotg, cblas_crotg, cblas_zrotg;
        fortran: srotg_, drotg_, crotg_, zrotg_;
    }

    /// Applies a modified rotation.
    level1::rotm [f32, f64] (n: int, x: output[incx], y: output[incy], param: pointer) -> () {
        c: cblas_srotm, cblas_drotm;
        fortran: srotm_, drotm_;
    }

    /// The modified rotation that zeroes `y1`.
    level1::rotmg [f32, f64] (
        d1: variable, d2: variable, x1: variable, y1: scalar, param: variable
    ) -> () {
        c: cblas_srotmg, cblas_drotmg;
        fortran: srotmg_, drotmg_;
    }
}
