//! Maintenance tasks: generating committed files, and packing and checking what is shipped.

mod bindings;
mod bundle;
mod dist;
mod prove;
mod ptx;
mod toolkit;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

/// Maintenance tasks for ferroblas.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the bindings in cuda-sys/ and cublas-sys/, and check them with a C compiler.
    Bindings {
        /// Write nothing, and fail if the committed bindings are stale.
        #[arg(long)]
        check: bool,
    },
    /// Pack the tests, benchmarks and examples for a GPU machine with no Rust toolchain.
    Bundle(bundle::Options),
    /// Lay out the C and Fortran BLAS as `lib/libblas.so.3`, with a header and a pkg-config file.
    Dist(dist::Options),
    /// Run Netlib's, NumPy's and ScaLAPACK's tests on what `dist` laid out.
    Prove(prove::Options),
    /// Compile the kernels into `ptx/`.
    Ptx(ptx::Options),
    /// Download the pinned parts of the CUDA toolkit and print where they are.
    Toolkit,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bindings { check } => bindings::run(check),
        Task::Bundle(options) => bundle::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Prove(options) => prove::run(&options),
        Task::Ptx(options) => ptx::run(&options),
        Task::Toolkit => toolkit::print_paths(),
    }
}

/// The root of the workspace.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
