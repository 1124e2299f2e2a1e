//! The product of 32 lines and a strip, which is most of the arithmetic.
//!
//! Shared memory serves twice as much in a cycle when pairs of lanes read the same address. So two
//! neighbours both read their two lines, each computes half of the strip for both, and they swap
//! halves at the end. That takes six cycles for each term where a line to each lane takes ten.

use core::array;
use core::ops::Range;

use super::tile::{Cell, STRIP, Strip, Tile, WIDTH, WORD};
use crate::{Scalar, Thread};

const HALF: usize = STRIP / 2;
/// Bytes across all the banks of shared memory.
const BANKS: u32 = 128;

/// What the lines of a product are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    /// Rows, which multiply a strip of columns.
    Rows,
    /// The same, with zeros for what lies under the diagonal.
    UpperRows,
    /// Columns, which a strip of rows multiplies.
    Columns,
}

impl<T: Scalar, H: Thread> Tile<'_, T, H> {
    /// Subtracts from `x` the sum over `terms` of the products of this thread's `line` and the strip
    /// from `first` on. The terms are whole strips.
    ///
    /// # Safety
    /// The whole warp calls this with consecutive lines, from a multiple of eight that is in the
    /// tile. No thread is writing the factors.
    #[inline(always)]
    pub unsafe fn subtract_product(
        self,
        x: &mut Strip<T>,
        (kind, line): (Lines, u32),
        first: u32,
        terms: Range<u32>,
    ) {
        if terms.is_empty() {
            return;
        }
        let (is_column, size) = (kind == Lines::Columns, size_of::<T>());
        let (count, spacing) = if is_column {
            (self.places.end, size.max(WORD))
        } else {
            (self.places.rows.next_multiple_of(WIDTH), size)
        };
        // Where the even lines have run through the banks, pairs start with their odd ones.
        let lead = self.lane * spacing as u32 / BANKS % 2;
        let pair = (line & !1).min(count - 2);
        let (lines, half) = ([pair + lead, pair + (lead ^ 1)], (self.lane % 2) ^ lead);
        let own = first + half * HALF as u32;

        // Terms in a turn of the loop. More would only lengthen the code.
        let turn = if T::IS_COMPLEX { WIDTH / 2 } else { WIDTH };
        let mut k = terms.start;
        let mut left =
            lines.map(|line| if is_column { self.at(k, line) } else { self.at(line, k) });
        let mut right = if is_column { self.at(own, k) } else { self.at(k, own) };
        let mut sums = [[T::ZERO; HALF]; 2];
        loop {
            for two in (0..turn / 2).map(|pair| 2 * pair) {
                // SAFETY: the caller's.
                let (left, right) = unsafe { two_terms(kind, left, right, two) };
                for term in 0..2 {
                    for i in 0..2 {
                        let is_zero = kind == Lines::UpperRows
                            && ((two + term as u32) as i32) < lines[i] as i32 - k as i32;
                        let factor = if is_zero { T::ZERO } else { left[term][i] };
                        for c in 0..HALF {
                            sums[i][c] = factor.fma(right[term][c], sums[i][c]);
                        }
                    }
                }
            }
            k += turn;
            if k == terms.end {
                break;
            }
            left = left.map(|at| if is_column { at.down(turn) } else { at.across(turn) });
            right = if is_column { right.across(turn) } else { right.down(turn) };
        }
        for c in 0..HALF {
            let spare = if half == 0 { sums[1][c] } else { sums[0][c] };
            let got = self.thread.shuffle(spare, self.lane ^ 1);
            x[c] -= if half == 0 { sums[0][c] } else { got };
            x[HALF + c] -= if half == 0 { got } else { sums[1][c] };
        }
    }
}

/// The factors of the terms `k` and `k + 1` after those at `left` and `right`: for two lines, and
/// for half a strip.
#[inline(always)]
unsafe fn two_terms<T: Scalar, H: Thread>(
    kind: Lines,
    left: [Cell<T, H>; 2],
    right: Cell<T, H>,
    k: u32,
) -> ([[T; 2]; 2], [[T; HALF]; 2]) {
    // SAFETY: the caller's.
    unsafe {
        if kind == Lines::Columns {
            let left = transposed(left.map(|at| at.down(k).column()));
            return (left, [k, k + 1].map(|k| right.across(k).column()));
        }
        let is_word = 2 * size_of::<T>() == WORD;
        let both = |k| {
            if is_word { left[0].across(k).column() } else { left.map(|at| at.across(k).get()) }
        };
        (
            [k, k + 1].map(both),
            transposed(array::from_fn(|c| right.across(c as u32).down(k).column())),
        )
    }
}

#[inline(always)]
fn transposed<T: Copy, const N: usize>(pairs: [[T; 2]; N]) -> [[T; N]; 2] {
    array::from_fn(|term| array::from_fn(|i| pairs[i][term]))
}
