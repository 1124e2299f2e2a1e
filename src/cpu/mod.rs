//! The operations on the CPU.
//!
//! This file takes an operation apart into single matrices and known coefficients. Every `unsafe`
//! function below it has the requirement of [`Run::run`], passed down for parts of operands, beside any
//! that it states.

#![expect(clippy::needless_range_loop, reason = "register tiles read best with indices")]

mod copy;
mod crew;
#[cfg(feature = "half")]
mod half;
mod level1;
mod level2;
mod level3;
mod lu;
mod pool;
mod product;
mod scratch;
mod shortcut;
mod simd;
mod strided;
mod threads;

use std::ops::Range;
use std::slice;

pub(crate) use copy::copy;
use ferroblas_kernels::{Axis, Layout, Mat, Structure};
use level1::formulas::{Combination, Multiplication};
use level1::map;
use level3::Triangular;
pub use pool::cpu_threads;
use product::Product;
pub(crate) use shortcut::Shortcut;
use threads::{Cost, Threads};

use crate::op::{self, Factor, Op, Transfer};
use crate::{Element, Result, Scalar};

/// An operation that the CPU can run.
pub(crate) trait Run {
    /// # Safety
    /// Every operand and coefficient is borrowed host memory, and lists are regular.
    unsafe fn run(&self) -> Result<()>;
}

impl<E: Element> Run for Transfer<'_, E> {
    unsafe fn run(&self) -> Result<()> {
        // SAFETY: the operation's constructor has checked the shapes, and borrows do not overlap.
        unsafe { copy(self.from.mat, self.to.mat) };
        Ok(())
    }
}

impl<T: Scalar> Run for Op<'_, T> {
    unsafe fn run(&self) -> Result<()> {
        // SAFETY: the operation's constructor has checked the shapes, and borrows do not overlap.
        unsafe {
            match self {
                Self::Combine(op) => combine(op),
                Self::ScaleRows(op) => {
                    let layout = Layout { cols: Axis::new(op.c.cols(), 0), ..op.x.mat.layout };
                    let x = Mat { layout, ..op.x.mat };
                    map::matrices(Multiplication, [&op.c.mat, &op.a.mat, &x], Threads::POOL);
                }
                Self::Scale(op) => return op.take(),
                Self::Swap(op) => return op.take(),
                Self::Rotate(op) => return op.take(),
                Self::Dot(op) => return op.take(),
                Self::Norm(op) => return op.take(),
                Self::Search(op) => return op.take(),
                Self::Product(op) => return op.run(),
                Self::Triangular(op) => return op.run(),
                Self::Factorize(op) => return op.run(),
                Self::SolveFactored(op) => return op.run(),
                Self::Invert(op) => return op.run(),
            }
        }
        Ok(())
    }
}

unsafe fn combine<T: Scalar>(op: &op::Combine<'_, T>) {
    let combination = Combination::new(known(&op.alpha), known(&op.beta));
    let [a, b] = [&op.a, &op.b].map(|term| &term.as_ref().unwrap_or(&op.c).mat);
    let c = &op.c.mat;
    // SAFETY: the operands have one shape, and the members of an output are disjoint.
    unsafe {
        if c.is_single() {
            map::matrices(combination, [c, a, b], Threads::POOL);
            return clear_hermitian_diagonal(c);
        }
        for index in 0..c.count() {
            map::matrices(
                combination,
                [c, a, b].map(|mat| member(mat, index)).each_ref(),
                Threads::POOL,
            );
        }
    }
}

impl<T: Scalar> Run for op::Product<'_, T> {
    unsafe fn run(&self) -> Result<()> {
        let (alpha, beta, plus_mirror) = (known(&self.alpha), known(&self.beta), self.plus_mirror);
        let (a, b, c) = (&self.a.mat, &self.b.mat, &self.c.mat);
        let cost = || Cost::product::<T>(c.rows(), c.cols(), a.cols());
        // SAFETY: the members of an output are disjoint.
        for_each_member(c.count(), cost, |index, threads| unsafe {
            let product = Product {
                alpha,
                a: member(a, index),
                b: member(b, index),
                beta,
                c: member(c, index),
            };
            let result =
                if plus_mirror { product.run_with_mirror(threads) } else { product.run(threads) };
            clear_hermitian_diagonal(&product.c);
            result
        })
    }
}

