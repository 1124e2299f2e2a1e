//! Which sums and scalings of matrices go to cuBLAS. The figures are from an H100.

use std::ops::RangeInclusive;

use ferroblas_kernels::Mat;

use super::estimate::bytes;
use super::{Planner, SHORT_CALL_BYTES, is_single_precision};
use crate::Scalar;
use crate::gpu::cublas::{is_addressable, is_column_major};

/// geam transposes up to 1.3 times as fast as we do, but 1.4 times as slowly with 32 rows or columns.
const THIN_TRANSPOSE: usize = 32;
/// In single precision its lead outweighs our shorter launch from this size of the output on.
const SHORT_SINGLE_BYTES: usize = 4 << 20;
/// On long matrices with gaps after columns of these lengths, geam is up to 1.2 times as fast as we are.
const GAPPED_COLUMNS: RangeInclusive<usize> = 17..=64;
/// On an output larger than this, dgmm is up to 1.2 times as fast as we are.
const LONG_SCALING_BYTES: usize = 24 << 20;
/// But it is 1.4 times as slow on columns this short, and up to five times on fewer than this.
const SHORT_COLUMN_BYTES: usize = 128;
const FEW_COLUMNS: usize = 8;

impl Planner {
    /// For `C ← α·A + β·B`, given as `[A, B, C]`.
    pub fn combines_in_cublas<T: Scalar>(&self, alpha: T, operands: [Mat<T>; 3]) -> bool {
        let ([a, b, c], output) = (operands.map(|mat| mat.layout), &operands[2]);
        let is_faster = || {
            let transposes = [a, b].iter().any(|input| input.is_row_major() != c.is_row_major());
            let short =
                if is_single_precision::<T>() { SHORT_SINGLE_BYTES } else { SHORT_CALL_BYTES };
            let height = if c.is_row_major() { c.cols.len } else { c.rows.len };
            let suits = match transposes {
                true => bytes(output) > short as f32 && c.rows.len.min(c.cols.len) > THIN_TRANSPOSE,
                false => {
                    bytes(output) > SHORT_CALL_BYTES as f32
                        && GAPPED_COLUMNS.contains(&height)
                        && [a, b, c]
                            .iter()
                            .any(|mat| !mat.is_contiguous() && !mat.transposed().is_contiguous())
                }
            };
            suits && [a, b, c].iter().all(is_addressable)
        };
        let is_offered = alpha != T::ZERO && output.is_single() && output.is_dense();
        is_offered && (self.cublas_only || is_faster())
    }

    /// For `C ← diag(x)·A`, given as `[x, A, C]`.
    pub fn scales_rows_in_cublas<T: Scalar>(&self, operands: [Mat<T>; 3]) -> bool {
        let [x, a, c] = operands.map(|mat| mat.layout);
        let (a, c) = if c.is_row_major() { (a.transposed(), c.transposed()) } else { (a, c) };
        self.cublas_only
            || (bytes(&operands[2]) > LONG_SCALING_BYTES as f32
                && [x, a, c].iter().all(is_column_major)
                && c.rows.len * size_of::<T>() > SHORT_COLUMN_BYTES
                && c.cols.len >= FEW_COLUMNS)
    }
}

#[cfg(test)]
mod tests {
    use ferroblas_kernels::Layout;
    use num_complex::Complex32;

    use super::*;
    use crate::gpu::plan::tests::PLANNER;

    fn mat(rows: usize, cols: usize) -> Mat<Complex32> {
        Mat::new(std::ptr::null_mut(), Layout::column_major(rows, cols, 1))
    }

    #[test]
    fn only_large_wide_transposes_that_need_no_packing_go_to_geam() {
        let in_cublas = |a, c| PLANNER.combines_in_cublas(Complex32::ONE, [a, c, c]);
        assert!(in_cublas(mat(5000, 3000).t(), mat(3000, 5000)));
        assert!(!in_cublas(mat(3000, 5000), mat(3000, 5000)));
        assert!(!in_cublas(mat(500, 300).t(), mat(300, 500)));
        assert!(!in_cublas(mat(500_000, 30).t(), mat(30, 500_000)));
        assert!(!in_cublas(mat(3000, 5000).conj(), mat(5000, 3000).t()));
    }

    #[test]
    fn sums_go_to_geam_only_with_gaps_after_a_few_dozen_rows() {
        let in_cublas =
            |c| [c, Mat::t(c)].map(|c| PLANNER.combines_in_cublas(Complex32::ONE, [c; 3]));
        let gapped = |rows, cols| mat(rows + 3, cols).block(0..rows, 0..cols);
        assert_eq!(in_cublas(gapped(40, 500_000)), [true; 2]);
        for c in [mat(40, 500_000), gapped(40, 5000), gapped(8, 500_000), gapped(100, 500_000)] {
            assert_eq!(in_cublas(c), [false; 2]);
        }
    }

    #[test]
    fn only_many_long_columns_that_need_no_packing_go_to_dgmm() {
        let in_cublas = |a, c: Mat<_>| PLANNER.scales_rows_in_cublas([mat(c.rows(), 1), a, c]);
        assert!(in_cublas(mat(3000, 5000), mat(3000, 5000)));
        assert!(!in_cublas(mat(300, 500), mat(300, 500)));
        assert!(!in_cublas(mat(5_000_000, 2), mat(5_000_000, 2)));
        assert!(!in_cublas(mat(8, 500_000), mat(8, 500_000)));
        assert!(!in_cublas(mat(5000, 3000).t(), mat(3000, 5000)));
    }
}
