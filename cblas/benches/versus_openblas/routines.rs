//! The routines of the standard, and the cases that they are timed on.

use std::{fmt, mem};

use crate::fortran::Function;

/// Powers of two, and orders that end in part of a register.
const ORDERS: [usize; 11] = [4, 7, 16, 31, 64, 100, 129, 256, 511, 1024, 2048];
/// Vectors that do not fit the nearer caches, for Level 1.
const LONG: [usize; 2] = [50_001, 1 << 21];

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
    2 gbmv [sgbmv_ dgbmv_ cgbmv_ zgbmv_] "NTC n n k k alpha a ldb x inc beta c inc"
    2 hemv [ssymv_ dsymv_ chemv_ zhemv_] "LU n alpha a n x inc beta c inc"
    2 hbmv [ssbmv_ dsbmv_ chbmv_ zhbmv_] "LU n k alpha a ldb x inc beta c inc"
    2 hpmv [sspmv_ dspmv_ chpmv_ zhpmv_] "LU n alpha ap x inc beta c inc"
    2 trmv [strmv_ dtrmv_ ctrmv_ ztrmv_] "LU NTC NU n a n c inc"
    2 tbmv [stbmv_ dtbmv_ ctbmv_ ztbmv_] "LU NTC NU n k a ldb c inc"
    2 tpmv [stpmv_ dtpmv_ ctpmv_ ztpmv_] "LU NTC NU n ap c inc"
    2 trsv [strsv_ dtrsv_ ctrsv_ ztrsv_] "LU NTC NU n a n c inc"
    2 tbsv [stbsv_ dtbsv_ ctbsv_ ztbsv_] "LU NTC NU n k a ldb c inc"
    2 tpsv [stpsv_ dtpsv_ ctpsv_ ztpsv_] "LU NTC NU n ap c inc"
    2 ger [sger_ dger_ cgeru_ zgeru_] "n n alpha x inc y inc cm n"
    2 gerc [_ _ cgerc_ zgerc_] "n n alpha x inc y inc cm n"
    2 her [ssyr_ dsyr_ cher_ zher_] "LU n real x inc cm n"
    2 hpr [sspr_ dspr_ chpr_ zhpr_] "LU n real x inc cp"
    2 her2 [ssyr2_ dsyr2_ cher2_ zher2_] "LU n alpha x inc y inc cm n"
    2 hpr2 [sspr2_ dspr2_ chpr2_ zhpr2_] "LU n alpha x inc y inc cp"
    3 gemm [sgemm_ dgemm_ cgemm_ zgemm_] "NTC NTC n n n alpha a n b n beta cm n"
    3 symm [ssymm_ dsymm_ csymm_ zsymm_] "LR LU n n alpha a n b n beta cm n"
    3 hemm [_ _ chemm_ zhemm_] "LR LU n n alpha a n b n beta cm n"
    3 syrk [ssyrk_ dsyrk_ csyrk_ zsyrk_] "LU NT n n alpha b n beta cm n"
    3 herk [_ _ cherk_ zherk_] "LU NC n n real b n beta cm n"
    3 syr2k [ssyr2k_ dsyr2k_ csyr2k_ zsyr2k_] "LU NT n n alpha a n b n beta cm n"
    3 her2k [_ _ cher2k_ zher2k_] "LU NC n n alpha a n b n beta cm n"
    3 trmm [strmm_ dtrmm_ ctrmm_ ztrmm_] "LR LU NTC NU n n alpha a n cm n"
    3 trsm [strsm_ dtrsm_ ctrsm_ ztrsm_] "LR LU NTC NU n n alpha a n cm n"
}

impl Routine {
    pub fn takes(&self, argument: &str) -> bool {
        self.arguments.split(' ').any(|it| it == argument)
    }

    fn orders(&self) -> Vec<usize> {
        match self.level {
            0 => vec![ORDERS[0]],
            1 => [&ORDERS[..], &LONG].concat(),
            _ => ORDERS.to_vec(),
        }
    }

    /// Every choice of flags, each with a narrow and a wide band if there is one.
    fn variants(&self, order: usize) -> Vec<(String, Option<usize>)> {
        let widths = if self.takes("k") { vec![Some(2), Some(order / 4)] } else { vec![None] };
        let mut variants: Vec<_> = widths.into_iter().map(|width| (String::new(), width)).collect();
        for letters in self.arguments.split(' ').filter(|it| is_flag(it)) {
            let with = |letter| {
                variants.iter().map(move |(flags, width)| (format!("{flags}{letter}"), *width))
            };
            variants = letters.chars().flat_map(with).collect();
        }
        variants
    }
}

pub fn is_flag(argument: &str) -> bool {
    argument.starts_with(char::is_uppercase)
}

pub struct Case {
    pub routine: &'static Routine,
    /// The position of the type among s, d, c and z.
    pub scalar: usize,
    pub order: usize,
    /// One letter for each flag of the routine.
    pub flags: String,
    pub bandwidth: Option<usize>,
}

impl Case {
    /// Each routine in each type and order, with `every` variant or with one drawn at random.
    pub fn all(orders: &[usize], every: bool) -> Vec<Self> {
        let (mut cases, mut rng) = (Vec::new(), fastrand::Rng::with_seed(0));
        for routine in ROUTINES {
            let orders =
                if orders.is_empty() || routine.level == 0 { &routine.orders() } else { orders };
            for scalar in (0..4).filter(|&scalar| routine.ours[scalar].is_some()) {
                for &order in orders {
                    let mut variants = routine.variants(order);
                    if !every {
                        variants = vec![variants.swap_remove(rng.usize(..variants.len()))];
                    }
                    let case =
                        |(flags, bandwidth)| Self { routine, scalar, order, flags, bandwidth };
                    cases.extend(variants.into_iter().map(case));
                }
            }
        }
        cases
    }

    pub fn symbol(&self) -> &'static str {
        self.routine.symbols[self.scalar]
    }

    /// The letter of the first flag whose letters start with `letters`.
    pub fn flag(&self, letters: &str) -> Option<char> {
        let flags = self.routine.arguments.split(' ').filter(|it| is_flag(it));
        flags.zip(self.flags.chars()).find(|(all, _)| all.starts_with(letters)).map(|flag| flag.1)
    }
}

/// `L2 dtbsv LTN n=64 k=2`.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "L{} {}", self.routine.level.max(1), self.symbol().trim_end_matches('_'))?;
        if !self.flags.is_empty() {
            write!(f, " {}", self.flags)?;
        }
        if self.routine.level > 0 {
            write!(f, " n={}", self.order)?;
        }
        self.bandwidth.map_or(Ok(()), |width| write!(f, " k={width}"))
    }
}
