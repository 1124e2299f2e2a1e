//! How many microseconds a product takes in cuBLAS and in the simpler of our kernels.
//!
//! Memory, arithmetic and the chain of one sum each set a limit, and where two limits are close,
//! neither is reached. One formula says so for all kernels; a [`Profile`] holds its numbers.

pub mod profiles;

use ferroblas_kernels::{Kind, Layout, Limits, Mat, Product, Scalar};

use crate::gpu::cublas::is_addressable;

/// Up to this inner dimension cuBLAS has one simple kernel for a product with a triangle.
const SHORT_SUM: usize = 32;
/// cuBLAS's dsyrk has a faster kernel from this order and inner dimension on: it takes 63 µs for 500²
/// and 11 for 576².
const FAST_DSYRK: usize = 512;
/// How many times too high the profile is for that kernel, up to twice that inner dimension.
const FAST_DSYRK_LEAD: f32 = 1.25;
/// A pass over an operand by a kernel of its own: its launch, and the bytes in a microsecond.
const PASS: f32 = 3.5;
const PASS_RATE: f32 = 1.4e6;

/// The speed of one kernel, or of one of cuBLAS's routines.
pub struct Profile {
    /// The host's time for a call.
    least: f32,
    rows: [Rates; 4],
}

/// A profile's numbers for one type.
struct Rates {
    /// Microseconds before the first result.
    start: f32,
    /// Bytes and multiplications in a picosecond.
    bytes: f32,
    terms: f32,
    /// Nanoseconds from one term of a sum to the next.
    step: f32,
    /// The rows and columns of C are rounded up to a multiple of this power of two. A vector stays
    /// one.
    tile: u8,
    /// What else a sum costs, in terms.
    overhead: u8,
    /// How many times as long memory and arithmetic take on irregular operands.
    irregular: f32,
}

/// The size of a product, seen so that C is stored by columns.
#[derive(Clone, Copy)]
pub struct Work {
    pub shape: [usize; 3],
    pub count: usize,
    /// Whether that takes `Cᵀ = Bᵀ·Aᵀ`.
    pub transposed: bool,
    /// A and B as they are then.
    pub factors: [Layout; 2],
    pub bytes: f32,
    /// The device's share of the speed that the profiles give for memory and arithmetic.
    pub speed: f32,
}

impl Work {
    #[inline]
    pub fn of<T: Scalar>(product: &Product<T>, device: &Limits) -> Self {
        let Product { a, b, c, .. } = product;
        let transposed = c.layout.is_row_major();
        let factors @ [left, right] = match transposed {
            true => [b.layout.transposed(), a.layout.transposed()],
            false => [a.layout, b.layout],
        };
        let shape = [left.rows.len, right.cols.len, a.cols()];
        Self {
            shape,
            count: c.count(),
            transposed,
            factors,
            bytes: input_bytes(product) + bytes(c),
            speed: device.multiprocessors as f32 / profiles::MULTIPROCESSORS,
        }
    }

    /// The same data, for a kernel that makes so many sums of so many terms in all.
    pub fn as_sums(&self, sums: usize, terms: usize) -> Self {
        Self { shape: [sums, 1, terms], count: 1, ..*self }
    }
}

impl Profile {
    #[inline]
    pub fn time<T: Scalar>(&self, work: &Work, is_irregular: bool) -> f32 {
        let row = match T::KIND {
            Kind::F32 => 0,
            Kind::F64 => 1,
            Kind::C32 => 2,
            _ => 3,
        };
        let (rates, [m, n, k]) = (&self.rows[row], work.shape);
        let padded = |len: usize| ((len - 1) | usize::from(rates.tile - 1)) as f32 + 1.0;
        let sums = work.count as f32 * padded(m) * if n == 1 { 1.0 } else { padded(n) };
        let terms = sums * (k as f32 + f32::from(rates.overhead));
        let slowdown = 1e-6 / work.speed * if is_irregular { rates.irregular } else { 1.0 };
        let limits = [
            slowdown * work.bytes / rates.bytes,
            slowdown * terms / rates.terms,
            1e-3 * k as f32 * rates.step,
        ];
        self.least.max(rates.start + limits.iter().map(|time| time * time).sum::<f32>().sqrt())
    }
}

/// The time in cuBLAS, with the passes that prepare for it and that finish its work.
#[inline]
pub fn in_cublas<T: Scalar>(product: &Product<T>, work: &Work) -> f32 {
    let Product { alpha, a, b, beta, c, plus_mirror } = product;
    let are_dense = [a, c].map(Mat::is_dense);
    let is_gemv = are_dense == [true; 2] && work.shape[1] == 1;
    let is_irregular = match is_gemv {
        true => work.factors[0].is_row_major(),
        false => !(a.lies_in_packets() && b.lies_in_packets()),
    };
    let profile = match are_dense {
        _ if is_gemv && c.is_single() => &profiles::GEMV,
        _ if is_gemv => &profiles::GEMV_BATCHED,
        [true, true] if c.is_single() => &profiles::GEMM,
        [true, true] => &profiles::GEMM_BATCHED,
        _ if *plus_mirror => &profiles::SYR2K,
        _ if a.cols() <= SHORT_SUM => &profiles::SHORT_TRIANGLE,
        [true, false] => &profiles::SYRK,
        _ if a.layout.is_mirrored() => &profiles::SYMM,
        _ => &profiles::TRMM,
    };
    let rate = PASS_RATE * work.speed;
    let pass = |mat, is_needed| if is_needed { PASS + bytes(mat) / rate } else { 0.0 };
    let needs_copy = |mat: &Mat<T>| mat.rows().min(mat.cols()) > 1 && !is_addressable(&mat.layout);
    let [(a, copies_a), (b, copies_b)] = match work.factors {
        [matrix, vector] if is_gemv => {
            let [a, b] = if work.transposed { [b, a] } else { [a, b] };
            [(a, !is_addressable(&matrix)), (b, vector.conj)]
        }
        _ => [a, b].map(|factor| (factor, needs_copy(factor))),
    };
    let is_fast_dsyrk = T::KIND == Kind::F64
        && are_dense == [true, false]
        && !(*plus_mirror || is_irregular)
        && c.rows() >= FAST_DSYRK
        && (FAST_DSYRK..=2 * FAST_DSYRK).contains(&a.cols());
    profile.time::<T>(work, is_irregular) / if is_fast_dsyrk { FAST_DSYRK_LEAD } else { 1.0 }
        + pass(a, copies_a)
        + pass(b, copies_b)
        + pass(c, needs_copy(c) || alpha.known().is_none() || beta.known().is_none())
}

/// The size of the factors.
#[inline]
pub fn input_bytes<T: Scalar>(product: &Product<T>) -> f32 {
    bytes(&product.a) + if shares_factors(product) { 0.0 } else { bytes(&product.b) }
}

/// Whether A and B are the same memory.
#[inline]
pub fn shares_factors<T>(Product { a, b, .. }: &Product<T>) -> bool {
    a.origin == b.origin && a.list == b.list
}

/// The size of dense matrices or of a triangle.
#[inline]
pub fn bytes<T: Scalar>(mat: &Mat<T>) -> f32 {
    let size = size_of::<T>() >> u32::from(!mat.is_dense());
    size as f32 * mat.rows() as f32 * mat.cols() as f32 * mat.count() as f32
}
