//! The accuracy of single-precision products that are large enough for the tensor cores.
//!
//! The error of a result is the largest `|result − reference| / size`. The reference is cuBLAS's
//! result in double precision, and the size is the same routine on the operands' magnitudes.
//! `--nocapture` prints the errors.

mod data;

use fastrand::Rng;
use ferroblas::{Blas, Complex32, Complex64, Matrix, Real, Scalar};

use self::data::{Class, Demand, Draw, Position};
use crate::harness::{Engine, Result, Suite, Test, ensure, skip};

/// The shortest sum that is split, a middling one and a long one, as m, n and k.
const SHAPES: [[usize; 3]; 3] = [[2560, 2560, 128], [1024, 1024, 1024], [896, 896, 4096]];
/// Of a larger product only this many elements are compared, in the first columns.
const COMPARED: usize = 1 << 20;
/// Half of the distance from 1 to the next `f32`.
const UNIT: f64 = f32::EPSILON as f64 / 2.0;

type Check = dyn Fn(&Test) -> Result<()> + Send + Sync;

#[derive(Clone, Copy, Debug)]
enum Routine {
    Gemm,
    Gemmt,
    Symm,
    HemmRight,
    Syrk,
    Herk,
    Syr2k,
    Her2k,
    Trmm,
    UnitTrmmRight,
}

pub fn register(suite: &mut Suite) {
    of_type::<f32, f64>(suite, "f32");
    of_type::<Complex32, Complex64>(suite, "c32");
}

/// Adds the tests for `T`, whose double-precision counterpart is `W`.
fn of_type<T: Scalar, W: Scalar>(suite: &mut Suite, type_name: &str) {
    use Routine::*;
    let mut add = |name: String, check: Box<Check>| {
        let name = format!("split::{name}::{type_name}");
        suite.add_on(
            |engine| engine == Engine::Gpu,
            &name,
            move |test| {
                let is_hopper = test.device().properties().capability == (9, 0);
                if is_hopper { check(test) } else { skip("only Hopper splits products") }
            },
        );
    };
    for class in data::classes() {
        add(
            format!("accuracy::{}", class.name),
            Box::new(move |test| accuracy::<T, W>(test, &class)),
        );
    }
    for routine in [Gemm, Gemmt, Symm, HemmRight, Syrk, Herk, Syr2k, Her2k, Trmm, UnitTrmmRight] {
        let name = format!("structure::{routine:?}").to_lowercase();
        add(name, Box::new(move |test| structure::<T, W>(test, routine)));
    }
    add("is_repeatable".into(), Box::new(is_repeatable::<T>));
    add("can_be_turned_off".into(), Box::new(can_be_turned_off::<T>));
}

fn accuracy<T: Scalar, W: Scalar>(test: &Test, class: &Class) -> Result<()> {
    let mut rng = Rng::with_seed(test.seed(""));
    let mut verdict = Ok(());
    for dims in SHAPES {
        let problem = Problem::draw::<T>(Routine::Gemm, dims, [class.a, class.b], &mut rng);
        let [ours, cublas] = problem.errors::<T, W, _>([test.blas(), Engine::Cublas.blas()])?;
        let report =
            format!("k = {}: {:.2}u, and cuBLAS {:.2}u", dims[2], ours / UNIT, cublas / UNIT);
        println!("{}, {report}", test.name);
        let is_met = match class.demand {
            Demand::BelowCublas => ours < cublas,
            Demand::TwiceCublas => ours.is_finite() && ours <= 2.0 * cublas,
            Demand::Exact => ours == 0.0,
        };
        verdict = verdict.and(if is_met { Ok(()) } else { Err(anyhow::anyhow!(report)) });
    }
    verdict
}

