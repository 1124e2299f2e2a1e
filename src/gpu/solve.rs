//! Dense solves: with a triangle, and with the two of an LU factorisation.

use ferroblas_kernels::solve::{Columns, Lanes, Permute, Strips, System};
use ferroblas_kernels::{Coefficient, Layout, Mat, Product, Structure};

use super::plan::{SolvePath, Whole};
use super::{Call, cublas};
use crate::op::TriangularKind::Solve;
use crate::{Result, Scalar};

impl Call<'_> {
    /// `B ← α·A⁻¹·B` for a dense triangle.
    pub(super) fn solve<T: Scalar>(&self, alpha: T, a: Mat<T>, b: Mat<T>) -> Result<()> {
        match self.plan().solve(&b, false) {
            SolvePath::Whole(kernel) => self.solve_whole(kernel, System::triangular(alpha, a, b)),
            SolvePath::Strips { wide: false, warps, tries_inverses } => self
                .launch(&Strips::<T, 1>::new(alpha, a, b, warps).trying_inverses(tries_inverses)),
            SolvePath::Strips { wide: true, warps, .. } => {
                self.launch(&Strips::<T, 2>::new(alpha, a, b, warps))
            }
            SolvePath::Halve { at } => {
                // Whichever half depends on no other is solved first and taken out of the second.
                let (head, tail) = (0..at, at..a.rows());
                let (first, second) = if a.layout.is_lower() { (head, tail) } else { (tail, head) };
                let [solved, rest] =
                    [&first, &second].map(|rows| b.block(rows.clone(), 0..b.cols()));
                self.solve(alpha, a.diagonal_block(first.clone()), solved)?;
                let coupling = a.block(second.clone(), first);
                let [minus_one, alpha] = [-T::ONE, alpha].map(Coefficient::new);
                self.multiply(Product::new(minus_one, coupling, solved, alpha, rest))?;
                self.solve(T::ONE, a.diagonal_block(second), rest)
            }
        }
    }

    /// With P·A = L·U, A⁻¹ is U⁻¹·L⁻¹·P, and its transpose is Pᵀ·L⁻ᵀ·U⁻ᵀ.
    pub(super) fn solve_factored<T: Scalar>(
        &self,
        lu: Mat<T>,
        pivots: *const u32,
        transposed: bool,
        b: Mat<T>,
    ) -> Result<()> {
        if self.plan().cublas_only {
            return cublas::lu::solve(self, lu, pivots, transposed, b);
        }
        if let SolvePath::Whole(kernel) = self.plan().solve(&b, true) {
            return self.solve_whole(kernel, System::factored(lu, pivots, transposed, b));
        }
        let ([l, u], steps) = (factors(lu), [0, b.rows() as u32]);
        let permute = || self.launch(&Permute { pivots, steps, backwards: transposed, b });
        if transposed {
            self.solve_in_turn(&[u.t(), l.t()], b)?;
            permute()
        } else {
            permute()?;
            self.solve_in_turn(&[l, u], b)
        }
    }

    pub(super) fn solve_in_turn<T: Scalar>(&self, triangles: &[Mat<T>], b: Mat<T>) -> Result<()> {
        triangles.iter().try_for_each(|&a| self.triangular(Solve, Coefficient::new(T::ONE), a, b))
    }

    fn solve_whole<T: Scalar>(&self, kernel: Whole, system: System<T>) -> Result<()> {
        match kernel {
            Whole::Columns => self.launch(&Columns::new(system, &self.plan().limits)),
            Whole::Lanes => self.launch(&Lanes(system)),
        }
    }
}

/// The L and the U that are stored together in `lu`.
pub(super) fn factors<T: Scalar>(lu: Mat<T>) -> [Mat<T>; 2] {
    [lu.band(Layout::ALL, 0).with_structure(Structure::UnitDiagonal), lu.band(0, Layout::ALL)]
}
