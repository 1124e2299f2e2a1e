//! The operations on a GPU.
//!
//! [`Gpu::execute`] orders an operation against other streams, `host` brings its operands to
//! device memory, `plan` chooses between cuBLAS and the crate's own kernels, and a module for each
//! kind of operation carries that out through a [`Call`].

mod call;
mod cublas;
mod host;
mod level2;
mod lu;
mod mailbox;
mod map;
mod modules;
mod padded;
mod plan;
mod product;
mod reduce;
mod solve;
mod split;
mod tensor;
mod triangular;

use std::cell::RefCell;
use std::sync::{Mutex, OnceLock, PoisonError};

use call::{Call, Held};
use ferroblas_kernels::{Limits, Target};
use host::{Ferry, Staging};
use mailbox::Mailbox;
use modules::Functions;
use plan::Planner;

use crate::cuda::{Allocation, Intent, SparesGuard, Stream, Uses, unavailable};
use crate::op::{Home, Op, Operand, Operation, Role, Transfer, Visitor};
use crate::{Blas, Element, Result, Scalar};

/// One stream of one GPU, with what its calls need.
pub(crate) struct Gpu {
    stream: Stream,
    planner: Planner,
    functions: Functions,
    cublas_version: (u32, u32, u32),
    resources: Mutex<Resources>,
    /// A second stream for large calls on host operands, made on first use.
    partner: OnceLock<Box<Gpu>>,
}

/// What only one call at a time may use.
struct Resources {
    cublas: cublas::Handle,
    /// Where a reduction's blocks meet.
    partials: Allocation,
    /// Scratch for calls so short that an allocation would show.
    workspace: Allocation,
    /// The same, but all zero between kernels.
    zeros: Allocation,
    mailbox: Mailbox,
    ferry: RefCell<Ferry>,
    /// Last, because dropping the others makes spares.
    _spares: SparesGuard,
}

impl Gpu {
    pub fn new(stream: Stream, cublas_only: bool, splits: bool) -> Result<Self> {
        let device = stream.device();
        let properties = device.properties();
        let limits = Limits {
            capability: properties.capability,
            multiprocessors: properties.multiprocessors,
            shared_bytes: properties.max_shared_bytes,
        };
        if !Target::Sm75.runs_on(limits.capability) {
            let (major, minor) = limits.capability;
            return Err(unavailable(format_args!(
                "{device} has compute capability {major}.{minor}; 7.5 is the least supported"
            )));
        }
        let _current = device.enter()?;
        let resources = Resources {
            cublas: cublas::Handle::new(&stream, !cublas_only)?,
            partials: Allocation::zeroed(&stream, ferroblas_kernels::reduce::SCRATCH_BYTES)?,
            workspace: Allocation::new(&stream, call::KEPT_BYTES)?,
            zeros: Allocation::zeroed(&stream, call::KEPT_BYTES)?,
            mailbox: Mailbox::new(&stream)?,
            ferry: RefCell::default(),
            _spares: SparesGuard(stream.clone()),
        };
        Ok(Self {
            planner: Planner { limits, cublas_only, splits: splits && !cublas_only },
            functions: Functions::of(device),
            cublas_version: resources.cublas.version()?,
            resources: Mutex::new(resources),
            partner: OnceLock::new(),
            stream,
        })
    }

    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    pub fn cublas_version(&self) -> (u32, u32, u32) {
        self.cublas_version
    }

    /// Enqueues `op`, whose operands are on the host or on this GPU, and waits if any is on the host.
    /// `blas` is the handle that this belongs to.
    pub fn execute<'a, O: Operation<'a> + Run>(&self, blas: &Blas, op: &mut O) -> Result<()> {
        let mut needs = Needs::default();
        op.visit(&mut needs)?;
        if needs.staging {
            return op.run_in_tiles(blas, self).unwrap_or_else(|| self.execute_whole(op));
        }
        self.with_call(|call| needs.uses.order(&self.stream, || op.run(call)))
    }

    /// As [`Self::execute`], with a stand-in for the whole of each operand that needs one.
    fn execute_whole<'a, O: Operation<'a> + Run>(&self, op: &mut O) -> Result<()> {
        let mut needs = Needs::default();
        op.visit(&mut needs)?;
        self.with_call(|call| {
            let mut staging = Staging::new(call);
            let enqueued = needs.uses.order(&self.stream, || {
                if op.run_unstaged(&mut staging)? {
                    return Ok(());
                }
                op.visit(&mut staging)?;
                op.run(call)?;
                staging.send_back()
            });
            staging.finish(enqueued)
        })
    }

    #[inline]
    fn with_call<R>(&self, body: impl FnOnce(&Call) -> Result<R>) -> Result<R> {
        let resources = self.resources.lock().unwrap_or_else(PoisonError::into_inner);
        let _current = self.stream.device().enter()?;
        body(&Call::new(self, &resources))
    }

