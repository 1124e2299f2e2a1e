//! When single-precision products go to the half-precision tensor cores, and in what pieces.

use std::ops::Range;

use ferroblas_kernels::split::{Job, Single};
use ferroblas_kernels::{Coefficient, Kind, Limits, Mat, Product, Storage, Target};

use crate::Scalar;

/// The most temporary memory that a product takes at once.
const WORKSPACE_BYTES: usize = 1 << 30;
/// The kernels count in 32 bits.
const LARGEST_DIMENSION: usize = 1 << 24;
/// The shortest real sum at which the error was measured to be below cuBLAS's on positive data.
const LEAST_DEPTH: usize = 128;
/// With fewer rows or columns in C, packing the other operand eats the gain (1.3x is left here).
const LEAST_WIDTH: usize = 192;
/// With fewer real numbers in C, cuBLAS cuts the sums short and so has the smaller error on positive
/// data (5.9u against 6.5u at 512 × 512 × 4096).
const LEAST_AREA: usize = 3 << 18;
/// Below this many real multiplications the launches, 22 µs, take longer than the product saves.
const LEAST_WORK: usize = 3 << 28;

/// Whether to split `A·B` into C.
pub fn pays<T: Scalar>([a, b, c]: [&Mat<T>; 3], device: &Limits) -> bool {
    let is_supported = |mat: &Mat<T>| {
        mat.is_single() && matches!(mat.layout.storage(), Storage::Dense | Storage::Triangle)
    };
    let ((m, n), k, parts) = (c.layout.shape(), a.cols(), 1 + usize::from(T::IS_COMPLEX));
    let is_halved = a.layout.is_triangular() || c.layout.storage() == Storage::Triangle;
    let work = || (m * n * parts).saturating_mul(k * parts) >> u32::from(is_halved);
    matches!(T::KIND, Kind::F32 | Kind::C32)
        && m.min(n) >= LEAST_WIDTH
        && m.max(n).max(k) <= LARGEST_DIMENSION
        && k * parts >= LEAST_DEPTH
        && m * n * parts >= LEAST_AREA
        && work() >= LEAST_WORK
        && [a, b, c].into_iter().all(is_supported)
        && !b.layout.is_triangular()
        && Target::Sm90a.runs_on(device.capability)
}

/// If `product` needs too much memory, smaller ones that do the same when run in order.
/// A triangular A multiplies C in place, from a copy.
pub fn pieces<T: Single>(product: &Product<T>, device: &Limits) -> Option<Vec<Product<T>>> {
    let Product { a, b, .. } = product;
    let copy = if a.layout.is_triangular() { b.rows() * b.cols() * size_of::<T>() } else { 0 };
    let bytes = Job::new(*product, false, device).workspace_bytes() + copy;
    (bytes > WORKSPACE_BYTES).then(|| halves(*product))
}

/// Halves the longest dimension.
fn halves<T: Single>(product: Product<T>) -> Vec<Product<T>> {
    let Product { a, b, c, .. } = &product;
    if b.layout.is_mirrored() || (is_dense(a) && c.rows() > c.cols()) {
        return halve_b(product.transposed()).into_iter().map(Product::transposed).collect();
    }
    halve_b(product)
}

fn is_dense<T>(mat: &Mat<T>) -> bool {
    mat.layout.storage() == Storage::Dense
}

/// Halves the longer of B's dimensions, which is dense, and with it any triangle of that order.
fn halve_b<T: Single>(product: Product<T>) -> Vec<Product<T>> {
    let Product { a, b, c, beta, .. } = product;
    let (m, (k, n)) = (c.rows(), b.layout.shape());
    let piece =
        |rows: &Range<usize>, cols: &Range<usize>, inner: &Range<usize>, is_first| Product {
            a: part(a, rows, inner),
            b: part(b, inner, cols),
            c: part(c, rows, cols),
            beta: if is_first { beta } else { Coefficient::new(T::ONE) },
            ..product
        };
    // In a triangle's order: the half whose rows reach into the other comes first.
    let cut = |len: usize, triangle: &Mat<T>| {
        let middle = len / 2;
        if triangle.layout.is_lower() { [middle..len, 0..middle] } else { [0..middle, middle..len] }
    };
    let (rows, cols, inner) = (&(0..m), &(0..n), &(0..k));
    if n > k {
        let [long, short] = &cut(n, &c);
        return match is_dense(&c) {
            true => vec![piece(rows, long, inner, true), piece(rows, short, inner, true)],
            false => [(long, long), (long, short), (short, short)]
                .map(|(rows, cols)| piece(rows, cols, inner, true))
                .into(),
        };
    }
    let [long, short] = &cut(k, &a);
    if is_dense(&a) {
        return vec![piece(rows, cols, long, true), piece(rows, cols, short, false)];
    }
    let mut pieces = vec![
        piece(long, cols, long, true),
        piece(long, cols, short, false),
        piece(short, cols, short, true),
    ];
    pieces.extend(a.layout.is_mirrored().then(|| piece(short, cols, long, false)));
    pieces
}

