//! The operations on cuBLAS. Each function packs the operands that cuBLAS cannot address and takes
//! coefficients that the host knows.

#[macro_use]
mod symbols;

#[cfg(feature = "half")]
pub mod half;
pub mod lu;
pub mod map;
mod operand;
pub mod product;
pub mod reduce;
pub mod triangular;
mod update;

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, ptr};

use ferroblas_cublas_sys::{Cublas, cublasHandle_t, cublasMath_t, cublasStatus_t};
pub use operand::{is_addressable, is_column_major};

use crate::cuda::{Allocation, Stream, unavailable};
use crate::{Error, ErrorKind, Result};

/// What NVIDIA recommends for Hopper, and more than it does for older GPUs.
const WORKSPACE_BYTES: usize = 32 << 20;

/// Calls a function that takes the handle first, which takes an `unsafe` block.
macro_rules! invoke {
    ($handle:expr, $function:ident($($argument:expr),*)) => {{
        let handle: &$crate::gpu::cublas::Handle = $handle;
        match handle.api.$function {
            Ok(function) => $crate::gpu::cublas::check(handle.api, stringify!($function), function(handle.raw, $($argument),*)),
            Err(_) => Err($crate::cuda::missing("cuBLAS", stringify!($function))),
        }
    }};
}

use invoke;

/// A cuBLAS handle bound to one stream. One thread at a time may use it, with its device current.
pub struct Handle {
    api: &'static Cublas,
    raw: cublasHandle_t,
    workspace: Allocation,
}

// SAFETY: cuBLAS lets a handle move between threads.
unsafe impl Send for Handle {}

impl Handle {
    /// With `full_precision`, nothing in the environment can make cuBLAS round more coarsely.
    pub fn new(stream: &Stream, full_precision: bool) -> Result<Self> {
        let api = ferroblas_cublas_sys::load().map_err(unavailable)?;
        let workspace = Allocation::new(stream, WORKSPACE_BYTES)?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        check(api, "cublasCreate", unsafe { api.cublasCreate_v2.map_err(unavailable)?(&mut raw) })?;
        let handle = Self { api, raw, workspace };

        let pedantic = full_precision && environment_lowers_precision();
        let mode = if pedantic {
            cublasMath_t::CUBLAS_PEDANTIC_MATH
        } else {
            cublasMath_t::CUBLAS_DEFAULT_MATH
        };
        let mode =
            cublasMath_t(mode.0 | cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION.0);
        // SAFETY: the workspace, which keeps its stream alive, outlives the handle. It comes second
        // because setting the stream resets it.
        unsafe {
            invoke!(&handle, cublasSetStream_v2(stream.as_raw()))?;
            invoke!(&handle, cublasSetWorkspace_v2(handle.workspace.address(), WORKSPACE_BYTES))?;
            invoke!(&handle, cublasSetMathMode(mode))?;
        }
        Ok(handle)
    }

    /// Major, minor and patch.
    pub fn version(&self) -> Result<(u32, u32, u32)> {
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { invoke!(self, cublasGetVersion_v2(&mut version)) }?;
        let version = version as u32;
        Ok((version / 10_000, version / 100 % 100, version % 100))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the handle.
        crate::cuda::release(
            self.workspace
                .device()
                .enter()
                .and_then(|_current| unsafe { invoke!(self, cublasDestroy_v2()) }),
        );
    }
}

/// Whether a variable is or was set that turns on TF32 or emulation. Pedantic mode defeats them
/// all, but slows double precision by a third, so it is used only then.
fn environment_lowers_precision() -> bool {
    // cuBLAS may remember a variable that has since been removed.
    static SEEN: AtomicBool = AtomicBool::new(false);
    let lowers = env::vars_os().any(|(name, value)| {
        let name = name.to_string_lossy();
        (name == "NVIDIA_TF32_OVERRIDE" || name.starts_with("CUBLAS_EMULATE_")) && value != "0"
    });
    SEEN.fetch_or(lowers, Relaxed) || lowers
}

#[inline]
fn check(api: &Cublas, function: &'static str, status: cublasStatus_t) -> Result<()> {
    if status == cublasStatus_t::CUBLAS_STATUS_SUCCESS {
        Ok(())
    } else {
        Err(failure(api, function, status))
    }
}

#[cold]
fn failure(api: &Cublas, function: &'static str, status: cublasStatus_t) -> Error {
    // SAFETY: cuBLAS returns a static string for any status.
    let text = api
        .cublasGetStatusString
        .map_or(c"unknown error", |describe| unsafe { CStr::from_ptr(describe(status)) });
    ErrorKind::Cuda { function, code: status.0.into(), message: text.to_string_lossy().into() }
        .into()
}
