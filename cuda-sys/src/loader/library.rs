//! A loaded library, and the table of its functions.

use std::path::{Path, PathBuf};

use super::MissingSymbol;

/// A library that has been loaded and is never unloaded.
#[derive(Debug)]
pub struct Library {
    handle: libloading::Library,
    path: PathBuf,
    major: Option<u32>,
}

impl Library {
    /// CUDA's threads and exit handlers run its code until the process ends.
    pub(super) fn leak(
        handle: libloading::Library,
        path: PathBuf,
        major: Option<u32>,
    ) -> &'static Self {
        Box::leak(Box::new(Self { handle, path, major }))
    }

    /// The file that was loaded: a bare name if the system's loader found it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The major version of the toolkit that the library is part of; `None` for the driver.
    pub fn major(&self) -> Option<u32> {
        self.major
    }

    /// The address of a function whose binding holds from the major version `since` on.
    #[doc(hidden)]
    pub fn function(
        &'static self,
        name: &'static str,
        since: Option<u32>,
    ) -> Result<unsafe extern "C" fn(), MissingSymbol> {
        let missing = |needs_major| MissingSymbol { name, library: self, needs_major };
        if self.major < since {
            return Err(missing(since));
        }
        // SAFETY: the address outlives the borrow as the library is never unloaded, and whoever
        // calls it vouches for the signature.
        unsafe { self.handle.get(name) }.map(|symbol| *symbol).map_err(|_| missing(None))
    }
}

/// Declares a struct with a field for each function of a library.
#[doc(hidden)]
#[macro_export]
macro_rules! function_table {
    (
        $table:ident:
        $($name:ident $(since $major:literal)?: fn($($parameter:ident: $type:ty),*) $(-> $output:ty)?;)*
    ) => {
        /// The library's functions, each under the name of its symbol, or why it cannot be called.
        #[allow(missing_docs, non_snake_case, clippy::type_complexity)]
        #[non_exhaustive]
        pub struct $table {
            /// Where the functions come from.
            pub library: &'static $crate::loader::Library,
            $(
                $(#[doc = concat!("Needs CUDA ", $major, ".")])?
                pub $name: Result<
                    unsafe extern "C" fn($($parameter: $type),*) $(-> $output)?,
                    $crate::MissingSymbol,
                >,
            )*
        }

        impl $table {
            #[allow(clippy::missing_transmute_annotations)]
            pub(crate) fn resolve(library: &'static $crate::loader::Library) -> Self {
                Self {
                    library,
                    $($name: match library.function(stringify!($name), None$(.or(Some($major)))?) {
                        // SAFETY: the field has the signature that the header gives this symbol.
                        Ok(function) => Ok(unsafe { ::core::mem::transmute(function) }),
                        Err(missing) => Err(missing),
                    },)*
                }
            }
        }

        impl ::core::fmt::Debug for $table {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(stringify!($table)).field("library", self.library).finish_non_exhaustive()
            }
        }
    };
}
