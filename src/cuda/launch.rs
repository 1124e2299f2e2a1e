//! Launching a kernel: its size, its arguments, and their checks.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::{iter, ptr};

use bytemuck::NoUninit;
use ferroblas_cuda_sys::driver::{
    CUlaunchAttribute, CUlaunchAttributeID,
    CUlaunchAttributeValue_union__bindgen_ty_1 as ClusterSize, CUlaunchConfig,
};

use super::driver::call;
use super::{Allocation, Buffer, Device, Function, Intent, Properties, Stream, Uses};
use crate::Result;
use crate::error::require;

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

    /// As [`linear`](Self::linear), with the fewest blocks that have `len` threads in all.
    pub fn covering(len: usize, threads: u32) -> Self {
        // No GPU has `u32::MAX` blocks or blocks of no threads, so a launch refuses both.
        let blocks = len.div_ceil(threads.max(1) as usize);
        Self::linear(blocks.try_into().unwrap_or(u32::MAX), threads)
    }

    fn check(self, function: &Function) -> Result<()> {
        let Self { blocks, threads, shared_bytes } = self;
        let device = function.device();
        let Properties { max_grid, max_block, .. } = *device.properties();
        let fits = |size: [u32; 3], limit| iter::zip(size, limit).all(|(len, most)| len <= most);
        require!(!threads.contains(&0), "a block of {threads:?} has no threads");
        require!(fits(blocks, max_grid), "the grid is {blocks:?} but {device} allows {max_grid:?}");
        require!(
            fits(threads, max_block),
            "the block is {threads:?} but {device} allows {max_block:?}"
        );
        let (count, most) = (threads.iter().product::<u32>(), function.max_threads());
        require!(count <= most, "the block has {count} threads but the kernel allows {most}");
        let most = function.max_shared_bytes();
        require!(
            shared_bytes <= most,
            "the block has {shared_bytes} bytes of shared memory but the kernel allows {most}"
        );
        Ok(())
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
    /// The value's address, or the pointer itself.
    address: *const c_void,
    /// Where a pointer leads.
    device: Option<Device>,
    /// What to order, unless other code allocated it.
    memory: Option<(&'a Allocation, Intent)>,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Argument<'a> {
    /// A parameter passed by value.
    pub fn value<T: NoUninit>(value: &'a T) -> Self {
        Self {
            address: ptr::from_ref(value).cast(),
            device: None,
            memory: None,
            borrow: PhantomData,
        }
    }

    /// A pointer that the kernel only reads through.
    pub fn input<T>(buffer: &'a Buffer<T>) -> Self {
        Self::buffer(buffer, Intent::Read)
    }

    /// A pointer that the kernel may write through.
    pub fn output<T>(buffer: &'a mut Buffer<T>) -> Self {
        Self::buffer(buffer, Intent::Write)
    }

    fn buffer<T>(Buffer { allocation, .. }: &'a Buffer<T>, intent: Intent) -> Self {
        Self::pointer(allocation.address(), allocation.device(), Some((allocation, intent)))
    }

    pub(crate) fn pointer(
        address: *const c_void,
        device: Device,
        memory: Option<(&'a Allocation, Intent)>,
    ) -> Self {
        Self { address, device: Some(device), memory, borrow: PhantomData }
    }

    /// Where the driver finds the parameter's bytes.
    fn parameter(&self) -> *const c_void {
        if self.device.is_some() { (&raw const self.address).cast() } else { self.address }
    }
}

impl Stream {
    /// Enqueues a kernel, after earlier uses of its arguments' memory on other streams. Later uses
    /// of that memory, and its release, follow the kernel.
    ///
    /// A grid beyond the GPU's or the kernel's limits is an argument error, and one with no blocks
    /// does nothing.
    ///
    /// # Safety
    /// The arguments match the kernel's parameters in number and type. The kernel touches only
    /// their elements, writes only to the outputs, and keeps no pointer for a later launch.
    pub unsafe fn launch(
        &self,
        function: &Function,
        grid: Grid,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        self.check_launch(function, grid, arguments).map_err(|error| error.during("launch"))?;
        if grid.blocks.contains(&0) {
            return Ok(());
        }
        let parameters: Vec<_> = arguments.iter().map(Argument::parameter).collect();
        let mut uses: Uses = arguments.iter().filter_map(|argument| argument.memory).collect();
        let _current = self.device().enter()?;
        // SAFETY: the caller vouches for the parameters, and their uses are ordered.
        uses.order(self, || unsafe {
            self.launch_raw(function, grid, Scheduling::PLAIN, &parameters)
        })
    }

    fn check_launch(&self, function: &Function, grid: Grid, arguments: &[Argument]) -> Result<()> {
        let (here, there) = (self.device(), function.device());
        require!(there == here, "the kernel is on {there} but the stream is on {here}");
        for (index, argument) in arguments.iter().enumerate() {
            let there = argument.device.unwrap_or(here);
            require!(there == here, "argument {index} is on {there} but the stream is on {here}");
        }
        grid.check(function)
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
