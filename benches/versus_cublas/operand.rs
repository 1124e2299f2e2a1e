//! The memory of a case, which both libraries work on in turn.

use anyhow::{Result, ensure};
use ferroblas::{BatchMut, Blas, Pivots, VecMut, VecRef, Vector};
use ferroblas_cuda_sys::driver::{self, CUresult};

use crate::case::{Case, Routine};
use crate::cublas::Number;
use crate::plan::{Role, Run, Spec};

pub struct Operand<T> {
    device: Vector<T>,
    /// The user's copy, when operands are on the host.
    host: Option<Vec<T>>,
    /// What an output holds before a call.
    initial: Option<Vector<T>>,
    list: Option<Vector<u64>>,
}

impl<T: Number> Operand<T> {
    /// Fills the operand with `noise`, over and over, without the host's help.
    pub fn new(
        blas: &Blas,
        spec: &Spec,
        noise: VecRef<'_, T>,
        listed: bool,
        on_host: bool,
    ) -> Result<Self> {
        let (len, count) = (spec.len()?, spec.shape.2);
        let mut device = blas.zeros(len)?;
        let mut filled = len.min(noise.len());
        blas.copy(noise.slice(..filled), device.slice_mut(..filled))?;
        blas.scal(T::of(spec.scale), device.slice_mut(..filled))?;
        while filled < len {
            let (done, rest) = device.view_mut().split_at(filled);
            let more = filled.min(rest.len());
            blas.copy(done.slice(..more), rest.slice(..more))?;
            filled += more;
        }

        let mark = blas.vector(&[T::of(spec.mark)])?;
        for &Run { first, step, len } in &spec.marked {
            let (shape, strides) = ((len, count), (step as isize, spec.stride as isize));
            let marked = device.slice_mut(spec.offset + first..).strided(shape, strides);
            blas.copy(mark.view().strided(shape, (0, 0)), marked)?;
        }

        let first = device.slice(spec.offset..).as_ptr();
        let addresses = (0..count).map(|index| first.wrapping_add(index * spec.stride) as u64);
        let is_used = spec.role != Role::Unused;
        let is_written = matches!(spec.role, Role::Output | Role::InOut);
        Ok(Self {
            list: (listed && is_used)
                .then(|| blas.vector(&Vec::from_iter(addresses)))
                .transpose()?,
            host: (on_host && is_used).then(|| device.to_vec()).transpose()?,
            initial: is_written.then(|| device.try_clone()).transpose()?,
            device,
        })
    }

    /// The operand as ferroblas takes it, and by address for cuBLAS and for resets.
    pub fn lend<'a>(&'a mut self, spec: &'a Spec) -> Result<(BatchMut<'a, T>, Raw<'a, T>)> {
        let (device, len) = (self.device.view().as_ptr().cast_mut(), self.device.len());
        let whole = match &mut self.host {
            Some(host) => VecMut::from_slice(host.as_mut_slice(), len)?,
            None => self.device.view_mut(),
        };
        let raw = Raw {
            at: device.wrapping_add(spec.offset).cast(),
            ld: spec.ld.try_into()?,
            stride: spec.stride.try_into()?,
            list: self.list.as_ref().map_or(std::ptr::null(), |list| list.view().as_ptr().cast()),
            spec,
            initial: self.initial.as_ref(),
            device,
            home: whole.as_ptr().cast_mut(),
            len,
        };
        let strides = (1, spec.ld as isize, spec.stride as isize);
        Ok((whole.slice(spec.offset..).strided(spec.shape, strides), raw))
    }
}

/// The addresses of an operand. All work on them goes through the one stream.
pub struct Raw<'a, T: Number> {
    pub at: *mut T::Raw,
    pub ld: i32,
    pub stride: i64,
    pub list: *const *mut T::Raw,
    pub spec: &'a Spec,
    pub initial: Option<&'a Vector<T>>,
    device: *mut T,
    /// Where the user's data is: `device`, or the host's copy.
    home: *mut T,
    len: usize,
}

impl<T: Number> Raw<'_, T> {
    /// Undoes the calls so far.
    pub fn reset(&self, blas: &Blas) -> Result<()> {
        self.initial.map_or(Ok(()), |initial| self.copy(blas, initial.view().as_ptr(), self.home))
    }

    /// A copy of an output's memory, gaps included.
    pub fn snapshot(&self, blas: &Blas) -> Result<Vector<T>> {
        let mut snapshot: Vector<T> = blas.zeros(self.len)?;
        self.copy(blas, self.home, snapshot.view_mut().as_ptr().cast_mut())?;
        Ok(snapshot)
    }

    /// Sends an input on the host to where cuBLAS reads it.
    pub fn upload(&self, blas: &Blas) -> Result<()> {
        let is_read = matches!(self.spec.role, Role::Input | Role::InOut);
        if is_read { self.copy(blas, self.home, self.device) } else { Ok(()) }
    }

    /// Fetches an output to the host from where cuBLAS wrote it.
    pub fn download(&self, blas: &Blas) -> Result<()> {
        self.initial.map_or(Ok(()), |_| self.copy(blas, self.device, self.home))
    }

    fn copy(&self, blas: &Blas, from: *const T, to: *mut T) -> Result<()> {
        let stream = blas.stream().expect("the handle is on a GPU");
        let (copy, bytes) = (driver::load()?.cuMemcpyAsync?, self.len * size_of::<T>());
        // SAFETY: callers pass live memory of the operand's length. Device memory is freed in
        // stream order, and a copy that may touch host memory is waited for.
        let status = unsafe { copy(to as u64, from as u64, bytes, stream.as_raw()) };
        ensure!(status == CUresult::CUDA_SUCCESS, "a copy failed with {status:?}");
        if self.home != self.device {
            blas.synchronize()?;
        }
        Ok(())
    }
}

/// The same row exchanges for both libraries, spread as those of random matrices are.
pub struct Pivoting {
    pub ours: Pivots,
    pub exchanges: *mut i32,
    pub statuses: *mut i32,
    _memory: [Vector<u32>; 2],
}

impl Pivoting {
    /// There are none unless the case is about LU factors.
    pub fn new(blas: &Blas, case: &Case) -> Result<Self> {
        let is_lu = matches!(case.routine, Routine::Getrf | Routine::Getrs | Routine::Getri);
        let (order, count) = if is_lu { (case.sizes[0], case.count) } else { (0, 0) };
        let mut rng = fastrand::Rng::with_seed(0);
        let rows = Vec::from_iter((0..order * count).map(|i| rng.usize(i % order..order)));
        let from_one = Vec::from_iter(rows.iter().map(|&row| row as u32 + 1));
        let memory = [blas.vector(&from_one)?, blas.zeros(count)?];
        let [exchanges, statuses] =
            memory.each_ref().map(|it| it.view().as_ptr().cast_mut().cast());
        Ok(Self { ours: blas.pivots(order, count, &rows)?, exchanges, statuses, _memory: memory })
    }
}
