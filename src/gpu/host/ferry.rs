//! Copies between pageable memory and the GPU at the speed of the link.
//!
//! The link reaches only pinned memory, and one thread cannot fill that fast enough. So loads pass
//! through a ring of pinned slots: a pool of threads works on some while the link carries others. Only
//! the calling thread talks to the driver, whose lock costs 30 µs a load when several want it.

use ferroblas_kernels::Mat;

use super::copiers::Jobs;
use super::region::Region;
use crate::cuda::{Allocation, Intent, Stream, Uses};
use crate::{Element, Result};

/// Half of them are with the threads, and half with the link.
const SLOTS: usize = 6;
/// With an eighth of this, a copy of 3 MB takes 18% longer.
const LEAST_LOAD_BYTES: usize = 1 << 20;
/// Half of this takes a product of order 4096 up to 9% longer.
const MOST_LOAD_BYTES: usize = 8 << 20;
/// Up to this size the caller copies alone, through its caches; from twice that, threads are faster.
const ALONE_BYTES: usize = 512 << 10;
/// A thread's share of a load; with twice this, copies of a few megabytes take 8% longer.
const SHARE_BYTES: usize = 256 << 10;
/// What a thread takes at a time.
const JOB_BYTES: usize = 128 << 10;

/// A handle's pinned memory, which grows to what its copies need.
#[derive(Default)]
pub struct Ferry {
    slots: Vec<Allocation>,
}

/// Host matrices and their stand-in, cut into loads that fit the slots.
pub struct Route<E> {
    host: Mat<E>,
    /// In column-major BLAS storage.
    device: Mat<E>,
    loads: Vec<Region>,
    is_alone: bool,
}

/// A load in a slot.
struct Passage<'f, E> {
    route: &'f Route<E>,
    load: &'f Region,
    slot: &'f Allocation,
}

impl Ferry {
    /// Plans a copy and gets the memory for it.
    pub fn route<E: Element>(
        &mut self,
        stream: &Stream,
        host: Mat<E>,
        device: Mat<E>,
    ) -> Result<Route<E>> {
        let whole = Region::whole(&device.layout);
        let bytes = whole.extent(&device.layout).len() * size_of::<E>();
        let load_bytes = (bytes / 8).next_power_of_two().clamp(LEAST_LOAD_BYTES, MOST_LOAD_BYTES);
        let loads = whole.cut(&device.layout, load_bytes / size_of::<E>());
        let fits = |load: &Region| load.extent(&device.layout).len() * size_of::<E>() <= load_bytes;
        assert!(loads.iter().all(fits), "a load is larger than its slot");
        for number in 0..loads.len().min(SLOTS) {
            let new = || Allocation::pinned(stream, load_bytes);
            match self.slots.get_mut(number) {
                Some(slot) if slot.bytes() < load_bytes => *slot = new()?,
                Some(_) => {}
                None => self.slots.push(new()?),
            }
        }
        Ok(Route { host, device, loads, is_alone: bytes <= ALONE_BYTES })
    }

    /// Enqueues the copy to the device. The host's memory has been read when this returns.
    ///
    /// # Safety
    /// The host side may be read, and the device side is ordered for `stream`.
    pub unsafe fn upload<E: Element>(&self, stream: &Stream, route: &Route<E>) -> Result<()> {
        // SAFETY: the caller's, and each step has its slot to itself.
        self.carry(
            route,
            |it| unsafe {
                let (host, pinned) = (route.host, it.pinned());
                Ok(match route.is_alone {
                    true => it.start(move |part| part.copy(host, pinned, false)),
                    false => it.start(move |part| part.send(host, pinned)),
                })
            },
            |it| unsafe { it.enqueue(stream, it.slot.address(), it.on_device()) },
        )
    }

