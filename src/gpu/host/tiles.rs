//! Large calls on host operands, as several smaller ones.
//!
//! A call is halved until its stand-ins take at most a quarter of the GPU's memory. Then it is cut into
//! panels that do not depend on each other, and two threads with a stream each take turns: one panel
//! is copied in while another is computed or copied out. All of that depends only on the sizes and on
//! the GPU's model.

use std::{panic, thread};

use super::{Census, Staging};
use crate::cuda::Allocation;
use crate::gpu::Gpu;
use crate::op::{Home, Op, Operation, Place, Role, Visitor};
use crate::{Blas, Error, ErrorKind, Result, Scalar, cpu};

/// The least host data in a panel, each of whose copies has to fill and drain the ring of slots.
const PANEL_BYTES: usize = 64 << 20;
/// With more, the first and the last copy hardly show anyway.
const MOST_PANELS: usize = 16;

/// Runs `op`, which is on `blas`, unless it is better left whole.
pub fn run_in_tiles<T: Scalar>(blas: &Blas, gpu: &Gpu, op: &Op<T>) -> Option<Result<()>> {
    let mut tiler = Tiler { blas, gpu, has_written: false };
    (Census::of(op).host_bytes >= 2 * PANEL_BYTES).then(|| tiler.run(*op))
}

/// For an operation that cannot be halved. Most use each element once, which the CPU does as fast.
pub fn run_on_cpu_if_too_large<'a>(
    gpu: &Gpu,
    op: &(impl Operation<'a> + cpu::Run),
) -> Option<Result<()>> {
    let census = Census::of(op);
    (census.exceeds(gpu) && !census.uses_gpu_memory).then(|| on_cpu(op))
}

struct Tiler<'b> {
    blas: &'b Blas,
    gpu: &'b Gpu,
    has_written: bool,
}

impl Tiler<'_> {
    fn run<T: Scalar>(&mut self, op: Op<T>) -> Result<()> {
        let census = Census::of(&op);
        if let Some(halves) = census.exceeds(self.gpu).then(|| op.halves(census.count)).flatten() {
            return halves.into_iter().try_for_each(|half| self.run(half));
        }
        if let Some(result) = run_on_cpu_if_too_large(self.gpu, &op) {
            return self.conclude([(op, result)]);
        }
        let most = (census.host_bytes / PANEL_BYTES).min(MOST_PANELS);
        let panels =
            if census.uses_gpu_memory { Vec::new() } else { op.panels(census.count, most) };
        if panels.len() < 2 {
            return self.conclude([(op, self.gpu.execute_whole(&mut { op }))]);
        }
        match self.in_turns(&panels, census.count == 1) {
            Ok(results) => self.conclude(panels.into_iter().zip(results)),
            Err(error) => self.conclude([(op, Err(error))]),
        }
    }

    /// Each panel's outcome, or an error that came before any.
    fn in_turns<T: Scalar>(&self, panels: &[Op<T>], share_a: bool) -> Result<Vec<Result<()>>> {
        let (partner, mut first) = (self.gpu.partner()?, panels[0]);
        let mut memory: Option<Allocation> = None;
        let shared = match first.factor_of_panels().filter(|_| share_a) {
            Some(a) => {
                let uploaded = self.gpu.with_call(|call| {
                    let mut staging = Staging::new(call);
                    staging.operand(a, Role::Read)?;
                    staging.into_memory()
                })?;
                let allocation = Some(&*memory.insert(uploaded));
                Some((a.mat, Place::One(Home::Gpu { owner: self.blas, allocation })))
            }
            None => None,
        };
        let every_other = |gpu: &Gpu, start: usize| {
            let run = |&panel| {
                let mut panel: Op<T> = panel;
                if let Some((shared, a)) = shared.zip(panel.factor_of_panels()) {
                    (a.mat, a.place) = shared;
                }
                gpu.execute_whole(&mut panel)
            };
            Vec::from_iter(panels[start..].iter().step_by(2).map(run)).into_iter()
        };
        let mut results = thread::scope(|scope| {
            let odd = thread::Builder::new().spawn_scoped(scope, || every_other(partner, 1));
            let even = every_other(self.gpu, 0);
            let odd = odd.map(|thread| thread.join().unwrap_or_else(|it| panic::resume_unwind(it)));
            [even, odd.unwrap_or_else(|_| every_other(partner, 1))]
        });
        Ok((0..panels.len()).filter_map(|index| results[index % 2].next()).collect())
    }

    /// Deals with the outcomes of parts that do not depend on each other. An error must leave the
    /// outputs as they were, so once any has changed, what failed is done on the CPU.
    fn conclude<'a, T: Scalar>(
        &mut self,
        outcomes: impl IntoIterator<Item = (Op<'a, T>, Result<()>), IntoIter: Clone>,
    ) -> Result<()> {
        let outcomes = outcomes.into_iter();
        let is_torn = |error: &Error| matches!(error.kind(), ErrorKind::PartlyWritten(_));
        self.has_written |=
            outcomes.clone().any(|(_, result)| result.as_ref().err().is_none_or(is_torn));
        for (op, error) in outcomes.filter_map(|(op, result)| Some((op, result.err()?))) {
            if !self.has_written || is_torn(&error) {
                return Err(error);
            }
            if Census::of(&op).uses_gpu_memory {
                return Err(error.partly_written());
            }
            log::warn!("finishing a call on the CPU: {error}");
            on_cpu(&op).map_err(Error::partly_written)?;
        }
        Ok(())
    }
}

/// For an operation that uses no memory of a GPU.
fn on_cpu(op: &impl cpu::Run) -> Result<()> {
    // SAFETY: its operands are borrowed host memory.
    unsafe { cpu::Run::run(op) }
}
