//! The catalogue of kernels as the host sees it.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use ferroblas_kernels::catalog::{self, Visitor};
use ferroblas_kernels::{Kernel, Name, Target};

/// The constants of one [`Kernel`].
pub struct Instance {
    pub name: Name,
    pub target: Target,
    pub max_threads: u32,
    pub min_blocks: Option<u32>,
    pub parameter_bytes: usize,
}

/// Every instance, in catalogue order.
pub fn catalog() -> Result<Vec<Instance>> {
    struct Collector(Vec<Instance>);

    impl Visitor for Collector {
        fn visit<K: Kernel>(&mut self) {
            self.0.push(Instance {
                name: K::NAME,
                target: K::TARGET,
                max_threads: K::MAX_THREADS,
                min_blocks: K::MIN_BLOCKS,
                parameter_bytes: size_of::<K>(),
            });
        }
    }

    let mut collector = Collector(Vec::new());
    catalog::for_each(&mut collector);
    let mut names = BTreeSet::new();
    for Instance { name, .. } in &collector.0 {
        ensure!(names.insert(name.to_string()), "two kernels are called `{name}`");
    }
    Ok(collector.0)
}
