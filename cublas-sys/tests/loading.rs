//! Which cuBLAS and which cuBLASLt are loaded, against stub libraries.

#![cfg(target_os = "linux")]

#[path = "../../cuda-sys/tests/machine/mod.rs"]
mod machine;

use std::ptr;

use ferroblas_cublas_sys::{cublasOperation_t, cublasStatus_t, load};

use self::machine::{Machine, on_machine, path};

/// Reports its own release and its cuBLASLt's as `1000 * own + lt`, and multiplies 1×k by k×1.
const CUBLAS: &str = "
    int cublasLtCreate(void);
    void cublasCreate_v2(void) {}
    size_t cublasGetCudartVersion(void) { return 1000 * RELEASE + cublasLtCreate(); }
    int cublasDgemm_v2(void *handle, int ta, int tb, int m, int n, int k, double *alpha, double *a,
                       int lda, double *b, int ldb, double *beta, double *c, int ldc) {
        if (handle || ta || tb || m != 1 || n != 1 || ldb != k || ldc != 1) return 7;
        *c *= *beta;
        for (int i = 0; i < k; i++) *c += *alpha * a[i * lda] * b[i];
        return 0;
    }";

/// `release` is the major and the minor version, as in 124.
fn install_lt(machine: &Machine, directory: &str, release: u32) -> String {
    let lt = format!("{directory}/libcublasLt.so.{}", release / 10);
    machine.library(&lt, &format!("int cublasLtCreate(void) {{ return {release}; }}"), &[]);
    lt
}

fn install_toolkit(machine: &Machine, directory: &str, release: u32) {
    let lt = install_lt(machine, directory, release);
    let source = format!("#include <stddef.h>\n#define RELEASE {release}\n{CUBLAS}");
    machine.library(&format!("{directory}/libcublas.so.{}", release / 10), &source, &[&lt]);
}

fn releases_of_cublas_and_lt() -> (usize, usize) {
    // SAFETY: it takes no arguments.
    let both = unsafe { load().unwrap().cublasGetCudartVersion.unwrap()() };
    (both / 1000, both % 1000)
}

/// A machine with a driver for CUDA `major` and the given toolkits, all in one directory.
fn with(major: u32, releases: &[u32]) -> impl FnOnce(&mut Machine) {
    move |machine| {
        machine.driver("lib", major);
        releases.iter().for_each(|&release| install_toolkit(machine, "lib", release));
        machine.set("FERROBLAS_CUDA_DIR", &["lib"]);
    }
}

#[test]
fn gemm_runs_with_only_cublas_12_which_lacks_newer_symbols() {
    on_machine(with(13, &[120]), || {
        let cublas = load().unwrap();
        assert_eq!(cublas.library.major(), Some(12));
        let missing = cublas.cublasDgemmGroupedBatched.unwrap_err().to_string();
        assert!(missing.contains("libcublas.so.12 does not export `cublasDgemmGroupedBatched`"));

        let (dgemm, plain) = (cublas.cublasDgemm_v2.unwrap(), cublasOperation_t::CUBLAS_OP_N);
        let (a, b, mut c) = ([1.0, 2.0], [3.0, 4.0], 5.0);
        let (handle, a, b) = (ptr::null_mut(), a.as_ptr(), b.as_ptr());
        // SAFETY: the stub computes on the host, within the sizes given.
        let status =
            unsafe { dgemm(handle, plain, plain, 1, 1, 2, &2.0, a, 1, b, 2, &3.0, &mut c, 1) };
        assert_eq!((status, c), (cublasStatus_t::CUBLAS_STATUS_SUCCESS, 37.0));
    });
}

#[test]
fn cublas_13_is_preferred_if_the_driver_can_run_it() {
    on_machine(with(13, &[129, 131]), || assert_eq!(releases_of_cublas_and_lt(), (131, 131)));
}

#[test]
fn cublas_13_is_passed_over_if_the_driver_cannot() {
    on_machine(with(12, &[129, 131]), || assert_eq!(releases_of_cublas_and_lt(), (129, 129)));
}

#[test]
fn a_driver_too_old_for_any_cublas_is_named_as_the_cause() {
    on_machine(with(11, &[129]), || {
        let report = load().unwrap_err().to_string();
        assert!(report.contains("libcublas.so.12: not tried, as the driver supports only CUDA 11"));
    });
}

#[test]
fn cublas_lt_comes_from_beside_cublas_though_another_is_on_the_path() {
    on_machine(
        |machine| {
            with(12, &[129])(machine);
            install_toolkit(machine, "system", 124);
            machine.set("LD_LIBRARY_PATH", &["system"]);
        },
        || assert_eq!(releases_of_cublas_and_lt(), (129, 129)),
    );
}

#[test]
fn a_cublas_lt_that_is_already_loaded_decides_the_toolkit() {
    on_machine(
        |machine| {
            with(12, &[129])(machine);
            install_toolkit(machine, "other", 124);
            machine.set("FERROBLAS_CUDA_DIR", &["lib", "other"]);
        },
        || {
            // SAFETY: the stub has no initialisers.
            let _lt = unsafe { libloading::Library::new(path("other/libcublasLt.so.12")) }.unwrap();
            assert_eq!(releases_of_cublas_and_lt(), (124, 124));
        },
    );
}

#[test]
fn a_stray_cublas_lt_on_the_path_is_not_mixed_with_the_systems_cublas() {
    on_machine(
        |machine| {
            with(12, &[])(machine);
            install_lt(machine, "stray", 124);
            install_toolkit(machine, "toolkit/lib64", 129);
            machine.set("LD_LIBRARY_PATH", &["stray", "toolkit/lib64"]);
            machine.set("CUDA_HOME", &["toolkit"]);
        },
        || assert_eq!(releases_of_cublas_and_lt(), (129, 129)),
    );
}
