//! The error type.

use std::fmt;

use crate::Singular;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and in which routine: `gemm: A is 3×4 but B is 5×2`.
#[derive(Clone)]
pub struct Error(Box<(Option<&'static str>, ErrorKind)>);

/// The cause of an [`Error`].
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is not acceptable. Nothing was changed.
    #[error("{0}")]
    Argument(String),
    /// An allocation failed. The handle still works.
    #[error("out of memory allocating {bytes} bytes")]
    OutOfMemory {
        /// The size of the request.
        bytes: usize,
    },
    /// A call failed after part of a large result, or of a list, had reached its place. After any other error,
    /// operands on the host are as they were.
    #[error("{0}, with the output partly written")]
    PartlyWritten(Error),
    /// A matrix of a batch has no inverse.
    #[error("{0}")]
    Singular(Singular),
    /// A CUDA library, or a function in it, is missing.
    #[error("{0}")]
    Unavailable(String),
    /// The CUDA driver, cuBLAS or NVRTC reported a failure, possibly of an earlier call.
    #[error("{function} failed with code {code}: {message}")]
    Cuda {
        /// The function that reported it.
        function: &'static str,
        /// Its `CUresult`, `cublasStatus_t` or `nvrtcResult`.
        code: i64,
        /// The library's own description, and a compiler's messages.
        message: String,
    },
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.1
    }

    /// The routine that failed, if it was one.
    pub fn routine(&self) -> Option<&'static str> {
        self.0.0
    }

    pub(crate) fn partly_written(self) -> Self {
        match self.kind() {
            ErrorKind::PartlyWritten(_) => self,
            _ => ErrorKind::PartlyWritten(self).into(),
        }
    }

    /// Blames `routine`, which is the outermost one when routines call each other.
    #[cold]
    pub(crate) fn during(mut self, routine: &'static str) -> Self {
        self.0.0 = Some(routine);
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new((None, kind)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.routine() {
            Some(routine) => write!(f, "{routine}: {}", self.kind()),
            None => self.kind().fmt(f),
        }
    }
}

/// The message again, because `main` and `unwrap` show this form to people.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// An [`ErrorKind::Argument`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => {
        $crate::Error::from($crate::ErrorKind::Argument(format!($($message)+)))
    };
}

/// Returns an [`ErrorKind::Argument`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::out_of_line(move || $crate::error::invalid!($($message)+)));
        }
    };
}

pub(crate) use {invalid, require};

/// Formatting takes the addresses of values, which would keep them in memory on the usual path too.
#[cold]
#[inline(never)]
pub(crate) fn out_of_line(error: impl FnOnce() -> Error) -> Error {
    error()
}

/// Unwraps the result of a view method's `try_` form.
#[track_caller]
#[inline(always)]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
