//! Every routine against the reference, on random cases. The modules mirror the crate's.

mod batched;
mod extensions;
mod half;
mod lu;
mod matrix_vector;
mod products;
mod rank_updates;
mod reductions;
mod rotations;
mod storage;
mod triangular;
mod vectors;

use ferroblas_testkit::{Complex64, Matrix, Mismatch};
use proptest::strategy::Strategy;

use crate::harness::{Call, Case, Context, Result, Sizes, Suite, Test, Tested, bail, each_type};

type Check = dyn Fn(&Case) -> Result<()> + Send + Sync;

/// One routine for one type.
pub struct Routine {
    pub module: &'static str,
    pub name: &'static str,
    /// The arguments of its [`Call`], if it has one.
    pub arguments: &'static [&'static str],
    pub sizes: Sizes,
    /// Its share of the cases.
    weight: f64,
    check: Box<Check>,
}

impl Routine {
    fn new(
        name: &'static str,
        sizes: Sizes,
        check: impl Fn(&Case) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { module: "", name, arguments: &[], sizes, weight: 1.0, check: Box::new(check) }
    }

    /// The same routine with `weight` times the usual number of cases.
    fn times(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    fn calling<T: Tested>(
        call: Call<T>,
        sizes: Sizes,
        check: impl Fn(&Case, Call<T>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            arguments: call.arguments,
            ..Self::new(call.name, sizes, move |case| check(case, call))
        }
    }

    /// Checks `cases` random cases, after `adjust` has changed each.
    pub fn test(&self, test: &Test, cases: u32, adjust: &dyn Fn(&mut Case)) -> Result<()> {
        let cases = (f64::from(cases) * self.weight).ceil() as u32;
        let strategy = Case::strategy(test.engine, self.sizes).boxed();
        test.for_all(self.name, cases, strategy, |mut case| {
            adjust(&mut case);
            self.check(&case)
        })
    }

    /// Checks one random case, which is too slow to shrink, after `adjust` has changed it.
    pub fn once(&self, test: &Test, adjust: &dyn Fn(&mut Case)) -> Result<()> {
        test.for_all("", 1, Case::strategy(test.engine, self.sizes).no_shrink(), |mut case| {
            adjust(&mut case);
            self.check(&case)
        })
    }

    pub fn check(&self, case: &Case) -> Result<()> {
        case.report(&self.check)
    }

    fn register(self, suite: &mut Suite, module: &str, type_name: &str) {
        let name = format!("{module}::{}::{type_name}", self.name);
        suite.add(&name, move |test| self.test(test, test.cases(), &|_| {}));
    }
}

/// Every routine that is defined for `T`.
pub fn all<T: Tested>() -> Vec<Routine> {
    let modules = [
        ("batched", batched::routines::<T>()),
        ("extensions", extensions::routines::<T>()),
        ("lu", lu::routines::<T>()),
        ("matrix_vector", matrix_vector::routines::<T>()),
        ("products", products::routines::<T>()),
        ("rank_updates", rank_updates::routines::<T>()),
        ("reductions", reductions::routines::<T>()),
        ("rotations", rotations::routines::<T>()),
        ("storage", storage::routines::<T>()),
        ("triangular", triangular::routines::<T>()),
        ("vectors", vectors::routines::<T>()),
    ];
    let in_module = |(module, routines): (_, Vec<Routine>)| {
        routines.into_iter().map(move |routine| Routine { module, ..routine })
    };
    modules.into_iter().flat_map(in_module).collect()
}

/// The one of [`all`] that is called `name`.
pub fn named<T: Tested>(name: &str) -> Routine {
    all::<T>().into_iter().find(|routine| routine.name == name).expect("there is such a routine")
}

pub fn register(suite: &mut Suite) {
    fn of_type<T: Tested>(suite: &mut Suite, type_name: &str) {
        for routine in all::<T>() {
            let module = routine.module;
            routine.register(suite, module, type_name);
        }
    }
    each_type!(of_type(suite));
    half::register(suite);
    rotations::register(suite);
}

/// The case's count, for a routine that takes batches.
fn batch_count(case: &Case, sizes: Sizes) -> Option<usize> {
    (sizes.count > 1).then_some(case.count)
}

/// Whether a product is too large to check element by element.
fn needs_probe(case: &Case) -> bool {
    case.dims.iter().all(|&dim| dim >= 1000)
}

/// Runs `check` on each matrix of a result and its index in the batch.
fn each_matrix(
    results: &[Matrix],
    mut check: impl FnMut(usize, &Matrix) -> Result<(), Mismatch>,
) -> Result<()> {
    let mut wrong =
        results.iter().enumerate().filter_map(|(index, it)| Some((index, check(index, it).err()?)));
    match (wrong.next(), results.len()) {
        (None, _) => Ok(()),
        (Some((_, mismatch)), 1) => Err(mismatch.into()),
        (Some((index, mismatch)), _) => {
            Err(mismatch).context(format!("matrix {index} and {} more", wrong.count()))
        }
    }
}

/// Checks that each element of `copies` has the bits of that of `originals`.
fn check_copies(copies: &[Matrix], originals: &[Matrix]) -> Result<()> {
    // Conjugation negates, and IEEE 754 leaves the sign of the NaN that arithmetic gives open.
    let unsigned_nan = |part: f64| if part.is_nan() { part.abs() } else { part };
    let bits = |value: Complex64| [value.re.to_bits(), unsigned_nan(value.im).to_bits()];
    assert_eq!(copies.len(), originals.len());
    for (index, (copy, original)) in copies.iter().zip(originals).enumerate() {
        assert_eq!(copy.shape(), original.shape());
        let wrong = copy.entries().find(|&(row, col, it)| bits(it) != bits(original.get(row, col)));
        if let Some((row, col, got)) = wrong {
            bail!(
                "matrix {index} at ({row}, {col}): got {got}, expected {}",
                original.get(row, col)
            );
        }
    }
    Ok(())
}
