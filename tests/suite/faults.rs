//! A GPU that is full or has faulted, long runs, and the end of the process.

use std::ffi::CStr;
use std::{fs, mem, thread};

use ferroblas::cuda::{Grid, Module};
use ferroblas::{Batch, BatchRef, Blas, ErrorKind, MatRef, Vector};

use crate::harness::{Context, Engine, Result, Suite, Test, check_all, ensure, skip, tests};
use crate::ordering::delay;

const TRAP: &CStr = c"
.version 7.0
.target sm_75
.address_size 64

.visible .entry fault()
{
    trap;
    ret;
}
";

pub fn register(suite: &mut Suite) {
    tests!(suite, "faults", Engine::is_cublas_only, workspace_larger_than_the_gpu);
    tests!(suite, "faults", Engine::is_emulated, workspace_on_a_full_gpu);
    tests!(suite, "faults", |engine| engine == Engine::Gpu, faulting_kernel);
    tests!(suite, "faults", Engine::has_own_kernels, memory_stays_flat, exit_with_live_handles,);
}

/// cuBLAS cannot address overlapping columns, so they have to be packed.
fn workspace_larger_than_the_gpu(test: &Test) -> Result<()> {
    let blas = test.blas();
    let order = (test.device().properties().memory_bytes / size_of::<f64>()).isqrt() + 1;
    let ones = blas.matrix(order, 2, &vec![1.0_f64; 2 * order])?;
    let mut c = ones.try_clone()?;
    // SAFETY: element (i, j) is number i + j of `ones`, which only this handle uses.
    let hankel = unsafe {
        MatRef::from_raw_parts(blas, ones.view().as_ptr().cast_mut(), (order, order), (1, 1))
    }?;
    let error = blas.gemm(1.0, hankel, &ones, 2.0, &mut c).unwrap_err();
    ensure!(matches!(error.kind(), ErrorKind::OutOfMemory { .. }), "{error}");
    assert_eq!(error.routine(), Some("gemm"));
    check_all(&c.to_vec()?, |_| 1.0)?;

    blas.gemm(1.0, &ones, hankel.block(..2, ..2), 2.0, &mut c)?;
    check_all(&c.to_vec()?, |_| 4.0)
}

/// With no room, a call gives its usual result or changes nothing, and with room it works again.
fn workspace_on_a_full_gpu(test: &Test) -> Result<()> {
    type Call = fn(&Blas, &Batch<f64>, &mut Batch<f64>) -> ferroblas::Result<()>;
    const CALLS: [Call; 6] = [
        |blas, a, b| blas.gemm(1.0, a.matrix(0).rev_rows(), a.matrix(1), 2.0, b.matrix_mut(0)),
        |blas, a, b| blas.gemm(1.0, a.matrix(0), a.matrix(1), 2.0, b.matrix_mut(0).rev_rows()),
        |blas, a, b| blas.trmm(2.0, a.matrix(0).lower(), b.matrix_mut(0)),
        |blas, a, b| blas.trsm(2.0, a.matrix(0).rev_rows().upper(), b.matrix_mut(0)),
        |blas, _, b| blas.getrf_batched(b).map(drop),
        |blas, a, b| blas.inverse_batched(a, b).map(drop),
    ];
    test.alone(|| {
        let (owner, device, n) = (test.blas(), test.device(), 40);
        let values = Vec::from_iter((0..2 * n * n).map(|at| (at * at % 101 + 1) as f64));
        let a = owner.upload(BatchRef::from_slice(&values, (n, n, 2))?)?;
        // A new handle has no freed memory at hand.
        let (blas, mut b) = (test.engine.new_blas()?, a.try_clone()?);
        let mut attempt = |blas: &Blas, call: Call| -> Result<_> {
            owner.copy(&a, &mut b)?;
            Ok((call(blas, &a, &mut b), b.to_vec()?))
        };
        let expected = CALLS.map(|call| attempt(owner, call).map(|(_, result)| result));

        let ballast: Vector<f32> = owner.zeros(device.free_bytes()? / size_of::<f32>())?;
        let while_full = CALLS.map(|call| attempt(&blas, call));
        drop(ballast);

        let mut failures = 0;
        for (index, (full, expected)) in while_full.into_iter().zip(expected).enumerate() {
            let ((outcome, result), expected) = (full?, expected?);
            if let Err(error) = &outcome {
                ensure!(matches!(error.kind(), ErrorKind::OutOfMemory { .. }), "{error}");
                failures += 1;
            }
            let allowed = if outcome.is_ok() { &expected } else { &values };
            ensure!(result == *allowed, "call {index} left other numbers after {outcome:?}");
            let (outcome, result) = attempt(&blas, CALLS[index])?;
            ensure!(outcome.is_ok() && result == expected, "call {index} did not recover");
        }
        ensure!(failures >= 2, "only {failures} calls needed memory");
        Ok(())
    })
}

