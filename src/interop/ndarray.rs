//! ndarray's arrays and views of any strides. Axis 0 of a three-dimensional array is the batch.

use ferroblas_kernels::{Axis, Layout, Mat};
use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Ix1, Ix2, Ix3};

use crate::form::{Batch, Form, Matrix, Vector};
use crate::op::Place;
use crate::view::{input, output};
use crate::{Access, Element, View};

/// # Safety
/// The arguments describe an array that is borrowed for `'a` with access `A`.
unsafe fn view<'a, T: Element, F: Form, A: Access>(
    first: *const T,
    shape: &[usize],
    strides: &[isize],
) -> View<'a, T, F, A> {
    let axis = |index: usize| Axis::new(shape[index], strides[index]);
    let layout = match F::RANK {
        1 => Layout::dense(axis(0), Axis::SINGLE, Axis::SINGLE),
        2 => Layout::dense(axis(0), axis(1), Axis::SINGLE),
        _ => Layout::dense(axis(1), axis(2), axis(0)),
    };
    // SAFETY: the caller's; ndarray's mutable arrays never overlap themselves.
    unsafe { View::new(Mat::new(first.cast_mut(), layout), Place::HOST) }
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
