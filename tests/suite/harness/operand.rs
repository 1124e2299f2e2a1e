//! Operands surrounded by poison, and what every call is checked for.

use std::fmt::Debug;

use bytemuck::{bytes_of, bytes_of_mut, cast_slice};
use fastrand::Rng;
use ferroblas::Exclusive;
use ferroblas_testkit::strategy::Values;
use ferroblas_testkit::{Complex64, Format, Matrix};

use super::memory::Memory;
use super::plan::Plan;
use super::{Case, Context, Lent, Meaning, Result, Shape, Stored, bail, ensure};

pub struct Operand<T: Stored> {
    plan: Plan,
    /// What each carrier's memory holds before a call.
    images: Vec<Vec<T>>,
    memories: Vec<Memory<T>>,
    /// The stored part of each matrix before a call, with ones on a unit diagonal.
    pub before: Vec<Matrix>,
    /// The same after [`run`], for an output.
    pub after: Vec<Matrix>,
}

impl<T: Stored> Operand<T> {
    pub fn input(case: &Case, shape: Shape) -> Result<Self> {
        Self::new(case, shape, false, &mut |_| {})
    }

    pub fn output(case: &Case, shape: Shape) -> Result<Self> {
        Self::new(case, shape, true, &mut |_| {})
    }

    /// A stand-in for an operand that a routine does not have.
    pub(super) fn absent(case: &Case) -> Self {
        let plan = Plan::absent(case);
        Self { plan, images: vec![], memories: vec![], before: vec![], after: vec![] }
    }

    /// An operand of random matrices, each of which `edit` may change first.
    pub fn new(
        case: &Case,
        shape: Shape,
        is_output: bool,
        edit: &mut dyn FnMut(&mut Matrix),
    ) -> Result<Self> {
        let (plan, matrices) = prepare(case, shape, is_output, T::FORMAT, edit);
        let mut images: Vec<_> = plan.carriers.iter().map(|it| poison(it.placement.len)).collect();
        for (matrix, &member) in matrices.iter().zip(plan.matrices()) {
            let (image, conj) = (&mut images[member.0], plan.carriers[member.0].site.conj);
            for col in 0..shape.size.1 {
                let (rows, values) = matrix.column(col);
                for (row, value) in rows.zip(values) {
                    if let Some(position) = plan.position(member, row, col) {
                        image[position] = T::narrow(if conj { value.conj() } else { *value });
                    }
                }
            }
        }
        let memories = (plan.carriers.iter().zip(&images))
            .map(|(carrier, image)| Memory::new(case.blas(), carrier.site.place, image))
            .collect::<Result<_>>()?;
        // Reading them back gives a broadcast operand its repeats.
        let mut before = gather(&plan, &images);
        if shape.kind.1 == Meaning::Hermitian {
            before.iter_mut().for_each(|matrix| set_diagonal_im(matrix, 0.0));
        }
        Ok(Self { plan, images, memories, before, after: Vec::new() })
    }

    fn lend(&self) -> Result<Lent<'_, T>> {
        let views = self.memories.iter().zip(&self.plan.carriers).map(|(memory, carrier)| {
            if carrier.site.conj { memory.view().conj() } else { memory.view() }
        });
        Lent::new(&self.plan, views)
    }

    fn lend_mut(&mut self) -> Result<Lent<'_, T, Exclusive>> {
        Lent::new(&self.plan, self.memories.iter_mut().map(Memory::view_mut))
    }

    fn read(&self) -> Result<Vec<Vec<T>>> {
        self.memories.iter().map(Memory::read).collect()
    }

    /// Takes the result of a call from `images`, and checks that nothing else has changed.
    fn accept(&mut self, mut images: Vec<Vec<T>>) -> Result<()> {
        let Self { plan, .. } = &*self;
        let (after, (rows, cols)) = (gather(plan, &images), plan.shape.size);
        for &member in plan.matrices() {
            for col in 0..cols {
                for row in plan.band.rows_in(col, rows) {
                    if let Some(position) = plan.position(member, row, col) {
                        images[member.0][position] = self.images[member.0][position];
                    }
                }
            }
        }
        self.compare(&images, &self.images).context("a write outside the view")?;
        if plan.shape.kind.1 == Meaning::Hermitian {
            let complex = (0..rows).find(|&i| after[0].get(i, i).im != 0.0);
            if let Some(i) = complex {
                bail!("element {i} of the Hermitian diagonal is {}", after[0].get(i, i));
            }
        }
        self.after = after;
        Ok(())
    }

    fn compare(&self, now: &[Vec<T>], then: &[Vec<T>]) -> Result<()> {
        for ((now, then), carrier) in now.iter().zip(then).zip(&self.plan.carriers) {
            if cast_slice::<T, u8>(now) != cast_slice::<T, u8>(then) {
                let mut changed =
                    (0..now.len()).filter(|&at| bytes_of(&now[at]) != bytes_of(&then[at]));
                let at = changed.next().expect("they differ");
                bail!(
                    "{} at offset {} went from {:?} to {:?}, and {} more changed",
                    self.plan.shape.name,
                    at as isize - carrier.placement.first as isize,
                    then[at],
                    now[at],
                    changed.count(),
                );
            }
        }
        Ok(())
    }
}

