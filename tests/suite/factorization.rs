//! What random cases of the LU routines would miss: the orders at which kernels change, LAPACK's
//! choice among tied pivots, the neighbours of troubled matrices, and LAPACK's residual ratios on
//! ill-conditioned matrices.

use fastrand::Rng;
use ferroblas::{Complex64, Lu, Real, Singular};
use ferroblas_testkit::strategy::Values;
use ferroblas_testkit::{Band, Matrix};
use proptest::strategy::Strategy;

use crate::harness::{
    Case, Context, Engine, Result, Suite, Test, Tested, check_all, ensure, number, tests,
};
use crate::routines;

/// Both sides of each change of kernel, and the blocked orders of every type.
const ORDERS: [usize; 27] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 20, 21, 24, 25, 32, 33, 37, 42, 48, 49, 64, 75, 150,
    270,
];
/// LAPACK's testers accept residuals of this many units.
const THRESHOLD: f64 = 30.0;

pub fn register(suite: &mut Suite) {
    tests!(suite, "factorization", Engine::keeps_every_rule, <T>
        every_kernel, tied_pivots, nearly_tied_pivots, troubled_neighbours, ill_conditioned);
    tests!(suite, "factorization", Engine::is_real_gpu, <T> more_rows_than_threads);
}

/// Enough matrices for a second block of threads, which they do not fill.
fn count_for(order: usize) -> usize {
    (300 / order.pow(2)).clamp(if order <= 48 { 5 } else { 1 }, 67)
}

fn at_orders<T: Tested>(test: &Test, orders: &[usize], names: &[&str]) -> Result<()> {
    for routine in names.iter().map(|name| routines::named::<T>(name)) {
        for &order in orders {
            let cases = Case::strategy(test.engine, routine.sizes).no_shrink();
            test.for_all(&format!("{} {order}", routine.name), 1, cases, |mut case| {
                case.dims = routine.sizes.constrain([order, case.dims[1] % 6, order]);
                case.count = count_for(order);
                // An infinity or a NaN would excuse almost any result.
                case.variations.iter_mut().for_each(|it| it.values = Values::Uniform);
                routine.check(&case)
            })?;
        }
    }
    Ok(())
}

fn every_kernel<T: Tested>(test: &Test) -> Result<()> {
    let names = ["getrf_batched", "gesv_batched", "getri_batched", "inverse_batched"];
    // The last is too slow for the reference; `tied_pivots` reaches it.
    at_orders::<T>(test, &ORDERS[..ORDERS.len() - 1], &names)
}

fn more_rows_than_threads<T: Tested>(test: &Test) -> Result<()> {
    at_orders::<T>(test, &[530], &["gesv_batched"])
}

/// Each column is ±1 on an interval of rows. Elimination leaves only 0 and ±1 of such a matrix, so
/// it is exact, most searches end in a tie, and some find only zeros.
fn tied_pivots<T: Tested>(test: &Test) -> Result<()> {
    let (blas, mut rng) = (test.blas(), Rng::with_seed(test.seed("")));
    for order in ORDERS {
        let mut rows = Vec::from_iter(0..order);
        rng.shuffle(&mut rows);
        let ends = Vec::from_iter((0..order).map(|_| [(); 2].map(|()| rng.usize(..=order))));
        let a = Matrix::from_fn((order, order), Band::ALL, |row, col| {
            let [from, to] = ends[col].map(|end| f64::from(rows[row] >= end));
            (from - to).into()
        });
        let mut factors = blas.batch(order, order, 1, &a.to_vec::<T>())?;
        let (pivots, status) = blas.getrf_batched(&mut factors)?;
        let expected = eliminate(a);
        ensure!(pivots.to_vec()? == expected.pivots, "order {order}: other pivots");
        ensure!(
            factors.to_vec()? == expected.factors.to_vec::<T>(),
            "order {order}: other factors"
        );
        let zero = status.singular()?.first().map(|singular| singular.pivot);
        ensure!(zero == expected.first_zero_pivot(), "order {order}: zero pivot at {zero:?}");
    }
    Ok(())
}

