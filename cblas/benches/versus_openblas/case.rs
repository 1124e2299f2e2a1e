//! The cases that the routines are timed on.

use std::fmt;

use crate::common::{ROUTINES, Routine};

/// Powers of two, and orders that end in part of a register.
const ORDERS: [usize; 11] = [4, 7, 16, 31, 64, 100, 129, 256, 511, 1024, 2048];
/// Vectors that do not fit the nearer caches, for Level 1.
const LONG: [usize; 2] = [50_001, 1 << 21];

impl Routine {
    fn orders(&self, divisors: [f64; ORDERS.len()]) -> Vec<usize> {
        let drawn =
            ORDERS.iter().zip(divisors).map(|(&order, by)| (order as f64 / by).ceil() as usize);
        match self.level {
            0 => vec![ORDERS[0]],
            1 => drawn.chain(LONG).collect(),
            _ => drawn.collect(),
        }
    }

    /// Every choice of flags, each with a narrow and a wide band if there is one.
    fn variants(&self, order: usize) -> Vec<(String, Option<usize>)> {
        let widths = if self.takes("k") { vec![Some(2), Some(order / 4)] } else { vec![None] };
        let mut variants: Vec<_> = widths.into_iter().map(|width| (String::new(), width)).collect();
        for letters in self.flags() {
            let with = |letter| {
                variants.iter().map(move |(flags, width)| (format!("{flags}{letter}"), *width))
            };
            variants = letters.chars().flat_map(with).collect();
        }
        variants
    }
}

pub struct Case {
    pub routine: &'static Routine,
    /// The position of the type among s, d, c and z.
    pub scalar: usize,
    pub order: usize,
    /// One letter for each flag of the routine.
    pub flags: String,
    pub bandwidth: Option<usize>,
}

impl Case {
    /// Each routine in each type and order, with `every` variant or with one drawn at random.
    /// A `seed` draws other variants, and for each usual order another down to half of it.
    pub fn all(orders: &[usize], every: bool, seed: Option<u64>) -> Vec<Self> {
        let (mut cases, mut rng) = (Vec::new(), fastrand::Rng::with_seed(seed.unwrap_or(0)));
        // The routines share their orders, and so their operands.
        let divisors = ORDERS.map(|_| seed.map_or(1.0, |_| rng.f64().exp2()));
        for routine in ROUTINES {
            let orders = if orders.is_empty() || routine.level == 0 {
                &routine.orders(divisors)
            } else {
                orders
            };
            for scalar in (0..4).filter(|&scalar| routine.ours[scalar].is_some()) {
                for &order in orders {
                    let mut variants = routine.variants(order);
                    if !every {
                        variants = vec![variants.swap_remove(rng.usize(..variants.len()))];
                    }
                    let case =
                        |(flags, bandwidth)| Self { routine, scalar, order, flags, bandwidth };
                    cases.extend(variants.into_iter().map(case));
                }
            }
        }
        cases
    }

    pub fn symbol(&self) -> &'static str {
        self.routine.symbols[self.scalar]
    }

    /// The letter of the first flag whose letters start with `letters`.
    pub fn flag(&self, letters: &str) -> Option<char> {
        self.routine.flag(&self.flags, letters)
    }
}

/// `L2 dtbsv LTN n=64 k=2`.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "L{} {}", self.routine.level.max(1), self.symbol().trim_end_matches('_'))?;
        if !self.flags.is_empty() {
            write!(f, " {}", self.flags)?;
        }
        if self.routine.level > 0 {
            write!(f, " n={}", self.order)?;
        }
        self.bandwidth.map_or(Ok(()), |width| write!(f, " k={width}"))
    }
}
