//! The numbers behind the estimates, for `f32`, `f64`, `Complex32` and `Complex64` in turn.
//!
//! They are fitted to 41,000 products on an H100, each timed on every path. Most have sizes of every
//! order of magnitude; round sizes, and those at or near the benchmark's, count for more. The fit makes
//! the choices good rather than the times, and counts a loss to cuBLAS 13 times over. So a profile is
//! right only where its kernel is nearly the fastest.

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
    row( 1.0, 3.59,   1.38,  68.2,   1,   3, 1.29),
    row( 1.5, 3.46,   0.84,  45.1,   1,   1, 1.37),
    row( 1.0, 3.43,   0.83,  70.6,   1,   2, 1.35),
    row( 0.2, 3.65,   0.33,  89.8,   1,   1, 1.28),
]};

/// Irregular unless every operand is stored by columns, in packets.
#[rustfmt::skip]
pub const STAGED: Profile = Profile { least: 3.9, rows: [
    row( 2.6, 2.79,  16.51,  66.7,   1,  14, 1.31),
    row( 2.7, 3.07,   7.39,  88.9,   1,  12, 1.06),
    row( 3.1, 3.15,   4.11, 110.8,   1,   8, 1.08),
    row( 3.4, 2.75,   2.72, 190.3,   1,   8, 1.10),
]};

/// Irregular if A is stored by rows.
#[rustfmt::skip]
pub const STAGED_VECTORS: Profile = Profile { least: 3.9, rows: [
    row( 2.0, 2.90,   6.99,  38.4,   1,  94, 0.88),
    row( 2.1, 2.90,   5.45,  51.0,   1,  75, 1.01),
    row( 2.2, 3.01,   2.36,  56.3,   1,  34, 0.99),
    row( 2.4, 2.88,   2.05, 100.2,   1,  38, 1.04),
]};

/// Irregular if a block takes only a few rows.
#[rustfmt::skip]
pub const MATVEC_BY_COLUMNS: Profile = Profile { least: 3.5, rows: [
    row( 0.8, 3.78,   2.38,  47.4,   1,  37, 0.80),
    row( 0.8, 3.23,   2.45,  83.4,   1,  36, 0.85),
    row( 0.9, 3.90,   0.97,  85.4,   1,  14, 0.68),
    row( 0.2, 3.58,   0.54, 181.3,   1,  10, 0.71),
]};

#[rustfmt::skip]
pub const MATVEC_BY_ROWS: Profile = Profile { least: 3.5, rows: [
    row( 0.8, 3.25,   6.40,  54.2,   1,  76, 1.00),
    row( 0.6, 2.93,   3.17,  90.0,   1,  43, 1.00),
    row( 0.6, 3.68,   1.04,  75.1,   1,  15, 1.00),
    row( 0.0, 3.68,   0.31, 131.9,   1,   5, 1.00),
]};

/// The kernels for short sums, whose unit is a thread. Irregular if A is stored by rows.
#[rustfmt::skip]
pub const NARROW: Profile = Profile { least: 3.5, rows: [
    row( 2.1, 3.52,   1.33,  69.3,   1,  17, 1.13),
    row( 2.0, 3.26,   0.97,  90.0,   1,  15, 1.29),
    row( 2.0, 3.20,   0.90,  73.1,   1,  17, 1.20),
    row( 2.1, 3.53,   0.74, 116.0,   1,  17, 1.27),
]};

#[rustfmt::skip]
pub const WIDE: Profile = Profile { least: 3.5, rows: [
    row( 1.2, 2.45,   0.34, 202.4,   1,   6, 1.10),
    row( 1.3, 2.64,   0.26, 304.1,   1,   4, 1.23),
    row( 1.5, 2.53,   0.22, 271.1,   1,   4, 1.19),
    row( 2.1, 2.80,   0.08, 376.8,   1,   3, 1.16),
]};

/// The same with a triangle for A. Irregular if C is stored by rows.
#[rustfmt::skip]
pub const NARROW_TRIANGLE: Profile = Profile { least: 3.5, rows: [
    row( 1.8, 0.37,   0.74,  84.2,   1,   5, 0.89),
    row( 2.1, 0.57,   0.37,  58.4,   1,   1, 0.73),
    row( 0.7, 0.42,   0.41, 187.1,   1,   7, 0.84),
    row( 1.2, 1.08,   0.39, 153.5,   1,   8, 1.02),
]};

#[rustfmt::skip]
pub const WIDE_TRIANGLE: Profile = Profile { least: 3.5, rows: [
    row( 0.8, 1.86,   0.46, 212.4,   1,   8, 0.86),
    row( 0.2, 2.11,   0.26, 312.7,   1,   5, 0.83),
    row( 0.6, 2.22,   0.17, 303.3,   1,   0, 1.02),
    row( 1.1, 4.65,   0.06, 553.7,   1,   3, 0.85),
]};

