//! The routines of the standard, and calls to them through the Fortran ABI.

use std::ffi::c_void;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{mem, ptr};

use ferroblas::{Real, Scalar};

/// A routine, whatever its signature.
pub type Function = unsafe extern "C" fn();

pub struct Routine {
    /// 0 for the routines that make a rotation.
    pub level: u8,
    pub name: &'static str,
    /// Fortran's names for the types s, d, c and z, or "_" where there is none.
    pub symbols: [&'static str; 4],
    /// Our functions of those names.
    pub ours: [Option<Function>; 4],
    /// Fortran's arguments, with each flag as its possible letters. The outputs are the vectors `c`
    /// and `d`, the matrix `cm`, the packed `cp`, and the single elements `c1` to `c4`.
    pub arguments: &'static str,
}

macro_rules! ours {
    (_) => {
        None
    };
    ($symbol:ident) => {
        // SAFETY: the address is only called with the routine's own signature.
        Some(unsafe {
            mem::transmute::<*const (), Function>(ferroblas_cblas::$symbol as *const ())
        })
    };
}

macro_rules! routines {
    ($($level:literal $name:ident [$($symbol:tt)*] $arguments:literal)*) => {
        pub static ROUTINES: &[Routine] = &[$(Routine {
            level: $level,
            name: stringify!($name),
            symbols: [$(stringify!($symbol)),*],
            ours: [$(ours!($symbol)),*],
            arguments: $arguments,
        }),*];
    };
}

routines! {
    0 rotg [srotg_ drotg_ crotg_ zrotg_] "c c2 c3 c1"
    0 rotmg [srotmg_ drotmg_ _ _] "c c2 c1 c3 c4"
    1 amax [isamax_ idamax_ icamax_ izamax_] "n x inc"
    1 asum [sasum_ dasum_ scasum_ dzasum_] "n x inc"
    1 nrm2 [snrm2_ dnrm2_ scnrm2_ dznrm2_] "n x inc"
    1 dot [sdot_ ddot_ cdotu_ zdotu_] "n x inc y inc"
    1 dotc [_ _ cdotc_ zdotc_] "n x inc y inc"
    1 axpy [saxpy_ daxpy_ caxpy_ zaxpy_] "n alpha x inc c inc"
    1 scal [sscal_ dscal_ cscal_ zscal_] "n alpha c inc"
    1 scal_real [_ _ csscal_ zdscal_] "n real c inc"
    1 copy [scopy_ dcopy_ ccopy_ zcopy_] "n x inc c inc"
    1 swap [sswap_ dswap_ cswap_ zswap_] "n c inc d inc"
    1 rot [srot_ drot_ csrot_ zdrot_] "n c inc d inc cos sin"
    1 rotm [srotm_ drotm_ _ _] "n c inc d inc param"
    2 gemv [sgemv_ dgemv_ cgemv_ zgemv_] "NTC n n alpha a n x inc beta c inc"
    2 gbmv [sgbmv_ dgbmv_ cgbmv_ zgbmv_] "NTC n n k k alpha a band x inc beta c inc"
    2 hemv [ssymv_ dsymv_ chemv_ zhemv_] "LU n alpha a n x inc beta c inc"
    2 hbmv [ssbmv_ dsbmv_ chbmv_ zhbmv_] "LU n k alpha a band x inc beta c inc"
    2 hpmv [sspmv_ dspmv_ chpmv_ zhpmv_] "LU n alpha ap x inc beta c inc"
    2 trmv [strmv_ dtrmv_ ctrmv_ ztrmv_] "LU NTC NU n a n c inc"
    2 tbmv [stbmv_ dtbmv_ ctbmv_ ztbmv_] "LU NTC NU n k a band c inc"
    2 tpmv [stpmv_ dtpmv_ ctpmv_ ztpmv_] "LU NTC NU n ap c inc"
    2 trsv [strsv_ dtrsv_ ctrsv_ ztrsv_] "LU NTC NU n a n c inc"
    2 tbsv [stbsv_ dtbsv_ ctbsv_ ztbsv_] "LU NTC NU n k a band c inc"
    2 tpsv [stpsv_ dtpsv_ ctpsv_ ztpsv_] "LU NTC NU n ap c inc"
    2 ger [sger_ dger_ cgeru_ zgeru_] "n n alpha x inc y inc cm n"
    2 gerc [_ _ cgerc_ zgerc_] "n n alpha x inc y inc cm n"
    2 her [ssyr_ dsyr_ cher_ zher_] "LU n real x inc cm n"
    2 hpr [sspr_ dspr_ chpr_ zhpr_] "LU n real x inc cp"
    2 her2 [ssyr2_ dsyr2_ cher2_ zher2_] "LU n alpha x inc y inc cm n"
    2 hpr2 [sspr2_ dspr2_ chpr2_ zhpr2_] "LU n alpha x inc y inc cp"
    3 gemm [sgemm_ dgemm_ cgemm_ zgemm_] "NTC NTC m n depth alpha a lda b ldb beta cm ldc"
    3 symm [ssymm_ dsymm_ csymm_ zsymm_] "LR LU m n alpha a lda b ldb beta cm ldc"
    3 hemm [_ _ chemm_ zhemm_] "LR LU m n alpha a lda b ldb beta cm ldc"
    3 syrk [ssyrk_ dsyrk_ csyrk_ zsyrk_] "LU NT n depth alpha b ldb beta cm ldc"
    3 herk [_ _ cherk_ zherk_] "LU NC n depth real b ldb beta cm ldc"
    3 syr2k [ssyr2k_ dsyr2k_ csyr2k_ zsyr2k_] "LU NT n depth alpha a lda b ldb beta cm ldc"
    3 her2k [_ _ cher2k_ zher2k_] "LU NC n depth alpha a lda b ldb beta cm ldc"
    3 trmm [strmm_ dtrmm_ ctrmm_ ztrmm_] "LR LU NTC NU m n alpha a lda cm ldc"
    3 trsm [strsm_ dtrsm_ ctrsm_ ztrsm_] "LR LU NTC NU m n alpha a lda cm ldc"
}

impl Routine {
    pub fn takes(&self, argument: &str) -> bool {
        self.arguments.split(' ').any(|it| it == argument)
    }

