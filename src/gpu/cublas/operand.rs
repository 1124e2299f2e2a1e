//! Operands in the terms that cuBLAS takes, packed first where there are none.

use ferroblas_cublas_sys::{
    cublasDiagType_t, cublasFillMode_t, cublasOperation_t, cublasSideMode_t,
};
use ferroblas_kernels::batched::Addresses;
use ferroblas_kernels::{Layout, Mat, Storage, Structure};

use crate::cuda::Allocation;
use crate::gpu::{Call, Held};
use crate::op::{Compact, Role};
use crate::{Element, Result};

pub const AS_IS: cublasOperation_t = cublasOperation_t::CUBLAS_OP_N;
pub const TRANSPOSE: cublasOperation_t = cublasOperation_t::CUBLAS_OP_T;
pub const ADJOINT: cublasOperation_t = cublasOperation_t::CUBLAS_OP_C;
pub const LEFT: cublasSideMode_t = cublasSideMode_t::CUBLAS_SIDE_LEFT;
pub const RIGHT: cublasSideMode_t = cublasSideMode_t::CUBLAS_SIDE_RIGHT;

/// A coefficient with the alignment of cuBLAS's complex types. Its start is also its real part.
#[repr(C, align(16))]
pub struct Aligned<T>(pub T);

impl<T> Aligned<T> {
    pub fn ptr(&self) -> *const T {
        &self.0
    }
}

/// The leading dimension, if `layout` is column-major BLAS storage. Conjugation is not considered.
#[inline]
fn leading_dimension(layout: &Layout) -> Option<i64> {
    let Layout { rows, cols, below, above, .. } = *layout;
    let (least, ld) = match layout.storage() {
        Storage::Dense | Storage::Triangle => (rows.len.max(1), cols.stride),
        Storage::Banded => (below + above + 1, cols.stride + 1),
        Storage::Packed => {
            let usual = Layout::packed(rows.len, layout.is_lower(), 1);
            return ((rows, cols) == (usual.rows, usual.cols)).then_some(0);
        }
    };
    let ld = if cols.len <= 1 || rows.len == 0 { least as isize } else { ld };
    (rows.steps_by(1) && ld >= least as isize).then_some(ld as i64)
}

/// Whether cuBLAS can read `layout` as it is, with no flag.
#[inline]
pub fn is_column_major(layout: &Layout) -> bool {
    !layout.conj && leading_dimension(layout).is_some()
}

/// Whether cuBLAS can read `layout` as it is, given a transposition flag.
#[inline]
pub fn is_addressable(layout: &Layout) -> bool {
    is_column_major(layout) || leading_dimension(&layout.transposed()).is_some()
}

/// Whether an output is best handed to cuBLAS as its transpose.
#[inline]
pub fn prefers_transpose(layout: &Layout) -> bool {
    !is_column_major(layout) && is_column_major(&layout.transposed())
}

/// A matrix as cuBLAS takes it: column-major BLAS storage, and a flag.
pub struct Stored<'m, T> {
    pub mat: Held<'m, T>,
    /// Whether the storage is that of `mat`'s transpose.
    is_turned: bool,
    pub flag: cublasOperation_t,
    pub ld: i64,
}

impl<'m, T: Element> Stored<'m, T> {
    /// `mat` as it is, unless it is conjugated or not column-major.
    #[inline]
    fn direct(mat: Held<'m, T>) -> Option<Self> {
        let ld = leading_dimension(&mat.layout).filter(|_| !mat.layout.conj)?;
        Some(Self { mat, is_turned: false, flag: AS_IS, ld })
    }

    fn temporary(mat: Held<'m, T>) -> Self {
        Self::direct(mat).expect("temporary matrices are column-major")
    }

    /// The memory of `mat`, if that holds its transpose by columns.
    fn turned(mat: &'m Mat<T>, flag: cublasOperation_t) -> Option<Self> {
        let ld = leading_dimension(&mat.layout.transposed())?;
        Some(Self { mat: Held::Borrowed(mat), is_turned: true, flag, ld })
    }

    /// That of the storage.
    #[inline]
    pub fn layout(&self) -> Layout {
        if self.is_turned { self.mat.layout.transposed() } else { self.mat.layout }
    }

    /// The start of the storage, which for a band is before element (0, 0).
    #[inline]
    pub fn ptr(&self) -> *mut T {
        let banded = self.mat.layout.storage() == Storage::Banded;
        self.mat.origin.wrapping_sub(if banded { self.layout().above } else { 0 })
    }

    #[inline]
    pub fn fill(&self) -> cublasFillMode_t {
        if self.layout().is_lower() {
            cublasFillMode_t::CUBLAS_FILL_MODE_LOWER
        } else {
            cublasFillMode_t::CUBLAS_FILL_MODE_UPPER
        }
    }

    pub fn diagonal(&self) -> cublasDiagType_t {
        match self.mat.layout.structure {
            Structure::UnitDiagonal => cublasDiagType_t::CUBLAS_DIAG_UNIT,
            _ => cublasDiagType_t::CUBLAS_DIAG_NON_UNIT,
        }
    }

