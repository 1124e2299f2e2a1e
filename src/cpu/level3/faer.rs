//! The calls into faer.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::traits::ComplexField;
use faer::{Accum, Conj, MatMut, MatRef, Par};
use ferroblas_kernels::{Kind, Layout, Mat, Storage};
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

/// Computes `product` on the calling thread. C is dense or a lower triangle.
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
    let dense = BlockStructure::Rectangular;
    let part =
        if c.layout.storage() == Storage::Dense { dense } else { BlockStructure::TriangularLower };
    // SAFETY: the views have the operands' shapes and strides, and faer keeps to `part` of C.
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
        triangular::matmul_with_conj(
            output,
            part,
            accumulation,
            input(a),
            dense,
            conj(a),
            input(b),
            dense,
            conj(b),
            alpha,
            Par::Seq,
        );
    }
}
