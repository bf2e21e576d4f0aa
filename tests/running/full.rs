//! Calls that find no memory, on the GPU or on the host.

use crate::Outcome;
use crate::child::run_alone;
use gpured::ops::{Count, Max, Sum};
use gpured::{Error, prelude::*};

/// On a real GPU, which other tests must not share meanwhile, run `running --ignored --exact full::on_the_gpu`.
#[test]
fn a_call_on_a_full_gpu_says_so_and_works_once_memory_is_free() -> Outcome {
    let is_emulated = std::env::var_os("GPURED_EMULATED").is_some();
    if is_emulated { run_alone("full::on_the_gpu", &[("GPURED_EMULATED_MIB", "64")]) } else { Ok(()) }
}

/// Buffers that leave no room for another of 64 KiB.
fn fill_up(device: &Device) -> Vec<Buffer<u8>> {
    let sizes = (16..40).rev().map(|log2| 1 << log2);
    sizes.flat_map(|bytes| std::iter::from_fn(move || device.filled(bytes, 0u8).ok())).collect()
}

#[test]
#[ignore = "it takes all of the GPU's memory"]
fn on_the_gpu() -> Outcome {
    let device = Device::auto()?;
    // Its launch reserves local memory for every thread that the GPU can run.
    let large = device.filled(3, [1.0f32; 1024])?;
    assert_eq!(Count.reduce(&large)?, 3);
    Sum.prepare(&large)?;

    let ballast = fill_up(&device);
    assert!(matches!(Sum.reduce(&large), Err(Error::OutOfMemory { .. })));
    // A small kernel may still find room to load.
    let loading = Max.reduce(large.cast::<f32>());
    assert!(matches!(loading, Ok(1.0) | Err(Error::OutOfMemory { .. })), "{loading:?}");
    drop(ballast);
    assert_eq!((Sum.reduce(&large)?, Max.reduce(large.cast::<f32>())?), ([3.0; 1024], 1.0));
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn runs_that_the_host_has_no_room_for_are_an_error() -> Outcome {
    run_alone("full::on_the_host", &[])
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "the test above starts it, as it limits the whole process"]
fn on_the_host() -> Outcome {
    // Each key is a run, whose offset takes eight times its bytes.
    let keys = [false, true].repeat(32 << 20);
    let pages: u64 = std::fs::read_to_string("/proc/self/statm")?.split(' ').next().unwrap_or_default().parse()?;
    // SAFETY: neither call has requirements beyond a valid pointer.
    unsafe {
        let bytes = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64 + (256 << 20);
        assert_eq!(libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }), 0);
    }
    let refusal = Count.reduce(view(&keys).runs(&keys));
    assert!(matches!(refusal, Err(Error::OutOfMemory { requested: 536_870_920, .. })), "{refusal:?}");
    Ok(())
}
