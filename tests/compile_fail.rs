//! Programs that would alias an output or outlive their memory must not compile.
//!
//! After a change to one, or to the compiler's wording, `TRYBUILD=overwrite` rewrites the expected
//! messages; check that each function still has an error, for the reason in its name.

#[test]
fn unsound_programs_are_refused() {
    let mut programs = std::fs::read_dir("tests/compile_fail").expect("the programs are there");
    assert!(programs.next().is_some(), "there are no programs");
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
