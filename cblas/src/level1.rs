//! Level 1, where no length or increment is illegal.
//!
//! Each function requires that its arrays are as the BLAS routine of its name specifies.

use std::ffi::c_int;

use ferroblas::{Access, Blas, Element, Real, Result, Scalar, VecMut, View, form};

use crate::argument::{Checked, Count};
use crate::array::{Array, Input, Output};
use crate::offload::{CPU, stream};
use crate::report::fail;

/// The position of an element, which C counts from 0 and Fortran from 1. Both give 0 for none.
#[derive(Default)]
pub struct Index(Option<usize>);

impl From<Index> for usize {
    fn from(Index(index): Index) -> Self {
        index.unwrap_or(0)
    }
}

impl From<Index> for c_int {
    fn from(Index(index): Index) -> Self {
        index.map_or(0, |index| index as Self + 1)
    }
}

#[inline(always)]
pub unsafe fn dot<T: Scalar, const CONJUGATE: bool>(
    Count(n): Count,
    x: Input<T>,
    y: Input<T>,
) -> Checked<T> {
    // SAFETY: the caller's.
    let (x, y) = unsafe { (x.sequence(n)?, y.sequence(n)?) };
    Ok(stream(
        #[inline(always)]
        |blas| if CONJUGATE { blas.dotc(x, y) } else { blas.dot(x, y) },
    ))
}

pub unsafe fn dsdot(Count(n): Count, x: Input<f32>, y: Input<f32>) -> Checked<f64> {
    // SAFETY: the caller's.
    let widened = |array: &Input<f32>, i| f64::from(unsafe { *array.element(i, n) });
    Ok((0..n).fold(0.0, |sum, i| sum + widened(&x, i) * widened(&y, i)))
}

pub unsafe fn sdsdot(n: Count, start: f32, x: Input<f32>, y: Input<f32>) -> Checked<f32> {
    // SAFETY: the caller's.
    Ok((f64::from(start) + unsafe { dsdot(n, x, y) }?) as f32)
}

#[inline(always)]
pub unsafe fn nrm2<T: Scalar>(Count(n): Count, x: Input<T>) -> Checked<T::Real> {
    // SAFETY: the caller's.
    let x = unsafe { x.sequence(n) }?;
    Ok(stream(
        #[inline(always)]
        |blas| blas.nrm2(x),
    ))
}

#[inline(always)]
pub unsafe fn asum<T: Scalar>(n: Count, x: Input<T>) -> Checked<T::Real> {
    // SAFETY: the caller's.
    let x = unsafe { forwards(n, &x) }?;
    Ok(stream(
        #[inline(always)]
        |blas| blas.asum(x),
    ))
}

#[inline(always)]
pub unsafe fn extreme<T: Scalar, const LARGEST: bool>(n: Count, x: Input<T>) -> Checked<Index> {
    // SAFETY: the caller's.
    let x = unsafe { forwards(n, &x) }?;
    Ok(Index(stream(
        #[inline(always)]
        |blas| if LARGEST { blas.amax(x) } else { blas.amin(x) },
    )))
}

pub fn abs1<T: Scalar>(z: T) -> Checked<T::Real> {
    Ok(z.abs1())
}

#[inline(always)]
pub unsafe fn scal<T: Scalar>(n: Count, alpha: T, x: Output<T>) -> Checked {
    // SAFETY: the caller's.
    let mut x = unsafe { forwards(n, &x) }?;
    if alpha != T::ONE {
        stream(
            #[inline(always)]
            |blas| blas.scal(alpha, &mut x),
        );
    }
    Ok(())
}

#[inline(always)]
pub unsafe fn scal_real<T: Scalar>(n: Count, alpha: T::Real, x: Output<T>) -> Checked {
    // SAFETY: the caller's.
    unsafe { scal(n, T::from_real(alpha), x) }
}

#[inline(always)]
pub unsafe fn axpy<T: Scalar>(n: Count, alpha: T, x: Input<T>, y: Output<T>) -> Checked {
    // SAFETY: the caller's.
    unsafe { axpby(n, alpha, x, T::ONE, y) }
}

