//! Loops written once for every instruction set, scalar type and stride.
//!
//! A [`Kernel`] is generic over [`Lanes`]. It gets the widest registers of the machine when its
//! lines are contiguous, and single elements otherwise.

mod arithmetic;
mod single;
mod wide;

use std::marker::PhantomData;
use std::ops::Range;

pub(super) use arithmetic::{Arithmetic, Products};
use bytemuck::Pod;
use ferroblas_kernels::Mat;
use pulp::{Arch, Simd, WithSimd};

use crate::{Element, Scalar};

/// The size of the widest pack.
pub(super) const PACK_BYTES: usize = 64;

/// The least length from `len` up that is a whole number of packs on any machine.
pub(super) const fn padded<T>(len: usize) -> usize {
    len.next_multiple_of(PACK_BYTES / size_of::<T>())
}

/// Evenly spaced elements: a vector, or a column of a matrix in any storage.
#[derive(Clone, Copy)]
pub(super) struct Line<T> {
    /// Where element 0 is, or would be if it were stored.
    pub origin: *mut T,
    pub stride: isize,
    /// Whether memory holds the conjugates of the elements.
    pub conj: bool,
}

// SAFETY: only an address; whoever dereferences it answers for that.
unsafe impl<T> Send for Line<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Line<T> {}

impl<T: Element> Line<T> {
    /// A column of a matrix whose row stride is constant.
    #[inline(always)]
    pub fn column(mat: &Mat<T>, col: usize) -> Self {
        let stride = if mat.rows() > 1 { mat.layout.rows.stride } else { 1 };
        Self { origin: mat.at(0, col), stride, conj: mat.layout.conj }
    }

    #[inline(always)]
    pub fn contiguous(origin: *mut T) -> Self {
        Self { origin, stride: 1, conj: false }
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> *mut T {
        self.origin.wrapping_offset(self.stride.wrapping_mul(index as isize))
    }

    /// # Safety
    /// Element `index` is readable.
    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.at(index) }.conj_if(self.conj)
    }
}

/// The elements of a line that go into one pack.
#[derive(Clone, Copy)]
pub(super) struct Span<M> {
    /// The index of the element in lane 0.
    pub start: usize,
    /// The lanes in use, unless all are.
    pub mask: Option<M>,
}

impl<M> Span<M> {
    #[inline(always)]
    pub fn whole(start: usize) -> Self {
        Self { start, mask: None }
    }
}

/// Operations on packs of elements. All but `product` and `sum` take the real and imaginary parts
/// as separate numbers.
pub(super) trait Lanes<T: Scalar>: Copy {
    type Pack: Pod;
    type Mask: Copy;
    /// The elements in a pack.
    const LEN: usize;

    fn splat(self, value: T) -> Self::Pack;
    /// `value` in every part.
    fn splat_part(self, value: T::Real) -> Self::Pack;
    fn add(self, a: Self::Pack, b: Self::Pack) -> Self::Pack;
    fn mul(self, a: Self::Pack, b: Self::Pack) -> Self::Pack;
    fn div(self, a: Self::Pack, b: Self::Pack) -> Self::Pack;
    /// The larger, or either if one is a NaN.
    fn max(self, a: Self::Pack, b: Self::Pack) -> Self::Pack;
    /// `a·b + c`, fused where the machine can.
    fn mul_add(self, a: Self::Pack, b: Self::Pack, c: Self::Pack) -> Self::Pack;
    fn abs(self, a: Self::Pack) -> Self::Pack;
    /// `a·signs`, where each part of `signs` is ±1.
    fn flip(self, a: Self::Pack, signs: Self::Pack) -> Self::Pack;
    /// Exchanges the parts of complex elements.
    fn swap_parts(self, a: Self::Pack) -> Self::Pack;
    /// The products of whole elements.
    fn product(self, a: Self::Pack, b: Self::Pack) -> Self::Pack;
    /// The sum of the elements.
    fn sum(self, a: Self::Pack) -> T;
    /// The largest part.
    fn greatest(self, a: Self::Pack) -> T::Real;
    fn any_less(self, a: Self::Pack, b: Self::Pack) -> bool;
    fn any_equal(self, a: Self::Pack, b: Self::Pack) -> bool;
    /// The lanes in `lanes`, whose ends are at most `LEN`.
    fn mask(self, lanes: Range<usize>) -> Self::Mask;
    /// `inside` in the lanes of `span` and `outside` in the others.
    fn select(self, span: Span<Self::Mask>, inside: Self::Pack, outside: Self::Pack) -> Self::Pack;

