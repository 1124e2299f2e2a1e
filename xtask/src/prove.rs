//! Runs other people's programs on a library that `cargo xtask dist` has laid out.

mod linking;
mod netlib;
mod numpy;
mod pblas;

use std::path::{Path, PathBuf};
use std::{env, iter};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;
use xshell::{Cmd, Shell, TempDir, cmd};

const TIME_LIMIT: &str = "300s";

#[derive(clap::Args)]
pub struct Options {
    /// What `cargo xtask dist` was given.
    dir: PathBuf,
    /// Run only these.
    suites: Vec<Suite>,
    /// Where Debian's packages put their folders `blas` and `scalapack`.
    #[arg(long, default_value_t = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH))]
    system: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// numpy.linalg's tests (python3-numpy, python3-pytest, python3-hypothesis)
    Numpy,
    /// Netlib's 24 testers (libblas-test)
    Netlib,
    /// ScaLAPACK's 12 PBLAS testers on two ranks (scalapack-mpi-test, openmpi-bin)
    Pblas,
    /// The symbols and the header beside Netlib's, and a C client (libblas-dev, pkgconf)
    Linking,
}

/// A name, and what has to succeed.
type Check = (String, Box<dyn Fn(&Sandbox) -> Result<()> + Sync>);

pub fn run(Options { dir, suites, system }: &Options) -> Result<()> {
    let library = dir.join("lib/libblas.so.3");
    ensure!(library.exists(), "there is no {}: run `cargo xtask dist` first", library.display());
    let (prefix, system) = (dir.canonicalize()?, Path::new(system).canonicalize()?);
    let suites = if suites.is_empty() { Suite::value_variants() } else { suites };
    let checks = Vec::from_iter(suites.iter().flat_map(|suite| match suite {
        Suite::Numpy => numpy::checks(),
        Suite::Netlib => netlib::checks(),
        Suite::Pblas => pblas::checks(),
        Suite::Linking => linking::checks(),
    }));

    let fails = |(name, check): &&Check| {
        let outcome = Sandbox::new(&prefix, &system).and_then(|sandbox| check(&sandbox));
        match &outcome {
            Ok(()) => println!("ok      {name}"),
            Err(error) => println!("FAILED  {name}: {error:#}"),
        }
        outcome.is_err()
    };
    let failed = checks.par_iter().with_max_len(1).filter(fails).count();
    ensure!(failed == 0, "{failed} of {} failed", checks.len());
    println!("All {} passed", checks.len());
    Ok(())
}

/// An empty working folder, in which the loader looks for libraries under `prefix` first.
struct Sandbox {
    sh: Shell,
    prefix: PathBuf,
    system: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    fn new(prefix: &Path, system: &Path) -> Result<Self> {
        let sh = Shell::new()?;
        let folder = sh.create_temp_dir()?;
        sh.change_dir(folder.path());
        let inherited = env::var_os("LD_LIBRARY_PATH");
        let path =
            iter::once(prefix.join("lib")).chain(inherited.iter().flat_map(env::split_paths));
        sh.set_var("LD_LIBRARY_PATH", env::join_paths(path)?);
        Ok(Self { sh, prefix: prefix.into(), system: system.into(), _folder: folder })
    }

    fn library(&self) -> PathBuf {
        self.prefix.join("lib/libblas.so.3")
    }

    /// Fails unless `binary` would load the library under test, rather than the system's.
    fn require_loaded_by(&self, binary: &Path) -> Result<()> {
        ensure!(binary.exists(), "{} is not installed", binary.display());
        let loaded = cmd!(self.sh, "ldd {binary}").read()?;
        let wanted = format!("libblas.so.3 => {} ", self.library().display());
        ensure!(loaded.contains(&wanted), "{} loads another BLAS:\n{loaded}", binary.display());
        Ok(())
    }

    /// A command that cannot hang.
    fn command(&self, program: impl AsRef<Path>) -> Cmd<'_> {
        cmd!(self.sh, "timeout --kill-after=5s {TIME_LIMIT}").arg(program.as_ref())
    }
}

/// The standard output of a command that succeeds with no complaint from the library, such as
/// that it had to leave the GPU.
fn output(command: Cmd<'_>) -> Result<String> {
    let output = command.ignore_status().output()?;
    let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let has_complained = errors.lines().any(|line| line.starts_with("ferroblas:"));
    ensure!(output.status.success() && !has_complained, "{}\n{text}{errors}", output.status);
    Ok(text.into())
}

/// The routines that a tester's input turns on, in lines such as `DGEMM  T PUT F FOR NO TEST`.
fn routines_to_test(input: &str) -> Result<Vec<&str>> {
    let switched_on = input.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        let name =
            words.next().filter(|word| word.len() > 1 && word.starts_with(char::is_alphabetic));
        name.filter(|_| words.next() == Some("T"))
    });
    let routines = Vec::from_iter(switched_on);
    ensure!(!routines.is_empty(), "the input names no routine");
    Ok(routines)
}
