//! Reductions of vectors to one value, in one launch.
//!
//! The grid is no larger than the device holds at once. Threads stride through the vectors, a
//! packet at a time where they can, with several loads in flight. Each block leaves a partial
//! result, and the last to arrive merges them in their order, so the result never varies.

mod reductions;

use core::array;

use bytemuck::Pod;
pub use reductions::{AbsoluteSum, Dot, EuclideanNorm, Search};

use crate::block::{MERGE_BYTES, gather, merge_in_block, scatter};
use crate::{Element, Geometry, Kernel, Limits, Mat, Name, Packet, Scalar, Thread};

const THREADS: u32 = 512;
const BLOCKS_PER_MULTIPROCESSOR: u32 = 2;
/// Loads of each vector that a thread has in flight.
const TURNS: usize = 4;
/// Words of scratch for each block, and before them for the counter of arrivals.
const SLOT_WORDS: usize = 8;

/// The size of the zeroed memory that [`Reduce`] needs, and leaves fit for the next launch.
pub const SCRATCH_BYTES: usize = (1 + THREADS as usize) * SLOT_WORDS * 4;

/// What is made of the elements of a vector x, and perhaps of a second one y.
pub trait Reduction: Copy {
    /// The type of the vectors.
    type Element: Scalar;
    /// The result so far.
    type Partial: Pod;
    /// The result.
    type Output: Element;
    /// The kernel's family name.
    const NAME: &'static str;
    /// Whether there is a y.
    const READS_Y: bool = false;
    /// The result so far of no elements.
    const EMPTY: Self::Partial;

    /// Takes in the elements at `index`.
    fn fold(
        &self,
        partial: Self::Partial,
        index: usize,
        x: Self::Element,
        y: Self::Element,
    ) -> Self::Partial;
    /// Joins two results, in either order.
    fn merge(a: Self::Partial, b: Self::Partial) -> Self::Partial;
    /// The result.
    fn finish(&self, partial: Self::Partial) -> Self::Output;
}

/// Reduces vectors with `R`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reduce<R: Reduction> {
    reduction: R,
    starts: [*const R::Element; 2],
    strides: [isize; 2],
    len: usize,
    /// The elements before the packets.
    lead: usize,
    /// There are none unless both vectors are contiguous and aligned alike.
    packets: usize,
    scratch: *mut u32,
    result: *mut R::Output,
}

impl<T: Scalar, R: Reduction<Element = T>> Reduce<R> {
    /// The kernel for the columns `[x, y]`, whose conjugation is the reduction's business.
    pub fn new(
        reduction: R,
        vectors: [Mat<T>; 2],
        scratch: *mut u32,
        result: *mut R::Output,
    ) -> Self {
        let len = vectors[0].rows();
        let [x, y] =
            vectors.map(|mat| mat.layout.rows.steps_by(1).then(|| Packet::lead(mat.origin)));
        let is_wide = x.is_some() && x == y;
        let (lead, packets) = if is_wide { Packet::cut(vectors[0].origin, len) } else { (0, 0) };
        Self {
            reduction,
            starts: vectors.map(|mat| mat.origin.cast_const()),
            strides: vectors.map(|mat| mat.layout.rows.stride),
            len,
            lead,
            packets,
            scratch,
            result,
        }
    }

    /// Folds this thread's share of the items up to `end`, which `load` fetches by vector.
    #[inline(always)]
    fn fold_share<V: Copy>(
        thread: impl Thread,
        mut partial: R::Partial,
        end: usize,
        load: impl Fn(usize, usize) -> V,
        fold: impl Fn(R::Partial, usize, V, V) -> R::Partial,
    ) -> R::Partial {
        let span = THREADS as usize * TURNS;
        let mut first = thread.block() as usize * span + thread.index() as usize;
        while first < end {
            let index = |turn: usize| first + turn * THREADS as usize;
            // Loading the last item again instead of nothing keeps the loads free of branches.
            let items: [_; TURNS] = array::from_fn(|turn| {
                let x = load(0, index(turn).min(end - 1));
                (x, if R::READS_Y { load(1, index(turn).min(end - 1)) } else { x })
            });
            for (turn, &(x, y)) in items.iter().enumerate() {
                if index(turn) < end {
                    partial = fold(partial, index(turn), x, y);
                }
            }
            first += thread.blocks() as usize * span;
        }
        partial
    }
}

impl<T: Scalar, R: Reduction<Element = T>> Kernel for Reduce<R> {
    const NAME: Name = Name { family: R::NAME, element: T::KIND, variant: &[] };
    const MAX_THREADS: u32 = THREADS;
    const MIN_BLOCKS: Option<u32> = Some(BLOCKS_PER_MULTIPROCESSOR);

    fn geometry(&self, device: &Limits) -> Geometry {
        let items = if self.packets > 0 { self.packets } else { self.len };
        let most = (device.multiprocessors * BLOCKS_PER_MULTIPROCESSOR).min(THREADS);
        let blocks = items.div_ceil(THREADS as usize * TURNS).clamp(1, most as usize);
        Geometry { shared_bytes: MERGE_BYTES + 4, ..Geometry::new(blocks, THREADS) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (width, is_first) = (Packet::<T>::LEN, thread.index() == 0);
        let slot = |block: u32, position: u32| {
            self.scratch.wrapping_add((1 + block as usize) * SLOT_WORDS + position as usize)
        };
        // SAFETY: indices are below the length; a block writes its own slot before it arrives, and
        // only the last to arrive reads them.
        unsafe {
            let partial = Self::fold_share(
                thread,
                R::EMPTY,
                self.packets,
                |vector, index| {
                    thread.load(self.starts[vector].add(self.lead).cast::<Packet<T>>().add(index))
                },
                |partial, index, x, y| {
                    (0..width).fold(partial, |partial, i| {
                        self.reduction.fold(
                            partial,
                            self.lead + index * width + i,
                            x.get(i),
                            y.get(i),
                        )
                    })
                },
            );
            let odd = |at: usize| if at < self.lead { at } else { at + self.packets * width };
            let partial = Self::fold_share(
                thread,
                partial,
                self.len - self.packets * width,
                |vector, at| {
                    thread.load(self.starts[vector].offset(odd(at) as isize * self.strides[vector]))
                },
                |partial, at, x, y| self.reduction.fold(partial, odd(at), x, y),
            );
            let mut total = merge_in_block(thread, partial, R::EMPTY, R::merge);

            if thread.blocks() > 1 {
                let verdict = MERGE_BYTES / 4;
                if is_first {
                    scatter(&total, |position, word| {
                        thread.store(slot(thread.block(), position), word)
                    });
                    thread.store_shared(
                        verdict,
                        u32::from(thread.arrive(self.scratch, thread.blocks())),
                    );
                }
                thread.barrier();
                if thread.load_shared::<u32>(verdict) == 0 {
                    return;
                }
                let block = thread.index();
                let partial = if block < thread.blocks() {
                    gather(|position| thread.load(slot(block, position)))
                } else {
                    R::EMPTY
                };
                total = merge_in_block(thread, partial, R::EMPTY, R::merge);
            }
            if is_first {
                thread.store(self.result, self.reduction.finish(total));
            }
        }
    }
}
