//! When a large product in double precision is worth copying for cuBLAS, whose fastest gemm takes
//! only aligned operands with even dimensions.

use ferroblas_kernels::{Limits, Mat, Product, Scalar};

use super::{WORKSPACE_BYTES, is_single_precision};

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
    let copied = operands().filter(|mat| !is_padded(mat)).map(bytes);
    c.rows().min(c.cols()).min(a.cols()) >= LEAST_LEN
        && !is_single_precision::<T>()
        && device.capability == super::tensor::CAPABILITY
        && operands().all(|mat| mat.is_single() && mat.is_dense())
        && !operands().all(|mat| has_lines_at(2, mat))
        && copied.fold(0, usize::saturating_add) <= WORKSPACE_BYTES
}

/// Whether the dimensions of `mat` are multiples of [`PADDING`], and its lines begin at such.
pub fn is_padded<T: Scalar>(mat: &Mat<T>) -> bool {
    has_lines_at(PADDING, mat) && (mat.rows() | mat.cols()).is_multiple_of(PADDING)
}

/// Whether the lines of `mat` are contiguous, and begin at multiples of so many `elements`.
fn has_lines_at<T: Scalar>(elements: usize, mat: &Mat<T>) -> bool {
    let layout = if mat.layout.is_row_major() { mat.layout.transposed() } else { mat.layout };
    let (start, ld) = (mat.origin.addr() / size_of::<T>(), layout.cols.stride.unsigned_abs());
    layout.rows.stride == 1 && start.is_multiple_of(elements) && ld.is_multiple_of(elements)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::plan::tests::{H100, dense};

    #[test]
    fn only_large_odd_operands_are_copied() {
        let copies = |order| pays(&dense::<f64>([order; 3], 1), &H100);
        assert_eq!([1001, 3000, 3001, 9001].map(copies), [false, false, true, false]);
        assert!(!pays(&dense::<f32>([3001; 3], 1), &H100));
    }
}
