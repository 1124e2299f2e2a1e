//! ndarray's arrays and views of any strides. Axis 0 of a three-dimensional array is the batch.

use ndarray::{
    Array1, Array2, Array3, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Ix1, Ix2,
    Ix3,
};

use smallvec::SmallVec;

use super::host;
use crate::form::{Batch, Dense, Matrix, Vector};
use crate::view::{input, output};
use crate::{Access, Element, View};

/// # Safety
/// The arguments describe an array that is borrowed for `'a` with access `A`.
unsafe fn view<'a, T: Element, F: Dense, A: Access>(
    first: *const T,
    shape: &[usize],
    strides: &[isize],
) -> View<'a, T, F, A> {
    let order: &[usize] = if F::RANK == 3 { &[1, 2, 0] } else { &[0, 1][..F::RANK] };
    let axes = SmallVec::<_, 3>::from_iter(order.iter().map(|&at| (shape[at], strides[at])));
    // SAFETY: the caller's; ndarray's mutable arrays never overlap themselves.
    unsafe { host::view(first, &axes) }
}

macro_rules! operands {
    ($($dimension:ty as $form:ty),*) => {$(
        // SAFETY: the view takes over the borrow.
        input!([] ArrayView<'_, T, $dimension> as $form, |a| unsafe { view(a.as_ptr(), a.shape(), a.strides()) });
        input!([] &ArrayRef<T, $dimension> as $form, |a| a.view().into_view());
        input!([S: Data<Elem = T>] &ArrayBase<S, $dimension> as $form, |a| a.view().into_view());
        output!([] ArrayViewMut<'_, T, $dimension> as $form, |a| {
            let mut a = a;
            // SAFETY: the view takes over the borrow.
            unsafe { view(a.as_mut_ptr(), a.shape(), a.strides()) }
        });
        output!([] &mut ArrayRef<T, $dimension> as $form, |a| a.view_mut().into_view_mut());
        output!([S: DataMut<Elem = T>] &mut ArrayBase<S, $dimension> as $form, |a| a.view_mut().into_view_mut());
    )*};
}

operands!(Ix1 as Vector, Ix2 as Matrix, Ix3 as Batch);

const FITS: &str = "a view has as many elements as its shape";

downloads! { to_ndarray:
    /// A copy on the host. Waits for it.
    Vector => Array1<T>, |x| x.to_vec().map(Array1::from_vec);
    /// A copy on the host, in column-major order. Waits for it.
    Matrix => Array2<T>, |a| a.to_vec().map(|elements| {
        Array2::from_shape_vec((a.cols(), a.rows()), elements).expect(FITS).reversed_axes()
    });
    /// A copy on the host, whose axes are the matrices, the rows and the columns. Waits for it.
    Batch => Array3<T>, |a| a.to_vec().map(|elements| {
        let shape = (a.count(), a.cols(), a.rows());
        Array3::from_shape_vec(shape, elements).expect(FITS).permuted_axes([0, 2, 1])
    });
}
