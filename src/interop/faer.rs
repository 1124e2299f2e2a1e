//! faer's matrices, columns and rows, and their views of any strides, conjugated or not.

use faer::traits::Conjugate;
use faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef, Row, RowMut, RowRef};

use super::host::view;
use crate::form::{Matrix, Vector};
use crate::view::{input, output};
use crate::{Element, ErrorKind, Result, View};

macro_rules! operands {
    ($($owned:ident, $shared:ident, $exclusive:ident as $form:ty: $(($len:ident, $stride:ident))+;)*) => {$(
        input!([E: Conjugate<Canonical = T>] $shared<'_, E> as $form, |a| {
            let axes = [$((a.$len(), a.$stride())),+];
            // SAFETY: the view takes over the borrow.
            let stored: View<'_, T, $form> = unsafe { view(a.canonical().as_ptr(), &axes) };
            if E::IS_CANONICAL { stored } else { stored.conj() }
        });
        input!([E: Conjugate<Canonical = T>] &$shared<'_, E> as $form, |a| (*a).into_view());
        input!([E: Conjugate<Canonical = T>] &$exclusive<'_, E> as $form, |a| a.as_ref().into_view());
        input!([E: Conjugate<Canonical = T>] &$owned<E> as $form, |a| a.as_ref().into_view());
        // SAFETY: the view takes over the borrow; faer's mutable views never overlap themselves.
        output!([] $exclusive<'_, T> as $form, |a| unsafe { view(a.as_ptr_mut(), &[$((a.$len(), a.$stride())),+]) });
        output!([] &mut $exclusive<'_, T> as $form, |a| a.as_mut().into_view_mut());
        output!([] &mut $owned<T> as $form, |a| a.as_mut().into_view_mut());
    )*};
}

operands! {
    Mat, MatRef, MatMut as Matrix: (nrows, row_stride) (ncols, col_stride);
    Col, ColRef, ColMut as Vector: (nrows, row_stride);
    Row, RowRef, RowMut as Vector: (ncols, col_stride);
}

/// faer pads its columns, so it cannot adopt a `Vec`.
fn download<T: Element>(a: View<'_, T, Matrix>) -> Result<Mat<T>> {
    let ((rows, cols), mut copy) = (a.shape(), Mat::new());
    let bytes = rows * cols * size_of::<T>();
    copy.try_reserve(rows, cols).map_err(|_| ErrorKind::OutOfMemory { bytes })?;
    copy.resize_with(rows, cols, |_, _| T::zeroed());
    a.named("the view").place.owner().copy(a, &mut copy)?;
    Ok(copy)
}

downloads! { to_faer:
    /// A copy on the host. Waits for it.
    Vector => Col<T>, |x| x.to_vec().map(Col::from_iter);
    /// A copy on the host. Waits for it.
    Matrix => Mat<T>, |a| download(a);
}
