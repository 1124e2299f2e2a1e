//! Why a library or one of its functions is not available.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{DIRECTORIES_VARIABLE, Library};

/// A library could not be loaded. The message lists every attempt and says what to do.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "cannot load {name}:\n{}{remedy}, or add the directory that holds the library to \
     {DIRECTORIES_VARIABLE}.",
    .attempts.iter().map(|attempt| format!("  {attempt}\n")).collect::<String>(),
)]
pub struct LoadError {
    pub(super) name: &'static str,
    pub(super) remedy: &'static str,
    pub(super) attempts: Arc<[Attempt]>,
}

#[derive(Debug)]
pub(super) enum Attempt {
    TooNew { file: &'static str, driver_major: u32 },
    Failed { path: PathBuf, reason: String },
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooNew { file, driver_major } => {
                write!(f, "{file}: not tried, as the driver supports only CUDA {driver_major}")
            }
            Self::Failed { path, reason } if path.components().count() == 1 => {
                write!(f, "{} on the system's library path: {reason}", path.display())
            }
            Self::Failed { path, reason } => write!(f, "{}: {reason}", path.display()),
        }
    }
}

/// A function that cannot be called in the library that was loaded.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub struct MissingSymbol {
    pub(super) name: &'static str,
    pub(super) library: &'static Library,
    /// The major version that the binding is for, if the library's is older.
    pub(super) needs_major: Option<u32>,
}

impl MissingSymbol {
    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl fmt::Display for MissingSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, library) = (self.name, self.library.path().display());
        match self.needs_major {
            Some(major) => {
                write!(f, "`{name}` is bound with CUDA {major}'s ABI, which {library} lacks")
            }
            None => write!(f, "{library} does not export `{name}`; a newer release may"),
        }
    }
}
