//! New shapes, which a general kernel serves while their own kernels compile.

use crate::Outcome;
use crate::child::run_alone;
use crate::probe::*;
use gpured::prelude::*;
use gpured::stack;
use std::process::Command;
use std::time::{Duration, Instant};

const IN_BACKGROUND: [(&str, &str); 2] = [("GPURED_BACKGROUND", "1"), ("GPURED_CACHE", "off")];

/// The kernels that `device` has loaded.
fn loaded(device: &Device) -> u64 {
    device.counters().compilations
}

#[test]
fn a_general_kernel_gives_the_same_bits() -> Outcome {
    run_alone("background::new_shapes", &IN_BACKGROUND)
}

#[test]
#[ignore = "another test starts it"]
fn new_shapes() -> Outcome {
    let (device, host) = (Device::auto()?, words(30_000));
    let (buffer, gpu) = (device.upload(&host)?, u64::from(device.is_gpu()));
    let x = buffer.slice(..);
    assert_eq!(Probe.reduce(x)?, probed(&host));
    assert_eq!(x.collect()?.to_vec()?, host);
    assert_eq!(loaded(&device), 2 * gpu, "a first call waits for its own kernel");

    // Each of these has a kernel of its own.
    let views: [(_, &[_], &[_], &[_]); 6] = [
        (0, &[300, 100], &[100, 1], &[0]),
        (1, &[9000, 3], &[3, 1], &[1]),
        (29_999, &[7, 11, 13], &[-1, -700, -9], &[0, 2]),
        (2, &[2; 8], &[1, 5, 17, 0, 301, 1003, 4001, 9001], &[0, 1, 2, 3, 4, 5, 6, 7]),
        (3, &[3, 2, 3, 2, 3, 2, 3, 2], &[1, 5, 17, 61, 301, 1003, 4001, 9001], &[0, 3, 6]),
        (0, &[2, 3, 4900], &[1, 2, 6], &[1, 2]),
    ];
    for (offset, shape, strides, axes) in views {
        let (items, on_cpu) = (x.strided(offset, shape, strides), view(&host).strided(offset, shape, strides));
        assert_eq!(Probe.reduce(items.axes(axes))?.to_vec()?, Probe.reduce(on_cpu.axes(axes))?.to_vec()?, "{shape:?}");
        assert_eq!(items.collect()?.to_vec()?, on_cpu.collect()?.to_vec()?, "{shape:?}");
    }
    let (items, on_cpu) = (x.strided(0, [70, 90], [1, 71]), view(&host).strided(0, [70, 90], [1, 71]));
    assert_eq!(Probe.reduce(items.chunks(1000))?.to_vec()?, Probe.reduce(on_cpu.chunks(1000))?.to_vec()?);
    assert_eq!(Probe.reduce(x.windows(70))?.to_vec()?, host.windows(70).map(probed).collect::<Vec<_>>());
    assert_eq!(Probe.reduce(x.slice(..0).shape([2, 0, 3]).axis(1))?.to_vec()?, [EMPTY; 6]);
    let pairs: Vec<_> = (0..50).map(|at| probed(&[host[at], host[at + 77]])).collect();
    assert_eq!(Probe.reduce(stack([x.slice(..50), x.slice(77..127)]))?.to_vec()?, pairs);
    Ok(())
}

#[test]
fn the_tuned_kernel_takes_over_and_prepare_waits_for_it() -> Outcome {
    run_alone("background::taking_over", &IN_BACKGROUND)
}

#[test]
#[ignore = "another test starts it"]
fn taking_over() -> Outcome {
    let (device, host) = (Device::auto()?, words(30_000));
    let (buffer, gpu) = (device.upload(&host)?, u64::from(device.is_gpu()));
    let x = buffer.slice(..);
    let (columns, rows, pairs) = (x.shape([300, 100]).axis(0), x.chunks(3), x.chunks(2));
    Probe.reduce(x)?;
    let first = Probe.reduce(&columns)?.to_vec()?;
    assert_eq!(loaded(&device), 2 * gpu, "the second is the general kernel");
    Probe.reduce(rows)?;
    Probe.reduce(&pairs)?;
    assert_eq!(loaded(&device), 2 * gpu, "it serves every shape");

    Probe.prepare(pairs)?;
    assert_eq!(loaded(&device), 3 * gpu);
    let began = Instant::now();
    while loaded(&device) < 4 * gpu {
        assert!(began.elapsed() < Duration::from_secs(300), "the kernel for columns never came");
        std::thread::sleep(Duration::from_millis(20));
        assert_eq!(Probe.reduce(&columns)?.to_vec()?, first);
    }
    Ok(())
}

#[test]
fn a_program_may_end_meanwhile() -> Outcome {
    for ender in ["main", "another"] {
        let cache = tempfile::tempdir()?;
        let mut child = Command::new(std::env::current_exe()?);
        child
            .args(["--exact", "background::ending", "--ignored"])
            .envs(IN_BACKGROUND)
            .env("GPURED_CACHE", cache.path());
        // The second run finds what the first has left.
        for _ in 0..2 {
            let output = child.env("ENDER", ender).output()?;
            assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stdout));
        }
    }
    Ok(())
}

#[test]
#[ignore = "another test starts it"]
fn ending() -> Outcome {
    let host = words(30_000);
    let x = Device::auto()?.upload(&host)?;
    for length in [30_000, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12] {
        assert_eq!(Probe.reduce(x.chunks(length))?.to_vec()?, host.chunks(length).map(probed).collect::<Vec<_>>());
    }
    if std::env::var("ENDER").as_deref() == Ok("another") {
        // With one thread for the tests, this would be the main one.
        let _ = std::thread::spawn(|| std::process::exit(0)).join();
    }
    Ok(())
}
