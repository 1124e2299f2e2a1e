//! Substitution in one warp, with a lower triangular tile in shared memory.
//!
//! Each unknown waits for the one before, so what counts is the length of that chain. A lane has
//! [`ROWS`] neighbouring rows, which makes only every `ROWS`-th link a shuffle. The first attempt
//! has no other link than a multiplication: it takes reciprocals for divisions, and zeros for
//! elements that are not stored. That is wrong only where it leaves something that is not finite,
//! and then the tile is solved again, with true divisions and only the stored elements.
//!
//! No block is inverted, so this is as backward stable as any substitution.

use core::array;

use crate::{Element, Real, Scalar, Thread, WARP};

/// The rows of a lane. Four are no faster: they halve the blocks that fetch the matrix.
pub const ROWS: usize = 2;
/// The order of the tile.
pub const SIDE: u32 = WARP * ROWS as u32;

/// The pairs of lanes of which the first is not before the second.
const PAIRS: u32 = WARP * (WARP + 1) / 2;
/// An element for each of the [`PAIRS`], and a zero.
const PLANE: u32 = PAIRS + 1;

/// The elements in the rows of one lane and the columns of another, by columns.
type Block<T> = [[T; ROWS]; ROWS];

/// A lane's part of a tile that is at the start of shared memory.
pub struct Diagonal<T> {
    /// Of its diagonal elements; NaN where one is too extreme to have an accurate reciprocal.
    reciprocals: [T; ROWS],
}

/// The place in a plane of `lane`'s rows and `source`'s columns. Lanes are neighbours there.
#[inline(always)]
fn pair(lane: u32, source: u32) -> u32 {
    source * (2 * WARP - 1 - source) / 2 + lane
}

/// The block at `place`, which has an element in each plane.
#[inline(always)]
unsafe fn block<T: Scalar>(thread: impl Thread, place: u32) -> Block<T> {
    let at = |row: usize, col: usize| (col * ROWS + row) as u32 * PLANE + place;
    // SAFETY: the caller has stored the tile.
    array::from_fn(|col| array::from_fn(|row| unsafe { thread.load_shared(at(row, col)) }))
}

impl<T: Scalar> Diagonal<T> {
    /// The elements of shared memory that a tile takes.
    pub const SHARED: u32 = (ROWS * ROWS) as u32 * PLANE;

    /// Stores an element of the tile, which is zero where the matrix has none.
    ///
    /// # Safety
    /// The block does so once for each element of the square.
    #[inline(always)]
    pub unsafe fn store(thread: impl Thread, row: u32, col: u32, element: T) {
        let [[lane, row], [source, col]] =
            [row, col].map(|it| [it / ROWS as u32, it % ROWS as u32]);
        // Of the zeros above the diagonal, one block is kept for all.
        let place = if lane >= source { pair(lane, source) } else { PAIRS };
        if lane >= source || source == 1 {
            // SAFETY: the caller's.
            unsafe { thread.store_shared((col * ROWS as u32 + row) * PLANE + place, element) };
        }
    }

    /// Prepares the first warp; to the others it is of no use.
    ///
    /// # Safety
    /// The tile was stored before the last barrier.
    #[inline(always)]
    pub unsafe fn new(thread: impl Thread) -> Self {
        let (lane, limit) = (thread.index(), T::Real::LARGE * T::Real::LARGE);
        let mut reciprocals = [T::ZERO; ROWS];
        if lane < WARP {
            // SAFETY: the caller's.
            let own: Block<T> = unsafe { block(thread, pair(lane, lane)) };
            reciprocals = array::from_fn(|row| match own[row][row] {
                it if it.abs1() < limit && it.abs1() > T::Real::ONE / limit => T::ONE.divide(it),
                _ => T::from_real(T::Real::from_f64(f64::NAN)),
            });
        }
        Self { reciprocals }
    }

    /// This lane's unknowns, given its right-hand sides. The matrix has `len` rows, and `reach`
    /// diagonals under the main one; the tile continues it as the identity, and `rest` with zeros.
    ///
    /// # Safety
    /// The whole first warp calls this, with the tile still in place.
    #[inline(always)]
    pub unsafe fn solve(
        &self,
        thread: impl Thread,
        rest: [T; ROWS],
        len: u32,
        reach: u32,
    ) -> [T; ROWS] {
        let lanes = len.div_ceil(ROWS as u32);
        let multiply = |value: T, row: usize, _| value * self.reciprocals[row];
        // SAFETY: the caller's.
        unsafe {
            let x = substitute::<T, 2>(thread, rest, lanes, multiply, |_| true);
            // Every lane has multiplied every unknown into its rows, if only by zero, so all of
            // them find a NaN or an infinity if any does.
            let is_finite = |part: T::Real| part.abs() < T::Real::from_f64(f64::INFINITY);
            if is_finite(x[0].re()) & is_finite(x[0].im()) {
                return x;
            }
            let divide = |value: T, _, diagonal: T| value.divide(diagonal);
            substitute::<T, 1>(thread, rest, lanes, divide, |under| {
                (1..=reach as i32).contains(&under)
            })
        }
    }
}

/// Takes the unknowns of each of the first `lanes` lanes out of the others, `UNROLLED` lanes a
/// turn.
///
/// `quotient` divides a value by the diagonal element of one of this lane's rows, and `counts` says
/// whether to use an element that is so far under the diagonal.
#[inline(always)]
unsafe fn substitute<T: Scalar, const UNROLLED: u32>(
    thread: impl Thread,
    mut rest: [T; ROWS],
    lanes: u32,
    quotient: impl Fn(T, usize, T) -> T,
    counts: impl Fn(i32) -> bool,
) -> [T; ROWS] {
    let lane = thread.index();
    // SAFETY: the caller has stored the tile.
    let at = |place| unsafe { block::<T>(thread, place) };
    let own = at(pair(lane, lane));
    // The result is right once the lanes before this one have been taken out.
    let solve_own = |mut x: [T; ROWS]| {
        for col in 0..ROWS {
            x[col] = quotient(x[col], col, own[col][col]);
            for row in col + 1..ROWS {
                if counts((row - col) as i32) {
                    x[row] = (-own[col][row]).fma(x[col], x[row]);
                }
            }
        }
        x
    };
    let coupling = |source: u32| at(if lane > source { pair(lane, source) } else { PAIRS });
    let (mut source, mut next) = (0, coupling(0));
    while source < lanes {
        for _ in 0..UNROLLED {
            let block = core::mem::replace(&mut next, coupling(source + 1));
            let x = solve_own(rest).map(|x| thread.shuffle(x, source));
            // Nothing counts in a lane's own block, which `solve_own` sees to.
            let under =
                if lane > source { (lane - source) as i32 * ROWS as i32 } else { -(SIDE as i32) };
            for (col, column) in block.iter().enumerate() {
                for (row, &element) in column.iter().enumerate() {
                    if counts(under + row as i32 - col as i32) {
                        rest[row] = (-element).fma(x[col], rest[row]);
                    }
                }
            }
            source += 1;
        }
    }
    solve_own(rest)
}
