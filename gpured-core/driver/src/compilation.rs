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

impl KernelSource {
    /// `None` if no installed kernel was compiled from it for the queue's GPU.
    pub(crate) fn load_shipped(&self, queue: &Queue<'_>) -> Option<Result<Kernel>> {
        let shipped = queue.stream.context.platform().find(&self.text)?;
        // SAFETY: whoever installed it has promised that it is NVRTC's output, and it runs on this GPU.
        Some(unsafe { self.load_image(queue, &shipped.image) }.inspect(|_| {
            event!(DEBUG, kernel = self.name, "loaded a kernel from a bundle");
            queue.stream.statistics.cache_hits.fetch_add(1, Relaxed);
        }))
    }

    /// The error for when there is `no_nvrtc`, and no shipped kernel either, or one that the driver has `refused`.
    pub(crate) fn missing(&self, queue: &Queue<'_>, refused: Option<Error>, no_nvrtc: &Error) -> Error {
        let (context, kernel) = (&queue.stream.context, &self.name);
        let (gpu, platform) = (&context.model.name, context.platform());
        let cause = match refused {
            Some(error) => format!("the driver refuses that of the installed `KernelBundle` ({error})"),
            None => platform.explain_miss(),
        };
        let reason = format!(
            "the kernel `{kernel}` is needed for {gpu} (sm_{}), but {cause}. It cannot be compiled here: {no_nvrtc}",
            platform.architecture
        );
        Error::Unavailable { reason }
    }

    /// # Safety
    /// `image` is NVRTC's whole output for this source and the queue's GPU.
    unsafe fn load_image(&self, queue: &Queue<'_>, image: &[u8]) -> Result<Kernel> {
        let _alive = hold_off_exit()?;
        let name = CString::new(&*self.name).map_err(|nul| Error::Unsupported { reason: nul.to_string() })?;
        // SAFETY: the caller's promise.
        let kernel = unsafe { Kernel::load(queue, image, &name) }?;
        if self.has_dynamic_shared { kernel.allow_all_shared_memory(queue) } else { Ok(kernel) }
    }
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
    /// For the context of `queue`, whose `compiler` it is, and in which alone it may be loaded.
    pub fn new(queue: &Queue<'_>, compiler: Arc<Compiler>, source: KernelSource) -> Self {
        let cache = queue.stream.context.cache.clone();
        Self { key: compiler.key(&source.text), source, compiler, cache, image: OnceLock::new() }
    }

    pub fn load_from_disk(&self, queue: &Queue<'_>) -> Option<Kernel> {
        // SAFETY: the cache gives only whole images, and the key stands for the compiler and the GPU.
        let kernel = unsafe { self.source.load_image(queue, &self.cache.as_ref()?.get(&self.key)?) }.ok()?;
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
        unsafe { self.source.load_image(queue, self.image()?) }
    }
}
