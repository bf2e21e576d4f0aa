//! Chooses the NVRTC that suits a driver and a GPU.

pub mod exit;
mod find;
mod identity;
mod library;

pub use exit::{finish_compiling_before_exit, hold_off_exit};

use super::disk_cache::{DiskCache, Key, hash};
use super::library::dotted;
use crate::error::{Error, Result};
use identity::Identity;
use library::{Nvrtc, OPTIONS, Target};
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

/// An NVRTC, and what it must produce for one GPU.
pub struct Compiler {
    identity: Identity,
    /// Where the cache knew the identity, it is loaded by the first compilation.
    nvrtc: OnceLock<Result<Nvrtc>>,
}

impl Compiler {
    /// What [`Self::search`] gives, or gave to an earlier process.
    pub fn find(driver: u32, architecture: u32, cache: Option<&DiskCache>) -> Result<Self> {
        let Some(cache) = cache else { return Self::search(driver, architecture) };
        let search = Identity::search(driver, architecture);
        match Identity::recall(cache, &search) {
            Some(identity) => Ok(Self { identity, nvrtc: OnceLock::new() }),
            None => Self::search(driver, architecture).inspect(|found| found.identity.remember(cache, &search)),
        }
    }

    fn loaded(path: &Path, nvrtc: Nvrtc, target: Target) -> Self {
        let identity = Identity::new(path, nvrtc.address(), nvrtc.version, target);
        Self { identity, nvrtc: Ok(nvrtc).into() }
    }

    /// Stands for all that decides what `source` compiles to.
    pub fn key(&self, source: &str) -> Key {
        let Identity { version, stamp, target, .. } = &self.identity;
        Key::new([format!("{version} {stamp:?} {target:?} {OPTIONS:?}").as_bytes(), source.as_bytes()])
    }

    /// The first NVRTC that makes machine code for this driver and GPU, else the first that makes PTX for them.
    pub fn search(driver: u32, architecture: u32) -> Result<Self> {
        let choose = |nvrtc: &Nvrtc| target(nvrtc.version, &nvrtc.architectures, driver, architecture);
        Self::first(&choose, &|place| {
            let package = package(driver >= 13_000 && architecture >= 75);
            format!(
                "there is a GPU, but an NVRTC that suits it {place}. Install one with `python3 -m pip install {package}`, \
                 point GPURED_NVRTC at one, or set GPURED_DEVICE=cpu to do without the GPU."
            )
        })
    }

    /// The first NVRTC that makes machine code for just this `architecture`.
    pub fn without_gpu(architecture: u32) -> Result<Self> {
        let choose = |nvrtc: &Nvrtc| match nvrtc.version / 1000 {
            major @ ..12 => Err(format!("it is NVRTC {major}, where 12 or later will do")),
            _ if nvrtc.architectures.contains(&architecture) => Ok(Target::Cubin(architecture)),
            _ => Err(format!("it compiles only for {:?}", nvrtc.architectures)),
        };
        Self::first(&choose, &|place| {
            let package = package(architecture >= 75);
            format!(
                "an NVRTC that compiles for sm_{architecture} {place}. Install one with `python3 -m pip install \
                 {package}`, or point GPURED_NVRTC at one."
            )
        })
    }

    /// `choose` gives a library's target, or why it has none. `refusal` words the error, from where none was found.
    fn first(choose: &dyn Fn(&Nvrtc) -> Result<Target, String>, refusal: &dyn Fn(&str) -> String) -> Result<Self> {
        let _alive = hold_off_exit()?;
        let (mut fallback, mut rejected) = (None, Vec::new());
        for path in find::candidates() {
            let found =
                Nvrtc::load(&path).and_then(|nvrtc| choose(&nvrtc).map(|target| Self::loaded(&path, nvrtc, target)));
            match found {
                Ok(compiler) if matches!(compiler.identity.target, Target::Cubin(_)) => return Ok(compiler),
                Ok(compiler) => fallback = fallback.or(Some(compiler)),
                Err(why) if path.is_absolute() || find::setting().is_some() => {
                    rejected.push(format!("\n  {}: {why}", path.display()));
                }
                Err(_) => {}
            }
        }
        fallback.ok_or_else(|| {
            let place = find::setting()
                .map_or("was not found".into(), |path| format!("is not at GPURED_NVRTC={}", path.display()));
            Error::Unavailable { reason: refusal(&place) + &rejected.concat() }
        })
    }

