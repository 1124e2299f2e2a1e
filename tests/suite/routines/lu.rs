//! Batched LU factorisation, solves and inverses.

use fastrand::Rng;
use ferroblas::{Blas, IntoBatch, Pivots, Singular};
use ferroblas_testkit::strategy::Values;
use ferroblas_testkit::{Complex64, Format, Lu, Matrix};

use super::{Routine, each_matrix};
use crate::harness::{Case, Operand, Result, Shape, Sizes, Tested, bail, run};

pub fn routines<T: Tested>() -> Vec<Routine> {
    let cubic = Sizes::PRODUCT.tying(&[0, 1, 2]).batched();
    let solves = Sizes::up_to([140, 40, 140]).tying(&[0, 2]).batched();
    vec![
        Routine::new("getrf_batched", cubic, getrf::<T>),
        Routine::new("getrs_batched", solves, getrs::<T>),
        Routine::new("gesv_batched", solves, gesv::<T>),
        Routine::new("getri_batched", cubic, getri::<T>),
        Routine::new("inverse_batched", cubic, inverse::<T>),
    ]
}

fn getrf<T: Tested>(case: &Case) -> Result<()> {
    let mut a = Operand::<T>::new(case, square(case, "A"), true, &mut zero_column(case))?;
    let (pivots, singular) = run::<T, T, _, _, _>([], [&mut a], &|[], [a]| {
        let (pivots, status) = case.blas().getrf_batched(a)?;
        Ok((pivots.to_vec()?, status.singular()?))
    })?;
    let factors = with_pivots(&a.after, &pivots);
    check_factors(case, T::FORMAT, &factors, &a.before)?;
    check_status(&singular, &factors)
}

fn getrs<T: Tested>(case: &Case) -> Result<()> {
    let ([m, n, _], given) = (case.dims, Factored::<T>::new(case)?);
    let mut b = Operand::<T>::output(case, Shape::dense("B", (m, n)).batch(Some(case.count)))?;
    run([&given.operand], [&mut b], &|[a], [b]| case.blas().getrs_batched(given.lu(a), b))?;
    each_matrix(&b.after, |index, x| {
        given.factors[index].check_solution(T::FORMAT, given.transposed, &b.before[index], x)
    })
}

fn gesv<T: Tested>(case: &Case) -> Result<()> {
    let [m, n, _] = case.dims;
    let mut a = Operand::<T>::new(case, square(case, "A"), true, &mut zero_column(case))?;
    let mut b = Operand::<T>::output(case, Shape::dense("B", (m, n)).batch(Some(case.count)))?;
    let (pivots, singular) = run::<T, T, _, _, _>([], [&mut a, &mut b], &|[], [a, b]| {
        let (pivots, status) = case.blas().gesv_batched(a, b)?;
        Ok((pivots.to_vec()?, status.singular()?))
    })?;
    let factors = with_pivots(&a.after, &pivots);
    check_factors(case, T::FORMAT, &factors, &a.before)?;
    each_matrix(&b.after, |index, x| {
        factors[index].check_solution(T::FORMAT, false, &b.before[index], x)
    })?;
    check_status(&singular, &factors)
}

fn getri<T: Tested>(case: &Case) -> Result<()> {
    let given = Factored::<T>::new(case)?;
    let mut c = Operand::<T>::output(case, square(case, "C").unread_if(true))?;
    let singular = run([&given.operand], [&mut c], &|[a], [c]| {
        case.blas().getri_batched(given.lu(a), c)?.singular()
    })?;
    if given.transposed {
        c.after = c.after.iter().map(Matrix::t).collect();
    }
    check_inverses(T::FORMAT, &given.factors, &c.after, &singular)
}

fn inverse<T: Tested>(case: &Case) -> Result<()> {
    let (blas, shape) = (case.blas(), square(case, "A"));
    let a = Operand::<T>::new(case, shape, false, &mut zero_column(case))?;
    let mut c = Operand::<T>::output(case, square(case, "C").unread_if(true))?;
    let singular = run([&a], [&mut c], &|[a], [c]| blas.inverse_batched(a, c)?.singular())?;

    // The error bound is in terms of the factors.
    let factors = factorize::<T>(blas, shape.size.0, &a.before)?;
    check_factors(case, T::FORMAT, &factors, &a.before)?;
    check_inverses(T::FORMAT, &factors, &c.after, &singular)
}

/// The factors that an inverse is made from. Only rounding decides which pivots of a matrix of low rank
/// are zero, so small ones go by rows: by columns a GPU may use a kernel that cannot invert.
fn factorize<T: Tested>(blas: &Blas, order: usize, matrices: &[Matrix]) -> Result<Vec<Lu>> {
    let by_rows = blas.device().is_some() && order <= 64;
    let orient = |matrix: &Matrix| if by_rows { matrix.t() } else { matrix.clone() };
    let elements: Vec<T> = matrices.iter().flat_map(|it| orient(it).to_vec::<T>()).collect();
    let mut batch = blas.batch(order, order, matrices.len(), &elements)?;
    let view = batch.view_mut();
    let (pivots, _) = blas.getrf_batched(if by_rows { view.t() } else { view })?;
    let (elements, len) = (batch.to_vec()?, order * order);
    let matrix =
        |index| orient(&Matrix::from_columns((order, order), &elements[index * len..][..len]));
    Ok(with_pivots(&(0..matrices.len()).map(matrix).collect::<Vec<_>>(), &pivots.to_vec()?))
}