#[inline(always)]
pub unsafe fn axpby<T: Scalar>(n: Count, alpha: T, x: Input<T>, beta: T, y: Output<T>) -> Checked {
    // SAFETY: the caller's.
    unsafe {
        update(
            n,
            x,
            y,
            #[inline(always)]
            |blas, x, y| blas.axpby(alpha, *x, beta, y),
        )
    }
}

#[inline(always)]
pub unsafe fn copy<T: Scalar>(n: Count, x: Input<T>, y: Output<T>) -> Checked {
    // SAFETY: the caller's.
    unsafe {
        update(
            n,
            x,
            y,
            #[inline(always)]
            |blas, x, y| blas.copy(*x, y),
        )
    }
}

#[inline(always)]
pub unsafe fn swap<T: Scalar>(n: Count, x: Output<T>, y: Output<T>) -> Checked {
    // SAFETY: the caller's.
    unsafe {
        update(
            n,
            x,
            y,
            #[inline(always)]
            |blas, x, y| blas.swap(x, y),
        )
    }
}

#[inline(always)]
pub unsafe fn rot<T: Scalar>(
    n: Count,
    x: Output<T>,
    y: Output<T>,
    c: T::Real,
    s: T::Real,
) -> Checked {
    // The reference writes x last, which decides an element that is in both.
    // SAFETY: the caller's.
    unsafe {
        update(
            n,
            y,
            x,
            #[inline(always)]
            |blas, y, x| blas.rot(c, T::from_real(s), x, y),
        )
    }
}

/// A real `b` is replaced by the one number from which c and s can be recovered.
pub unsafe fn rotg<T: Scalar>(a: *mut T, b: *mut T, c: *mut T::Real, s: *mut T) -> Checked {
    // SAFETY: the caller's.
    unsafe {
        let rotation = CPU.rotg(*a, *b);
        if !T::IS_COMPLEX {
            *b = if (*a).abs1() > (*b).abs1() || *b == T::ZERO {
                rotation.s
            } else if rotation.c == T::Real::ZERO {
                T::ONE
            } else {
                T::ONE / T::from_real(rotation.c)
            };
        }
        (*a, *c, *s) = (rotation.r, rotation.c, rotation.s);
    }
    Ok(())
}

/// The forms of a modified rotation, which is passed as a flag and then H column by column: each
/// flag, with the entries that it implies and so are neither read nor written.
const ROTATION_FORMS: [(f64, [Option<f64>; 4]); 4] = [
    (-2.0, [Some(1.0), Some(0.0), Some(0.0), Some(1.0)]),
    (1.0, [None, Some(-1.0), Some(1.0), None]),
    (0.0, [Some(1.0), None, None, Some(1.0)]),
    (-1.0, [None; 4]),
];

#[inline(always)]
pub unsafe fn rotm<R: Real>(n: Count, x: Output<R>, y: Output<R>, param: *const R) -> Checked {
    // SAFETY: the caller's.
    unsafe {
        let flag = match (*param).to_f64() {
            flag @ (-2.0 | 0.0) => flag,
            flag => flag.signum(),
        };
        let form = ROTATION_FORMS.iter().find(|form| form.0 == flag);
        let entry = |i: usize| {
            form.and_then(|form| form.1[i]).map_or_else(|| *param.add(1 + i), R::from_f64)
        };
        let h = [[entry(0), entry(2)], [entry(1), entry(3)]];
        update(
            n,
            x,
            y,
            #[inline(always)]
            |blas, x, y| blas.rotm(h, x, y),
        )
    }
}

