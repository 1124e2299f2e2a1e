//! A few neighbouring columns, read together so that the vectors are loaded once for all of them.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::Scalar;
use crate::cpu::simd::{Arithmetic, Lanes, Products, Span};
use crate::cpu::strided::{Columns, Diagonals, Line};

/// The columns in a full panel.
pub(super) const WIDTH: usize = 4;

/// The elements of `W` columns that are in `rows`, and on the `diagonals` if there are any.
pub(super) struct Panel<T, const W: usize> {
    columns: [Line<T>; W],
    first: usize,
    rows: Range<usize>,
    diagonals: Option<Diagonals>,
}

/// `sums ← sums + Σ column·factor`, where `sums` is contiguous and padded to whole packs.
#[derive(Clone, Copy)]
pub(super) struct Scatter<T, const W: usize> {
    pub factors: [T; W],
    pub sums: Line<T>,
}

/// The product of each column, conjugated if `conj` is set, with the contiguous `x`.
#[derive(Clone, Copy)]
pub(super) struct Gather<T> {
    pub x: Line<T>,
    pub conj: bool,
}

impl<T: Scalar, const W: usize> Panel<T, W> {
    /// The next of `source`, which are those from `first` on.
    #[inline(always)]
    pub fn new(
        source: &mut Columns<T>,
        first: usize,
        rows: Range<usize>,
        diagonals: Option<Diagonals>,
    ) -> Self {
        let mut columns = [source.advance(); W];
        (1..W).for_each(|j| columns[j] = source.advance());
        Self { columns, first, rows, diagonals }
    }

    /// Element `row` of the panel's column `col`.
    ///
    /// # Safety
    /// It is stored.
    #[inline(always)]
    pub unsafe fn get(&self, row: usize, col: usize) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { self.columns[col].get(row) }
    }

    /// Does either or both in one pass, and gives the products of `gather`.
    ///
    /// Packs of `sums` start at multiples of their length whatever the rows are, so what one panel
    /// stores is forwarded whole to the next. Lanes outside a column are left as they were.
    ///
    /// # Safety
    /// The elements are readable, their rows are valid in the vectors, and the columns are
    /// contiguous unless `L::LEN` is 1. With no diagonals, the rows start at 0.
    #[inline(always)]
    pub unsafe fn sweep<L: Lanes<T>>(
        &self,
        lanes: L,
        scatter: Option<Scatter<T, W>>,
        gather: Option<Gather<T>>,
    ) -> [T; W] {
        let Self { first, ref rows, diagonals, .. } = *self;
        let rows_of = |col| diagonals.map_or(rows.clone(), |diagonals| diagonals.rows(col, rows));
        let (left, right) = (rows_of(first), rows_of(first + W - 1));
        let (all, common) = (left.start..right.end, right.start..left.end);
        let mut totals = [T::ZERO; W];
        if all.is_empty() {
            return totals;
        }
        let mut factors = [lanes.multiplier(T::ZERO, false); W];
        if let Some(scatter) = scatter {
            for j in 0..W {
                factors[j] = lanes.multiplier(scatter.factors[j], self.columns[j].conj);
            }
        }
        let (zero, mut products) = (L::Pack::zeroed(), [Products::zeroed(); W]);
        let mut step = {
            #[inline(always)]
            |used: Span<L::Mask>, spans: [Span<L::Mask>; W]| {
                let whole = Span::whole(used.start);
                // SAFETY: ragged packs are masked to the rows, but for `sums`, which is padded.
                unsafe {
                    let mut sums = if let Some(Scatter { sums, .. }) = scatter {
                        lanes.load(sums, whole)
                    } else {
                        zero
                    };
                    let x = if let Some(Gather { x, .. }) = gather {
                        lanes.load(x, used)
                    } else {
                        zero
                    };
                    for j in 0..W {
                        let column = lanes.load(self.columns[j], spans[j]);
                        if scatter.is_some() {
                            let new = lanes.times_add(column, factors[j], sums);
                            sums = lanes.select(spans[j], new, sums);
                        }
                        if gather.is_some() {
                            let x = lanes.select(spans[j], x, zero);
                            products[j] = lanes.accumulate(products[j], column, x);
                        }
                    }
                    if let Some(scatter) = scatter {
                        lanes.store(scatter.sums, whole, sums);
                    }
                }
            }
        };
        let mut start = all.start - if scatter.is_some() { all.start % L::LEN } else { 0 };
        loop {
            if common.start <= start {
                while start + L::LEN <= common.end {
                    step(Span::whole(start), [Span::whole(start); W]);
                    start += L::LEN;
                }
            }
            if start >= all.end {
                break;
            }
            let used = lanes.span(start, all.end);
            let Some(diagonals) = diagonals else { break step(used, [used; W]) };
            step(used, lanes.spans(start, rows, diagonals, first));
            start += L::LEN;
        }
        if let Some(gather) = gather {
            for j in 0..W {
                totals[j] = lanes.total(products[j], gather.conj);
            }
        }
        totals
    }
}
