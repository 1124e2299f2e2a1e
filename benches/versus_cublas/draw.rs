//! Random cases, of the same kinds as given ones.

use anyhow::Result;
use clap::ValueEnum;
use fastrand::Rng;

use crate::case::{Case, Routine};
use crate::plan::{Plan, Role};

/// The bounds on a case of any shape: the elements of its operands, and its multiplications.
const MOST_ELEMENTS: usize = 1 << 25;
const MOST_TERMS: usize = 1 << 33;

/// Where the sizes of a random case come from.
#[derive(Clone, Copy, ValueEnum)]
pub enum Shapes {
    /// From 0.6 to 1.25 times those of a given case.
    Near,
    /// Each by itself, with every order of magnitude as likely.
    Any,
}

pub struct Draw {
    pub rng: Rng,
    pub shapes: Shapes,
    /// The limit on each size.
    pub largest: usize,
}

impl Draw {
    /// `count` cases, which take the kinds of `models` in turn.
    pub fn cases(mut self, mut models: Vec<Case>, count: usize) -> Result<Vec<Case>> {
        self.rng.shuffle(&mut models);
        models.iter().cycle().take(count).map(|model| self.case(model)).collect()
    }

    fn case(&mut self, model: &Case) -> Result<Case> {
        let Self { rng, shapes, largest } = self;
        let choose = |words: Vec<_>| words.get(rng.usize(..=words.len())).copied();
        let words = Vec::from_iter(model.options().filter_map(choose));
        // Sizes in real programs are often round, and take other paths than odd ones.
        let multiple = if rng.bool() { 8 } else { 1 };
        let round = |size: f64| match size.round() as usize {
            size @ 17.. => size - size % multiple,
            size => size,
        };
        let near =
            |rng: &mut Rng, size| usize::min(size, *largest) as f64 * (0.6 + 0.65 * rng.f64());
        let any = |rng: &mut Rng| (MOST_ELEMENTS.min(*largest) as f64).powf(rng.f64());
        loop {
            let case = match shapes {
                Shapes::Near => {
                    return model.altered(&words, |size| round(near(rng, size)).min(*largest));
                }
                Shapes::Any => model.altered(&words, |_| round(any(rng)))?,
            };
            if is_quick(&case) {
                return Ok(case);
            }
        }
    }
}

/// Whether both libraries are done in about a tenth of a second or less.
fn is_quick(case: &Case) -> bool {
    use Routine::*;
    let &Case { routine, sizes, band, count, .. } = case;
    let longest = match routine {
        Getrf | Getrs | Getri | TrsmListed => 1 << 9,
        // Packed storage grows as the square of the order, and so does cuBLAS's time on a band.
        Spmv | Spr | Spr2 | Tpmv | Tpsv | Gbmv | Sbmv | Tbmv | Tbsv => 1 << 15,
        Syrk | Syr2k => 1 << 20,
        _ => MOST_ELEMENTS,
    };
    let is_small = || {
        let plan = Plan::new(case, false);
        let elements = |written: bool| {
            let operands = plan.operands.iter().filter(|it| it.role != Role::Unused);
            let operands = operands.filter(|it| !written || it.role != Role::Input);
            operands.map(|it| it.len().unwrap_or(usize::MAX)).fold(0, usize::saturating_add)
        };
        elements(false) <= MOST_ELEMENTS && elements(true) * plan.terms <= MOST_TERMS
    };
    sizes.iter().all(|&size| size <= longest)
        && band < sizes[0]
        && count * sizes[0] <= MOST_ELEMENTS
        && is_small()
}
