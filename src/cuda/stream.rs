//! Streams and events.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use ferroblas_cuda_sys::driver::{
    CUDA_MEMCPY2D, CUevent, CUevent_flags, CUmemorytype, CUresult, CUstream, CUstream_flags,
};

use super::Device;
use super::driver::{call, is_status, release};
use super::spares::Spares;
use crate::Result;

/// A queue of work on one GPU. Clones are the same queue.
#[derive(Clone, Debug)]
pub struct Stream(Arc<Queue>);

#[derive(Debug)]
struct Queue {
    raw: CUstream,
    device: Device,
    spares: Spares,
    /// What keeps alive a stream that other code made. It is only ever dropped.
    owner: Option<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>,
}

// SAFETY: a stream may be used from any thread.
unsafe impl Send for Queue {}
// SAFETY: as for `Send`.
unsafe impl Sync for Queue {}

impl Stream {
    /// A new stream, independent of CUDA's default one.
    pub fn new(device: Device) -> Result<Self> {
        let _current = device.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuStreamCreate(&mut raw, CUstream_flags::CU_STREAM_NON_BLOCKING.0 as _)) }?;
        Ok(Self(Arc::new(Queue { raw, device, spares: Spares::default(), owner: None })))
    }

    /// A stream that other code made, for [`Builder::stream`](crate::Builder::stream). It is never
    /// destroyed here. `owner` is dropped after its last use, which may be to free a container.
    ///
    /// # Safety
    /// `raw` is a stream of `device`'s primary context, or null for the legacy default stream, and
    /// stays valid while `owner` lives. It is not the per-thread default stream, and is not being
    /// captured into a graph whenever this crate uses it.
    pub unsafe fn from_raw(device: Device, raw: CUstream, owner: impl Any + Send + Sync) -> Self {
        let owner = Some(AssertUnwindSafe(Box::new(owner) as _));
        Self(Arc::new(Queue { raw, device, spares: Spares::default(), owner }))
    }

    /// The GPU that runs the work.
    pub fn device(&self) -> Device {
        self.0.device
    }

    /// The driver's handle, valid while this stream or a clone lives.
    pub fn as_raw(&self) -> CUstream {
        self.0.raw
    }

    /// Blocks until everything enqueued so far is done.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.device().enter()?;
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.as_raw())) }
    }

    /// An event that completes when everything enqueued so far has.
    pub fn record(&self) -> Result<Event> {
        self.record_with(CUevent_flags::CU_EVENT_DEFAULT)
    }

    /// Makes later work on this stream wait for `event`. The host does not wait.
    pub fn wait(&self, event: &Event) -> Result<()> {
        let _current = self.device().enter()?;
        // SAFETY: both handles are alive.
        unsafe { call!(cuStreamWaitEvent(self.as_raw(), event.raw, 0)) }
    }

    /// As [`Self::synchronize`], but the thread sleeps instead of spinning, and wakes a little late.
    pub(crate) fn synchronize_asleep(&self) -> Result<()> {
        let flags =
            CUevent_flags::CU_EVENT_DISABLE_TIMING.0 | CUevent_flags::CU_EVENT_BLOCKING_SYNC.0;
        self.record_with(CUevent_flags(flags))?.synchronize()
    }

    /// Memory whose last use comes before all that this stream does next.
    pub(super) fn spares(&self) -> &Spares {
        &self.0.spares
    }

    /// An event that only orders, which is cheaper than one that can be timed.
    pub(super) fn mark(&self) -> Result<Event> {
        self.record_with(CUevent_flags::CU_EVENT_DISABLE_TIMING)
    }

    fn record_with(&self, flags: CUevent_flags) -> Result<Event> {
        let _current = self.device().enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuEventCreate(&mut raw, flags.0 as _)) }?;
        let event = Event { raw, device: self.device() };
        // SAFETY: both handles are alive.
        unsafe { call!(cuEventRecord(event.raw, self.as_raw())) }?;
        Ok(event)
    }

    /// Enqueues a copy between any two kinds of memory.
    ///
    /// # Safety
    /// Both ranges stay valid, and otherwise unused, until the stream gets past the copy.
    pub(crate) unsafe fn copy_bytes(
        &self,
        from: *const u8,
        to: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let _current = self.device().enter()?;
        // SAFETY: the caller vouches for the ranges.
        unsafe { call!(cuMemcpyAsync(to as u64, from as u64, bytes, self.as_raw())) }
    }

    /// As [`Self::copy_bytes`], for `count` runs of `bytes` that start `pitch` apart on both sides.
    ///
    /// # Safety
    /// As for that function, and one side is pinned and the other on the device.
    pub(crate) unsafe fn copy_runs(
        &self,
        from: *const u8,
        to: *mut u8,
        [bytes, pitch, count]: [usize; 3],
    ) -> Result<()> {
        let copy = CUDA_MEMCPY2D {
            srcMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            srcDevice: from as u64,
            srcPitch: pitch,
            dstMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
            dstDevice: to as u64,
            dstPitch: pitch,
            WidthInBytes: bytes,
            Height: count,
            ..Default::default()
        };
        let _current = self.device().enter()?;
        // SAFETY: the caller vouches for the ranges.
        unsafe { call!(cuMemcpy2DAsync_v2(&copy, self.as_raw())) }
    }
}

impl PartialEq for Stream {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Stream {}

impl Queue {
    fn free_spares(&self) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: the stream has been ordered after every use of them.
        self.spares.drain().try_for_each(|spare| unsafe { call!(cuMemFreeAsync(spare, self.raw)) })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        release(self.free_spares());
        if self.owner.is_none() {
            // SAFETY: this is the last use of the handle; the driver finishes pending work first.
            let destroy = |_current| unsafe { call!(cuStreamDestroy_v2(self.raw)) };
            release(self.device.enter().and_then(destroy));
        }
    }
}

/// Frees a stream's spare memory when dropped. Whatever a stream has read keeps it alive, which can
/// be long after its last use.
pub(crate) struct SparesGuard(pub Stream);

impl Drop for SparesGuard {
    fn drop(&mut self) {
        release(self.0.0.free_spares());
    }
}

/// A point in a stream, made by [`Stream::record`].
#[derive(Debug)]
pub struct Event {
    raw: CUevent,
    device: Device,
}

// SAFETY: an event may be used from any thread.
unsafe impl Send for Event {}
// SAFETY: as for `Send`.
unsafe impl Sync for Event {}

impl Event {
    /// Blocks until the stream reaches this point.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: the event is alive.
        unsafe { call!(cuEventSynchronize(self.raw)) }
    }

    /// Whether the stream has reached this point.
    pub fn is_complete(&self) -> Result<bool> {
        let _current = self.device.enter()?;
        // SAFETY: the event is alive.
        match unsafe { call!(cuEventQuery(self.raw)) } {
            Err(error) if is_status(&error, CUresult::CUDA_ERROR_NOT_READY) => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// The device time from `earlier` to this event, or zero if this came first. Waits for both.
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        earlier.synchronize()?;
        self.synchronize()?;
        let _current = self.device.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive and the pointer is to a local.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, earlier.raw, self.raw)) }?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1e3))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the handle; waits already enqueued still hold.
        release(
            self.device.enter().and_then(|_current| unsafe { call!(cuEventDestroy_v2(self.raw)) }),
        );
    }
}
