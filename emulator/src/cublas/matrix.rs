//! One accessor for every operand, written from cuBLAS's description of its storage schemes.
//!
//! It shares nothing with the layouts of ferroblas, so that a mistake in them cannot cancel out.

use std::marker::PhantomData;
use std::ops::Range;

pub use ferroblas_cublas_sys::{
    cublasDiagType_t as Diag, cublasFillMode_t as Fill, cublasOperation_t as Op,
    cublasSideMode_t as Side,
};
use ferroblas_kernels::{Real, Scalar};
use half::{bf16, f16};

use super::check_elements;
use crate::error::{Result, refuse, require};

/// A bandwidth that leaves nothing out.
const ALL: usize = usize::MAX / 2;

#[derive(Clone, Copy)]
enum Storage {
    /// Element `i` of a column or of a diagonal is `i` steps from the first.
    Vector {
        step: isize,
    },
    Dense {
        ld: usize,
    },
    Banded {
        ld: usize,
    },
    Packed,
}

/// What a stored triangle says about the rest of the matrix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    UnitDiagonal,
    Symmetric,
    Hermitian,
}

/// How an element is kept in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Native,
    F16,
    Bf16,
}

/// An operand whose stored elements are known to be device memory.
#[derive(Clone, Copy)]
pub struct Matrix<T> {
    first: *mut u8,
    format: Format,
    storage: Storage,
    /// Rows and columns as stored.
    shape: (usize, usize),
    /// Stored diagonals below and above the main one.
    band: (usize, usize),
    form: Form,
    transposed: bool,
    conjugated: bool,
    element: PhantomData<T>,
}

/// A dimension, which may not be negative.
pub fn size(value: impl Into<i64>) -> Result<usize> {
    let value = value.into();
    require!(value >= 0, "a dimension is {value}");
    Ok(value as usize)
}

/// Whether a factor is on the left.
pub fn is_left(side: Side) -> Result<bool> {
    require!(matches!(side, Side::CUBLAS_SIDE_LEFT | Side::CUBLAS_SIDE_RIGHT));
    Ok(side == Side::CUBLAS_SIDE_LEFT)
}

impl Form {
    pub fn triangular(diag: Diag) -> Result<Self> {
        match diag {
            Diag::CUBLAS_DIAG_NON_UNIT => Ok(Self::Plain),
            Diag::CUBLAS_DIAG_UNIT => Ok(Self::UnitDiagonal),
            _ => refuse!(InvalidValue, "{diag:?} is not a kind of diagonal"),
        }
    }
}

fn triangle(fill: Fill, width: usize) -> Result<(usize, usize)> {
    match fill {
        Fill::CUBLAS_FILL_MODE_LOWER => Ok((width, 0)),
        Fill::CUBLAS_FILL_MODE_UPPER => Ok((0, width)),
        _ => refuse!(InvalidValue, "{fill:?} is not a triangle"),
    }
}

impl<T: Scalar> Matrix<T> {
    /// A column of `n` elements, or none if `n` is negative. Any increment will do, even 0.
    pub fn strided(x: *const T, n: i64, inc: i64) -> Result<Self> {
        // The pointer is to the lowest address, so a reversed vector starts at the other end.
        let first = x.wrapping_offset(((n.max(1) - 1) * (-inc).max(0)) as isize);
        let storage = Storage::Vector { step: inc as isize };
        Self::new(first.cast(), Format::Native, storage, (n.max(0) as usize, 1), (ALL, ALL))
    }

    /// A column, by the rules of Level 2.
    pub fn vector(x: *const T, n: i64, inc: i64) -> Result<Self> {
        require!(n >= 0 && inc != 0);
        Self::strided(x, n, inc)
    }

    /// The diagonal matrix of a vector.
    pub fn diagonal(x: *const T, n: i64, inc: i64) -> Result<Self> {
        Ok(Self { shape: (size(n)?, size(n)?), band: (0, 0), ..Self::strided(x, n, inc)? })
    }

