//! A rule over runs of evenly spaced elements.
//!
//! Each thread takes 32 bytes of each run and loads them all before it stores any, which is all
//! that it takes to reach the memory's bandwidth. Contiguous runs that are aligned alike move in
//! packets, and the last block takes the odd elements at both ends.

use core::array;

use super::Rule;
use crate::{Element, Geometry, Kernel, Limits, Mat, Name, Packet, Storage, Thread};

const THREADS: usize = 256;
const PACKETS_PER_THREAD: usize = 2;
/// The elements in those packets, for the narrowest type.
const MOST_TURNS: usize = 16;

/// The elements of x, y and z as runs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Runs<T> {
    starts: [*mut T; 3],
    strides: [isize; 3],
    len: usize,
}

impl<T: Element> Runs<T> {
    /// `[x, y, z]`, if each is a vector or contiguous, and none is conjugated.
    #[inline]
    pub fn new(operands: &[Mat<T>; 3]) -> Option<Self> {
        let stride = |Mat { list, layout, .. }: &Mat<T>| match layout.storage() {
            _ if layout.conj || !list.is_null() => None,
            Storage::Dense if layout.cols.len == 1 && layout.batch.len == 1 => {
                Some(layout.rows.stride)
            }
            _ => layout.is_contiguous().then_some(1),
        };
        let [x, y, z] = operands;
        let (strides, len) =
            ([stride(x)?, stride(y)?, stride(z)?], z.rows() * z.cols() * z.count());
        Some(Self { starts: [x.origin, y.origin, z.origin], strides, len })
    }

    /// Whether they can move in packets.
    #[inline]
    pub fn are_wide(&self) -> bool {
        self.strides == [1; 3]
            && self.starts.iter().all(|&start| Packet::lead(start) == Packet::lead(self.starts[2]))
    }
}

/// Applies `R` to runs, which for `WIDE` [are wide](Runs::are_wide).
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Stream<R: Rule, const WIDE: bool> {
    pub rule: R,
    pub runs: Runs<R::Element>,
}

impl<T: Element, R: Rule<Element = T>, const WIDE: bool> Stream<R, WIDE> {
    /// Applies the rule to the first `turns` of the elements `first`, `first + THREADS` and so on.
    #[inline(always)]
    unsafe fn one_by_one(
        &self,
        thread: impl Thread,
        values: R::Values,
        first: usize,
        turns: usize,
    ) {
        let (Runs { starts, strides, len }, [reads_x, reads_y]) = (self.runs, R::reads(values));
        let at = |run: usize, turn: usize| {
            let stride = if WIDE { 1 } else { strides[run] };
            starts[run]
                .wrapping_offset(first as isize * stride)
                .wrapping_offset((turn * THREADS) as isize * stride)
        };
        let left = len.saturating_sub(first).min(turns * THREADS) as u32;
        let is_mine = |turn: usize| turn < turns && ((turn * THREADS) as u32) < left;
        // SAFETY: each element is within the runs and belongs to one thread.
        unsafe {
            let inputs: [_; MOST_TURNS] = array::from_fn(|turn| {
                let load = |wanted, run| {
                    if wanted && is_mine(turn) { thread.load(at(run, turn)) } else { T::ZERO }
                };
                (load(reads_x, 0), load(reads_y, 1))
            });
            for (turn, &(x, y)) in inputs.iter().enumerate() {
                if is_mine(turn) {
                    let [z, y] = R::apply(values, x, y);
                    thread.store(at(2, turn), z);
                    if R::WRITES_Y {
                        thread.store(at(1, turn), y);
                    }
                }
            }
        }
    }

    /// Applies the rule to the packets `first`, `first + THREADS` and so on.
    #[inline(always)]
    unsafe fn in_packets(&self, thread: impl Thread, values: R::Values, first: usize) {
        let (Runs { starts, .. }, [reads_x, reads_y]) = (self.runs, R::reads(values));
        let (lead, packets) = Packet::cut(starts[2], self.runs.len);
        let at = |run: usize, turn: usize| {
            starts[run].wrapping_add(lead).cast::<Packet<T>>().wrapping_add(first + turn * THREADS)
        };
        let is_mine = |turn: usize| first + turn * THREADS < packets;
        // SAFETY: each packet is within the runs and belongs to one thread.
        unsafe {
            let inputs: [_; PACKETS_PER_THREAD] = array::from_fn(|turn| {
                let load = |wanted, run| {
                    if wanted && is_mine(turn) {
                        thread.load(at(run, turn))
                    } else {
                        Packet::from_fn(|_| T::ZERO)
                    }
                };
                (load(reads_x, 0), load(reads_y, 1))
            });
            for (turn, (x, y)) in inputs.iter().enumerate() {
                let outputs = |i: usize| R::apply(values, x.get(i), y.get(i));
                if is_mine(turn) {
                    thread.store(at(2, turn), Packet::from_fn(|i| outputs(i)[0]));
                    if R::WRITES_Y {
                        thread.store(at(1, turn), Packet::from_fn(|i| outputs(i)[1]));
                    }
                }
            }
        }
    }
}

impl<T: Element, R: Rule<Element = T>, const WIDE: bool> Kernel for Stream<R, WIDE> {
    const NAME: Name = Name { family: R::NAME, element: T::KIND, variant: &[WIDE as usize] };
    const MAX_THREADS: u32 = THREADS as u32;
    // Left alone, ptxas spills to fit the widest type into 32 registers.
    const MIN_BLOCKS: Option<u32> = if size_of::<T>() == 16 { Some(4) } else { None };

    fn geometry(&self, _: &Limits) -> Geometry {
        let blocks = self.runs.len.div_ceil(THREADS * PACKETS_PER_THREAD * Packet::<T>::LEN);
        Geometry::new(blocks, Self::MAX_THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (block, index, width) =
            (thread.block() as usize, thread.index() as usize, Packet::<T>::LEN);
        // SAFETY: the caller's.
        unsafe {
            let values = self.rule.resolve(thread);
            if !WIDE {
                let turns = PACKETS_PER_THREAD * width;
                return self.one_by_one(thread, values, block * THREADS * turns + index, turns);
            }
            self.in_packets(thread, values, block * THREADS * PACKETS_PER_THREAD + index);
            if thread.block() + 1 == thread.blocks() {
                let (lead, packets) = Packet::cut(self.runs.starts[2], self.runs.len);
                let odd = if index < lead { index } else { index + packets * width };
                self.one_by_one(thread, values, odd, 1);
            }
        }
    }
}
