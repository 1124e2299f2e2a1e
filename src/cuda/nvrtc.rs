//! Compiling CUDA C with NVRTC, which is loaded on first use.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::LazyLock;
use std::{mem, ptr};

use ferroblas_cuda_sys::loader::{self, Candidate, Wanted};
use ferroblas_cuda_sys::{LoadError, MissingSymbol, function_table};

use super::{Device, Module, unavailable};
use crate::error::{invalid, require};
use crate::{ErrorKind, Result};

const WANTED: Wanted = Wanted {
    name: "NVRTC",
    candidates: &[
        Candidate { major: Some(13), linux: "libnvrtc.so.13", windows: "nvrtc64_130_0.dll" },
        Candidate { major: Some(12), linux: "libnvrtc.so.12", windows: "nvrtc64_120_0.dll" },
    ],
    remedy: "Install a CUDA toolkit that the driver supports, or NVIDIA's wheel \
             `nvidia-cuda-nvrtc` (CUDA 13) or `nvidia-cuda-nvrtc-cu12`",
    open: loader::open,
};

/// An `nvrtcResult`, which is 0 for success.
type Status = c_int;
/// An `nvrtcProgram`.
type Handle = *mut c_void;
/// A function that stores something about a program.
type Getter<T> = Result<unsafe extern "C" fn(Handle, *mut T) -> Status, MissingSymbol>;

function_table! {
    Nvrtc:
    nvrtcVersion: fn(major: *mut c_int, minor: *mut c_int) -> Status;
    nvrtcCreateProgram: fn(
        program: *mut Handle, source: *const c_char, name: *const c_char,
        header_count: c_int, headers: *const *const c_char, header_names: *const *const c_char
    ) -> Status;
    nvrtcDestroyProgram: fn(program: *mut Handle) -> Status;
    nvrtcCompileProgram: fn(program: Handle, count: c_int, options: *const *const c_char) -> Status;
    nvrtcGetProgramLogSize: fn(program: Handle, bytes: *mut usize) -> Status;
    nvrtcGetProgramLog: fn(program: Handle, log: *mut u8) -> Status;
    nvrtcGetCUBINSize: fn(program: Handle, bytes: *mut usize) -> Status;
    nvrtcGetCUBIN: fn(program: Handle, cubin: *mut u8) -> Status;
    nvrtcGetErrorString: fn(status: Status) -> *const c_char;
}

impl Module {
    /// Compiles CUDA C++ with NVRTC and its `options`, such as `-DTILE=16`. Declare kernels
    /// `extern "C"` to find them by name.
    ///
    /// The error of a failed compilation holds the compiler's messages; warnings are logged. Without
    /// NVRTC the error is [`ErrorKind::Unavailable`]. Needs the feature `nvrtc`.
    pub fn compile(device: Device, source: &str, options: &[&str]) -> Result<Self> {
        // Machine code, because a driver refuses the PTX of any NVRTC that is newer than it.
        let (major, minor) = device.properties().capability;
        let architecture = format!("--gpu-architecture=sm_{major}{minor}");
        let options = options
            .iter()
            .chain([&architecture.as_str()])
            .map(|it| c_string(it))
            .collect::<Result<Vec<_>>>()?;
        let cubin = Program::new(&c_string(source)?)?.compile(&options)?;
        require!(!cubin.is_empty(), "with these options NVRTC makes no machine code");
        // SAFETY: NVRTC made the cubin.
        unsafe { Self::load_image(device, &cubin) }
    }
}

struct Program {
    api: &'static Nvrtc,
    raw: Handle,
}

impl Program {
    fn new(source: &CStr) -> Result<Self> {
        static NVRTC: LazyLock<Result<Nvrtc, LoadError>> = LazyLock::new(|| {
            // SAFETY: a file of such a name is NVIDIA's library, which any thread may load.
            unsafe { WANTED.find() }.map(Nvrtc::resolve).inspect(Nvrtc::load_builtins)
        });
        let api = NVRTC.as_ref().map_err(unavailable)?;
        let create = api.nvrtcCreateProgram.map_err(unavailable)?;
        let (mut raw, name, none) = (ptr::null_mut(), c"source.cu", ptr::null());
        // SAFETY: the strings end with NUL, and the pointer is to a local.
        let status = unsafe { create(&mut raw, source.as_ptr(), name.as_ptr(), 0, none, none) };
        api.check("nvrtcCreateProgram", status, "").map(|()| Self { api, raw })
    }

    fn compile(&self, options: &[CString]) -> Result<Vec<u8>> {
        let Self { api, raw } = *self;
        let compile = api.nvrtcCompileProgram.map_err(unavailable)?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is alive, and there are so many strings that end with NUL.
        let status = unsafe { compile(raw, options.len() as c_int, options.as_ptr()) };

        let log =
            self.read("nvrtcGetProgramLog", api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog)?;
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        api.check("nvrtcCompileProgram", status, &log)?;
        if !log.is_empty() {
            log::warn!("{}", log.trim_end());
        }
        self.read("nvrtcGetCUBIN", api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
    }

    /// One of the compiler's outputs, from the pair of functions that give its size and contents.
    fn read(
        &self,
        name: &'static str,
        size: Getter<usize>,
        contents: Getter<u8>,
    ) -> Result<Vec<u8>> {
        let (size, contents) = (size.map_err(unavailable)?, contents.map_err(unavailable)?);
        let mut len = 0;
        // SAFETY: the program is alive and the pointer is to a local.
        self.api.check(name, unsafe { size(self.raw, &mut len) }, "")?;
        let mut bytes = vec![0; len];
        if len > 0 {
            // SAFETY: there is as much room as NVRTC asked for.
            self.api.check(name, unsafe { contents(self.raw, bytes.as_mut_ptr()) }, "")?;
        }
        Ok(bytes)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if let Ok(destroy) = self.api.nvrtcDestroyProgram {
            // SAFETY: this is the last use of the program.
            unsafe { destroy(&mut self.raw) };
        }
    }
}

impl Nvrtc {
    /// NVRTC asks the system for this companion by name, which does not find it in a wheel unless it
    /// is already loaded. If it is not beside NVRTC either, a compilation's messages say so.
    fn load_builtins(&self) {
        let Ok(version) = self.nvrtcVersion else { return };
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { version(&mut major, &mut minor) };
        let file = if cfg!(windows) {
            format!("nvrtc-builtins64_{major}{minor}.dll")
        } else {
            format!("libnvrtc-builtins.so.{major}.{minor}")
        };
        // SAFETY: a file of this name is NVIDIA's library, which any thread may load.
        let _ = unsafe { loader::open(&self.library.path().with_file_name(file)) }.map(mem::forget);
    }

    fn check(&self, function: &'static str, status: Status, log: &str) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let describe = self.nvrtcGetErrorString.map_err(unavailable)?;
        // SAFETY: NVRTC returns a static string for any status.
        let name = unsafe { CStr::from_ptr(describe(status)) }.to_string_lossy();
        let message = format!("{name}\n{log}").trim_end().into();
        Err(ErrorKind::Cuda { function, code: status.into(), message }.into())
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| invalid!("CUDA C and its options cannot hold NUL"))
}