    pub fn dense(a: *const T, m: i64, n: i64, ld: i64) -> Result<Self> {
        Self::operand(Op::CUBLAS_OP_N, a, m, n, ld)
    }

    /// `op(A)`, which is `m`×`n`.
    pub fn operand(op: Op, a: *const T, m: i64, n: i64, ld: i64) -> Result<Self> {
        Self::formatted(Format::Native, op, a.cast(), m, n, ld)
    }

    /// As [`Matrix::operand`], with elements in `format`.
    pub fn formatted(
        format: Format,
        op: Op,
        a: *const u8,
        m: i64,
        n: i64,
        ld: i64,
    ) -> Result<Self> {
        let (rows, cols) = if op == Op::CUBLAS_OP_N { (m, n) } else { (n, m) };
        require!(ld >= rows.max(1), "the leading dimension of {rows} rows is {ld}");
        let storage = Storage::Dense { ld: ld as usize };
        Self::new(a, format, storage, (size(rows)?, size(cols)?), (ALL, ALL))?.op(op)
    }

    pub fn banded(a: *const T, m: i64, n: i64, (kl, ku): (i64, i64), ld: i64) -> Result<Self> {
        require!(ld > kl + ku, "the leading dimension of {} diagonals is {ld}", kl + ku + 1);
        let storage = Storage::Banded { ld: ld as usize };
        Self::new(a.cast(), Format::Native, storage, (size(m)?, size(n)?), (size(kl)?, size(ku)?))
    }

    pub fn triangle(form: Form, fill: Fill, a: *const T, n: i64, ld: i64) -> Result<Self> {
        Ok(Self { form, band: triangle(fill, ALL)?, ..Self::dense(a, n, n, ld)? })
    }

    pub fn half_band(form: Form, fill: Fill, a: *const T, n: i64, k: i64, ld: i64) -> Result<Self> {
        let (kl, ku) = triangle(fill, size(k)?)?;
        Ok(Self { form, ..Self::banded(a, n, n, (kl as i64, ku as i64), ld)? })
    }

    pub fn packed(form: Form, fill: Fill, a: *const T, n: i64) -> Result<Self> {
        let (shape, band) = ((size(n)?, size(n)?), triangle(fill, ALL)?);
        Ok(Self { form, ..Self::new(a.cast(), Format::Native, Storage::Packed, shape, band)? })
    }

    fn new(
        first: *const u8,
        format: Format,
        storage: Storage,
        (rows, cols): (usize, usize),
        (below, above): (usize, usize),
    ) -> Result<Self> {
        let matrix = Self {
            first: first.cast_mut(),
            format,
            storage,
            shape: (rows, cols),
            band: (below, above),
            form: Form::Plain,
            transposed: false,
            conjugated: false,
            element: PhantomData,
        };
        if rows > 0 && cols > 0 {
            let last_col = (cols - 1).min(rows - 1 + above);
            let last_row = (rows - 1).min(last_col + below);
            let (start, end) = (matrix.slot(0, 0).addr(), matrix.slot(last_row, last_col).addr());
            let size = matrix.element_size();
            check_elements(start.min(end), start.abs_diff(end) / size + 1, size)?;
        }
        Ok(matrix)
    }

    pub fn op(self, op: Op) -> Result<Self> {
        match op {
            Op::CUBLAS_OP_N => Ok(self),
            Op::CUBLAS_OP_T => Ok(self.t()),
            Op::CUBLAS_OP_C => Ok(self.t().conj()),
            _ => refuse!(InvalidValue, "{op:?} is not an operation"),
        }
    }

