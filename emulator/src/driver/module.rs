//! Modules. A module's text is not interpreted: its entry point names a kernel in the catalogue.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::LazyLock;

use ferroblas_kernels::catalog::{self, Visitor};
use ferroblas_kernels::{Geometry, Kernel, Limits, Name, Target};

use crate::error::{Result, refuse, require};
use crate::{Fault, device, memory};

/// What a kernel may have without asking.
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;

type Launcher =
    unsafe fn(*const c_void, Geometry, &Limits, &[Range<usize>]) -> std::result::Result<(), Fault>;

/// A loaded module, and its only function.
#[derive(Clone, Copy)]
pub struct Module {
    pub name: Name,
    pub max_shared_bytes: u32,
    target: Target,
    launcher: Launcher,
}

impl Module {
    pub fn load(ptx: &str) -> Result<Self> {
        static CATALOG: LazyLock<Table> = LazyLock::new(|| {
            let mut table = Table::default();
            catalog::for_each(&mut table);
            table
        });
        let entry = ptx.split_once(".entry ").and_then(|(_, rest)| rest.split_once('('));
        let Some(&module) = entry.and_then(|(name, _)| CATALOG.0.get(name)) else {
            refuse!(Unsupported, "only the kernels in the catalogue can be emulated")
        };
        let capability = device::limits()?.capability;
        if !module.target.runs_on(capability) {
            refuse!(Unsupported, "{} does not run on capability {capability:?}", module.name);
        }
        Ok(module)
    }

    /// # Safety
    /// `parameter` points to the kernel's parameter, and nothing else is using its operands.
    pub unsafe fn launch(&self, parameter: *const c_void, geometry: Geometry) -> Result {
        let (name, wanted, allowed) = (self.name, geometry.shared_bytes, self.max_shared_bytes);
        require!(wanted <= allowed, "{name} wants {wanted} shared bytes but is allowed {allowed}");
        let (limits, allocations) = (device::limits()?, memory::allocations());
        // SAFETY: the caller's, and the allocations are sorted.
        match unsafe { (self.launcher)(parameter, geometry, limits, &allocations) } {
            Ok(()) => Ok(()),
            Err(fault) => refuse!(Fault, "{fault}"),
        }
    }
}

#[derive(Default)]
struct Table(HashMap<String, Module>);

impl Visitor for Table {
    fn visit<K: Kernel>(&mut self) {
        // SAFETY: as `Module::launch` demands of its caller.
        let launcher: Launcher = |parameter, geometry, limits, allocations| unsafe {
            crate::launch(&parameter.cast::<K>().read_unaligned(), geometry, limits, allocations)
        };
        let (name, target) = (K::NAME, K::TARGET);
        let module = Module { name, max_shared_bytes: DEFAULT_SHARED_BYTES, target, launcher };
        self.0.insert(name.to_string(), module);
    }
}
