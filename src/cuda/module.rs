//! Loading PTX and launching its kernels.

use std::ffi::{CStr, CString, c_void};
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use bytemuck::NoUninit;
use ferroblas_cuda_sys::driver::{
    CUfunction, CUfunction_attribute, CUjit_option, CUlaunchAttribute, CUlaunchAttributeID,
    CUlaunchAttributeValue_union__bindgen_ty_1 as ClusterSize, CUlaunchConfig, CUmodule,
};

use super::driver::{call, release};
use super::{Allocation, Buffer, Device, Intent, Stream, Uses};
use crate::error::{invalid, require};
use crate::{ErrorKind, Result};

/// PTX compiled for one GPU.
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
        let _current = device.enter()?;
        let (mut raw, mut log) = (ptr::null_mut(), [0_u8; 4096]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        // The driver tells binary images by their first bytes and would trust the sizes in them.
        require!(
            ptx.to_bytes().iter().take(4).all(|&byte| byte < 0x7f),
            "a module must be PTX text"
        );
        // SAFETY: the text ends with NUL, and the options describe the local log buffer.
        let loaded = unsafe {
            call!(cuModuleLoadDataEx(
                &mut raw,
                ptx.as_ptr().cast(),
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
        let (mut raw, mut fixed) = (ptr::null_mut(), 0);
        let fixed_size = CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
        let dynamic_size = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module is alive and the pointers are to locals.
        unsafe {
            call!(cuModuleGetFunction(&mut raw, self.0.raw, name.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut fixed, fixed_size, raw))?;
            call!(cuFuncSetAttribute(
                raw,
                dynamic_size,
                device.properties().max_shared_bytes as i32 - fixed
            ))?;
        }
        Ok(Function { raw, module: self.clone() })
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
    raw: CUfunction,
    module: Module,
}

// SAFETY: as for `Loaded`.
unsafe impl Send for Function {}
// SAFETY: as for `Loaded`.
unsafe impl Sync for Function {}

/// The size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Blocks in each dimension.
    pub blocks: [u32; 3],
    /// Threads of a block in each dimension.
    pub threads: [u32; 3],
    /// Dynamic shared memory for each block, in bytes.
    pub shared_bytes: u32,
}

impl Grid {
    /// One dimension and no shared memory.
    pub fn linear(blocks: u32, threads: u32) -> Self {
        Self { blocks: [blocks, 1, 1], threads: [threads, 1, 1], shared_bytes: 0 }
    }
}

/// How a launch uses what compute capability 9.0 added.
#[derive(Clone, Copy)]
pub(crate) struct Scheduling {
    /// Whether it may start before the kernel ahead of it ends, and waits for that by itself.
    pub starts_early: bool,
    /// How many consecutive blocks run together.
    pub cluster: u32,
}

impl Scheduling {
    const PLAIN: Self = Self { starts_early: false, cluster: 1 };
}

/// One parameter of a kernel.
#[derive(Debug)]
pub struct Argument<'a> {
    /// The value's address, or the buffer's.
    address: *const c_void,
    buffer: Option<(&'a Allocation, Intent)>,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Argument<'a> {
    /// A parameter passed by value.
    pub fn value<T: NoUninit>(value: &'a T) -> Self {
        Self { address: ptr::from_ref(value).cast(), buffer: None, borrow: PhantomData }
    }

    /// A pointer that the kernel only reads through.
    pub fn input<T>(buffer: &'a Buffer<T>) -> Self {
        Self::pointer(&buffer.allocation, Intent::Read)
    }

    /// A pointer that the kernel may write through.
    pub fn output<T>(buffer: &'a mut Buffer<T>) -> Self {
        Self::pointer(&buffer.allocation, Intent::Write)
    }

    fn pointer(allocation: &'a Allocation, intent: Intent) -> Self {
        Self {
            address: allocation.address(),
            buffer: Some((allocation, intent)),
            borrow: PhantomData,
        }
    }
}

impl Stream {
    /// Enqueues a kernel, after earlier uses of its buffers on other streams.
    ///
    /// # Safety
    /// The arguments match the kernel's parameters in number and type, and the kernel stays within
    /// its buffers and writes only to the outputs.
    pub unsafe fn launch(
        &self,
        function: &Function,
        grid: Grid,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let buffers = || arguments.iter().filter_map(|argument| argument.buffer);
        for device in buffers().map(|(buffer, _)| buffer.device()).chain([function.module.0.device])
        {
            require!(
                device == self.device(),
                "an argument is on {device} but the stream on {}",
                self.device()
            );
        }
        let parameter = |argument: &Argument<'_>| match argument.buffer {
            Some(_) => (&raw const argument.address).cast(),
            None => argument.address,
        };
        let parameters: Vec<_> = arguments.iter().map(parameter).collect();
        let _current = self.device().enter()?;
        // SAFETY: the caller vouches for the parameters, and their uses are ordered.
        Uses::from_iter(buffers()).order(self, || unsafe {
            self.launch_raw(function, grid, Scheduling::PLAIN, &parameters)
        })
    }

    /// # Safety
    /// The device is current, `parameters` point to what the kernel expects, the memory it touches
    /// is ordered for this stream, and the kernel is written for `scheduling`.
    #[inline]
    pub(crate) unsafe fn launch_raw(
        &self,
        function: &Function,
        Grid { blocks, threads, shared_bytes }: Grid,
        scheduling: Scheduling,
        parameters: &[*const c_void],
    ) -> Result<()> {
        let mut attributes = [CUlaunchAttribute::default(); 2];
        let [early, cluster] = &mut attributes;
        early.id = CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
        early.value.programmaticStreamSerializationAllowed = 1;
        cluster.id = CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        cluster.value.clusterDim = ClusterSize { x: scheduling.cluster, y: 1, z: 1 };
        let wanted = &mut attributes
            [usize::from(!scheduling.starts_early)..1 + usize::from(scheduling.cluster > 1)];
        let config = CUlaunchConfig {
            gridDimX: blocks[0],
            gridDimY: blocks[1],
            gridDimZ: blocks[2],
            blockDimX: threads[0],
            blockDimY: threads[1],
            blockDimZ: threads[2],
            sharedMemBytes: shared_bytes,
            hStream: self.as_raw(),
            attrs: wanted.as_mut_ptr(),
            numAttrs: wanted.len() as u32,
        };
        let parameters = parameters.as_ptr().cast_mut().cast();
        // SAFETY: the caller's; the driver only reads the parameters.
        unsafe { call!(cuLaunchKernelEx(&config, function.raw, parameters, ptr::null_mut())) }
    }
}
