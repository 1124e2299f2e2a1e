//! The closing tables.

use crate::case::Case;
use crate::common::ROUTINES;

const SLOWEST_SHOWN: usize = 10;

/// The least seconds for one call.
#[derive(Clone, Copy)]
pub struct Times {
    pub openblas: f64,
    /// Through the Rust API and through the ABI.
    pub ours: [f64; 2],
}

impl Times {
    fn speedups(&self) -> [f64; 2] {
        self.ours.map(|ours| self.openblas / ours)
    }

    fn worse(&self) -> f64 {
        self.speedups().into_iter().fold(f64::INFINITY, f64::min)
    }
}

pub fn line(case: &Case, times: &Times) -> String {
    let ([rust, abi], nanoseconds) = (times.speedups(), times.openblas * 1e9);
    format!("Rust {rust:5.2}x  ABI {abi:5.2}x  OpenBLAS {nanoseconds:11.1} ns  {case}")
}

pub fn print(mut timed: Vec<(&Case, Times)>) {
    timed.sort_by(|a, b| a.1.worse().total_cmp(&b.1.worse()));
    println!("\nOpenBLAS's time over ours: geometric means through the Rust API / the ABI");
    let heads = ["all", "to 16", "to 129", "larger"].map(|head| format!("{head:>13}"));
    println!("{:10}{}   slowest", "", heads.concat());
    let row = |name: &str, belongs: &dyn Fn(&Case) -> bool| {
        let cases: Vec<_> = timed.iter().filter(|(case, _)| belongs(case)).collect();
        let Some((slowest, times)) = cases.first() else { return };
        let cells = [0..usize::MAX, 0..17, 17..130, 130..usize::MAX].map(|orders| {
            let within = cases.iter().filter(|(case, _)| orders.contains(&case.order));
            means(&within.map(|(_, times)| times.speedups()).collect::<Vec<_>>())
        });
        println!("{name:10}{}   {:.2} {slowest}", cells.concat(), times.worse());
    };
    for routine in ROUTINES {
        row(routine.name, &|case| case.routine.name == routine.name);
    }
    for level in 1..=3 {
        row(&format!("Level {level}"), &|case| case.routine.level.max(1) == level);
    }
    row("All", &|_| true);

    println!("\nSlowest beside OpenBLAS:");
    for (case, times) in timed.iter().take(SLOWEST_SHOWN) {
        println!("{}", line(case, times));
    }
}

fn means(speedups: &[[f64; 2]]) -> String {
    let mean = |side: usize| {
        (speedups.iter().map(|it| it[side].ln()).sum::<f64>() / speedups.len() as f64).exp()
    };
    if speedups.is_empty() { " ".repeat(13) } else { format!("{:6.2} /{:5.2}", mean(0), mean(1)) }
}
