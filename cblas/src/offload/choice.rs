//! Whether a call is worth a GPU: a pure function of the routine, its sizes and the machine.
//!
//! Nothing is timed and nothing is remembered, so the same call always runs in the same place and
//! gives the same bits.

use ferroblas::Scalar;

/// Operations a second of one thread, in double precision; single precision is twice as fast.
const THREAD_RATE: f64 = 55e9;
/// Threads count as their number to this power. Calls of 2 to 30 ms on 16 threads of a server beside
/// an H100 took 2.3 times as long as that rate would have them.
const SCALING: f64 = 0.75;
/// Operations a second of a typical GPU. The copies matter far more.
const GPU_RATE: f64 = 20e12;
/// The same in double precision, on a GPU made for graphics.
const SLOW_DOUBLE_RATE: f64 = 0.4e12;
/// Bytes a second that one thread copies between pageable memory and an H100.
const THREAD_COPY_RATE: f64 = 8e9;
/// Bytes a second that any number of threads copy over PCIe 4. PCIe 5 gave 42e9.
const BUS_RATE: f64 = 25e9;
/// The fewest seconds that a call has to save. Starting CUDA takes about half a second, which
/// only many calls repay. With 2 ms, random calls of orders up to 3000 took 1.4 times as long.
const LEAST_SAVING: f64 = 0.0005;

/// The kinds of Level 3 routine, each a product of an m×k A and a k×n B into C.
#[derive(Clone, Copy, Debug)]
pub enum Routine {
    /// gemm, symm and hemm.
    General,
    /// gemmt, and syr2k and her2k with twice their k: only half of C is computed.
    OntoTriangle,
    /// syrk and herk, where B is A as well.
    Square,
    /// trmm and trsm: half of A is zero, and C is B.
    Triangular,
}

/// What the choice knows of the machine.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub threads: usize,
    pub has_fast_doubles: bool,
}

impl Machine {
    /// Only GPUs for data centres, such as the A100, H100 and B200, have a minor version of 0 below 11.
    pub fn new(threads: usize, capability: (u32, u32)) -> Self {
        Self { threads, has_fast_doubles: matches!(capability, (..=10, 0)) }
    }
}

/// What the choice knows of a call.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    routine: Routine,
    sizes: [usize; 3],
    real_bytes: u8,
    is_complex: bool,
}

impl Work {
    /// A product that is multiplied by `alpha`, so that with zero there is nothing to compute.
    #[inline]
    pub fn new<T: Scalar>(routine: Routine, alpha: T, [m, n, k]: [usize; 3]) -> Self {
        let sizes = [m, n, if alpha == T::ZERO { 0 } else { k }];
        Self { routine, sizes, real_bytes: size_of::<T::Real>() as u8, is_complex: T::IS_COMPLEX }
    }

    /// A quick test that implies that no machine's GPU is repaid.
    #[inline]
    pub fn is_small(&self) -> bool {
        const MULTIPLICATIONS: usize = (LEAST_SAVING * THREAD_RATE / 8.0) as usize;
        let [m, n, k] = self.sizes;
        m.saturating_mul(n).saturating_mul(k) < MULTIPLICATIONS
    }

    /// Whether the GPU, copies included, is expected to save enough time.
    pub fn repays_gpu(&self, machine: Machine) -> bool {
        let [m, n, k] = self.sizes.map(|size| size as f64);
        // The output travels both ways.
        let (multiplications, copied) = match self.routine {
            Routine::General => (m * n * k, m * k + k * n + 2.0 * m * n),
            Routine::OntoTriangle => (m * n * k / 2.0, m * k + k * n + m * n),
            Routine::Square => (m * n * k / 2.0, m * k + m * n),
            Routine::Triangular => (m * n * k / 2.0, m * k / 2.0 + 2.0 * m * n),
        };
        let (parts, real_bytes) =
            (if self.is_complex { 2.0 } else { 1.0 }, f64::from(self.real_bytes));
        let operations = 2.0 * parts * parts * multiplications;
        let is_slow = self.real_bytes == 8 && !machine.has_fast_doubles;

        let threads = machine.threads as f64;
        let on_cpu = operations / (threads.powf(SCALING) * THREAD_RATE * 8.0 / real_bytes);
        let on_gpu = operations / if is_slow { SLOW_DOUBLE_RATE } else { GPU_RATE };
        let copying = copied * parts * real_bytes / BUS_RATE.min(threads * THREAD_COPY_RATE);
        on_cpu - on_gpu - copying >= LEAST_SAVING
    }
}

#[cfg(test)]
mod tests {
    use ferroblas::{Complex32, Complex64};

    use super::Routine::*;
    use super::*;

    const H100: (u32, u32) = (9, 0);
    const RTX_4090: (u32, u32) = (8, 9);

    fn repays<T: Scalar>(
        routine: Routine,
        sizes: [usize; 3],
        threads: usize,
        gpu: (u32, u32),
    ) -> bool {
        Work::new(routine, T::ONE, sizes).repays_gpu(Machine::new(threads, gpu))
    }

    #[test]
    fn large_products_go_to_the_gpu_and_moderate_ones_stay() {
        fn check<T: Scalar>() {
            for routine in [General, OntoTriangle, Square, Triangular] {
                assert!(repays::<T>(routine, [4096; 3], 16, H100), "{routine:?}");
                assert!(!repays::<T>(routine, [320; 3], 16, H100), "{routine:?}");
                assert!(!repays::<T>(routine, [160; 3], 1, H100), "{routine:?}");
            }
        }
        check::<f32>();
        check::<f64>();
        check::<Complex32>();
        check::<Complex64>();
    }

    #[test]
    fn calls_that_took_16_threads_longer_than_nvblas_go_to_the_gpu() {
        assert!(repays::<f32>(General, [6114, 2745, 677], 16, H100));
        assert!(repays::<f64>(OntoTriangle, [1500, 1500, 854], 16, H100));
        assert!(repays::<Complex32>(Square, [1483, 1483, 1201], 16, H100));
    }

    #[test]
    fn thin_products_do_not_repay_their_copies() {
        for sizes in [[50_000, 50_000, 32], [50_000, 32, 50_000], [32, 32, 1 << 30]] {
            assert!(!repays::<f64>(General, sizes, 16, H100), "{sizes:?}");
        }
    }

    #[test]
    fn a_rank_with_one_thread_offloads_sooner() {
        let update = [600, 600, 256];
        assert!(repays::<f64>(General, update, 1, H100));
        assert!(!repays::<f64>(General, update, 16, H100));
    }

    #[test]
    fn a_graphics_card_gets_single_precision_only() {
        assert!(repays::<f32>(General, [8192; 3], 16, RTX_4090));
        assert!(!repays::<f64>(General, [8192; 3], 16, RTX_4090));
    }

    #[test]
    fn a_product_times_zero_is_small() {
        assert!(Work::new(General, 0.0, [1 << 20; 3]).is_small());
        assert!(!Work::new(General, 1.0, [usize::MAX; 3]).is_small());
    }

    #[test]
    fn the_quick_test_keeps_nothing_from_the_gpu() {
        for work in (0..1000).map(|order| Work::new(General, Complex64::ONE, [order; 3])) {
            assert!(!(work.is_small() && work.repays_gpu(Machine::new(1, H100))), "{work:?}");
        }
    }
}
