//! The tensor-core product under tilings that a planner chooses only for large operands.

use std::ops::Range;

use fastrand::Rng;
use ferroblas_emulator::launch;
use ferroblas_kernels::tensor::{Gemm, Part, SumSlices, Tiling};
use ferroblas_kernels::{
    Axis, Coefficient, Kernel, Layout, Limits, Mat, Product, Real, Scalar, Storage, Structure,
};
use num_complex::{Complex32, Complex64};

const DEVICE: Limits = Limits { capability: (9, 0), multiprocessors: 4, shared_bytes: 227 << 10 };
const CASES: u64 = 30;

/// Operands of small integers, whose products are exact, with NaN wherever nothing is stored.
struct Memory<T> {
    rng: Rng,
    buffers: Vec<Vec<T>>,
    ranges: Vec<Range<usize>>,
}

impl<T: Scalar> Memory<T> {
    fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), buffers: vec![], ranges: vec![] }
    }

    fn integer(&mut self) -> T {
        let [re, im] = [(); 2].map(|()| Real::from_f64(self.rng.i32(-4..=4).into()));
        T::from_parts(re, im)
    }

    fn poison(&mut self, len: usize) -> *mut T {
        let nan = Real::from_f64(f64::NAN);
        let range = self.buffers.push_mut(vec![T::from_parts(nan, nan); len]).as_mut_ptr_range();
        self.ranges.push(range.start.addr()..range.end.addr());
        self.ranges.sort_by_key(|range| range.start);
        range.start
    }

    /// Either orientation, aligned or not, and a triangle if it has a `structure`.
    fn operand(&mut self, shape: [usize; 2], count: usize, structure: Option<Structure>) -> Mat<T> {
        let (transposed, aligned) = (self.rng.bool(), self.rng.bool());
        let [rows, cols] = if transposed { [shape[1], shape[0]] } else { shape };
        let ld = rows.next_multiple_of(4) + usize::from(!aligned);
        let layout = Layout { rows: Axis::new(rows, 1), ..Layout::column_major(ld, cols, count) };
        let mut mat = Mat::new(self.poison(ld * cols * count), layout);
        mat = structure.map_or(mat, |it| mat.band(Layout::ALL, 0).with_structure(it));
        mat = if transposed { mat.t() } else { mat };
        for (matrix, row, col) in stored(&mat) {
            // SAFETY: the element is in the buffer.
            unsafe { *member(&mat, matrix).at(row, col) = self.integer() };
        }
        mat
    }

    fn launch(&self, kernel: &impl Kernel) {
        // SAFETY: the ranges are the live buffers.
        unsafe { launch(kernel, kernel.geometry(&DEVICE), &DEVICE, &self.ranges) }.unwrap();
    }
}

fn member<T: Scalar>(mat: &Mat<T>, index: usize) -> Mat<T> {
    mat.member(index, |_| unreachable!("there are no lists"))
}

fn element<T: Scalar>(mat: &Mat<T>, (matrix, row, col): (usize, usize, usize)) -> T {
    // SAFETY: only stored elements are read.
    member(mat, matrix).element(row, col, |at| unsafe { *at })
}

fn stored<T: Scalar>(mat: &Mat<T>) -> Vec<(usize, usize, usize)> {
    let columns = (0..mat.count()).flat_map(|matrix| (0..mat.cols()).map(move |col| (matrix, col)));
    let rows = |(matrix, col)| mat.layout.stored_rows(col).map(move |row| (matrix, row, col));
    columns.flat_map(rows).collect()
}

fn random_product<T: Scalar>(memory: &mut Memory<T>) -> Product<T> {
    use Structure::*;
    let rng = &mut memory.rng;
    let [m, n, k] = [(); 3].map(|()| rng.usize(1..100));
    let ([m, n, k], count, of_a, of_c) = match rng.u8(..3) {
        0 => ([m, n, k], rng.usize(1..3), None, None),
        1 => ([m, n, m], 1, rng.choice([Plain, UnitDiagonal, Symmetric, Hermitian]), None),
        _ => ([m, m, k], 1, None, rng.choice([Plain, Symmetric, Hermitian])),
    };
    let plus_mirror = of_c.is_some_and(|structure| structure != Plain) && rng.bool();
    let [a, b] = [([m, k], of_a), ([k, n], None)].map(|(shape, structure)| {
        let mat = memory.operand(shape, count, structure);
        if memory.rng.bool() { mat.conj() } else { mat }
    });
    let c = memory.operand([m, n], count, of_c);
    let [alpha, beta] = [(); 2].map(|()| {
        let value = memory.integer();
        Coefficient::new(if of_c == Some(Hermitian) { value.without_im() } else { value })
    });
    Product { alpha, a, b, beta, c, plus_mirror }
}

