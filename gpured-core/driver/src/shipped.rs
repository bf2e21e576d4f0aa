//! Kernels that were compiled ahead, on another machine, and that a program has installed.

use crate::background::STACK_BYTES;
use crate::disk_cache::DiskCache;
use crate::error::{Error, Result};
use crate::lock;
use crate::nvrtc::{Compiler, finish_compiling_before_exit, hold_off_exit, runs_on, source_hash};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// The machine code of one kernel.
#[derive(Clone)]
pub struct ShippedKernel {
    /// Stands for its whole source and the compiler's options.
    pub source_hash: [u8; 32],
    /// The compute capability that it is for, as 10 * major + minor.
    pub architecture: u32,
    /// The major version of the NVRTC that made it. A driver for an older CUDA cannot load it.
    pub cuda_major: u32,
    /// NVRTC's output.
    pub image: Vec<u8>,
}

/// It only grows, so its length tells whether a search would find more than an earlier one.
static INSTALLED: Mutex<Vec<Arc<ShippedKernel>>> = Mutex::new(Vec::new());

/// Compiles each of the `sources` for GPUs of this `architecture`, on all cores. It needs no driver.
pub fn compile_ahead(architecture: u32, sources: &[&str]) -> Result<Vec<ShippedKernel>> {
    finish_compiling_before_exit();
    let (compiler, cache) = (Compiler::without_gpu(architecture)?, DiskCache::locate());
    let compile = |source: &&str| {
        let key = compiler.key(source);
        let image = match cache.as_ref().and_then(|cache| cache.get(&key)) {
            Some(image) => image,
            None => hold_off_exit()
                .and_then(|_alive| compiler.compile(source))
                .inspect(|image| cache.iter().for_each(|cache| cache.put(&key, image)))?,
        };
        Ok(ShippedKernel { source_hash: source_hash(source), architecture, cuda_major: compiler.major(), image })
    };
    let threads = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let threads = threads.map_err(|error| Error::Unavailable { reason: format!("cannot start threads: {error}") })?;
    threads.install(|| sources.par_iter().map(compile).collect())
}

/// Has every GPU of the process look among `kernels` before it compiles.
///
/// # Safety
/// Each is as [`compile_ahead`] gave it.
pub unsafe fn install(kernels: Vec<ShippedKernel>) {
    lock(&INSTALLED).extend(kernels.into_iter().map(Arc::new));
}

pub fn installed_count() -> usize {
    lock(&INSTALLED).len()
}

/// A GPU and its driver, which decide what machine code will run.
#[derive(Clone, Copy)]
pub struct Platform {
    pub architecture: u32,
    pub cuda_major: u32,
}

impl Platform {
    fn runs(self, kernel: &ShippedKernel) -> bool {
        runs_on(kernel.architecture, self.architecture) && kernel.cuda_major <= self.cuda_major
    }

    /// What `source` has been compiled to, for the nearest architecture that runs here.
    pub fn find(self, source: &str) -> Option<Arc<ShippedKernel>> {
        let hash = (installed_count() > 0).then(|| source_hash(source))?;
        let installed = lock(&INSTALLED);
        let suitable = installed.iter().filter(|kernel| kernel.source_hash == hash && self.runs(kernel));
        suitable.max_by_key(|kernel| kernel.architecture).cloned()
    }

    /// Why [`Self::find`] may have found nothing, and what the program's author can do about it.
    pub fn explain_miss(self) -> String {
        let (installed, Self { architecture, cuda_major }) = (lock(&INSTALLED), self);
        if installed.iter().any(|kernel| self.runs(kernel)) {
            return "no installed `KernelBundle` has it: the call was not recorded in this form, or the program, its \
                    `overflow-checks` or gpured has changed since. Record the bundle again, with this call in it"
                .into();
        }
        if let Some(kernel) = installed.iter().find(|kernel| runs_on(kernel.architecture, architecture)) {
            return format!(
                "the installed `KernelBundle` was compiled by NVRTC {}, and the driver is for CUDA {cuda_major}. Update \
                 the driver, or record the bundle with NVRTC {cuda_major}",
                kernel.cuda_major
            );
        }
        let others: BTreeSet<_> = installed.iter().map(|kernel| kernel.architecture).collect();
        let others: Vec<_> = others.iter().map(|other| format!("sm_{other}")).collect();
        format!("the installed `KernelBundle` is for {}. Record it for sm_{architecture} too", others.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_found_only_by_its_source_and_where_it_runs() {
        let kernel = |source, architecture, cuda_major| ShippedKernel {
            source_hash: source_hash(source),
            architecture,
            cuda_major,
            image: Vec::new(),
        };
        // SAFETY: no test of this crate loads a kernel.
        unsafe { install(vec![kernel("a", 86, 12), kernel("a", 80, 12), kernel("b", 80, 12), kernel("a", 90, 13)]) };
        let on = |architecture, cuda_major| Platform { architecture, cuda_major };
        let found = |platform: Platform, source| platform.find(source).map(|kernel| kernel.architecture);
        assert_eq!([80, 86, 89, 90].map(|gpu| found(on(gpu, 13), "a")), [80, 86, 86, 90].map(Some));
        assert_eq!([75, 87, 100].map(|gpu| found(on(gpu, 13), "a")), [None; 3]);
        assert_eq!([found(on(89, 12), "b"), found(on(90, 13), "b"), found(on(90, 12), "a")], [Some(80), None, None]);

        assert!(on(90, 13).explain_miss().contains("not recorded"));
        assert!(on(90, 12).explain_miss().contains("NVRTC 13, and the driver is for CUDA 12"));
        assert!(on(75, 13).explain_miss().contains("is for sm_80, sm_86, sm_90. Record it for sm_75"));
    }
}
