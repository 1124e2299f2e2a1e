//! What Netlib's testers leave out; `cargo xtask prove` runs those.
//!
//! The GPU is the emulator, unless `FERROBLAS_REQUIRE_GPU=1` asks for a real one.

#![cfg(target_os = "linux")]
#![expect(clippy::undocumented_unsafe_blocks, reason = "every array is a local of the right size")]

mod client;
mod meaning;
mod offload;
mod process;

use std::ffi::c_int;

const COLUMN_MAJOR: c_int = 102;
const PLAIN: c_int = 111;

/// Multiplies integer matrices, so that the result is exact wherever it is computed, and checks it.
fn multiply(m: usize, n: usize, k: usize) {
    let a = Vec::from_iter((0..m * k).map(|at| (at % m % 7 + at / m % 2) as f64));
    let b = Vec::from_iter((0..k * n).map(|at| (at / k % 5) as f64));
    let mut c = vec![1.0; m * n];
    let [rows, cols, inner] = [m, n, k].map(|size| size as c_int);
    unsafe {
        let (a, b, c) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        ferroblas_cblas::cblas_dgemm(
            COLUMN_MAJOR,
            PLAIN,
            PLAIN,
            rows,
            cols,
            inner,
            1.0,
            a,
            rows,
            b,
            inner,
            3.0,
            c,
            rows,
        );
    }
    for (at, element) in c.into_iter().enumerate() {
        assert_eq!(element, ((at % m % 7 * k + k / 2) * (at / m % 5) + 3) as f64, "at {at}");
    }
}
