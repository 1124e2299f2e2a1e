//! Asks a C compiler and rustc the same questions about sizes, alignments, offsets and values.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use syn::{ImplItem, Item};
use xshell::{Shell, cmd};

use super::interface::{Interface, fields, name, type_name};
use super::{LIBRARIES, Library};
use crate::toolkit::Release;

/// One integer that both languages can compute.
pub struct Fact {
    /// The type or constant that it is about.
    pub owner: String,
    pub c: String,
    rust: String,
}

/// Evaluates every fact about `items` against the headers that they came from.
pub fn ask_c_compiler(
    library: &Library,
    release: &Release,
    items: &[Item],
) -> Result<Vec<(Fact, i128)>> {
    let facts = facts(items);
    let mut source = library.include_directives();
    source += "#include <stddef.h>\n#include <stdio.h>\nint main() {\n";
    for Fact { c, .. } in &facts {
        writeln!(source, r#"printf("%lld\n", (long long)({c}));"#)?;
    }
    source += "}\n";

    // As C++, where a type has the name that bindgen gives it, with no `struct` or `enum` before it.
    let compiler = cc::Build::new()
        .cpp(true)
        .host(target_tuple::HOST)
        .target(target_tuple::HOST)
        .opt_level(0)
        .debug(false)
        .warnings(false)
        .cargo_metadata(false)
        .includes(release.include_dirs()?)
        .try_get_compiler()?;
    let values = build_and_run(compiler.path(), compiler.args(), "probe.cpp", &source)?;
    Ok(facts.into_iter().zip(values).collect())
}

/// Fails unless the bindings on disk give the C compiler's answers. Returns how many there are.
pub fn check_bindings(library: &Library, headers: &Interface) -> Result<usize> {
    let mut source = String::from("extern crate self as ferroblas_cuda_sys;\n");
    for earlier in LIBRARIES.iter().take_while(|other| other.table != library.table) {
        let module = earlier.table.to_lowercase();
        writeln!(source, "#[path = {:?}] mod {module};", earlier.file("types.rs"))?;
    }
    writeln!(source, "#[path = {:?}] mod probed; use probed::*;", library.file("types.rs"))?;
    source += "const fn size_of_field<T, F>(_: fn(&T) -> *const F) -> usize { size_of::<F>() }\n";
    source += "const VALUES: &[i64] = &[\n";
    for (Fact { rust, .. }, _) in &headers.facts {
        writeln!(source, "({rust}) as i64,")?;
    }
    source += r#"]; fn main() { for value in VALUES { println!("{value}") } }"#;

    let values = build_and_run("rustc", &["--edition=2024", "-Awarnings"], "probe.rs", &source)?;
    let mut disagreements = String::new();
    for ((fact, in_c), in_rust) in headers.facts.iter().zip(&values) {
        if in_c != in_rust {
            writeln!(disagreements, "  {} is {in_c} in C but {in_rust} in Rust", fact.c)?;
        }
    }
    ensure!(disagreements.is_empty(), "the bindings contradict the headers:\n{disagreements}");
    Ok(values.len())
}

fn build_and_run(
    compiler: impl AsRef<Path>,
    flags: &[impl AsRef<std::ffi::OsStr>],
    file: &str,
    source: &str,
) -> Result<Vec<i128>> {
    let sh = Shell::new()?;
    sh.change_dir(sh.create_dir(crate::root().join("target/probe"))?);
    sh.write_file(file, source)?;
    let (compiler, probe) = (compiler.as_ref(), sh.current_dir().join("probe"));
    cmd!(sh, "{compiler} {flags...} {file} -o {probe}").quiet().run()?;
    cmd!(sh, "{probe}").read()?.lines().map(|line| Ok(line.parse()?)).collect()
}

fn facts(items: &[Item]) -> Vec<Fact> {
    let mut facts = Vec::new();
    for item in items {
        let owner = name(item);
        let mut ask = |c, rust| facts.push(Fact { owner: owner.clone(), c, rust });
        match item {
            Item::Const(_) => ask(owner.clone(), owner.clone()),
            Item::Impl(block) => {
                for member in &block.items {
                    if let ImplItem::Const(syn::ImplItemConst { ident, .. }) = member {
                        ask(ident.to_string(), format!("{owner}::{ident}.0"));
                    }
                }
            }
            Item::Struct(_) | Item::Union(_) if is_complete_and_named(item, items) => {
                ask(format!("sizeof({owner})"), format!("size_of::<{owner}>()"));
                ask(format!("alignof({owner})"), format!("align_of::<{owner}>()"));
                for (c, rust) in field_paths(item, items) {
                    ask(
                        format!("offsetof({owner}, {c})"),
                        format!("core::mem::offset_of!({owner}, {rust})"),
                    );
                    ask(
                        format!("sizeof((({owner} *)0)->{c})"),
                        format!("size_of_field(|it: &{owner}| unsafe {{ &raw const it.{rust} }})"),
                    );
                }
            }
            _ => {}
        }
    }
    facts
}

fn is_complete_and_named(item: &Item, items: &[Item]) -> bool {
    let is_handle = fields(item).iter().any(|f| f.ident.as_ref().is_some_and(|n| n == "_unused"));
    let own_name = name(item);
    let is_nested = items.iter().any(|outer| {
        fields(outer).iter().any(|field| nested_type(outer, field).as_ref() == Some(&own_name))
    });
    !is_handle && !is_nested && !own_name.starts_with("__Bindgen")
}

/// The type of `field` if it is defined inside `outer`, whose name bindgen then gives it as a prefix.
fn nested_type(outer: &Item, field: &syn::Field) -> Option<String> {
    type_name(&field.ty).filter(|inner| inner.starts_with(&format!("{}_", name(outer))))
}

/// The way to each field in C and in Rust, through the types that are nested in `item`.
fn field_paths(item: &Item, items: &[Item]) -> Vec<(String, String)> {
    let mut paths = Vec::new();
    for field in fields(item) {
        let Some(rust) = field.ident.as_ref().map(ToString::to_string) else { continue };
        // bindgen appends an underscore to Rust's keywords; `default_` has one in C too.
        let c = if rust == "default_" { &rust } else { rust.trim_end_matches('_') };
        let is_in_c = !rust.contains("bindgen") && !rust.starts_with("_bitfield");
        if is_in_c {
            paths.push((c.to_owned(), rust.clone()));
        }
        let inner = nested_type(item, field).and_then(|ty| items.iter().find(|it| name(it) == ty));
        for (inner_c, inner_rust) in inner.map(|it| field_paths(it, items)).unwrap_or_default() {
            let c = if is_in_c { format!("{c}.{inner_c}") } else { inner_c };
            paths.push((c, format!("{rust}.{inner_rust}")));
        }
    }
    paths
}
