//! The α and β of the routines.

use std::ops::{Div, Neg};
use std::ptr;

use ferroblas_kernels as kernels;
use num_complex::Complex;

use crate::op::{Factor, Home};
use crate::{DeviceScalar, Real, Scalar};

pub(crate) mod sealed {
    use crate::op::Factor;

    /// Keeps the crate's own type out of a public signature.
    pub struct Opaque<'a, T>(pub(crate) Factor<'a, T>);

    pub trait Sealed<T> {
        fn opaque<'a>(self) -> Opaque<'a, T>
        where
            Self: 'a;
    }
}

/// A multiplier of type `T`: a `T`, a [`&DeviceScalar<T>`](DeviceScalar) or a [`Quotient`] of
/// device scalars, or for a complex `T` any of those of its real type.
///
/// ```
/// # let blas = ferroblas::Blas::new()?;
/// let (x, mut y) = (blas.vector(&[1.0, 0.0])?, blas.vector(&[3.0, 4.0])?);
/// let (mut xy, mut xx) = (blas.scalar(0.0)?, blas.scalar(0.0)?);
/// blas.dot_into(&x, &y, &mut xy)?;
/// blas.dot_into(&x, &x, &mut xx)?;
/// blas.axpy(-(&xy / &xx), &x, &mut y)?; // y loses its part along x; nothing has waited
/// assert_eq!(y.to_vec()?, [0.0, 4.0]);
/// # Ok::<(), ferroblas::Error>(())
/// ```
pub trait Coefficient<T>: sealed::Sealed<T> {}

impl<T, C: sealed::Sealed<T>> Coefficient<T> for C {}

/// `-&a`, `&a / &b`, `a.recip()` or a negation of those: device scalars combined when a routine runs.
#[derive(Clone, Copy, Debug)]
pub struct Quotient<'a, T: Scalar> {
    sign: T,
    numerator: Option<&'a DeviceScalar<T>>,
    denominator: Option<&'a DeviceScalar<T>>,
}

impl<T: Scalar> DeviceScalar<T> {
    /// `1 / self` as a coefficient.
    pub fn recip(&self) -> Quotient<'_, T> {
        Quotient { sign: T::ONE, numerator: None, denominator: Some(self) }
    }

    fn quotient(&self) -> Quotient<'_, T> {
        Quotient { sign: T::ONE, numerator: Some(self), denominator: None }
    }
}

impl<'a, T: Scalar> Neg for &'a DeviceScalar<T> {
    type Output = Quotient<'a, T>;

    fn neg(self) -> Self::Output {
        -self.quotient()
    }
}

impl<T: Scalar> Neg for Quotient<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { sign: -self.sign, ..self }
    }
}

impl<'a, T: Scalar> Div for &'a DeviceScalar<T> {
    type Output = Quotient<'a, T>;

    fn div(self, denominator: Self) -> Self::Output {
        Quotient { denominator: Some(denominator), ..self.quotient() }
    }
}

impl<'a, T: Scalar> Quotient<'a, T> {
    /// Scalars of a CPU handle are read here, so only those on a GPU stay unknown.
    fn factor(self) -> Factor<'a, T> {
        let locate = |scalar: Option<&'a DeviceScalar<T>>| {
            let Some(scalar) = scalar.map(|scalar| scalar.view().named("")) else {
                return (None, ptr::null(), Home::Host);
            };
            match scalar.place.home() {
                // SAFETY: the scalar is borrowed, and in host memory.
                Home::Host => (Some(unsafe { *scalar.mat.origin }), ptr::null(), Home::Host),
                gpu => (None, scalar.mat.origin.cast_const(), gpu),
            }
        };
        let (top, numerator, top_home) = locate(self.numerator);
        let (bottom, denominator, bottom_home) = locate(self.denominator);
        let known = top.map_or(self.sign, |top| top.scaled(self.sign));
        let known = kernels::Coefficient::new(bottom.map_or(known, |bottom| known.divide(bottom)));
        Factor {
            value: kernels::Coefficient { numerator, denominator, ..known },
            homes: [top_home, bottom_home],
        }
    }
}

macro_rules! coefficients {
    ($($type:ty as $scalar:ty where [$($bounds:tt)*], |$value:ident| $factor:expr;)*) => {$(
        impl<T> sealed::Sealed<$scalar> for $type where $($bounds)* {
            #[inline(always)]
            fn opaque<'a>(self) -> sealed::Opaque<'a, $scalar>
            where
                Self: 'a,
            {
                let $value = self;
                sealed::Opaque($factor)
            }
        }
    )*};
}

coefficients! {
    T as T where [T: Scalar], |value| Factor::known(value);
    &DeviceScalar<T> as T where [T: Scalar], |scalar| scalar.quotient().factor();
    Quotient<'_, T> as T where [T: Scalar], |quotient| quotient.factor();
    T as Complex<T> where [T: Real, Complex<T>: Scalar<Real = T>], |value| real(value);
    &DeviceScalar<T> as Complex<T> where [T: Real, Complex<T>: Scalar<Real = T>], |scalar| real(scalar);
    Quotient<'_, T> as Complex<T> where [T: Real, Complex<T>: Scalar<Real = T>], |quotient| real(quotient);
}

/// A coefficient as operations hold it.
#[inline(always)]
pub(crate) fn factor<'a, T>(coefficient: impl Coefficient<T> + 'a) -> Factor<'a, T> {
    coefficient.opaque().0
}

/// A real coefficient as operations on `T` hold it.
#[inline(always)]
pub(crate) fn real<'a, T: Scalar>(coefficient: impl Coefficient<T::Real> + 'a) -> Factor<'a, T> {
    let Factor { value, homes } = factor(coefficient);
    let value = kernels::Coefficient {
        factor: T::from_real(value.factor),
        numerator: value.numerator.cast(),
        denominator: value.denominator.cast(),
        points_to_reals: true,
    };
    Factor { value, homes }
}