/// Random factors and pivots, and the case's choice of transposing and conjugating them.
struct Factored<T: Tested> {
    operand: Operand<T>,
    pivots: Pivots,
    factors: Vec<Lu>,
    transposed: bool,
    conjugated: bool,
}

impl<T: Tested> Factored<T> {
    fn new(case: &Case) -> Result<Self> {
        let (order, transposed, conjugated) = (case.dims[0], case.lower, case.unit_diagonal);
        let shape = Shape { is_solvable: true, ..square(case, "LU") };
        let operand = Operand::<T>::new(case, shape, false, &mut zero_column(case))?;
        case.note(format!("transposed: {transposed}, conjugated: {conjugated}"));
        let mut rng = Rng::with_seed(case.seed);
        let rows: Vec<_> = (0..order * case.count).map(|at| rng.usize(at % order..order)).collect();
        let mut factors = with_pivots(&operand.before, &rows);
        if conjugated {
            factors.iter_mut().for_each(|lu| lu.factors = lu.factors.conj());
        }
        let pivots = case.blas().pivots(order, case.count, &rows)?;
        Ok(Self { operand, pivots, factors, transposed, conjugated })
    }

    fn lu<'a>(&'a self, factors: impl IntoBatch<T> + 'a) -> ferroblas::Lu<'a, T> {
        let lu = ferroblas::Lu::new(factors, &self.pivots);
        match (self.transposed, self.conjugated) {
            (false, false) => lu,
            (false, true) => lu.conj(),
            (true, false) => lu.t(),
            (true, true) => lu.adjoint(),
        }
    }
}

fn square(case: &Case, name: &'static str) -> Shape {
    let shape = Shape::dense(name, (case.dims[0], case.dims[0])).batch(Some(case.count));
    let is_extreme = |values: Values| {
        values.has_subnormals() || matches!(values, Values::Huge | Values::FewHuge)
    };
    Shape { troubles_cublas: is_extreme, ..shape }
}

/// Makes one matrix in eight singular, in a way that no rounding can hide.
fn zero_column(case: &Case) -> impl FnMut(&mut Matrix) {
    let mut rng = Rng::with_seed(!case.seed);
    move |matrix| {
        let order = matrix.shape().0;
        if let Some(col) = rng.choice(0..order).filter(|_| rng.u8(..8) == 0) {
            (0..order).for_each(|row| matrix.set(row, col, Complex64::ZERO));
        }
    }
}

fn with_pivots(matrices: &[Matrix], pivots: &[usize]) -> Vec<Lu> {
    let order = matrices.first().map_or(0, |matrix| matrix.shape().0);
    assert_eq!(pivots.len(), order * matrices.len());
    let lu = |(index, factors): (usize, &Matrix)| Lu {
        factors: factors.clone(),
        pivots: pivots[index * order..][..order].to_vec(),
    };
    matrices.iter().enumerate().map(lu).collect()
}

fn check_factors(case: &Case, format: Format, factors: &[Lu], matrices: &[Matrix]) -> Result<()> {
    // Cancellation in a matrix of low rank leads to subnormal pivots, whatever its elements, and
    // after a zero pivot cuBLAS's factors mean nothing.
    let has_tiny_pivot = |lu: &Lu| {
        let mut pivots = (0..lu.pivots.len()).map(|step| lu.factors.get(step, step).l1_norm());
        pivots.any(|size| size < format.min_normal)
    };
    each_matrix(matrices, |index, a| match &factors[index] {
        lu if case.engine.is_cublas_only() && has_tiny_pivot(lu) => Ok(()),
        lu => lu.check_factors(format, a),
    })
}

fn check_inverses(
    format: Format,
    factors: &[Lu],
    results: &[Matrix],
    status: &[Singular],
) -> Result<()> {
    check_status(status, factors)?;
    each_matrix(results, |index, x| match factors[index].first_zero_pivot() {
        Some(_) => Ok(()),
        None => factors[index].check_inverse(format, x),
    })
}

fn check_status(status: &[Singular], factors: &[Lu]) -> Result<()> {
    let singular =
        |(matrix, lu): (usize, &Lu)| Some(Singular { matrix, pivot: lu.first_zero_pivot()? });
    let expected: Vec<_> = factors.iter().enumerate().filter_map(singular).collect();
    match (0..=status.len()).find(|&at| status.get(at) != expected.get(at)) {
        Some(at) => bail!("the status has {:?}, expected {:?}", status.get(at), expected.get(at)),
        None => Ok(()),
    }
}
