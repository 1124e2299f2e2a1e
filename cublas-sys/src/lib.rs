#![doc = include_str!("../README.md")]

mod companion;
#[rustfmt::skip]
mod functions;
#[rustfmt::skip]
mod types;

use std::sync::LazyLock;

use ferroblas_cuda_sys::loader::{Candidate, Wanted};
pub use ferroblas_cuda_sys::{self as cuda, LoadError, MissingSymbol};

pub use self::functions::Cublas;
pub use self::types::*;

const WANTED: Wanted = Wanted {
    name: "cuBLAS",
    candidates: &[
        Candidate { major: Some(13), linux: "libcublas.so.13", windows: "cublas64_13.dll" },
        Candidate { major: Some(12), linux: "libcublas.so.12", windows: "cublas64_12.dll" },
    ],
    remedy: "Install a CUDA toolkit that the driver supports, or NVIDIA's wheel `nvidia-cublas` \
             (CUDA 13) or `nvidia-cublas-cu12`",
    open: companion::open_with_own_lt,
};

/// cuBLAS's functions. The first call loads the library, which then stays loaded.
///
/// # Errors
///
/// If no cuBLAS that the driver can run is found in the places that [`cuda::loader`] lists. Later
/// calls give the same error.
pub fn load() -> Result<&'static Cublas, LoadError> {
    static CUBLAS: LazyLock<Result<Cublas, LoadError>> =
        // SAFETY: a file of such a name is NVIDIA's library, which any thread may load.
        LazyLock::new(|| unsafe { WANTED.find() }.map(Cublas::resolve));
    CUBLAS.as_ref().map_err(Clone::clone)
}
