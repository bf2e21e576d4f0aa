use super::is_emulated;
use crate::Outcome;
use crate::common::{bits, noise, tree_sum};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use gpured::ops::{ArgMax, Max, Sum};
use gpured::{Error, prelude::*, stack};

#[test]
fn slices_and_their_views_are_inputs_and_outputs_with_no_copy() -> Outcome {
    let (_alone, context) = context!();
    let (stream, host) = (context.new_stream()?, noise(3003));
    let (x, mut out) = (stream.clone_htod(&host)?, stream.alloc_zeros::<f32>(5)?);
    let device = Device::from_cudarc(&stream)?;
    assert_eq!(Sum.reduce(&device.borrow(&x)?)?.to_bits(), tree_sum(&host).to_bits());

    let mut rows = || -> Outcome {
        let (items, mut sums) = (x.slice(3..), out.slice_mut(1..4));
        Sum.reduce_into(device.borrow(&items)?.view().shape([3, 1000]).axis(1), device.borrow_mut(&mut sums)?)?;
        Ok(())
    };
    rows()?;
    let warm = device.counters();
    rows()?;
    assert_eq!((device.counters().launches, device.counters().allocations), (warm.launches + 1, warm.allocations));
    let expected: Vec<f32> = [0.0].into_iter().chain(host[3..].chunks(1000).map(tree_sum)).chain([0.0]).collect();
    assert_eq!(bits(&stream.clone_dtoh(&out)?), bits(&expected));
    Ok(())
}

#[test]
fn slices_stand_wherever_buffers_do() -> Outcome {
    let (_alone, context) = context!();
    let stream = context.default_stream();
    let device = Device::from_cudarc(&stream)?;
    let (x, offsets) = (stream.clone_htod(&[4.0f32, 9.0, 6.0])?, stream.clone_htod(&[0u32, 2, 3])?);
    let (x, offsets, own) = (device.borrow(&x)?, device.borrow(&offsets)?, device.upload(&[1.0f32, 2.0, 3.0])?);
    assert_eq!(Sum.reduce(stack([x.view(), own.slice(..)]))?.to_vec()?, [5.0, 11.0, 9.0]);

    let (mut at, mut best) = (stream.alloc_zeros::<u64>(2)?, stream.alloc_zeros::<f32>(2)?);
    let mut totals = device.borrow_mut(&mut best)?;
    ArgMax.reduce_into(x.segments(&offsets), (device.borrow_mut(&mut at)?, &mut totals))?;
    Sum.accumulate_into(x.segments(&offsets), &mut totals)?;
    drop(totals);
    assert_eq!((stream.clone_dtoh(&at)?, stream.clone_dtoh(&best)?), (vec![1, 0], vec![22.0, 12.0]));
    assert_eq!(Sum.reduce(&device.borrow(&stream.null::<f32>()?)?)?, 0.0);
    Ok(())
}

#[test]
fn synchronize_reports_the_failure_of_a_borrowed_output_once() -> Outcome {
    let (_alone, context) = context!();
    let stream = context.new_stream()?;
    let device = Device::from_cudarc(&stream)?;
    let (x, mut out) = (device.upload(&[4i32, 5])?, stream.clone_htod(&[-1i32, -1])?);
    let mut maxima = |offsets: [u32; 3]| -> Outcome<_> {
        Max.reduce_into(x.segments(&device.upload(&offsets)?), device.borrow_mut(&mut out)?)?;
        Ok((device.synchronize(), stream.clone_dtoh(&out)?))
    };
    assert!(matches!(maxima([0, 2, 1])?, (Err(Error::Offset { index: 2, .. }), out) if out == [-1, -1]));
    assert!(matches!(maxima([0, 0, 2])?, (Err(Error::Empty { group: 0, .. }), out) if out == [-1, 5]));
    assert_eq!(maxima([0, 1, 2])?, (Ok(()), vec![4, 5]));
    Ok(())
}

#[test]
fn memory_that_cudarc_would_not_order_is_refused() -> Outcome {
    let (_alone, context) = context!();
    let (stream, elsewhere) = (context.new_stream()?, CudaContext::new(0)?.default_stream());
    let x = elsewhere.clone_htod(&[1i32])?;
    assert!(matches!(Device::from_cudarc(&stream)?.borrow(&x), Err(Error::DeviceMismatch { .. })));
    for device in [Device::cpu(), Device::cuda(0)?] {
        assert!(device.borrow(&x).is_err_and(|error| error.to_string().contains("from_cudarc")));
        assert!(device.upload(&[1i32])?.with_cudarc(|view| view.len()).is_err());
    }
    Ok(())
}

/// Doubles `items[threadIdx.x]`.
const DOUBLE: &str = "
.version 7.0
.target sm_52
.address_size 64
.visible .entry twice(.param .u64 items) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [items];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd2, %r1, 4, %rd1;
  ld.u32 %r2, [%rd2];
  add.s32 %r2, %r2, %r2;
  st.u32 [%rd2], %r2;
  ret;
}";

#[test]
fn a_buffer_is_lent_to_their_kernels_and_copies() -> Outcome {
    let (_alone, context) = context!();
    let (stream, theirs) = (context.new_stream()?, context.new_stream()?);
    let device = Device::from_cudarc(&stream)?;
    let mut maxima = Max.reduce(device.upload(&[1i32, 5, 4, 2])?.chunks(2))?;
    assert_eq!(maxima.with_cudarc(|view| theirs.clone_dtoh(&view))??, [5, 4]);
    maxima.with_cudarc_mut(|mut view| -> Outcome {
        // The emulator reads no PTX.
        if is_emulated() {
            return Ok(theirs.memcpy_htod(&[10, 8], &mut view)?);
        }
        let twice = context.load_module(DOUBLE.into())?.load_function("twice")?;
        let shape = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (2, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: the kernel takes one array, and has a thread for each of its two items.
        unsafe { theirs.launch_builder(&twice).arg(&mut view).launch(shape) }?;
        Ok(theirs.synchronize()?)
    })??;
    assert_eq!(Sum.reduce(&maxima)?, 18);
    Ok(())
}
