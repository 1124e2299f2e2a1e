//! Indexes the compiled kernels in `ptx/` for `src/gpu/modules.rs`.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=ptx");
    let mut symbols = Vec::new();
    for entry in fs::read_dir("ptx")? {
        let file = entry?.file_name();
        symbols.extend(file.to_string_lossy().strip_suffix(".ptx.gz").map(str::to_owned));
    }
    symbols.sort_unstable();
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join("modules.rs"), format!("modules!{symbols:?}"))
}
