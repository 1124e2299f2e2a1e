//! Sizes beyond the limits of a grid, of 32 bits, and of checking products element by element.

use std::sync::{Mutex, PoisonError};

use fastrand::Rng;
use ferroblas::{Complex64, Vector};
use ferroblas_testkit::strategy::{Layout, Values};

use crate::harness::{Case, Engine, Place, Result, Sizes, Suite, Test, Tested};
use crate::harness::{check_all, each_type, ensure, skip, tests};
use crate::routines;

/// At least one routine for each operation and structure.
const ROUTINES: [&str; 29] = [
    "gemm",
    "gemmt",
    "symm",
    "hemm_right",
    "herk",
    "syr2k",
    "trmm",
    "trmm_into",
    "trmm_right_into",
    "trsm",
    "trsm_right",
    "gemv",
    "hemv",
    "spmv",
    "gbmv",
    "her2",
    "trsv",
    "geam",
    "axpby",
    "rot",
    "dotc",
    "nrm2",
    "amax",
    "copy",
    "gemm_batched",
    "gemv_batched",
    "trsm_batched",
    "getrs_batched",
    "inverse_batched",
];

/// Routines with m, n, k and a count that reach the kernels for thin and structured products.
const SHAPES: [(&str, [usize; 3], usize); 18] = [
    ("gemm", [2501, 2504, 2503], 1),
    ("gemm", [290_001, 7, 9], 1),
    ("gemm", [6, 120_001, 5], 1),
    ("gemm", [9, 7, 20_001], 1),
    ("gemm", [5, 2101, 2100], 1),
    ("gemmt", [37, 37, 4001], 1),
    ("symm", [2051, 7, 2051], 1),
    ("hemm", [203, 90, 203], 1),
    ("hemm_right", [6, 1101, 1101], 1),
    ("herk", [1030, 1030, 9], 1),
    ("herkx", [45, 45, 3001], 1),
    ("syrk", [301, 301, 200], 1),
    ("syr2k", [1030, 1030, 9], 1),
    ("her2k", [70, 70, 2001], 1),
    ("trmm", [139, 300, 139], 1),
    ("trmm_right", [7, 1501, 1501], 1),
    ("gemm_batched", [33, 34, 33], 5200),
    ("gemm_batched", [9, 7, 5001], 3),
];

pub fn register(suite: &mut Suite) {
    fn of_type<T: Tested>(suite: &mut Suite, type_name: &str) {
        // Integers are summed exactly, where single precision's error bound would hide a lost term.
        let values = if size_of::<T::Real>() == 4 { Values::Integers } else { Values::Uniform };
        for name in ROUTINES {
            suite.add_on(is_fast, &format!("large::{name}::{type_name}"), move |test| {
                let routine = routines::named::<T>(name);
                routine.once(test, &|case| enlarge(case, routine.sizes, values))
            });
        }
        for shape in SHAPES {
            let name = |call: &str| format!("large::shapes::{call}::{type_name}");
            add_shape::<T>(suite, name, shape, Values::Integers, |_| {});
        }
    }
    each_type!(of_type(suite));
    tests!(suite, "large", Engine::is_any, nrm2_of_many_zeros);
    tests!(suite, "large", Engine::is_real_gpu, axpy_past_32_bits);
    tests!(
        suite,
        "large",
        |engine| engine == Engine::Gpu,
        sbmv_past_4_gib,
        tbmv_of_order_4_000_000
    );
}

fn is_fast(engine: Engine) -> bool {
    !engine.is_emulated()
}

