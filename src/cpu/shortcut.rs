//! The way from a routine straight to a loop, for single operands on the host.
//!
//! A short call is over in a few nanoseconds, less than it takes to write an operation to memory.
//! So these few lines are inlined into the routine, where most of their tests are on constants, and
//! hand the loop only what it needs.

use std::ptr;

use ferroblas_kernels::{Kind, Mat};
use num_complex::{Complex32, Complex64};

use super::level1::formulas::{Accumulation, Combination, Exchange, Rotation, Scaling};
use super::level1::map::Map;
use super::level1::reduce::{self, Dot, Search, SumOfParts};
use super::level2::{self, MatVec, Outer, Update};
use super::level3::Triangular;
use super::product::Product;
use super::strided::Line;
use super::threads::Threads;
use super::{clear_hermitian_diagonal, copy, known};
use crate::op::{self, Factor, Home, NormKind, Operand, Place, TriangularKind};
use crate::{Element, Result, Scalar};

/// An operation that a CPU handle may run with no survey of its operands and no simplifying.
pub(crate) trait Shortcut {
    #[inline(always)]
    fn applies(&self) -> bool {
        false
    }

    /// # Safety
    /// It applies, or it is an operation on vectors alone and they are on the host.
    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        unreachable!("the operation has no shortcut")
    }
}

/// The loops. They are reached through statics, so that they are compiled in this crate alone.
struct Loops<T: Scalar> {
    accumulate: unsafe fn(&Map<Accumulation<T>, T, 2>, Threads),
    combine: unsafe fn(&Map<Combination<T>, T, 3>, Threads),
    scale: unsafe fn(&Map<Scaling<T>, T, 1>, Threads),
    swap: unsafe fn(&Map<Exchange, T, 2>, Threads),
    rotate: unsafe fn(&Map<Rotation<T>, T, 2>, Threads),
    dot: unsafe fn(&Dot<T>) -> T,
    absolute_sum: unsafe fn(&SumOfParts<T, false>) -> T::Real,
    norm: unsafe fn(&SumOfParts<T, true>) -> T::Real,
    search: unsafe fn(&Search<T>) -> u64,
    multiply_vector: unsafe fn(&MatVec<'_, T>, Threads) -> Result<()>,
    solve_vector: unsafe fn(&Mat<T>, Line<T>) -> Result<()>,
    update: unsafe fn(&Update<'_, T, 1>, Threads) -> Result<()>,
    update_with_mirror: unsafe fn(&Update<'_, T, 2>, Threads) -> Result<()>,
    multiply: unsafe fn(&Product<T>, Threads) -> Result<()>,
    multiply_with_mirror: unsafe fn(&Product<T>, Threads) -> Result<()>,
    triangular: unsafe fn(&Triangular<T>, Threads) -> Result<()>,
}

impl<T: Scalar> Loops<T> {
    const ALL: Self = Self {
        accumulate: Map::apply,
        combine: Map::apply,
        scale: Map::apply,
        swap: Map::apply,
        rotate: Map::apply,
        dot: reduce::dot,
        absolute_sum: reduce::absolute_sum,
        norm: reduce::norm,
        search: reduce::search,
        multiply_vector: level2::multiply,
        solve_vector: level2::solve,
        update: level2::update,
        update_with_mirror: level2::update,
        multiply: Product::run,
        multiply_with_mirror: Product::run_with_mirror,
        triangular: Triangular::run,
    };
}

#[inline(always)]
fn loops<T: Scalar>() -> &'static Loops<T> {
    static F32: Loops<f32> = Loops::ALL;
    static F64: Loops<f64> = Loops::ALL;
    static C32: Loops<Complex32> = Loops::ALL;
    static C64: Loops<Complex64> = Loops::ALL;
    // SAFETY: element types are sealed, and `KIND` says that these two are the same.
    unsafe {
        &*match T::KIND {
            Kind::F32 => ptr::from_ref(&F32).cast(),
            Kind::F64 => ptr::from_ref(&F64).cast(),
            Kind::C32 => ptr::from_ref(&C32).cast(),
            Kind::C64 => ptr::from_ref(&C64).cast::<Loops<T>>(),
            _ => unreachable!("every scalar type is listed"),
        }
    }
}

/// Whether it is one vector or matrix on the host.
#[inline(always)]
fn is_here<E>(operand: &Operand<'_, E>) -> bool {
    operand.rank < 3 && matches!(operand.place, Place::One(Home::Host))
}

#[inline(always)]
fn has_elements_here<E: Element>(operand: &Operand<'_, E>) -> bool {
    is_here(operand) && !operand.mat.layout.is_empty()
}

#[inline(always)]
fn is_known<T: Scalar>(factor: &Factor<'_, T>) -> bool {
    factor.value.known().is_some()
}

#[inline(always)]
fn is_nonzero<T: Scalar>(factor: &Factor<'_, T>) -> bool {
    is_known(factor) && !factor.is_zero()
}

#[inline(always)]
fn line<E: Element>(vector: &Operand<'_, E>) -> Line<E> {
    let Mat { origin, layout, .. } = vector.mat;
    Line { origin, stride: layout.rows.stride, conj: layout.conj }
}

impl<E: Element> Shortcut for op::Transfer<'_, E> {
    #[inline(always)]
    fn applies(&self) -> bool {
        self.to.rank == 1
            && self.from.rank == 1
            && is_here(&self.from)
            && has_elements_here(&self.to)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        // SAFETY: both have this length, and borrows do not overlap.
        unsafe { copy::line(line(&self.from), line(&self.to), 0..self.to.rows()) };
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Combine<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        let is_axpby =
            self.c.rank == 1 && self.b.is_none() && matches!(&self.a, Some(a) if is_here(a));
        is_axpby && is_here(&self.c) && is_nonzero(&self.alpha) && is_known(&self.beta)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let Some(x) = &self.a else { unreachable!("α is not zero") };
        let (alpha, beta) = (known(&self.alpha), known(&self.beta));
        let (x, y, len) = (line(x), line(&self.c), self.c.rows());
        // SAFETY: both have this length, and borrows do not overlap.
        unsafe {
            if beta == T::ONE {
                (loops().accumulate)(&Map::new(Accumulation(alpha), [y, x], len), Threads::POOL);
            } else {
                let combination = Combination::new(alpha, beta);
                (loops().combine)(&Map::new(combination, [y, x, y], len), Threads::POOL);
            }
        }
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Scale<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        is_here(&self.x) && is_known(&self.alpha)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let map = Map::new(Scaling(known(&self.alpha)), [line(&self.x)], self.x.rows());
        // SAFETY: the vector is borrowed.
        unsafe { (loops().scale)(&map, Threads::POOL) };
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Swap<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        is_here(&self.x) && is_here(&self.y)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let map = Map::new(Exchange, [line(&self.x), line(&self.y)], self.x.rows());
        // SAFETY: both have this length, and borrows do not overlap.
        unsafe { (loops().swap)(&map, Threads::POOL) };
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Rotate<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        let [h11, h12, h21, h22] = &self.h;
        is_here(&self.x)
            && is_here(&self.y)
            && is_known(h11)
            && is_known(h12)
            && is_known(h21)
            && is_known(h22)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let [h11, h12, h21, h22] = &self.h;
        let rotation = Rotation([known(h11), known(h12), known(h21).conj(), known(h22)]);
        let map = Map::new(rotation, [line(&self.x), line(&self.y)], self.x.rows());
        // SAFETY: both have this length, and borrows do not overlap.
        unsafe { (loops().rotate)(&map, Threads::POOL) };
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Dot<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        is_here(&self.x) && is_here(&self.y) && is_here(&self.result)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let dot = Dot { x: line(&self.x), y: line(&self.y), range: 0..self.x.rows() };
        // SAFETY: both have this length, and the result is one element.
        unsafe { *self.result.mat.origin = (loops().dot)(&dot) };
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Norm<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        is_here(&self.x) && is_here(&self.result)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let (x, range) = (line(&self.x), 0..self.x.rows());
        // SAFETY: the vector is borrowed, and the result is one element.
        unsafe {
            *self.result.mat.origin = match self.kind {
                NormKind::AbsoluteSum => (loops().absolute_sum)(&SumOfParts { x, range }),
                NormKind::Euclidean => (loops().norm)(&SumOfParts { x, range }),
            };
        }
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Search<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        is_here(&self.x) && is_here(&self.result)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let search = Search { wanted: self.wanted, x: line(&self.x), range: 0..self.x.rows() };
        // SAFETY: the vector is borrowed, and the result is one element.
        unsafe { *self.result.mat.origin = (loops().search)(&search) };
        Ok(())
    }
}

impl<T: Scalar> Shortcut for op::Product<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        let has_work = has_elements_here(&self.a) && has_elements_here(&self.b) && is_here(&self.c);
        has_work && is_nonzero(&self.alpha) && is_known(&self.beta)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let (alpha, beta, threads) = (known(&self.alpha), known(&self.beta), Threads::POOL);
        let (a, b, c) = (self.a.mat, self.b.mat, self.c.mat);
        // SAFETY: the operation's constructor has checked the shapes, and borrows do not overlap.
        unsafe {
            if self.c.rank == 1 {
                let (x, y) = (line(&self.b), line(&self.c));
                return (loops().multiply_vector)(&MatVec { alpha, a: &a, x, beta, y }, threads);
            }
            if self.a.rank == 1 && beta == T::ONE {
                let outer = Outer { alpha, column: line(&self.a), row: line(&self.b.t()) };
                return if self.plus_mirror {
                    (loops().update_with_mirror)(&Update::with_mirror(outer, &c), threads)
                } else {
                    (loops().update)(&Update { outer: [outer], c: &c }, threads)
                };
            }
            let run =
                if self.plus_mirror { loops().multiply_with_mirror } else { loops().multiply };
            run(&Product { alpha, a, b, beta, c }, threads)?;
            clear_hermitian_diagonal(&self.c.mat);
            Ok(())
        }
    }
}