    /// Copies to the host, and sets `has_written` before it first changes anything there.
    ///
    /// # Safety
    /// The host side may be written, and the device side is ordered for `stream`.
    pub unsafe fn download<E: Element>(
        &self,
        stream: &Stream,
        route: &Route<E>,
        has_written: &mut bool,
    ) -> Result<()> {
        self.carry(
            route,
            // SAFETY: the caller's, and each step has its slot to itself.
            |it| unsafe { it.enqueue(stream, it.on_device(), it.slot.address()) },
            |it| {
                *has_written = true;
                let (host, pinned, is_large) = (route.host, it.pinned(), route.loads.len() > SLOTS);
                // SAFETY: as above.
                Ok(it.start(move |part| unsafe { part.copy(pinned, host, is_large) }))
            },
        )
    }

    /// Starts both steps for each load, each once the one before it in its slot is done. The first step
    /// is half of the slots ahead.
    fn carry<E: Element>(
        &self,
        route: &Route<E>,
        mut fill: impl FnMut(Passage<E>) -> Result<Jobs>,
        mut empty: impl FnMut(Passage<E>) -> Result<Jobs>,
    ) -> Result<()> {
        let mut jobs: [Jobs; SLOTS] = Default::default();
        let mut start = |index: usize, step: &mut dyn FnMut(Passage<E>) -> Result<Jobs>| {
            let Some(load) = route.loads.get(index) else { return Ok(()) };
            let (slot, jobs) = (&self.slots[index % SLOTS], &mut jobs[index % SLOTS]);
            *jobs = Jobs::default();
            slot.wait_until_idle()?;
            step(Passage { route, load, slot }).map(|started| *jobs = started)
        };
        let lead = SLOTS / 2;
        (0..route.loads.len() + lead).try_for_each(|index| {
            start(index.wrapping_sub(lead), &mut empty).and_then(|()| start(index, &mut fill))
        })
    }
}

impl<E: Element> Passage<'_, E> {
    /// The stand-in as if it lay on the host, with the load in the slot.
    fn pinned(&self) -> Mat<E> {
        let start = self.load.extent(&self.route.device.layout).start;
        Mat { origin: self.slot.address::<E>().wrapping_offset(-start), ..self.route.device }
    }

    fn on_device(&self) -> *mut u8 {
        let Mat { origin, layout, .. } = &self.route.device;
        origin.wrapping_offset(self.load.extent(layout).start).cast()
    }

    fn bytes(&self) -> usize {
        self.load.extent(&self.route.device.layout).len() * size_of::<E>()
    }

    /// Enqueues the copy over the link, which keeps the slot from being idle.
    ///
    /// # Safety
    /// The two are the slot and [`Self::on_device`], which is ordered for `stream`.
    unsafe fn enqueue(&self, stream: &Stream, from: *const u8, to: *mut u8) -> Result<Jobs> {
        let layout = &self.route.device.layout;
        // SAFETY: the caller's, and either way the copy is within the load's extent.
        let copy = || unsafe {
            match self.load.trimmed(layout) {
                Some((rows, cols)) => {
                    let [bytes, pitch] = [rows, layout.rows.len].map(|len| len * size_of::<E>());
                    stream.copy_runs(from, to, [bytes, pitch, cols])
                }
                None => stream.copy_bytes(from, to, self.bytes()),
            }
        };
        Uses::from_iter([(self.slot, Intent::Write)]).order(stream, copy).map(|()| Jobs::default())
    }

    /// Starts to `copy` each of some disjoint parts of the load, and is done when the result is dropped.
    fn start(&self, copy: impl Fn(&Region) + Send + Sync + 'static) -> Jobs {
        if self.route.is_alone {
            copy(self.load);
            return Jobs::default();
        }
        let jobs = self.load.cut(&self.route.device.layout, JOB_BYTES / size_of::<E>());
        Jobs::start(jobs.len(), self.bytes().div_ceil(SHARE_BYTES), move |index| copy(&jobs[index]))
    }
}
