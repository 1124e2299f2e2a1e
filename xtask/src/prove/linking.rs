//! What a C or Fortran program sees when it is built.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::{Check, Sandbox, output};
use crate::dist::exported_symbols;

pub fn checks() -> Vec<Check> {
    vec![
        ("symbols".into(), Box::new(has_the_references_symbols)),
        ("header".into(), Box::new(header_agrees_with_the_reference)),
        ("shared client".into(), Box::new(shared_client)),
        ("static client".into(), Box::new(static_client)),
    ]
}

fn has_the_references_symbols(sandbox: &Sandbox) -> Result<()> {
    let ours = exported_symbols(&sandbox.sh, &sandbox.library())?;
    let reference = exported_symbols(&sandbox.sh, &sandbox.system.join("blas/libblas.so.3"))?;
    let missing = &reference - &ours;
    ensure!(missing.is_empty(), "these are missing: {missing:?}");
    Ok(())
}

/// The header declares the functions that there are, and C refuses two declarations that differ.
fn header_agrees_with_the_reference(sandbox @ Sandbox { sh, .. }: &Sandbox) -> Result<()> {
    let header = sh.read_file(sandbox.prefix.join("include/cblas.h"))?;
    let words = header.split([' ', '(']).map(String::from);
    let declared = BTreeSet::from_iter(words.filter(|word| word.starts_with("cblas_")));
    let mut exported = exported_symbols(sh, &sandbox.library())?;
    exported.retain(|symbol| symbol.starts_with("cblas_"));
    ensure!(declared == exported, "only declared or only exported: {:?}", &declared ^ &exported);

    let is_shared = |line: &&str| !line.starts_with('#') && !line.starts_with("typedef");
    let lines = header.lines().filter(|line| !line.ends_with(['{', '}'])).filter(is_shared);
    let both = format!("#include <cblas-netlib.h>\n{}", Vec::from_iter(lines).join("\n"));
    output(cmd!(sh, "cc -fsyntax-only -x c -").stdin(both)).map(drop)
}

fn shared_client(sandbox: &Sandbox) -> Result<()> {
    build_client(sandbox, &[], &[])?;
    sandbox.require_loaded_by(&sandbox.sh.current_dir().join("client"))?;
    output(sandbox.command("./client")).map(drop)
}

fn static_client(sandbox: &Sandbox) -> Result<()> {
    build_client(sandbox, &["--static"], &["-l:libblas.a"])?;
    let loaded = cmd!(sandbox.sh, "ldd client").read()?;
    ensure!(!loaded.contains("libblas"), "the client loads a BLAS:\n{loaded}");
    output(sandbox.command("./client")).map(drop)
}

fn build_client(
    Sandbox { sh, prefix, .. }: &Sandbox,
    query: &[&str],
    first: &[&str],
) -> Result<()> {
    let flags =
        cmd!(sh, "pkg-config {query...} --cflags --libs {prefix}/lib/pkgconfig/blas.pc").read()?;
    let source = crate::root().join("cblas/tests/client.c");
    let cc = cmd!(sh, "cc -DOWN_HANDLER -o client {source} -Wl,--as-needed {first...}");
    output(cc.args(flags.split_whitespace())).map(drop)
}
