use crate::common::*;
use crate::probe::*;
use gpured::prelude::*;

fn hammer(device_of_thread: impl Fn() -> Result<Device, gpured::Error> + Sync) -> Outcome {
    let work = |thread: usize| -> Outcome {
        let (device, host) = (device_of_thread()?, words(9000 * (thread + 2)));
        let (whole, rows): (_, Vec<u32>) = (probed(&host), host.chunks(9000).map(probed).collect());
        let offsets: Vec<usize> = (0..=rows.len()).map(|row| row * 9000).collect();
        for _ in 0..if is_emulated() { 3 } else { 100 } {
            let x = device.upload(&host)?;
            assert_eq!(Probe.reduce(&x)?, whole);
            let queued = [Probe.reduce(x.chunks(9000))?, Probe.reduce(x.segments(&offsets))?];
            drop(x);
            let _takes_its_memory = device.filled(host.len(), 0u32)?;
            assert_eq!([queued[0].to_vec()?, queued[1].to_vec()?], [&rows[..]; 2]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || work(thread))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a thread's results were wrong"))
    })
}

#[test]
fn threads_share_a_device_and_drop_buffers_that_are_in_use() -> Outcome {
    hammer(Device::auto)
}

#[test]
fn threads_use_a_stream_each() -> Outcome {
    hammer(|| Device::auto()?.with_new_stream())
}
