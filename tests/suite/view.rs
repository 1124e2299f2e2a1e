//! View methods against a model that only shuffles indices.

use std::ops::Range;

use ferroblas::form::{Batch, Matrix, Vector};
use ferroblas::{Access, BatchRef, MatList, MatMut, MatRef, VecRef, View};
use proptest::collection::vec;

use crate::harness::{Engine, Result, Suite, Test, bail, catching_panics, ensure, tests};

pub fn register(suite: &mut Suite) {
    tests!(suite, "view", |engine| !engine.is_cublas_only(), chains, container_shorthands);
    tests!(suite, "view", Engine::is_cpu, strides, refusals);
}

/// The position in memory of each element, by matrix, column and row.
#[derive(Clone, Debug)]
struct Model {
    shape: [usize; 3],
    positions: Vec<u32>,
}

impl Model {
    /// The model of `shape` in which each index stands for the index `source` of this one.
    fn pick(&self, shape: [usize; 3], source: impl Fn([usize; 3]) -> [usize; 3]) -> Self {
        let position = |at: usize| {
            let [i, j, b] =
                source([at % shape[0], at / shape[0] % shape[1], at / (shape[0] * shape[1])]);
            self.positions[i + self.shape[0] * (j + self.shape[1] * b)]
        };
        Self { shape, positions: (0..shape.iter().product()).map(position).collect() }
    }

    /// The indices `range` of `axis`, or `None` if there are no such.
    fn cut(&self, axis: usize, range: Range<usize>) -> Option<Self> {
        let mut shape = self.shape;
        (range.start <= range.end && range.end <= shape[axis]).then(|| {
            shape[axis] = range.len();
            self.pick(shape, |mut index| {
                index[axis] += range.start;
                index
            })
        })
    }

    fn t(&self) -> Self {
        let [m, n, count] = self.shape;
        self.pick([n, m, count], |[i, j, b]| [j, i, b])
    }

    fn rev_rows(&self) -> Self {
        self.pick(self.shape, |[i, j, b]| [self.shape[0] - 1 - i, j, b])
    }
}

