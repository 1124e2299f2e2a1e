//! The loops behind the routines.

use std::iter;

use ferroblas_kernels::Scalar;

use super::matrix::{Form, Matrix};

/// `C ← α·A·B + β·C` on the stored part of C. B is dense, and may be C.
#[inline(never)]
pub fn product<T: Scalar>(alpha: T, a: Matrix<T>, b: Matrix<T>, beta: T, c: Matrix<T>) {
    let has_product = alpha != T::ZERO && a.cols() > 0;
    if !has_product && beta == T::ONE {
        return;
    }
    let column = |j| Vec::from_iter((0..b.rows()).map(|k| b.get(k, j)));
    let columns = Vec::from_iter((0..b.cols()).map(column));
    for i in 0..c.rows() {
        let inner = a.nonzero(i);
        let row = Vec::from_iter(inner.clone().map(|k| a.get(i, k)));
        for j in c.stored(i) {
            let mut value = if beta == T::ZERO { T::ZERO } else { c.get(i, j).scaled(beta) };
            if has_product {
                value += dot(&row, &columns[j][inner.clone()]).scaled(alpha);
            }
            c.set(i, j, value);
        }
    }
}

/// As [`product`], or `C ← α·B·A + β·C` if A is not on the left.
pub fn product_on<T: Scalar>(left: bool, alpha: T, [a, b]: [Matrix<T>; 2], beta: T, c: Matrix<T>) {
    if left { product(alpha, a, b, beta, c) } else { product(alpha, a.t(), b.t(), beta, c.t()) }
}

/// `C ← α·A·Bᵀ + α·B·Aᵀ + β·C`, with adjoints and the second α conjugated if C is Hermitian.
pub fn rank_2k<T: Scalar>(alpha: T, a: Matrix<T>, b: Matrix<T>, beta: T, c: Matrix<T>) {
    let is_hermitian = c.form() == Form::Hermitian;
    product(alpha, a, b.mirror(c.form()), beta, c);
    product(if is_hermitian { alpha.conj() } else { alpha }, b, a.mirror(c.form()), T::ONE, c);
}

/// `B ← α·A⁻¹·B` for a triangular A. Like cuBLAS, it reads both even if α is 0, and multiplies by
/// reciprocals, which overflow for a subnormal diagonal.
#[inline(never)]
pub fn solve<T: Scalar>(alpha: T, a: Matrix<T>, b: Matrix<T>) {
    let n = a.rows();
    let mut columns = vec![vec![T::ZERO; n]; b.cols()];
    for step in 0..n {
        let i = if a.is_lower() { step } else { n - 1 - step };
        let solved = if a.is_lower() { a.nonzero(i).start..i } else { i + 1..a.nonzero(i).end };
        let row = Vec::from_iter(solved.clone().map(|k| a.get(i, k)));
        let reciprocal = T::ONE.divide(a.get(i, i));
        for (j, x) in columns.iter_mut().enumerate() {
            x[i] = (b.get(i, j).scaled(alpha) - dot(&row, &x[solved.clone()])).scaled(reciprocal);
            b.set(i, j, x[i]);
        }
    }
}

/// Sets every element of the dense `c` to `value(i, j)`.
pub fn fill<T: Scalar>(c: Matrix<T>, mut value: impl FnMut(usize, usize) -> T) {
    for j in 0..c.cols() {
        (0..c.rows()).for_each(|i| c.set(i, j, value(i, j)));
    }
}

/// Factors A in place, and gives the row that each row was exchanged with.
pub fn factor<T: Scalar>(a: Matrix<T>, pivoting: bool) -> Vec<usize> {
    let n = a.rows();
    let eliminate = |k| {
        let larger = |best, i| if a.get(i, k).abs1() > a.get(best, k).abs1() { i } else { best };
        let pivot = if pivoting { (k..n).fold(k, larger) } else { k };
        swap_rows(a, k, pivot);
        if a.get(k, k) != T::ZERO {
            let reciprocal = T::ONE.divide(a.get(k, k));
            for i in k + 1..n {
                a.set(i, k, a.get(i, k).scaled(reciprocal));
                (k + 1..n).for_each(|j| a.set(i, j, (-a.get(i, k)).fma(a.get(k, j), a.get(i, j))));
            }
        }
        pivot
    };
    (0..n).map(eliminate).collect()
}

/// The position, from 1, of the first zero on the diagonal, or 0.
pub fn first_zero_pivot<T: Scalar>(a: Matrix<T>) -> i32 {
    (0..a.rows()).position(|k| a.get(k, k) == T::ZERO).map_or(0, |k| k as i32 + 1)
}

pub fn swap_rows<T: Scalar>(a: Matrix<T>, first: usize, second: usize) {
    for j in 0..a.cols() {
        let held = a.get(first, j);
        a.set(first, j, a.get(second, j));
        a.set(second, j, held);
    }
}

fn dot<T: Scalar>(x: &[T], y: &[T]) -> T {
    iter::zip(x, y).fold(T::ZERO, |sum, (&x, &y)| sum + x * y)
}
