//! Times two calls against each other within a budget.

use std::time::{Duration, Instant};

use anyhow::Result;
use ferroblas::cuda::Stream;

use crate::check::Answer;

/// Calls run back to back for about this long in a sample, so that starting it hardly counts.
const SAMPLE: Duration = Duration::from_millis(2);
/// The driver makes the host wait when about a thousand launches are queued.
pub const MOST_CALLS_IN_SAMPLE: u32 = 400;
/// Within this ratio noise could decide which call is faster.
const CLOSE: f64 = 1.5;
/// So both then get this many samples, whatever the budget.
const SAMPLES_WHEN_CLOSE: usize = 6;

pub type Call<'a> = Box<dyn FnMut() -> Result<Answer> + 'a>;

pub struct Race<'a, O> {
    pub stream: &'a Stream,
    /// The time for sampling, which the calls share equally.
    pub budget: Duration,
    pub most_calls_in_sample: u32,
    /// Restores the operands. It runs before each sample, untimed.
    pub reset: &'a dyn Fn() -> Result<()>,
    /// Keeps what a call has just computed.
    pub keep: &'a dyn Fn(Answer) -> Result<O>,
}

/// One call's measurements.
struct Runner<'a, O> {
    call: Call<'a>,
    /// The time of a call on its own, and what it computed.
    alone: (Duration, O),
    samples: Vec<f64>,
    spent: Duration,
}

impl<O> Race<'_, O> {
    /// Each call's median time in µs, and what it computes from fresh operands after being timed.
    pub fn run(&self, calls: [Call<'_>; 2]) -> Result<[(f64, O); 2]> {
        let [first, second] = calls;
        let mut runners = [self.warm_up(first)?, self.warm_up(second)?];
        let ratio = runners[0].alone.0.div_duration_f64(runners[1].alone.0);
        let least = if (1.0 / CLOSE..CLOSE).contains(&ratio) { SAMPLES_WHEN_CLOSE } else { 0 };
        let wants_more = |it: &Runner<O>| it.spent < self.budget / 2 || it.samples.len() < least;

        // Each goes first in turn, because caches and clocks carry over from one to the next.
        let mut order = [0, 1];
        while runners.iter().any(wants_more) {
            for index in order {
                if wants_more(&runners[index]) {
                    self.sample(&mut runners[index])?;
                }
            }
            order.reverse();
        }
        let [first, second] = runners;
        Ok([self.finish(first)?, self.finish(second)?])
    }

    fn warm_up<'c>(&self, mut call: Call<'c>) -> Result<Runner<'c, O>> {
        self.time(&mut call, 1)?;
        let alone = self.alone(&mut call)?;
        Ok(Runner { call, spent: alone.0, alone, samples: Vec::new() })
    }

    fn sample(&self, runner: &mut Runner<'_, O>) -> Result<()> {
        let calls = SAMPLE.div_duration_f64(runner.alone.0).ceil() as u32;
        let calls = calls.min(self.most_calls_in_sample);
        let start = Instant::now();
        let (time, _) = self.time(&mut runner.call, calls)?;
        runner.samples.push(microseconds(time) / f64::from(calls));
        runner.spent += start.elapsed();
        Ok(())
    }

    fn finish(&self, mut runner: Runner<'_, O>) -> Result<(f64, O)> {
        // A call that used up its budget alone is too slow for noise to matter.
        if runner.samples.is_empty() {
            return Ok((microseconds(runner.alone.0), runner.alone.1));
        }
        drop(runner.alone);
        Ok((quantile(&mut runner.samples, 0.5), self.alone(&mut runner.call)?.1))
    }

    fn alone(&self, call: &mut Call<'_>) -> Result<(Duration, O)> {
        let (time, answer) = self.time(call, 1)?;
        Ok((time, (self.keep)(answer)?))
    }

    fn time(&self, call: &mut Call<'_>, calls: u32) -> Result<(Duration, Answer)> {
        (self.reset)()?;
        let start = self.stream.record()?;
        for _ in 1..calls {
            call()?;
        }
        let answer = call()?;
        Ok((self.stream.record()?.duration_since(&start)?, answer))
    }
}

pub fn microseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

pub fn quantile(samples: &mut [f64], fraction: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    let position = (samples.len() - 1) as f64 * fraction;
    samples[position.floor() as usize].midpoint(samples[position.ceil() as usize])
}
