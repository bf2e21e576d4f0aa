//! What gpured finds on this machine, in words.

use crate::context::{Model, describe};
use crate::disk_cache::DiskCache;
use crate::error::Result;
use crate::library::{dotted, driver};
use crate::nvrtc::Compiler;

/// A report on the driver, each GPU and its NVRTC, and the kernel cache, which says how to fix what is wrong.
///
/// It is for people to read, and its wording may change.
///
/// ```
/// # use gpured_driver as gpured;
/// assert!(gpured::diagnose().starts_with("driver: "));
/// ```
pub fn diagnose() -> String {
    let mut lines = Vec::new();
    match driver() {
        Err(error) => lines.push(format!("driver: {error}")),
        Ok(None) => lines.push(
            "driver: none with a GPU, so reductions run on the CPU. If there is an NVIDIA GPU, install driver 525 or \
             later, check CUDA_VISIBLE_DEVICES, and give a container access to the GPU"
                .into(),
        ),
        Ok(Some(driver)) => {
            lines.push(format!("driver: CUDA {}", dotted(driver.version)));
            for ordinal in 0..driver.gpus {
                let found = gpu(ordinal, driver.version);
                lines.push(format!("cuda:{ordinal}: {}", found.unwrap_or_else(|error| error.to_string())));
            }
        }
    }
    lines.push(format!("cache: {}", cache()));
    lines.join("\n")
}

fn gpu(ordinal: usize, driver: u32) -> Result<String> {
    let Model { name, properties } = describe(ordinal)?;
    let architecture = properties.architecture;
    let nvrtc =
        Compiler::search(driver, architecture).map_or_else(|error| error.to_string(), |found| found.to_string());
    Ok(format!("{name}, sm_{architecture}, {} multiprocessors\n  NVRTC: {nvrtc}", properties.multiprocessors))
}

fn cache() -> String {
    let advice = "so each process compiles its kernels again. Point GPURED_CACHE at a folder of your own";
    let Some(cache) = DiskCache::locate() else { return format!("off, {advice}") };
    let (folder, entries) = (cache.folder.display(), cache.entries());
    let mib = entries.iter().map(|(_, bytes, _)| bytes).sum::<u64>() as f64 / f64::from(1 << 20);
    match cache.check_writable() {
        Ok(()) => format!("{folder}, {} files, {mib:.1} of {} MiB", entries.len(), cache.limit >> 20),
        Err(error) => format!("{folder} cannot be written ({error}), {advice}"),
    }
}
