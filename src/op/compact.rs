//! Layouts for new memory.

use ferroblas_kernels::{Axis, Layout, Mat, Storage};

use crate::Element;

/// The usual column-major BLAS storage of a matrix, in `len` elements.
#[derive(Clone, Copy)]
pub(crate) struct Compact {
    pub layout: Layout,
    /// Where element (0, 0) is.
    pub origin: usize,
    pub len: usize,
}

impl Compact {
    /// Stores the same elements as `layout` in the same scheme, with the same flags.
    pub fn like(layout: Layout) -> Self {
        let ((m, n), count) = (layout.shape(), layout.batch.len);
        let (rows, cols, origin, each) = match layout.storage() {
            Storage::Dense | Storage::Triangle => {
                (Axis::new(m, 1), Axis::new(n, m as isize), 0, m.saturating_mul(n))
            }
            Storage::Banded => {
                let skew = layout.below + layout.above;
                (
                    Axis::new(m, 1),
                    Axis::new(n, skew as isize),
                    layout.above,
                    (skew + 1).saturating_mul(n),
                )
            }
            Storage::Packed => {
                let packed = Layout::packed(n, layout.is_lower(), 1);
                (packed.rows, packed.cols, 0, n * (n + 1) / 2)
            }
        };
        let batch = Axis::new(count, each as isize);
        Self {
            layout: Layout { rows, cols, batch, ..layout },
            origin,
            len: each.saturating_mul(count),
        }
    }

    /// As [`Self::like`], but row by row if `model` lies that way. An oblong band goes the way in
    /// which it is much smaller.
    pub fn oriented_as(model: &Layout, layout: Layout) -> Self {
        let (by_columns, transposed) = (Self::like(layout), Self::like(layout.transposed()));
        let by_rows = Self { layout: transposed.layout.transposed(), ..transposed };
        let [usual, other] =
            if model.is_row_major() { [by_rows, by_columns] } else { [by_columns, by_rows] };
        if other.len < usual.len / 2 { other } else { usual }
    }

    pub fn at<T: Element>(self, start: *mut T) -> Mat<T> {
        Mat::new(start.wrapping_add(self.origin), self.layout)
    }
}
