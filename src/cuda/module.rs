//! Loading PTX and finding its kernels.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use ferroblas_cuda_sys::driver::{CUfunction, CUfunction_attribute, CUjit_option, CUmodule};

use super::Device;
use super::driver::{call, release};
use crate::error::{invalid, require};
use crate::{ErrorKind, Result};

/// Kernels compiled for one GPU.
#[derive(Clone, Debug)]
pub struct Module(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    raw: CUmodule,
    device: Device,
}

// SAFETY: modules and their functions may be used from any thread.
unsafe impl Send for Loaded {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loaded {}

impl Module {
    /// Compiles `ptx`. The error of a failed compilation holds the compiler's messages.
    pub fn load(device: Device, ptx: &CStr) -> Result<Self> {
        // The driver tells binary images by their first bytes and would trust the sizes in them.
        require!(
            ptx.to_bytes().iter().take(4).all(|&byte| byte < 0x7f),
            "a module must be PTX text"
        );
        // SAFETY: it is text, and ends with NUL.
        unsafe { Self::load_image(device, ptx.to_bytes_with_nul()) }
    }

    /// # Safety
    /// `image` is text that ends with NUL, or a whole cubin.
    pub(super) unsafe fn load_image(device: Device, image: &[u8]) -> Result<Self> {
        let _current = device.enter()?;
        let (mut raw, mut log) = (ptr::null_mut(), [0_u8; 4096]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        // SAFETY: the caller vouches for the image, and the options describe the local log buffer.
        let loaded = unsafe {
            call!(cuModuleLoadDataEx(
                &mut raw,
                image.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr()
            ))
        };
        loaded.map_err(|error| {
            let mut kind = error.kind().clone();
            if let (ErrorKind::Cuda { message, .. }, Ok(log)) =
                (&mut kind, CStr::from_bytes_until_nul(&log))
            {
                *message = format!("{message}\n{}", log.to_string_lossy()).trim_end().into();
            }
            kind
        })?;
        Ok(Self(Arc::new(Loaded { raw, device })))
    }

    /// The kernel called `name`, allowed all the shared memory that the GPU offers.
    pub fn function(&self, name: &str) -> Result<Function> {
        let device = self.0.device;
        let _current = device.enter()?;
        let name = CString::new(name).map_err(|_| invalid!("{name:?} is not a kernel's name"))?;
        let mut raw = ptr::null_mut();
        // SAFETY: the module is alive and the pointer is to a local.
        unsafe { call!(cuModuleGetFunction(&mut raw, self.0.raw, name.as_ptr())) }?;
        let get = |attribute| {
            let mut value = 0;
            // SAFETY: as above.
            unsafe { call!(cuFuncGetAttribute(&mut value, attribute, raw)) }.map(|()| value as u32)
        };
        let max_threads = get(CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        let fixed_bytes = get(CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let max_shared_bytes = device.properties().max_shared_bytes.saturating_sub(fixed_bytes);
        let dynamic_size = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module is alive.
        unsafe { call!(cuFuncSetAttribute(raw, dynamic_size, max_shared_bytes as i32)) }?;
        Ok(Function { raw, module: self.clone(), max_threads, max_shared_bytes })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: no function is left to launch, and those launched are waited for.
        release(self.device.enter().and_then(|_current| unsafe {
            call!(cuCtxSynchronize()).and_then(|()| call!(cuModuleUnload(self.raw)))
        }));
    }
}

/// A kernel in a [`Module`], which it keeps loaded.
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) raw: CUfunction,
    module: Module,
    max_threads: u32,
    max_shared_bytes: u32,
}

// SAFETY: as for `Loaded`.
unsafe impl Send for Function {}
// SAFETY: as for `Loaded`.
unsafe impl Sync for Function {}

impl Function {
    /// The GPU that it was compiled for.
    pub fn device(&self) -> Device {
        self.module.0.device
    }

    /// The most threads in a block, which its registers or launch bounds may hold below the GPU's.
    pub fn max_threads(&self) -> u32 {
        self.max_threads
    }

    /// The most dynamic shared memory for a block: the GPU's, less what the kernel declares.
    pub fn max_shared_bytes(&self) -> u32 {
        self.max_shared_bytes
    }
}