fn random_tiling<T: Scalar>(rng: &mut Rng, part: Part, product: &Product<T>) -> Tiling {
    loop {
        let tiling = Tiling {
            part,
            warps: [(); 3].map(|()| rng.u32(1..=4)),
            depth: 8 * rng.u32(1..=6),
            stages: rng.u32(2..=3),
            slices: [1, 1, 2, 11][rng.usize(..4)],
            admits_next: rng.bool(),
        };
        let [rows, cols] = tiling.tile::<T>();
        if tiling.threads() <= 256
            && tiling.shared_bytes(product) <= DEVICE.shared_bytes
            && (product.c.layout.storage() == Storage::Dense || rows % cols == 0)
        {
            return tiling;
        }
    }
}

fn expected<T: Scalar>(product: &Product<T>, (matrix, row, col): (usize, usize, usize)) -> T {
    let Product { alpha, a, b, beta, c, plus_mirror } = product;
    let sum = |row, col| {
        let term = |k| element(a, (matrix, row, k)) * element(b, (matrix, k, col));
        (0..a.cols()).fold(T::ZERO, |sum, k| sum + term(k)) * alpha.factor
    };
    let is_hermitian = c.layout.structure == Structure::Hermitian;
    let image = if *plus_mirror { sum(col, row).conj_if(is_hermitian) } else { T::ZERO };
    c.constrain(row, col, sum(row, col) + image + beta.factor * element(c, (matrix, row, col)))
}

fn check<T: Scalar, const M: usize, const N: usize>(part: Part) {
    for seed in (0..CASES).map(|case| case + CASES * (8 * M + N) as u64) {
        let mut memory = Memory::<T>::new(seed);
        let product = random_product(&mut memory);
        let (tiling, c) = (random_tiling(&mut memory.rng, part, &product), product.c);
        let results = Vec::from_iter(stored(&c).into_iter().map(|at| (at, expected(&product, at))));
        if tiling.slices == 1 {
            memory.launch(&Gemm::<T, M, N>::new(product, tiling));
        } else {
            let count = c.count() * tiling.slices as usize;
            let Layout { rows, cols, batch, .. } = Layout::column_major(c.rows(), c.cols(), count);
            let partials = memory.poison(c.rows() * c.cols() * count);
            let [beta, alpha] = [T::ZERO, T::ONE].map(Coefficient::new);
            let c = Mat::new(partials, Layout { rows, cols, batch, ..c.layout });
            memory.launch(&Gemm::<T, M, N>::new(Product { alpha, beta, c, ..product }, tiling));
            memory.launch(&SumSlices::new(&product, partials, tiling));
        }
        for &(at, value) in &results {
            assert_eq!(element(&c, at), value, "at {at:?} with {tiling:?} of {product:#?}");
        }
        let written = memory.buffers[2].iter().filter(|value| !value.re().is_nan()).count();
        assert_eq!(written, results.len(), "with {tiling:?} of {product:#?}");
    }
}

fn check_each_part<T: Scalar>() {
    check::<T, 1, 1>(Part::M1N1);
    check::<T, 1, 4>(Part::M1N4);
    check::<T, 2, 2>(Part::M2N2);
    check::<T, 3, 3>(Part::M3N3);
    check::<T, 4, 1>(Part::M4N1);
    check::<T, 4, 2>(Part::M4N2);
    check::<T, 4, 4>(Part::M4N4);
}

#[test]
fn f32_is_exact() {
    check_each_part::<f32>();
}

#[test]
fn f64_is_exact() {
    check_each_part::<f64>();
}

#[test]
fn c32_is_exact() {
    check_each_part::<Complex32>();
}

#[test]
fn c64_is_exact() {
    check_each_part::<Complex64>();
}
