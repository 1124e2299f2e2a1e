//! Level 3, the only level at which a GPU can repay the copying.
//!
//! Each function requires that its arrays are as the BLAS routine of its name specifies. Views are
//! made in the order of the arguments, so that the first illegal one is reported.

use ferroblas::{Element, Scalar};

use crate::argument::{Checked, Diag, Layout, Mirror, Op, Side, Uplo};
use crate::array::{Input, Output, triangular};
use crate::offload::{Routine, Work, compute};

pub unsafe fn gemm<T: Scalar>(
    layout: Layout,
    op_a: Op,
    op_b: Op,
    m: usize,
    n: usize,
    k: usize,
    alpha: T,
    a: Input<T>,
    b: Input<T>,
    beta: T,
    c: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, b, mut c) = unsafe {
        (
            a.operand(layout, op_a, (m, k))?,
            b.operand(layout, op_b, (k, n))?,
            c.matrix(layout, (m, n))?,
        )
    };
    let work = Work::new(Routine::General, alpha, [m, n, k]);
    compute(work, |blas| blas.gemm(alpha, a, b, beta, &mut c));
    Ok(())
}

pub unsafe fn gemmt<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    op_a: Op,
    op_b: Op,
    n: usize,
    k: usize,
    alpha: T,
    a: Input<T>,
    b: Input<T>,
    beta: T,
    c: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, b, mut c) = unsafe {
        (
            a.operand(layout, op_a, (n, k))?,
            b.operand(layout, op_b, (k, n))?,
            c.triangle(layout, uplo, n)?,
        )
    };
    let work = Work::new(Routine::OntoTriangle, alpha, [n, n, k]);
    compute(work, |blas| blas.gemmt(alpha, a, b, beta, &mut c));
    Ok(())
}

/// symm, or hemm if `HERMITIAN`.
pub unsafe fn symm<T: Scalar, const HERMITIAN: bool>(
    layout: Layout,
    side: Side,
    uplo: Uplo,
    m: usize,
    n: usize,
    alpha: T,
    a: Input<T>,
    b: Input<T>,
    beta: T,
    c: Output<T>,
) -> Checked {
    let (order, others) = side.orient(m, n);
    // SAFETY: the caller's.
    let (a, b, mut c) = unsafe {
        (a.triangle(layout, uplo, order)?, b.matrix(layout, (m, n))?, c.matrix(layout, (m, n))?)
    };
    let work = Work::new(Routine::General, alpha, [order, others, order]);
    compute(work, |blas| match (HERMITIAN, side) {
        (false, Side::Left) => blas.symm(alpha, a, b, beta, &mut c),
        (false, Side::Right) => blas.symm_right(alpha, b, a, beta, &mut c),
        (true, Side::Left) => blas.hemm(alpha, a, b, beta, &mut c),
        (true, Side::Right) => blas.hemm_right(alpha, b, a, beta, &mut c),
    });
    Ok(())
}

pub unsafe fn syrk<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    Mirror(op, _): Mirror<T, false>,
    n: usize,
    k: usize,
    alpha: T,
    a: Input<T>,
    beta: T,
    c: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, mut c) = unsafe { (a.operand(layout, op, (n, k))?, c.triangle(layout, uplo, n)?) };
    let work = Work::new(Routine::Square, alpha, [n, n, k]);
    compute(work, |blas| blas.syrk(alpha, a, beta, &mut c));
    Ok(())
}

pub unsafe fn herk<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    Mirror(op, _): Mirror<T, true>,
    n: usize,
    k: usize,
    alpha: T::Real,
    a: Input<T>,
    beta: T::Real,
    c: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, mut c) = unsafe { (a.operand(layout, op, (n, k))?, c.triangle(layout, uplo, n)?) };
    let work = Work::new(Routine::Square, T::from_real(alpha), [n, n, k]);
    if changes_hermitian(alpha, k, beta) {
        compute(work, |blas| blas.herk(alpha, a, beta, &mut c));
    }
    Ok(())
}

pub unsafe fn syr2k<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    Mirror(op, _): Mirror<T, false>,
    n: usize,
    k: usize,
    alpha: T,
    a: Input<T>,
    b: Input<T>,
    beta: T,
    c: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, b, mut c) = unsafe {
        (
            a.operand(layout, op, (n, k))?,
            b.operand(layout, op, (n, k))?,
            c.triangle(layout, uplo, n)?,
        )
    };
    let work = Work::new(Routine::OntoTriangle, alpha, [n, n, 2 * k]);
    compute(work, |blas| blas.syr2k(alpha, a, b, beta, &mut c));
    Ok(())
}

pub unsafe fn her2k<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    Mirror(op, _): Mirror<T, true>,
    n: usize,
    k: usize,
    alpha: T,
    a: Input<T>,
    b: Input<T>,
    beta: T::Real,
    c: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, b, mut c) = unsafe {
        (
            a.operand(layout, op, (n, k))?,
            b.operand(layout, op, (n, k))?,
            c.triangle(layout, uplo, n)?,
        )
    };
    let work = Work::new(Routine::OntoTriangle, alpha, [n, n, 2 * k]);
    if changes_hermitian(alpha, k, beta) {
        compute(work, |blas| blas.her2k(alpha, a, b, beta, &mut c));
    }
    Ok(())
}

/// trmm, or trsm if `SOLVE`.
pub unsafe fn trmm<T: Scalar, const SOLVE: bool>(
    layout: Layout,
    side: Side,
    uplo: Uplo,
    op: Op,
    diag: Diag,
    m: usize,
    n: usize,
    alpha: T,
    a: Input<T>,
    b: Output<T>,
) -> Checked {
    let (order, others) = side.orient(m, n);
    // SAFETY: the caller's.
    let (a, mut b) = unsafe {
        let view = |layout, uplo| a.triangle(layout, uplo, order);
        (triangular((layout, uplo, op, diag), view)?, b.matrix(layout, (m, n))?)
    };
    let work = Work::new(Routine::Triangular, alpha, [order, others, order]);
    compute(work, |blas| match (SOLVE, side) {
        (false, Side::Left) => blas.trmm(alpha, a, &mut b),
        (false, Side::Right) => blas.trmm_right(alpha, &mut b, a),
        (true, Side::Left) => blas.trsm(alpha, a, &mut b),
        (true, Side::Right) => blas.trsm_right(alpha, &mut b, a),
    });
    Ok(())
}

/// An update that adds nothing and scales by 1 leaves even the diagonal's imaginary parts alone.
fn changes_hermitian<A: Element, B: Element>(alpha: A, k: usize, beta: B) -> bool {
    (alpha != A::ZERO && k > 0) || beta != B::ONE
}
