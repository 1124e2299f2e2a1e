//! The operands of each routine: their layout, their contents and their use.

use anyhow::{Context, Result};

use crate::case::{Case, Op, Routine};

/// The α of updates, which keeps an output in range however often it is updated.
pub const SMALL: f64 = 1e-3;
/// The cosine and sine of `rot`.
pub const ROTATION: [f64; 2] = [0.6, 0.8];
/// Of magnitude 1, so that repeated solves stay in range, yet different from a unit diagonal.
const DIAGONAL: f64 = -1.0;
/// Larger than any random element.
const PEAK: f64 = 3.0;

/// What a routine does with an operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Unused,
    Input,
    Output,
    InOut,
}

/// Evenly spaced elements of each matrix in an operand.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: usize,
    pub step: usize,
    pub len: usize,
}

/// An operand as column-major matrices. A vector, or packed storage, is one column.
#[derive(Clone)]
pub struct Spec {
    pub role: Role,
    pub shape: (usize, usize, usize),
    /// Where the first element is in the operand's memory.
    pub offset: usize,
    pub ld: usize,
    pub stride: usize,
    /// Each part of an element is random, between this and its negative.
    pub scale: f64,
    /// Except that these elements are `mark`.
    pub marked: Vec<Run>,
    pub mark: f64,
}

impl Spec {
    /// The elements of its memory, gaps included.
    pub fn len(&self) -> Result<usize> {
        let len =
            self.stride.checked_mul(self.shape.2).and_then(|len| len.checked_add(self.offset));
        len.context("an operand is too large")
    }

    fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Makes a triangle with rows of `len` elements well conditioned, while the elements off its
    /// diagonal still change a result by far more than rounding does.
    fn dominated(self, len: usize) -> Self {
        Self { scale: 0.1 / (len as f64).sqrt(), ..self }
    }
}

/// What a case needs.
pub struct Plan {
    /// The inputs and then the output, or whichever operands the routine has, in its order.
    pub operands: [Spec; 3],
    /// How many terms are added one after another to give an element of the result.
    pub terms: usize,
    /// Whether cuBLAS takes the operands as arrays of pointers.
    pub listed: bool,
}

