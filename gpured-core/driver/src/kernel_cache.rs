//! Kernels that are loaded into each context on first use.

use crate::background::Background;
use crate::compilation::{Compilation, KernelSource};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::lock;
use crate::shipped::installed_count;
use crate::stream::Queue;
use std::sync::{Arc, Mutex, OnceLock, Weak};

/// A few kernels by context and key. Compiling one holds up only the calls that need it.
pub struct KernelCache<K, C = Context>(Mutex<Entries<K, C>>);

type Entries<K, C> = Vec<(Weak<C>, K, Arc<Entry>)>;

#[derive(Default)]
struct Entry {
    kernel: OnceLock<Kernel>,
    pending: Mutex<Option<Arc<Compilation>>>,
    /// Why it could not be had, when so many shipped kernels were installed. A call that then turns to general kernels
    /// asks each time, and must not write the source again.
    missing: Mutex<Option<(usize, Error)>>,
}

impl<K: Clone + PartialEq> KernelCache<K> {
    /// The kernel for `key` in the queue's context: from memory, else from those that were shipped, else from the cache
    /// on disk, else from `source`. If that needs an NVRTC which is not there, the error is `Unavailable`.
    ///
    /// A caller that `can_do_without` gets `None` while it compiles in the background. That is never so under capture,
    /// nor for the first kernel of this cache, since whatever could stand in for that would take as long to compile.
    #[inline]
    pub fn kernel(
        &self,
        queue: &Queue<'_>,
        key: &K,
        can_do_without: bool,
        source: impl FnOnce() -> KernelSource,
    ) -> Result<Option<Kernel>> {
        let context = &queue.stream.context;
        self.find(context, key).map(|kernel| Ok(Some(kernel))).unwrap_or_else(|entry| {
            let may_defer = can_do_without && !queue.is_capturing() && self.has_kernels(context);
            entry.load(queue, may_defer.then(Background::get).flatten(), source)
        })
    }
}

impl<K: Clone + PartialEq, C> KernelCache<K, C> {
    /// An empty cache.
    #[allow(clippy::new_without_default, reason = "every cache is a `static`, or part of a leaked value")]
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The kernel if it is loaded, and otherwise its entry.
    fn find(&self, context: &Arc<C>, key: &K) -> Result<Kernel, Arc<Entry>> {
        let mut entries = lock(&self.0);
        // A `Weak` keeps its address from being used again, so a new context never finds the kernels of a dead one.
        let found = entries.iter().find(|(owner, known, _)| owner.as_ptr() == Arc::as_ptr(context) && known == key);
        if let Some((.., entry)) = found {
            return entry.kernel.get().copied().ok_or_else(|| entry.clone());
        }
        let entry = Arc::<Entry>::default();
        entries.retain(|(owner, ..)| owner.strong_count() > 0);
        entries.push((Arc::downgrade(context), key.clone(), entry.clone()));
        Err(entry)
    }

    fn has_kernels(&self, context: &Arc<C>) -> bool {
        let entries = lock(&self.0);
        entries.iter().any(|(owner, _, entry)| owner.as_ptr() == Arc::as_ptr(context) && entry.kernel.get().is_some())
    }
}

impl Entry {
    /// Without a `background` it waits for the compiler.
    #[cold]
    fn load(
        &self,
        queue: &Queue<'_>,
        background: Option<Background>,
        source: impl FnOnce() -> KernelSource,
    ) -> Result<Option<Kernel>> {
        let mut pending = lock(&self.pending);
        let compilation = match (self.kernel.get(), &*pending) {
            (Some(&kernel), _) => return Ok(Some(kernel)),
            (None, Some(compilation)) => compilation.clone(),
            (None, None) => {
                let installed = installed_count();
                if let Some((_, error)) = lock(&self.missing).as_ref().filter(|(then, _)| *then == installed) {
                    return Err(error.clone());
                }
                let source = source();
                let refused = match source.load_shipped(queue) {
                    Some(Ok(kernel)) => return Ok(Some(*self.kernel.get_or_init(|| kernel))),
                    Some(Err(error)) if !matches!(error, Error::Cuda { .. }) => return Err(error),
                    refused => refused.and_then(Result::err),
                };
                let compiler = queue.stream.context.compiler().map_err(|no_nvrtc| {
                    lock(&self.missing).insert((installed, source.missing(queue, refused, &no_nvrtc))).1.clone()
                })?;
                let compilation = Arc::new(Compilation::new(queue, compiler, source));
                if let Some(kernel) = compilation.load_from_disk(queue) {
                    return Ok(Some(*self.kernel.get_or_init(|| kernel)));
                }
                *pending = Some(compilation.clone());
                if let Some(background) = background {
                    background.start(&compilation);
                    return Ok(None);
                }
                compilation
            }
        };
        drop(pending);
        if background.is_some() && !compilation.is_done() {
            return Ok(None);
        }
        // The wait is outside the lock, so that other calls can do without meanwhile.
        let _ = compilation.image();
        let mut pending = lock(&self.pending);
        // After a failure, the next call starts afresh.
        *pending = None;
        let kernel = self.kernel.get().map_or_else(|| compilation.load(queue), |&kernel| Ok(kernel))?;
        Ok(Some(*self.kernel.get_or_init(|| kernel)))
    }
}

#[cfg(test)]
mod tests {
    use super::{Kernel, KernelCache, lock};
    use std::sync::Arc;

    #[test]
    fn each_context_has_its_own_kernels_while_it_lives() {
        let (cache, lasting) = (KernelCache::new(), Arc::new(()));
        let get = |context: &Arc<()>, handle: usize| {
            let new = Kernel(std::ptr::without_provenance_mut(handle));
            cache.find(context, &"key").unwrap_or_else(|entry| *entry.kernel.get_or_init(|| new)).0.addr()
        };
        assert_eq!(get(&lasting, 1), 1);
        (2..10).for_each(|handle| assert_eq!(get(&Arc::new(()), handle), handle));
        assert_eq!((get(&lasting, 10), lock(&cache.0).len()), (1, 2));
        assert!(cache.has_kernels(&lasting) && !cache.has_kernels(&Arc::new(())));
    }

    #[test]
    fn a_kernel_that_is_being_loaded_holds_up_no_other() {
        let (cache, context) = (KernelCache::new(), Arc::new(()));
        let [slow, other] = ["slow", "other"].map(|key| cache.find(&context, &key).err().unwrap());
        let _loading = lock(&slow.pending);
        assert!(other.pending.try_lock().is_ok() && cache.0.try_lock().is_ok());
    }
}
