//! The warp that works on the same few matrices, and its shared memory.

use core::array;
use core::marker::PhantomData;

use super::TEAMS;
use super::search::Tag;
use super::shape::{MAX_DEPTH, MAX_STRIPS, Regions, STRIP, Shape, Shaped};
use crate::lu::block_from_end;
use crate::run::{read_run, write_run};
use crate::{Mat, Packet, Scalar, Thread, WARP};

/// Consecutive elements of one row.
pub type Strip<T> = [T; STRIP];
/// Something for each of a thread's rows; only the shape's `depth` are used.
pub type Rows<V> = [V; MAX_DEPTH];
/// A thread's part of a matrix. What the shape does not use takes no registers.
pub type Part<T> = [Rows<Strip<T>>; MAX_STRIPS];

/// One thread's view of its team.
#[derive(Clone, Copy)]
pub struct Team<T, H, S> {
    pub thread: H,
    pub lane: u32,
    /// The team's first matrix in the batch, and how many it has.
    pub first: usize,
    pub count: u32,
    /// The order of the matrices.
    pub order: u32,
    /// Where the team's shared memory starts, in packets.
    base: u32,
    regions: Regions,
    types: PhantomData<(T, S)>,
}

impl<T: Scalar, H: Thread, S: Shaped> Team<T, H, S> {
    pub const SHAPE: Shape = S::SHAPE;
    pub const LANES: u32 = Self::SHAPE.lanes;
    pub const DEPTH: usize = Self::SHAPE.depth;
    pub const STRIPS: usize = Self::SHAPE.strips;
    pub const ROWS: u32 = Self::SHAPE.rows();

    /// The team of `thread`, whose `count` is 0 if the batch has no matrix left for it. The whole
    /// warp calls this.
    ///
    /// A shuffle hides the lane, so that nothing derived from it stays in a register from an
    /// earlier call.
    #[inline(always)]
    pub fn new(thread: H, batch: &Mat<T>, regions: Regions) -> Self {
        let team = thread.warp();
        let matrices = Self::SHAPE.matrices() as usize;
        let first = (block_from_end(thread) * TEAMS as usize + team as usize) * matrices;
        Self {
            thread,
            lane: thread.shuffle(thread.index(), thread.index()) % WARP,
            first,
            count: batch.count().saturating_sub(first).min(matrices) as u32,
            order: batch.rows() as u32,
            base: team * regions.end,
            regions,
            types: PhantomData,
        }
    }

    /// The same team, for matrices that end before column `order`.
    #[inline(always)]
    pub fn up_to(self, order: u32) -> Self {
        Self { order, ..self }
    }

    #[inline(always)]
    pub fn zeros(self) -> Part<T> {
        [[[T::ZERO; STRIP]; MAX_DEPTH]; MAX_STRIPS]
    }

    /// Which of the team's matrices this thread holds a part of. It may be past `count`.
    #[inline(always)]
    pub fn member(self) -> u32 {
        self.lane / Self::LANES
    }

    /// This thread's row `i`.
    #[inline(always)]
    pub fn row(self, i: usize) -> u32 {
        self.lane % Self::LANES + Self::LANES * i as u32
    }

    /// The number of this thread's row `i` among all that the team holds.
    #[inline(always)]
    pub fn holder(self, i: usize) -> u32 {
        self.lane + WARP * i as u32
    }

    /// The slot of this thread's row `i`.
    #[inline(always)]
    pub fn slot(self, i: usize) -> u32 {
        let packed = WARP * i as u32 + self.row(0) * Self::SHAPE.matrices() + self.member();
        if Self::SHAPE.overhangs && i + 1 == Self::DEPTH { packed } else { self.holder(i) }
    }

    /// The row that was loaded into `slot`.
    #[inline(always)]
    pub fn row_in(slot: u32) -> u32 {
        let (level, place) = (slot / WARP, slot % WARP);
        let is_packed = Self::SHAPE.overhangs && level + 1 == Self::DEPTH as u32;
        let lane = if is_packed { place / Self::SHAPE.matrices() } else { place % Self::LANES };
        level * Self::LANES + lane
    }

