//! One case from start to end: operands, timing and the check.

use std::cell::OnceCell;
use std::time::Duration;

use anyhow::Result;
use ferroblas::{Blas, Real, Vector};
use serde::{Deserialize, Serialize};

use crate::case::{Case, Routine};
use crate::check::{self, Answer, Outcome};
use crate::cublas::{Handle, Number, Symbols};
use crate::operand::{Operand, Pivoting};
use crate::plan::Plan;
use crate::timing::{Call, MOST_CALLS_IN_SAMPLE, Race};
use crate::{baseline, ours};

/// An operand's random data repeats after this many elements: a prime, so that no two columns match.
const PERIOD: usize = 1_000_003;

/// Microseconds for a call.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Times {
    #[serde(rename = "cublas_us")]
    pub cublas: f64,
    #[serde(rename = "ours_us")]
    pub ours: f64,
}

/// What the cases of one scalar type share.
pub struct Bench<'a, T: Number> {
    blas: &'a Blas,
    pub cublas: &'a Handle,
    pub symbols: Symbols<T::Raw, T::Real>,
    pub real_symbols: Symbols<T::Part, T::Part>,
    /// A period for each operand, made on first use.
    noise: OnceCell<Vector<T>>,
}

impl<'a, T: Number> Bench<'a, T> {
    pub fn new(blas: &'a Blas, cublas: &'a Handle) -> Self {
        let (symbols, real_symbols) =
            (T::symbols(cublas.library), T::Part::symbols(cublas.library));
        Self { blas, cublas, symbols, real_symbols, noise: OnceCell::new() }
    }

    pub fn run(&self, case: &Case, on_host: bool, budget: Duration) -> Result<Times> {
        let (blas, plan) = (self.blas, Plan::new(case, on_host));
        let [a_spec, b_spec, c_spec] = &plan.operands;
        let operand = |index: usize| {
            let noise = self.noise()?.slice(index * PERIOD..).slice(..PERIOD);
            Operand::new(blas, &plan.operands[index], noise, plan.listed, on_host)
        };
        let (mut a, mut b, mut c) = (operand(0)?, operand(1)?, operand(2)?);
        let (a, b, c) = (a.lend(a_spec)?, b.lend(b_spec)?, c.lend(c_spec)?);
        let (raw, pivoting) = ([a.1, b.1, c.1], Pivoting::new(blas, case)?);

        let ours = ours::prepare(blas, case, [a.0, b.0, c.0], &pivoting.ours)?;
        // SAFETY: the operands and the pivots were made for this case.
        let on_device = || unsafe { baseline::call(self, case, &raw, &pivoting) };
        let with_copies = || {
            raw.iter().try_for_each(|operand| operand.upload(blas))?;
            let answer = on_device()?;
            raw.iter().try_for_each(|operand| operand.download(blas))?;
            Ok(answer)
        };
        let cublas: Call = if on_host { Box::new(with_copies) } else { Box::new(on_device) };

        let outputs = || raw.iter().filter(|operand| operand.initial.is_some());
        let race = Race {
            stream: blas.stream().expect("the handle is on a GPU"),
            budget,
            // Factors would be factorised again with hardly any exchanges.
            most_calls_in_sample: if case.routine == Routine::Getrf {
                1
            } else {
                MOST_CALLS_IN_SAMPLE
            },
            reset: &|| outputs().try_for_each(|output| output.reset(blas)),
            keep: &|answer| {
                let outputs = outputs().map(|output| output.snapshot(blas));
                Ok(Outcome { answer, outputs: outputs.collect::<Result<_>>()? })
            },
        };
        let [(cublas, expected), (ours, computed)] = race.run([cublas, ours])?;

        match (&computed.answer, raw[0].initial) {
            (Answer::Factors(pivots), Some(original)) => {
                check::factorizes(a_spec, original, &computed.outputs[0], pivots)?;
            }
            _ => check::agree(self, computed, &expected, plan.terms)?,
        }
        Ok(Times { cublas, ours })
    }

    fn noise(&self) -> Result<&Vector<T>> {
        if let Some(noise) = self.noise.get() {
            return Ok(noise);
        }
        let mut rng = fastrand::Rng::with_seed(0);
        let mut part = || Real::from_f64(2.0 * rng.f64() - 1.0);
        let noise = Vec::from_iter((0..3 * PERIOD).map(|_| T::from_parts(part(), part())));
        let noise = self.blas.vector(&noise)?;
        Ok(self.noise.get_or_init(|| noise))
    }
}
