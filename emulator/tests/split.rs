//! The kernels of the split product, at sizes far below those at which the engine chooses them.

use fastrand::Rng;
use ferroblas_emulator::launch;
use ferroblas_kernels::split::{Job, Multiply, Pack, Single};
use ferroblas_kernels::{
    Coefficient, Geometry, Kernel, Kind, Layout, Limits, Mat, Name, Product, Structure, Thread,
};
use num_complex::{Complex32, Complex64};

const DEVICE: Limits = Limits { capability: (9, 0), multiprocessors: 4, shared_bytes: 227 << 10 };
const ALL: usize = Layout::ALL;

/// A matrix on the host, with NaN for whatever is not stored.
struct Operand<T> {
    elements: Vec<T>,
    layout: Layout,
}

impl<T: Single> Operand<T> {
    /// Random elements, times `scale(row, col)`.
    fn new(layout: Layout, seed: u64, scale: impl Fn(usize, usize) -> f32) -> Self {
        let (mut rng, (rows, cols)) = (Rng::with_seed(seed), layout.shape());
        let mut elements = vec![T::from_parts(f32::NAN, f32::NAN); rows * cols];
        for col in 0..cols {
            for row in layout.stored_rows(col) {
                let [re, im] = [(); 2].map(|()| (rng.f64() - 0.5) as f32 * scale(row, col));
                let offset = layout.rows.offset(row) + layout.cols.offset(col);
                elements[offset as usize] = T::from_parts(re, im);
            }
        }
        Self { elements, layout }
    }

    fn mat(&mut self) -> Mat<T> {
        Mat::new(self.elements.as_mut_ptr(), self.layout)
    }

    /// All elements, by columns.
    fn expand(&mut self) -> Vec<Complex64> {
        let (mat, (rows, cols)) = (self.mat(), self.layout.shape());
        // SAFETY: the layout lies within the elements.
        let element = |at| mat.element(at % rows, at / rows, |address| unsafe { *address });
        (0..rows * cols).map(element).map(widen).collect()
    }
}

fn widen<T: Single>(value: T) -> Complex64 {
    Complex64::new(value.re().into(), value.im().into())
}

fn dense(rows: usize, cols: usize) -> Layout {
    Layout::column_major(rows, cols, 1)
}

fn triangle(order: usize, is_lower: bool, structure: Structure) -> Layout {
    let (below, above) = if is_lower { (ALL, 0) } else { (0, ALL) };
    Layout { below, above, structure, ..dense(order, order) }
}

/// Packs A and B, and then launches the kernel that `second` makes of the job and C.
fn run<T: Single, K: Kernel>(
    operands: &mut [Operand<T>; 3],
    [alpha, beta]: [T; 2],
    second: impl Fn(Job<T>, Mat<T>) -> K,
) {
    fn start<K: Kernel>(kernel: K, memory: &[std::ops::Range<usize>]) {
        // SAFETY: the ranges are those of living vectors.
        unsafe { launch(&kernel, kernel.geometry(&DEVICE), &DEVICE, memory) }.unwrap();
    }
    let [a, b, c] = operands.each_mut().map(Operand::mat);
    let product = Product::new(Coefficient::new(alpha), a, b, Coefficient::new(beta), c);
    let job = Job::new(product, false, &DEVICE);
    let mut workspace = vec![u128::MAX; job.workspace_bytes() / 16];
    let job = job.within(workspace.as_mut_ptr().cast());
    let span = |start: usize, bytes: usize| start..start + bytes;
    let mut memory = vec![span(workspace.as_ptr().addr(), job.workspace_bytes())];
    memory.extend(
        operands.iter().map(|it| span(it.elements.as_ptr().addr(), size_of_val(&*it.elements))),
    );
    memory.sort_by_key(|range| range.start);
    start(Pack(job), &memory);
    start(second(job, c), &memory);
}

