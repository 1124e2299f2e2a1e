//! One suite for every engine. Tests are named `ENGINE::module::routine::type`.
//!
//! | Engine | is |
//! |---|---|
//! | `cpu` | `Blas::cpu()` |
//! | `gpu` | `Blas::gpu(0)`; ignored where there is none |
//! | `cublas` | the same GPU with `cublas_only`, exempt from what that option gives up |
//! | `emulator`, `emulator_cublas` | those two on the emulated GPU, on Linux with no real one |
//!
//! | Variable | does |
//! |---|---|
//! | `FERROBLAS_REQUIRE_GPU=1` | makes a missing GPU a failure |
//! | `FERROBLAS_SEED` | picks other random cases; the default is 0 |
//! | `FERROBLAS_CASES` | sets the number of cases for each routine and type |
//! | `FERROBLAS_WORK` | limits the multiplications in each of them |

mod coefficient;
mod cpu;
mod cuda;
mod edge_cases;
mod errors;
mod factorization;
mod faults;
mod harness;
mod host;
mod instances;
mod interop;
mod kernels;
mod large;
mod level2;
mod ordering;
mod routines;
mod solves;
mod split;
mod view;

use std::process::ExitCode;

fn main() -> ExitCode {
    harness::main(|suite| {
        routines::register(suite);
        coefficient::register(suite);
        cpu::register(suite);
        cuda::register(suite);
        edge_cases::register(suite);
        errors::register(suite);
        factorization::register(suite);
        faults::register(suite);
        host::register(suite);
        instances::register(suite);
        interop::register(suite);
        kernels::register(suite);
        large::register(suite);
        level2::register(suite);
        ordering::register(suite);
        solves::register(suite);
        split::register(suite);
        view::register(suite);
    })
}
