//! The pinned parts of the CUDA toolkit, installed from NVIDIA's wheels on first use.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// A release of CUDA, as the wheels that hold its headers and the folder of each that does.
pub struct Release {
    pub name: &'static str,
    headers: [(&'static str, &'static str); 3],
}

/// The release that the bindings are generated from.
pub const CUDA_13: Release = Release {
    name: "13.0",
    headers: [
        ("nvidia-cuda-runtime==13.0.96", "nvidia/cu13/include"),
        ("nvidia-cuda-crt==13.0.88", "nvidia/cu13/include"),
        ("nvidia-cublas==13.1.0.3", "nvidia/cu13/include"),
    ],
};

/// The first and the last release of CUDA 12, which the bindings are compared with.
pub const CUDA_12: [Release; 2] = [
    Release {
        name: "12.0",
        headers: [
            ("nvidia-cuda-runtime-cu12==12.0.107", "nvidia/cuda_runtime/include"),
            ("nvidia-cuda-nvcc-cu12==12.0.76", "nvidia/cuda_nvcc/include"),
            ("nvidia-cublas-cu12==12.0.1.189", "nvidia/cublas/include"),
        ],
    },
    Release {
        name: "12.9",
        headers: [
            ("nvidia-cuda-runtime-cu12==12.9.79", "nvidia/cuda_runtime/include"),
            ("nvidia-cuda-nvcc-cu12==12.9.86", "nvidia/cuda_nvcc/include"),
            ("nvidia-cublas-cu12==12.9.1.4", "nvidia/cublas/include"),
        ],
    },
];

/// libcu++, for the `<nv/target>` that the half-precision headers of any release include in C++.
const LIBCUDACXX: (&str, &str) = ("nvidia-cuda-cccl==13.0.85", "nvidia/cu13/include");

impl Release {
    /// The include path for the driver, the runtime and cuBLAS.
    pub fn include_dirs(&self) -> Result<Vec<PathBuf>> {
        self.headers.iter().chain([&LIBCUDACXX]).map(|(wheel, part)| install(wheel, part)).collect()
    }
}

/// The PTX assembler.
pub fn ptxas() -> Result<PathBuf> {
    install("nvidia-cuda-nvcc==13.0.88", "nvidia/cu13/bin/ptxas")
}

/// Installs everything and prints where it is.
pub fn print_paths() -> Result<()> {
    println!("ptxas: {}", ptxas()?.display());
    for release in CUDA_12.iter().chain([&CUDA_13]) {
        for dir in release.include_dirs()? {
            println!("CUDA {} headers: {}", release.name, dir.display());
        }
    }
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