impl<T: Scalar> Run for op::Triangular<'_, T> {
    unsafe fn run(&self) -> Result<()> {
        let (kind, alpha, a, b) = (self.kind, known(&self.alpha), &self.a.mat, &self.b.mat);
        let cost = || Triangular { kind, alpha, a: *a, b: *b }.cost();
        // SAFETY: the members of an output are disjoint.
        for_each_member(b.count(), cost, |index, threads| unsafe {
            Triangular { kind, alpha, a: member(a, index), b: member(b, index) }.run(threads)
        })
    }
}

impl<T: Scalar> Run for op::Factorize<'_, T> {
    unsafe fn run(&self) -> Result<()> {
        let (a, pivots, status) = (&self.a.mat, &self.pivots.mat, &self.status.mat);
        let b = self.b.map(|b| b.mat).filter(|b| b.cols() > 0);
        // SAFETY: the members of an output are disjoint, and pivots are contiguous.
        for_each_member(
            a.count(),
            || lu_cost(a, b.as_ref().filter(|b| b.cols() > a.cols()).unwrap_or(a)),
            |index, threads| unsafe {
                let a = member(a, index);
                let pivots = slice::from_raw_parts_mut(member(pivots, index).origin, a.rows());
                lu::factorize(&a, pivots, threads)?;
                *member(status, index).origin = lu::status(&a);
                b.iter().try_for_each(|b| lu::solve(&a, pivots, false, &member(b, index), threads))
            },
        )
    }
}

impl<T: Scalar> Run for op::SolveFactored<'_, T> {
    unsafe fn run(&self) -> Result<()> {
        let (lu, pivots, transposed, b) =
            (&self.lu.mat, &self.pivots.mat, self.transposed, &self.b.mat);
        // SAFETY: the members of an output are disjoint, and pivots are contiguous and in range.
        for_each_member(
            b.count(),
            || lu_cost(lu, b),
            |index, threads| unsafe {
                let pivots = slice::from_raw_parts(member(pivots, index).origin, lu.rows());
                lu::solve(&member(lu, index), pivots, transposed, &member(b, index), threads)
            },
        )
    }
}

impl<T: Scalar> Run for op::Invert<'_, T> {
    unsafe fn run(&self) -> Result<()> {
        let (a, inverse, status) = (&self.a.mat, &self.inverse.mat, &self.status.mat);
        let pivots = self.pivots.map(|pivots| pivots.mat);
        // SAFETY: the members of an output are disjoint, and pivots are contiguous and in range.
        for_each_member(
            a.count(),
            || lu_cost(a, inverse),
            |index, threads| unsafe {
                let (a, inverse) = (member(a, index), member(inverse, index));
                *member(status, index).origin = match &pivots {
                    Some(pivots) => {
                        let pivots = slice::from_raw_parts(member(pivots, index).origin, a.rows());
                        lu::invert_factors(&a, pivots, &inverse, threads)?
                    }
                    None => lu::invert(&a, &inverse, threads)?,
                };
                Ok(())
            },
        )
    }
}

/// Chains of dependent divisions make small factors cost as much as larger products.
fn lu_cost<T: Scalar>(lu: &Mat<T>, b: &Mat<T>) -> Cost {
    Cost::product::<T>(lu.rows(), b.cols().max(16), lu.rows().max(64))
}

/// Calls `work` with each index of a batch whose members each have the given `cost`.
#[inline]
fn for_each_member(
    count: usize,
    cost: impl FnOnce() -> Cost,
    work: impl Fn(usize, Threads) -> Result<()> + Sync,
) -> Result<()> {
    if count == 1 {
        return work(0, Threads::POOL);
    }
    let team = Threads::POOL.team(cost().times(count), count);
    team.split(count, 1, |mut members| members.try_for_each(|index| work(index, team.each)))
}

/// # Safety
/// `index` is within the batch.
#[inline(always)]
unsafe fn member<E: Element>(batch: &Mat<E>, index: usize) -> Mat<E> {
    // SAFETY: the table of a list on the host has an entry for each member.
    batch.member(index, |entry| unsafe { *entry })
}

/// The imaginary parts of a Hermitian diagonal go through the arithmetic on their own, as β is
/// real there, and are dropped here.
#[inline(always)]
unsafe fn clear_hermitian_diagonal<T: Scalar>(c: &Mat<T>) {
    if c.layout.structure == Structure::Hermitian {
        // SAFETY: a Hermitian matrix is square and stores its diagonal.
        (0..c.rows()).for_each(|i| unsafe { *c.at(i, i) = (*c.at(i, i)).without_im() });
    }
}

/// Nothing on the host refers to a device scalar.
#[inline(always)]
fn known<T: Scalar>(factor: &Factor<'_, T>) -> T {
    factor.value.factor
}

/// The indices in both; an empty result does not run backwards.
#[inline(always)]
fn overlap(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}