enum Any<'a, A> {
    Vector(View<'a, u32, Vector, A>),
    Matrix(View<'a, u32, Matrix, A>),
    Batch(View<'a, u32, Batch, A>),
}

/// Which method to call, and two numbers from which its arguments are made.
type Step = (usize, [usize; 2]);

/// The method's name, its result, and the model's; `None` is a refusal.
type Stepped<'a, A> = (String, ferroblas::Result<Any<'a, A>>, Option<Model>);

#[rustfmt::skip]
fn step<'a, A: Access>(view: Any<'a, A>, model: &Model, (method, [p, q]): Step) -> Stepped<'a, A> {
    use Any::*;
    let [m, n, count] = model.shape;
    // Most arguments are in range, and some are just beyond.
    let index = |len: usize| if q % 8 == 0 { len + p % 2 } else { p % len.max(1) };
    let range = |len: usize| if q % 16 == 1 { len + 1..len } else { p % (len / 2 + 1)..len + usize::from(q % 16 == 0) - q % (len / 3 + 1) };
    let line = |model: &Model, axis: usize| model.cut(axis, index(model.shape[axis])..index(model.shape[axis]) + 1);
    let side = |axis: usize| {
        let (len, middle) = (model.shape[axis], index(model.shape[axis]));
        model.cut(axis, if q % 2 == 0 { 0..middle } else { middle..len })
    };
    fn half<V>(q: usize) -> impl Fn((V, V)) -> V {
        move |(first, second)| if q.is_multiple_of(2) { first } else { second }
    }
    let block = || model.cut(0, range(m))?.cut(1, range(n));
    let same = Some(model.clone());
    let (name, view, model) = match (view, method) {
        (Vector(x), 0 | 1) => ("slice", x.try_slice(range(m)).map(Vector), model.cut(0, range(m))),
        (Vector(x), 2) => ("split_at", x.try_split_at(index(m)).map(half(q)).map(Vector), side(0)),
        (Vector(x), 3) => ("step_by", x.try_step_by(p % 4).map(Vector), (p % 4 > 0).then(|| model.pick([m.div_ceil(p % 4), 1, 1], |[i, ..]| [i * (p % 4), 0, 0]))),
        (Vector(x), 4 | 5) => ("rev", Ok(Vector(x.rev())), Some(model.rev_rows())),
        (Vector(x), 6) => ("as_column", Ok(Matrix(x.as_column())), same),
        (Vector(x), 7) => ("as_row", Ok(Matrix(x.as_row())), Some(model.t())),
        (Vector(x), _) => {
            let shape = [1 + p % 3, m / (1 + p % 3), 1];
            let reshaped = (shape[0] * shape[1] == m).then(|| Model { shape, ..model.clone() });
            ("reshape", x.try_reshape((shape[0], shape[1])).map(Matrix), reshaped)
        }
        (Matrix(a), 0) => ("block", a.try_block(range(m), range(n)).map(Matrix), block()),
        (Matrix(a), 1) => ("t", Ok(Matrix(a.t())), Some(model.t())),
        (Matrix(a), 2) => ("row", a.try_row(index(m)).map(Vector), line(&model.t(), 1)),
        (Matrix(a), 3) => ("col", a.try_col(index(n)).map(Vector), line(model, 1)),
        (Matrix(a), 4) => ("diagonal", Ok(Vector(a.diagonal())), Some(model.pick([m.min(n), 1, 1], |[i, ..]| [i, i, 0]))),
        (Matrix(a), 5) => ("split_at_row", a.try_split_at_row(index(m)).map(half(q)).map(Matrix), side(0)),
        (Matrix(a), 6) => ("split_at_col", a.try_split_at_col(index(n)).map(half(q)).map(Matrix), side(1)),
        (Matrix(a), 7) => ("rev_rows", Ok(Matrix(a.rev_rows())), Some(model.rev_rows())),
        (Matrix(a), 8) => ("rev_cols", Ok(Matrix(a.rev_cols())), Some(model.t().rev_rows().t())),
        (Matrix(a), 9) => ("columns", Ok(Batch(a.columns())), Some(model.pick([m, 1, n], |[i, _, b]| [i, b, 0]))),
        (Matrix(a), _) => ("as_batch", Ok(Batch(a.as_batch())), same),
        (Batch(a), 0 | 1) => ("block", a.try_block(range(m), range(n)).map(Batch), block()),
        (Batch(a), 2) => ("t", Ok(Batch(a.t())), Some(model.t())),
        (Batch(a), 3) => ("slice", a.try_slice(range(count)).map(Batch), model.cut(2, range(count))),
        (Batch(a), 4) => ("split_at", a.try_split_at(index(count)).map(half(q)).map(Batch), side(2)),
        (Batch(a), 5) if count > 0 => ("matrices", Ok(Matrix(a.matrices().next_back().expect("there is one"))), model.cut(2, count - 1..count)),
        (Batch(a), _) => ("matrix", a.try_matrix(index(count)).map(Matrix), line(model, 2)),
    };
    (format!("{name} of {m}×{n}×{count} with ({p}, {q})"), view, model)
}

/// Takes `steps` until one is refused, comparing the view with the model after each.
fn follow<A: Access>(mut view: Any<'_, A>, mut model: Model, steps: &[Step]) -> Result<()> {
    let mut path = Vec::new();
    for &next in steps {
        let (name, next_view, next_model) = step(view, &model, next);
        path.push(name);
        (view, model) = match (next_view, next_model) {
            (Ok(view), Some(model)) => (view, model),
            (Err(_), None) => return Ok(()),
            (Ok(_), None) => bail!("{path:?} is accepted"),
            (Err(error), Some(_)) => bail!("{path:?} is refused: {error}"),
        };
        let (shape, is_empty, positions) = match &view {
            Any::Vector(x) => ([x.len(), 1, 1], x.is_empty(), x.to_vec()?),
            Any::Matrix(a) => ([a.rows(), a.cols(), 1], a.is_empty(), a.to_vec()?),
            Any::Batch(a) => (a.shape().into(), a.is_empty(), a.to_vec()?),
        };
        let agrees = (shape, is_empty) == (model.shape, positions.is_empty())
            && positions == model.positions;
        ensure!(agrees, "{path:?} gives {shape:?} {positions:?}, expected {model:?}");
    }
    Ok(())
}

