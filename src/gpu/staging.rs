//! Brings operands that kernels cannot use where they are to device memory, and results back.
//!
//! Those are host memory, pinned memory, and foreign complex data aligned only to its parts.

use std::any::Any;

use ferroblas_kernels::{Axis, Kind, Layout, Mat, Storage, Structure};

use super::Call;
use crate::op::{Compact, Home, Operand, Place, Role, Transfer, Visitor};
use crate::storage::zeroed_vec;
use crate::{Element, Result, cpu};

/// The stand-ins of one call.
pub(crate) struct Staging<'c> {
    call: &'c Call<'c>,
    /// Memory that must outlive the work enqueued on it.
    memory: Vec<Box<dyn Any>>,
    /// What to enqueue after the operation.
    returns: Vec<Return<'c>>,
    /// What the host does once the stream has finished.
    deliveries: Vec<Box<dyn FnOnce()>>,
    uses_host: bool,
    /// Waits for a reduction's result, which comes after all other use of the host's memory.
    answer: Option<Answer>,
}

type Answer = Box<dyn FnOnce(&Call) -> Result<()>>;
type Return<'c> = Box<dyn FnOnce(&mut Staging<'c>) -> Result<()>>;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Device,
    Host,
    /// The device addresses it, but not well.
    Near,
}

impl Side {
    fn of<E>(operand: &Operand<'_, E>) -> Self {
        match operand.place {
            place if matches!(place.home(), Home::Host) => Self::Host,
            Place::One(home) if !home.suits_kernels(operand.mat.origin) => Self::Near,
            _ => Self::Device,
        }
    }
}

impl<'c> Staging<'c> {
    pub(super) fn new(call: &'c Call<'c>) -> Self {
        Self {
            call,
            memory: Vec::new(),
            returns: Vec::new(),
            deliveries: Vec::new(),
            uses_host: false,
            answer: None,
        }
    }

    /// Does a transfer that needs no stand-in, and says whether this was one.
    pub(super) fn copy_directly<E: Element>(
        &mut self,
        Transfer { from, to }: &Transfer<'_, E>,
    ) -> Result<bool> {
        let sides = [Side::of(from), Side::of(to)];
        match (sides, common_run(&from.mat, &to.mat)) {
            // SAFETY: both are borrowed host memory of one shape.
            ([Side::Host, Side::Host], _) => unsafe { cpu::copy(from.mat, to.mat) },
            ([Side::Device, Side::Device], _) | (_, None) => return Ok(false),
            (_, Some(len)) => {
                self.uses_host = sides.contains(&Side::Host);
                self.copy_run(from.mat.origin, to.mat.origin, len)?;
            }
        }
        Ok(true)
    }

    /// Enqueues the copies from the outputs' stand-ins.
    pub(super) fn send_back(&mut self) -> Result<()> {
        std::mem::take(&mut self.returns).into_iter().try_for_each(|enqueue| enqueue(self))
    }

    /// Waits until the stream is done with host memory, whatever was `enqueued`, and delivers the results.
    pub(super) fn finish(self, enqueued: Result<()>) -> Result<()> {
        if !self.uses_host {
            return enqueued;
        }
        if let (Ok(()), Some(answer)) = (&enqueued, self.answer) {
            return answer(self.call);
        }
        enqueued.and(self.call.stream().synchronize())?;
        self.deliveries.into_iter().for_each(|deliver| deliver());
        Ok(())
    }

    fn copy_run<E>(&self, from: *const E, to: *mut E, len: usize) -> Result<()> {
        // SAFETY: device memory is ordered for the stream, and `finish` waits for host memory.
        unsafe { self.call.stream().copy_bytes(from.cast(), to.cast(), len * size_of::<E>()) }
    }

    /// Host memory laid out as `compact`, which lasts until the end of the call.
    fn host_buffer<E: Element>(&mut self, compact: Compact) -> Result<*mut E> {
        let mut buffer = zeroed_vec::<E>(compact.len)?;
        let start = buffer.as_mut_ptr();
        self.memory.push(Box::new(buffer));
        Ok(start)
    }

    /// Fills the stand-in that `compact` lays out at `start`.
    fn fetch<E: Element>(
        &mut self,
        mat: Mat<E>,
        side: Side,
        compact: Compact,
        start: *mut E,
    ) -> Result<()> {
        match common_run(&mat, &compact.at(start)) {
            Some(len) => self.copy_run(mat.origin, start, len),
            None if side == Side::Near => self.copy_near(mat, compact.at(start)),
            None => {
                let buffer = self.host_buffer(compact)?;
                // SAFETY: both are host memory of one shape.
                unsafe { cpu::copy(mat, compact.at(buffer)) };
                self.copy_run(buffer, start, compact.len)
            }
        }
    }