    fn partner(&self) -> Result<&Self> {
        if let Some(partner) = self.partner.get() {
            return Ok(partner);
        }
        let partner = Self::new(
            Stream::new(self.stream.device())?,
            self.planner.cublas_only,
            self.planner.splits,
        )?;
        Ok(self.partner.get_or_init(|| partner.into()))
    }
}

/// What has to be seen to before an operation runs.
#[derive(Default)]
struct Needs<'a> {
    uses: Uses<'a>,
    staging: bool,
}

impl<'a> Needs<'a> {
    #[inline]
    fn add(&mut self, homes: &[Home<'a>], intent: Intent) {
        for allocation in homes.iter().filter_map(|home| home.allocation()) {
            self.uses.add(allocation, intent);
        }
    }
}

impl<'a> Visitor<'a> for Needs<'a> {
    fn operand<E: Element>(&mut self, operand: &mut Operand<'a, E>, role: Role) -> Result<()> {
        self.staging |= host::is_needed(operand);
        let intent = if role == Role::Read { Intent::Read } else { Intent::Write };
        self.add(operand.place.homes(), intent);
        operand.place.table().inspect(|table| self.uses.add(table, Intent::Read));
        Ok(())
    }

    #[inline]
    fn coefficient(&mut self, homes: [Home<'a>; 2]) -> Result<()> {
        self.add(&homes, Intent::Read);
        Ok(())
    }
}

/// An operation that a GPU can run.
pub(crate) trait Run {
    /// Enqueues it, once every operand is in device memory.
    fn run(&self, call: &Call) -> Result<()>;

    /// Runs it as smaller operations, if that is better for its host operands.
    fn run_in_tiles(&self, _: &Blas, _: &Gpu) -> Option<Result<()>> {
        None
    }

    /// Enqueues it with the operands where they are, if it can, and says whether it did.
    fn run_unstaged(&self, _: &mut Staging) -> Result<bool> {
        Ok(false)
    }
}

impl<T: Scalar> Run for Op<'_, T> {
    fn run_in_tiles(&self, blas: &Blas, gpu: &Gpu) -> Option<Result<()>> {
        host::run_in_tiles(blas, gpu, self)
    }

    fn run(&self, call: &Call) -> Result<()> {
        match self {
            Op::Combine(op) => call.combine(
                op.alpha.value,
                op.a.map(|a| a.mat),
                op.beta.value,
                op.b.map(|b| b.mat),
                op.c.mat,
            ),
            Op::Scale(op) => call.scale(op.alpha.value, op.x.mat),
            Op::ScaleRows(op) => call.scale_rows(op.x.mat, op.a.mat, op.c.mat),
            Op::Swap(op) => call.swap(op.x.mat, op.y.mat),
            Op::Rotate(op) => call.rotate(op.h.map(|entry| entry.value), op.x.mat, op.y.mat),
            Op::Dot(op) => call.dot(op.x.mat, op.y.mat, op.result.mat.origin),
            Op::Norm(op) => call.norm(op.kind, op.x.mat, op.result.mat.origin),
            Op::Search(op) => call.search(op.wanted, op.x.mat, op.result.mat.origin),
            Op::Product(op) => call.multiply(op.parameters()),
            Op::Triangular(op) => call.triangular(op.kind, op.alpha.value, op.a.mat, op.b.mat),
            Op::Factorize(op) => {
                let b = op.b.map(|b| b.mat);
                call.factorize(op.a.mat, op.pivots.mat.origin, op.status.mat.origin, b)
            }
            Op::SolveFactored(op) => {
                call.solve_factored(op.lu.mat, op.pivots.mat.origin, op.transposed, op.b.mat)
            }
            Op::Invert(op) => {
                let pivots = op.pivots.map(|pivots| pivots.mat.origin);
                call.invert(op.a.mat, pivots, op.inverse.mat, op.status.mat.origin)
            }
        }
    }
}

impl<E: Element> Run for Transfer<'_, E> {
    fn run(&self, call: &Call) -> Result<()> {
        call.copy(self.from.mat, self.to.mat)
    }

    fn run_unstaged(&self, staging: &mut Staging) -> Result<bool> {
        staging.copy_directly(self)
    }
}

#[cfg(feature = "half")]
impl<H: Element, O: Element> Run for crate::op::HalfProduct<'_, H, O>
where
    Self: crate::cpu::Run,
{
    fn run_in_tiles(&self, _: &Blas, gpu: &Gpu) -> Option<Result<()>> {
        host::run_on_cpu_if_too_large(gpu, self)
    }

    fn run(&self, call: &Call) -> Result<()> {
        cublas::half::multiply(call, self.alpha, self.a.mat, self.b.mat, self.beta, self.c.mat)
    }
}
