//! The search, its report and the guard between CUDA 12 and 13, against stub libraries.

#![cfg(target_os = "linux")]

mod machine;

use std::fs;

use ferroblas_cuda_sys::driver::{self, CUresult};
use ferroblas_cuda_sys::loader::{self, Candidate, Wanted};
use ferroblas_cuda_sys::runtime;

use self::machine::{Machine, on_machine, path};

/// A library that no real machine has, so that the search goes through every place.
const FICTION: Wanted = Wanted {
    name: "cuFiction",
    candidates: &[
        Candidate { major: Some(13), linux: "libfiction.so.13", windows: "" },
        Candidate { major: Some(12), linux: "libfiction.so.12", windows: "" },
    ],
    remedy: "Install it",
    open: loader::open,
};

/// Symbols that CUDA 12 and 13 both export, with different parameters or layouts.
macro_rules! changed_in_13 {
    ($apply:ident) => {
        $apply!(
            cudaGetDeviceProperties cudaStreamGetCaptureInfo cudaStreamUpdateCaptureDependencies
            cudaGraphAddNode cudaGraphGetEdges cudaGraphAddDependencies cudaGraphRemoveDependencies
            cudaGraphNodeGetDependencies cudaGraphNodeGetDependentNodes cudaMemPrefetchAsync
            cudaMemAdvise cudaMemcpyBatchAsync cudaMemcpy3DBatchAsync
        )
    };
}

fn install_runtime(machine: &mut Machine, major: u32) {
    macro_rules! definitions {
        ($($name:ident)*) => { concat!($("void ", stringify!($name), "(void) {}\n"),*) };
    }
    let source = format!("void cudaDeviceGetAttribute(void) {{}}\n{}", changed_in_13!(definitions));
    machine.driver("lib", 13);
    machine.library(&format!("lib/libcudart.so.{major}"), &source, &[]);
    machine.set("FERROBLAS_CUDA_DIR", &["lib"]);
}

fn why_changed_functions_are_missing() -> Vec<Option<String>> {
    let cuda = runtime::load().unwrap();
    macro_rules! errors {
        ($($name:ident)*) => { vec![$(cuda.$name.err().map(|error| error.to_string())),*] };
    }
    changed_in_13!(errors)
}

#[test]
fn runtime_12_withholds_functions_with_another_abi() {
    on_machine(
        |machine| install_runtime(machine, 12),
        || {
            assert!(runtime::load().unwrap().cudaDeviceGetAttribute.is_ok());
            for reason in why_changed_functions_are_missing() {
                let reason = reason.expect("callable through CUDA 13's layout");
                assert!(reason.contains("CUDA 13's ABI") && reason.contains("libcudart.so.12"));
            }
        },
    );
}

#[test]
fn runtime_13_offers_them() {
    on_machine(
        |machine| install_runtime(machine, 13),
        || assert_eq!(why_changed_functions_are_missing().into_iter().flatten().next(), None),
    );
}

#[test]
fn an_early_driver_is_reached_through_its_older_symbols() {
    let source = "int cuEventElapsedTime(float *ms, char *a, char *b) { *ms = b - a; return 0; }";
    on_machine(
        |machine| {
            machine.library("lib/libcuda.so.1", source, &[]);
            machine.set("FERROBLAS_CUDA_DIR", &["lib"]);
        },
        || {
            let cuda = driver::load().unwrap();
            assert_eq!(cuda.cuEventElapsedTime_v2.unwrap_err().name(), "cuEventElapsedTime_v2");
            let mut elapsed = 0.0;
            // SAFETY: the stub writes one float and only subtracts the handles.
            let status = unsafe { cuda.cuEventElapsedTime.unwrap()(&mut elapsed, 8 as _, 24 as _) };
            assert_eq!((status, elapsed), (CUresult::CUDA_SUCCESS, 16.0));
        },
    );
}

#[test]
fn places_are_searched_in_order() {
    let places = ["first", "second", "system", "path/lib64", "home/lib"];
    let file = |place| format!("{place}/libfiction.so.12");
    on_machine(
        |machine| {
            machine.driver("second", 13);
            for place in places {
                machine.library(&file(place), "", &[]);
            }
            machine.set("FERROBLAS_CUDA_DIR", &["first", "second"]);
            machine.set("LD_LIBRARY_PATH", &["system"]);
            machine.set("CUDA_PATH", &["path"]);
            machine.set("CUDA_HOME", &["home"]);
        },
        || {
            // This search keeps nothing loaded, so a file that is removed is forgotten.
            let wanted = Wanted { open: open_if_on_disk, ..FICTION };
            for place in places {
                let expected =
                    if place == "system" { "libfiction.so.12".into() } else { path(&file(place)) };
                // SAFETY: these libraries are empty.
                assert_eq!(unsafe { wanted.find() }.unwrap().path(), expected);
                fs::remove_file(path(&file(place))).unwrap();
            }
        },
    );
}

fn open_if_on_disk(file: &std::path::Path) -> Result<libloading::Library, String> {
    // SAFETY: the stubs have no initialisers.
    drop(unsafe { loader::open(file) }?);
    Ok(libloading::os::unix::Library::this().into())
}

#[test]
fn a_failed_load_says_what_where_why_and_what_to_do() {
    on_machine(
        |machine| {
            machine.driver("broken", 12);
            fs::write(path("broken/libfiction.so.12"), "not ELF").unwrap();
            machine.set("FERROBLAS_CUDA_DIR", &["broken"]);
            machine.set("CUDA_HOME", &["home"]);
        },
        || {
            // SAFETY: none of these files is a library.
            let report = unsafe { FICTION.find() }.unwrap_err().to_string();
            let report = report.replace(path("").to_str().unwrap(), "~/");
            let absent = "cannot open shared object file: No such file or directory";
            let expected = format!(
                "cannot load cuFiction:
  libfiction.so.13: not tried, as the driver supports only CUDA 12
  ~/broken/libfiction.so.12: file too short
  libfiction.so.12 on the system's library path: {absent}
  ~/home/lib64/libfiction.so.12: {absent}
  ~/home/lib/libfiction.so.12: {absent}
  /usr/local/cuda/lib64/libfiction.so.12: {absent}
  /usr/local/cuda/lib/libfiction.so.12: {absent}
  /opt/cuda/lib64/libfiction.so.12: {absent}
  /opt/cuda/lib/libfiction.so.12: {absent}
Install it, or add the directory that holds the library to FERROBLAS_CUDA_DIR."
            );
            assert_eq!(report, expected);
        },
    );
}
