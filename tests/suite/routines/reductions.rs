//! Level 1 routines that give one value, and their `_into` forms.

use std::fmt::Debug;

use ferroblas::{Blas, DeviceIndex, DeviceScalar};
use ferroblas_testkit::strategy::Values;
use ferroblas_testkit::{Complex64, Estimate, Expected, Format, Number, reduce};

use super::Routine;
use crate::harness::{Case, Lent, Operand, Result, Shape, Sizes, Stored, Tested, ensure, run};

type Unary<T, R> = fn(&Blas, &Lent<'_, T>) -> ferroblas::Result<R>;
type Binary<T> = fn(&Blas, &Lent<'_, T>, &Lent<'_, T>) -> ferroblas::Result<T>;

pub fn routines<T: Tested>() -> Vec<Routine> {
    let (never, flushed) = (|_| false, Values::has_subnormals);
    vec![
        dot::<T>("dot", false, |blas, x, y| blas.dot(x, y)),
        dot::<T>("dot_into", false, |blas, x, y| scalar(blas, |it| blas.dot_into(x, y, it))),
        dot::<T>("dotc", true, |blas, x, y| blas.dotc(x, y)),
        dot::<T>("dotc_into", true, |blas, x, y| scalar(blas, |it| blas.dotc_into(x, y, it))),
        norm::<T>("asum", reduce::asum, never, |blas, x| blas.asum(x)),
        norm::<T>("asum_into", reduce::asum, never, |blas, x| {
            scalar(blas, |it| blas.asum_into(x, it))
        }),
        norm::<T>("nrm2", reduce::nrm2, flushed, |blas, x| blas.nrm2(x)),
        norm::<T>("nrm2_into", reduce::nrm2, flushed, |blas, x| {
            scalar(blas, |it| blas.nrm2_into(x, it))
        }),
        search::<T>("amax", reduce::amax, |blas, x| blas.amax(x)),
        search::<T>("amax_into", reduce::amax, |blas, x| index(blas, |it| blas.amax_into(x, it))),
        search::<T>("amin", reduce::amin, |blas, x| blas.amin(x)),
        search::<T>("amin_into", reduce::amin, |blas, x| index(blas, |it| blas.amin_into(x, it))),
    ]
}

/// What `write` leaves in a scalar that held something else.
fn scalar<R: Stored>(
    blas: &Blas,
    write: impl FnOnce(&mut DeviceScalar<R>) -> ferroblas::Result<()>,
) -> ferroblas::Result<R> {
    let mut result = blas.scalar(R::narrow(Complex64::new(-1e30, 1e30)))?;
    write(&mut result).and_then(|()| result.get())
}

/// What `write` leaves in an index that held something else.
fn index(
    blas: &Blas,
    write: impl FnOnce(&mut DeviceIndex) -> ferroblas::Result<()>,
) -> ferroblas::Result<Option<usize>> {
    let mut result = blas.index()?;
    blas.amax_into(&[0.0_f32, 0.0, 1.0], &mut result)?;
    write(&mut result).and_then(|()| result.get())
}

fn dot<T: Tested>(name: &'static str, conjugates: bool, call: Binary<T>) -> Routine {
    Routine::new(name, Sizes::VECTOR, move |case| {
        let vector = |name| Operand::<T>::input(case, Shape::vector(name, case.dims[0]));
        let (x, y) = (vector("x")?, vector("y")?);
        let result = run::<T, T, _, _, _>([&x, &y], [], &|[x, y], []| call(case.blas(), x, y))?;
        let x = if conjugates { &x.before[0].conj() } else { &x.before[0] };
        let dot = Estimate::dot(x.column(0).1, y.before[0].column(0).1);
        Ok(dot.expected(T::FORMAT).check(result.widen())?)
    })
}

fn norm<T: Tested>(
    name: &'static str,
    reference: fn(Format, &[Complex64]) -> Expected,
    troubles_cublas: fn(Values) -> bool,
    call: Unary<T, T::Real>,
) -> Routine {
    Routine::new(name, Sizes::VECTOR, move |case| {
        let (x, result) = of_one_vector(case, troubles_cublas, call)?;
        Ok(reference(T::FORMAT, &x).check(result.widen())?)
    })
}

fn search<T: Tested>(
    name: &'static str,
    reference: fn(Format, &[Complex64]) -> Option<usize>,
    call: Unary<T, Option<usize>>,
) -> Routine {
    Routine::new(name, Sizes::VECTOR, move |case| {
        let (x, result) = of_one_vector(case, |values| values == Values::FewNan, call)?;
        let expected = reference(T::FORMAT, &x);
        let show = |at: Option<usize>| at.map(|at| (at, x.get(at).map(|&it| T::narrow(it))));
        ensure!(result == expected, "got {:?}, expected {:?}", show(result), show(expected));
        Ok(())
    })
}

fn of_one_vector<T: Tested, R: Debug>(
    case: &Case,
    troubles_cublas: fn(Values) -> bool,
    call: Unary<T, R>,
) -> Result<(Vec<Complex64>, R)> {
    let x = Operand::input(case, Shape { troubles_cublas, ..Shape::vector("x", case.dims[0]) })?;
    let result = run::<T, T, _, _, _>([&x], [], &|[x], []| call(case.blas(), x))?;
    Ok((x.before[0].column(0).1.to_vec(), result))
}
