//! The CUDA driver API, `cuda.h`.
//!
//! Functions go by their symbols' names, so `cuMemAlloc` in C is `cuMemAlloc_v2` here. Where CUDA 13
//! moved on to a version that some CUDA 12 drivers lack, both are bound: `cuEventElapsedTime` works
//! with every driver, `cuEventElapsedTime_v2` only with recent ones.

#[rustfmt::skip]
mod functions;
#[rustfmt::skip]
mod types;

use std::ptr;
use std::sync::LazyLock;

pub use self::functions::Driver;
pub use self::types::*;
use crate::loader::{self, Candidate, LoadError, Wanted};

/// The default stream that synchronises with all blocking streams.
pub const CU_STREAM_LEGACY: CUstream = ptr::without_provenance_mut(1);
/// The default stream of the calling thread.
pub const CU_STREAM_PER_THREAD: CUstream = ptr::without_provenance_mut(2);

const WANTED: Wanted = Wanted {
    name: "the NVIDIA driver",
    candidates: &[Candidate { major: None, linux: "libcuda.so.1", windows: "nvcuda.dll" }],
    remedy: "Install NVIDIA's driver (in a container, pass the GPU through, as with `--gpus all`)",
    open: loader::open,
};

/// The driver's functions. The first call loads the library, which then stays loaded.
///
/// # Errors
///
/// If no driver is found in the places that [`loader`] lists. Later calls give the same error.
pub fn load() -> Result<&'static Driver, LoadError> {
    static DRIVER: LazyLock<Result<Driver, LoadError>> =
        // SAFETY: a file of such a name is NVIDIA's library, which any thread may load.
        LazyLock::new(|| unsafe { WANTED.find() }.map(Driver::resolve));
    DRIVER.as_ref().map_err(Clone::clone)
}

/// The newest major version of CUDA that the driver can run, if there is a driver.
pub(crate) fn newest_major() -> Option<u32> {
    let get_version = load().ok()?.cuDriverGetVersion.ok()?;
    let mut version = 0;
    // SAFETY: the pointer is valid for a write, and this function needs no `cuInit`.
    let status = unsafe { get_version(&mut version) };
    (status == CUresult::CUDA_SUCCESS).then_some(version.cast_unsigned() / 1000)
}
