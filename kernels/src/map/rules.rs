//! What the Level 1 routines and their matrix kin do to an element.

use core::marker::PhantomData;

use super::Rule;
use crate::{Coefficient, Element, Scalar, Thread, linear_combination};

/// `z ← α·x + β·y`, not reading a term whose coefficient is zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Combine<T> {
    /// The coefficient of x.
    pub alpha: Coefficient<T>,
    /// The coefficient of y.
    pub beta: Coefficient<T>,
}

impl<T: Scalar> Rule for Combine<T> {
    type Element = T;
    type Values = [T; 2];
    const NAME: &'static str = "combine";

    #[inline(always)]
    unsafe fn resolve(&self, thread: impl Thread) -> [T; 2] {
        // SAFETY: the caller's.
        unsafe { [self.alpha.resolve(thread), self.beta.resolve(thread)] }
    }

    #[inline(always)]
    fn reads([alpha, beta]: [T; 2]) -> [bool; 2] {
        [alpha != T::ZERO, beta != T::ZERO]
    }

    #[inline(always)]
    fn apply([alpha, beta]: [T; 2], x: T, y: T) -> [T; 2] {
        [linear_combination(alpha, x, beta, y), y]
    }
}

/// `z ← α·x`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Scale<T> {
    /// The factor.
    pub alpha: Coefficient<T>,
}

impl<T: Scalar> Rule for Scale<T> {
    type Element = T;
    type Values = T;
    const NAME: &'static str = "scale";

    #[inline(always)]
    unsafe fn resolve(&self, thread: impl Thread) -> T {
        // SAFETY: the caller's.
        unsafe { self.alpha.resolve(thread) }
    }

    #[inline(always)]
    fn reads(_: T) -> [bool; 2] {
        [true, false]
    }

    #[inline(always)]
    fn apply(alpha: T, x: T, y: T) -> [T; 2] {
        [x.scaled(alpha), y]
    }
}

/// `(z, y) ← (h₁₁·x + h₁₂·y, conj(h₂₁)·x + h₂₂·y)`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Rotate<T> {
    /// h₁₁, h₁₂, h₂₁, h₂₂.
    pub h: [Coefficient<T>; 4],
}

impl<T: Scalar> Rule for Rotate<T> {
    type Element = T;
    type Values = [T; 4];
    const NAME: &'static str = "rotate";
    const WRITES_Y: bool = true;

    #[inline(always)]
    unsafe fn resolve(&self, thread: impl Thread) -> [T; 4] {
        let [h11, h12, h21, h22] = &self.h;
        // SAFETY: the caller's.
        unsafe {
            [
                h11.resolve(thread),
                h12.resolve(thread),
                h21.resolve(thread).conj(),
                h22.resolve(thread),
            ]
        }
    }

    #[inline(always)]
    fn reads(_: [T; 4]) -> [bool; 2] {
        [true; 2]
    }

    #[inline(always)]
    fn apply([h11, h12, h21, h22]: [T; 4], x: T, y: T) -> [T; 2] {
        [x.scaled_add(h11, y.scaled(h12)), y.scaled_add(h22, x.scaled(h21))]
    }
}

/// Defines a rule with no coefficients.
macro_rules! plain_rule {
    ($(#[$doc:meta])* $rule:ident<T: $bound:ident> $name:literal, reads y: $reads_y:literal, writes y: $writes_y:literal, |$x:ident, $y:ident| $result:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $rule<T>(PhantomData<T>);

        impl<T> Default for $rule<T> {
            fn default() -> Self {
                Self(PhantomData)
            }
        }

        impl<T: $bound> Rule for $rule<T> {
            type Element = T;
            type Values = ();
            const NAME: &'static str = $name;
            const WRITES_Y: bool = $writes_y;

            #[inline(always)]
            unsafe fn resolve(&self, _: impl Thread) {}

            #[inline(always)]
            fn reads((): ()) -> [bool; 2] {
                [true, $reads_y]
            }

            #[inline(always)]
            fn apply((): (), $x: T, $y: T) -> [T; 2] {
                $result
            }
        }
    };
}

plain_rule! {
    /// `z ← x`.
    Duplicate<T: Element> "duplicate", reads y: false, writes y: false, |x, y| [x, y]
}

plain_rule! {
    /// `(z, y) ← (y, x)`.
    Swap<T: Scalar> "swap", reads y: true, writes y: true, |x, y| [y, x]
}

plain_rule! {
    /// `z ← x·y`.
    Multiply<T: Scalar> "multiply", reads y: true, writes y: false, |x, y| [x * y, y]
}
