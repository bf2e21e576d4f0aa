//! Tests in processes of their own, since a bundle stays installed, and NVRTC is looked for once.

use crate::Outcome;
use gpured::KernelBundle;
use gpured::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Names the bundle's file for a child.
const FILE: &str = "GPURED_TEST_BUNDLE";

/// The generations that a child records for, between commas.
const GENERATIONS: &str = "GPURED_TEST_GENERATIONS";

/// That of the GPU that tests run on, if there is one.
pub fn own_generation() -> Outcome<Option<String>> {
    let report = Device::auto()?.is_gpu().then(gpured::diagnose).unwrap_or_default();
    Ok(report.split(", ").find(|word| word.starts_with("sm_")).map(String::from))
}

/// A file that a child has recorded.
pub struct Recorded {
    folder: TempDir,
}

impl Recorded {
    /// Has the ignored `test` record for these `generations`, with no GPU in sight, and with `nvrtc` if one is named.
    pub fn by(test: &str, generations: &str, nvrtc: Option<&Path>) -> Outcome<Self> {
        let recorded = Self { folder: tempfile::tempdir()? };
        let mut command = recorded.command(test);
        command.env(GENERATIONS, generations).env("CUDA_VISIBLE_DEVICES", "-1");
        run(command.envs(nvrtc.map(|folder| ("GPURED_NVRTC", folder)))).map(|()| recorded)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("kernels")
    }

    /// Runs the ignored `test` where the only place to look for NVRTC has none.
    pub fn without_nvrtc(&self, test: &str) -> Outcome {
        run(self.command(test).env("GPURED_NVRTC", self.folder.path()))
    }

    pub fn with_nvrtc(&self, test: &str) -> Outcome {
        run(&mut self.command(test))
    }

    fn command(&self, test: &str) -> Command {
        let mut command = Command::new(std::env::current_exe().expect("the tests are a file"));
        command.args(["--exact", test, "--ignored", "--nocapture"]).env(FILE, self.path());
        command.env("GPURED_CACHE", "off").env("GPURED_BACKGROUND", "0");
        // These count their kernels, to which a check would add those of the stages taken one by one.
        if test.starts_with("fallbacks::") {
            command.env_remove("GPURED_CHECK");
        }
        command
    }
}

fn run(command: &mut Command) -> Outcome {
    let output = command.output()?;
    let (text, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && text.contains("1 passed"), "{}: {errors}{text}", output.status);
    print!("{errors}");
    Ok(())
}

/// In a child, records `calls` if that is what it is there for, and tells whether it was.
pub fn record_if_asked(calls: impl FnOnce(&Device) -> gpured::Result<()>) -> Outcome<bool> {
    let Ok(generations) = std::env::var(GENERATIONS) else { return Ok(false) };
    assert_eq!(Device::cuda_count()?, 0);
    let bundle = KernelBundle::record(&generations.split(',').collect::<Vec<_>>(), calls)?;
    // The threads that compiled may still be ending, and run NVRTC's code as they do.
    #[cfg(target_os = "linux")]
    assert!(std::fs::read_to_string("/proc/self/maps")?.contains("libnvrtc.so"), "NVRTC was unloaded");
    let bytes = bundle.to_bytes();
    eprintln!("{bundle:?} in {} bytes", bytes.len());
    std::fs::write(path()?, bytes)?;
    Ok(true)
}

/// In a child, that of its file.
pub fn path() -> Outcome<PathBuf> {
    Ok(std::env::var(FILE)?.into())
}

/// In a child, installs its file and opens the GPU.
pub fn install() -> Outcome<Device> {
    // SAFETY: the parent has had this file recorded, in a folder of its own.
    unsafe { KernelBundle::from_bytes(&std::fs::read(path()?)?)?.install() };
    Ok(Device::auto()?)
}
