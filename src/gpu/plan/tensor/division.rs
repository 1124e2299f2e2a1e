//! How a product on the tensor cores is divided: by the least estimated time, among a few blocks.
//!
//! The costs are in cycles, from a least-squares fit to 50,000 timings on an H100. Half of those
//! are within 8% of that fit. [`MEMORY_RATE`] is a tenth higher, as the largest products need.

use ferroblas_kernels::tensor::Part::{self, M1N1, M1N4, M2N2, M3N3, M4N1, M4N2, M4N4};
use ferroblas_kernels::tensor::Tiling;
use ferroblas_kernels::{Limits, Mat, Product, Scalar, Storage};

use crate::gpu::plan::{CACHED_BYTES, RESERVED_BYTES, SECTOR_BYTES, estimate};

/// Parts, with their warps down, across and deep. In the mean they come within 1% of the best of all;
/// at orders of a few hundred another can be a tenth faster.
const BLOCKS: [(Part, [u32; 3]); 29] = [
    (M1N1, [1, 1, 4]),
    (M1N1, [1, 2, 4]),
    (M1N1, [1, 4, 1]),
    (M1N1, [2, 2, 2]),
    (M1N1, [3, 3, 1]),
    (M1N4, [1, 1, 4]),
    (M1N4, [1, 2, 1]),
    (M1N4, [1, 4, 1]),
    (M1N4, [1, 8, 1]),
    (M2N2, [1, 1, 4]),
    (M2N2, [1, 2, 1]),
    (M2N2, [1, 2, 2]),
    (M2N2, [1, 2, 4]),
    (M2N2, [1, 4, 1]),
    (M2N2, [1, 4, 2]),
    (M2N2, [2, 2, 1]),
    (M2N2, [2, 2, 2]),
    (M3N3, [1, 1, 1]),
    (M3N3, [1, 1, 4]),
    (M3N3, [1, 2, 1]),
    (M3N3, [2, 2, 1]),
    (M4N1, [2, 1, 2]),
    (M4N1, [4, 1, 1]),
    (M4N2, [1, 2, 1]),
    (M4N2, [1, 4, 1]),
    (M4N2, [4, 1, 1]),
    (M4N4, [2, 2, 1]),
    (M4N4, [2, 2, 2]),
    (M4N4, [4, 1, 1]),
];

/// An instruction on a tensor core, the loads of one of its operands, and the signs of a complex one.
const INSTRUCTION: f32 = 32.0;
const OPERAND: f32 = 3.5;
const SIGNS: f32 = 4.4;
/// What a warp spends on a chunk, and on each copy.
const CHUNK: f32 = 800.0;
const COPY: f32 = 33.0;
/// What it spends once: in all, for each instruction of its part, and for each element that it
/// fetches from a chunk on the diagonal of A.
const START: f32 = 2510.0;
const FINISH: f32 = 300.0;
const DIAGONAL: f32 = 88.0;
/// The share of all that which other warps do not hide, and which those of its own block do not.
const EXPOSED: f32 = 0.24;
const EXPOSED_IN_BLOCK: f32 = 0.16;
/// The bytes that a multiprocessor gets in a cycle from memory, from memory that the second-level
/// cache mostly holds, and from that cache.
const MEMORY_RATE: f32 = 11.6;
const CACHED_MEMORY_RATE: f32 = 12.3;
const CACHE_RATE: f32 = 34.9;
/// What the cache spends on a byte of a line that begins within a sector, on one that is stored to a
/// column of C, and on one that is stored to a row.
const SKEWED: f32 = 1.6;
const STORED: f32 = 2.65;
const SCATTERED: f32 = 7.1;
/// What memory loses on each line of a chunk of A.
const LOST_BYTES: f32 = 4.8;
/// The least that a block takes, and a launch.
const BLOCK: f32 = 276.0;
const LAUNCH: f32 = 3470.0;
/// The launch that adds up slices, and the bytes of them that it takes in a cycle.
const SUM: f32 = 3200.0;
const SUM_RATE: f32 = 1185.0;

