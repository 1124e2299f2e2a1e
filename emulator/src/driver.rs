//! The part of the CUDA driver that ferroblas uses. Work is done as soon as it is enqueued.

mod module;

use std::ffi::{CStr, c_char, c_int, c_uchar, c_uint, c_void};
use std::ptr;
use std::time::Instant;

use ferroblas_cuda_sys::driver::{
    CU_STREAM_PER_THREAD, CUDA_MEMCPY2D, CUcontext, CUdevice, CUdevice_attribute as Attribute,
    CUdeviceptr, CUevent, CUevent_flags, CUfunction, CUfunction_attribute as FunctionAttribute,
    CUjit_option, CUlaunchConfig, CUmemPool_attribute, CUmemPoolProps, CUmemoryPool, CUmemorytype,
    CUmodule, CUresult, CUstream, Driver,
};
use ferroblas_kernels::Geometry;

use self::module::Module;
use crate::device::{self, Handles, IS_CURRENT, require_context};
use crate::error::{Cause, Result, describe, refuse, report, require};
use crate::memory::{self, Space};

const NAME: &CStr = c"ferroblas emulator";
const CUDA_VERSION: c_int = 13_000;
const CONTEXT: CUcontext = ptr::dangling_mut();

static STREAMS: Handles<()> = Handles::new();
static POOLS: Handles<()> = Handles::new();
static EVENTS: Handles<Event> = Handles::new();
static MODULES: Handles<Module> = Handles::new();

#[derive(Clone, Copy)]
struct Event {
    is_timed: bool,
    recorded: Option<Instant>,
}

fn status(failure: Option<Cause>) -> CUresult {
    match failure {
        None => CUresult::CUDA_SUCCESS,
        Some(Cause::InvalidValue) => CUresult::CUDA_ERROR_INVALID_VALUE,
        Some(Cause::InvalidHandle) => CUresult::CUDA_ERROR_INVALID_HANDLE,
        Some(Cause::NoContext) => CUresult::CUDA_ERROR_INVALID_CONTEXT,
        Some(Cause::OutOfMemory) => CUresult::CUDA_ERROR_OUT_OF_MEMORY,
        Some(Cause::Unsupported) => CUresult::CUDA_ERROR_NOT_SUPPORTED,
        Some(Cause::Fault) => CUresult::CUDA_ERROR_LAUNCH_FAILED,
    }
}

/// Refuses a stream that is neither alive nor one of the default ones.
pub fn check_stream(stream: CUstream) -> Result {
    if stream <= CU_STREAM_PER_THREAD { require_context() } else { STREAMS.get(stream) }
}

fn check_device(device: CUdevice) -> Result {
    device::limits()?;
    require!(device == 0);
    Ok(())
}

fn attribute(attribute: Attribute) -> Result<u32> {
    let limits = device::limits()?;
    Ok(match attribute {
        Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => limits.capability.0,
        Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => limits.capability.1,
        Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => limits.multiprocessors,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN => limits.shared_bytes,
        Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE => 4 << 20,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK
        | Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X
        | Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y => 1024,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z => 64,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X => i32::MAX as u32,
        Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y
        | Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z => u16::MAX.into(),
        _ => refuse!(Unsupported, "{attribute:?} is not emulated"),
    })
}

/// One end of a copy, which may be ordinary host memory.
fn copy_end(address: CUdeviceptr, bytes: usize) -> Result<*mut u8> {
    if memory::space_of(address as usize).is_some() {
        memory::check(address as usize, bytes)?;
    }
    Ok(ptr::with_exposed_provenance_mut(address as usize))
}

/// Exports functions, after checking their signatures against the bindings.
macro_rules! export {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> CUresult {
            const _: fn(&mut Driver) = |bindings| bindings.$name = Ok($name);
            let call = || {
                // SAFETY: the caller keeps to the driver's documentation of this function.
                unsafe { $body };
                Ok(())
            };
            status(report(stringify!($name), call()))
        }
    )*};
}

