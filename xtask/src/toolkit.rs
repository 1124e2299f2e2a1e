//! The pinned parts of the CUDA toolkit, installed from NVIDIA's wheels on first use.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// The PTX assembler.
pub fn ptxas() -> Result<PathBuf> {
    install("nvidia-cuda-nvcc==13.0.88", "nvidia/cu13/bin/ptxas")
}

/// Installs everything and prints where it is.
pub fn print_paths() -> Result<()> {
    println!("ptxas: {}", ptxas()?.display());
    Ok(())
}

/// Returns the path of `part` of the wheel `requirement`, which is kept under `target/cuda`.
///
/// The rest of the wheel is thrown away: the libraries in them take most of a gigabyte.
fn install(requirement: &str, part: &str) -> Result<PathBuf> {
    let cache = crate::root().join("target/cuda").join(requirement.replace("==", "-"));
    let installed = cache.join(part);
    if !installed.exists() {
        let sh = Shell::new()?;
        let unpacked = cache.join("unpacked");
        sh.remove_path(&unpacked)?;
        cmd!(sh, "python3 -m pip install --quiet --no-deps --target {unpacked} {requirement}")
            .env("PIP_ROOT_USER_ACTION", "ignore")
            .run()
            .with_context(|| format!("cannot install {requirement}; this needs Python and pip"))?;
        sh.create_dir(installed.parent().expect("the path is inside the cache"))?;
        // A rename is atomic, so an interrupted download is never taken for a complete one.
        std::fs::rename(unpacked.join(part), &installed)
            .with_context(|| format!("{requirement} has no {part}"))?;
        sh.remove_path(unpacked)?;
    }
    Ok(installed)
}
