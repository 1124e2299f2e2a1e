//! What errors say, and that an argument error changes nothing.

use ferroblas::cuda::Device;
use ferroblas::{Blas, ErrorKind, Lu, MatList, MatMut, MatRef, VecRef};

use crate::harness::{Engine, Result, Suite, Test, check_all, skip, tests};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        "errors",
        Engine::is_any,
        mismatched_vectors,
        mismatched_matrices,
        mismatched_batches,
        overflowing_shapes,
        huge_empty_shapes,
        out_of_memory,
    );
    tests!(suite, "errors", Engine::is_cuda, gpu_operand_on_the_cpu, missing_gpu);
    tests!(suite, "errors", |engine| engine == Engine::Gpu, operand_on_another_gpu);
}

/// Checks for an argument error with this text, blamed on the routine that the text starts with.
#[track_caller]
pub fn refused<R>(result: ferroblas::Result<R>, text: &str) {
    let Err(error) = result else { panic!("accepted, expected: {text}") };
    assert_eq!(error.to_string(), text);
    assert!(matches!(error.kind(), ErrorKind::Argument(_)), "{text} is of another kind");
    assert_eq!(error.routine(), text.split_once(": ").map(|(routine, _)| routine));
}

fn mismatched_vectors(test: &Test) -> Result<()> {
    let blas = test.blas();
    let (mut x, mut y) = (blas.vector(&[1.0_f64; 3])?, blas.vector(&[1.0_f64; 4])?);
    let (mut host, mut scalar) = ([1.0_f64; 4], blas.scalar(1.0_f64)?);
    let lengths = |routine| format!("{routine}: x has length 3 but y has length 4");
    refused(blas.axpy(2.0, &x, &mut y), &lengths("axpy"));
    refused(blas.axpy(0.0, &x, &mut host), &lengths("axpy"));
    refused(blas.axpby(2.0, &x, 0.0, &mut y), &lengths("axpby"));
    refused(blas.copy(&x, &mut host), &lengths("copy"));
    refused(blas.swap(&mut x, &mut y), &lengths("swap"));
    refused(blas.rot(0.0, 2.0, &mut x, &mut y), &lengths("rot"));
    refused(blas.rotm([[1.0, 0.0], [0.0, 1.0]], &mut x, &mut y), &lengths("rotm"));
    refused(blas.dot(&x, &y), &lengths("dot"));
    refused(blas.dotc(&x, &y), &lengths("dotc"));
    refused(blas.dot_into(&x, &y, &mut scalar), &lengths("dot_into"));
    refused(blas.dotc_into(&x, &y, &mut scalar), &lengths("dotc_into"));
    check_all(&[x.to_vec()?, y.to_vec()?, host.to_vec(), vec![scalar.get()?]].concat(), |_| 1.0)
}

