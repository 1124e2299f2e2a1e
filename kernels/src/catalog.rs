//! The list of kernel instances. The PTX modules and the emulator's table both come from it.

#[cfg(feature = "half")]
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::Kernel;
use crate::reverse::Reverse;

/// Something to do with each instance.
pub trait Visitor {
    /// Does it with `K`.
    fn visit<K: Kernel>(&mut self);
}

/// Visits `Family<Type, constants..>` for every type in a list and every tuple of constants.
///
/// `scalars` stands for the four [`Scalar`](crate::Scalar) types. The constants may be left out.
macro_rules! instances {
    ($visitor:ident, $family:ident, $types:tt) => {
        instances!($visitor, $family, $types, [()])
    };
    ($visitor:ident, $family:ident, scalars, $variants:tt) => {
        instances!($visitor, $family, [f32, f64, Complex32, Complex64], $variants)
    };
    ($visitor:ident, $family:ident, [$($type:ty),+], $variants:tt) => {{
        $(instances!(@one $visitor, $family, $type, $variants);)+
    }};
    (@one $visitor:ident, $family:ident, $type:ty, [$(($($constant:tt),*)),+ $(,)?]) => {
        $($visitor.visit::<$family<$type $(, $constant)*>>();)+
    };
}

/// Shows every instance to `visitor`, always in the same order.
pub fn for_each(visitor: &mut impl Visitor) {
    instances!(visitor, Reverse, scalars, [(32), (128)]);
    #[cfg(feature = "half")]
    instances!(visitor, Reverse, [f16, bf16], [(32)]);
}
