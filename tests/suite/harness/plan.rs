//! Where each element of an operand is, worked out independently of the views that will reach it.

use std::fmt;

use fastrand::Rng;
use ferroblas_testkit::strategy::{Placement, Values};
use ferroblas_testkit::{Band, Matrix};

use super::case::{Site, Variation};
use super::{Case, Listing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Dense,
    Banded,
    Packed,
}

/// What the stored elements stand for. All but the first are square and store one triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    General,
    Triangular,
    Symmetric,
    Hermitian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub Scheme, pub Meaning);

impl Kind {
    pub const DENSE: Self = Self(Scheme::Dense, Meaning::General);

    pub fn is_triangle(self) -> bool {
        self.1 != Meaning::General
    }
}

/// What a routine asks of an operand.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub name: &'static str,
    pub size: (usize, usize),
    pub kind: Kind,
    /// The number of matrices, if it is a batch.
    pub count: Option<usize>,
    /// Whether a triangle has the case's choice of a unit diagonal.
    pub may_be_unit: bool,
    /// Whether systems will be solved with it.
    pub is_solvable: bool,
    /// Whether the routine must not read it, so that it is all poison.
    pub is_unread: bool,
    /// Values that `cublas_only` gives up on.
    pub troubles_cublas: fn(Values) -> bool,
}

impl Shape {
    pub fn new(name: &'static str, size: (usize, usize), kind: Kind) -> Self {
        Self {
            name,
            size,
            kind,
            count: None,
            may_be_unit: false,
            is_solvable: false,
            is_unread: false,
            troubles_cublas: |_| false,
        }
    }

    pub fn dense(name: &'static str, size: (usize, usize)) -> Self {
        Self::new(name, size, Kind::DENSE)
    }

    pub fn vector(name: &'static str, len: usize) -> Self {
        Self::dense(name, (len, 1))
    }

    pub fn batch(self, count: Option<usize>) -> Self {
        Self { count, ..self }
    }

    pub fn unread_if(self, is_unread: bool) -> Self {
        Self { is_unread, ..self }
    }

    /// The matrix that `stored` stands for.
    pub fn expand(&self, stored: &Matrix) -> Matrix {
        match self.kind.1 {
            Meaning::General | Meaning::Triangular => stored.clone(),
            Meaning::Symmetric => stored.symmetric(),
            Meaning::Hermitian => stored.hermitian(),
        }
    }
}

/// The dense batch, in one allocation, that holds some of an operand's matrices.
#[derive(Clone, Copy)]
pub struct Carrier {
    pub site: Site,
    pub placement: Placement,
}

pub struct Plan {
    pub shape: Shape,
    pub variation: Variation,
    pub is_lower: bool,
    pub is_unit: bool,
    /// The diagonals that belong to the operand.
    pub band: Band,
    /// Whether the carriers hold the transposes.
    pub is_transposed: bool,
    /// The diagonals that the carriers have rows for, if they are in band storage.
    pub band_storage: Option<Band>,
    pub carriers: Vec<Carrier>,
    /// The carrier of each listed matrix, and its index there.
    pub members: Vec<(usize, usize)>,
    /// How many members at each end are not part of the operand.
    pub margin: usize,
}