fn chains(test: &Test) -> Result<()> {
    let steps = vec((0..11_usize, [0..48_usize, 0..48]), 1..10);
    test.for_all("", test.cases() * 20, ([0..7_usize, 1..7, 1..4], steps), |(shape, steps)| {
        let model =
            Model { shape, positions: (0..shape.iter().product::<usize>() as u32).collect() };
        let mut memory = test.blas().batch(shape[0], shape[1], shape[2], &model.positions)?;
        follow(Any::Batch(memory.view()), model.clone(), &steps)?;
        follow(Any::Batch(memory.view_mut()), model, &steps)
    })
}

/// Strided views stay inside their data, and exclusive ones reach no element twice.
fn strides(test: &Test) -> Result<()> {
    let arguments = ([0..4_usize, 0..4, 0..3], [-9..=9_isize, -9..=9, -20..=20], 0..60_u32);
    test.for_all("", test.cases() * 200, arguments, |(shape, strides, len)| {
        let offset = |at: usize| {
            let index = [at % shape[0], at / shape[0] % shape[1], at / (shape[0] * shape[1])];
            (0..3).map(|axis| index[axis] as isize * strides[axis]).sum::<isize>()
        };
        let offsets: Vec<_> = (0..shape.iter().product()).map(offset).collect();
        let lowest = offsets.iter().copied().min().unwrap_or(0);
        let mut positions: Vec<_> = offsets.iter().map(|offset| (offset - lowest) as u32).collect();
        let expected = positions.iter().all(|&at| at < len).then(|| positions.clone());

        let mut data: Vec<_> = (0..len).collect();
        let shared = BatchRef::from_strided(&data, shape.into(), strides.into());
        let got = shared.and_then(|view| view.to_vec()).ok();
        ensure!(got == expected, "{shape:?} by {strides:?} in {len} gives {got:?}");

        positions.sort_unstable();
        let overlaps = positions.windows(2).any(|pair| pair[0] == pair[1]);
        // Each axis steps over the whole of those with shorter steps.
        let (mut axes, step) = (Vec::from_iter(0..3), |axis: usize| strides[axis].unsigned_abs());
        axes.retain(|&axis| shape[axis] > 1);
        axes.sort_by_key(|&axis| step(axis));
        let nests =
            axes.iter().try_fold(1, |span, &it| (step(it) >= span).then(|| step(it) * shape[it]));
        match ferroblas::BatchMut::from_strided(&mut data, shape.into(), strides.into()) {
            Ok(view) => ensure!(
                !overlaps && Some(view.to_vec()?) == expected,
                "{shape:?} by {strides:?} is writable"
            ),
            Err(error) => ensure!(nests.is_none() || expected.is_none(), "{error}"),
        }
        Ok(())
    })
}

