//! Whether ferroblas computed the right thing.
//!
//! Outputs are compared with cuBLAS's on the device, by cuBLAS, gaps and unused triangles included.
//! Every comparison is written so that a NaN fails it.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use ferroblas::{Complex64, Element, Pivots, Real, Vector};

use crate::cublas::{self, Aligned, Number};
use crate::plan::Spec;
use crate::trial::Bench;

/// Rounding errors in a sum of k random terms add up to under √k·ε of its size. A million squares
/// added one by one in `f32`, as in a Gram matrix, lose 8·√k·ε, because the small ones vanish.
const MARGIN: f64 = 16.0;
/// How many matrices of a batch have their factors checked, from the first to the last.
const FACTORS_CHECKED: usize = 100;

/// What a call returned.
pub enum Answer {
    InOperands,
    Position(Option<usize>),
    Number(Complex64),
    Factors(Box<Pivots>),
}

/// Everything that a call computed.
pub struct Outcome<T> {
    pub answer: Answer,
    pub outputs: Vec<Vector<T>>,
}

/// The relative error allowed in a sum of `terms` terms.
fn tolerance<T: Number>(terms: usize) -> f64 {
    MARGIN * (terms as f64).sqrt() * T::Part::EPSILON.to_f64()
}

pub fn agree<T: Number>(
    bench: &Bench<T>,
    ours: Outcome<T>,
    cublas: &Outcome<T>,
    terms: usize,
) -> Result<()> {
    let tolerance = tolerance::<T>(terms);
    match (ours.answer, &cublas.answer) {
        (Answer::InOperands, Answer::InOperands) => {}
        (Answer::Position(ours), &Answer::Position(expected)) => {
            ensure!(ours == expected, "the position is {ours:?} but cuBLAS gives {expected:?}");
        }
        (Answer::Number(ours), Answer::Number(expected)) => {
            // A dot product may cancel to far below its usual size, which is about `terms`.
            let is_near = (ours - expected).norm() <= tolerance * expected.norm().max(terms as f64);
            ensure!(is_near, "the result is {ours} but cuBLAS gives {expected}");
        }
        _ => bail!("the answers are of different kinds"),
    }

    for (mut difference, expected) in ours.outputs.into_iter().zip(&cublas.outputs) {
        subtract(bench, expected, &mut difference)?;
        let (error, size) = (Norms::of(bench, &difference)?, Norms::of(bench, expected)?);
        ensure!(size.sum > 0.0 && size.sum.is_finite(), "cuBLAS's output sums to {}", size.sum);
        // The largest error shows one wrong element, and their sum shows many that are small beside
        // a large diagonal. Only the sum sees a NaN.
        let [each, all] = [size.largest, size.sum].map(|size| tolerance * size.max(1.0));
        ensure!(
            error.largest <= each && error.sum <= all,
            "the output differs from cuBLAS's by {:.1e} in all ({all:.1e} allowed), \
             and by {:.1e} at element {} of its memory ({each:.1e} allowed)",
            error.sum,
            error.largest,
            error.position,
        );
    }
    Ok(())
}

/// The address and length of `x` as real numbers, on which cuBLAS's searches are far faster.
fn as_reals<T: Number>(x: &Vector<T>) -> Result<(*mut T::Part, i32)> {
    let len = x.len() * size_of::<T>() / size_of::<T::Part>();
    let len = len.try_into().context("the output is too large to check")?;
    Ok((x.view().as_ptr().cast_mut().cast(), len))
}

fn subtract<T: Number>(bench: &Bench<T>, x: &Vector<T>, y: &mut Vector<T>) -> Result<()> {
    let ((x, len), (y, _)) = (as_reals(x)?, as_reals(y)?);
    let (axpy, mut minus_one) = (bench.real_symbols.axpy?, Aligned(-T::Part::ONE));
    // SAFETY: both are snapshots of one operand, on the handle's stream.
    cublas::check(unsafe { axpy(bench.cublas.raw, len, minus_one.raw(), x, 1, y, 1) })
}

/// Of the absolute values of all real and imaginary parts.
struct Norms {
    sum: f64,
    largest: f64,
    position: usize,
}

impl Norms {
    fn of<T: Number>(bench: &Bench<T>, x: &Vector<T>) -> Result<Self> {
        let (handle, symbols, (reals, len)) = (bench.cublas.raw, &bench.real_symbols, as_reals(x)?);
        let (mut sum, mut from_one) = (T::Part::ZERO, 0);
        // SAFETY: `x` is on the handle's stream, and the results go to locals.
        unsafe {
            cublas::check(symbols.asum?(handle, len, reals, 1, &mut sum))?;
            cublas::check(symbols.amax?(handle, len, reals, 1, &mut from_one))?;
        }
        let position = (from_one.clamp(1, len) as usize - 1) / (len as usize / x.len());
        let element = x.slice(position..=position).to_vec()?[0].widened();
        Ok(Self { sum: sum.to_f64(), largest: element.re.abs().max(element.im.abs()), position })
    }
}

/// Checks `P·A·x = L·U·x` for a random x, because rounding may rightly choose other pivots than
/// cuBLAS's.
pub fn factorizes<T: Number>(
    spec: &Spec,
    original: &Vector<T>,
    factors: &Vector<T>,
    pivots: &Pivots,
) -> Result<()> {
    let (n, _, count) = spec.shape;
    let (pivots, mut rng) = (pivots.to_vec()?, fastrand::Rng::with_seed(0));
    let x = Vec::from_iter((0..n).map(|_| 0.5 + rng.f64()).map(|x| (Complex64::from(x), x)));
    let checked = FACTORS_CHECKED.min(count);
    for index in (0..checked).map(|i| i * (count - 1) / (checked - 1).max(1)) {
        let fetch = |all: &Vector<T>| {
            let matrix = all.slice(spec.offset + index * spec.stride..);
            matrix.strided((n, n), (1, spec.ld as isize)).to_vec()
        };
        let (a, lu) = (fetch(original)?, fetch(factors)?);
        // Each value is paired with the sum of its terms' magnitudes, which scales its error.
        let row = |matrix: &[T], i: usize, cols: Range<usize>, x: &[(Complex64, f64)]| {
            cols.fold((Complex64::ZERO, 0.0), |(sum, size), j| {
                let element = matrix[i + j * n].widened();
                (sum + element * x[j].0, size + element.l1_norm() * x[j].1)
            })
        };
        let ux = Vec::from_iter((0..n).map(|i| row(&lu, i, i..n, &x)));
        let mut ax = Vec::from_iter((0..n).map(|i| row(&a, i, 0..n, &x).0));
        for (i, &other) in pivots[index * n..][..n].iter().enumerate() {
            ensure!((i..n).contains(&other), "matrix {index} exchanges row {i} with row {other}");
            ax.swap(i, other);
            // Pivoting by |re| + |im| leaves multipliers of up to √2.
            let limit = if T::IS_COMPLEX { 1.42_f64 } else { 1.01 };
            let is_pivoted = (0..i).all(|j| lu[i + j * n].widened().norm_sqr() <= limit.powi(2));
            ensure!(is_pivoted, "matrix {index} has a multiplier that is too large in row {i}");

            let (below, size) = row(&lu, i, 0..i, &ux);
            let error = (below + ux[i].0 - ax[i]).norm();
            let allowed = tolerance::<T>(1) * (size + ux[i].1);
            ensure!(
                error <= allowed && allowed.is_finite(),
                "row {i} of matrix {index} has a residual of {error:.1e} ({allowed:.1e} allowed)"
            );
        }
    }
    Ok(())
}