    pub fn t(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    pub fn conj(self) -> Self {
        Self { conjugated: !self.conjugated, ..self }
    }

    /// The transpose, conjugated if `form` is Hermitian.
    pub fn mirror(self, form: Form) -> Self {
        if form == Form::Hermitian { self.t().conj() } else { self.t() }
    }

    /// The unit lower and the upper triangle of a dense matrix.
    pub fn factors(self) -> [Self; 2] {
        [Self { form: Form::UnitDiagonal, band: (ALL, 0), ..self }, Self { band: (0, ALL), ..self }]
    }

    pub fn form(&self) -> Form {
        self.form
    }

    pub fn rows(&self) -> usize {
        self.oriented(self.shape).0
    }

    pub fn cols(&self) -> usize {
        self.oriented(self.shape).1
    }

    pub fn is_lower(&self) -> bool {
        self.oriented(self.band).1 == 0
    }

    /// The columns of row `i` that are in memory, or on a unit diagonal.
    pub fn stored(&self, i: usize) -> Range<usize> {
        self.within(i, self.oriented(self.band))
    }

    /// The columns of row `i` that are not zero by structure.
    pub fn nonzero(&self, i: usize) -> Range<usize> {
        let width = self.band.0.max(self.band.1);
        match self.form {
            Form::Symmetric | Form::Hermitian => self.within(i, (width, width)),
            Form::Plain | Form::UnitDiagonal => self.stored(i),
        }
    }

    /// Element (`i`, `j`), which is one of [`Matrix::nonzero`].
    pub fn get(&self, i: usize, j: usize) -> T {
        let is_stored = self.stored(i).contains(&j);
        let value = match self.form {
            Form::UnitDiagonal if i == j => T::ONE,
            Form::Hermitian if i == j => self.load(i, j).without_im(),
            Form::Hermitian if !is_stored => self.load(j, i).conj(),
            Form::Symmetric if !is_stored => self.load(j, i),
            _ => self.load(i, j),
        };
        if self.conjugated { value.conj() } else { value }
    }

    /// Writes element (`i`, `j`), which is one of [`Matrix::stored`].
    pub fn set(&self, i: usize, j: usize, value: T) {
        let value = if self.form == Form::Hermitian && i == j { value.without_im() } else { value };
        let address = self.address(i, j);
        // SAFETY: every stored element was checked when the operand was made.
        unsafe {
            match self.format {
                Format::Native => *address.cast() = value,
                Format::F16 => *address.cast() = f16::from_f32(value.re().to_f64() as f32),
                Format::Bf16 => *address.cast() = bf16::from_f32(value.re().to_f64() as f32),
            }
        }
    }

    fn load(&self, i: usize, j: usize) -> T {
        let (address, widen) = (self.address(i, j), |value| T::from_real(T::Real::from_f64(value)));
        // SAFETY: every stored element was checked when the operand was made.
        unsafe {
            match self.format {
                Format::Native => *address.cast(),
                Format::F16 => widen(f16::to_f64(*address.cast())),
                Format::Bf16 => widen(bf16::to_f64(*address.cast())),
            }
        }
    }

    fn address(&self, i: usize, j: usize) -> *mut u8 {
        assert!(i < self.rows() && self.stored(i).contains(&j), "({i}, {j}) is not stored");
        let (i, j) = self.oriented((i, j));
        self.slot(i, j)
    }

    fn slot(&self, i: usize, j: usize) -> *mut u8 {
        let offset = match self.storage {
            Storage::Vector { step } => i as isize * step,
            Storage::Dense { ld } => (i + j * ld) as isize,
            Storage::Banded { ld } => (self.band.1 + i - j + j * ld) as isize,
            Storage::Packed if self.band.0 == 0 => (i + j * (j + 1) / 2) as isize,
            Storage::Packed => (i + j * (2 * self.shape.0 - j - 1) / 2) as isize,
        };
        self.first.wrapping_offset(offset * self.element_size() as isize)
    }

    fn element_size(&self) -> usize {
        if self.format == Format::Native { size_of::<T>() } else { size_of::<f16>() }
    }

    fn oriented(&self, (first, second): (usize, usize)) -> (usize, usize) {
        if self.transposed { (second, first) } else { (first, second) }
    }

    fn within(&self, i: usize, (below, above): (usize, usize)) -> Range<usize> {
        i.saturating_sub(below).min(self.cols())..(i + above + 1).min(self.cols())
    }
}
