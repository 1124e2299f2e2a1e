//! GPUs, their properties, and the context and memory pool that each one gets.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};
use std::{fmt, mem, ptr};

use ferroblas_cuda_sys::driver::{
    CUcontext, CUdevice, CUdevice_attribute as Attribute, CUmemAllocationType, CUmemLocationType,
    CUmemPool_attribute, CUmemPoolProps, CUmemoryPool,
};

use super::driver::{call, release, unavailable};
use crate::Result;
use crate::error::require;

/// The newest CUDA version that the driver supports, major and minor.
pub fn driver_version() -> Result<(u32, u32)> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(cuDriverGetVersion(&mut version)) }?;
    Ok((version as u32 / 1000, version as u32 % 1000 / 10))
}

/// What a GPU is and what it allows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Properties {
    /// The product name.
    pub name: String,
    /// Compute capability, major and minor.
    pub capability: (u32, u32),
    /// Streaming multiprocessors.
    pub multiprocessors: u32,
    /// Device memory in bytes.
    pub memory_bytes: usize,
    /// L2 cache in bytes.
    pub l2_bytes: u32,
    /// The most shared memory that a block can ask for, in bytes.
    pub max_shared_bytes: u32,
    /// The most threads in a block.
    pub max_threads: u32,
    /// The largest block in each dimension.
    pub max_block: [u32; 3],
    /// The largest grid in each dimension.
    pub max_grid: [u32; 3],
}

/// A GPU. Its primary context, which other CUDA libraries share, lasts as long as the process.
#[derive(Clone, Copy)]
pub struct Device(&'static Shared);

struct Shared {
    index: usize,
    context: CUcontext,
    pool: CUmemoryPool,
    properties: Properties,
}

// SAFETY: contexts and pools may be used from any thread.
unsafe impl Sync for Shared {}

impl Device {
    /// The number of GPUs.
    pub fn count() -> Result<usize> {
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuInit(0)).and_then(|()| call!(cuDeviceGetCount(&mut count))) }?;
        Ok(count as usize)
    }

    /// GPU number `index`.
    pub fn get(index: usize) -> Result<Self> {
        static OPENED: Mutex<Vec<Device>> = Mutex::new(Vec::new());
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&device) = opened.iter().find(|device| device.index() == index) {
            return Ok(device);
        }
        let count = Self::count()?;
        require!(index < count, "there is no GPU {index}: the machine has {count}");
        let (major, minor) = driver_version()?;
        if major < 12 {
            return Err(unavailable(format_args!(
                "the NVIDIA driver supports CUDA {major}.{minor}; install one for 12.0 or newer"
            )));
        }
        let (mut handle, mut context) = (0, ptr::null_mut());
        // SAFETY: the pointers are to locals.
        unsafe {
            call!(cuDeviceGet(&mut handle, index as i32))?;
            call!(cuDevicePrimaryCtxRetain(&mut context, handle))?;
        }
        let _current = Current::enter(context)?;
        let shared =
            Shared { index, context, properties: query(handle)?, pool: create_pool(index)? };
        let device = Self(Box::leak(Box::new(shared)));
        opened.push(device);
        Ok(device)
    }

    /// This GPU's number.
    pub fn index(self) -> usize {
        self.0.index
    }

    /// What this GPU is and what it allows.
    pub fn properties(self) -> &'static Properties {
        &self.0.properties
    }

    /// The bytes that no process holds. Freed memory that the pool keeps does not count.
    pub fn free_bytes(self) -> Result<usize> {
        let _current = self.enter()?;
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free)
    }

    /// The bytes that this process's handles, containers and buffers hold, apart from cuBLAS's own.
    pub fn used_bytes(self) -> Result<usize> {
        let _current = self.enter()?;
        let (mut used, attribute) = (0_u64, CUmemPool_attribute::CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
        // SAFETY: the pool is never destroyed, and the local has the attribute's type.
        unsafe { call!(cuMemPoolGetAttribute(self.0.pool, attribute, (&raw mut used).cast())) }?;
        Ok(used as usize)
    }

    /// Returns to the system the freed memory that the pool keeps for later allocations.
    pub fn trim_pool(self) -> Result<()> {
        let _current = self.enter()?;
        // SAFETY: the pool is never destroyed.
        unsafe { call!(cuMemPoolTrimTo(self.0.pool, 0)) }
    }

    pub(super) fn pool(self) -> CUmemoryPool {
        self.0.pool
    }

    /// Makes this the calling thread's device for the guard's lifetime.
    #[inline]
    pub(crate) fn enter(self) -> Result<Current> {
        Current::enter(self.0.context)
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GPU {} ({})", self.index(), self.properties().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Gives the thread back the context that other code had chosen, if there was one.
pub(crate) struct Current {
    displaced: CUcontext,
    not_send: PhantomData<*const ()>,
}

impl Current {
    #[inline]
    fn enter(context: CUcontext) -> Result<Self> {
        let mut displaced = ptr::null_mut();
        // SAFETY: the pointer is to a local, and the context is retained for good.
        unsafe {
            call!(cuCtxGetCurrent(&mut displaced))?;
            if displaced == context {
                displaced = ptr::null_mut();
            } else {
                call!(cuCtxSetCurrent(context))?;
            }
        }
        Ok(Self { displaced, not_send: PhantomData })
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if !self.displaced.is_null() {
            // SAFETY: the context was current a moment ago.
            release(unsafe { call!(cuCtxSetCurrent(self.displaced)) });
        }
    }
}

fn query(device: CUdevice) -> Result<Properties> {
    let get = |attribute| {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device)) }.map(|()| value as u32)
    };
    let (mut name, mut memory_bytes) = ([0_u8; 256], 0);
    // SAFETY: the pointers are to locals, and the name's last byte stays NUL.
    unsafe {
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
        call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
    }
    Ok(Properties {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        capability: (
            get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        multiprocessors: get(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        memory_bytes,
        l2_bytes: get(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        max_shared_bytes: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        max_threads: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_block: [
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        max_grid: [
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
    })
}

/// A pool of our own that keeps freed memory: the default one returns it at every wait.
fn create_pool(index: usize) -> Result<CUmemoryPool> {
    let (mut pool, mut keep) = (ptr::null_mut(), u64::MAX);
    let threshold = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: zero is each property's default, and the pointers are to locals.
    unsafe {
        let mut properties: CUmemPoolProps = mem::zeroed();
        properties.allocType = CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type_ = CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        properties.location.id = index as i32;
        call!(cuMemPoolCreate(&mut pool, &properties))?;
        call!(cuMemPoolSetAttribute(pool, threshold, (&raw mut keep).cast()))?;
    }
    Ok(pool)
}
