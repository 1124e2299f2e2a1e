//! Packs that fill one of pulp's registers.

use std::ops::Range;

use bytemuck::Pod;
use pulp::{MemMask, Simd};

use super::{Lanes, Line, Span};
use crate::{Element, Scalar};

/// Whatever the element type, a pack is held as `f32`s and masked in words of that size.
#[derive(Clone, Copy)]
pub(super) struct Wide<S>(pub S);

const fn is_double<T: Scalar>() -> bool {
    size_of::<T::Real>() == size_of::<f64>()
}

/// As `bytemuck::cast`, whose error path would be most of the code given to the optimiser.
#[inline(always)]
fn cast<A: Pod, B: Pod>(from: A) -> B {
    union Bits<A: Copy, B: Copy> {
        from: A,
        to: B,
    }
    if const { size_of::<A>() != size_of::<B>() } {
        unreachable!("only the branch for the precision in use is taken");
    }
    // SAFETY: both are plain bytes, and equally many.
    unsafe { Bits { from }.to }
}

/// Calls the one of two pulp methods that has the precision of `T`.
macro_rules! call {
    ($wide:ident.$single:ident | $double:ident($($argument:expr),*)) => {
        if const { is_double::<T>() } {
            cast($wide.0.$double($(cast($argument)),*))
        } else {
            cast($wide.0.$single($(cast($argument)),*))
        }
    };
}

/// Whether the one of two comparisons that has the precision of `T` holds in any part.
///
/// The position itself is of no use: with AVX-512, pulp 0.22 counts it from the last lane.
macro_rules! any {
    ($wide:ident.$single:ident | $double:ident($a:expr, $b:expr)) => {
        if const { is_double::<T>() } {
            $wide.0.first_true_m64s($wide.0.$double(cast($a), cast($b))) < S::F64_LANES
        } else {
            $wide.0.first_true_m32s($wide.0.$single($a, $b)) < S::F32_LANES
        }
    };
}

impl<T: Scalar, S: Simd> Lanes<T> for Wide<S> {
    type Pack = S::f32s;
    type Mask = MemMask<S::m32s>;
    const LEN: usize = size_of::<S::f32s>() / size_of::<T>();

    #[inline(always)]
    fn splat(self, value: T) -> S::f32s {
        if const { T::IS_COMPLEX } {
            call!(self.splat_c32s | splat_c64s(value))
        } else {
            Lanes::<T>::splat_part(self, value.re())
        }
    }

    #[inline(always)]
    fn splat_part(self, value: T::Real) -> S::f32s {
        call!(self.splat_f32s | splat_f64s(value))
    }

    #[inline(always)]
    fn add(self, a: S::f32s, b: S::f32s) -> S::f32s {
        call!(self.add_f32s | add_f64s(a, b))
    }

    #[inline(always)]
    fn mul(self, a: S::f32s, b: S::f32s) -> S::f32s {
        call!(self.mul_f32s | mul_f64s(a, b))
    }

    #[inline(always)]
    fn div(self, a: S::f32s, b: S::f32s) -> S::f32s {
        call!(self.div_f32s | div_f64s(a, b))
    }

    #[inline(always)]
    fn max(self, a: S::f32s, b: S::f32s) -> S::f32s {
        call!(self.max_f32s | max_f64s(a, b))
    }

    #[inline(always)]
    fn mul_add(self, a: S::f32s, b: S::f32s, c: S::f32s) -> S::f32s {
        call!(self.mul_add_e_f32s | mul_add_e_f64s(a, b, c))
    }

    #[inline(always)]
    fn abs(self, a: S::f32s) -> S::f32s {
        call!(self.abs_f32s | abs_f64s(a))
    }

    #[inline(always)]
    fn flip(self, a: S::f32s, signs: S::f32s) -> S::f32s {
        // Bit operations leave the multipliers free.
        let sign_bits = Lanes::<T>::splat_part(self, -T::Real::ZERO);
        self.0.xor_f32s(a, self.0.and_f32s(signs, sign_bits))
    }

    #[inline(always)]
    fn swap_parts(self, a: S::f32s) -> S::f32s {
        call!(self.swap_re_im_c32s | swap_re_im_c64s(a))
    }

    #[inline(always)]
    fn product(self, a: S::f32s, b: S::f32s) -> S::f32s {
        if const { T::IS_COMPLEX } {
            call!(self.mul_e_c32s | mul_e_c64s(a, b))
        } else {
            Lanes::<T>::mul(self, a, b)
        }
    }

    #[inline(always)]
    fn sum(self, a: S::f32s) -> T {
        if const { T::IS_COMPLEX } {
            call!(self.reduce_sum_c32s | reduce_sum_c64s(a))
        } else {
            call!(self.reduce_sum_f32s | reduce_sum_f64s(a))
        }
    }

    #[inline(always)]
    fn greatest(self, a: S::f32s) -> T::Real {
        call!(self.reduce_max_f32s | reduce_max_f64s(a))
    }

    #[inline(always)]
    fn any_less(self, a: S::f32s, b: S::f32s) -> bool {
        any!(self.less_than_f32s | less_than_f64s(a, b))
    }

    #[inline(always)]
    fn any_equal(self, a: S::f32s, b: S::f32s) -> bool {
        any!(self.equal_f32s | equal_f64s(a, b))
    }

    #[inline(always)]
    fn mask(self, lanes: Range<usize>) -> Self::Mask {
        // pulp has no mask that starts after the last lane.
        let lanes = if lanes.is_empty() { 0..0 } else { lanes };
        let words = size_of::<T>() / size_of::<f32>();
        self.0.mask_between_m32s((lanes.start * words) as u32, (lanes.end * words) as u32)
    }

    #[inline(always)]
    fn select(self, span: Span<Self::Mask>, inside: S::f32s, outside: S::f32s) -> S::f32s {
        match span.mask {
            Some(mask) => self.0.select_f32s(mask.mask(), inside, outside),
            None => inside,
        }
    }

    #[inline(always)]
    unsafe fn load(self, line: Line<T>, span: Span<Self::Mask>) -> S::f32s {
        let address = line.origin.wrapping_add(span.start);
        // SAFETY: the caller vouches for the lanes in use, and a masked load touches no others.
        unsafe {
            match span.mask {
                // The bare mask selects the machine's own instruction over pulp's jump table.
                Some(mask) => self.0.mask_load_ptr_f32s(mask.mask().into(), address.cast()),
                None => address.cast::<S::f32s>().read_unaligned(),
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, line: Line<T>, span: Span<Self::Mask>, pack: S::f32s) {
        let address = line.origin.wrapping_add(span.start);
        // SAFETY: the caller vouches for the lanes in use, and a masked store touches no others.
        unsafe {
            match span.mask {
                Some(mask) => self.0.mask_store_ptr_f32s(mask, address.cast(), pack),
                None => address.cast::<S::f32s>().write_unaligned(pack),
            }
        }
    }
}
