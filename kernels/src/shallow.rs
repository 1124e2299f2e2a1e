//! Products whose sums have only a few terms, straight from global memory.
//!
//! Such a product costs little more than writing C, so nothing is staged. A thread computes some
//! elements of one row, which share their elements of A, and the caches serve the rest.
//! Neighbouring threads take neighbouring elements of C, whichever way that is stored.

use core::array;

use crate::{
    Cover, Geometry, Kernel, Layout, Limits, Mat, Name, Product, Scalar, Share, Storage, Structure,
    Thread, Window, grid, linear_combination, load_if,
};

/// The most columns of A.
pub const MAX_DEPTH: usize = 32;
/// The fewest threads across a block, which share their row of A in the first-level cache.
const WIDTH: u32 = 4;

/// For a small C, whose time is that of one thread.
pub type Narrow<T> = Shallow<T, 1, 8>;
/// For a large one, where finding an element would cost more than computing it.
pub type Wide<T> = Shallow<T, 8, 2>;

/// Any product of dense matrices and triangles, with `COLS` elements of C for each thread and the
/// loads for `TERMS` terms of each in flight at once.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shallow<T, const COLS: usize, const TERMS: usize> {
    product: Product<T>,
    cover: Cover,
    /// Whether the cover is that of Cᵀ.
    is_turned: bool,
}

impl<T: Scalar, const COLS: usize, const TERMS: usize> Shallow<T, COLS, TERMS> {
    /// The kernel for an A of at most [`MAX_DEPTH`] columns. If it is a triangle, B may be C.
    pub fn new(product: Product<T>) -> Self {
        let is_row_major = product.c.layout.is_row_major();
        let upright = if is_row_major { product.transposed() } else { product };
        let shape = [upright.c.rows(), upright.c.cols(), upright.c.count()];
        if product.a.layout.storage() == Storage::Dense {
            let cover = Cover::new(shape, COLS, WIDTH);
            let is_turned = cover.runs_down();
            let product = if is_turned { upright.transposed() } else { upright };
            return Self { product, cover, is_turned };
        }
        // A block takes whole columns, so that no other reads what it overwrites.
        let cover = match is_row_major {
            true => Cover::with_turns(shape, [COLS, 1], MAX_DEPTH as u32),
            false => Cover::with_turns(shape, [1, COLS], 1),
        };
        Self { product, cover, is_turned: is_row_major }
    }

    /// Adds `scale·A·B` to the `sums` of `share`. Zeros that A does not store are left out.
    #[inline(always)]
    unsafe fn add(
        thread: impl Thread,
        (scale, [a, b]): (Option<T>, [Mat<T>; 2]),
        Share { matrix, row, left, step, .. }: Share,
        sums: &mut [T; COLS],
    ) {
        // SAFETY: the share starts within C. Turns past its last column or term repeat that one.
        unsafe {
            let (a, b) = (a.fetch(thread, matrix), b.fetch(thread, matrix));
            let ([down, across], in_range) =
                (strides(&b), Window::new(&(0..b.cols() as isize), left));
            let mut b_col = advanced(b.origin, across, left);
            let b_cols: [_; COLS] = array::from_fn(|turn| {
                if turn > 0 && in_range.contains(turn as u32 * step) {
                    b_col = advanced(b_col, across, step as usize);
                }
                b_col
            });
            let (terms, a) = (a.layout.nonzero_cols(row), Row::new(a, row));
            let (mut first, end) = (terms.start as u32, terms.end as u32);
            while first < end {
                let term = |turn: usize| (first + turn as u32).min(end - 1);
                let (mut in_a, mut in_b) = ([T::ZERO; TERMS], [[T::ZERO; COLS]; TERMS]);
                for (turn, stored) in in_a.iter_mut().enumerate() {
                    *stored = load_if(thread, a.stores(term(turn)), a.at(term(turn)));
                }
                for (turn, col) in grid(TERMS, COLS) {
                    in_b[turn][col] = thread.load(advanced(b_cols[col], down, term(turn) as usize));
                }
                for turn in 0..TERMS {
                    let factor = a.decode(term(turn), in_a[turn]);
                    let factor = scale.map_or(factor, |scale| factor.scaled(scale));
                    for (sum, &stored) in sums.iter_mut().zip(&in_b[turn]) {
                        let new = factor.fma(b.decode(stored), *sum);
                        *sum = if first + (turn as u32) < end { new } else { *sum };
                    }
                }
                first += TERMS as u32;
            }
        }
    }
}

/// The part of a row of A that is not zero by structure. It gives what [`Mat::element`] does, but
/// in fewer instructions, and with the load apart from what waits for it.
struct Row<T> {
    /// Where it starts, and the column that it mirrors, with their strides.
    lines: [(*mut T, isize); 2],
    /// A bit for each element that is in that column.
    mirrored: u32,
    index: u32,
    structure: Structure,
    conj: bool,
}

