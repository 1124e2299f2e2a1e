//! Copies of consecutive bytes, from a few to more than the caches hold.

use std::ptr;

/// The shortest run that is worth a streaming copy.
pub const LONG_BYTES: usize = 4096;

/// As [`ptr::copy_nonoverlapping`], whose call alone takes longer than a short copy.
///
/// # Safety
/// As for that function.
#[inline(always)]
pub unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize, bypasses_caches: bool) {
    // SAFETY: the caller's.
    unsafe {
        match bytes {
            4..8 => copy_ends::<4>(from, to, bytes),
            8..16 => copy_ends::<8>(from, to, bytes),
            16..32 => copy_ends::<16>(from, to, bytes),
            32..64 => copy_ends::<32>(from, to, bytes),
            64..=128 => copy_ends::<64>(from, to, bytes),
            LONG_BYTES.. if bypasses_caches => stream(from, to, bytes),
            _ => ptr::copy_nonoverlapping(from, to, bytes),
        }
    }
}

/// Copies the first `N` of `bytes`, and the last.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(from: *const u8, to: *mut u8, bytes: usize) {
    for start in [0, bytes - N] {
        // SAFETY: both ends are within the run.
        unsafe { ptr::copy_nonoverlapping(from.add(start), to.add(start), N) };
    }
}

/// With stores that do not fetch their lines first. From a slot to pageable memory that is twice as
/// fast on a Xeon.
unsafe fn stream(from: *const u8, to: *mut u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the lines are within the ranges and aligned in `to`; every x86-64 has SSE2.
    let streamed = unsafe {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
        const LINE: usize = 64;
        /// The processor reads ahead in each of several places, but never past a page.
        const PLACES: usize = 4;
        let start = to.align_offset(LINE).min(bytes);
        let each = (bytes - start) / (PLACES * LINE) * LINE;
        for line in (start..start + each).step_by(LINE) {
            for piece in 0..PLACES * LINE / 16 {
                let at = line + piece * 16 / LINE * each + piece * 16 % LINE;
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
        }
        _mm_sfence();
        start..start + PLACES * each
    };
    #[cfg(not(target_arch = "x86_64"))]
    let streamed = 0..0;
    for rest in [0..streamed.start, streamed.end..bytes] {
        // SAFETY: the caller's.
        unsafe { ptr::copy_nonoverlapping(from.add(rest.start), to.add(rest.start), rest.len()) };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_byte_arrives_and_no_other() {
        let source = Vec::from_iter((0..5000).map(|at| (at % 251 + 1) as u8));
        let lengths = (0..140).chain([4096, 4159, 4900]);
        for (start, bytes) in lengths.flat_map(|bytes| (0..70).map(move |start| (start, bytes))) {
            let (mut copied, mut expected) = (vec![0; 5000], vec![0; 5000]);
            expected[start..][..bytes].copy_from_slice(&source[3..][..bytes]);
            // SAFETY: both ranges are within their vectors.
            unsafe { super::copy(source[3..].as_ptr(), copied[start..].as_mut_ptr(), bytes, true) };
            assert_eq!(copied, expected, "{bytes} bytes to {start}");
        }
    }
}
