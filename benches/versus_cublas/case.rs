//! What can be timed, and how cases are read.

use std::{fmt, io};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

/// For complex types, a symmetric routine stands for the Hermitian one, and `Dot` and `Ger` conjugate.
#[derive(Clone, Copy, PartialEq)]
#[rustfmt::skip]
pub enum Routine {
    Amax, Asum, Nrm2, Dot, Axpy, Scal, Copy, Swap, Rot,
    Gemv, Gbmv, Symv, Sbmv, Spmv, Ger, Syr, Spr, Syr2, Spr2, Trmv, Tbmv, Tpmv, Trsv, Tbsv, Tpsv,
    Gemm, Symm, Syrk, Syr2k, Trmm, Trsm, Add, Transpose, Dgmm,
    GemmListed, GemmStrided, GemvStrided, TrsmListed, Getrf, Getrs, Getri,
}

/// A case's name for a routine, the routine, its fullest shape, the words of the [`Variant`] that
/// the name implies, and those that may be added, where `|` parts alternatives.
type Kind = (&'static str, Routine, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const KINDS: &[Kind] = &[
    ("amax",               Routine::Amax,        "N",           "",          ""),
    ("asum",               Routine::Asum,        "N",           "",          ""),
    ("nrm2",               Routine::Nrm2,        "N",           "",          ""),
    ("dot",                Routine::Dot,         "N",           "",          ""),
    ("axpy",               Routine::Axpy,        "N",           "",          ""),
    ("scal",               Routine::Scal,        "N",           "",          ""),
    ("copy",               Routine::Copy,        "N",           "",          ""),
    ("swap",               Routine::Swap,        "N",           "",          ""),
    ("rot",                Routine::Rot,         "N",           "",          ""),
    ("gemv-n",             Routine::Gemv,        "MxN",         "",          ""),
    ("gemv-t",             Routine::Gemv,        "MxN",         "a=t",       "a=h"),
    ("gbmv",               Routine::Gbmv,        "MxN/kBAND",   "",          "a=t|a=h"),
    ("symv",               Routine::Symv,        "N",           "",          "upper"),
    ("sbmv",               Routine::Sbmv,        "N/kBAND",     "",          "upper"),
    ("spmv",               Routine::Spmv,        "N",           "",          "upper"),
    ("ger",                Routine::Ger,         "MxN",         "",          ""),
    ("syr",                Routine::Syr,         "N",           "",          "upper"),
    ("spr",                Routine::Spr,         "N",           "",          "upper"),
    ("syr2",               Routine::Syr2,        "N",           "",          "upper"),
    ("spr2",               Routine::Spr2,        "N",           "",          "upper"),
    ("trmv",               Routine::Trmv,        "N",           "",          "upper unit a=t|a=h"),
    ("tbmv",               Routine::Tbmv,        "N/kBAND",     "",          "upper unit a=t|a=h"),
    ("tpmv",               Routine::Tpmv,        "N",           "",          "upper unit a=t|a=h"),
    ("trsv",               Routine::Trsv,        "N",           "",          "upper unit"),
    ("trsv-t",             Routine::Trsv,        "N",           "a=t",       "upper unit a=h"),
    ("tbsv",               Routine::Tbsv,        "N/kBAND",     "",          "upper unit a=t|a=h"),
    ("tpsv",               Routine::Tpsv,        "N",           "",          "upper unit a=t|a=h"),
    ("gemm",               Routine::Gemm,        "MxNxK",       "",          "a=t|a=h b=t|b=h"),
    ("gemm-tn",            Routine::Gemm,        "MxNxK",       "a=t",       "a=h"),
    ("symm",               Routine::Symm,        "ORDERxWIDTH", "",          "upper right"),
    ("syrk",               Routine::Syrk,        "ORDERxK",     "",          "upper a=h"),
    ("syrk-t",             Routine::Syrk,        "ORDERxK",     "a=h",       "upper"),
    ("syr2k",              Routine::Syr2k,       "ORDERxK",     "",          "upper a=h"),
    ("trmm",               Routine::Trmm,        "ORDERxWIDTH", "",          "upper unit right a=t|a=h"),
    ("trsm-left",          Routine::Trsm,        "ORDERxWIDTH", "",          "upper unit a=t|a=h"),
    ("trsm-right",         Routine::Trsm,        "ORDERxWIDTH", "right a=t", "upper unit a=n|a=h"),
    ("geam-add",           Routine::Add,         "MxN",         "",          "a=t|a=h b=t|b=h"),
    ("geam-transpose",     Routine::Transpose,   "MxN",         "a=t",       "a=h"),
    ("dgmm",               Routine::Dgmm,        "MxN",         "",          "right"),
    ("gemmBatched",        Routine::GemmListed,  "MxNxK*COUNT", "",          "a=t|a=h b=t|b=h"),
    ("gemmStridedBatched", Routine::GemmStrided, "MxNxK*COUNT", "",          "a=t|a=h b=t|b=h"),
    ("gemvStridedBatched", Routine::GemvStrided, "MxN*COUNT",   "",          "a=t|a=h"),
    ("trsmBatched",        Routine::TrsmListed,  "ORDERxWIDTH*COUNT", "",    "upper unit right a=t|a=h"),
    ("getrfBatched",       Routine::Getrf,       "N*COUNT",     "",          ""),
    ("getrsBatched-1rhs",  Routine::Getrs,       "N*COUNT",     "",          "a=t|a=h"),
    ("getriBatched",       Routine::Getri,       "N*COUNT",     "",          ""),
];

/// The words that any case may have.
const LAYOUTS: [&str; 2] = ["padded", "unaligned"];

