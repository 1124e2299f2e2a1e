//! One test for each kernel instance in the catalogue: small calls that launch it, with their
//! results checked. These are what `run sanitize` gives to compute-sanitizer.
//!
//! The calls' sizes follow the number of multiprocessors, so that they take the same paths on the
//! emulator as on a GPU. `FERROBLAS_EMULATOR_MULTIPROCESSORS=132` confirms that for an H100.

use std::collections::BTreeSet;

use ferroblas::{Blas, Complex32, Complex64, Element};
use ferroblas_kernels::catalog::{self, Visitor};
use ferroblas_kernels::{Kernel, Kind, Name};
use ferroblas_testkit::strategy::{Layout, Nesting, Values};
use half::{bf16, f16};

use crate::harness::{Case, Engine, Listing, Place, Result, Site, Style, Suite, Test, Tested};
use crate::harness::{bail, check_all, ensure, logged, skip};
use crate::routines;

/// Calls with up to this many multiplications are repeated with random layouts and values.
const LIGHT: usize = 1 << 21;
/// They are repeated once for this many of a routine's random cases.
const CASES_PER_REPEAT: u32 = 32;
/// The most multiplications for each multiprocessor that the emulator is given.
const EMULATED: usize = 6 << 20;

/// The calls for an instance, on a device with `units` multiprocessors. One has to launch it.
fn calls(Name { family, element, variant }: Name, units: usize) -> Vec<Call> {
    use Kind::{C64, F32};
    let single = |routine, dims| Call::batch(routine, dims, 1);
    let gemm = |dims, count| vec![Call::batch("gemm_batched", dims, count)];
    let trsm = |order, cols, count| Call::batch("trsm_batched", [order, cols, order], count);
    let getrs = |order, cols, count| Call::batch("getrs_batched", [order, cols, order], count);
    let lu = |order, count| -> Vec<_> {
        let routines = ["getrf_batched", "gesv_batched", "getri_batched", "inverse_batched"];
        routines.map(|routine| Call::batch(routine, [order, 2, order], count)).into()
    };
    let square = |routine, order| single(routine, [order, 1, order]);

    match (family, variant) {
        ("combine", &[walk]) => vec![Call::elementwise("geam", walk)],
        ("duplicate", &[walk]) => vec![Call::elementwise("copy_matrix", walk)],
        ("multiply", &[walk]) => vec![Call::elementwise("dgmm", walk)],
        ("rotate", &[walk]) => vec![Call::elementwise("rot", walk)],
        ("scale", &[walk]) => vec![Call::elementwise("scal", walk)],
        ("swap", &[walk]) => vec![Call::elementwise("swap", walk)],
        ("convert", _) => vec![single("to_dense_triangle", [70, 45, 1])],

        ("dot", _) => vec![single("dotc", [20_011, 1, 1])],
        ("absolute_sum", _) => vec![single("asum", [20_011, 1, 1])],
        ("euclidean_norm", _) => vec![single("nrm2", [20_011, 1, 1])],
        ("search", _) => vec![single("amax", [20_011, 1, 1])],

        ("matvec", [4]) => vec![square("trmv", 13), square("hbmv", 301)],
        ("matvec", _) => vec![single("gemv", [301, 1, 299]), square("hemv", 301)],
        ("outer", [1]) => vec![single("gerc", [130, 70, 1]), single("hpr", [130, 130, 1])],
        ("outer", _) => vec![single("her2", [130, 130, 1])],
        ("triangle_matvec", [2]) => {
            vec![square("trmv", 301), square("hemv", (units << 15).isqrt() + 9)]
        }
        ("triangle_matvec", _) => vec![square("hemv", (units << 16).isqrt() + 9)],
        ("wavefront", _) => vec![square("trsv", 301), square("tbsv", 301)],

        ("shallow", [1]) => vec![single("hemm", [5, 9, 5]), single("her2k", [9, 9, 3])],
        ("shallow", _) => {
            [vec![single("trmm", [3, 1501 * units, 3])], gemm([37, 15, 2], units)].concat()
        }

        ("direct", [4]) => gemm([3, 3, 3], 256 * units),
        ("direct", _) => gemm([3, 3, 33], units),
        ("gemm", [1, 1]) => {
            let layout = Layout { nesting: Nesting::RowMajor, ..Layout::CONTIGUOUS };
            vec![Call { layout, ..Call::batch("gemv_batched", [7, 1, 17], 256 * units) }]
        }
        ("gemm", [2, 2]) => gemm([7, 7, 19], 64 * units),
        ("gemm", [4, 4]) => gemm([13, 37, 5], 16 * units),
        ("gemm", [8, 4]) => gemm([37, 7, 17], units),
        ("addresses", _) => vec![Call::batch("getrf_batched", [3; 3], 301)],

        ("tensor_gemm", [1, 1]) => {
            vec![
                single("gemm", [45, 37, 99]),
                single("hemm", [45, 9, 45]),
                single("her2k", [45; 3]),
            ]
        }
        ("tensor_gemm", [1, 4]) => gemm([7, 93, 33], 2 * units),
        ("tensor_gemm", [2, 2]) => gemm([21, 31, 33], 3 * units),
        ("tensor_gemm", [3, 3]) => gemm([45, 93, 9], 3 * units),
        ("tensor_gemm", [4, 1]) => gemm([125, 7, 33], units),
        ("tensor_gemm", [4, 2]) => gemm([125, 15, 13], 3 * units),
        ("tensor_gemm", [4, 4]) if element.is_complex() => gemm([125, 55, 9], units),
        ("tensor_gemm", [4, 4]) => gemm([125, 55, 5], 2 * units),
        ("sum_slices", _) => vec![single("gemm", [7, 5, 5001]), single("herk", [9, 9, 5001])],

        ("split_pack", _) => vec![single("gemm", [1001, 1003, 1000])],
        ("split_multiply", _) => {
            let call = || single("gemm", [1001, 1003, 1000]);
            // The guard turns the second call's values down.
            vec![call(), Call { values: Values::FewSubnormal, ..call() }]
        }

        ("solve_columns", _) => vec![trsm(13, 37, 7 * units), getrs(13, 37, units)],
        ("solve_lanes", _) => vec![trsm(21, 2, 3), getrs(37, 2, 3)],
        ("solve_strips", [1]) => vec![trsm(150, 9, 1)],
        // A complex column takes the room of two real ones on the tensor cores.
        ("solve_strips", _) if element.is_complex() => vec![trsm(67, 13, 3 * units + 1)],
        ("solve_strips", _) => vec![trsm(67, 25, 3 * units + 1)],
        ("permute", _) => vec![getrs(100, 9, 2)],

        ("lu_thread", &[order]) => lu(order, 48 * units + 109),
        ("lu_warp", &[order]) => lu(order - 1, 19),
        ("lu_overhang", &[order]) => {
            [1, order / 2 - 1].map(|extra| lu(order + extra, 7)[..2].to_vec()).concat()
        }
        ("lu_block", _) => lu(53, 3),
        ("permutation" | "find_zero_pivot", _) => vec![single("getri_batched", [171; 3])],
        // More rows than a block has threads.
        ("tall_lu", _) if element == F32 => vec![single("getrf_batched", [900; 3])],
        ("tall_lu", _) if element == C64 => vec![single("getrf_batched", [516; 3])],
        ("tall_lu", _) => vec![single("getrf_batched", [644; 3])],
        _ => Vec::new(),
    }
}

