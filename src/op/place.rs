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

    #[inline]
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
    /// Each stretch of members that differ only in origin, with the index of its first.
    stretches: Vec<(usize, Detail<'a>)>,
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

impl PartialEq for Detail<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.strides, self.flips_conj, self.home.identity())
            == (other.strides, other.flips_conj, other.home.identity())
    }
}

impl<'a> Members<'a> {
    /// Lists can be long, so this keeps little more than an address for each view.
    pub fn new<T: Element>(views: impl Iterator<Item = Result<Operand<'a, T>>>) -> Result<Self> {
        let (mut origins, mut stretches) = (Vec::with_capacity(views.size_hint().0), Vec::new());
        let (mut first, mut regular) = (None, true);
        for view in views {
            let Operand { mat: Mat { origin, layout, .. }, place, .. } = view?;
            let home = place.home();
            let (first, device) = *first.get_or_insert((layout, home.device()));
            regular &= layout.rows.steps_by(first.rows.stride)
                && layout.cols.steps_by(first.cols.stride)
                && layout.conj == first.conj
                && home.device() == device
                && (device.is_none() || home.suits_kernels(origin));
            let strides = [layout.rows.stride, layout.cols.stride];
            let detail = Detail { strides, flips_conj: layout.conj != first.conj, home };
            if stretches.last().is_none_or(|&(_, last)| detail != last) {
                stretches.push((origins.len(), detail));
            }
            origins.push(origin as u64);
        }
        let mut homes: Vec<_> = stretches.iter().map(|(_, detail)| detail.home).collect();
        homes.sort_unstable_by_key(|home| home.identity());
        homes.dedup_by_key(|home| home.identity());
        homes.shrink_to_fit();
        let device_table = match homes.first() {
            Some(Home::Gpu { owner, .. }) if regular => Some(owner.vector(&origins)?),
            _ => None,
        };
        let alignment =
            origins.iter().fold(1_u64 << 8, |bits, origin| bits | origin).isolate_lowest_one()
                as usize;
        Ok(Self { origins, alignment, stretches, homes, regular, device_table })
    }

    pub fn count(&self) -> usize {
        self.origins.len()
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
        let next = self.stretches.partition_point(|&(start, _)| start <= index);
        let (_, Detail { strides, flips_conj, home }) = self.stretches[next - 1];
        let layout = Layout {
            rows: Axis::new(layout.rows.len, strides[usize::from(transposed)]),
            cols: Axis::new(layout.cols.len, strides[usize::from(!transposed)]),
            conj: layout.conj != flips_conj,
            ..layout
        };
        (Mat::new(self.origins[index] as *mut T, layout), home)
    }
}