/// How an operand is read.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Op {
    #[default]
    Plain,
    Transpose,
    Adjoint,
}

/// The flags of a call and the layout of its operands.
#[derive(Clone, Copy, Default)]
pub struct Variant {
    pub a: Op,
    pub b: Op,
    pub upper: bool,
    pub unit: bool,
    pub right: bool,
    /// Columns have a gap after them.
    pub padded: bool,
    /// Operands start one element into their memory.
    pub unaligned: bool,
    /// One term dwarfs the others in every sum of a gemm, which therefore cannot be split.
    pub spiked: bool,
}

impl Variant {
    fn with(self, word: &str) -> Self {
        match word {
            "a=n" => Self { a: Op::Plain, ..self },
            "a=t" => Self { a: Op::Transpose, ..self },
            "a=h" => Self { a: Op::Adjoint, ..self },
            "b=t" => Self { b: Op::Transpose, ..self },
            "b=h" => Self { b: Op::Adjoint, ..self },
            "upper" => Self { upper: true, ..self },
            "unit" => Self { unit: true, ..self },
            "right" => Self { right: true, ..self },
            "padded" => Self { padded: true, ..self },
            "unaligned" => Self { unaligned: true, ..self },
            "spiked" => Self { spiked: true, ..self },
            _ => unreachable!("`{word}` is not in the table"),
        }
    }
}

/// A case as a row of a file gives it.
#[derive(Clone, Deserialize, Serialize)]
pub struct Name {
    pub family: String,
    routine: String,
    #[serde(rename = "type")]
    pub scalar: Type,
    shape: String,
    #[serde(default)]
    variant: String,
}

/// A scalar type by its BLAS prefix.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    S,
    D,
    C,
    Z,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { family, routine, scalar, shape, variant } = self;
        let scalar = format!("{scalar:?}").to_lowercase();
        f.pad(format!("{family} {routine} {scalar} {shape} {variant}").trim_end())
    }
}

/// One call to time.
pub struct Case {
    pub name: Name,
    kind: &'static Kind,
    pub routine: Routine,
    pub variant: Variant,
    /// The sizes in the order of the shape; those that it leaves out repeat the last.
    pub sizes: [usize; 3],
    /// Diagonals on each side of the main one.
    pub band: usize,
    pub count: usize,
}

impl Case {
    pub fn read_all(file: impl io::Read) -> Result<Vec<Self>> {
        let parse = |name: Name| Self::new(name.clone()).with_context(|| format!("in `{name}`"));
        csv::Reader::from_reader(file).deserialize().map(|name| parse(name?)).collect()
    }

    fn new(name: Name) -> Result<Self> {
        let Some(kind) = KINDS.iter().find(|kind| kind.0 == name.routine) else {
            bail!("the routines are {}", Vec::from_iter(KINDS.iter().map(|it| it.0)).join(", "));
        };
        let &(_, routine, pattern, implied, optional) = kind;

        let mut allowed = Vec::from_iter(optional.split_terminator([' ', '|']).chain(LAYOUTS));
        allowed.extend((routine == Routine::Gemm).then_some("spiked"));
        let words = name.variant.split_whitespace();
        ensure!(words.clone().all(|word| allowed.contains(&word)), "a variant is of {allowed:?}");
        let variant =
            implied.split_whitespace().chain(words).fold(Default::default(), Variant::with);

        let ((sizes, band, count), fullest) = (split(&name.shape), split(pattern));
        let expected = || format!("the shape is {pattern}, with sizes from 1 to 2³¹ − 1");
        let fits = sizes.len() <= fullest.0.len()
            && (band.is_some(), count.is_some()) == (fullest.1.is_some(), fullest.2.is_some());
        ensure!(fits, expected());
        let number = |text: &str, least: i32| {
            let number = text.parse().ok().filter(|&number: &i32| number >= least);
            number.map(|number| number as usize).with_context(expected)
        };
        let size = |index: usize| number(sizes[index.min(sizes.len() - 1)], 1);
        let sizes = [size(0)?, size(1)?, size(2)?];
        let (band, count) = (number(band.unwrap_or("0"), 0)?, number(count.unwrap_or("1"), 1)?);
        Ok(Self { name, kind, routine, variant, sizes, band, count })
    }

    /// The words that may be added to this kind of case, as sets of alternatives.
    pub fn options(&self) -> impl Iterator<Item = Vec<&'static str>> {
        self.kind.4.split_whitespace().chain(LAYOUTS).map(|words| words.split('|').collect())
    }

    /// The same kind of case with a variant of `words`, and each of its numbers changed by `resize`.
    pub fn altered(&self, words: &[&str], mut resize: impl FnMut(usize) -> usize) -> Result<Self> {
        let (sizes, band, count) = split(self.kind.2);
        let sizes = self.sizes[..sizes.len()].iter().map(|&size| resize(size).to_string());
        let mut shape = Vec::from_iter(sizes).join("x");
        shape.extend(band.map(|_| format!("/k{}", resize(self.band))));
        shape.extend(count.map(|_| format!("*{}", resize(self.count))));
        Self::new(Name { shape, variant: words.join(" "), ..self.name.clone() })
    }
}

/// The sizes, the bandwidth and the count in a shape.
fn split(shape: &str) -> (Vec<&str>, Option<&str>, Option<&str>) {
    let (shape, count) = shape.split_once('*').map_or((shape, None), |it| (it.0, Some(it.1)));
    let (shape, band) = shape.split_once("/k").map_or((shape, None), |it| (it.0, Some(it.1)));
    (shape.split('x').collect(), band, count)
}
