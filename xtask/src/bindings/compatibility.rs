//! Decides which functions can be called in CUDA 12 with CUDA 13's types.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Item, ReturnType, Type, TypeFnPtr};

use super::Library;
use super::interface::{self, Interface};
use super::probe::Fact;

/// A function in a library's table.
pub struct Entry<'a> {
    pub name: &'a str,
    pub signature: &'a TypeFnPtr,
    /// A symbol of this name in CUDA 12, if there is one, cannot be trusted to mean the same.
    pub needs_cuda_13: bool,
}

pub struct Comparison<'a> {
    current: &'a Interface,
    /// Each older release, with the types that are laid out differently in it.
    older: Vec<(&'a Interface, BTreeSet<&'a str>)>,
}

impl<'a> Comparison<'a> {
    pub fn new(current: &'a Interface, older: &'a [Interface]) -> Self {
        Self {
            current,
            older: older.iter().map(|old| (old, changed_types(old, current))).collect(),
        }
    }

    pub fn entries(&self, library: &Library) -> Result<Vec<Entry<'a>>> {
        let mut functions: BTreeMap<_, _> = self.current.functions.iter().collect();
        if library.versions_its_symbols {
            // CUDA 13's headers name only the newest version, which an older driver lacks.
            for (old, _) in &self.older {
                for (name, signature) in &old.functions {
                    let is_expressible = types_within(old, signature)
                        .iter()
                        .all(|ty| self.current.definition(ty).is_some());
                    if is_expressible {
                        functions.entry(name).or_insert(signature);
                    }
                }
            }
        }
        let entries = functions.into_iter().map(|(name, signature)| {
            let verdicts = self.verdicts(name, signature);
            let differs = verdicts.contains(&false);
            if library.versions_its_symbols {
                ensure!(!differs, "{name} changed without getting a new symbol");
            }
            // CUDA 12 exports old functions that its headers no longer declare, and CUDA 13 reuses
            // their names: `cudaGetDeviceProperties` is one.
            let needs_cuda_13 = !library.versions_its_symbols && (differs || verdicts.is_empty());
            Ok(Entry { name, signature, needs_cuda_13 })
        });
        entries.collect()
    }

    /// For each older release that declares the function, whether its ABI is that of `signature`.
    fn verdicts(&self, name: &str, signature: &TypeFnPtr) -> Vec<bool> {
        let verdict = |(old, changed): &(&Interface, BTreeSet<&str>)| {
            let old_signature = old.functions.get(name)?;
            let types = types_within(old, old_signature);
            Some(
                spell_function(old, old_signature) == spell_function(self.current, signature)
                    && types.iter().all(|ty| !changed.contains(ty.as_str())),
            )
        };
        self.older.iter().filter_map(verdict).collect()
    }
}

/// The types in which a size, an alignment, or a field or enumerator of both releases differs.
fn changed_types<'a>(old: &'a Interface, new: &Interface) -> BTreeSet<&'a str> {
    let new_values: HashMap<_, _> =
        new.facts.iter().map(|(fact, value)| (unversioned(&fact.c), *value)).collect();
    let is_changed = |(fact, old_value): &&(Fact, i128)| {
        new_values.get(&unversioned(&fact.c)).is_some_and(|new_value| {
            new_value != old_value && !is_compatible_growth(&fact.c, new_value > old_value)
        })
    };
    old.facts.iter().filter(is_changed).map(|(fact, _)| fact.owner.as_str()).collect()
}

/// Whether a change in the value of a C expression leaves the new type valid for an old library.
fn is_compatible_growth(expression: &str, grew: bool) -> bool {
    const ENUMERATOR_COUNTS: [&str; 5] = ["_MAX", "Max", "_MASK", "_NUM_OPTIONS", "TypeCount"];
    const HARMLESS: [&str; 4] = [
        "alignof(CUtensorMap_st)",
        // A member of a union whose own size is fixed.
        "sizeof(CUdevSmResource_st)",
        "sizeof(((CUdevResource_st *)0)->sm)",
        // A single output that gained only a reserved tail.
        "sizeof(cudaPointerAttributes)",
    ];
    let is_count = ENUMERATOR_COUNTS.iter().any(|ending| expression.ends_with(ending));
    // New fields are carved out of reserved ones.
    expression.contains("reserved") || (grew && (is_count || HARMLESS.contains(&expression)))
}

/// A struct is renamed to `_v1` when it gets a successor.
fn unversioned(text: &str) -> String {
    text.replace("_v1_st", "_st")
}

/// The types that a function can reach through its parameters and their fields.
fn types_within(interface: &Interface, signature: &TypeFnPtr) -> BTreeSet<String> {
    struct Reached<'a>(&'a Interface, BTreeSet<String>);

    impl Visit<'_> for Reached<'_> {
        fn visit_ident(&mut self, ident: &syn::Ident) {
            let name = ident.to_string();
            if let Some(definition) = self.0.definition(&name)
                && self.1.insert(name)
            {
                self.visit_item(definition);
            }
        }
    }

    let mut reached = Reached(interface, BTreeSet::new());
    reached.visit_type_fn_ptr(signature);
    reached.1
}

/// A signature without what the ABI ignores: aliases, `const` and the names of parameters.
fn spell_function(interface: &Interface, signature: &TypeFnPtr) -> String {
    let inputs: Vec<_> = signature.inputs.iter().map(|input| spell(interface, &input.ty)).collect();
    let output = match &signature.output {
        ReturnType::Type(_, ty) => spell(interface, ty),
        ReturnType::Default => String::new(),
    };
    format!("fn({}) {output}", inputs.join(", "))
}

fn spell(interface: &Interface, ty: &Type) -> String {
    if let Type::Ptr(pointer) = ty {
        return format!("*{}", spell(interface, &pointer.elem));
    }
    if let Some(callback) = interface::function(ty) {
        return spell_function(interface, callback);
    }
    match interface::type_name(ty).and_then(|name| interface.definition(&name)) {
        Some(Item::Type(alias)) => spell(interface, &alias.ty),
        Some(Item::Use(alias)) => interface::enum_alias(&alias.tree).ident.to_string(),
        _ => unversioned(&ty.to_token_stream().to_string()),
    }
}
