//! What the cases share: candle's device, tensors to work on, and the timing of both libraries' calls.

use std::sync::OnceLock;

use candle_core::{Device, Shape, Tensor, WithDType};

use crate::check::{near, same};
use crate::data::{Data, scramble};
use crate::error::Result;
use crate::row::{Comparison, Kind};
use crate::timer::time_calls;
use crate::trial::Trial;

/// One for all cases, as each would compile candle's kernels again. The emulator cannot run those.
pub fn candles_device(data: &Data) -> Result<&'static Device> {
    static DEVICE: OnceLock<Result<Device>> = OnceLock::new();
    let has_gpu = data.device.is_gpu() && std::env::var_os("GPURED_EMULATED").is_none();
    let device = DEVICE.get_or_init(|| {
        let device = if has_gpu { Device::cuda_if_available(0)? } else { Device::Cpu };
        #[cfg(feature = "candle-0_11-cuda")]
        if let Device::Cuda(gpu) = &device {
            keep_freed_memory(gpu)?;
        }
        Ok(device)
    });
    let device = device.as_ref().map_err(ToString::to_string)?;
    // candle copies and frees without making its context current on a new thread.
    device.synchronize()?;
    Ok(device)
}

/// gpured's pool keeps freed memory. candle's would give it up at the wait after each batch, and be timed mapping it again.
#[cfg(feature = "candle-0_11-cuda")]
fn keep_freed_memory(gpu: &candle_core::CudaDevice) -> Result {
    use cudarc::driver::result::{device, mem_pool};
    use cudarc::driver::sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;

    let mut kept_bytes = 8 * crate::data::GIB as u64;
    // SAFETY: the device is live, and this attribute is a `u64`.
    unsafe {
        let pool = device::get_default_mem_pool(gpu.cuda_stream().context().cu_device())?;
        Ok(mem_pool::set_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, (&raw mut kept_bytes).cast())?)
    }
}

/// Sixteenths between -8 and 8, so that a sum of up to 2^17 of them is exact in any order.
pub fn sixteenths(index: u64) -> f32 {
    (scramble(index) >> 56) as f32 / 16.0 - 8.0
}

pub fn tensor_of<T: WithDType>(data: &Data, shape: impl Into<Shape>, item_at: impl Fn(u64) -> T) -> Result<Tensor> {
    let shape = shape.into();
    Ok(Tensor::from_vec((0..shape.elem_count() as u64).map(item_at).collect(), shape, candles_device(data)?)?)
}

/// Checks every item against candle's, to within `relative_error` of that.
pub fn agree(ours: &Tensor, candles: &Tensor, relative_error: f64) -> Result {
    same("the shape", ours.dims(), candles.dims())?;
    let (ours, candles) = (ours.flatten_all()?.to_vec1::<f32>()?, candles.flatten_all()?.to_vec1::<f32>()?);
    ours.into_iter().zip(candles).enumerate().try_for_each(|(index, (ours, candles))| {
        near("it", ours.into(), candles.into(), relative_error * f64::from(candles.abs()))
            .map_err(|error| format!("{error}, which is candle's item {index}").into())
    })
}

/// Has `check` compare the results of the two calls, and then times them. On a GPU, gpured must not be the slower.
pub fn beside_candle<Out>(
    trial: &mut Trial<'_>,
    ours: impl Fn() -> candle_core::Result<Out>,
    candles: impl Fn() -> candle_core::Result<Out>,
    check: impl FnOnce(Out, Out) -> Result,
) -> Result {
    let (device, our_result) = (candles_device(trial.data)?, ours()?);
    // Only gpured's kernels are compiled side by side: each thread has its own stream, but all share one cuBLAS handle.
    trial.take_turn();
    check(our_result, candles()?)?;

    let wait = || Ok(device.synchronize()?);
    let (mut ours, mut candles) = (|| Ok(ours().map(drop)?), || Ok(candles().map(drop)?));
    let times = time_calls(&mut [&mut ours, &mut candles], &wait, trial.data.quick)?;
    trial.record_time(times[0]);
    let (name, target) = if device.is_cuda() { ("candle", Some(1.0)) } else { ("candle's CPU", None) };
    let comparison = Comparison::new(name, Kind::Peer, times[1].total, target);
    trial.row.comparisons.push(Comparison { only_gpured_overlaps: device.is_cuda(), ..comparison });
    Ok(())
}
