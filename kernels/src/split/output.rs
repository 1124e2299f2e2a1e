//! From a warp's sums to C. Warps need nothing from each other here.

use super::schedule::Item;
use super::{Job, Single, TILE};
use crate::{Mat, Structure, Thread, WARP, linear_combination};

/// The groups of eight columns in a tile.
pub const GROUPS: u32 = TILE / 8;
/// The most strips that a tile is delivered in.
pub const MOST_STRIPS: u32 = TILE / 16 * (GROUPS / 4);

/// A warp's sums for 16 rows of a tile and `N` groups of its columns, `N` being a multiple of 4.
pub struct Strip<const N: usize> {
    /// Which 16 rows.
    pub index: u32,
    pub first_group: u32,
    /// In each group lane `4g + t` has columns `2t` and `2t + 1` of row `g`, and of row `g + 8`.
    pub sums: [[f32; 4]; N],
}

impl<T: Single> Job<T> {
    /// Delivers a strip of `item`.
    ///
    /// # Safety
    /// A whole warp calls this, once for each strip. All parts of a tile are cut into the same strips.
    #[inline(always)]
    pub(super) unsafe fn finish<const N: usize>(
        &self,
        thread: impl Thread,
        item: &Item,
        mut strip: Strip<N>,
    ) {
        // SAFETY: the caller's.
        unsafe {
            if item.part.is_none_or(|part| self.join(thread, part, &mut strip)) {
                self.update(thread, item, &strip);
            }
        }
    }

    /// Hands in one part of a strip. The last warp to do so gets the sum of all, in their order.
    #[inline(always)]
    unsafe fn join<const N: usize>(
        &self,
        thread: impl Thread,
        part: u32,
        strip: &mut Strip<N>,
    ) -> bool {
        let (parts, lane) = (self.schedule.parts(), thread.index() % WARP);
        let first = strip.index * GROUPS + strip.first_group;
        let place = |part: u32, group: usize| {
            let own = self
                .partials
                .wrapping_add((part * (TILE * TILE / 4) + first * WARP + lane) as usize);
            own.wrapping_add(group * WARP as usize)
        };
        // SAFETY: each thread of each part has its own places, and the counter orders their use.
        unsafe {
            for (group, &sums) in strip.sums.iter().enumerate() {
                thread.store(place(part, group), sums);
            }
            thread.warp_barrier();
            let tile = part / parts;
            let counter = self.counters.add((tile * MOST_STRIPS + first / 4) as usize);
            let is_last = lane == 0 && thread.arrive(counter, parts);
            thread.warp_barrier();
            if thread.shuffle(u32::from(is_last), 0) == 0 {
                return false;
            }
            strip.sums = [[0.0; 4]; N];
            for part in tile * parts..(tile + 1) * parts {
                for (group, sums) in strip.sums.iter_mut().enumerate() {
                    let terms = thread.load(place(part, group));
                    *sums = [0, 1, 2, 3].map(|at| sums[at] + terms[at]);
                }
            }
        }
        true
    }

    /// `C ← α·sums + β·C` on the stored elements of the strip.
    #[inline(always)]
    unsafe fn update<const N: usize>(&self, thread: impl Thread, item: &Item, strip: &Strip<N>) {
        let (a, c, lane) = (&self.product.a, &self.product.c, thread.index() % WARP);
        let col = (item.col * TILE + 8 * strip.first_group + lane % 4 * 2) / T::PARTS;
        // SAFETY: only stored elements are touched, and each of C belongs to one thread.
        unsafe {
            let alpha = self.product.alpha.resolve(thread).conj_if(self.conjugates_alpha);
            let beta = self.product.beta.resolve(thread);
            for half in 0..2 {
                let row = item.row * TILE + 16 * strip.index + 8 * half as u32 + lane / 4;
                if row as usize >= c.rows() {
                    continue;
                }
                let elements = Elements::<T, N>::new(c, row, col);
                let mut values = [0, 1].map(|odd| strip.sums.map(|sums| sums[2 * half + odd]));
                if alpha != T::ONE || beta != T::ZERO || self.is_triangular {
                    let reads = beta != T::ZERO || self.is_triangular;
                    let old = if reads { elements.load(thread) } else { [[0.0; N]; 2] };
                    if self.is_triangular {
                        let diagonal =
                            a.element(row as usize, row as usize, |address| thread.load(address));
                        combine(&mut values, &old, |sum, old: T| old.scaled_add(diagonal, sum));
                    }
                    // The usual case is decided once, and not for each element.
                    if alpha != T::ZERO && beta == T::ONE {
                        combine(&mut values, &old, |sum: T, old| sum.scaled_add(alpha, old));
                    } else {
                        combine(&mut values, &old, |sum, old| {
                            linear_combination(alpha, sum, beta, old)
                        });
                    }
                }
                elements.store(thread, &values);
            }
        }
    }
}

