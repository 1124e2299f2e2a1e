//! The view methods that containers offer directly.

use std::ops::RangeBounds;

use super::{Array, Batch, Matrix, Vector};
use crate::form::{self, Dense, Form, HasTriangles, Rectangular, Triangular};
use crate::{BatchMut, BatchRef, Element, Exclusive, MatMut, MatRef, Result, VecMut, VecRef, View};

/// Defines methods that call the one of the same name, or the one after `=`, on the whole view.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("`", stringify!($name), "` of the [`view`](Self::view).")]
        #[track_caller]
        pub fn $name(&self, $($argument: $type),*) -> $result {
            self.view().$name($($argument),*)
        }
    )*};
    ($($name:ident = $method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("`", stringify!($method), "` of the [`view_mut`](Self::view_mut).")]
        #[track_caller]
        pub fn $name(&mut self, $($argument: $type),*) -> $result {
            self.view_mut().$method($($argument),*)
        }
    )*};
}

impl<T: Element, F: Form> Array<T, F> {
    forward! {
        is_empty() -> bool;
        conj() -> View<'_, T, F>;
    }
}

impl<T: Element, F: Dense> Array<T, F> {
    forward! {
        to_vec() -> Result<Vec<T>>;
    }
}

impl<T: Element, F: Rectangular> Array<T, F> {
    forward! {
        rows() -> usize;
        cols() -> usize;
        t() -> View<'_, T, F>;
        adjoint() -> View<'_, T, F>;
    }
    forward! {
        t_mut = t() -> View<'_, T, F, Exclusive>;
    }
}

impl<T: Element, F: HasTriangles> Array<T, F> {
    forward! {
        lower() -> View<'_, T, F::Triangle>;
        upper() -> View<'_, T, F::Triangle>;
    }
    forward! {
        lower_mut = lower() -> View<'_, T, F::Triangle, Exclusive>;
        upper_mut = upper() -> View<'_, T, F::Triangle, Exclusive>;
    }
}

impl<T: Element, F: Triangular> Array<T, F> {
    forward! {
        unit_diagonal() -> View<'_, T, F>;
    }
}

impl<T: Element> Vector<T> {
    forward! {
        len() -> usize;
        slice(range: impl RangeBounds<usize>) -> VecRef<'_, T>;
        step_by(step: usize) -> VecRef<'_, T>;
        rev() -> VecRef<'_, T>;
    }
    forward! {
        slice_mut = slice(range: impl RangeBounds<usize>) -> VecMut<'_, T>;
        step_by_mut = step_by(step: usize) -> VecMut<'_, T>;
        rev_mut = rev() -> VecMut<'_, T>;
    }
}

impl<T: Element> Matrix<T> {
    forward! {
        shape() -> (usize, usize);
        block(rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> MatRef<'_, T>;
        row(index: usize) -> VecRef<'_, T>;
        col(index: usize) -> VecRef<'_, T>;
        diagonal() -> VecRef<'_, T>;
        band(below: usize, above: usize) -> View<'_, T, form::Banded>;
        columns() -> BatchRef<'_, T>;
        broadcast(count: usize) -> BatchRef<'_, T>;
    }
    forward! {
        block_mut = block(rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> MatMut<'_, T>;
        row_mut = row(index: usize) -> VecMut<'_, T>;
        col_mut = col(index: usize) -> VecMut<'_, T>;
        diagonal_mut = diagonal() -> VecMut<'_, T>;
        columns_mut = columns() -> BatchMut<'_, T>;
    }
}

impl<T: Element> Batch<T> {
    forward! {
        count() -> usize;
        shape() -> (usize, usize, usize);
        matrix(index: usize) -> MatRef<'_, T>;
        slice(range: impl RangeBounds<usize>) -> BatchRef<'_, T>;
    }
    forward! {
        matrix_mut = matrix(index: usize) -> MatMut<'_, T>;
        slice_mut = slice(range: impl RangeBounds<usize>) -> BatchMut<'_, T>;
    }
}