    pub fn major(&self) -> u32 {
        self.identity.version / 1000
    }

    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let nvrtc = self.nvrtc.get_or_init(|| Nvrtc::require(&self.identity.path)).as_ref().map_err(Clone::clone)?;
        nvrtc.compile(source, self.identity.target)
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}, making ", dotted(self.identity.version), self.identity.path.display())?;
        match self.identity.target {
            Target::Cubin(architecture) => write!(f, "machine code for sm_{architecture}"),
            Target::Ptx(architecture) => write!(f, "PTX for compute_{architecture}; a newer one makes machine code"),
        }
    }
}

/// NVIDIA's wheel of NVRTC 13, or else of 12.
fn package(is_13: bool) -> &'static str {
    if is_13 { "nvidia-cuda-nvrtc" } else { "nvidia-cuda-nvrtc-cu12" }
}

/// Stands for all that decides what a kernel does, whichever NVRTC has compiled it.
pub fn source_hash(source: &str) -> [u8; 32] {
    hash(OPTIONS.iter().map(|option| option.to_bytes()).chain([source.as_bytes()]))
}

/// Machine code runs on later GPUs of the same major version, unless either is a system on a chip.
pub fn runs_on(code: u32, gpu: u32) -> bool {
    let is_integrated = |architecture| [53, 62, 72, 87, 101, 110].contains(&architecture);
    code == gpu || code < gpu && code / 10 == gpu / 10 && !is_integrated(code) && !is_integrated(gpu)
}

/// Compiles `source` to machine code with the NVRTC in `folder`. It needs no GPU, and is there for tests.
pub fn compile_with(folder: &Path, architecture: u32, source: &str) -> Result<Vec<u8>> {
    compile_in(folder, Target::Cubin(architecture), source)
}

/// As [`compile_with`], to PTX.
pub fn compile_to_ptx_with(folder: &Path, architecture: u32, source: &str) -> Result<Vec<u8>> {
    compile_in(folder, Target::Ptx(architecture), source)
}

fn compile_in(folder: &Path, target: Target, source: &str) -> Result<Vec<u8>> {
    let missing = || Error::Unavailable { reason: format!("there is no NVRTC in {}", folder.display()) };
    let path = find::libraries_in(folder).into_iter().next().ok_or_else(missing)?;
    Compiler::loaded(&path, Nvrtc::require(&path)?, target).compile(source)
}

fn target(nvrtc: u32, supported: &[u32], driver: u32, gpu: u32) -> Result<Target, String> {
    let (major, driver_major) = (nvrtc / 1000, driver / 1000);
    if major < 12 || major > driver_major {
        return Err(format!("it is NVRTC {major}, where 12 up to the driver's CUDA {driver_major} will do"));
    }
    let earlier = || supported.iter().copied().filter(|&architecture| architecture <= gpu);
    match (earlier().filter(|&code| runs_on(code, gpu)).max(), earlier().max()) {
        (Some(nearest), _) => Ok(Target::Cubin(nearest)),
        (None, Some(nearest)) if nvrtc <= driver => Ok(Target::Ptx(nearest)),
        _ => Err(format!("it cannot compile for sm_{gpu}")),
    }
}

#[cfg(test)]
mod tests {
    use super::{Target, target};

    #[test]
    fn the_target_suits_both_the_driver_and_the_gpu() {
        let (twelve, thirteen) = ([50, 60, 70, 75, 80, 86, 90], [75, 80, 86, 90, 100, 120]);
        assert_eq!(target(13_040, &thirteen, 13_000, 90), Ok(Target::Cubin(90)), "NVRTC may be newer than the driver");
        assert_eq!(target(12_000, &twelve, 13_000, 89), Ok(Target::Cubin(86)));
        assert_eq!(target(12_000, &twelve, 13_000, 120), Ok(Target::Ptx(90)));
        assert!(target(12_040, &twelve, 12_020, 120).is_err(), "an older driver cannot read newer PTX");
        assert!(target(13_000, &thirteen, 12_080, 90).is_err());
        assert!(target(13_000, &thirteen, 13_000, 61).is_err());
    }

    #[test]
    fn machine_code_for_a_system_on_a_chip_suits_only_that() {
        let twelve_eight = [80, 86, 87, 89, 90, 100, 101, 120];
        assert_eq!(target(12_080, &twelve_eight, 13_000, 103), Ok(Target::Cubin(100)));
        assert_eq!(target(12_080, &twelve_eight, 13_000, 101), Ok(Target::Cubin(101)));
        assert_eq!(target(12_080, &twelve_eight, 13_000, 110), Ok(Target::Ptx(101)));
        assert_eq!(target(12_000, &[80, 86, 87], 12_000, 89), Ok(Target::Cubin(86)));
        assert_eq!(target(12_000, &[80, 86], 12_000, 87), Ok(Target::Ptx(86)));
    }
}
