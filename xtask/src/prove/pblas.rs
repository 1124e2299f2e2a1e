//! ScaLAPACK's testers of its parallel BLAS, on two ranks of this machine.
//!
//! They too exit with 0 after a failure, so the verdict is their closing table.

use anyhow::{Context, Result, ensure};

use super::{Check, Sandbox, output, routines_to_test};

/// Keep Open MPI off the network.
const LOCAL_ONLY: &str = "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo";
/// Replace the process grids of the input, which need four ranks, by 1×2 and 2×1.
const GRIDS: [(&str, &str); 3] =
    [("number of process grids", "2"), ("values of P", "1 2"), ("values of Q", "2 1")];

pub fn checks() -> Vec<Check> {
    let tester = |letter, level| -> Check {
        (format!("{letter}pb{level}tst"), Box::new(move |sandbox| run(sandbox, letter, level)))
    };
    ['s', 'd', 'c', 'z']
        .iter()
        .flat_map(|&letter| [1, 2, 3].map(|level| tester(letter, level)))
        .collect()
}

fn run(sandbox: &Sandbox, letter: char, level: u32) -> Result<()> {
    let folder = sandbox.system.join("scalapack/openmpi-tests/PBLAS");
    let tester = folder.join(format!("{letter}pb{level}tst"));
    sandbox.require_loaded_by(&tester)?;
    let name = format!("P{}BLAS{level}TST.dat", letter.to_ascii_uppercase());
    let input = sandbox.sh.read_file(folder.join(&name))?;
    sandbox.sh.write_file(name, String::from_iter(input.lines().map(on_two_ranks)))?;

    let mpirun = sandbox.command("mpirun.openmpi").args(LOCAL_ONLY.split(' '));
    // Launchers that start together race to make their folder, unless each has its own.
    let mpirun = mpirun.env("TMPDIR", sandbox.sh.current_dir());
    let mpirun = mpirun.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
    read(&output(mpirun.args(["-n", "2"]).arg(tester))?, &routines_to_test(&input)?)
}

fn on_two_ranks(line: &str) -> String {
    match GRIDS.iter().find(|(label, _)| line.contains(label)) {
        Some((label, values)) => format!("{values} {label}\n"),
        None => format!("{line}\n"),
    }
}

fn read(report: &str, routines: &[&str]) -> Result<()> {
    let (details, table) = report.split_once("Testing Summary").context("there is no summary")?;
    let alarm = details.lines().find(|line| line.contains("FAILED") || line.contains("ERROR"));
    ensure!(alarm.is_none(), "{}", alarm.unwrap_or_default().trim());
    let rows = Vec::from_iter(table.lines().map(|row| Vec::from_iter(row.split_whitespace())));
    for routine in routines {
        // The columns are the tests in all, passed, failed and skipped.
        let passed = rows.iter().any(|row| {
            matches!(row[..], ["|", name, all, passed, "0", "0"] if name == *routine && passed == all && all != "0")
        });
        ensure!(passed, "{routine} did not pass every test:{table}");
    }
    Ok(())
}

#[test]
fn a_summary_has_to_show_every_test_passed() {
    let passes = |report: &str| read(report, &["PDGEMM"]).is_ok();
    assert!(passes("Testing Summary\n | PDGEMM 8 8 0 0"));
    for row in ["PDGEMM 8 7 1 0", "PDGEMM 8 4 0 4", "PDGEMM 0 0 0 0", "PDSYMM 8 8 0 0"] {
        assert!(!passes(&format!("Testing Summary\n | {row}")), "{row}");
    }
    assert!(!passes("| PDGEMM 8 8 0 0"));
    assert!(!passes("Error-exit tests FAILED\nTesting Summary\n | PDGEMM 8 8 0 0"));
}