/// Ragged sizes and every orientation, with some tiles split and some not.
fn structure<T: Scalar, W: Scalar>(test: &Test, routine: Routine) -> Result<()> {
    let mut rng = Rng::with_seed(test.seed(""));
    for variant in 0..4 {
        let [order, other] = [(); 2].map(|()| rng.usize(1180..1500));
        let dims = match routine {
            Routine::Gemm => [order, other, rng.usize(600..900)],
            Routine::Symm | Routine::Trmm => [order, other, order],
            Routine::HemmRight | Routine::UnitTrmmRight => [other, order, order],
            _ => [order, order, other],
        };
        let draws: [Draw; 2] = [data::partly_dominated, data::normal];
        let problem = Problem {
            coefficients: [Complex32::new(-1.5, 0.75), f32::from(rng.u8(..3)).into()],
            compared: usize::MAX,
            is_lower: variant % 2 == 0,
            is_row_major: [variant / 2 == 0, rng.bool(), rng.bool()],
            ..Problem::draw::<T>(routine, dims, draws, &mut rng)
        };
        let [error] = problem.errors::<T, W, _>([test.blas()])?;
        // A lost low half would be a hundred times this.
        ensure!(error < 16.0 * UNIT, "variant {variant} of {dims:?}: {:.1}u", error / UNIT);
    }
    Ok(())
}

/// Blocks that share a tile end in any order, which must not even decide the sign of an underflow.
fn is_repeatable<T: Scalar>(test: &Test) -> Result<()> {
    let mut rng = Rng::with_seed(test.seed(""));
    let problem = Problem::draw::<T>(Routine::Gemm, SHAPES[2], [data::normal; 2], &mut rng);
    for scale in [1.0, 1e-25] {
        let bits = || -> Result<Vec<u32>> {
            let result = problem.solve::<T>(test.blas(), |it| to_wide(it) * scale)?;
            Ok(bytemuck::cast_slice(&result).to_vec())
        };
        let first = bits()?;
        for _ in 0..3 {
            ensure!(bits()? == first, "the results differ at a scale of {scale}");
        }
    }
    Ok(())
}

/// Without the split, the product is cuBLAS's to the last bit.
fn can_be_turned_off<T: Scalar>(test: &Test) -> Result<()> {
    let mut rng = Rng::with_seed(test.seed(""));
    let problem = Problem::draw::<T>(Routine::Gemm, [1024; 3], [data::normal; 2], &mut rng);
    let solve = |blas| problem.solve::<T>(blas, to_wide);
    let (plain, unsplit) =
        (solve(Engine::Cublas.blas())?, Blas::builder().gpu(0).split_products(false).build()?);
    ensure!(solve(test.blas())? != plain, "nothing was split");
    ensure!(solve(&unsplit)? == plain, "the product was split");
    Ok(())
}

/// One call.
struct Problem {
    routine: Routine,
    /// The shapes of A and B, and their elements by columns.
    factors: [((usize, usize), Vec<Complex32>); 2],
    /// α and β.
    coefficients: [Complex32; 2],
    is_lower: bool,
    is_row_major: [bool; 3],
    /// The most elements of C to compare.
    compared: usize,
}

impl Problem {
    fn draw<T: Scalar>(
        routine: Routine,
        [m, n, k]: [usize; 3],
        draws: [Draw; 2],
        rng: &mut Rng,
    ) -> Self {
        let mut factor = |draw: Draw, (rows, cols), lines_are_rows: bool| {
            let element = |at: usize| {
                let (row, col) = ((at % rows, rows), (at / rows, cols));
                let ((line, lines), (term, terms)) =
                    if lines_are_rows { (row, col) } else { (col, row) };
                let mut part = |is_imaginary| {
                    draw(rng, Position { line, lines, term, terms, is_imaginary }) as f32
                };
                Complex32::new(part(false), if T::IS_COMPLEX { part(true) } else { 0.0 })
            };
            ((rows, cols), (0..rows * cols).map(element).collect())
        };
        Self {
            routine,
            factors: [factor(draws[0], (m, k), true), factor(draws[1], (k, n), false)],
            coefficients: [Complex32::ONE, Complex32::ZERO],
            is_lower: true,
            is_row_major: [false; 3],
            compared: COMPARED,
        }
    }

