//! Inputs on which cuBLAS or other libraries are known to go wrong.
//!
//! `known` has those inputs and their exact answers. Here each is widened to its whole kind: random
//! cases of every routine that it applies to, bent so that they all have the feature in question.

mod known;
mod precision;

use ferroblas_testkit::Complex64;
use ferroblas_testkit::strategy::Values;

use crate::harness::{Case, Context, Engine, Listing, Place, Suite, Tested, each_type, ensure};
use crate::routines::{self, Routine};

struct Kind {
    name: &'static str,
    engines: fn(Engine) -> bool,
    applies: fn(&Routine) -> bool,
    bend: fn(&mut Case),
}

const KINDS: [Kind; 9] = [
    Kind {
        name: "zero_alpha",
        engines: Engine::is_any,
        applies: |routine| takes(routine, "alpha"),
        bend: |case| case.multipliers[0].value = Complex64::ZERO,
    },
    Kind {
        name: "zero_beta",
        engines: Engine::is_any,
        applies: |routine| takes(routine, "beta"),
        bend: |case| case.multipliers[1].value = Complex64::ZERO,
    },
    Kind {
        name: "empty_inner_dimension",
        engines: Engine::is_any,
        applies: |routine| routine.sizes.max[2] > 1 && !routine.sizes.tied.contains(&2),
        bend: |case| (case.dims[2], case.multipliers[0].value) = (0, f64::NAN.into()),
    },
    Kind {
        name: "subnormal_operands",
        engines: Engine::keeps_every_rule,
        applies: |routine| matches!(routine.module, "triangular" | "batched" | "lu" | "reductions"),
        bend: |case| case.variations.iter_mut().for_each(|it| it.values = Values::Subnormal),
    },
    Kind {
        name: "nan_operands",
        engines: Engine::is_any,
        applies: |routine| routine.module != "storage",
        bend: |case| case.variations[case.seed as usize % 3].values = Values::FewNan,
    },
    Kind {
        name: "reversed_vectors",
        engines: Engine::is_any,
        applies: |routine| routine.sizes.max[1] == 1,
        bend: |case| {
            case.variations.iter_mut().for_each(|it| it.sites[0].layout.reversed[0] = true)
        },
    },
    Kind {
        name: "one_row_or_column",
        engines: Engine::is_any,
        applies: |routine| {
            routine.sizes.max.iter().all(|&max| max > 1) && routine.sizes.tied.is_empty()
        },
        bend: |case| case.dims[case.seed as usize % 3] = 1,
    },
    Kind {
        name: "broadcast_batches",
        engines: Engine::is_any,
        applies: |routine| routine.sizes.count > 1,
        bend: |case| {
            let first = &mut case.variations[0];
            (first.listing, first.sites[0].layout.broadcast[2]) = (Listing::Strided, true);
        },
    },
    Kind {
        name: "misaligned_foreign_memory",
        engines: Engine::is_any,
        applies: |_| true,
        bend: |case| case.variations.iter_mut().for_each(|it| it.sites[0].place = Place::Borrowed),
    },
];

pub fn register(suite: &mut Suite) {
    fn of_type<T: Tested>(suite: &mut Suite, type_name: &str) {
        for Kind { name, engines, applies, bend } in KINDS {
            suite.add_on(engines, &format!("edge_cases::{name}::{type_name}"), move |test| {
                let routines: Vec<_> = routines::all::<T>().into_iter().filter(applies).collect();
                ensure!(!routines.is_empty(), "no routine is of this kind");
                routines.iter().try_for_each(|routine| {
                    routine.test(test, test.cases().div_ceil(16), &bend).context(routine.name)
                })
            });
        }
    }
    each_type!(of_type(suite));
    known::register(suite);
    precision::register(suite);
}

/// Whether a routine has this coefficient, real or not.
fn takes(routine: &Routine, coefficient: &str) -> bool {
    routine.arguments.iter().any(|argument| argument.ends_with(coefficient))
}
