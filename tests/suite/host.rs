//! Host operands large enough to be copied by several threads, and in tiles.

use ferroblas::{BatchMut, BatchRef, Blas, Complex64, ErrorKind, MatList, MatMut, MatRef, Vector};
use ferroblas_testkit::strategy::Values;

use crate::harness::{Engine, Listing, Place, Result, Style, Suite, Test};
use crate::harness::{check_all, ensure, tests};
use crate::large::add_shape;

/// Routines with m, n, k and a count. The first seven have enough `Complex64` to be cut into tiles.
const SHAPES: [(&str, [usize; 3], usize); 12] = [
    ("gemm", [2901, 3000, 3], 1),
    ("gemm", [1_000_001, 5, 4], 1),
    ("symm", [12, 360_001, 12], 1),
    ("hemm_right", [360_001, 12, 12], 1),
    ("trmm_right", [1_700_001, 5, 5], 1),
    ("trsm", [5, 1_700_001, 5], 1),
    ("gemm_batched", [9, 8, 7], 46_001),
    ("her2k", [501, 501, 5], 1),
    ("gesv_batched", [8, 2, 8], 4001),
    ("gbmv", [1101, 1, 1200], 1),
    ("hpr", [701, 701, 1], 1),
    ("swap", [200_001, 1, 1], 1),
];

pub fn register(suite: &mut Suite) {
    for shape in SHAPES {
        let name = |call: &str| format!("host::{call}");
        add_shape::<Complex64>(suite, name, shape, Values::Uniform, |case| {
            case.style = Style::Value;
            for variation in &mut case.variations {
                (variation.sites[0].place, variation.listing) = (Place::Host, Listing::Strided);
            }
        });
    }
    tests!(suite, "host", |engine| engine == Engine::Gpu, operands_larger_than_the_gpu);
    tests!(suite, "host", |engine| engine == Engine::EmulatorCublas, a_full_gpu_loses_nothing);
    tests!(
        suite,
        "host",
        |engine| engine == Engine::Emulator,
        an_irregular_list_that_fails_halfway_says_so
    );
    tests!(suite, "host", Engine::is_cuda, triangles_of_several_loads, wide_triangles, a_tall_band);
}

/// Each load of a large triangle crosses the link without the rows that it does not store.
fn triangles_of_several_loads(test: &Test) -> Result<()> {
    let (blas, order) = (test.blas(), 701);
    let values = Vec::from_iter((0..order * order).map(|at| at as f64));
    let a = MatRef::from_slice(&values, (order, order))?;
    for (is_lower, is_unit) in [(true, false), (true, true), (false, false), (false, true)] {
        let mut copy = vec![-1.0; values.len()];
        let whole = MatMut::from_slice(&mut copy, (order, order))?;
        let (from, to) =
            if is_lower { (a.lower(), whole.lower()) } else { (a.upper(), whole.upper()) };
        let (from, to) =
            if is_unit { (from.unit_diagonal(), to.unit_diagonal()) } else { (from, to) };
        blas.copy(&blas.upload(from)?, to)?;
        check_all(&copy, |at| {
            let (row, col) = (at % order, at / order);
            let is_stored = if row == col { !is_unit } else { (row > col) == is_lower };
            if is_stored { values[at] } else { -1.0 }
        })?;
    }
    Ok(())
}

/// Most of the room between two of them stores nothing.
fn wide_triangles(test: &Test) -> Result<()> {
    let (blas, shape) = (test.blas(), (2, 100, 1000));
    let values = Vec::from_iter((0..200_000).map(f64::from));
    let (on_device, mut copy) =
        (blas.upload(BatchRef::from_slice(&values, shape)?.lower())?, vec![-1.0; values.len()]);
    blas.copy(&on_device, BatchMut::from_slice(&mut copy, shape)?.lower())?;
    check_all(&copy, |at| if matches!(at % 200, 0 | 1 | 3) { values[at] } else { -1.0 })
}

