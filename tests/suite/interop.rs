//! Other crates' arrays as operands, and memory and streams shared with other code.

use std::sync::Arc;

use approx::assert_relative_eq;
use ferroblas::cuda::{Device, Stream};
use ferroblas::{Blas, Complex64, IntoView, MatList, MatRef, VecMut, VecRef};
use nalgebra::{DMatrix, DMatrixViewMut, DVector, Dyn, Matrix2x3, RowVector3, Vector2};
use ndarray::{Array1, Array2, Array3, ArrayRef2, Axis, s};

use crate::harness::{Engine, Result, Suite, Test, catching_panics, check_all, tests};
use crate::ordering::{delay, with_two_streams};

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        "interop",
        Engine::is_any,
        std_containers,
        ndarray_matrices,
        ndarray_vectors,
        ndarray_batches,
        ndarray_transfers,
        nalgebra_matrices,
        nalgebra_vectors,
        faer_matrices,
        faer_vectors,
        arrays_too_large_to_address_are_refused,
        lending_refuses_what_an_address_cannot_say,
    );
    tests!(suite, "interop", Engine::is_cuda, adopted_stream, lent_memory_keeps_its_order);
}

fn std_containers(test: &Test) -> Result<()> {
    let (blas, mut c) = (test.blas(), [[f64::NAN; 3]; 2]);
    blas.gemm(1.0, &[[1.0], [2.0]], &[[1.0, 10.0, 100.0]], 0.0, &mut c)?;
    assert_eq!(c, [[1.0, 10.0, 100.0], [2.0, 20.0, 200.0]]);
    let mut y = vec![0.1; 2];
    blas.gemv(1.0, &c, &vec![1.0; 3], 1.0, &mut y)?;
    blas.axpy(1.0, &c[0][..1], &mut y[1..])?;
    assert_relative_eq!(y, vec![111.1, 223.1]);
    Ok(())
}

fn numbered(rows: usize, cols: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, cols), |(row, col)| (3 * row + col * col) as f64)
}

fn ndarray_matrices(test: &Test) -> Result<()> {
    let (a, b, mut c) = (numbered(9, 8), numbered(7, 6), numbered(8, 9));
    let (a, b) = (a.slice(s![1..;2, ..;-2]), b.slice(s![2..5, 1..5]).reversed_axes());
    let mut expected = c.clone();
    expected.slice_mut(s![..;-2, 1..4]).scaled_add(2.0, &a.dot(&b));
    let b: &ArrayRef2<f64> = &b;
    test.blas().gemm(2.0, a, b, 1.0, c.slice_mut(s![..;-2, 1..4]))?;
    assert_eq!(c, expected);

    // ndarray leaves any stride on an axis of length 1.
    let (column, mut square) = (Array2::from_elem((2, 1), 2.0), numbered(1, 1));
    test.blas().gemm(1.0, column.t(), &column, 0.0, &mut square)?;
    assert_eq!(square[[0, 0]], 8.0);
    Ok(())
}

fn ndarray_vectors(test: &Test) -> Result<()> {
    let (a, one, mut y) = (numbered(4, 5), Array1::ones(1), Array1::zeros(4));
    let ones = one.broadcast(5).expect("one element broadcasts");
    test.blas().gemv(1.0, &a, ones, 0.0, &mut y)?;
    assert_eq!(y, a.dot(&ones));
    assert_eq!(test.blas().amax(a.slice(s![..;-1, 2]))?, Some(0));
    Ok(())
}

fn ndarray_batches(test: &Test) -> Result<()> {
    let a = Array3::from_shape_fn((5, 2, 3), |(matrix, row, col)| (matrix * row + col) as f64);
    let (b, mut c) = (numbered(3, 4), Array3::zeros((5, 2, 4)));
    let repeated = b.broadcast((5, 3, 4)).expect("a matrix broadcasts");
    test.blas().gemm_batched(1.0, &a, repeated, 0.0, &mut c)?;
    for (a, c) in a.outer_iter().zip(c.outer_iter()) {
        assert_eq!(c, a.dot(&b));
    }
    Ok(())
}

