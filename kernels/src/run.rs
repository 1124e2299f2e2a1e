//! Wide accesses to consecutive elements of shared memory, in registers of the elements' own width.
//! A [`Packet`](crate::Packet) cuts an `f64` into words, which costs two moves for each.

use crate::{Scalar, Thread};

/// The `N` elements from byte `start` on, read `BYTES` at a time, or singly if they are larger.
///
/// # Safety
/// As for [`Thread::peek_shared`], and the first access is aligned.
#[inline(always)]
pub unsafe fn read_run<T: Scalar, const N: usize, const BYTES: usize>(
    thread: impl Thread,
    start: u32,
) -> [T; N] {
    let (bytes, mut run) = (BYTES.max(size_of::<T>()), [T::ZERO; N]);
    for part in 0..size_of_val(&run) / bytes {
        let at = start + (part * bytes) as u32;
        // SAFETY: the caller's; the part lies in `run`, which is made of such reals.
        unsafe {
            let to = run.as_mut_ptr().byte_add(part * bytes);
            match (size_of::<T::Real>(), bytes) {
                (4, 8) => *to.cast::<[f32; 2]>() = thread.peek_shared_at(at),
                (4, _) => *to.cast::<[f32; 4]>() = thread.peek_shared_at(at),
                (_, 8) => *to.cast::<f64>() = thread.peek_shared_at(at),
                _ => *to.cast::<[f64; 2]>() = thread.peek_shared_at(at),
            }
        }
    }
    run
}

/// Writes `run` from byte `start` on, leaving out the whole packets before element `from`.
///
/// # Safety
/// As for [`Thread::store_shared`].
#[inline(always)]
pub unsafe fn write_run<T: Scalar, const N: usize>(
    thread: impl Thread,
    start: u32,
    run: &[T; N],
    from: usize,
) {
    for packet in from * size_of::<T>() / 16..size_of_val(run) / 16 {
        // SAFETY: the caller's; the packet lies in `run`, which is made of such reals.
        unsafe {
            let (at, from) = (start + 16 * packet as u32, run.as_ptr().byte_add(16 * packet));
            match size_of::<T::Real>() {
                4 => thread.store_shared_at(at, *from.cast::<[f32; 4]>()),
                _ => thread.store_shared_at(at, *from.cast::<[f64; 2]>()),
            }
        }
    }
}
