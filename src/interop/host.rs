//! What the array crates have in common.

use ferroblas_kernels::{Axis, Layout, Mat};

use crate::form::Dense;
use crate::op::Place;
use crate::{Access, Element, View};

/// The host array that has a length and a stride for its rows and any columns and matrices.
///
/// # Safety
/// It is borrowed for `'a` with access `A` and, if that is exclusive, does not overlap itself.
pub unsafe fn view<'a, T: Element, F: Dense, A: Access>(
    first: *const T,
    axes: &[(usize, isize)],
) -> View<'a, T, F, A> {
    let axis =
        |index| axes.get(index).map_or(Axis::SINGLE, |&(len, stride)| Axis::new(len, stride));
    let layout = Layout::dense(axis(0), axis(1), axis(2));
    // SAFETY: the caller's.
    unsafe { View::new(Mat::new(first.cast_mut(), layout), Place::HOST) }
}

/// Gives the views and the containers of some forms a method that makes another crate's array.
macro_rules! downloads {
    ($name:ident: $($(#[$doc:meta])* $form:ty => $result:ty, |$view:ident| $array:expr;)*) => {$(
        impl<T: $crate::Element, A: $crate::Access> $crate::View<'_, T, $form, A> {
            $(#[$doc])*
            pub fn $name(&self) -> $crate::Result<$result> {
                let $view = self.view();
                $array.map_err(|error| error.during(stringify!($name)))
            }
        }

        impl<T: $crate::Element> $crate::Array<T, $form> {
            $(#[$doc])*
            pub fn $name(&self) -> $crate::Result<$result> {
                self.view().$name()
            }
        }
    )*};
}
