//! The emulated device: its properties, its one context, and the objects behind handles.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::{any, env, ptr};

use ferroblas_kernels::Limits;

use crate::error::{Result, refuse};

static LIMITS: OnceLock<Limits> = OnceLock::new();

thread_local! {
    /// Whether the context is current on this thread.
    pub static IS_CURRENT: Cell<bool> = const { Cell::new(false) };
}

/// Chooses the device that the environment asks for.
pub fn initialise() -> Result {
    let (capability, shared_kib) = match env::var("FERROBLAS_EMULATOR_CAPABILITY").as_deref() {
        Ok("7.5") => ((7, 5), 64),
        Ok("8.0") => ((8, 0), 163),
        Ok("9.0") | Err(_) => ((9, 0), 227),
        Ok(other) => refuse!(InvalidValue, "the capability is 7.5, 8.0 or 9.0, not {other}"),
    };
    let multiprocessors = match env::var("FERROBLAS_EMULATOR_MULTIPROCESSORS").map(|it| it.parse())
    {
        Err(_) => 4,
        Ok(Ok(count @ 1..)) => count,
        Ok(_) => refuse!(InvalidValue, "the number of multiprocessors is a positive integer"),
    };
    LIMITS.get_or_init(|| Limits { capability, multiprocessors, shared_bytes: shared_kib << 10 });
    Ok(())
}

pub fn limits() -> Result<&'static Limits> {
    let Some(limits) = LIMITS.get() else { refuse!(NoContext, "cuInit has not been called") };
    Ok(limits)
}

pub fn require_context() -> Result {
    if !IS_CURRENT.get() {
        refuse!(NoContext, "no context is current on this thread");
    }
    Ok(())
}

/// The living objects of one kind. Handles are never reused, so a stale one is always noticed.
pub struct Handles<T>(Mutex<BTreeMap<usize, T>>);

impl<T: Copy> Handles<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn create<H>(&self, object: T) -> Result<*mut H> {
        // The lowest values name the default streams.
        static NEXT: AtomicUsize = AtomicUsize::new(0x100);
        let handle = NEXT.fetch_add(1, Ordering::Relaxed);
        self.lock()?.insert(handle, object);
        Ok(ptr::without_provenance_mut(handle))
    }

    pub fn get<H>(&self, handle: *mut H) -> Result<T> {
        self.update(handle, |_| {})
    }

    pub fn update<H>(&self, handle: *mut H, change: impl FnOnce(&mut T)) -> Result<T> {
        let mut objects = self.lock()?;
        let Some(object) = objects.get_mut(&handle.addr()) else {
            refuse!(InvalidHandle, "{handle:p} is not a living {}", any::type_name::<H>())
        };
        change(object);
        Ok(*object)
    }

    pub fn destroy<H>(&self, handle: *mut H) -> Result {
        self.get(handle)?;
        self.lock()?.remove(&handle.addr());
        Ok(())
    }

    fn lock(&self) -> Result<MutexGuard<'_, BTreeMap<usize, T>>> {
        require_context()?;
        Ok(self.0.lock().unwrap())
    }
}
