//! Products of any shape, strides and structure.
//!
//! A block computes one tile of C from one slice of the inner dimension. It streams chunks of A
//! and B through two or three stages of shared memory with asynchronous copies, and each warp
//! multiplies its part of the tile in registers. An instruction keeps a tensor core busy for 32
//! cycles, which leaves time for address arithmetic: so only the size of a part is compiled in,
//! and one instance serves every tile, orientation and structure. Several blocks on a
//! multiprocessor hide each other's first loads and last stores.
//!
//! A block finds its first chunk before it waits for the kernel ahead. If that one has admitted it
//! early, this saves most of a microsecond.

use core::array;
use core::ops::Range;

use super::Tiling;
use super::order::Order;
use super::panel::{Chunk, Cursor, Panel};
use super::part::{Reader, Sums};
use super::tiling::{part_shape, resident_warps, step};
use crate::{
    Divisor, Geometry, Kernel, Limits, Name, Product, Scalar, Storage, Structure, Target, Thread,
    WARP,
};

/// A [`Product`] of dense matrices or triangles, with `M`×`N` instructions in a warp's part.
///
/// If the tiling has slices, C has that many matrices for each one of A, and each gets the terms
/// of its slice. A Hermitian C with `plus_mirror` needs a real α. Where A is triangular, an
/// infinity or NaN in B may spread along its column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gemm<T, const M: usize, const N: usize> {
    product: Product<T>,
    /// A and Bᵀ, as they are stored and then as the mirror image of A or of the product has them.
    panels: [[Panel<T>; 2]; 2],
    order: Order,
    tile: [u32; 2],
    depth: u32,
    /// Chunks in the inner dimension, and the indices in the last.
    chunks: u32,
    last_len: u32,
    slices: u32,
    /// Warps down and across a tile, which make a team. Teams take the steps of a chunk in turn.
    down: Divisor,
    across: Divisor,
    teams: u32,
    /// Inner indices from one step of a team to its next.
    stride: Divisor,
    stages: u32,
    /// Elements of shared memory for a chunk of A, and for a whole stage.
    a_size: u32,
    stage_size: u32,
    shared_bytes: u32,
    is_triangle: bool,
    /// Whether α or the place of a factor has to be read from global memory.
    is_indirect: bool,
    admits_next: bool,
}

/// What a block needs to find its chunks.
#[derive(Clone, Copy)]
struct Task<T> {
    origins: [*const T; 2],
    corner: [u32; 2],
    shape: [u32; 2],
}

/// Consecutive chunks that are fetched alike.
#[derive(Clone, Copy)]
struct Run<T> {
    cursors: [Cursor<T>; 2],
    /// The number of the first chunk after them.
    end: u32,
    kind: u32,
}

/// What sets a chunk apart: it belongs to a mirror image, is the last of the inner dimension, or
/// crosses the diagonal of A. One of the last two is a run by itself.
const MIRROR: u32 = 1;
const LAST: u32 = 2;
const DIAGONAL: u32 = 4;
const KIND_BITS: u32 = 3;

/// In a multiprocessor. Consecutive warps use them in turn.
const TENSOR_CORES: u32 = 4;

impl<T: Scalar, const M: usize, const N: usize> Gemm<T, M, N> {
    const PART: [u32; 2] = part_shape::<T>([M as u32, N as u32]);

