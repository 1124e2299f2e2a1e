//! Brings operands that kernels cannot use where they are to device memory, and results back.
//!
//! Those are host memory, pinned memory, and foreign complex data aligned only to its parts.

use ferroblas_kernels::{Axis, Kind, Layout, Mat, Storage, Structure};

use super::ferry::Route;
use crate::cuda::{Allocation, release};
use crate::gpu::Call;
use crate::op::{Compact, Home, Operand, Place, Role, Transfer, Visitor};
use crate::{Element, Result, cpu};

/// Up to this size the driver uploads contiguous pageable memory as fast as we do.
const DIRECT_BYTES: usize = 64 << 10;

/// The stand-ins of one call.
pub(crate) struct Staging<'c> {
    call: &'c Call<'c>,
    memory: Vec<Allocation>,
    /// What to enqueue after the operation.
    returns: Vec<Step>,
    /// The downloads that follow, once other operands are free for other calls.
    deliveries: Vec<Delivery>,
    uses_host: bool,
    /// Waits for a reduction's result, which comes after all other use of the host's memory.
    answer: Option<Step>,
}

type Step = Box<dyn FnOnce(&Call) -> Result<()>>;
/// It sets its flag before it writes.
type Delivery = Box<dyn FnOnce(&Call, &mut bool) -> Result<()>>;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Device,
    Host,
    /// The device addresses it, but not well.
    Near,
}

impl Side {
    #[inline]
    fn of<E>(operand: &Operand<'_, E>) -> Self {
        match operand.place {
            place if matches!(place.home(), Home::Host) => Self::Host,
            Place::One(home) if !home.suits_kernels(operand.mat.origin) => Self::Near,
            _ => Self::Device,
        }
    }
}

/// Whether kernels cannot use `operand` where it is.
#[inline]
pub fn is_needed<E>(operand: &Operand<'_, E>) -> bool {
    Side::of(operand) != Side::Device
}

impl<'c> Staging<'c> {
    pub fn new(call: &'c Call<'c>) -> Self {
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
    pub fn copy_directly<E: Element>(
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
                match sides {
                    [Side::Host, _] => self.call.upload(from.mat, to.mat)?,
                    [_, Side::Host] => {
                        let deliver = self.call.prepare_download(from.mat, to.mat)?;
                        deliver_all(self.call, [deliver])?;
                    }
                    _ => self.call.copy_run(from.mat.origin, to.mat.origin, len)?,
                }
            }
        }
        Ok(true)
    }

    /// Enqueues the copies from the outputs' stand-ins that need no host thread.
    pub fn send_back(&mut self) -> Result<()> {
        self.returns.drain(..).try_for_each(|enqueue| enqueue(self.call))
    }

    /// Delivers the results, and waits until the stream is done with host memory, whatever was `enqueued`.
    pub fn finish(self, enqueued: Result<()>) -> Result<()> {
        match (enqueued, self.answer) {
            (enqueued, _) if !self.uses_host => enqueued,
            (Ok(()), Some(answer)) => answer(self.call),
            (Ok(()), None) if !self.deliveries.is_empty() => {
                deliver_all(self.call, self.deliveries)
            }
            (enqueued, _) => enqueued.and(self.call.stream().synchronize()),
        }
    }

    /// The stand-in of the only operand, which was an input.
    pub fn into_memory(mut self) -> Result<Allocation> {
        let memory = self.memory.pop().expect("an operand was staged");
        self.finish(Ok(())).map(|()| memory)
    }
}

fn deliver_all(call: &Call, deliveries: impl IntoIterator<Item = Delivery>) -> Result<()> {
    let mut has_written = false;
    let result = deliveries.into_iter().try_for_each(|deliver| deliver(call, &mut has_written));
    // An upload may still be reading the host's memory.
    let result = result.inspect_err(|_| release(call.stream().synchronize()));
    result.map_err(|error| if has_written { error.partly_written() } else { error })
}

