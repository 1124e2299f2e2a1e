//! Solving a strip by the inverse of its diagonal block, and checking the outcome.
//!
//! A product is much quicker than substitution, and a warp can invert its block while it
//! waits for its turn. But the product is backward stable only if the block is well conditioned. So
//! each strip is checked, after the next has been let go: what it found must satisfy every one of
//! its equations as closely as the error bound of substitution demands.

use core::array;

use super::strip::{DEPTH, PARTS, Pair, Square, Strip, rows_of_lane, scaled, tile_width, widen};
use super::worker::Worker;
use crate::solve::system::is_finite;
use crate::{Element, Real, Scalar, Thread};

impl<H: Thread, T: Scalar, const TILES: usize> Worker<'_, H, T, TILES> {
    /// Minus the inverse of the diagonal block, by substitution on the identity. It passes through
    /// the strip's place in shared memory to be dealt to the lanes as a part of A is.
    #[inline(always)]
    pub unsafe fn invert(&self, strip: u32, factor: T::Double) -> Square<T::Double> {
        let (thread, g, t) = (self.thread, self.lane / DEPTH, self.lane % DEPTH);
        let mut inverse = [[T::Double::ZERO; 2]; PARTS];
        let parts_in_tile = (tile_width::<T>() / DEPTH) as usize;
        for first in (0..PARTS).step_by(parts_in_tile) {
            let identity = Strip(array::from_fn(|part| {
                let (row, col) = (part as u32 * DEPTH + t, first as u32 * DEPTH + g);
                let ones = [row == col, !T::IS_COMPLEX && row == col + 8];
                [ones.map(|is_one| if is_one { 1.0 } else { 0.0 }); TILES]
            }));
            // SAFETY: the caller has waited for the block, and the strip's place is still free.
            unsafe {
                let keep = |part, columns| self.keep(strip, part, columns);
                identity.substitute(thread, first, |part| self.diagonal(part), factor, keep);
                thread.warp_barrier();
                for part in 0..parts_in_tile {
                    #[expect(clippy::needless_range_loop, reason = "`half` picks a row too")]
                    for half in (first + part) / 2..2 {
                        let (row, col) = (rows_of_lane(g)[half], part as u32 * DEPTH + t);
                        inverse[first + part][half] = self.element(strip, row, col);
                    }
                }
                thread.warp_barrier();
            }
        }
        inverse
    }

    /// Whether the lane's negated `unknowns` solve the diagonal block for `values`, to a
    /// componentwise backward error of a quarter of the bound for the whole triangle.
    #[inline(always)]
    pub unsafe fn is_solved(
        &self,
        mut values: Strip<TILES>,
        unknowns: Strip<TILES>,
        factor: T::Double,
    ) -> bool {
        let thread = self.thread;
        let tolerance = T::Real::EPSILON.to_f64() / 8.0 * f64::from(self.order);
        let size = |[x, y]: Pair| match T::IS_COMPLEX {
            true => [x.abs() + y.abs(); 2],
            false => [x.abs(), y.abs()],
        };
        let mut sizes = Strip::<TILES>::ZERO;
        for (part, &unknowns) in unknowns.0.iter().enumerate() {
            // SAFETY: the caller has waited for the block.
            let entries = unsafe { self.diagonal(part) }.map(widen);
            values.add_product(thread, entries, unknowns, part / 2);
            sizes.add_product(thread, entries.map(Scalar::abs1), unknowns.map(size), part / 2);
        }
        // Both sides of each equation are taken divided by its diagonal element.
        let mut is_solved = true;
        for part in 0..PARTS {
            let factor = thread.shuffle(factor, part as u32 * DEPTH + self.lane % DEPTH);
            for tile in 0..TILES {
                let (found, due) = (unknowns.0[part][tile], scaled(values.0[part][tile], factor));
                for which in 0..2 {
                    let scale = sizes.0[part][tile][which].fma(factor.abs1(), size(found)[which]);
                    let error = (found[which] - due[which]).abs();
                    is_solved &= is_finite(scale) & (error <= tolerance * scale);
                }
            }
        }
        is_solved
    }
}
