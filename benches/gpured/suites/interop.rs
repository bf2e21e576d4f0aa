//! What another library's memory and stream cost, and a new process's first call. It needs a GPU.

use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use cudarc::driver::{CudaContext, CudaStream};
use gpured::ops::Sum;
use gpured::prelude::*;

use crate::check::same;
use crate::data::{Data, KIB, MIB, noise};
use crate::error::Result;
use crate::operators::sum_of;
use crate::row::{Comparison, Kind};
use crate::timer::time_calls;
use crate::trial::{Case, Trial};

/// How much longer than one on a `Buffer` a call on borrowed memory may take.
const BORROWING_MICROSECONDS: f64 = 1.0;
const FIRST_CALL_MILLISECONDS: f64 = 20.0;

/// Makes the benchmark a process that times its first call, and tells who makes the context.
const CHILD: &str = "GPURED_BENCH_FIRST_CALL";

pub fn cases(data: &Data) -> Vec<Case<'_>> {
    if !data.device.is_gpu() {
        return Vec::new();
    }
    let mut cases = Vec::new();
    for (size, bytes) in [("256 KiB", 256 * KIB), ("64 MiB", 64 * MIB)] {
        for (way, tracked, held) in
            [("borrowed", false, false), ("with events", true, false), ("events, held", true, true)]
        {
            cases.push(Case::new(format!("{way} {size}"), move |trial| borrowed(trial, bytes, tracked, held)));
        }
    }
    cases.push(Case::new("graph of 20 calls 256 KiB", graph));
    cases.extend(
        ["gpured", "cudarc"]
            .map(|owner| Case::new(format!("first call, {owner}'s context"), move |trial| first_call(trial, owner))),
    );
    cases
}

fn items(len: usize) -> Vec<f32> {
    (0..len as u64).map(noise).collect()
}

/// cudarc records an event for each use of a slice unless it is told not to.
fn new_stream(tracked: bool) -> Result<Arc<CudaStream>> {
    let context = CudaContext::new(0)?;
    if !tracked {
        // SAFETY: the context has one stream.
        unsafe { context.disable_event_tracking() };
    }
    Ok(context.new_stream()?)
}

/// With `held` the slices are borrowed once, and else for each call.
fn borrowed(trial: &mut Trial<'_>, bytes: usize, tracked: bool, held: bool) -> Result {
    let (host, stream) = (items(trial.data.count(bytes / 4)), new_stream(tracked)?);
    let (device, own_device) = (Device::from_cudarc(&stream)?, &trial.data.device);
    let (x, mut sum) = (stream.clone_htod(&host)?, stream.alloc_zeros::<f32>(1)?);
    let (own_x, mut own_sum) = (own_device.upload(&host)?, own_device.filled(1, 0.0f32)?);
    trial.take_turn();
    let mut race = |call: &mut dyn FnMut() -> Result| {
        let mut own = || Ok(Sum.reduce_into(&own_x, &mut own_sum)?);
        time_calls(&mut [call, &mut own], &|| Ok(device.synchronize().and(own_device.synchronize())?), trial.data.quick)
    };
    let times = if held {
        let (items, mut out) = (device.borrow(&x)?, device.borrow_mut(&mut sum)?);
        race(&mut || Ok(Sum.reduce_into(&items, &mut out)?))
    } else {
        race(&mut || Ok(Sum.reduce_into(&device.borrow(&x)?, device.borrow_mut(&mut sum)?)?))
    }?;
    trial.record_time(times[0]);
    let target = Some(1.0 + BORROWING_MICROSECONDS / times[1].total);
    trial.row.comparisons.push(Comparison::new("own buffer", Kind::Reference, times[1].total, target));
    same("the sum", stream.clone_dtoh(&sum)?[0], sum_of::<f32>((0..host.len()).into()))
}

fn graph(trial: &mut Trial<'_>) -> Result {
    use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
    // Other cases' calls to cudarc would break the capture.
    trial.take_turn();
    let (host, stream) = (items(trial.data.count(64 * KIB)), new_stream(false)?);
    let device = Device::from_cudarc(&stream)?;
    let (x, mut sum, mut replayed) = (stream.clone_htod(&host)?, stream.alloc_zeros(1)?, stream.alloc_zeros(1)?);
    let calls =
        |out: &mut _| (0..20).try_for_each(|_| Sum.reduce_into(&device.borrow(&x)?, device.borrow_mut::<f32>(out)?));
    calls(&mut sum)?;
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    let captured = calls(&mut replayed);
    let graph = stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    captured?;
    let graph = graph?.ok_or("nothing was captured")?;
    let wait = || Ok(device.synchronize()?);
    let times = time_calls(&mut [&mut || Ok(graph.launch()?), &mut || Ok(calls(&mut sum)?)], &wait, trial.data.quick)?;
    trial.record_time(times[0]);
    trial.row.comparisons.push(Comparison::new("the calls", Kind::Reference, times[1].total, None));
    same("the sum", stream.clone_dtoh(&replayed)?[0], sum_of::<f32>((0..host.len()).into()))
}

/// The median of three processes with a warm cache, beside the one that filled it.
fn first_call(trial: &mut Trial<'_>, owner: &str) -> Result {
    trial.take_turn();
    let cache = tempfile::tempdir()?;
    let run = |_| -> Result<f64> {
        let child =
            Command::new(std::env::current_exe()?).env(CHILD, owner).env("GPURED_CACHE", cache.path()).output()?;
        Ok(String::from_utf8(child.stdout)?.trim().parse().map_err(|_| String::from_utf8_lossy(&child.stderr))?)
    };
    let mut times = (0..4).map(run).collect::<Result<Vec<_>>>()?;
    times[1..].sort_by(f64::total_cmp);
    trial.record(times[2], "ms", FIRST_CALL_MILLISECONDS);
    trial.row.comparisons.push(Comparison::new("cold cache", Kind::Reference, times[0], None));
    Ok(())
}

/// In a process that `first_call` started, prints the milliseconds from having a context to having a result.
pub fn as_child() -> Option<Result> {
    let owner = std::env::var(CHILD).ok()?;
    let time = || {
        let (host, stream) = (items(64 * KIB), CudaContext::new(0)?.default_stream());
        let theirs = (owner == "cudarc").then(|| stream.clone_htod(&host)).transpose()?;
        stream.synchronize()?;
        let start = Instant::now();
        let device = if theirs.is_some() { Device::from_cudarc(&stream) } else { Device::cuda(0) }?;
        let sum =
            theirs.as_ref().map_or_else(|| Sum.reduce(&device.upload(&host)?), |x| Sum.reduce(&device.borrow(x)?))?;
        let took = start.elapsed();
        same("the sum", sum, sum_of::<f32>((0..host.len()).into())).map(|()| println!("{}", took.as_secs_f64() * 1e3))
    };
    Some(time())
}
