//! Lending memory to other code, in order with this crate's own work on it.

use crate::cuda::{Allocation, Argument, Intent, Uses};
use crate::error::{invalid, require};
use crate::form::Dense;
use crate::op::{Home, Operand};
use crate::{Blas, Element, IntoView, IntoViewMut, Result};

/// # Other libraries
impl Blas {
    /// Calls `work` with the address of the first element of `x`, which is where this handle
    /// computes and has [`strides`](crate::View::strides). Nothing is copied or waited for.
    ///
    /// Until `work` returns, it may enqueue reads of the elements on this handle's
    /// [`stream`](Self::stream), or on the CPU make them itself. They follow every earlier write by
    /// any handle, and later writes and the memory's release follow them.
    pub fn lend<T: Element, F: Dense, R>(
        &self,
        x: impl IntoView<T, F>,
        work: impl FnOnce(*const T) -> R,
    ) -> Result<R> {
        let x = x.into_view().named("x");
        self.around(x, Intent::Read, || work(x.mat.origin)).map_err(|error| error.during("lend"))
    }

    /// As [`lend`](Self::lend), but `work` may write too, and is ordered with reads as well.
    ///
    /// ```
    /// # let blas = ferroblas::Blas::cpu();
    /// let mut x = blas.vector(&[1.0, 2.0, 3.0])?;
    /// // SAFETY: the handle is on the CPU, and the view has a first element.
    /// blas.lend_mut(x.rev_mut(), |first| unsafe { first.write(0.0) })?;
    /// assert_eq!(x.to_vec()?, [1.0, 2.0, 0.0]);
    /// # Ok::<(), ferroblas::Error>(())
    /// ```
    pub fn lend_mut<T: Element, F: Dense, R>(
        &self,
        x: impl IntoViewMut<T, F>,
        work: impl FnOnce(*mut T) -> R,
    ) -> Result<R> {
        let x = x.into_view_mut().named("x");
        self.around(x, Intent::Write, || work(x.mat.origin)).map_err(|it| it.during("lend_mut"))
    }

    fn around<T: Element, R>(
        &self,
        x: Operand<'_, T>,
        intent: Intent,
        work: impl FnOnce() -> R,
    ) -> Result<R> {
        let home = addressable_home(x)?;
        require!(
            home.device() == self.device(),
            "x is on {} but the handle is on {self}",
            home.owner()
        );
        let declare = || match home.allocation().zip(self.stream()) {
            Some((memory, stream)) => Uses::from_iter([(memory, intent)]).order(stream, || Ok(())),
            None => Ok(()),
        };
        declare()?;
        let result = work();
        // No lock is held meanwhile, so many other readers may have displaced this one's record.
        declare().map(|()| result)
    }
}

impl<'a> Argument<'a> {
    /// A pointer to the first element of a container or a view on a GPU, which the kernel only
    /// reads through. Pass its [`strides`](crate::View::strides) too, unless the kernel knows them.
    pub fn view<T: Element, F: Dense>(x: impl IntoView<T, F> + 'a) -> Result<Self> {
        Self::operand(x.into_view().named("the argument"), Intent::Read)
    }

    /// As [`view`](Self::view), but the kernel may write too.
    pub fn view_mut<T: Element, F: Dense>(x: impl IntoViewMut<T, F> + 'a) -> Result<Self> {
        Self::operand(x.into_view_mut().named("the argument"), Intent::Write)
    }

    fn operand<T: Element>(x: Operand<'a, T>, intent: Intent) -> Result<Self> {
        let home = addressable_home(x)?;
        let device = home.device().ok_or_else(|| invalid!("{} is on the CPU", x.name))?;
        let memory = home.allocation().map(|allocation| (allocation, intent));
        Ok(Self::pointer(x.mat.origin.cast(), device, memory))
    }
}

/// Where `x` is, if an address and strides are all that other code needs to know of it.
fn addressable_home<T: Element>(x: Operand<'_, T>) -> Result<Home<'_>> {
    let (name, home) = (x.name, x.place.home());
    require!(!x.place.is_list(), "{name} is a list, which has no one address");
    require!(!x.mat.layout.conj, "{name} is conjugated, which an address cannot say");
    require!(
        !home.allocation().is_some_and(Allocation::is_pinned),
        "{name} is in pinned host memory"
    );
    Ok(home)
}
