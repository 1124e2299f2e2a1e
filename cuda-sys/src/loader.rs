//! Finds and loads NVIDIA's libraries.
//!
//! The places, in order:
//!
//! 1. each directory in `FERROBLAS_CUDA_DIR`, a list in the form of `PATH`;
//! 2. the system loader's own path (`LD_LIBRARY_PATH` and `ld.so.cache`; `PATH` on Windows);
//! 3. except for the driver, the toolkits at `CUDA_PATH`, `CUDA_HOME`, `/usr/local/cuda` and
//!    `/opt/cuda`.
//!
//! The first place that has the library wins, and within a place CUDA 13 comes before CUDA 12. A
//! major version that is too new for the installed driver is passed over.

mod error;
mod library;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};

use self::error::Attempt;
pub use self::error::{LoadError, MissingSymbol};
pub use self::library::Library;

const DIRECTORIES_VARIABLE: &str = "FERROBLAS_CUDA_DIR";
const TOOLKIT_VARIABLES: [&str; 2] = ["CUDA_PATH", "CUDA_HOME"];
const TOOLKITS: &[&str] = if cfg!(windows) { &[] } else { &["/usr/local/cuda", "/opt/cuda"] };
const TOOLKIT_FOLDERS: [&str; 2] =
    if cfg!(windows) { [r"bin\x64", "bin"] } else { ["lib64", "lib"] };

/// A library to look for. Not a stable interface: it is public for `ferroblas-cublas-sys`.
#[doc(hidden)]
pub struct Wanted {
    pub name: &'static str,
    /// In order of preference.
    pub candidates: &'static [Candidate],
    /// How to get the library: a sentence without its full stop.
    pub remedy: &'static str,
    /// Loads a path or a bare file name, or says why not.
    pub open: unsafe fn(&Path) -> Result<libloading::Library, String>,
}

/// One version of a library.
#[doc(hidden)]
pub struct Candidate {
    /// The major version of the toolkit that it is part of; `None` for the driver.
    pub major: Option<u32>,
    pub linux: &'static str,
    pub windows: &'static str,
}

impl Wanted {
    /// Loads the first candidate that works, for the rest of the process's life.
    ///
    /// # Safety
    ///
    /// `open` may be called, on any thread, on files with the candidates' names.
    pub unsafe fn find(&self) -> Result<&'static Library, LoadError> {
        let is_in_toolkit = self.candidates.iter().any(|candidate| candidate.major.is_some());
        let driver_major = is_in_toolkit.then(crate::driver::newest_major).flatten();

        let mut attempts = Vec::new();
        let mut usable = Vec::new();
        for candidate in self.candidates {
            let file = if cfg!(windows) { candidate.windows } else { candidate.linux };
            match candidate.major.zip(driver_major) {
                Some((needed, driver_major)) if needed > driver_major => {
                    attempts.push(Attempt::TooNew { file, driver_major });
                }
                _ => usable.push((file, candidate.major)),
            }
        }

        for directory in directories(is_in_toolkit) {
            for &(file, major) in &usable {
                let path = directory.join(file);
                // SAFETY: the caller's.
                match unsafe { (self.open)(&path) } {
                    Ok(handle) => return Ok(Library::leak(handle, path, major)),
                    Err(reason) => attempts.push(Attempt::Failed { path, reason }),
                }
            }
        }
        Err(LoadError { name: self.name, remedy: self.remedy, attempts: attempts.into() })
    }
}

/// Where to look. The empty path stands for the system loader's search, which a bare name starts.
fn directories(is_in_toolkit: bool) -> Vec<PathBuf> {
    let is_set = |path: &PathBuf| !path.as_os_str().is_empty();
    let chosen = env::var_os(DIRECTORIES_VARIABLE).unwrap_or_default();
    let mut directories: Vec<_> = env::split_paths(&chosen).filter(is_set).collect();
    directories.push(PathBuf::new());
    if is_in_toolkit {
        let named = TOOLKIT_VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from);
        let toolkits = named.filter(is_set).chain(TOOLKITS.iter().map(PathBuf::from));
        directories.extend(toolkits.flat_map(|root| TOOLKIT_FOLDERS.map(|lib| root.join(lib))));
    }
    directories
}

/// Loads a path or a bare file name, or gives the system's reason for not doing so.
///
/// # Safety
///
/// The library's initialisers run.
#[doc(hidden)]
pub unsafe fn open(path: &Path) -> Result<libloading::Library, String> {
    // SAFETY: the caller vouches for the initialisers.
    unsafe { libloading::Library::new(path) }.map_err(|error| {
        let reason = error.source().unwrap_or(&error).to_string();
        // `dlerror` starts with the path, which the report already gives.
        reason.trim_start_matches(&format!("{}: ", path.display())).to_owned()
    })
}
