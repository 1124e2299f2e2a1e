//! The operands, which every side of a comparison shares.
//!
//! Coefficients and diagonals are near 1 in magnitude and the rest of A is small, so a routine that
//! works in place can be repeated without its values overflowing or becoming subnormal.

use std::mem;

use anyhow::{Result, ensure};
use fastrand::Rng;
use ferroblas::{Real, Scalar};

use crate::case::Case;
use crate::common::number;

pub const COS: f64 = 0.6;
pub const SIN: f64 = 0.8;
/// The outputs of a routine that makes a rotation, of which the first two are checked.
pub const ROTATION_LEN: usize = 9;

pub struct Data<T> {
    pub alpha: T,
    pub beta: T,
    pub order: usize,
    pub increment: usize,
    pub a: Vec<T>,
    /// An input matrix, or the two input vectors.
    pub b: Vec<T>,
    /// What is written: a matrix, vectors, or a function's value.
    pub c: Vec<T>,
    pub initial_c: Vec<T>,
    diagonal: Vec<T>,
}

impl<T: Scalar> Data<T> {
    pub fn new(order: usize, increment: usize, has_matrices: bool) -> Self {
        let mut rng = Rng::with_seed(order as u64);
        let of_size = |size: f64, angle: f64| {
            if T::IS_COMPLEX {
                number(size * angle.cos(), size * angle.sin())
            } else {
                number(size, 0.0)
            }
        };
        let matrix = if has_matrices { order * (order + 5) } else { 0 };
        let diagonal =
            (0..order.min(matrix)).map(|_| of_size(0.99 + rng.f64() / 50.0, rng.f64())).collect();
        // Mostly positive, so that no sum cancels.
        let mut random = |len, scale: f64| -> Vec<T> {
            let mut part = || (1.5 * rng.f64() - 0.5) * scale;
            (0..len).map(|_| number(part(), part())).collect()
        };
        let len = matrix.max(2 * order * increment).max(ROTATION_LEN);
        let (a, b, mut c) =
            (random(matrix, 1.0 / order as f64), random(len, 1.0), random(len, 1.0));
        // The weights of rotmg are positive.
        c[..4].copy_from_slice(&[0.9, 0.7, 0.4, 0.3].map(|re| number(re, 0.5 - re)));
        let (alpha, beta) = (of_size(0.99, 1.0), of_size(0.5, 0.5));
        Self { alpha, beta, order, increment, a, b, initial_c: c.clone(), c, diagonal }
    }

    /// The coefficient of the routines that take a real one.
    pub fn real_alpha(&self) -> T::Real {
        Real::from_f64(0.99)
    }

    /// The elements that a vector spans.
    pub fn span(&self) -> usize {
        self.order * self.increment
    }

    /// How much of `c` the case may write.
    pub fn written(&self, case: &Case) -> usize {
        let takes = |argument| case.routine.takes(argument);
        match self.order {
            _ if case.routine.level == 0 => 2,
            n if takes("cm") => n * n,
            n if takes("cp") => n * (n + 1) / 2,
            _ if takes("d") => 2 * self.span(),
            _ if takes("c") => self.span(),
            _ => 1,
        }
    }

    /// Puts a large diagonal into a triangular A. A second call takes it out again.
    pub fn swap_diagonal(&mut self, case: &Case) {
        if case.flag("NU").is_none() {
            return;
        }
        let (n, lower, packed) =
            (self.order, case.flag("LU") == Some('L'), case.routine.takes("ap"));
        for (j, element) in self.diagonal.iter_mut().enumerate() {
            let at = match case.bandwidth {
                Some(k) => j * (2 * k + 1) + if lower { 0 } else { k },
                None if packed && lower => j * (2 * n + 1 - j) / 2,
                None if packed => j * (j + 3) / 2,
                None => j * (n + 1),
            };
            mem::swap(&mut self.a[at], element);
        }
    }

    /// Fails unless `c` is as near to `expected` as rounding in `calls` calls explains.
    pub fn check(&self, expected: &[T], calls: usize) -> Result<()> {
        let size = |value: T| value.abs1().to_f64();
        let largest = expected.iter().fold(0.0, |most, &value| size(value).max(most));
        let roundings = 8.0 * (self.order as f64).sqrt() * calls as f64;
        let tolerance = roundings * T::Real::EPSILON.to_f64() * largest;
        ensure!(tolerance.is_finite(), "OpenBLAS overflowed");
        for (at, (&got, &wanted)) in self.c.iter().zip(expected).enumerate() {
            ensure!(
                size(got - wanted) <= tolerance,
                "element {at} is {got} but OpenBLAS has {wanted}"
            );
        }
        Ok(())
    }
}
