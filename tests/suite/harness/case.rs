//! Everything that varies between two calls of a routine.

use std::cell::{Cell, RefCell};

use anyhow::anyhow;
use ferroblas::Blas;
use ferroblas_testkit::Complex64;
use ferroblas_testkit::strategy::{Layout, Values, coefficient, dimension};
use proptest::bool::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use super::runner::catching_panics;
use super::{Engine, Result};

/// The sizes that a routine is tested at, in the terms of an (m×k)·(k×n) product.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The largest m, n and k. One that is 1 is always 1.
    pub max: [usize; 3],
    /// The largest batch, likewise.
    pub count: usize,
    /// Those of m, n and k, by position, that equal the first of them.
    pub tied: &'static [usize],
}

impl Sizes {
    pub const VECTOR: Self = Self::up_to([100_000, 1, 1]);
    pub const MATRIX: Self = Self::up_to([300, 300, 1]);
    pub const MATRIX_VECTOR: Self = Self::up_to([600, 1, 600]);
    pub const PRODUCT: Self = Self::up_to([140; 3]);

    pub const fn up_to(max: [usize; 3]) -> Self {
        Self { max, count: 1, tied: &[] }
    }

    pub const fn batched(self) -> Self {
        Self { count: 4100, ..self }
    }

    pub const fn tying(self, tied: &'static [usize]) -> Self {
        Self { tied, ..self }
    }

    /// `dims` with the fixed and the tied ones put right.
    pub fn constrain(self, dims: [usize; 3]) -> [usize; 3] {
        let mut dims = [0, 1, 2].map(|axis| if self.max[axis] == 1 { 1 } else { dims[axis] });
        for &axis in self.tied {
            dims[axis] = dims[self.tied[0]];
        }
        dims
    }

    /// m, n, k and the count, within `budget` multiplications.
    fn strategy(self, budget: usize) -> impl Strategy<Value = ([usize; 3], usize)> {
        // An element of an operand costs the tests about as much as four multiplications.
        let cost = |[m, n, k]: [usize; 3]| m * n * k + 4 * (m * k + k * n + m * n) + 16;
        let is_cube = weighted(if self.count > 1 { 0.4 } else { 0.15 });
        (self.max.map(dimension), dimension(self.count), is_cube, 0..3_usize).prop_map(
            move |(dims, count, is_cube, mut axis)| {
                let mut dims = self.constrain(if is_cube { [dims[0]; 3] } else { dims });
                // Cutting one dimension far down leaves the others to reach their large kernels.
                while cost(dims) > budget {
                    let mut cut = dims;
                    cut[axis] = (cut[axis] / 2).max(cut[axis].min(9));
                    cut = self.constrain(cut);
                    axis = if cut == dims { (axis + 1) % 3 } else { axis };
                    dims = cut;
                }
                (dims, if self.count == 1 { 1 } else { count.min(budget / cost(dims)) })
            },
        )
    }
}

/// Where an operand's memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Device,
    Host,
    Pinned,
    /// Device memory from `View::from_raw_parts`, with no more alignment than the type needs: a
    /// `Complex64` is at 8 mod 16.
    Borrowed,
}

/// How the matrices of a batch are given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Strided,
    InOrder,
    Shuffled,
    /// Shuffled from two allocations that are alike.
    Split,
    /// Shuffled from two allocations that differ in strides, place or conjugation.
    Mixed,
}

/// One allocation of an operand.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub layout: Layout,
    pub place: Place,
    pub conj: bool,
}

/// How one operand is made. Each field applies where it can.
#[derive(Clone, Copy, Debug)]
pub struct Variation {
    pub values: Values,
    /// The second is for a [`Listing::Mixed`].
    pub sites: [Site; 2],
    pub listing: Listing,
    /// Whether a list is cut out of a longer one.
    pub sliced: bool,
    /// Whether a list, a band or a packed triangle is the transpose of one that is stored.
    pub transposed: bool,
    /// The unused diagonals in band storage; with `None` a band is part of a dense matrix.
    pub spare_diagonals: Option<usize>,
}

/// The Rust type of a call's coefficients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Value,
    Real,
    Scalar,
    RealScalar,
}

/// How device scalars make up a coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expression {
    Plain,
    Negation,
    Quotient,
    Reciprocal,
}

#[derive(Clone, Copy, Debug)]
pub struct Multiplier {
    pub value: Complex64,
    pub expression: Expression,
    /// Whether its scalars belong to a CPU handle, so that the host knows it after all.
    pub on_host: bool,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub engine: Engine,
    /// m, n and k.
    pub dims: [usize; 3],
    pub count: usize,
    /// One for each operand, in the order they are made.
    pub variations: [Variation; 3],
    pub style: Style,
    /// α and β.
    pub multipliers: [Multiplier; 2],
    /// The diagonals below and above the main one in a band.
    pub bandwidths: [usize; 2],
    pub lower: bool,
    pub unit_diagonal: bool,
    pub seed: u64,
    operands_made: Cell<usize>,
    notes: RefCell<String>,
}

