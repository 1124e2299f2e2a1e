//! Calls into the driver, with its status codes turned into errors.

use std::ffi::CStr;
use std::fmt::Display;
use std::ptr;

use ferroblas_cuda_sys::driver::{self, CUresult, Driver};

use crate::{Error, ErrorKind, Result};

/// Calls a driver function, which takes an `unsafe` block, and gives a `Result<()>`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::driver::api().and_then(|api| match api.$function {
            Ok(function) => $crate::cuda::driver::check(stringify!($function), function($($argument),*)),
            Err(_) => Err($crate::cuda::missing("the CUDA driver", stringify!($function))),
        })
    };
}

pub(super) use call;

#[inline]
pub(super) fn api() -> Result<&'static Driver> {
    driver::load().map_err(unavailable)
}

#[inline]
pub(super) fn check(function: &'static str, status: CUresult) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(function, status)) }
}

#[cold]
fn failure(function: &'static str, status: CUresult) -> Error {
    let mut text = ptr::null();
    if let Ok(Driver { cuGetErrorString: Ok(describe), .. }) = api() {
        // SAFETY: the driver stores a static string or null.
        let _ = unsafe { describe(status, &mut text) };
    }
    // SAFETY: as above.
    let text = if text.is_null() { c"unknown error" } else { unsafe { CStr::from_ptr(text) } };
    ErrorKind::Cuda { function, code: status.0.into(), message: text.to_string_lossy().into() }
        .into()
}

/// Whether the driver reported `status`.
pub(super) fn is_status(error: &Error, status: CUresult) -> bool {
    matches!(error.kind(), ErrorKind::Cuda { code, .. } if *code == i64::from(status.0))
}

/// Tells a machine with no GPU from one whose GPU cannot be used.
pub(crate) fn means_no_gpu(error: &Error) -> bool {
    driver::load().is_err() || is_status(error, CUresult::CUDA_ERROR_NO_DEVICE)
}

/// A `Drop` has nobody to tell, and after a device fault or at exit every call fails.
pub(crate) fn release(result: Result<()>) {
    if let Err(error) = result {
        log::debug!("releasing a CUDA resource: {error}");
    }
}

#[cold]
pub(crate) fn unavailable(reason: impl Display) -> Error {
    ErrorKind::Unavailable(reason.to_string()).into()
}

#[cold]
pub(crate) fn missing(library: &str, function: &str) -> Error {
    unavailable(format_args!("{library} has no {function}; install version 12.0 or newer"))
}
