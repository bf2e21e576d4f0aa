//! Kernels that are compiled ahead, for machines without NVRTC.

use crate::algorithm::reduce::{self, Phase, Recipe};
use crate::algorithm::{Target, by_key, recording, select};
use crate::distributed::streamed;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::job::{Job, is_streamed};
use crate::memory::Device;
use gpured_driver::{ShippedKernel, compile_ahead};
use gpured_lang::Value;
use std::collections::BTreeSet;
use std::fmt;

const FRAME: Frame = Frame { what: "kernel bundle", magic: b"gpukrn", version: 1 };

/// What comes before each kernel's image: its source's hash, its architecture, its CUDA version, and the image's size.
type KernelHeader = ([u8; 32], u32, u32, usize);

/// The compiled kernels of a program, with which it runs on a GPU that has a driver and no NVRTC.
///
/// The program's author [records](Self::record) a bundle and stores it. The program embeds or reads those bytes, and
/// [installs](Self::install) them. A kernel is found by a hash of its whole source, so an outdated bundle can lack a
/// kernel, but never gives a wrong one. `docs/shipping.md` says which calls a bundle serves.
///
/// ```no_run
/// # use gpured::{KernelBundle, ops::Sum, prelude::*};
/// fn total(device: &Device, items: &[f32]) -> gpured::Result<f32> {
///     Sum.reduce(&device.upload(items)?)
/// }
///
/// // Where the program is built. That takes NVRTC, and no GPU.
/// let bytes = KernelBundle::record(&["sm_80", "sm_90"], |cpu| total(cpu, &[1.0; 1000]).map(drop))?.to_bytes();
///
/// // Where it runs.
/// // SAFETY: these are the bytes that were recorded.
/// unsafe { KernelBundle::from_bytes(&bytes)?.install() };
/// assert_eq!(total(&Device::auto()?, &[0.5; 7])?, 3.5);
/// # Ok::<(), gpured::Error>(())
/// ```
#[derive(Clone)]
pub struct KernelBundle {
    kernels: Vec<ShippedKernel>,
}

impl KernelBundle {
    /// Runs `calls` on the CPU, and compiles the kernels that they would need on GPUs of these `generations`.
    ///
    /// A generation is named as for `nvcc`, such as `"sm_90"`. `calls` gets the CPU in the place of the GPU, and should
    /// run each pipeline on some items. Every call that this thread makes on the CPU meanwhile adds the tuned kernels
    /// for its shape, and the general kernels, which serve all other shapes.
    ///
    /// # Errors
    /// That of `calls`. [`Error::Unsupported`] if there is no generation, a name is none, or no call needs a kernel.
    /// [`Error::Unavailable`] if no NVRTC compiles for a generation.
    pub fn record(generations: &[&str], calls: impl FnOnce(&Device) -> Result<()>) -> Result<Self> {
        let mut calls = Some(calls);
        Self::record_erased(generations, &mut || calls.take().expect("they run once")(&Device::cpu()))
    }

    fn record_erased(generations: &[&str], calls: &mut dyn FnMut() -> Result<()>) -> Result<Self> {
        let refuse = |reason: &str| Err(Error::Unsupported { reason: reason.into() });
        let architectures = generations.iter().map(|name| architecture_of(name)).collect::<Result<BTreeSet<_>>>()?;
        if architectures.is_empty() {
            return refuse("a kernel bundle needs at least one GPU generation, such as `sm_90`");
        }
        let gpus: Vec<_> = architectures.iter().map(|&architecture| Target::typical(architecture)).collect();
        let mut kernels = Vec::new();
        for (architecture, sources) in architectures.into_iter().zip(recording::of(&gpus, record_reduction, calls)?) {
            if sources.is_empty() {
                return refuse(
                    "nothing was recorded for the kernel bundle; make the calls on the thread that records, on the \
                     device that it gives, and with at least one item",
                );
            }
            kernels.extend(compile_ahead(architecture, &sources.iter().map(String::as_str).collect::<Vec<_>>())?);
        }
        Ok(Self { kernels })
    }

