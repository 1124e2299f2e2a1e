//! What operands are filled with.

use fastrand::Rng;
use num_complex::Complex64;
use proptest::prelude::{Just, Strategy, prop_oneof};

use crate::{Band, Format, Matrix};

/// A kind of random data.
///
/// Those named `Few…` are [`Uniform`](Self::Uniform) with up to three special values in each
/// matrix, so that most results still have to be right. They also hold ±0 here and there, which
/// must not hide what it multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// Parts between −1 and 1 that use every bit.
    Uniform,
    /// Parts from −2 to 2, whose sums are exact and whose magnitudes tie.
    Integers,
    /// Magnitudes spread over three decimal orders.
    Scattered,
    /// All subnormal.
    Subnormal,
    /// All so large that their squares overflow.
    Huge,
    /// A few subnormals.
    FewSubnormal,
    /// A few within a factor of eight of the largest number.
    FewHuge,
    /// A few ±∞.
    FewInfinite,
    /// A few NaN.
    FewNan,
}

impl Values {
    /// Any kind.
    pub fn any() -> impl Strategy<Value = Self> + Clone {
        prop_oneof![
            5 => Just(Self::Uniform),
            1 => Just(Self::Integers),
            1 => Just(Self::Scattered),
            1 => Just(Self::Subnormal),
            1 => Just(Self::Huge),
            1 => Just(Self::FewSubnormal),
            1 => Just(Self::FewHuge),
            2 => Just(Self::FewInfinite),
            2 => Just(Self::FewNan),
        ]
    }

    /// Whether subnormals are among them.
    pub fn has_subnormals(self) -> bool {
        matches!(self, Self::Subnormal | Self::FewSubnormal)
    }

    /// A matrix of such values, each representable in `format`.
    pub fn matrix(self, format: Format, shape: (usize, usize), band: Band, seed: u64) -> Matrix {
        self.fill(format, shape, band, seed, |_, _, value| value)
    }

    /// As [`matrix`](Self::matrix), but square and with a diagonal so strong that, special values
    /// aside, solutions with either triangle stay moderate at any order, with a unit diagonal too.
    pub fn solvable(self, format: Format, order: usize, band: Band, seed: u64) -> Matrix {
        let width = band.below.max(band.above).min(order);
        let damping = 0.5 / (1.0 + width as f64).sqrt();
        self.fill(format, (order, order), band, seed, |row, col, value| {
            if row == col { value + value.re.signum() } else { value * damping }
        })
    }

    fn fill(
        self,
        format: Format,
        shape: (usize, usize),
        band: Band,
        seed: u64,
        adjust: impl Fn(usize, usize, Complex64) -> Complex64,
    ) -> Matrix {
        let mut rng = Rng::with_seed(seed);
        let (scale, special) = match self {
            Self::Uniform | Self::Integers | Self::Scattered => (1.0, None),
            Self::Subnormal => (format.min_normal / 4.0, None),
            Self::Huge => (format.max / 256.0, None),
            Self::FewSubnormal => (1.0, Some(format.min_normal / 4.0)),
            Self::FewHuge => (1.0, Some(format.max / 4.0)),
            Self::FewInfinite => (1.0, Some(f64::INFINITY)),
            Self::FewNan => (1.0, Some(f64::NAN)),
        };
        let mut matrix = Matrix::from_fn(shape, band, |row, col| {
            let value = if special.is_some() && rng.u8(..8) == 0 {
                Complex64::new(sign(&mut rng) * 0.0, sign(&mut rng) * 0.0)
            } else {
                Complex64::new(self.part(&mut rng), self.part(&mut rng))
            };
            format.round(adjust(row, col, value) * scale)
        });
        let Some(special) = special.filter(|_| shape.1 > 0) else { return matrix };
        for _ in 0..rng.u8(..=3) {
            let col = rng.usize(..shape.1);
            let Some(row) = rng.choice(band.rows_in(col, shape.0)) else { continue };
            let (mut value, special) = (matrix.get(row, col), special * (0.5 + rng.f64() / 2.0));
            let part = if format.is_complex && rng.bool() { &mut value.im } else { &mut value.re };
            *part = special * sign(&mut rng);
            matrix.set(row, col, format.round(value));
        }
        matrix
    }

    fn part(self, rng: &mut Rng) -> f64 {
        match self {
            Self::Integers => rng.i8(-2..=2).into(),
            Self::Scattered => sign(rng) * (0.5 + rng.f64() / 2.0) / f64::from(1 << rng.u8(..10)),
            _ => rng.i64(..) as f64 / i64::MAX as f64,
        }
    }
}

fn sign(rng: &mut Rng) -> f64 {
    if rng.bool() { 1.0 } else { -1.0 }
}
