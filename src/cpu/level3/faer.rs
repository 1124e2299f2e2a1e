//! The calls into faer.

use faer::linalg::matmul::matmul_with_conj;
use faer::traits::ComplexField;
use faer::{Accum, Conj, MatMut, MatRef, Par};
use ferroblas_kernels::{Kind, Layout, Mat};
use num_complex::{Complex32, Complex64};

use crate::Scalar;
use crate::cpu::level1::formulas::scale;
use crate::cpu::product::Product;

/// Whether this thread may call faer, which panics once its thread-local buffer is gone: in `atexit`
/// handlers, for example.
pub(super) fn is_usable() -> bool {
    thread_local! {
        static WITNESS: Vec<u8> = const { Vec::new() };
    }
    WITNESS.try_with(|_| ()).is_ok()
}

/// Computes `product` on the calling thread. C is dense: with AVX2, faer 0.24 writes across the diagonal
/// of a triangle of `Complex64`.
///
/// # Safety
/// The operands are valid.
pub(super) unsafe fn multiply<T: Scalar>(product: &Product<T>) {
    let erased = std::ptr::from_ref(product);
    // SAFETY: element types are sealed, and `KIND` says that these two are the same.
    unsafe {
        match T::KIND {
            Kind::F32 => native::<f32>(&*erased.cast()),
            Kind::F64 => native::<f64>(&*erased.cast()),
            Kind::C32 => native::<Complex32>(&*erased.cast()),
            Kind::C64 => native::<Complex64>(&*erased.cast()),
            _ => unreachable!("every scalar type is listed"),
        }
    }
}

unsafe fn native<T: Scalar + ComplexField>(&Product { alpha, a, b, beta, c }: &Product<T>) {
    let conj = |mat: Mat<T>| if mat.layout.conj { Conj::Yes } else { Conj::No };
    // SAFETY: the views have the operands' shapes and strides.
    unsafe {
        let input = |Mat { origin, layout: Layout { rows, cols, .. }, .. }: Mat<T>| {
            MatRef::from_raw_parts(origin, rows.len, cols.len, rows.stride, cols.stride)
        };
        let accumulation = if beta == T::ZERO {
            Accum::Replace
        } else {
            scale(beta, &c);
            Accum::Add
        };
        let Layout { rows, cols, .. } = c.layout;
        let output =
            MatMut::from_raw_parts_mut(c.origin, rows.len, cols.len, rows.stride, cols.stride);
        matmul_with_conj(
            output,
            accumulation,
            input(a),
            conj(a),
            input(b),
            conj(b),
            alpha,
            Par::Seq,
        );
    }
}