pub fn register(suite: &mut Suite) {
    catalog::for_each(suite);
}

impl Visitor for Suite {
    fn visit<K: Kernel>(&mut self) {
        let name = K::NAME;
        let applies: fn(Engine) -> bool = match name.family {
            // It makes tables for cuBLAS.
            "addresses" => Engine::is_cublas_only,
            _ => Engine::has_own_kernels,
        };
        self.add_on(applies, &format!("instances::{name}"), move |test| reach(test, name));
    }
}

fn reach(test: &Test, name: Name) -> Result<()> {
    let device = test.device().properties();
    if device.capability != (9, 0) {
        return skip("the sizes are those at which Hopper takes each path");
    }
    let units = device.multiprocessors as usize;
    let calls = calls(name, units);
    if calls.is_empty() {
        bail!("nothing launches {name}: add a call to `calls` in {}", file!());
    }
    if test.engine.is_emulated() && calls.iter().any(|call| call.work() > EMULATED * units) {
        return skip("it is too large to emulate");
    }
    let check = |call: &Call| match name.element {
        _ if name.family == "addresses" => call.check::<f32>(test),
        Kind::F32 => call.check::<f32>(test),
        Kind::F64 => call.check::<f64>(test),
        Kind::C32 => call.check::<Complex32>(test),
        Kind::C64 => call.check::<Complex64>(test),
        Kind::F16 => call.copy::<f16>(test.blas()),
        Kind::Bf16 => call.copy::<bf16>(test.blas()),
        Kind::U32 => call.copy::<u32>(test.blas()),
        Kind::U64 => call.copy::<u64>(test.blas()),
    };
    let mut launched = BTreeSet::new();
    for call in &calls {
        let lines = check(call)?;
        let launches = lines.iter().filter(|line| line.contains(" blocks of "));
        launched.extend(launches.filter_map(|line| Some(line.split_once(':')?.0.to_owned())));
    }
    ensure!(
        launched.contains(&name.to_string()),
        "its calls launched {launched:?} instead. In `calls` in {}, give it sizes that \
         src/gpu/plan sends to {name}; if there are none, take it out of the catalogue",
        file!()
    );
    Ok(())
}

