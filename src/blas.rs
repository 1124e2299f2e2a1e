//! The handle.

use std::fmt;
use std::sync::Arc;

use crate::cuda::{Device, Stream, means_no_gpu};
use crate::gpu::Gpu;
use crate::{Error, Result};

/// Where routines run: one stream of one GPU, or the CPU.
///
/// On a GPU a routine returns once its work is enqueued, unless a result or an operand is on the
/// host. Clones share the stream, and any thread may use a handle; make one handle for each line of
/// work that should overlap with others.
#[derive(Clone)]
pub struct Blas(pub(crate) Engine);

#[derive(Clone)]
pub(crate) enum Engine {
    /// With the reason, if a GPU was wanted.
    Cpu(Option<Arc<Error>>),
    Gpu(Arc<Gpu>),
}

impl Blas {
    pub(crate) fn host() -> &'static Self {
        static HOST: Blas = Blas::cpu();
        &HOST
    }

    /// The first GPU, or the CPU where none can be used; [`fallback_reason`](Self::fallback_reason)
    /// then says why.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// GPU number `index`, or an error.
    pub fn gpu(index: usize) -> Result<Self> {
        Self::builder().gpu(index).build()
    }

    /// The CPU, with the threads of the current rayon pool.
    pub const fn cpu() -> Self {
        Self(Engine::Cpu(None))
    }

    /// A handle with options.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The GPU, or `None` on the CPU.
    pub fn device(&self) -> Option<Device> {
        self.stream().map(Stream::device)
    }

    /// The stream that routines are enqueued on, or `None` on the CPU.
    #[inline]
    pub fn stream(&self) -> Option<&Stream> {
        match &self.0 {
            Engine::Cpu(_) => None,
            Engine::Gpu(gpu) => Some(gpu.stream()),
        }
    }

    /// The version of cuBLAS as major, minor and patch, or `None` on the CPU.
    pub fn cublas_version(&self) -> Option<(u32, u32, u32)> {
        match &self.0 {
            Engine::Cpu(_) => None,
            Engine::Gpu(gpu) => Some(gpu.cublas_version()),
        }
    }

    /// Why this handle is on the CPU although it looked for a GPU.
    pub fn fallback_reason(&self) -> Option<&Error> {
        match &self.0 {
            Engine::Cpu(reason) => reason.as_deref(),
            Engine::Gpu(_) => None,
        }
    }

    /// Blocks until everything enqueued is done, and reports a device error if there was one.
    pub fn synchronize(&self) -> Result<()> {
        self.stream().map_or(Ok(()), Stream::synchronize)
    }
}

/// `GPU 0 (NVIDIA H100 80GB HBM3)` or `the CPU`.
impl fmt::Display for Blas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.device() {
            Some(device) => device.fmt(f),
            None => f.write_str("the CPU"),
        }
    }
}

impl fmt::Debug for Blas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blas on {self}")
    }
}

/// The options of a [`Blas`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    gpu: Option<usize>,
    stream: Option<Stream>,
    cublas_only: bool,
    never_splits: bool,
}

impl Builder {
    /// Uses GPU number `index` and never falls back to the CPU.
    pub fn gpu(self, index: usize) -> Self {
        Self { gpu: Some(index), stream: None, ..self }
    }

    /// Enqueues on `stream` instead of a new one, and so uses its GPU and never falls back to the
    /// CPU. [`Stream::from_raw`] adopts another library's.
    pub fn stream(self, stream: Stream) -> Self {
        Self { gpu: Some(stream.device().index()), stream: Some(stream), ..self }
    }

    /// Sends everything that cuBLAS offers to cuBLAS. The crate's kernels then only repack operands
    /// and fill cuBLAS's gaps.
    ///
    /// This gives up speed and some guarantees: `amax` and `amin` skip NaN, `nrm2` flushes
    /// subnormals, extreme pivots and diagonals go wrong, a singular matrix's factors mean nothing,
    /// triangular products spread non-finite values, and cuBLAS's environment variables can lower
    /// the precision.
    pub fn cublas_only(self, cublas_only: bool) -> Self {
        Self { cublas_only, ..self }
    }

    /// Whether large products in `f32` and `Complex32` may use the half-precision tensor cores of a
    /// Hopper GPU, with each number split in two. The default is `true`.
    ///
    /// That is about four times as fast, with an error that is usually smaller, and takes up to
    /// 1 GiB of temporary memory. Data that the split would not suit is noticed on the device and
    /// multiplied unsplit.
    pub fn split_products(self, split_products: bool) -> Self {
        Self { never_splits: !split_products, ..self }
    }

    /// Makes the handle.
    pub fn build(self) -> Result<Blas> {
        let new_stream = || Stream::new(Device::get(self.gpu.unwrap_or(0))?);
        let stream = self.stream.map_or_else(new_stream, Ok);
        let gpu = stream.and_then(|stream| Gpu::new(stream, self.cublas_only, !self.never_splits));
        match gpu {
            Ok(gpu) => Ok(Blas(Engine::Gpu(Arc::new(gpu)))),
            Err(error) if self.gpu.is_some() => Err(error),
            Err(error) => {
                let level = if means_no_gpu(&error) { log::Level::Info } else { log::Level::Warn };
                log::log!(level, "computing on the CPU: {error}");
                Ok(Blas(Engine::Cpu(Some(Arc::new(error)))))
            }
        }
    }
}
