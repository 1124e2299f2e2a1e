//! Complex arithmetic on packs, from operations on parts.
//!
//! `v·s` is `v·(re s, re s) + swap(v)·(−im s, im s)`, part by part. Conjugating `v` only moves the
//! signs, so no loop needs a second form for it.

use std::slice;

use bytemuck::Zeroable;

use super::Lanes;
use crate::{Element, Real, Scalar};

/// A scalar that is ready to multiply packs.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Multiplier<P> {
    /// What a pack is multiplied by.
    pub direct: P,
    /// What it is multiplied by after its parts are swapped.
    pub crossed: P,
    is_real: bool,
}

/// A running sum of products, kept as the four sums of products of parts.
#[derive(Clone, Copy, Zeroable)]
pub(in crate::cpu) struct Products<P> {
    direct: P,
    crossed: P,
}

pub(in crate::cpu) trait Arithmetic<T: Scalar>: Lanes<T> {
    /// `value` as a factor of packs that are conjugated first if `conj` is set.
    #[inline(always)]
    fn multiplier(self, value: T, conj: bool) -> Multiplier<Self::Pack> {
        let one = T::Real::ONE;
        // A choice between constant packs: a splat of two variable `f32`s goes through memory.
        let (direct, crossed) = if conj {
            (self.splat(T::from_parts(one, -one)), self.splat_part(one))
        } else {
            (self.splat_part(one), self.splat(T::from_parts(-one, one)))
        };
        Multiplier {
            direct: self.flip(self.splat_part(value.re()), direct),
            crossed: self.flip(self.splat_part(value.im()), crossed),
            is_real: value.im() == T::Real::ZERO,
        }
    }

    /// The conjugates if `conj` is set.
    #[inline(always)]
    fn conj_if(self, conj: bool, pack: Self::Pack) -> Self::Pack {
        if T::IS_COMPLEX { self.flip(pack, self.multiplier(T::ONE, conj).direct) } else { pack }
    }

    /// `pack·factor + addend`.
    #[inline(always)]
    fn times_add(
        self,
        pack: Self::Pack,
        factor: Multiplier<Self::Pack>,
        addend: Self::Pack,
    ) -> Self::Pack {
        let sum = self.mul_add(pack, factor.direct, addend);
        if T::IS_COMPLEX { self.mul_add(self.swap_parts(pack), factor.crossed, sum) } else { sum }
    }

    /// [`Scalar::scaled`] on each element.
    #[inline(always)]
    fn scaled(self, pack: Self::Pack, by: Multiplier<Self::Pack>) -> Self::Pack {
        let direct = self.mul(pack, by.direct);
        if by.is_real { direct } else { self.mul_add(self.swap_parts(pack), by.crossed, direct) }
    }

    /// [`Self::scaled`] plus `addend`.
    #[inline(always)]
    fn scaled_add(
        self,
        pack: Self::Pack,
        by: Multiplier<Self::Pack>,
        addend: Self::Pack,
    ) -> Self::Pack {
        if by.is_real {
            self.mul_add(pack, by.direct, addend)
        } else {
            self.times_add(pack, by, addend)
        }
    }

    #[inline(always)]
    fn neg(self, pack: Self::Pack) -> Self::Pack {
        self.flip(pack, self.splat_part(-T::Real::ONE))
    }

    /// [`Scalar::abs1`] of each element, in all its parts.
    #[inline(always)]
    fn abs1(self, pack: Self::Pack) -> Self::Pack {
        let parts = self.abs(pack);
        if T::IS_COMPLEX { self.add(parts, self.swap_parts(parts)) } else { parts }
    }

    /// [`Scalar::divide`] on each element.
    #[inline(always)]
    fn divide(self, mut pack: Self::Pack, divisor: T) -> Self::Pack {
        if divisor.im() == T::Real::ZERO {
            return self.div(pack, self.splat_part(divisor.re()));
        }
        let (size, large) = (self.abs1(pack), T::Real::LARGE);
        // Negative where the size is neither zero nor at least 1 / LARGE.
        let tiny = self.max(self.neg(size), self.add(size, self.splat_part(-T::Real::ONE / large)));
        if divisor.abs1().centering_scale() != T::Real::ONE
            || self.any_less(self.splat_part(large), size)
            || self.any_less(tiny, Self::Pack::zeroed())
        {
            divide_each(bytemuck::cast_slice_mut(slice::from_mut(&mut pack)), divisor);
            return pack;
        }
        let square = (divisor * divisor.conj()).re();
        self.div(self.scaled(pack, self.multiplier(divisor.conj(), false)), self.splat_part(square))
    }

    /// Adds the products of the elements of `a` and `b`.
    #[inline(always)]
    fn accumulate(
        self,
        sums: Products<Self::Pack>,
        a: Self::Pack,
        b: Self::Pack,
    ) -> Products<Self::Pack> {
        let crossed = if T::IS_COMPLEX {
            self.mul_add(self.swap_parts(a), b, sums.crossed)
        } else {
            sums.crossed
        };
        Products { direct: self.mul_add(a, b, sums.direct), crossed }
    }

    #[inline(always)]
    fn merge(self, a: Products<Self::Pack>, b: Products<Self::Pack>) -> Products<Self::Pack> {
        Products { direct: self.add(a.direct, b.direct), crossed: self.add(a.crossed, b.crossed) }
    }

    /// `Σ a·b`, or `Σ conj(a)·b` if `conj` is set.
    #[inline(always)]
    fn total(self, sums: Products<Self::Pack>, conj: bool) -> T {
        let direct = self.sum(sums.direct);
        if !T::IS_COMPLEX {
            return direct;
        }
        let crossed = self.sum(sums.crossed);
        if conj {
            T::from_parts(direct.re() + direct.im(), crossed.im() - crossed.re())
        } else {
            T::from_parts(direct.re() - direct.im(), crossed.im() + crossed.re())
        }
    }
}

impl<T: Scalar, L: Lanes<T>> Arithmetic<T> for L {}

#[cold]
#[inline(never)]
fn divide_each<T: Scalar>(elements: &mut [T], divisor: T) {
    for element in elements {
        *element = element.divide(divisor);
    }
}
