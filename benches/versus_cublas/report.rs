//! Progress, the CSV file and the closing tables.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::case::Name;
use crate::plot;
use crate::trial::Times;

/// A speed-up under this is a loss, and not noise.
const SLOWER: f64 = 0.93;
/// The overall mean counts no case for more, so that a few enormous wins cannot carry it.
const CAP: f64 = 10.0;
const SLOWEST_SHOWN: usize = 15;

/// The timed cases of one family.
pub struct Family<'a> {
    pub name: &'a str,
    /// Each with its speed-up, the least first.
    pub cases: Vec<(&'a Name, f64)>,
    pub mean: f64,
}

pub struct Report<'a> {
    /// Hidden unless standard error is a terminal; each case's line is numbered too.
    bar: ProgressBar,
    total: usize,
    csv: Option<csv::Writer<File>>,
    timed: Vec<(&'a Name, Times)>,
    failed: Vec<(&'a Name, anyhow::Error)>,
}

impl<'a> Report<'a> {
    pub fn new(total: usize, csv: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| {
            csv::Writer::from_path(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let csv = csv.map(create).transpose()?;
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")?;
        let bar = ProgressBar::new(total as u64).with_style(style);
        Ok(Self { bar, total, csv, timed: Vec::new(), failed: Vec::new() })
    }

    pub fn add(&mut self, name: &'a Name, result: Result<Times>) -> Result<()> {
        let line = match result {
            Ok(times) => {
                if let Some(csv) = &mut self.csv {
                    let [cublas, ours] =
                        [times.cublas, times.ours].map(|time| (time * 1e3).round() / 1e3);
                    csv.serialize((name, Times { cublas, ours }))?;
                    csv.flush()?;
                }
                self.timed.push((name, times));
                line(name, times)
            }
            Err(error) => {
                let line = failure(name, &error);
                self.failed.push((name, error));
                line
            }
        };
        self.bar.inc(1);
        let done = self.bar.position();
        self.bar.suspend(|| println!("[{done:3}/{}] {line}", self.total));
        Ok(())
    }

    /// Prints the tables, draws any `plot`, and tells whether every case passed its check.
    pub fn finish(mut self, plot: Option<&Path>) -> Result<bool> {
        self.bar.finish_and_clear();
        self.timed.sort_by(|a, b| speedup(a.1).total_cmp(&speedup(b.1)));
        if !self.timed.is_empty() {
            self.print_tables();
        }
        println!();
        self.failed.iter().for_each(|(name, error)| println!("{}", failure(name, error)));
        let (timed, failed, seconds) = (self.timed.len(), self.failed.len(), self.bar.elapsed());
        println!("{timed} cases timed and checked, {failed} failed, in {seconds:.1?}.");
        if let Some(path) = plot {
            plot::draw(path, &self.families())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(failed == 0)
    }

    fn families(&self) -> Vec<Family<'a>> {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for &(name, times) in &self.timed {
            families.entry(name.family.as_str()).or_default().push((name, speedup(times)));
        }
        Vec::from_iter(families.into_iter().map(|(name, cases)| Family {
            name,
            mean: geometric_mean(cases.iter().map(|case| case.1)),
            cases,
        }))
    }

    fn print_tables(&self) {
        println!("\nSlowest beside cuBLAS:");
        for &(name, times) in self.timed.iter().take(SLOWEST_SHOWN) {
            println!("{}", line(name, times));
        }

        println!("\n{:14} cases  slower  geometric mean     worst", "family");
        for Family { name: family, cases, mean } in self.families() {
            let (count, (name, worst)) = (cases.len(), cases[0]);
            let slower = cases.iter().filter(|case| case.1 < SLOWER).count();
            println!("{family:14} {count:5} {slower:7} {mean:14.2}x {worst:8.2}x  {name}");
        }
        let overall = geometric_mean(self.timed.iter().map(|case| speedup(case.1).min(CAP)));
        println!("Overall, each case capped at {CAP}x: {overall:.2}x. Slower is under {SLOWER}x.");
    }
}

/// The cases and times in a file that a report has written.
pub fn read(path: &Path) -> Result<Vec<(Name, Times)>> {
    let mut reader = csv::Reader::from_path(path)?;
    let headers = Some(reader.headers()?.clone());
    let parse = |row: csv::StringRecord| {
        Ok((row.deserialize(headers.as_ref())?, row.deserialize(headers.as_ref())?))
    };
    reader.records().map(|row| parse(row?)).collect()
}

fn speedup(times: Times) -> f64 {
    times.cublas / times.ours
}

fn line(name: &Name, times: Times) -> String {
    let Times { cublas, ours } = times;
    format!("{:8.2}x  cuBLAS {cublas:9.2} µs  ours {ours:9.2} µs  {name}", speedup(times))
}

fn failure(name: &Name, error: &anyhow::Error) -> String {
    format!("FAILED {name}: {error:#}")
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}
