//! What a call launches, allocates and compiles. On the CPU every count is 0.

use crate::common::*;
use crate::probe::*;
use gpured::ops::{Max, Min, Sum};
use gpured::{Chain, Offsets, SizedSource, each, prelude::*, stack};

/// The launches, allocations and compilations that `call` makes.
fn cost(device: &Device, call: impl FnOnce() -> Outcome) -> Result<[u64; 3], gpured::Error> {
    let before = device.counters();
    call()?;
    let after = device.counters();
    Ok([
        after.launches - before.launches,
        after.allocations - before.allocations,
        after.compilations - before.compilations,
    ])
}

#[test]
fn a_warm_pipeline_is_one_launch_whatever_it_captures() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let (x, y) = (device.upload(&noise(100_000))?, device.filled(100_000, 2.0f32)?);
    let mut out = device.filled(1, (0.0f32, 0.0f32, 0.0f32))?;
    let mut call = |scale: f32| {
        let mut chain = Chain::new();
        chain.push(lambda!(|v: f32| v + scale));
        let items = x.zip(&y).map(lambda!(|(p, q)| p * q * scale)).filter(lambda!(|v| v > 0.0)).map(&chain);
        (Min, Max, Sum).reduce_into(items, &mut out)
    };
    let gpu = u64::from(device.is_gpu());
    let [launches, _, compilations] = cost(&device, || call(1.0))?;
    assert_eq!([launches, compilations], [gpu, gpu]);
    assert_eq!(cost(&device, || call(3.0))?, [gpu, 0, 0]);
    Ok(())
}

#[test]
fn warm_grouped_calls_allocate_nothing() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let (x, mut out) = (device.upload(&words(90_000))?, device.filled(9, 0u32)?);
    let offsets = device.upload(&(0..10u32).map(|i| i * i * 1000).collect::<Vec<_>>())?;
    let mut calls = || {
        Probe.reduce_into(x.shape([10_000, 9]).axis(0), &mut out)?;
        Probe.reduce_into(x.segments(&offsets), &mut out)?;
        Probe.reduce_into(stack((0..50).map(|i| x.slice(i..i + 9))), &mut out)?;
        Probe.reduce_into(each((0..9).map(|i| x.slice(i..))), &mut out)
    };
    calls()?;
    assert_eq!(cost(&device, calls)?[1..], [0, 0]);
    Ok(())
}

#[test]
fn a_flat_reduction_needs_at_most_a_mebibyte_of_scratch() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let count = if is_emulated() || !device.is_gpu() { 1 << 22 } else { 1 << 36 };
    assert_eq!(gpured::ops::ArgMax.reduce(device.range(count))?, (count - 1, count - 1));
    assert!(device.counters().scratch_bytes <= 1 << 20);
    Ok(())
}

#[test]
fn a_call_launches_what_its_explanation_says() -> Outcome {
    fn check(device: &Device, launches: usize, source: impl SizedSource<Item = u32> + Clone) -> Outcome {
        let explanation = Probe.explain(source.clone())?;
        assert_eq!((explanation.launches(), explanation.passes()), (launches, 1), "{explanation}");
        in_launches(device, launches as u64, || Probe.reduce(source))?;
        assert!(!device.is_gpu() || explanation.scratch_bytes() as u64 <= device.counters().scratch_bytes);
        Ok(())
    }
    let device = Device::auto()?.with_new_stream()?;
    let (x, offsets) = (device.upload(&words(1 << 19))?, device.upload(&[0u32, 5, 70_000])?);
    check(&device, 1, &x)?;
    check(&device, 2, x.chunks(100_000))?;
    check(&device, 2, x.segments(&offsets))?;
    check(&device, 2, x.strided(0, [512, 1024], [1, 512]))?;

    // Only on a GPU do `Offsets` hold their tasks, and can a buffer hold a failure.
    let on_gpu = usize::from(device.is_gpu());
    check(&device, 2 - on_gpu, x.segments(&Offsets::new(&offsets)?))?;
    let fallible =
        (0..3).map(|_| x.slice(..9).map(lambda!(|v| 1 / (v | 1))).collect()).collect::<Result<Vec<_>, _>>()?;
    check(&device, 1, stack(&fallible[..2]))?;
    check(&device, 1 + on_gpu, stack(&fallible))
}