    /// The kernel for a `tiling` of `product` whose part is `M`×`N`.
    pub fn new(product: Product<T>, tiling: Tiling) -> Self {
        let Product { alpha, a, b, c, plus_mirror, .. } = product;
        let Tiling { warps: [down, across, teams], depth, stages, slices, admits_next, .. } =
            tiling;
        assert_eq!(tiling.part.shape::<T>(), Self::PART);
        let (tile, [a_size, b_size]) = (tiling.tile::<T>(), tiling.chunk_sizes::<T>());
        let panels = |left, right| {
            let panel = |mat, outer| Panel::new(&mat, [outer, depth], tiling.threads());
            [panel(left, tile[0]), panel(right, tile[1])]
        };
        let stored = panels(a, b.t());
        let mirror = if plus_mirror {
            let image = product.mirror_image();
            panels(image.a, image.b.t())
        } else if a.layout.is_mirrored() {
            panels(a.mirrored_as(a.layout.structure), b.t())
        } else {
            stored
        };
        Self {
            product,
            panels: [stored, mirror],
            order: Order::new(&a.layout, &c.layout, tile),
            tile,
            depth,
            chunks: (a.cols() as u32).div_ceil(depth),
            last_len: (a.cols() as u32 - 1) % depth + 1,
            slices,
            down: Divisor::new(down),
            across: Divisor::new(across),
            teams,
            stride: Divisor::new(tiling.stride::<T>()),
            stages: if a.cols() <= depth as usize { 2 } else { stages },
            a_size,
            stage_size: a_size + b_size,
            shared_bytes: tiling.shared_bytes(&product),
            is_triangle: a.layout.storage() == Storage::Triangle,
            is_indirect: alpha.known().is_none() || !(a.list.is_null() && b.list.is_null()),
            admits_next,
        }
    }

    #[inline(always)]
    fn team_size(&self) -> u32 {
        self.down.value * self.across.value * WARP
    }

    /// Chosen by value: an index that is not constant would copy the parameters to local memory.
    #[inline(always)]
    fn panels(&self, kind: u32) -> [Panel<T>; 2] {
        let [stored, mirror] = self.panels;
        if kind & MIRROR == 0 { stored } else { mirror }
    }

    /// The chunks that `slice` of a tile sums. Those of the product's mirror image follow its own.
    #[inline(always)]
    fn chunks_of(&self, task: Task<T>, slice: u32) -> Range<u32> {
        let a = &self.product.a.layout;
        let all = match a.is_lower() {
            _ if !self.is_triangle || a.is_mirrored() => {
                0..self.chunks << u32::from(self.product.plus_mirror)
            }
            true => 0..(task.corner[0] + task.shape[0]).div_ceil(self.depth),
            false => task.corner[0] / self.depth..self.chunks,
        };
        if self.slices == 1 {
            return all;
        }
        let len = all.end - all.start;
        let (each, longer) = (len / self.slices, len % self.slices);
        let start = |slice: u32| all.start + slice * each + slice.min(longer);
        start(slice)..start(slice + 1)
    }

    /// Chunk `number` of both factors.
    #[inline(always)]
    fn chunks_at(&self, task: Task<T>, number: u32) -> [Chunk<T>; 2] {
        let is_second_term = number >= self.chunks;
        let inner = (number - if is_second_term { self.chunks } else { 0 }) * self.depth;
        array::from_fn(|side| Chunk {
            origin: if is_second_term { task.origins[1 - side] } else { task.origins[side] },
            corner: [task.corner[side], inner],
            shape: [task.shape[side], self.depth.min(self.product.a.cols() as u32 - inner)],
        })
    }

    /// The run that begins with chunk `number`. What its cursors leave out is fetched at once, to
    /// the stage at `start`.
    #[inline(always)]
    unsafe fn begin_run(
        &self,
        thread: impl Thread,
        task: Task<T>,
        number: u32,
        start: u32,
    ) -> Run<T> {
        let (a, chunks) = (&self.product.a.layout, self.chunks_at(task, number));
        let ([row, inner], [rows, len]) = (chunks[0].corner, chunks[0].shape);
        let (mut end, mut kind) = match number < self.chunks {
            true => (self.chunks, 0),
            false => (2 * self.chunks, MIRROR),
        };
        if len < self.depth {
            kind |= LAST;
        } else if self.last_len < self.depth {
            end -= 1;
        }
        if self.is_triangle {
            if inner + len <= row {
                (end, kind) = (row / self.depth, kind | if a.is_lower() { 0 } else { MIRROR });
            } else if inner >= row + rows {
                kind |= if a.is_lower() { MIRROR } else { 0 };
            } else {
                (end, kind) = (number + 1, kind | DIAGONAL);
            }
        }
        let panels = self.panels(kind);
        let mut cursors = array::from_fn(|side| panels[side].cursor(thread, chunks[side]));
        thread.await_earlier_kernels();
        // SAFETY: the caller's.
        unsafe {
            if kind & DIAGONAL != 0 {
                cursors[0] = Cursor::IDLE;
                panels[0].gather(thread, chunks[0], start, a);
            }
            if kind & LAST != 0 {
                panels[0].pad(thread, chunks[0], start);
                panels[1].pad(thread, chunks[1], start + self.a_size);
            }
        }
        Run { cursors, end, kind }
    }