export! {
    fn cuInit(flags: c_uint) {
        require!(flags == 0);
        device::initialise()?
    }
    fn cuDriverGetVersion(version: *mut c_int) { *version = CUDA_VERSION }
    fn cuGetErrorString(code: CUresult, text: *mut *const c_char) {
        *text = describe(|cause| status(Some(cause)) == code)
    }

    fn cuDeviceGetCount(count: *mut c_int) { *count = device::limits().map(|_| 1)? }
    fn cuDeviceGet(device: *mut CUdevice, index: c_int) {
        check_device(index)?;
        *device = index
    }
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice) {
        check_device(device)?;
        require!(len > NAME.count_bytes() as c_int);
        name.copy_from(NAME.as_ptr(), NAME.count_bytes() + 1)
    }
    fn cuDeviceGetAttribute(value: *mut c_int, which: Attribute, device: CUdevice) {
        check_device(device)?;
        *value = attribute(which)? as c_int
    }
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) {
        check_device(device)?;
        *bytes = memory::CAPACITY
    }

    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) {
        check_device(device)?;
        *context = CONTEXT
    }
    fn cuCtxGetCurrent(context: *mut CUcontext) {
        *context = if IS_CURRENT.get() { CONTEXT } else { ptr::null_mut() }
    }
    fn cuCtxSetCurrent(context: CUcontext) {
        require!(context == CONTEXT || context.is_null());
        IS_CURRENT.set(context == CONTEXT)
    }
    fn cuCtxSynchronize() { require_context()? }

    fn cuStreamCreate(stream: *mut CUstream, _flags: c_uint) { *stream = STREAMS.create(())? }
    fn cuStreamDestroy_v2(stream: CUstream) { STREAMS.destroy(stream)? }
    fn cuStreamSynchronize(stream: CUstream) { check_stream(stream)? }
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, _flags: c_uint) {
        check_stream(stream).and(EVENTS.get(event))?
    }

    fn cuEventCreate(event: *mut CUevent, flags: c_uint) {
        let is_timed = flags & CUevent_flags::CU_EVENT_DISABLE_TIMING.0 == 0;
        *event = EVENTS.create(Event { is_timed, recorded: None })?
    }
    fn cuEventDestroy_v2(event: CUevent) { EVENTS.destroy(event)? }
    fn cuEventQuery(event: CUevent) { EVENTS.get(event)? }
    fn cuEventSynchronize(event: CUevent) { EVENTS.get(event)? }
    fn cuEventRecord(event: CUevent, stream: CUstream) {
        check_stream(stream)?;
        EVENTS.update(event, |event| event.recorded = event.is_timed.then(Instant::now))?
    }
    fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent) {
        let Some((start, end)) = EVENTS.get(start)?.recorded.zip(EVENTS.get(end)?.recorded) else {
            refuse!(InvalidHandle, "an event is untimed or has not been recorded")
        };
        let (ahead, behind) = (end.duration_since(start), start.duration_since(end));
        *milliseconds = (ahead.as_secs_f32() - behind.as_secs_f32()) * 1e3
    }

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        require_context()?;
        (*free, *total) = (memory::free_bytes(), memory::CAPACITY)
    }
    fn cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps) {
        check_device((*properties).location.id)?;
        *pool = POOLS.create(())?
    }
    fn cuMemPoolSetAttribute(pool: CUmemoryPool, _which: CUmemPool_attribute, _value: *mut c_void) {
        POOLS.get(pool)?
    }
    fn cuMemPoolGetAttribute(pool: CUmemoryPool, which: CUmemPool_attribute, value: *mut c_void) {
        require!(which == CUmemPool_attribute::CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
        *value.cast() = POOLS.get(pool).map(|()| (memory::CAPACITY - memory::free_bytes()) as u64)?
    }
    fn cuMemPoolTrimTo(pool: CUmemoryPool, _kept: usize) { POOLS.get(pool)? }
    fn cuMemAllocFromPoolAsync(
        address: *mut CUdeviceptr, bytes: usize, pool: CUmemoryPool, stream: CUstream,
    ) {
        check_stream(stream).and(POOLS.get(pool))?;
        *address = memory::allocate(Space::Device, bytes)?.addr() as CUdeviceptr
    }
    fn cuMemFreeAsync(address: CUdeviceptr, stream: CUstream) {
        check_stream(stream)?;
        memory::free(Space::Device, address as usize)?
    }
    fn cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, _flags: c_uint) {
        require_context()?;
        *address = memory::allocate(Space::Pinned, bytes)?.cast()
    }
    fn cuMemFreeHost(address: *mut c_void) {
        require_context()?;
        memory::free(Space::Pinned, address.addr())?
    }
    fn cuMemsetD8Async(address: CUdeviceptr, byte: c_uchar, bytes: usize, stream: CUstream) {
        check_stream(stream)?;
        if bytes > 0 {
            memory::check(address as usize, bytes)?;
            copy_end(address, bytes)?.write_bytes(byte, bytes);
        }
    }
    fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        check_stream(stream)?;
        require!(to.abs_diff(from) >= bytes as u64, "the two ranges overlap");
        copy_end(to, bytes)?.copy_from_nonoverlapping(copy_end(from, bytes)?, bytes)
    }
    fn cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream) {
        check_stream(stream)?;
        let (copy, bytes) = (&*copy, (*copy).WidthInBytes);
        require!([copy.srcMemoryType, copy.dstMemoryType] == [CUmemorytype::CU_MEMORYTYPE_UNIFIED; 2]);
        require!(bytes > 0 && bytes <= copy.srcPitch.min(copy.dstPitch));
        for run in 0..copy.Height {
            let from = copy_end(copy.srcDevice + (run * copy.srcPitch) as u64, bytes)?;
            let to = copy_end(copy.dstDevice + (run * copy.dstPitch) as u64, bytes)?;
            to.copy_from_nonoverlapping(from, bytes);
        }
    }

    fn cuModuleLoadDataEx(
        module: *mut CUmodule, ptx: *const c_void,
        _count: c_uint, _options: *mut CUjit_option, _values: *mut *mut c_void,
    ) {
        *module = MODULES.create(Module::load(&CStr::from_ptr(ptx.cast()).to_string_lossy())?)?
    }
    fn cuModuleUnload(module: CUmodule) { MODULES.destroy(module)? }
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char) {
        let name = CStr::from_ptr(name).to_string_lossy();
        require!(name == MODULES.get(module)?.name.to_string(), "the module has no {name}");
        *function = module.cast()
    }
    fn cuFuncGetAttribute(value: *mut c_int, which: FunctionAttribute, function: CUfunction) {
        MODULES.get(function)?;
        *value = match which {
            FunctionAttribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => 0,
            FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => 1024,
            _ => refuse!(Unsupported, "{which:?} is not emulated"),
        }
    }
    fn cuFuncSetAttribute(function: CUfunction, which: FunctionAttribute, bytes: c_int) {
        require!(which == FunctionAttribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
        require!(bytes as u32 <= device::limits()?.shared_bytes);
        MODULES.update(function, |module| module.max_shared_bytes = bytes as u32)?
    }
    fn cuLaunchKernelEx(
        config: *const CUlaunchConfig, function: CUfunction,
        parameters: *mut *mut c_void, extra: *mut *mut c_void,
    ) {
        let CUlaunchConfig { gridDimX: blocks, blockDimX: threads, sharedMemBytes: shared_bytes, .. } = *config;
        let CUlaunchConfig { gridDimY, gridDimZ, blockDimY, blockDimZ, hStream, .. } = *config;
        check_stream(hStream)?;
        require!([gridDimY, gridDimZ, blockDimY, blockDimZ] == [1; 4] && extra.is_null());
        MODULES.get(function)?.launch(*parameters, Geometry { blocks, threads, shared_bytes })?
    }
}
