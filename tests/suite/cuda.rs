//! The safe layer over the CUDA driver.

use std::time::{Duration, Instant};

use ferroblas::cuda::{Buffer, Device, Stream, driver_version};
use ferroblas::{Blas, ErrorKind};

use crate::harness::{Engine, Result, Suite, Test, check_all, tests};
use crate::ordering::delay;

pub fn register(suite: &mut Suite) {
    tests!(suite, "cuda", Engine::is_any, handle_describes_itself);
    tests!(
        suite,
        "cuda",
        Engine::has_own_kernels,
        properties,
        streams,
        events,
        copies,
        out_of_memory,
        drop_after_use_on_another_stream,
    );
}

pub fn stream(test: &Test) -> &'static Stream {
    test.blas().stream().expect("the engine has a stream")
}

pub fn download(stream: &Stream, buffer: &Buffer<u32>) -> Result<Vec<u32>> {
    let mut elements = vec![u32::MAX; buffer.len()];
    Ok(stream.download(buffer, &mut elements).map(|()| elements)?)
}

pub fn counting(stream: &Stream, len: u32) -> Result<Buffer<u32>> {
    let mut buffer = stream.zeros(len as usize)?;
    Ok(stream.upload(&(0..len).collect::<Vec<_>>(), &mut buffer).map(|()| buffer)?)
}

fn handle_describes_itself(test: &Test) -> Result<()> {
    let blas = test.blas();
    assert!(blas.fallback_reason().is_none());
    if test.engine.is_cuda() {
        let device = Device::get(0)?;
        assert_eq!(blas.to_string(), format!("GPU 0 ({})", device.properties().name));
        assert_eq!((blas.device(), Blas::new()?.device()), (Some(device), Some(device)));
        assert!(blas.cublas_version() >= Some((12, 0, 0)));
    } else {
        assert_eq!(blas.to_string(), "the CPU");
        assert_eq!((blas.device(), blas.stream(), blas.cublas_version()), (None, None, None));
    }
    Ok(blas.synchronize()?)
}

fn properties(_: &Test) -> Result<()> {
    assert!(driver_version()? >= (12, 0) && Device::count()? >= 1);
    let device = Device::get(0)?;
    let properties = device.properties();
    assert_eq!((device.index(), properties.max_threads), (0, 1024));
    assert_eq!(properties.max_block, [1024, 1024, 64]);
    assert_eq!(properties.max_grid, [i32::MAX as u32, 65_535, 65_535]);
    assert!(!properties.name.is_empty() && properties.capability >= (7, 5), "{properties:?}");
    assert!(properties.multiprocessors > 0 && properties.l2_bytes > 0, "{properties:?}");
    assert!(properties.max_shared_bytes >= 48 << 10, "{properties:?}");
    assert!((1..=properties.memory_bytes).contains(&device.free_bytes()?));
    Ok(device.trim_pool()?)
}

fn streams(test: &Test) -> Result<()> {
    let (shared, other) = (test.blas().clone(), Stream::new(Device::get(0)?)?);
    assert_eq!(shared.stream(), Some(stream(test)));
    assert_ne!(&other, stream(test));
    assert_ne!(other.as_raw(), stream(test).as_raw());
    assert_eq!(other.device(), stream(test).device());
    Ok(other.synchronize()?)
}

fn events(test: &Test) -> Result<()> {
    let (busy, idle, clock) = (stream(test), Stream::new(Device::get(0)?)?, Instant::now());
    let start = busy.record()?;
    delay(test, test.blas())?;
    let end = busy.record()?;
    idle.wait(&end)?;
    idle.record()?.synchronize()?;
    assert!(start.is_complete()? && end.is_complete()?, "the other stream did not wait");

    let duration = end.duration_since(&start)?;
    assert!(duration <= clock.elapsed(), "{duration:?} is longer than the test");
    assert!(duration > Duration::ZERO || test.engine.is_emulated());
    assert_eq!(start.duration_since(&end)?, Duration::ZERO);
    Ok(())
}

fn copies(test: &Test) -> Result<()> {
    let stream = stream(test);
    for len in [0, 1, 100_003] {
        let (from, mut to) = (counting(stream, len)?, stream.zeros(len as usize)?);
        assert_eq!(
            (to.len(), to.is_empty(), to.device()),
            (len as usize, len == 0, stream.device())
        );
        assert!(download(stream, &to)? == vec![0; len as usize]);
        stream.copy(&from, &mut to)?;
        assert!(download(stream, &to)?.into_iter().eq(0..len));
    }
    let (mut short, long) = (stream.zeros(2)?, counting(stream, 3)?);
    let attempts = [
        stream.copy(&long, &mut short),
        stream.upload(&[1; 3], &mut short),
        stream.download(&long, &mut [0; 2]),
    ];
    for attempt in attempts {
        assert_eq!(attempt.unwrap_err().to_string(), "cannot copy 3 elements onto 2");
    }
    check_all(&download(stream, &short)?, |_| 0)
}

fn out_of_memory(test: &Test) -> Result<()> {
    let stream = stream(test);
    // So much is refused outright, without first taking what other tests need.
    let bytes = 16 * stream.device().properties().memory_bytes;
    let error = stream.zeros::<u8>(bytes).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::OutOfMemory { bytes: asked } if *asked == bytes),
        "{error}"
    );
    let error = stream.zeros::<u64>(usize::MAX).unwrap_err();
    assert_eq!(error.to_string(), format!("{} elements are too many", usize::MAX));

    check_all(&download(stream, &counting(stream, 9)?)?, |at| at as u32)?;
    assert_eq!(test.blas().dot(&[1.0, 2.0], &[3.0, 4.0])?, 11.0);
    Ok(())
}

fn drop_after_use_on_another_stream(test: &Test) -> Result<()> {
    let (first, second) = (Stream::new(Device::get(0)?)?, stream(test));
    for _ in 0..2 {
        let (from, mut to) = (counting(&first, 5000)?, second.zeros(5000)?);
        delay(test, test.blas())?;
        second.copy(&from, &mut to)?;
        drop(from);
        let _reuse = first.zeros::<u32>(5000)?;
        check_all(&download(&first, &to)?, |at| at as u32)?;
    }
    Ok(())
}
