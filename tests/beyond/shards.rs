use crate::common::Outcome;
use crate::partials::random_parts;
use crate::probe::*;
use crate::{POISON, Wary, assert_poisoned, assert_refused};
use gpured::prelude::*;
use gpured::{View, shards};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The CPU, two streams of the chosen device, and the last GPU.
fn devices() -> gpured::Result<Vec<Device>> {
    let chosen = Device::auto()?;
    let last = if chosen.is_gpu() { Device::cuda(Device::cuda_count()? - 1)? } else { Device::cpu() };
    Ok(vec![Device::cpu(), chosen.with_new_stream()?, chosen, last])
}

#[test]
fn shards_on_any_devices_give_the_whole() -> Outcome {
    let (devices, mut random) = (devices()?, Random(9));
    for len in [0, 1, 2, 77, 4096, 50_001, 100_003] {
        let host = words(len);
        let upload = |range| devices[random.below(devices.len())].upload(&host[range]);
        let buffers =
            random_parts(&mut Random(len as u64), len).into_iter().map(upload).collect::<Result<Vec<_>, _>>()?;
        assert_eq!(Probe.reduce(shards(&buffers))?, probed(&host), "{len} items");
    }
    assert_eq!(Probe.reduce(shards::<View<u32>>([]))?, EMPTY);
    Ok(())
}

#[test]
fn shards_mix_homes_and_can_be_a_part() -> Outcome {
    let (device, host) = (Device::auto()?, words(30_000));
    let buffer = device.upload(&host)?;
    let views = [buffer.slice(5..9001), view(&host[9001..20_000]), device.streamed(&host[20_000..])];
    let rest = Probe.partial(shards(views), 5)?;
    assert_eq!(rest.merge(Probe.partial(&host[..5], 0)?)?.finish()?, probed(&host));
    Ok(())
}

#[test]
fn all_devices_work_at_once() -> Outcome {
    let (mut devices, host, arrived) = (devices()?, words(100), AtomicUsize::new(0));
    devices.truncate(if devices[1].is_gpu() { 3 } else { 1 });
    let meet = |_, _| {
        let (_, start) = (arrived.fetch_add(1, SeqCst), Instant::now());
        while arrived.load(SeqCst) < devices.len() {
            assert!(start.elapsed() < Duration::from_secs(100), "a device waits for another to end");
            std::thread::sleep(Duration::from_millis(1));
        }
    };
    let whole = shards(devices.iter().map(|device| device.streamed_with_progress(&host, &meet)));
    assert_eq!(Probe.reduce(whole)?, probed(&host.repeat(devices.len())));
    assert_eq!(arrived.into_inner(), devices.len());
    Ok(())
}

#[test]
fn one_bad_shard_fails_the_call() -> Outcome {
    let device = Device::auto()?;
    let bad = device.upload(&[1, POISON])?;
    assert_poisoned(&device, || Wary.reduce(shards([view(&[1u32, 2]), bad.slice(..)])));
    assert_refused(Wary.reduce(shards([view(&[1u32, 2]), bad.slice(1..3)])), "1..3");
    Ok(())
}

#[test]
fn shards_and_progress_reports_work_from_every_thread_of_rayons_pool() -> Outcome {
    use rayon::prelude::*;
    let (device, host) = (Device::auto()?, words(300_000));
    let (first, want) = (device.upload(&host[..9])?, probed(&host));
    let report = |_, _| assert_eq!(Probe.reduce(&host), Ok(want));
    (0..2 * rayon::current_num_threads()).into_par_iter().try_for_each(|_| {
        let rest = Device::cpu();
        let parts = [first.slice(..), rest.streamed_with_progress(&host[9..], &report)];
        Probe.reduce(shards(parts)).map(|got| assert_eq!(got, want))
    })
}
