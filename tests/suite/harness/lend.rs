//! The views through which a routine gets an operand.

use ferroblas::form::{self, Form};
use ferroblas::{Access, Element, Exclusive, IntoView, IntoViewMut, MatList, Shared, View};

use super::plan::{Carrier, Plan};
use super::{Listing, Result};

/// A borrowed operand, which takes whichever form a routine asks for.
pub struct Lent<'a, T, A = Shared> {
    plan: &'a Plan,
    source: Source<'a, T, A>,
}

enum Source<'a, T, A> {
    Strided(View<'a, T, form::Batch, A>),
    Listed(Box<MatList<'a, T, A>>),
}

impl<'a, T: Element, A: Access> Lent<'a, T, A> {
    /// `memories` has a view of each carrier's memory.
    pub(super) fn new(
        plan: &'a Plan,
        memories: impl Iterator<Item = View<'a, T, form::Vector, A>>,
    ) -> Result<Self> {
        let mut carriers =
            memories.zip(&plan.carriers).map(|(memory, Carrier { placement, .. })| {
                let shape: (usize, usize, usize) = placement.shape.into();
                memory.slice(placement.lowest..).strided(shape, placement.strides.into())
            });
        if plan.variation.listing == Listing::Strided {
            let source = Source::Strided(carriers.next().expect("there is a carrier"));
            return Ok(Self { plan, source });
        }
        let mut matrices: Vec<Vec<_>> =
            carriers.map(|carrier| carrier.matrices().map(Some).collect()).collect();
        let members = plan.members.iter().flat_map(|&(carrier, at)| matrices[carrier][at].take());
        Ok(Self { plan, source: Source::Listed(Box::new(MatList::new(members)?)) })
    }
}

impl<T: Element, F: Shaped> IntoView<T, F> for &Lent<'_, T> {
    fn into_view<'a>(self) -> View<'a, T, F>
    where
        Self: 'a,
    {
        let carrier = match &self.source {
            Source::Strided(carrier) => carrier.view(),
            Source::Listed(list) => list.view(),
        };
        F::of(self.plan, carrier)
    }
}

impl<T: Element, F: Shaped> IntoViewMut<T, F> for &mut Lent<'_, T, Exclusive> {
    fn into_view_mut<'a>(self) -> View<'a, T, F, Exclusive>
    where
        Self: 'a,
    {
        let carrier = match &mut self.source {
            Source::Strided(carrier) => carrier.view_mut(),
            Source::Listed(list) => list.view_mut(),
        };
        F::of(self.plan, carrier)
    }
}

/// A form that can be cut from a carrier.
pub trait Shaped: Form {
    fn of<'a, T: Element, A: Access>(
        plan: &Plan,
        carrier: View<'a, T, form::Batch, A>,
    ) -> View<'a, T, Self, A>;
}

macro_rules! shaped {
    ($($form:ident: |$plan:pat_param, $carrier:ident| $view:expr;)*) => {$(
        impl Shaped for form::$form {
            fn of<'a, T: Element, A: Access>(
                $plan: &Plan,
                $carrier: View<'a, T, form::Batch, A>,
            ) -> View<'a, T, Self, A> {
                $view
            }
        }
    )*};
}

shaped! {
    Vector: |_, carrier| carrier.matrix(0).col(0);
    Matrix: |_, carrier| carrier.matrix(0);
    Batch: |plan, carrier| orient(plan, carrier.slice(plan.margin..plan.members.len() - plan.margin));
    Banded: |plan, carrier| orient(plan, band(plan, carrier.matrix(0)));
    Triangle: |plan, carrier| triangle(plan, form::Matrix::of(plan, carrier));
    TriangleBatch: |plan, carrier| triangle(plan, form::Batch::of(plan, carrier));
    BandedTriangle: |plan, carrier| triangle(plan, form::Banded::of(plan, carrier));
    Packed: |plan, carrier| diagonal(plan, orient(plan, packed(plan, form::Vector::of(plan, carrier))));
}

fn orient<'a, T: Element, F: form::Rectangular, A: Access>(
    plan: &Plan,
    view: View<'a, T, F, A>,
) -> View<'a, T, F, A> {
    if plan.is_transposed { view.t() } else { view }
}

fn band<'a, T: Element, A: Access>(
    plan: &Plan,
    carrier: View<'a, T, form::Matrix, A>,
) -> View<'a, T, form::Banded, A> {
    let (rows, cols) = plan.shape.size;
    let (rows, band) = if plan.is_transposed { (cols, plan.band.t()) } else { (rows, plan.band) };
    match plan.band_storage {
        Some(stored) => carrier.as_banded(rows, stored.below, stored.above),
        None => carrier.band(band.below, band.above),
    }
}

fn packed<'a, T: Element, A: Access>(
    plan: &Plan,
    elements: View<'a, T, form::Vector, A>,
) -> View<'a, T, form::Packed, A> {
    let is_lower = plan.is_lower != plan.is_transposed;
    if is_lower { elements.as_packed_lower() } else { elements.as_packed_upper() }
}

fn triangle<'a, T: Element, F: form::HasTriangles, A: Access>(
    plan: &Plan,
    view: View<'a, T, F, A>,
) -> View<'a, T, F::Triangle, A> {
    diagonal(plan, if plan.is_lower { view.lower() } else { view.upper() })
}

fn diagonal<'a, T: Element, F: form::Triangular, A: Access>(
    plan: &Plan,
    view: View<'a, T, F, A>,
) -> View<'a, T, F, A> {
    if plan.is_unit { view.unit_diagonal() } else { view }
}