impl<T: Scalar> Row<T> {
    #[inline(always)]
    fn new(a: Mat<T>, row: usize) -> Self {
        let ([down, across], index) = (strides(&a), row as u32);
        let start = |stride| advanced(a.origin, stride, row);
        let mirrored = match a.layout.is_lower() {
            _ if !a.layout.is_mirrored() => 0,
            true => (u32::MAX << 1) << index,
            false => !(u32::MAX << index),
        };
        let Layout { structure, conj, .. } = a.layout;
        let lines = [(start(down), across), (start(across), down)];
        Self { lines, mirrored, index, structure, conj }
    }

    #[inline(always)]
    fn is_mirrored(&self, col: u32) -> bool {
        self.mirrored >> col & 1 == 1
    }

    #[inline(always)]
    fn stores(&self, col: u32) -> bool {
        (col != self.index) | (self.structure != Structure::UnitDiagonal)
    }

    #[inline(always)]
    fn at(&self, col: u32) -> *mut T {
        let (start, stride) = if self.is_mirrored(col) { self.lines[1] } else { self.lines[0] };
        advanced(start, stride, col as usize)
    }

    #[inline(always)]
    fn decode(&self, col: u32, stored: T) -> T {
        let is_hermitian = self.structure == Structure::Hermitian;
        let value = stored.conj_if(self.conj ^ (is_hermitian & self.is_mirrored(col)));
        let value = if is_hermitian & (col == self.index) { value.without_im() } else { value };
        if self.stores(col) { value } else { T::ONE }
    }
}

#[inline(always)]
fn strides<T>(mat: &Mat<T>) -> [isize; 2] {
    [mat.layout.rows.stride, mat.layout.cols.stride]
}

#[inline(always)]
fn advanced<T>(address: *mut T, stride: isize, steps: usize) -> *mut T {
    address.wrapping_offset(stride.wrapping_mul(steps as isize))
}

impl<T: Scalar, const COLS: usize, const TERMS: usize> Kernel for Shallow<T, COLS, TERMS> {
    const NAME: Name = Name { family: "shallow", element: T::KIND, variant: &[COLS] };
    const MAX_THREADS: u32 = Cover::THREADS;
    const MIN_BLOCKS: Option<u32> = Some(if COLS > 1 && size_of::<T>() > 8 { 1 } else { 2 });

    fn geometry(&self, _: &Limits) -> Geometry {
        self.cover.geometry()
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let Product { alpha, a, b, beta, c, plus_mirror } = self.product;
        let share = self.cover.share(thread, &c.layout, self.is_turned);
        let has_work = (0..COLS).fold(false, |any, turn| any | share.has(turn));
        let structure = c.layout.structure;
        let is_dense = a.layout.storage() == Storage::Dense;
        let whole = |mat: Mat<T>| mat.block(0..mat.rows(), 0..mat.cols());

        // SAFETY: each stored element of C belongs to one thread, and where it is one of B too, the
        // barrier follows every read of it.
        unsafe {
            let (mut alpha, beta) = (alpha.resolve(thread), beta.resolve(thread));
            let mut sums = [T::ZERO; COLS];
            if has_work && alpha != T::ZERO {
                if plus_mirror {
                    // The image may take conj(α), so each term is scaled rather than their sum.
                    let image = [b, a].map(|factor| whole(factor.mirrored_as(structure)));
                    let scale = alpha.conj_if(structure == Structure::Hermitian);
                    Self::add(thread, (Some(alpha), [whole(a), b]), share, &mut sums);
                    Self::add(thread, (Some(scale), image), share, &mut sums);
                    alpha = T::ONE;
                } else if is_dense {
                    Self::add(thread, (None, [whole(a), b]), share, &mut sums);
                } else {
                    Self::add(thread, (None, [a, b]), share, &mut sums);
                }
            }
            if !is_dense {
                thread.barrier();
            }
            if !has_work {
                return;
            }
            let at = share.walk(thread, &c);
            if alpha != T::ONE || beta != T::ZERO {
                let mut old = [T::ZERO; COLS];
                for (turn, old) in old.iter_mut().enumerate() {
                    *old = load_if(thread, share.has(turn) & (beta != T::ZERO), at(turn));
                }
                sums =
                    array::from_fn(|turn| linear_combination(alpha, sums[turn], beta, old[turn]));
            }
            for (turn, &sum) in sums.iter().enumerate() {
                if share.has(turn) {
                    let col = share.left + turn * share.step as usize;
                    thread.store(at(turn), c.constrain(share.row, col, sum));
                }
            }
        }
    }
}
