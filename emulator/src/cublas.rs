//! The part of cuBLAS that ferroblas and its benchmark use, as plain loops.
//!
//! Arguments are refused as cuBLAS refuses them, and an operand that is misaligned or outside
//! device memory is a fault. Where cuBLAS is known to give an answer that ferroblas may not pass
//! on, so does this.

/// Exports a function whose `T` is `$scalar`, which the bindings call `$bound`.
macro_rules! symbol {
    ($name:ident<$scalar:ty as $bound:ty>($($parameter:ident: $type:ty),* $(,)?) $body:block) => {
        const _: fn(&ferroblas_cublas_sys::Cublas) = |bindings| {
            #[allow(dead_code)]
            type T = $bound;
            #[allow(dead_code)]
            type R = <$scalar as ferroblas_kernels::Scalar>::Real;
            let _: std::result::Result<unsafe extern "C" fn($($type),*) -> _, _> = bindings.$name;
        };
        const _: () = {
            #[allow(dead_code)]
            type T = $scalar;
            #[allow(dead_code)]
            type R = <$scalar as ferroblas_kernels::Scalar>::Real;

            #[unsafe(no_mangle)]
            #[allow(unused_unsafe)]
            unsafe extern "C" fn $name($($parameter: $type),*) -> $crate::cublas::Status {
                let call = || {
                    // SAFETY: operands are checked against device memory, which the caller leaves
                    // alone during the call, and the caller vouches for pointers to the host.
                    unsafe { $body };
                    Ok(())
                };
                $crate::cublas::status($crate::error::report(stringify!($name), call()))
            }
        };
    };
}

/// Exports functions that are the same for every scalar type.
macro_rules! functions {
    ($(fn $name:ident $parameters:tt $body:block)*) => {
        $(symbol!($name<f32 as f32> $parameters $body);)*
    };
}

/// Exports routines. Each has one or more rows of symbols for S, D, C and Z, with `_` for none,
/// and then its parameters and its body. `T` is the scalar type and `R` its real type; `with`
/// defines a variable that tells the rows apart.
///
/// `Int` and `Position` are `i64`, or `i32` in a row that ends in `: i32`. The body always gets an
/// `Int` as an `i64`.
macro_rules! routines {
    ($(
        $([$s:tt $d:tt $c:tt $z:tt $(: $int:ty)?] $(with $name:ident = $value:expr,)?)+
        fn $parameters:tt $body:block
    )*) => {$($(
        routines!(@one $s f32, f32, [$($int)?] $parameters {$(let $name = $value;)? $body});
        routines!(@one $d f64, f64, [$($int)?] $parameters {$(let $name = $value;)? $body});
        routines!(@one $c num_complex::Complex32, ferroblas_cublas_sys::cuComplex,
            [$($int)?] $parameters {$(let $name = $value;)? $body});
        routines!(@one $z num_complex::Complex64, ferroblas_cublas_sys::cuDoubleComplex,
            [$($int)?] $parameters {$(let $name = $value;)? $body});
    )+)*};
    (@one _ $($rest:tt)*) => {};
    (@one $name:ident $scalar:ty, $bound:ty, [] $($rest:tt)*) => {
        routines!(@one $name $scalar, $bound, [i64] $($rest)*);
    };
    (@one $name:ident $scalar:ty, $bound:ty, [$int:ty]
        ($state:ident, $($parameter:ident: $type:ty),* $(,)?) $body:block) => {
        #[allow(dead_code)]
        const _: () = {
            type Int = $int;
            type Position = $int;
            symbol!($name<$scalar as $bound>(handle: $crate::cublas::Handle, $($parameter: $type),*) {
                type Int = i64;
                $(let $parameter: $type = $parameter.into();)*
                let $state = $crate::cublas::HANDLES.get(handle)?;
                $body
            });
        };
    };
}

mod batched;
mod compute;
mod level1;
mod level2;
mod level3;
mod matrix;

use std::ffi::{c_char, c_int, c_void};

use ferroblas_cublas_sys::{
    cublasHandle_t as Handle, cublasMath_t, cublasPointerMode_t, cublasStatus_t as Status,
    cudaStream_t,
};

use crate::device::Handles;
use crate::driver::check_stream;
use crate::error::{Cause, Result, describe, refuse, require};
use crate::memory::{self, Space};