impl<T: Scalar> Shortcut for op::Triangular<'_, T> {
    #[inline(always)]
    fn applies(&self) -> bool {
        is_here(&self.a) && has_elements_here(&self.b) && is_nonzero(&self.alpha)
    }

    #[inline(always)]
    unsafe fn take(&self) -> Result<()> {
        let (kind, alpha, a, x) = (self.kind, known(&self.alpha), self.a.mat, line(&self.b));
        let is_vector = self.b.rank == 1 && alpha == T::ONE;
        // SAFETY: the operation's constructor has checked the shapes, and borrows do not overlap.
        unsafe {
            match kind {
                TriangularKind::Solve if is_vector => (loops().solve_vector)(&a, x),
                TriangularKind::Multiply if is_vector => {
                    let product = MatVec { alpha, a: &a, x, beta: T::ZERO, y: x };
                    (loops().multiply_vector)(&product, Threads::POOL)
                }
                _ => (loops().triangular)(
                    &Triangular { kind, alpha, a, b: self.b.mat },
                    Threads::POOL,
                ),
            }
        }
    }
}

impl<T: Scalar> Shortcut for op::ScaleRows<'_, T> {}
impl<T: Scalar> Shortcut for op::Factorize<'_, T> {}
impl<T: Scalar> Shortcut for op::SolveFactored<'_, T> {}
impl<T: Scalar> Shortcut for op::Invert<'_, T> {}
