//! Every type of coefficient with every other, and quotients that are hard to compute.

use ferroblas::{Blas, Coefficient, Complex32, Complex64};
use ferroblas_testkit::{Estimate, Format};
use proptest::prelude::*;

use crate::harness::{Context, Engine, Result, Suite, Test, Tested, check_all, number, tests};

pub fn register(suite: &mut Suite) {
    tests!(suite, "coefficient", Engine::is_any, every_pair_of_types);
    tests!(suite, "coefficient", Engine::is_any, <T> extreme_quotients, follows_the_stream);
}

fn every_pair_of_types(test: &Test) -> Result<()> {
    let (blas, z) = (test.blas(), Complex32::new);
    let (complex, real) = (blas.scalar(z(1.0, 2.0))?, blas.scalar(4.0_f32)?);
    let (divisor, real_divisor) = (blas.scalar(z(0.0, 2.0))?, blas.scalar(-2.0_f32)?);
    macro_rules! each {
        (|$name:ident| $body:expr) => {
            each!($name, $body;
                (z(3.0, -1.0), z(3.0, -1.0)),
                (5.0_f32, z(5.0, 0.0)),
                (&complex, z(1.0, 2.0)),
                (&real, z(4.0, 0.0)),
                (-(&complex / &divisor), z(-1.0, 0.5)),
                (&real / &real_divisor, z(-2.0, 0.0))
            )
        };
        ($name:ident, $body:expr; $($pair:expr),*) => {{ $({ let $name = $pair; $body; })* }};
    }
    each!(|alpha| each!(|beta| check_pair(blas, alpha, beta)?));
    Ok(())
}

/// Each coefficient comes with its value.
fn check_pair<A, B>(blas: &Blas, alpha: (A, Complex32), beta: (B, Complex32)) -> Result<()>
where
    A: Coefficient<Complex32> + Copy,
    B: Coefficient<Complex32> + Copy,
{
    let (x, y) = (Complex32::new(1.0, -2.0), Complex32::new(3.0, 1.0));
    let (a, b) = (blas.matrix(2, 2, &[x; 4])?, blas.matrix(2, 2, &[Complex32::new(0.5, 0.0); 4])?);
    let mut c = blas.batch(2, 2, 4, &[y; 16])?;
    blas.geam_in_place(alpha.0, &a, beta.0, c.matrix_mut(0))?;
    blas.gemm(alpha.0, &a, &b, beta.0, c.matrix_mut(1))?;
    blas.gemm_batched(alpha.0, a.broadcast(2), b.broadcast(2), beta.0, c.slice_mut(2..))?;
    check_all(&c.to_vec()?, |_| alpha.1 * x + beta.1 * y).context(std::any::type_name::<(A, B)>())
}

/// Complex division neither overflows nor underflows on the way to a representable result.
fn extreme_quotients<T: Tested>(test: &Test) -> Result<()> {
    let (blas, format) = (test.blas(), T::FORMAT);
    let (bottom, top) = (format.min_subnormal().log2() + 2.0, format.max.log2() - 2.0);
    let exponents = prop_oneof![bottom..top, bottom..bottom + 30.0, top - 2.0..top, -2.0..2.0];
    let any =
        || (exponents.clone(), 0.0..std::f64::consts::TAU).prop_map(move |it| polar(format, it));
    test.for_all("", test.cases() * 4, (any(), any()), |(numerator, denominator)| {
        let (top, bottom) =
            (blas.scalar(T::narrow(numerator))?, blas.scalar(T::narrow(denominator))?);
        let mut one = blas.scalar(T::ONE)?;
        blas.scal(&top / &bottom, one.view_mut())?;
        let expected = Estimate::from(numerator).over(denominator).expected(format);
        expected
            .check(one.get()?.widen())
            .with_context(|| format!("{numerator:e} / {denominator:e}"))
    })
}

fn polar(format: Format, (exponent, angle): (f64, f64)) -> Complex64 {
    let angle = if format.is_complex { angle } else { 0.0 };
    format.round(Complex64::from_polar(exponent.exp2(), angle))
}

/// A scalar has the value that the calls before gave it, and not that which later ones do.
fn follows_the_stream<T: Tested>(test: &Test) -> Result<()> {
    let blas = test.blas();
    let (mut x, mut sum) =
        (blas.vector(&[T::ONE; 1000])?, blas.scalar(number::<T::Real>(f64::NAN))?);
    let mut factor = blas.scalar(T::ONE)?;
    for _ in 0..3 {
        blas.scal(number::<T>(2.0), factor.view_mut())?;
        blas.scal(&factor, &mut x)?;
    }
    check_all(&x.to_vec()?, |_| number(64.0))?;
    blas.asum_into(x.slice(..2), &mut sum)?;
    blas.scal_real(sum.recip(), &mut x)?;
    blas.asum_into(&x, &mut sum)?;
    check_all(&[sum.get()?], |_| number(500.0))
}