    /// The number of diagonals beside the main one in a banded triangle.
    pub fn bandwidth(&self) -> usize {
        self.mat.layout.below.max(self.mat.layout.above)
    }
}

/// A column with a positive stride. Given a negative one, several cuBLAS routines do nothing.
pub struct Strided<'m, T> {
    pub mat: Held<'m, T>,
    pub inc: i64,
}

impl<'m, T: Element> Strided<'m, T> {
    fn new(mat: Held<'m, T>) -> Self {
        Self { inc: if mat.rows() > 1 { mat.layout.rows.stride as i64 } else { 1 }, mat }
    }

    pub fn ptr(&self) -> *mut T {
        self.mat.origin
    }
}

fn is_forward(layout: &Layout) -> bool {
    !layout.conj && (layout.rows.len <= 1 || layout.rows.stride > 0)
}

/// The distance between a batch's matrices, if cuBLAS can take it as one.
pub fn batch_stride<T: Element>(mat: &Mat<T>) -> Option<i64> {
    (mat.list.is_null() && mat.layout.batch.stride >= 0).then_some(mat.layout.batch.stride as i64)
}

/// The addresses of a batch's matrices, in device memory.
pub struct Table<T> {
    pub ptr: *const *mut T,
    _memory: Option<Allocation>,
}

impl Call<'_> {
    /// An input to a routine that takes no flag for it.
    #[inline]
    pub(super) fn column_major<'m, T: Element>(&self, mat: &'m Mat<T>) -> Result<Stored<'m, T>> {
        match Stored::direct(Held::Borrowed(mat)) {
            Some(stored) => Ok(stored),
            None => self.pack(mat).map(Stored::temporary),
        }
    }

    /// An input to a routine that takes a transposition flag for it.
    #[inline]
    pub(super) fn flagged<'m, T: Element>(&self, mat: &'m Mat<T>) -> Result<Stored<'m, T>> {
        let flag = if mat.layout.conj { ADJOINT } else { TRANSPOSE };
        match Stored::direct(Held::Borrowed(mat)).or_else(|| Stored::turned(mat, flag)) {
            Some(stored) => Ok(stored),
            None => self.pack(mat).map(Stored::temporary),
        }
    }

    /// A symmetric or Hermitian input, by whichever triangle needs no packing.
    pub(super) fn mirrored<'m, T: Element>(&self, mat: &'m Mat<T>) -> Result<Stored<'m, T>> {
        let is_other_conjugated = mat.layout.conj != (mat.layout.structure == Structure::Hermitian);
        let other = Stored::turned(mat, AS_IS).filter(|_| !is_other_conjugated);
        other.map_or_else(|| self.column_major(mat), Ok)
    }

    pub(super) fn strided<'m, T: Element>(&self, mat: &'m Mat<T>) -> Result<Strided<'m, T>> {
        Ok(Strided::new(if is_forward(&mat.layout) {
            Held::Borrowed(mat)
        } else {
            self.pack(mat)?
        }))
    }

    /// Lets `write` have `mat`, or a column-major stand-in.
    #[inline]
    pub(super) fn with_column_major<T: Element>(
        &self,
        mat: &Mat<T>,
        role: Role,
        write: impl FnOnce(&Stored<T>) -> Result<()>,
    ) -> Result<()> {
        let output = match Stored::direct(Held::Borrowed(mat)) {
            Some(stored) => stored,
            None => Stored::temporary(self.output_for(mat, role)?),
        };
        write(&output)?;
        self.put_back(&output.mat, mat)
    }

    /// Lets `write` have the column `mat`, or a stand-in with a positive stride.
    pub(super) fn with_strided<T: Element>(
        &self,
        mat: &Mat<T>,
        role: Role,
        write: impl FnOnce(&Strided<T>) -> Result<()>,
    ) -> Result<()> {
        let is_usable = is_forward(&mat.layout);
        let output =
            Strided::new(if is_usable { Held::Borrowed(mat) } else { self.output_for(mat, role)? });
        write(&output)?;
        self.put_back(&output.mat, mat)
    }

    #[cold]
    fn output_for<T: Element>(&self, mat: &Mat<T>, role: Role) -> Result<Held<'static, T>> {
        if role == Role::Overwrite {
            self.temporary(Compact::like(mat.layout))
        } else {
            self.pack(mat)
        }
    }

    #[inline]
    fn put_back<T: Element>(&self, output: &Held<T>, mat: &Mat<T>) -> Result<()> {
        if matches!(output, Held::Temporary(_)) { self.copy(**output, *mat) } else { Ok(()) }
    }

    pub(super) fn table<T: Element>(&self, mat: Mat<T>) -> Result<Table<T>> {
        if !mat.list.is_null() && mat.origin.is_null() {
            return Ok(Table { ptr: mat.list, _memory: None });
        }
        let memory = self.allocate::<u64>(mat.count())?;
        self.launch(&Addresses::new(mat, memory.address()))?;
        Ok(Table { ptr: memory.address(), _memory: Some(memory) })
    }
}
