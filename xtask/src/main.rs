//! Maintenance tasks: everything that produces a committed file or needs NVIDIA's toolkit.

mod bindings;
mod bundle;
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
    /// Compile the kernels into `ptx/`.
    Ptx(ptx::Options),
    /// Download the pinned parts of the CUDA toolkit and print where they are.
    Toolkit,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bindings { check } => bindings::run(check),
        Task::Bundle(options) => bundle::run(&options),
        Task::Ptx(options) => ptx::run(&options),
        Task::Toolkit => toolkit::print_paths(),
    }
}

/// The root of the workspace.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
