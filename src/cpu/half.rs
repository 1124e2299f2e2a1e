//! The product of 16-bit matrices, on blocks that are widened to `f32`.

use std::ops::Range;

use ferroblas_kernels::Mat;

use super::Run;
use super::product::Product;
use super::scratch::Scratch;
use super::strided::Line;
use super::threads::{Cost, Threads, pieces};
use crate::op::HalfProduct;
use crate::{Element, Half, HalfOutput, Result};

/// The side of the blocks, which bounds the workspace.
const BLOCK: usize = 512;

impl<H: Half, O: HalfOutput<H>> Run for HalfProduct<'_, H, O> {
    unsafe fn run(&self) -> Result<()> {
        let (alpha, a, b, beta, c) = (self.alpha, self.a.mat, self.b.mat, self.beta, self.c.mat);
        let ((m, n), k) = (c.layout.shape(), a.cols());
        let team = Threads::POOL.team(Cost::product::<f32>(m, n, k), n / 64);
        team.split(n, 16, |cols| {
            let mut workspace = [(); 3].map(|()| Scratch::new());
            let (height, width, thickness) = (m.min(BLOCK), cols.len().min(BLOCK), k.min(BLOCK));
            let wide_a = workspace[0].matrix(height, thickness)?;
            let wide_b = workspace[1].matrix(thickness, width)?;
            // With no depth, nothing else would write them.
            let sums = workspace[2].zeros(height, width)?;
            for cols in pieces(cols, BLOCK) {
                for rows in pieces(0..m, BLOCK) {
                    let sums = sums.block(0..rows.len(), 0..cols.len());
                    // SAFETY: these are blocks of the operands, and no other share has the columns.
                    unsafe {
                        for depth in pieces(0..k, BLOCK) {
                            let beta = if depth.start == 0 { 0.0 } else { 1.0 };
                            let a = widen(&a, rows.clone(), depth.clone(), &wide_a);
                            let b = widen(&b, depth, cols.clone(), &wide_b);
                            multiply(&Product { alpha: 1.0, a, b, beta, c: sums }, team.each)?;
                        }
                        update(&sums, &c.block(rows, cols.clone()), |sum, old| {
                            O::round(if beta == 0.0 {
                                alpha * sum
                            } else {
                                alpha * sum + beta * (*old).into()
                            })
                        });
                    }
                }
            }
            Ok(())
        })
    }
}

/// Not generic, so that the engine is compiled here and not in the crates that call the routine.
#[inline(never)]
unsafe fn multiply(product: &Product<f32>, threads: Threads) -> Result<()> {
    // SAFETY: the requirements are the same.
    unsafe { product.run(threads) }
}

/// Copies a block of `from` to the corner of `space`, and gives that corner.
unsafe fn widen<H: Half>(
    from: &Mat<H>,
    rows: Range<usize>,
    cols: Range<usize>,
    space: &Mat<f32>,
) -> Mat<f32> {
    let corner = space.block(0..rows.len(), 0..cols.len());
    // SAFETY: the caller vouches for the block, and the corner has its shape.
    unsafe { update(&from.block(rows, cols), &corner, |value, _| value.into()) };
    corner
}

/// Sets each element of `to` to what `new` makes of that of `from` and of its own address.
unsafe fn update<F: Element, T: Element>(
    from: &Mat<F>,
    to: &Mat<T>,
    new: impl Fn(F, *const T) -> T,
) {
    for col in 0..to.cols() {
        let (from, target) = (Line::column(from, col), Line::column(to, col));
        for row in 0..to.rows() {
            // SAFETY: both are dense and have this element.
            unsafe { *target.at(row) = new(from.get(row), target.at(row)) };
        }
    }
}
