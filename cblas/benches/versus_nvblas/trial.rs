//! Times calls on pageable memory, and checks a sample of each result against the formula.

use std::ffi::c_int;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ferroblas::{Complex64, Real, Scalar};
use rayon::prelude::*;

use crate::case::Case;
use crate::common::{Call, Function, address, number};

const SAMPLES: usize = 3;
const CHECKED_ELEMENTS: usize = 40;
/// Real, as some routines need it to be.
const ALPHA: f64 = 0.75;
/// The elements of A are this much smaller than the others, so that a triangle is well conditioned.
const DAMPING: f64 = 1.0 / 128.0;
const DIAGONAL: f64 = 1.25;

/// Room for the operands of some cases of one type. C starts each case with the values of B.
pub struct Operands<T> {
    a: Vec<T>,
    b: Vec<T>,
    c: Vec<T>,
}

/// A matrix as the routine's formula has it.
type Elements<'a> = Box<dyn Fn(usize, usize) -> Complex64 + 'a>;

impl<T: Scalar> Operands<T> {
    pub fn new(cases: &[Case]) -> Self {
        let most = |len: fn(usize, usize, usize) -> usize| {
            cases.iter().map(|&Case { sizes: [m, n, k], .. }| len(m, n, k)).max().unwrap_or(0)
        };
        let mut rng = Rng::with_seed(0);
        let mut random = |len: usize, scale: f64| {
            let mut part = || (rng.f64() - 0.5) * scale;
            // A prime period keeps the columns different, and is quicker than drawing them all.
            let period: Vec<T> = (0..100_003).map(|_| number(part(), part())).collect();
            (0..len).into_par_iter().map(|at| period[at % period.len()]).collect()
        };
        Self {
            a: random(most(|m, n, k| k * if n == k { m.max(k) } else { m }), DAMPING),
            b: random(most(|m, n, k| m.max(k) * n), 1.0),
            c: random(most(|m, n, _| m * n), 1.0),
        }
    }

    /// The median in milliseconds, after a first call that is checked.
    ///
    /// # Safety
    /// `function` is the routine of `case`, which is one of those that the operands were made for.
    pub unsafe fn time(&mut self, case: &Case, function: Function) -> Result<f64> {
        let [m, n, k] = case.sizes;
        let [lda, ldb] = leading_dimensions(case);
        let diagonal = (0..if case.routine.takes("beta") { 0 } else { k }).map(|i| i * (lda + 1));
        let displaced = Vec::from_iter(diagonal.map(|at| (at, self.a[at])));
        displaced.iter().for_each(|&(at, _)| self.a[at] = number(DIAGONAL, 0.25));
        self.c[..m * n].copy_from_slice(&self.b[..m * n]);

        let sizes = [m, n, k, lda, ldb].map(|size| size as c_int);
        let [alpha, beta]: [T; 2] = [ALPHA, case.beta].map(|value| number(value, 0.0));
        let c = self.c.as_mut_ptr();
        let arguments = case.routine.addresses(&case.flags, |name| match name {
            "m" | "ldc" => address(&sizes[0]),
            "n" => address(&sizes[1]),
            "depth" => address(&sizes[2]),
            "lda" => address(&sizes[3]),
            "ldb" => address(&sizes[4]),
            "alpha" | "real" => address(&alpha),
            "beta" => address(&beta),
            "a" => self.a.as_ptr().cast(),
            "b" => self.b.as_ptr().cast(),
            _ => c.cast_const().cast(),
        });
        let call = Call { function, arguments: &arguments, calls: 1 };
        // SAFETY: the caller's, and no routine of Level 3 returns a value.
        let time = || unsafe { call.repeat(drop::<()>) }.as_secs_f64() * 1e3;
        time();
        self.check(case)?;
        let mut samples = [(); SAMPLES].map(|()| time());
        displaced.into_iter().for_each(|(at, value)| self.a[at] = value);
        samples.sort_by(f64::total_cmp);
        Ok(samples[SAMPLES / 2])
    }