/// Each method panics with the text of its `try_` form's error, and blames its caller.
fn refusals(_: &Test) -> Result<()> {
    macro_rules! refused {
        ($($view:ident.$method:ident | $fallible:ident $arguments:tt => $text:literal;)*) => {$(
            assert_eq!($view.$fallible $arguments.unwrap_err().to_string(), $text);
            let panic = catching_panics(|| Ok(_ = $view.$method $arguments)).unwrap_err().to_string();
            assert!(panic.contains(file!()) && panic.ends_with($text), "{panic}");
        )*};
    }
    let data = [0.0_f32; 12];
    let (x, a) = (VecRef::from_slice(&data, 12)?, MatRef::from_slice(&data, (3, 4))?);
    let (batch, list) = (BatchRef::from_slice(&data, (2, 3, 2))?, MatList::new([a])?);
    let list = list.view();
    refused! {
        x.slice | try_slice(3..=12) => "elements 3..13 are out of range: there are 12";
        x.split_at | try_split_at(13) => "elements 0..13 are out of range: there are 12";
        x.step_by | try_step_by(0) => "a step must not be 0";
        x.reshape | try_reshape((5, 2)) => "shape (5, 2) has 10 elements but the data has 12";
        x.strided | try_strided(4, -4) => "shape 4 with strides -4 spans 13 elements but the data has 12";
        x.as_packed_lower | try_as_packed_lower() => "no packed triangle has 12 elements";
        x.as_packed_upper | try_as_packed_upper() => "no packed triangle has 12 elements";
        a.block | try_block(..4, ..) => "rows 0..4 are out of range: there are 3";
        a.block | try_block(.., 5..) => "columns 5..4 are out of range: there are 4";
        a.row | try_row(3) => "row 3 is out of range: there are 3";
        a.col | try_col(4) => "column 4 is out of range: there are 4";
        a.split_at_row | try_split_at_row(4) => "rows 0..4 are out of range: there are 3";
        a.split_at_col | try_split_at_col(5) => "columns 0..5 are out of range: there are 4";
        a.as_banded | try_as_banded(4, 2, 1) => "3 rows cannot store 2 + 1 + 1 diagonals";
        a.broadcast | try_broadcast(1 << 62) => "the shape (3, 4, 4611686018427387904) is too large";
        batch.matrix | try_matrix(2) => "matrix 2 is out of range: there are 2";
        batch.slice | try_slice(1..3) => "matrices 1..3 are out of range: there are 2";
        batch.split_at | try_split_at(3) => "matrices 0..3 are out of range: there are 2";
        batch.block | try_block(.., ..4) => "columns 0..4 are out of range: there are 3";
        list.block | try_block(.., ..) => "a list has no blocks: make a list of the blocks";
    }
    Ok(())
}

fn container_shorthands(test: &Test) -> Result<()> {
    let (blas, mut data) = (test.blas(), [0_u32, 1, 2, 3, 4, 5]);
    let (mut x, mut a, mut batch) =
        (blas.vector(&data)?, blas.matrix(2, 3, &data)?, blas.batch(1, 2, 3, &data)?);
    macro_rules! gives {
        ($($shared:expr, $exclusive:expr => $elements:expr;)*) => {$(
            assert_eq!($shared.to_vec()?, $elements, stringify!($shared));
            assert_eq!($exclusive.to_vec()?, $elements, stringify!($exclusive));
        )*};
    }
    gives! {
        x.slice(1..3), x.slice_mut(1..3) => [1, 2];
        x.step_by(4), x.step_by_mut(4) => [0, 4];
        x.rev(), x.rev_mut() => [5, 4, 3, 2, 1, 0];
        a.t(), a.t_mut() => [0, 2, 4, 1, 3, 5];
        a.block(1.., 1..), a.block_mut(1.., 1..) => [3, 5];
        a.row(1), a.row_mut(1) => [1, 3, 5];
        a.col(1), a.col_mut(1) => [2, 3];
        a.diagonal(), a.diagonal_mut() => [0, 3];
        a.columns().matrix(2), a.columns_mut().matrix(2) => [4, 5];
        blas.to_dense(a.lower())?, blas.to_dense(a.lower_mut())? => [0, 1, 0, 3, 0, 0];
        blas.to_dense(a.upper())?, blas.to_dense(a.upper_mut())? => [0, 0, 2, 3, 4, 5];
        batch.matrix(1), batch.matrix_mut(1) => [2, 3];
        batch.slice(1..), batch.slice_mut(1..) => [2, 3, 4, 5];
        MatRef::from_row_major(&data, (2, 3))?, MatMut::from_row_major(&mut data, (2, 3))? => [0, 3, 1, 4, 2, 5];
    }
    assert_eq!(a.broadcast(2).to_vec()?, data.repeat(2));
    assert_eq!(
        (x.len(), a.shape(), batch.shape(), a.band(9, 1).bandwidths()),
        (6, (2, 3), (1, 2, 3), (1, 1))
    );
    assert_eq!(format!("{a:?}"), format!("the array is 2×3 on {blas}"));
    Ok(())
}
