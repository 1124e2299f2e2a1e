//! The compiled kernels: the modules in `ptx/`, embedded compressed and numbered.

use std::cmp::Ordering;
use std::ffi::{CStr, CString};
use std::io::Read;

use ferroblas_kernels::Name;
use flate2::bufread::GzDecoder;

struct Module {
    entry: &'static CStr,
    compressed: &'static [u8],
}

macro_rules! modules {
    ($($symbol:literal),*) => {
        [$(Module {
            entry: c_str(concat!($symbol, "\0")),
            compressed: include_bytes!(
                concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $symbol, ".ptx.gz")
            ),
        }),*]
    };
}

/// Sorted by entry name.
static MODULES: &[Module] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// The number of modules.
pub const COUNT: usize = MODULES.len();

/// The number of a kernel's module. In a `const` block, a kernel without one does not compile.
pub const fn index_of(name: Name) -> usize {
    let symbol = name.symbol();
    let (mut start, mut end) = (0, COUNT);
    while start < end {
        let middle = start.midpoint(end);
        match compare(symbol.as_str().as_bytes(), MODULES[middle].entry.to_bytes()) {
            Ordering::Less => end = middle,
            Ordering::Equal => return middle,
            Ordering::Greater => start = middle + 1,
        }
    }
    panic!("this kernel has no module: list it in the catalogue and run `cargo xtask ptx`")
}

/// The name of a module's entry point, and its PTX.
pub fn source(index: usize) -> (&'static CStr, CString) {
    let Module { entry, compressed } = MODULES[index];
    let mut text = Vec::new();
    GzDecoder::new(compressed).read_to_end(&mut text).expect("the embedded module is intact");
    (entry, CString::new(text).expect("PTX holds no NUL"))
}

const fn c_str(text: &str) -> &CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("a file name holds no NUL"),
    }
}

/// `Ord::cmp`, which is not `const`.
const fn compare(mut left: &[u8], mut right: &[u8]) -> Ordering {
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right) {
        if *a != *b {
            break;
        }
        (left, right) = (left_rest, right_rest);
    }
    match (left, right) {
        ([], []) => Ordering::Equal,
        ([a, ..], [b, ..]) if *a < *b => Ordering::Less,
        ([], _) => Ordering::Less,
        _ => Ordering::Greater,
    }
}

#[cfg(test)]
mod tests {
    use ferroblas_kernels::catalog::{self, Visitor};
    use ferroblas_kernels::{Kernel, Kind};

    use super::*;

    #[test]
    fn every_kernel_finds_its_own_module() {
        struct Check;

        impl Visitor for Check {
            fn visit<K: Kernel>(&mut self) {
                let (entry, text) = source(const { index_of(K::NAME) });
                assert_eq!(entry.to_str().unwrap(), K::NAME.to_string());
                assert!(text.to_str().unwrap().contains(&format!(".entry {}(", K::NAME)));
            }
        }

        catalog::for_each(&mut Check);
    }

    #[test]
    #[should_panic = "this kernel has no module"]
    fn an_unlisted_kernel_has_no_index() {
        index_of(Name { family: "missing", element: Kind::F32, variant: &[] });
    }
}
