//! The formulas that work on one position at a time.

use std::ops::Range;

use bytemuck::Zeroable;
use ferroblas_kernels::Mat;

use super::map::{self, Formula};
use crate::cpu::simd::{Arithmetic, Lanes};
use crate::cpu::strided::Line;
use crate::cpu::threads::Threads;
use crate::{Element, Scalar};

/// `c ← α·a + β·b` on `[c, a, b]`, where `b` may be `c`. A term with no coefficient is not read.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Combination<T> {
    alpha: Option<T>,
    beta: Option<T>,
}

impl<T: Scalar> Combination<T> {
    /// Leaves out the terms whose coefficient is zero.
    #[inline]
    pub fn new(alpha: T, beta: T) -> Self {
        let nonzero = |value| (value != T::ZERO).then_some(value);
        Self { alpha: nonzero(alpha), beta: nonzero(beta) }
    }
}

/// `C ← β·C` on the stored elements, which are not read if β is zero.
///
/// # Safety
/// C is writable.
pub(in crate::cpu) unsafe fn scale<T: Scalar>(beta: T, c: &Mat<T>) {
    if beta != T::ONE {
        // SAFETY: the caller vouches for C.
        unsafe { map::matrices(Combination::new(T::ZERO, beta), [c; 3], Threads::ONE) }
    }
}

impl<T: Scalar> Formula<T, 3> for Combination<T> {
    #[inline(always)]
    unsafe fn apply<L: Lanes<T>>(&self, lanes: L, [c, a, b]: [Line<T>; 3], range: Range<usize>) {
        // SAFETY: the spans cover `range`.
        unsafe {
            match ((self.alpha, a), (self.beta, b)) {
                ((Some(alpha), _), (Some(beta), _)) => {
                    let (alpha, beta) =
                        (lanes.multiplier(alpha, a.conj), lanes.multiplier(beta, b.conj));
                    lanes.for_each(
                        range,
                        #[inline(always)]
                        |span| {
                            let second = lanes.scaled(lanes.load(b, span), beta);
                            lanes.store(
                                c,
                                span,
                                lanes.scaled_add(lanes.load(a, span), alpha, second),
                            );
                        },
                    );
                }
                ((Some(factor), term), _) | (_, (Some(factor), term)) => {
                    let factor = lanes.multiplier(factor, term.conj);
                    lanes.for_each(
                        range,
                        #[inline(always)]
                        |span| {
                            lanes.store(c, span, lanes.scaled(lanes.load(term, span), factor));
                        },
                    );
                }
                _ => lanes.for_each(
                    range,
                    #[inline(always)]
                    |span| lanes.store(c, span, L::Pack::zeroed()),
                ),
            }
        }
    }
}

/// `y ← α·x + y` on `[y, x]`.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Accumulation<T>(pub T);

impl<T: Scalar> Formula<T, 2> for Accumulation<T> {
    #[inline(always)]
    unsafe fn apply<L: Lanes<T>>(&self, lanes: L, [y, x]: [Line<T>; 2], range: Range<usize>) {
        let alpha = lanes.multiplier(self.0, x.conj);
        // SAFETY: the spans cover `range`.
        lanes.for_each(
            range,
            #[inline(always)]
            |span| unsafe {
                lanes.store(
                    y,
                    span,
                    lanes.scaled_add(lanes.load(x, span), alpha, lanes.load(y, span)),
                );
            },
        );
    }
}

/// `x ← α·x`, even if α is zero.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Scaling<T>(pub T);

impl<T: Scalar> Formula<T, 1> for Scaling<T> {
    #[inline(always)]
    unsafe fn apply<L: Lanes<T>>(&self, lanes: L, [x]: [Line<T>; 1], range: Range<usize>) {
        let alpha = lanes.multiplier(self.0, false);
        // SAFETY: the spans cover `range`.
        lanes.for_each(
            range,
            #[inline(always)]
            |span| unsafe { lanes.store(x, span, lanes.scaled(lanes.load(x, span), alpha)) },
        );
    }
}

/// `c ← a·x` on `[c, a, x]`, where `x` may be one repeated element.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Multiplication;

impl<T: Scalar> Formula<T, 3> for Multiplication {
    #[inline(always)]
    fn suits_packs([c, a, x]: &[Line<T>; 3]) -> bool {
        c.stride == 1 && a.stride == 1 && matches!(x.stride, 0 | 1)
    }

    #[inline(always)]
    unsafe fn apply<L: Lanes<T>>(&self, lanes: L, [c, a, x]: [Line<T>; 3], range: Range<usize>) {
        // SAFETY: the spans cover `range`, and a repeated element is read alone.
        lanes.for_each(
            range,
            #[inline(always)]
            |span| unsafe {
                let factor =
                    if x.stride == 0 { lanes.splat(*x.origin) } else { lanes.load(x, span) };
                let element = lanes.conj_if(a.conj, lanes.load(a, span));
                lanes.store(c, span, lanes.product(element, lanes.conj_if(x.conj, factor)));
            },
        );
    }
}

/// `(x, y) ← (y, x)`.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Exchange;

impl<T: Scalar> Formula<T, 2> for Exchange {
    #[inline(always)]
    unsafe fn apply<L: Lanes<T>>(&self, lanes: L, [x, y]: [Line<T>; 2], range: Range<usize>) {
        // SAFETY: the spans cover `range`.
        lanes.for_each(
            range,
            #[inline(always)]
            |span| unsafe {
                let (old_x, old_y) = (lanes.load(x, span), lanes.load(y, span));
                lanes.store(x, span, old_y);
                lanes.store(y, span, old_x);
            },
        );
    }
}

/// `(x, y) ← H·(x, y)`, with H given by rows.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Rotation<T>(pub [T; 4]);

impl<T: Scalar> Formula<T, 2> for Rotation<T> {
    #[inline(always)]
    unsafe fn apply<L: Lanes<T>>(&self, lanes: L, [x, y]: [Line<T>; 2], range: Range<usize>) {
        let [h11, h12, h21, h22] = self.0;
        let is_real = self.0.iter().all(|entry| entry.im() == T::Real::ZERO);
        let rotate = {
            #[inline(always)]
            |[h11, h12, h21, h22]: [T; 4]| {
                let (h11, h12) = (lanes.multiplier(h11, false), lanes.multiplier(h12, false));
                let (h21, h22) = (lanes.multiplier(h21, false), lanes.multiplier(h22, false));
                // SAFETY: the spans cover `range`.
                lanes.for_each(
                    range,
                    #[inline(always)]
                    |span| unsafe {
                        let (old_x, old_y) = (lanes.load(x, span), lanes.load(y, span));
                        lanes.store(
                            x,
                            span,
                            lanes.scaled_add(old_x, h11, lanes.scaled(old_y, h12)),
                        );
                        lanes.store(
                            y,
                            span,
                            lanes.scaled_add(old_x, h21, lanes.scaled(old_y, h22)),
                        );
                    },
                );
            }
        };
        // The usual H is real, and a loop that knows it has no tests in it.
        if T::IS_COMPLEX && is_real {
            rotate([h11.without_im(), h12.without_im(), h21.without_im(), h22.without_im()]);
        } else {
            rotate(self.0);
        }
    }
}