    /// The strips that the matrices have.
    #[inline(always)]
    pub fn strips(self) -> u32 {
        self.order.div_ceil(STRIP as u32)
    }

    /// Where the tile's memory starts, in elements.
    #[inline(always)]
    pub fn tile(self) -> u32 {
        self.base * Packet::<T>::LEN as u32
    }

    /// Where an element of the tile is, in elements.
    #[inline(always)]
    pub fn element_at(self, slot: u32, col: u32) -> u32 {
        (self.base + slot * self.regions.pitch) * Packet::<T>::LEN as u32 + col
    }

    /// Where a strip of the tile is, in bytes.
    #[inline(always)]
    fn strip_at(self, slot: u32, strip: u32) -> u32 {
        self.element_at(slot, strip * STRIP as u32) * size_of::<T>() as u32
    }

    /// Where the tag for `position` of matrix `member` is, in words.
    #[inline(always)]
    pub fn step_at(self, member: u32, position: u32) -> u32 {
        (self.base + self.regions.steps) * 4 + member * self.regions.rows + position
    }

    /// Where the note for `position` of matrix `member` is, in words.
    #[inline(always)]
    pub fn note_at(self, member: u32, position: u32) -> u32 {
        (self.base + self.regions.notes) * 4 + member * self.regions.rows + position
    }

    /// Where the tags of this thread's matrix for the steps of a strip are, in packets.
    #[inline(always)]
    pub fn steps_at(self, strip: u32) -> u32 {
        self.base + self.regions.steps + self.member() * (self.regions.rows / 4) + strip
    }

    /// Where the notes of this thread's matrix for the steps of a strip are, in packets.
    #[inline(always)]
    pub fn notes_at(self, strip: u32) -> u32 {
        self.base + self.regions.notes + self.member() * (self.regions.rows / 4) + strip
    }

    /// The slot of the row that ends at `position` of this thread's matrix.
    ///
    /// # Safety
    /// The tag was written before the last barrier.
    #[inline(always)]
    pub unsafe fn slot_ending_at(self, position: u32) -> u32 {
        // SAFETY: the caller's.
        unsafe { self.thread.load_shared::<Tag>(self.step_at(self.member(), position)).slot() }
    }

    /// The slots of the pivot rows of a strip. Steps past the last have some row of the matrix.
    ///
    /// # Safety
    /// The tags were written before the last barrier.
    #[inline(always)]
    pub unsafe fn pivot_slots(self, strip: u32) -> Strip<u32> {
        // SAFETY: the caller's.
        let tags: Strip<Tag> = unsafe { self.thread.load_shared(self.steps_at(strip)) };
        array::from_fn(|s| tags[s].slot())
    }

    /// The tile's `strip` of the row in `slot`.
    ///
    /// # Safety
    /// As for [`Thread::peek_shared`]: the rows that pad a matrix are never written.
    #[inline(always)]
    pub unsafe fn read_strip(self, slot: u32, strip: u32) -> Strip<T> {
        // SAFETY: the caller's.
        unsafe { read_run::<T, STRIP, 16>(self.thread, self.strip_at(slot, strip)) }
    }

    /// The reverse of [`Self::read_strip`].
    ///
    /// # Safety
    /// As for [`Thread::store_shared`].
    #[inline(always)]
    pub unsafe fn write_strip(self, slot: u32, strip: u32, values: &Strip<T>) {
        // SAFETY: the caller's.
        unsafe { write_run(self.thread, self.strip_at(slot, strip), values, 0) };
    }

    /// `x ← x − left·right`, where `right` is the tile's `strip` of the rows in `slots`.
    ///
    /// # Safety
    /// No thread is writing those.
    #[inline(always)]
    pub unsafe fn subtract_product(
        self,
        x: &mut Rows<Strip<T>>,
        left: &Rows<Strip<T>>,
        slots: &Strip<u32>,
        strip: u32,
    ) {
        for s in 0..STRIP {
            // SAFETY: the caller's.
            let right = unsafe { self.read_strip(slots[s], strip) };
            for i in 0..Self::DEPTH {
                for c in 0..STRIP {
                    x[i][c] = (-left[i][s]).fma(right[c], x[i][c]);
                }
            }
        }
    }
}
