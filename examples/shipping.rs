//! Ships its kernels in a file, and so runs on a GPU that has a driver and no NVRTC.
//!
//! ```sh
//! cargo run --release --example shipping -- record sales.kernels sm_80 sm_90   # needs NVRTC, and no GPU
//! cargo run --release --example shipping -- sales.kernels                      # needs a driver, and no NVRTC
//! ```
//!
//! With no arguments it compiles as it goes, as any program does.

use gpured::KernelBundle;
use gpured::ops::{Max, Mean, Sum};
use gpured::prelude::*;
use std::error::Error;

#[derive(Debug, PartialEq)]
struct Report {
    mean_by_shop: Vec<f32>,
    best_running_total: f32,
    best_days: Vec<u64>,
}

/// All that the program does on a GPU, which is also what it records.
fn report(device: &Device, days: usize, shops: usize) -> gpured::Result<Report> {
    let profits: Vec<f32> = (0..days * shops).map(|at| (at * 7919 % 1009) as f32 / 7.0 - 71.9).collect();
    let profits = device.upload(&profits)?;
    let table = profits.shape([days, shops]);
    let daily = Sum.reduce(table.axis(1))?;
    Ok(Report {
        mean_by_shop: Mean.reduce(table.axis(0))?.to_vec()?,
        best_running_total: Max.reduce(daily.scan(Sum))?,
        best_days: daily.top_k(3)?.places.to_vec()?,
    })
}

fn record(path: &str, generations: &[&str]) -> Result<(), Box<dyn Error>> {
    // This size gets tuned kernels, and all others the general ones.
    let bundle = KernelBundle::record(generations, |cpu| report(cpu, 3650, 512).map(drop))?;
    let bytes = bundle.to_bytes();
    std::fs::write(path, &bytes)?;
    println!("{path}: {bundle:?} in {} bytes", bytes.len());
    Ok(())
}

fn run(sizes: &[(usize, usize)]) -> gpured::Result<()> {
    let device = Device::auto()?;
    for &(days, shops) in sizes {
        let found = report(&device, days, shops)?;
        assert_eq!(found, report(&Device::cpu(), days, shops)?);
        println!("{days} days of {shops} shops: the best are {:?}, as on the CPU", found.best_days);
    }
    let counters = device.counters();
    println!(
        "{device} took {} kernels, and compiled {}",
        counters.compilations,
        counters.compilations - counters.cache_hits
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["record", path, ref generations @ ..] => return record(path, generations),
        // SAFETY: whoever starts the program names a file that its `record` has written.
        [path] => unsafe { KernelBundle::from_bytes(&std::fs::read(path)?)?.install() },
        [] => {}
        _ => return Err("usage: shipping [FILE], or shipping record FILE GENERATION...".into()),
    }
    Ok(run(&[(3650, 512), (7, 3), (100_003, 5), (31, 20_001)])?)
}

#[test]
fn reports_as_the_cpu_does() -> gpured::Result<()> {
    run(&[(70, 3)])
}
