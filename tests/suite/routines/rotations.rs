//! Applying plane rotations, and making them over the whole range of each type.

use ferroblas::{Blas, Givens, ModifiedGivens, Real};
use ferroblas_testkit::{Complex64, Estimate, Expected, Format, Matrix, Number, reduce};
use proptest::prelude::*;

use super::vectors::two_vectors;
use super::{Routine, check_copies};
use crate::harness::{Call, Case, Context, Engine, Operand, Outcome, Result, Shape, Sizes};
use crate::harness::{Suite, Test, Tested, call, each_type, ensure, run};

/// Making a rotation takes no engine, and so little time that the cases can be many.
const CASES_FACTOR: u32 = 100;

pub fn routines<T: Tested>() -> Vec<Routine> {
    let mut routines =
        vec![Routine::calling(call!(rot(real_alpha, beta, c, d)), Sizes::VECTOR, rot::<T>)];
    if !T::IS_COMPLEX {
        routines.push(Routine::new("rotm", Sizes::VECTOR, rotm::<T::Real>));
    }
    routines
}

pub fn register(suite: &mut Suite) {
    fn of_type<T: Tested>(suite: &mut Suite, type_name: &str) {
        suite.add_on(Engine::is_cpu, &format!("rotations::rotg::{type_name}"), rotg::<T>);
        if !T::IS_COMPLEX {
            suite.add_on(
                Engine::is_cpu,
                &format!("rotations::rotmg::{type_name}"),
                rotmg::<T::Real>,
            );
        }
    }
    each_type!(of_type(suite));
}

fn rot<T: Tested>(case: &Case, call: Call<T>) -> Result<()> {
    let [c, s] = call.coefficients(case);
    let Outcome { before: [_, _, x, y], after } = call.run(case, two_vectors(case))?;
    check_rotated(T::FORMAT, [[c, s], [-s.conj(), c]], [&x[0], &y[0]], [&after[0][0], &after[1][0]])
}

fn rotm<R: Real + Number>(case: &Case) -> Result<()> {
    let [p, q] = case.multipliers.map(|multiplier| multiplier.value);
    // The four forms that the BLAS has flags for.
    let h = match case.seed % 6 {
        0 => [[1.0, 0.0], [0.0, 1.0]],
        1 => [[1.0, p.re], [q.re, 1.0]],
        2 => [[p.re, 1.0], [-1.0, q.re]],
        _ => [[p.re, q.im], [p.im, q.re]],
    }
    .map(|row| row.map(R::from_f64));
    let vector = |name| Operand::<R>::output(case, Shape::vector(name, case.dims[0]));
    let (mut x, mut y) = (vector("x")?, vector("y")?);
    case.note(format!("H = {h:?}"));
    run::<R, R, _, _, _>([], [&mut x, &mut y], &|[], [x, y]| case.blas().rotm(h, x, y))?;
    if h == [[R::ONE, R::ZERO], [R::ZERO, R::ONE]] {
        return check_copies(&x.after, &x.before).and(check_copies(&y.after, &y.before));
    }
    let h = h.map(|row| row.map(R::widen));
    check_rotated(R::FORMAT, h, [&x.before[0], &y.before[0]], [&x.after[0], &y.after[0]])
}

fn check_rotated(
    format: Format,
    h: [[Complex64; 2]; 2],
    [x, y]: [&Matrix; 2],
    results: [&Matrix; 2],
) -> Result<()> {
    for ((h_row, result), name) in h.iter().zip(results).zip(["x", "y"]) {
        let expected = |at, _| Estimate::dot(h_row, &[x.get(at, 0), y.get(at, 0)]).expected(format);
        Expected::check_each(result.entries(), expected).context(name)?;
    }
    Ok(())
}

/// Zero, or either sign times a power of two from `exponents` times a number from 1 to 2.
fn magnitude(exponents: std::ops::Range<f64>) -> impl Strategy<Value = f64> + Clone {
    let signed = (exponents, any::<bool>());
    let signed = signed.prop_map(|(log, minus)| if minus { -log.exp2() } else { log.exp2() });
    prop_oneof![1 => Just(0.0), 9 => signed]
}

fn rotg<T: Tested>(test: &Test) -> Result<()> {
    let format = T::FORMAT;
    let (bottom, top) = (format.min_subnormal().log2(), format.max.log2() - 0.001);
    let number = |exponents| {
        let parts = [magnitude(Clone::clone(&exponents)), magnitude(exponents)];
        parts.prop_map(move |[re, im]| format.round(Complex64::new(re, im)))
    };
    let pair = |exponents| [number(Clone::clone(&exponents)), number(exponents)];
    let pairs = prop_oneof![
        pair(-3.0..3.0),
        pair(bottom..top),
        pair(bottom..bottom + 60.0),
        [number(bottom..bottom + 20.0), number(bottom..0.0)],
        pair(top - 4.0..top),
        number(bottom..top).prop_map(|a| [a, -a]),
    ];
    test.for_all("", test.cases() * CASES_FACTOR, pairs, |[a, b]| {
        let rotation = Blas::cpu().rotg(T::narrow(a), T::narrow(b));
        check_givens(a, b, rotation).with_context(|| format!("{rotation:?} of ({a:e}, {b:e})"))
    })
}