/// A call with its inputs and outputs.
type Action<'a, I, O, R, const M: usize, const N: usize> =
    dyn Fn([&Lent<'_, I>; M], [&mut Lent<'_, O, Exclusive>; N]) -> ferroblas::Result<R> + 'a;

/// Makes `call` twice from the same memory, and checks that it gives the same bits and changes
/// only the elements of its outputs.
pub fn run<I: Stored, O: Stored, R: Debug, const M: usize, const N: usize>(
    inputs: [&Operand<I>; M],
    mut outputs: [&mut Operand<O>; N],
    call: &Action<'_, I, O, R, M, N>,
) -> Result<R> {
    let once = |outputs: &mut [&mut Operand<O>; N]| -> Result<(R, Vec<_>)> {
        let returned = {
            let inputs = inputs.iter().map(|it| it.lend()).collect::<Result<Vec<_>>>()?;
            let mut outputs =
                outputs.iter_mut().map(|it| it.lend_mut()).collect::<Result<Vec<_>>>()?;
            let inputs = inputs.as_array().expect("there are M").each_ref();
            call(inputs, outputs.as_mut_array().expect("there are N").each_mut())?
        };
        Ok((returned, outputs.iter().map(|it| it.read()).collect::<Result<_>>()?))
    };
    let (first, first_images) = once(&mut outputs)?;
    for output in &mut outputs {
        let mut memories = output.memories.iter_mut().zip(&output.images);
        memories.try_for_each(|(memory, image)| memory.write(image))?;
    }
    let (second, second_images) = once(&mut outputs)?;

    for input in inputs {
        input.compare(&input.read()?, &input.images).context("a write to an input")?;
    }
    for ((output, first), second) in outputs.into_iter().zip(first_images).zip(second_images) {
        let repeats = output.compare(&second, &first).context("a second call gave other bits");
        output.accept(first).and(repeats)?;
    }
    let [was, is] = [&first, &second].map(|returned| format!("{returned:?}"));
    ensure!(was == is, "a second call returned {is:.100} after {was:.100}");
    Ok(first)
}

/// The plan of the case's next operand, and its matrices unless it is to be all poison.
fn prepare(
    case: &Case,
    shape: Shape,
    is_output: bool,
    format: Format,
    edit: &mut dyn FnMut(&mut Matrix),
) -> (Plan, Vec<Matrix>) {
    let (mut variation, seed) = case.next_operand();
    if case.engine.is_cublas_only() && (shape.troubles_cublas)(variation.values) {
        variation.values = Values::Uniform;
    }
    let (mut rng, values) = (Rng::with_seed(seed), variation.values);
    let plan = Plan::new(case, shape, variation, is_output, &mut rng);
    case.note(plan.to_string());
    let matrix = |_| {
        let mut matrix = match shape.is_solvable {
            true => values.solvable(format, shape.size.0, plan.band, rng.u64(..)),
            false => values.matrix(format, shape.size, plan.band, rng.u64(..)),
        };
        edit(&mut matrix);
        if shape.kind.1 == Meaning::Hermitian {
            set_diagonal_im(&mut matrix, f64::NAN);
        }
        matrix
    };
    let matrices =
        (0..if shape.is_unread { 0 } else { plan.matrices().len() }).map(matrix).collect();
    (plan, matrices)
}

fn set_diagonal_im(matrix: &mut Matrix, im: f64) {
    (0..matrix.shape().0).for_each(|i| matrix.set(i, i, Complex64::new(matrix.get(i, i).re, im)));
}

/// Signalling NaNs with differing payloads, which neither arithmetic nor a move leaves the same.
fn poison<T: Stored>(len: usize) -> Vec<T> {
    let part_bytes = size_of::<T>() / if T::FORMAT.is_complex { 2 } else { 1 };
    let nan = |payload: u8| {
        let mut value = T::narrow(Complex64::new(f64::INFINITY, f64::INFINITY));
        bytes_of_mut(&mut value).chunks_mut(part_bytes).for_each(|part| part[0] |= payload);
        value
    };
    let mut poison = (1..=61).map(nan).collect::<Vec<_>>().repeat(len.div_ceil(61));
    poison.truncate(len);
    poison
}

fn gather<T: Stored>(plan: &Plan, images: &[Vec<T>]) -> Vec<Matrix> {
    let matrix = |&member: &(usize, usize)| {
        let conj = plan.carriers[member.0].site.conj && T::FORMAT.is_complex;
        let image = &images[member.0];
        Matrix::from_fn(plan.shape.size, plan.band, |row, col| {
            match plan.position(member, row, col) {
                Some(position) if conj => image[position].widen().conj(),
                Some(position) => image[position].widen(),
                None => Complex64::ONE,
            }
        })
    };
    plan.matrices().iter().map(matrix).collect()
}
