//! A machine with made-up CUDA libraries, in a process of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

const IS_CHILD: &str = "FERROBLAS_TEST_ON_STUBS";

pub struct Machine {
    child: Command,
}

/// Runs `set_up`, then the calling test again in a new process, where it runs `check` instead.
///
/// A library is loaded once for a process, and the system's loader reads its path only at the start.
pub fn on_machine(set_up: impl FnOnce(&mut Machine), check: impl FnOnce()) {
    if env::var_os(IS_CHILD).is_some() {
        return check();
    }
    if fs::exists(path("")).unwrap() {
        fs::remove_dir_all(path("")).unwrap();
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", &test_name()]).env(IS_CHILD, "1");
    for variable in ["FERROBLAS_CUDA_DIR", "CUDA_PATH", "CUDA_HOME", "LD_LIBRARY_PATH"] {
        child.env_remove(variable);
    }
    let mut machine = Machine { child };
    set_up(&mut machine);

    let output = machine.child.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}

/// A path on the calling test's machine.
pub fn path(relative: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(env!("CARGO_PKG_NAME"));
    root.join(test_name()).join(relative)
}

fn test_name() -> String {
    thread::current().name().expect("a test's thread has its name").to_owned()
}

impl Machine {
    /// Sets `variable` to a list of the machine's directories.
    pub fn set(&mut self, variable: &str, directories: &[&str]) {
        self.child.env(variable, env::join_paths(directories.iter().map(|dir| path(dir))).unwrap());
    }

    /// Installs a driver that supports CUDA `major` in `directory`.
    pub fn driver(&self, directory: &str, major: u32) {
        let source = format!("int cuDriverGetVersion(int *v) {{ *v = {major}040; return 0; }}");
        self.library(&format!("{directory}/libcuda.so.1"), &source, &[]);
    }

    /// Compiles `source` to `file`, linked to the libraries `needs` in the way that NVIDIA's are.
    pub fn library(&self, file: &str, source: &str, needs: &[&str]) {
        let file = path(file);
        let source_file = file.with_added_extension("c");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&source_file, source).unwrap();

        let mut compiler = cc::Build::new()
            .host(target_tuple::HOST)
            .target(target_tuple::TARGET)
            .opt_level(0)
            .debug(false)
            .cargo_metadata(false)
            .get_compiler()
            .to_command();
        let soname = file.file_name().unwrap().display();
        compiler.args(["-shared", "-o"]).args([&file, &source_file]);
        compiler.arg(format!("-Wl,-soname,{soname},--enable-new-dtags,-rpath,$ORIGIN"));
        compiler.args(needs.iter().map(|library| path(library)));
        assert!(compiler.status().unwrap().success(), "{compiler:?} failed");
    }
}
