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
#[inline(always)]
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
#[inline(always)]
pub fn is_column_major(layout: &Layout) -> bool {
    !layout.conj && leading_dimension(layout).is_some()
}

/// Whether cuBLAS can read `layout` as it is, given a transposition flag.
#[inline(always)]
pub fn is_addressable(layout: &Layout) -> bool {
    is_column_major(layout) || leading_dimension(&layout.transposed()).is_some()
}

/// Whether an output is best handed to cuBLAS as its transpose.
#[inline(always)]
pub fn prefers_transpose(layout: &Layout) -> bool {
    !is_column_major(layout) && is_column_major(&layout.transposed())
}

/// A matrix in column-major BLAS storage, and the flag that makes it the operand.
pub struct Stored<T> {
    pub mat: Held<T>,
    pub flag: cublasOperation_t,
    pub ld: i64,
}

impl<T: Element> Stored<T> {
    #[inline(always)]
    fn new(mat: Held<T>, flag: cublasOperation_t) -> Self {
        Self { ld: leading_dimension(&mat.layout).expect("the matrix is column-major"), mat, flag }
    }

    /// The start of the storage, which for a band is before element (0, 0).
    pub fn ptr(&self) -> *mut T {
        let banded = self.mat.layout.storage() == Storage::Banded;
        self.mat.origin.wrapping_sub(if banded { self.mat.layout.above } else { 0 })
    }

    pub fn fill(&self) -> cublasFillMode_t {
        if self.mat.layout.is_lower() {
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
pub struct Strided<T> {
    pub mat: Held<T>,
    pub inc: i64,
}

impl<T: Element> Strided<T> {
    fn new(mat: Held<T>) -> Self {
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
    #[inline(always)]
    pub(super) fn column_major<T: Element>(&self, mat: Mat<T>) -> Result<Stored<T>> {
        let mat = if is_column_major(&mat.layout) { Held::from(mat) } else { self.pack(mat)? };
        Ok(Stored::new(mat, AS_IS))
    }

    /// An input to a routine that takes a transposition flag for it.
    #[inline(always)]
    pub(super) fn flagged<T: Element>(&self, mat: Mat<T>) -> Result<Stored<T>> {
        let turned = Mat { layout: Layout { conj: false, ..mat.layout.transposed() }, ..mat };
        if is_column_major(&mat.layout) || !is_column_major(&turned.layout) {
            return self.column_major(mat);
        }
        Ok(Stored::new(turned.into(), if mat.layout.conj { ADJOINT } else { TRANSPOSE }))
    }

    /// A symmetric or Hermitian input, by whichever triangle needs no packing.
    pub(super) fn mirrored<T: Element>(&self, mat: Mat<T>) -> Result<Stored<T>> {
        let other = mat.mirrored_as(mat.layout.structure);
        self.column_major(if is_column_major(&other.layout) { other } else { mat })
    }

    pub(super) fn strided<T: Element>(&self, mat: Mat<T>) -> Result<Strided<T>> {
        Ok(Strided::new(if is_forward(&mat.layout) { mat.into() } else { self.pack(mat)? }))
    }

    /// Lets `write` have `mat`, or a column-major stand-in.
    #[inline(always)]
    pub(super) fn with_column_major<T: Element>(
        &self,
        mat: Mat<T>,
        role: Role,
        write: impl FnOnce(Stored<T>) -> Result<()>,
    ) -> Result<()> {
        self.with_output(
            mat,
            role,
            is_column_major(&mat.layout),
            #[inline(always)]
            |mat| write(Stored::new(mat.into(), AS_IS)),
        )
    }

    /// Lets `write` have the column `mat`, or a stand-in with a positive stride.
    pub(super) fn with_strided<T: Element>(
        &self,
        mat: Mat<T>,
        role: Role,
        write: impl FnOnce(Strided<T>) -> Result<()>,
    ) -> Result<()> {
        self.with_output(mat, role, is_forward(&mat.layout), |mat| write(Strided::new(mat.into())))
    }

    #[inline(always)]
    fn with_output<T: Element>(
        &self,
        mat: Mat<T>,
        role: Role,
        usable: bool,
        write: impl FnOnce(Mat<T>) -> Result<()>,
    ) -> Result<()> {
        let output = match role {
            _ if usable => Held::from(mat),
            Role::Overwrite => self.scratch(Compact::like(mat.layout))?,
            _ => self.pack(mat)?,
        };
        write(*output)?;
        if usable { Ok(()) } else { self.copy(*output, mat) }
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
