//! A product of any structure as smaller ones.

use std::ops::Range;

use ferroblas_kernels::{Coefficient, Mat, Product};

use crate::Scalar;

/// Products that do the same when run in order, with the longest dimension halved. Each operand is one
/// matrix, dense or a triangle, and there is no mirror image. With a triangular A, B may be C.
pub(crate) fn halves<T: Scalar>(product: Product<T>) -> Vec<Product<T>> {
    let Product { a, b, c, .. } = &product;
    if b.layout.is_mirrored() || (a.is_dense() && c.rows() > c.cols()) {
        return halve_b(product.transposed()).into_iter().map(Product::transposed).collect();
    }
    halve_b(product)
}

/// The halves of `0..len`. The first is the one whose rows of `triangle` reach into the other.
pub(super) fn cut<T>(len: usize, triangle: &Mat<T>) -> [Range<usize>; 2] {
    let middle = len / 2;
    if triangle.layout.is_lower() { [middle..len, 0..middle] } else { [0..middle, middle..len] }
}

/// Halves the longer of B's dimensions, which is dense, and with it any triangle of that order.
fn halve_b<T: Scalar>(product: Product<T>) -> Vec<Product<T>> {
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
    let (rows, cols, inner) = (&(0..m), &(0..n), &(0..k));
    if n > k {
        let [long, short] = &cut(n, &c);
        return match c.is_dense() {
            true => vec![piece(rows, long, inner, true), piece(rows, short, inner, true)],
            false => [(long, long), (long, short), (short, short)]
                .map(|(rows, cols)| piece(rows, cols, inner, true))
                .into(),
        };
    }
    let [long, short] = &cut(k, &a);
    if a.is_dense() {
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
pub(super) fn part<T: Scalar>(mat: Mat<T>, rows: &Range<usize>, cols: &Range<usize>) -> Mat<T> {
    let (rows, cols) = (rows.clone(), cols.clone());
    if !mat.is_dense() && rows == cols {
        mat.diagonal_block(rows)
    } else if mat.layout.stores(rows.start, cols.start) {
        mat.block(rows, cols)
    } else {
        mat.block(cols, rows).mirrored_as(mat.layout.structure)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::ptr;

    use ferroblas_kernels::{Layout, Structure};

    use super::*;
    use crate::Complex32;

    pub fn dense<T: Scalar>(rows: usize, cols: usize) -> Mat<T> {
        Mat::new(ptr::null_mut(), Layout::column_major(rows, cols, 1))
    }

    fn product<T: Scalar>(a: Mat<T>, b: Mat<T>, beta: T, c: Mat<T>) -> Product<T> {
        Product::new(Coefficient::new(T::ONE), a, b, Coefficient::new(beta), c)
    }

    /// A product of each structure, in each triangle; `mat` makes operand 0, 1 or 2 with a shape.
    pub fn structures<T: Scalar>(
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
