//! Kinds of operands that are hard for a split product, or that it has to get right.

use std::f32::consts::TAU;

use fastrand::Rng;

/// The real part of an element of an operand, or its imaginary part.
pub type Draw = fn(&mut Rng, Position) -> f64;

/// Where an element is.
#[derive(Clone, Copy)]
pub struct Position {
    /// Its row in A, or its column in B.
    pub line: usize,
    pub lines: usize,
    /// Its index in the sum.
    pub term: usize,
    pub terms: usize,
    pub is_imaginary: bool,
}

/// What is asked of the error.
#[derive(Clone, Copy)]
pub enum Demand {
    BelowCublas,
    TwiceCublas,
    Exact,
}

pub struct Class {
    pub name: &'static str,
    pub a: Draw,
    pub b: Draw,
    pub demand: Demand,
}

pub fn classes() -> Vec<Class> {
    use Demand::*;
    let class = |name, demand, a, b| Class { name, a, b, demand };
    let both = |name, demand, draw: Draw| class(name, demand, draw, draw);
    vec![
        both("normal", BelowCublas, normal),
        both("positive", BelowCublas, |rng, _| rng.f64()),
        class("cancelling", TwiceCublas, nearly_one, |rng, at| {
            nearly_one(rng, at) * if at.term < at.terms / 2 { 1.0 } else { -1.0 }
        }),
        class("alternating", TwiceCublas, nearly_one, alternating::<1>),
        class("alternating_by_2", TwiceCublas, nearly_one, alternating::<2>),
        class("alternating_by_3", TwiceCublas, nearly_one, alternating::<3>),
        class("alternating_by_8", TwiceCublas, nearly_one, alternating::<8>),
        both("spread_1", TwiceCublas, spread::<1>),
        both("spread_2", TwiceCublas, spread::<2>),
        both("spread_4", TwiceCublas, spread::<4>),
        both("spread_8", TwiceCublas, spread::<8>),
        class("graded_rows", TwiceCublas, graded_lines, normal),
        class("graded_columns", TwiceCublas, normal, graded_lines),
        both("graded_inner_slightly", TwiceCublas, graded_terms::<10>),
        both("graded_inner", TwiceCublas, graded_terms::<40>),
        class("graded_inner_oppositely", TwiceCublas, graded_terms::<40>, graded_terms::<-40>),
        class("half_zero", TwiceCublas, |rng, at| normal(rng, at).max(0.0), normal),
        both("sparse", TwiceCublas, |rng, at| normal(rng, at) * f64::from(rng.u8(..50) == 0)),
        class("diagonal", TwiceCublas, |rng, at| normal(rng, at) * identity(rng, at), normal),
        class(
            "dominant_diagonal",
            TwiceCublas,
            |rng, at| identity(rng, at) + normal(rng, at) * 1e-4,
            normal,
        ),
        both("dominant_last_term", TwiceCublas, |rng, at| {
            normal(rng, at) * if at.term + 1 == at.terms { 100.0 } else { 1.0 }
        }),
        class(
            "tiny_term_alone",
            TwiceCublas,
            |rng, at| normal(rng, at) * if at.term % 2 == 0 { 1.0 } else { 1e-20 },
            |rng, at| normal(rng, at) * (at.term % 2) as f64,
        ),
        class("subnormal", TwiceCublas, scaled::<-135>, scaled::<20>),
        both("underflowing", TwiceCublas, scaled::<-70>),
        both("near_overflow", TwiceCublas, scaled::<58>),
        class("huge_times_tiny", TwiceCublas, scaled::<125>, scaled::<-125>),
        both("not_finite", TwiceCublas, |rng, at| match (at.line, at.term) {
            (3, 5) => f64::NAN,
            (300, 100) => f64::INFINITY,
            _ => normal(rng, at),
        }),
        class("identity", Exact, normal, identity),
        class(
            "permutation",
            Exact,
            |_, at| one_at(at, at.terms - 1 - at.line % at.terms),
            spread::<1>,
        ),
        class("one_hot", Exact, normal, |_, at| one_at(at, at.line * at.line % 97)),
        both("small_integers", Exact, |rng, _| rng.i32(-40..=40).into()),
        class(
            "integers_of_14_bits",
            Exact,
            |rng, at| f64::from(rng.i32(-(1 << 14)..1 << 14) * i32::from(at.term < 500)),
            |rng, _| rng.i32(-1..=1).into(),
        ),
    ]
}

pub fn normal(rng: &mut Rng, _: Position) -> f64 {
    let radius = f64::from((-2.0 * (1.0 - rng.f32()).ln()).sqrt());
    radius * f64::from((TAU * rng.f32()).cos())
}

/// Normal but for one large term in two lines, whose tiles cannot be split.
pub fn partly_dominated(rng: &mut Rng, at: Position) -> f64 {
    normal(rng, at)
        * if at.term == 150 && (at.line == 200 || at.line + 1 == at.lines) { 1e4 } else { 1.0 }
}

fn nearly_one(rng: &mut Rng, at: Position) -> f64 {
    1.0 + normal(rng, at) * 1e-3
}

fn alternating<const RUN: usize>(rng: &mut Rng, at: Position) -> f64 {
    nearly_one(rng, at) * if (at.term / RUN).is_multiple_of(2) { 1.0 } else { -1.0 }
}

fn spread<const PHI: u8>(rng: &mut Rng, at: Position) -> f64 {
    (rng.f64() - 0.5) * (f64::from(PHI) * normal(rng, at)).exp()
}

fn scaled<const EXPONENT: i32>(rng: &mut Rng, at: Position) -> f64 {
    normal(rng, at) * 2.0_f64.powi(EXPONENT)
}

fn graded_lines(rng: &mut Rng, at: Position) -> f64 {
    normal(rng, at) * (140.0 * (at.line as f64 / at.lines as f64 - 0.5)).exp2()
}

fn graded_terms<const BITS: i32>(rng: &mut Rng, at: Position) -> f64 {
    normal(rng, at) * (f64::from(BITS) * at.term as f64 / at.terms as f64).exp2()
}

fn identity(_: &mut Rng, at: Position) -> f64 {
    one_at(at, at.line % at.terms)
}

fn one_at(at: Position, term: usize) -> f64 {
    f64::from(at.term == term && !at.is_imaginary)
}
