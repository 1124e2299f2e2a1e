//! An operation as smaller ones that do the same.

use std::ops::Range;

use ferroblas_kernels::{Mat, Storage, Structure};

use super::halves::{cut, halves, part};
use super::{
    Combine, Factor, Op, Operand, Operation, Product, Role, Triangular, TriangularKind, Visitor,
};
use crate::{Element, Result, Scalar};

/// The columns of a panel are a multiple of this, which fills the tiles of every kernel.
const GRANULE: usize = 256;

impl<'a, T: Scalar> Op<'a, T> {
    /// Parts to run in order, which each have about half of the elements or fewer, if this is a batch
    /// of `count` or of Level 3.
    pub fn halves(self, count: usize) -> Option<Vec<Self>> {
        match self {
            _ if count > 1 => Some(self.panels(count, 2)),
            Self::Product(op) if is_level_3(&op.a, &op.c) => op.halves(),
            Self::Triangular(op) if is_level_3(&op.a, &op.b) && op.b.cols() > op.b.rows() => {
                let columns = cut(op.b.cols(), &op.b.mat);
                Some(
                    columns
                        .map(|cols| Triangular { b: columns_of(op.b, cols), ..op }.into())
                        .into(),
                )
            }
            Self::Triangular(op) if is_level_3(&op.a, &op.b) => Some(op.halves()),
            _ => None,
        }
    }

    /// At most `most` parts that may run in any order, or none: members of a batch of `count`, or
    /// columns or rows of the output. The latter all have the same [A](Self::factor_of_panels).
    pub fn panels(self, count: usize, most: usize) -> Vec<Self> {
        let ranges = |len: usize, granule: usize| {
            let size = len.div_ceil(most.max(1)).next_multiple_of(granule);
            (0..len).step_by(size).map(move |start| start..len.min(start + size))
        };
        let members = |range| {
            let mut part = self;
            part.visit(&mut Narrow(range)).expect("narrowing cannot fail");
            part
        };
        match self {
            _ if count > 1 => ranges(count, 1).map(members).collect(),
            Self::Product(op) if is_level_3(&op.a, &op.c) && op.c.mat.is_dense() => {
                // The smaller factor is the one to keep, or else the one that gives whole lines of C.
                let (m, n) = op.c.mat.layout.shape();
                let is_turned =
                    if m.max(n) > 2 * m.min(n) { m > n } else { op.c.mat.layout.is_row_major() };
                let op = if is_turned && op.a.mat.is_dense() { op.transposed() } else { op };
                let panel = |cols: Range<usize>| {
                    Product { b: columns_of(op.b, cols.clone()), c: columns_of(op.c, cols), ..op }
                        .into()
                };
                ranges(op.c.cols(), GRANULE).map(panel).collect()
            }
            Self::Triangular(op) if is_level_3(&op.a, &op.b) => {
                let panel = |cols| Triangular { b: columns_of(op.b, cols), ..op }.into();
                ranges(op.b.cols(), GRANULE).map(panel).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The A of a product or a solve.
    pub fn factor_of_panels(&mut self) -> Option<&mut Operand<'a, T>> {
        match self {
            Self::Product(Product { a, .. }) | Self::Triangular(Triangular { a, .. }) => Some(a),
            _ => None,
        }
    }
}

fn is_level_3<T: Scalar>(a: &Operand<T>, output: &Operand<T>) -> bool {
    [a.mat, output.mat].iter().all(|mat| {
        matches!(mat.layout.storage(), Storage::Dense | Storage::Triangle)
            && mat.is_single()
            && mat.rows().min(mat.cols()) > 1
    })
}

fn columns_of<T: Scalar>(dense: Operand<T>, cols: Range<usize>) -> Operand<T> {
    Operand { mat: dense.mat.block(0..dense.rows(), cols), ..dense }
}

impl<'a, T: Scalar> Product<'a, T> {
    fn halves(self) -> Option<Vec<Op<'a, T>>> {
        let Self { alpha, a, b, beta, c, .. } = self;
        if self.plus_mirror {
            let structure = c.mat.layout.structure;
            let alpha =
                Factor::known(alpha.value.known()?.conj_if(structure == Structure::Hermitian));
            let [a, b] = [b, a].map(|it| Operand { mat: it.mat.mirrored_as(structure), ..it });
            let term = Self { plus_mirror: false, ..self };
            let image = Self { alpha, a, b, beta: Factor::ONE, ..term };
            return Some([term.halves()?, image.halves()?].concat());
        }
        let piece = |it: ferroblas_kernels::Product<T>| {
            let [a, b, c] =
                [(a, it.a), (b, it.b), (c, it.c)].map(|(whole, mat)| Operand { mat, ..whole });
            let piece = Self { a, b, c, beta: Factor { value: it.beta, ..beta }, ..self };
            Op::Product(if b.mat.is_dense() { piece } else { piece.transposed() })
        };
        Some(halves(self.parameters()).into_iter().map(piece).collect())
    }
}

impl<'a, T: Scalar> Triangular<'a, T> {
    /// Halves the triangle.
    fn halves(self) -> Vec<Op<'a, T>> {
        let Self { kind, alpha, a, b } = self;
        let [long, short] = &cut(a.rows(), &a.mat);
        let block = |whole: Operand<'a, T>, mat: Mat<T>| Operand { mat, ..whole };
        let rows = |rows: &Range<usize>| block(b, b.mat.block(rows.clone(), 0..b.cols()));
        let diagonal = |alpha, half| {
            Self { kind, alpha, a: block(a, part(a.mat, half, half)), b: rows(half) }.into()
        };
        let between = |alpha, beta| {
            let a = block(a, part(a.mat, long, short));
            Product { alpha, a, b: rows(short), plus_mirror: false, beta, c: rows(long) }.into()
        };
        let one = Factor::ONE;
        match kind {
            TriangularKind::Multiply => {
                vec![diagonal(alpha, long), between(alpha, one), diagonal(alpha, short)]
            }
            // Applied last, a zero on the device wipes out whatever A and B held.
            TriangularKind::Solve if alpha.value.known().is_none() => vec![
                diagonal(one, short),
                between(one.negated(), one),
                diagonal(alpha, long),
                Op::Combine(Combine::scaling(alpha, rows(short))),
            ],
            TriangularKind::Solve => {
                vec![diagonal(alpha, short), between(one.negated(), alpha), diagonal(one, long)]
            }
        }
    }
}