    /// Its stored form, for [`from_bytes`](Self::from_bytes).
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        for &ShippedKernel { source_hash, architecture, cuda_major, ref image } in &self.kernels {
            let header: KernelHeader = (source_hash, architecture, cuda_major, image.len());
            header.pack_portable(&mut body);
            body.extend(image);
        }
        FRAME.around(&body)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, and runs none of it.
    ///
    /// ```
    /// # use gpured::{Error, KernelBundle};
    /// assert!(matches!(KernelBundle::from_bytes(b"something else"), Err(Error::Damaged { .. })));
    /// ```
    ///
    /// # Errors
    /// [`Error::Truncated`], [`Error::Damaged`], and [`Error::Unsupported`] for the format of another release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (mut body, mut kernels) = (FRAME.open(bytes)?, Vec::new());
        while !body.is_empty() {
            let (source_hash, architecture, cuda_major, bytes) =
                KernelHeader::unpack_portable(&mut body).ok_or_else(|| FRAME.invalid())?;
            let image = body.split_off(..bytes).ok_or_else(|| FRAME.invalid())?.into();
            kernels.push(ShippedKernel { source_hash, architecture, cuda_major, image });
        }
        Ok(Self { kernels })
    }

    /// Has every GPU of this process take its kernels from here, and compile only those that are missing.
    ///
    /// From then on a GPU opens without NVRTC, so do this first. Where there is none, a call whose tuned kernels are
    /// missing runs on the general ones, and one that has neither is [`Error::Unavailable`]. Several bundles add up.
    ///
    /// # Safety
    /// The bundle was made by [`record`](Self::record), or read from bytes that `to_bytes` gave for such a one. Its
    /// machine code can write to the process's memory, as a library's can. The checksums of `from_bytes` find damage,
    /// but not forgery, so keep the bytes where only those who may change the program can change them.
    pub unsafe fn install(self) {
        // SAFETY: the caller's promise.
        unsafe { gpured_driver::install(self.kernels) }
    }
}

impl fmt::Debug for KernelBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let architectures: BTreeSet<_> = self.kernels.iter().map(|kernel| kernel.architecture).collect();
        let generations: Vec<_> = architectures.iter().map(|architecture| format!("sm_{architecture}")).collect();
        f.debug_struct("KernelBundle").field("generations", &generations).field("kernels", &self.kernels.len()).finish()
    }
}

fn architecture_of(generation: &str) -> Result<u32> {
    let number = generation.strip_prefix("sm_").filter(|digits| digits.bytes().all(|digit| digit.is_ascii_digit()));
    number.and_then(|digits| digits.parse().ok()).filter(|&number| number >= 50).ok_or_else(|| Error::Unsupported {
        reason: format!(
            "`{generation}` is no GPU generation that gpured runs on; name one from `sm_50` up, such as `sm_90`"
        ),
    })
}

/// Takes the way that the launcher of such a job takes on a GPU.
fn record_reduction(job: &Job<'_>, recipe: &dyn Recipe, phase: Phase) -> Result<()> {
    let streams = is_streamed(&job.bindings);
    if streams {
        streamed::record(job, recipe, phase)?;
    }
    recording::note_job(job, &mut |job, target, visit| match (job.keys(), phase) {
        // Streamed data that has no items is reduced as any other.
        _ if streams && !(target.is_general() && matches!(phase, Phase::Whole(_))) => Ok(()),
        (Some(_), _) => by_key::with_schedule(job, recipe, phase.mode(), target, visit),
        (None, Phase::Whole(_)) => select::reduction::with_schedule(job, recipe, phase, target, visit),
        (None, _) => reduce::with_schedule(job, recipe, phase, target, visit),
    })
}