#[derive(Clone, Copy)]
struct Call {
    routine: &'static str,
    /// m, n and k.
    dims: [usize; 3],
    count: usize,
    /// That of the first operand; the others are contiguous.
    layout: Layout,
    values: Values,
}

impl Call {
    fn batch(routine: &'static str, dims: [usize; 3], count: usize) -> Self {
        Self { routine, dims, count, layout: Layout::CONTIGUOUS, values: Values::Uniform }
    }

    /// For the variants of a rule: a strided vector, a contiguous one, a transpose and a padded matrix.
    fn elementwise(routine: &'static str, walk: usize) -> Self {
        let (dims, padding, nesting) = match walk {
            0 => ([5001, 1, 1], [1, 0, 0], Nesting::ColumnMajor),
            1 => ([5001, 1, 1], [0; 3], Nesting::ColumnMajor),
            2 => ([70, 45, 1], [0; 3], Nesting::RowMajor),
            _ => ([70, 45, 1], [0, 3, 0], Nesting::ColumnMajor),
        };
        let layout = Layout { padding, nesting, ..Layout::CONTIGUOUS };
        Self { layout, ..Self::batch(routine, dims, 1) }
    }

    fn work(&self) -> usize {
        self.dims.iter().product::<usize>() * self.count
    }

    /// Returns the log of the call as it is described, and then varies it if it is light.
    fn check<T: Tested>(&self, test: &Test) -> Result<Vec<String>> {
        let routine = routines::named::<T>(self.routine);
        let resize = |case: &mut Case| {
            (case.dims, case.count) = (routine.sizes.constrain(self.dims), self.count);
            case.list_regularly();
        };
        let lines = logged(|| {
            routine.once(test, &|case| {
                resize(case);
                self.arrange(case);
            })
        })?;
        if self.work() <= LIGHT {
            routine.test(test, test.cases() / CASES_PER_REPEAT, &resize)?;
        }
        Ok(lines)
    }

    /// Leaves to chance only what decides no path.
    fn arrange(&self, case: &mut Case) {
        case.style = Style::Value;
        case.multipliers.iter_mut().for_each(|it| it.value = Complex64::new(-1.5, 0.5));
        let layouts = [self.layout, Layout::CONTIGUOUS, Layout::CONTIGUOUS];
        for (variation, layout) in case.variations.iter_mut().zip(layouts) {
            // With no room around an operand, a sanitizer sees reads past its ends.
            let layout = Layout { guarded: false, ..layout };
            variation.sites[0] = Site { layout, place: Place::Device, conj: false };
            (variation.values, variation.listing) = (self.values, Listing::Strided);
            variation.transposed = false;
        }
    }

    /// As [`Self::check`], for an element that is only ever copied.
    fn copy<E: Element>(&self, blas: &Blas) -> Result<Vec<String>> {
        let [rows, cols, _] = self.dims;
        let place = Layout { guarded: false, ..self.layout }.place([rows, cols, 1]);
        let mut elements = vec![E::ZERO; place.len];
        // No such byte is the top of a NaN.
        let bytes = bytemuck::cast_slice_mut::<E, u8>(&mut elements);
        bytes.iter_mut().enumerate().for_each(|(at, byte)| *byte = (at % 61 + 1) as u8);

        let memory = blas.vector(&elements)?;
        let source = memory.view().strided((rows, cols), (place.strides[0], place.strides[1]));
        let is_triangle = self.routine == "to_dense_triangle";
        logged(|| {
            let copy =
                if is_triangle { blas.to_dense(source.lower()) } else { blas.upload(source) }?;
            check_all(&copy.to_vec()?, |at| match [at % rows, at / rows, 0] {
                [row, col, _] if is_triangle && row < col => E::ZERO,
                index => elements[place.position(index)],
            })
        })
    }
}
