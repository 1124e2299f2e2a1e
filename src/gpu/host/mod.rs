//! Operands that kernels cannot use where they are, which mostly means on the host.
//!
//! `staging` gives them stand-ins in device memory, which `ferry` fills and empties through pinned
//! memory. `tiles` cuts a large call into smaller ones, whose copies overlap each other's arithmetic
//! and whose stand-ins fit the GPU.

mod copiers;
mod ferry;
mod region;
mod runs;
mod staging;
mod tiles;

pub(super) use ferry::Ferry;
pub(crate) use staging::Staging;
pub(super) use staging::is_needed;
pub(super) use tiles::run_in_tiles;
#[cfg(feature = "half")]
pub(super) use tiles::run_on_cpu_if_too_large;

use super::Gpu;
use crate::op::{Home, Operand, Operation, Role, Visitor};
use crate::{Element, Result};

/// Where the operands of an operation are.
#[derive(Clone, Copy, Default)]
pub(super) struct Census {
    /// The size of the stand-ins for those on the host.
    pub host_bytes: usize,
    /// Whether any, or any coefficient, is elsewhere.
    pub uses_gpu_memory: bool,
    /// The matrices in each.
    pub count: usize,
}

impl Census {
    pub fn of<'a>(op: &impl Operation<'a>) -> Self {
        let mut census = Self::default();
        { *op }.visit(&mut census).expect("counting cannot fail");
        census
    }

    /// Whether the stand-ins would leave too little of `gpu`'s memory to temporaries and to others.
    pub fn exceeds(&self, gpu: &Gpu) -> bool {
        self.host_bytes > gpu.stream.device().properties().memory_bytes / 4
    }
}

impl<'a> Visitor<'a> for Census {
    fn operand<E: Element>(&mut self, operand: &mut Operand<'a, E>, _: Role) -> Result<()> {
        self.count = operand.count();
        if matches!(operand.place.home(), Home::Host) {
            let len = staging::stand_in(operand.mat).1.len;
            self.host_bytes = self.host_bytes.saturating_add(len.saturating_mul(size_of::<E>()));
        } else {
            self.uses_gpu_memory = true;
        }
        Ok(())
    }

    fn coefficient(&mut self, homes: [Home<'a>; 2]) -> Result<()> {
        self.uses_gpu_memory |= homes.iter().any(|home| home.device().is_some());
        Ok(())
    }
}