#[rustfmt::skip]
fn mismatched_matrices(test: &Test) -> Result<()> {
    let blas = test.blas();
    let ones = |rows: usize, cols: usize| blas.matrix(rows, cols, &vec![1.0_f32; rows * cols]);
    let (a, b, square) = (ones(3, 4)?, ones(5, 2)?, ones(3, 3)?);
    let (mut c, mut d, mut x) = (ones(3, 2)?, ones(2, 2)?, blas.vector(&[1.0_f32; 2])?);
    let (band, packed) = (blas.to_banded(square.band(1, 1))?, blas.to_packed(square.lower())?);

    refused(blas.gemm(1.0, &a, &b, 0.0, &mut c), "gemm: A is 3×4 but B is 5×2");
    refused(blas.gemm(0.0, &a, a.t(), 0.0, &mut c), "gemm: B is 4×3 but C is 3×2");
    refused(blas.gemm(1.0, &b, &d, 0.0, &mut c), "gemm: A is 5×2 but C is 3×2");
    refused(blas.gemv(1.0, &a, a.col(0), 0.0, &mut x), "gemv: A is 3×4 but x has length 3");
    refused(blas.gemv(1.0, &a, a.row(0), 0.0, &mut x), "gemv: A is 3×4 but y has length 2");
    refused(blas.gbmv(1.0, &band, a.col(0), 0.0, &mut x), "gbmv: A is 3×3 but y has length 2");
    refused(blas.spmv(1.0, &packed, a.row(0), 0.0, &mut x), "spmv: A is 3×3 but x has length 4");
    refused(blas.symv(1.0, a.lower(), a.row(0), 0.0, &mut x), "symv: A is 3×4 but must be square");
    refused(blas.hemv(1.0, d.lower().unit_diagonal(), b.row(0), 0.0, &mut x), "hemv: A cannot have a unit diagonal");
    refused(blas.ger(1.0, a.col(0), a.col(0), &mut c), "ger: y has length 3 but A is 3×2");
    refused(blas.syr(1.0, a.col(0), d.lower_mut()), "syr: x has length 3 but A is 2×2");
    refused(blas.her2(1.0, b.row(0), a.row(0), d.upper_mut()), "her2: x has length 2 but y has length 4");
    refused(blas.symm_right(1.0, &b, square.lower(), 0.0, &mut c), "symm_right: B is 5×2 but A is 3×3");
    refused(blas.gemmt(1.0, &square, a.block(.., ..2), 0.0, c.lower_mut()), "gemmt: C is 3×2 but must be square");
    refused(blas.syrk(1.0, &a, 0.0, d.lower_mut()), "syrk: A is 3×4 but C is 2×2");
    refused(blas.herk(1.0, b.t(), 0.0, d.lower_mut().unit_diagonal()), "herk: C cannot have a unit diagonal");
    refused(blas.syr2k(1.0, b.t(), &a, 0.0, d.lower_mut()), "syr2k: A is 2×5 but B is 3×4");
    refused(blas.trsv(square.lower(), &mut x), "trsv: A is 3×3 but x has length 2");
    refused(blas.tbmv(band.upper(), &mut x), "tbmv: A is 3×3 but x has length 2");
    refused(blas.trsm(0.0, a.lower(), &mut c), "trsm: A is 3×4 but must be square");
    refused(blas.trmm_right(1.0, &mut c, square.upper()), "trmm_right: B is 3×2 but A is 3×3");
    refused(blas.geam(1.0, a.block(.., ..2), 0.0, &b, &mut c), "geam: B is 5×2 but C is 3×2");
    refused(blas.dgmm(&x, a.block(.., ..2), &mut c), "dgmm: x has length 2 but A is 3×2");
    refused(blas.dgmm_right(&b, &x, &mut c), "dgmm_right: A is 5×2 but C is 3×2");
    refused(blas.copy(b.block(..2, ..).lower(), d.upper_mut()), "copy: x has diagonals that y lacks");
    refused(blas.to_packed(a.lower()), "to_packed: A is 3×4 but must be square");
    refused(blas.matrix(2, 2, &[1.0]), "matrix: shape (2, 2) has 4 elements but the data has 1");
    let halves = [[half::f16::ONE; 2]; 3];
    refused(blas.gemm_half(1.0, &halves, &halves, 0.0, &mut c), "gemm_half: A is 3×2 but B is 3×2");
    check_all(&[c.to_vec()?, d.to_vec()?, x.to_vec()?].concat(), |_| 1.0)
}

#[rustfmt::skip]
fn mismatched_batches(test: &Test) -> Result<()> {
    let blas = test.blas();
    let ones = |rows: usize, cols: usize, count: usize| blas.batch(rows, cols, count, &vec![1.0_f64; rows * cols * count]);
    let (a, mut c, mut wide) = (ones(2, 2, 3)?, ones(2, 2, 4)?, ones(2, 3, 3)?);
    let pivots = blas.pivots(2, 3, &[1; 6])?;

    refused(blas.gemm_batched(1.0, &a, &a, 0.0, &mut c), "gemm_batched: A is 3 of 2×2 but C is 4 of 2×2");
    refused(blas.gemv_batched(1.0, &a, &a, 0.0, c.slice_mut(..3)), "gemv_batched: x is 3 of 2×2 but must have one column");
    refused(blas.trsm_batched(1.0, a.lower(), &mut c), "trsm_batched: A is 3 of 2×2 but B is 4 of 2×2");
    refused(blas.trsm_right_batched(1.0, &mut wide, a.lower()), "trsm_right_batched: B is 3 of 2×3 but A is 3 of 2×2");
    refused(blas.getrf_batched(&mut wide), "getrf_batched: A is 3 of 2×3 but must be square");
    refused(blas.getrs_batched(Lu::new(&a, &pivots), wide.t_mut()), "getrs_batched: A is 3 of 2×2 but B is 3 of 3×2");
    refused(blas.getrs_batched(Lu::new(a.slice(..2), &pivots), c.slice_mut(..2)), "getrs_batched: A is 2 of 2×2 but the pivot array is 3 of 2×1");
    refused(blas.gesv_batched(&mut c, &mut wide), "gesv_batched: A is 4 of 2×2 but B is 3 of 2×3");
    refused(blas.getri_batched(Lu::new(&a, &pivots), &mut wide), "getri_batched: A is 3 of 2×2 but C is 3 of 2×3");
    refused(blas.inverse_batched(&a, &mut c), "inverse_batched: A is 3 of 2×2 but C is 4 of 2×2");
    refused(blas.pivots(2, 1, &[0, 2]), "pivots: row 2 is out of range for order 2");
    refused(blas.pivots(2, 2, &[0, 1]), "pivots: shape (2, 1, 2) has 4 elements but the data has 2");
    let error = MatList::new([a.matrix(0), wide.matrix(0)]).unwrap_err();
    assert_eq!(error.to_string(), "view 1 of the list is 2×3 but view 0 is 2×2");
    check_all(&[c.to_vec()?, wide.to_vec()?].concat(), |_| 1.0)
}

