//! Untyped memory that keeps its own uses in order across streams.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{iter, ptr};

use ferroblas_cuda_sys::driver::{CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CUresult};
use smallvec::SmallVec;

use super::driver::{call, is_status, release};
use super::{Device, Event, Stream};
use crate::{ErrorKind, Result};

/// Past this many streams a read is ordered like a write, which keeps the history bounded.
const MAX_STREAMS: usize = 8;

/// What enqueued work does to an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Intent {
    Write,
    Read,
}

/// Uninitialised device memory from the pool, or page-locked host memory that GPUs can address.
#[derive(Debug)]
pub(crate) struct Allocation {
    address: *mut u8,
    bytes: usize,
    device: Device,
    pinned: bool,
    history: Mutex<History>,
}

// SAFETY: the address is an owned allocation, and `history` orders its uses.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

#[derive(Debug)]
struct History {
    /// The stream of the last write, then the others that have read since.
    streams: SmallVec<Stream, 1>,
    /// The end of the last use of pinned memory, so the host need not wait for later work.
    last_use: Option<Event>,
}

impl History {
    /// Orders what `stream` does next after the uses that it could conflict with.
    #[inline]
    fn admit(&mut self, stream: &Stream, intent: Intent) -> Result<()> {
        match &self.streams[..] {
            [only] if only == stream => Ok(()),
            _ => self.admit_among_others(stream, intent),
        }
    }

    #[cold]
    fn admit_among_others(&mut self, stream: &Stream, intent: Intent) -> Result<()> {
        if intent == Intent::Read && self.streams.contains(stream) {
            return Ok(());
        }
        if intent == Intent::Read && self.streams.len() < MAX_STREAMS {
            stream.wait(&self.streams[0].mark()?)?;
            self.streams.push(stream.clone());
        } else {
            for other in self.streams.iter().filter(|other| *other != stream) {
                stream.wait(&other.mark()?)?;
            }
            self.streams = [stream.clone()].into();
        }
        Ok(())
    }
}

impl Allocation {
    /// Device memory, usable by whatever `stream` does next.
    pub fn new(stream: &Stream, bytes: usize) -> Result<Self> {
        if let Some(spare) = stream.spares().take(bytes) {
            return Ok(Self::at(spare as *mut u8, stream, bytes, false));
        }
        Self::with(stream, bytes, false, |bytes| {
            let (mut address, pool) = (0, stream.device().pool());
            // SAFETY: the handles are alive and the pointer is to a local.
            unsafe { call!(cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream.as_raw())) }?;
            Ok(address as *mut u8)
        })
    }

    /// Device memory that `stream` fills with zeros.
    pub fn zeroed(stream: &Stream, bytes: usize) -> Result<Self> {
        let allocation = Self::new(stream, bytes)?;
        let _current = stream.device().enter()?;
        // SAFETY: the range was just allocated on this stream.
        unsafe { call!(cuMemsetD8Async(allocation.address as u64, 0, bytes, stream.as_raw())) }?;
        Ok(allocation)
    }

    /// Pinned host memory, filled with zeros.
    pub fn pinned(stream: &Stream, bytes: usize) -> Result<Self> {
        Self::with(stream, bytes, true, |bytes| {
            let mut address = ptr::null_mut();
            let flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
            // SAFETY: the pointer is to a local, and then to `bytes` bytes of host memory.
            unsafe {
                call!(cuMemHostAlloc(&mut address, bytes, flags))?;
                address.cast::<u8>().write_bytes(0, bytes);
            }
            Ok(address.cast())
        })
    }

    fn with(
        stream: &Stream,
        bytes: usize,
        pinned: bool,
        allocate: impl FnOnce(usize) -> Result<*mut u8>,
    ) -> Result<Self> {
        let device = stream.device();
        let _current = device.enter()?;
        // The pool would map all of the GPU's memory before it gave up.
        if !pinned && bytes > device.properties().memory_bytes {
            return Err(ErrorKind::OutOfMemory { bytes }.into());
        }
        let address = allocate(bytes.max(1)).map_err(|error| {
            if !is_status(&error, CUresult::CUDA_ERROR_OUT_OF_MEMORY) {
                return error;
            }
            // Whatever the pool gathered for this request is needed by other code too.
            release(device.trim_pool());
            ErrorKind::OutOfMemory { bytes }.into()
        })?;
        Ok(Self::at(address, stream, bytes, pinned))
    }

    fn at(address: *mut u8, stream: &Stream, bytes: usize, pinned: bool) -> Self {
        let history = Mutex::new(History { streams: [stream.clone()].into(), last_use: None });
        Self { address, bytes, device: stream.device(), pinned, history }
    }

    pub fn address<T>(&self) -> *mut T {
        self.address.cast()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn device(&self) -> Device {
        self.device
    }

    #[inline]
    pub fn is_pinned(&self) -> bool {
        self.pinned
    }

    /// Blocks until the GPU is done with pinned memory.
    pub fn wait_until_idle(&self) -> Result<()> {
        let mut history = self.history();
        history.last_use.as_ref().map_or(Ok(()), Event::synchronize)?;
        history.last_use = None;
        Ok(())
    }

    #[inline]
    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn free(&self) -> Result<()> {
        let mut history = self.history();
        if self.pinned {
            let _current = self.device.enter()?;
            history.streams.iter().try_for_each(Stream::synchronize)?;
            // SAFETY: no stream uses the memory any more.
            return unsafe { call!(cuMemFreeHost(self.address.cast())) };
        }
        let stream = history.streams[0].clone();
        history.admit(&stream, Intent::Write)?;
        let Some(unwanted) = stream.spares().keep(self.address as u64, self.bytes) else {
            return Ok(());
        };
        let _current = self.device.enter()?;
        // SAFETY: the stream has been ordered after every use of this memory, and of its spares.
        unsafe { call!(cuMemFreeAsync(unwanted, stream.as_raw())) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        release(self.free());
    }
}

/// The allocations that one piece of work touches.
#[derive(Default)]
pub(crate) struct Uses<'a>(SmallVec<(&'a Allocation, Intent), 8>);

impl<'a> Uses<'a> {
    #[inline]
    pub fn add(&mut self, allocation: &'a Allocation, intent: Intent) {
        // All uses of pinned memory form one chain, so that one event covers them.
        self.0.push((allocation, if allocation.pinned { Intent::Write } else { intent }));
    }

    /// Calls `enqueue` with `stream` ordered after every conflicting use on other streams.
    ///
    /// The allocations stay locked meanwhile, in address order, so that an event recorded for one
    /// of them later follows this work.
    pub fn order<R>(&mut self, stream: &Stream, enqueue: impl FnOnce() -> Result<R>) -> Result<R> {
        self.0.sort_unstable_by_key(|&(allocation, intent)| (ptr::from_ref(allocation), intent));
        self.0.dedup_by_key(|(allocation, _)| ptr::from_ref(*allocation));
        let mut histories = SmallVec::<_, 8>::new();
        for &(allocation, intent) in &self.0 {
            let mut history = allocation.history();
            history.admit(stream, intent)?;
            histories.push(history);
        }
        let result = enqueue();
        for ((allocation, _), history) in iter::zip(&self.0, &mut histories) {
            if allocation.pinned {
                history.last_use =
                    Some(stream.mark().inspect_err(|_| release(stream.synchronize()))?);
            }
        }
        result
    }
}

impl<'a> FromIterator<(&'a Allocation, Intent)> for Uses<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a Allocation, Intent)>>(items: I) -> Self {
        let mut uses = Self::default();
        items.into_iter().for_each(|(allocation, intent)| uses.add(allocation, intent));
        uses
    }
}
