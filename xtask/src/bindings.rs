//! Generates the `-sys` crates' bindings from CUDA 13's headers and checks them with a C compiler.
//!
//! The same bindings serve CUDA 12, so each function is also compared with its declaration there.

mod compatibility;
mod interface;
mod probe;
mod render;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::compatibility::Comparison;
use self::interface::Interface;
use crate::toolkit::{CUDA_12, CUDA_13};

/// One of NVIDIA's libraries.
struct Library {
    /// The name of its table of functions.
    table: &'static str,
    /// Where its bindings go, relative to the workspace.
    folder: &'static str,
    /// The path by which later libraries import its types.
    module: &'static str,
    includes: &'static [&'static str],
    /// The headers whose declarations are bound, as a regular expression.
    bound_headers: &'static str,
    language: &'static str,
    /// A changed function gets a new symbol, and every release exports all the older ones.
    versions_its_symbols: bool,
}

/// A library takes the types that it shares with an earlier one from there.
const LIBRARIES: [Library; 3] = [
    Library {
        table: "Driver",
        folder: "cuda-sys/src/driver",
        module: "ferroblas_cuda_sys::driver",
        includes: &["cuda.h"],
        bound_headers: "cuda",
        language: "c",
        versions_its_symbols: true,
    },
    Library {
        table: "Runtime",
        folder: "cuda-sys/src/runtime",
        module: "ferroblas_cuda_sys::runtime",
        includes: &["cuda_runtime_api.h", "library_types.h", "cuComplex.h"],
        bound_headers: "cuda_runtime_api|driver_types|library_types|cuComplex",
        language: "c",
        versions_its_symbols: false,
    },
    Library {
        table: "Cublas",
        folder: "cublas-sys/src",
        module: "ferroblas_cublas_sys",
        includes: &["cublas_v2.h"],
        bound_headers: "cublas_api",
        // The half-precision routines are declared only for C++.
        language: "c++",
        versions_its_symbols: false,
    },
];

impl Library {
    fn file(&self, name: &str) -> PathBuf {
        crate::root().join(self.folder).join(name)
    }

    fn include_directives(&self) -> String {
        self.includes.iter().map(|header| format!("#include <{header}>\n")).collect()
    }
}

/// Writes the bindings or, with `check`, fails unless they are already as they would be written.
pub fn run(check: bool) -> Result<()> {
    let mut earlier = Vec::new();
    for library in &LIBRARIES {
        let current = Interface::read(library, &CUDA_13)?;
        let older = CUDA_12.iter().map(|release| Interface::read(library, release));
        let older = older.collect::<Result<Vec<_>>>()?;
        let entries = Comparison::new(&current, &older).entries(library)?;

        update(&library.file("types.rs"), &render::types(library, &current, &earlier), check)?;
        update(&library.file("functions.rs"), &render::functions(library, &entries), check)?;

        let probed = probe::check_bindings(library, &current)?;
        println!(
            "{}: {} functions, {} of them withheld from CUDA 12; {probed} sizes, alignments, \
             offsets and values agree with the headers",
            library.table,
            entries.len(),
            entries.iter().filter(|entry| entry.needs_cuda_13).count(),
        );
        earlier.push((library, current));
    }
    Ok(())
}

fn update(path: &Path, contents: &str, check: bool) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|committed| committed == contents) {
        return Ok(());
    }
    ensure!(!check, "{} is stale: run `cargo xtask bindings`", path.display());
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}
