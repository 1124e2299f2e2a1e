//! A few neighbouring columns, read together so that the vectors are loaded once for all of them.

use std::ops::Range;

use bytemuck::Zeroable;
use ferroblas_kernels::Mat;

use crate::Scalar;
use crate::cpu::simd::{Arithmetic, Lanes, Line, Products, Span};

/// The columns in a full panel.
pub(super) const WIDTH: usize = 4;

pub(super) struct Panel<T, const W: usize> {
    columns: [Line<T>; W],
    /// The part of each column that counts. Neither end falls from one column to the next.
    rows: [Range<usize>; W],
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
    /// The columns from `first` on, each with the given stored `rows`.
    #[inline(always)]
    pub fn new(a: &Mat<T>, first: usize, rows: impl Fn(usize) -> Range<usize>) -> Self {
        let mut panel = Self { columns: [Line::column(a, first); W], rows: [const { 0..0 }; W] };
        for j in 0..W {
            (panel.columns[j], panel.rows[j]) = (Line::column(a, first + j), rows(first + j));
        }
        panel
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
    /// Packs start at multiples of their length whatever the rows are, so a pack of `sums` that one
    /// panel stores is forwarded whole to the next. Lanes outside a column's rows are left as they were.
    ///
    /// # Safety
    /// The rows are readable in the columns and valid in the vectors, and the columns are
    /// contiguous unless `L::LEN` is 1.
    #[inline(always)]
    pub unsafe fn sweep<L: Lanes<T>>(
        &self,
        lanes: L,
        scatter: Option<Scatter<T, W>>,
        gather: Option<Gather<T>>,
    ) -> [T; W] {
        let all = self.rows[0].start..self.rows[W - 1].end;
        let common = self.rows[W - 1].start..self.rows[0].end;
        let mut factors = [lanes.multiplier(T::ZERO, false); W];
        if let Some(scatter) = scatter {
            for j in 0..W {
                factors[j] = lanes.multiplier(scatter.factors[j], self.columns[j].conj);
            }
        }
        let (zero, mut products) = (L::Pack::zeroed(), [Products::zeroed(); W]);
        let mut step = {
            #[inline(always)]
            |start: usize, is_ragged: bool| {
                let whole = Span::whole(start);
                // SAFETY: ragged packs are masked to the rows, but for `sums`, which is padded.
                unsafe {
                    let mut sums = if let Some(Scatter { sums, .. }) = scatter {
                        lanes.load(sums, whole)
                    } else {
                        zero
                    };
                    let used = if is_ragged { lanes.span(start, &all) } else { whole };
                    let x = if let Some(Gather { x, .. }) = gather {
                        lanes.load(x, used)
                    } else {
                        zero
                    };
                    for j in 0..W {
                        let span = if is_ragged { lanes.span(start, &self.rows[j]) } else { whole };
                        let column = lanes.load(self.columns[j], span);
                        if scatter.is_some() {
                            sums =
                                lanes.select(span, lanes.times_add(column, factors[j], sums), sums);
                        }
                        if gather.is_some() {
                            products[j] =
                                lanes.accumulate(products[j], column, lanes.select(span, x, zero));
                        }
                    }
                    if let Some(scatter) = scatter {
                        lanes.store(scatter.sums, whole, sums);
                    }
                }
            }
        };
        let mut start = if all.is_empty() { all.end } else { all.start - all.start % L::LEN };
        while start < all.end {
            if common.start <= start && start + L::LEN <= common.end {
                while start + L::LEN <= common.end {
                    step(start, false);
                    start += L::LEN;
                }
            } else {
                step(start, true);
                start += L::LEN;
            }
        }
        let mut totals = [T::ZERO; W];
        if let Some(gather) = gather {
            for j in 0..W {
                totals[j] = lanes.total(products[j], gather.conj);
            }
        }
        totals
    }
}
