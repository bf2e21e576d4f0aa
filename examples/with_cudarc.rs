//! Reduces cudarc's memory on cudarc's stream, and replays that as a CUDA graph.

use cudarc::driver::CudaContext;
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use gpured::prelude::*;

#[reduction(identity = 0.0, lift = |x: f32| x.abs())]
fn max_abs(a: f32, b: f32) -> f32 {
    a.max(b)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if Device::cuda_count()? == 0 {
        return Err("this example needs a CUDA GPU".into());
    }
    let context = CudaContext::new(0)?;
    // SAFETY: there is one stream. Only the capture needs this, as it cannot wait for cudarc's earlier events.
    unsafe { context.disable_event_tracking() };
    let stream = context.new_stream()?;
    let (mut x, mut scales) = (stream.clone_htod(&[1.0f32, -7.5, 3.0, 2.0])?, stream.alloc_zeros::<f32>(2)?);

    let device = Device::from_cudarc(&stream)?;
    let mut find_scales = || MaxAbs.reduce_into(device.borrow(&x)?.chunks(2), device.borrow_mut(&mut scales)?);
    find_scales()?;

    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    find_scales()?;
    let graph = stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?;
    println!("the call gave {:?}", stream.clone_dtoh(&scales)?);

    stream.memcpy_htod(&[-9.0f32, 0.0, 4.0, -6.0], &mut x)?;
    graph.ok_or("nothing was captured")?.launch()?;
    println!("its replay on new items gave {:?}", stream.clone_dtoh(&scales)?);
    Ok(())
}