#[inline(always)]
pub unsafe fn rotmg<R: Real>(d1: *mut R, d2: *mut R, x1: *mut R, y1: R, param: *mut R) -> Checked {
    // SAFETY: the caller's.
    unsafe {
        let rotation = CPU.rotmg([*d1, *d2], *x1, y1);
        ([*d1, *d2], *x1) = (rotation.d, rotation.x1);
        let [[h11, h12], [h21, h22]] = rotation.h;
        let h = [h11, h21, h12, h22];
        let fits = |implied: &[Option<f64>; 4]| {
            (0..4).all(|i| implied[i].is_none_or(|entry| entry == h[i].to_f64()))
        };
        let (flag, implied) =
            ROTATION_FORMS.iter().find(|form| fits(&form.1)).expect("the last form fits any H");
        *param = R::from_f64(*flag);
        (0..4).filter(|&i| implied[i].is_none()).for_each(|i| *param.add(1 + i) = h[i]);
    }
    Ok(())
}

/// The vector of a routine that takes it as empty unless its increment is positive.
#[inline(always)]
unsafe fn forwards<'a, T: Scalar, A: Access>(
    Count(n): Count,
    x: &Array<T, A>,
) -> Checked<View<'a, T, form::Vector, A>> {
    // SAFETY: the caller's.
    unsafe { x.sequence(if x.stride > 0 { n } else { 0 }) }
}

/// Applies an elementwise `call` to two vectors.
#[inline(always)]
unsafe fn update<T: Scalar, A: Access>(
    Count(n): Count,
    x: Array<T, A>,
    y: Output<T>,
    call: impl Fn(&Blas, &mut View<'_, T, form::Vector, A>, &mut VecMut<'_, T>) -> Result<()>,
) -> Checked {
    // SAFETY: the caller's.
    unsafe {
        // Constant increments leave next to nothing of the checks.
        if x.stride == 1 && y.stride == 1 {
            return update_with_increments(n, x, y, call);
        }
        out_of_line(move || update_with_increments(n, x, y, call))
    }
}

#[inline(never)]
fn out_of_line(call: impl FnOnce() -> Checked) -> Checked {
    call()
}

#[inline(always)]
unsafe fn update_with_increments<T: Scalar, A: Access>(
    n: usize,
    x: Array<T, A>,
    y: Output<T>,
    call: impl Fn(&Blas, &mut View<'_, T, form::Vector, A>, &mut VecMut<'_, T>) -> Result<()>,
) -> Checked {
    // SAFETY: the caller's, who may overlap the vectors only in the ways that `overlap` finds.
    unsafe {
        if (A::WRITES && x.stride == 0) || y.stride == 0 || overlap(n, &x, &y) {
            return one_by_one(n, x, y, call);
        }
        let (mut x, mut y) = (x.sequence(n)?, y.sequence(n)?);
        stream(
            #[inline(always)]
            |blas| call(blas, &mut x, &mut y),
        );
    }
    Ok(())
}

/// Whether two vectors start together, or one is the other moved along itself. Fortran forbids
/// that, but programs rely on what the reference's loops then do.
#[inline(always)]
fn overlap<T: Scalar, A: Access>(n: usize, x: &Array<T, A>, y: &Output<T>) -> bool {
    let distance = x.element(0, n).addr().abs_diff(y.element(0, n).addr()) / size_of::<T>();
    let step = y.stride.unsigned_abs();
    distance == 0 || (x.stride == y.stride && distance < n * step && distance.is_multiple_of(step))
}

/// [`update`] in order, for vectors in which an element is written and then used again. That of
/// `y` is written last.
#[cold]
unsafe fn one_by_one<T: Scalar, A: Access>(
    n: usize,
    x: Array<T, A>,
    y: Output<T>,
    call: impl Fn(&Blas, &mut View<'_, T, form::Vector, A>, &mut VecMut<'_, T>) -> Result<()>,
) -> Checked {
    for i in 0..n {
        // SAFETY: the caller's, and the element of y is a copy while it is in a view.
        unsafe {
            let mut copy = *y.element(i, n);
            let mut x = Array::<T, A>::at(x.element(i, n)).sequence(1)?;
            let result = call(&CPU, &mut x, &mut Output::at(&raw mut copy).sequence(1)?);
            result.unwrap_or_else(|error| fail(&error));
            *y.element(i, n) = copy;
        }
    }
    Ok(())
}
