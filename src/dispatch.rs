//! The way from a routine to an engine.

use std::{hint, ptr};

use ferroblas_kernels::Kind;
use num_complex::{Complex32, Complex64};

use crate::blas::Engine;
use crate::cpu::Shortcut;
use crate::error::require;
use crate::op::{Home, Op, Operand, Operation, Role, Transfer, Visitor};
use crate::{Blas, Element, Result, Scalar, cpu, gpu};

/// Calls [`Blas::execute`] from a function that is not generic, so that the engines are compiled
/// here once and not again in every crate that calls a routine.
macro_rules! enter {
    ($blas:expr, $op:expr => $operation:ident<$generic:ident>: $($(#[$cfg:meta])* $kind:ident = $type:ty),*) => {{
        let op: &mut $operation<'_, $generic> = $op;
        match $generic::KIND {
            $($(#[$cfg])* Kind::$kind => {
                #[inline(never)]
                fn concrete(blas: &Blas, op: &mut $operation<'_, $type>) -> Result<()> {
                    blas.execute(op)
                }
                // SAFETY: element types are sealed, and `KIND` says that these two are the same.
                concrete($blas, unsafe { &mut *ptr::from_mut(op).cast() })
            })*
            #[allow(unreachable_patterns)]
            _ => unreachable!("every element type is listed"),
        }
    }};
}

impl Blas {
    /// Runs the operation that `describe` checks and builds, blaming `routine` for any error.
    #[inline(always)]
    pub(crate) fn run<'a, T: Scalar, O: Shortcut + Into<Op<'a, T>>>(
        &self,
        routine: &'static str,
        describe: impl FnOnce() -> Result<O>,
    ) -> Result<()> {
        self.route(routine, describe, #[inline(always)] |op| {
            enter!(self, &mut op.into() => Op<T>: F32 = f32, F64 = f64, C32 = Complex32, C64 = Complex64)
        })
    }

    /// As [`Self::run`], for the one operation that takes any element type.
    #[inline(always)]
    pub(crate) fn transfer<'a, E: Element>(
        &self,
        routine: &'static str,
        describe: impl FnOnce() -> Result<Transfer<'a, E>>,
    ) -> Result<()> {
        self.route(
            routine,
            describe,
            #[inline(always)]
            |op| {
                enter!(self, &mut { op } => Transfer<E>:
                F32 = f32, F64 = f64, C32 = Complex32, C64 = Complex64, U32 = u32, U64 = u64,
                #[cfg(feature = "half")] F16 = half::f16,
                #[cfg(feature = "half")] Bf16 = half::bf16)
            },
        )
    }

    /// Only `enter` takes the operation's address, so a shortcut never builds it in memory.
    #[inline(always)]
    fn route<O: Shortcut>(
        &self,
        routine: &'static str,
        describe: impl FnOnce() -> Result<O>,
        enter: impl FnOnce(O) -> Result<()>,
    ) -> Result<()> {
        let result = match describe() {
            // SAFETY: the shortcut applies, and the operands are still borrowed.
            Ok(op) if matches!(self.0, Engine::Cpu(_)) && op.applies() => unsafe { op.take() },
            Ok(op) => {
                hint::cold_path();
                enter(op)
            }
            Err(error) => Err(error),
        };
        result.map_err(|error| error.during(routine))
    }

    pub(crate) fn execute<'a, O: Operation<'a> + cpu::Run + gpu::Run>(
        &self,
        op: &mut O,
    ) -> Result<()> {
        let mut survey = Survey { blas: self, one_by_one: None };
        op.visit(&mut survey)?;
        if !op.simplify() {
            return Ok(());
        }
        let Some(count) = survey.one_by_one else { return self.hand_over(op) };
        (0..count).try_for_each(|index| {
            let mut one = *op;
            one.visit(&mut Member(index))?;
            let result = self.hand_over(&mut one);
            result.map_err(|error| if index > 0 { error.partly_written() } else { error })
        })
    }

    fn hand_over<'a, O: Operation<'a> + cpu::Run + gpu::Run>(&self, op: &mut O) -> Result<()> {
        match &self.0 {
            // SAFETY: the operands are borrowed for `'a`, and the survey found them on the host.
            Engine::Cpu(_) => unsafe { cpu::Run::run(op) },
            Engine::Gpu(gpu) => gpu.execute(self, op),
        }
    }
}

/// Checks that the handle can reach every operand, and notices lists that engines should not take whole.
struct Survey<'b> {
    blas: &'b Blas,
    /// The number of matrices, if they are to be taken one at a time.
    one_by_one: Option<usize>,
}

impl Survey<'_> {
    fn reach(&self, name: &str, homes: &[Home<'_>]) -> Result<()> {
        for device in homes.iter().filter_map(|home| home.device()) {
            require!(
                Some(device) == self.blas.device(),
                "{name} is on {device} but the handle is on {}",
                self.blas
            );
        }
        Ok(())
    }
}

impl<'a> Visitor<'a> for Survey<'_> {
    fn operand<E: Element>(&mut self, operand: &mut Operand<'a, E>, _: Role) -> Result<()> {
        // A list of one runs as its matrix, as the fastest paths need an address that the host knows.
        if operand.place.is_irregular() || (operand.place.is_list() && operand.count() == 1) {
            self.one_by_one = Some(operand.count());
        }
        self.reach(operand.name, operand.place.homes())
    }

    fn coefficient(&mut self, homes: [Home<'a>; 2]) -> Result<()> {
        self.reach("a coefficient", &homes)
    }
}

/// Narrows every operand to one matrix of its batch.
struct Member(usize);

impl<'a> Visitor<'a> for Member {
    fn operand<E: Element>(&mut self, operand: &mut Operand<'a, E>, _: Role) -> Result<()> {
        *operand = operand.member(self.0);
        Ok(())
    }
}
