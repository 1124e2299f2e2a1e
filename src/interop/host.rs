//! What the array crates have in common.

use ferroblas_kernels::{Layout, Mat};

use crate::error::or_panic;
use crate::form::Dense;
use crate::op::Place;
use crate::view::foreign_axes;
use crate::{Access, Element, View};

/// The host array that has a length and a stride for its rows and any columns and matrices.
///
/// # Panics
/// If it repeats elements so often that a copy could not be addressed. The engines count on that.
///
/// # Safety
/// It is borrowed for `'a` with access `A` and, if that is exclusive, does not overlap itself.
pub unsafe fn view<'a, T: Element, F: Dense, A: Access>(
    first: *const T,
    axes: &[(usize, isize)],
) -> View<'a, T, F, A> {
    let axes = [0, 1, 2].map(|index| axes.get(index).copied().unwrap_or((1, 0)));
    let [rows, cols, batch] = or_panic(foreign_axes::<T>(axes.map(|it| it.0), axes.map(|it| it.1)));
    let layout = Layout::dense(rows, cols, batch);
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
