//! Packs of one element, for any stride and any machine.

use super::{Kernel, Lanes, Line, Span, Used};
use crate::{Real, Scalar};

#[derive(Clone, Copy)]
pub(super) struct Single;

#[inline(always)]
fn by_parts<T: Scalar>(a: T, b: T, operation: impl Fn(T::Real, T::Real) -> T::Real) -> T {
    T::from_parts(operation(a.re(), b.re()), operation(a.im(), b.im()))
}

#[inline(always)]
fn in_any_part<T: Scalar>(a: T, b: T, holds: impl Fn(T::Real, T::Real) -> bool) -> bool {
    holds(a.re(), b.re()) || (T::IS_COMPLEX && holds(a.im(), b.im()))
}

#[inline(always)]
fn is_used(span: Span<bool>) -> bool {
    !matches!(span.used, Used::Masked(false))
}

impl<T: Scalar> Lanes<T> for Single {
    type Pack = T;
    type Mask = bool;
    const LEN: usize = 1;
    const REGISTERS: usize = 16;

    #[inline(always)]
    fn splat(self, value: T) -> T {
        value
    }

    #[inline(always)]
    fn splat_part(self, value: T::Real) -> T {
        T::from_parts(value, value)
    }

    #[inline(always)]
    fn add(self, a: T, b: T) -> T {
        a + b
    }

    #[inline(always)]
    fn mul(self, a: T, b: T) -> T {
        by_parts(a, b, |a, b| a * b)
    }

    #[inline(always)]
    fn div(self, a: T, b: T) -> T {
        by_parts(a, b, |a, b| a / b)
    }

    #[inline(always)]
    fn max(self, a: T, b: T) -> T {
        by_parts(a, b, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    fn mul_add(self, a: T, b: T, c: T) -> T {
        self.mul(a, b) + c
    }

    #[inline(always)]
    fn abs(self, a: T) -> T {
        T::from_parts(a.re().abs(), a.im().abs())
    }

    #[inline(always)]
    fn flip(self, a: T, signs: T) -> T {
        self.mul(a, signs)
    }

    #[inline(always)]
    fn swap_parts(self, a: T) -> T {
        T::from_parts(a.im(), a.re())
    }

    #[inline(always)]
    fn product(self, a: T, b: T) -> T {
        a * b
    }

    #[inline(always)]
    fn sum(self, a: T) -> T {
        a
    }

    #[inline(always)]
    fn greatest(self, a: T) -> T::Real {
        if T::IS_COMPLEX && a.im() > a.re() { a.im() } else { a.re() }
    }

    #[inline(always)]
    fn any_less(self, a: T, b: T) -> bool {
        in_any_part(a, b, |a, b| a < b)
    }

    #[inline(always)]
    fn any_nan(self, a: T) -> bool {
        a.re().is_nan() || a.im().is_nan()
    }

    #[inline(always)]
    fn first_equal(self, a: T, b: T) -> usize {
        usize::from(!in_any_part(a, b, |a, b| a == b))
    }

    #[inline(always)]
    fn lanes_from(self, start: i32, shift: i32) -> bool {
        start + shift <= 0
    }

    #[inline(always)]
    fn lanes_before(self, end: i32, shift: i32) -> bool {
        end + shift > 0
    }

    #[inline(always)]
    fn both(self, a: bool, b: bool) -> bool {
        a & b
    }

    #[inline(never)]
    unsafe fn call<K: Kernel<T>>(self, kernel: &K) -> K::Output {
        // SAFETY: the requirements are the same.
        unsafe { kernel.run(self) }
    }

    #[inline(always)]
    fn select(self, span: Span<bool>, inside: T, outside: T) -> T {
        if is_used(span) { inside } else { outside }
    }

    #[inline(always)]
    unsafe fn load(self, line: Line<T>, span: Span<bool>) -> T {
        // SAFETY: the caller vouches for a lane that is in use.
        if is_used(span) { unsafe { *line.at(span.start) } } else { T::ZERO }
    }

    #[inline(always)]
    unsafe fn store(self, line: Line<T>, span: Span<bool>, pack: T) {
        if is_used(span) {
            // SAFETY: the caller vouches for a lane that is in use.
            unsafe { *line.at(span.start) = pack }
        }
    }
}
