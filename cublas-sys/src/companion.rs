//! Keeps cuBLAS and cuBLASLt from the same toolkit.
//!
//! cuBLAS calls cuBLASLt through a private interface that changes between minor releases, yet names
//! it only by its major version. Left alone, the system's loader takes the first file of that name
//! on its path, which may be another toolkit's.

use std::path::Path;

use ferroblas_cuda_sys::loader::open;
use libloading::Library;

/// Loads cuBLAS with the cuBLASLt that lies beside it.
///
/// # Safety
///
/// The initialisers of both libraries run.
pub(crate) unsafe fn open_with_own_lt(path: &Path) -> Result<Library, String> {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let lt = path.with_file_name(file.replacen("cublas", "cublasLt", 1));
    let is_bare_name = path.components().count() == 1;
    let is_pair = !is_bare_name && path.exists() && lt.exists();

    // A library that is already loaded satisfies a dependency on its name, with no search.
    // SAFETY: the caller vouches for the initialisers.
    let _lt = is_pair
        .then(|| unsafe { open(&lt) })
        .transpose()
        .map_err(|why| format!("cuBLASLt: {why}"))?;
    // SAFETY: as above.
    let cublas = unsafe { open(path) }?;
    #[cfg(unix)]
    refuse_foreign_lt(&cublas)?;
    Ok(cublas)
}

/// Catches what loading in order cannot prevent, such as a cuBLASLt that the process already had.
#[cfg(unix)]
fn refuse_foreign_lt(cublas: &Library) -> Result<(), String> {
    // A lookup covers a library's dependencies, so the second finds the cuBLASLt that is in use.
    match (file_of(cublas, "cublasCreate_v2"), file_of(cublas, "cublasLtCreate")) {
        (Some(own), Some(lt)) if own.parent() != lt.parent() => {
            Err(format!("it would use {}, which is from another toolkit", lt.display()))
        }
        _ => Ok(()),
    }
}

/// The file that defines `symbol`, with links resolved.
#[cfg(unix)]
fn file_of(library: &Library, symbol: &str) -> Option<std::path::PathBuf> {
    use std::ffi::{CStr, OsStr, c_void};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: the address is only looked up, all zeros is a valid `Dl_info`, and a successful
    // `dladdr` gives a C string that lives as long as the library.
    let file = unsafe {
        let address = *library.get::<*const c_void>(symbol).ok()?;
        let mut info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?
    };
    Path::new(OsStr::from_bytes(file.to_bytes())).canonicalize().ok()
}
