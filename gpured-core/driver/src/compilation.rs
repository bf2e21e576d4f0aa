//! The way from a kernel's source to a loaded kernel.

use crate::disk_cache::{DiskCache, Key};
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::nvrtc::{Compiler, hold_off_exit};
use crate::stream::Queue;
use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// A whole translation unit with one kernel.
pub struct KernelSource {
    /// The kernel's name, which profilers show.
    pub name: String,
    /// CUDA C++ that includes no file.
    pub text: String,
    /// Whether its launches give it dynamic shared memory.
    pub has_dynamic_shared: bool,
}

/// It holds no share in its context, so any thread may run it and drop it.
pub struct Compilation {
    source: KernelSource,
    key: Key,
    compiler: Arc<Compiler>,
    cache: Option<DiskCache>,
    image: OnceLock<Result<Vec<u8>>>,
}

impl Compilation {
    /// For the context of `queue`, in which alone it may be loaded.
    pub fn new(queue: &Queue<'_>, source: KernelSource) -> Self {
        let (compiler, cache) = (queue.stream.context.compiler.clone(), queue.stream.context.cache.clone());
        Self { key: compiler.key(&source.text), source, compiler, cache, image: OnceLock::new() }
    }

    pub fn load_from_disk(&self, queue: &Queue<'_>) -> Option<Kernel> {
        // SAFETY: the cache gives only whole images, and the key stands for the compiler and the GPU.
        let kernel = unsafe { self.load_image(queue, &self.cache.as_ref()?.get(&self.key)?) }.ok()?;
        event!(DEBUG, kernel = self.source.name, "loaded a kernel from the cache");
        queue.stream.statistics.cache_hits.fetch_add(1, Relaxed);
        Some(kernel)
    }

    pub fn is_done(&self) -> bool {
        self.image.get().is_some()
    }

    /// The first thread to ask compiles it, and others wait for that.
    pub fn image(&self) -> Result<&[u8]> {
        let compile = || {
            let (_alive, _began) = (hold_off_exit()?, Instant::now());
            let image = self.compiler.compile(&self.source.text)?;
            event!(INFO, kernel = self.source.name, took = ?_began.elapsed(), "compiled a kernel");
            self.cache.iter().for_each(|cache| cache.put(&self.key, &image));
            Ok(image)
        };
        self.image.get_or_init(compile).as_deref().map_err(Clone::clone)
    }

    pub fn load(&self, queue: &Queue<'_>) -> Result<Kernel> {
        // SAFETY: it is the compiler's whole output.
        unsafe { self.load_image(queue, self.image()?) }
    }

    /// # Safety
    /// `image` is NVRTC's whole output for the queue's GPU.
    unsafe fn load_image(&self, queue: &Queue<'_>, image: &[u8]) -> Result<Kernel> {
        let _alive = hold_off_exit()?;
        let name = CString::new(&*self.source.name).map_err(|nul| Error::Unsupported { reason: nul.to_string() })?;
        // SAFETY: the caller's promise.
        let kernel = unsafe { Kernel::load(queue, image, &name) }?;
        if self.source.has_dynamic_shared { kernel.allow_all_shared_memory(queue) } else { Ok(kernel) }
    }
}
