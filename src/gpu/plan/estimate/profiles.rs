//! The numbers behind the estimates, for `f32`, `f64`, `Complex32` and `Complex64` in turn.
//!
//! They are fitted to 30,000 products on an H100, with sizes of every order of magnitude, each
//! timed on every path. The fit makes the choices good rather than the times, and counts a loss to
//! cuBLAS eight times over. So a profile is right only where its kernel is nearly the fastest.

use super::{Profile, Rates};

/// Those of that H100. Other GPUs are taken to be as fast for each of theirs.
pub const MULTIPROCESSORS: f32 = 132.0;

/// In the order of the fields.
const fn row(
    start: f32,
    bytes: f32,
    terms: f32,
    step: f32,
    tile: u8,
    overhead: u8,
    irregular: f32,
) -> Rates {
    Rates { start, bytes, terms, step, tile, overhead, irregular }
}

/// Irregular if A is stored by rows.
#[rustfmt::skip]
pub const DIRECT: Profile = Profile { least: 3.5, rows: [
    row( 0.8, 2.33,   1.25,  71.7,  1,  4, 1.17),
    row( 0.4, 3.59,   0.75,  50.7,  1,  1, 1.34),
    row( 0.5, 4.45,   0.76,  88.2,  1,  4, 1.24),
    row( 0.7, 4.45,   0.30,  92.1,  1,  1, 1.20),
]};

/// Irregular unless every operand is stored by columns, in packets.
#[rustfmt::skip]
pub const STAGED: Profile = Profile { least: 3.9, rows: [
    row( 2.9, 2.29,  12.59,  83.4,  8,  8, 1.15),
    row( 2.6, 2.50,   6.23, 106.4,  4,  8, 1.11),
    row( 2.5, 2.69,   3.15, 157.4,  8,  8, 0.94),
    row( 3.4, 2.47,   2.03, 208.2,  2,  8, 1.12),
]};

#[rustfmt::skip]
pub const STAGED_VECTORS: Profile = Profile { least: 3.9, rows: [
    row( 4.5, 3.53,   4.20,  71.9,  8, 32, 1.00),
    row( 4.1, 2.89,   3.38,  39.9,  2, 32, 1.00),
    row( 4.5, 2.59,   4.97,  29.6,  2, 32, 1.00),
    row( 3.8, 2.72,   1.68,  91.8,  2, 32, 1.00),
]};

#[rustfmt::skip]
pub const MATVEC: Profile = Profile { least: 3.5, rows: [
    row( 1.3, 3.35,   2.43,  37.5,  1, 32, 1.00),
    row( 1.4, 4.15,   2.77, 104.2,  1, 32, 1.00),
    row( 0.4, 4.42,   1.60, 104.1,  1, 32, 1.00),
    row( 0.9, 4.21,   0.46, 130.5,  1,  8, 1.00),
]};

// The rest are cuBLAS's, and irregular unless both factors lie in packets.

#[rustfmt::skip]
pub const GEMV: Profile = Profile { least: 7.8, rows: [
    row( 1.3, 4.01,   1.86,   0.0, 32, 16, 1.00),
    row( 8.7, 5.36,   1.03,   0.0, 16, 16, 1.00),
    row( 2.4, 3.95,   1.68,   0.0, 32, 16, 1.00),
    row( 6.9, 5.23,   0.65,   0.0,  8, 16, 1.00),
]};

#[rustfmt::skip]
pub const GEMM: Profile = Profile { least: 10.0, rows: [
    row( 2.6, 3.22,  21.48,   2.2, 32, 16, 1.00),
    row( 5.4, 5.56,  28.55,   0.1, 64, 16, 1.25),
    row( 3.5, 7.57,   6.29,   4.0, 32, 16, 1.00),
    row( 5.4, 2.18,  12.05,   0.0, 32, 16, 1.00),
]};

#[rustfmt::skip]
pub const GEMM_BATCHED: Profile = Profile { least: 10.0, rows: [
    row( 1.7, 2.02,  28.47,  37.5, 64, 16, 1.00),
    row( 3.4, 2.22,  35.21,   7.4, 64, 16, 1.17),
    row( 3.4, 2.78,   6.69,  32.0, 32, 16, 1.00),
    row( 1.1, 2.29,  11.60,   0.6, 32, 16, 1.00),
]};

/// symm, trmm and syrk with sums of up to [`SHORT_SUM`](super::SHORT_SUM) terms.
#[rustfmt::skip]
pub const SHORT_TRIANGLE: Profile = Profile { least: 4.6, rows: [
    row( 1.5, 1.79,   6.96,  71.2, 32, 16, 1.00),
    row( 1.2, 1.40,   5.86, 134.8, 16, 16, 1.00),
    row( 1.5, 1.50,   5.27, 112.2, 16, 16, 1.00),
    row( 0.5, 2.28,   3.53, 259.0, 16, 16, 1.00),
]};

#[rustfmt::skip]
pub const SYMM: Profile = Profile { least: 4.6, rows: [
    row( 2.8, 0.42,  20.04,  79.2, 64, 16, 1.00),
    row( 6.1, 0.63,  35.85,  37.3,  8, 16, 1.49),
    row( 2.6, 0.66,   2.49,  60.6, 16, 16, 1.00),
    row(11.8, 0.89,  16.99,   2.7, 64, 16, 1.00),
]};

#[rustfmt::skip]
pub const TRMM: Profile = Profile { least: 4.6, rows: [
    row( 7.1, 1.11, 109.55,  90.7, 16, 16, 1.00),
    row( 6.1, 1.26, 228.72,   4.1, 64, 16, 2.88),
    row(14.3, 0.91,   6.75,  58.0, 64, 16, 1.00),
    row(12.4, 1.67,  57.40,   8.5, 64, 16, 1.00),
]};

#[rustfmt::skip]
pub const SYRK: Profile = Profile { least: 4.6, rows: [
    row( 2.3, 0.34,  49.23,  75.4, 16, 16, 1.00),
    row( 9.4, 2.10,  69.76,   8.3, 64, 16, 1.72),
    row( 4.8, 0.51,   6.84,  29.5, 64, 16, 1.00),
    row( 6.6, 0.67,  41.32,  19.6, 64, 16, 1.00),
]};

#[rustfmt::skip]
pub const SYR2K: Profile = Profile { least: 12.0, rows: [
    row( 6.5, 3.50,  19.99, 167.7,  8, 16, 1.00),
    row( 3.0, 1.62,  34.02,  25.2, 64, 16, 1.80),
    row( 5.5, 1.82,   4.02,  56.8, 64, 16, 1.00),
    row( 2.3, 0.54,   7.34,  40.4, 64, 16, 1.00),
]};
