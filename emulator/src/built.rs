//! Finds what cargo has built beside the running test.
//!
//! Cargo tells a test nothing about the libraries that it was built with. Each unit's files are in
//! `build/PACKAGE/HASH/out`, the test's own too.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The output folder of every build of every package, in this executable's profile.
pub fn folders() -> impl Iterator<Item = PathBuf> {
    let executable = env::current_exe().expect("a test knows its executable");
    let build = executable.ancestors().nth(4).expect("cargo runs the executable").to_owned();
    entries(build).flat_map(entries).map(|unit| unit.join("out"))
}

/// The newest file whose name has this start and end, which is one made from the present source.
///
/// # Panics
/// If there is none.
pub fn file(start: &str, end: &str) -> PathBuf {
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(start) && name.ends_with(end)
    };
    let modified = |path: &PathBuf| path.metadata().and_then(|it| it.modified()).ok();
    let newest = folders().flat_map(entries).filter(is_wanted).max_by_key(modified);
    newest.unwrap_or_else(|| panic!("cargo has built no {start}*{end} for this executable"))
}