const CYCLES_IN_MICROSECOND: f32 = 1755.0;
/// The host's microseconds for one launch, and for two.
pub const LEAST_TIME: f32 = 4.0;
const LEAST_TIME_IN_SLICES: f32 = 6.9;
/// The microseconds that each of a run of products saves by admitting the next. One by itself saves
/// nothing, so this counts between divisions but not against other kernels.
const OVERLAP: f32 = 0.8;

/// What to leave to the first-level cache if single elements pass through it: 160 µs against 189
/// for 9001×13×11001 in f32.
const CACHE_BYTES: u32 = 48 << 10;
/// Nothing is summed while a block's only chunk arrives, so a larger one is cut in two: 8.2 µs against
/// 8.7 for 256³ in `Complex64`.
const LONE_CHUNK_BYTES: usize = 144 << 10;
/// Past three blocks or eight warps, a multiprocessor gains more from deeper chunks.
const ENOUGH_BLOCKS: u32 = 3;
const ENOUGH_WARPS: u32 = 8;
/// With more, products with a triangular A take up to 1.4 times their estimate.
const MOST_WARPS_ON_A_DIAGONAL: u32 = 8;
/// With no more terms than this, the launch that adds up slices cannot pay.
const SHORT: usize = 1024;
/// Slices fill the device at most this many times, which bounds their memory by the tiles' size.
const WAVES: [u32; 3] = [1, 2, 4];

/// The microseconds that the fastest division of `product` should take, and that division.
pub fn fastest<T: Scalar>(product: &Product<T>, device: &Limits) -> (f32, Tiling) {
    let model = Model::new(product, device);
    let shaped =
        |(part, warps)| Tiling { part, warps, depth: 8, stages: 2, slices: 1, admits_next: false };
    let in_a_run =
        |(time, tiling): (f32, Tiling)| time - if tiling.admits_next { OVERLAP } else { 0.0 };
    let mut best = (f32::INFINITY, shaped(BLOCKS[0]));
    for tiling in BLOCKS.into_iter().map(shaped).filter(|tiling| model.suits(tiling)) {
        let blocks = tiling.blocks(product);
        let mut consider = |tiling: Tiling| {
            let tiling = Tiling { admits_next: model.leaves_no_crowd(&tiling, blocks), ..tiling };
            let least = if tiling.slices > 1 { LEAST_TIME_IN_SLICES } else { 0.0 };
            let time = model.time(&tiling, blocks).max(least);
            if in_a_run((time, tiling)) < in_a_run(best) {
                best = (time, tiling);
            }
        };
        let is_long = product.a.cols() << u32::from(product.plus_mirror) > SHORT;
        if is_long && model.share(blocks) <= 2 * ENOUGH_BLOCKS as usize {
            model.sliced(tiling, blocks).for_each(&mut consider);
        }
        // Small products feel the time that this takes, so large parts that would leave most of the
        // device idle get no estimate.
        if is_long || 3 * blocks >= device.multiprocessors as usize || tiling.part == M1N1 {
            consider(model.deepened(tiling, model.share(blocks)));
        }
    }
    (best.0.max(LEAST_TIME), best.1)
}

/// What it takes to fetch an element of a factor.
#[derive(Clone, Copy)]
struct Costs {
    copies: f32,
    /// As the cache counts them.
    bytes: f32,
}

impl Costs {
    fn of<T: Scalar>(mat: &Mat<T>) -> Self {
        let lines = if mat.layout.is_row_major() { mat.layout.rows } else { mat.layout.cols };
        let starts = mat.origin.addr() | (lines.stride.unsigned_abs() * size_of::<T>());
        let size = size_of::<T>() as f32;
        Self {
            copies: if mat.lies_in_packets() { size / 16.0 } else { 1.0 },
            bytes: if starts.is_multiple_of(SECTOR_BYTES) { size } else { size * SKEWED },
        }
    }
}

/// A product on a device, with what does not depend on its division.
struct Model<'a, T> {
    product: &'a Product<T>,
    device: &'a Limits,
    /// Those of A and of B.
    costs: [Costs; 2],
    input_bytes: f32,
    output_bytes: f32,
    /// The shared memory to divide among the blocks of a multiprocessor.
    room: u32,
}