/// A block of `mat`: if that is a triangle, one on its diagonal or clear of it.
fn part<T: Single>(mat: Mat<T>, rows: &Range<usize>, cols: &Range<usize>) -> Mat<T> {
    let (rows, cols) = (rows.clone(), cols.clone());
    if !is_dense(&mat) && rows == cols {
        mat.diagonal_block(rows)
    } else if mat.layout.stores(rows.start, cols.start) {
        mat.block(rows, cols)
    } else {
        mat.block(cols, rows).mirrored_as(mat.layout.structure)
    }
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use ferroblas_kernels::{Layout, Structure};

    use super::*;
    use crate::Complex32;

    const HOPPER: Limits =
        Limits { capability: (9, 0), multiprocessors: 132, shared_bytes: 227 << 10 };

    fn dense<T: Scalar>(rows: usize, cols: usize) -> Mat<T> {
        Mat::new(ptr::null_mut(), Layout::column_major(rows, cols, 1))
    }

    fn product<T: Scalar>(a: Mat<T>, b: Mat<T>, beta: T, c: Mat<T>) -> Product<T> {
        Product::new(Coefficient::new(T::ONE), a, b, Coefficient::new(beta), c)
    }

    /// A product of each structure, in each triangle; `mat` makes operand 0, 1 or 2 with a shape.
    fn structures<T: Scalar>(
        [order, other]: [usize; 2],
        mat: impl Fn(usize, usize, usize) -> Mat<T>,
    ) -> Vec<Product<T>> {
        let two = T::ONE + T::ONE;
        let of_triangle = |(below, above)| {
            let square = |operand| mat(operand, order, order).band(below, above);
            let (b, c) = (mat(1, order, other), mat(2, order, other));
            let mirrored = product(square(0).with_structure(Structure::Hermitian), b, two, c);
            [
                product(mat(0, order, order), b, two, c),
                mirrored,
                mirrored.transposed(),
                product(mat(0, order, other), b.t(), two, square(2)),
                product(square(0), c, T::ZERO, c),
            ]
        };
        [(Layout::ALL, 0), (0, Layout::ALL)].into_iter().flat_map(of_triangle).collect()
    }

    #[test]
    fn only_large_single_precision_products_on_hopper_are_split() {
        fn is_split<T: Scalar>([m, n, k]: [usize; 3], device: Limits) -> bool {
            pays::<T>([&dense(m, k), &dense(k, n), &dense(m, n)], &device)
        }
        assert!(
            is_split::<f32>([1024; 3], HOPPER) && is_split::<Complex32>([4000, 4000, 64], HOPPER)
        );
        assert!(!is_split::<f64>([1024; 3], HOPPER));
        for capability in [(8, 0), (10, 0)] {
            assert!(!is_split::<f32>([1024; 3], Limits { capability, ..HOPPER }));
        }
        for dims in [[256; 3], [8000, 8000, 32], [8000, 32, 8000], [256, 256, 1 << 20]] {
            assert!(!is_split::<f32>(dims, HOPPER), "{dims:?}");
        }
    }

    #[test]
    fn every_product_comes_down_to_pieces_that_fit_and_are_worth_splitting() {
        fn descend(product: Product<Complex32>) {
            assert!(pays([&product.a, &product.b, &product.c], &HOPPER), "{product:?}");
            pieces(&product, &HOPPER).into_iter().flatten().for_each(descend);
        }
        for dims in [[60_000, 60_000], [60_000, 200], [700, 10_000_000]] {
            for product in structures(dims, |_, rows, cols| dense(rows, cols)) {
                assert!(dims[1] == 200 || pieces(&product, &HOPPER).is_some());
                descend(product);
            }
        }
    }

    #[test]
    fn the_halves_do_what_the_whole_does() {
        fn perform(Product { a, b, beta, c, .. }: Product<Complex32>) {
            // SAFETY: the operands are within the test's memory.
            let get = |mat: Mat<_>, row, col| mat.element(row, col, |address| unsafe { *address });
            let value = |row, col| {
                let terms = (0..a.cols()).map(|term| get(a, row, term) * get(b, term, col));
                terms.sum::<Complex32>() + beta.factor * get(c, row, col)
            };
            let places =
                (0..c.cols()).flat_map(|col| c.layout.stored_rows(col).map(move |row| (row, col)));
            for (address, value) in
                Vec::from_iter(places.map(|(row, col)| (c.at(row, col), value(row, col))))
            {
                // SAFETY: likewise.
                unsafe { *address = value };
            }
        }
        for (dims, index) in
            [[7, 4], [5, 8]].into_iter().flat_map(|dims| (0..10).map(move |index| (dims, index)))
        {
            let outcome = |cut: fn(Product<Complex32>) -> Vec<Product<Complex32>>| {
                let integer = |at: u8| Complex32::new((at % 7).into(), (at % 11).into());
                let mut memory = Vec::from_iter((0..192).map(integer));
                let start = memory.as_mut_ptr();
                let mat = |operand: usize, rows, cols| Mat {
                    origin: start.wrapping_add(64 * operand),
                    ..dense(rows, cols)
                };
                cut(structures(dims, mat)[index]).into_iter().for_each(perform);
                memory
            };
            assert_eq!(
                outcome(halves),
                outcome(|whole| vec![whole]),
                "{dims:?}, structure {index}"
            );
        }
    }
}