/// Checks a product in which row 140 of A is too small to be split.
fn check<T: Single>([a, b, c]: [Layout; 3], beta: f32) {
    let mut operands = [
        Operand::<T>::new(a, 1, |row, _| if row == 140 && !a.is_mirrored() { 1e-32 } else { 1.0 }),
        // The first terms lead to a scale that the later ones overflow.
        Operand::new(b, 2, |row, col| if col == 5 && row < 256 { 1e-2 } else { 1.0 }),
        Operand::new(c, 3, |_, _| 1.0),
    ];
    let [a_all, b_all, old] = operands.each_mut().map(Operand::expand);
    let coefficients = [T::from_parts(-1.5, 0.5), T::from_real(beta)];
    run(&mut operands, coefficients, |job, _| Multiply(job));

    let (new, [alpha, beta]) = (operands[2].expand(), coefficients.map(widen));
    let ((m, n), k) = (c.shape(), a.cols.len);
    for (row, col) in (0..n).flat_map(|col| c.stored_rows(col).map(move |row| (row, col))) {
        let products = (0..k).map(|term| alpha * a_all[row + term * m] * b_all[term + col * k]);
        let terms = products.chain([beta * old[row + col * m]]);
        let (mut sum, size) = terms
            .fold((Complex64::ZERO, 0.0), |(sum, size), term| (sum + term, size + term.l1_norm()));
        if row == col && c.structure == Structure::Hermitian {
            sum.im = 0.0;
        }
        let error = (new[row + col * m] - sum).l1_norm();
        assert!(
            error <= 4.0 * f64::from(f32::EPSILON) * size,
            "({row}, {col}) is off by {error:e}"
        );
    }
    let written = operands[2].elements.iter().filter(|value| !value.re().is_nan()).count();
    assert_eq!(written, (0..n).map(|col| c.stored_rows(col).len()).sum());
}

#[test]
fn dense_products() {
    check::<f32>([dense(270, 261), dense(261, 130), dense(270, 130)], 2.0);
    // Lines that are packed in several rounds, and tiles that lose a tail to the spare block.
    check::<f32>([dense(270, 1300), dense(1300, 9), dense(270, 9)], 1.0);
    // Four parts, so the last to end cannot just add the others to its own.
    check::<f32>([dense(9, 1030), dense(1030, 20), dense(9, 20)], 0.0);
    // Blocks in teams, of which the last round is cut along the inner dimension.
    check::<f32>([dense(250, 261), dense(261, 780), dense(250, 780)], 0.0);
    let conjugated = Layout { conj: true, ..dense(133, 150).transposed() };
    check::<Complex32>([conjugated, dense(133, 131), dense(131, 150).transposed()], 0.0);
}

#[test]
fn mirrored_factors() {
    for is_lower in [false, true] {
        check::<f32>(
            [triangle(150, is_lower, Structure::Symmetric), dense(150, 9), dense(150, 9)],
            0.0,
        );
        let hermitian = triangle(133, is_lower, Structure::Hermitian);
        check::<Complex32>([dense(150, 133), hermitian, dense(150, 133)], 1.0);
    }
}

#[test]
fn triangular_results() {
    for (order, is_lower) in [(200, true), (260, false), (390, true)] {
        let [a, b] = [dense(order, 64), dense(order, 64).transposed()];
        check::<f32>([a, b, triangle(order, is_lower, Structure::Plain)], 0.0);
        check::<Complex32>([a, b, triangle(order, !is_lower, Structure::Hermitian)], 2.0);
    }
}

#[test]
fn triangular_factors() {
    for is_lower in [false, true] {
        let b = dense(340, 9);
        check::<f32>([triangle(340, is_lower, Structure::Plain), b, b], 0.0);
        let adjoint = Layout { conj: true, ..dense(9, 340).transposed() };
        check::<Complex32>([triangle(340, is_lower, Structure::UnitDiagonal), adjoint, b], 0.0);
    }
}

