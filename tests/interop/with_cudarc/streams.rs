use super::{is_emulated, separate_context};
use crate::Outcome;
use crate::common::{noise, tree_sum};
use cudarc::driver::{DevicePtr, DriverError, sys};
use gpured::ops::Sum;
use gpured::{Error, prelude::*};
use std::mem::ManuallyDrop;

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
    // Safe code may leak a borrow, so the order must not rest on dropping it.
    let _ = ManuallyDrop::new((items, sum));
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
    let context = separate_context(&primary)?;
    let device = Device::from_cudarc(&context.new_stream()?)?.with_new_stream()?;
    drop(context);
    assert_eq!(Sum.reduce(&Device::cuda(0)?.upload(&[1i16, 2, 3])?)?, 6);
    assert_eq!(Sum.reduce(&device.upload(&[4i16, 5, 6])?)?, 15);
    assert_eq!(device.counters().compilations, 1);
    Ok(())
}

/// cudarc skips its waits while it holds an error, so going on would race with the slice's other stream.
#[test]
fn an_error_that_cudarc_holds_stops_a_borrow_and_a_loan() -> Outcome {
    let (_alone, context) = context!();
    let device = Device::from_cudarc(&context.new_stream()?)?;
    let (mut x, own) = (context.new_stream()?.clone_htod(&[1i32, 2])?, device.upload(&[3i32])?);
    let is_refused = |call: &mut dyn FnMut() -> gpured::Result<()>| {
        context.record_err::<()>(Err(DriverError(sys::CUresult::CUDA_ERROR_INVALID_VALUE)));
        call().is_err_and(|error| error.to_string().contains("invalid argument"))
    };
    assert!(is_refused(&mut || device.borrow(&x).map(drop)));
    assert!(is_refused(&mut || device.borrow_mut(&mut x).map(drop)));
    assert!(is_refused(&mut || own.with_cudarc(|_| ())));
    assert_eq!(Sum.reduce(&device.borrow(&x)?)?, 3);
    Ok(())
}

/// A worker of rayon's takes up other jobs while it waits for those that fill a slot.
#[test]
fn streaming_inside_rayon_survives_jobs_that_change_the_context() -> Outcome {
    let (_alone, primary) = context!();
    let (device, other, host) = (Device::cuda(0)?, separate_context(&primary)?, vec![[1u32; 64]; 20_000]);
    let firsts = || Sum.reduce(device.streamed(&host).map(lambda!(|item: [u32; 64]| item[0])));
    rayon::ThreadPoolBuilder::new().num_threads(4).build()?.scope(|scope| {
        for _ in 0..30 {
            scope.spawn_broadcast(|_, _| other.bind_to_thread().expect("the context is alive"));
            assert_eq!(firsts(), Ok(20_000));
        }
    });
    Ok(())
}
