//! Packs the tests, benchmarks and examples for a GPU machine that has no Rust toolchain.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cargo_metadata::{Message, MetadataCommand, Package, Target};
use xshell::{Shell, cmd};

const LIMIT_BYTES: u64 = 50_000_000;
/// Its dictionary spans several programs, so what they have in common is stored once.
const COMPRESSOR: &str = "xz --threads=1 --lzma2=preset=0,dict=64MiB";
const RUNNER: &str = include_str!("bundle/run");
const NEED_A_COMPILER: [&str; 2] = ["broken_machines", "compile_fail"];
/// Marks a directory as one whose contents may be replaced.
const MARKER: &str = ".ferroblas-bundle";

#[derive(clap::Args)]
pub struct Options {
    /// Where to write: a new or empty directory, or an earlier bundle.
    dir: PathBuf,
    /// Bundle only this test, benchmark or example; `ferroblas` is the unit tests. Repeatable.
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
}

/// A target that goes into the bundle.
struct Program<'a> {
    package: &'a Package,
    target: &'a Target,
    folder: &'static str,
    /// The arguments that make `cargo build` build it.
    selection: Vec<&'a str>,
}

impl<'a> Program<'a> {
    /// Other packages' tests need no GPU, and neither do those that need a compiler.
    fn if_useful(package: &'a Package, target: &'a Target) -> Option<Self> {
        let name = target.name.as_str();
        let (folder, selection) = match package.name.as_str() {
            _ if target.is_example() => ("examples", vec!["--example", name]),
            "ferroblas" if target.is_bench() => ("benches", vec!["--bench", name]),
            "ferroblas" if target.is_test() && !NEED_A_COMPILER.contains(&name) => {
                ("tests", vec!["--test", name])
            }
            "ferroblas" if target.is_lib() => ("tests", vec!["--tests"]),
            _ => return None,
        };
        Some(Self { package, target, folder, selection })
    }
}

pub fn run(Options { dir, only }: &Options) -> Result<()> {
    let metadata = MetadataCommand::new().current_dir(crate::root()).no_deps().exec()?;
    let targets = metadata.packages.iter().flat_map(|it| it.targets.iter().map(move |t| (it, t)));
    let mut programs: Vec<_> = targets.filter_map(|(it, t)| Program::if_useful(it, t)).collect();
    // The same packages every time keep the dependencies' features, and so their builds, the same.
    let packages: Vec<_> =
        programs.iter().map(|it| format!("--package={}", it.package.name)).collect();

    let names: Vec<_> = programs.iter().map(|program| &program.target.name).collect();
    for name in only {
        ensure!(names.contains(&name), "`{name}` is not one of {names:?}");
    }
    programs.retain(|program| only.is_empty() || only.contains(&program.target.name));
    let is_free = !dir.exists() || dir.join(MARKER).exists() || dir.read_dir()?.next().is_none();
    ensure!(is_free, "{} is not empty and is not a bundle", dir.display());

    let executables = build(&packages, &programs)?;
    let bytes = write(dir, &programs, &executables)?;
    println!("{:>5.1} MB  in all; start with `{}`", megabytes(bytes), dir.join("run").display());
    ensure!(bytes <= LIMIT_BYTES, "the bundle is over {} MB", megabytes(LIMIT_BYTES));
    Ok(())
}

/// Returns each program's executable.
fn build(packages: &[String], programs: &[Program]) -> Result<Vec<PathBuf>> {
    let sh = Shell::new()?;
    sh.change_dir(crate::root());
    let cargo = env!("CARGO");
    let selection = programs.iter().flat_map(|program| &program.selection);
    let build = cmd!(sh, "{cargo} build --release --all-features {packages...} {selection...}");
    let messages = build.arg("--message-format=json-render-diagnostics").read()?;

    let mut executables = vec![None; programs.len()];
    for message in Message::parse_stream(messages.as_bytes()) {
        if let Message::CompilerArtifact(artifact) = message?
            && let Some(executable) = artifact.executable
            && let Some(i) =
                programs.iter().position(|it| it.target.src_path == artifact.target.src_path)
            // An example that has tests is built as a test too.
            && !(artifact.target.is_example() && artifact.profile.test)
        {
            executables[i] = Some(executable.into());
        }
    }
    Ok(executables.into_iter().map(|path| path.expect("cargo reports what it built")).collect())
}

/// Replaces the bundle's programs and its runner, and returns their compressed size.
fn write(dir: &Path, programs: &[Program], executables: &[PathBuf]) -> Result<u64> {
    let sh = Shell::new()?;
    sh.write_file(dir.join(MARKER), "")?;
    sh.write_file(dir.join("run"), RUNNER)?;
    cmd!(sh, "chmod +x {dir}/run").quiet().run()?;
    sh.remove_path(dir.join("bin"))?;

    for (Program { folder, target, .. }, executable) in programs.iter().zip(executables) {
        let stripped = sh.create_dir(dir.join("bin").join(folder))?.join(&target.name);
        cmd!(sh, "strip -o {stripped} {executable}").quiet().run()?;
        let bytes = stripped.metadata()?.len();
        println!("{:>5.1} MB  {folder}/{}", megabytes(bytes), target.name);
    }
    // Every program has its own copy of the engines, which together would be over the limit.
    cmd!(sh, "tar -C {dir} -I {COMPRESSOR} -cf {dir}/bin.tar.xz bin").quiet().run()?;
    sh.remove_path(dir.join("bin"))?;
    Ok(RUNNER.len() as u64 + dir.join("bin.tar.xz").metadata()?.len())
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
