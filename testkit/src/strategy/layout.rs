//! How the elements of an operand lie in memory.

use proptest::bool::weighted;
use proptest::prelude::*;

/// Which index changes fastest in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// The row, then the column, then the matrix.
    ColumnMajor,
    /// The column, then the row, then the matrix.
    RowMajor,
    /// The matrix, then the row, then the column.
    Interleaved,
}

/// A way of laying out a batch of matrices of any shape. A vector is one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The order of the axes.
    pub nesting: Nesting,
    /// Unused elements after each step of the fastest, the middle and the slowest index.
    pub padding: [usize; 3],
    /// Whether the stride of the row, the column and the matrix index is negative.
    pub reversed: [bool; 3],
    /// Whether the stride of the row, the column and the matrix index is zero.
    pub broadcast: [bool; 3],
    /// Unused elements at the start, which decide the alignment.
    pub offset: usize,
    /// Whether there is room on both sides. With it a test sees writes out of bounds; without it a
    /// memory checker sees reads.
    pub guarded: bool,
}

/// Where the elements of one shape are in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Rows, columns and matrices.
    pub shape: [usize; 3],
    /// The step of each index, in elements.
    pub strides: [isize; 3],
    /// The position of the element with index 0.
    pub first: usize,
    /// The lowest position of any element.
    pub lowest: usize,
    /// The length of the buffer.
    pub len: usize,
}

impl Layout {
    /// Column-major with no gaps, at the buffer's own alignment.
    pub const CONTIGUOUS: Self = Self {
        nesting: Nesting::ColumnMajor,
        padding: [0; 3],
        reversed: [false; 3],
        broadcast: [false; 3],
        offset: 0,
        guarded: true,
    };

    /// A guard's length, which keeps any alignment that wide loads ask for.
    const GUARD: usize = 64;

    /// Column-major or row-major, with no gaps and aligned.
    pub fn contiguous() -> impl Strategy<Value = Self> + Clone {
        let nesting = prop_oneof![3 => Just(Nesting::ColumnMajor), 1 => Just(Nesting::RowMajor)];
        (nesting, weighted(0.7)).prop_map(|(nesting, guarded)| Self {
            nesting,
            guarded,
            ..Self::CONTIGUOUS
        })
    }

    /// Any layout of an input; see [`writable`](Self::writable).
    pub fn any() -> impl Strategy<Value = Self> + Clone {
        let nesting = prop_oneof![
            6 => Just(Nesting::ColumnMajor),
            4 => Just(Nesting::RowMajor),
            1 => Just(Nesting::Interleaved),
        ];
        let gap = |none, max: usize| prop_oneof![none => Just(0), 1 => 1..=max];
        let padding = [gap(4, 2), gap(1, 8), gap(1, 8)];
        (nesting, padding, [weighted(0.15); 3], [weighted(0.08); 3], gap(1, 7), weighted(0.7))
            .prop_map(|(nesting, padding, reversed, broadcast, offset, guarded)| Self {
                nesting,
                padding,
                reversed,
                broadcast,
                offset,
                guarded,
            })
    }

    /// The same layout with no two elements in one place.
    pub fn writable(self) -> Self {
        Self { broadcast: [false; 3], ..self }
    }

    /// Lays out `shape`: rows, columns and matrices.
    pub fn place(self, shape: [usize; 3]) -> Placement {
        let fastest_first = match self.nesting {
            Nesting::ColumnMajor => [0, 1, 2],
            Nesting::RowMajor => [1, 0, 2],
            Nesting::Interleaved => [2, 0, 1],
        };
        let guard = if self.guarded { Self::GUARD } else { 0 };
        let lowest = guard + self.offset;
        let (mut strides, mut first, mut span, mut step) = ([0; 3], lowest, 1, 1);
        for (axis, padding) in fastest_first.into_iter().zip(self.padding) {
            if !self.broadcast[axis] {
                step += padding;
                let reach = step * shape[axis].saturating_sub(1);
                strides[axis] = if self.reversed[axis] { -(step as isize) } else { step as isize };
                first += if self.reversed[axis] { reach } else { 0 };
                (span, step) = (span + reach, step * shape[axis].max(1));
            }
        }
        let span = if shape.contains(&0) { 0 } else { span };
        Placement { shape, strides, first, lowest, len: lowest + span + guard }
    }
}

impl Placement {
    /// The position in the buffer of the element with this row, column and matrix index.
    #[inline]
    pub fn position(&self, [row, col, matrix]: [usize; 3]) -> usize {
        let [down, across, next] = self.strides;
        let offset = row as isize * down + col as isize * across + matrix as isize * next;
        self.first.strict_add_signed(offset)
    }
}