    /// The error on each handle. It is infinite if the results disagree on what is finite.
    fn errors<T: Scalar, W: Scalar, const N: usize>(
        &self,
        handles: [&Blas; N],
    ) -> Result<[f64; N]> {
        let widen = |value: Complex32| {
            Complex64::new(value.re.into(), if T::IS_COMPLEX { value.im.into() } else { 0.0 })
        };
        let magnitude = |value: Complex64| value.norm_sqr().sqrt();
        let reference = self.solve::<W>(Engine::Cublas.blas(), widen)?;
        let sizes =
            self.solve::<W>(Engine::Cublas.blas(), |value| magnitude(widen(value)).into())?;
        let error = |((&got, &exact), size): ((&T, &W), &W)| {
            let (got, exact) = (to_wide(got), to_wide(exact));
            match (got.is_finite(), exact.is_finite()) {
                (true, true) if got != exact => magnitude(got - exact) / size.re().to_f64(),
                (got, exact) if got == exact => 0.0,
                _ => f64::INFINITY,
            }
        };
        let mut errors = [0.0; N];
        for (worst, blas) in errors.iter_mut().zip(handles) {
            let result = self.solve::<T>(blas, widen)?;
            *worst = result.iter().zip(&reference).zip(&sizes).map(error).fold(0.0, f64::max);
        }
        Ok(errors)
    }

    /// The compared part of C, after the call in type `T` with `change` made to every value.
    fn solve<T: Scalar>(
        &self,
        blas: &Blas,
        change: impl Fn(Complex32) -> Complex64,
    ) -> Result<Vec<T>> {
        let convert = |&value: &Complex32| {
            let value = change(value);
            T::from_parts(Real::from_f64(value.re), Real::from_f64(value.im))
        };
        let upload = |index: usize| -> Result<Matrix<T>> {
            let ((rows, cols), values) = &self.factors[index];
            let matrix = blas.matrix(*rows, *cols, &Vec::from_iter(values.iter().map(convert)))?;
            Ok(if self.is_row_major[index] { blas.upload(matrix.t())? } else { matrix })
        };
        let (a, b) = (upload(0)?, upload(1)?);
        let a = if self.is_row_major[0] { a.t() } else { a.view() };
        let b = if self.is_row_major[1] { b.t() } else { b.view() };
        // The columns of C start as overlapping runs of the elements of B.
        let (m, n) = if self.is_row_major[2] { (b.cols(), a.rows()) } else { (a.rows(), b.cols()) };
        let runs =
            blas.vector(&Vec::from_iter(self.factors[1].1[..m + 7 * n].iter().map(convert)))?;
        let mut result = blas.upload(runs.view().strided((m, n), (1, 7)))?;
        let c = if self.is_row_major[2] { result.view_mut().t() } else { result.view_mut() };
        let [alpha, beta] = self.coefficients.each_ref().map(convert);
        macro_rules! half {
            ($view:expr) => {
                if self.is_lower { $view.lower() } else { $view.upper() }
            };
        }
        match self.routine {
            Routine::Gemm => blas.gemm(alpha, a, b.conj(), beta, c),
            Routine::Gemmt => blas.gemmt(alpha, a.conj(), b, beta, half!(c)),
            Routine::Symm => blas.symm(alpha, half!(a), b, beta, c),
            Routine::HemmRight => blas.hemm_right(alpha, a, half!(b), beta, c),
            Routine::Syrk => blas.syrk(alpha, a, beta, half!(c)),
            Routine::Herk => blas.herk(alpha.re(), a, beta.re(), half!(c)),
            Routine::Syr2k => blas.syr2k(alpha, a, b.t(), beta, half!(c)),
            Routine::Her2k => blas.her2k(alpha, a, b.t(), beta.re(), half!(c)),
            Routine::Trmm => blas.trmm(alpha, half!(a), c),
            Routine::UnitTrmmRight => blas.trmm_right(alpha, c, half!(b).unit_diagonal()),
        }?;
        Ok(result.view().block(.., ..n.min(self.compared / m)).to_vec()?)
    }
}

fn to_wide<T: Scalar>(value: T) -> Complex64 {
    Complex64::new(value.re().to_f64(), value.im().to_f64())
}
