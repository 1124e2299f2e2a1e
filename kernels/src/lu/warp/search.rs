//! Finding a pivot: the first NaN, else the first of the largest `|re| + |im|`.

use super::shape::{MAX_DEPTH, Shape};
use crate::block::merge_in_lanes;
use crate::lu::divisor::{is_moderate, leading_bits, words};
use crate::{Real, Scalar, Thread, WARP};

/// A row's position in its matrix, and its slot in the tile or its holder. Tags are ordered by position.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Tag(pub i32);

impl Tag {
    /// A row that only pads the matrix, in a slot that no other has.
    pub const PADDING: Self = Self(-1);

    #[inline(always)]
    pub fn new(position: i32, slot: u32) -> Self {
        Self((position << 16) + slot as i32)
    }

    #[inline(always)]
    pub fn position(self) -> i32 {
        self.0 >> 16
    }

    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.0 as u32 & 0xffff
    }

    /// Whether the row is at `position` or later.
    #[inline(always)]
    pub fn is_from(self, position: i32) -> bool {
        self.0 >= position << 16
    }

    /// The tag after `step` has exchanged its row with `pivot`.
    #[inline(always)]
    pub fn exchanged(self, step: i32, pivot: Self) -> Self {
        let moves = (self.0 == pivot.0) | (self.position() == step);
        Self(if moves { self.0 ^ ((pivot.0 & !0xffff) ^ (step << 16)) } else { self.0 })
    }
}

/// The likely holder of the pivot among the rows whose `candidates` are given, in this thread's group
/// of `lanes`, and whether this thread doubts it. The whole warp calls this.
///
/// One word holds the leading bits of a magnitude and the row's holder, so the search is a plain
/// maximum. It is in doubt if another row has the same leading bits, or the pivot is not
/// [moderate](crate::lu::divisor::Divisor::moderate).
#[inline(always)]
pub fn guess_winner<T: Scalar>(
    thread: impl Thread,
    Shape { lanes, depth, .. }: Shape,
    lane: u32,
    candidate: impl Fn(usize) -> (T, bool),
) -> (u32, bool) {
    let holder_mask = (WARP * depth as u32).next_power_of_two() as i32 - 1;
    let (mut keys, mut best) = ([-1; MAX_DEPTH], -1);
    for i in 0..depth {
        let ((value, takes_part), holder) = (candidate(i), lane + WARP * i as u32);
        let key = leading_bits(value) & !holder_mask | holder as i32;
        keys[i] = if takes_part { key } else { -1 };
        best = if i == 0 { keys[i] } else { best.max(keys[i]) };
    }
    if lanes == WARP {
        best = thread.warp_max(best);
    } else {
        best = merge_in_lanes(thread, best, lanes, i32::max);
    }
    let mut in_doubt = !is_moderate::<T>(best);
    for i in 0..depth {
        in_doubt |= (keys[i] != best) & (keys[i] >= best & !holder_mask);
    }
    ((best & holder_mask) as u32, in_doubt)
}

/// A row's claim to be the pivot. The bits of magnitudes are ordered as the magnitudes are.
#[derive(Clone, Copy)]
pub struct Bid {
    /// Negative for a row that takes no part.
    high: i32,
    low: u32,
    tag: Tag,
}

impl Bid {
    #[inline(always)]
    pub fn new<T: Scalar>(value: T, tag: Tag, takes_part: bool) -> Self {
        let magnitude = value.abs1();
        let (high, low) = if magnitude.is_nan() { (u32::MAX, 0) } else { words(magnitude) };
        Self { high: if takes_part { high as i32 & i32::MAX } else { -1 }, low, tag }
    }

    /// The better of two bids for elements of type `T`.
    #[inline(always)]
    pub fn merge<T: Scalar>(self, other: Self) -> Self {
        let join = |high: i32, low: u32| i64::from(high) << 32 | i64::from(low);
        let wins = if size_of::<T::Real>() == 4 {
            join(other.high, self.tag.0 as u32) > join(self.high, other.tag.0 as u32)
        } else {
            let (mine, theirs) = (join(self.high, self.low), join(other.high, other.low));
            (theirs > mine) | ((theirs == mine) & (other.tag.0 < self.tag.0))
        };
        if wins { other } else { self }
    }

    /// The row with the best bid in this thread's group of `lanes`. The whole warp calls this.
    #[inline(always)]
    pub fn winner<T: Scalar>(mut self, thread: impl Thread, lanes: u32) -> Tag {
        let has_low = size_of::<T::Real>() > 4;
        if lanes == WARP {
            let mut leads = self.high == thread.warp_max(self.high);
            if has_low {
                let low = if leads { self.low as i32 ^ i32::MIN } else { i32::MIN };
                leads &= low == thread.warp_max(low);
            }
            return Tag(!thread.warp_max(if leads { !self.tag.0 } else { i32::MIN }));
        }
        for level in 0..lanes.ilog2() {
            let lane = thread.index() ^ (1 << level);
            self = self.merge::<T>(Self {
                high: thread.shuffle(self.high, lane),
                low: if has_low { thread.shuffle(self.low, lane) } else { 0 },
                tag: Tag(thread.shuffle(self.tag.0, lane)),
            });
        }
        self.tag
    }
}
