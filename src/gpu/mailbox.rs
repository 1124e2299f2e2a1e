//! Pinned memory through which a reduction's result reaches the host.
//!
//! The host watches for the kernel's one store, which spares it a copy and a call to the driver.

use std::hint;
use std::time::{Duration, Instant};

use crate::cuda::{Allocation, Stream};
use crate::{Element, Result};

/// Room for the largest element.
const WORDS: usize = 4;
/// What an empty mailbox holds. A result with such a word in it only takes the slower way.
const EMPTY: u32 = 0xFFF5_A5A5;
/// How long the host spins before it sleeps; waking costs a few per cent of this.
const PATIENCE: Duration = Duration::from_millis(1);

pub struct Mailbox(Allocation);

impl Mailbox {
    pub fn new(stream: &Stream) -> Result<Self> {
        Allocation::pinned(stream, WORDS * 4).map(Self)
    }

    /// Empties the mailbox, which no kernel may still be writing, and gives its address.
    pub fn open<E>(&self) -> *mut E {
        // SAFETY: the memory is ours, and on the host.
        unsafe { self.0.address::<[u32; WORDS]>().write_volatile([EMPTY; WORDS]) };
        self.0.address()
    }

    /// The element that the last work on `stream` stores, which does so `once` or perhaps in steps.
    pub fn receive<E: Element>(&self, stream: &Stream, once: bool) -> Result<E> {
        // SAFETY: as in `open`; the device writes behind the compiler's back, hence the volatile reads.
        let word = |index: usize| unsafe { self.0.address::<u32>().add(index).read_volatile() };
        let start = Instant::now();
        while once && (0..size_of::<E>().div_ceil(4)).any(|index| word(index) == EMPTY) {
            if start.elapsed() > PATIENCE {
                // This also reports a fault, after which nothing would ever arrive.
                stream.synchronize_asleep()?;
                break;
            }
            hint::spin_loop();
        }
        if !once {
            stream.synchronize()?;
        }
        // SAFETY: as above, and any bits are an element.
        Ok(unsafe { self.0.address::<E>().read_volatile() })
    }
}
