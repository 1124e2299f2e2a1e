//! The engines under test.

use std::cell::OnceCell;

use ferroblas::Blas;
use ferroblas::cuda::{Device, Stream};

use super::runner::setting;

/// No dimension of a case is cut to under 9.
const LEAST_BUDGET: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Cpu,
    Gpu,
    Cublas,
    Emulator,
    EmulatorCublas,
}

impl Engine {
    pub const ALL: [Self; 5] =
        [Self::Cpu, Self::Gpu, Self::Cublas, Self::Emulator, Self::EmulatorCublas];

    pub fn name(self) -> &'static str {
        ["cpu", "gpu", "cublas", "emulator", "emulator_cublas"][self as usize]
    }

    /// For tests of every engine.
    pub fn is_any(self) -> bool {
        true
    }

    pub fn is_cpu(self) -> bool {
        self == Self::Cpu
    }

    /// Whether it goes through the CUDA driver, real or emulated.
    pub fn is_cuda(self) -> bool {
        self != Self::Cpu
    }

    pub fn is_real_gpu(self) -> bool {
        matches!(self, Self::Gpu | Self::Cublas)
    }

    pub fn is_emulated(self) -> bool {
        matches!(self, Self::Emulator | Self::EmulatorCublas)
    }

    pub fn is_cublas_only(self) -> bool {
        matches!(self, Self::Cublas | Self::EmulatorCublas)
    }

    /// Whether it keeps the guarantees that `cublas_only` gives up.
    pub fn keeps_every_rule(self) -> bool {
        !self.is_cublas_only()
    }

    /// Whether it is a GPU, real or emulated, that may choose the crate's kernels over cuBLAS.
    pub fn has_own_kernels(self) -> bool {
        self.is_cuda() && !self.is_cublas_only()
    }

    /// A handle with a stream of its own.
    pub fn new_blas(self) -> ferroblas::Result<Blas> {
        match self {
            Self::Cpu => Ok(Blas::cpu()),
            _ => Blas::builder().gpu(0).cublas_only(self.is_cublas_only()).build(),
        }
    }

    /// This thread's handle. It is never dropped, because that waits for every other thread's work.
    pub fn blas(self) -> &'static Blas {
        thread_local! {
            static HANDLES: [OnceCell<&'static Blas>; Engine::ALL.len()] = Default::default();
        }
        let make = || &*Box::leak(Box::new(self.new_blas().expect("the engine starts")));
        HANDLES.with(|handles| *handles[self as usize].get_or_init(make))
    }

    /// Whether a fault in a kernel has made the GPU useless to this process.
    pub fn is_lost(self) -> bool {
        let probe = || Stream::new(Device::get(0)?)?.synchronize();
        self.is_real_gpu() && probe().is_err()
    }

    /// The number of cases for each routine and type, unless the environment sets it.
    pub(super) fn default_cases(self) -> u32 {
        match self {
            Self::Cpu | Self::Gpu => 64,
            Self::Emulator => 40,
            Self::Cublas => 24,
            Self::EmulatorCublas => 16,
        }
    }

    /// The most work in one case, in multiplications.
    pub(super) fn budget(self) -> usize {
        if let Some(work) = setting::<usize>("FERROBLAS_WORK") {
            return work.max(LEAST_BUDGET);
        }
        match self {
            Self::Cpu => 1_000_000,
            Self::Gpu | Self::Cublas => 3_000_000,
            Self::Emulator | Self::EmulatorCublas => 400_000,
        }
    }
}