    /// The sums over `chunks` of the warp whose part is at `place` in the tile, from its `first`
    /// inner index in each chunk on.
    #[inline(always)]
    unsafe fn accumulate(
        &self,
        thread: impl Thread,
        task: Task<T>,
        chunks: Range<u32>,
        place: [u32; 2],
        first: u32,
    ) -> Sums<M, N> {
        let (a, ahead) = (&self.product.a.layout, self.stages - 1);
        let after = |start: u32| {
            if start == ahead * self.stage_size { 0 } else { start + self.stage_size }
        };
        // Warps that share a tensor core fetch at different times, so that one keeps it busy: every
        // second sums a quarter of its steps first, or half if it fetches two chunks ahead.
        let is_late = uniform(thread, thread.index() / (TENSOR_CORES * WARP) % 2) == 1;
        let head_start = if is_late { 3 - ahead } else { u32::BITS - 1 };
        let [steps, last_steps] = [self.depth, self.last_len]
            .map(|len| self.stride.div_rem((len + self.stride.value - 1).saturating_sub(first)).0);
        let mut sums = Sums::ZERO;
        let mut run = Run { cursors: [Cursor::IDLE; 2], end: chunks.start, kind: 0 };
        // The kinds of the chunks in flight, the latest in the lowest bits.
        let (mut fetch_at, mut kinds) = (0, 0);
        // SAFETY: chunks are clipped to the factors, and a stage is refilled only after the barrier
        // that follows its last use.
        unsafe {
            for number in chunks.start..chunks.end + ahead {
                let is_due = number >= chunks.start + ahead;
                let (due_at, due) = (after(fetch_at), kinds >> (KIND_BITS * (ahead - 1)));
                if is_due {
                    if ahead == 1 {
                        thread.wait_copies::<0>()
                    } else {
                        thread.wait_copies::<1>()
                    }
                    if T::IS_COMPLEX && due & DIAGONAL != 0 && a.structure == Structure::Hermitian {
                        let [chunk, _] = self.chunks_at(task, number - ahead);
                        self.panels[0][0].finish_hermitian(thread, chunk, due_at, a.is_lower());
                    }
                    thread.barrier();
                }
                let steps = match due & LAST {
                    _ if !is_due => 0,
                    0 => steps,
                    _ => last_steps,
                };
                let mut add = |steps: Range<u32>| {
                    if !steps.is_empty() {
                        let inner = first + steps.start * self.stride.value;
                        let ([of_a, of_b], b_at) = (self.panels(due), due_at + self.a_size);
                        let a = Reader::new(thread, &of_a, due_at, [place[0], inner]);
                        let b = Reader::new(thread, &of_b, b_at, [place[1], inner]);
                        sums.add(thread, [a, b], steps.end - steps.start, self.stride.value);
                    }
                };
                let early = steps >> head_start;
                add(0..early);
                if number < chunks.end {
                    if number == run.end {
                        run = self.begin_run(thread, task, number, fetch_at);
                    }
                    let panels = self.panels(run.kind);
                    panels[0].fetch(thread, &mut run.cursors[0], fetch_at);
                    panels[1].fetch(thread, &mut run.cursors[1], fetch_at + self.a_size);
                } else if self.admits_next {
                    thread.admit_next_kernel();
                }
                thread.commit_copies();
                add(early..steps);
                (fetch_at, kinds) = (due_at, kinds << KIND_BITS | run.kind);
            }
        }
        sums
    }

