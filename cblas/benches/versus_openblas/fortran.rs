//! Calls through the Fortran ABI, whose arguments are all addresses, into either library.

use std::ffi::{CStr, c_char, c_int};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use ferroblas::{Real, Scalar};

use crate::case::Case;
use crate::common::{Call, Function, address, number};
use crate::data::{COS, Data, ROTATION_LEN, SIN};

/// Its symbols are local to it, and this program exports none, so neither library calls the other.
pub struct OpenBlas(libloading::Library);

impl OpenBlas {
    pub fn load(path: &Path, threads: u16) -> Result<Self> {
        // SAFETY: the library is OpenBLAS, in which the function has this signature.
        unsafe {
            let library = libloading::Library::new(path)?;
            library.get::<extern "C" fn(c_int)>("openblas_set_num_threads")?(threads.into());
            Ok(Self(library))
        }
    }

    /// Its version, and the processor that its kernels were chosen for.
    pub fn configuration(&self) -> Result<String> {
        // SAFETY: the function has this signature, and returns a static string.
        unsafe {
            let text = self.0.get::<extern "C" fn() -> *const c_char>("openblas_get_config")?();
            Ok(CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }

    pub fn function(&self, symbol: &str) -> Result<Function> {
        // SAFETY: the address is only called with the routine's own signature.
        Ok(*unsafe { self.0.get(symbol) }.with_context(|| format!("OpenBLAS has no {symbol}"))?)
    }
}

/// Times `calls` calls.
///
/// # Safety
/// `function` is the routine of `case`, with 32-bit integers, and `data` was made for the case.
pub unsafe fn time<T: Scalar>(
    function: Function,
    case: &Case,
    data: &mut Data<T>,
    calls: usize,
) -> Duration {
    let k = case.bandwidth.unwrap_or(0);
    let [n, k, band, inc] = [data.order, k, 2 * k + 1, data.increment].map(|size| size as c_int);
    let (real, param) = (data.real_alpha(), [-1.0, COS, -SIN, SIN, COS].map(T::Real::from_f64));
    let c = data.c.as_mut_ptr();
    let output = |offset| c.wrapping_add(offset).cast_const().cast();
    let argument = |name: &str| match name {
        "m" | "n" | "depth" | "lda" | "ldb" | "ldc" => address(&n),
        "k" => address(&k),
        "band" => address(&band),
        "inc" => address(&inc),
        "alpha" => address(&data.alpha),
        "beta" => address(&data.beta),
        "real" => address(&real),
        "param" => address(&param),
        "cos" => address(&param[1]),
        "sin" => address(&param[3]),
        "a" | "ap" => data.a.as_ptr().cast(),
        "b" | "x" => data.b.as_ptr().cast(),
        "y" => data.b[data.span()..].as_ptr().cast(),
        "c" | "cm" | "cp" => output(0),
        "d" => output(data.span()),
        _ => output(name[1..].parse().expect("the others are elements of c")),
    };
    let arguments = case.routine.addresses(&case.flags, argument);
    let (call, initial) =
        (Call { function, arguments: &arguments, calls }, data.initial_c.as_ptr());
    // SAFETY: the caller's; each function is given its own type of result.
    unsafe {
        match case.routine.name {
            "amax" => call.repeat(|index: c_int| *c = number(index.into(), 0.0)),
            "asum" | "nrm2" => call.repeat(|value| *c = T::from_real(value)),
            "dot" | "dotc" => call.repeat(|value| *c = value),
            "rotg" | "rotmg" => {
                let mut results = [T::ZERO; 2];
                c.copy_from(initial, ROTATION_LEN);
                let time = call.repeat(|()| {
                    results = [*c, *c.add(1)];
                    c.copy_from(initial, 4);
                });
                *c.cast() = results;
                time
            }
            _ => call.repeat(drop::<()>),
        }
    }
}
