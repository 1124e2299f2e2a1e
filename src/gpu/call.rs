//! The means of one call: launches, temporary memory and cuBLAS.

use std::cell::RefMut;
use std::ops::Deref;
use std::ptr;

use ferroblas_kernels::{Geometry, Kernel, Layout, Mat};

use super::plan::Planner;
use super::{Ferry, Gpu, Mailbox, Resources, cublas};
use crate::cuda::{Allocation, Grid, Scheduling, Stream};
use crate::op::Compact;
use crate::{Element, Result};

/// The size of each scratch that a handle keeps. A call that needs more outlasts an allocation.
pub(super) const KEPT_BYTES: usize = 4 << 20;

/// One operation being enqueued, with the handle locked and its device current.
///
/// Throughout this module's parent, every `Mat` and pointer given to a `Call` is device memory
/// aligned to its element's size and ordered for the stream: a staged operand, a part of one, or
/// a live [`Held`]. That is what makes its methods safe.
pub(crate) struct Call<'g> {
    gpu: &'g Gpu,
    resources: &'g Resources,
}

/// A matrix that is borrowed, or is in temporary memory, which is freed in stream order.
pub(super) enum Held<'m, T> {
    Borrowed(&'m Mat<T>),
    Temporary(Box<(Mat<T>, Allocation)>),
}

impl<T> Deref for Held<'_, T> {
    type Target = Mat<T>;

    #[inline]
    fn deref(&self) -> &Mat<T> {
        match self {
            Self::Borrowed(mat) => mat,
            Self::Temporary(temporary) => &temporary.0,
        }
    }
}

/// Memory for the length of one step of a call.
pub(super) enum Scratch<'g> {
    /// The handle's, which the next request for the same kind gets again.
    Kept(&'g Allocation),
    Allocated(Allocation),
}

impl Scratch<'_> {
    pub fn address<T>(&self) -> *mut T {
        match self {
            Self::Kept(memory) => memory.address(),
            Self::Allocated(memory) => memory.address(),
        }
    }
}

impl<'g> Call<'g> {
    pub(super) fn new(gpu: &'g Gpu, resources: &'g Resources) -> Self {
        Self { gpu, resources }
    }

    pub(super) fn stream(&self) -> &Stream {
        &self.gpu.stream
    }

    pub(super) fn plan(&self) -> &Planner {
        &self.gpu.planner
    }

    pub(super) fn cublas(&self) -> &cublas::Handle {
        &self.resources.cublas
    }

    pub(super) fn partials(&self) -> *mut u32 {
        self.resources.partials.address()
    }

    pub(super) fn mailbox(&self) -> &Mailbox {
        &self.resources.mailbox
    }

    pub(super) fn ferry(&self) -> RefMut<'g, Ferry> {
        self.resources.ferry.borrow_mut()
    }

    pub(super) fn launch<K: Kernel>(&self, kernel: &K) -> Result<()> {
        let function = self.gpu.functions.get::<K>()?;
        let Geometry { blocks, threads, shared_bytes } = kernel.geometry(&self.plan().limits);
        log::trace!("{}: {blocks} blocks of {threads}", K::NAME);
        let grid = Grid { shared_bytes, ..Grid::linear(blocks, threads) };
        let starts_early = self.gpu.functions.start_early();
        let scheduling = Scheduling { starts_early, cluster: kernel.cluster() };
        // SAFETY: the module was compiled from `K`, its one parameter; the memory is as promised
        // above.
        unsafe {
            self.stream().launch_raw(function, grid, scheduling, &[ptr::from_ref(kernel).cast()])
        }
    }

    pub(super) fn allocate<T>(&self, len: usize) -> Result<Allocation> {
        Allocation::new(self.stream(), len.saturating_mul(size_of::<T>()))
    }

    /// Room for `len` elements, for kernels that are launched before the next request.
    pub(super) fn workspace<T>(&self, len: usize) -> Result<Scratch<'g>> {
        if len <= KEPT_BYTES / size_of::<T>() {
            return Ok(Scratch::Kept(&self.resources.workspace));
        }
        self.allocate::<T>(len).map(Scratch::Allocated)
    }

    /// `len` zeros, for one kernel, which has to leave them zero.
    pub(super) fn zeros<T>(&self, len: usize) -> Result<Scratch<'g>> {
        if len <= KEPT_BYTES / size_of::<T>() {
            return Ok(Scratch::Kept(&self.resources.zeros));
        }
        Allocation::zeroed(self.stream(), len.saturating_mul(size_of::<T>()))
            .map(Scratch::Allocated)
    }

    /// Uninitialised matrices.
    pub(super) fn temporary<T: Element>(&self, compact: Compact) -> Result<Held<'static, T>> {
        let memory = self.allocate::<T>(compact.len)?;
        Ok(Held::Temporary(Box::new((compact.at(memory.address()), memory))))
    }

    /// A column-major copy in the same storage scheme, with any conjugation carried out.
    #[cold]
    pub(super) fn pack<T: Element>(&self, mat: &Mat<T>) -> Result<Held<'static, T>> {
        let distinct = mat.without_repeats();
        let compact = Compact::like(Layout { conj: false, ..distinct.layout });
        let batch =
            if distinct.count() < mat.count() { mat.layout.batch } else { compact.layout.batch };
        let packed =
            self.temporary(Compact { layout: Layout { batch, ..compact.layout }, ..compact })?;
        self.copy(distinct, packed.without_repeats())?;
        Ok(packed)
    }
}
