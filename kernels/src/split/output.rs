//! From a warp's sums to C. Warps need nothing from each other here.

use core::marker::PhantomData;
use core::{array, ptr};

use super::lines::Extents;
use super::schedule::Item;
use super::{Single, Sums, TILE};
use crate::{Coefficient, Mat, Product, Structure, Thread, WARP};

/// A warp's sums for a block of a tile: some strips of 16 rows, by `N` groups of eight columns.
pub struct Patch<const N: usize> {
    /// Where it starts in the tile.
    pub row: u32,
    pub col: u32,
    /// By strip and group. In each, lane `4g + t` has columns `2t` and `2t + 1` of row `g`, and of row `g + 8`.
    pub sums: Sums,
}

/// Where the elements of a matrix are.
#[repr(C)]
#[derive(Clone, Copy)]
struct Strided<T> {
    origin: *mut T,
    down: isize,
    across: isize,
}

impl<T> Strided<T> {
    fn new(mat: &Mat<T>) -> Self {
        Self { origin: mat.origin, down: mat.layout.rows.stride, across: mat.layout.cols.stride }
    }
}

/// C, and what else is needed to update it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Output<T> {
    c: Strided<T>,
    /// What is read beside the sums: C, or B if A is triangular.
    addend: Strided<T>,
    /// The stored part of each row.
    extents: Extents,
    alpha: Coefficient<T>,
    beta: Coefficient<T>,
    /// The diagonal of a triangular A, or null for one of ones.
    diagonal: *const T,
    diagonal_stride: isize,
    conjugates_diagonal: bool,
    conjugates_b: bool,
    adds_diagonal: bool,
    conjugates_alpha: bool,
    is_hermitian: bool,
}

impl<T: Single> Output<T> {
    pub fn new(&Product { alpha, a, b, beta, c, .. }: &Product<T>, conjugates_alpha: bool) -> Self {
        let is_unit = a.layout.structure == Structure::UnitDiagonal;
        Self {
            c: Strided::new(&c),
            addend: Strided::new(if a.layout.is_triangular() { &b } else { &c }),
            extents: Extents::stored(&c.layout.transposed(), true),
            alpha,
            beta,
            diagonal: if is_unit { ptr::null() } else { a.origin },
            diagonal_stride: a.layout.rows.stride + a.layout.cols.stride,
            conjugates_diagonal: a.layout.conj,
            conjugates_b: b.layout.conj,
            adds_diagonal: a.layout.is_triangular(),
            conjugates_alpha,
            is_hermitian: c.layout.structure == Structure::Hermitian,
        }
    }

    /// `C ← α·sums + β·C` on the stored elements of a patch of `item`.
    ///
    /// # Safety
    /// The product's operands are in device memory, and no other warp has any of the patch's elements.
    #[inline(always)]
    pub unsafe fn update<const N: usize>(
        &self,
        thread: impl Thread,
        item: &Item,
        patch: &Patch<N>,
    ) {
        let lane = thread.index() % WARP;
        let col = (item.col * TILE + patch.col + lane % 4 * 2) / T::PARTS;
        // SAFETY: the caller's. Only stored elements are touched, and each of C belongs to one thread.
        unsafe {
            let alpha = self.alpha.resolve(thread).conj_if(self.conjugates_alpha);
            let beta = self.beta.resolve(thread);
            for eight in 0..patch.sums.len() / (2 * N) {
                let row = item.row * TILE + patch.row + 8 * eight as u32 + lane / 4;
                if row >= self.extents.count {
                    continue;
                }
                let elements = Elements::<T, N>::new(self, row, col);
                let mut values = [0, 1].map(|odd| {
                    array::from_fn(|group| {
                        patch.sums[4 * (eight / 2 * N + group) + eight % 2 * 2 + odd]
                    })
                });
                // The cases are told apart once, and not for each element.
                let reads = beta != T::ZERO || self.adds_diagonal;
                let old = if reads { elements.load(thread, &self.addend) } else { [[0.0; N]; 2] };
                if self.adds_diagonal {
                    let diagonal = self.diagonal(thread, row);
                    combine(&mut values, &old, |sum, old: T| {
                        old.conj_if(self.conjugates_b).scaled_add(diagonal, sum)
                    });
                }
                if alpha == T::ZERO {
                    values = [[0.0; N]; 2];
                }
                if beta != T::ZERO {
                    combine(&mut values, &old, |sum: T, old| {
                        sum.scaled_add(alpha, old.scaled(beta))
                    });
                } else if alpha != T::ONE {
                    combine(&mut values, &old, |sum: T, _| sum.scaled(alpha));
                }
                elements.store(thread, &self.c, &values);
            }
        }
    }

    #[inline(always)]
    unsafe fn diagonal(&self, thread: impl Thread, row: u32) -> T {
        if self.diagonal.is_null() {
            return T::ONE;
        }
        // SAFETY: the caller's, and A has that row.
        unsafe { thread.load(self.diagonal.offset(row as isize * self.diagonal_stride)) }
            .conj_if(self.conjugates_diagonal)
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
    row: u32,
    /// The column of the first of them.
    first: u32,
    /// The stored columns, counted from there: where they start, and how many.
    stored: (u32, u32),
    /// Where the diagonal is, likewise, if it is real.
    real: Option<u32>,
    element: PhantomData<T>,
}

impl<T: Single, const N: usize> Elements<T, N> {
    const COUNT: usize = 2 * N / T::PARTS as usize;

    #[inline(always)]
    fn new(c: &Output<T>, row: u32, col: u32) -> Self {
        let stored = c.extents.of(row);
        Self {
            row,
            first: col,
            stored: (stored.start.wrapping_sub(col), stored.end - stored.start),
            real: (T::IS_COMPLEX && c.is_hermitian).then_some(row.wrapping_sub(col)),
            element: PhantomData,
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

    /// Calls `visit` with the number and the address in `mat` of each that is `wanted`.
    #[inline(always)]
    fn walk(
        &self,
        mat: &Strided<T>,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, *mut T),
    ) {
        let mut address = mat
            .origin
            .wrapping_offset(self.row as isize * mat.down + self.first as isize * mat.across);
        for at in 0..Self::COUNT {
            if wanted(at) {
                visit(at, address);
            }
            address =
                address.wrapping_offset((Self::col(at + 1) - Self::col(at)) as isize * mat.across);
        }
    }

    #[inline(always)]
    fn constrain(&self, at: usize, value: T) -> T {
        if self.real == Some(Self::col(at)) { value.without_im() } else { value }
    }

    #[inline(always)]
    unsafe fn load(&self, thread: impl Thread, mat: &Strided<T>) -> Values<N> {
        let mut values = [[0.0; N]; 2];
        // SAFETY: the caller's.
        self.walk(
            mat,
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
    unsafe fn store(&self, thread: impl Thread, mat: &Strided<T>, values: &Values<N>) {
        // SAFETY: the caller's.
        let put = |address, value: T| unsafe { thread.store(address, value) };
        let meets_real = self.real.is_some_and(|col| col <= Self::col(Self::COUNT - 1));
        if self.is_stored(0) && self.is_stored(Self::COUNT - 1) && !meets_real {
            self.walk(mat, |_| true, |at, address| put(address, get(values, at)));
        } else {
            self.walk(
                mat,
                |at| self.is_stored(at),
                |at, address| put(address, self.constrain(at, get(values, at))),
            );
        }
    }
}
