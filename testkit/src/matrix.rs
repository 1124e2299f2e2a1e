//! The reference's one container.

use std::ops::Range;

use num_complex::Complex64;

use crate::Number;

/// The diagonals of a matrix that may hold anything but zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Band {
    /// How many there are under the main one.
    pub below: usize,
    /// How many there are over the main one.
    pub above: usize,
}

impl Band {
    /// A dense matrix.
    pub const ALL: Self = Self { below: usize::MAX, above: usize::MAX };
    /// A lower triangle.
    pub const LOWER: Self = Self { above: 0, ..Self::ALL };
    /// An upper triangle.
    pub const UPPER: Self = Self { below: 0, ..Self::ALL };

    /// The band of the transpose.
    pub fn t(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    /// Which of a matrix's `rows` are inside the band in column `col`.
    #[inline]
    pub fn rows_in(self, col: usize, rows: usize) -> Range<usize> {
        col.saturating_sub(self.above).min(rows)..self.below.saturating_add(col + 1).min(rows)
    }
}

/// A dense, triangular or banded matrix. A vector is one column.
#[derive(Clone, Debug)]
pub struct Matrix {
    shape: (usize, usize),
    band: Band,
    /// Each column's part of the band starts a multiple of this into `elements`.
    height: usize,
    elements: Vec<Complex64>,
}

impl Matrix {
    /// The matrix with `element(row, col)` inside `band`, asked for column by column.
    pub fn from_fn(
        (rows, cols): (usize, usize),
        band: Band,
        mut element: impl FnMut(usize, usize) -> Complex64,
    ) -> Self {
        let height = rows.min(band.below.saturating_add(band.above).saturating_add(1));
        let mut elements = Vec::with_capacity(height * cols);
        for col in 0..cols {
            elements.extend(band.rows_in(col, rows).map(|row| element(row, col)));
            elements.resize(height * (col + 1), Complex64::ZERO);
        }
        Self { shape: (rows, cols), band, height, elements }
    }

    /// A dense matrix, given column by column.
    ///
    /// # Panics
    /// Unless `elements` fills `shape` exactly.
    pub fn from_columns<T: Number>(shape: (usize, usize), elements: &[T]) -> Self {
        assert_eq!(elements.len(), shape.0 * shape.1, "the elements do not fill {shape:?}");
        Self::from_fn(shape, Band::ALL, |row, col| elements[row + col * shape.0].widen())
    }

    /// The identity, as a dense matrix.
    pub fn identity(order: usize) -> Self {
        Self::from_fn((order, order), Band::ALL, |row, col| f64::from(row == col).into())
    }

    /// Every element, column by column.
    pub fn to_vec<T: Number>(&self) -> Vec<T> {
        self.within(Band::ALL).elements.into_iter().map(T::narrow).collect()
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The diagonals that it stores.
    pub fn band(&self) -> Band {
        self.band
    }

    /// Element (`row`, `col`), which is zero outside the band.
    #[inline]
    pub fn get(&self, row: usize, col: usize) -> Complex64 {
        self.position(row, col).map_or(Complex64::ZERO, |position| self.elements[position])
    }

    /// Changes element (`row`, `col`).
    ///
    /// # Panics
    /// If it is outside the band.
    pub fn set(&mut self, row: usize, col: usize, value: Complex64) {
        let position = self.position(row, col).expect("the element is inside the band");
        self.elements[position] = value;
    }

    /// The rows of column `col` that are inside the band, and their elements.
    #[inline]
    pub fn column(&self, col: usize) -> (Range<usize>, &[Complex64]) {
        let rows = self.band.rows_in(col, self.shape.0);
        (rows.clone(), &self.elements[col * self.height..][..rows.len()])
    }

    /// The row, column and value of each element inside the band, column by column.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, Complex64)> {
        (0..self.shape.1).flat_map(|col| {
            let (rows, values) = self.column(col);
            rows.zip(values).map(move |(row, &value)| (row, col, value))
        })
    }

    /// Whether no element is a NaN or an infinity.
    pub fn is_finite(&self) -> bool {
        self.elements.iter().all(|value| value.is_finite())
    }

    /// The largest `|re| + |im|` that is not a NaN.
    pub fn largest(&self) -> f64 {
        self.elements.iter().map(Complex64::l1_norm).fold(0.0, f64::max)
    }

    /// The matrix with `change(row, col, value)` for each element inside the band.
    pub fn map(&self, mut change: impl FnMut(usize, usize, Complex64) -> Complex64) -> Self {
        Self::from_fn(self.shape, self.band, |row, col| change(row, col, self.get(row, col)))
    }

    /// The same elements in another band.
    pub fn within(&self, band: Band) -> Self {
        Self::from_fn(self.shape, band, |row, col| self.get(row, col))
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        Self::from_fn((self.shape.1, self.shape.0), self.band.t(), |row, col| self.get(col, row))
    }

    /// The complex conjugate.
    pub fn conj(&self) -> Self {
        self.map(|_, _, value| value.conj())
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Self {
        self.t().conj()
    }

    /// The same matrix with ones for a diagonal.
    pub fn unit_diagonal(&self) -> Self {
        self.map(|row, col, value| if row == col { Complex64::ONE } else { value })
    }

    /// The symmetric matrix that this triangle stands for.
    pub fn symmetric(&self) -> Self {
        self.mirrored(|value| value)
    }

    /// The Hermitian matrix that this triangle stands for, ignoring its diagonal's imaginary part.
    pub fn hermitian(&self) -> Self {
        self.map(|row, col, value| if row == col { value.re.into() } else { value })
            .mirrored(|value| value.conj())
    }

    fn mirrored(&self, mirror: impl Fn(Complex64) -> Complex64) -> Self {
        let width = self.band.below.max(self.band.above);
        Self::from_fn(self.shape, Band { below: width, above: width }, |row, col| {
            match self.position(row, col) {
                Some(position) => self.elements[position],
                None => mirror(self.get(col, row)),
            }
        })
    }

    #[inline]
    fn position(&self, row: usize, col: usize) -> Option<usize> {
        assert!(row < self.shape.0 && col < self.shape.1, "the element is outside the matrix");
        let rows = self.band.rows_in(col, self.shape.0);
        rows.contains(&row).then(|| col * self.height + row - rows.start)
    }
}
