//! Checks accesses to global memory.

use std::ops::Range;
use std::panic::Location;

use super::fault;

/// The addresses that a launch may access.
pub struct GlobalMemory<'a>(pub &'a [Range<usize>]);

impl GlobalMemory<'_> {
    /// Faults unless the `bytes` at `address` are aligned and within one allocation.
    #[track_caller]
    pub fn check(&self, verb: &str, address: usize, bytes: usize) {
        let (before, _) = self.0.split_at(self.0.partition_point(|range| range.start <= address));
        let problem = match before.last() {
            _ if address & (bytes - 1) != 0 => "misaligned".into(),
            Some(range) if range.end.saturating_sub(address) >= bytes => return,
            Some(range) => format!(
                "out of bounds, at offset {} from an allocation of {} bytes",
                address - range.start,
                range.len()
            ),
            None => "out of bounds, before every allocation".into(),
        };
        let place = Location::caller();
        fault(format_args!("{place}: global {verb} of {bytes} bytes at {address:#x} is {problem}"))
    }
}
