//! Products and copies of 16-bit matrices.

use ferroblas::{Half, HalfOutput, form};
use ferroblas_testkit::{Complex64, Expected, Number, Product};
use half::{bf16, f16};

use super::Routine;
use super::storage::copy;
use crate::harness::{Kind, Operand, Shape, Sizes, Suite, run};

pub fn register(suite: &mut Suite) {
    for (type_name, routine) in routines() {
        routine.register(suite, "half", type_name);
    }
}

fn routines() -> [(&'static str, Routine); 6] {
    [
        ("f16", gemm_half::<f16, f16>()),
        ("f16_to_f32", gemm_half::<f16, f32>()),
        ("bf16", gemm_half::<bf16, bf16>()),
        ("bf16_to_f32", gemm_half::<bf16, f32>()),
        ("f16", copy::<f16, form::Matrix>("copy", Sizes::MATRIX, Kind::DENSE)),
        ("bf16", copy::<bf16, form::Matrix>("copy", Sizes::MATRIX, Kind::DENSE)),
    ]
}

fn gemm_half<H: Half + Number, O: HalfOutput<H> + Number>() -> Routine {
    Routine::new("gemm_half", Sizes::PRODUCT, |case| {
        let ([m, n, k], [alpha, beta]) = (case.dims, case.multipliers.map(|it| it.value.re as f32));
        let input = |name, size| {
            Operand::<H>::input(case, Shape::dense(name, size).unread_if(alpha == 0.0))
        };
        let (a, b) = (input("A", (m, k))?, input("B", (k, n))?);
        let mut c = Operand::<O>::output(case, Shape::dense("C", (m, n)).unread_if(beta == 0.0))?;
        case.note(format!("α = {alpha}, β = {beta}"));
        run([&a, &b], [&mut c], &|[a, b], [c]| {
            case.blas().gemm_half::<H, O>(alpha, a, b, beta, c)
        })?;

        let [alpha, beta]: [Complex64; 2] = [alpha.widen(), beta.widen()];
        let product = Product::new(alpha, &a.before[0], &b.before[0]).plus(beta, &c.before[0]);
        Ok(Expected::check_each(c.after[0].entries(), |row, col| {
            product.element(row, col).expected(f32::FORMAT).rounded_to(O::FORMAT)
        })?)
    })
}
