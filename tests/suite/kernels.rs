//! A user's own kernels, from PTX and from CUDA C.

use std::ffi::{CStr, CString};

use ferroblas::cuda::{Argument, Device, Function, Grid, Module, Stream};
use ferroblas::{Blas, Complex32, ErrorKind, MatList};

use crate::cuda::{counting, download, stream};
use crate::errors::refused;
use crate::harness::{Engine, Result, Suite, Test, check_all, ensure, skip, tests};
use crate::ordering::delay;

/// `to[i] = from[i] + addend` for each thread i.
const ADD: &CStr = c"
.version 7.0
.target sm_75
.address_size 64

.visible .entry add(.param .u64 from, .param .u32 addend, .param .u64 to)
{
    .reg .u32 %block, %size, %index, %addend, %value;
    .reg .u64 %from, %to, %offset;

    mov.u32 %block, %ctaid.x;
    mov.u32 %size, %ntid.x;
    mov.u32 %index, %tid.x;
    mad.lo.u32 %index, %block, %size, %index;
    mul.wide.u32 %offset, %index, 4;
    ld.param.u64 %from, [from];
    ld.param.u32 %addend, [addend];
    ld.param.u64 %to, [to];
    add.u64 %from, %from, %offset;
    add.u64 %to, %to, %offset;
    ld.u32 %value, [%from];
    add.u32 %value, %value, %addend;
    st.u32 [%to], %value;
    ret;
}
";

/// `B ← B + Aᵀ` in one block, for an order of at most `SIDE`.
const ADD_TRANSPOSE: &str = r#"
extern "C" __global__ void __launch_bounds__(SIDE * SIDE)
add_transpose(const float *a, long long a_cols, float *b, long long b_rows, long long b_cols) {
    __shared__ float tile[SIDE * SIDE];
    int i = threadIdx.x, j = threadIdx.y;
    tile[i + SIDE * j] = a[i + j * a_cols];
    __syncthreads();
    b[i * b_rows + j * b_cols] += tile[j + SIDE * i];
}
"#;

pub fn register(suite: &mut Suite) {
    tests!(
        suite,
        "kernels",
        Engine::has_own_kernels,
        grids_beyond_the_limits,
        operands_without_a_device_address,
        cuda_c_with_errors,
    );
    tests!(
        suite,
        "kernels",
        |engine| engine == Engine::Gpu,
        on_buffers,
        on_views_of_another_handle,
        bad_ptx,
        cuda_c,
    );
}

fn add(stream: &Stream) -> Result<Function> {
    // The function keeps its module loaded.
    Ok(Module::load(stream.device(), ADD)?.function("add")?)
}

fn on_buffers(test: &Test) -> Result<()> {
    let (stream, other) = (stream(test), Stream::new(Device::get(0)?)?);
    let add = add(stream)?;
    let (from, mut to) = (counting(&other, 3 * 64)?, other.zeros::<u32>(3 * 64)?);
    let arguments = [Argument::input(&from), Argument::value(&5_u32), Argument::output(&mut to)];
    let shared_bytes = stream.device().properties().max_shared_bytes;
    delay(test, test.blas())?;
    // SAFETY: those are the kernel's parameters, and there is a thread for each element.
    unsafe { stream.launch(&add, Grid { shared_bytes, ..Grid::linear(3, 64) }, &arguments) }?;
    check_all(&download(&other, &to)?, |at| at as u32 + 5)
}

/// The kernel has to follow a write on another stream, and hold back a release and a read there.
fn on_views_of_another_handle(test: &Test) -> Result<()> {
    let (stream, other) = (stream(test), test.engine.new_blas()?);
    let (add, counting) = (add(stream)?, other.vector(&Vec::from_iter(0..300_u32))?);
    for late in [&other, test.blas(), &other] {
        let (mut from, mut to) = (other.zeros::<u32, _>(300)?, other.zeros::<u32, _>((64, 5))?);
        delay(test, late)?;
        other.copy(&counting, &mut from)?;
        let arguments = [
            Argument::view(from.slice(7..199))?,
            Argument::value(&5_u32),
            Argument::view_mut(to.block_mut(.., 1..4))?,
        ];
        // SAFETY: those are the kernel's parameters, and both views have 192 contiguous elements.
        unsafe { stream.launch(&add, Grid::covering(192, 64), &arguments) }?;
        drop(from);
        let _reuse = other.zeros::<u32, _>(300)?;
        let expected = |at| if (64..256).contains(&at) { at as u32 - 64 + 7 + 5 } else { 0 };
        check_all(&to.to_vec()?, expected)?;
    }
    Ok(())
}