    fn check(&self, case: &Case) -> Result<()> {
        let ([m, n, k], name) = (case.sizes, case.routine.name);
        let (before, after) = (plain(&self.b, m, 'N'), plain(&self.c, m, 'N'));
        let terms = self.terms(case);
        let is_triangle = !case.routine.takes("m");
        let mut rng = Rng::with_seed(1);
        for _ in 0..CHECKED_ELEMENTS {
            let (mut i, mut j) = (rng.usize(..m), rng.usize(..n));
            if is_triangle && (i > j) != (case.routine.flag(&case.flags, "LU") == Some('L')) {
                (i, j) = (j, i);
            }
            let products = terms.iter().flat_map(|[x, y]| (0..k).map(move |l| x(i, l) * y(l, j)));
            let (sum, size) = products.fold((Complex64::ZERO, 0.0), |(sum, size), product| {
                (sum + product, size + product.l1_norm())
            });
            let mut error = match name {
                "trsm" => sum - ALPHA * before(i, j),
                _ => ALPHA * sum + case.beta * before(i, j) - after(i, j),
            };
            if is_triangle && i == j && name.starts_with('h') {
                error.im = after(i, j).im;
            }
            let tolerance = 4.0 * (k as f64).sqrt() * T::Real::EPSILON.to_f64() * (size + 1.0);
            ensure!(error.l1_norm() <= tolerance, "{case}: element ({i}, {j}) is off by {error}");
        }
        Ok(())
    }

    /// The pairs of factors whose products make up C, or for trsm the right-hand side.
    fn terms(&self, case: &Case) -> Vec<[Elements<'_>; 2]> {
        let (name, [lda, ldb]) = (case.routine.name, leading_dimensions(case));
        let flag = |letters| case.routine.flag(&case.flags, letters);
        let is_hermitian = name.starts_with('h');
        let mirror = move |value: Complex64| if is_hermitian { value.conj() } else { value };
        let op = flag("NT").or(flag("NC")).unwrap_or('N');
        let a = || plain(&self.a, lda, op);

        if name == "gemm" {
            return vec![[a(), plain(&self.b, ldb, case.flags.as_bytes()[1].into())]];
        }
        let Some(side) = flag("LR") else {
            let b = || plain(&self.b, ldb, op);
            let pairs = if case.routine.takes("a") {
                vec![[a(), b()], [b(), a()]]
            } else {
                vec![[b(), b()]]
            };
            return pairs
                .into_iter()
                .map(|[x, y]| [x, Box::new(move |l, j| mirror(y(j, l)))])
                .collect();
        };
        let is_lower = (flag("LU") == Some('L')) == (op == 'N');
        let (a, unit) = (a(), flag("NU").map(|letter| letter == 'U'));
        let square: Elements = Box::new(move |i, j| match unit {
            Some(true) if i == j => Complex64::ONE,
            None if i == j => (a(i, i) + mirror(a(i, i))) / 2.0,
            _ if i == j || (i > j) == is_lower => a(i, j),
            Some(_) => Complex64::ZERO,
            None => mirror(a(j, i)),
        });
        let other = plain(if name == "trsm" { &self.c } else { &self.b }, ldb, 'N');
        vec![if side == 'L' { [square, other] } else { [other, square] }]
    }
}

/// Those of A and B, which have no gaps.
fn leading_dimensions(case: &Case) -> [usize; 2] {
    let [m, n, k] = case.sizes;
    let is_plain = |flag: usize| case.flags.as_bytes()[flag] == b'N';
    match case.routine.flag(&case.flags, "LR") {
        Some(_) => [k, m],
        None if case.routine.takes("m") => {
            [if is_plain(0) { m } else { k }, if is_plain(1) { k } else { n }]
        }
        None => [if is_plain(1) { n } else { k }; 2],
    }
}

/// The matrix in `memory` after the operation with the letter `op`.
fn plain<T: Scalar>(memory: &[T], ld: usize, op: char) -> Elements<'_> {
    Box::new(move |i, j| {
        let value =
            if op == 'N' { memory[i + j * ld] } else { memory[j + i * ld].conj_if(op == 'C') };
        Complex64::new(value.re().to_f64(), value.im().to_f64())
    })
}
