//! gpured on candle's tensors, beside candle's own reductions: on a GPU with the feature `candle-0_11-cuda`.

use std::sync::OnceLock;

use candle_core::{Device, Tensor};
use gpured::ops::{ArgMin, Sum};
use gpured::{Operator, ReduceTensor, lambda};

use crate::check::{Group, same};
use crate::data::{Data, noise};
use crate::error::Result;
use crate::operators::{argmin_of, sum_of};
use crate::row::{Comparison, Kind};
use crate::timer::time_calls;
use crate::trial::{Case, Trial};

/// Shapes, each with the dimension to reduce.
const SHAPES: [([usize; 2], usize); 5] =
    [([1, 1 << 24], 1), ([4096, 4096], 1), ([4096, 4096], 0), ([1 << 19, 32], 1), ([64, 1024], 1)];

pub fn cases(_: &Data) -> Vec<Case<'_>> {
    let both = |(shape, dim)| {
        [false, true].map(|argmin| {
            let name = format!("{} {shape:?} along {dim}", if argmin { "argmin" } else { "sum" }).replace(", ", " x ");
            Case::new(name, move |trial| beside_candle(trial, shape, dim, argmin))
        })
    };
    SHAPES.into_iter().flat_map(both).collect()
}

/// One for all cases, as each would compile candle's kernels again. The emulator cannot run those.
fn candles_device(data: &Data) -> Result<&'static Device> {
    static DEVICE: OnceLock<candle_core::Result<Device>> = OnceLock::new();
    let has_gpu = data.device.is_gpu() && std::env::var_os("GPURED_EMULATED").is_none();
    let device = DEVICE.get_or_init(|| if has_gpu { Device::cuda_if_available(0) } else { Ok(Device::Cpu) });
    Ok(device.as_ref().map_err(ToString::to_string)?)
}

fn beside_candle(trial: &mut Trial<'_>, shape: [usize; 2], dim: usize, argmin: bool) -> Result {
    let device = candles_device(trial.data)?;
    let [rows, columns] = shape.map(|side| trial.data.side(side));
    let x = Tensor::from_vec((0..(rows * columns) as u64).map(noise).collect(), (rows, columns), device)?;
    let place_of_min = ArgMin.then(lambda!(|best: (u64, f32)| best.0 as u32));
    let ours = || if argmin { x.reduce_dims::<f32>(place_of_min, dim) } else { x.reduce_dims::<f32>(Sum, dim) };
    let theirs = || if argmin { x.argmin(dim) } else { x.sum(dim) };

    let first = Group { start: 0, stride: [columns, 1][dim], len: [rows, columns][dim] };
    if argmin {
        let (index, least) = argmin_of::<f32>(first);
        same("the first index", ours()?.to_vec1::<u32>()?[0], index as u32)?;
        // Of equal items candle may name any.
        same("candle's first minimum", noise(first.index(theirs()?.to_vec1::<u32>()?[0] as usize)), least)?;
    } else {
        same("the first sum", ours()?.to_vec1::<f32>()?[0], sum_of::<f32>(first))?;
    }

    trial.take_turn();
    let wait = || Ok(device.synchronize()?);
    let (mut ours, mut theirs) = (|| Ok(ours().map(drop)?), || Ok(theirs().map(drop)?));
    let times = time_calls(&mut [&mut ours, &mut theirs], &wait, trial.data.quick)?;
    trial.record_time(times[0]);
    let name = if device.is_cuda() { "candle" } else { "candle's CPU" };
    let comparison = Comparison::new(name, Kind::Peer, times[1].total, None);
    trial.row.comparisons.push(Comparison { only_gpured_overlaps: device.is_cuda(), ..comparison });
    Ok(())
}
