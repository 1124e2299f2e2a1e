//! When a large product in double precision is worth copying for cuBLAS, whose fastest gemm takes
//! only aligned operands with even dimensions.

use ferroblas_kernels::{Limits, Mat, Product, Scalar, Storage};

use super::WORKSPACE_BYTES;

/// The dimensions of a copy are multiples of this.
pub const PADDING: usize = 8;
/// The least dimension for which the copies pay: at order 3001 in `f64`, 950 µs and the copies
/// against 1360 µs on an H100.
const LEAST_LEN: usize = 2500;

/// Whether to copy the operands of `product` that are not aligned to [`PADDING`].
pub fn pays<T: Scalar>(product: &Product<T>, device: &Limits) -> bool {
    let Product { a, b, c, .. } = product;
    let bytes = |mat: &Mat<T>| {
        let [rows, cols] = [mat.rows(), mat.cols()].map(|len| len.next_multiple_of(PADDING));
        rows.saturating_mul(cols).saturating_mul(size_of::<T>())
    };
    let operands = || [a, b, c].into_iter();
    let copied = operands().filter(|mat| !is_aligned_to(PADDING, mat)).map(bytes);
    c.rows().min(c.cols()).min(a.cols()) >= LEAST_LEN
        && size_of::<T::Real>() == size_of::<f64>()
        && device.capability == super::tensor::CAPABILITY
        && operands().all(|mat| mat.is_single() && mat.layout.storage() == Storage::Dense)
        && !operands().all(|mat| is_aligned_to(2, mat))
        && copied.fold(0, usize::saturating_add) <= WORKSPACE_BYTES
}

/// Whether the lines of `mat` are contiguous, and its dimensions and their addresses, counted in
/// elements, are multiples of `multiple`.
pub fn is_aligned_to<T: Scalar>(multiple: usize, mat: &Mat<T>) -> bool {
    let layout = if mat.layout.is_row_major() { mat.layout.transposed() } else { mat.layout };
    let (start, ld) = (mat.origin.addr() / size_of::<T>(), layout.cols.stride.unsigned_abs());
    layout.rows.stride == 1
        && [layout.rows.len, layout.cols.len, start, ld]
            .iter()
            .all(|it| it.is_multiple_of(multiple))
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use ferroblas_kernels::{Coefficient, Layout};

    use super::*;

    fn square<T: Scalar>(order: usize) -> Product<T> {
        let mat = Mat::new(ptr::null_mut(), Layout::column_major(order, order, 1));
        Product::new(Coefficient::new(T::ONE), mat, mat, Coefficient::new(T::ZERO), mat)
    }

    #[test]
    fn only_large_odd_operands_are_copied() {
        let h100 = Limits { capability: (9, 0), multiprocessors: 132, shared_bytes: 227 << 10 };
        let copies = |order| pays(&square::<f64>(order), &h100);
        assert_eq!([1001, 3000, 3001, 9001].map(copies), [false, false, true, false]);
        assert!(!pays(&square::<f32>(3001), &h100));
    }
}
