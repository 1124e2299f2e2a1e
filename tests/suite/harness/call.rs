//! Calling a routine with coefficients of every type, from one line that names its arguments.

use ferroblas::{Blas, Coefficient, DeviceScalar, Exclusive, Quotient, Scalar};
use ferroblas_testkit::strategy::Values;
use ferroblas_testkit::{Complex64, Format, Matrix, Number};

use super::case::{Expression, Multiplier};
use super::{Case, Lent, Operand, Result, Shape, Style, Tested, run};

/// The [`Call`] of a routine on `T`, as in `call!(herk(real_alpha, a, real_beta, c))`. Its arguments
/// are fields of [`Arguments`]; `real_alpha` and `real_beta` are for parameters that must be real.
macro_rules! call {
    ($routine:ident($($argument:ident),*)) => {{
        use $crate::harness::{Call, Style, argument};
        Call::<T> {
            name: stringify!($routine),
            arguments: &[$(stringify!($argument)),*],
            invoke: |blas, style, it| match style {
                Style::Value => blas.$routine::<T>($(argument!(it.$argument, value, real)),*),
                Style::Real => blas.$routine::<T>($(argument!(it.$argument, real, real)),*),
                Style::Scalar => blas.$routine::<T>($(argument!(it.$argument, scalar, real_scalar)),*),
                Style::RealScalar => {
                    blas.$routine::<T>($(argument!(it.$argument, promoted_scalar, real_scalar)),*)
                }
            },
        }
    }};
}

macro_rules! argument {
    ($it:ident.alpha, $any:ident, $real:ident) => {
        $it.alpha.$any()
    };
    ($it:ident.beta, $any:ident, $real:ident) => {
        $it.beta.$any()
    };
    ($it:ident.real_alpha, $any:ident, $real:ident) => {
        $it.alpha.$real()
    };
    ($it:ident.real_beta, $any:ident, $real:ident) => {
        $it.beta.$real()
    };
    ($it:ident.$operand:ident, $any:ident, $real:ident) => {
        $it.$operand
    };
}

pub(crate) use {argument, call};

/// Two coefficients, two inputs and two outputs, of which a routine takes some.
pub struct Arguments<'a, 'b, 'c, T: Tested> {
    pub alpha: &'a Held<T>,
    pub beta: &'a Held<T>,
    pub a: &'a Lent<'b, T>,
    pub b: &'a Lent<'b, T>,
    pub c: &'a mut Lent<'c, T, Exclusive>,
    pub d: &'a mut Lent<'c, T, Exclusive>,
}

#[derive(Clone, Copy)]
pub struct Call<T: Tested> {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    pub invoke: fn(&Blas, Style, Arguments<'_, '_, '_, T>) -> ferroblas::Result<()>,
}

/// The matrices of the operands a, b, c and d.
pub struct Outcome {
    pub before: [Vec<Matrix>; 4],
    /// Those of c and d.
    pub after: [Vec<Matrix>; 2],
}

impl<T: Tested> Call<T> {
    pub fn takes(&self, argument: &str) -> bool {
        self.arguments.contains(&argument)
    }

    /// The exact α and β of `case`. One that the routine lacks is 1.
    pub fn coefficients(&self, case: &Case) -> [Complex64; 2] {
        self.formats(case).map(|(multiplier, format)| {
            format.map_or(Complex64::ONE, |format| value(case, multiplier, format))
        })
    }

    /// Makes the operands among a, b, c and d that the routine takes, and [`run`]s it.
    pub fn run(&self, case: &Case, shapes: [Option<Shape>; 4]) -> Result<Outcome> {
        let make = |index: usize| match shapes[index]
            .filter(|_| self.takes(["a", "b", "c", "d"][index]))
        {
            Some(shape) => Operand::new(case, shape, index >= 2, &mut |_| {}),
            None => Ok(Operand::absent(case)),
        };
        let (a, b, mut c, mut d) = (make(0)?, make(1)?, make(2)?, make(3)?);
        let [alpha, beta] = self.formats(case);
        let (alpha, beta) = (&Held::new(case, "α", alpha)?, &Held::new(case, "β", beta)?);
        run([&a, &b], [&mut c, &mut d], &|[a, b], [c, d]| {
            (self.invoke)(case.blas(), case.style, Arguments { alpha, beta, a, b, c, d })
        })?;
        Ok(Outcome { before: [a.before, b.before, c.before, d.before], after: [c.after, d.after] })
    }