fn check_givens<T: Tested>(a: Complex64, b: Complex64, rotation: Givens<T>) -> Result<()> {
    let (format, [c, s, r]) =
        (T::FORMAT, [rotation.c.widen(), rotation.s.widen(), rotation.r.widen()]);
    let tolerance = format.gamma(8);
    Expected::within(Complex64::ONE, tolerance).check(c * c + s * s.conj()).context("c² + |s|²")?;

    // In units of the larger input, the definition can be evaluated as it stands.
    let unit = [a.re, a.im, b.re, b.im]
        .into_iter()
        .fold(format.min_subnormal(), |max, x| max.max(x.abs()));
    let (x, y) = (a.unscale(unit), b.unscale(unit));
    let norm = x.norm().hypot(y.norm());
    let leader =
        if format.is_complex || a.norm() > b.norm() || b == Complex64::ZERO { a } else { b };
    let leader = leader.unscale(leader.re.abs().max(leader.im.abs()));
    let phase = if leader.is_nan() { Complex64::ONE } else { leader / leader.norm() };
    let expected = |value: Complex64, underflow: f64| {
        Expected::within(value, 2.0 * tolerance * value.l1_norm() + 4.0 * underflow)
    };
    if norm == 0.0 {
        ensure!([c, s, r] == [1.0, 0.0, 0.0].map(Complex64::from), "zeros need no rotation");
        return Ok(());
    }
    let smallest = format.min_subnormal();
    expected((x * phase.conj()).re.into(), smallest).check(c * norm).context("c")?;
    expected(phase * y.conj(), smallest).check(s * norm).context("s")?;
    let overflows = reduce::nrm2(format, &[a, b]).allows(f64::INFINITY.into());
    if r.is_finite() || !overflows {
        expected(phase * norm, smallest / unit).check(r.unscale(unit)).context("r")?;
    }
    Ok(())
}

fn rotmg<R: Real + Number>(test: &Test) -> Result<()> {
    // The weighted squares d·x² and their quotients have to be representable.
    let reach = R::FORMAT.max.log2() / 7.0;
    let inputs = |reach: f64| [(); 4].map(|()| magnitude(-reach..reach).prop_map(R::from_f64));
    let extreme_weights = [
        magnitude(-3.0 * reach..3.0 * reach),
        magnitude(-3.0 * reach..3.0 * reach),
        magnitude(-2.0..2.0),
        magnitude(-2.0..2.0),
    ];
    let inputs =
        prop_oneof![inputs(2.0), inputs(reach), extreme_weights.prop_map(|it| it.map(R::from_f64))];
    test.for_all("", test.cases() * CASES_FACTOR, inputs, |[d1, d2, x1, y1]| {
        let rotation = Blas::cpu().rotmg([d1, d2], x1, y1);
        check_modified_givens([d1, d2, x1, y1].map(R::to_f64), rotation)
            .with_context(|| format!("{rotation:?} of d = [{d1:?}, {d2:?}], ({x1:?}, {y1:?})"))
    })
}

fn check_modified_givens<R: Real + Number>(
    [d1, d2, x1, y1]: [f64; 4],
    rotation: ModifiedGivens<R>,
) -> Result<()> {
    let (h, d) = (rotation.h.map(|row| row.map(R::to_f64)), rotation.d.map(R::to_f64));
    let (q1, q2, tolerance) = (d1 * x1 * x1, d2 * y1 * y1, R::FORMAT.gamma(16));
    let is_impossible = h == [[0.0; 2]; 2] && d == [0.0; 2] && rotation.x1 == R::ZERO;
    if d1 < 0.0 || (q2 < 0.0 && q1 + q2 < tolerance * q2) {
        ensure!(is_impossible, "there is no real solution");
        return Ok(());
    } else if q2 < 0.0 && q1 + q2 <= tolerance * q1 {
        // Rounding decides whether there is one.
        return Ok(());
    } else if q2 == 0.0 {
        ensure!(h == [[1.0, 0.0], [0.0, 1.0]] && d == [d1, d2], "there is nothing to zero");
        return Ok(());
    }

    // A negative d₂ makes the weights the result of a cancellation.
    let tolerance = tolerance * (q1 + q2.abs()) / (q1 + q2);
    let equals = |terms: [f64; 2], value: f64| {
        let bound = tolerance * (terms[0].abs() + terms[1].abs());
        Expected::within(value.into(), bound).check((terms[0] + terms[1]).into())
    };
    equals([h[0][0] * x1, h[0][1] * y1], rotation.x1.to_f64()).context("the first of H·(x, y)")?;
    equals([h[1][0] * x1, h[1][1] * y1], 0.0).context("the second of H·(x, y)")?;
    for (i, j, weight) in [(0, 0, d1), (0, 1, 0.0), (1, 1, d2)] {
        let terms = [0, 1].map(|row| h[row][i] * d[row] * h[row][j]);
        equals(terms, weight).with_context(|| format!("element ({i}, {j}) of Hᵀ·D·H"))?;
    }
    let is_balanced = |weight: f64| weight == 0.0 || weight.abs().log2().abs() <= 24.0;
    ensure!(d.into_iter().all(is_balanced), "a weight is beyond 4096²");
    Ok(())
}
