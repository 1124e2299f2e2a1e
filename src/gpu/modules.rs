//! The compiled kernels: the modules in `ptx/`, embedded compressed and numbered.

use std::cmp::Ordering;
use std::ffi::CString;
use std::io::Read;
use std::sync::{Mutex, OnceLock, PoisonError};

use ferroblas_kernels::{Kernel, Name, Target};
use flate2::bufread::GzDecoder;

use crate::Result;
use crate::cuda::{self, Device, Function};

/// One GPU's kernels. Each is compiled on first use and stays loaded for every handle.
#[derive(Clone, Copy)]
pub struct Functions {
    device: Device,
    loaded: &'static [OnceLock<Function>],
}

impl Functions {
    pub fn of(device: Device) -> Self {
        static ALL: Mutex<Vec<Functions>> = Mutex::new(Vec::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().copied().find(|functions| functions.device == device).unwrap_or_else(|| {
            *all.push_mut(Self { device, loaded: vec![OnceLock::new(); MODULES.len()].leak() })
        })
    }

    /// Whether a kernel's blocks take their places as those of the kernel ahead of it end, which saves
    /// a call 1.2 µs on an H100. Any earlier, and they may crowd onto the first multiprocessors with room.
    pub fn start_early(self) -> bool {
        Target::Sm90.runs_on(self.device.properties().capability)
    }

    #[inline]
    pub fn get<K: Kernel>(self) -> Result<&'static Function> {
        let index = const { index_of(K::NAME) };
        self.loaded[index].get().map_or_else(|| self.load(index, K::WAITS_BY_ITSELF), Ok)
    }

    #[cold]
    fn load(self, index: usize, waits_by_itself: bool) -> Result<&'static Function> {
        let (entry, ptx) = source(index);
        let ptx = if self.start_early() && !waits_by_itself { with_early_start(&ptx) } else { ptx };
        let ptx = CString::new(ptx).expect("PTX holds no NUL");
        let function = cuda::Module::load(self.device, &ptx)?.function(entry)?;
        Ok(self.loaded[index].get_or_init(|| function))
    }
}

struct Module {
    entry: &'static str,
    compressed: &'static [u8],
}

macro_rules! modules {
    ($($symbol:literal),*) => {
        [$(Module {
            entry: $symbol,
            compressed: include_bytes!(
                concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $symbol, ".ptx.gz")
            ),
        }),*]
    };
}

/// Sorted by entry name.
static MODULES: &[Module] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// The number of a kernel's module. In a `const` block, a kernel without one does not compile.
const fn index_of(name: Name) -> usize {
    let symbol = name.symbol();
    let (mut start, mut end) = (0, MODULES.len());
    while start < end {
        let middle = start.midpoint(end);
        match compare(symbol.as_str().as_bytes(), MODULES[middle].entry.as_bytes()) {
            Ordering::Less => end = middle,
            Ordering::Equal => return middle,
            Ordering::Greater => start = middle + 1,
        }
    }
    panic!("this kernel has no module: list it in the catalogue and run `cargo xtask ptx`")
}

/// The name of a module's entry point, and its PTX.
fn source(index: usize) -> (&'static str, String) {
    let Module { entry, compressed } = MODULES[index];
    let mut text = String::new();
    GzDecoder::new(compressed).read_to_string(&mut text).expect("the embedded module is intact");
    (entry, text)
}

/// `ptx` with a kernel that first waits for the one ahead of it.
/// The instruction needs sm_90, so it cannot be in modules that older GPUs load too.
fn with_early_start(ptx: &str) -> String {
    let older = [Target::Sm75, Target::Sm80].map(|target| format!(".target {}\n", target.name()));
    let ptx = older.iter().fold(ptx.to_owned(), |ptx, it| ptx.replacen(it, ".target sm_90\n", 1));
    ptx.replacen("\n{\n", "\n{\ngriddepcontrol.wait;\n", 1)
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
    use ferroblas_kernels::Kind;
    use ferroblas_kernels::catalog::{self, Visitor};

    use super::*;

    #[test]
    fn every_kernel_finds_its_own_module() {
        struct Check;

        impl Visitor for Check {
            fn visit<K: Kernel>(&mut self) {
                let (entry, text) = source(const { index_of(K::NAME) });
                assert_eq!(entry, K::NAME.to_string());
                assert!(text.contains(&format!(".entry {}(", K::NAME)));
                assert_eq!(text.contains("griddepcontrol.wait;"), K::WAITS_BY_ITSELF, "{entry}");
                // Whatever came before the wait would race with the kernel ahead.
                let early = with_early_start(&text);
                let (head, _) = early.split_once("{\ngriddepcontrol.wait;").unwrap();
                assert!(head.contains(".target sm_90") && !head.contains('%'), "{head}");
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
