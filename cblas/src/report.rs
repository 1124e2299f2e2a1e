//! How illegal arguments and failures are reported, since the BLAS returns no status.

use std::ffi::{CStr, c_char, c_int};
use std::fmt::Display;
use std::hint::black_box;
use std::io::{self, Write};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{process, slice};

use crate::argument::Illegal;

/// The length at which the reference cuts a routine's name.
const LONGEST_NAME: usize = 32;

/// Tells a handler written for the reference CBLAS to renumber arguments. It is cleared before each
/// report, because the position is always the true one.
#[unsafe(no_mangle)]
pub static RowMajorStrg: AtomicI32 = AtomicI32::new(0);

/// Unused; programs written for the reference CBLAS may refer to it.
#[unsafe(no_mangle)]
pub static CBLAS_CallFromC: AtomicI32 = AtomicI32::new(0);

/// Prints that argument number `position` of the routine `name` is illegal, and returns. A program
/// that defines this symbol gets the reports instead.
///
/// # Safety
/// `name` has `len` characters or ends in a NUL, and `position` points to an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xerbla_(name: *const c_char, position: *const c_int, len: usize) {
    // C callers often leave out the length, and older Fortran passes only its low half.
    let len = (len as u32 as usize).min(LONGEST_NAME);
    // SAFETY: the caller's.
    let (name, position) = unsafe {
        let len = (0..len).take_while(|&i| *name.add(i) != 0).count();
        (String::from_utf8_lossy(slice::from_raw_parts(name.cast(), len)), *position)
    };
    warn(format_args!("argument {position} of {} is illegal", name.trim_end()));
}

/// [`xerbla_`] for languages that have no Fortran strings.
///
/// # Safety
/// `len` and `position` point to integers, and `name` has `len` characters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xerbla_array_(
    name: *const c_char,
    len: *const c_int,
    position: *const c_int,
) {
    // SAFETY: the caller's.
    unsafe {
        let name = slice::from_raw_parts(name.cast(), usize::try_from(*len).unwrap_or(0));
        call_xerbla(name, *position);
    }
}

/// Passes a report from a CBLAS routine on to [`xerbla_`], ignoring the format and what follows
/// it. A program that defines this symbol gets the reports instead.
///
/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cblas_xerbla(
    position: c_int,
    name: *const c_char,
    _format: *const c_char,
) {
    // SAFETY: the caller's.
    call_xerbla(unsafe { CStr::from_ptr(name) }.to_bytes(), position);
}

/// Whether two letters are the same in either case.
///
/// # Safety
/// Both point to a character.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lsame_(a: *const c_char, b: *const c_char) -> c_int {
    // SAFETY: the caller's.
    unsafe { (*a.cast::<u8>()).eq_ignore_ascii_case(&*b.cast()) }.into()
}

/// Reports an argument of the function `symbol`, which ends in a NUL, to its interface's handler.
#[cold]
pub fn illegal(symbol: &str, Illegal(position): Illegal) {
    if let Some(name) = symbol.as_bytes().strip_suffix(b"_\0") {
        return call_xerbla(&name.to_ascii_uppercase(), position);
    }
    RowMajorStrg.store(0, Ordering::Relaxed);
    // SAFETY: both strings end in a NUL.
    unsafe {
        replaceable(cblas_xerbla as unsafe extern "C" fn(_, _, _))(
            position,
            symbol.as_ptr().cast(),
            c"".as_ptr(),
        )
    }
}

/// Handlers expect at least six characters, padded with blanks, and those in C a NUL after them.
fn call_xerbla(name: &[u8], position: c_int) {
    let mut padded = [0; LONGEST_NAME + 1];
    let len = name.len().min(LONGEST_NAME);
    padded[..6].fill(b' ');
    padded[..len].copy_from_slice(&name[..len]);
    // SAFETY: the name has that many characters.
    unsafe {
        replaceable(xerbla_ as unsafe extern "C" fn(_, _, _))(
            padded.as_ptr().cast(),
            &raw const position,
            len.max(6),
        )
    }
}

/// Hides a handler from the optimiser, so that the call goes wherever the linker binds its symbol.
fn replaceable<F>(handler: F) -> F {
    black_box(handler)
}

/// Writes a line to standard error.
#[cold]
pub fn warn(message: impl Display) {
    // One write keeps the lines of several ranks apart, and unlike `eprintln!` it cannot panic.
    _ = io::stderr().write_all(format!("ferroblas: {message}\n").as_bytes());
}

/// Ends the program, for a call that cannot give its result.
#[cold]
pub fn fail(reason: &dyn Display) -> ! {
    warn(reason);
    process::exit(1)
}