impl Plan {
    pub fn new(
        case: &Case,
        shape: Shape,
        mut variation: Variation,
        is_output: bool,
        rng: &mut Rng,
    ) -> Self {
        let (Kind(scheme, _), is_lower) = (shape.kind, case.lower);
        let [below, above] =
            if scheme == Scheme::Banded { case.bandwidths } else { [usize::MAX; 2] };
        let band = match (shape.kind.is_triangle(), is_lower) {
            (false, _) => Band { below, above },
            (true, true) => Band { below, above: 0 },
            (true, false) => Band { below: 0, above },
        };

        variation.listing =
            if shape.count.is_some() { variation.listing } else { Listing::Strided };
        let is_list = variation.listing != Listing::Strided;
        let is_transposed = variation.transposed && (is_list || scheme != Scheme::Dense);
        let (rows, cols) = if is_transposed { (shape.size.1, shape.size.0) } else { shape.size };
        let spare = variation.spare_diagonals.filter(|_| scheme == Scheme::Banded);
        let band_storage = spare.map(|spare| {
            // A triangle's spare diagonals are the other triangle's.
            let other = if shape.kind.is_triangle() { spare } else { 0 };
            let [below, above] = if is_lower {
                [band.below, band.above + other]
            } else {
                [band.below + other, band.above]
            };
            if is_transposed { Band { below, above }.t() } else { Band { below, above } }
        });
        let [rows, cols] = match (scheme, band_storage.zip(spare)) {
            (Scheme::Packed, _) => [rows * (rows + 1) / 2, 1],
            (_, Some((stored, spare))) => [stored.below + stored.above + 1 + spare, cols],
            _ => [rows, cols],
        };

        let margin = usize::from(is_list && variation.sliced);
        let listed = shape.count.unwrap_or(1) + 2 * margin;
        let [first, second] = variation.sites;
        let parts = match variation.listing {
            Listing::Split => vec![(first, listed / 2), (first, listed.div_ceil(2))],
            Listing::Mixed => vec![(first, listed.div_ceil(2)), (second, listed / 2)],
            _ => vec![(first, listed)],
        };
        let carrier = |&(mut site, count): &(Site, usize)| {
            if is_output {
                (site.layout, site.conj) = (site.layout.writable(), false);
            } else if shape.kind != Kind::DENSE || shape.is_solvable {
                // Repeated rows or columns would put elements on the poison, or on the diagonal.
                site.layout.broadcast[..2].fill(false);
            }
            Carrier { site, placement: site.layout.place([rows, cols, count]) }
        };
        let mut members: Vec<_> = (parts.iter().enumerate())
            .flat_map(|(carrier, &(_, count))| (0..count).map(move |index| (carrier, index)))
            .collect();
        if !matches!(variation.listing, Listing::Strided | Listing::InOrder) {
            rng.shuffle(&mut members);
        }
        Self {
            shape,
            variation,
            is_lower,
            is_unit: shape.may_be_unit && shape.kind.is_triangle() && case.unit_diagonal,
            band,
            is_transposed,
            band_storage,
            carriers: parts.iter().map(carrier).collect(),
            members,
            margin,
        }
    }

    /// An empty list with no memory.
    pub fn absent(case: &Case) -> Self {
        let variation =
            Variation { listing: Listing::InOrder, sliced: false, ..case.variations[0] };
        let shape = Shape::dense("", (0, 0)).batch(Some(0));
        Self {
            carriers: vec![],
            ..Self::new(case, shape, variation, false, &mut Rng::with_seed(0))
        }
    }

    /// The carrier of each of the operand's matrices, and its index there.
    pub fn matrices(&self) -> &[(usize, usize)] {
        &self.members[self.margin..self.members.len() - self.margin]
    }

    /// Where an element of `matrix` is in its carrier's memory, or `None` on a unit diagonal.
    #[inline]
    pub fn position(&self, matrix: (usize, usize), row: usize, col: usize) -> Option<usize> {
        if self.is_unit && row == col {
            return None;
        }
        let (i, j) = if self.is_transposed { (col, row) } else { (row, col) };
        let (i, j) = match (self.shape.kind.0, self.band_storage) {
            (Scheme::Packed, _) if self.is_lower != self.is_transposed => {
                (i + j * (2 * self.shape.size.0 - j - 1) / 2, 0)
            }
            (Scheme::Packed, _) => (i + j * (j + 1) / 2, 0),
            (_, Some(stored)) => (stored.above + i - j, j),
            _ => (i, j),
        };
        Some(self.carriers[matrix.0].placement.position([i, j, matrix.1]))
    }
}

/// `A 3×4 Uniform, Device [1, 5]+2 conj`: the strides of each carrier and its offset.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shape { name, size: (rows, cols), kind, count, is_unread, .. } = self.shape;
        let word = |applies: bool, word: &'static str| if applies { word } else { "" };
        write!(f, "{name} {rows}×{cols}")?;
        if let Some(count) = count {
            write!(f, "×{count} {:?}{}", self.variation.listing, word(self.margin > 0, " sliced"))?;
        }
        if kind.is_triangle() {
            let side = if self.is_lower { "lower" } else { "upper" };
            write!(f, " {side}{}", word(self.is_unit, " unit"))?;
        }
        if kind.0 == Scheme::Banded {
            let of = word(self.band_storage.is_none(), " of dense");
            write!(f, " band({}, {}){of}", self.band.below, self.band.above)?;
        }
        f.write_str(word(self.is_transposed, " transposed"))?;
        if is_unread {
            f.write_str(" all NaN")
        } else {
            write!(f, " {:?}", self.variation.values)
        }?;
        for Carrier { site, placement } in &self.carriers {
            let strides = &placement.strides[..if count.is_some() { 3 } else { 2 }];
            write!(f, ", {:?} {strides:?}+{}", site.place, site.layout.offset)?;
            f.write_str(word(site.conj, " conj"))?;
        }
        Ok(())
    }
}
