//! Compiles the kernels into `ptx/`: one compressed module for each instance in the catalogue.

mod assembler;
mod compiler;
mod instance;
mod module;

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use self::assembler::Assembler;
use self::compiler::Compiler;
use self::instance::Instance;

/// What to compile, and whether to keep it.
#[derive(clap::Args)]
pub struct Options {
    /// Change nothing, and fail if `ptx/` is not what the kernels compile to.
    #[arg(long)]
    check: bool,
    /// Only these families of kernels.
    families: Vec<String>,
}

/// Brings `ptx/` up to date, and leaves the modules as plain text in `target/ptx/text`.
pub fn run(options: &Options) -> Result<()> {
    let mut instances = instance::catalog()?;
    let mut errors = Vec::from_iter(remove_stale_files(&instances, options).err());
    for family in &options.families {
        let exists = instances.iter().any(|instance| instance.name.family == family);
        ensure!(exists, "the catalogue has no family `{family}`");
    }
    if !options.families.is_empty() {
        instances.retain(|instance| options.families.iter().any(|f| f == instance.name.family));
    }

    let (compiler, assembler) = (Compiler::new()?, Assembler::new()?);
    compiler.check_barriers()?;

    // The sort is stable: each group stays in catalogue order, as its entry points are.
    let group = |instance: &Instance| (instance.name.family, instance.target);
    instances.sort_by_key(group);
    let groups = Vec::from_iter(instances.chunk_by(|a, b| group(a) == group(b)));
    let compile = |group: &[Instance]| -> Result<Vec<anyhow::Error>> {
        let assembly = compiler.compile_family(group[0].name.family, group[0].target)?;
        let symbols = module::listed_symbols(&assembly);
        ensure!(symbols.len() == group.len(), "`{}` differs on the GPU", group[0].name.family);
        let build = |(instance, symbol): (&Instance, &str)| {
            module::extract(&assembly, symbol, instance)
                .and_then(|text| publish(instance, &text, &assembler, options))
                .context(instance.name)
        };
        Ok(group.par_iter().zip(symbols).map(build).filter_map(Result::err).collect())
    };
    let results: Vec<_> = groups.into_par_iter().with_max_len(1).map(compile).collect();
    errors.extend(results.into_iter().flat_map(|result| result.unwrap_or_else(|e| vec![e])));

    for error in &errors {
        eprintln!("error: {error:#}");
    }
    ensure!(errors.is_empty(), "ptx/ is not up to date");
    println!("{} modules are up to date", instances.len());
    Ok(())
}

/// Checks a module's text with ptxas and, if `ptx/` has another, replaces that.
fn publish(instance: &Instance, text: &str, ptxas: &Assembler, options: &Options) -> Result<()> {
    let readable = work_dir("text")?.join(format!("{}.ptx", instance.name));
    fs::write(&readable, text)?;

    // Text is compared, not bytes, so a new version of the compressor changes no file.
    let path = module_path(instance);
    let old = fs::File::open(&path).and_then(|file| io::read_to_string(GzDecoder::new(file)));
    let is_fresh = old.is_ok_and(|old| old == text);
    if options.check {
        // ptxas accepted that text before it was stored.
        ensure!(is_fresh, "its module is missing or stale; run `cargo xtask ptx`");
        return Ok(());
    }
    let registers = ptxas.check(&readable, instance.target)?;
    if is_fresh {
        return Ok(());
    }
    let mut encoder = GzEncoder::new(fs::File::create(path)?, Compression::best());
    encoder.write_all(text.as_bytes())?;
    encoder.finish()?;
    println!("{:<48} registers: {registers}", instance.name);
    Ok(())
}

fn remove_stale_files(instances: &[Instance], options: &Options) -> Result<()> {
    let wanted: BTreeSet<_> = instances.iter().map(module_path).collect();
    fs::create_dir_all(modules_dir())?;
    for entry in fs::read_dir(modules_dir())? {
        let path = entry?.path();
        if !wanted.contains(&path) {
            ensure!(!options.check, "{} belongs to no kernel", path.display());
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn modules_dir() -> PathBuf {
    crate::root().join("ptx")
}

fn module_path(instance: &Instance) -> PathBuf {
    modules_dir().join(format!("{}.ptx.gz", instance.name))
}

/// The directory `name` under `target/ptx`, created if need be.
fn work_dir(name: impl AsRef<Path>) -> Result<PathBuf> {
    let path = crate::root().join("target/ptx").join(name);
    fs::create_dir_all(&path)?;
    Ok(path)
}

/// A file name for whatever is made from `inputs`.
fn cache_key(inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