// The rest are cuBLAS's.

/// These two are irregular if A is stored by rows.
#[rustfmt::skip]
pub const GEMV: Profile = Profile { least: 7.8, rows: [
    row( 0.0, 5.95,   1.10,   0.0,   8,  18, 1.09),
    row( 8.1, 5.36,   0.77,   0.0,   8,  16, 0.90),
    row( 4.3, 4.57,   0.67,   0.0,   8,   9, 0.87),
    row( 4.8, 4.86,   0.35,   0.0,   8,   7, 0.92),
]};

#[rustfmt::skip]
pub const GEMV_BATCHED: Profile = Profile { least: 7.8, rows: [
    row( 0.9, 3.92,   6.61,   0.7, 128, 114, 1.07),
    row( 0.0, 4.29,   0.92,   0.9,  16,  45, 1.03),
    row( 3.4, 3.06,   1.77,   1.2,  32,  30, 1.06),
    row( 3.6, 3.81,   0.98,   1.3,  16,  33, 0.96),
]};

/// This and those after it are irregular unless both factors lie in packets.
#[rustfmt::skip]
pub const GEMM: Profile = Profile { least: 10.0, rows: [
    row( 7.4, 9.90,  26.05,   0.3,  64,   8, 1.06),
    row( 6.0, 6.31,  29.36,   0.0,  64,  27, 1.24),
    row(11.4, 9.47,  13.21,   0.1,  64,  10, 1.14),
    row( 1.8, 4.02,   7.64,   0.0,  32,  48, 1.00),
]};

#[rustfmt::skip]
pub const GEMM_BATCHED: Profile = Profile { least: 10.0, rows: [
    row( 0.0, 2.90,  21.09,  27.5,  32,  31, 0.95),
    row( 2.9, 3.35,  44.62,   7.7,  32, 144, 0.81),
    row( 1.8, 4.96,   6.34,  39.2,  32,  17, 1.02),
    row( 2.2, 3.69,   9.44,   7.7,  32,  63, 1.07),
]};

/// symm, trmm and syrk with sums of up to [`SHORT_SUM`](super::SHORT_SUM) terms.
#[rustfmt::skip]
pub const SHORT_TRIANGLE: Profile = Profile { least: 4.3, rows: [
    row( 3.9, 1.20,  37.61,  45.2, 128,  20, 1.05),
    row( 4.1, 2.46,   9.70,  39.3,  32,  20, 1.19),
    row( 4.3, 1.30,   7.04,  21.7,  16,  10, 0.96),
    row( 0.0, 2.38,   4.33, 335.1,  32,   9, 1.00),
]};

#[rustfmt::skip]
pub const SYMM: Profile = Profile { least: 4.6, rows: [
    row( 2.8, 9.90,   3.20,  60.7,  32,   0, 0.98),
    row( 9.5, 0.77,  28.74,   0.0,  16,   0, 1.38),
    row( 2.8, 0.85,   1.93,  56.3,  16,   0, 1.00),
    row( 6.7, 7.04,   8.27,  14.3,  16, 198, 1.00),
]};

#[rustfmt::skip]
pub const TRMM: Profile = Profile { least: 4.6, rows: [
    row( 3.0, 1.10, 250.00,  83.5,   4,   0, 1.32),
    row( 6.9, 1.75,  68.54,   2.4, 128,   0, 1.79),
    row( 9.2, 0.86,   6.15,  52.9,  64,   0, 1.12),
    row( 9.9, 2.55,  17.81,  10.1,  64, 129, 1.00),
]};

#[rustfmt::skip]
pub const SYRK: Profile = Profile { least: 4.6, rows: [
    row( 3.5, 0.47,  24.68,  36.1, 128,   0, 1.09),
    row( 9.1, 2.04,  57.86,  10.2,  64,   0, 1.50),
    row( 3.7, 9.90,   4.52,  29.2, 128,   0, 0.83),
    row( 7.3, 1.10,  14.75,  19.5, 128,  26, 1.00),
]};

#[rustfmt::skip]
pub const SYR2K: Profile = Profile { least: 12.0, rows: [
    row( 7.1, 8.36,  18.62, 172.8,   1,  14, 0.87),
    row( 3.3, 1.58,  27.27,  19.8, 128,   0, 1.45),
    row( 3.1, 1.43,   3.42,  58.8, 128,   0, 1.01),
    row( 3.8, 0.73,   7.07,  44.4,  64,  20, 1.00),
]};