const VERSION: c_int = 130_100;
const WORKSPACE_ALIGNMENT: usize = 256;

static HANDLES: Handles<State> = Handles::new();

/// What a handle remembers.
#[derive(Clone, Copy)]
struct State {
    scalars_on_device: bool,
}

impl State {
    /// Reads a coefficient from where the pointer mode says it is.
    ///
    /// # Safety
    /// In host mode, `pointer` is valid.
    unsafe fn read<V: Copy>(self, pointer: *const V) -> Result<V> {
        // SAFETY: the pointer has been checked, or the caller vouches for it.
        self.check(pointer).map(|()| unsafe { *pointer })
    }

    /// Writes a result to where the pointer mode says it goes.
    ///
    /// # Safety
    /// As for [`State::read`].
    unsafe fn write<V>(self, pointer: *mut V, value: V) -> Result {
        // SAFETY: the pointer has been checked, or the caller vouches for it.
        self.check(pointer).map(|()| unsafe { pointer.write(value) })
    }

    fn check<V>(self, pointer: *const V) -> Result {
        require!(!pointer.is_null());
        if self.scalars_on_device {
            return check_elements(pointer.addr(), 1, size_of::<V>());
        }
        if memory::space_of(pointer.addr()) == Some(Space::Device) {
            refuse!(Fault, "the pointer mode is host, but {pointer:p} is device memory");
        }
        check_alignment(pointer.addr(), size_of::<V>())
    }
}

/// cuBLAS's complex types are aligned to their size, unlike Rust's.
fn check_alignment(address: usize, size: usize) -> Result {
    if !address.is_multiple_of(size) {
        refuse!(Fault, "{address:#x} is not aligned to {size} bytes");
    }
    Ok(())
}

/// Faults unless `count` elements of `size` bytes at `address` are aligned device memory.
fn check_elements(address: usize, count: usize, size: usize) -> Result {
    if count == 0 {
        return Ok(());
    }
    check_alignment(address, size).and(memory::check(address, count.saturating_mul(size)))
}

fn status(failure: Option<Cause>) -> Status {
    match failure {
        None => Status::CUBLAS_STATUS_SUCCESS,
        Some(Cause::InvalidValue) => Status::CUBLAS_STATUS_INVALID_VALUE,
        Some(Cause::InvalidHandle | Cause::NoContext) => Status::CUBLAS_STATUS_NOT_INITIALIZED,
        Some(Cause::OutOfMemory) => Status::CUBLAS_STATUS_ALLOC_FAILED,
        Some(Cause::Unsupported) => Status::CUBLAS_STATUS_NOT_SUPPORTED,
        Some(Cause::Fault) => Status::CUBLAS_STATUS_EXECUTION_FAILED,
    }
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusString(code: Status) -> *const c_char {
    describe(|cause| status(Some(cause)) == code)
}

functions! {
    fn cublasCreate_v2(handle: *mut Handle) {
        *handle = HANDLES.create(State { scalars_on_device: false })?
    }
    fn cublasDestroy_v2(handle: Handle) { HANDLES.destroy(handle)? }
    fn cublasGetVersion_v2(_handle: Handle, version: *mut c_int) { *version = VERSION }
    fn cublasSetStream_v2(handle: Handle, stream: cudaStream_t) {
        check_stream(stream).and(HANDLES.get(handle))?
    }
    fn cublasSetWorkspace_v2(handle: Handle, workspace: *mut c_void, bytes: usize) {
        require!(workspace.addr().is_multiple_of(WORKSPACE_ALIGNMENT));
        check_elements(workspace.addr(), bytes, 1).and(HANDLES.get(handle))?
    }
    fn cublasSetPointerMode_v2(handle: Handle, mode: cublasPointerMode_t) {
        let on_device = mode == cublasPointerMode_t::CUBLAS_POINTER_MODE_DEVICE;
        require!(on_device || mode == cublasPointerMode_t::CUBLAS_POINTER_MODE_HOST);
        HANDLES.update(handle, |state| state.scalars_on_device = on_device)?
    }
    fn cublasSetMathMode(handle: Handle, _mode: cublasMath_t) { HANDLES.get(handle)? }
}
