//! A C program on the shared library.

use std::env::consts::DLL_SUFFIX;
use std::path::Path;
use std::process::Command;

/// Builds and runs `client.c`, and returns its standard error.
fn run(variant: &str) -> String {
    let library = ferroblas_emulator::built::file("libferroblas_cblas", DLL_SUFFIX);
    let libraries = library.parent().unwrap();
    let client = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("client-{variant}"));
    let mut cc = cc::Build::new();
    cc.target(target_tuple::TARGET).host(target_tuple::HOST).opt_level(0).cargo_metadata(false);
    cc.std("c99").warnings_into_errors(true).include("include").define(variant, None);
    let mut command = cc.get_compiler().to_command();
    command
        .args(["tests/client.c", "-lferroblas_cblas", "-L"])
        .arg(libraries)
        .arg("-o")
        .arg(&client);
    assert!(command.status().unwrap().success());

    let output = Command::new(client).env("LD_LIBRARY_PATH", libraries).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{errors}");
    errors
}

#[test]
fn illegal_arguments_are_printed_and_the_program_goes_on() {
    assert_eq!(
        run("DEFAULT_HANDLER"),
        "ferroblas: argument 9 of DTRSM is illegal\n\
         ferroblas: argument 9 of cblas_dgemv is illegal\n\
         ferroblas: argument 2 of MINE is illegal\n"
    );
}

#[test]
fn a_programs_own_handler_gets_the_reports() {
    assert_eq!(run("OWN_HANDLER"), "");
}