/// As a band by rows, this would take 320 GB.
fn a_tall_band(test: &Test) -> Result<()> {
    let (blas, rows) = (test.blas(), 200_000);
    let values = Vec::from_iter((0..4 * rows).map(|at| at as f64));
    let a = MatRef::from_row_major(&values, (rows, 4))?.band(rows - 1, 0);
    let mut y = vec![0.0; rows];
    blas.gbmv(1.0, a, &[1.0, 0.0, 0.0, 0.0], 0.0, &mut y)?;
    check_all(&y, |row| values[4 * row])
}

/// Overlapping columns make a matrix that takes little memory until it is copied.
fn operands_larger_than_the_gpu(test: &Test) -> Result<()> {
    let (blas, device) = (test.blas(), test.device());
    let order = (device.properties().memory_bytes / size_of::<f64>()).isqrt() + 1001;
    let values = Vec::from_iter((0..2 * order).map(|at| at as f64));
    let hankel = MatRef::from_strided(&values, (order, order), (1, 1))?;
    let ones = MatRef::from_strided(&[1.0], (order, 2), (0, 0))?;
    let mut sums = vec![1.0; 2 * order];
    blas.gemm(2.0, hankel, ones, 3.0, MatMut::from_slice(&mut sums, (order, 2))?)?;
    device.trim_pool()?;
    check_all(&sums, |at| (order * (2 * (at % order) + order - 1) + 3) as f64)
}

/// With less and less room, a call in tiles is first right and then changes nothing. In between, some
/// tiles fit and others do not.
fn a_full_gpu_loses_nothing(test: &Test) -> Result<()> {
    test.alone(|| {
        let (blas, rows, cols) = (test.blas(), 4096, 4104);
        let device = test.device();
        let values = Vec::from_iter((0..2 * rows).map(|at| at as f64));
        let a = MatRef::from_slice(&values, (rows, 2))?;
        let b = MatRef::from_strided(&[1.0], (2, cols), (0, 0))?;
        let attempt = |blas: &Blas| -> Result<bool> {
            let mut c = vec![1.0; rows * cols];
            match blas.gemm(1.0, a, b, 2.0, MatMut::from_slice(&mut c, (rows, cols))?) {
                Ok(()) => check_all(&c, |at| (2 * (at % rows) + rows + 2) as f64).map(|()| true),
                Err(error) => {
                    ensure!(matches!(error.kind(), ErrorKind::OutOfMemory { .. }), "{error}");
                    check_all(&c, |_| 1.0).map(|()| false)
                }
            }
        };
        let mut outcomes = vec![attempt(blas)?];
        // The first tile has 72 MiB of C, and the second 56.
        let mut others = Vec::<Vector<f32>>::new();
        for room in [64 << 20, 32 << 20, 0] {
            others.push(blas.zeros((device.free_bytes()? - room) / size_of::<f32>())?);
            outcomes.push(attempt(blas)?);
        }
        ensure!(outcomes == [true, true, false, false], "{outcomes:?}");
        Ok(())
    })
}

/// Such a list is run one matrix at a time, and the second of these needs more memory than the first.
fn an_irregular_list_that_fails_halfway_says_so(test: &Test) -> Result<()> {
    test.alone(|| {
        let (blas, order) = (test.blas(), 2048);
        let device = test.device();
        let (ones, mut c) = (vec![1.0; order * order], vec![0.0; 2 * order]);
        let view = |strides| MatRef::from_strided(&ones, (order, order), strides);
        let a = MatList::new([view((0, 0))?, view((1, order as isize))?])?;
        let b = BatchRef::from_slice(&ones[..2 * order], (order, 1, 2))?;
        let _others: Vector<f32> =
            blas.zeros((device.free_bytes()? - (8 << 20)) / size_of::<f32>())?;
        let output = BatchMut::from_slice(&mut c, (order, 1, 2))?;
        let error = blas.gemm_batched(1.0, &a, b, 0.0, output).err();
        let kind = error.as_ref().map(|error| error.kind());
        ensure!(matches!(kind, Some(ErrorKind::PartlyWritten(_))), "{error:?}");
        check_all(&c, |at| if at < order { order as f64 } else { 0.0 })
    })
}
