//! The CUDA runtime API, `cuda_runtime_api.h`.
//!
//! The types are CUDA 13's. CUDA 12 exports some of the same symbols with other parameters or
//! layouts, `cudaGetDeviceProperties` and `cudaMemPrefetchAsync` among them; when it is the one
//! loaded, those functions are [missing](crate::MissingSymbol). `cudaDeviceGetAttribute` and the
//! [driver](crate::driver) work with both.

#[rustfmt::skip]
mod functions;
#[rustfmt::skip]
mod types;

use std::sync::LazyLock;

pub use self::functions::Runtime;
pub use self::types::*;
pub use crate::driver::{
    CU_STREAM_LEGACY as cudaStreamLegacy, CU_STREAM_PER_THREAD as cudaStreamPerThread,
};
use crate::loader::{self, Candidate, LoadError, Wanted};

const WANTED: Wanted = Wanted {
    name: "the CUDA runtime",
    candidates: &[
        Candidate { major: Some(13), linux: "libcudart.so.13", windows: "cudart64_13.dll" },
        Candidate { major: Some(12), linux: "libcudart.so.12", windows: "cudart64_12.dll" },
    ],
    remedy: "Install a CUDA toolkit that the driver supports, or NVIDIA's wheel \
             `nvidia-cuda-runtime` (CUDA 13) or `nvidia-cuda-runtime-cu12`",
    open: loader::open,
};

/// The runtime's functions. The first call loads the library, which then stays loaded.
///
/// # Errors
///
/// If no runtime that the driver can run is found in the places that [`loader`] lists. Later calls
/// give the same error.
pub fn load() -> Result<&'static Runtime, LoadError> {
    static RUNTIME: LazyLock<Result<Runtime, LoadError>> =
        // SAFETY: a file of such a name is NVIDIA's library, which any thread may load.
        LazyLock::new(|| unsafe { WANTED.find() }.map(Runtime::resolve));
    RUNTIME.as_ref().map_err(Clone::clone)
}
