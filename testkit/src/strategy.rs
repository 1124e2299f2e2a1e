//! [proptest](mod@proptest) strategies that favour the cases in which kernels go wrong.

mod layout;
mod values;

pub use layout::{Layout, Nesting, Placement};
use num_complex::Complex64;
use proptest::prelude::*;
use proptest::sample::select;
pub use values::Values;

/// A size up to `max`: 0, 1, small, prime, at or beside a power of two, a multiple of 8, or any.
pub fn dimension(max: usize) -> impl Strategy<Value = usize> + Clone {
    let up_to_max = |sizes: Vec<usize>| {
        let mut sizes: Vec<_> = sizes.into_iter().map(|size| size.min(max)).collect();
        sizes.dedup();
        select(sizes)
    };
    let primes = vec![2, 3, 5, 7, 11, 13, 19, 23, 37, 53, 97, 131, 251, 1009, 4099, 65_537];
    let tile_edges = (3..=24).flat_map(|log| [(1 << log) - 1, 1 << log, (1 << log) + 1]).collect();
    prop_oneof![
        1 => Just(0),
        2 => Just(1.min(max)),
        5 => 2.min(max)..=8.min(max),
        4 => up_to_max(primes),
        9 => up_to_max(tile_edges),
        3 => (1..=(max / 8).max(1)).prop_map(move |eights| (8 * eights).min(max)),
        4 => 0..=max,
    ]
}

/// A coefficient: 0, ±1, or a real, imaginary or complex number of moderate size.
/// [`Format::round`](crate::Format::round) fits it to a type.
pub fn coefficient() -> impl Strategy<Value = Complex64> + Clone {
    let part = || (0.25..3.0_f64, any::<bool>()).prop_map(|(x, minus)| if minus { -x } else { x });
    prop_oneof![
        4 => Just(Complex64::ONE),
        3 => Just(Complex64::ZERO),
        1 => Just(-Complex64::ONE),
        3 => part().prop_map(Complex64::from),
        6 => (part(), part()).prop_map(|(re, im)| Complex64::new(re, im)),
        // A test of only the real part would take these for 0 and 1.
        1 => (0..=1_u8, part()).prop_map(|(re, im)| Complex64::new(re.into(), im)),
    ]
}