    /// α and β, each with the type that it is passed as, if it is.
    fn formats(&self, case: &Case) -> [(Multiplier, Option<Format>); 2] {
        let is_real = matches!(case.style, Style::Real | Style::RealScalar);
        [(0, "alpha", "real_alpha"), (1, "beta", "real_beta")].map(|(index, any, real)| {
            let format = if is_real || self.takes(real) { T::Real::FORMAT } else { T::FORMAT };
            (case.multipliers[index], (self.takes(any) || self.takes(real)).then_some(format))
        })
    }
}

/// The value nearest to the multiplier's that its expression gives with no rounding.
fn value(case: &Case, multiplier: Multiplier, format: Format) -> Complex64 {
    let mut value = format.round(multiplier.value);
    if case.variations.iter().all(|variation| variation.values == Values::Integers) {
        // Sums then stay exact.
        let away_from_zero = |part: f64| part.abs().ceil().copysign(part);
        value = Complex64::new(away_from_zero(value.re), away_from_zero(value.im));
    }
    let is_scalar = matches!(case.style, Style::Scalar | Style::RealScalar);
    if is_scalar && multiplier.expression == Expression::Reciprocal && value.is_finite() {
        // These have exact reciprocals; that of zero is infinity.
        let real = value.re.abs().ceil().min(2.0).copysign(value.re);
        value = if value.im == 0.0 { real.into() } else { Complex64::new(0.0, 2.0) };
    }
    value
}

/// A coefficient, ready to be passed in the case's [`Style`].
pub struct Held<T: Tested> {
    value: T,
    scalars: Option<Scalars<T>>,
    real_scalars: Option<Scalars<T::Real>>,
}

impl<T: Tested> Held<T> {
    fn new(case: &Case, name: &str, given: (Multiplier, Option<Format>)) -> Result<Self> {
        let mut held = Self { value: T::ONE, scalars: None, real_scalars: None };
        let (multiplier, Some(format)) = given else { return Ok(held) };
        let value = value(case, multiplier, format);
        held.value = T::narrow(value);
        let mut note = format!("{name} = {} as {:?}", held.value, case.style);
        if matches!(case.style, Style::Scalar | Style::RealScalar) {
            let Multiplier { expression, on_host, .. } = multiplier;
            note += &format!(" {expression:?}{}", if on_host { " of a CPU handle" } else { "" });
            let blas = if on_host { &Blas::cpu() } else { case.blas() };
            if format.is_complex || !T::IS_COMPLEX {
                held.scalars = Some(Scalars::new(blas, expression, value)?);
            }
            if !format.is_complex {
                held.real_scalars = Some(Scalars::new(blas, expression, value)?);
            }
        }
        case.note(note);
        Ok(held)
    }

    pub fn value(&self) -> T {
        self.value
    }

    pub fn real(&self) -> T::Real {
        self.value.re()
    }

    pub fn scalar(&self) -> Quotient<'_, T> {
        self.scalars.as_ref().expect("the style has scalars").quotient()
    }

    pub fn real_scalar(&self) -> Quotient<'_, T::Real> {
        self.real_scalars.as_ref().expect("the style has real scalars").quotient()
    }

    pub fn promoted_scalar(&self) -> impl Coefficient<T> {
        T::real_coefficient(self.real_scalar())
    }
}

/// The device scalars of an [`Expression`].
struct Scalars<T: Scalar>(Expression, Vec<DeviceScalar<T>>);

impl<T: Scalar + Number> Scalars<T> {
    fn new(blas: &Blas, expression: Expression, value: Complex64) -> Result<Self> {
        // Dividing by either is exact.
        let denominator = if T::IS_COMPLEX { Complex64::new(0.0, 2.0) } else { (-4.0).into() };
        let parts = match expression {
            Expression::Plain => vec![value],
            Expression::Negation => vec![-value],
            Expression::Quotient => vec![value * denominator, denominator],
            Expression::Reciprocal if value == Complex64::ZERO => vec![f64::INFINITY.into()],
            Expression::Reciprocal => vec![value.inv()],
        };
        let scalars = parts.into_iter().map(|part| blas.scalar(T::narrow(part)));
        Ok(Self(expression, scalars.collect::<Result<_, _>>()?))
    }

    fn quotient(&self) -> Quotient<'_, T> {
        match self {
            // This is `&scalar` in the type of the others.
            Self(Expression::Plain, scalars) => -(-&scalars[0]),
            Self(Expression::Negation, scalars) => -&scalars[0],
            Self(Expression::Quotient, scalars) => &scalars[0] / &scalars[1],
            Self(Expression::Reciprocal, scalars) => scalars[0].recip(),
        }
    }
}
