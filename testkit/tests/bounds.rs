//! Plain floating-point code passes the checks, and fails them with a small fault.

use std::cmp::Ordering;

use ferroblas_testkit::strategy::{Layout, Values, coefficient, dimension};
use ferroblas_testkit::{Band, Estimate, Format, Lu, Matrix, Number, Product, Solve, reduce};
use num_complex::{Complex32, Complex64};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const FORMAT: Format = Complex32::FORMAT;

fn at(matrix: &Matrix, row: usize, col: usize) -> Complex32 {
    Complex32::narrow(matrix.get(row, col))
}

fn multiply(alpha: Complex64, a: &Matrix, b: &Matrix, band: Band) -> Matrix {
    let alpha = Complex32::narrow(alpha);
    Matrix::from_fn((a.shape().0, b.shape().1), band, |row, col| {
        let terms = (0..a.shape().1).map(|k| alpha * at(a, row, k) * at(b, k, col));
        terms.sum::<Complex32>().widen()
    })
}

fn substitute(a: &Matrix, b: &Matrix) -> Matrix {
    let (mut x, order) = (b.clone(), b.shape().0);
    for (step, col, _) in b.entries() {
        let row = if a.band() == Band::LOWER { step } else { order - 1 - step };
        let others = a.band().t().rows_in(row, order).filter(|&k| k != row);
        let rest = others.fold(at(b, row, col), |rest, k| rest - at(a, row, k) * at(&x, k, col));
        x.set(row, col, (rest / at(a, row, row)).widen());
    }
    x
}

fn exchange(matrix: &Matrix, first: usize, second: usize) -> Matrix {
    matrix.map(|row, col, value| match row == first || row == second {
        true => matrix.get(first + second - row, col),
        false => value,
    })
}

fn factorize(a: &Matrix, pivoting: bool) -> Lu {
    let (mut factors, mut pivots) = (a.clone(), Vec::new());
    for step in 0..a.shape().0 {
        let largest = reduce::amax(FORMAT, &factors.column(step).1[step..]).unwrap();
        pivots.push(if pivoting { step + largest } else { step });
        let old = exchange(&factors, step, pivots[step]);
        factors = old.map(|row, col, value| {
            let multiplier = at(&old, row, step) / at(&old, step, step);
            let eliminated = at(&old, row, col) - multiplier * at(&old, step, col);
            match (row > step, col.cmp(&step)) {
                (true, Ordering::Equal) => multiplier.widen(),
                (true, Ordering::Greater) => eliminated.widen(),
                _ => value,
            }
        });
    }
    Lu { factors, pivots }
}

/// The same matrix with `error` added to its first element.
fn spoil(matrix: &Matrix, error: f64) -> Matrix {
    matrix.map(|row, col, value| if (row, col) == (0, 0) { value + error } else { value })
}

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn products_of_any_values_pass(
        [m, n, k] in [dimension(9), dimension(9), dimension(70)],
        values in [Values::any(), Values::any()],
        alpha in coefficient().prop_filter("zero reads nothing", |it| *it != Complex64::ZERO),
        seed: u64,
    ) {
        let a = values[0].matrix(FORMAT, (m, k), Band::ALL, seed);
        let b = values[1].matrix(FORMAT, (k, n), Band::ALL, !seed);
        let alpha = FORMAT.round(alpha);
        Product::new(alpha, &a, &b).check(FORMAT, &multiply(alpha, &a, &b, Band::ALL))?;
    }

    #[test]
    fn wrong_products_fail(
        n in 1..12_usize,
        band in select(&[Band::ALL, Band::LOWER, Band::UPPER]),
        seed: u64,
    ) {
        for (values, error) in [(Values::Uniform, 2e-3), (Values::Integers, 1e-6)] {
            let [a, b] = [seed, !seed].map(|seed| values.matrix(FORMAT, (n, n), Band::ALL, seed));
            let product = Product::new(Complex64::I, &a, &b);
            let c = multiply(Complex64::I, &a, &b, band);
            product.check_by_probe(FORMAT, &c, seed)?;
            for wrong in [spoil(&c, error), spoil(&c, f64::NAN)] {
                prop_assert!(product.check(FORMAT, &wrong).is_err());
                prop_assert!(product.check_by_probe(FORMAT, &wrong, seed).is_err());
            }
        }
    }

    #[test]
    fn solves(n in 1..12_usize, band in select(&[Band::LOWER, Band::UPPER]), seed: u64) {
        let a = Values::Uniform.solvable(FORMAT, n, band, seed);
        let b = Values::Uniform.matrix(FORMAT, (n, 2), Band::ALL, !seed);
        let (solve, x) = (Solve { alpha: Complex64::ONE, a: &a, b: &b }, substitute(&a, &b));
        solve.check(FORMAT, &x).and(solve.check_by_probe(FORMAT, &x, seed))?;
        prop_assert!(solve.check(FORMAT, &spoil(&x, 1e-4)).is_err());
        prop_assert!(solve.check_by_probe(FORMAT, &spoil(&x, 1e-4), seed).is_err());
        let lost_nan = Solve { b: &spoil(&b, f64::NAN), ..solve }.check(FORMAT, &x);
        prop_assert!(lost_nan.is_err());
    }

    #[test]
    fn factors_and_inverses(n in 1..9_usize, seed: u64) {
        let a = Values::Uniform.matrix(FORMAT, (n, n), Band::ALL, seed);
        let lu = factorize(&a, true);
        lu.check_factors(FORMAT, &a)?;
        prop_assert!(lu.check_factors(FORMAT, &spoil(&a, 1e-3)).is_err());

        let p = (0..n).fold(Matrix::identity(n), |p, step| exchange(&p, step, lu.pivots[step]));
        let halfway = substitute(&lu.factors.within(Band::LOWER).unit_diagonal(), &p);
        let inverse = substitute(&lu.factors.within(Band::UPPER), &halfway);
        lu.check_inverse(FORMAT, &inverse)?;
        let wrong = spoil(&inverse, inverse.largest() * 1e-2);
        prop_assert!(lu.check_inverse(FORMAT, &wrong).is_err());
    }

    #[test]
    fn writable_layouts_do_not_overlap(
        layout in Layout::any(),
        [m, n, count] in [dimension(5), dimension(5), dimension(5)],
    ) {
        let placement = layout.writable().place([m, n, count]);
        let mut is_taken = vec![false; placement.len];
        for at in 0..m * n * count {
            let position = placement.position([at % m, at / m % n, at / (m * n)]);
            prop_assert!(!std::mem::replace(&mut is_taken[position], true));
        }
        let lowest = is_taken.iter().position(|&it| it);
        prop_assert!(lowest.is_none_or(|lowest| lowest == placement.lowest));
    }
}

