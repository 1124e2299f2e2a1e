//! Machines whose CUDA is missing, old or incomplete, made of stub libraries.

#![cfg(target_os = "linux")]

#[allow(dead_code, reason = "the loader's own tests use the rest")]
#[path = "../cuda-sys/tests/machine/mod.rs"]
mod machine;

use std::fs;

use ferroblas::Blas;

use self::machine::{Machine, on_machine, path};

/// What making a handle asks of the driver and of cuBLAS, and needs no answer from.
const DRIVER: &str = "cuInit cuDeviceGet cuDeviceGetName cuDevicePrimaryCtxRetain cuCtxGetCurrent \
    cuMemPoolCreate cuMemPoolSetAttribute cuStreamCreate cuStreamDestroy_v2 \
    cuMemAllocFromPoolAsync cuMemFreeAsync";
const CUBLAS: &str = "cublasCreate_v2 cublasDestroy_v2 cublasSetStream_v2 cublasSetWorkspace_v2";

/// A machine's GPUs and libraries.
struct Installation {
    version: u32,
    capability_major: u32,
    count: u32,
    lacks: &'static str,
}

const SOUND: Installation =
    Installation { version: 12_040, capability_major: 9, count: 1, lacks: "" };

impl Installation {
    fn set_up(&self, machine: &mut Machine) {
        let Self { version, capability_major, count, lacks } = *self;
        let succeeding = |names: &str| -> String {
            let names = names.split(' ').filter(|&name| name != lacks);
            names.map(|name| format!("int {name}() {{ return 0; }}\n")).collect()
        };
        let driver = format!(
            "int cuDriverGetVersion(int *version) {{ *version = {version}; return 0; }}
             int cuDeviceGetCount(int *count) {{ *count = {count}; return 0; }}
             int cuDeviceTotalMem_v2(long *bytes) {{ *bytes = 1L << 30; return 0; }}
             int cuDeviceGetAttribute(int *value, int which) {{
                 *value = which == 75 ? {capability_major} : 0;
                 return 0;
             }}"
        );
        machine.library("lib/libcuda.so.1", &(driver + &succeeding(DRIVER)), &[]);
        machine.library("lib/libcublas.so.12", &succeeding(CUBLAS), &[]);
        machine.set("FERROBLAS_CUDA_DIR", &["lib"]);
    }

    fn is_refused(&self, reason: &str) {
        on_machine(|machine| self.set_up(machine), || assert_eq!(why_there_is_no_gpu(), reason));
    }
}

/// Checks that a GPU is an error when demanded, and otherwise the reason for a working CPU.
fn why_there_is_no_gpu() -> String {
    let (error, blas) = (Blas::gpu(0).unwrap_err().to_string(), Blas::new().unwrap());
    assert_eq!((blas.device(), blas.fallback_reason().unwrap().to_string()), (None, error.clone()));
    assert_eq!(blas.nrm2(&blas.vector(&[3.0_f64, 4.0]).unwrap()).unwrap(), 5.0);
    error
}

#[test]
fn no_driver() {
    on_machine(
        |machine| {
            // The system's search stops at this file, which hides a real driver.
            fs::create_dir_all(path("lib")).unwrap();
            fs::write(path("lib/libcuda.so.1"), "").unwrap();
            machine.set("LD_LIBRARY_PATH", &["lib"]);
        },
        || {
            let reason = why_there_is_no_gpu();
            assert!(reason.starts_with("cannot load the NVIDIA driver:"), "{reason}");
            assert!(reason.contains("Install NVIDIA's driver"), "{reason}");
        },
    );
}

#[test]
fn no_device() {
    Installation { count: 0, ..SOUND }.is_refused("there is no GPU 0: the machine has 0");
}

#[test]
fn an_old_driver() {
    Installation { version: 11_080, ..SOUND }
        .is_refused("the NVIDIA driver supports CUDA 11.8; install one for 12.0 or newer");
}

#[test]
fn an_old_gpu() {
    Installation { capability_major: 7, ..SOUND }
        .is_refused("GPU 0 () has compute capability 7.0; 7.5 is the least supported");
}

#[test]
fn a_driver_that_lacks_a_symbol() {
    Installation { lacks: "cuMemPoolCreate", ..SOUND }
        .is_refused("the CUDA driver has no cuMemPoolCreate; install version 12.0 or newer");
}

#[test]
fn a_cublas_that_lacks_a_symbol() {
    Installation { lacks: "cublasSetWorkspace_v2", ..SOUND }
        .is_refused("cuBLAS has no cublasSetWorkspace_v2; install version 12.0 or newer");
}
