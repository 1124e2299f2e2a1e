//! The memory that the device can address: host memory, with a record of every allocation.

use std::alloc::{self, Layout};
use std::collections::BTreeSet;
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use crate::error::{Result, refuse, require};

/// The size of the device's memory. Pinned memory has as much again.
pub const CAPACITY: usize = 1 << 30;
/// What CUDA guarantees.
const ALIGNMENT: usize = 256;
/// Repeated, this is a NaN of every floating-point type and an index out of every range.
const GARBAGE: u8 = 0xff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Device,
    Pinned,
}

#[derive(Default)]
struct Heap {
    /// Sorted. A launch keeps the list that it started with, and holds no lock.
    allocations: Arc<Vec<Range<usize>>>,
    pinned: BTreeSet<usize>,
    used: [usize; 2],
}

impl Heap {
    fn find(&self, address: usize) -> Option<(Range<usize>, Space)> {
        let next = self.allocations.partition_point(|range| range.start <= address);
        let range = self.allocations[..next].last().filter(|range| address < range.end)?.clone();
        let space = if self.pinned.contains(&range.start) { Space::Pinned } else { Space::Device };
        Some((range, space))
    }
}

fn heap() -> MutexGuard<'static, Heap> {
    static HEAP: LazyLock<Mutex<Heap>> = LazyLock::new(Mutex::default);
    HEAP.lock().unwrap()
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, ALIGNMENT).expect("the size is within the capacity")
}

pub fn allocate(space: Space, bytes: usize) -> Result<*mut u8> {
    require!(bytes > 0);
    let mut heap = heap();
    let free = CAPACITY - heap.used[space as usize];
    if bytes > free {
        refuse!(OutOfMemory, "{bytes} bytes are wanted and {free} are free");
    }
    // SAFETY: the size is not zero.
    let start = unsafe { alloc::alloc(layout(bytes)) };
    if start.is_null() {
        refuse!(OutOfMemory, "the host cannot spare {bytes} bytes");
    }
    let address = start.expose_provenance();
    let index = heap.allocations.partition_point(|range| range.start < address);
    Arc::make_mut(&mut heap.allocations).insert(index, address..address + bytes);
    heap.pinned.extend((space == Space::Pinned).then_some(address));
    heap.used[space as usize] += bytes;
    drop(heap);
    // SAFETY: the bytes have just been allocated.
    unsafe { start.write_bytes(GARBAGE, bytes) };
    Ok(start)
}

/// # Safety
/// Nothing is using the allocation.
pub unsafe fn free(space: Space, address: usize) -> Result {
    let mut heap = heap();
    let found = heap.find(address).filter(|found| (found.0.start, found.1) == (address, space));
    let Some((range, _)) = found else {
        refuse!(InvalidValue, "{address:#x} is not the start of an allocation in {space:?} memory")
    };
    Arc::make_mut(&mut heap.allocations).retain(|other| *other != range);
    heap.pinned.remove(&address);
    heap.used[space as usize] -= range.len();
    // SAFETY: this is how it was allocated.
    unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(address), layout(range.len())) };
    Ok(())
}

pub fn free_bytes() -> usize {
    CAPACITY - heap().used[Space::Device as usize]
}

/// Every allocation, sorted.
pub fn allocations() -> Arc<Vec<Range<usize>>> {
    Arc::clone(&heap().allocations)
}

/// Where `address` is, unless that is ordinary host memory.
pub fn space_of(address: usize) -> Option<Space> {
    heap().find(address).map(|(_, space)| space)
}

/// Faults unless the `bytes` at `address` are within one allocation.
pub fn check(address: usize, bytes: usize) -> Result {
    match heap().find(address) {
        Some((range, _)) if bytes <= range.end - address => Ok(()),
        Some((range, _)) => refuse!(
            Fault,
            "{bytes} bytes at offset {} overrun an allocation of {}",
            address - range.start,
            range.len()
        ),
        None => refuse!(Fault, "{address:#x} is not device memory"),
    }
}