#[test]
fn factors_without_pivoting_fail() {
    let a = Matrix::from_columns((2, 2), &[1.0, 2.0, 3.0, 4.0]);
    let error = factorize(&a, false).check_factors(FORMAT, &a).unwrap_err();
    assert_eq!(error.to_string(), "multiplier (1, 0) is 2+0i");
}

#[test]
fn the_reference_is_more_precise_than_f64() {
    let x = [1.0 + f64::EPSILON, -1.0 - 2.0 * f64::EPSILON].map(Complex64::from);
    let dot = Estimate::dot(&x, &[x[0], Complex64::ONE]).expected(f64::FORMAT);
    assert_eq!(dot.to_string(), format!("{:?} ± 4.4e-16", f64::EPSILON * f64::EPSILON));
}

#[test]
fn flushing_and_overflowing_on_the_way_fail() {
    let (tiny, huge) = (Complex64::new(1e-310, 1e-310), Complex64::new(1e307, 1e307));
    let format = Complex64::FORMAT;
    for value in [tiny, huge] {
        let quotient = Estimate::from(value).over(value).expected(format);
        assert!(quotient.allows(Complex64::ONE) && !quotient.allows(value / value));
        let norm = reduce::nrm2(format, &[value; 2]);
        assert!(norm.allows((2.0 * value.re).into()));
        assert!(!norm.allows((2.0 * value.norm_sqr()).sqrt().into()));
    }
    assert!(!Estimate::from(tiny).times(0.5.into()).expected(format).allows(Complex64::ZERO));
}

#[test]
fn only_zero_coefficients_and_bands_hide_a_nan() {
    let (nan, zero) = (Estimate::from(Complex64::from(f64::NAN)), Complex64::ZERO);
    assert!(nan.scaled(zero).expected(FORMAT).allows(zero));
    assert!(!nan.times(zero).expected(FORMAT).allows(zero));

    let x = Matrix::from_columns((2, 1), &[1.0, f64::NAN]);
    let check = |band| {
        Product::new(Complex64::ONE, &Matrix::identity(2).within(band), &x).check(FORMAT, &x)
    };
    assert!(check(Band::LOWER).is_ok());
    let text = "at (0, 0) got 1.0, expected NaN or ±inf; 1 of 2 wrong, the last at (0, 0)";
    assert_eq!(check(Band::ALL).unwrap_err().to_string(), text);
}

#[test]
fn a_part_of_the_right_result_is_wrong() {
    let (alpha, a) = (Complex64::ONE, &Matrix::identity(2).within(Band::LOWER));
    let [b, part] = [2, 1].map(|cols| Matrix::from_columns((2, cols), &[1.0; 4][..2 * cols]));
    let (product, solve) = (Product::new(alpha, a, &b), Solve { alpha, a, b: &b });
    let passes = |x| {
        [
            product.check(FORMAT, x),
            product.check_by_probe(FORMAT, x, 0),
            solve.check(FORMAT, x),
            solve.check_by_probe(FORMAT, x, 0),
        ]
        .map(|outcome| outcome.is_ok())
    };
    assert_eq!([passes(&b), passes(&part)], [[true; 4], [false; 4]]);
}

#[test]
fn zero_times_the_largest_number_is_zero() {
    let dot = Estimate::dot(&[Complex64::ZERO], &[Complex64::new(f64::MAX, f64::MAX)]);
    assert!(dot.expected(Complex64::FORMAT).allows(Complex64::ZERO));
}
