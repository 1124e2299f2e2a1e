//! Why a call into the emulated libraries failed.

use std::ffi::c_char;

/// The classes of failure that both libraries have a status code for.
#[derive(Clone, Copy)]
pub enum Cause {
    InvalidValue,
    InvalidHandle,
    NoContext,
    OutOfMemory,
    Unsupported,
    /// What a GPU would find out, if at all, only while it runs the work.
    Fault,
}

pub struct Error(pub Cause, pub String);

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Returns an error of the given [`Cause`].
macro_rules! refuse {
    ($cause:ident, $($reason:tt)+) => {
        return Err($crate::error::Error($crate::error::Cause::$cause, format!($($reason)+)))
    };
}

/// Refuses a value for which the condition does not hold.
macro_rules! require {
    ($condition:expr) => {
        $crate::error::require!($condition, "expected {}", stringify!($condition))
    };
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            $crate::error::refuse!(InvalidValue, $($reason)+);
        }
    };
}

pub(crate) use {refuse, require};

/// Prints the reason for a failure of `function`, as a status code cannot carry it.
pub fn report(function: &str, result: Result) -> Option<Cause> {
    let Error(cause, reason) = result.err()?;
    eprintln!("ferroblas emulator: {function}: {reason}");
    Some(cause)
}

/// The words for the first cause that `matches`.
pub fn describe(matches: impl Fn(Cause) -> bool) -> *const c_char {
    let texts = [
        (Cause::InvalidValue, c"invalid argument"),
        (Cause::InvalidHandle, c"invalid resource handle"),
        (Cause::NoContext, c"invalid device context"),
        (Cause::OutOfMemory, c"out of memory"),
        (Cause::Unsupported, c"operation not supported"),
        (Cause::Fault, c"the emulator found a fault, and printed it to standard error"),
    ];
    let found = texts.into_iter().find(|&(cause, _)| matches(cause));
    found.map_or(c"not a failure of the emulator", |(_, text)| text).as_ptr()
}