fn faulting_kernel(test: &Test) -> Result<()> {
    test.alone(|| {
        let blas = test.engine.new_blas()?;
        let stream = blas.stream().context("the engine has a stream")?;
        let fault = Module::load(stream.device(), TRAP)?.function("fault")?;
        let (mut x, _pinned) = (blas.vector(&[3.0_f64, 4.0])?, blas.pinned::<f64, _>(2)?);
        assert_eq!(blas.nrm2(&x)?, 5.0);

        // SAFETY: the kernel has no parameters and touches no memory.
        unsafe { stream.launch(&fault, Grid::linear(1, 1), &[]) }?;
        // This must not wait for ever for a result that never comes.
        let error = blas.nrm2(&x).and_then(|_| blas.synchronize()).unwrap_err();
        ensure!(matches!(error.kind(), ErrorKind::Cuda { .. }), "{error}");

        let mut host = [1.0, 2.0];
        ensure!(blas.synchronize().is_err(), "the fault was forgotten");
        ensure!(blas.nrm2(&x).is_err() && x.to_vec().is_err(), "a result came back");
        ensure!(blas.scal(2.0, &mut x).is_err(), "a kernel was launched");
        ensure!(blas.axpy(1.0, &x, &mut host).is_err(), "a host operand was computed");
        assert_eq!(host, [1.0, 2.0]);
        ensure!(Blas::gpu(0).is_err(), "a handle was made");
        let fallback = Blas::new()?;
        ensure!(fallback.fallback_reason().is_some(), "{fallback} gives no reason");
        assert_eq!(fallback.nrm2(&[3.0_f64, 4.0])?, 5.0);
        Ok(())
    })
}

/// Makes a handle for each case, and as many calls for each handle: `FERROBLAS_CASES=1000` asks for
/// 10³ handles and 10⁶ calls.
fn memory_stays_flat(test: &Test) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return skip("it reads /proc");
    }
    test.alone(|| {
        let (blas, n) = (test.blas(), 8);
        let ones = blas.matrix(n, n, &vec![1.0_f64; n * n])?;
        let round = || -> Result<()> {
            let (other, mut c) = (test.engine.new_blas()?, blas.zeros((n, n))?);
            let steps = test.cases().div_ceil(4);
            for _ in 0..steps {
                other.gemm(1.0, ones.view().rev_rows(), &ones, 1.0, &mut c)?;
                blas.axpy(1.0, ones.col(0), c.col_mut(0))?;
                drop(other.getrf_batched(other.zeros::<f64, _>((n, n, 1))?.view_mut())?);
            }
            assert_eq!(
                other.dot(&vec![1.0; n], c.col(0))?,
                f64::from(steps) * (n * (n + 1)) as f64
            );
            Ok(())
        };
        let held_after = |rounds| -> Result<_> {
            (0..rounds).try_for_each(|_| round())?;
            blas.synchronize()?;
            Ok((test.device().used_bytes()?, resident_bytes()?))
        };
        // A container remembers up to eight streams, so the two counts leave different numbers of them.
        let (before, after) = (held_after(4)?, held_after(test.cases() | 1)?);
        // A real driver may still count the last handle, whose stream can no longer be waited for.
        let lag = if test.engine.is_emulated() { 0 } else { 96 << 20 };
        ensure!(after.0 <= before.0 + lag, "device memory grew from {} to {}", before.0, after.0);
        let allowed = before.1 + HOST_SLACK_BYTES;
        ensure!(after.1 <= allowed, "host memory grew from {} to {}", before.1, after.1);
        Ok(())
    })
}

/// What the system's allocator and the driver may keep of freed memory.
const HOST_SLACK_BYTES: usize = 32 << 20;

fn resident_bytes() -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kib = status.split_whitespace().skip_while(|&word| word != "VmRSS:").nth(1);
    Ok(kib.context("the status has no VmRSS")?.parse::<usize>()? << 10)
}

/// The process has to end in success with work in flight, memory held, and a thread that has a handle.
fn exit_with_live_handles(test: &Test) -> Result<()> {
    test.alone(|| {
        let blas = test.engine.new_blas()?;
        // So large a host operand starts the threads that copy.
        let mut x = blas.vector(&vec![1.0_f64; 1 << 20])?;
        let mut pinned = blas.pinned::<f64, _>(1 << 20)?;
        let held = (test.engine.new_blas()?, x.try_clone()?);
        thread::spawn(move || {
            let _held = held;
            loop {
                thread::park();
            }
        });
        delay(test, &blas)?;
        blas.scal(2.0, x.slice_mut(..9))?;
        blas.copy(&x, &mut pinned)?;
        mem::forget((blas, x, pinned));
        Ok(())
    })
}
