use super::is_emulated;
use crate::Outcome;
use crate::common::{noise, tree_sum};
use cudarc::driver::{DevicePtr, sys};
use gpured::ops::Sum;
use gpured::{Error, prelude::*};

#[test]
fn calls_are_ordered_with_work_on_other_streams() -> Outcome {
    let (_alone, context) = context!();
    let (len, repeats) = if is_emulated() { (1 << 10, 2) } else { (1 << 26, 50) };
    let (ours, theirs) = (context.new_stream()?, context.new_stream()?);
    let device = Device::from_cudarc(&ours)?;
    let (ones, mut x) = (theirs.clone_htod(&vec![1u8; len])?, theirs.alloc_zeros::<u8>(len)?);
    let mut total = theirs.alloc_zeros::<u64>(1)?;
    Sum.accumulate_into(&device.borrow(&x)?, device.borrow_mut(&mut total)?)?;

    // Each step queues long enough for a step that did not wait to overtake it.
    (0..10 * repeats).try_for_each(|_| theirs.memset_zeros(&mut x))?;
    theirs.memcpy_dtod(&ones, &mut x)?;
    let (items, mut sum) = (device.borrow(&x)?, device.borrow_mut(&mut total)?);
    (0..repeats).try_for_each(|_| Sum.accumulate_into(&items, &mut sum))?;
    drop((items, sum));
    theirs.memset_zeros(&mut x)?;
    assert_eq!(theirs.clone_dtoh(&total)?, [(repeats * len) as u64]);
    Ok(())
}

#[test]
fn a_device_on_the_primary_context_shares_its_kernels() -> Outcome {
    let (_alone, context) = context!();
    assert_eq!(Sum.reduce(&Device::cuda(0)?.upload(&[1i16, 2, 3])?)?, 6);
    let device = Device::from_cudarc(&context.default_stream())?;
    assert_eq!(Sum.reduce(&device.upload(&[4i16, 5, 6])?)?, 15);
    assert_eq!(device.counters().compilations, 0);
    Ok(())
}

#[test]
fn each_thread_has_its_own_device_on_the_per_thread_stream() -> Outcome {
    let (_alone, context) = context!();
    let stream = context.per_thread_stream();
    let work = |len: usize| -> Outcome<Buffer<f32>> {
        let (device, host) = (Device::from_cudarc(&stream)?, noise(len));
        let x = stream.clone_htod(&host)?;
        for _ in 0..20 {
            assert_eq!(Sum.reduce(&device.borrow(&x)?)?.to_bits(), tree_sum(&host).to_bits());
        }
        Ok(device.upload(&host)?)
    };
    std::thread::scope(|scope| {
        for thread in [70_001, 70_002, 70_003].map(|len| scope.spawn(move || work(len))) {
            let stray = thread.join().expect("the thread's checks pass")?;
            assert!(matches!(Sum.reduce(&stray), Err(Error::Unsupported { .. })));
        }
        Ok(())
    })
}

#[test]
fn a_raw_stream_and_a_raw_address_work() -> Outcome {
    let (_alone, context) = context!();
    let stream = context.new_stream()?;
    let x = stream.clone_htod(&[1i32, 2, 3])?;
    // SAFETY: the stream outlives the device, and the slice the call, which is on its stream.
    unsafe {
        let device = Device::from_raw_stream(stream.cu_stream().cast())?;
        assert_eq!(Sum.reduce(device.borrow_raw(x.device_ptr(&stream).0 as *const i32, 3))?, 6);
    }
    Ok(())
}

#[test]
fn a_context_that_is_not_the_primary_one_has_its_own_kernels() -> Outcome {
    let (_alone, primary) = context!();
    type Create = unsafe extern "C" fn(*mut sys::CUcontext, u32, sys::CUdevice) -> sys::CUresult;
    let mut raw = std::ptr::null_mut();
    // SAFETY: this is the driver's function, which cudarc has only for some CUDA versions. cudarc owns the result.
    let context = unsafe {
        let driver = libloading::Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
        driver.get::<Create>("cuCtxCreate_v2")?(&mut raw, 0, primary.cu_device()).result()?;
        cudarc::driver::CudaContext::from_raw_context(0, primary.cu_device(), raw)?
    };
    let device = Device::from_cudarc(&context.new_stream()?)?.with_new_stream()?;
    drop(context);
    assert_eq!(Sum.reduce(&Device::cuda(0)?.upload(&[1i16, 2, 3])?)?, 6);
    assert_eq!(Sum.reduce(&device.upload(&[4i16, 5, 6])?)?, 15);
    assert_eq!(device.counters().compilations, 1);
    Ok(())
}