    /// Whether the part of C at `corner` has a stored element.
    #[inline(always)]
    fn is_wanted(&self, [row, col]: [u32; 2]) -> bool {
        let c = &self.product.c.layout;
        (row < c.rows.len as u32)
            & (col < c.cols.len as u32)
            & (c.above != 0 || col < row + Self::PART[0])
            & (c.below != 0 || row < col + Self::PART[1])
    }
}

impl<T: Scalar, const M: usize, const N: usize> Kernel for Gemm<T, M, N> {
    const NAME: Name = Name { family: "tensor_gemm", element: T::KIND, variant: &[M, N] };
    const MAX_THREADS: u32 = resident_warps([M as u32, N as u32]) * WARP;
    const MIN_BLOCKS: Option<u32> = Some(1);
    const TARGET: Target = Tiling::TARGET;
    const WAITS_BY_ITSELF: bool = true;

    fn geometry(&self, _: &Limits) -> Geometry {
        let blocks = self.order.len() * self.product.c.count();
        let threads = self.teams * self.team_size();
        Geometry { shared_bytes: self.shared_bytes, ..Geometry::new(blocks, threads) }
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let Product { a, b, c, alpha, beta, .. } = &self.product;
        let (mut matrix, mut slice, mut corner) = (thread.block(), 0, [0, 0]);
        if self.slices > 1 {
            (matrix, slice) = (matrix / self.slices, matrix % self.slices);
        }
        let tiles = self.order.len() as u32;
        if tiles > 1 {
            let [row, col] = self.order.tile(matrix % tiles);
            (matrix, corner) = (matrix / tiles, [row * self.tile[0], col * self.tile[1]]);
        }
        // The last square of a triangle may have tiles to spare.
        if corner[1] >= c.cols() as u32 {
            return;
        }
        let shape = [
            self.tile[0].min(c.rows() as u32 - corner[0]),
            self.tile[1].min(c.cols() as u32 - corner[1]),
        ];
        let (rest, down) = self.down.div_rem(uniform(thread, thread.index() / WARP));
        let (team, across) = self.across.div_rem(rest);
        let place = [down * Self::PART[0], across * Self::PART[1]];
        let part = [corner[0] + place[0], corner[1] + place[1]];
        let first = if self.is_wanted(part) { team * step::<T>() } else { self.depth };

        if self.is_indirect {
            thread.await_earlier_kernels();
        }
        // SAFETY: the block's matrices are in range, and `new` laid out shared memory.
        unsafe {
            let origins = [a, b].map(|mat| mat.fetch(thread, matrix as usize).origin.cast_const());
            let task = Task { origins, corner, shape };
            let is_zero = uniform(thread, (alpha.resolve(thread) == T::ZERO).into()) != 0;
            let chunks = if is_zero { 0..0 } else { self.chunks_of(task, slice) };
            let mut sums = self.accumulate(thread, task, chunks, place, first);
            if self.teams > 1 {
                sums.merge(thread, self.teams, self.team_size());
            }
            if first == 0 {
                // A block with no chunks has not waited yet.
                thread.await_earlier_kernels();
                let c = c.fetch(thread, (matrix * self.slices + slice) as usize);
                sums.finish(thread, [alpha.resolve(thread), beta.resolve(thread)], &c, part);
            }
        }
    }
}

/// A `value` that the whole warp has, in a form from which ptxas can tell so. What follows from it
/// then takes one register for the warp instead of one for each lane.
#[inline(always)]
fn uniform(thread: impl Thread, value: u32) -> u32 {
    thread.shuffle_word(value, 0)
}