fn ndarray_transfers(test: &Test) -> Result<()> {
    let blas = test.blas();
    let a =
        Array3::from_shape_fn((4, 2, 3), |(matrix, row, col)| (6 * matrix + 3 * row + col) as f32);
    let (batch, matrix, vector) =
        (a.slice(s![..;-2, .., ..]), a.index_axis(Axis(1), 1), a.slice(s![.., 0_usize, 2_usize]));
    assert_eq!(blas.upload(batch)?.to_ndarray()?, batch);
    assert_eq!(blas.upload(matrix)?.t().to_ndarray()?, matrix.t());
    assert_eq!(blas.upload(vector)?.to_ndarray()?, vector);
    assert_eq!(blas.zeros::<f32, _>((0, 3))?.to_ndarray()?.dim(), (0, 3));
    Ok(())
}

fn nalgebra_matrices(test: &Test) -> Result<()> {
    let numbered =
        |rows, cols| DMatrix::from_fn(rows, cols, |row, col| (3 * row + col * col) as f64);
    let (blas, a, mut c) = (test.blas(), numbered(9, 8), numbered(8, 9));
    let (a, b) =
        (a.view_with_steps((1, 0), (4, 2), (1, 2)), Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0));
    let mut expected = c.clone();
    let product = a.into_owned() * b * 2.0;
    expected.view_with_steps_mut((0, 1), (4, 3), (1, 0)).zip_apply(&product, |c, term| *c += term);
    blas.gemm(2.0, a, &b, 1.0, c.view_with_steps_mut((0, 1), (4, 3), (1, 0)))?;
    assert_eq!(c, expected);
    assert_eq!(blas.upload(a)?.to_nalgebra()?, a);
    blas.copy(&blas.zeros((8, 9))?, &mut c)?;
    assert_eq!(c, DMatrix::zeros(8, 9));

    // Unlike this crate's own, these strides may interleave.
    let mut memory = [-1.0; 8];
    let c = DMatrixViewMut::<_, Dyn, Dyn>::from_slice_with_strides_mut(&mut memory, 3, 2, 2, 3);
    blas.gemm(1.0, blas.upload(&b)?.t(), &[[1.0, 0.0], [0.0, 1.0]], 0.0, c)?;
    assert_eq!(memory, [1.0, -1.0, 2.0, 4.0, 3.0, 5.0, -1.0, 6.0]);
    Ok(())
}

