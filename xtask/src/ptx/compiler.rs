//! Runs the pinned rustc for the GPU.
//!
//! The target has no prebuilt `core`, so the libraries are compiled as MIR only, and all machine
//! code is generated in the crates under `xtask/nvptx`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;
use ferroblas_kernels::Target;
use xshell::{Cmd, Shell, cmd};

use super::{cache_key, work_dir};

const RUSTC_VERSION: &str = "1.100.1";
const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// For every crate.
const COMMON: &[&str] = &[
    "-Copt-level=3",
    "-Cdebug-assertions=off",
    "-Coverflow-checks=off",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    "-Zalways-encode-mir",
    "-Zcross-crate-inline-threshold=always",
];

/// For generating code.
const CODEGEN: &[&str] = &[
    "--emit=asm=-",
    "-Ccodegen-units=1",
    // The newest version of PTX that every CUDA 12 driver takes.
    "-Ctarget-feature=+ptx80",
    // A module is one function: it calls nothing and shares nothing.
    "-Cllvm-args=-inline-threshold=1000000",
    "-Zmerge-functions=disabled",
    // So the libraries need no build for each target: none of their machine code is used.
    "-Cunsafe-allow-abi-mismatch=target-cpu",
    // Rust has no unroll pragma, and an array indexed in a rolled loop lands in local memory.
    "-Cllvm-args=-unroll-threshold=100000",
    // Other loops stay as they are written: unrolling them costs more in registers than it saves.
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-partial=false",
    // ptxas reduces strength itself, with fewer registers than LLVM's pass leaves it.
    "-Cllvm-args=-disable-lsr",
    // Sinking a computation to its use keeps its operands alive, which costs registers.
    "-Cllvm-args=-instcombine-code-sinking=false",
    "-Cllvm-args=-disable-machine-sink",
];

/// rustc, with `core` and the kernels compiled for the GPU.
pub struct Compiler {
    sysroot: PathBuf,
    /// The flags by which rustc finds the kernels and what they depend on.
    libraries: Vec<String>,
}

impl Compiler {
    /// Checks the version of rustc and compiles the libraries.
    pub fn new() -> Result<Self> {
        let sh = shell()?;
        let version = cmd!(sh, "rustc --version").read()?;
        ensure!(
            version.split(' ').nth(1) == Some(RUSTC_VERSION),
            "the kernels are compiled with rustc {RUSTC_VERSION}, but this is {version}; \
             run `cargo +{RUSTC_VERSION} xtask ptx`"
        );
        let key = cache_key((version, COMMON));
        let bare = Self { sysroot: work_dir(format!("sysroot-{key}"))?, libraries: Vec::new() };
        bare.build_sysroot(&sh)?;
        Ok(Self { libraries: bare.build_kernels(&sh)?, ..bare })
    }

    /// The assembly of a family's instances for one target.
    pub fn compile_family(&self, family: &str, target: Target) -> Result<String> {
        let sh = shell()?;
        let rustc = self.codegen(&sh, "entries.rs", target);
        let rustc = rustc.env("FAMILY", family).env("TARGET", target.name());
        read_assembly(&sh, rustc).with_context(|| format!("cannot compile `{family}`"))
    }

    /// Fails if the canary's barriers are duplicated.
    pub fn check_barriers(&self) -> Result<()> {
        let sh = shell()?;
        let text = read_assembly(&sh, self.codegen(&sh, "canary.rs", Target::Sm75))?;
        let barriers = ["bar.sync", "bar.warp.sync"].map(|barrier| text.matches(barrier).count());
        ensure!(barriers == [1, 1], "rustc has duplicated the canary's barriers");
        Ok(())
    }

    fn build_sysroot(&self, sh: &Shell) -> Result<()> {
        let libraries = self.sysroot.join(format!("lib/rustlib/{TRIPLE}/lib"));
        if libraries.join("libcompiler_builtins.rmeta").exists() {
            return Ok(());
        }
        let build = |name: &str| {
            let flags = ["--crate-name", name, "--cap-lints=allow", "--emit=metadata", "--out-dir"];
            self.rustc(sh).args(flags).arg(&libraries)
        };
        build("core").arg(core_source(sh)?).run()?;
        // Every crate depends on this one, but nothing in a kernel calls it.
        let stub = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]";
        Ok(build("compiler_builtins").arg("-").stdin(stub).run()?)
    }

    /// Returns the flags for [`Self::libraries`].
    fn build_kernels(&self, sh: &Shell) -> Result<Vec<String>> {
        let sysroot = format!("--sysroot={}", self.sysroot.display());
        let flags = [COMMON, &[&sysroot]].concat().join("\x1f");
        let messages =
            cmd!(sh, "cargo build --quiet --release --package ferroblas-kernels --features half")
                .args(["--message-format=json-render-diagnostics", "--target", TRIPLE])
                .arg("--target-dir")
                .arg(work_dir("cargo")?)
                .env("CARGO_ENCODED_RUSTFLAGS", flags)
                .read()
                .context("cannot compile the kernels for the GPU")?;
        let mut libraries = Vec::new();
        for message in Message::parse_stream(messages.as_bytes()) {
            let Message::CompilerArtifact(artifact) = message? else { continue };
            libraries.extend(artifact.filenames.iter().map(|file| match &*artifact.target.name {
                "ferroblas_kernels" => format!("--extern=ferroblas_kernels={file}"),
                _ => format!("-Ldependency={}", file.with_file_name("")),
            }));
        }
        Ok(libraries)
    }

    fn rustc<'a>(&self, sh: &'a Shell) -> Cmd<'a> {
        let rustc =
            cmd!(sh, "rustc --edition 2024 --crate-type rlib --target {TRIPLE} {COMMON...}");
        rustc.arg("--sysroot").arg(&self.sysroot).quiet()
    }

    fn codegen<'a>(&self, sh: &'a Shell, source: &str, target: Target) -> Cmd<'a> {
        self.rustc(sh)
            .arg(Path::new("xtask/nvptx").join(source))
            .args(CODEGEN)
            .arg(format!("-Ctarget-cpu={}", target.name()))
            .args(&self.libraries)
    }
}

fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(crate::root());
    // The target, its intrinsics and its inline assembly are unstable.
    sh.set_var("RUSTC_BOOTSTRAP", "1");
    Ok(sh)
}

fn read_assembly(sh: &Shell, rustc: Cmd<'_>) -> Result<String> {
    // Parallel runs of one crate would overwrite each other's intermediate files.
    let scratch = sh.create_temp_dir()?;
    let output = rustc.arg("--out-dir").arg(scratch.path()).ignore_status().output()?;
    ensure!(output.status.success(), "\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn core_source(sh: &Shell) -> Result<PathBuf> {
    let sysroot = cmd!(sh, "rustc --print sysroot").read()?;
    let source = Path::new(&sysroot).join("lib/rustlib/src/rust/library/core/src/lib.rs");
    ensure!(source.exists(), "there is no source of `core`; run `rustup component add rust-src`");
    Ok(source)
}
