//! Combining a value from every thread of a block, in a fixed order.

use core::array;

use bytemuck::Pod;

use crate::{Thread, WARP};

/// The most 4-byte words in a value that threads exchange.
const MAX_WORDS: usize = 6;

/// The shared memory that [`merge_in_block`] needs.
pub const MERGE_BYTES: u32 = WARP * MAX_WORDS as u32 * 4;

/// Hands each 4-byte word of `value` to `put`, with its position.
#[inline(always)]
pub fn scatter<V: Pod>(value: &V, mut put: impl FnMut(u32, u32)) {
    for (position, &word) in
        bytemuck::must_cast_slice::<V, u32>(array::from_ref(value)).iter().enumerate()
    {
        put(position as u32, word);
    }
}

/// The value whose 4-byte words `get` gives.
#[inline(always)]
pub fn gather<V: Pod>(mut get: impl FnMut(u32) -> u32) -> V {
    let mut value = V::zeroed();
    for (position, word) in
        bytemuck::must_cast_slice_mut::<V, u32>(array::from_mut(&mut value)).iter_mut().enumerate()
    {
        *word = get(position as u32);
    }
    value
}

/// Every lane's `value` merged, in every lane. `merge` is commutative.
#[inline(always)]
pub fn merge_in_warp<V: Pod>(thread: impl Thread, value: V, merge: impl Fn(V, V) -> V) -> V {
    merge_in_lanes(thread, value, WARP, merge)
}

/// As [`merge_in_warp`], within each run of `lanes` lanes, a power of two.
#[inline(always)]
pub fn merge_in_lanes<V: Pod>(
    thread: impl Thread,
    mut value: V,
    lanes: u32,
    merge: impl Fn(V, V) -> V,
) -> V {
    for level in (0..WARP.ilog2()).rev() {
        if 1 << level < lanes {
            value = merge(value, thread.shuffle(value, (thread.index() % WARP) ^ (1 << level)));
        }
    }
    value
}

/// Every thread's `value` merged, in every thread. `merge` is commutative and ignores `neutral`.
///
/// # Safety
/// The whole block calls this, and the first [`MERGE_BYTES`] of shared memory are free for it
/// until the next barrier.
#[inline(always)]
pub unsafe fn merge_in_block<V: Pod>(
    thread: impl Thread,
    value: V,
    neutral: V,
    merge: impl Fn(V, V) -> V,
) -> V {
    const { assert!(size_of::<V>() <= MAX_WORDS * 4) };
    let value = merge_in_warp(thread, value, &merge);
    let (warps, warp, lane) =
        (thread.threads() / WARP, thread.index() / WARP, thread.index() % WARP);
    if warps == 1 {
        return value;
    }
    // SAFETY: each warp writes its own slot, and the barrier comes before the reads.
    unsafe {
        if lane == 0 {
            scatter(&value, |position, word| thread.store_shared(position * WARP + warp, word));
        }
        thread.barrier();
        let value = if lane < warps {
            gather(|position| thread.load_shared(position * WARP + lane))
        } else {
            neutral
        };
        merge_in_warp(thread, value, merge)
    }
}