impl<'a, T: Scalar> Model<'a, T> {
    const SIZE: f32 = size_of::<T>() as f32;

    fn new(product: &'a Product<T>, device: &'a Limits) -> Self {
        let Product { a, b, c, .. } = product;
        let cache = if a.lies_in_packets() && b.lies_in_packets() { 0 } else { CACHE_BYTES };
        Self {
            product,
            device,
            costs: [a, b].map(Costs::of),
            input_bytes: estimate::input_bytes(product),
            output_bytes: estimate::bytes(c),
            room: device.shared_bytes + RESERVED_BYTES - cache,
        }
    }

    /// Whether C fills about half of a tile or more, tiles can cover its triangle, and the block is not
    /// too large for a triangular A.
    fn suits(&self, tiling: &Tiling) -> bool {
        let (c, [rows, cols]) = (&self.product.c.layout, tiling.tile::<T>());
        let fills = |len: usize, tile: u32| tile as usize <= (2 * len + 8).max(16);
        fills(c.rows.len, rows)
            && fills(c.cols.len, cols)
            && (c.storage() == Storage::Dense || rows % cols == 0)
            && (self.product.a.is_dense() || tiling.warp_count() <= MOST_WARPS_ON_A_DIAGONAL)
    }

    /// `tiling`, which has `blocks`, in slices of two chunks or more.
    fn sliced(&self, tiling: Tiling, blocks: usize) -> impl Iterator<Item = Tiling> {
        let tiling = self.deepened(tiling, usize::MAX);
        let wave = self.resident(&tiling) * self.device.multiprocessors;
        let most = tiling.chunks(self.product) / 2;
        let counts = WAVES.into_iter().map(move |waves| (waves * wave / blocks as u32).min(most));
        counts.filter(|&slices| slices > 1).map(move |slices| Tiling { slices, ..tiling })
    }

    /// `tiling` with chunks as deep as leave room for `sharing` blocks on a multiprocessor, or for
    /// as many as are of use.
    fn deepened(&self, tiling: Tiling, sharing: usize) -> Tiling {
        let (warps, inner) = (tiling.warp_count(), self.product.a.cols());
        let useful =
            ENOUGH_BLOCKS.max(ENOUGH_WARPS / warps).min(tiling.part.resident_warps() / warps);
        let room = self.room / sharing.min(useful as usize) as u32 - RESERVED_BYTES;
        let fits = |tiling: &Tiling| tiling.shared_bytes(self.product) <= room;
        let [rows, cols] = tiling.tile::<T>();
        let is_lone = inner <= 128
            || inner <= 256 && (rows + cols) as usize * inner * size_of::<T>() <= LONE_CHUNK_BYTES;
        let deepest = if is_lone { inner.next_power_of_two().max(8) as u32 } else { 128 };
        let mut tiling = Tiling { depth: deepest.min(tiling.threads()), stages: 2, ..tiling };
        while tiling.depth > 8 && !fits(&tiling) {
            tiling.depth /= 2;
        }
        Some(Tiling { stages: 3, ..tiling }).filter(fits).unwrap_or(tiling)
    }

    /// Whether the same product may follow early. Its blocks take whatever room there is, and more than
    /// their share on a multiprocessor can cost a third of the time.
    fn leaves_no_crowd(&self, tiling: &Tiling, blocks: usize) -> bool {
        let share = self.share(blocks * tiling.slices as usize);
        share == 1 || share >= self.resident(tiling) as usize
    }

    /// The most of `blocks` that fall to one multiprocessor.
    fn share(&self, blocks: usize) -> usize {
        blocks.div_ceil(self.device.multiprocessors as usize)
    }

    /// The blocks that fit on a multiprocessor.
    fn resident(&self, tiling: &Tiling) -> u32 {
        let bytes = tiling.shared_bytes(self.product) + RESERVED_BYTES;
        let by_memory = (self.device.shared_bytes + RESERVED_BYTES) / bytes;
        by_memory.min(tiling.part.resident_warps() / tiling.warp_count())
    }

