//! Cutting the output of a product into blocks for threads.
//!
//! A thread reads a whole row of A and column of B for each of its own, so the best blocks are square.

use std::ops::Range;

use ferroblas_kernels::Mat;

use super::tile::COLS;
use crate::cpu::simd::padded;
use crate::cpu::threads::{Team, part};
use crate::{Result, Scalar};

/// Reading a row of A or a column of B takes about as long as computing this many elements of C.
const READING: usize = 16;

/// Calls `work` with the rows and columns of blocks that make up the dense `c`.
pub(super) fn share_rectangle<T: Scalar>(
    c: &Mat<T>,
    team: Team,
    work: impl Fn(Range<usize>, Range<usize>) -> Result<()> + Sync,
) -> Result<()> {
    let ((rows, cols), [height, width]) = (c.layout.shape(), granules(c));
    let block = |share: usize, (down, across): (usize, usize)| {
        (part(share % down, down, rows, height), part(share / down, across, cols, width))
    };
    let time = |&grid: &_| {
        let (rows, cols) = block(0, grid);
        (rows.len() + READING) * (cols.len() + READING)
    };
    let grids = (1..=team.size.min(rows.div_ceil(height)))
        .map(|down| (down, (team.size / down).min(cols.div_ceil(width))));
    let grid = grids.min_by_key(time).expect("C is not empty");
    let work = |share| {
        let (rows, cols) = block(share, grid);
        work(rows, cols)
    };
    team.first(grid.0 * grid.1).reduce(work, Result::and)
}

/// Calls `work` with the rows and columns of blocks that make up the lower triangle `c`. A block either
/// lies below the diagonal or is a square on it.
///
/// The rows are cut into strips for 1, 3, 5, … threads, which then have blocks twice as high as wide.
pub(super) fn share_triangle<T: Scalar>(
    c: &Mat<T>,
    team: Team,
    work: impl Fn(Range<usize>, Range<usize>) -> Result<()> + Sync,
) -> Result<()> {
    let (order, [height, width]) = (c.rows(), granules(c));
    let side = height.max(width);
    let team = team.first((order / side).max(1).saturating_pow(2));
    let nearest = |at: usize, granule: usize| (at + granule / 2) / granule * granule;
    // The order of the triangle at the top that holds so many shares.
    let top = |shares: usize| match order as f64 * (shares as f64 / team.size as f64).sqrt() {
        _ if shares == team.size => order,
        exact => nearest(exact as usize, side).min(order),
    };
    let blocks = |share: usize| {
        let strip = share.isqrt().pow(2)..(share.isqrt() + 1).pow(2).min(team.size);
        let rows = top(strip.start)..top(strip.end);
        // The last share has the triangle, which counts as half of its columns.
        let left = |share: usize| match (share - strip.start) * rows.start.midpoint(rows.end) {
            _ if share == strip.end => rows.start,
            scaled => nearest(scaled / strip.len(), width).min(rows.start),
        };
        let on_diagonal = if share + 1 == strip.end { rows.clone() } else { 0..0 };
        [left(share)..left(share + 1), on_diagonal]
            .into_iter()
            .filter(|cols| !rows.is_empty() && !cols.is_empty())
            .try_for_each(|cols| work(rows.clone(), cols))
    };
    team.reduce(blocks, Result::and)
}

/// Blocks start at multiples of these rows and columns, which keeps packs and tiles whole.
fn granules<T: Scalar>(c: &Mat<T>) -> [usize; 2] {
    if c.layout.is_row_major() { [COLS, padded::<T>(1)] } else { [padded::<T>(1), COLS] }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use ferroblas_kernels::Layout;
    use rayon::ThreadPoolBuilder;

    use super::*;
    use crate::cpu::threads::{Cost, Threads};

    type Block = (Range<usize>, Range<usize>);

    /// Calls `check` with teams of many sizes, and a function that gives the blocks of a matrix.
    fn with_teams(check: impl Fn(usize, &dyn Fn(Mat<f32>, bool) -> Vec<Block>) + Sync) {
        ThreadPoolBuilder::new().num_threads(26).build().unwrap().install(|| {
            for size in 1..=26 {
                let team = Threads::POOL.team(Cost::streaming::<f32>(usize::MAX), size);
                check(size, &|c, is_triangle| {
                    let blocks = Mutex::new(Vec::new());
                    let note = |rows, cols| {
                        blocks.lock().unwrap().push((rows, cols));
                        Ok(())
                    };
                    let share = if is_triangle { share_triangle } else { share_rectangle };
                    share(&c, team, note).unwrap();
                    blocks.into_inner().unwrap()
                });
            }
        });
    }

    fn matrix(rows: usize, cols: usize) -> Mat<f32> {
        Mat::new(std::ptr::null_mut(), Layout::column_major(rows, cols, 1))
    }

    #[test]
    fn each_element_is_in_one_block() {
        with_teams(|size, blocks_of| {
            for (m, n) in [(1, 1), (2, 90), (17, 17), (33, 33), (70, 3), (95, 95), (131, 131)] {
                for (c, is_triangle) in [matrix(m, n), matrix(n, m).t()]
                    .into_iter()
                    .flat_map(|c| [(c, false), (c, m == n)])
                {
                    let mut counts = vec![vec![0; n]; m];
                    for (rows, cols) in blocks_of(c, is_triangle) {
                        assert!(!rows.is_empty() && !cols.is_empty());
                        assert!(!is_triangle || rows == cols || cols.end <= rows.start);
                        for row in &mut counts[rows] {
                            row[cols.clone()].iter_mut().for_each(|count| *count += 1);
                        }
                    }
                    for (index, row) in counts.iter().enumerate() {
                        let stored = &row[..if is_triangle { index + 1 } else { n }];
                        assert!(stored.iter().all(|&count| count == 1), "{m}×{n} by {size}");
                    }
                }
            }
        });
    }

    #[test]
    fn no_block_of_a_large_matrix_is_much_more_than_its_share() {
        const ORDER: usize = 4000;
        with_teams(|size, blocks_of| {
            for is_triangle in [false, true] {
                let area = |(rows, cols): Block| {
                    (rows.len() * cols.len()) >> u32::from(is_triangle && rows == cols)
                };
                let blocks = blocks_of(matrix(ORDER, ORDER), is_triangle);
                let largest = blocks.into_iter().map(area).max().unwrap();
                let even = ((ORDER * ORDER) >> u32::from(is_triangle)) / size;
                assert!(largest <= even + even / 8, "{largest} for {even}, by {size}");
            }
        });
    }
}
