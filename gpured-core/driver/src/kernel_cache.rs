//! Kernels that are loaded into each context on first use.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::lock;
use crate::nvrtc::hold_off_exit;
use crate::stream::Queue;
use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};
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

/// A few kernels by context and key. Each has a lock of its own, so that compiling one holds up only the calls that
/// need it.
pub struct KernelCache<K, C = Context>(Mutex<Vec<(Weak<C>, K, Entry)>>);

type Entry = Arc<Mutex<Option<Kernel>>>;

impl<K: Clone + PartialEq> KernelCache<K> {
    /// The kernel for `key` in the queue's context, from `source` if it is not loaded there yet.
    pub fn kernel(&self, queue: &Queue<'_>, key: &K, source: impl FnOnce() -> KernelSource) -> Result<Kernel> {
        self.get(&queue.stream.context, key, || {
            let source = source();
            let kernel = load(queue, &source)?;
            if source.has_dynamic_shared { kernel.allow_all_shared_memory(queue) } else { Ok(kernel) }
        })
    }
}

impl<K: Clone + PartialEq, C> KernelCache<K, C> {
    /// An empty cache.
    #[allow(clippy::new_without_default, reason = "every cache is a `static`, or part of a leaked value")]
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    fn get(&self, context: &Arc<C>, key: &K, load: impl FnOnce() -> Result<Kernel>) -> Result<Kernel> {
        let mut entries = lock(&self.0);
        // A `Weak` keeps its address from being used again, so a new context never finds the kernels of a dead one.
        let found = entries.iter().find(|(owner, known, _)| owner.as_ptr() == Arc::as_ptr(context) && known == key);
        let entry = found.map(|(.., entry)| entry.clone()).unwrap_or_else(|| {
            let entry = Entry::default();
            entries.retain(|(owner, ..)| owner.strong_count() > 0);
            entries.push((Arc::downgrade(context), key.clone(), entry.clone()));
            entry
        });
        drop(entries);
        let mut kernel = lock(&entry);
        match *kernel {
            Some(kernel) => Ok(kernel),
            None => Ok(*kernel.insert(load()?)),
        }
    }
}

/// From the cache on disk, or else from the compiler.
fn load(queue: &Queue<'_>, source: &KernelSource) -> Result<Kernel> {
    let (context, _alive) = (&queue.stream.context, hold_off_exit()?);
    let name = CString::new(&*source.name).map_err(|nul| Error::Unsupported { reason: nul.to_string() })?;
    // SAFETY: both images below are the compiler's whole output; the cache checks the one that it gives.
    let load_image = |image: &[u8]| unsafe { Kernel::load(queue, image, &name) };
    let key = context.compiler.key(&source.text);
    if let Some(Ok(kernel)) = context.cache.as_ref().and_then(|cache| cache.get(&key)).as_deref().map(load_image) {
        event!(DEBUG, kernel = source.name, "loaded a kernel from the cache");
        queue.stream.statistics.cache_hits.fetch_add(1, Relaxed);
        return Ok(kernel);
    }
    let _began = Instant::now();
    let image = context.compiler.compile(&source.text)?;
    event!(INFO, kernel = source.name, took = ?_began.elapsed(), "compiled a kernel");
    load_image(&image).inspect(|_| context.cache.iter().for_each(|cache| cache.put(&key, &image)))
}

#[cfg(test)]
mod tests {
    use super::{Kernel, KernelCache, lock};
    use std::sync::Arc;
    use std::sync::mpsc::channel;
    use std::time::Duration;

    #[test]
    fn a_compilation_holds_up_no_other_kernel() {
        let (cache, context, kernel) = (&KernelCache::new(), &Arc::new(()), || Ok(Kernel(std::ptr::null_mut())));
        let (done, other_is_done) = channel();
        std::thread::scope(|scope| {
            let slow = cache.get(context, &"slow", || {
                scope.spawn(move || done.send(cache.get(context, &"other", kernel).is_ok()));
                assert_eq!(other_is_done.recv_timeout(Duration::from_secs(60)), Ok(true));
                kernel()
            });
            assert!(slow.is_ok());
        });
    }

    #[test]
    fn each_context_has_its_own_kernels_while_it_lives() {
        let (cache, lasting) = (KernelCache::new(), Arc::new(()));
        let get = |context: &Arc<()>, handle: usize| {
            cache.get(context, &"key", || Ok(Kernel(std::ptr::without_provenance_mut(handle)))).unwrap().0.addr()
        };
        assert_eq!(get(&lasting, 1), 1);
        (2..10).for_each(|handle| assert_eq!(get(&Arc::new(()), handle), handle));
        assert_eq!((get(&lasting, 10), lock(&cache.0).len()), (1, 2));
    }
}