fn overflowing_shapes(test: &Test) -> Result<()> {
    let (blas, max) = (test.blas(), usize::MAX);
    refused(blas.zeros::<f32, _>(max), &format!("zeros: the shape {max} is too large"));
    for shape in [(1 << 32, 1 << 32, 1), (1 << 21, 1 << 21, 1 << 21), (max, 2, 0)] {
        let text = |routine| format!("{routine}: the shape {shape:?} is too large");
        refused(blas.zeros::<f64, _>(shape), &text("zeros"));
        refused(blas.pinned::<f64, _>(shape), &text("pinned"));
        refused(blas.batch::<f64>(shape.0, shape.1, shape.2, &[]), &text("batch"));
    }
    let mut data = [0.0_f64; 4];
    for stride in [isize::MAX, isize::MIN, 1 << 62] {
        let text = format!("strides (1, {stride}) are too large for shape (2, 3)");
        refused(MatRef::from_strided(&data, (2, 3), (1, stride)), &text);
    }
    let matrix = MatRef::from_slice(&data, (2, 2))?;
    refused(matrix.try_broadcast(max), &format!("the shape (2, 2, {max}) is too large"));
    refused(matrix.try_as_banded(max, 1, 0), &format!("the shape {max} is too large"));
    let text = "strides (1, 1) overlap in a mutable view of shape (2, 2)";
    refused(MatMut::from_strided(&mut data, (2, 2), (1, 1)), text);
    Ok(())
}

/// Nothing takes time or memory in proportion to the other dimension of an empty matrix.
fn huge_empty_shapes(test: &Test) -> Result<()> {
    let (blas, huge) = (test.blas(), 1 << 50);
    let (a, mut c) = (blas.zeros::<f64, _>((huge, 0))?, blas.zeros::<f64, _>((huge, 0))?);
    blas.gemm(1.0, &a, a.block(..0, ..), 0.0, &mut c)?;
    blas.geam_in_place(2.0, a.t(), 3.0, c.t_mut())?;
    let mut batch = blas.zeros::<f64, _>((0, 0, huge))?;
    blas.trsm_batched(1.0, a.block(..0, ..).broadcast(huge).lower(), &mut batch)?;
    assert_eq!((c.to_vec()?, batch.to_vec()?), (vec![], vec![]));
    Ok(())
}

fn out_of_memory(test: &Test) -> Result<()> {
    let blas = test.blas();
    let error = blas.zeros::<f32, _>(1 << 58).unwrap_err();
    assert_eq!(error.to_string(), format!("zeros: out of memory allocating {} bytes", 1_u64 << 60));
    let repeated = VecRef::from_strided(&[1.0_f32], 1 << 58, 0)?;
    for error in [error, blas.upload(repeated).unwrap_err(), repeated.to_vec().unwrap_err()] {
        assert!(matches!(error.kind(), ErrorKind::OutOfMemory { .. }), "{error}");
    }
    assert_eq!(blas.nrm2(&blas.vector(&[3.0_f64, 4.0])?)?, 5.0);
    Ok(())
}

/// Checks that `blas` takes nothing that `other` made.
fn check_foreign(blas: &Blas, other: &Blas) -> Result<()> {
    let (mut foreign, alpha) = (other.matrix(1, 1, &[1.0_f64])?, other.scalar(2.0)?);
    let mut own = blas.matrix(1, 1, &[1.0_f64])?;
    let text =
        |routine, name| format!("{routine}: {name} is on {other} but the handle is on {blas}");
    refused(blas.axpy(1.0, foreign.col(0), own.col_mut(0)), &text("axpy", "x"));
    refused(blas.gemm(0.0, &own, &own, 0.0, &mut foreign), &text("gemm", "C"));
    refused(blas.scal(&alpha, own.col_mut(0)), &text("scal", "a coefficient"));
    refused(blas.upload(&foreign), &text("upload", "the source"));
    let mut list = MatList::new([own.view_mut(), foreign.view_mut()])?;
    refused(blas.getrf_batched(&mut list), &text("getrf_batched", "A"));
    drop(list);
    check_all(&[own.to_vec()?, foreign.to_vec()?].concat(), |_| 1.0)
}

fn gpu_operand_on_the_cpu(test: &Test) -> Result<()> {
    check_foreign(&Blas::cpu(), test.blas())
}

fn operand_on_another_gpu(test: &Test) -> Result<()> {
    if Device::count()? < 2 {
        return skip("it needs two GPUs");
    }
    check_foreign(test.blas(), &Blas::gpu(1)?)
}

fn missing_gpu(_: &Test) -> Result<()> {
    let count = Device::count()?;
    let error = Blas::gpu(count).unwrap_err();
    assert_eq!(error.to_string(), format!("there is no GPU {count}: the machine has {count}"));
    Ok(())
}
