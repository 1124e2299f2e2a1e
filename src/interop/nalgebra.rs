//! nalgebra's matrices and views of any strides.
//!
//! A type with one row or one column is a vector and nothing else, so that the form of an upload
//! needs no annotation.

use nalgebra::{
    DMatrix, DVector, Dim, Dyn, IsNotStaticOne, Matrix, RawStorage, RawStorageMut, U1, U2, U3, U4,
    U5, U6, ViewStorage, ViewStorageMut,
};

use super::host;
use crate::form::{self, Dense};
use crate::view::{input, output};
use crate::{Access, Element, View};

/// # Safety
/// `first` is the address of `a`, whose elements are borrowed for `'a` with access `A`.
unsafe fn view<'a, T: Element, F: Dense, A: Access, R: Dim, C: Dim>(
    first: *const T,
    a: &Matrix<T, R, C, impl RawStorage<T, R, C>>,
) -> View<'a, T, F, A> {
    let ((rows, cols), (down, across)) = (a.shape(), a.strides());
    let axes = [(rows, down as isize), (cols, across as isize)];
    let is_row = F::RANK == 1 && !C::is::<U1>();
    // SAFETY: the caller's; nalgebra's mutable views never overlap themselves.
    unsafe { host::view(first, &axes[usize::from(is_row)..][..F::RANK]) }
}

macro_rules! operands {
    ($([$($generics:tt)*] $rows:ty, $cols:ty as $form:ty;)*) => {$(
        // SAFETY: the view takes over the borrow.
        input!([S: RawStorage<T, $rows, $cols>, $($generics)*] &Matrix<T, $rows, $cols, S> as $form, |a| unsafe {
            view(a.as_ptr(), a)
        });
        input!([I: Dim, J: Dim, $($generics)*] Matrix<T, $rows, $cols, ViewStorage<'_, T, $rows, $cols, I, J>> as $form, |a| {
            // SAFETY: the view takes over the borrow.
            unsafe { view(a.as_ptr(), &a) }
        });
        // SAFETY: the view takes over the borrow.
        output!([S: RawStorageMut<T, $rows, $cols>, $($generics)*] &mut Matrix<T, $rows, $cols, S> as $form, |a| unsafe {
            view(a.as_mut_ptr(), a)
        });
        output!([I: Dim, J: Dim, $($generics)*] Matrix<T, $rows, $cols, ViewStorageMut<'_, T, $rows, $cols, I, J>> as $form, |a| {
            let mut a = a;
            // SAFETY: the view takes over the borrow.
            unsafe { view(a.as_mut_ptr(), &a) }
        });
    )*};
}

operands! {
    [R: Dim + IsNotStaticOne, C: Dim + IsNotStaticOne] R, C as form::Matrix;
    [R: Dim] R, U1 as form::Vector;
    // Rows of any width would overlap with columns, at 1×1.
    [] U1, Dyn as form::Vector;
    [] U1, U2 as form::Vector;
    [] U1, U3 as form::Vector;
    [] U1, U4 as form::Vector;
    [] U1, U5 as form::Vector;
    [] U1, U6 as form::Vector;
}

downloads! { to_nalgebra:
    /// A copy on the host. Waits for it.
    form::Vector => DVector<T>, |x| x.to_vec().map(DVector::from_vec);
    /// A copy on the host. Waits for it.
    form::Matrix => DMatrix<T>, |a| a.to_vec().map(|it| DMatrix::from_vec(a.rows(), a.cols(), it));
}
