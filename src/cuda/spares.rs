//! Device memory that a stream has finished with, kept for its next request of the same size.
//!
//! The driver takes 1.5 µs to allocate and free, even from a pool, which is a third of a short call
//! that returns a status or needs a temporary.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// With [`LARGEST`], this bounds what a stream holds back.
const MOST: usize = 4;
/// In bytes. Work on more than this outlasts an allocation.
const LARGEST: usize = 8 << 20;

/// Addresses and their sizes, the oldest first.
#[derive(Debug, Default)]
pub(super) struct Spares(Mutex<VecDeque<(u64, usize)>>);

impl Spares {
    /// The address of exactly `bytes` bytes, if there is such a spare.
    pub fn take(&self, bytes: usize) -> Option<u64> {
        let mut spares = self.lock();
        let latest = spares.iter().rposition(|&(_, size)| size == bytes)?;
        spares.remove(latest).map(|(address, _)| address)
    }

    /// Takes over the `bytes` at `address`. Returns what has to be freed, which may be those.
    pub fn keep(&self, address: u64, bytes: usize) -> Option<u64> {
        if bytes > LARGEST {
            return Some(address);
        }
        let mut spares = self.lock();
        let oldest = if spares.len() == MOST { spares.pop_front() } else { None };
        spares.push_back((address, bytes));
        oldest.map(|(address, _)| address)
    }

    /// Gives up all of them.
    pub fn drain(&self) -> impl Iterator<Item = u64> {
        mem::take(&mut *self.lock()).into_iter().map(|(address, _)| address)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(u64, usize)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_comes_back_exactly_once() {
        let spares = Spares::default();
        assert_eq!(spares.keep(9, LARGEST + 1), Some(9));
        let freed = [1, 2, 3, 4, 5].map(|address| spares.keep(address, 10 * address as usize));
        assert_eq!(freed, [None, None, None, None, Some(1)]);
        assert_eq!([30, 30, 10, 39].map(|bytes| spares.take(bytes)), [Some(3), None, None, None]);
        assert_eq!(Vec::from_iter(spares.drain()), [2, 4, 5]);
    }
}