    /// The elements as they are stored, and zero in the unused lanes.
    ///
    /// # Safety
    /// They are readable, and contiguous unless `LEN` is 1.
    unsafe fn load(self, line: Line<T>, span: Span<Self::Mask>) -> Self::Pack;

    /// # Safety
    /// The elements are writable, and contiguous unless `LEN` is 1.
    unsafe fn store(self, line: Line<T>, span: Span<Self::Mask>, pack: Self::Pack);

    /// Those of the `LEN` elements from `start` on that are in `range`.
    #[inline(always)]
    fn span(self, start: usize, range: &Range<usize>) -> Span<Self::Mask> {
        let lane = |index: usize| index.saturating_sub(start).min(Self::LEN);
        Span { start, mask: Some(self.mask(lane(range.start)..lane(range.end))) }
    }

    /// Visits `range` in order, a pack at a time.
    #[inline(always)]
    fn for_each(self, range: Range<usize>, mut visit: impl FnMut(Span<Self::Mask>)) {
        let mut start = range.start;
        while start + Self::LEN <= range.end {
            visit(Span::whole(start));
            start += Self::LEN;
        }
        if Self::LEN > 1 && start < range.end {
            visit(self.span(start, &range));
        }
    }

    /// Folds `range` into four accumulators, which hides the latency of `step`, and merges them.
    #[inline(always)]
    fn fold<A: Copy>(
        self,
        mut range: Range<usize>,
        initial: A,
        step: impl Fn(A, Span<Self::Mask>) -> A,
        merge: impl Fn(A, A) -> A,
    ) -> A {
        let mut total = initial;
        if range.len() >= 4 * Self::LEN {
            let mut sums = [initial; 4];
            while range.start + 4 * Self::LEN <= range.end {
                for sum in &mut sums {
                    *sum = step(*sum, Span::whole(range.start));
                    range.start += Self::LEN;
                }
            }
            total = merge(merge(sums[0], sums[1]), merge(sums[2], sums[3]));
        }
        self.for_each(
            range,
            #[inline(always)]
            |span| total = step(total, span),
        );
        total
    }
}

/// A loop over packs.
///
/// Only code that is inlined into [`dispatch`] is compiled for the wide instructions, so `run` and
/// every function and closure that handles a pack are `#[inline(always)]`.
pub(super) trait Kernel<T: Scalar> {
    type Output;

    /// # Safety
    /// The kernel's operands are valid, and contiguous unless `L::LEN` is 1.
    unsafe fn run<L: Lanes<T>>(&self, lanes: L) -> Self::Output;
}

/// Runs `kernel` on the best lanes for it.
///
/// # Safety
/// Its operands are valid, and the lines that it takes packs from are `contiguous` if that is set.
#[inline(always)]
pub(super) unsafe fn dispatch<T: Scalar, K: Kernel<T>>(contiguous: bool, kernel: &K) -> K::Output {
    struct Call<'k, T, K>(&'k K, PhantomData<T>);

    impl<T: Scalar, K: Kernel<T>> WithSimd for Call<'_, T, K> {
        type Output = K::Output;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> K::Output {
            // SAFETY: only `dispatch` makes a `Call`, and gives wide lanes contiguous lines.
            unsafe {
                if const { S::IS_SCALAR } {
                    one_by_one(self.0)
                } else {
                    self.0.run(wide::Wide(simd))
                }
            }
        }
    }

    #[inline(never)]
    unsafe fn one_by_one<T: Scalar, K: Kernel<T>>(kernel: &K) -> K::Output {
        // SAFETY: single lanes take any stride.
        unsafe { kernel.run(single::Single) }
    }

    let arch = if contiguous { Arch::new() } else { Arch::Scalar };
    arch.dispatch(Call(kernel, PhantomData))
}
