//! A rule over contiguous, aligned memory.
//!
//! Each thread moves a few packets and loads them all before it stores any, which is all that it
//! takes to reach the memory's bandwidth. The last block finishes the odd elements.

use core::array;

use super::Rule;
use crate::{Element, Geometry, Kernel, Limits, Mat, Name, Packet, Thread};

const THREADS: usize = 256;
const PACKETS_PER_THREAD: usize = 2;

/// Applies `R` to runs of elements.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stream<R: Rule> {
    rule: R,
    x: *mut R::Element,
    y: *mut R::Element,
    z: *mut R::Element,
    len: usize,
}

impl<R: Rule> Stream<R> {
    /// The kernel for `[x, y, z]`, if each is one aligned run.
    pub fn new(rule: R, operands: &[Mat<R::Element>; 3]) -> Option<Self> {
        let is_run = |mat: &Mat<R::Element>| {
            mat.list.is_null()
                && mat.layout.is_contiguous()
                && !mat.layout.conj
                && Packet::fits(mat.origin)
        };
        let [x, y, z] = operands;
        let len = z.rows() * z.cols() * z.count();
        operands.iter().all(is_run).then_some(Self {
            rule,
            x: x.origin,
            y: y.origin,
            z: z.origin,
            len,
        })
    }
}

impl<T: Element, R: Rule<Element = T>> Kernel for Stream<R> {
    const NAME: Name = Name { family: R::NAME, element: T::KIND, variant: &[1] };
    const MAX_THREADS: u32 = THREADS as u32;
    // Left alone, ptxas spills to fit the widest type into 32 registers.
    const MIN_BLOCKS: Option<u32> = if size_of::<T>() == 16 { Some(4) } else { None };

    fn geometry(&self, _: &Limits) -> Geometry {
        let blocks = self.len.div_ceil(THREADS * PACKETS_PER_THREAD * Packet::<T>::LEN);
        Geometry::new(blocks, Self::MAX_THREADS)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let packets = self.len / Packet::<T>::LEN;
        let first =
            thread.block() as usize * THREADS * PACKETS_PER_THREAD + thread.index() as usize;
        let packet =
            |run: *mut T, turn: usize| run.cast::<Packet<T>>().wrapping_add(first + turn * THREADS);
        let is_mine = |turn: usize| first + turn * THREADS < packets;
        // SAFETY: each packet and each odd element is within the runs and belongs to one thread.
        unsafe {
            let values = self.rule.resolve(thread);
            let [reads_x, reads_y] = R::reads(values);
            let inputs: [_; PACKETS_PER_THREAD] = array::from_fn(|turn| {
                let load = |wanted, run| {
                    if wanted && is_mine(turn) {
                        thread.load(packet(run, turn))
                    } else {
                        Packet::from_fn(|_| T::ZERO)
                    }
                };
                (load(reads_x, self.x), load(reads_y, self.y))
            });
            for (turn, (x, y)) in inputs.iter().enumerate() {
                let outputs = |i: usize| R::apply(values, x.get(i), y.get(i));
                if is_mine(turn) {
                    thread.store(packet(self.z, turn), Packet::from_fn(|i| outputs(i)[0]));
                    if R::WRITES_Y {
                        thread.store(packet(self.y, turn), Packet::from_fn(|i| outputs(i)[1]));
                    }
                }
            }

            let odd = packets * Packet::<T>::LEN + thread.index() as usize;
            if thread.block() + 1 == thread.blocks() && odd < self.len {
                let load =
                    |wanted, run: *mut T| if wanted { thread.load(run.add(odd)) } else { T::ZERO };
                let [z, y] = R::apply(values, load(reads_x, self.x), load(reads_y, self.y));
                thread.store(self.z.add(odd), z);
                if R::WRITES_Y {
                    thread.store(self.y.add(odd), y);
                }
            }
        }
    }
}
