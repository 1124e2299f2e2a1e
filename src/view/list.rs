//! A batch made of separate views.

use std::fmt;
use std::marker::PhantomData;

use ferroblas_kernels::{Axis, Layout, Mat};

use super::{Access, BatchMut, BatchRef, Exclusive, Shared, View, element_count, form};
use crate::error::require;
use crate::op::{Members, Place};
use crate::{Element, Result};

/// Matrices of one shape, wherever they lie, as a batch: pass `&list` or `&mut list`.
///
/// Making a list checks its views and sends their addresses to the GPU, so keep it for repeated
/// calls. Views that share their strides and place run as one launch, others one at a time.
///
/// ```
/// use ferroblas::{Blas, MatList};
///
/// let blas = Blas::new()?;
/// let (p, q) = (blas.matrix(1, 1, &[2.0])?, blas.matrix(1, 1, &[3.0])?);
/// let a = MatList::new([p.view(), q.view()])?;
/// let mut c = blas.zeros((1, 1, 2))?;
/// blas.gemm_batched(1.0, &a, &a, 0.0, &mut c)?;
/// assert_eq!(c.to_vec()?, [4.0, 9.0]);
/// # Ok::<(), ferroblas::Error>(())
/// ```
pub struct MatList<'a, T, A = Shared> {
    members: Members<'a>,
    layout: Layout,
    marker: PhantomData<(T, A)>,
}

impl<'a, T: Element, A: Access> MatList<'a, T, A> {
    /// Lists `views`, which must have one shape. With none, the shape is 0×0.
    pub fn new(views: impl IntoIterator<Item = View<'a, T, form::Matrix, A>>) -> Result<Self> {
        let mut views = views.into_iter().map(|view| view.named("")).peekable();
        let first = views.peek().map_or(Layout::column_major(0, 0, 1), |view| view.mat.layout);
        let (rows, cols) = first.shape();
        let members = Members::new(views.enumerate().map(|(index, view)| {
            let (m, n) = view.mat.layout.shape();
            require!(
                (m, n) == (rows, cols),
                "view {index} of the list is {m}×{n} but view 0 is {rows}×{cols}"
            );
            Ok(view)
        }))?;
        element_count::<T>((rows, cols, members.count()))?;
        let layout = Layout { batch: Axis::new(members.count(), 0), ..first };
        Ok(Self { members, layout, marker: PhantomData })
    }

    /// The batch, for reading.
    pub fn view(&self) -> BatchRef<'_, T> {
        // SAFETY: the list holds its views' borrows.
        unsafe { View::new(self.mat(), Place::list(&self.members)) }
    }

    fn mat(&self) -> Mat<T> {
        Mat {
            origin: std::ptr::null_mut(),
            list: self.members.table(),
            list_alignment: self.members.alignment,
            layout: self.layout,
        }
    }
}

impl<T: Element> MatList<'_, T, Exclusive> {
    /// The batch, for writing.
    pub fn view_mut(&mut self) -> BatchMut<'_, T> {
        // SAFETY: the list holds its views' borrows, and exclusive views are disjoint.
        unsafe { View::new(self.mat(), Place::list(&self.members)) }
    }
}

impl<T: Element, A: Access> fmt::Debug for MatList<'_, T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