/// The first column's magnitudes differ only in their last bits, which a quick search does not see.
fn nearly_tied_pivots<T: Tested>(test: &Test) -> Result<()> {
    let mut rng = Rng::with_seed(test.seed(""));
    for order in [3, 7, 16, 17, 32, 35, 50, 70] {
        let mut ranks = Vec::from_iter(0..order);
        rng.shuffle(&mut ranks);
        let mut a = Values::Uniform.matrix(T::FORMAT, (order, order), Band::ALL, 0).to_vec::<T>();
        for (element, &rank) in a.iter_mut().zip(&ranks) {
            *element = number(1.0 + rank as f64 * T::Real::EPSILON.to_f64());
        }
        let (pivots, _) =
            test.blas().getrf_batched(&mut test.blas().batch(order, order, 1, &a)?)?;
        ensure!(ranks[pivots.to_vec()?[0]] == order - 1, "order {order}: a smaller pivot");
    }
    Ok(())
}

/// A matrix gets the same bits alone as among singular, NaN and subnormal ones in a batch that
/// fills the GPU, and the status names the singular ones alone.
fn troubled_neighbours<T: Tested>(test: &Test) -> Result<()> {
    let blas = test.blas();
    let full = 15 * blas.device().map_or(1, |device| device.properties().multiprocessors as usize);
    for (order, count) in
        [(1, 600), (5, 140), (8, 20), (16, 10), (23, 10), (33, full), (53, full), (70, 5)]
    {
        let uniform = |cols| Values::Uniform.matrix(T::FORMAT, (order, cols), Band::ALL, 3);
        let (good, side, last) = (uniform(order), uniform(1).to_vec::<T>(), order - 1);
        let with = |change: &dyn Fn(usize, Complex64) -> Complex64| {
            good.map(|_, col, value| change(col, value)).to_vec::<T>()
        };
        let kinds = [
            with(&|_, value| value),
            with(&|col, value| if col == last { Complex64::ZERO } else { value }),
            with(&|col, value| if col == 0 { f64::NAN.into() } else { value }),
            with(&|_, value| value),
            with(&|col, value| if col == 0 { value * T::FORMAT.min_normal / 4.0 } else { value }),
        ];
        let results = |count: usize| -> Result<_> {
            let elements = Vec::from_iter(kinds.iter().cycle().take(count).flatten().copied());
            let mut a = blas.batch(order, order, count, &elements)?;
            let (mut inverse, mut b) =
                (a.try_clone()?, blas.batch(order, 1, count, &side.repeat(count))?);
            let singular = blas.inverse_batched(&a, &mut inverse)?.singular()?;
            let (_, solved) = blas.gesv_batched(&mut a.try_clone()?, &mut b)?;
            let (_, factorized) = blas.getrf_batched(&mut a)?;
            let expected = (1..count).step_by(5).map(|matrix| Singular { matrix, pivot: last });
            for status in [singular, solved.singular()?, factorized.singular()?] {
                ensure!(status.iter().copied().eq(expected.clone()), "order {order}: {status:?}");
            }
            Ok([a.to_vec()?, inverse.to_vec()?, b.to_vec()?])
        };
        for (alone, among) in results(1)?.iter().zip(results(count)?) {
            for (index, got) in among.chunks(alone.len()).enumerate().filter(|it| it.0 % 5 % 3 == 0)
            {
                check_all(got, |at| alone[at]).context(format!("order {order}, matrix {index}"))?;
            }
        }
    }
    Ok(())
}

/// The textbook factorisation.
fn eliminate(mut a: Matrix) -> ferroblas_testkit::Lu {
    let (order, mut pivots) = (a.shape().0, Vec::new());
    for step in 0..order {
        let size = |row: usize| a.get(row, step).l1_norm();
        let best =
            (step..order).fold(step, |best, row| if size(row) > size(best) { row } else { best });
        pivots.push(best);
        for col in 0..order {
            let (upper, lower) = (a.get(step, col), a.get(best, col));
            a.set(step, col, lower);
            a.set(best, col, upper);
        }
        let pivot = a.get(step, step);
        for row in (step + 1..order).filter(|_| pivot != Complex64::ZERO) {
            let multiplier = a.get(row, step) / pivot;
            a.set(row, step, multiplier);
            for col in step + 1..order {
                a.set(row, col, a.get(row, col) - multiplier * a.get(step, col));
            }
        }
    }
    ferroblas_testkit::Lu { factors: a, pivots }
}

