//! The entry points of one family of kernels. `cargo xtask ptx` compiles this for the GPU, with the
//! family and the target named in the environment.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch, const_cmp, const_trait_impl)]

use ferroblas_kernels::catalog::{self, Visitor};
use ferroblas_kernels::{GpuThread, Kernel};

unsafe extern "ptx-kernel" fn entry<K: Kernel>(kernel: K) {
    // SAFETY: the launcher meets the kernel's conditions.
    unsafe { kernel.run(GpuThread::<K>::CURRENT) }
}

struct Lister;

impl Visitor for Lister {
    fn visit<K: Kernel>(&mut self) {
        if const { K::NAME.family == env!("FAMILY") && K::TARGET.name() == env!("TARGET") } {
            // SAFETY: the assembly is only a comment.
            unsafe { core::arch::asm!("// instance {}", sym entry::<K>) };
        }
    }
}

/// A generic function cannot choose its symbol, so this lists the symbols in catalogue order.
#[unsafe(no_mangle)]
extern "C" fn list_instances() {
    catalog::for_each(&mut Lister);
}
