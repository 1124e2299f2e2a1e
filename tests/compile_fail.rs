//! Programs that would alias an output or outlive their memory must not compile.
//!
//! Each line of a program that has to be refused ends in `// error[CODE]`. They are checked against
//! the library that cargo has already built, which spares building its dependencies again.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use ferroblas_emulator::built;

fn diagnostics(program: &Path) -> String {
    // A build that only checked the source has no rlib, and may lack features.
    let library = built::file("libferroblas-", ".rlib").with_extension("rmeta");
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--emit=metadata", "--error-format=short", "-Awarnings"])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .args(built::folders().map(|folder| format!("-Ldependency={}", folder.display())))
        .arg(format!("--extern=ferroblas={}", library.display()))
        .arg(program)
        .output()
        .expect("rustc starts");
    String::from_utf8(output.stderr).unwrap()
}

/// The line and the code of `file:4:33: error[E0502]: message`.
fn error(diagnostic: &str) -> Option<(usize, &str)> {
    let mut fields = diagnostic.split(':');
    Some((fields.nth(1)?.parse().ok()?, fields.nth(1)?.trim()))
}

#[test]
fn unsound_programs_are_refused() {
    let programs =
        Vec::from_iter(fs::read_dir("tests/compile_fail").unwrap().map(|it| it.unwrap().path()));
    assert!(!programs.is_empty(), "there are no programs");
    for program in programs {
        let (source, diagnostics) = (fs::read_to_string(&program).unwrap(), diagnostics(&program));
        let marks = (1..).zip(source.lines()).filter_map(|(number, line)| {
            line.find("// error[").map(|start| (number, &line[start + "// ".len()..]))
        });
        let expected = Vec::from_iter(marks);
        let mut found = Vec::from_iter(diagnostics.lines().filter_map(error));
        found.sort_unstable();
        assert!(!expected.is_empty(), "{} marks no error", program.display());
        assert_eq!(found, expected, "in {}:\n{diagnostics}", program.display());
    }
}
