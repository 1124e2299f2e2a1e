//! Lists the GPUs through the driver API, or says why there are none.

use std::error::Error;
use std::ffi::CStr;
use std::process::ExitCode;
use std::ptr;

use ferroblas_cuda_sys::driver::{self, CUdevice_attribute, CUresult};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match list_devices() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("No GPU to list: {error}");
            ExitCode::FAILURE
        }
    }
}

fn list_devices() -> Result {
    let cuda = driver::load()?;
    let (mut version, mut count) = (0, 0);
    // SAFETY: each pointer is valid for a write.
    unsafe {
        check(cuda.cuInit?(0))?;
        check(cuda.cuDriverGetVersion?(&mut version))?;
        check(cuda.cuDeviceGetCount?(&mut count))?;
    }
    println!("The driver supports CUDA {}.{}.", version / 1000, version % 1000 / 10);

    for ordinal in 0..count {
        let (mut device, mut name, mut bytes, mut processors) = (0, [0_u8; 256], 0, 0);
        let attribute = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        // SAFETY: each pointer is valid for a write, and `name` is as long as is claimed.
        unsafe {
            check(cuda.cuDeviceGet?(&mut device, ordinal))?;
            check(cuda.cuDeviceGetName?(name.as_mut_ptr().cast(), name.len().try_into()?, device))?;
            check(cuda.cuDeviceTotalMem_v2?(&mut bytes, device))?;
            check(cuda.cuDeviceGetAttribute?(&mut processors, attribute, device))?;
        }
        let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy();
        println!("GPU {ordinal}: {name}, {processors} multiprocessors, {} MiB", bytes >> 20);
    }
    Ok(())
}

/// Turns a failure into the driver's own description of it.
fn check(status: CUresult) -> Result {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = ptr::null();
    // SAFETY: the pointer is valid for a write, and on success it is set to a static C string.
    unsafe {
        match driver::load()?.cuGetErrorString?(status, &mut text) {
            CUresult::CUDA_SUCCESS => Err(CStr::from_ptr(text).to_string_lossy().into()),
            _ => Err(format!("CUDA error {}", status.0).into()),
        }
    }
}
