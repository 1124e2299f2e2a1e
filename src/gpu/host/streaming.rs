//! A copy for data too large to stay in the caches.

use std::ptr;

/// As [`ptr::copy_nonoverlapping`], but with stores that do not fetch their lines first. From a slot
/// to pageable memory that is twice as fast on a Xeon.
///
/// # Safety
/// As for that function.
pub unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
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
        let source = Vec::from_iter((0..2000).map(|at| (at % 251 + 1) as u8));
        for (start, bytes) in (0..70).flat_map(|start| [0, 5, 256, 319, 1900].map(|it| (start, it)))
        {
            let (mut copied, mut expected) = (vec![0; 2000], vec![0; 2000]);
            expected[start..][..bytes].copy_from_slice(&source[3..][..bytes]);
            // SAFETY: both ranges are within their vectors.
            unsafe { super::copy(source[3..].as_ptr(), copied[start..].as_mut_ptr(), bytes) };
            assert_eq!(copied, expected, "{bytes} bytes to {start}");
        }
    }
}
