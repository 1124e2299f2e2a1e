//! Level 2. The Hermitian routines are the symmetric ones in real numbers.
//!
//! Each function requires that its arrays are as the BLAS routine of its name specifies. Views are
//! made in the order of the arguments, so that the first illegal one is reported.

use ferroblas::{Element, Scalar};

use crate::argument::{Checked, Diag, Layout, Op, Uplo};
use crate::array::{Input, Output, conjugated, triangular};
use crate::offload::stream;

pub unsafe fn gemv<T: Scalar>(
    layout: Layout,
    op: Op,
    m: usize,
    n: usize,
    alpha: T,
    a: Input<T>,
    x: Input<T>,
    beta: T,
    y: Output<T>,
) -> Checked {
    let (m, n) = op.orient(m, n);
    // SAFETY: the caller's.
    let (a, x, mut y) = unsafe { (a.operand(layout, op, (m, n))?, x.vector(n)?, y.vector(m)?) };
    // Unlike gemm, the BLAS does not scale y when A has no columns.
    if n > 0 {
        stream(|blas| blas.gemv(alpha, a, x, beta, &mut y));
    }
    Ok(())
}

pub unsafe fn gbmv<T: Scalar>(
    layout: Layout,
    op: Op,
    m: usize,
    n: usize,
    below: usize,
    above: usize,
    alpha: T,
    a: Input<T>,
    x: Input<T>,
    beta: T,
    y: Output<T>,
) -> Checked {
    let ((m, n), widths) = (op.orient(m, n), op.orient(below, above));
    // SAFETY: the caller's.
    let (a, x, mut y) =
        unsafe { (a.banded(layout.after(op), (m, n), widths)?, x.vector(n)?, y.vector(m)?) };
    if n > 0 {
        stream(|blas| blas.gbmv(alpha, conjugated(a, op), x, beta, &mut y));
    }
    Ok(())
}

pub unsafe fn hemv<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    n: usize,
    alpha: T,
    a: Input<T>,
    x: Input<T>,
    beta: T,
    y: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, x, mut y) = unsafe { (a.triangle(layout, uplo, n)?, x.vector(n)?, y.vector(n)?) };
    stream(|blas| blas.hemv(alpha, a, x, beta, &mut y));
    Ok(())
}

pub unsafe fn hbmv<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    n: usize,
    k: usize,
    alpha: T,
    a: Input<T>,
    x: Input<T>,
    beta: T,
    y: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, x, mut y) =
        unsafe { (a.banded_triangle(layout, uplo, n, k)?, x.vector(n)?, y.vector(n)?) };
    stream(|blas| blas.hbmv(alpha, a, x, beta, &mut y));
    Ok(())
}

pub unsafe fn hpmv<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    n: usize,
    alpha: T,
    a: Input<T>,
    x: Input<T>,
    beta: T,
    y: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, x, mut y) = unsafe { (a.packed(layout, uplo, n)?, x.vector(n)?, y.vector(n)?) };
    stream(|blas| blas.hpmv(alpha, a, x, beta, &mut y));
    Ok(())
}

/// trmv, or trsv if `SOLVE`.
pub unsafe fn trmv<T: Scalar, const SOLVE: bool>(
    layout: Layout,
    uplo: Uplo,
    op: Op,
    diag: Diag,
    n: usize,
    a: Input<T>,
    x: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, mut x) = unsafe {
        let view = |layout, uplo| a.triangle(layout, uplo, n);
        (triangular((layout, uplo, op, diag), view)?, x.vector(n)?)
    };
    stream(|blas| if SOLVE { blas.trsv(a, &mut x) } else { blas.trmv(a, &mut x) });
    Ok(())
}

/// tbmv, or tbsv if `SOLVE`.
pub unsafe fn tbmv<T: Scalar, const SOLVE: bool>(
    layout: Layout,
    uplo: Uplo,
    op: Op,
    diag: Diag,
    n: usize,
    k: usize,
    a: Input<T>,
    x: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, mut x) = unsafe {
        let view = |layout, uplo| a.banded_triangle(layout, uplo, n, k);
        (triangular((layout, uplo, op, diag), view)?, x.vector(n)?)
    };
    stream(|blas| if SOLVE { blas.tbsv(a, &mut x) } else { blas.tbmv(a, &mut x) });
    Ok(())
}

/// tpmv, or tpsv if `SOLVE`.
pub unsafe fn tpmv<T: Scalar, const SOLVE: bool>(
    layout: Layout,
    uplo: Uplo,
    op: Op,
    diag: Diag,
    n: usize,
    a: Input<T>,
    x: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (a, mut x) = unsafe {
        let view = |layout, uplo| a.packed(layout, uplo, n);
        (triangular((layout, uplo, op, diag), view)?, x.vector(n)?)
    };
    stream(|blas| if SOLVE { blas.tpsv(a, &mut x) } else { blas.tpmv(a, &mut x) });
    Ok(())
}

pub unsafe fn ger<T: Scalar, const CONJUGATE: bool>(
    layout: Layout,
    m: usize,
    n: usize,
    alpha: T,
    x: Input<T>,
    y: Input<T>,
    a: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (x, y, mut a) = unsafe { (x.vector(m)?, y.vector(n)?, a.matrix(layout, (m, n))?) };
    stream(
        |blas| {
            if CONJUGATE { blas.gerc(alpha, x, y, &mut a) } else { blas.ger(alpha, x, y, &mut a) }
        },
    );
    Ok(())
}

/// With α = 0, this and the other updates leave even the diagonal's imaginary parts alone.
pub unsafe fn her<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    n: usize,
    alpha: T::Real,
    x: Input<T>,
    a: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (x, mut a) = unsafe { (x.vector(n)?, a.triangle(layout, uplo, n)?) };
    if alpha != T::Real::ZERO {
        stream(|blas| blas.her(alpha, x, &mut a));
    }
    Ok(())
}

pub unsafe fn hpr<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    n: usize,
    alpha: T::Real,
    x: Input<T>,
    a: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (x, mut a) = unsafe { (x.vector(n)?, a.packed(layout, uplo, n)?) };
    if alpha != T::Real::ZERO {
        stream(|blas| blas.hpr(alpha, x, &mut a));
    }
    Ok(())
}

pub unsafe fn her2<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    n: usize,
    alpha: T,
    x: Input<T>,
    y: Input<T>,
    a: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (x, y, mut a) = unsafe { (x.vector(n)?, y.vector(n)?, a.triangle(layout, uplo, n)?) };
    if alpha != T::ZERO {
        stream(|blas| blas.her2(alpha, x, y, &mut a));
    }
    Ok(())
}

pub unsafe fn hpr2<T: Scalar>(
    layout: Layout,
    uplo: Uplo,
    n: usize,
    alpha: T,
    x: Input<T>,
    y: Input<T>,
    a: Output<T>,
) -> Checked {
    // SAFETY: the caller's.
    let (x, y, mut a) = unsafe { (x.vector(n)?, y.vector(n)?, a.packed(layout, uplo, n)?) };
    if alpha != T::ZERO {
        stream(|blas| blas.hpr2(alpha, x, y, &mut a));
    }
    Ok(())
}
