//! The calls that are timed.

use std::fmt;

use fastrand::Rng;

use crate::common::{ROUTINES, Routine};

/// Random sizes are log-uniform from the largest down to this fraction of it.
const SPREAD: f64 = 1.0 / 32.0;
/// Random cases for each routine and type.
const DRAWS: usize = 2;

pub struct Case {
    pub routine: &'static Routine,
    /// The position of the type among s, d, c and z.
    pub scalar: usize,
    /// One letter for each flag of the routine.
    pub flags: String,
    /// C is m×n, and each element is a sum of k terms.
    pub sizes: [usize; 3],
    pub beta: f64,
}

impl Case {
    /// `C ← α·A·B` in sgemm and dgemm, at each order.
    pub fn square(orders: &[u16]) -> Vec<Self> {
        let routine = ROUTINES.iter().find(|it| it.name == "gemm").expect("gemm is listed");
        let of_type = |scalar| {
            orders.iter().map(move |&order| Self {
                routine,
                scalar,
                flags: "NN".into(),
                sizes: [order.into(); 3],
                beta: 0.0,
            })
        };
        (0..2).flat_map(of_type).collect()
    }

    /// Every routine of Level 3 in every type, with random sizes, flags and β.
    pub fn random(seed: u64, largest: u16) -> Vec<Self> {
        let (mut cases, mut rng) = (Vec::new(), Rng::with_seed(seed));
        for scalar in 0..4 {
            for routine in ROUTINES.iter().filter(|it| it.level == 3 && it.ours[scalar].is_some()) {
                cases.extend((0..DRAWS).map(|_| Self::draw(routine, scalar, largest, &mut rng)));
            }
        }
        cases
    }

    fn draw(routine: &'static Routine, scalar: usize, largest: u16, rng: &mut Rng) -> Self {
        let [m, n, k] =
            [(); 3].map(|()| (f64::from(largest) * SPREAD.powf(rng.f64())).ceil() as usize);
        let letter = |letters: &str| char::from(letters.as_bytes()[rng.usize(..letters.len())]);
        let flags = String::from_iter(routine.flags().map(letter));
        let sizes = match routine.flag(&flags, "LR") {
            Some('L') => [m, n, m],
            Some(_) => [m, n, n],
            None if routine.takes("m") => [m, n, k],
            None => [n, n, k],
        };
        let beta = if routine.takes("beta") && rng.bool() { 0.5 } else { 0.0 };
        Self { routine, scalar, flags, sizes, beta }
    }

    pub fn symbol(&self) -> &'static str {
        self.routine.symbols[self.scalar]
    }
}

/// `ztrsm RLCN 300×4000×4000`.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, flags, [m, n, k]) =
            (self.symbol().trim_end_matches('_'), &self.flags, self.sizes);
        let beta = if self.beta == 0.0 { "" } else { " +C" };
        f.pad(&format!("{name} {flags} {m}×{n}×{k}{beta}"))
    }
}
