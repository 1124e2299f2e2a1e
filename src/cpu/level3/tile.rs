//! A block of a product that stays in registers: `R` packs of rows by `N` columns.

use bytemuck::Zeroable;

use crate::cpu::simd::{Arithmetic, Lanes, Span};
use crate::cpu::strided::{Grid, Line};
use crate::{Element, Scalar};

/// The columns of a full tile.
pub(super) const COLS: usize = 4;
/// The sums that keep two multipliers with a latency of four cycles busy.
const BUSY_SUMS: usize = 8;

/// The product of the first `depth` columns of A, on `rows`, with each column in `b`.
///
/// # Safety
/// Those elements are readable, and the columns of A are contiguous unless `L::LEN` is 1.
#[inline(always)]
pub(super) unsafe fn product<T: Scalar, L: Lanes<T>, const R: usize, const N: usize>(
    lanes: L,
    (a, rows): (Grid<T>, [Span<L::Mask>; R]),
    b: [Line<T>; N],
    depth: usize,
) -> [[L::Pack; R]; N] {
    // a·b = a·re b + (i·a)·im b, so B is only broadcast, and conj(a)·b is conj(a·conj(b)).
    let i = T::from_parts(T::Real::ZERO, T::Real::ONE);
    let i_signs = lanes.multiplier(if a.is_conj() != b[0].conj { -i } else { i }, false).crossed;
    let add_term = {
        #[inline(always)]
        |sums: &mut [[L::Pack; R]; N], k: usize| {
            let (mut packs, mut turned) = ([L::Pack::zeroed(); R], [L::Pack::zeroed(); R]);
            for r in 0..R {
                // SAFETY: the caller vouches for these rows and this depth.
                packs[r] = unsafe { lanes.load(a.column(k), rows[r]) };
                turned[r] = lanes.flip(lanes.swap_parts(packs[r]), i_signs);
            }
            for j in 0..N {
                // SAFETY: the caller vouches for these columns and this depth.
                let stored = unsafe { *b[j].at(k) };
                for r in 0..R {
                    sums[j][r] = lanes.mul_add(packs[r], lanes.splat_part(stored.re()), sums[j][r]);
                    if T::IS_COMPLEX {
                        sums[j][r] =
                            lanes.mul_add(turned[r], lanes.splat_part(stored.im()), sums[j][r]);
                    }
                }
            }
        }
    };
    let (mut sums, mut k) = ([[L::Pack::zeroed(); R]; N], 0);
    // Too few sums would each wait for their last term, so a small tile keeps two sets.
    if const { L::LEN > 1 && R * N < BUSY_SUMS } && depth >= 8 {
        let mut others = sums;
        while k + 2 <= depth {
            add_term(&mut sums, k);
            add_term(&mut others, k + 1);
            k += 2;
        }
        for j in 0..N {
            for r in 0..R {
                sums[j][r] = lanes.add(sums[j][r], others[j][r]);
            }
        }
    }
    for k in k..depth {
        add_term(&mut sums, k);
    }
    if T::IS_COMPLEX && a.is_conj() {
        for column in &mut sums {
            for sum in column {
                *sum = lanes.conj_if(true, *sum);
            }
        }
    }
    sums
}
