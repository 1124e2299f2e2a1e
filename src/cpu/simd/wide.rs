//! Packs that fill one of pulp's registers.

use std::marker::PhantomData;

use bytemuck::{NoUninit, Pod, Zeroable};
use pulp::Simd;

use super::{Call, Kernel, Lanes, Line, PACK_BYTES, Span, Used};
use crate::{Element, Scalar};

/// Whatever the element type, a pack is held as `f32`s and masked in words of that size.
#[derive(Clone, Copy)]
pub(super) struct Wide<S>(pub S);

const fn is_double<T: Scalar>() -> bool {
    size_of::<T::Real>() == size_of::<f64>()
}

impl<S: Simd> Wide<S> {
    /// In each word of a pack, the number of its lane when lane `zero` counts as 0.
    #[inline(always)]
    fn lane_numbers<T>(self, zero: i32) -> S::i32s {
        let numbers = const {
            let (mut numbers, mut word) = ([0; PACK_BYTES / size_of::<i32>()], 0);
            while word < numbers.len() {
                numbers[word] = (word * size_of::<i32>() / size_of::<T>()) as i32;
                word += 1;
            }
            numbers
        };
        // SAFETY: no pack has more words, and they are plain integers.
        let numbers = unsafe { numbers.as_ptr().cast::<S::i32s>().read_unaligned() };
        self.0.sub_i32s(numbers, self.0.splat_i32s(zero))
    }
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

/// A bit for each part in which the one of two comparisons that has the precision of `T` holds.
macro_rules! compare {
    ($wide:ident.$single:ident | $double:ident($a:expr, $b:expr)) => {
        if const { is_double::<T>() } {
            bits($wide.0.$double(cast($a), cast($b)), S::F64_LANES)
        } else {
            bits($wide.0.$single($a, $b), S::F32_LANES)
        }
    };
}

/// A mask of `parts` parts as a bit for each. With AVX-512, the `first_true` of pulp 0.22 counts
/// from the last lane, so this takes its place.
#[inline(always)]
fn bits<M: NoUninit>(mask: M, parts: usize) -> u32 {
    let bytes = bytemuck::bytes_of(&mask);
    // A mask is either these bits already, or as wide as a pack.
    match bytes.len() {
        1 => bytes[0].into(),
        2 => bytemuck::pod_read_unaligned::<u16>(bytes).into(),
        // SAFETY: only a machine with AVX2 has such a mask.
        #[cfg(target_arch = "x86_64")]
        32 => unsafe {
            use std::arch::x86_64::{
                _mm256_castps_pd, _mm256_loadu_ps, _mm256_movemask_pd, _mm256_movemask_ps,
            };
            let mask = _mm256_loadu_ps(bytes.as_ptr().cast());
            (if parts == 8 {
                _mm256_movemask_ps(mask)
            } else {
                _mm256_movemask_pd(_mm256_castps_pd(mask))
            }) as u32
        },
        len => {
            (0..parts).fold(0, |bits, part| bits | u32::from(bytes[part * len / parts] & 1) << part)
        }
    }
}

impl<T: Scalar, S: Simd> Lanes<T> for Wide<S> {
    type Pack = S::f32s;
    type Mask = S::m32s;
    const LEN: usize = size_of::<S::f32s>() / size_of::<T>();
    const REGISTERS: usize = S::REGISTER_COUNT;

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
        compare!(self.less_than_f32s | less_than_f64s(a, b)) != 0
    }

    #[inline(always)]
    fn any_nan(self, a: S::f32s) -> bool {
        let parts = size_of::<S::f32s>() / size_of::<T::Real>();
        compare!(self.equal_f32s | equal_f64s(a, a)) != (1 << parts) - 1
    }

    #[inline(always)]
    fn first_equal(self, a: S::f32s, b: S::f32s) -> usize {
        let part = compare!(self.equal_f32s | equal_f64s(a, b)).trailing_zeros() as usize;
        (part >> usize::from(T::IS_COMPLEX)).min(<Self as Lanes<T>>::LEN)
    }

    #[inline(always)]
    fn lanes_from(self, start: i32, shift: i32) -> S::m32s {
        self.0.greater_than_i32s(self.lane_numbers::<T>(shift - 1), self.0.splat_i32s(start))
    }

    #[inline(always)]
    fn lanes_before(self, end: i32, shift: i32) -> S::m32s {
        self.0.greater_than_i32s(self.0.splat_i32s(end), self.lane_numbers::<T>(shift))
    }

    #[inline(always)]
    fn both(self, a: S::m32s, b: S::m32s) -> S::m32s {
        self.0.and_m32s(a, b)
    }

    #[inline(always)]
    fn select(self, span: Span<S::m32s>, inside: S::f32s, outside: S::f32s) -> S::f32s {
        let mask = match span.used {
            Used::All => return inside,
            Used::First(count) => Lanes::<T>::lanes_before(self, count as i32, 0),
            Used::Masked(mask) => mask,
        };
        self.0.select_f32s(mask, inside, outside)
    }

    #[inline(always)]
    unsafe fn load(self, line: Line<T>, span: Span<S::m32s>) -> S::f32s {
        let address = line.origin.wrapping_add(span.start);
        // SAFETY: the caller vouches for the lanes in use, and a masked load touches no others.
        unsafe {
            match span.used {
                Used::All => address.cast::<S::f32s>().read_unaligned(),
                Used::First(count) => {
                    let mut pack = S::f32s::zeroed();
                    (&raw mut pack)
                        .cast::<u8>()
                        .copy_from_nonoverlapping(address.cast(), count * size_of::<T>());
                    pack
                }
                Used::Masked(mask) => self.0.mask_load_ptr_f32s(mask.into(), address.cast()),
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, line: Line<T>, span: Span<S::m32s>, pack: S::f32s) {
        let address = line.origin.wrapping_add(span.start);
        // SAFETY: the caller vouches for the lanes in use, and a masked store touches no others.
        unsafe {
            match span.used {
                Used::All => address.cast::<S::f32s>().write_unaligned(pack),
                Used::First(count) => (&raw const pack)
                    .cast::<u8>()
                    .copy_to_nonoverlapping(address.cast(), count * size_of::<T>()),
                Used::Masked(mask) => self.0.mask_store_ptr_f32s(mask.into(), address.cast(), pack),
            }
        }
    }

    #[inline(never)]
    unsafe fn call<K: Kernel<T>>(self, kernel: &K) -> K::Output {
        self.0.vectorize(Call(kernel, PhantomData))
    }
}