/// Sets element t of C to 1 if the guard admits tile t of the first column of tiles, and else to 0.
#[derive(Clone, Copy)]
struct Verdicts(Job<f32>, Mat<f32>);

impl Kernel for Verdicts {
    const NAME: Name = Name { family: "verdicts", element: Kind::F32, variant: &[] };
    const MAX_THREADS: u32 = 32;

    fn geometry(&self, _: &Limits) -> Geometry {
        Geometry::new(self.1.rows().div_ceil(128), Self::MAX_THREADS)
    }

    unsafe fn run(&self, thread: impl Thread) {
        let (Self(job, c), tile) = (self, thread.block());
        if thread.index() == 0 {
            // SAFETY: the operands have been packed, and C has more rows than tiles.
            unsafe { thread.store(c.at(tile as usize, 0), job.admits(thread, tile, 0).into()) };
        }
    }
}

/// Whether the first and the last of three tiles are split, when the terms of one row of the last
/// and of every column are scaled as given.
fn verdicts(row: fn(usize) -> f32, col: fn(usize) -> f32) -> [bool; 2] {
    let mut operands = [
        Operand::<f32>::new(
            dense(258, 256),
            1,
            |line, term| if line == 257 { row(term) } else { 1.0 },
        ),
        Operand::new(dense(256, 1), 2, |term, _| col(term)),
        Operand::new(dense(258, 1), 3, |_, _| f32::NAN),
    ];
    run(&mut operands, [1.0, 0.0], Verdicts);
    [0, 2].map(|tile| operands[2].elements[tile] == 1.0)
}

#[test]
fn the_guard_admits_what_scaling_can_hold() {
    let rows: [fn(usize) -> f32; 5] = [
        |_| 0.0,
        |_| 1e20,
        |term| if term < 128 { 0.0 } else { 1.0 },
        |term| if term < 200 { 1.0 } else { 500.0 },
        |term| if term % 8 == 0 { 1e-30 } else { 1.0 },
    ];
    for (index, row) in rows.into_iter().enumerate() {
        assert_eq!(verdicts(row, |_| 1.0), [true; 2], "row {index}");
    }
}

#[test]
fn the_guard_rejects_terms_that_cancel_their_neighbours() {
    let is_split = |run_length: usize| {
        let mut operands = [dense(20, 256), dense(256, 20), dense(20, 20)]
            .map(|layout| Operand::<f32>::new(layout, 1, |_, _| 1e-3));
        operands[0].elements.iter_mut().for_each(|element| *element += 1.0);
        for (at, element) in operands[1].elements.iter_mut().enumerate() {
            *element += if (at / run_length).is_multiple_of(2) { 1.0 } else { -1.0 };
        }
        run(&mut operands, [1.0, 0.0], Verdicts);
        operands[2].elements[0] == 1.0
    };
    assert_eq!([1, 2, 4, 8, 128].map(is_split), [false, false, false, true, true]);
}

#[test]
fn the_guard_rejects_only_the_tile_at_fault() {
    let rows: [fn(usize) -> f32; 7] = [
        |term| if term == 200 { f32::NAN } else { 1.0 },
        |term| if term == 200 { f32::INFINITY } else { 1.0 },
        |term| if term == 200 { 1.0 } else { 0.0 },
        |term| if term == 200 { 1000.0 } else { 1.0 },
        |term| if term % 8 == 0 { 1.0 } else { 1e-20 },
        |_| 1e-40,
        |_| 1e38,
    ];
    for (index, row) in rows.into_iter().enumerate() {
        assert_eq!(verdicts(row, |_| 1.0), [true, false], "row {index}");
    }
    // Either line would do, but their large terms do not meet.
    let odd = |term| if term % 2 == 1 { 1.0 } else { 0.0 };
    assert_eq!(verdicts(|term| if term % 2 == 0 { 1.0 } else { 1e-20 }, odd), [true, false]);
}
