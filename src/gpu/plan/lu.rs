//! The choice of path for LU factorisations and inverses.

use ferroblas_kernels::Mat;
use ferroblas_kernels::lu::{Job, ORDERS, Shape, Tall};

use super::{Planner, logged};
use crate::Scalar;

/// The most right-hand sides that the factorisation solves for itself, one after the other.
const FUSED_COLUMNS: usize = 4;

#[derive(Debug, PartialEq)]
pub enum FactorPath {
    /// The kernel that holds matrices of up to `order` rows in registers.
    Registers { order: usize },
    /// The kernel for a few columns of any height.
    Tall,
    /// The columns before `at`, an update of the others, and then those.
    Halve { at: usize },
}

impl Planner {
    /// For a matrix or a panel of one, which is no wider than it is high.
    pub fn factorization<T: Scalar>(&self, a: &Mat<T>) -> FactorPath {
        let (path, width) = match self.lu_instance(a) {
            Some((order, shape)) => (FactorPath::Registers { order }, shape.cols() as usize),
            None => (FactorPath::Tall, Tall::<T>::WIDTH),
        };
        let halve = || FactorPath::Halve { at: (a.cols() / 2).next_multiple_of(width) };
        logged("factorisation", a, if a.cols() <= width { path } else { halve() })
    }

    /// The order of the kernel that goes from square matrices to their inverses, or to solutions
    /// for `columns` right-hand sides, in one launch.
    pub fn fused_lu<T: Scalar>(&self, a: &Mat<T>, columns: usize) -> Option<usize> {
        let (order, shape) = self.lu_instance(a)?;
        let fits = shape.is_square() && columns <= FUSED_COLUMNS;
        logged("fused factorisation", a, (fits && !self.cublas_only).then_some(order))
    }

    fn lu_instance<T: Scalar>(&self, a: &Mat<T>) -> Option<(usize, Shape)> {
        let order = ORDERS.into_iter().find(|&order| a.rows() <= order && Job::reaches(a))?;
        Some((order, Shape::of::<T>(order))).filter(|(_, shape)| shape.suits(&self.limits))
    }
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use ferroblas_kernels::{Layout, Limits};
    use num_complex::Complex64;

    use super::FactorPath::{Halve, Registers, Tall};
    use super::*;

    const HOPPER: Planner = planner((9, 0), 227);
    const TURING: Planner = planner((7, 5), 64);

    const fn planner(capability: (u32, u32), kibibytes: u32) -> Planner {
        let limits = Limits { capability, multiprocessors: 64, shared_bytes: kibibytes << 10 };
        Planner { limits, cublas_only: false, splits: true }
    }

    fn batch<T: Scalar>(rows: usize, cols: usize) -> Mat<T> {
        Mat::new(ptr::null_mut(), Layout::column_major(rows, cols, 100))
    }

    #[test]
    fn an_order_takes_the_smallest_kernel_that_holds_it() {
        for (n, order) in [(1, 4), (5, 8), (17, 24), (32, 32), (33, 48), (100, 128)] {
            assert_eq!(HOPPER.factorization(&batch::<f64>(n, n)), Registers { order });
            assert_eq!(HOPPER.fused_lu(&batch::<f64>(n, n), 1), Some(order));
        }
    }

    #[test]
    fn what_registers_cannot_hold_is_halved_into_panels() {
        assert_eq!(HOPPER.factorization(&batch::<f64>(300, 300)), Halve { at: 160 });
        assert_eq!(HOPPER.factorization(&batch::<f64>(300, 16)), Tall);
        assert_eq!(HOPPER.factorization(&batch::<f64>(200, 32)), Registers { order: 256 });
        assert_eq!(HOPPER.factorization(&batch::<Complex64>(100, 100)), Halve { at: 64 });
        assert_eq!(HOPPER.factorization(&batch::<Complex64>(100, 64)), Registers { order: 128 });
        assert_eq!(HOPPER.fused_lu(&batch::<Complex64>(100, 100), 0), None);
    }

    #[test]
    fn a_device_gets_only_kernels_that_it_runs() {
        assert_eq!(TURING.factorization(&batch::<f64>(16, 16)), Registers { order: 16 });
        assert_eq!(TURING.factorization(&batch::<f64>(64, 64)), Halve { at: 32 });
        assert_eq!(planner((8, 6), 99).fused_lu(&batch::<f64>(128, 128), 0), None);
    }

    #[test]
    fn a_stride_beyond_32_bits_is_left_to_the_kernel_for_panels() {
        let mut a = batch::<f64>(2, 2);
        a.layout.cols.stride = 1 << 28;
        assert_eq!((HOPPER.factorization(&a), HOPPER.fused_lu(&a, 0)), (Tall, None));
    }

    #[test]
    fn many_right_hand_sides_are_solved_for_separately() {
        assert_eq!(HOPPER.fused_lu(&batch::<f32>(8, 8), 20), None);
    }
}
