//! Netlib's testers of the Fortran and the C interface.
//!
//! They exit with 0 after most failures, so each report has to show that every routine passed.

use anyhow::{Result, bail, ensure};

use super::{Check, Sandbox, output, routines_to_test};

/// Words that appear only when something is wrong; so does a row of stars.
const ALARMS: [&str; 7] = ["FAIL", "FATAL", "SUSPECT", "ABANDONED", "NOT ", "INSTEAD OF", "*****"];
/// What the testers of Level 1, which have no list of routines, cover at least.
const LEVEL_1_ROUTINES: usize = 10;

/// The layouts in which an interface's results are tested.
const FORTRAN_LAYOUTS: usize = 1;
const C_LAYOUTS: usize = 2;

pub fn checks() -> Vec<Check> {
    let mut checks = Vec::new();
    for letter in ['s', 'd', 'c', 'z'] {
        checks.extend([format!("xblat1{letter}"), format!("x{letter}cblat1")].map(level_1));
        for level in [2, 3] {
            let stem = format!("{letter}blat{level}");
            let (input, report) = (format!("{stem}.in"), Some(format!("{stem}.out")));
            checks.push(higher_level(
                format!("xblat{level}{letter}"),
                input,
                report,
                FORTRAN_LAYOUTS,
            ));
            let input = format!("{letter}in{level}");
            checks.push(higher_level(format!("x{letter}cblat{level}"), input, None, C_LAYOUTS));
        }
    }
    checks
}

fn level_1(tester: String) -> Check {
    (tester.clone(), Box::new(move |sandbox| read_level_1(&run(sandbox, &tester, "")?)))
}

/// A tester that reads the file `input`, and writes to `report` or else to its standard output.
fn higher_level(tester: String, input: String, report: Option<String>, layouts: usize) -> Check {
    let name = tester.clone();
    let check = move |sandbox: &Sandbox| {
        let input = sandbox.sh.read_file(sandbox.system.join("blas").join(&input))?;
        let mut text = run(sandbox, &tester, &input)?;
        if let Some(report) = &report {
            text += &sandbox.sh.read_file(report)?;
        }
        read_higher_level(&text, &routines_to_test(&input)?, layouts)
    };
    (name, Box::new(check))
}

fn run(sandbox: &Sandbox, tester: &str, input: &str) -> Result<String> {
    let tester = sandbox.system.join("blas").join(tester);
    sandbox.require_loaded_by(&tester)?;
    output(sandbox.command(tester).stdin(input))
}

fn read_level_1(report: &str) -> Result<()> {
    require_no_alarm(report)?;
    let sections = Vec::from_iter(report.split("Test of subprogram").skip(1));
    ensure!(sections.len() >= LEVEL_1_ROUTINES, "only {} routines were tested", sections.len());
    for section in sections {
        ensure!(section.contains("- PASS -"), "subprogram {} did not pass", section.trim());
    }
    Ok(())
}

fn read_higher_level(report: &str, routines: &[&str], layouts: usize) -> Result<()> {
    require_no_alarm(report)?;
    for routine in routines {
        let passes = report.lines().filter(|line| {
            line.split_whitespace().next() == Some(routine)
                && line.contains("PASSED THE")
                && line.contains("COMPUTATIONAL TESTS")
        });
        ensure!(passes.count() == layouts, "{routine} did not pass in every layout");
    }
    // These are only counted, because the testers print the pass of cblas_?gerc under geru's name.
    let exits = report.matches("PASSED THE TESTS OF ERROR-EXITS").count();
    ensure!(exits == routines.len(), "{exits} of {} passed the error exits", routines.len());
    ensure!(report.contains("END OF TESTS"), "the report is cut short");
    Ok(())
}

fn require_no_alarm(report: &str) -> Result<()> {
    match report.lines().find(|line| ALARMS.iter().any(|alarm| line.contains(alarm))) {
        Some(line) => bail!("{}", line.trim()),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_has_to_pass_every_test_of_every_routine() {
        let good = " DGEMM  PASSED THE TESTS OF ERROR-EXITS\n \
                    DGEMM  PASSED THE COMPUTATIONAL TESTS (9 CALLS)\n END OF TESTS\n";
        let read =
            |report: &str, routines| read_higher_level(report, routines, FORTRAN_LAYOUTS).is_ok();
        assert!(read(good, &["DGEMM"]));
        assert!(!read(good, &["DGEMM", "DSYMM"]));
        assert!(!read(&format!("{good} RATIO 99 - SUSPECT"), &["DGEMM"]));
        for line in good.lines() {
            assert!(!read(&good.replace(line, ""), &["DGEMM"]), "without {line}");
        }
    }

    #[test]
    fn a_report_of_level_1_has_to_pass_every_section() {
        let section = "Test of subprogram number 1 DDOT\n ----- PASS -----\n";
        assert!(read_level_1(&section.repeat(10)).is_ok());
        assert!(read_level_1(&section.repeat(9)).is_err());
        assert!(read_level_1(&(section.repeat(10) + "Test of subprogram number 11")).is_err());
        assert!(read_level_1(&(section.repeat(10) + "FAIL")).is_err());
    }
}
