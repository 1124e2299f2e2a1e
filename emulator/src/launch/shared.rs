//! A block's shared memory, which remembers enough of its history to find every race.
//!
//! Warps run one at a time from one block barrier to the next, and a clock ticks whenever a warp
//! starts or passes a warp barrier. So the time of an access says whether a barrier has ordered it
//! before what the running warp does now.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::panic::Location;

use super::fault;

/// The size of the smallest access.
const CELL_BYTES: usize = 2;

#[derive(Clone, Copy, Default)]
struct Access {
    time: u32,
    thread: u16,
    /// Whether other threads made the same access, unordered with this one.
    has_company: bool,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Access,
    /// Of the reads, the one that stays unordered longest.
    read: Access,
    copy_in_flight: bool,
}

/// The present time, and when the things happened that order accesses.
#[derive(Clone, Copy, Default)]
struct Clock {
    now: u32,
    block_start: u32,
    block_barrier: u32,
    warp_start: u32,
}

impl Clock {
    /// Whether nothing orders `earlier` before what `thread`, of the running warp, does now.
    fn races(self, earlier: Access, thread: u16) -> bool {
        let by_another_warp = (self.block_barrier..self.warp_start).contains(&earlier.time);
        let by_another_lane =
            earlier.time == self.now && (earlier.thread != thread || earlier.has_company);
        by_another_warp || by_another_lane
    }
}

/// What a thread does to shared memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    /// A read that finds a NaN where nothing was written.
    Peek,
    Write,
    StartCopy,
}

/// The shared memory of the running block.
pub struct SharedMemory {
    bytes: Vec<MaybeUninit<u8>>,
    cells: Vec<History>,
    clock: Clock,
}

impl SharedMemory {
    pub fn new(bytes: usize) -> Self {
        Self {
            bytes: vec![MaybeUninit::uninit(); bytes],
            cells: vec![History::default(); bytes / CELL_BYTES],
            clock: Clock::default(),
        }
    }

    /// Makes all of the memory unwritten.
    pub fn start_block(&mut self) {
        self.pass_block_barrier();
        self.clock.block_start = self.clock.now;
    }

    pub fn pass_block_barrier(&mut self) {
        self.clock.now += 1;
        self.clock.block_barrier = self.clock.now;
    }

    pub fn start_warp(&mut self) {
        self.clock.now += 1;
        self.clock.warp_start = self.clock.now;
    }

    pub fn pass_warp_barrier(&mut self) {
        self.clock.now += 1;
    }

    /// Checks and records a use of element `index` of an array of `size`-byte values.
    #[track_caller]
    pub fn access(&mut self, kind: Use, thread: u16, index: u32, size: usize) -> *mut u8 {
        let (place, clock, len) = (Location::caller(), self.clock, self.bytes.len());
        let start = index as usize * size;
        let refuse = |problem: std::fmt::Arguments<'_>| -> ! {
            let verb = if matches!(kind, Use::Read | Use::Peek) { "read" } else { "write" };
            fault(format_args!("{place}: shared {verb} of {size} bytes at byte {start} {problem}"))
        };
        let Some(cells) = self.cells.get_mut(cells_of(index, size)) else {
            refuse(format_args!("is out of bounds: the block has {len} bytes"))
        };
        let this = Access { time: clock.now, thread, has_company: false };
        for (cell, bytes) in cells.iter_mut().zip(self.bytes[start..].chunks_mut(CELL_BYTES)) {
            if kind == Use::Peek && cell.write.time < clock.block_start {
                bytes.fill(MaybeUninit::new(u8::MAX));
            }
            if cell.copy_in_flight {
                refuse(format_args!("overlaps a copy that was not waited for"));
            }
            if clock.races(cell.write, thread) {
                refuse(format_args!("races with a write by thread {}", cell.write.thread));
            }
            match (kind, clock.races(cell.read, thread)) {
                (Use::Read, _) if cell.write.time < clock.block_start => {
                    refuse(format_args!("finds unwritten memory"))
                }
                (Use::Read | Use::Peek, true) => cell.read.has_company = true,
                (Use::Read | Use::Peek, false) => cell.read = this,
                (_, true) => refuse(format_args!("races with a read by another thread")),
                (Use::Write, false) => cell.write = this,
                (Use::StartCopy, false) => cell.copy_in_flight = true,
            }
        }
        self.bytes[start..].as_mut_ptr().cast()
    }

    /// Ends a copy begun by [`Use::StartCopy`]; it counts as a write made now.
    pub fn finish_copy(&mut self, thread: u16, index: u32, size: usize) -> *mut u8 {
        self.cells[cells_of(index, size)].iter_mut().for_each(|cell| cell.copy_in_flight = false);
        self.access(Use::Write, thread, index, size)
    }
}

fn cells_of(index: u32, size: usize) -> Range<usize> {
    let cells = size / CELL_BYTES;
    index as usize * cells..(index as usize + 1) * cells
}
