//! Where operands live.

use std::ptr;

use ferroblas_kernels::{Axis, Layout, Mat};

use super::Operand;
use crate::cuda::{Allocation, Device};
use crate::{Blas, Element, Result, Vector};

/// One piece of memory.
#[derive(Clone, Copy)]
pub(crate) enum Home<'a> {
    Host,
    /// Memory that the owner's GPU addresses; other code allocated it if there is no `allocation`.
    Gpu {
        owner: &'a Blas,
        allocation: Option<&'a Allocation>,
    },
}

impl<'a> Home<'a> {
    /// A handle that can read this memory.
    pub fn owner(self) -> &'a Blas {
        match self {
            Home::Host => Blas::host(),
            Home::Gpu { owner, .. } => owner,
        }
    }

    pub fn device(self) -> Option<Device> {
        self.owner().device()
    }

    pub fn allocation(self) -> Option<&'a Allocation> {
        match self {
            Home::Host => None,
            Home::Gpu { allocation, .. } => allocation,
        }
    }

    /// Whether kernels should work in place on a matrix that starts at `origin` here: it is device
    /// memory, aligned for loads of whole elements.
    pub fn suits_kernels<T>(self, origin: *const T) -> bool {
        matches!(self, Home::Gpu { .. })
            && !self.allocation().is_some_and(Allocation::is_pinned)
            && origin.addr().is_multiple_of(size_of::<T>())
    }

    fn identity(self) -> (Option<usize>, *const Allocation) {
        (self.device().map(Device::index), self.allocation().map_or(ptr::null(), ptr::from_ref))
    }
}

/// Where an operand's matrices are.
#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    One(Home<'a>),
    /// The `members` from `first` on, `transposed` or as they were listed.
    List {
        members: &'a Members<'a>,
        first: usize,
        transposed: bool,
    },
}

impl<'a> Place<'a> {
    pub const HOST: Self = Self::One(Home::Host);

    pub fn list(members: &'a Members<'a>) -> Self {
        Self::List { members, first: 0, transposed: false }
    }

    pub fn transposed(mut self) -> Self {
        if let Self::List { transposed, .. } = &mut self {
            *transposed ^= true;
        }
        self
    }

    pub fn is_list(self) -> bool {
        matches!(self, Self::List { .. })
    }

    /// Whether the matrices must be taken one at a time.
    pub fn is_irregular(self) -> bool {
        matches!(self, Self::List { members, .. } if !members.regular)
    }

    /// The only home, or that of a list's GPU members if it has any.
    pub fn home(self) -> Home<'a> {
        match self {
            Self::One(home) => home,
            Self::List { members, .. } => members.homes.last().copied().unwrap_or(Home::Host),
        }
    }

    pub fn owner(self) -> &'a Blas {
        self.home().owner()
    }

    /// Every distinct home of the elements.
    pub fn homes(&self) -> &[Home<'a>] {
        match self {
            Self::One(home) => std::slice::from_ref(home),
            Self::List { members, .. } => &members.homes,
        }
    }

    /// The memory of a list's table on the GPU.
    pub fn table(self) -> Option<&'a Allocation> {
        let Self::List { members, .. } = self else { return None };
        members.device_table.as_ref()?.view().named("").place.home().allocation()
    }
}

/// The views of a list.
pub(crate) struct Members<'a> {
    origins: Vec<u64>,
    /// A power of two that divides every origin.
    pub alignment: usize,
    details: Vec<Detail<'a>>,
    /// Without repeats, and the host before any GPU.
    homes: Vec<Home<'a>>,
    /// Whether one layout and one table of origins describe them all to one engine.
    regular: bool,
    device_table: Option<Vector<u64>>,
}

#[derive(Clone, Copy)]
struct Detail<'a> {
    strides: [isize; 2],
    /// Whether its conjugation is the opposite of the first member's.
    flips_conj: bool,
    home: Home<'a>,
}

impl<'a> Members<'a> {
    pub fn new<T: Element>(views: &[Operand<'a, T>]) -> Result<Self> {
        let alike = |view: &Operand<'_, T>| {
            let (this, first, home) = (view.mat.layout, views[0].mat.layout, view.place.home());
            this.rows.steps_by(first.rows.stride)
                && this.cols.steps_by(first.cols.stride)
                && this.conj == first.conj
                && home.device() == views[0].place.home().device()
                && (home.device().is_none() || home.suits_kernels(view.mat.origin))
        };
        let detail = |view: &Operand<'a, T>| Detail {
            strides: [view.mat.layout.rows.stride, view.mat.layout.cols.stride],
            flips_conj: view.mat.layout.conj != views[0].mat.layout.conj,
            home: view.place.home(),
        };
        let origins: Vec<_> = views.iter().map(|view| view.mat.origin as u64).collect();
        let mut homes: Vec<_> = views.iter().map(|view| view.place.home()).collect();
        homes.sort_unstable_by_key(|home| home.identity());
        homes.dedup_by_key(|home| home.identity());
        homes.shrink_to_fit();
        let regular = views.iter().all(alike);
        let device_table = match homes.first() {
            Some(Home::Gpu { owner, .. }) if regular => Some(owner.vector(&origins)?),
            _ => None,
        };
        let alignment =
            1 << origins.iter().fold(1 << 8, |bits, origin| bits | origin).trailing_zeros();
        Ok(Self {
            origins,
            alignment,
            details: views.iter().map(detail).collect(),
            homes,
            regular,
            device_table,
        })
    }

    /// The origins, in the same kind of memory as the members.
    pub fn table<T>(&self) -> *const *mut T {
        self.device_table
            .as_ref()
            .map_or(self.origins.as_ptr(), |table| table.view().as_ptr())
            .cast()
    }

    /// Member `index` of a batch that now has `layout`.
    pub fn get<T: Element>(
        &self,
        index: usize,
        layout: Layout,
        transposed: bool,
    ) -> (Mat<T>, Home<'a>) {
        let Detail { strides, flips_conj, home } = self.details[index];
        let layout = Layout {
            rows: Axis::new(layout.rows.len, strides[usize::from(transposed)]),
            cols: Axis::new(layout.cols.len, strides[usize::from(!transposed)]),
            conj: layout.conj != flips_conj,
            ..layout
        };
        (Mat::new(self.origins[index] as *mut T, layout), home)
    }
}
