//! Every GPU with its properties and limits and the libraries' versions, or why there is none.

use ferroblas::cuda::{Device, driver_version};
use ferroblas::{Blas, Result};

fn main() -> Result<()> {
    match Device::count() {
        Ok(count) => {
            let (major, minor) = driver_version()?;
            println!("The driver supports CUDA {major}.{minor}. GPUs: {count}");
            for index in 0..count {
                if let Err(error) = describe(index) {
                    println!("GPU {index} cannot be used: {error}");
                }
            }
        }
        Err(error) => println!("There is no GPU: {error}"),
    }

    let blas = Blas::new()?;
    assert_eq!(blas.dot(&[1.0, 2.0], &[3.0, 4.0])?, 11.0);
    println!("`Blas::new()` computes on {blas}.");
    Ok(())
}

fn describe(index: usize) -> Result<()> {
    let device = Device::get(index)?;
    let (gpu, free_bytes) = (device.properties(), device.free_bytes()?);
    println!("{device}");
    println!("  compute capability  {}.{}", gpu.capability.0, gpu.capability.1);
    println!("  multiprocessors     {}", gpu.multiprocessors);
    println!("  memory              {} MiB, {} free", gpu.memory_bytes >> 20, free_bytes >> 20);
    println!("  L2 cache            {} KiB", gpu.l2_bytes >> 10);
    println!("  shared memory       {} KiB for a block", gpu.max_shared_bytes >> 10);
    println!("  largest block       {:?}, {} threads in all", gpu.max_block, gpu.max_threads);
    println!("  largest grid        {:?}", gpu.max_grid);
    if let Some((major, minor, patch)) = Blas::gpu(index)?.cublas_version() {
        println!("  cuBLAS              {major}.{minor}.{patch}");
    }
    Ok(())
}

#[test]
fn lists() -> Result<()> {
    main()
}