/// The ratios of LAPACK's `xGET01`, `xGET02` and `xGET03`, at a condition number of 0.01/ε.
fn ill_conditioned<T: Tested>(test: &Test) -> Result<()> {
    let (blas, epsilon) = (test.blas(), T::Real::EPSILON.to_f64() / 2.0);
    for order in [4, 7, 16, 19, 30, 41, 50, 100, 140] {
        let (shape, n) = ((order, order), order as f64);
        let a = with_condition::<T>(order, 0.01 / epsilon);
        let b = product(&a, &Values::Uniform.matrix(T::FORMAT, (order, 2), Band::ALL, 1));
        let b = b.map(|_, _, value| T::FORMAT.round(value));
        let upload =
            |matrix: &Matrix| blas.batch(order, matrix.shape().1, 1, &matrix.to_vec::<T>());
        let (mut lu, mut x) = (upload(&a)?, upload(&b)?);
        let (mut direct, mut indirect) = (upload(&a)?, upload(&a)?);
        blas.inverse_batched(&lu, &mut direct)?.check()?;
        let (pivots, _) = blas.gesv_batched(&mut lu, &mut x)?;
        blas.getri_batched(Lu::new(&lu, &pivots), &mut indirect)?.check()?;

        let check = |what: &str, residual: f64, unit: f64| -> Result<()> {
            let ratio = residual / (unit * norm(&a) * epsilon);
            ensure!(ratio < THRESHOLD, "the ratio of {what} is {ratio}");
            Ok(())
        };
        let mut rows = Vec::from_iter(0..order);
        pivots.to_vec()?.into_iter().enumerate().for_each(|(step, other)| rows.swap(step, other));
        let lu = Matrix::from_columns(shape, &lu.to_vec()?);
        let lu = product(&lu.within(Band::LOWER).unit_diagonal(), &lu.within(Band::UPPER));
        let x = Matrix::from_columns(b.shape(), &x.to_vec()?);
        let mut checks = vec![
            ("the factors", distance(&lu, &a.map(|row, col, _| a.get(rows[row], col))), n),
            ("the solution", distance(&product(&a, &x), &b), norm(&x)),
        ];
        for (what, inverse) in [("the inverse", direct), ("the factors' inverse", indirect)] {
            let inverse = Matrix::from_columns(shape, &inverse.to_vec()?);
            let [left, right] = [product(&inverse, &a), product(&a, &inverse)]
                .map(|unit| distance(&unit, &Matrix::identity(order)));
            checks.push((what, left.min(right), n * norm(&inverse)));
        }
        for (what, residual, unit) in checks {
            check(what, residual, unit).context(format!("order {order}"))?;
        }
    }
    Ok(())
}

/// Singular values that fall evenly from 1 to `1 / condition`, between random reflections.
fn with_condition<T: Tested>(order: usize, condition: f64) -> Matrix {
    let value = |index: usize| condition.powf(-(index as f64) / (order - 1) as f64);
    let mut a = Matrix::from_fn((order, order), Band::ALL, |row, col| {
        if row == col { value(row).into() } else { Complex64::ZERO }
    });
    for seed in 0..8 {
        let v = Values::Uniform.matrix(T::FORMAT, (order, 1), Band::ALL, seed);
        let (along, length) = (product(&v.adjoint(), &a), product(&v.adjoint(), &v).get(0, 0));
        a = a.map(|row, col, it| it - 2.0 * v.get(row, 0) * along.get(0, col) / length).adjoint();
    }
    a.map(|_, _, value| T::FORMAT.round(value))
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    Matrix::from_fn((a.shape().0, b.shape().1), Band::ALL, |row, col| {
        (0..a.shape().1).map(|k| a.get(row, k) * b.get(k, col)).sum()
    })
}

/// The 1-norm; NaN counts as infinite.
fn norm(a: &Matrix) -> f64 {
    let sum = |col| a.column(col).1.iter().map(|value| value.norm()).sum::<f64>();
    if a.is_finite() { (0..a.shape().1).map(sum).fold(0.0, f64::max) } else { f64::INFINITY }
}

fn distance(a: &Matrix, b: &Matrix) -> f64 {
    norm(&a.map(|row, col, value| value - b.get(row, col)))
}
