//! Works on cudarc's buffers and stream, and lends it a vector in return. Nothing is copied between
//! the two libraries, and neither waits for the other.

use anyhow::Result;
use cudarc::driver::{CudaContext, DevicePtr, DevicePtrMut};
use ferroblas::cuda::{Device, Stream};
use ferroblas::{Blas, MatMut, MatRef};

fn main() -> Result<()> {
    // This comes first because cudarc panics where there is no driver.
    let device = match Device::get(0) {
        Ok(device) => device,
        Err(error) => {
            println!("This example needs an NVIDIA GPU: {error}");
            return Ok(());
        }
    };
    let stream = CudaContext::new(device.index())?.new_stream()?;
    // SAFETY: `CudaContext::new` takes the primary context, and the clone keeps the stream alive.
    let adopted = unsafe { Stream::from_raw(device, stream.cu_stream().cast(), stream.clone()) };
    let blas = Blas::builder().stream(adopted).build()?;

    // In: C = A·Aᵀ in cudarc's memory.
    let a_buffer = stream.clone_htod(&[1.0_f64, 4.0, 2.0, 5.0, 3.0, 6.0])?;
    let mut c_buffer = stream.alloc_zeros::<f64>(4)?;
    {
        // Dropping a guard tells cudarc that the work on its buffer has been enqueued.
        let (a, _reading) = a_buffer.device_ptr(&stream);
        let (c, _writing) = c_buffer.device_ptr_mut(&stream);
        // SAFETY: the shapes cover the buffers, which are borrowed, and used and freed on `stream`.
        let (a, c) = unsafe {
            (
                MatRef::from_raw_parts(&blas, a as *mut f64, (2, 3), (1, 2))?,
                MatMut::from_raw_parts(&blas, c as *mut f64, (2, 2), (1, 2))?,
            )
        };
        blas.gemm(1.0, a, a.t(), 0.0, c)?;
    }
    let c = stream.clone_dtoh(&c_buffer)?;
    assert_eq!(c, [14.0, 32.0, 32.0, 77.0]);

    // Out: cudarc clears the end of a vector of ours.
    let mut x = blas.vector(&[3.0_f64, 4.0, 5.0, 6.0])?;
    blas.lend_mut(x.slice_mut(2..), |first| {
        // SAFETY: two elements lie there, and `leak` keeps cudarc from freeing them.
        let mut end = unsafe { stream.upgrade_device_ptr::<f64>(first as u64, 2) };
        let cleared = stream.memset_zeros(&mut end);
        end.leak();
        cleared
    })??;
    let norm = blas.nrm2(&x)?;
    assert_eq!(norm, 5.0);

    println!("On {blas}, with cudarc's stream: C = {c:?} and |x| = {norm}");
    Ok(())
}
