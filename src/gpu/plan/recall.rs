//! Each thread's latest choices of the fastest path. Making one takes as long as launching a small
//! product.

use std::cell::RefCell;
use std::collections::VecDeque;

use ferroblas_kernels::{Kind, Layout, Limits, Mat, Product, Scalar};

use super::{ProductPath, SECTOR_BYTES, estimate};

const REMEMBERED: usize = 16;

/// All that the estimates depend on.
#[derive(PartialEq)]
struct Question {
    layouts: [Layout; 3],
    places: [Place; 3],
    kind: Kind,
    plus_mirror: bool,
    shares_factors: bool,
    knows_coefficients: [bool; 2],
    device: Limits,
}

/// How an operand lies in memory.
#[derive(PartialEq)]
struct Place {
    in_sector: usize,
    list_alignment: usize,
    is_listed: bool,
}

impl Place {
    #[inline]
    fn of<T>(&Mat { origin, list, list_alignment, .. }: &Mat<T>) -> Self {
        Self { in_sector: origin.addr() % SECTOR_BYTES, list_alignment, is_listed: !list.is_null() }
    }
}

thread_local! {
    static ANSWERS: RefCell<VecDeque<(Question, ProductPath)>> = const { RefCell::new(VecDeque::new()) };
}

/// What `choose` gave for a product like this one, or gives now.
#[inline]
pub fn or_else<T: Scalar>(
    product: &Product<T>,
    device: &Limits,
    choose: impl Fn() -> ProductPath,
) -> ProductPath {
    let Product { alpha, a, b, beta, c, plus_mirror } = product;
    let question = Question {
        layouts: [a.layout, b.layout, c.layout],
        places: [Place::of(a), Place::of(b), Place::of(c)],
        kind: T::KIND,
        plus_mirror: *plus_mirror,
        shares_factors: estimate::shares_factors(product),
        knows_coefficients: [alpha.known().is_some(), beta.known().is_some()],
        device: *device,
    };
    let recall = |answers: &RefCell<VecDeque<_>>| {
        let mut answers = answers.borrow_mut();
        if let Some(&(_, path)) = answers.iter().find(|(asked, _)| *asked == question) {
            return path;
        }
        answers.truncate(REMEMBERED - 1);
        answers.push_front_mut((question, choose())).1
    };
    // A call from a destructor may come after the thread has forgotten.
    ANSWERS.try_with(recall).unwrap_or_else(|_| choose())
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use fastrand::Rng;
    use ferroblas_kernels::Coefficient;

    use super::*;
    use crate::gpu::plan::Planner;
    use crate::gpu::plan::tests::{H100, PLANNER, dense};

    /// Each product differs from the one before in one thing.
    #[test]
    fn a_remembered_path_is_the_one_that_would_be_chosen() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..300 {
            let mut size = || 2_f64.powf(11.0 * rng.f64()) as usize;
            let (mut product, mut planner) =
                (dense::<f32>([size(), size(), size()], size()), PLANNER);
            for _ in 0..10 {
                let Product { a, b, c, .. } = &mut product;
                let mat = rng.choice([a, b, c]).unwrap();
                match rng.u8(..6) {
                    0 => mat.origin = mat.origin.wrapping_add(rng.usize(1..9)),
                    1 => (mat.list, mat.list_alignment) = (ptr::dangling(), 4 << rng.u8(..4)),
                    2 => mat.layout.cols.stride += 1,
                    3 => product.b.origin = product.a.origin,
                    4 => product.beta = Coefficient { numerator: ptr::dangling(), ..product.beta },
                    _ => {
                        let limits = Limits { multiprocessors: rng.u32(1..133), ..H100 };
                        planner = Planner { limits, ..planner };
                    }
                }
                assert_eq!(planner.fastest(&product), planner.compare(&product), "{product:?}");
            }
        }
    }
}
