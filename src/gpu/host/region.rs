//! Parts of an operand that are consecutive in its stand-in.

use std::ops::Range;

use ferroblas_kernels::{Layout, Mat, Storage};

use super::streaming;
use crate::{Element, cpu};

/// The shortest column that is worth a streaming copy.
const LONG_RUN_BYTES: usize = 4096;
/// So many are copied one by one in the time that choosing a better way takes.
const FEW_ELEMENTS: usize = 64;

/// Whole matrices, whole columns of one, or rows of one column, in column-major BLAS storage.
#[derive(Clone, Debug)]
pub struct Region {
    matrices: Range<usize>,
    cols: Range<usize>,
    rows: Range<usize>,
}

impl Region {
    pub fn whole(layout: &Layout) -> Self {
        // A wide band ends before its matrix does.
        let cols = layout.cols.len.min(layout.rows.len.saturating_add(layout.above));
        Self { matrices: 0..layout.batch.len, cols: 0..cols, rows: 0..layout.rows.len }
    }

    /// The region in parts, in order, each with an [extent](Self::extent) of at most `most`.
    pub fn cut(&self, layout: &Layout, most: usize) -> Vec<Self> {
        let pitch = match layout.storage() {
            Storage::Banded => layout.below + layout.above + 1,
            _ => layout.rows.len,
        };
        let column = if self.cols.len() > 1 { pitch } else { pitch.min(self.rows.len()) };
        // The columns past the end of a wide triangle lie between its matrices too.
        let matrix = layout.batch.stride.unsigned_abs().max(1);
        let pieces = |range: Range<usize>, size: usize| {
            range
                .clone()
                .step_by(size.max(1))
                .map(move |start| start..range.end.min(start + size.max(1)))
        };
        let mut parts = Vec::new();
        for matrices in pieces(self.matrices.clone(), most / matrix) {
            for cols in pieces(self.cols.clone(), most / column) {
                let (rows, size) = match column > most {
                    true => (self.stored_rows(layout, cols.start), most),
                    false => (self.rows.clone(), self.rows.len()),
                };
                let part = |rows| Self { matrices: matrices.clone(), cols: cols.clone(), rows };
                parts.extend(pieces(rows, size).map(part));
            }
        }
        parts
    }

    /// From its first stored element to its last, counted from element (0, 0).
    pub fn extent(&self, layout: &Layout) -> Range<isize> {
        let offset = |matrix: usize, col: usize, row: usize| {
            layout.batch.offset(matrix) + layout.cols.offset(col) + row as isize
        };
        let (first, last) = (self.cols.start, self.cols.end - 1);
        offset(self.matrices.start, first, self.stored_rows(layout, first).start)
            ..offset(self.matrices.end - 1, last, self.stored_rows(layout, last).end)
    }

    /// If it is several columns of one triangle that leave out many rows: the number of rows that
    /// any of them stores, and of columns. That block starts where the [extent](Self::extent) does.
    pub fn trimmed(&self, layout: &Layout) -> Option<(usize, usize)> {
        let [first, last] =
            [self.cols.start, self.cols.end - 1].map(|col| self.stored_rows(layout, col));
        let rows = (first.start..last.end).len();
        let applies = layout.storage() == Storage::Triangle
            && self.matrices.len() == 1
            && self.cols.len() > 1
            && (1..layout.rows.len / 8 * 7).contains(&rows);
        applies.then_some((rows, self.cols.len()))
    }

    fn stored_rows(&self, layout: &Layout, col: usize) -> Range<usize> {
        let stored = layout.stored_rows(col);
        let start = stored.start.max(self.rows.start);
        start..stored.end.min(self.rows.end).max(start)
    }