impl Case {
    pub fn strategy(engine: Engine, sizes: Sizes) -> impl Strategy<Value = Self> {
        let style = prop_oneof![
            5 => Just(Style::Value),
            1 => Just(Style::Real),
            3 => Just(Style::Scalar),
            1 => Just(Style::RealScalar),
        ];
        let structure = ([dimension(9), dimension(70)], any::<[bool; 3]>());
        let coefficients = (style, [multiplier(), multiplier()]);
        let seed = any::<u64>().no_shrink();
        (sizes.strategy(engine.budget()), variations(), coefficients, structure, seed).prop_map(
            move |((dims, count), variations, (style, multipliers), (widths, flags), seed)| Self {
                engine,
                dims,
                count,
                variations,
                style,
                multipliers,
                bandwidths: if flags[0] { [widths[1], widths[0]] } else { widths },
                lower: flags[1],
                unit_diagonal: flags[2],
                seed,
                operands_made: Cell::new(0),
                notes: RefCell::default(),
            },
        )
    }

    pub fn blas(&self) -> &'static Blas {
        self.engine.blas()
    }

    /// Rules out the lists that are run one matrix at a time, which is slow for a long batch.
    pub fn list_regularly(&mut self) {
        for variation in self.variations.iter_mut().filter(|it| it.listing == Listing::Mixed) {
            variation.listing = Listing::Shuffled;
        }
    }

    /// The variation and the seed of the next operand.
    pub(super) fn next_operand(&self) -> (Variation, u64) {
        let index = self.operands_made.replace(self.operands_made.get() + 1);
        (self.variations[index % 3], self.seed.rotate_left(16 * index as u32))
    }

    /// Adds a line to the report of a failure.
    pub fn note(&self, line: String) {
        *self.notes.borrow_mut() += &format!("\n  {line}");
    }

    /// Runs `check`, and describes the case if it fails.
    pub fn report(&self, check: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        catching_panics(|| check(self)).map_err(|error| anyhow!("{error:#}{}", self.notes.borrow()))
    }
}

fn multiplier() -> impl Strategy<Value = Multiplier> {
    use Expression::*;
    (coefficient(), select(&[Plain, Negation, Quotient, Reciprocal]), weighted(0.2))
        .prop_map(|(value, expression, on_host)| Multiplier { value, expression, on_host })
}

/// Many cases have all their operands contiguous on the device, as the tuned kernels want them.
fn variations() -> impl Strategy<Value = [Variation; 3]> {
    let site = |layout: BoxedStrategy<Layout>, place: BoxedStrategy<Place>, conj| {
        (layout, place, weighted(conj)).prop_map(|(layout, place, conj)| Site {
            layout,
            place,
            conj,
        })
    };
    let any_layout = || prop_oneof![1 => Layout::contiguous(), 3 => Layout::any()].boxed();
    let any_place = prop_oneof![
        4 => Just(Place::Device),
        3 => Just(Place::Host),
        1 => Just(Place::Pinned),
        1 => Just(Place::Borrowed),
    ];
    let device = || Just(Place::Device).boxed();
    let anywhere = site(any_layout(), any_place.boxed(), 0.35);

    let three = |site, listed: u32| {
        let lists = select(&[Listing::InOrder, Listing::Shuffled, Listing::Split, Listing::Mixed]);
        let listing = prop_oneof![10 - listed => Just(Listing::Strided), listed => lists];
        let spare = prop_oneof![3 => Just(Some(0)), 1 => Just(Some(2)), 1 => Just(None)];
        let variation = (site, anywhere.clone(), listing, weighted(0.3), weighted(0.3), spare)
            .prop_map(|(first, second, listing, sliced, transposed, spare_diagonals)| Variation {
                values: Values::Uniform,
                sites: [first, second],
                listing,
                sliced,
                transposed,
                spare_diagonals,
            });
        [variation.clone(), variation.clone(), variation]
    };
    let arrangement = prop_oneof![
        4 => three(site(Layout::contiguous().boxed(), device(), 0.15), 1),
        3 => three(site(any_layout(), device(), 0.35), 3),
        3 => three(anywhere.clone(), 4),
    ];
    let values = prop_oneof![
        3 => Just([Values::Uniform; 3]),
        2 => Just([Values::Integers; 3]),
        4 => [Values::any(), Values::any(), Values::any()],
    ];
    (arrangement, values).prop_map(|(variations, values)| {
        [0, 1, 2].map(|index| Variation { values: values[index], ..variations[index] })
    })
}