/// Narrows every operand to some matrices of its batch.
struct Narrow(Range<usize>);

impl<'a> Visitor<'a> for Narrow {
    fn operand<E: Element>(&mut self, operand: &mut Operand<'a, E>, _: Role) -> Result<()> {
        *operand = operand.members(self.0.clone());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use ferroblas_kernels::{Coefficient, Layout};

    use super::*;
    use crate::op::Place;
    use crate::{Complex64, cpu};

    /// In one type and on one engine, as these tests compile again whatever they reach.
    fn execute(op: &mut Op<'_, Complex64>) {
        if op.simplify() {
            // SAFETY: the tests' operands are live host memory.
            unsafe { cpu::Run::run(op) }.unwrap();
        }
    }

    /// Operations of every structure on three matrices of `order` by `other` or less at `start`.
    fn operations(
        start: *mut Complex64,
        [order, other]: [usize; 2],
        count: usize,
    ) -> Vec<Op<'static, Complex64>> {
        let room = order.max(other).pow(2) * count;
        let dense = |index: usize, rows, cols| {
            let mat =
                Mat::new(start.wrapping_add(index * room), Layout::column_major(rows, cols, count));
            Operand { mat, place: Place::HOST, name: "", rank: 2 }
        };
        let (alpha, beta) = (Factor::known(Complex64::new(2.0, -1.0)), Factor::known(3.0.into()));
        let product = |a, b, beta, c| Product::new(alpha, a, b, beta, c).unwrap();
        let (a, b, c) = (dense(0, order, order), dense(1, order, other), dense(2, order, other));
        let mut all = vec![product(a, b, beta, c).into(), product(b.t(), a, beta, c.t()).into()];
        for (below, above) in
            [(Layout::ALL, 0), (0, Layout::ALL)].into_iter().filter(|_| count == 1)
        {
            let half = |it: Operand<'static, _>, structure| Operand {
                mat: it.mat.band(below, above).with_structure(structure),
                ..it
            };
            let (unit, output) = (
                half(a, Structure::UnitDiagonal),
                half(dense(2, order, order), Structure::Hermitian),
            );
            let update = product(dense(0, order, other), b.adjoint(), beta, output);
            let products = [
                product(half(a, Structure::Hermitian), b, beta, c),
                product(unit, b, Factor::ZERO, c),
                update,
                update.plus_mirror(),
            ];
            all.extend(products.map(Op::from));
            let kinds = [TriangularKind::Multiply, TriangularKind::Solve];
            all.extend(kinds.map(|kind| Op::from(Triangular { kind, alpha, a: unit, b: c })));
        }
        all
    }

    #[test]
    fn the_halves_of_a_solve_take_a_coefficient_that_the_host_does_not_know() {
        for (alpha, corner, expected) in [(3.0, 4.0, [3.0, 1.5]), (0.0, f64::NAN, [0.0; 2])] {
            let [mut a, mut b] =
                [[2.0, 1.0, 0.0, corner], [2.0, 3.0, 2.0, 3.0]].map(|it| it.map(Complex64::from));
            let (alpha, expected) = (Complex64::from(alpha), expected.map(Complex64::from));
            let [a_dense, b_dense] = [&mut a, &mut b].map(|elements| Operand {
                mat: Mat::new(elements.as_mut_ptr(), Layout::column_major(2, 2, 1)),
                place: Place::HOST,
                name: "",
                rank: 2,
            });
            let value =
                Coefficient { numerator: &raw const alpha, ..Coefficient::new(Complex64::ONE) };
            let op = Triangular {
                kind: TriangularKind::Solve,
                alpha: Factor { value, ..Factor::ONE },
                a: Operand { mat: a_dense.mat.band(Layout::ALL, 0), ..a_dense },
                b: b_dense,
            };
            for mut part in op.halves() {
                // The CPU is never given such a coefficient, so it is read here.
                if let Op::Triangular(Triangular { alpha: factor, .. })
                | Op::Product(Product { beta: factor, .. })
                | Op::Combine(Combine { beta: factor, .. }) = &mut part
                {
                    *factor = Factor::known(factor.value.known().unwrap_or(alpha));
                }
                execute(&mut part);
            }
            assert_eq!(b, [expected; 2].as_flattened());
        }
    }

    #[test]
    fn the_parts_do_what_the_whole_does() {
        for (dims, count) in [([7, 4], 1), ([5, 8], 1), ([3, GRANULE + 9], 1), ([3, 2], 5)] {
            let outcome = |index: usize, cut: &dyn Fn(Op<'static, _>) -> Vec<Op<'static, _>>| {
                let integer = |at: usize| Complex64::new((at % 7) as f64 - 3.0, (at % 5) as f64);
                let mut memory =
                    Vec::from_iter((0..3 * dims[0].max(dims[1]).pow(2) * count).map(integer));
                let op = *operations(memory.as_mut_ptr(), dims, count).get(index)?;
                cut(op).iter_mut().for_each(execute);
                Some(memory)
            };
            let halved = |op: Op<'static, _>| op.halves(count).filter(|it| it.len() > 1).unwrap();
            let backwards = |op: Op<'static, _>| match op.panels(count, 3) {
                none if none.is_empty() => vec![op],
                panels => panels.into_iter().rev().collect(),
            };
            for (index, whole) in
                (0..).map_while(|index| outcome(index, &|op| vec![op])).enumerate()
            {
                assert!(
                    outcome(index, &halved).as_ref() == Some(&whole),
                    "halves of {index} at {dims:?}"
                );
                assert!(outcome(index, &backwards) == Some(whole), "panels of {index} at {dims:?}");
            }
        }
    }
}