/// The matrices here are of one shape, and those on the host are borrowed until the call's end.
impl Call<'_> {
    fn copy_run<E>(&self, from: *const E, to: *mut E, len: usize) -> Result<()> {
        // SAFETY: device memory is ordered for the stream, and `finish` waits for host memory.
        unsafe { self.stream().copy_bytes(from.cast(), to.cast(), len * size_of::<E>()) }
    }

    fn upload<E: Element>(&self, host: Mat<E>, device: Mat<E>) -> Result<()> {
        match common_run(&host, &device) {
            Some(len) if len <= DIRECT_BYTES / size_of::<E>() => {
                self.copy_run(host.origin, device.origin, len)
            }
            _ => {
                let route = self.route(host, device)?;
                // SAFETY: as promised above.
                unsafe { self.ferry().upload(self.stream(), &route) }
            }
        }
    }

    /// A download that has the memory it needs.
    fn prepare_download<E: Element>(&self, device: Mat<E>, host: Mat<E>) -> Result<Delivery> {
        let route = self.route(host, device)?;
        // SAFETY: as promised above.
        Ok(Box::new(move |call, has_written| unsafe {
            call.ferry().download(call.stream(), &route, has_written)
        }))
    }

    /// The ferry takes the two as one column each if they can be, or else with the device's by columns.
    fn route<E: Element>(&self, host: Mat<E>, device: Mat<E>) -> Result<Route<E>> {
        // Band storage by columns has gaps between the elements of its only row.
        let is_one_row_of_a_band = device.layout.storage() == Storage::Banded && device.rows() == 1;
        let is_turned = device.layout.is_row_major() && !is_one_row_of_a_band;
        let [host, device] = match common_run(&host, &device) {
            Some(len) => {
                [host, device].map(|mat| Mat::new(mat.origin, Layout::column_major(len, 1, 1)))
            }
            None if is_turned => [host.t(), device.t()],
            None => [host, device],
        };
        self.ferry().route(self.stream(), host, device)
    }

    /// Copies what the device addresses: with a kernel unless it is one run, and then part by part
    /// if either side is not aligned for whole elements.
    fn copy_near<E: Element>(&self, from: Mat<E>, to: Mat<E>) -> Result<()> {
        fn by_parts<E: Element, R: Element>(call: &Call, from: Mat<E>, to: Mat<E>) -> Result<()> {
            (0..2).try_for_each(|index| call.copy(part::<E, R>(from, index), part(to, index)))
        }
        if let Some(len) = common_run(&from, &to) {
            return self.copy_run(from.origin, to.origin, len);
        }
        let aligned = (from.origin.addr() | to.origin.addr()).is_multiple_of(size_of::<E>());
        match E::KIND {
            Kind::C32 if !aligned => by_parts::<E, f32>(self, from, to),
            Kind::C64 if !aligned => by_parts::<E, f64>(self, from, to),
            _ => self.copy(from, to),
        }
    }
}

impl<'a> Visitor<'a> for Staging<'_> {
    const MOVES: bool = true;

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
        let (stored, compact) = stand_in(operand.mat);
        // A download takes along what lies between the stored elements, which nothing else writes.
        let has_gaps = layout.storage() != Storage::Dense;
        let is_zeroed = has_gaps && side == Side::Host && role == Role::Overwrite;
        let allocate = if is_zeroed { Allocation::zeroed } else { Allocation::new };
        let memory = allocate(self.call.stream(), compact.len.saturating_mul(size_of::<E>()))?;
        let device = compact.at(self.memory.push_mut(memory).address());
        match side {
            _ if role == Role::Overwrite => {}
            Side::Host => self.call.upload(stored, device)?,
            _ => self.call.copy_near(stored, device)?,
        }
        match side {
            _ if role == Role::Read => {}
            Side::Host => self.deliveries.push(self.call.prepare_download(device, stored)?),
            _ => self.returns.push(Box::new(move |call| call.copy_near(device, stored))),
        }

        let widen =
            |stand_in: Axis, whole: Axis| if stand_in.len < whole.len { whole } else { stand_in };
        let Layout { rows, cols, batch, .. } = compact.layout;
        let (rows, cols, batch) =
            (widen(rows, layout.rows), widen(cols, layout.cols), widen(batch, layout.batch));
        operand.mat = Mat::new(device.origin, Layout { rows, cols, batch, ..layout });
        Ok(())
    }
}

/// The memory of `mat` with no meaning attached and each broadcast element once, and its stand-in.
pub fn stand_in<E: Element>(mat: Mat<E>) -> (Mat<E>, Compact) {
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
    (mat, Compact::oriented_as(&mat.layout, mat.layout))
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
