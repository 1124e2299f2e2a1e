//! The Level 2 kernels at sizes that the random cases do not reach, and when they share the GPU.

use std::thread;

use fastrand::Rng;
use ferroblas::{Blas, Vector};

use crate::harness::{Engine, Result, Suite, Test, Tested, catching_panics, check_all, tests};
use crate::routines;

pub fn register(suite: &mut Suite) {
    tests!(suite, "level2", Engine::has_own_kernels, <T> many_tiles, wide_bands);
    tests!(suite, "level2", Engine::has_own_kernels, solves_on_two_streams_at_once);
}

/// Checks one random case of each routine in `names`, at about this order and bandwidth.
fn check<T: Tested>(test: &Test, names: &[&str], order: usize, bandwidth: usize) -> Result<()> {
    names.iter().try_for_each(|name| {
        let routine = routines::named::<T>(name);
        routine.test(test, 1, &|case| {
            let mut rng = Rng::with_seed(case.seed);
            let mut about = |size: usize| size + rng.usize(..130);
            case.dims = routine.sizes.constrain([(); 3].map(|()| about(order)));
            case.bandwidths = [(); 2].map(|()| about(bandwidth));
            for variation in &mut case.variations {
                variation.sites[0].layout.padding[0] = 0;
            }
        })
    })
}

fn many_tiles<T: Tested>(test: &Test) -> Result<()> {
    let order = if test.engine.is_real_gpu() { 3000 } else { 520 };
    check::<T>(test, &["symv", "hpmv", "trmv", "tpmv", "tpsv"], order, 0)
}

fn wide_bands<T: Tested>(test: &Test) -> Result<()> {
    let order = if test.engine.is_real_gpu() { 1500 } else { 400 };
    check::<T>(test, &["gbmv", "hbmv", "tbmv", "tbsv"], order, 120)
}

/// Each solve is a chain of blocks. On a real GPU the band's is longer than the device has room
/// for, and needs more scratch than a handle keeps.
fn solves_on_two_streams_at_once(test: &Test) -> Result<()> {
    let (long, short) = if test.engine.is_real_gpu() { (400_000, 6000) } else { (700, 200) };
    let solve = |blas: &Blas| -> Result<()> {
        let band = blas.matrix(2, long, &[1.0, -1.0].repeat(long))?;
        let ones = blas.matrix(short, short, &vec![1.0; short * short])?;
        for _ in 0..4 {
            // The first sums its right-hand side, and the second takes the differences again.
            let mut x: Vector<f64> = blas.vector(&vec![1.0; long])?;
            blas.tbsv(band.view().as_banded(long, 1, 0).lower(), &mut x)?;
            blas.trsv(ones.lower(), x.slice_mut(..short))?;
            check_all(&x.to_vec()?, |row| if row < short { 1.0 } else { row as f64 + 1.0 })?;
        }
        Ok(())
    };
    let handles = [test.engine.new_blas()?, test.engine.new_blas()?];
    thread::scope(|scope| {
        let threads = handles.each_ref().map(|it| scope.spawn(|| catching_panics(|| solve(it))));
        threads.into_iter().try_for_each(|thread| thread.join().expect("panics are caught"))
    })
}
