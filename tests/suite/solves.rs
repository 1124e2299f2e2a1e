//! Dense solves at the sizes that reach each kernel, and on matrices that defeat shortcuts.

use ferroblas_testkit::strategy::Values;
use ferroblas_testkit::{Band, Complex64, Matrix, Solve};

use crate::harness::{Context, Engine, Place, Result, Suite, Test, Tested};
use crate::harness::{each_type, ensure, tests};
use crate::routines;

/// Order, right-hand sides and count: each side of the edges of pieces, strips, panels and rounds.
/// A count over 100 is to fill an H100, and shrinks with the device.
const SHAPES: [[usize; 3]; 15] = [
    [3, 3, 400],
    [7, 600, 2],
    [14, 1, 1100],
    [10, 5, 2300],
    [36, 1, 9],
    [23, 37, 30],
    [33, 2, 5],
    [47, 130, 9],
    [64, 3, 2],
    [97, 1, 3],
    [100, 41, 2],
    [130, 5, 1],
    [273, 9, 1],
    [531, 3, 1],
    [49, 25, 140],
];

pub fn register(suite: &mut Suite) {
    fn of_type<T: Tested>(suite: &mut Suite, type_name: &str) {
        let names = ["trsm_batched", "trsm_right_batched", "getrs_batched"];
        for routine in names.map(routines::named::<T>) {
            let name = format!("solves::edges::{}::{type_name}", routine.name);
            suite.add_on(Engine::has_own_kernels, &name, move |test| {
                let units = test.device().properties().multiprocessors as usize;
                SHAPES.iter().try_for_each(|&[order, cols, count]| {
                    let count = if count > 100 { (count * units).div_ceil(132) } else { count };
                    let is_right = routine.name.contains("right");
                    let dims = if is_right { [cols, order, order] } else { [order, cols, order] };
                    // The shape picks the seed, and with it the layouts and the values.
                    let test = Test { name: format!("{} {dims:?}", test.name), ..*test };
                    routine.test(&test, test.cases().div_ceil(24), &|case| {
                        (case.dims, case.count) = (dims, count);
                        // Staging would turn every layout into the same one.
                        let sites = case.variations.iter_mut().flat_map(|it| &mut it.sites);
                        sites.for_each(|site| site.place = Place::Device);
                        case.multipliers.iter_mut().for_each(|it| it.on_host = false);
                    })
                })
            });
        }
    }
    each_type!(of_type(suite));
    tests!(suite, "solves", Engine::keeps_every_rule, <T> ill_conditioned, extreme_diagonal);
}

/// Multiplying by the inverse of a diagonal block would leave residuals far above the bound here.
fn ill_conditioned<T: Tested>(test: &Test) -> Result<()> {
    const BLOCK: usize = 8;
    let diagonal = if size_of::<T::Real>() == 4 { 0.11 } else { 0.011_f64 };
    // Weak coupling between the blocks keeps the solution from overflowing.
    let coupling = diagonal.powi(BLOCK as i32 + 3);
    solves_within_bound::<T>(test, |row, col, value| match row / BLOCK == col / BLOCK {
        true if row == col => value / value.norm() * diagonal,
        true => value,
        false => value * coupling,
    })
}

/// Some equations are scaled so far that the reciprocal of the diagonal, or its square, is out of
/// range. The solution is as moderate as before.
fn extreme_diagonal<T: Tested>(test: &Test) -> Result<()> {
    solves_within_bound::<T>(test, |row, col, value| {
        let value = if row == col { value + value.re.signum() } else { value / 64.0 };
        match row % 37 {
            1 => value * (T::FORMAT.min_normal / 64.0),
            21 => value * (T::FORMAT.max / 64.0),
            _ => value,
        }
    })
}

/// Solves with triangles whose elements `make` derives from uniform ones. The right-hand sides are
/// those of a moderate solution, so they cancel heavily.
fn solves_within_bound<T: Tested>(
    test: &Test,
    make: impl Fn(usize, usize, Complex64) -> Complex64,
) -> Result<()> {
    let (blas, format) = (test.blas(), T::FORMAT);
    for (seed, [order, cols, count]) in (0..).zip(SHAPES) {
        let band = if seed % 2 == 0 { Band::LOWER } else { Band::UPPER };
        let a = Values::Uniform.matrix(format, (order, order), band, seed);
        let a = a.map(|row, col, value| format.round(make(row, col, value)));
        let x = Values::Uniform.matrix(format, (order, cols), Band::ALL, !seed);
        let b = Matrix::from_fn((order, cols), Band::ALL, |row, col| {
            format.round((0..order).map(|k| a.get(row, k) * x.get(k, col)).sum())
        });

        let triangles = blas.batch(order, order, count, &a.to_vec::<T>().repeat(count))?;
        let triangles = if band == Band::LOWER { triangles.lower() } else { triangles.upper() };
        let mut sides = blas.batch(order, cols, count, &b.to_vec::<T>().repeat(count))?;
        blas.trsm_batched(T::ONE, triangles, &mut sides)?;
        let last = sides.to_vec()?.split_off((count - 1) * order * cols);
        let x = Matrix::from_columns((order, cols), &last);
        let shape = format!("order {order}, {cols} right-hand sides");
        ensure!(x.is_finite(), "{shape}: the solution is not finite");
        Solve { alpha: Complex64::ONE, a: &a, b: &b }.check(format, &x).context(shape)?;
    }
    Ok(())
}
