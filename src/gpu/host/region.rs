//! Parts of an operand that are consecutive in its stand-in.

use std::ops::Range;

use ferroblas_kernels::{Layout, Mat, Storage};

use super::runs;
use crate::{Element, cpu};

/// What is gathered at a time, in the nearest cache.
const GATHERED_BYTES: usize = 32 << 10;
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
        let is_dense = to.is_dense();
        let layouts = [from.layout, to.layout];
        let columns = self.cols.clone().map(|col| (self.stored_rows(&to.layout, col), col));
        let starts = |row, col| layouts.map(|it| it.cols.offset(col) + row as isize);
        // SAFETY: the caller's; each run and each block is wholly stored.
        unsafe {
            if !layouts.iter().all(|layout| layout.rows.steps_by(1)) {
                let is_block = is_dense && self.rows.len() * self.cols.len() > FEW_ELEMENTS;
                let block = |mat: Mat<E>| mat.block(self.rows.clone(), self.cols.clone());
                for [from, to] in self.members([from, to]) {
                    if is_block {
                        cpu::copy(block(from), block(to));
                        continue;
                    }
                    for (rows, col) in columns.clone() {
                        rows.for_each(|row| *to.at(row, col) = *from.at(row, col));
                    }
                }
            } else if is_dense {
                let (rows, cols) = (self.rows.len(), self.cols.len());
                let is_one_run = layouts.iter().all(|layout| layout.cols.steps_by(rows as isize));
                let (len, count) = if is_one_run { (rows * cols, 1) } else { (rows, cols) };
                let first = starts(self.rows.start, self.cols.start);
                let run = |col| ([0, 1].map(|it| first[it] + col * layouts[it].cols.stride), len);
                self.copy_runs([from, to], (0..count as isize).map(run), bypasses_caches);
            } else {
                let runs = columns.map(|(rows, col)| (starts(rows.start, col), rows.len()));
                self.copy_runs([from, to], runs, bypasses_caches);
            }
        }
    }

    /// As [`Self::copy`], for the link to read next, which is slow on what is in a core's cache: 680 µs
    /// against 280 for 9 MB.
    ///
    /// # Safety
    /// As for that, and all of the [extent](Self::extent) in `to` may be written.
    pub unsafe fn send<E: Element>(&self, from: Mat<E>, to: Mat<E>) {
        let (layout, size) = (&to.layout, size_of::<E>());
        let longest = self.rows.len().min(layout.below.saturating_add(layout.above));
        // SAFETY: the caller's, and the buffer holds each part's extent.
        unsafe {
            if from.layout.rows.steps_by(1) && longest * size >= runs::LONG_BYTES {
                return self.copy(from, to, true);
            }
            let mut buffer = vec![E::ZERO; self.extent(layout).len().min(GATHERED_BYTES / size)];
            for part in self.cut(layout, GATHERED_BYTES / size) {
                let (extent, start) = (part.extent(layout), buffer.as_mut_ptr());
                part.copy(from, Mat { origin: start.wrapping_offset(-extent.start), ..to }, false);
                let place = to.origin.wrapping_offset(extent.start);
                runs::copy(start.cast(), place.cast(), extent.len() * size, true);
            }
        }
    }

    /// Copies `runs` of each matrix: their starts in the two, and their length.
    #[inline(never)]
    unsafe fn copy_runs<E: Element>(
        &self,
        mats: [Mat<E>; 2],
        runs: impl Iterator<Item = ([isize; 2], usize)> + Clone,
        bypasses_caches: bool,
    ) {
        // SAFETY: the caller's.
        unsafe {
            for mats in self.members(mats) {
                for (starts, len) in runs.clone() {
                    let [from, to] = [0, 1].map(|it| mats[it].origin.wrapping_offset(starts[it]));
                    runs::copy(from.cast(), to.cast(), len * size_of::<E>(), bypasses_caches);
                }
            }
        }
    }

    /// Its matrices in both batches, whose lists have to be on the host.
    #[inline(always)]
    unsafe fn members<E: Element>(&self, mats: [Mat<E>; 2]) -> impl Iterator<Item = [Mat<E>; 2]> {
        // SAFETY: the caller's.
        let member = |mat: &Mat<E>, index| mat.member(index, |entry| unsafe { *entry });
        self.matrices.clone().map(move |index| [member(&mats[0], index), member(&mats[1], index)])
    }
}

#[cfg(test)]
mod tests {
    use ferroblas_kernels::{Axis, Structure};

    use super::*;
    use crate::op::Compact;

    #[test]
    fn short_columns_are_sent_without_their_padding() {
        let compact = Layout::column_major(3, GATHERED_BYTES / 5, 1);
        let padded = Layout { cols: Axis::new(compact.cols.len, 4), ..compact };
        let mut source = Vec::from_iter(0..4 * compact.cols.len as u32);
        let mut sent = vec![0; 3 * compact.cols.len];
        let (from, to) =
            (Mat::new(source.as_mut_ptr(), padded), Mat::new(sent.as_mut_ptr(), compact));
        // SAFETY: each vector has its layout.
        unsafe { Region::whole(&compact).send(from, to) };
        source.retain(|index| index % 4 < 3);
        assert_eq!(sent, source);
    }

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
                    unsafe { job.send(at(&mut source), at(&mut alone)) };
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
