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
use pulp::{Arch, Simd, WithSimd};

use super::strided::{Diagonals, Line};
use crate::Scalar;

/// The size of the widest pack.
pub(super) const PACK_BYTES: usize = 64;

/// The fewest packs in a fold that repay aligning them, on Zen 5.
const ALIGNED_PACKS: usize = 24;

/// The least length from `len` up that is a whole number of packs on any machine.
pub(super) const fn padded<T>(len: usize) -> usize {
    len.next_multiple_of(PACK_BYTES / size_of::<T>())
}

/// The elements of a line that go into one pack.
#[derive(Clone, Copy)]
pub(super) struct Span<M> {
    /// The index of the element in lane 0.
    pub start: usize,
    used: Used<M>,
}

#[derive(Clone, Copy)]
enum Used<M> {
    All,
    /// A constant number of lanes, which a narrower register moves.
    First(usize),
    Masked(M),
}

impl<M> Span<M> {
    #[inline(always)]
    pub fn whole(start: usize) -> Self {
        Self { start, used: Used::All }
    }
}

/// Operations on packs of elements. All but `product` and `sum` take the real and imaginary parts
/// as separate numbers.
pub(super) trait Lanes<T: Scalar>: Copy {
    type Pack: Pod;
    type Mask: Copy;
    /// The elements in a pack.
    const LEN: usize;
    /// How many packs the machine can hold.
    const REGISTERS: usize;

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
    fn any_nan(self, a: Self::Pack) -> bool;
    /// The first lane in which some part is equal, or `LEN`.
    fn first_equal(self, a: Self::Pack, b: Self::Pack) -> usize;
    /// The lanes from `start + shift` on, for a constant `shift`.
    fn lanes_from(self, start: i32, shift: i32) -> Self::Mask;
    /// The lanes before `end + shift`, likewise.
    fn lanes_before(self, end: i32, shift: i32) -> Self::Mask;
    fn both(self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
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

    /// Runs `kernel` as a function of its own, whose set-up other paths do not pay for.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn call<K: Kernel<T>>(self, kernel: &K) -> K::Output;

    /// The elements from `start` on that are before `end`.
    #[inline(always)]
    fn span(self, start: usize, end: usize) -> Span<Self::Mask> {
        Span {
            start,
            used: Used::Masked(self.lanes_before((end - start).min(Self::LEN) as i32, 0)),
        }
    }

    /// For each of `N` columns from `col` on, the elements from `start` on that are in `rows` and
    /// on `diagonals`.
    #[inline(always)]
    fn spans<const N: usize>(
        self,
        start: usize,
        rows: &Range<usize>,
        diagonals: Diagonals,
        col: usize,
    ) -> [Span<Self::Mask>; N] {
        let lane =
            |row: isize| (row - start as isize).clamp(-(N as isize), Self::LEN as isize) as i32;
        let inside = self.both(
            self.lanes_from(lane(rows.start as isize), 0),
            self.lanes_before(lane(rows.end as isize), 0),
        );
        let (top, bottom) =
            (lane(col as isize + diagonals.start), lane(col as isize + diagonals.end));
        let mut spans = [Span::whole(start); N];
        for j in 0..N {
            let stored =
                self.both(self.lanes_from(top, j as i32), self.lanes_before(bottom, j as i32));
            spans[j].used = Used::Masked(self.both(inside, stored));
        }
        spans
    }

    /// Visits `range` in order, a pack at a time and then in halves of halves.
    ///
    /// A mask would do, but a load that overlaps even the unused lanes of a recent masked store
    /// waits for it: 20 cycles on Zen 5, for each column of a small or packed matrix.
    #[inline(always)]
    fn for_each(self, range: Range<usize>, mut visit: impl FnMut(Span<Self::Mask>)) {
        let (mut start, len) = (range.start, range.end - range.start);
        for _ in 0..len / Self::LEN {
            visit(Span::whole(start));
            start += Self::LEN;
        }
        macro_rules! pieces {
            ($($count:literal)*) => {$(
                if const { $count < Self::LEN } && len & $count != 0 {
                    visit(Span { start: range.end - len % (2 * $count), used: Used::First($count) });
                }
            )*};
        }
        if len % Self::LEN != 0 {
            pieces!(8 4 2 1);
        }
    }

    /// Folds `range`. Four accumulators hide the latency of `step`, and the packs of a long range
    /// are aligned in `line`.
    ///
    /// The alignment changes no bit of a sum: it only rotates the lanes of the four, and they are
    /// merged, and then summed, half onto half.
    #[inline(always)]
    fn fold<A: Copy>(
        self,
        line: Line<T>,
        Range { mut start, end }: Range<usize>,
        initial: A,
        step: impl Fn(A, Span<Self::Mask>) -> A,
        merge: impl Fn(A, A) -> A,
    ) -> A {
        let (mut sums, len) = ([initial; 4], end - start);
        if len < 4 * Self::LEN {
            while start + Self::LEN <= end {
                sums[0] = step(sums[0], Span::whole(start));
                start += Self::LEN;
            }
            return if Self::LEN > 1 && start < end {
                step(sums[0], self.span(start, end))
            } else {
                sums[0]
            };
        }
        if Self::LEN > 1 && len >= ALIGNED_PACKS * Self::LEN {
            let skew = line.origin.wrapping_add(start).addr() / size_of::<T>() % Self::LEN;
            let used = Used::Masked(self.lanes_from(skew as i32, 0));
            sums[3] = step(initial, Span { start: start.wrapping_sub(skew), used });
            start += Self::LEN - skew;
        }
        while start + 4 * Self::LEN <= end {
            for sum in &mut sums {
                *sum = step(*sum, Span::whole(start));
                start += Self::LEN;
            }
        }
        while start + Self::LEN <= end {
            sums = [sums[1], sums[2], sums[3], step(sums[0], Span::whole(start))];
            start += Self::LEN;
        }
        if Self::LEN > 1 && start < end {
            sums[0] = step(sums[0], self.span(start, end));
        }
        merge(merge(sums[0], sums[2]), merge(sums[1], sums[3]))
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
    let arch = if contiguous { Arch::new() } else { Arch::Scalar };
    arch.dispatch(Call(kernel, PhantomData))
}

/// Only made for valid operands, which are contiguous if the lanes are wide.
struct Call<'k, T, K>(&'k K, PhantomData<T>);

impl<T: Scalar, K: Kernel<T>> WithSimd for Call<'_, T, K> {
    type Output = K::Output;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> K::Output {
        // SAFETY: whoever made the call vouches for the operands.
        unsafe {
            // Kernels take lanes of one element to have any stride.
            if const { S::IS_SCALAR || size_of::<S::f32s>() == size_of::<T>() } {
                single::Single.call(self.0)
            } else {
                self.0.run(wide::Wide(simd))
            }
        }
    }
}
