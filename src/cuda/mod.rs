//! A safe layer over the CUDA driver: devices, streams, events, memory and modules.
//!
//! Work is enqueued on a [`Stream`]. A [`Buffer`] remembers the streams that used it, so using it
//! on another, or dropping it, waits on the device for what came before. [`Stream::launch`] runs a
//! kernel of your own, from a [`Module`], on buffers and on a handle's containers and views.
//!
//! ```no_run
//! use ferroblas::cuda::{Device, Stream};
//!
//! let device = Device::get(0)?;
//! let (first, second) = (Stream::new(device)?, Stream::new(device)?);
//! let (mut a, mut b) = (first.zeros::<f32>(2)?, second.zeros(2)?);
//! first.upload(&[1.0, 2.0], &mut a)?;
//! second.copy(&a, &mut b)?;
//! drop(a);
//! let mut result = [0.0; 2];
//! first.download(&b, &mut result)?;
//! assert_eq!(result, [1.0, 2.0]);
//! # Ok::<(), ferroblas::Error>(())
//! ```

mod allocation;
mod buffer;
mod device;
mod driver;
mod launch;
mod module;
#[cfg(feature = "nvrtc")]
mod nvrtc;
mod spares;
mod stream;

pub(crate) use allocation::{Allocation, Intent, Uses};
pub use buffer::Buffer;
pub use device::{Device, Properties, driver_version};
pub(crate) use driver::{means_no_gpu, missing, release, unavailable};
pub(crate) use launch::Scheduling;
pub use launch::{Argument, Grid};
pub use module::{Function, Module};
pub(crate) use stream::SparesGuard;
pub use stream::{Event, Stream};
