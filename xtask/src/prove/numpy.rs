//! The tests of `numpy.linalg`, which reach the BLAS both directly and through LAPACK.

use std::path::Path;

use anyhow::Result;

use super::{Check, Sandbox, output};

/// Debian's own interpreter. The NumPy on PyPI brings a BLAS of its own under other names.
const PYTHON: &str = "/usr/bin/python3";
const EXTENSION: &str = "from numpy.linalg import _umath_linalg as it; print(it.__file__)";

pub fn checks() -> Vec<Check> {
    vec![("numpy.linalg".into(), Box::new(run))]
}

fn run(sandbox: &Sandbox) -> Result<()> {
    // Isolated, so that a NumPy in the user's own folders is not found first.
    let python = || sandbox.command(PYTHON).arg("-I");
    sandbox.require_loaded_by(Path::new(output(python().args(["-c", EXTENSION]))?.trim()))?;
    // pytest also fails if it finds no test.
    let pytest = "-m pytest --quiet --capture=sys -p no:cacheprovider --pyargs numpy.linalg";
    output(python().args(pytest.split(' '))).map(drop)
}