    /// Copies its stored elements, of which none is conjugated.
    ///
    /// # Safety
    /// They are host memory in both, which have one shape and do not overlap.
    pub unsafe fn copy<E: Element>(&self, from: Mat<E>, to: Mat<E>, bypasses_caches: bool) {
        let layouts = [from.layout, to.layout];
        let has_runs = layouts.iter().all(|layout| layout.rows.steps_by(1));
        let is_dense = to.layout.storage() == Storage::Dense;
        let is_one_run = has_runs
            && is_dense
            && layouts.iter().all(|layout| layout.cols.steps_by(self.rows.len() as isize));
        let columns = || self.cols.clone().map(|col| (self.stored_rows(&to.layout, col), col));
        for index in self.matrices.clone() {
            // SAFETY: a list of host matrices is on the host.
            let member = |mat: &Mat<E>| mat.member(index, |entry| unsafe { *entry });
            let (from, to) = (member(&from), member(&to));
            // SAFETY: the caller's; each run and each block is wholly stored.
            unsafe {
                let copy_run = |row: usize, col: usize, len: usize| {
                    let (from, to, bytes) =
                        (from.at(row, col), to.at(row, col), len * size_of::<E>());
                    match bypasses_caches && bytes >= LONG_RUN_BYTES {
                        true => streaming::copy(from.cast(), to.cast(), bytes),
                        false => to.cast::<u8>().copy_from_nonoverlapping(from.cast(), bytes),
                    }
                };
                if is_one_run {
                    copy_run(self.rows.start, self.cols.start, self.rows.len() * self.cols.len());
                } else if has_runs {
                    columns().for_each(|(rows, col)| copy_run(rows.start, col, rows.len()));
                } else if is_dense && self.rows.len() * self.cols.len() > FEW_ELEMENTS {
                    let block = |mat: Mat<E>| mat.block(self.rows.clone(), self.cols.clone());
                    cpu::copy(block(from), block(to));
                } else {
                    for (rows, col) in columns() {
                        rows.for_each(|row| *to.at(row, col) = *from.at(row, col));
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ferroblas_kernels::Structure;

    use super::*;
    use crate::op::Compact;

    #[test]
    fn the_parts_hold_each_stored_element_once_and_in_order() {
        let banded = |rows, cols, below, above| Layout {
            below,
            above,
            ..Layout::column_major(rows, cols, 1)
        };
        let unit = |layout| Layout { structure: Structure::UnitDiagonal, ..layout };
        let layouts = [
            Layout::column_major(7, 5, 4),
            Layout::column_major(40, 1, 1),
            Layout::column_major(1100, 3, 1),
            Layout { below: 0, ..Layout::column_major(6, 6, 3) },
            Layout { above: 0, ..Layout::column_major(2, 9, 5) },
            unit(banded(9, 9, Layout::ALL, 0)),
            unit(banded(9, 9, 0, 2)),
            banded(5, 14, 1, 2),
            banded(14, 5, 3, 0),
            Layout::packed(9, true, 1),
            unit(Layout::packed(9, false, 1)),
        ];
        for (Compact { layout, origin, len }, most) in layouts
            .into_iter()
            .flat_map(|it| [1, 3, 10, 36, 80, 500, 7000].map(|most| (Compact::like(it), most)))
        {
            let mut source = Vec::from_iter(1..=len as u32);
            let at =
                |memory: &mut [u32]| Mat::new(memory.as_mut_ptr().wrapping_add(origin), layout);
            let (mut expected, mut copied) = (vec![0; len], vec![0; len]);
            let mut end = -(origin as isize);
            for part in Region::whole(&layout).cut(&layout, most) {
                let (extent, mut alone) = (part.extent(&layout), vec![0; len]);
                assert!(
                    extent.len() <= most && (extent.is_empty() || extent.start >= end),
                    "{layout:?} {part:?}"
                );
                end = extent.end;
                for job in part.cut(&layout, most.div_ceil(3)) {
                    // SAFETY: both vectors have the layout.
                    unsafe { job.copy(at(&mut source), at(&mut alone), true) };
                }
                for index in extent.map(|offset| (offset + origin as isize) as usize) {
                    copied[index] += alone[index];
                }
            }
            for (matrix, col) in
                (0..layout.batch.len).flat_map(|it| (0..layout.cols.len).map(move |col| (it, col)))
            {
                for row in layout.stored_rows(col) {
                    let index = origin as isize
                        + layout.batch.offset(matrix)
                        + layout.cols.offset(col)
                        + row as isize;
                    expected[index as usize] = source[index as usize];
                }
            }
            assert_eq!(copied, expected, "{layout:?} in parts of {most}");
        }
    }
}
