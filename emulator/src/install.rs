//! Makes a process load the emulator in place of NVIDIA's libraries.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, fs, io};

use crate::built;

/// Makes the emulator the only GPU of this test executable, and of the processes that it starts.
///
/// It links the emulator's dynamic library, which cargo has built for the executable, under the
/// names of the driver and of cuBLAS, and points `FERROBLAS_CUDA_DIR` at the links. Calls after
/// the first do nothing.
///
/// # Panics
/// If the dynamic library is missing, or the process has already looked for CUDA.
///
/// # Safety
/// The first call changes the environment: no other thread may be reading that meanwhile, except
/// through [`std::env`](mod@env).
pub unsafe fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let directory = make_links().expect("the build directory is writable");
        // SAFETY: the caller's.
        unsafe { env::set_var("FERROBLAS_CUDA_DIR", &directory) };
        let driver = ferroblas_cuda_sys::driver::load();
        assert!(
            driver.as_ref().is_ok_and(|driver| driver.library.path().starts_with(&directory)),
            "the emulator has to be installed before the first use of CUDA, which gave {driver:?}"
        );
    });
}

fn make_links() -> io::Result<PathBuf> {
    let library =
        built::file(&format!("{DLL_PREFIX}ferroblas_emulator"), DLL_SUFFIX).canonicalize()?;
    let directory = library.with_file_name("emulated-cuda");
    fs::create_dir_all(&directory)?;
    // Both names lead to one file, so it is loaded once and cuBLAS knows the driver's memory.
    for name in ["libcuda.so.1", "libcublas.so.13"] {
        match symlink(
            Path::new("..").join(library.file_name().unwrap_or_default()),
            directory.join(name),
        ) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
    }
    Ok(directory)
}