    /// The reverse of [`Self::fetch`].
    fn put_back<E: Element>(
        &mut self,
        mat: Mat<E>,
        side: Side,
        compact: Compact,
        start: *mut E,
    ) -> Result<()> {
        match common_run(&compact.at(start), &mat) {
            Some(len) => self.copy_run(start, mat.origin, len),
            None if side == Side::Near => self.copy_near(compact.at(start), mat),
            None => {
                let buffer = self.host_buffer(compact)?;
                // SAFETY: both are host memory of one shape that outlives `finish`.
                self.deliveries
                    .push(Box::new(move || unsafe { cpu::copy(compact.at(buffer), mat) }));
                self.copy_run(start, buffer, compact.len)
            }
        }
    }

    /// Copies with a kernel, part by part if either side is not aligned for whole elements.
    fn copy_near<E: Element>(&self, from: Mat<E>, to: Mat<E>) -> Result<()> {
        fn by_parts<E: Element, R: Element>(call: &Call, from: Mat<E>, to: Mat<E>) -> Result<()> {
            (0..2).try_for_each(|index| call.copy(part::<E, R>(from, index), part(to, index)))
        }
        let aligned = (from.origin.addr() | to.origin.addr()).is_multiple_of(size_of::<E>());
        match E::KIND {
            Kind::C32 if !aligned => by_parts::<E, f32>(self.call, from, to),
            Kind::C64 if !aligned => by_parts::<E, f64>(self.call, from, to),
            _ => self.call.copy(from, to),
        }
    }
}

impl<'a> Visitor<'a> for Staging<'_> {
    fn operand<E: Element>(&mut self, operand: &mut Operand<'a, E>, role: Role) -> Result<()> {
        let (side, layout) = (Side::of(operand), operand.mat.layout);
        if side == Side::Device || layout.is_empty() {
            return Ok(());
        }
        self.uses_host |= side == Side::Host;
        if side == Side::Host && role == Role::Answer {
            let destination =
                std::mem::replace(&mut operand.mat.origin, self.call.mailbox().open());
            self.answer = Some(Box::new(move |call| {
                let answer = call.mailbox().receive(call.stream(), !call.plan().cublas_only)?;
                // SAFETY: the destination is borrowed host memory.
                unsafe { destination.write(answer) };
                Ok(())
            }));
            return Ok(());
        }
        let stored = stored_elements(operand.mat);
        let by_rows = layout.storage() == Storage::Dense && layout.is_row_major();
        let compact =
            if by_rows { Compact::row_major(stored.layout) } else { Compact::like(stored.layout) };

        let memory = self.call.allocate::<E>(compact.len)?;
        let start = memory.address();
        self.memory.push(Box::new(memory));
        if role != Role::Overwrite {
            self.fetch(stored, side, compact, start)?;
        }
        if role != Role::Read {
            self.returns
                .push(Box::new(move |staging| staging.put_back(stored, side, compact, start)));
        }

        let widen =
            |stand_in: Axis, whole: Axis| if stand_in.len < whole.len { whole } else { stand_in };
        let Layout { rows, cols, batch, .. } = compact.layout;
        let (rows, cols, batch) =
            (widen(rows, layout.rows), widen(cols, layout.cols), widen(batch, layout.batch));
        operand.mat = Mat::new(compact.at(start).origin, Layout { rows, cols, batch, ..layout });
        Ok(())
    }
}

/// The memory of `mat` with no meaning attached, and each broadcast element once.
fn stored_elements<E: Element>(mat: Mat<E>) -> Mat<E> {
    let mut mat = mat.without_repeats();
    let layout = &mut mat.layout;
    if layout.storage() == Storage::Dense {
        [&mut layout.rows, &mut layout.cols]
            .into_iter()
            .filter(|axis| axis.stride == 0)
            .for_each(|axis| axis.len = 1);
    }
    if layout.is_mirrored() {
        layout.structure = Structure::Plain;
    }
    layout.conj = false;
    mat
}

/// The number of elements, if copying them in order from one origin to the other copies `from` to `to`.
fn common_run<E: Element>(from: &Mat<E>, to: &Mat<E>) -> Option<usize> {
    let (a, b) = (from.layout, to.layout);
    let usual_packed = Layout::packed(a.rows.len, a.is_lower(), 1);
    let alike = (a.is_contiguous() && b.is_contiguous())
        || (a.transposed().is_contiguous() && b.transposed().is_contiguous())
        || [a, b].iter().all(|layout| Layout { batch: Axis::SINGLE, ..*layout } == usual_packed);
    (alike && !a.conj && from.list.is_null() && to.list.is_null()).then(|| Compact::like(a).len)
}

/// The real (0) or imaginary (1) parts of a complex matrix.
fn part<E: Element, R: Element>(mat: Mat<E>, index: usize) -> Mat<R> {
    let double =
        |axis: Axis| Axis { stride: axis.stride.wrapping_mul(2), growth: axis.growth * 2, ..axis };
    let Layout { rows, cols, batch, .. } = mat.layout;
    let layout =
        Layout { rows: double(rows), cols: double(cols), batch: double(batch), ..mat.layout };
    Mat::new(mat.origin.cast::<R>().wrapping_add(index), layout)
}
