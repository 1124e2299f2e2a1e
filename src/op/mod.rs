//! The operations that all routines reduce to. They are plain data whose constructors check the
//! arguments, so an engine may rely on sizes that fit and outputs that overlap nothing.
//!
//! Every operand is a batch, usually of one. A vector is a column.

mod compact;
#[cfg(feature = "half")]
mod half;
pub(crate) mod halves;
mod lu;
mod map;
mod operand;
mod parts;
mod place;
mod product;
mod reduce;
mod triangular;

pub(crate) use compact::Compact;
#[cfg(feature = "half")]
pub(crate) use half::HalfProduct;
pub(crate) use lu::{Factorize, Invert, SolveFactored};
pub(crate) use map::{Combine, Rotate, Scale, ScaleRows, Swap, Transfer};
pub(crate) use operand::{Factor, Operand};
pub(crate) use place::{Home, Members, Place};
pub(crate) use product::Product;
pub(crate) use reduce::{Dot, Norm, NormKind, Search};
pub(crate) use triangular::{Triangular, TriangularKind};

use crate::{Element, Result, Scalar};

/// What an operation does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Read,
    /// Writes every stored element without reading it.
    Overwrite,
    Update,
    /// Writes a single element, as the last thing it does.
    Answer,
}

impl Role {
    /// The role of an output that is multiplied by β, if the host knows that.
    pub fn scaled_by<T: Scalar>(beta: Option<T>) -> Self {
        if beta == Some(T::ZERO) { Self::Overwrite } else { Self::Update }
    }
}

/// Something done to each operand of an operation, whatever its element type.
pub(crate) trait Visitor<'a> {
    /// Whether it moves operands to other memory.
    const MOVES: bool = false;

    fn operand<E: Element>(&mut self, operand: &mut Operand<'a, E>, role: Role) -> Result<()>;

    /// The memory behind a coefficient, which is only read.
    fn coefficient(&mut self, _homes: [Home<'a>; 2]) -> Result<()> {
        Ok(())
    }
}

/// What the engines' shared machinery needs from an operation.
pub(crate) trait Operation<'a>: Copy {
    /// Shows `visitor` every coefficient and operand that is read or written.
    fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()>;

    /// Rewrites the cases whose meaning needs no arithmetic on the inputs, once for all engines,
    /// and says whether anything is left to do.
    fn simplify(&mut self) -> bool;
}

macro_rules! operations {
    ($($name:ident),*) => {
        /// An operation on one of the four scalar types.
        #[derive(Clone, Copy)]
        pub(crate) enum Op<'a, T: Scalar> {
            $($name($name<'a, T>),)*
        }

        impl<'a, T: Scalar> Op<'a, T> {
            fn visit_operands(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
                match self {
                    $(Self::$name(op) => op.visit(visitor),)*
                }
            }
        }

        $(impl<'a, T: Scalar> From<$name<'a, T>> for Op<'a, T> {
            #[inline(always)]
            fn from(op: $name<'a, T>) -> Self {
                Self::$name(op)
            }
        })*
    };
}

operations!(
    Combine,
    Scale,
    ScaleRows,
    Swap,
    Rotate,
    Dot,
    Norm,
    Search,
    Product,
    Triangular,
    Factorize,
    SolveFactored,
    Invert
);

impl<'a, T: Scalar> Operation<'a> for Op<'a, T> {
    fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<()> {
        self.visit_operands(visitor)
    }

    fn simplify(&mut self) -> bool {
        match self {
            Self::Product(op) if op.alpha.is_zero() || op.a.cols() == 0 => {
                *self = Combine::scaling(op.beta, op.c).into()
            }
            Self::Triangular(op) if op.alpha.is_zero() => {
                *self = Combine::scaling(Factor::ZERO, op.b).into()
            }
            _ => {}
        }
        let output = match self {
            Self::Combine(op) if op.changes_nothing() => return false,
            // An empty vector still has a norm.
            Self::Dot(_) | Self::Norm(_) | Self::Search(_) => return true,
            Self::Combine(Combine { c, .. })
            | Self::ScaleRows(ScaleRows { c, .. })
            | Self::Product(Product { c, .. }) => c,
            Self::Scale(Scale { x, .. })
            | Self::Swap(Swap { x, .. })
            | Self::Rotate(Rotate { x, .. }) => x,
            Self::Triangular(Triangular { b, .. })
            | Self::SolveFactored(SolveFactored { b, .. }) => b,
            Self::Factorize(Factorize { a, .. }) | Self::Invert(Invert { inverse: a, .. }) => a,
        };
        !output.mat.layout.is_empty()
    }
}
