//! What one release of one library declares, as bindgen reads it and a C compiler lays it out.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use syn::{GenericArgument, Item, PathArguments, Type, TypeFnPtr, UseTree};

use super::Library;
use super::probe::{self, Fact};
use crate::toolkit::Release;

pub struct Interface {
    /// Types and constants, in the headers' order.
    pub items: Vec<Item>,
    pub functions: BTreeMap<String, TypeFnPtr>,
    /// Every size, alignment, offset and value, according to the C compiler.
    pub facts: Vec<(Fact, i128)>,
}

impl Interface {
    pub fn read(library: &Library, release: &Release) -> Result<Self> {
        let context = || format!("cannot read {:?} of CUDA {}", library.includes, release.name);
        let mut items = syn::parse_file(&bindgen(library, release).with_context(context)?)?.items;

        // Only the fields of bindgen's table are kept. Its methods panic on a missing symbol, and
        // its constructor takes far longer to compile than that of `function_table!`.
        let table: Vec<_> = items.extract_if(.., |item| name(item) == library.table).collect();
        let Some(Item::Struct(table)) = table.first() else { unreachable!("{}", context()) };
        let functions = table
            .fields
            .iter()
            .filter_map(|field| Some((field.ident.as_ref()?.to_string(), function(&field.ty)?)))
            .map(|(name, signature)| (name, signature.clone()))
            .collect();

        let facts = probe::ask_c_compiler(library, release, &items).with_context(context)?;
        Ok(Self { items, functions, facts })
    }

    /// The definition of the type or constant called `wanted`.
    pub fn definition(&self, wanted: &str) -> Option<&Item> {
        self.items.iter().find(|item| name(item) == wanted)
    }
}

fn bindgen(library: &Library, release: &Release) -> Result<String> {
    let bindings = bindgen::builder()
        .header_contents("includes.h", &library.include_directives())
        .clang_args(["-x", library.language])
        .clang_args(release.include_dirs()?.iter().map(|dir| format!("-I{}", dir.display())))
        .allowlist_file(format!(r".*[/\\]({})\.h", library.bound_headers))
        .dynamic_library_name(library.table)
        // A library may return a value that these headers do not list, which no Rust enum may hold.
        .default_enum_style(bindgen::EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        })
        .must_use_type("cudaError_enum|cudaError|cublasStatus_t")
        .opaque_type("__half|__nv_bfloat16")
        .generate_comments(false)
        .with_codegen_config(bindgen::CodegenConfig::all() - class_members())
        .derive_default(true)
        .layout_tests(false)
        .use_core()
        .rust_target(bindgen::RustTarget::stable(85, 0).expect("a released version"))
        .rust_edition(bindgen::RustEdition::Edition2024)
        .wrap_unsafe_ops(true)
        .formatter(bindgen::Formatter::None)
        .generate()?;
    Ok(bindings.to_string().replace(":: core :: ffi :: ", ""))
}

fn class_members() -> bindgen::CodegenConfig {
    use bindgen::CodegenConfig as Config;
    Config::METHODS | Config::CONSTRUCTORS | Config::DESTRUCTORS
}

/// The name that an item defines or, for an `impl`, extends.
pub fn name(item: &Item) -> String {
    match item {
        Item::Const(item) => item.ident.to_string(),
        Item::Struct(item) => item.ident.to_string(),
        Item::Type(item) => item.ident.to_string(),
        Item::Union(item) => item.ident.to_string(),
        Item::Impl(item) => type_name(&item.self_ty).expect("an impl is for a named type"),
        Item::Use(item) => enum_alias(&item.tree).rename.to_string(),
        _ => unreachable!("bindgen generates no such item: {item:?}"),
    }
}

/// The `Enum as Alias` of `use self::Enum as Alias`, which is how bindgen aliases an enum.
pub fn enum_alias(tree: &UseTree) -> &syn::UseRename {
    match tree {
        UseTree::Path(path) => enum_alias(&path.tree),
        UseTree::Rename(rename) => rename,
        _ => unreachable!("bindgen generates no such import: {tree:?}"),
    }
}

pub fn type_name(ty: &Type) -> Option<String> {
    let Type::Path(ty) = ty else { return None };
    Some(ty.path.segments.last()?.ident.to_string())
}

/// The function pointer inside a `Result` or an `Option`.
pub fn function(ty: &Type) -> Option<&TypeFnPtr> {
    let Type::Path(ty) = ty else { return None };
    let PathArguments::AngleBracketed(arguments) = &ty.path.segments.last()?.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::Type(Type::FnPtr(function)) => Some(function),
        _ => None,
    }
}

/// The fields of a struct or a union.
pub fn fields(item: &Item) -> Vec<&syn::Field> {
    match item {
        Item::Struct(item) => item.fields.iter().collect(),
        Item::Union(item) => item.fields.named.iter().collect(),
        _ => Vec::new(),
    }
}
