//! What routines accept as operands.

use super::form::{self, Form};
use super::{Access, Exclusive, MatList, MatMut, MatRef, View};
use crate::error::or_panic;
use crate::{Array, Pinned};

/// An input of form `F`: a view, or a reference to a view, a container or host memory.
///
/// Slices, arrays and `Vec`s are vectors; an array of arrays is a matrix written row by row.
pub trait IntoView<T, F> {
    /// The view.
    fn into_view<'a>(self) -> View<'a, T, F>
    where
        Self: 'a;
}

/// An output of form `F`: an exclusive view, or a `&mut` of what [`IntoView`] takes a `&` of.
pub trait IntoViewMut<T, F> {
    /// The view.
    fn into_view_mut<'a>(self) -> View<'a, T, F, Exclusive>
    where
        Self: 'a;
}

macro_rules! aliases {
    ($($alias:ident = $base:ident<$form:ident>;)*) => {$(
        #[doc = concat!("Short for [`", stringify!($base), "`] of [`form::", stringify!($form), "`].")]
        pub trait $alias<T>: $base<T, form::$form> {}
        impl<T, X: $base<T, form::$form>> $alias<T> for X {}
    )*};
}

aliases! {
    IntoVec = IntoView<Vector>;
    IntoVecMut = IntoViewMut<Vector>;
    IntoMat = IntoView<Matrix>;
    IntoMatMut = IntoViewMut<Matrix>;
    IntoBatch = IntoView<Batch>;
    IntoBatchMut = IntoViewMut<Batch>;
    IntoTriangle = IntoView<Triangle>;
    IntoTriangleMut = IntoViewMut<Triangle>;
    IntoTriangleBatch = IntoView<TriangleBatch>;
    IntoBanded = IntoView<Banded>;
    IntoBandedTriangle = IntoView<BandedTriangle>;
    IntoPacked = IntoView<Packed>;
    IntoPackedMut = IntoViewMut<Packed>;
}

/// Implements [`IntoView`] for a type, given the view of a value of it.
macro_rules! input {
    ([$($generics:tt)*] $type:ty as $form:ty, |$value:ident| $view:expr) => {
        impl<T: $crate::Element, $($generics)*> $crate::IntoView<T, $form> for $type {
            #[inline(always)]
            fn into_view<'a>(self) -> $crate::View<'a, T, $form>
            where
                Self: 'a,
            {
                let $value = self;
                $view
            }
        }
    };
}

/// Implements [`IntoViewMut`] for a type, given the view of a value of it.
macro_rules! output {
    ([$($generics:tt)*] $type:ty as $form:ty, |$value:ident| $view:expr) => {
        impl<T: $crate::Element, $($generics)*> $crate::IntoViewMut<T, $form> for $type {
            #[inline(always)]
            fn into_view_mut<'a>(self) -> $crate::View<'a, T, $form, $crate::Exclusive>
            where
                Self: 'a,
            {
                let $value = self;
                $view
            }
        }
    };
}

#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use {input, output};

input!([F: Form, A: Access] View<'_, T, F, A> as F, |view| view.into_shared());
input!([F: Form, A: Access] &View<'_, T, F, A> as F, |view| view.view());
input!([F: Form] &Array<T, F> as F, |array| array.view());
input!([F: form::Dense] &Pinned<T, F> as F, |pinned| pinned.view());
input!([A: Access] &MatList<'_, T, A> as form::Batch, |list| list.view());
input!([] & [T] as form::Vector, |slice| View::of_slice(slice));
input!([] &Vec<T> as form::Vector, |vec| vec.as_slice().into_view());
input!([const N: usize] &[T; N] as form::Vector, |array| array.as_slice().into_view());
input!([const M: usize, const N: usize] &[[T; N]; M] as form::Matrix, |rows| {
    or_panic(MatRef::from_row_major(rows.as_flattened(), (M, N)))
});

output!([F: Form] View<'_, T, F, Exclusive> as F, |view| view);
output!([F: Form] &mut View<'_, T, F, Exclusive> as F, |view| view.view_mut());
output!([F: Form] &mut Array<T, F> as F, |array| array.view_mut());
output!([F: form::Dense] &mut Pinned<T, F> as F, |pinned| pinned.view_mut());
output!([] &mut MatList<'_, T, Exclusive> as form::Batch, |list| list.view_mut());
output!([] &mut [T] as form::Vector, |slice| View::of_slice(slice));
output!([] &mut Vec<T> as form::Vector, |vec| vec.as_mut_slice().into_view_mut());
output!([const N: usize] &mut [T; N] as form::Vector, |array| array.as_mut_slice().into_view_mut());
output!([const M: usize, const N: usize] &mut [[T; N]; M] as form::Matrix, |rows| {
    or_panic(MatMut::from_row_major(rows.as_flattened_mut(), (M, N)))
});
