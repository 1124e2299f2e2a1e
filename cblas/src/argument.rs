//! Numbers and flags, decoded from the form that either interface gives them.

use std::ffi::{c_char, c_int};
use std::marker::PhantomData;

use ferroblas::{Complex32, Complex64, Scalar};

/// The position, from 1, of an argument that the BLAS does not allow.
pub struct Illegal(pub c_int);

/// The outcome of a routine that checks its arguments.
pub type Checked<T = ()> = Result<T, Illegal>;

/// What a routine makes of an argument that is passed as a `Raw`.
pub trait Decode<Raw>: Sized {
    /// `None` if the value is illegal.
    ///
    /// # Safety
    /// If `raw` stands for a value that is passed by reference, it points to one.
    unsafe fn decode(raw: Raw) -> Option<Self>;
}

/// Implements [`Decode`] for a number passed by value and by reference.
macro_rules! numbers {
    ($($type:ty = |$value:ident: $raw:ty| $decoded:expr;)*) => {$(
        impl Decode<$raw> for $type {
            #[inline]
            unsafe fn decode($value: $raw) -> Option<Self> {
                $decoded
            }
        }

        impl Decode<*const $raw> for $type {
            #[inline]
            unsafe fn decode(raw: *const $raw) -> Option<Self> {
                // SAFETY: the caller's.
                unsafe { Self::decode(*raw) }
            }
        }
    )*};
}

/// The length of a Level 1 vector, where a negative one means none.
#[derive(Clone, Copy)]
pub struct Count(pub usize);

numbers! {
    f32 = |value: f32| Some(value);
    f64 = |value: f64| Some(value);
    Complex32 = |value: Complex32| Some(value);
    Complex64 = |value: Complex64| Some(value);
    c_int = |value: c_int| Some(value);
    usize = |size: c_int| size.try_into().ok();
    Count = |count: c_int| Some(Count(count.try_into().unwrap_or(0)));
}

/// A choice that Fortran makes with a letter and C with an enumerator.
trait Flag: Sized {
    /// The letter of each choice.
    const LETTERS: &[u8];
    /// The enumerator of the first choice; the others follow it.
    const FIRST: c_int;

    fn choice(index: usize) -> Option<Self>;
}

impl<F: Flag> Decode<c_int> for F {
    #[inline]
    unsafe fn decode(enumerator: c_int) -> Option<Self> {
        F::choice(enumerator.wrapping_sub(F::FIRST) as usize)
    }
}

impl<F: Flag> Decode<*const c_char> for F {
    #[inline]
    unsafe fn decode(letter: *const c_char) -> Option<Self> {
        // SAFETY: the caller's.
        let letter = unsafe { *letter.cast::<u8>() }.to_ascii_uppercase();
        F::choice(F::LETTERS.iter().position(|&known| known == letter)?)
    }
}

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident { $($choice:ident),* } = $letters:literal from $first:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($choice),*
        }

        impl Flag for $name {
            const LETTERS: &[u8] = $letters;
            const FIRST: c_int = $first;

            #[inline]
            fn choice(index: usize) -> Option<Self> {
                [$(Self::$choice),*].get(index).copied()
            }
        }
    )*};
}

flags! {
    /// How a call's matrices are stored. Fortran has no choice.
    Layout { RowMajor, ColumnMajor } = b"" from 101;
    /// What is done to a stored matrix before it is used.
    Op { Plain, Transpose, Adjoint } = b"NTC" from 111;
    /// Which triangle is stored.
    Uplo { Upper, Lower } = b"UL" from 121;
    /// Whether a triangle's diagonal is taken to be ones.
    Diag { Stored, Unit } = b"NU" from 131;
    /// On which side of a product the structured matrix is.
    Side { Left, Right } = b"LR" from 141;
}

/// The [`Op`] of a rank-k update, which in complex numbers has to be the one that mirrors C.
pub struct Mirror<T, const HERMITIAN: bool>(pub Op, pub PhantomData<T>);

impl<T: Scalar, const HERMITIAN: bool> Flag for Mirror<T, HERMITIAN> {
    const LETTERS: &[u8] = Op::LETTERS;
    const FIRST: c_int = Op::FIRST;

    #[inline]
    fn choice(index: usize) -> Option<Self> {
        let other = if HERMITIAN { Op::Transpose } else { Op::Adjoint };
        Op::choice(index)
            .filter(|&op| !T::IS_COMPLEX || op != other)
            .map(|op| Self(op, PhantomData))
    }
}

impl Layout {
    /// The layout in which the same memory holds the matrix that `op` transposes it to.
    #[inline]
    pub fn after(self, op: Op) -> Self {
        if (self == Self::RowMajor) == (op == Op::Plain) {
            Self::RowMajor
        } else {
            Self::ColumnMajor
        }
    }
}

impl Uplo {
    /// Where this triangle is in the transpose.
    #[inline]
    pub fn transposed(self) -> Self {
        if self == Self::Upper { Self::Lower } else { Self::Upper }
    }

    /// Where this triangle is after `op`.
    #[inline]
    pub fn after(self, op: Op) -> Self {
        if op == Op::Plain { self } else { self.transposed() }
    }
}

impl Op {
    /// A pair that goes with the rows and the columns of a matrix, after this is done to it.
    #[inline]
    pub fn orient(self, rows: usize, cols: usize) -> (usize, usize) {
        if self == Self::Plain { (rows, cols) } else { (cols, rows) }
    }
}

impl Side {
    /// The order of a matrix on this side of an m×n one, and the other dimension.
    #[inline]
    pub fn orient(self, m: usize, n: usize) -> (usize, usize) {
        if self == Self::Left { (m, n) } else { (n, m) }
    }
}