fn grids_beyond_the_limits(test: &Test) -> Result<()> {
    let (stream, device) = (stream(test), test.device());
    let kernel = if test.engine.is_emulated() {
        // The emulator knows only the names of the crate's own kernels.
        Module::load(device, c".entry scale_f32_0(")?.function("scale_f32_0")?
    } else {
        add(stream)?
    };
    let most = device.properties().max_shared_bytes;
    assert_eq!((kernel.max_threads(), kernel.max_shared_bytes()), (1024, most));
    // SAFETY: none of these grids runs.
    let launch = |grid| unsafe { stream.launch(&kernel, grid, &[]) };
    let refuses = |blocks, threads, shared_bytes, text: &str| {
        refused(launch(Grid { blocks, threads, shared_bytes }), &format!("launch: {text}"));
    };

    let grids = format!("but {device} allows [2147483647, 65535, 65535]");
    refuses([1, 65_536, 1], [1; 3], 0, &format!("the grid is [1, 65536, 1] {grids}"));
    let text = format!("launch: the grid is [4294967295, 1, 1] {grids}");
    refused(launch(Grid::covering(1 << 40, 256)), &text);
    let text = format!("the block is [1, 1, 65] but {device} allows [1024, 1024, 64]");
    refuses([1; 3], [1, 1, 65], 0, &text);
    refuses([1; 3], [64, 32, 1], 0, "the block has 2048 threads but the kernel allows 1024");
    refused(launch(Grid::covering(9, 0)), "launch: a block of [0, 1, 1] has no threads");
    let bytes = most + 1;
    let text = format!("the block has {bytes} bytes of shared memory but the kernel allows {most}");
    refuses([1; 3], [1; 3], bytes, &text);

    assert_eq!([256, 257].map(|len| Grid::covering(len, 256).blocks), [[1; 3], [2, 1, 1]]);
    Ok(launch(Grid::covering(0, 256))?)
}

fn operands_without_a_device_address(test: &Test) -> Result<()> {
    let blas = test.blas();
    let (a, mut pinned) = (blas.zeros::<Complex32, _>((2, 2, 2))?, blas.pinned::<f32, _>(4)?);
    refused(Argument::view(&[1.0]), "the argument is on the CPU");
    refused(Argument::view_mut(&mut Blas::cpu().vector(&[1.0])?), "the argument is on the CPU");
    refused(Argument::view_mut(&mut pinned), "the argument is in pinned host memory");
    refused(Argument::view(a.conj()), "the argument is conjugated, which an address cannot say");
    let list = MatList::new(a.view().matrices())?;
    refused(Argument::view(&list), "the argument is a list, which has no one address");
    Ok(())
}

fn bad_ptx(_: &Test) -> Result<()> {
    let device = Device::get(0)?;
    let misspelt = CString::new(ADD.to_str()?.replace("%value, %addend", "%value, %nowhere"))?;
    let error = Module::load(device, &misspelt).unwrap_err().to_string();
    assert!(error.contains("%nowhere"), "the compiler's text is missing from: {error}");
    assert_eq!(
        Module::load(device, c"\x7fELF").unwrap_err().to_string(),
        "a module must be PTX text"
    );

    let error = Module::load(device, ADD)?.function("subtract").unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Cuda { code: 500, .. }), "{error}");
    Ok(())
}

fn with_nvrtc(
    source: &str,
    options: &[&str],
    check: impl FnOnce(ferroblas::Result<Module>) -> Result<()>,
) -> Result<()> {
    match Module::compile(Device::get(0)?, source, options) {
        Err(error) if error.to_string().starts_with("cannot load NVRTC") => skip("it needs NVRTC"),
        outcome => check(outcome),
    }
}

fn cuda_c(test: &Test) -> Result<()> {
    with_nvrtc(ADD_TRANSPOSE, &["-DSIDE=16"], |module| {
        let (blas, stream, kernel) =
            (test.blas(), stream(test), module?.function("add_transpose")?);
        let shared_bytes = stream.device().properties().max_shared_bytes;
        assert_eq!(kernel.max_threads(), 16 * 16);
        assert!(kernel.max_shared_bytes() <= shared_bytes - 16 * 16 * 4);

        let a = blas.matrix(4, 3, &Vec::from_iter((0..12).map(|at| at as f32)))?;
        let mut b = blas.matrix(3, 3, &[100.0_f32; 9])?;
        let (from, to) = (a.block(1.., ..), b.view_mut().rev_rows());
        let ((_, a_cols), (b_rows, b_cols)) = (from.strides(), to.strides());
        let arguments = [
            Argument::view(from)?,
            Argument::value(&a_cols),
            Argument::view_mut(to)?,
            Argument::value(&b_rows),
            Argument::value(&b_cols),
        ];
        let grid = |side| Grid { blocks: [1; 3], threads: [side, side, 1], shared_bytes: 0 };
        // SAFETY: those are the kernel's parameters, and the block that runs has the views' shape.
        let launch = |side| unsafe { stream.launch(&kernel, grid(side), &arguments) };
        refused(launch(17), "launch: the block has 289 threads but the kernel allows 256");
        launch(3)?;
        // B(2 − i, j) has gained A(1 + j, i).
        check_all(&b.to_vec()?, |at| (100 + 1 + at / 3 + 4 * (2 - at % 3)) as f32)
    })
}

fn cuda_c_with_errors(_: &Test) -> Result<()> {
    let fails = |source, options: &[&str], texts: [&str; 2]| {
        with_nvrtc(source, options, |module| {
            let error = module.unwrap_err().to_string();
            ensure!(texts.iter().all(|text| error.contains(text)), "{texts:?} are not in: {error}");
            Ok(())
        })
    };
    refused(Module::compile(Device::get(0)?, "\0", &[]), "CUDA C and its options cannot hold NUL");
    fails(ADD_TRANSPOSE, &[], ["source.cu(2): error", "\"SIDE\" is undefined"])?;
    fails("", &["--no-such-option"], ["NVRTC_ERROR_INVALID_OPTION", "--no-such-option"])
}