    /// A multiprocessor is limited by its tensor cores, by the blocks that it runs one after
    /// another, by the cache and by memory. Where two limits are close, neither is reached.
    fn time(&self, tiling: &Tiling, blocks: usize) -> f32 {
        let Product { a, c, .. } = self.product;
        let ([down, across], tile) = (tiling.part.counts(), tiling.tile::<T>());
        let [rows, cols] = [
            (c.rows() as u32).min(tile[0]) as f32,
            (c.cols() as u32).clamp(8, tile[1].max(8)) as f32,
        ];
        let (threads, slices) = (tiling.threads() as f32, tiling.slices);
        let has_diagonal = a.layout.storage() == Storage::Triangle;

        // The chunks of a block, and their average depth.
        let chunks = tiling.chunks(self.product);
        let longest = chunks.div_ceil(slices) as f32;
        let mean = match has_diagonal && !a.layout.is_mirrored() {
            true => ((chunks + tile[0].div_ceil(tiling.depth)) / 2).div_ceil(slices) as f32,
            false => longest,
        };
        let depth = (a.cols() as u32).div_ceil(chunks >> u32::from(self.product.plus_mirror));

        // A warp's cycles: the first two for each chunk.
        let signs = if T::IS_COMPLEX { SIGNS * down as f32 } else { 0.0 };
        let step = INSTRUCTION * (down * across) as f32 + OPERAND * (down + across) as f32 + signs;
        let sums = depth.div_ceil(tiling.stride::<T>()) as f32 * step;
        let [of_a, of_b] = self.costs;
        let copies = (rows * of_a.copies + cols * of_b.copies) * depth as f32;
        let fetch = CHUNK + COPY * copies / threads;
        let breadth = rows.max(a.cols().min(tiling.depth as usize) as f32);
        let diagonal = if has_diagonal { rows * breadth / threads } else { 0.0 };
        let ends = START + FINISH * (down * across) as f32 + DIAGONAL * diagonal;

        let blocks = self.share(blocks * slices as usize);
        let (waves, blocks) =
            (blocks.div_ceil(self.resident(tiling) as usize) as f32, blocks as f32);
        // The warps of the busiest of the four tensor cores.
        let on_a_core = |blocks: f32| (blocks * tiling.warp_count() as f32 / 4.0).ceil();
        let cores = on_a_core(blocks) * (mean * sums + EXPOSED * (mean * fetch + ends));
        let alone = (sums + fetch).max(on_a_core(1.0) * (sums + EXPOSED_IN_BLOCK * fetch));
        let chain = (waves * (mean * alone + ends)).max(longest * alone + ends);
        let loaded = mean * (rows * of_a.bytes + cols * of_b.bytes) * depth as f32;
        let stored =
            rows * cols * Self::SIZE * if c.layout.is_row_major() { SCATTERED } else { STORED };
        let cache = blocks * (BLOCK + (loaded + stored) / CACHE_RATE);
        let multiprocessors = self.device.multiprocessors as f32;
        let is_cached =
            self.input_bytes + self.output_bytes <= multiprocessors * CACHED_BYTES as f32;
        let memory_rate =
            multiprocessors * if is_cached { CACHED_MEMORY_RATE } else { MEMORY_RATE };
        let line = Self::SIZE * if a.layout.is_row_major() { depth as f32 } else { rows };
        let memory =
            (self.input_bytes * (1.0 + LOST_BYTES / line) + self.output_bytes) / memory_rate;

        let square = |value: f64| value * value;
        let fourth = |cycles: f32| square(square(cycles.into()));
        let on_chip = fourth(cores) + fourth(chain) + fourth(cache);
        let total = (square(on_chip) + square(fourth(memory))).sqrt().sqrt().sqrt() as f32;
        let sum = if slices > 1 { SUM + slices as f32 * self.output_bytes / SUM_RATE } else { 0.0 };
        (LAUNCH + total + sum) / CYCLES_IN_MICROSECOND
    }
}