impl Plan {
    pub fn new(case: &Case, on_host: bool) -> Self {
        use Role::{InOut, Output, Unused};
        use Routine::*;
        let &Case { routine, variant, sizes: [m, n, k], band, count, .. } = case;

        let matrix = |rows: usize, cols: usize| {
            let ld = if variant.padded { (rows + 1).next_multiple_of(4) } else { rows };
            Spec {
                role: Role::Input,
                shape: (rows, cols, count),
                offset: variant.unaligned.into(),
                ld,
                stride: ld * cols,
                scale: 1.0,
                marked: Vec::new(),
                mark: DIAGONAL,
            }
        };
        let vector = |len| matrix(len, 1);
        let none = || vector(1).role(Unused);
        // A matrix that `op` turns into one of this shape.
        let factor =
            |op, rows, cols| if op == Op::Plain { matrix(rows, cols) } else { matrix(cols, rows) };
        let beside_square = || if variant.right { matrix(n, m) } else { matrix(m, n) };
        let (x_len, y_len) = if variant.a == Op::Plain { (n, m) } else { (m, n) };

        // A matrix of order m with a real diagonal, in the routine's storage.
        let square = || match routine {
            Sbmv | Tbmv | Tbsv => {
                let (spec, first) = (matrix(band + 1, m), if variant.upper { band } else { 0 });
                Spec { marked: vec![Run { first, step: spec.ld, len: m }], ..spec }
            }
            Spmv | Spr | Spr2 | Tpmv | Tpsv => {
                let at = |j| if variant.upper { j * (j + 3) / 2 } else { j * (2 * m + 1 - j) / 2 };
                let marked = (0..m).map(|j| Run { first: at(j), step: 1, len: 1 }).collect();
                Spec { marked, ..vector(m * (m + 1) / 2) }
            }
            _ => {
                let spec = matrix(m, m);
                Spec { marked: vec![Run { first: 0, step: spec.ld + 1, len: m }], ..spec }
            }
        };

        // Reductions add in a tree, whose longest chain is far shorter than the vector.
        let tree = m.isqrt();
        let (terms, operands) = match routine {
            Amax => {
                // The random data repeats, so its own maximum would always be near the start.
                let marked = vec![Run { first: m * 7 / 9, step: 1, len: 1 }];
                (1, [Spec { marked, mark: PEAK, ..vector(m) }, none(), none()])
            }
            Asum | Nrm2 => (tree, [vector(m), none(), none()]),
            Dot => (tree, [vector(m), vector(m), none()]),
            Axpy => (1, [vector(m), vector(m).role(InOut), none()]),
            Scal => (1, [vector(m).role(InOut), none(), none()]),
            Copy => (1, [vector(m), vector(m).role(Output), none()]),
            Swap | Rot => (1, [vector(m).role(InOut), vector(m).role(InOut), none()]),

            Gemv | GemvStrided => {
                (x_len, [matrix(m, n), vector(x_len), vector(y_len).role(Output)])
            }
            Gbmv => {
                let width = 2 * band + 1;
                (width, [matrix(width, n), vector(x_len), vector(y_len).role(Output)])
            }
            Symv | Spmv => (m, [square(), vector(m), vector(m).role(Output)]),
            Sbmv => (2 * band + 1, [square(), vector(m), vector(m).role(Output)]),
            Ger => (1, [vector(m), vector(n), matrix(m, n).role(InOut)]),
            Syr | Spr => (1, [vector(m), square().role(InOut), none()]),
            Syr2 | Spr2 => (1, [vector(m), vector(m), square().role(InOut)]),
            Trmv | Trsv | Tpmv | Tpsv | Tbmv | Tbsv => {
                let width = if matches!(routine, Tbmv | Tbsv) { band + 1 } else { m };
                (width, [square().dominated(width), vector(m).role(InOut), none()])
            }

            Gemm | GemmListed | GemmStrided => {
                let mut a = factor(variant.a, m, k);
                if variant.spiked {
                    let step = if variant.a == Op::Plain { 1 } else { a.ld };
                    (a.marked, a.mark) = (vec![Run { first: 0, step, len: m }], k as f64);
                }
                (k, [a, factor(variant.b, k, n), matrix(m, n).role(Output)])
            }
            Symm => (m, [square(), beside_square(), beside_square().role(Output)]),
            Syrk => (n, [factor(variant.a, m, n), square().role(Output), none()]),
            Syr2k => {
                (2 * n, [factor(variant.a, m, n), factor(variant.a, m, n), square().role(Output)])
            }
            Trmm => (m, [square().dominated(m), beside_square(), beside_square().role(Output)]),
            Trsm | TrsmListed => (m, [square().dominated(m), beside_square().role(InOut), none()]),
            Add => {
                (1, [factor(variant.a, m, n), factor(variant.b, m, n), matrix(m, n).role(Output)])
            }
            Transpose => {
                (1, [factor(variant.a, m, n), matrix(m, n).role(Unused), matrix(m, n).role(Output)])
            }
            Dgmm => {
                let x = vector(if variant.right { n } else { m });
                (1, [x, matrix(m, n), matrix(m, n).role(Output)])
            }

            Getrf => (m, [matrix(m, m).role(InOut), none(), none()]),
            Getrs => {
                // On the device the right-hand sides lie a matrix apart; from the host, cuBLAS
                // would then have to copy the gaps.
                let (lu, b) = (square().dominated(m), vector(m).role(InOut));
                let stride = if on_host { b.stride } else { lu.stride };
                (2 * m, [lu, Spec { stride, ..b }, none()])
            }
            Getri => (2 * m, [square().dominated(m), matrix(m, m).role(Output), none()]),
        };
        let listed = matches!(routine, GemmListed | TrsmListed | Getrf | Getrs | Getri);
        Self { operands, terms, listed }
    }
}
