//! A blocked Cholesky factorisation in place, on disjoint views of one matrix.

use ferroblas::{Blas, MatMut, MatRef, Result};

const BLOCK: usize = 64;

/// Overwrites the lower triangle of a positive definite A with the L of `A = L·Lᵀ`.
fn factorize(blas: &Blas, mut a: MatMut<'_, f64>) -> Result<()> {
    while !a.is_empty() {
        let width = BLOCK.min(a.cols());
        let (panel, right) = a.split_at_col(width);
        let (mut corner, mut below) = panel.split_at_row(width);
        a = right.block(width.., ..);

        let mut host = corner.to_vec()?;
        factorize_on_host(&mut host, width);
        blas.copy(MatRef::from_slice(&host, (width, width))?, &mut corner)?;
        blas.trsm_right(1.0, &mut below, corner.lower().t())?;
        blas.syrk(-1.0, &below, 1.0, a.view_mut().lower())?;
    }
    Ok(())
}

fn factorize_on_host(a: &mut [f64], n: usize) {
    for j in 0..n {
        for i in j..n {
            let rest = a[i + j * n] - (0..j).map(|k| a[i + k * n] * a[j + k * n]).sum::<f64>();
            a[i + j * n] = if i == j { rest.sqrt() } else { rest / a[j + j * n] };
        }
    }
}

fn run(n: usize) -> Result<()> {
    let blas = Blas::new()?;
    // The factor of min(i, j), counted from 1, is a triangle of ones.
    let entries = (1..=n).flat_map(|j| (1..=n).map(move |i| i.min(j) as f64));
    let mut a = blas.matrix(n, n, &entries.collect::<Vec<_>>())?;

    factorize(&blas, a.view_mut())?;

    let l = a.to_vec()?;
    assert!((0..n).all(|j| (j..n).all(|i| (l[i + j * n] - 1.0).abs() < 1e-9)));
    println!("Factorised a matrix of order {n} on {blas}.");
    Ok(())
}

fn main() -> Result<()> {
    run(2000)
}

#[test]
fn factorizes() -> Result<()> {
    run(2 * BLOCK + 22)
}
