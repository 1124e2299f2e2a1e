//! Lays out the C and Fortran BLAS as a system library.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use cargo_metadata::MetadataCommand;
use xshell::{Shell, cmd};

/// What Rust's standard library needs beside libc.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lm", "-ldl", "-lpthread"];
/// The handlers that a program may define for itself.
const REPLACEABLE: [&str; 2] = ["xerbla_", "cblas_xerbla"];

#[derive(clap::Args)]
pub struct Options {
    /// The prefix under which to write `lib` and `include`.
    dir: PathBuf,
    /// Build nothing, and take cargo's libraries from this folder, such as `target/debug`.
    #[arg(long, value_name = "FOLDER")]
    prebuilt: Option<PathBuf>,
}

pub fn run(Options { dir, prebuilt }: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the layout is that of Linux");
    let built = prebuilt.clone().map_or_else(build, Ok)?;
    let sh = Shell::new()?;
    let prefix = sh.create_dir(path::absolute(dir)?)?;
    let lib = sh.create_dir(prefix.join("lib"))?;

    let scratch = sh.create_temp_dir()?;
    let object = scratch.path().join("ferroblas.o");
    prelink(&sh, &built, &object)?;
    sh.remove_path(lib.join("libblas.a"))?;
    cmd!(sh, "ar rcs {lib}/libblas.a {object}").quiet().run()?;
    // It is never unloaded, because its threads outlive the calls that start them.
    cmd!(sh, "cc -shared -o {lib}/libblas.so.3 {object} {SYSTEM_LIBRARIES...}")
        .arg("-Wl,-soname,libblas.so.3,-z,nodelete,-z,defs")
        .quiet()
        .run()?;
    cmd!(sh, "ln -sf libblas.so.3 {lib}/libblas.so").quiet().run()?;

    let include = sh.create_dir(prefix.join("include"))?;
    sh.copy_file(crate::root().join("cblas/include/cblas.h"), include)?;
    sh.write_file(lib.join("pkgconfig/blas.pc"), pkg_config())?;
    println!("Wrote {}", lib.join("libblas.so.3").display());
    Ok(())
}

/// Returns the folder that holds the libraries.
fn build() -> Result<PathBuf> {
    let sh = Shell::new()?;
    sh.change_dir(crate::root());
    let cargo = env!("CARGO");
    cmd!(sh, "{cargo} build --release --package ferroblas-cblas").run()?;
    let metadata = MetadataCommand::new().current_dir(crate::root()).no_deps().exec()?;
    Ok(metadata.target_directory.join("release").into())
}

/// Reduces cargo's static library to one object that exports the BLAS and nothing else, so that it
/// cannot clash with another Rust library in the same program.
fn prelink(sh: &Shell, built: &Path, object: &Path) -> Result<()> {
    let exported = exported_symbols(sh, &built.join("libferroblas_cblas.so"))?;
    let option = |name: &str| Vec::from_iter(exported.iter().map(|it| format!("--{name}={it}")));
    cmd!(sh, "ld --relocatable --gc-sections --force-group-allocation --strip-debug -o {object}")
        .args(option("undefined"))
        .arg(built.join("libferroblas_cblas.a"))
        .quiet()
        .run()?;
    cmd!(
        sh,
        "objcopy --discard-locals --remove-section=.llvmbc --remove-section=.llvmcmd {object}"
    )
    .args(option("keep-global-symbol"))
    .args(REPLACEABLE.map(|handler| format!("--weaken-symbol={handler}")))
    .quiet()
    .run()?;
    Ok(())
}

/// What a shared library defines.
pub fn exported_symbols(sh: &Shell, library: &Path) -> Result<BTreeSet<String>> {
    let symbols = cmd!(sh, "nm --dynamic --defined-only --format=just-symbols {library}").read()?;
    Ok(symbols.lines().map(String::from).collect())
}

/// Its paths are relative to itself, so that the folder can be moved.
fn pkg_config() -> String {
    format!(
        "prefix=${{pcfiledir}}/../..\n\
         libdir=${{prefix}}/lib\n\
         includedir=${{prefix}}/include\n\n\
         Name: ferroblas\n\
         Description: The C and Fortran BLAS on NVIDIA GPUs and the CPU\n\
         Version: {}\n\
         Cflags: -I${{includedir}}\n\
         Libs: -L${{libdir}} -lblas\n\
         Libs.private: {}\n",
        env!("CARGO_PKG_VERSION"),
        SYSTEM_LIBRARIES.join(" ")
    )
}