    /// The possible letters of each flag.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        self.arguments.split(' ').filter(|it| is_flag(it))
    }

    /// Which of `chosen`, a letter for each flag, is for the first whose letters start with `letters`.
    pub fn flag(&self, chosen: &str, letters: &str) -> Option<char> {
        self.flags().zip(chosen.chars()).find(|(all, _)| all.starts_with(letters)).map(|it| it.1)
    }

    /// The address of each argument: a flag's in `chosen`, and any other's from `named`.
    pub fn addresses(
        &self,
        chosen: &str,
        named: impl Fn(&str) -> *const c_void,
    ) -> Vec<*const c_void> {
        let mut letters = chosen.as_bytes().iter();
        let argument = |name| match is_flag(name) {
            true => address(letters.next().expect("each flag has a letter")),
            false => named(name),
        };
        self.arguments.split(' ').map(argument).collect()
    }
}

fn is_flag(argument: &str) -> bool {
    argument.starts_with(char::is_uppercase)
}

pub fn address<T>(value: &T) -> *const c_void {
    ptr::from_ref(value).cast()
}

pub fn number<T: Scalar>(re: f64, im: f64) -> T {
    T::from_parts(Real::from_f64(re), Real::from_f64(im))
}

/// A routine with the addresses of its arguments, to be called `calls` times.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub function: Function,
    pub arguments: &'a [*const c_void],
    pub calls: usize,
}

impl Call<'_> {
    /// # Safety
    /// The function takes these arguments and returns an `R`.
    pub unsafe fn repeat<R>(self, mut keep: impl FnMut(R)) -> Duration {
        let start = Instant::now();
        macro_rules! by_count {
            ($([$($name:ident)*])*) => {
                match *self.arguments {
                    $([$($name),*] => {
                        type Typed<R> = unsafe extern "C" fn($($name: *const c_void),*) -> R;
                        // SAFETY: the caller's.
                        unsafe {
                            let function = mem::transmute::<Function, Typed<R>>(black_box(self.function));
                            (0..self.calls).for_each(|_| keep(function($($name),*)));
                        }
                    })*
                    _ => unreachable!("no routine has that many arguments"),
                }
            };
        }
        by_count! {
            [a b c] [a b c d] [a b c d e] [a b c d e f] [a b c d e f g] [a b c d e f g h]
            [a b c d e f g h i] [a b c d e f g h i j] [a b c d e f g h i j k]
            [a b c d e f g h i j k l] [a b c d e f g h i j k l m]
        }
        start.elapsed()
    }
}
