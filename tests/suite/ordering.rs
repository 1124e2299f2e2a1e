//! Memory that several streams or threads use. Only a real GPU can get the order wrong; the other
//! engines still check the bookkeeping.

use std::sync::Mutex;
use std::thread;

use ferroblas::{Blas, MatList, Vector};

use crate::harness::{Context, Engine, Result, Suite, Test, catching_panics, check_all, tests};

const LEN: usize = 5000;
/// More than an allocation remembers as its readers.
const THREADS: usize = 16;

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        "ordering",
        Engine::is_any,
        drop_after_use_on_another_stream,
        read_after_write,
        write_after_read,
        pinned_memory_waits,
        containers_outlive_their_handle,
        threads_share_a_handle,
        threads_have_a_handle_each,
    );
}

/// Keeps a stream busy for milliseconds, so that what follows on it is still waiting when another
/// stream could overtake it.
pub fn delay(test: &Test, blas: &Blas) -> Result<()> {
    if test.engine.is_real_gpu() {
        let mut ballast: Vector<f32> = blas.zeros(1 << 24)?;
        // Under a sanitizer, which runs one kernel at a time anyway, the cases are few.
        (0..test.cases() * 4).try_for_each(|_| blas.scal(2.0, &mut ballast))?;
    }
    Ok(())
}

fn filled(blas: &Blas, value: f64) -> Result<Vector<f64>> {
    Ok(blas.vector(&[value; LEN])?)
}

/// Runs `check` on two new handles. Loading a kernel waits for every stream, so only the second
/// time can show a race.
pub fn with_two_streams(test: &Test, check: impl Fn(&Blas, &Blas) -> Result<()>) -> Result<()> {
    let (first, second) = (test.engine.new_blas()?, test.engine.new_blas()?);
    (0..2).try_for_each(|_| check(&first, &second))
}

fn drop_after_use_on_another_stream(test: &Test) -> Result<()> {
    with_two_streams(test, |first, second| {
        let (x, alpha, mut y) = (filled(first, 1.0)?, first.scalar(3.0)?, filled(second, 0.0)?);
        let list = MatList::new(x.view().reshape((1, 1, LEN)).matrices())?;
        delay(test, second)?;
        second.axpy(&alpha, &x, &mut y)?;
        second.gemm_batched(1.0, &list, &list, 1.0, y.view_mut().reshape((1, 1, LEN)))?;
        drop(list);
        drop((x, alpha));
        // These would get the same memory, if it were free.
        let _reuse = [LEN, LEN, 1].map(|len| first.zeros::<f64, _>(len));
        check_all(&y.to_vec()?, |_| 4.0)
    })
}

fn read_after_write(test: &Test) -> Result<()> {
    with_two_streams(test, |first, second| {
        let (mut x, mut y, mut sum) =
            (filled(first, 1.0)?, filled(second, 1.0)?, first.scalar(0.0)?);
        delay(test, first)?;
        first.asum_into(&x, &mut sum)?;
        second.scal(&sum, &mut y)?;
        check_all(&y.to_vec()?, |_| LEN as f64).context("a coefficient")?;

        delay(test, second)?;
        second.scal(2.0, &mut x)?;
        check_all(&x.to_vec()?, |_| 2.0).context("an operand")
    })
}

fn write_after_read(test: &Test) -> Result<()> {
    with_two_streams(test, |first, second| {
        let (mut x, mut y) = (filled(first, 1.0)?, filled(second, 0.0)?);
        delay(test, second)?;
        second.axpy(1.0, &x, &mut y)?;
        first.scal(7.0, &mut x)?;
        check_all(&x.to_vec()?, |_| 7.0).and(check_all(&y.to_vec()?, |_| 1.0))
    })
}

fn pinned_memory_waits(test: &Test) -> Result<()> {
    with_two_streams(test, |first, second| {
        let (mut host, mut x) = (first.pinned::<f64, _>(LEN)?, filled(second, 0.0)?);
        host.as_mut_slice()?.fill(1.0);
        delay(test, second)?;
        second.copy(&host, &mut x)?;
        host.as_mut_slice()?.fill(2.0);
        check_all(&x.to_vec()?, |_| 1.0).context("a write by the host during an upload")?;

        delay(test, second)?;
        second.copy(&x, &mut host)?;
        check_all(host.as_slice()?, |_| 1.0).context("a read by the host during a download")?;

        delay(test, second)?;
        second.axpy(1.0, &host, &mut x)?;
        drop(host);
        check_all(&x.to_vec()?, |_| 2.0).context("a drop during an upload")
    })
}

fn containers_outlive_their_handle(test: &Test) -> Result<()> {
    let blas = test.engine.new_blas()?;
    let mut x = filled(&blas, 1.0)?;
    delay(test, &blas)?;
    blas.scal(2.0, &mut x)?;
    drop(blas);
    check_all(&x.try_clone()?.to_vec()?, |_| 2.0)
}

fn threads_share_a_handle(test: &Test) -> Result<()> {
    in_threads(test, &[test.blas(); THREADS])
}

fn threads_have_a_handle_each(test: &Test) -> Result<()> {
    let check = || {
        let handles =
            (0..THREADS).map(|_| test.engine.new_blas()).collect::<Result<Vec<_>, _>>()?;
        in_threads(test, &handles.iter().collect::<Vec<_>>())
    };
    // So many handles take most of the emulator's memory.
    if test.engine.is_emulated() { test.alone(check) } else { check() }
}

/// Has each thread mix cuBLAS, own kernels and transfers, on its own data, on a matrix that all
/// read, and on a vector that all add to.
fn in_threads(test: &Test, handles: &[&Blas]) -> Result<()> {
    let (n, rounds) = (24, test.cases().div_ceil(4));
    let ones = handles[0].matrix(n, n, &vec![1.0; n * n])?;
    let tally = Mutex::new(handles[0].zeros::<f64, _>(n)?);
    let work = |blas: &Blas, scale: f64| {
        for round in 1..=rounds {
            let value = scale * f64::from(round);
            let (b, mut c) = (vec![value; n * n], blas.zeros((n, n))?);
            blas.gemm(1.0, &ones, ferroblas::MatRef::from_slice(&b, (n, n))?, 0.0, &mut c)?;
            blas.axpy(1.0, ones.col(0), &mut *tally.lock().unwrap())?;
            check_all(&c.to_vec()?, |_| value * n as f64).context("gemm")?;
            check_all(&[blas.asum(&filled(blas, value)?)?], |_| value * LEN as f64)
                .context("asum")?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let start = |index: usize| {
            scope.spawn(move || {
                catching_panics(|| work(handles[index], 1024.0_f64.powi(index as i32)))
            })
        };
        let threads: Vec<_> = (0..handles.len()).map(start).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("panics are caught"))
    })?;
    let additions = f64::from(rounds) * handles.len() as f64;
    check_all(&tally.into_inner()?.to_vec()?, |_| additions).context("the shared vector")
}