fn nalgebra_vectors(test: &Test) -> Result<()> {
    let (blas, mut y) = (test.blas(), Vector2::zeros());
    let mut a = DMatrix::from_row_slice(2, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    blas.gemv(1.0, &a, &DVector::from_element(3, 1.0), 0.0, &mut y)?;
    assert_eq!(y, Vector2::new(6.0, 15.0));
    assert_eq!(blas.dot(a.column(2), &y)?, 108.0);
    blas.axpy(1.0, &RowVector3::new(10.0, 20.0, 30.0), a.row_mut(1))?;
    assert_eq!(blas.upload(a.row(1))?.to_nalgebra()?, DVector::from_vec(vec![14.0, 25.0, 36.0]));
    Ok(())
}

fn faer_matrices(test: &Test) -> Result<()> {
    let numbered = |rows, cols| {
        faer::Mat::from_fn(rows, cols, |row, col| Complex64::new(row as f64, (col * col) as f64))
    };
    let (blas, a, b, mut c) = (test.blas(), numbered(5, 7), numbered(5, 3), numbered(4, 6));
    let (a, mut expected) = (a.get(.., 1..5).reverse_rows(), c.clone());
    for (row, col) in (0..4).flat_map(|row| (0..3).map(move |col| (row, col))) {
        expected[(row, 4 - col)] = (0..5).map(|k| a[(k, row)].conj() * b[(k, col)]).sum();
    }
    blas.gemm(1.0, a.adjoint(), &b, 0.0, c.get_mut(.., 2..5).reverse_cols_mut())?;
    assert_eq!(c, expected);
    assert_eq!(blas.upload(a)?.t().to_faer()?, a.transpose());
    assert_eq!(blas.zeros::<f32, _>((3, 0))?.to_faer()?.shape(), (3, 0));
    Ok(())
}

fn faer_vectors(test: &Test) -> Result<()> {
    let (blas, mut a) = (test.blas(), faer::mat![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    let mut y = faer::col![0.0, 0.0];
    blas.gemv(1.0, &a, &faer::row![1.0, 1.0, 1.0], 0.0, &mut y)?;
    assert_eq!(blas.dot(a.col(2).reverse_rows(), &y)?, 81.0);
    blas.scal(2.0, a.row_mut(1))?;
    assert_eq!(blas.upload(a.row(1))?.to_faer()?, faer::col![8.0, 10.0, 12.0]);
    Ok(())
}

/// The number of elements in the first two would wrap to 0, which is what a copy would allocate.
fn arrays_too_large_to_address_are_refused(test: &Test) -> Result<()> {
    let (side, one) = (1 << (usize::BITS / 2), ndarray::arr1(&[1.0]));
    let views: [&dyn Fn() -> MatRef<'static, f64>; 2] =
        [&|| faer::MatRef::from_repeated_ref(&1.0, side, side).into_view(), &|| {
            nalgebra::DMatrixView::from_slice_with_strides(&[1.0], side, side, 0, 0).into_view()
        }];
    let wide = one.broadcast((side / 2, side / 2)).expect("ndarray counts elements, not bytes");
    let outcomes = views.map(|view| catching_panics(|| Ok(view().to_vec().map(drop)?)));
    let upload = catching_panics(|| Ok(test.blas().upload(wide).map(drop)?));
    for outcome in outcomes.into_iter().chain([upload]) {
        let error = outcome.expect_err("no memory holds it").to_string();
        assert!(error.contains("is too large"), "{error}");
    }
    Ok(())
}

fn lending_refuses_what_an_address_cannot_say(test: &Test) -> Result<()> {
    let (blas, refusal) =
        (test.blas(), |result: ferroblas::Result<()>| result.unwrap_err().to_string());
    let a = blas.zeros::<Complex64, _>((2, 3, 4))?;
    assert_eq!(a.t().strides(), (2, 1, 6));
    assert_eq!(blas.lend(a.matrix(1), |first| first)?, a.view().as_ptr().wrapping_add(6));
    let list = MatList::new(a.view().matrices())?;
    assert_eq!(refusal(blas.lend(&list, drop)), "lend: x is a list, which has no one address");
    assert_eq!(
        refusal(blas.lend(a.conj(), drop)),
        "lend: x is conjugated, which an address cannot say"
    );
    if test.engine.is_cuda() {
        let expected = format!("lend_mut: x is on the CPU but the handle is on {blas}");
        assert_eq!(refusal(blas.lend_mut(&mut [1.0], drop)), expected);
        let pinned = blas.pinned::<f32, _>(4)?;
        assert_eq!(refusal(blas.lend(&pinned, drop)), "lend: x is in pinned host memory");
    }
    Ok(())
}

/// A container can be the last to need the stream, which outlives it.
fn adopted_stream(_: &Test) -> Result<()> {
    let foreign = Arc::new(Stream::new(Device::get(0)?)?);
    // SAFETY: the clone keeps the stream alive.
    let adopted = unsafe { Stream::from_raw(foreign.device(), foreign.as_raw(), foreign.clone()) };
    let blas = Blas::builder().stream(adopted).build()?;
    assert_eq!(blas.stream().map(Stream::as_raw), Some(foreign.as_raw()));
    let mut x = blas.vector(&[1.0, 2.0])?;
    blas.scal(2.0, &mut x)?;
    drop(blas);
    assert_eq!((x.to_vec()?, Arc::strong_count(&foreign)), (vec![2.0, 4.0], 2));
    drop(x);
    assert_eq!(Arc::strong_count(&foreign), 1);
    Ok(foreign.synchronize()?)
}

/// Views of raw addresses stand in for other code: nothing else orders their work.
fn lent_memory_keeps_its_order(test: &Test) -> Result<()> {
    with_two_streams(test, |ours, theirs| {
        let (mut x, mut seen) = (ours.vector(&[1.0; 100])?, theirs.zeros(100)?);
        delay(test, ours)?;
        ours.scal(2.0, &mut x)?;
        theirs.lend_mut(&mut x, |first| -> Result<()> {
            // SAFETY: the vector is lent to this stream.
            let mut x = unsafe { VecMut::from_raw_parts(theirs, first, 100, 1) }?;
            theirs.axpy(1.0, &[1.0; 100], &mut x)?;
            delay(test, theirs)?;
            Ok(theirs.scal(5.0, x)?)
        })??;
        check_all(&x.to_vec()?, |_| 15.0)?;
        theirs.lend(&x, |first| -> Result<()> {
            delay(test, theirs)?;
            // SAFETY: as above, and it is only read.
            let x = unsafe { VecRef::from_raw_parts(theirs, first.cast_mut(), 100, 1) }?;
            Ok(theirs.copy(x, &mut seen)?)
        })??;
        ours.scal(0.0, &mut x)?;
        check_all(&seen.to_vec()?, |_| 15.0)
    })
}