/// Values for [`Elements`]: the even and the odd column of each group, or its real and imaginary part.
type Values<const N: usize> = [[f32; N]; 2];

#[inline(always)]
fn get<T: Single, const N: usize>(values: &Values<N>, at: usize) -> T {
    match T::IS_COMPLEX {
        true => T::from_parts(values[0][at], values[1][at]),
        false => T::from_real(values[at % 2][at / 2]),
    }
}

#[inline(always)]
fn set<T: Single, const N: usize>(values: &mut Values<N>, at: usize, value: T) {
    match T::IS_COMPLEX {
        true => (values[0][at], values[1][at]) = (value.re(), value.im()),
        false => values[at % 2][at / 2] = value.re(),
    }
}

#[inline(always)]
fn combine<T: Single, const N: usize>(
    values: &mut Values<N>,
    old: &Values<N>,
    rule: impl Fn(T, T) -> T,
) {
    for at in 0..Elements::<T, N>::COUNT {
        set(values, at, rule(get(values, at), get(old, at)));
    }
}

/// The elements of one row of C that a thread has sums for.
struct Elements<T, const N: usize> {
    first: *mut T,
    stride: isize,
    /// The stored columns, counted from that of `first`: where they start, and how many.
    stored: (u32, u32),
    /// Where the diagonal is, likewise, if it is real.
    real: Option<u32>,
}

impl<T: Single, const N: usize> Elements<T, N> {
    const COUNT: usize = 2 * N / T::PARTS as usize;

    #[inline(always)]
    fn new(c: &Mat<T>, row: u32, col: u32) -> Self {
        let stored = c.layout.transposed().stored_rows(row as usize);
        let is_hermitian = T::IS_COMPLEX && c.layout.structure == Structure::Hermitian;
        Self {
            first: c.at(row as usize, col as usize),
            stride: c.layout.cols.stride,
            stored: ((stored.start as u32).wrapping_sub(col), stored.len() as u32),
            real: is_hermitian.then_some(row.wrapping_sub(col)),
        }
    }

    /// The column of element `at`, counted from that of the first.
    #[inline(always)]
    fn col(at: usize) -> u32 {
        (if T::IS_COMPLEX { 4 * at } else { at / 2 * 8 + at % 2 }) as u32
    }

    #[inline(always)]
    fn is_stored(&self, at: usize) -> bool {
        Self::col(at).wrapping_sub(self.stored.0) < self.stored.1
    }

    /// Calls `visit` with the number and address of each that is `wanted`.
    #[inline(always)]
    fn walk(&self, wanted: impl Fn(usize) -> bool, mut visit: impl FnMut(usize, *mut T)) {
        let mut address = self.first;
        for at in 0..Self::COUNT {
            if wanted(at) {
                visit(at, address);
            }
            address =
                address.wrapping_offset((Self::col(at + 1) - Self::col(at)) as isize * self.stride);
        }
    }

    #[inline(always)]
    fn constrain(&self, at: usize, value: T) -> T {
        if self.real == Some(Self::col(at)) { value.without_im() } else { value }
    }

    #[inline(always)]
    unsafe fn load(&self, thread: impl Thread) -> Values<N> {
        let mut values = [[0.0; N]; 2];
        // SAFETY: the caller's.
        self.walk(
            |at| self.is_stored(at),
            |at, address| set(&mut values, at, unsafe { thread.load(address) }),
        );
        for at in 0..Self::COUNT {
            let value = self.constrain(at, get(&values, at));
            set(&mut values, at, value);
        }
        values
    }

    #[inline(always)]
    unsafe fn store(&self, thread: impl Thread, values: &Values<N>) {
        // SAFETY: the caller's.
        let put = |address, value: T| unsafe { thread.store(address, value) };
        let meets_real = self.real.is_some_and(|col| col <= Self::col(Self::COUNT - 1));
        if self.is_stored(0) && self.is_stored(Self::COUNT - 1) && !meets_real {
            self.walk(|_| true, |at, address| put(address, get(values, at)));
        } else {
            self.walk(
                |at| self.is_stored(at),
                |at, address| put(address, self.constrain(at, get(values, at))),
            );
        }
    }
}
