//! Sixteen rows of a panel in the registers of a warp, and the arithmetic on them.
//!
//! The tensor cores work on the transposed system, `Bᵀ + Xᵀ·Aᵀ`, and the rows are dealt to the
//! lanes so that a result is laid out as an operand. Lane `4g + t` holds rows `t`, `t + 4`, `t + 8`
//! and `t + 12`, one in each *part* of the strip. Of each tile it holds a [`Pair`]: real columns
//! `g` and `g + 8`, or the two parts of complex column `g`.

use core::array;

use crate::solve::system::{is_finite, times};
use crate::{Real, Scalar, Thread};

pub const ROWS: u32 = 16;
/// Rows in a part, and columns of A in one product of the tensor cores.
pub const DEPTH: u32 = 4;
pub const PARTS: usize = (ROWS / DEPTH) as usize;

pub type Pair = [f64; 2];
/// A lane's share of 16×16 elements of A: for each part, column `t` of the two rows that
/// [`rows_of_lane`] names.
pub type Square<T> = [[T; 2]; PARTS];

/// Columns in a tile.
#[inline(always)]
pub const fn tile_width<T: Scalar>() -> u32 {
    if T::IS_COMPLEX { 8 } else { 16 }
}

/// The row of A that lanes `4g` to `4g + 3` supply for each half of the strip.
#[inline(always)]
pub fn rows_of_lane(g: u32) -> [u32; 2] {
    [0, ROWS / 2].map(|half| half + g % 2 * DEPTH + g / 2)
}

/// The same value in double precision.
#[inline(always)]
pub fn widen<T: Scalar>(value: T) -> T::Double {
    Scalar::from_parts(value.re().to_f64(), value.im().to_f64())
}

/// Each element of `pair` times `factor`.
#[inline(always)]
pub fn scaled<D: Scalar<Real = f64>>(pair: Pair, factor: D) -> Pair {
    if D::IS_COMPLEX {
        let product = times(D::from_parts(pair[0], pair[1]), factor);
        [product.re(), product.im()]
    } else {
        pair.map(|value| value * factor.re())
    }
}

/// `halves + unknowns·entry`, for the two parts in one half of a strip.
#[inline(always)]
fn product<T: Scalar>(
    thread: impl Thread,
    unknowns: Pair,
    entry: T,
    [a, b]: [Pair; 2],
) -> [Pair; 2] {
    let (entry, sums) = (widen(entry), [a[0], b[0], a[1], b[1]]);
    let mut sums = thread.mma_f64(unknowns, entry.re(), sums);
    if T::IS_COMPLEX {
        sums = thread.mma_f64([-unknowns[1], unknowns[0]], entry.im(), sums);
    }
    [[sums[0], sums[2]], [sums[1], sums[3]]]
}

/// A lane's share of a strip, by parts and tiles.
#[derive(Clone, Copy)]
pub struct Strip<const TILES: usize>(pub [[Pair; TILES]; PARTS]);

impl<const TILES: usize> Strip<TILES> {
    pub const ZERO: Self = Self([[[0.0; 2]; TILES]; PARTS]);

    /// Adds the product of one part's `entries` and `unknowns` to the halves from `first_half` on.
    #[inline(always)]
    pub fn add_product<T: Scalar>(
        &mut self,
        thread: impl Thread,
        entries: [T; 2],
        unknowns: [Pair; TILES],
        first_half: usize,
    ) {
        // With `skip`, the compiler cannot count the turns, and the strip lands in local memory.
        for (half, &entry) in entries.iter().enumerate() {
            if half < first_half {
                continue;
            }
            for (tile, &unknowns) in unknowns.iter().enumerate() {
                [self.0[2 * half][tile], self.0[2 * half + 1][tile]] =
                    product(thread, unknowns, entry, self.half(half, tile));
            }
        }
    }

    #[inline(always)]
    fn half(&self, half: usize, tile: usize) -> [Pair; 2] {
        [self.0[2 * half][tile], self.0[2 * half + 1][tile]]
    }

    /// Hands each part's negated unknowns to `found`, and says whether they are all finite.
    /// The parts before `first` are zero, and are left out.
    ///
    /// `diagonal` gives the block's parts, with zeros from the diagonal up, and lane `r` has minus
    /// the reciprocal of row `r`'s diagonal in `factor`. Each turn works out a whole part from the
    /// last turn's values and makes one more of its rows final. Rows that are not yet final meet
    /// only zeros on their way to one that is, so this is plain substitution, with the tensor cores
    /// doing the exchange between lanes. It is wrong only where those zeros make a NaN.
    #[inline(always)]
    pub fn substitute<T: Scalar>(
        mut self,
        thread: impl Thread,
        first: usize,
        diagonal: impl Fn(usize) -> [T; 2],
        factor: T::Double,
        found: impl Fn(usize, [Pair; TILES]),
    ) -> bool {
        let t = thread.index() % DEPTH;
        let operands =
            |part: usize| (diagonal(part), thread.shuffle(factor, part as u32 * DEPTH + t));
        let (mut next, mut unknowns) = (operands(first), self.0[first]);
        for part in first..PARTS {
            let (half, (entries, factor)) = (part / 2, next);
            if part + 1 < PARTS {
                next = operands(part + 1);
            }
            unknowns = self.0[part].map(|pair| scaled(pair, factor));
            for _ in 1..DEPTH {
                unknowns = array::from_fn(|tile| {
                    let sums = self.half(half, tile);
                    scaled(product(thread, unknowns[tile], entries[half], sums)[part % 2], factor)
                });
            }
            self.add_product(thread, entries, unknowns, part.div_ceil(2));
            found(part, unknowns);
        }
        // The last part depends on all the others.
        let size = unknowns.iter().fold(0.0, |size, [x, y]| size + x.abs() + y.abs());
        !thread.any(!is_finite(size))
    }
}