/// Adds a test on the GPU of one routine at one size. `name` makes its name from those two.
pub fn add_shape<T: Tested>(
    suite: &mut Suite,
    name: impl Fn(&str) -> String,
    (routine, dims @ [m, n, k], count): (&'static str, [usize; 3], usize),
    values: Values,
    adjust: fn(&mut Case),
) {
    let check = move |test: &Test| {
        let routine = routines::named::<T>(routine);
        routine.once(test, &|case| {
            enlarge(case, routine.sizes, values);
            (case.dims, case.count) = (dims, count);
            adjust(case);
        })
    };
    suite.add_on(|engine| engine == Engine::Gpu, &name(&format!("{routine}_{m}x{n}x{k}")), check);
}

fn enlarge(case: &mut Case, sizes: Sizes, values: Values) {
    let mut rng = Rng::with_seed(case.seed);
    let is_gpu = case.engine.is_real_gpu();
    let range = match sizes {
        Sizes { count: 2.., .. } => 1..4,
        Sizes { max: [_, 1, 1], .. } => 1_000_000..if is_gpu { 5_000_000 } else { 1_100_000 },
        _ => 1000..if is_gpu { 3000 } else { 1100 },
    };
    case.dims = sizes.constrain([(); 3].map(|()| rng.usize(range.clone())));
    case.count = if sizes.count > 1 { rng.usize(65_536..70_000) } else { 1 };
    for multiplier in &mut case.multipliers {
        if multiplier.value == Complex64::ZERO {
            multiplier.value = Complex64::new(-2.0, 1.0);
        }
    }
    for variation in &mut case.variations {
        let site = &mut variation.sites[0];
        site.layout = Layout { padding: [0, site.layout.padding[1], 0], ..site.layout.writable() };
        site.place = if site.place == Place::Host { Place::Host } else { Place::Device };
        variation.values = values;
    }
    case.list_regularly();
}

/// Runs `check` while no other test of more than 2³¹ elements does, and frees their memory.
fn with_much_memory(test: &Test, check: impl FnOnce() -> Result<()>) -> Result<()> {
    static TURN: Mutex<()> = Mutex::new(());
    let device = test.device();
    if device.properties().memory_bytes < 30 << 30 {
        return skip("it needs a GPU with 30 GiB");
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    check()?;
    Ok(test.blas().synchronize().and_then(|()| device.trim_pool())?)
}

fn nrm2_of_many_zeros(test: &Test) -> Result<()> {
    let blas = test.blas();
    let check = |zeros: usize| {
        let mut x: Vector<f32> = blas.zeros(zeros + 1)?;
        blas.copy(&[3.0], x.slice_mut(zeros..))?;
        assert_eq!((blas.nrm2(&x)?, blas.asum(&x)?, blas.dot(&x, &x)?), (3.0, 3.0, 9.0));
        assert_eq!(blas.amax(&x)?, Some(zeros));
        Ok(())
    };
    match test.engine {
        Engine::Gpu | Engine::Cublas => with_much_memory(test, || check(1 << 31)),
        Engine::Cpu => check(1 << 25),
        Engine::Emulator | Engine::EmulatorCublas => check(1 << 18),
    }
}

fn axpy_past_32_bits(test: &Test) -> Result<()> {
    let (blas, len) = (test.blas(), (1_usize << 31) + 1001);
    with_much_memory(test, || {
        let (mut x, mut y): (Vector<f32>, Vector<f32>) = (blas.zeros(len)?, blas.zeros(len)?);
        let marks = [0, (1 << 30) + 1, (1 << 31) - 1, 1 << 31, len - 1];
        marks.iter().try_for_each(|&at| blas.copy(&[1.0], x.slice_mut(at..=at)))?;
        blas.axpy(2.0, &x, &mut y)?;
        // An offset of one element rules out wide loads.
        blas.axpy(3.0, x.slice(1..), y.slice_mut(1..))?;
        for at in marks {
            let (got, expected) = (y.slice(at..=at).to_vec()?, if at == 0 { 2.0 } else { 5.0 });
            ensure!(got == [expected], "element {at} is {got:?}, expected {expected}");
        }
        check_all(&[blas.asum(&y)?], |_| 22.0)
    })
}

fn sbmv_past_4_gib(test: &Test) -> Result<()> {
    let (blas, n) = (test.blas(), (1_usize << 30) + 5001);
    with_much_memory(test, || {
        let (seed, mut y): (_, Vector<f32>) = (blas.vector(&[1.0_f32, 2.0])?, blas.zeros(n)?);
        let band = seed.view().strided((2, n), (1, 0)).as_banded(n, 1, 0).lower();
        blas.sbmv(1.0, band, seed.view().strided((n, 1), (0, 0)).col(0), 0.0, &mut y)?;
        check_all(&y.slice(n - 2000..).to_vec()?, |at| if at == 1999 { 3.0 } else { 5.0 })
    })
}

fn tbmv_of_order_4_000_000(test: &Test) -> Result<()> {
    let (blas, n) = (test.blas(), 4_000_000);
    let integer = |at: usize| Complex64::new((at % 7) as f64 - 3.0, (at % 5) as f64 - 2.0);
    let band = blas.matrix(3, n, &(0..3 * n).map(integer).collect::<Vec<_>>())?;
    let mut x = blas.vector(&(0..n).map(integer).collect::<Vec<_>>())?;
    blas.tbmv(band.view().as_banded(n, 2, 0).lower(), &mut x)?;
    check_all(&x.to_vec()?, |row| {
        (row.saturating_sub(2)..=row).map(|col| integer(3 * col + row - col) * integer(col)).sum()
    })
}
